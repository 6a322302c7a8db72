"""Which file each `#include` means. With no include folders to go by, it is the nearest file of that name."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from hipcompat import disk
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.tree import Tree
from hipcompat.codemod.source.directives import Include
from hipcompat.codemod.source.file import Source
from hipcompat.hip import MODEL
from hipcompat.hip.names import ROCM_LIBRARY_HEADER
from hipcompat.paths import ancestors, is_within
from hipcompat.patterns import regex

_INCLUDES_SOURCE = regex(
    rb'include[^\n]*\.(?i:%s)[">]' % b"|".join(re.escape(name[1:].encode()) for name in kinds.SOURCES)
)
_GENERATED_LINES = regex(rb"^[ \t]*(?:@\w+@|\$\{\w+\})", re.MULTILINE)


class Edge(NamedTuple):
    include: Include
    target: str | None
    """None for a header from outside the project."""
    hip_header: str | None = None
    """The name, from `hip/` on, if it is one of HIP's own."""

    @property
    def is_missing(self) -> bool:
        """Whether it is a library's header, or a generated one, that was not found."""
        return not self.target and not self.hip_header and not kinds.is_system_header(self.include.name)

    @property
    def brings_hip(self) -> bool:
        return bool(self.hip_header or (not self.target and ROCM_LIBRARY_HEADER.fullmatch(self.include.name)))


@dataclass(eq=False)
class Graph:
    tree: Tree
    include_dirs: tuple[str, ...]
    quote_dirs: tuple[str, ...] = ()
    defining: dict[bytes, set[str]] = field(default_factory=dict)
    """The files that may define each macro, among those whose includes have been read."""
    _edges: dict[str, list[Edge]] = field(default_factory=dict)
    _targets: dict[str, frozenset[str]] = field(default_factory=dict)
    _closures: dict[str, frozenset[str]] = field(default_factory=dict)
    _includers: dict[bool, dict[str, set[str]]] = field(default_factory=dict)
    _resolved: dict[tuple[str, str, bool], tuple[str | None, str | None]] = field(default_factory=dict)

    def edges(self, path: str) -> list[Edge]:
        if path not in self._edges:
            folder = os.path.dirname(path)
            self._edges[path] = []
            for name in self.tree.read(path).macro_names:
                self.defining.setdefault(name, set()).add(path)
            for include in self.tree.read(path).includes:
                key = (folder, include.name, include.quoted)
                if key not in self._resolved:
                    self._resolved[key] = self.resolve(*key)
                self._edges[path].append(Edge(include, *self._resolved[key]))
            self._targets[path] = frozenset(edge.target for edge in self._edges[path] if edge.target)
        return self._edges[path]

    def targets(self, path: str) -> frozenset[str]:
        if path not in self._targets:
            self.edges(path)
        return self._targets[path]

    def closure(self, path: str) -> frozenset[str]:
        """The file and all that it can include, under any branch."""
        if path not in self._closures:
            if len(self._closures) > 4096:
                self._closures.clear()  # bounds the memory that a large project takes
            self._closures[path] = frozenset(self.spread([path]))
        return self._closures[path]

    def spread(self, paths: Iterable[str]) -> set[str]:
        """The closure of several files at once."""
        return _spread(paths, self.targets)

    def sources(self, path: str) -> list[Source]:
        return [self.tree.read(file) for file in sorted(self.closure(path))]

    def direct_includers(self, path: str) -> set[str]:
        """The first call reads the whole project."""
        return self._reversed(kinds.is_source(path)).get(path, set())

    def includers(self, *paths: str) -> set[str]:
        return _spread(paths, self.direct_includers) - set(paths)

    def is_certain(self, path: str, edge: Edge) -> bool:
        """False where the project has several files of that name and the nearest was a guess."""
        beside = os.path.normpath(os.path.join(os.path.dirname(path), edge.include.name))
        namesakes = self.tree.by_name.get(os.path.basename(beside), ())
        return edge.target == beside or sum(other.endswith("/" + edge.include.name) for other in namesakes) <= 1

    def _reversed(self, of_sources: bool) -> dict[str, set[str]]:
        """Hardly anything includes a source file, so for those most files are passed over with one search."""
        if of_sources not in self._includers:
            includers = self._includers[of_sources] = {}
            for listed in filter(kinds.can_include, self.tree.listing.files):
                if of_sources and not _INCLUDES_SOURCE.search(self.tree.read(listed).raw):
                    continue
                if not self.tree.is_hip_header(path := self.tree.real(listed)):
                    for target in self.targets(path):
                        includers.setdefault(target, set()).add(path)
        return self._includers[of_sources]

    def resolve(self, folder: str, name: str, quoted: bool) -> tuple[str | None, str | None]:
        """The `target` and `hip_header` of an include in a file of that folder."""
        name = name.replace("\\", "/")
        if "\0" in name:
            return None, None
        first = (os.path.join(each, name) for each in (folder, *self.quote_dirs) if quoted)
        found = next(filter(disk.is_file, first), None)
        if not found and name.startswith("hip/") and disk.is_file(os.path.join(MODEL, name)):
            return None, name
        if not found:
            in_folders = (os.path.join(include_dir, name) for include_dir in self.include_dirs)
            found = next(filter(disk.is_file, in_folders), None) or self._nearest(folder, name)
            found = found or self._template(folder, name) or self._special(folder, name)
        if not found:
            return None, name if name.startswith("hip/") else None
        path = self.tree.real(found)
        if self.tree.is_hip_header(path):
            return None, path[path.rindex("/hip/") + 1 :]
        return (None, None) if kinds.is_system_header(name) and not path.startswith(self.tree.root) else (path, None)

    def _special(self, folder: str, name: str) -> str | None:
        """A pipe or a device, on which clang would wait if it were left to open it."""
        return next(filter(disk.is_special, (os.path.join(each, name) for each in (folder, *self.include_dirs))), None)

    def _template(self, folder: str, name: str) -> str | None:
        """The `config.h.in` from which the build makes `config.h`, unless the build can add whole lines to it."""
        names = () if kinds.is_system_header(name) else (os.path.basename(name) + end for end in kinds.TEMPLATES)
        found = [path for each in names for path in self.tree.by_name.get(each, ())]
        best = min(found, key=lambda path: (f"/{name}." not in path, -shared_depth(path, folder), path), default=None)
        return None if not best or _GENERATED_LINES.search(self.tree.read(best).text) else best

    def _nearest(self, folder: str, name: str) -> str | None:
        if kinds.is_system_header(name):
            return None
        # Most includes start from a folder above, or its `include`. Trying those first saves listing the project.
        above = (parent for parent in ancestors(folder) if is_within(parent, self.tree.root))
        usual = (os.path.join(parent, inner, name) for parent in above for inner in ("include", ""))
        if "../" not in name and (found := next(filter(disk.is_file, usual), None)):
            return found
        suffix = "/" + os.path.normpath(name).rpartition("../")[2]
        matches = [path for path in self.tree.by_name.get(os.path.basename(name), ()) if path.endswith(suffix)]
        # Of two back ends' headers by one name, HIP's is the one to check.
        with_hip = {path for path in matches if len(matches) > 1 and b"hip" in self.tree.read(path).raw}
        matches.sort(key=lambda path: (-shared_depth(path, folder), path not in with_hip, path.count("/"), path))
        return next(filter(disk.is_file, matches), None)


def shared_depth(one: str, other: str) -> int:
    """How many folders, from the top, two paths have in common."""
    return os.path.commonpath([one, other]).count("/")


def _spread(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    seen = set(starts)
    frontier = seen
    while frontier:
        frontier = set().union(*map(neighbours, frontier)) - seen
        seen |= frontier
    return seen
