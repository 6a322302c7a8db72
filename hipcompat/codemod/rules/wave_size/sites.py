"""Every mention of the wave size. Whether one breaks is for a comparison of the old HIP with the new to say."""

import os
import re
from collections.abc import Iterator

from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.builds import files_of
from hipcompat.codemod.project.compilation import flags_of
from hipcompat.codemod.project.expansion import macros_over, pasted_in_pieces
from hipcompat.codemod.project.project import Project, any_file, code_files, reads, remembered, uses
from hipcompat.codemod.project.reach import is_always_compiled
from hipcompat.codemod.project.sides import is_in_host_function
from hipcompat.codemod.project.targets import HIP
from hipcompat.codemod.rule import Candidate, Evidence
from hipcompat.codemod.rules.wave_size import macros
from hipcompat.codemod.rules.wave_size.readers import is_device_head, readers
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.constant_contexts import (
    is_template_argument,
    needs_constant,
    open_statement,
    statement_up_to,
)
from hipcompat.codemod.source.expressions import is_member_or_qualified
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import Scope, outline
from hipcompat.frontend.facts import Fact
from hipcompat.hip.versions import HIP_7
from hipcompat.patterns import regex

BUILT_IN = b"warpSize"
_DECLARED = regex(rb"\b(?:int|unsigned|auto|\w+_t)(?:\s+const)?[\s&]+warpSize\s*[={;(,)>]")
_NAMESAKE = regex(_DECLARED.pattern + rb"|\bdefine\s+warpSize\b|\bwarpSize\s*=(?!=)|\busing\s[\w\s:]+::warpSize\b")
_EMULATED = frozenset([BUILT_IN, b"__device__", b"__global__"])
_PASSED_ON = regex(rb"using\s+::warpSize")
_BY_FLAG = regex(rb"(?:-D|\b)(?:warpSize|__device__|__global__)=")
_OPENS_PARAMETERS = regex(rb"[(<]")
# A header that was not found may declare the name in a base class, or in the same namespace.
_HAS_NAMES_ELSEWHERE = regex(rb"(?<!:):(?!:)|\bnamespace\s+\w")
# In a constant, a name that only the build defines would be an error on the old HIP too, and hide the new one.
_ALWAYS_EVALUATED = regex(rb"\b(?:asm|__asm__|static)\b|\bconstexpr\s[\w\s:<>,]*=[\w\s()*/%+-]*\Z")
_SIZE_OF = regex(rb"\b(?:sizeof|alignof)[\s(]*\Z")


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    if kinds.is_build_file(source.path):
        defined = (found for name in macros.NAMES for found in build_files.definitions_of(project, source, name))
        yield from (Candidate(source, offset) for offset, _ in defined)
        return
    for offset in (at for name in macros.NAMES for at in source.find(name) if macros.matters(project, source, at)):
        # It is a finding as it stands. The parse tells which fix it takes.
        is_settled = macros.is_fallback(source, offset) or macros.existence_tests(source, offset)
        yield Candidate(source, offset) if is_settled else _candidate(project, source, offset, Fact.PARSED)
    pasted = {at for name in macros.NAMES for at in pasted_in_pieces(project, source, name)}
    yield from (Candidate(source, offset, advice=macros.PASTED) for offset in sorted(pasted))
    for offset in source.find(BUILT_IN):
        if _may_be_hips(source, offset) and not _is_local(project, source, offset) and not _has_own(project, source):
            on_host = Fact.AFTER_ERROR if is_in_host_function(project, source, offset) else None
            proof = Fact.WARP_SIZE if _breaks_unseen(project, source, offset) else on_host
            if_skipped = Fact.SKIPPED if _is_surely_a_constant(project, source, offset) else None
            yield _candidate(project, source, offset, proof, if_skipped)
        elif is_qualified(source, offset) and reads(project, source, _passes_it_on):
            yield _candidate(project, source, offset)
    if any_file(project, project.graph.closure(source.path) - {source.path}, _may_break_in_users):
        yield Candidate(source, 0, frozenset([Fact.BREAKS]), extent="optional region")
    for name in _outside_macros(project, source):
        yield from (_candidate(project, source, offset, None) for offset in source.find(name) if source.code_at(offset))


def is_qualified(source: Source, offset: int) -> bool:
    code = source.code_at(offset)
    return bool(code and code.before(offset).text == b"::" and is_member_or_qualified(code, offset))


def _passes_it_on(_: Project, source: Source) -> bool:
    return bool(_PASSED_ON.search(source.raw))


def _may_break_in_users(project: Project, source: Source) -> bool:
    """A function or a member's default value breaks once host code uses it, or code that relies on a deduced type."""
    offsets = (at for at in source.find(BUILT_IN) if _may_be_hips(source, at) and not _is_local(project, source, at))
    owners = (source.scopes.function(offset) or _class_around(source, offset) for offset in offsets)
    heads = (each.head for each in owners if each and b"__global__" not in each.head)
    return any(not is_device_head(head) or re.search(rb"\bauto\b", head) for head in heads)


def _class_around(source: Source, offset: int) -> Scope | None:
    is_declared = source.code.after(offset + len(BUILT_IN)).text in (b";", b",", b")") and re.search(
        rb"\w\s+\Z", source.scopes.lead(offset)
    )
    return None if is_declared else next((each for each in source.scopes.around(offset) if each.kind == "class"), None)


def _candidate(project: Project, source: Source, offset: int, *more: Fact | None) -> Candidate:
    proofs = frozenset([Fact.BREAKS, *filter(None, more)])
    return Candidate(source, offset, proofs, readers=tuple(readers(project, source, offset)))


def _may_be_hips(source: Source, offset: int) -> bool:
    code, directive = source.code_at(offset), source.directive_at(offset)
    if not code:
        return bool(directive and directive.name == b"pragma")
    is_declared = code.after(offset + len(BUILT_IN)).text in (b"(", b"{", b"=")
    is_fixed = code.before(code.before(offset).start).text.endswith(b"_WAVE_SIZE_OR")
    return not (is_member_or_qualified(code, offset) or is_declared or is_fixed)


def _is_local(project: Project, source: Source, offset: int) -> bool:
    """Whether a block around it plainly declares the name first. Any subtler shadowing is left to clang."""
    choices = set(source.branches.choices(offset))
    return not source.directive_at(offset) and any(
        extent.holds(offset) and choices.issuperset(source.branches.choices(extent.start))
        for extent in _locals(project, source)
    )


@remembered
def _locals(_: Project, source: Source) -> list[Span]:
    found = []
    for declaration in _DECLARED.finditer(source.code.text):
        start, is_in_brackets = declaration.start(), b"(" in outline(source.scopes.lead(declaration.start()))
        if re.search(rb"\btemplate\s*<[^<>]*\Z", source.scopes.lead(start)):
            found += [Span(start, each.end) for each in source.scopes.all if each.head_start <= start < each.start]
        elif not is_in_brackets and source.scopes.function(start):
            found.append(Span(start, source.scopes.around(start)[-1].end))
        elif not source.scopes.function(start) and outline(source.scopes.lead(start)).count(b"(") == 1:
            found += [Span(start, body.end) for body in source.scopes.bodies_around(start) if body.start > start]
    return found


@remembered
def _has_own(project: Project, source: Source) -> bool:
    """With a global of that name in every build, it cannot be compiled beside HIP's."""
    return any(
        not other.scopes.around(offset) and is_always_compiled(project, other, offset, HIP, HIP_7)
        for other in project.graph.sources(source.path)
        for offset in _globals(other)
    )


@remembered
def has_stand_in(project: Project) -> bool:
    """Whether some build may have a `warpSize` of the project's, as one that emulates kernels on the CPU does."""
    return build_files.passes(project, _BY_FLAG) or any(
        _globals(file) or (not _EMULATED.isdisjoint(file.macro_names) and not _EMULATED.isdisjoint(file.macros))
        for file in code_files(project)
    )


def _globals(source: Source) -> list[int]:
    """Where the name is declared outside classes and functions."""
    offsets = (found.start() for found in _DECLARED.finditer(source.code.text)) if BUILT_IN in source.raw else ()
    return [
        offset
        for offset in offsets
        if all(scope.kind in ("namespace", "linkage") for scope in source.scopes.around(offset))
        and not _OPENS_PARAMETERS.search(source.scopes.lead(offset))
    ]


def _is_surely_a_constant(project: Project, source: Source, offset: int) -> bool:
    """Whether a constant is needed there, and the name can only be HIP's."""
    if source.directive_at(offset) or not source.scopes.function(offset) or not needs_constant(source, offset):
        return False
    lead = statement_up_to(source.scopes, offset)
    # Among unknown names, a subscript has the shape of an array's bound.
    is_plain = b"__shared__" in lead or is_template_argument(source.code, Span(offset - len(lead), offset))
    heads = (each.head for each in source.scopes.around(offset) if each.kind in ("class", "namespace"))
    return is_plain and not any(map(_HAS_NAMES_ELSEWHERE.search, heads)) and not _has_namesake(project, source)


@remembered
def _has_namesake(project: Project, source: Source) -> bool:
    return any(BUILT_IN in each.raw and _NAMESAKE.search(each.masked) for each in project.graph.sources(source.path))


def _breaks_unseen(project: Project, source: Source, offset: int) -> bool:
    """Where HIP's `warpSize` breaks with no error from a parse of the host pass, or only once a template is used."""
    if macro := source.macro_at(offset):
        used = (each for name in macros_over(project, source, macro.name) for each in uses(project, source, name))
        return any(_is_constant_in_template(user, at) for user, at in used)
    if not source.code_at(offset):
        return False
    lead = statement_up_to(source.scopes, offset)
    if is_sized(source, offset) or (_ALWAYS_EVALUATED.search(lead) and needs_constant(source, offset)):
        return True
    onward = readers(project, source, offset) if b"const" in lead else []
    if any(_is_constant_in_template(source, at) for at in (offset, *onward)):
        return True
    return not source.scopes.function(offset) and _is_evaluated_by_host(source, offset, lead)


def is_sized(source: Source, offset: int) -> bool:
    return bool(_SIZE_OF.search(source.masked, max(0, offset - 20), offset))


def _is_constant_in_template(source: Source, offset: int) -> bool:
    """Also in a lambda that is called at once, to initialise a constant."""
    if source.directive_at(offset) or not source.scopes.is_generic(offset):
        return False
    return needs_constant(source, offset) or any(
        re.search(rb"\bconstexpr\b[^(]*=\s*\[", scope.head) and source.code.after(scope.end).text == b"("
        for scope in source.scopes.around(offset)
    )


def _is_evaluated_by_host(source: Source, offset: int, lead: bytes) -> bool:
    """Outside any function's body: as a default argument, or as the value of a global."""
    flat = open_statement(lead)
    if re.search(rb"\btemplate\s*<", flat):
        return True
    if re.match(rb"[^=(]*\w[\s`]*\([^(]*[\w\s]=(?!=)", flat):
        has_macro = re.search(
            rb"\b[A-Z_]{3,}\b|\b__(?!host|global|device|(?:force|no)?inline)\w+", flat.partition(b"(")[0]
        )
        return not is_device_head(lead) and not has_macro
    is_global = b"template" not in lead and all(scope.kind != "class" for scope in source.scopes.around(offset))
    return is_global and b"=" in flat and b"(" not in flat.partition(b"=")[0]


def _outside_macros(project: Project, source: Source) -> set[bytes]:
    """Macros for `warpSize` from flags, or from files that are not being checked. Their uses are the sites."""
    ways = flags_of(project, source)
    defines = (*(define for flags in ways for define in flags.defines), *project.settings.defines)
    given = (os.fsencode(define).partition(b"=") for define in defines)
    names = {name for name, _, value in given if BUILT_IN in value}
    outside = [
        project.read(path)
        for path in {path for flags in ways for path in files_of(project, source, flags) - project.named}
    ]
    fresh = {BUILT_IN, *names}
    while fresh:
        homes = (each for each in outside if not each.is_generated and any(name in each.raw for name in fresh))
        inside = (home.macro_at(offset) for home in homes for name in fresh for offset in home.find(name))
        fresh = {macro.name for macro in inside if macro} - names - {BUILT_IN}
        names |= fresh
    return names


def is_suspect(_: Project, candidate: Candidate, evidence: Evidence) -> bool:
    """Whether it seems to be a constant, or in host code."""
    source, offset = candidate.source, candidate.offset
    if not source.code_at(offset) or needs_constant(source, offset):
        return True
    function = source.scopes.function(offset)
    if not function or source.macro_at(offset):
        return b"<<<" in source.masked[source.line_span(offset).start : offset]
    is_unqualified = not re.search(rb"\b[A-Z_]{3,}\s+[\w:]|__device__|__global__", function.head)
    return is_unqualified and not any(scope.start in evidence.device_bodies for scope in source.scopes.around(offset))
