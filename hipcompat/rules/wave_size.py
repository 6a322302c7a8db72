import re
from collections.abc import Iterator

from hipcompat.project import vectors
from hipcompat.project.project import Project, definitions, remembered
from hipcompat.project.reach import value_of, versions_reaching
from hipcompat.rules import macro_hazards
from hipcompat.rules.wave_uses import use_at
from hipcompat.settings import Version
from hipcompat.sites import Advice, Evidence, Fix, Rule, Site
from hipcompat.text.code import Span
from hipcompat.text.conditions import parse_condition
from hipcompat.text.directives import Branch
from hipcompat.text.edits import Edit
from hipcompat.text.source import Source

_MACRO = re.compile(rb"__AMDGCN_WAVEFRONT_SIZE(?:__)?\b")
_MACROS_GONE = Version(7, 2)
_CHOOSE = "in host code ask hipDeviceProp_t::warpSize at run time, and in device code use {}_WAVE_SIZE"


def scan(project: Project, source: Source) -> Iterator[Site]:
    if _MACRO.search(source.raw):
        for found in _MACRO.finditer(source.masked):
            if _macro_matters(project, source, found.start()):
                yield Site(found.start())
    if b"warpSize" not in source.raw or definitions(project, source, b"warpSize"):
        return
    for offset in source.find(b"warpSize"):
        if _may_be_the_built_in(project, source, offset):
            use = use_at(project, source, offset)
            if (use.constant or use.in_host_code) and vectors.can_hold_hip_types(project, source):
                has_namesake = any(_declarations(project, other) for other in project.graph.sources(source.path))
                yield Site(offset, frozenset(["warpSize"] * (has_namesake and not source.directive_at(offset))))


def _may_be_the_built_in(project: Project, source: Source, offset: int) -> bool:
    code, macro, directive = source.code_at(offset), source.macro_at(offset), source.directive_at(offset)
    if not code:
        return bool(directive and directive.name == b"pragma" and b"unroll" in directive.operand)
    previous = code.before(offset)
    if previous.text == b"::":
        qualifier = code.before(previous.start)
        return qualifier.text != b">" and (not qualifier.is_name or qualifier.end < previous.start)
    if previous.text in (b".", b"->") or (macro and b"warpSize" in (macro.parameters or ())):
        return False
    return offset not in _declarations(project, source)


@remembered
def _declarations(_: Project, source: Source) -> list[int]:
    def is_declared(offset: int) -> bool:
        code = source.code_at(offset)
        if not code:
            return False
        previous, following = code.before(offset), code.after(offset + len(b"warpSize"))
        return following.text == b"=" or (previous.is_name and previous.text not in (b"return", b"case", b"else"))

    is_member = re.compile(rb"(?:\.|->)\s*$")
    return [
        offset
        for offset in source.find(b"warpSize")
        if is_declared(offset) and not is_member.search(source.masked[max(0, offset - 4) : offset])
    ]


def _macro_matters(project: Project, source: Source, offset: int) -> bool:
    """False where the code already copes without the macro."""
    if not any(version >= _MACROS_GONE for version in versions_reaching(project, source, offset)):
        return False
    directive = source.directive_at(offset)
    if _is_defined_at(source, offset):
        return True
    own = (
        [branch for branch in source.branches.around(directive.end)[-1:] if branch.directive is directive]
        if directive
        else []
    )
    if directive and (
        directive.name == b"undef" or (not own and not source.macro_at(offset) and directive.name != b"pragma")
    ):
        return False
    if own and value_of(project, source, parse_condition(own[0].directive.condition), _MACROS_GONE) is not None:
        return False
    for branch in _existence_tests(source, offset):
        later = source.masked[branch.chain[0].span.start : branch.chain[-1].end]
        defines_it = re.search(rb"define\s+" + _MACRO.pattern, later)  # that line is the finding
        if (defines_it and branch in own) or re.search(rb"if.*__(?:GFX|gfx)|wavefrontsize", later):
            return False
    return True


def _is_defined_at(source: Source, offset: int) -> bool:
    return any(
        macro.name_offset == offset for name, macros in source.macros.items() if _MACRO.match(name) for macro in macros
    )


def _existence_tests(source: Source, offset: int) -> list[Branch]:
    """The branches around `offset`, or opened on its line, whose chain asks whether the macro is defined."""
    directive = source.directive_at(offset)
    tests = re.compile(rb"defined[\s(]*" + _MACRO.pattern)
    around = source.branches.around(directive.end if directive else offset)
    return [
        branch
        for branch in around
        if any(tests.search(other.directive.condition) for other in [*branch.earlier, branch])
    ]


def advise(project: Project, source: Source, offset: int, _: Evidence) -> Advice:
    choose = _CHOOSE.format(project.settings.prefix.macro)
    found = _MACRO.match(source.masked, offset)
    span = Span(*found.span()) if found else Span(offset, offset + len(b"warpSize"))
    use = use_at(project, source, offset) if not _is_defined_at(source, offset) else None
    if not use:
        return Advice(
            f"once the compiler stops defining this macro, this value silently applies to every GPU; {choose}"
        )
    if found:
        change = f"`{found[0].decode()}` is gone from ROCm 7.2's compiler, and reads as 0 in #if"
    else:
        change = f"`warpSize` is {'not a constant' if use.constant else 'for device code only'} from HIP 7"
    if found and _existence_tests(source, offset):
        return Advice(f"{change}, so this test silently changes; {choose}")
    if use.escapes or macro_hazards.quoting(project, source, span):
        return Advice(f"{change}, and the host may see this value; {choose}")
    start = offset - 2 if source.masked.endswith(b"::", 0, offset) else offset
    return Advice(
        change, Fix((Edit(start, span.end, f"{project.settings.prefix.macro}_WAVE_SIZE".encode()),), needs_support=True)
    )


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
)
