"""Half precision as CUDA documents it: work out the real result, then round it once."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hipcompat.headers.formats import HALF
from hipcompat.reference import Array, arithmetic
from hipcompat.reference.rounding import MODES, Rounding, as_real, largest, quietly, round_to

LARGEST = largest(HALF)

hadd, hsub, hmul, hdiv, hfma, hsqrt, hrcp = arithmetic.rounded_once(HALF)
hadd_sat, hsub_sat, hmul_sat, hfma_sat = map(arithmetic.saturating, (hadd, hsub, hmul, hfma))
hrint, htrunc, hfloor, hceil = arithmetic.TO_WHOLE


def hneg(a: Array) -> Array:
    return -a


def habs(a: Array) -> Array:
    return abs(a)


def hmin(a: Array, b: Array) -> Array:
    """A number is preferred to a NaN, and -0 to +0."""
    return np.where(np.isnan(b) | hlt(a, b) | (heq(a, b) & np.signbit(a)), a, b)


def hmax(a: Array, b: Array) -> Array:
    return -hmin(-a, -b)


# With the lanes on an axis of their own, the packed form is the same function.
hadd2, hsub2, hmul2, hdiv2, hfma2 = hadd, hsub, hmul, hdiv, hfma
hadd2_sat, hsub2_sat, hmul2_sat, hfma2_sat = hadd_sat, hsub_sat, hmul_sat, hfma_sat
hneg2, habs2, hmin2, hmax2 = hneg, habs, hmin, hmax
h2div = hdiv2
hneq = hneq2 = hneg  # The 2016 misspelling, never "not equal".

# Tests

Test = Callable[[Array, Array], Array]


def _compare(relation: Test, with_nan: bool, a: Array, b: Array) -> Array:
    return np.where(np.isnan(a) | np.isnan(b), with_nan, relation(as_real(a), as_real(b)))


def _in_each_lane(test: Test, a: Array, b: Array) -> Array:
    return test(a, b).astype(a.dtype)


def _in_both_lanes(test: Test, a: Array, b: Array) -> Array:
    holds = test(a, b)
    return low2half(holds) & high2half(holds)


def _comparisons(relation: Test, with_nan: bool) -> tuple[Test, Test, Test]:
    test = partial(_compare, relation, with_nan)
    return test, partial(_in_each_lane, test), partial(_in_both_lanes, test)


heq, heq2, hbeq2 = _comparisons(np.equal, with_nan=False)
hne, hne2, hbne2 = _comparisons(np.not_equal, with_nan=False)
hlt, hlt2, hblt2 = _comparisons(np.less, with_nan=False)
hle, hle2, hble2 = _comparisons(np.less_equal, with_nan=False)
hgt, hgt2, hbgt2 = _comparisons(np.greater, with_nan=False)
hge, hge2, hbge2 = _comparisons(np.greater_equal, with_nan=False)
hequ, hequ2, hbequ2 = _comparisons(np.equal, with_nan=True)
hneu, hneu2, hbneu2 = _comparisons(np.not_equal, with_nan=True)
hltu, hltu2, hbltu2 = _comparisons(np.less, with_nan=True)
hleu, hleu2, hbleu2 = _comparisons(np.less_equal, with_nan=True)
hgtu, hgtu2, hbgtu2 = _comparisons(np.greater, with_nan=True)
hgeu, hgeu2, hbgeu2 = _comparisons(np.greater_equal, with_nan=True)


def hisnan(a: Array) -> Array:
    return np.asarray(np.isnan(a))


def hisnan2(a: Array) -> Array:
    return hisnan(a).astype(a.dtype)


def hisinf(a: Array) -> Array:
    return np.asarray(np.isposinf(a).astype(np.int32) - np.isneginf(a))


# Conversions


@quietly
def _to_int(rounding: Rounding, value: Array) -> Array:
    limits = np.iinfo(np.int32)
    return np.nan_to_num(rounding(as_real(value)), nan=0, neginf=limits.min, posinf=limits.max).astype(np.int32)


float2half_rn, float2half_rz, float2half_rd, float2half_ru = (partial(round_to, HALF, rounding=mode) for mode in MODES)
half2int_rn, half2int_rz, half2int_rd, half2int_ru = (partial(_to_int, mode) for mode in MODES)
int2half_rn, int2half_rz, int2half_rd, int2half_ru = float2half_rn, float2half_rz, float2half_rd, float2half_ru
float2half = double2half = float22half2_rn = float2half_rn


@quietly
def half2float(a: Array) -> Array:
    return a.astype(np.float32)


half22float2 = half2float


def float2half2_rn(a: Array) -> Array:
    return half2half2(float2half(a))


def floats2half2_rn(low: Array, high: Array) -> Array:
    return halves2half2(float2half(low), float2half(high))


def low2float(a: Array) -> Array:
    return half2float(low2half(a))


def high2float(a: Array) -> Array:
    return half2float(high2half(a))


def half_as_ushort(a: Array) -> Array:
    return a.view(np.uint16)


def half_as_short(a: Array) -> Array:
    return a.view(np.int16)


def ushort_as_half(bits: Array) -> Array:
    return bits.view(np.float16)


short_as_half = ushort_as_half

# Movement


def low2half(a: Array) -> Array:
    return a[..., 0]


def high2half(a: Array) -> Array:
    return a[..., 1]


def halves2half2(low: Array, high: Array) -> Array:
    return np.stack([low, high], axis=-1)


def half2half2(a: Array) -> Array:
    return halves2half2(a, a)


def lows2half2(a: Array, b: Array) -> Array:
    return halves2half2(low2half(a), low2half(b))


def highs2half2(a: Array, b: Array) -> Array:
    return halves2half2(high2half(a), high2half(b))


def low2half2(a: Array, b: Array | None = None) -> Array:
    return lows2half2(a, a if b is None else b)


def high2half2(a: Array) -> Array:
    return highs2half2(a, a)


def lowhigh2highlow(a: Array) -> Array:
    return a[..., ::-1]
