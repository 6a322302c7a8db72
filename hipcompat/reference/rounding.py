"""The values of each small float format, and the one way in which a real number is rounded to them."""

from collections.abc import Callable
from functools import cache

import numpy as np

from hipcompat.headers.formats import HALF, Format
from hipcompat.reference import Array

Rounding = Callable[[Array], Array]
"""Takes real numbers to whole ones."""
MODES: tuple[Rounding, ...] = (np.rint, np.trunc, np.floor, np.ceil)
"""In the order of the suffixes rn, rz, rd and ru."""
# Infinities and NaNs are results here, not accidents.
quietly = np.errstate(all="ignore")


@quietly
def as_real(value: Array) -> Array:
    return np.asarray(value, np.float64)


def dtype_of(format: Format) -> np.dtype[np.floating]:
    return np.dtype(np.float16 if format == HALF else np.float32)


def _smallest_power(format: Format) -> int:
    return 1 - format.bias - format.fraction


@cache
def ladder(format: Format) -> Array:
    """The finite values from +0 up. The steps between them double with each power of two, once past the subnormals."""
    doublings = np.maximum(np.arange(format.largest) // 2**format.fraction - 1, 0)
    return np.cumsum([0.0, *np.ldexp(1.0, _smallest_power(format) + doublings)])


def largest(format: Format) -> float:
    return float(ladder(format)[-1])


@cache
def _values(format: Format) -> Array:
    positive = np.full(format.sign, np.nan)
    positive[: format.largest + 1] = ladder(format)
    if format.infinity:
        positive[format.infinity] = np.inf
    values = np.concatenate([positive, -positive]).astype(dtype_of(format))
    values[format.nan] = np.nan
    return values


def from_bits(format: Format, bits: Array) -> Array:
    return np.asarray(_values(format)[bits])


def to_bits(format: Format, values: Array) -> Array:
    """For values that the format has. Every NaN gives the same bits."""
    bits = np.searchsorted(ladder(format), abs(as_real(values))) + format.sign * np.signbit(values)
    return np.where(np.isnan(values), format.nan, bits).astype(f"u{format.width // 8}")


@quietly
def round_to(format: Format, value: Array, rounding: Rounding = np.rint, saturate: bool = False) -> Array:
    """Rounds to a whole number of steps, a step being the distance between the format's values around `value`."""
    real, top = as_real(value), largest(format)
    step = np.ldexp(1.0, np.maximum(np.frexp(real)[1] - 1 - format.fraction, _smallest_power(format)))
    rounded = np.asarray(rounding(real / step) * step)
    if (too_large := abs(rounded) > top).any():
        beyond = real[too_large]
        # A mode overflows if it rounds anything of that sign away from zero.
        overflows = (np.isinf(beyond) | (rounding(np.copysign(0.75, beyond)) != 0)) & (not saturate)
        rounded[too_large] = np.copysign(np.where(overflows, np.inf if format.infinity else np.nan, top), beyond)
    return np.asarray(rounded if format.has_negative_zero else rounded + 0.0).astype(dtype_of(format))
