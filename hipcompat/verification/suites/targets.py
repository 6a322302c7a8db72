"""The macros that go by the GPU, on every gfx target in the chip table. It gives their names, not what to expect."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hipcompat.headers.chips import load_chips, targets_of
from hipcompat.prefix import Prefix
from hipcompat.reference import support, targets
from hipcompat.verification.checks import CUDA_FLAGS, X86, Check, Configuration
from hipcompat.verification.kinds import BOOL, INT
from hipcompat.verification.suites.gates import NO_VECTORS

_macros_under = partial(Configuration, is_macros_only=True)
_SPIRV_HOST = (X86, NO_VECTORS, "-D__SPIRV__")
_SPIRV = _macros_under("SPIR-V", (*_SPIRV_HOST, "-D__HIP_DEVICE_COMPILE__"))


def names() -> list[str]:
    return [each.name for each in targets_of(load_chips())]


def macros_of(target: str) -> tuple[str, ...]:
    """libclang does not know the latest targets itself."""
    return f"-D__{target}__", f"-D__GFX{targets.generation(target)}__"


def _constant(macro: str, value: int, where: Configuration) -> Check:
    return Check(macro, macro, (), INT, macro, partial(np.array, value), (where,))


def _refused(macro: str, where: Configuration) -> Check:
    case, expression = "whether it is a compile error", f"{macro} != 0"
    return Check(macro, case, (), BOOL, expression, partial(np.array, True), (where,), asks_for_error=True)


def native_fp8_checks(prefix: Prefix) -> Iterator[Check]:
    macro, without_includes = f"{prefix.macro}_FP8_NATIVE_FNUZ", f"-D{prefix.macro}_BF16_H"
    for target in names():
        where = _macros_under(f"{target} by its macros", (X86, without_includes, *macros_of(target)))
        yield _constant(macro, targets.fp8_format(target) == "Fnuz", where)
    yield _refused(macro, _SPIRV)


def wave_size_checks(prefix: Prefix, is_first_release: bool) -> Iterator[Check]:
    macro = f"{prefix.macro}_WAVE_SIZE"
    yield _constant(macro, support.wave_size("nvidia"), _macros_under("CUDA", (*CUDA_FLAGS, NO_VECTORS)))
    for target in "gfx600", "gfx700", "gfx803", *names():
        flags = (X86, NO_VECTORS, "-D__AMDGCN__", "-D__HIP_DEVICE_COMPILE__", *macros_of(target))
        yield _constant(macro, support.wave_size(target), _macros_under(f"{target} by its macros", flags))
    for target in "gfx90a", "gfx1100":
        yield from _with_wavefront_macros(macro, target)
    placeholder, true = f"{macro} == 32 || {macro} == 64", partial(np.array, True)
    hosts = _macros_under("the host", (X86, NO_VECTORS)), _macros_under("SPIR-V's host pass", _SPIRV_HOST)
    yield Check(macro, "a placeholder on the host", (), BOOL, placeholder, true, hosts)
    if not is_first_release:
        yield _refused(macro, _SPIRV)
        yield from _with_own_size(f"{macro}_OR")


def _with_own_size(macro: str) -> Iterator[Check]:
    as_hip = (X86, NO_VECTORS, "-D__HIP__", "-D__AMDGCN__", "-D__HIP_DEVICE_COMPILE__", *macros_of("gfx1100"))
    for name, flags, size in (
        ("the host", (X86, NO_VECTORS), 4),
        ("gfx1100 as HIP", as_hip, support.wave_size("gfx1100")),
    ):
        yield Check(macro, macro, (), INT, f"{macro}(4)", partial(np.array, size), (_macros_under(name, flags),))


def _with_wavefront_macros(macro: str, target: str) -> Iterator[Check]:
    theirs = "__AMDGCN_WAVEFRONT_SIZE__", "__AMDGCN_WAVEFRONT_SIZE"
    device = ("-x", "hip", "--cuda-device-only", f"--offload-arch={target}", "-nogpulib", "-nogpuinc", NO_VECTORS)
    neither = (*device, *(f"-U{each}" for each in theirs))
    yield _constant(macro, support.wave_size(target), _macros_under(target, device))
    yield _constant(macro, support.wave_size(target), _macros_under(f"{target} with no wavefront macro", neither))
    size = 96 - support.wave_size(target)  # The size that this target does not have by default.
    for each in theirs:
        where = _macros_under(f"{target} with {each}={size}", (*neither, f"-D{each}={size}"))
        yield _constant(macro, support.wave_size(target, compiler_says=size), where)
    where = _macros_under(f"{target} with {macro}={size}", (*device, f"-D{macro}={size}"))
    yield _constant(macro, support.wave_size(target, user_says=size), where)
