"""Precompiles what many units share: the model, and the standard headers that most of them include.

Those take ten times as long to parse as a typical kernel file. The result lasts for one run.
"""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from hipcompat.analysis import units
from hipcompat.analysis.units import Unit
from hipcompat.frontend.parsing import parse
from hipcompat.frontend.workers import run_isolated
from hipcompat.project.project import Project, remembered
from hipcompat.text.source import Source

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
    _built: dict[str, str | None] = field(default_factory=dict)

    def serve(self, planned: list[Unit]) -> None:
        """Gives the units a precompiled header, where one exists or is worth building."""
        by_standard: dict[str, list[Unit]] = {}
        for unit in planned:
            if not unit.switches.own_vectors:
                by_standard.setdefault(units.standard_of(self.project, unit.main), []).append(unit)
        for standard, group in by_standard.items():
            if standard not in self._built and len(group) >= _WORTH_IT:
                counts = Counter(name for unit in group for name in _slow_headers(self.project, unit.main))
                popular = [name for name, count in counts.items() if count >= 3]
                self._built[standard] = self._build(standard, units.PROBES + units.RUNTIME + units.including(popular))
            for unit in group:
                unit.precompiled = self._built.get(standard)

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def _build(self, standard: str, text: bytes) -> str | None:
        """None if it cannot be built, on a full disk say. That only costs time."""
        try:
            self._folder = self._folder or TemporaryDirectory(prefix="hipcompat-")
            header = os.path.join(self._folder.name, f"{len(self._built)}.hip")
            Path(header).write_bytes(text)
        except OSError:
            return None

        def compile_header(path: str) -> bool:
            arguments = [*units.base_arguments(standard), *units.HEARING_MARKS, "-fpch-instantiate-templates"]
            return parse(path, arguments, {}, as_header=True).save(path + ".pch")

        [(_, saved)] = run_isolated(compile_header, [header], 1)
        return header + ".pch" if saved is True else None


@remembered
def _slow_headers(project: Project, main: Source) -> frozenset[bytes]:
    sources = map(project.read, units.files_of(project, main))
    included = {os.fsencode(include.name) for source in sources for include in source.includes}
    return _SLOW_HEADERS & (included | units.standard_headers(project, main))
