"""Reads compile_commands.json. Only the flags that say what code means are kept, so nothing in it can run."""

import glob
import json
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from hipcompat.errors import HipcompatError

NAME = "compile_commands.json"

_WITH_VALUE = re.compile(r"(-I|-isystem|-iquote|-idirafter|-include(?!-)|-D|-U|--include-directory=)(.*)", re.DOTALL)
_STANDARD = re.compile(r"--?std=(?:c|gnu)\+\+(\w\w)")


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
        try:
            words = shlex.split(self.line) if isinstance(self.line, str) else self.line
        except ValueError as error:
            raise HipcompatError(f"a command in {NAME} cannot be split into words: {error}") from None
        include_dirs, forced_includes, standard = [], [], None
        defines: dict[str, str] = {}
        remaining = (word for word in words[1:] if word not in ("-Xclang", "-Xpreprocessor", "-Xcompiler"))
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
                    include_dirs.append(os.path.realpath(os.path.join(self.directory, value)))
        folders = [self.directory, *include_dirs]
        found_includes = [path for name in forced_includes if (path := _search(name, folders))]
        return Flags(tuple(include_dirs), tuple(defines.values()), tuple(found_includes), standard, origin)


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
    try:
        for entry in json.loads(Path(path).read_bytes()):
            directory = os.path.join(os.path.dirname(os.path.abspath(path)), entry["directory"])
            line = entry.get("arguments") or entry["command"]
            command = Command(directory, line if isinstance(line, str) else list(map(str, line)))
            commands.setdefault(os.path.realpath(os.path.join(directory, entry["file"])), command)
    except (OSError, ValueError, TypeError, KeyError) as error:
        cause = f"an entry has no {error}" if isinstance(error, KeyError) else error
        raise HipcompatError(f"{path} is not a compilation database: {cause}") from None
    return commands
