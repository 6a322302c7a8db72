"""The checks of fp8: its types, and every cast."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product

import numpy as np

from hipcompat.headers.formats import BFLOAT16, E5M2, FORMATS, FP8, HALF
from hipcompat.prefix import Prefix
from hipcompat.reference import fp8
from hipcompat.reference.targets import fp8_format
from hipcompat.verification import inputs
from hipcompat.verification.checks import Check, Suite
from hipcompat.verification.kinds import Kind, small_float
from hipcompat.verification.suites import bf16, fp16, paths, targets, values
from hipcompat.verification.suites.floats import DOUBLE, FLOAT, name_of
from hipcompat.verification.suites.paths import Configurations

# Every other cast goes through one of those from float and one of those to it.
_HARDWARE = (paths.GFX942, paths.GFX950, paths.SM_90, paths.CONSTANT, paths.DISTURBED, paths.FAST_MATH)


def suite(prefix: Prefix) -> Suite:
    where = paths.on_host(prefix)
    checks = [*_casts(where), *targets.native_fp8_checks(prefix)]
    for format in FP8:
        checks += [values.layout_check(small_float(format), where), *values.number_checks(format, where)]
    return Suite(fp16.PLATFORM_TYPES + bf16.PLATFORM_TYPES, (*checks, *_casts_of_platform_types()))


def _casts(where: Configurations) -> Iterator[Check]:
    kinds = [*map(small_float, FORMATS), FLOAT, DOUBLE]
    for name, target, source in product(("fp8_cast", "fp8_cast_sat"), kinds, kinds):
        yield Check(
            name,
            f"{name}<{name_of(target)}>({name_of(source)})",
            (source,),
            target,
            f"verified::{name}<{target.cxx}>(a)",
            partial(getattr(fp8, name), target.format or np.dtype(target.element).type),
            _paths_of(source, target, where),
            setup=f"VERIFY_CONSTEXPR(verified::{name}<{target.cxx}>({source.cxx}(1)));",
            inputs=inputs.doubles_near_floats if (source, target) == (DOUBLE, FLOAT) else None,
        )


def _paths_of(source: Kind, target: Kind, where: Configurations) -> Configurations:
    if FLOAT in (source, target) and 8 in (source.width, target.width):
        return (*where, *_HARDWARE, *_other_chips())
    if FLOAT in (source, target) or source == target:
        return (*where, *_HARDWARE)
    if source == DOUBLE:
        return (*where, *paths.VENDORS)
    return tuple(each for each in where if each.byte_order == "little")


@cache
def _other_chips() -> Configurations:
    """The same instruction is FNUZ on one chip and OCP on the next, so each must pick the right format for it."""
    others = (name for name in targets.names() if name not in ("gfx942", "gfx950"))
    return tuple(paths.by_its_macros(name) for name in others if fp8_format(name) != "NoHardware")


def _casts_of_platform_types() -> Iterator[Check]:
    target = small_float(E5M2)
    for format, name in (HALF, "__half"), (BFLOAT16, "__hip_bfloat16"):
        case, source = f"fp8_cast<{E5M2.name}>({name})", replace(small_float(format), cxx=name)
        expression, reference = f"verified::fp8_cast<{target.cxx}>(a)", partial(fp8.fp8_cast, E5M2)
        yield Check("fp8_cast", case, (source,), target, expression, reference, (paths.OPTIMISED,))
