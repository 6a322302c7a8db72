import re
from collections.abc import Iterator

from hipcompat.codemod.project import kinds, vectors
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.reach import value_of
from hipcompat.codemod.rule import Advice, Evidence, Fix, Rule, Site
from hipcompat.codemod.rules import build_flags, macro_hazards, namesakes
from hipcompat.codemod.rules.guards import assuming, is_compiled_from, is_skipped, opened_by
from hipcompat.codemod.rules.wave_uses import Use, use_at
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.conditions import parse_condition
from hipcompat.codemod.source.directives import Branch, read_macro
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex
from hipcompat.settings import Version

_BUILT_IN = b"warpSize"
_MACROS = (b"__AMDGCN_WAVEFRONT_SIZE", b"__AMDGCN_WAVEFRONT_SIZE__")
_MACRO = regex(rb"__AMDGCN_WAVEFRONT_SIZE(?:__)?\b")
_MACROS_GONE = Version(7, 2)
_ASKS_IF_DEFINED = regex(rb"defined[\s(]*" + _MACRO.pattern)
_ASKS_THE_TARGET = regex(rb"if.*__(?:GFX|gfx)|__builtin_amdgcn_wavefrontsize|_WAVE_SIZE\b|\bwarpSize\b")
_BREAKS = {Use.CONSTANT: "not a constant", Use.HOST: "for device code only", Use.PLAIN_INT: "not an `int`"}


def scan(project: Project, source: Source) -> Iterator[Site]:
    if kinds.is_build_file(source.path):
        yield from (Site(offset) for name in _MACROS for offset, _ in build_flags.definitions_of(project, source, name))
        return
    if _MACROS[0] in source.raw:
        offsets = (offset for name in _MACROS for offset in source.find(name))
        yield from (Site(offset) for offset in offsets if _macro_matters(project, source, offset))
    for offset in source.find(_BUILT_IN):
        if _built_in_breaks(project, source, offset):
            is_unsure = namesakes.may_be_inherited(project, source, offset, _BUILT_IN)
            yield Site(offset, frozenset(["warpSize"] if is_unsure and not source.directive_at(offset) else []))


def _built_in_breaks(project: Project, source: Source, offset: int) -> bool:
    span, code = Span(offset, offset + len(_BUILT_IN)), source.code_at(offset)
    if code and (namesakes.is_member_or_qualified(code, offset) or code.after(span.end).text in (b"(", b"{", b"=")):
        return False
    return (
        not namesakes.is_own(project, source, offset, _BUILT_IN)
        and any(need in use_at(project, source, span) for need in _BREAKS)
        and vectors.can_hold_hip_types(project, source)
    )


def _macro_matters(project: Project, source: Source, offset: int) -> bool:
    """False where the code already copes without the macro."""
    if not is_compiled_from(project, source, offset, _MACROS_GONE):
        return False
    if _is_fallback(source, offset):
        return True
    directive = source.directive_at(offset)
    branch = opened_by(source, directive)
    if branch and value_of(project, source, parse_condition(branch.directive.condition), _MACROS_GONE) is not None:
        return False
    if directive and not branch and not source.macro_at(offset) and b"unroll" not in directive.operand:
        return False
    return not any(_copes(project, source, test.chain[0], test is branch) for test in _existence_tests(source, offset))


@remembered
def _copes(_: Project, source: Source, first: Branch, at_the_test: bool) -> bool:
    """Whether the chain finds the size another way. If it defines the macro, that line is the finding."""
    without_it = assuming(dict.fromkeys(_MACROS, 0))
    taken = [branch for branch in first.chain if not is_skipped(source, branch.span.start, without_it)]
    text = b"".join(source.masked[branch.directive.start : branch.end] for branch in taken)
    return bool(_ASKS_THE_TARGET.search(text) or (at_the_test and re.search(rb"define\s+" + _MACRO.pattern, text)))


def _is_fallback(source: Source, offset: int) -> bool:
    if kinds.is_build_file(source.path):
        return True
    directive = source.directive_at(offset)
    macro = read_macro(directive) if directive else None
    return bool(macro and macro.name_offset == offset)


def _existence_tests(source: Source, offset: int) -> list[Branch]:
    """The branches around `offset`, or opened on its line, whose chain asks whether the macro is defined."""
    directive = source.directive_at(offset)
    return [
        branch
        for branch in source.branches.around(directive.end if directive else offset)
        if any(_ASKS_IF_DEFINED.search(other.directive.condition) for other in [*branch.earlier, branch])
    ]


def advise(project: Project, source: Source, offset: int, _: Evidence) -> Advice:
    successor = f"{project.settings.prefix.macro}_WAVE_SIZE"
    choose = f"in host code ask hipDeviceProp_t::warpSize at run time, and in device code use {successor}"
    if _is_fallback(source, offset):
        return Advice(f"once the compiler stops defining this macro, this value applies to every GPU; {choose}")

    macro = _MACRO.match(source.masked, offset)
    span = Span(*macro.span()) if macro else Span(offset, offset + len(_BUILT_IN))
    use = use_at(project, source, span)
    if macro:
        change = f"`{macro[0].decode()}` is gone from ROCm 7.2's compiler, and reads as 0 in #if"
    else:
        change = f"`warpSize` is {next(how for need, how in _BREAKS.items() if need in use)} from HIP 7"

    if macro and _existence_tests(source, offset):
        return Advice(f"{change}, so this test silently changes; {choose}")
    if Use.ESCAPES in use:
        return Advice(f"{change}, and the host may see this value; {choose}")
    if Use.TESTED in use and not macro:
        return Advice(f"{change}, and an #if that reads this as 0 would change with a fix; {choose}")
    if quoting := macro_hazards.quoting(project, source, span):
        return Advice(f"{change}; {quoting}, so rewrite it by hand with {successor}")
    code = source.code_at(offset)
    start = scope.start if code and (scope := code.before(offset)).text == b"::" else offset
    return Advice(change, Fix((Edit(start, span.end, successor.encode()),), needs_support=True))


RULE = Rule(
    name="wave-size",
    since=Version(7),
    summary="`warpSize` as a constant or in host code, and `__AMDGCN_WAVEFRONT_SIZE`",
    why="""
    From HIP 7 `warpSize` is a run-time value for device code only. `__AMDGCN_WAVEFRONT_SIZE` and its `__` twin came
    from the compiler and are gone in ROCm 7.2, where an `#if` silently reads them as 0. In device code the size is a
    constant of the target, and the fix says so. The host cannot know it at compile time, and a guess launches
    kernels with the wrong shape. So there is no fix where the value can reach host code, a launch, a kernel's
    signature or the users of a header. A project's own fallback `#define` of the macro is reported too.
    """,
    before="__global__ void sum() { __shared__ int partial[warpSize]; }",
    after="__global__ void sum() { __shared__ int partial[HIPCOMPAT_WAVE_SIZE]; }",
    scan=scan,
    advise=advise,
    in_strings=_MACRO,
    reads_build_files=True,
)
