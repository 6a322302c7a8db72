"""The configurations that select each path of the float headers, and the processors that run them."""

from collections.abc import Iterator
from dataclasses import replace

from hipcompat.prefix import Prefix
from hipcompat.reference.targets import fp8_format
from hipcompat.verification.checks import BIG_ENDIAN, COMPILED, CUDA_FLAGS, LITTLE_ENDIAN, X86, Configuration
from hipcompat.verification.hardware import Processor
from hipcompat.verification.suites import targets

Configurations = tuple[Configuration, ...]
_LIMITS = """\
namespace std {
template <class T> class numeric_limits {};
enum float_round_style { round_toward_zero, round_to_nearest };
enum float_denorm_style { denorm_absent, denorm_present };
}
"""
OPTIMISED = replace(LITTLE_ENDIAN, flags=(X86, "-O2"), stand_ins=(("limits", _LIMITS),))
"""Only an optimised build may trust the compiler's arithmetic."""
CONSTANT = replace(OPTIMISED, name="constexpr", processor=Processor(is_compiling=True))


def _flushing(plain: Configuration) -> Configuration:
    return replace(plain, name=f"{plain.name} flushing", processor=replace(plain.processor, flushes=True))


def _disturbed(plain: Configuration) -> Configuration:
    """On a CPU that another library has set to flush and to round down."""
    return replace(_flushing(plain), processor=Processor(flushes=True, cancels_to_negative_zero=True))


def _amd(name: str, chip: str, error: int, *flags: str) -> Configuration:
    device = (
        "--target=amdgcn-amd-amdhsa",
        "-nogpulib",
        f"-mcpu={chip}",
        "-O2",
        "-D__HIP__",
        "-D__HIP_DEVICE_COMPILE__",
    )
    processor = Processor(saturates_casts=True, has_fnuz=fp8_format(name.split()[0]) == "Fnuz", estimate_error=error)
    return Configuration(name, (*device, "-D__HIP_MEMORY_SCOPE_AGENT=4", *flags), processor=processor)


def _nvidia(version: int) -> Configuration:
    device = ("--target=nvptx64-nvidia-cuda", *CUDA_FLAGS[1:], f"-D__CUDA_ARCH__={version}0")
    return Configuration(f"sm_{version}", device)


F16C = Configuration("F16C", (X86, "-O2", "-mf16c"))
F16C_AS_GCC = Configuration("F16C as GCC", (*F16C.flags, "-U__clang__", "-U__has_builtin"))
"""One so old that it has no `__builtin_bit_cast`."""
F16C_DISTURBED = _disturbed(F16C)
GFX942 = _amd("gfx942", "gfx942", 1, "-U__clang_major__", "-D__clang_major__=19")
# libclang 18 knows no gfx950. This stands for an older compiler too, with none of the elementwise builtins.
_FEW_BUILTINS = ("-D__has_builtin(name)=HAS_##name", "-DHAS___builtin_bit_cast", "-DHAS___builtin_amdgcn_fmed3h")
GFX950 = _amd("gfx950", "gfx942", 0, "-U__gfx942__", "-D__gfx950__", "-U__has_builtin", *_FEW_BUILTINS)
# Nor has it the names that later ones give two of them.
_NEW_NAMES = (
    flag
    for name in ("min", "max")
    for flag in (
        f"-DHAS___builtin_elementwise_{name}num",
        f"-D__builtin_elementwise_{name}num=__builtin_elementwise_{name}",
    )
)
NEW_CLANG = _amd("gfx942 on a new Clang", "gfx942", 0, "-U__has_builtin", *_FEW_BUILTINS, *_NEW_NAMES)
SM_90, SM_80, SM_75, SM_52 = map(_nvidia, (90, 80, 75, 52))
GPUS = (GFX942, GFX950, SM_90, SM_80, SM_75)
VENDORS = (GFX942, SM_90)
"""Enough for code that has no path of its own, and only calls what has."""
DISTURBED = _disturbed(OPTIMISED)
FAST_MATH = replace(
    GFX942, name="gfx942 fast-math", processor=replace(GFX942.processor, is_relaxed=True, estimate_error=-1)
)
UNUSUAL = (DISTURBED, FAST_MATH, *map(_flushing, (GFX942, GFX950, SM_75)))
"""What 0.1 made no promise for."""
VARIANTS = (GFX950, SM_80, SM_75, F16C_DISTURBED, *UNUSUAL)
"""All but one of each path."""


def by_its_macros(name: str) -> Configuration:
    return _amd(f"{name} by its macros", "gfx942", 1, "-U__gfx942__", "-U__GFX9__", *targets.macros_of(name))


def every_target() -> Iterator[tuple[Configuration, Configuration]]:
    """Each with the usual configuration that is most like it."""
    yield replace(F16C, name="x86 with F16C"), F16C
    yield from ((by_its_macros(name), GFX942) for name in targets.names())
    for kin, macro in (OPTIMISED, "__FAST_MATH__"), (GFX942, "__FAST_MATH__"), (GFX942, "__HIPCC_RTC__"):
        yield replace(kin, name=f"{kin.name} with {macro}", flags=(*kin.flags, f"-D{macro}")), kin
    for version in 50, 53, 60, 61, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121:
        yield replace(_nvidia(version), name=f"sm_{version} by its macros"), SM_90


def on_host(prefix: Prefix) -> Configurations:
    """The big-endian build is not optimised, so it is wary of the compiler, and it forces the portable path."""
    portable = f"-D{prefix.macro}_FP16_PORTABLE"
    return (
        OPTIMISED,
        replace(BIG_ENDIAN, flags=(*BIG_ENDIAN.flags, portable)),
        COMPILED,
        replace(COMPILED, name="compiled, portable", flags=(portable,)),
    )
