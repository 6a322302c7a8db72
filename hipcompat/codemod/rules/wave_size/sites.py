"""Every mention of the wave size. Whether one breaks is for a comparison of the old HIP with the new to say."""

import os
import re
from collections.abc import Iterator

from hipcompat.codemod.analysis import rows
from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.builds import files_of
from hipcompat.codemod.project.compilation import flags_of
from hipcompat.codemod.project.expansion import pasted_in_pieces
from hipcompat.codemod.project.project import Project, any_file, reads
from hipcompat.codemod.project.sides import is_device_head, is_in_host_function
from hipcompat.codemod.rule import Advice, Candidate, Evidence, NoFix
from hipcompat.codemod.rules.wave_size import macros
from hipcompat.codemod.rules.wave_size.namesakes import BUILT_IN, has_namesake, has_own, is_local
from hipcompat.codemod.rules.wave_size.readers import readers
from hipcompat.codemod.rules.wave_size.unseen import breaks_unseen
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.constant_contexts import (
    is_template_argument,
    needs_constant,
    statement_up_to,
)
from hipcompat.codemod.source.expressions import is_member_or_qualified
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import Scope
from hipcompat.frontend.facts import Fact
from hipcompat.patterns import regex

_PASTED = Advice(macros.change(macros.NAMES[0]), NoFix(rows.PASTED))
_PASSED_ON = regex(rb"using\s+::warpSize")
# A header that was not found may declare the name in a base class, or in the same namespace.
_HAS_NAMES_ELSEWHERE = regex(rb"(?<!:):(?!:)|\bnamespace\s+\w")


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
    yield from (Candidate(source, offset, advice=_PASTED) for offset in sorted(pasted))
    for offset in source.find(BUILT_IN):
        if _may_be_hips(source, offset) and not is_local(project, source, offset) and not has_own(project, source):
            on_host = Fact.AFTER_ERROR if is_in_host_function(project, source, offset) else None
            proof = Fact.WARP_SIZE if breaks_unseen(project, source, offset) else on_host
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
    offsets = (at for at in source.find(BUILT_IN) if _may_be_hips(source, at) and not is_local(project, source, at))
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


def _is_surely_a_constant(project: Project, source: Source, offset: int) -> bool:
    """Whether a constant is needed there, and the name can only be HIP's."""
    if source.directive_at(offset) or not source.scopes.function(offset) or not needs_constant(source, offset):
        return False
    lead = statement_up_to(source.scopes, offset)
    # Among unknown names, a subscript has the shape of an array's bound.
    is_plain = b"__shared__" in lead or is_template_argument(source.code, Span(offset - len(lead), offset))
    heads = (each.head for each in source.scopes.around(offset) if each.kind in ("class", "namespace"))
    return is_plain and not any(map(_HAS_NAMES_ELSEWHERE.search, heads)) and not has_namesake(project, source)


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
