"""Runs a function on many units at once, in worker processes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project.builds import Build
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.results import Progress
from hipcompat.frontend.workers import CRASH, Failure, isolated

Result = TypeVar("Result")


def run_units(
    project: Project, work: Callable[[Unit], Result], planned: Sequence[Unit], stage: str, progress: Progress
) -> dict[Unit, Result | Failure]:
    """In the order of `planned`, so that nothing depends on which worker finished first."""
    largest_first = sorted(planned, key=lambda unit: -cost_of(project, unit.build))
    with isolated(work, largest_first, project.settings.jobs) as arriving:
        results = dict(progress(arriving, stage, len(planned)))
    return {unit: results[unit] for unit in planned}


def parse_units(
    project: Project, work: Callable[[Unit, bool], Result], planned: Sequence[Unit], stage: str, progress: Progress
) -> dict[Unit, Result | Failure]:
    """A precompiled header can crash libclang on code that it reads well without one. So `work` is tried again, told
    to use none."""
    results = run_units(project, lambda unit: work(unit, False), planned, stage, progress)
    crashed = [unit for unit in planned if results[unit] == CRASH and unit.can_share]
    return results | run_units(project, lambda unit: work(unit, True), crashed, stage, progress)


@remembered
def cost_of(project: Project, build: Build) -> int:
    """In bytes of code, with allowances for starting at all and for the standard library."""
    own = sum(len(project.read(path).raw) for path in units.files_of(project, build))
    return own + 25_000 + 50_000 * len(units.slow_headers(project, build))
