"""Shows that a program equals its check's definition on every input, or finds an input on which it does not."""

import time
from functools import reduce
from operator import or_
from typing import Literal

from hipcompat.verification.checks import Check
from hipcompat.verification.definitions import as_real, definition_of, lanes, name_of
from hipcompat.verification.evaluator.program import Program, flatten
from hipcompat.verification.evaluator.terms import unknown
from hipcompat.verification.hardware.ieee import is_nan
from hipcompat.verification.solver import Solver

_SLOW = ("hadd", "hsub", "hmul", "hdiv", "h2div")


def cost(check: Check) -> int:
    """For the order of the work: conversions and tests, then arithmetic, then its packed and saturating forms."""
    name = name_of(check)
    return 0 if not name.startswith(_SLOW) else 1 if name in _SLOW[:4] else 2


def objection(check: Check, program: Program) -> Program | None:
    """A program that says whether an input gives a wrong result or undefined behaviour. None with no definition."""
    if (definition := definition_of(check)) is None:
        return None
    words = [unknown(number, kind.width) for number, kind in enumerate(check.parameters)]
    result, is_undefined = program.results(words)
    complaints = [is_undefined, result >> check.result.width - 1 > 1]
    for actual, expected in zip(lanes(check.result, result), definition(*words), strict=True):
        differs = actual != expected
        if check.result.nans_match:
            differs &= ~(is_nan(as_real(check.result, actual)) & is_nan(as_real(check.result, expected)))
        complaints.append(differs)
    return flatten([reduce(or_, complaints)])


def settle(objection: Program, widths: list[int], seconds: float, deadline: float) -> list[int] | Literal["none", "no time"]:
    """Inputs that raise the objection. The deadline is by the system's clock, which all processes share."""
    if (seconds := min(seconds, deadline - time.time())) <= 0:
        return "no time"
    found = Solver(objection, widths, seconds).find({objection.outputs[0]: 0})
    return found if isinstance(found, str) else found[0]
