"""The half-precision reference against a second oracle, exact rational arithmetic, and against known vectors."""

import bisect
import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from hipcompat.reference import fp16
from hipcompat.verification import inputs
from hipcompat.verification.suites.floats import FLOAT
from hipcompat.verification.suites.fp16 import HALF

INFINITY, NAN, SIGN, ONE = 0x7C00, 0x7E00, 0x8000, 0x3C00
# Every non-negative half by its bits. Infinity stands where the next one would.
LADDER = [Fraction(units, 2**24) for units in (*range(1024), *(m << e for e in range(30) for m in range(1024, 2048)))]
LADDER.append(Fraction(65536))


def halves(*bits):
    return np.array(bits, np.uint16).view(np.float16)


def bits_of(values):
    return [NAN if bits & 0x7FFF > INFINITY else bits for bits in values.view(np.uint16).ravel().tolist()]


def exact(value):
    bits = int(value.view(np.uint16))
    return -LADDER[bits - SIGN] if bits & SIGN else LADDER[bits]


def rounded(real, mode="rn"):
    """The bits of a non-zero rational, by search among the halves."""
    size, sign = abs(real), SIGN * (real < 0)
    above = min(bisect.bisect_left(LADDER, size), INFINITY)
    below = above if LADDER[above] == size and above != INFINITY else above - 1
    if mode == "rn":
        return sign | min(below, above, key=lambda bits: (abs(LADDER[bits] - size), bits % 2))
    return sign | (above if mode == ("rd" if sign else "ru") else below)


def finite_sample(parameters, step):
    columns = [column[::step] for column in inputs.sample(parameters, HALF.format)]
    keep = np.logical_and.reduce([np.isfinite(column) for column in columns])
    return [column[keep] for column in columns]


@pytest.mark.parametrize("mode", ["rn", "rz", "rd", "ru"])
def test_conversions_round_the_exact_value(mode):
    [floats], ints = finite_sample([FLOAT], 211), inputs.integers()[0][::211]
    for name, values in ("float2half", floats[floats != 0]), ("int2half", ints[ints != 0]):
        expected = [rounded(Fraction(value), mode) for value in values.tolist()]
        assert bits_of(getattr(fp16, f"{name}_{mode}")(values)) == expected
    [values] = finite_sample([HALF], 5)
    to_whole = {"rn": round, "rz": math.trunc, "rd": math.floor, "ru": math.ceil}[mode]
    assert getattr(fp16, f"half2int_{mode}")(values).tolist() == [to_whole(exact(value)) for value in values]


def test_widening_is_exact():
    [values] = finite_sample([HALF], 3)
    assert list(map(Fraction, fp16.half2float(values).tolist())) == list(map(exact, values))


@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_comparisons(name):
    a, b = finite_sample([HALF, HALF], 307)
    expected = [getattr(operator, name)(exact(x), exact(y)) for x, y in zip(a, b, strict=True)]
    for suffix, with_nan in ("", False), ("u", True):
        scalar, each, both = (getattr(fp16, form.format(name + suffix)) for form in ("h{}", "h{}2", "hb{}2"))
        assert scalar(a, b).tolist() == expected
        assert scalar(halves(NAN, ONE, NAN), halves(ONE, NAN, NAN)).tolist() == [with_nan] * 3
        beside_nan = fp16.halves2half2(a, np.full_like(a, np.nan)), fp16.half2half2(b)
        assert bits_of(each(*beside_nan)) == [ONE * truth for low in expected for truth in (low, with_nan)]
        assert both(*beside_nan).tolist() == [low and with_nan for low in expected]


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("hfma", (0xD4C1, 0xAC35, 0xEA31), 0xEA2F),
        ("hfma", (0xC26C, 0xEC80, 0x86E4), 0x7339),
        ("hfma", (0xA7CB, 0x1D22, 0xAE39), 0xAE3B),
        ("hfma", (SIGN, ONE, SIGN), SIGN),
        ("hfma", (INFINITY, 0, ONE), NAN),
        ("hadd", (ONE, SIGN | ONE), 0),
        ("hadd", (SIGN, SIGN), SIGN),
        ("hsub", (INFINITY, INFINITY), NAN),
        ("hmul", (SIGN, ONE), SIGN),
        ("hdiv", (ONE, SIGN), SIGN | INFINITY),
        ("hdiv", (0, 0), NAN),
        ("hadd_sat", (NAN, ONE), 0),
        ("hadd_sat", (ONE, ONE), ONE),
        ("hmul_sat", (SIGN, ONE), 0),
        ("hsub_sat", (ONE, 0x3800), 0x3800),
        ("hfma_sat", (ONE, SIGN | ONE, 0x3800), 0),
        ("hneq", (0,), SIGN),
        ("habs", (SIGN | ONE,), ONE),
        ("hmin", (0, SIGN), SIGN),
        ("hmin", (SIGN, 0), SIGN),
        ("hmin", (NAN, ONE), ONE),
        ("hmin", (ONE, 0x3800), 0x3800),
        ("hmax", (SIGN, 0), 0),
        ("hmax", (ONE, NAN), ONE),
        ("hmax", (NAN, NAN), NAN),
    ],
)
def test_vectors(name, operands, expected):
    assert bits_of(getattr(fp16, name)(*map(halves, operands))) == [expected]


def test_the_ends_of_the_range():
    top, bottom = np.float32([65520, 2**-25])
    floats = np.float32([top, np.nextafter(top, 0), bottom, np.nextafter(bottom, 1), -0.0, np.nan])
    assert bits_of(fp16.float2half(floats)) == [INFINITY, 0x7BFF, 0, 1, SIGN, NAN]
    assert bits_of(fp16.float2half_rz(np.float32([np.inf, -np.inf]))) == [INFINITY, SIGN | INFINITY]
    specials = halves(INFINITY, SIGN | INFINITY, NAN)
    assert fp16.hisinf(specials).tolist() == [1, -1, 0]
    assert fp16.hisnan(specials).tolist() == [False, False, True]
    assert fp16.half2int_rz(specials).tolist() == [2**31 - 1, -(2**31), 0]


def test_where_hip_departs():
    assert fp16.half2int_rn(np.float16([1.5])) == 2
    assert fp16.half2int_rd(np.float16([-1.5])) == -2
    assert fp16.int2half_rz(np.int32([2051])) == 2050


def test_movement():
    a, b = np.float16([1, 2]), np.float16([3, 4])
    assert (fp16.low2float(a), fp16.high2float(a)) == (1, 2)
    moved = fp16.low2half2(a), fp16.high2half2(a), fp16.lowhigh2highlow(a), fp16.low2half2(a, b), fp16.highs2half2(a, b)
    assert [each.tolist() for each in moved] == [[1, 1], [2, 2], [2, 1], [1, 3], [2, 4]]
    assert fp16.floats2half2_rn(*np.float32([[1], [2]])).tolist() == [[1, 2]]
