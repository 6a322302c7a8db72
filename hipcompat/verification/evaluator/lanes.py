"""Scalars across lanes. A value is an array with an element per lane, a term, or a scalar that all lanes share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hipcompat.verification.evaluator.terms import Value
from hipcompat.verification.lowering.nodes import Type

Mask = NDArray[np.bool_]
"""The lanes that are running a piece of code. The others compute too, but their results and faults are ignored."""
Forbid = Callable[[Value, str], None]
"""Reports undefined behaviour, in these words, if any running lane is set in the first argument."""

UNSIGNED: dict[int, type[np.generic]] = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64}
_LETTERS = {"bool": "b", "signed": "i", "unsigned": "u", "float": "f", "bfloat": "u", "pointer": "i"}
_DTYPES = {
    (kind, size): np.dtype(f"{letter}{size}")
    for kind, letter in _LETTERS.items()
    for size in {"bool": [1], "float": [2, 4, 8]}.get(kind, UNSIGNED)
}


def dtype(of: Type) -> np.dtype[Any]:
    return _DTYPES[of.kind, of.size]


def split(running: Mask, condition: Value) -> tuple[Mask | None, Mask | None]:
    """The lanes where `condition` holds and those where it does not: None for no lanes, `running` itself for all."""
    if not condition.ndim:
        return (running, None) if condition else (None, running)
    holds = running & condition
    if not holds.any():
        return None, running
    fails = running & ~condition
    return (holds, fails) if fails.any() else (running, None)


def join(one: Mask | None, other: Mask | None) -> Mask | None:
    if one is None or other is None:
        return other if one is None else one
    return one | other
