"""Turns the paths that a user names into a project, and the files to check under each configuration."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hipcompat import disk
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.gitignore import covering
from hipcompat.codemod.project.tree import Tree
from hipcompat.errors import HipcompatError
from hipcompat.paths import ancestors, is_within, repository_of
from hipcompat.settings import Pattern, Settings


@dataclass(frozen=True)
class Group:
    """The named files that one configuration governs, by their real paths."""

    settings: Settings
    files: list[str]


@dataclass(frozen=True)
class Discovery:
    tree: Tree
    groups: list[Group]
    errors: dict[str, str]
    """What should have been checked and cannot be, each with the reason."""
    unchecked: list[tuple[str, str]]
    """What is absent from the checkout: each reason, with a path that it holds for."""
    settings_at: Callable[[str], Settings]
    is_in_scope: Callable[[str], bool]
    """Whether a run on the whole project would come to a path."""


def discover(paths: Sequence[str | Path], settings_at: Callable[[str], Settings]) -> Discovery:
    if not paths:
        raise HipcompatError("no path to check was given")
    for path in paths:
        try:
            os.lstat(path)
        except OSError as error:
            raise HipcompatError(f"{path}: {error.strerror}") from None
    tree = Tree(_project_root([os.path.abspath(path) for path in paths]))
    top = settings_at(tree.root)

    places = {_place(path): os.path.isdir(path) for path in paths}
    tree.named_folders += [place for place, is_folder in places.items() if is_folder]

    finder = _Finder(tree, settings_at)
    for place, is_folder in places.items():
        finder.add(place, is_folder)
    if not finder.files and not finder.errors and not finder.is_anything_forced_out:
        raise HipcompatError("no file to check: none is C, C++, HIP or a build file, or all are ignored or excluded")

    groups = {top.file: Group(top, [])}
    for file in sorted(finder.files.values()):
        settings = settings_at(file.rpartition("/")[0] or "/") if is_within(file, tree.root) else top
        groups.setdefault(settings.file, Group(settings, [])).files.append(file)
    return Discovery(tree, list(groups.values()), finder.errors, finder.unchecked, settings_at, finder.is_in_scope)


def configured_folders(folder: str, settings_at: Callable[[str], Settings], names: Sequence[str]) -> list[str]:
    """Those under `folder` that hold a file with one of the names, and that a run on `folder` would come to."""
    tree = Tree(_project_root([folder]))
    finder = _Finder(tree, settings_at)
    files = (path for name in names for path in tree.by_name.get(name, ()) if is_within(path, folder))
    return sorted(os.path.dirname(path) for path in files if finder.is_in_scope(path))


class _Finder:
    def __init__(self, tree: Tree, settings_at: Callable[[str], Settings]) -> None:
        self._tree, self._settings_at, self._excludes = tree, settings_at, _Excludes(tree.root, settings_at)
        self.files: dict[object, str] = {}
        """By identity, so that hard links count once."""
        self.errors: dict[str, str] = {}
        self.unchecked: list[tuple[str, str]] = []
        self.is_anything_forced_out = False

    def add(self, place: str, is_folder: bool) -> None:
        tree, is_wanted = self._tree, self._filter(place, is_folder)
        if not is_wanted:
            self.is_anything_forced_out = True
        elif not is_folder:
            if not disk.identity(tree.real(place)):
                self.errors[place] = "cannot be read: it is a link that leads to no file"
            elif _is_checkable(tree, place):
                self._add_file(tree.real(place))
        else:
            for file in filter(is_wanted, _files_under(tree, place)):
                # A link that was not named is followed only to a file that would be checked anyway.
                if (real := tree.real(file)) == file or (tree.owns(real) and is_wanted(real)):
                    self._add_file(real)
            listing = tree.listing
            inside = [path for path in (*listing.unlisted, *listing.absent) if _belongs(tree, place, path + "/")]
            self.errors |= {
                path: listing.unlisted[path] for path in inside if path in listing.unlisted and is_wanted(path + "/")
            }
            self.unchecked += [
                (listing.absent[path], path)
                for path in inside
                if path in listing.absent and is_wanted(path + "/" * os.path.isdir(path))
            ]

    def is_in_scope(self, path: str) -> bool:
        return _belongs(self._tree, self._tree.root, path) and self._excludes.spare(path)

    def _filter(self, place: str, is_folder: bool) -> Callable[[str], bool] | None:
        if not self._excludes.cover(place + "/" * is_folder):
            return self._excludes.spare
        if self._excludes.are_forced(place):
            return None
        # It was asked for by name. Only a configuration of its own can still leave out a part of it.
        has_own = is_folder and not exclusion(self._settings_at(place), self._tree.root)(place + "/")
        return _Excludes(place, self._settings_at).spare if has_own else lambda _: True

    def _add_file(self, real: str) -> None:
        if (key := disk.identity(real)) and not self._tree.is_hip_header(real):
            names = (real, self.files.get(key, real))
            self.files[key] = min(names, key=lambda name: (not is_within(name, self._tree.root), name))


def _is_checkable(tree: Tree, path: str) -> bool:
    """A named file counts whatever its extension, if it looks like code and is no document."""
    if kinds.is_code(path) or kinds.is_build_file(path):
        return True
    source = tree.read(tree.real(path))
    looks_like_code = source.path in tree.unreadable or re.search(
        rb"(?m)^[ \t]*#[ \t]*(?:include|if|define)|[;}][ \t\r]*$", source.raw
    )
    return bool(looks_like_code) and kinds.extension(path) not in (".md", ".rst", ".txt", ".json", ".py", ".html")


def exclusion(settings: Settings, root: str) -> Callable[[str], bool]:
    """Whether the patterns of `settings` match a path, which for a folder ends in a slash."""
    patterns = [*(Pattern(text, settings.exclude_bases) for text in settings.exclude), *settings.extend_exclude]
    return covering(patterns, root) if patterns else lambda _: False


class _Excludes:
    """Those of every configuration from the root down. One that lies in an excluded folder is never read."""

    def __init__(self, root: str, settings_at: Callable[[str], Settings]) -> None:
        self._root, self._settings_at = root, settings_at
        self._in_force = cache(self._gather)

    def cover(self, path: str) -> bool:
        in_force = self._in_force(path.rstrip("/").rpartition("/")[0])
        return path != self._root + "/" and any(test(path) for _, test in in_force)

    def spare(self, path: str) -> bool:
        return not self.cover(path)

    def are_forced(self, path: str) -> bool:
        return any(settings.force_exclude for settings, _ in self._in_force(os.path.dirname(path)))

    def _gather(self, folder: str) -> list[tuple[Settings, Callable[[str], bool]]]:
        if folder == self._root or not folder or not is_within(folder, self._root):
            top = self._settings_at(self._root)
            return [(top, exclusion(top, self._root))]
        outer = self._in_force(folder.rpartition("/")[0])
        if self.cover(folder + "/") or (settings := self._settings_at(folder)).file == outer[-1][0].file:
            return outer
        return [*outer, (settings, exclusion(settings, self._root))]


def _project_root(paths: list[str]) -> str:
    """The git work tree, else the working directory. If `paths` lie outside it, the same for where they are.

    It goes by their spelling, so that a link which leads out of a project does not widen it.
    """
    here = os.getcwd()
    shared = os.path.commonpath(paths)
    repository = repository_of(here)
    if repository and is_within(shared, repository):
        return repository
    if here != "/" and is_within(shared, here):
        return os.path.realpath(repository_of(shared) or here)
    folder = os.path.realpath(shared if os.path.isdir(shared) else os.path.dirname(shared))
    return repository_of(folder) or (here if here != "/" and is_within(folder, here) else folder)


def _place(path: str | Path) -> str:
    """With every link resolved, but for one that is the file itself."""
    if os.path.isdir(path):
        return os.path.realpath(path)
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _files_under(tree: Tree, folder: str) -> Iterator[str]:
    return (
        path
        for path in tree.listing.files
        if _belongs(tree, folder, path) and (kinds.is_code(path) or kinds.is_build_file(path))
    )


def _belongs(tree: Tree, folder: str, path: str) -> bool:
    """Whether `path` is under `folder`, with no submodule, build folder or virtual environment on the way."""
    return is_within(path, folder) and not (
        path.startswith(tree.foreign_folders)
        and any(f"{above}/" in tree.foreign_folders for above in ancestors(path) if len(above) > len(folder))
    )
