from hipcompat.codemod.rule import Rule
from hipcompat.codemod.rules.wave_size import macros
from hipcompat.codemod.rules.wave_size.advice import advise
from hipcompat.codemod.rules.wave_size.sites import is_suspect, scan
from hipcompat.frontend.facts import Fact
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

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
    stand_in=b"__model_constant_wave",
    is_suspect=is_suspect,
    in_strings=macros.NAME,
    reads_build_files=True,
)
