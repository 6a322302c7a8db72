"""Finds and reads compile_commands.json: which files are compiled, and how."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from glob import escape
from pathlib import Path

from hipcompat import disk
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.commands import Command, decode, read_command, search
from hipcompat.codemod.project.flags import Flags
from hipcompat.errors import HipcompatError
from hipcompat.paths import ancestors, is_within
from hipcompat.patterns import regex

NAME = "compile_commands.json"

_INCLUDE = regex(r'#[ \t]*include[ \t]*["<]([^">\n]+)[">]')
_COMMENT = regex(r"(?s)//[^\n]*|/\*.*?\*/")
_UNITY_NAME = regex(r"(?i)(?<![a-z])(unity|unified|jumbo)")
_HEAD = 4096  # bytes in which a unity file shows what it is
_SLACK = 2  # seconds between files that one checkout or one configure run wrote


@dataclass(eq=False)
class Database:
    root: str
    paths: tuple[str, ...] = ()
    """The file that was read, then those that were passed over."""
    entries: tuple[Command, ...] = ()
    _flags: dict[str, tuple[Flags, ...]] = field(default_factory=dict)
    _problems: dict[str, str] = field(default_factory=dict)
    _real: Callable[[str], str] = field(default_factory=lambda: cache(disk.real))

    @property
    def files(self) -> Collection[str]:
        """The real path of each file that is compiled, by itself or as part of a unity file."""
        return self._commands.keys()

    def flags(self, path: str) -> tuple[Flags, ...]:
        """Each distinct way in which a file is compiled, in the order of its entries, and host before device."""
        if path not in self._flags:
            ways = (flags for command in self._commands.get(path, ()) for flags in self._read(command))
            self._flags[path] = tuple(dict.fromkeys(ways))
        return self._flags[path]

    def notes(self) -> list[str]:
        """Sentences for the summary. Ask last: a fault in a command is known only once its flags were asked for."""
        if not self.paths:
            return []
        chosen, *others = map(os.path.relpath, self.paths)
        notes = [f"Flags come from {chosen}, not {' or '.join(others)}: choose another with -p."] if others else []
        own = [path for path in self.files if is_within(path, self.root)]
        if not own:
            notes.append(f"{chosen} names no file of this project, so its flags went unused.")
        elif reason := _staleness(self.paths[0], self.root, own):
            notes.append(f"{chosen} is stale, as {reason}: generate it again.")
        if self._problems:
            file, problem = min(self._problems.items())
            more = f" and {len(self._problems) - 1} more" if len(self._problems) > 1 else ""
            notes.append(f"{chosen} gives only some of the flags for {os.path.relpath(file)}{more}: {problem}.")
        return notes

    @cached_property
    def _commands(self) -> dict[str, list[Command]]:
        commands: dict[str, list[Command]] = {}
        for command in self.entries:
            for path in (command.file, *self._unity_members(command)):
                commands.setdefault(path, []).append(command)
        return commands

    def _unity_members(self, command: Command) -> Iterator[str]:
        if names := _unity_includes(command.file):
            given = [folder for flags in self._read(command) for folder in flags.quote_dirs + flags.include_dirs]
            yield from filter(None, (search(name, [os.path.dirname(command.file), *given]) for name in names))

    def _read(self, command: Command) -> list[Flags]:
        ways, problems = read_command(command, self._real)
        if problems:
            self._problems.setdefault(command.file, problems[0])
        return ways


def read(root: str, build_dir: Path | None) -> Database:
    """The database that `-p` names, or else the project's own. It is empty if there is none."""
    paths = _locate(root, build_dir)
    if not paths:
        return Database(root)
    shown = os.path.relpath(paths[0])
    try:
        return Database(root, paths, tuple(_entries(paths[0])))
    except OSError as error:
        raise HipcompatError(f"{shown} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise HipcompatError(
            f"{shown} is not a compilation database: {error}. Generate it again, or delete it"
        ) from None


def _locate(root: str, build_dir: Path | None) -> tuple[str, ...]:
    if build_dir is not None:
        path = os.path.abspath(build_dir if build_dir.is_file() else build_dir / NAME)
        if not disk.is_file(path):
            raise HipcompatError(f"{build_dir} has no {NAME}: configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        return (path,)
    names = (
        name
        for folder in ("", "*build*/", "build/*/", "out/", "out/*/", "out/*/*/")
        for name in disk.matching(f"{escape(root)}/{folder}{NAME}")
    )
    # The one in the root is often a link to one of the others.
    return tuple(dict.fromkeys(filter(None, (search(name, [root]) for name in names))))


def _entries(path: str) -> Iterator[Command]:
    # Fragments from `clang -MJ` leave a last comma.
    entries = json.loads(re.sub(r"\},\s*\]\s*\Z", "}]", decode(disk.read(path))))
    if not isinstance(entries, list):
        raise ValueError("it must be a list")
    home, real_folder = os.path.dirname(path), cache(disk.real)
    for number, entry in enumerate(entries, 1):
        match entry:
            case {"directory": str(directory), "file": str(file), "arguments": list(words)} if words:
                line: str | tuple[str, ...] = tuple(map(str, words))
            case {"directory": str(directory), "file": str(file), "command": str(text)}:
                line = text
            case _:
                raise ValueError(f'entry {number} needs "directory", "file", and "arguments" or "command"')
        directory = os.path.join(home, directory)
        folder, name = os.path.split(os.path.join(directory, file))
        file = os.path.join(real_folder(folder), name)
        yield Command(directory, disk.real(file) if disk.is_link(file) else file, line)


def _unity_includes(path: str) -> list[str]:
    """The sources that a file gathers, if it is named as a unity file or holds nothing but includes."""
    try:
        if not disk.is_file(path):
            return []
        disk.stamp(path)  # mostly just its head is read
        with open(path, "rb", buffering=0) as file:
            text = os.fsdecode(head := file.read(_HEAD))
            is_named = _UNITY_NAME.search(os.path.basename(path))
            if not is_named and not any(map(kinds.is_source, _INCLUDE.findall(text))):
                return []
            text = _COMMENT.sub("", os.fsdecode(head + file.read()))
    except OSError:
        return []  # the scan says so, if it is one of the project's
    is_unity = is_named or not _INCLUDE.sub("", text).strip()
    return list(filter(kinds.is_source, _INCLUDE.findall(text))) if is_unity else []


def _staleness(database: str, root: str, files: list[str]) -> str | None:
    home = os.path.dirname(disk.real(database))
    # A file in the build folder may be one that the build has yet to generate.
    sources = [path for path in files if is_within(root, home) or not is_within(path, home)]
    if gone := sorted(path for path in sources if not disk.exists(path)):
        return f"{os.path.relpath(gone[0])} no longer exists"
    folders = {above for folder in set(map(os.path.dirname, sources)) for above in ancestors(folder)}
    # CMake writes its makefiles after the database, and other people's have no part in it.
    is_cmake = disk.exists(os.path.join(home, "CMakeCache.txt"))
    names = ["CMakeLists.txt"] if is_cmake else ["CMakeLists.txt", "meson.build", "GNUmakefile", "Makefile"]
    build_files = [os.path.join(folder, name) for folder in folders if is_within(folder, root) for name in names]
    build_files += disk.matching(f"{escape(root)}/cmake/*.cmake")
    newest = max(filter(disk.is_file, build_files), key=disk.modified, default=database)
    if disk.modified(newest) > disk.modified(database) + _SLACK:
        return f"{os.path.relpath(newest)} is newer"
    return None
