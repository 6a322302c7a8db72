"""Decides which files get an `#include`, so that a header arrives wherever a fix needs it, and only once."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from hipcompat.codemod.fixing.include_blocks import is_standard, settings_in, spoils
from hipcompat.codemod.fixing.insertion import insertion_points, shared_branches
from hipcompat.codemod.fixing.nesting import is_nested_at
from hipcompat.codemod.project import build_files, cuda, kinds
from hipcompat.codemod.project.builds import inclusions
from hipcompat.codemod.project.compilation import graph_for
from hipcompat.codemod.project.expansion import expansions
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, compiled_with, remembered
from hipcompat.codemod.source.directives import Include
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_NO_LIBRARY = regex(rb"-nostdinc\b(?!\+)|-ffreestanding")


@dataclass
class Delivery:
    """How one header gets to the files that need it."""

    project: Project
    is_header: Callable[[Edge], bool]
    spelling: bytes
    """How it is included, near enough to choose a line for it."""
    added: dict[Source, list[int]] = field(default_factory=dict)
    """The files that get the include, each with the places that it must come before."""
    relies_on: dict[Source, set[Source]] = field(default_factory=dict)
    """The other files whose change a file's own depends on."""
    obstacles: dict[Source, str] = field(default_factory=dict)
    _carriers: dict[Source, set[Source] | None] = field(default_factory=dict)

    def arrange(self, needs: dict[Source, list[int]]) -> None:
        waiting = {source: list(offsets) for source, offsets in needs.items()}
        # Included files come first, since what they get their includers get too.
        queue = sorted(waiting, key=self._depth, reverse=True)
        while queue:
            source = queue.pop()
            offsets = waiting.pop(source)
            if (carriers := self._arrives(source, offsets)) is not None:
                self.relies_on.setdefault(source, set()).update(carriers)
            elif source not in self.relies_on and (further := self._place(source, offsets)):
                self.relies_on[source] = {other for other, _ in further}
                for other, offset in further:
                    waiting.setdefault(other, []).append(offset)
                queue = sorted(waiting, key=self._depth, reverse=True)

    def _place(self, source: Source, offsets: list[int]) -> list[tuple[Source, int]]:
        """Gives the file the include if it can take one. Returns the places elsewhere that the header must precede."""
        project, name = self.project, os.path.relpath(source.path)
        nested = _nested_inclusions(project, source)
        direct = inclusions(project, source) if nested else []
        if nested and (not source.includes or all(each in nested for each in direct)):
            return [(includer, include.start) for includer, include in direct]
        if inner := _spoiling_carrier(project, source, offsets, self.spelling):
            return [(inner, len(inner.raw))]
        earlier = _safer_places(project, source, self.spelling) if is_standard(self.spelling) else []
        if earlier and not cuda.includes_hip(project, source):
            return earlier
        has_room = bool(insertion_points(project, source, offsets, self.spelling))
        is_too_early = is_standard(self.spelling) and _may_precede_setting(project, source)
        if (is_too_early or not has_room) and (later := _expansions(project, source, offsets)):
            return later
        # Once an includer has read the header, its guard makes this include harmless there.
        if source.path not in project.named or not project.tree.owns(source.path):
            self.obstacles[source] = f"its #include belongs in {name}; name that file too"
        elif not has_room:
            why = "is a module, is compiled at run time or serves another language"
            self.obstacles[source] = f"no #include can arrive in {name}, which {why}"
        else:
            self.added.setdefault(source, []).extend(offsets)
            self._carriers.clear()
        return earlier + [(includer, include.start) for includer, include in nested]

    def _depth(self, source: Source) -> tuple[int, str]:
        return len(self.project.graph.closure(source.path)), source.path

    def _arrives(self, source: Source, offsets: list[int]) -> set[Source] | None:
        """The edited files that bring the header in before `offsets`. None if nothing is sure to."""
        graph = graph_for(self.project, source)
        for edge in _sure_edges(self.project, source, offsets):
            if self.is_header(edge):
                return set()
            target = edge.target if graph.is_certain(source.path, edge) else None
            if target and source.path not in graph.closure(target):
                carriers = self._carries(self.project.read(target))
                if carriers is not None:
                    return carriers
        return None

    def _carries(self, source: Source) -> set[Source] | None:
        if source not in self._carriers:
            self._carriers[source] = None
            points = (
                insertion_points(self.project, source, self.added[source], self.spelling)
                if source in self.added
                else []
            )
            if any(not source.branches.choices(point) for point in points):
                self._carriers[source] = {source}
            elif source.includes:
                self._carriers[source] = self._arrives(source, [len(source.raw)])
        return self._carriers[source]


def _spoiling_carrier(project: Project, source: Source, offsets: list[int], spelling: bytes) -> Source | None:
    """The header that brings HIP, if no standard header can follow it. That then goes inside, where HIP's was."""
    edges = (edge for edge in _sure_edges(project, source, offsets) if cuda.leads_to_hip(project, source, edge))
    carrier = next((edge.target for edge in edges), None)
    if not carrier or source.path in project.graph.closure(carrier):
        return None
    return (
        project.read(carrier)
        if any(spoils(project, each, spelling) for each in project.graph.sources(carrier))
        else None
    )


def _safer_places(project: Project, source: Source, spelling: bytes) -> list[tuple[Source, int]]:
    """Where some includers could take no standard header this late, or at all, it goes to those that bring HIP."""
    own = project.graph.closure(source.path)
    is_banned = any(spoils(project, file, spelling) and file.path not in own for file in compiled_with(project, source))
    if not is_banned and (cuda.includes_hip(project, source) or not build_files.passes(project, _NO_LIBRARY)):
        return []
    return [
        (includer, max(0, include.start - 1))
        for includer, include in inclusions(project, source)
        if any(cuda.includes_hip(project, file) for file in compiled_with(project, includer))
    ]


def _may_precede_setting(project: Project, source: Source) -> bool:
    """Whether its includers bring HIP, and may set `NDEBUG` or a feature macro on the way there."""
    return not cuda.includes_hip(project, source) and any(
        settings_in(project, file) for file in compiled_with(project, source) if file is not source
    )


def _expansions(project: Project, source: Source, offsets: list[int]) -> list[tuple[Source, int]]:
    """If only its macros need the header, and only other files of C or C++ expand those: where they do."""
    macros = {source.macro_at(offset) for offset in offsets}
    found = [
        place for name in sorted({each.name for each in macros if each}) for place in expansions(project, source, name)
    ]
    can_move = None not in macros and all(user is not source and kinds.is_code(user.path) for user, _ in found)
    return found if can_move else []


def _sure_edges(project: Project, source: Source, offsets: list[int]) -> Iterator[Edge]:
    """The includes that every build has passed when it comes to any of `offsets`."""
    shared, first = set(shared_branches(source, offsets)), min(offsets)
    for edge in graph_for(project, source).edges(source.path):
        start = edge.include.start
        if start <= first and source.is_live(edge.include) and shared.issuperset(source.branches.choices(start)):
            yield edge


@remembered
def _nested_inclusions(project: Project, source: Source) -> list[tuple[Source, Include]]:
    """Where the file may first be read inside a namespace, a class or `extern "C"`, however indirectly."""
    found, files, seen = [], [source], {source}
    for file in files:
        for includer, include in inclusions(project, file):
            if is_nested_at(project, includer, include.start):
                found += [] if _was_read(project, source, includer, include, set()) else [(includer, include)]
            elif includer not in seen:
                seen.add(includer)
                files.append(includer)
    return found


def _was_read(project: Project, header: Source, includer: Source, include: Include, seen: set[Source]) -> bool:
    """Whether a guard makes this inclusion of the header an empty one."""
    if not header.has_guard:
        return False
    files = [each.target for each in _sure_edges(project, includer, [include.start - 1]) if each.target]
    for path in files:
        if path == header.path:
            return True
        file = project.read(path)
        further = {edge.target for edge in _sure_edges(project, file, [len(file.raw)]) if edge.target}
        files += sorted(each for each in further.difference(files) if header.path in project.graph.closure(each))
    seen.add(includer)
    outer = [each for each in inclusions(project, includer) if each[0] not in seen]
    return bool(outer) and all(_was_read(project, header, *each, seen) for each in outer)
