"""Runs several programs that should mean the same on one batch of inputs, against the reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hipcompat.reference import Array
from hipcompat.verification import inputs
from hipcompat.verification.checks import Check
from hipcompat.verification.evaluator.machine import UndefinedBehaviour
from hipcompat.verification.evaluator.program import Program
from hipcompat.verification.lowering.nodes import Unsupported
from hipcompat.verification.runners import CHUNK, Compiled, Crash, Interpreted, Traced
from hipcompat.verification.steering import by_constants, steer

Runner = Program | Interpreted | Compiled
_ENUMERATED_BITS = 16
_RARE = 10_000
"""An equality is rare if it holds for at most one input in so many."""
_THINNED = 7
"""After the first path of a function, the others get one in so many of its inputs. It is prime, to cross the grids."""


@dataclass(frozen=True)
class Job:
    check: Check
    runners: tuple[Runner, ...]
    part: range | tuple[int, ...] | None = None
    """Part of the whole input space, or the arguments of one call. None for the check's usual inputs."""
    has_first_path: bool = True
    """Whether the first runner is the function's first path, which gets the whole of a sample."""


@dataclass(frozen=True)
class Wrong:
    """The first input that went wrong."""

    arguments: tuple[int, ...]
    expected: Array
    actual: Array | None
    """One element each, or None after undefined behaviour."""
    count: int = 1


@dataclass(frozen=True)
class Outcome:
    inputs: int
    trouble: Wrong | Unsupported | Crash | None = None


def compare(job: Job) -> list[Outcome]:
    """An outcome for each runner."""
    check = job.check
    if isinstance(job.part, tuple):
        arguments = [np.array([word], np.uint64) for word in job.part]
    else:
        values = inputs.every(check.parameters, job.part.start, job.part.stop) if job.part else check.sample()
        arguments = [kind.to_bits(column) for kind, column in zip(check.parameters, values, strict=True)]
    is_sample = job.part is None and check.width > _ENUMERATED_BITS
    whole = (*arguments, _expected(check, arguments))
    thinned = [np.ascontiguousarray(column[::_THINNED]) for column in whole]
    outcomes = []
    for number, runner in enumerate(job.runners):
        *given, wanted = thinned if is_sample and _is_repeat(job, number) else whole
        if is_sample and not isinstance(runner, Compiled):
            outcomes.append(_sample_then_steer(check, runner, given, wanted))
        else:
            outcomes.append(_judge(check, Traced(runner) if isinstance(runner, Program) else runner, given, wanted))
    return outcomes


def _is_repeat(job: Job, number: int) -> bool:
    """A compiled program always gets the whole sample, and so does a packed function, whose sample is small."""
    if isinstance(runner := job.runners[number], Compiled) or job.check.parameters[0].lanes > 1:
        return False
    return runner.where.byte_order == "big" if isinstance(runner, Interpreted) else number > 0 or not job.has_first_path


def _sample_then_steer(
    check: Check, code: Program | Interpreted, arguments: Sequence[Array], expected: Array
) -> Outcome:
    runner = Traced(code, watches=True) if isinstance(code, Program) else code
    sampled = _judge(check, runner, arguments, expected)
    if sampled.trouble:
        return sampled
    if isinstance(runner, Traced):
        rare = {index for index, hits in runner.hits.items() if hits <= sampled.inputs // _RARE}
        further = steer(runner.program, len(arguments), runner.unchanged or {}, rare)
    else:
        further = by_constants(runner.function, check.widths)
    if not len(further[0]):
        return sampled
    steered = _judge(check, runner, further, _expected(check, further))
    return replace(steered, inputs=sampled.inputs + steered.inputs)


def _expected(check: Check, arguments: Sequence[Array]) -> Array:
    chunks = []
    for start in range(0, len(arguments[0]) if arguments else 1, CHUNK):
        values = (
            kind.from_bits(bits[start : start + CHUNK]) for kind, bits in zip(check.parameters, arguments, strict=True)
        )
        chunks.append(check.result.to_bits(np.atleast_1d(check.reference(*values))))
    return np.concatenate(chunks)


def _judge(
    check: Check, runner: Traced | Interpreted | Compiled, arguments: Sequence[Array], expected: Array
) -> Outcome:
    try:
        actual = runner.run(arguments)
    except UndefinedBehaviour as fault:
        return Outcome(0, Wrong(tuple(int(column[fault.lane]) for column in arguments), expected[[fault.lane]], None))
    except (Unsupported, Crash) as trouble:
        return Outcome(0, trouble)
    wrong = check.result.differences(expected, actual)
    if not len(wrong):
        return Outcome(len(expected))
    first = tuple(int(column[wrong[0]]) for column in arguments)
    return Outcome(len(expected), Wrong(first, expected[wrong[:1]], actual[wrong[:1]], len(wrong)))
