"""The checks of fp8: its types, and every cast."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from hipcompat.headers.formats import FORMATS, FP8
from hipcompat.prefix import Prefix
from hipcompat.reference import fp8
from hipcompat.verification import inputs
from hipcompat.verification.checks import X86, Check, Configuration, Suite
from hipcompat.verification.kinds import INT, small_float
from hipcompat.verification.suites import paths, values
from hipcompat.verification.suites.floats import DOUBLE, FLOAT, name_of
from hipcompat.verification.suites.paths import Configurations

# Every other cast goes through one of those from float and one of those to it.
_HARDWARE = (paths.GFX942, paths.GFX950, paths.SM_90, paths.CONSTANT, paths.DISTURBED, paths.FAST_MATH)
_NATIVE_FNUZ = {"gfx90a": 0, "gfx940": 1, "gfx941": 1, "gfx942": 1, "gfx950": 0, "gfx1100": 0, "gfx1201": 0}


def suite(prefix: Prefix) -> Suite:
    where = paths.on_host(prefix)
    checks = [*_casts(where), *_native_format(prefix)]
    for format in FP8:
        checks += [values.layout_check(small_float(format), where), *values.number_checks(format, where)]
    return Suite("", tuple(checks))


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
            (*where, *_HARDWARE) if FLOAT in (source, target) or source == target else where,
            setup=f"VERIFY_CONSTEXPR(verified::{name}<{target.cxx}>({source.cxx}(1)));",
            inputs=inputs.doubles_near_floats if (source, target) == (DOUBLE, FLOAT) else None,
        )


def _native_format(prefix: Prefix) -> Iterator[Check]:
    macro = f"{prefix.macro}_FP8_NATIVE_FNUZ"
    for target, expected in _NATIVE_FNUZ.items():
        configuration = Configuration(target, (X86, f"-D__{target}__"))
        yield Check(macro, macro, (), INT, macro, partial(np.array, expected), (configuration,))
