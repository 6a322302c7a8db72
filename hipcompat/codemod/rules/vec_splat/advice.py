"""Whether a proven construction can be fixed, and if not, what the author has to choose."""

import re

from hipcompat.codemod.project import aliases, build_files, macro_hazards
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.declarations import declarations, seeing
from hipcompat.codemod.project.expansion import arguments_for, enclosing_calls
from hipcompat.codemod.project.project import Project, definitions
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.project.targets import OPENCL
from hipcompat.codemod.rule import Advice, Candidate, Evidence, NoFix
from hipcompat.codemod.rules.vec_splat.edits import fix_for
from hipcompat.codemod.rules.vec_splat.sites import MARKS, is_list
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.conditions import assuming, evaluate, parse_condition
from hipcompat.codemod.source.constructions import ZERO, Construction, construction_at, declared_type
from hipcompat.codemod.source.expressions import type_declaration, unary_end
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.frontend.facts import Fact
from hipcompat.hip.names import COMPLEX_NAMES
from hipcompat.hip.versions import VERSIONS, Version, hip_macros
from hipcompat.patterns import regex

_CHANGED = "one scalar filled every lane before HIP 7, and now fills x alone"
_CONVERSIONS = regex(rb"^\s*(?:\(\s*[A-Za-z_][\w\s]*\)(?=\s*[\w(.])|static_cast\s*<[\w\s]*>)|[\s()]")
_KNOWN_TYPE = regex(rb"bool|char|short|int|long|unsigned|float|double|\w+_t|\w*(?:half|loat16)2?|decltype.*|type")
_VERSION_TEST = regex(rb"\s*if(?:\s+constexpr)?\s*\(([^()]*HIP_VERSION[^()]*)\)")
_INITIAL_VALUE = regex(rb"\w+\s*=([^;,}]*)")
_CHOOSE = "write out every lane, or pass a vector"


def advise(project: Project, candidate: Candidate, evidence: Evidence) -> Advice | None:
    source, offset = candidate.source, candidate.offset
    if Fact.ELSEWHERE in evidence.facts:
        reason = (
            "a template or macro in a file that is not being checked builds this vector; fix that, or pass a vector"
        )
        return None if Fact.FORWARDS_ZERO in evidence.facts else Advice(_CHANGED, NoFix(reason))
    if any(name in (b"sizeof", b"decltype", b"noexcept") for name, _ in enclosing_calls(source, offset)):
        return None  # only its type counts
    if _is_for_old_hip(source, offset):
        return None
    found = construction_at(source, offset)
    operand = found.code[found.operand] if found else b""
    is_zero_here = Fact.ZERO in evidence.facts and evidence.facts.isdisjoint(MARKS)
    if is_zero_here and not any(_varies(project, source, name) for name in lexing.words(operand)):
        return None
    if not found or source.splits(Span(found.start, found.operand.end)) or is_list(project, source, found):
        return Advice(_CHANGED, NoFix(_CHOOSE))
    if Fact.SPLAT not in evidence.facts and not is_zero_here and _is_zero(project, source, operand):
        return None
    spelled = _type_of(project, source, found)
    if not spelled or Fact.BASE in evidence.facts or found.code[found.operand].startswith(b"{"):
        return Advice(_CHANGED, NoFix(_CHOOSE))
    if obstacle := _obstacle(project, source, found, spelled, evidence):
        return Advice(_CHANGED, NoFix(obstacle))
    fix = fix_for(project, source, found, spelled)
    if found.braced:
        return Advice(f"{_CHANGED}, as CUDA's braces do; choose which is meant", fix._replace(safe=False))
    return Advice(_CHANGED, fix._replace(safe=project.settings.min_hip < Version(7)))


def _is_for_old_hip(source: Source, offset: int) -> bool:
    """As under `if constexpr (HIP_VERSION_MAJOR < 7)`."""
    if b"HIP_VERSION" not in source.raw or source.directive_at(offset):
        return False
    heads = [*(scope.head for scope in source.scopes.around(offset)), source.scopes.lead(offset)]
    tests = (parse_condition(found[1]) for head in heads if (found := _VERSION_TEST.match(head)))
    newer = [assuming(hip_macros(version)) for version in VERSIONS if version >= Version(7)]
    return any(all(evaluate(test, known) == 0 for known in newer) for test in tests)


def _obstacle(project: Project, source: Source, found: Construction, spelled: bytes, evidence: Evidence) -> str | None:
    if _may_be_function(project, source, found, spelled):
        return f"this macro may also be given a function, so {_CHOOSE}"
    if _may_be_null_pointer(project, source, found, spelled):
        return f"this macro is also given 0 for a type that may take it as a pointer, so {_CHOOSE}"
    if not source.macro_at(found.start) and any(builds_reaching(project, source, found.start, (OPENCL,))):
        return "OpenCL compiles this too, and shares no way to write it; give each its own under an #if"
    meanings = _meanings(project, source, found, spelled)
    if _is_complex(project, source, meanings, evidence):
        return "for a complex number choose between (s, s) as before and (s, 0)"
    is_wrapped = found.code[found.operand].startswith(f"{project.settings.prefix.macro}_SPLAT".encode())
    if is_wrapped or any(meaning.is_derived for meaning in meanings):
        return f"a class here inherits that constructor, so {_CHOOSE}"
    if quoting := macro_hazards.quoting(project, source, found.operand):
        return f"{quoting}, so {_CHOOSE}"
    if not found.brackets and macro_hazards.spills(project, source, found.operand, _is_unary):
        return "a macro here can expand to more than the cast's operand, so add parentheses"
    return None


def _may_be_function(project: Project, source: Source, found: Construction, spelled: bytes) -> bool:
    """For a macro whose parameter is the type: `APPLY(sqrt, x)` calls."""
    macro = source.macro_at(found.start)
    if not macro or spelled not in (macro.parameters or ()) or found.form != "functional":
        return False
    return not all(
        _is_type(project, user, span.start, outline(user.masked[slice(*span)]).rstrip(b"`").rpartition(b":")[2])
        for user, span in arguments_for(project, source, macro, spelled)
    )


def _may_be_null_pointer(project: Project, source: Source, found: Construction, spelled: bytes) -> bool:
    """The fix hands on a value, which is no longer a literal."""
    macro, operand = source.macro_at(found.start), found.code[found.operand].strip(b"() ")
    if not macro or not {operand, spelled} <= set(macro.parameters or ()):
        return False
    pairs = zip(*(arguments_for(project, source, macro, each) for each in (spelled, operand)), strict=False)
    types = (
        (user, user.masked[slice(*kind)])
        for (user, kind), (_, value) in pairs
        if user.masked[slice(*value)] in (b"0", b"NULL")
    )
    return any(
        not (
            name.endswith(b"*") or all(map(_KNOWN_TYPE.fullmatch, name.split())) or aliases.meaning(project, user, name)
        )
        for user, name in types
    )


def _is_type(project: Project, user: Source, offset: int, name: bytes) -> bool:
    macro = user.macro_at(offset)
    if (
        _KNOWN_TYPE.fullmatch(name)
        or aliases.meaning(project, user, name)
        or (macro and name in (macro.parameters or ()))
    ):
        return True
    visible = project.graph.sources(user.path)
    return any(other.mentions(name) and type_declaration(name).search(other.masked) for other in visible)


def _is_zero(project: Project, source: Source, operand: bytes, depth: int = 0) -> bool:
    """For a template that nothing instantiates, where clang does not evaluate the operand."""
    value = _CONVERSIONS.sub(b"", operand)
    bodies = [home.body(macro) for home, macro in definitions(project, source, value)] if depth < 4 else []
    return all(_is_zero(project, source, body, depth + 1) for body in bodies) if bodies else bool(ZERO.fullmatch(value))


def _varies(project: Project, source: Source, name: bytes, depth: int = 0) -> bool:
    """Whether an #if or a build file can give the macro or constant a value other than zero."""
    macros = definitions(project, source, name)
    if any(branch.guards == name for home, each in macros for branch in home.branches.around(each.name_offset)[-1:]):
        return build_files.passes(project, re.compile(rb"(?:-D|\b)%s=(?!0\.?0*f?\b(?!\.))" % name))
    values = [(home, each.name_offset, home.body(each)) for home, each in macros] + [
        (home, at, found[1])
        for home in seeing(project, source, name)
        for at, words in declarations(project, home, name)
        if (b"const" in words or words == b"enum") and (found := _INITIAL_VALUE.match(home.masked, at))
    ]
    chosen = [value for home, at, value in values if home.branches.choices(at) and versions_reaching(project, home, at)]
    if len(chosen) > 1 and not all(_is_zero(project, source, value) for value in chosen):
        return True
    inner = (word for _, _, value in values for word in lexing.words(value) if not word[:1].isdigit())
    return depth < 4 and any(_varies(project, source, word, depth + 1) for word in inner)


def _is_unary(code: Code, span: Span) -> bool:
    return unary_end(code, span.start) == span.end


def _type_of(project: Project, source: Source, found: Construction) -> bytes | None:
    """How to name the constructed type at this place."""
    name = found.code[found.name]
    if found.form == "initializer" and not _is_base(project, source, found, name):
        # A parameter may have the member's name.
        is_shadowed = name in lexing.words(source.scopes_at(found.start).lead(found.start).rpartition(b")")[0])
        return b"decltype(this->%s)" % name if is_shadowed else b"decltype(%s)" % name
    span = declared_type(source, found) if found.form == "variable" else found.name
    return source.raw[span.start : span.end] if span else None


def _is_base(project: Project, source: Source, found: Construction, name: bytes) -> bool:
    if not name.replace(b"_", b"").isalnum() or aliases.meaning(project, source, name):
        return True
    scopes = source.scopes_at(found.start)
    heads = b" ".join([scopes.lead(found.start), *(scope.head for scope in scopes.around(found.start))])
    return bool(
        re.search(rb"\b(?:typename|class)\s+%s\b" % name, heads) or re.search(rb"using\s+%s\s*=" % name, source.masked)
    )


def _meanings(project: Project, source: Source, found: Construction, spelled: bytes) -> list[aliases.Meaning]:
    """What the text says that the type is."""
    names = [spelled.rpartition(b"::")[2].removeprefix(b"const ")]
    if found.form == "initializer":
        member = found.code[found.name]
        declaration = re.compile(rb"(\w+)\s+(?:\w+\s*,\s*)*%s\s*[;,={]" % re.escape(member))
        visible = (other for other in [source, *project.graph.sources(source.path)] if member in other.raw)
        names += next(filter(None, (declaration.findall(other.masked) for other in visible)), [])
    return [meaning for name in names if (meaning := aliases.meaning(project, source, name))]


def _is_complex(project: Project, source: Source, meanings: list[aliases.Meaning], evidence: Evidence) -> bool:
    if meanings:
        return any(meaning.origin in COMPLEX_NAMES for meaning in meanings)
    # To clang hipFloatComplex is float2, so for a template go by what its users call it.
    users = [source, *map(project.read, evidence.users)]
    named = (aliases.meaning(project, user, token.text) for user in users for token in aliases.mentions(project, user))
    return Fact.PAIR in evidence.facts and any(meaning and meaning.origin in COMPLEX_NAMES for meaning in named)
