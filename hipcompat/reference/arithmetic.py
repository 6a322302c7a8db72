"""Arithmetic in a 16-bit format: work out the real result, then round it once."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hipcompat.headers.formats import Format
from hipcompat.reference import Array
from hipcompat.reference.rounding import MODES, as_real, quietly, round_to

Function = Callable[..., Array]


def _multiply_add(a: Array, b: Array, c: Array) -> Array:
    """A float64 can lose all of a term that decides a tie. What it lost moves the sum one float64 off that tie."""
    product = a * b
    total = product + c
    kept_of_c = total - product
    lost = (product - (total - kept_of_c)) + (c - kept_of_c)
    could_be_a_tie = np.frexp(total)[0] * 2**12 % 1 == 0
    return np.asarray(np.where(could_be_a_tie & (abs(lost) > 0), np.nextafter(total, lost * np.inf), total))


@quietly
def _rounded(format: Format, operation: Function, *operands: Array) -> Array:
    return round_to(format, operation(*map(as_real, operands)))


def rounded_once(format: Format) -> tuple[Function, ...]:
    """a + b, a - b, a * b, a / b, a * b + c, the square root and 1 / a.

    A float64 may round these too, but only a result that lies too far from a tie in `format` for that to matter.
    """
    operations = (np.add, np.subtract, np.multiply, np.divide, _multiply_add, np.sqrt, np.reciprocal)
    return tuple(partial(_rounded, format, operation) for operation in operations)


@quietly
def _clamped(function: Function, *operands: Array) -> Array:
    value = function(*operands)
    return np.where(value > 0, np.minimum(value, 1), 0).astype(value.dtype)


def saturating(function: Function) -> Function:
    return partial(_clamped, function)


@quietly
def _to_whole(rounding: Function, a: Array) -> Array:
    return rounding(as_real(a)).astype(a.dtype)


TO_WHOLE = tuple(partial(_to_whole, mode) for mode in MODES)
