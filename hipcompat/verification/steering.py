"""Finds inputs that a sample misses. A fault on a single input hides behind a step that the sample never changes."""

import math
from collections.abc import Iterator, Sequence, Set

import numpy as np

from hipcompat.reference import Array
from hipcompat.verification.evaluator.program import Program, Step, flatten
from hipcompat.verification.evaluator.terms import unknown
from hipcompat.verification.hardware.ieee import bits
from hipcompat.verification.lowering.nodes import Constant, Function, Section, walk
from hipcompat.verification.solver import Solver

_SECONDS = 2
_COMBINATIONS = 1 << 16


def steer(program: Program, count: int, unchanged: dict[int, int], rare: Set[int]) -> list[Array]:
    """`count` arguments for each step that can differ from its bits so far, and for each rare equality that matters."""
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
    for index in sorted(rare & _on_integers_alone(program)):
        if count == 1 and _fixes_the_input(program, index):
            continue
        effect = _effect(program, index)
        if not isinstance(found := Solver(effect, _SECONDS, guesses=True).find({effect.outputs[0]: 0}), str):
            rows.append([found[0].get(number, 0) for number in range(count)])
    return _columns(rows, count)


def _on_integers_alone(program: Program) -> set[int]:
    """Those of the result's steps that no floating-point value leads to."""
    found: set[int] = set()
    for index, step in enumerate(program.steps[: program.outputs[0] + 1]):
        if step.dtype not in "efd" and found.issuperset(step.reads):
            found.add(index)
    return found


def _fixes_the_input(program: Program, equality: int) -> bool:
    """If so, one input alone meets it, as for a `case` label. That input has been run, or found above."""
    operands = [program.steps[read] for read in program.steps[equality].reads]
    sources = {
        program.steps[each.operands[0]].operation if each.operation == "view" else each.operation for each in operands
    }
    return sources == {"input", "constant"}


def _effect(program: Program, equality: int) -> Program:
    """Whether the result depends on its holding. Another condition may hide it on the few inputs that meet it."""
    steps = list(program.steps)
    steps[equality] = Step("constant", "?", (int(steps[equality].operation == "not_equal"),))
    widths = {step.operands[0]: 8 * np.dtype(step.dtype).itemsize for step in steps if step.operation == "input"}
    inputs = [unknown(number, widths.get(number, 8)) for number in range(max(widths) + 1)]
    one, other = (each.results(inputs)[0] for each in (program, Program(tuple(steps), program.outputs)))
    return flatten([one != other])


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
