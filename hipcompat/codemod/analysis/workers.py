"""Runs a function on many units at once, each in a process of its own, with what they share precompiled.

The model and the common standard headers take ten times as long to parse as a typical kernel file. What is
precompiled lasts for one run.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project.builds import Build
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.results import Progress
from hipcompat.frontend.parsing import precompile
from hipcompat.frontend.workers import Failure, run_isolated
from hipcompat.hip.names import RUNTIME

Result = TypeVar("Result")

_WORTH_IT = 8
"""The number of units from which precompiling takes less time than it saves."""
_SLOW_HEADERS = frozenset(
    b"algorithm array atomic chrono cmath complex condition_variable deque filesystem fstream functional future"
    b" iomanip iostream iterator limits list map memory mutex numeric ostream queue random regex set sstream stdexcept"
    b" string thread tuple unordered_map unordered_set utility vector".split()
)


def run_units(
    project: Project, work: Callable[[Unit], Result], planned: Sequence[Unit], stage: str, progress: Progress
) -> dict[Unit, Result | Failure]:
    """In the order of `planned`, so that nothing depends on which worker finished first."""
    largest_first = sorted(planned, key=lambda unit: -cost_of(project, unit.build))
    results = dict(progress(run_isolated(work, largest_first, project.settings.jobs), stage, len(planned)))
    return {unit: results[unit] for unit in planned}


@remembered
def cost_of(project: Project, build: Build) -> int:
    """In bytes of code, with allowances for starting at all and for the standard library."""
    own = sum(len(project.read(path).raw) for path in units.files_of(project, build))
    return own + 25_000 + 50_000 * len(_slow_headers(project, build))


def precompiled_for(project: Project, unit: Unit) -> str | None:
    return _precompiled(project).get(units.dialect(project, unit)) if _can_share(unit) else None


def precompile_for(project: Project, planned: Iterable[Unit]) -> None:
    """Builds the headers that are worth it. One that cannot be built, on a full disk say, only costs time."""
    built, groups = _precompiled(project), dict[tuple[str, ...], list[Unit]]()
    for unit in filter(_can_share, planned):
        groups.setdefault(units.dialect(project, unit), []).append(unit)
    headers: dict[tuple[str, ...], str] = {}
    for dialect, group in groups.items():
        if dialect not in built and len(group) >= _WORTH_IT:
            built[dialect] = None
            counts = Counter(name for unit in group for name in _slow_headers(project, unit.build))
            popular = [name for name, count in counts.items() if count >= 3]
            with suppress(OSError):
                header = Path(_folder(project), f"{len(built)}.hip")
                header.write_bytes(units.PROBES + units.including([RUNTIME.encode()]) + units.including(popular))
                headers[dialect] = str(header)
    jobs = run_isolated(lambda dialect: precompile(headers[dialect], dialect), list(headers), project.settings.jobs)
    built |= {dialect: path for dialect, path in jobs if isinstance(path, str)}


def _can_share(unit: Unit) -> bool:
    return unit.has_hip and unit.is_cxx and not unit.is_exact and not unit.is_alone


@remembered
def _precompiled(_: Project) -> dict[tuple[str, ...], str | None]:
    return {}


@remembered
def _folder(project: Project) -> str:
    return project.cleanup.enter_context(TemporaryDirectory(prefix="hipcompat-"))


@remembered
def _slow_headers(project: Project, build: Build) -> frozenset[bytes]:
    sources = map(project.read, units.files_of(project, build))
    included = {os.fsencode(include.name) for source in sources for include in source.includes}
    return _SLOW_HEADERS & (included | units.implicit_headers(project, build))
