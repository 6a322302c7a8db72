"""Precompiles what units share: the standard headers, and on top of them the model of one HIP version.

Those take ten times as long to parse as a typical kernel file. What is precompiled follows from the files alone, and
never from what the cache holds, so that the cache cannot change a result.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from tempfile import TemporaryDirectory

from hipcompat import disk
from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project.builds import builds_of
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.source.file import Source
from hipcompat.frontend import FOLDER, caching
from hipcompat.frontend.caching import Precompiled
from hipcompat.frontend.parsing import Request
from hipcompat.frontend.workers import Failure, isolated

_Flags = tuple[str, ...]

_FILES_FOR_HEADER = 3
_UNITS_FOR_MODEL = 4
"""The number of units from which precompiling the model takes less time than it saves."""


def precompiled_for(project: Project, unit: Unit) -> Precompiled | None:
    if not unit.can_share:
        return None
    built = _built(project)
    with_model = built.get(units.dialect(project, unit)) if unit.has_hip else None
    return with_model or built.get(units.language_flags(project, unit))


def precompile_for(project: Project, planned: Iterable[Unit]) -> None:
    _wait(project)
    built, sharing = _built(project), [unit for unit in planned if unit.can_share]
    libraries = {}
    for flags, group in _by(units.language_flags, project, sharing).items():
        counts = Counter(name for unit in group for name in units.slow_headers(project, unit.build))
        if popular := [name for name, count in counts.items() if count >= min(len(group), 2)]:
            libraries[flags] = units.including(popular), None
    _start(project, libraries)
    _wait(project)
    _start(
        project,
        {
            flags: (units.HIP_FIRST, built.get(units.language_flags(project, group[0])))
            for flags, group in _by(units.dialect, project, [unit for unit in sharing if unit.has_hip]).items()
            if len(group) >= _UNITS_FOR_MODEL
        },
    )
    _wait(project)


def start_early(project: Project, main: Source) -> None:
    """For a large run, while it is still scanning. With no units to go by yet, its files say what is popular."""
    counts = Counter(name for path in project.named for name in units.slow_includes(project.read(path)))
    if popular := [name for name, count in counts.items() if count >= _FILES_FOR_HEADER]:
        flags = units.language_flags(project, Unit(builds_of(project, main)[0]))
        _start(project, {flags: (units.including(popular), None)})


def _by(flags_of: Callable[[Project, Unit], _Flags], project: Project, planned: list[Unit]) -> dict[_Flags, list[Unit]]:
    """Without the flags for which an earlier round has built a header."""
    groups: dict[_Flags, list[Unit]] = {}
    for unit in planned:
        if (flags := flags_of(project, unit)) not in _built(project):
            groups.setdefault(flags, []).append(unit)
    return groups


def _start(project: Project, wanted: Mapping[_Flags, tuple[bytes, Precompiled | None]]) -> None:
    """One that cannot be built, on a full disk say, only costs time."""
    built = _built(project)
    built |= dict.fromkeys(wanted)

    def precompile(flags: _Flags) -> Precompiled:
        (text, base), name = wanted[flags], list(built).index(flags)
        header = f"{FOLDER}/precompiled-{'model' if base else 'first'}.hip"
        request = Request(header, (*flags, "-fpch-instantiate-templates"), {header: text})
        return caching.precompile(request, base, f"{folder}/{name}.pch", project.cache)

    if wanted and (folder := scratch_folder(project)):
        _started(project).append(
            project.cleanup.enter_context(isolated(precompile, list(wanted), project.settings.jobs))
        )


def _wait(project: Project) -> None:
    for flags, result in chain(*_started(project)):
        _built(project)[flags] = result if isinstance(result, Precompiled) else None


@remembered
def _started(_: Project) -> list[Iterator[tuple[_Flags, Precompiled | Failure]]]:
    return []


@remembered
def _built(_: Project) -> dict[_Flags, Precompiled | None]:
    return {}


@remembered
def scratch_folder(project: Project) -> str | None:
    with suppress(OSError):
        return project.cleanup.enter_context(TemporaryDirectory(prefix="hipcompat-"))
    disk.note_chance()
    return None
