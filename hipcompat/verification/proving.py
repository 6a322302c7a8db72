"""Shows that a program equals its check's definition on every input, or finds an input on which it does not."""

import time
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from operator import or_
from typing import Literal

import numpy as np

from hipcompat.verification.checks import Check
from hipcompat.verification.definitions import Definition, as_real, definition_of, lanes, name_of
from hipcompat.verification.evaluator.program import Program, flatten
from hipcompat.verification.evaluator.terms import Value, pair, unknown
from hipcompat.verification.hardware.ieee import is_nan
from hipcompat.verification.solver import Solver


def cost(check: Check) -> int:
    """For the order of the work: conversions and tests, then + - and *, then division."""
    name = name_of(check)
    return 2 if "div" in name else 1 if name.startswith(("hadd", "hsub", "hmul")) else 0


def objections(check: Check, program: Program) -> list[Program]:
    """The program is proved if no input raises any of these. There are none if the check has no definition.

    Code that does its arithmetic in a wider type is compared with a definition that does too, so that the solver need
    not look inside the operation. That definition is then compared with the true one, once for all such code.
    """
    if (definition := definition_of(check)) is None:
        return []
    staged = definition_of(check, _widest_arithmetic(program) if cost(check) else None) or definition
    return [*_against(check, program, staged), *_differences(check, definition, staged)]


def departures(check: Check, program: Program, original: Program) -> list[Program]:
    """The objections to a program, where another is its definition."""
    return _against(check, program, partial(_result, check, original))


def _result(check: Check, program: Program, *words: Value) -> list[Value]:
    return lanes(check.result, program.results(words)[0])


def _against(check: Check, program: Program, definition: Definition) -> list[Program]:
    return [*_differences(check, definition, partial(_result, check, program)), *_undefined(check, program)]


def _undefined(check: Check, program: Program) -> Iterator[Program]:
    """Each way to meet undefined behaviour by itself, since functions and lanes share most of them."""
    count = len(check.parameters)
    for lane in _lanes_to_prove(check):
        for goal in (flatten([each]) for each in _alternatives(program.results(_unknowns(check, lane))[1])):
            inputs = [step.operands[0] for step in goal.steps if step.operation == "input"]
            if min(inputs, default=0) < count:  # The rest are the other lane's alone, which has its own turn.
                yield goal


def _alternatives(condition: Value) -> Iterator[Value]:
    if getattr(condition, "operation", None) == "bitwise_or":
        yield from (each for operand in condition.operands for each in _alternatives(operand))
    else:
        yield condition


def _differences(check: Check, one: Definition, other: Definition) -> Iterator[Program]:
    for lane in _lanes_to_prove(check):
        words, chosen = _unknowns(check, lane), slice(None) if lane is None else slice(lane, lane + 1)
        yield flatten([_differ(check, one(*words)[chosen], other(*words)[chosen])])


def _lanes_to_prove(check: Check) -> tuple[int | None, ...]:
    """None stands for the whole value at once."""
    return (0, 1) if _is_packed_arithmetic(check) else (None,)


def _is_packed_arithmetic(check: Check) -> bool:
    return check.result.lanes == 2 and (cost(check) > 0 or "fma" in check.function)


def _unknowns(check: Check, lane: int | None) -> list[Value]:
    """With a lane, its operands come first and the other lane's after, so that its goals are the scalar function's."""
    if lane is None:
        return [unknown(number, width) for number, width in enumerate(check.widths)]
    count = len(check.parameters)
    halves = [unknown(number, 16).astype(np.uint16) for number in range(2 * count)]
    highs, lows = (halves[:count], halves[count:]) if lane else (halves[count:], halves[:count])
    return [pair(high, low).astype(np.uint64) for high, low in zip(highs, lows, strict=True)]


def calls(check: Check, inputs: dict[int, int]) -> list[tuple[int, ...]]:
    """The arguments that the solver's inputs may stand for."""
    count = len(check.parameters)
    rows = [[(inputs.get(number, 0), inputs.get(count + number, 0)) for number in range(count)]]
    rows += [[halves[::-1] for halves in rows[0]]] * _is_packed_arithmetic(check)
    return [tuple(low | high << 16 for low, high in row) for row in rows]


def _differ(check: Check, expected: Sequence[Value], actual: Sequence[Value]) -> Value:
    differences = []
    for one, other in zip(expected, actual, strict=True):
        differences.append(one != other)
        if check.result.nans_match:
            differences[-1] &= ~(is_nan(as_real(check.result, one)) & is_nan(as_real(check.result, other)))
    return reduce(or_, differences)


def _widest_arithmetic(program: Program) -> str | None:
    """Float or double, if the program has such an operation on two unknowns."""
    types = {
        step.dtype
        for step in program.steps
        if step.operation in ("add", "subtract", "multiply", "divide")
        and all(program.steps[read].operation != "constant" for read in step.reads)
    }
    return next((dtype for dtype in "df" if dtype in types), None)


def settle(objection: Program, seconds: float, deadline: float) -> dict[int, int] | Literal["none", "no time"]:
    """Inputs that raise the objection. The deadline is by the system's clock, which all processes share."""
    if time.time() >= deadline:
        return "no time"
    found = Solver(objection, seconds, deadline=deadline).find({objection.outputs[0]: 0})
    return found if isinstance(found, str) else found[0]
