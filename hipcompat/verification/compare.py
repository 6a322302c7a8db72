"""Runs one check on one batch of inputs, in each of its configurations, against the reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hipcompat.reference import Array
from hipcompat.verification import inputs
from hipcompat.verification.checks import Check
from hipcompat.verification.evaluator.machine import Run, UndefinedBehaviour
from hipcompat.verification.lowering.nodes import Location, Unsupported
from hipcompat.verification.lowering.unit import DRIVER
from hipcompat.verification.prepare import Runner, unsupported
from hipcompat.verification.report import Datum, Failure
from hipcompat.verification.runners import CHUNK, Crash, Interpreted


@dataclass(frozen=True)
class Job:
    check: Check
    place: Location
    runners: tuple[Runner, ...]
    part: range | None = None
    """Of the whole input space. None for the check's usual inputs."""


@dataclass(frozen=True)
class Outcome:
    inputs: int
    failure: Failure | None


def compare(job: Job) -> list[Outcome]:
    """An outcome for each runner."""
    check = job.check
    values = inputs.every(check.parameters, job.part.start, job.part.stop) if job.part else check.sample()
    arguments = [kind.to_bits(column) for kind, column in zip(check.parameters, values, strict=True)]
    expected = _expected(check, values)
    outcomes = []
    # The same tree gives the same results on any target, unless it looked at the order of some value's bytes.
    proven: list[Interpreted] = []
    for runner in job.runners:
        if isinstance(runner, Failure):
            outcomes.append(Outcome(0, runner))
        elif isinstance(runner, Interpreted) and runner in proven:
            outcomes.append(Outcome(len(expected), None))
        else:
            try:
                done = runner.run(arguments)
            except (UndefinedBehaviour, Unsupported, Crash) as fault:
                outcomes.append(Outcome(0, _fault(job, fault, arguments)))
                continue
            failure = _mismatch(job, runner, arguments, expected, done)
            outcomes.append(Outcome(len(expected), failure))
            if isinstance(runner, Interpreted) and not failure:
                proven.append(runner)
                if not done.used_byte_order:
                    proven.append(replace(runner, byte_order="big" if runner.byte_order == "little" else "little"))
    return outcomes


def _expected(check: Check, values: Sequence[Array]) -> Array:
    starts = range(0, len(values[0]) if values else 1, CHUNK)
    chunks = [check.reference(*(column[start : start + CHUNK] for column in values)) for start in starts]
    return np.concatenate([check.result.to_bits(np.atleast_1d(chunk)) for chunk in chunks])


def _inputs_at(check: Check, arguments: Sequence[Array], lane: int) -> tuple[Datum, ...]:
    return tuple(kind.describe(bits, lane) for kind, bits in zip(check.parameters, arguments, strict=True))


def _fault(job: Job, fault: UndefinedBehaviour | Unsupported | Crash, arguments: Sequence[Array]) -> Failure:
    if isinstance(fault, Unsupported):
        return unsupported(fault, job.place)
    if isinstance(fault, Crash):
        return Failure("crash", str(fault), job.place.path, job.place.line)
    at = job.place if fault.location.path == DRIVER else fault.location
    return Failure("undefined behaviour", fault.what, at.path, at.line, _inputs_at(job.check, arguments, fault.lane))


def _mismatch(job: Job, runner: Runner, arguments: Sequence[Array], expected: Array, done: Run) -> Failure | None:
    result = job.check.result
    wrong = result.differences(expected, done.values)
    if not len(wrong):
        return None
    lane = int(wrong[0])
    returns = runner.trace(arguments, lane).returns if isinstance(runner, Interpreted) else ()
    in_headers = [each for each in returns if each.path != DRIVER]
    at = next((each for each in reversed(in_headers) if Path(each.path) == Path(job.place.path)), job.place)
    return Failure(
        "mismatch",
        f"wrong for {len(wrong):,} of {len(expected):,} inputs",
        at.path,
        at.line,
        _inputs_at(job.check, arguments, lane),
        result.describe(expected, lane),
        result.describe(done.values, lane),
        tuple(dict.fromkeys(map(str, in_headers))),
    )
