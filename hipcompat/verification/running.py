"""Spreads the comparisons and proofs over processes. Checks that mean the same, and code that is the same, run once."""

import time
from collections.abc import Hashable, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, field, replace

from hipcompat.codemod.results import Progress
from hipcompat.verification import proving
from hipcompat.verification.checks import Check
from hipcompat.verification.compare import Job, Outcome, Runner, compare
from hipcompat.verification.evaluator.program import Program

EXHAUSTIVE_BITS = 32
_EXHAUSTIVE_BATCH = 1 << 20
_PROOF_SECONDS = (60, 180, 120)
"""The most processor time that one proof may take, by its `proving.cost`. A division that needs more would only keep
the others from their turn."""


@dataclass
class Trial:
    """One piece of code against one meaning, and what has come of it."""

    check: Check
    runner: Runner
    outcome: Outcome = field(default_factory=lambda: Outcome(0))
    is_proved: bool = False

    @property
    def is_enumerated(self) -> bool:
        return self.outcome.inputs == 1 << self.check.width


class Trials:
    def __init__(self) -> None:
        self._by_meaning: dict[Hashable, dict[Hashable, Trial]] = {}

    def add(self, check: Check, runner: Runner) -> Trial:
        kinds = ((kind.element, kind.lanes, kind.format, kind.nans_match) for kind in (*check.parameters, check.result))
        # A function's own inputs come from its reference, or are the same for all that share it.
        alike = self._by_meaning.setdefault((check.reference, check.inputs is None, *kinds), {})
        return alike.setdefault(runner if isinstance(runner, Program) else id(runner), Trial(check, runner))

    def compare(self, pool: Executor, exhaustive: bool, progress: Progress) -> None:
        groups = [list(alike.values()) for alike in self._by_meaning.values()]
        jobs = [Job(group[0].check, tuple(trial.runner for trial in group)) for group in groups]
        batches = [
            [pool.submit(compare, replace(job, part=part)) for part in _parts(job.check, exhaustive)] for job in jobs
        ]
        siblings = {future: futures for futures in batches for future in futures}
        for future in progress(as_completed(siblings), "Verifying", len(siblings)):
            if not future.cancelled() and any(outcome.trouble for outcome in future.result()):
                for other in siblings[future]:
                    other.cancel()
        for group, futures in zip(groups, batches, strict=True):
            finished = [future.result() for future in futures if not future.cancelled()]
            for trial, outcomes in zip(group, zip(*finished, strict=True), strict=True):
                trouble = next((outcome.trouble for outcome in outcomes if outcome.trouble), None)
                trial.outcome = Outcome(sum(outcome.inputs for outcome in outcomes), trouble)

    def prove(self, pool: Executor, seconds: float, progress: Progress) -> None:
        """Gives the solver whatever has passed on a sample, the quickest kinds first."""
        deadline = time.time() + seconds
        sampled = [trial for alike in self._by_meaning.values() for trial in alike.values() if not trial.is_enumerated]
        goals: dict[Program, list[Trial]] = {}
        for trial in sorted(sampled, key=lambda trial: proving.cost(trial.check)):
            if isinstance(trial.runner, Program) and not trial.outcome.trouble:
                for goal in proving.objections(trial.check, trial.runner):
                    goals.setdefault(goal, []).append(trial)
                    trial.is_proved = True  # Until one of its goals says otherwise.
        futures = {}
        for goal in sorted(goals, key=lambda goal: (proving.cost(goals[goal][0].check), len(goal.steps))):
            limit = _PROOF_SECONDS[proving.cost(goals[goal][0].check)]
            futures[pool.submit(proving.settle, goal, limit, deadline)] = goals[goal]
        for future in progress(as_completed(futures), "Proving", len(futures)):
            for trial in futures[future] if (answer := future.result()) != "none" else ():
                trial.is_proved = False
                # Only the reference can condemn the code. If it agrees with it, the claim just stays unproved.
                for call in () if isinstance(answer, str) else proving.calls(trial.check, answer):
                    [outcome] = compare(Job(trial.check, (trial.runner,), call))
                    trial.outcome = Outcome(trial.outcome.inputs + 1, trial.outcome.trouble or outcome.trouble)


def _parts(check: Check, exhaustive: bool) -> Sequence[range | None]:
    if not exhaustive or check.width > EXHAUSTIVE_BITS:
        return [None]
    space = range(1 << check.width)
    return [space[start : start + _EXHAUSTIVE_BATCH] for start in space[::_EXHAUSTIVE_BATCH]]
