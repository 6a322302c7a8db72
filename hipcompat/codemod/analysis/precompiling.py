"""Precompiles what many units share: the model, and the standard headers that most of them include.

Those take ten times as long to parse as a typical kernel file. The result lasts for one run.
"""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.parsing import parse
from hipcompat.frontend.workers import run_isolated

_WORTH_IT = 8
"""The number of units from which precompiling takes less time than it saves."""
_SLOW_HEADERS = frozenset(
    b"algorithm array atomic chrono cmath complex condition_variable deque filesystem fstream functional future"
    b" iomanip iostream iterator limits list map memory mutex numeric ostream queue random regex set sstream stdexcept"
    b" string thread tuple unordered_map unordered_set utility vector".split()
)


@dataclass
class Precompiler:
    project: Project
    _folder: TemporaryDirectory[str] | None = None
    _built: dict[tuple[str, ...], str | None] = field(default_factory=dict)

    def serve(self, planned: list[Unit]) -> None:
        """Gives the units a precompiled header, where one exists or is worth building."""
        groups: dict[tuple[str, ...], list[Unit]] = {}
        for unit in planned:
            if not unit.switches.own_vectors:
                groups.setdefault(units.dialect(self.project, unit), []).append(unit)
        self._build({key: group for key, group in groups.items() if key not in self._built and len(group) >= _WORTH_IT})
        for dialect, group in groups.items():
            for unit in group:
                unit.precompiled = self._built.get(dialect)

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def _build(self, groups: dict[tuple[str, ...], list[Unit]]) -> None:
        """One that cannot be built, on a full disk say, only costs time."""
        headers = {}
        for dialect, group in groups.items():
            self._built[dialect] = None
            counts = Counter(name for unit in group for name in _slow_headers(self.project, unit.main))
            popular = [name for name, count in counts.items() if count >= 3]
            with suppress(OSError):
                self._folder = self._folder or TemporaryDirectory(prefix="hipcompat-")
                header = Path(self._folder.name, f"{len(self._built)}.hip")
                header.write_bytes(units.PROBES + units.RUNTIME + units.including(popular))
                headers[dialect] = str(header)

        def precompile(dialect: tuple[str, ...]) -> bool:
            parsed = parse(headers[dialect], [*dialect, "-fpch-instantiate-templates"], {}, as_header=True)
            return parsed.save(f"{headers[dialect]}.pch")

        for dialect, saved in run_isolated(precompile, list(headers), self.project.settings.jobs):
            self._built[dialect] = f"{headers[dialect]}.pch" if saved is True else None


@remembered
def _slow_headers(project: Project, main: Source) -> frozenset[bytes]:
    sources = map(project.read, units.files_of(project, main))
    included = {os.fsencode(include.name) for source in sources for include in source.includes}
    return _SLOW_HEADERS & (included | units.standard_headers(project, main))
