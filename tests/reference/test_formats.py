"""The reference of every format against ml_dtypes and NumPy, and its arithmetic against exact rational numbers."""

import math
import operator
from fractions import Fraction
from itertools import product

import ml_dtypes
import numpy as np
import pytest

from benchmarks import all_floats
from hipcompat.headers.formats import BFLOAT16, FORMATS, HALF
from hipcompat.reference import bf16, fp8, fp16, rounding
from hipcompat.verification import inputs
from hipcompat.verification.kinds import small_float
from hipcompat.verification.suites.floats import DOUBLE, FLOAT

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Of casts that overflow or meet a NaN.
REFERENCES = {HALF: fp16, BFLOAT16: bf16}


def name(format):
    return getattr(format, "name", None)


def every_value(format):
    return np.arange(1 << format.width, dtype=f"u{format.width // 8}").view(all_floats.DTYPES[format.name])


def assert_same(ours, theirs):
    ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
    assert ((ours.view(np.uint64) == theirs.view(np.uint64)) | (np.isnan(ours) & np.isnan(theirs))).all()


@pytest.mark.parametrize("format", FORMATS, ids=name)
def test_every_bit_pattern_has_ml_dtypes_value(format):
    bits, theirs = np.arange(1 << format.width), every_value(format)
    values = rounding.from_bits(format, bits)
    assert_same(values, theirs)
    assert (rounding.to_bits(format, values) == np.where(np.isnan(theirs), format.nan, bits)).all()


@pytest.mark.parametrize(("target", "cast"), list(product(FORMATS, ["fp8_cast", "fp8_cast_sat"])), ids=name)
def test_casts_of_every_small_float_and_of_floats(target, cast):
    [floats] = inputs.sample([FLOAT], target)
    values = np.concatenate([floats, *(every_value(source).astype(np.float32) for source in FORMATS)])
    assert_same(getattr(fp8, cast)(target, values), all_floats.expected(values, target.name, cast))


@pytest.mark.parametrize(("format", "mode"), list(product(REFERENCES, ["rz", "rd", "ru"])), ids=name)
def test_directed_rounding_gives_the_nearest_value_or_its_neighbour(format, mode):
    [floats] = inputs.sample([FLOAT], format)
    ours = getattr(REFERENCES[format], f"float2{format.name}_{mode}")(floats)
    assert_same(ours, all_floats.expected(floats, format.name, mode))


def nearest(format, real):
    """The value of a format that is nearest to a rational number, or infinity if that is past the largest."""
    facts = ml_dtypes.finfo(all_floats.DTYPES[format.name])
    power = abs(real.numerator).bit_length() - real.denominator.bit_length()
    power -= abs(real) < Fraction(2) ** power
    step = Fraction(2) ** (max(power, facts.minexp) - facts.nmant)
    rounded = round(real / step) * step
    return float(rounded) if abs(rounded) <= float(facts.max) else math.inf if real > 0 else -math.inf


def finite_rows(kinds, target, step):
    columns = [column[::step] for column in inputs.sample(kinds, target)]
    keep = np.logical_and.reduce([np.isfinite(column) & (column != 0) for column in columns])
    columns = [column[keep] for column in columns]
    assert len(columns[0]) > 3000
    return columns, [tuple(map(Fraction, row)) for row in zip(*(column.tolist() for column in columns), strict=True)]


def square_root(real):
    """To 400 bits, and then a hair more unless that is exact."""
    scaled = int(abs(real) * 4**400)
    root = math.isqrt(scaled)
    return Fraction(2 * root + (root * root != scaled), 2**401)


@pytest.mark.parametrize("format", REFERENCES, ids=name)
@pytest.mark.parametrize(
    ("function", "count", "formula"),
    [
        ("hadd", 2, operator.add),
        ("hsub", 2, operator.sub),
        ("hmul", 2, operator.mul),
        ("hdiv", 2, operator.truediv),
        ("hfma", 3, lambda a, b, c: a * b + c),
        ("hrcp", 1, lambda a: 1 / a),
        ("hsqrt", 1, square_root),
        ("hfloor", 1, math.floor),
        ("hceil", 1, math.ceil),
        ("htrunc", 1, math.trunc),
        ("hrint", 1, round),
    ],
)
def test_arithmetic_rounds_the_exact_result_once(format, function, count, formula):
    columns, rows = finite_rows([small_float(format)] * count, format, 7 if count == 1 else 101)
    results = getattr(REFERENCES[format], function)(*(map(abs, columns) if function == "hsqrt" else columns))
    assert results.tolist() == [nearest(format, Fraction(formula(*row))) for row in rows]


@pytest.mark.parametrize("format", FORMATS, ids=name)
def test_a_double_is_rounded_once(format):
    """ml_dtypes cannot judge this, since it goes by way of float."""
    [doubles], rows = finite_rows([DOUBLE], format, 101 if format.width == 16 else 31)
    expected = np.float64([nearest(format, real) for (real,) in rows])
    overflow = expected if format.infinity else np.nan
    np.testing.assert_array_equal(fp8.fp8_cast(format, doubles), np.where(np.isinf(expected), overflow, expected))


def test_a_tiny_addend_decides_a_tie_between_bfloat16s():
    a, b, tiny = np.float32([[1.5] * 3, [1 + 3 / 128] * 3, [-(2.0**-133), 0, 2.0**-133]])
    assert (bf16.hfma(a, b, tiny) * 128).tolist() == [196, 196, 197]
