"""Values that stand for every input at once. A term behaves as a NumPy array does, and records what is done to it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

Value = Any
_BOOL = np.dtype(bool)
_REFLEXIVE = {"equal": True, "less_equal": True, "greater_equal": True, "not_equal": False, "less": False}
# What a solver must be able to say. Anything else is left to the evaluator on real arrays.
UFUNCS = frozenset(
    """
    add subtract multiply divide floor_divide fmod negative absolute sqrt rint trunc floor ceil
    bitwise_and bitwise_or bitwise_xor invert left_shift right_shift bitwise_count
    equal not_equal less less_equal greater greater_equal
    """.split()
)


class Untraceable(Exception):
    """The code needs an input's value, as a loop's condition or a table's index does."""


class Term(NDArrayOperatorsMixin):
    """Equal terms are one object. An operation is a ufunc's name, "input", "astype", "view" or "select"."""

    __slots__ = ("__weakref__", "dtype", "operands", "operation")
    ndim = 1
    operation: str
    operands: tuple[Value, ...]
    """Terms and NumPy scalars. An input's is its number."""
    dtype: np.dtype[Any]

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    def any(self) -> bool:
        """Some input may set it."""
        return True

    def view(self, dtype: DTypeLike) -> Value:
        source = self.operands[0] if self.operation == "view" else self
        if np.dtype(dtype).kind in "iu" and _is_widened(source):
            return source.operands[0].astype(dtype)
        return source if source.dtype == dtype else _term("view", np.dtype(dtype), source)

    def astype(self, dtype: DTypeLike) -> Value:
        target = np.dtype(dtype)
        if target == self.dtype:
            return self
        if target.kind in "iu" and self.dtype.kind in "iu":
            if target.itemsize == self.itemsize:
                return self.view(target)
            if _is_widened(self):
                return self.operands[0].astype(target)
            if target.itemsize <= 2 and (halves := _halves(self)):
                return halves[1].astype(target)
            # Cutting an integer down undoes any widening or change of sign.
            converted = self.operation in ("astype", "view") and self.operands[0].dtype.kind in "biu"
            if converted and target.itemsize < self.itemsize:
                return self.operands[0].astype(target)
        return _term("astype", target, self)

    def __bool__(self) -> bool:
        raise Untraceable

    def __array__(self, *_: object, **__: object) -> Any:
        raise Untraceable

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *given: Value, **options: Value) -> Value:
        # `x |= y` asks for its result in x, and may have a new term instead.
        if method != "__call__" or ufunc.__name__ not in UFUNCS or set(options) - {"out"}:
            raise Untraceable
        common = np.result_type(*(getattr(each, "dtype", each) for each in given))
        *types, result = ufunc.resolve_dtypes((*[common] * len(given), None))
        operands = [_as(dtype, each) for dtype, each in zip(types, given, strict=True)]
        simpler = _simplify(ufunc.__name__, *operands) if len(operands) == 2 else None
        return _term(ufunc.__name__, result, *operands) if simpler is None else simpler


_TERMS: WeakValueDictionary[Hashable, Term] = WeakValueDictionary()


def identity(value: Value) -> Hashable:
    """The same for equal terms, and for scalars of one type and the same bits."""
    return id(value) if isinstance(value, Term) else (value.dtype.str, value.tobytes())


def _term(operation: str, dtype: np.dtype[Any], *operands: Value) -> Term:
    dtype = np.dtype(dtype.str)  # `long` and `long long` are then one type.
    key = (operation, dtype.char, *map(identity, operands))
    if (term := _TERMS.get(key)) is None:
        term = _TERMS[key] = Term()
        term.operation, term.dtype, term.operands = operation, dtype, operands
    return term


def unknown(number: int, width: int) -> Value:
    """An argument of so many bits, in a 64-bit word."""
    return _term("input", np.dtype(f"u{width // 8}"), np.int8(number)).astype(np.uint64)


def pair(high: Value, low: Value) -> Value:
    """Two unsigned values side by side."""
    wider = f"u{2 * low.itemsize}"
    return high.astype(wider) << 8 * low.itemsize | low.astype(wider)


def _is_widened(value: Value) -> bool:
    """Whether it is a narrower unsigned integer, with zeros above."""
    if not isinstance(value, Term) or value.operation != "astype" or value.dtype.kind not in "iu":
        return False
    return bool(value.operands[0].dtype.kind == "u" and value.operands[0].itemsize < value.itemsize)


def _halves(value: Value) -> tuple[Value, Value] | None:
    """What `pair` made it of, if those have 16 bits. With this, a packed function falls apart into its two lanes."""
    whole = value.operands[0] if _is_widened(value) else value
    if whole.dtype != np.uint32 or whole.operation != "bitwise_or":
        return None
    shifted, low = whole.operands
    if getattr(shifted, "operation", "") != "left_shift" or identity(shifted.operands[1]) != identity(np.uint32(16)):
        return None
    parts = shifted.operands[0], low
    if not all(_is_widened(part) and part.operands[0].itemsize == 2 for part in parts):
        return None
    return parts[0].operands[0], parts[1].operands[0]


def _as(dtype: np.dtype[Any], value: Value) -> Value:
    if isinstance(value, Term):
        return value.astype(dtype)
    try:
        return np.array(value, dtype).reshape(())[()]
    except OverflowError:
        raise Untraceable from None


def _simplify(operation: str, a: Value, b: Value) -> Value:
    """None unless the result is plain to see. Masks need this, to tell that a branch is never taken."""
    if a.dtype.kind == "f":
        return None
    if a is b and operation in _REFLEXIVE:
        return np.bool_(_REFLEXIVE[operation])
    if a is b and operation in ("bitwise_and", "bitwise_or", "bitwise_xor"):
        return a.dtype.type(0) if operation == "bitwise_xor" else a
    if not isinstance(a, Term) and operation in ("add", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor"):
        a, b = b, a
    if isinstance(b, Term):
        return None
    if not b and operation in ("add", "subtract", "bitwise_or", "bitwise_xor", "left_shift", "right_shift"):
        return a
    if operation == "right_shift" and b == 16 and (halves := _halves(a)):
        return halves[0].astype(a.dtype)
    if operation == "multiply" and a.dtype.kind == "u" and int(b).bit_count() == 1:
        return a << int(b).bit_length() - 1
    if not b and operation in ("multiply", "bitwise_and"):
        return b
    if a.dtype == _BOOL and b:
        return {"bitwise_and": a, "bitwise_or": b, "bitwise_xor": ~a}.get(operation)
    if not b and operation == "not_equal" and a.operation == "astype" and a.operands[0].dtype == _BOOL:
        return a.operands[0]
    return None


def select(condition: Value, chosen: Value, other: Value) -> Value:
    """`np.where` for values of one type, but keeping a NaN's bits, and much faster on a mask with no pattern."""
    if chosen is other or not condition.ndim:
        return chosen if chosen is other or condition else other
    if not isinstance(condition, Term) and any(isinstance(each, Term) for each in (chosen, other)):
        return chosen if condition.all() else other  # The mask of all lanes.
    if isinstance(condition, Term):
        return (
            chosen if identity(chosen) == identity(other) else _term("select", chosen.dtype, condition, chosen, other)
        )
    unsigned = f"u{chosen.itemsize}"
    base = other.view(unsigned)
    return (base ^ (chosen.view(unsigned) ^ base) * condition.view(np.uint8)).view(chosen.dtype)
