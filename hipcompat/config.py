"""Reads `hipcompat.toml`, or `[tool.hipcompat]` in pyproject.toml."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hipcompat.errors import HipcompatError, unknown
from hipcompat.headers import HEADERS
from hipcompat.hip.versions import Version
from hipcompat.paths import is_repository, is_within, repository_of
from hipcompat.prefix import Prefix
from hipcompat.settings import Settings

_EXPECTED = {str: "a string", list: "a list of strings", bool: "true or false"}


def _rules(names: list[str], _: Path) -> tuple[str, ...]:
    from hipcompat.codemod.rules import rule_named

    return tuple(rule_named(name).name for name in names)


def _headers(names: list[str], _: Path) -> tuple[str, ...]:
    for name in names:
        if name not in HEADERS:
            raise unknown("header", name, HEADERS)
    return tuple(names)


def _paths(names: list[str], base: Path) -> tuple[Path, ...]:
    return tuple(base / name for name in names)


def _header_dir(name: str, base: Path) -> Path:
    """The file may come with an untrusted repository, so it cannot choose to write elsewhere."""
    project = os.path.realpath(repository_of(str(base)) or base)
    if not is_within(os.path.realpath(base / name), project):
        raise HipcompatError(f"header-dir {name} is outside the project, {project}")
    return base / name


# Each key's type, and how its value becomes the setting of the same name. Paths start at the file's folder.
KEYS: dict[str, tuple[type, Callable[[Any, Path], object]]] = {
    "select": (list, _rules),
    "ignore": (list, _rules),
    "min-hip": (str, lambda text, _: Version.parse(text)),
    "max-hip": (str, lambda text, _: Version.parse_upper(text)),
    "unsafe-fixes": (bool, lambda value, _: value),
    "exclude": (list, lambda patterns, _: tuple(patterns)),
    "force-exclude": (bool, lambda value, _: value),
    "include-dirs": (list, _paths),
    "defines": (list, lambda defines, _: tuple(defines)),
    "undefines": (list, lambda names, _: tuple(names)),
    "nvidia-only": (list, _paths),
    "hipified": (list, _paths),
    "rtc-sources": (list, _paths),
    "thorough": (bool, lambda value, _: value),
    "build-dir": (str, lambda name, base: base / name),
    "prefix": (str, lambda name, _: Prefix(name)),
    "header-dir": (str, _header_dir),
    "include-as": (str, lambda text, _: text),
    "no-include": (bool, lambda value, _: value),
    "vec-macro": (str, lambda name, _: name),
    "headers": (list, _headers),
    "chips": (str, lambda name, base: base / name),
}


@dataclass(frozen=True)
class Configuration:
    """The configuration files on disk. Each governs the folders below it, down to the next."""

    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Settings` that take the place of every file's."""
    _known: dict[str, Settings] = field(default_factory=dict, init=False, repr=False)

    def at(self, folder: str | Path = ".") -> Settings:
        """From the nearest file at or above `folder`, within its repository. The defaults if there is none."""
        folder = os.path.abspath(folder)
        if folder not in self._known:
            own, parent = _read(folder), os.path.dirname(folder)
            is_top = own or parent == folder or is_repository(folder)
            self._known[folder] = replace(own or Settings(), **self.overrides) if is_top else self.at(parent)
        return self._known[folder]


def _read(folder: str) -> Settings | None:
    for path in (f"{folder}/hipcompat.toml", f"{folder}/pyproject.toml"):
        try:
            if os.path.lexists(path) and (table := _table(Path(path))) is not None:
                return _settings(table, Path(path))
        except HipcompatError as error:
            raise HipcompatError(f"{os.path.relpath(path)}: {error}") from None
    return None


def _table(path: Path) -> dict[str, Any] | None:
    is_shared = path.name == "pyproject.toml"
    if not path.is_file():
        if is_shared:
            return None
        raise HipcompatError("not a regular file")
    try:
        content = path.read_bytes()
        if is_shared and b"hipcompat" not in content.replace(b"\0", b""):
            return None
        import tomllib

        document = tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise HipcompatError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise HipcompatError("TOML must be saved as UTF-8") from None
    except ValueError as error:
        raise HipcompatError(f"not valid TOML: {error}") from None
    tools = document.get("tool")
    table = (tools.get("hipcompat") if isinstance(tools, dict) else None) if is_shared else document
    if table is not None and not isinstance(table, dict):
        raise HipcompatError("tool.hipcompat must be a table")
    return table


def _settings(table: dict[str, Any], file: Path) -> Settings:
    values: dict[str, Any] = {"file": file, "exclude_base": file.parent}
    for key, value in table.items():
        if key in ("tool", "hipcompat"):
            raise HipcompatError("the keys stand at the top of this file; [tool.hipcompat] is for pyproject.toml")
        if key not in KEYS:
            raise unknown("key", key, KEYS)
        kind, convert = KEYS[key]
        if not isinstance(value, kind) or (
            isinstance(value, list) and not all(isinstance(item, str) for item in value)
        ):
            raise HipcompatError(
                f"{key} must be {_EXPECTED[kind]}" + (', such as "6.2"' if key.endswith("-hip") else "")
            )
        if isinstance(value, str | list) and "\0" in "".join(value):
            raise HipcompatError(f"{key} holds a NUL")
        values[key.replace("-", "_")] = convert(value, file.parent)
    return Settings(**values)
