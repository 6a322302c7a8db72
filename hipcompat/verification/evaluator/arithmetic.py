"""C++14's operators, conversions and bit-counting builtins, with the operands for which each is undefined."""

import operator
from collections.abc import Callable

import numpy as np

from hipcompat.headers.formats import BFLOAT16
from hipcompat.verification.evaluator.lanes import Forbid, dtype
from hipcompat.verification.evaluator.terms import Value, select
from hipcompat.verification.hardware import Processor, ieee
from hipcompat.verification.hardware.builtins import BUILTINS
from hipcompat.verification.hardware.ieee import bits
from hipcompat.verification.lowering.nodes import Type

_OVERFLOW = "signed overflow"


def convert(processor: Processor, forbid: Forbid, value: Value, to: Type) -> Value:
    flush = ieee.flushed if processor.flushes and value.dtype != dtype(to) else _unchanged
    value, target = flush(value), dtype(to)
    if to.kind == "bool":
        return value != 0
    if to.kind == "bfloat":
        return ieee.narrow(BFLOAT16, value.astype(np.float64))
    if value.dtype.kind == "f" and target == np.int32 and processor.saturates_casts:
        return ieee.to_int(value)
    if value.dtype.kind == "f" and to.kind != "float":
        whole, limits = np.trunc(value.astype(np.float64)), np.iinfo(target)
        fits = (whole >= float(limits.min)) & (whole < float(limits.max + 1))
        forbid(~fits, "a floating-point value is out of the integer type's range")
    return flush(value.astype(target))


def operate(processor: Processor, forbid: Forbid, name: str, *operands: Value) -> Value:
    """`name` is one of OPERATORS, other than a comma or a byte copy."""
    flush = ieee.flushed if processor.flushes and name != "__builtin_fabsf" else _unchanged
    operands = tuple(each if isinstance(each, list) else flush(each) for each in operands)
    result = BUILTINS[name](processor, *operands) if name in BUILTINS else _OPERATIONS[name](forbid, *operands)
    if processor.cancels_to_negative_zero and name in ("+", "-") and len(operands) == 2 and result.dtype.kind == "f":
        a, b = operands[0], operands[1] if name == "+" else -operands[1]
        result = select((result == 0) & (ieee.is_negative(a) | ieee.is_negative(b)), -abs(result), result)
    return result if isinstance(result, list) else flush(result)


def _unchanged(value: Value) -> Value:
    return value


def _is_signed(value: Value) -> bool:
    return bool(value.dtype.kind == "i")


def _is_lowest(value: Value) -> Value:
    return value == np.iinfo(value.dtype).min


def _add(forbid: Forbid, a: Value, b: Value) -> Value:
    result = a + b
    if _is_signed(a):
        forbid((result < a) != (b < 0), _OVERFLOW)
    return result


def _subtract(forbid: Forbid, a: Value, b: Value | None = None) -> Value:
    if b is None:
        if _is_signed(a):
            forbid(_is_lowest(a), _OVERFLOW)
        return -a
    result = a - b
    if _is_signed(a):
        forbid((result > a) != (b < 0), _OVERFLOW)
    return result


def _multiply(forbid: Forbid, a: Value, b: Value) -> Value:
    result = a * b
    if _is_signed(a):
        if a.itemsize < 8:
            forbid(a.astype(np.int64) * b != result, _OVERFLOW)
        else:
            forbid(((a != 0) & (result // a != b)) | ((a == -1) & _is_lowest(b)), _OVERFLOW)
    return result


def _remainder(forbid: Forbid, a: Value, b: Value) -> Value:
    forbid(b == 0, "division by zero")
    if _is_signed(a):
        forbid(_is_lowest(a) & (b == -1), _OVERFLOW)
    return np.fmod(a, b)


def _divide(forbid: Forbid, a: Value, b: Value) -> Value:
    return a / b if a.dtype.kind == "f" else (a - _remainder(forbid, a, b)) // b


def _shift_count(forbid: Forbid, value: Value, count: Value) -> Value:
    width = 8 * value.itemsize
    forbid(bits(count) >= width, f"a shift count is negative, or {width} or more")
    return count.astype(value.dtype)


def _shift_left(forbid: Forbid, value: Value, count: Value) -> Value:
    count = _shift_count(forbid, value, count)
    result = value << count
    if _is_signed(value):
        forbid(value < 0, "a negative value is shifted left")
        forbid(bits(result) >> bits(count) != bits(value), _OVERFLOW)  # The sign bit may be reached, but not passed.
    return result


def _shift_right(forbid: Forbid, value: Value, count: Value) -> Value:
    return value >> _shift_count(forbid, value, count)


def _count_ones(value: Value) -> Value:
    return np.bitwise_count(value).astype(np.int32)


def _leading_zeros(forbid: Forbid, value: Value) -> Value:
    forbid(value == 0, "the leading zeros of 0 are counted")
    for step in (1, 2, 4, 8, 16, 32):
        value = value | value >> step
    return _count_ones(~value)


def _trailing_zeros(forbid: Forbid, value: Value) -> Value:
    forbid(value == 0, "the trailing zeros of 0 are counted")
    return _count_ones(~value & (value - 1))


def _total(function: Callable[..., Value]) -> Callable[..., Value]:
    """An operation that is defined for all operands."""
    return lambda _forbid, *operands: function(*operands)


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "+": _add,
    "-": _subtract,
    "*": _multiply,
    "/": _divide,
    "%": _remainder,
    "<<": _shift_left,
    ">>": _shift_right,
    "&": _total(operator.and_),
    "|": _total(operator.or_),
    "^": _total(operator.xor),
    "~": _total(operator.invert),
    "!": _total(operator.invert),
    "<": _total(operator.lt),
    "<=": _total(operator.le),
    ">": _total(operator.gt),
    ">=": _total(operator.ge),
    "==": _total(operator.eq),
    "!=": _total(operator.ne),
    "__builtin_expect": _total(lambda value, _expected: value),
    **{f"__builtin_fabs{suffix}": _total(abs) for suffix in ("", "f")},
    **{f"__builtin_bswap{width}": _total(ieee.reversed_bytes) for width in (16, 32, 64)},
    **{f"__builtin_clz{suffix}": _leading_zeros for suffix in ("", "l", "ll")},
    **{f"__builtin_ctz{suffix}": _trailing_zeros for suffix in ("", "l", "ll")},
    **{f"__builtin_popcount{suffix}": _total(_count_ones) for suffix in ("", "l", "ll")},
}
COPIES = ("__builtin_memcpy", "__builtin_memmove")
OPERATORS = frozenset((*_OPERATIONS, *BUILTINS, *COPIES, ","))
