"""Decides which files get an `#include`, so that a header arrives wherever a fix needs it, and only once."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from hipcompat.codemod.fixing.insertion import insertion_point, shared_branches
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, graph_for
from hipcompat.codemod.source.directives import Include
from hipcompat.codemod.source.file import Source


@dataclass
class Delivery:
    """How one header gets to the files that need it."""

    project: Project
    is_header: Callable[[Edge], bool]
    is_editable: Callable[[Source], bool]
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
            elif not self._is_nested(source, set()):
                self._add(source, offsets)
            elif source not in self.relies_on:
                self.relies_on[source] = set()
                for includer, include in self._inclusions(source):
                    self.relies_on[source].add(includer)
                    waiting.setdefault(includer, []).append(include.start)
                queue = sorted(waiting, key=self._depth, reverse=True)

    def _add(self, source: Source, offsets: list[int]) -> None:
        if self.is_editable(source):
            self.added.setdefault(source, []).extend(offsets)
            self._carriers.clear()
        else:
            name = os.path.relpath(source.path)
            self.obstacles[source] = f"its #include belongs in {name}; name that file too"

    def _depth(self, source: Source) -> tuple[int, str]:
        return len(self.project.graph.closure(source.path)), source.path

    def _arrives(self, source: Source, offsets: list[int]) -> set[Source] | None:
        """The edited files that bring the header in before `offsets`. None if nothing is sure to."""
        graph = graph_for(self.project, source.path)
        shared, first = shared_branches(source, offsets), min(offsets)
        for edge in graph.edges(source.path):
            start = edge.include.start
            if start < first and source.is_live(edge.include) and set(source.branches.choices(start)) <= set(shared):
                if self.is_header(edge):
                    return set()
                target = edge.target if graph.is_certain(source.path, edge) else None
                if not target or source.path in graph.closure(target):
                    continue
                if (carriers := self._carries(self.project.read(target))) is not None:
                    return carriers
        return None

    def _carries(self, source: Source) -> set[Source] | None:
        if source not in self._carriers:
            self._carriers[source] = None
            if source in self.added and not source.branches.choices(insertion_point(source, self.added[source])):
                self._carriers[source] = {source}
            elif source.includes:
                self._carriers[source] = self._arrives(source, [len(source.raw)])
        return self._carriers[source]

    def _inclusions(self, source: Source) -> list[tuple[Source, Include]]:
        graph = self.project.graph
        return [
            (includer, edge.include)
            for includer in map(self.project.read, sorted(graph.direct_includers(source.path)))
            for edge in graph.edges(includer.path)
            if edge.target == source.path and includer is not source and includer.is_live(edge.include)
        ]

    def _is_nested(self, source: Source, seen: set[Source]) -> bool:
        """Whether some file includes it inside a namespace, class or function, where a header must not land."""
        seen.add(source)
        return any(
            any(scope.kind != "linkage" for scope in includer.scopes.around(include.start))
            or (includer not in seen and self._is_nested(includer, seen))
            for includer, include in self._inclusions(source)
        )
