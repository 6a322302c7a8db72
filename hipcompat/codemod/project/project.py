"""A project as the rules and the analysis see it."""

import os
from collections.abc import Callable, Hashable, Set
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, TypeVarTuple

from hipcompat import disk
from hipcompat.cache import Cache
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.graph import Graph
from hipcompat.codemod.project.tree import Tree
from hipcompat.codemod.source.directives import Macro
from hipcompat.codemod.source.file import Source
from hipcompat.errors import HipcompatError
from hipcompat.paths import is_within
from hipcompat.settings import Settings

if TYPE_CHECKING:
    from hipcompat.codemod.project.database import Database

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")
_UNKNOWN: Any = object()


@dataclass(eq=False)
class Project:
    tree: Tree
    settings: Settings
    named: frozenset[str] = frozenset()
    """The files to check. Only these are reported or edited."""
    cleanup: ExitStack = field(default_factory=ExitStack, repr=False)
    """Closed when the run ends."""
    memory: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        settings = self.settings
        for folder in settings.include_dirs:
            if not folder.is_dir():
                raise HipcompatError(f"include folder {folder} does not exist")
        for path in (*settings.nvidia_only, *settings.hipified, *settings.rtc_sources):
            if not path.exists():
                raise HipcompatError(f"{os.path.relpath(path)}, which the settings name, does not exist")
        if settings.build_dir:
            self.database  # noqa: B018 - a bad -p is an error even when nothing needs parsing

    @cached_property
    def graph(self) -> Graph:
        """The includes as they resolve for the project as a whole."""
        return Graph(self.tree, tuple(map(disk.real, self.settings.include_dirs)))

    @cached_property
    def database(self) -> "Database":
        from hipcompat.codemod.project import database

        return database.read(self.tree.root, self.settings.build_dir)

    @cached_property
    def cache(self) -> Cache | None:
        return None if self.settings.no_cache else Cache.of_user()

    def read(self, path: str) -> Source:
        return self.tree.read(path)


def remembered(function: Callable[[Project, *Arguments], Result]) -> Callable[[Project, *Arguments], Result]:
    """`functools.cache` that lasts for one run, so that no answer outlives the files that it came from."""

    @wraps(function)
    def recall(project: Project, *arguments: *Arguments) -> Result:
        key = (function, *arguments)
        if (result := project.memory.get(key, _UNKNOWN)) is _UNKNOWN:
            result = project.memory[key] = function(project, *arguments)
        return result  # type: ignore[no-any-return]

    return recall


def is_listed(source: Source, paths: tuple[Path, ...]) -> bool:
    """Whether a setting that takes files and folders covers the file."""
    return any(is_within(source.path, disk.real(path)) for path in paths)


def is_private(project: Project, source: Source) -> bool:
    """Whether the project's users cannot be expected to include it."""
    return kinds.is_source(source.path) or "/src/" in source.path.removeprefix(project.tree.root)


@remembered
def definitions(project: Project, source: Source, name: bytes) -> list[tuple[Source, Macro]]:
    """Every `#define` of `name` in the file or its includes."""
    closure = project.graph.closure(source.path)
    defining = map(project.read, sorted(closure & project.graph.defining.get(name, set())))
    return [(other, macro) for other in defining for macro in other.macros.get(name, ())]


@remembered
def code_files(project: Project) -> list[Source]:
    """All of the project's, named or not."""
    return [project.read(path) for path in project.tree.listing.files if kinds.is_code(path)]


@remembered
def templates_of(project: Project) -> list[Source]:
    """Such as `config.h.in`."""
    return [
        project.read(path) for path in project.tree.listing.files if kinds.is_template(path) and kinds.is_code(path)
    ]


@remembered
def python_files(project: Project) -> list[Source]:
    paths = (path for path in project.tree.listing.files if path.endswith(".py"))
    return [project.read(path) for path in paths if not path.startswith(project.tree.foreign_folders)]


@remembered
def compiled_with(project: Project, source: Source) -> list[Source]:
    """Every file that shares a translation unit with this one."""
    mains = {source.path} | project.graph.includers(source.path)
    return [project.read(path) for path in sorted(project.graph.spread(mains))]


@remembered
def uses(project: Project, source: Source, name: bytes) -> list[tuple[Source, int]]:
    """Each place that can refer to a name which `source` declares, the declaration included."""
    return [(other, offset) for other in compiled_with(project, source) for offset in other.find(name)]


def any_file(
    project: Project, paths: Set[str], test: Callable[[Project, Source, *Arguments], bool], *arguments: *Arguments
) -> bool:
    """`any`, with each file tested once a run. Translation units share most files, so this is mostly set operations."""
    passed, failed = project.memory.setdefault((any_file, test, *arguments), (set(), set()))
    for path in paths - failed if passed.isdisjoint(paths) else ():
        if test(project, file := project.read(path), *arguments) and not file.is_generated:
            passed.add(path)
            break
        failed.add(path)
    return not passed.isdisjoint(paths)


def reads(project: Project, main: Source, test: Callable[[Project, Source], bool]) -> bool:
    """Whether the test holds for the file, or for any that it can include."""
    return any_file(project, project.graph.closure(main.path), test)
