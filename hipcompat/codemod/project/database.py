"""Reads compile_commands.json. Only the flags that say what code means are kept, so nothing in it can run."""

import glob
import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hipcompat.errors import HipcompatError
from hipcompat.patterns import regex

NAME = "compile_commands.json"

_WITH_VALUE = regex(r"(-I|-isystem|-iquote|-idirafter|-include(?!-)|-D|-U)=?(.*)", re.DOTALL)
_LONG_FORMS = {"--include-directory": "-I", "--include": "-include", "--define-macro": "-D", "--undefine-macro": "-U"}
_SEARCH_ORDER = ("-iquote", "-I", "-isystem", "-idirafter")
_PASSES_ON = ("-Xclang", "-Xpreprocessor", "-Xcompiler")
_STANDARD = regex(r"--?std=(?:c|gnu)\+\+(\w\w)")


@dataclass(frozen=True)
class Flags:
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    forced_includes: tuple[str, ...] = ()
    standard: str | None = None
    origin: str = "inferred from its includes"


@dataclass(frozen=True)
class Command:
    directory: str
    line: str | list[str]

    def flags(self, origin: str) -> Flags:
        searched: dict[str, list[str]] = {option: [] for option in _SEARCH_ORDER}
        forced_includes, standard = [], None
        defines: dict[str, str] = {}
        remaining = self._words()
        for word in remaining:
            if found := _STANDARD.fullmatch(word):
                standard = found[1]
            elif found := _WITH_VALUE.fullmatch(word):
                option, value = found[1], found[2] or next(remaining, "")
                if option == "-D":
                    defines[value.partition("=")[0]] = value
                elif option == "-U":
                    defines.pop(value, None)
                elif option == "-include":
                    forced_includes.append(value)
                else:
                    searched[option].append(os.path.realpath(os.path.join(self.directory, value)))
        include_dirs = [folder for folders in searched.values() for folder in folders]
        folders = [self.directory, *include_dirs]
        found_includes = [path for name in forced_includes if (path := _search(name, folders))]
        return Flags(tuple(include_dirs), tuple(defines.values()), tuple(found_includes), standard, origin)

    def _words(self) -> Iterator[str]:
        """The compiler's arguments, each in its short form."""
        try:
            words = shlex.split(self.line) if isinstance(self.line, str) else self.line
        except ValueError as error:
            raise HipcompatError(f"a command in {NAME} cannot be split into words ({error}): {self.line}") from None
        for word in words[1:]:
            option, _, value = word.partition("=")
            if word.startswith("-Wp,"):
                yield from word.split(",")[1:]
            elif option in _LONG_FORMS:
                yield _LONG_FORMS[option] + value
            elif word not in _PASSES_ON:
                yield word


def _search(name: str, folders: list[str]) -> str | None:
    return next(
        (os.path.realpath(path) for folder in folders if os.path.isfile(path := os.path.join(folder, name))), None
    )


def locate(root: str, build_dir: Path | None) -> str | None:
    if build_dir is not None:
        path = str(build_dir if build_dir.is_file() else build_dir / NAME)
        if not os.path.isfile(path):
            raise HipcompatError(f"{build_dir} has no {NAME}: configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        return path
    found = (
        path for folder in ("", "*build*/", "build/*/") for path in sorted(glob.glob(folder + NAME, root_dir=root))
    )
    return next((path for name in found if os.path.isfile(path := os.path.join(root, name))), None)


def load(path: str) -> dict[str, Command]:
    """Each compiled file's first command."""
    commands: dict[str, Command] = {}
    home = os.path.dirname(os.path.abspath(path))
    try:
        for number, entry in enumerate(_entries(Path(path).read_bytes()), 1):
            match entry:
                case {"directory": str(directory), "file": str(file), "arguments": list(words)} if words:
                    command = Command(os.path.join(home, directory), list(map(str, words)))
                case {"directory": str(directory), "file": str(file), "command": str(line)}:
                    command = Command(os.path.join(home, directory), line)
                case _:
                    raise ValueError(f'entry {number} needs "directory", "file", and "arguments" or "command"')
            if "\0" in "".join(command.line):
                raise ValueError(f"entry {number} holds a NUL")
            commands.setdefault(os.path.realpath(os.path.join(command.directory, file)), command)
    except OSError as error:
        raise HipcompatError(f"{os.path.relpath(path)} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise HipcompatError(
            f"{os.path.relpath(path)} is not a compilation database: {error}. Generate it again, or delete it"
        ) from None
    return commands


def _entries(content: bytes) -> list[object]:
    """As clang reads them: a path need not be UTF-8, and fragments from `clang -MJ` leave a last comma."""
    text = content.decode(json.detect_encoding(content), "surrogateescape")
    entries = json.loads(re.sub(r"\},\s*\]\s*\Z", "}]", text))
    if not isinstance(entries, list):
        raise ValueError("it must be a list")
    return entries
