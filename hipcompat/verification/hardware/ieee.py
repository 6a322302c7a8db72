"""IEEE 754's operations on the bits of any small format. Real numbers are float64s."""

from collections.abc import Callable
from functools import reduce
from operator import or_

import numpy as np

from hipcompat.headers.formats import BFLOAT16, HALF, Format
from hipcompat.verification.evaluator.terms import Value, select

Operation = Callable[..., Value]


def bits(value: Value) -> Value:
    return value.view(f"u{value.itemsize}")


def reversed_bytes(value: Value) -> Value:
    shifts = range(0, 8 * value.itemsize, 8)
    return reduce(or_, ((value >> shift & 0xFF) << shifts[-1] - shift for shift in shifts))


def constant(like: Value, number: float) -> Value:
    return like.dtype.type(number)


def is_negative(value: Value) -> Value:
    """By the sign bit."""
    return bits(value) >> 8 * value.itemsize - 1 != 0


def is_nan(real: Value) -> Value:
    return real != real


def is_finite(real: Value) -> Value:
    return abs(real) < np.inf


def with_sign(value: Value, negative: Value) -> Value:
    return select(negative, -abs(value), abs(value))


def exponent(real: Value) -> Value:
    """The power of two of a normal float64."""
    return (bits(real) >> 52 & 0x7FF).view(np.int64) - 1023


def scaled(real: Value, power: Value) -> Value:
    """real * 2^power, where both it and `real` are normal float64s or zero."""
    return select(real == 0, real, (bits(real) + bits(power.astype(np.int64) << 52)).view(np.float64))


def widen(format: Format, code: Value) -> Value:
    if format == HALF:
        return code.view(np.float16).astype(np.float64)
    if format == BFLOAT16:
        return (code.astype(np.uint32) << 16).view(np.float32).astype(np.float64)
    size = (code & format.sign - 1).astype(np.int64)
    doublings = select(size >> format.fraction == 0, np.int64(0), (size >> format.fraction) - 1)
    real = scaled((size - (doublings << format.fraction)).astype(np.float64), doublings + _smallest_power(format))
    real = select(
        size > format.largest, select(size == (format.infinity or -1), np.float64("inf"), np.float64("nan")), real
    )
    return select(code == format.nan, np.float64("nan"), with_sign(real, is_negative(code)))


def _smallest_power(format: Format) -> int:
    return 1 - format.bias - format.fraction


def narrow(format: Format, real: Value, rounding: Operation = np.rint, saturate: bool = False) -> Value:
    """`rounding` takes a real number to a whole one."""
    if (format, rounding, saturate) == (HALF, np.rint, False):
        return bits(real.astype(np.float16))
    negative, smallest = is_negative(real), np.int64(_smallest_power(format))
    power = exponent(real) - format.fraction
    power = select(power > smallest, power, smallest)
    size = ((power - smallest) << format.fraction) + abs(rounding(scaled(real, -power))).astype(np.int64)
    rounds_outward = select(negative, rounding(np.float64(-0.75)) != 0, rounding(np.float64(0.75)) != 0)
    limit = format.largest + ((rounds_outward | ~is_finite(real)) & np.bool_(not saturate)).astype(np.int64)
    size = select(size < limit, size, limit)
    has_sign = negative if format.has_negative_zero else negative & (size != 0)
    code = select(is_nan(real), np.int64(format.nan), select(has_sign, size | format.sign, size))
    return code.astype(f"u{format.width // 8}")


def rounded(format: Format, operation: Operation, *codes: Value) -> Value:
    """The result of +, -, *, / or the square root, rounded once: a float64's own rounding never reaches a tie."""
    if format == HALF:
        return bits(operation(*(code.view(np.float16) for code in codes)))
    return narrow(format, operation(*(widen(format, code) for code in codes)))


def multiply_add(a: Value, b: Value, c: Value) -> Value:
    """For floats and narrower, as float64s. The result is rounded to odd, so that it can be rounded again."""
    product = a * b
    total = product + c
    is_larger = abs(product) > abs(c)
    lost = select(is_larger, c, product) - (total - select(is_larger, product, c))
    truncated = bits(total) - (is_negative(lost) ^ is_negative(total)).astype(np.uint64)
    return select(abs(lost) > 0, (truncated | 1).view(np.float64), total)


def extreme(is_larger: bool, a: Value, b: Value) -> Value:
    """A NaN is ignored unless both are, and -0 is below +0."""
    wins = (a > b if is_larger else a < b) | ((a == b) & (is_negative(a) ^ np.bool_(is_larger)))
    return select(wins | is_nan(b), a, b)


def clamped(real: Value) -> Value:
    """To [+0, 1]. A NaN gives +0."""
    return select(real > 1, constant(real, 1), select(real > 0, real, constant(real, 0)))


def to_int(real: Value) -> Value:
    """Truncated. What an int cannot hold gives the nearest one, and a NaN 0."""
    wide, limits = real.astype(np.float64), np.iinfo(np.int32)
    within = select(wide < limits.min, np.float64(limits.min), select(wide > limits.max, np.float64(limits.max), wide))
    return select(is_nan(wide), np.float64(0), within).astype(np.int32)


def flushed(value: Value) -> Value:
    """Zero for a subnormal float. Other types are as they were."""
    if value.dtype != np.float32:
        return value
    return select(bits(value) & 0x7F800000 == 0, (bits(value) & 0x80000000).view(np.float32), value)


_ORDERED: dict[str, Operation] = {
    "eq": lambda a, b: a == b,
    "ne": lambda a, b: (a < b) | (a > b),
    "lt": lambda a, b: a < b,
    "le": lambda a, b: a <= b,
    "gt": lambda a, b: a > b,
    "ge": lambda a, b: a >= b,
}


def compare(test: str, a: Value, b: Value) -> Value:
    """`test` is as in PTX: eq, ne, lt, le, gt or ge, and with a u after it true for a NaN."""
    holds = _ORDERED[test.removesuffix("u")](a, b)
    return holds | is_nan(a) | is_nan(b) if test.endswith("u") else holds
