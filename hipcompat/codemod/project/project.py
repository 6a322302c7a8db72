"""A project as the rules and the analysis see it."""

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar, TypeVarTuple

from hipcompat.codemod.project.flags import Flags
from hipcompat.codemod.project.graph import Graph, shared_depth
from hipcompat.codemod.project.tree import Tree
from hipcompat.codemod.source.directives import Macro
from hipcompat.codemod.source.file import Source
from hipcompat.errors import HipcompatError
from hipcompat.settings import Settings

if TYPE_CHECKING:
    from hipcompat.codemod.project.database import Database

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


@dataclass(eq=False)
class Project:
    tree: Tree
    settings: Settings
    memory: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for folder in self.settings.include_dirs:
            if not folder.is_dir():
                raise HipcompatError(f"include folder {folder} does not exist")
        if self.settings.build_dir:
            self.database  # noqa: B018 - a bad -p is an error even when nothing needs parsing

    @cached_property
    def graph(self) -> Graph:
        """The includes as they resolve for the project as a whole."""
        given = tuple(map(os.path.realpath, self.settings.include_dirs))
        return Graph(self.tree, given)

    @cached_property
    def database(self) -> "Database":
        from hipcompat.codemod.project import database

        return database.read(self.tree.root, self.settings.build_dir)

    def read(self, path: str) -> Source:
        return self.tree.read(path)


def remembered(function: Callable[[Project, *Arguments], Result]) -> Callable[[Project, *Arguments], Result]:
    """`functools.cache` that lasts for one run, so that no answer outlives the files that it came from."""

    @wraps(function)
    def recall(project: Project, *arguments: *Arguments) -> Result:
        key = (function, *arguments)
        if key not in project.memory:
            project.memory[key] = function(project, *arguments)
        return project.memory[key]  # type: ignore[no-any-return]

    return recall


@remembered
def flags_for(project: Project, path: str) -> Flags:
    """A header takes the flags of the nearest compiled file that includes it."""
    database = project.database
    for flags in database.flags(path):
        return replace(flags, forced_includes=tuple(filter(os.path.isabs, flags.forced_includes)))
    compiled = project.graph.includers(path).intersection(database.files) if database.files else set()
    for includer in sorted(filter(database.flags, compiled), key=lambda other: (-shared_depth(other, path), other)):
        if path in graph_for(project, includer).closure(includer):
            flags = flags_for(project, includer)
            return replace(flags, origin=f"{flags.origin}, as for {os.path.relpath(includer)}")
    return Flags()


def graph_for(project: Project, path: str) -> Graph:
    """The includes as they resolve when `path` is compiled."""
    flags = flags_for(project, path)
    return _graph_with(project, flags.quote_dirs + flags.include_dirs)


@remembered
def _graph_with(project: Project, include_dirs: tuple[str, ...]) -> Graph:
    return Graph(project.tree, project.graph.include_dirs + include_dirs) if include_dirs else project.graph


@remembered
def definitions(project: Project, source: Source, name: bytes) -> list[tuple[Source, Macro]]:
    """Every `#define` of `name` in the file or its includes."""
    defining = macro_index(project, source).get(name, ())
    return [(other, macro) for other in defining for macro in other.macros.get(name, ())]


@remembered
def macro_index(project: Project, source: Source) -> dict[bytes, list[Source]]:
    index: dict[bytes, list[Source]] = {}
    for other in project.graph.sources(source.path):
        for name in other.macro_names:
            index.setdefault(name, []).append(other)
    return index


@remembered
def uses(project: Project, source: Source, name: bytes) -> list[tuple[Source, int]]:
    """Each place that can refer to a name which `source` declares, the declaration included."""
    compiled_with = {source.path} | project.graph.includers(source.path)
    visible = frozenset().union(*map(project.graph.closure, compiled_with))
    return [(other, offset) for other in map(project.read, sorted(visible)) for offset in other.find(name)]
