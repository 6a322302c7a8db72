"""Finds inputs that a sample misses. A fault on a single input hides behind a step that the sample never changes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hipcompat.reference import Array
from hipcompat.verification.evaluator.program import Program
from hipcompat.verification.hardware.ieee import bits
from hipcompat.verification.lowering.nodes import Constant, Function, Section, walk
from hipcompat.verification.solver import Solver

_SECONDS = 2
_COMBINATIONS = 1 << 16


def steer(program: Program, count: int, unchanged: dict[int, int]) -> list[Array]:
    """`count` arguments on which those steps differ from the bits that they have had so far, for each step that can."""
    wanted = {at: unchanged[at] for at in _worth_asking(program) if at in unchanged}
    rows: list[list[int]] = []
    # With guesses the solver soon rules out most steps. It does the arithmetic only for a test where a guess misled it.
    for guesses in True, False:
        claimed: dict[int, int] = {}
        solver = Solver(program, _SECONDS, guesses)
        while wanted and not isinstance(found := solver.find(wanted), str):
            rows.append([found[0].get(number, 0) for number in range(count)])
            claimed |= {index: wanted.pop(index) for index in found[1]}
        tests = {at: usual for at, usual in claimed.items() if program.steps[at].dtype == "?"}
        wanted = _still_unchanged(program, tests, _columns(rows, count)) if tests else {}
    return _columns(rows, count)


def _worth_asking(program: Program) -> Iterator[int]:
    """The result's steps come first. Of the rest, which look for undefined behaviour, only equalities are cheap.

    The model of a fused multiply-add compares its own rounding errors, which takes the solver seconds to no purpose.
    """
    steps, computed = program.steps, set[int]()
    for index, step in enumerate(steps):
        operands = [steps[read] for read in step.reads]
        is_on_floats = bool(operands) and operands[0].dtype in "efd"
        if (is_on_floats and step.operation == "multiply") or not computed.isdisjoint(step.reads):
            computed.add(index)
        has_threshold = any(each.operation == "constant" and each.operands[0] for each in operands)
        is_idle = index in computed and is_on_floats and step.operation == "greater" and not has_threshold
        if step.operation == "equal" or (index <= program.outputs[0] and not is_idle):
            yield index


def _columns(rows: Sequence[Sequence[int]], count: int) -> list[Array]:
    return list(np.array(rows, np.uint64).reshape(-1, count).T)


def _still_unchanged(program: Program, steps: dict[int, int], arguments: Sequence[Array]) -> dict[int, int]:
    with np.errstate(all="ignore"):
        values = enumerate(program.run(arguments))
        return {
            index: steps[index] for index, value in values if index in steps and (bits(value) == steps[index]).all()
        }


def by_constants(function: Function, widths: Sequence[int]) -> list[Array]:
    """For code that the solver cannot read: the constants that it holds and their neighbours, in each argument."""
    patterns = {pattern + step for pattern in _bit_patterns(function) for step in (-1, 0, 1)}
    choices = [np.array(sorted({each % 2**width for each in patterns}), np.uint64) for width in widths]
    if math.prod(map(len, choices)) <= _COMBINATIONS:
        return [axis.ravel() for axis in np.meshgrid(*choices)]
    random = np.random.default_rng(0)
    return [random.choice(each, _COMBINATIONS) for each in choices]


def _bit_patterns(function: Function) -> Iterator[int]:
    for node in walk(function):
        if isinstance(node, Section):
            yield from node.labels
        elif isinstance(node, Constant) and not isinstance(node.value, bytes):
            signed = np.array([node.value, -node.value], f"f{node.type.size}" if node.type.kind == "float" else object)
            yield from (bits(signed) if node.type.kind == "float" else signed).tolist()
