import re

from hipcompat.codemod.project import build_files, macro_hazards
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rule import Advice, BlindSpot, Candidate, Evidence, Fix, NoFix, Rule
from hipcompat.codemod.rules.wave_size import macros
from hipcompat.codemod.rules.wave_size.readers import is_device_pass_only, is_for_device_alone
from hipcompat.codemod.rules.wave_size.sites import BUILT_IN, scan
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.constant_contexts import needs_constant
from hipcompat.codemod.source.edits import Edit, wrap
from hipcompat.frontend.facts import Fact
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_NOT_CONSTANT = regex(
    r"(?<!non-)constant|constexpr|variable length|dynamic initialization|integer type|template argument"
)
_ON_THE_HOST = regex(r"'operator int' in __host__")
_NARROWED = regex(r"cannot be narrowed from type '[^']*'(?: \(aka '[^']*'\))? to '(?:[^']*' \(aka ')?([\w ]+)'")
_UNKNOWN_SIDE = BlindSpot(
    "a macro that was not found decides whether some functions here are device code; pass -I or -p"
)


def advise(project: Project, candidate: Candidate, evidence: Evidence) -> Advice | BlindSpot | None:
    source, offset = candidate.source, candidate.offset
    successor = f"{project.settings.prefix.macro}_WAVE_SIZE"
    choose = f"in host code ask hipDeviceProp_t::warpSize at run time, and in device code use {successor}"
    if macros.is_fallback(source, offset):
        return Advice("once the compiler stops defining this macro, this value applies to every GPU", NoFix(choose))

    name = re.compile(rb"\w*").match(source.masked, offset)
    assert name
    errors = [error for error in evidence.errors if not _ON_THE_HOST.search(error)]
    if name[0] in macros.NAMES:
        change = f"`{name[0].decode()}` is gone from ROCm 7.2's compiler, and reads as 0 in #if"
    elif evidence.errors and not errors and not (source.code_at(offset) and needs_constant(source, offset)):
        if is_device_pass_only(source, offset):
            return None
        if Fact.UNKNOWN_QUALIFIER in evidence.facts:
            return _UNKNOWN_SIDE
        return Advice("`warpSize` is for device code only from HIP 7", NoFix(f"the host may see this value; {choose}"))
    else:
        change = f"`warpSize` is not {'a constant' if _needs_constant(candidate, errors) else 'an `int`'} from HIP 7"

    if name[0] in macros.NAMES and macros.existence_tests(source, offset):
        return Advice(change, NoFix(f"this test silently changes; {choose}"))
    if name[0] not in (BUILT_IN, *macros.NAMES):
        return Advice(change, NoFix(f"it comes through a macro, a constant or a function from elsewhere; {choose}"))
    if quoting := macro_hazards.quoting(project, source, Span(*name.span())):
        return Advice(change, NoFix(f"{quoting}, so rewrite it by hand with {successor}"))
    code = source.code_at(offset)
    span = Span(scope.start if code and (scope := code.before(offset)).text == b"::" else offset, name.end())
    is_hidden = is_for_device_alone(project, source, offset, evidence.device_bodies)
    if _can_stay_at_run_time(candidate, name[0], errors) and (is_hidden or name[0] == BUILT_IN):
        return Advice(change, _cast(candidate, span, evidence.errors, is_hidden) or NoFix(choose))
    if not is_hidden:
        return Advice(change, NoFix(f"the host may see this value; {choose}"))
    return _constant(project, candidate, change, span, successor)


def _needs_constant(candidate: Candidate, errors: list[str]) -> bool:
    source, offset = candidate.source, candidate.offset
    if errors:
        return any(
            _NOT_CONSTANT.search(error.partition("\n")[0]) or "explicitly-specified" in error for error in errors
        )
    return not source.code_at(offset) or not re.search(rb"(?:sizeof|alignof)[\s(]*\Z", source.masked[:offset][-20:])


def _can_stay_at_run_time(candidate: Candidate, name: bytes, errors: list[str]) -> bool:
    """A constant is wrong under SPIR-V and `-mwavefrontsize64`, so it is only for code that needs one."""
    source, offset = candidate.source, candidate.offset
    places = (offset, *candidate.readers)
    if not source.code_at(offset) or any(
        source.is_generic(at) and source.code_at(at) and needs_constant(source, at) for at in places
    ):
        return False
    if name == BUILT_IN:
        is_cast = re.search(rb"static_cast<[\w ]+>\(\Z", source.masked[max(0, offset - 40) : offset])
        return not is_cast and not _needs_constant(candidate, errors)
    has_namesake = re.search(rb"\w[\s&*]+warpSize\b(?<!return warpSize)", source.masked)
    return not (errors or has_namesake or any(map(source.is_generic, places)) or needs_constant(source, offset))


def _cast(candidate: Candidate, span: Span, errors: list[str], is_hidden: bool) -> Fix | None:
    source = candidate.source
    code = source.code_at(span.start)
    assert code
    # Only a temporary would be left to point to. A macro's users may be anywhere, and get the `int` that they had.
    is_address = code.before(span.start).text == b"&" and any("*" in error for error in errors)
    is_launch = any("'dim3'" in error or _ON_THE_HOST.search(error) for error in errors)
    if is_address or not (is_hidden or (source.macro_at(span.start) and not is_launch)):
        return None
    narrowed = next(filter(None, map(_NARROWED.search, errors)), None)
    cast = b"static_cast<%s>(" % (narrowed[1].encode() if narrowed and not source.macro_at(span.start) else b"int")
    if source.masked.endswith(BUILT_IN, 0, span.end):
        return Fix(wrap(span, cast, b")"))
    return Fix((Edit(*span, cast + BUILT_IN + b")"),))


def _constant(project: Project, candidate: Candidate, change: str, span: Span, successor: str) -> Advice:
    source = candidate.source
    if source.masked.endswith(BUILT_IN, 0, span.end) and any(
        source.opened_by(source.directive_at(at)) for at in candidate.readers
    ):
        return Advice(
            change, NoFix(f"an #if that reads this as 0 would change with a fix; use {successor} if that is meant")
        )
    if _is_built_with(project, b"amdgcnspirv"):
        return Advice(change, NoFix("the project builds for SPIR-V, where no constant is right; size it for 64 lanes"))
    fix = Fix((Edit(*span, successor.encode()),), needs_support=True)
    if _is_built_with(project, b"-mwavefrontsize64"):
        return Advice(
            f"{change}; define {successor} as 64 wherever the build passes -mwavefrontsize64", fix._replace(safe=False)
        )
    return Advice(change, fix)


def _is_suspect(_: Project, candidate: Candidate, evidence: Evidence) -> bool:
    """Whether it seems to be a constant, or in host code."""
    source, offset = candidate.source, candidate.offset
    if not source.code_at(offset) or needs_constant(source, offset):
        return True
    function = source.scopes.function(offset)
    if not function or source.macro_at(offset):
        return b"<<<" in source.masked[source.line_span(offset).start : offset]
    is_unqualified = not re.search(rb"\b[A-Z_]{3,}\s+[\w:]|__device__|__global__", function.head)
    return is_unqualified and not any(scope.start in evidence.device_bodies for scope in source.scopes.around(offset))


@remembered
def _is_built_with(project: Project, flag: bytes) -> bool:
    files = (file for file in build_files.all_of(project) if flag in file.raw)
    return any(flag in statement.text for file in files for statement in build_files.statements(project, file))


RULE = Rule(
    name="wave-size",
    since=Version(7),
    summary="`warpSize` as a constant or in host code, and `__AMDGCN_WAVEFRONT_SIZE`",
    why="""
    From HIP 7 `warpSize` is a run-time object for device code only. `__AMDGCN_WAVEFRONT_SIZE` and its `__` twin came
    from the compiler and are gone in ROCm 7.2, where an `#if` silently reads them as 0. Where a plain `int` will do,
    the fix is a cast. Where device code needs a constant, it is the target's. The host cannot know the size at
    compile time, and a guess launches kernels with the wrong shape. So there is no fix where the value can reach
    host code, a launch, a kernel's signature or the users of a header. A project's own fallback `#define` of the
    macro is reported too.
    """,
    before="__global__ void sum() { __shared__ int partial[warpSize]; }",
    after="__global__ void sum() { __shared__ int partial[HIPCOMPAT_WAVE_SIZE]; }",
    scan=scan,
    advise=advise,
    explains=regex(r"^(?!no member named|use of undeclared|.*_sync\b|.*__syncwarp)|__model_warp_size"),
    claims=regex(r"__model_warp_size|'operator int'"),
    read_marks=frozenset([Fact.WARP_SIZE]),
    is_suspect=_is_suspect,
    in_strings=macros.NAME,
    reads_build_files=True,
)
