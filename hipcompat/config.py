"""Reads `hipcompat.toml`, or `[tool.hipcompat]` in pyproject.toml."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hipcompat.errors import HipcompatError, unknown
from hipcompat.prefix import Prefix
from hipcompat.project.listing import ancestors, is_repository
from hipcompat.settings import Settings, Version

_EXPECTED = {str: "a string", list: "a list of strings", bool: "true or false"}

# Each key's type, and how its value becomes the setting of the same name. Paths start at the file's folder.
KEYS: dict[str, tuple[type, Callable[[Any, Path], object]]] = {
    "select": (list, lambda names, _: tuple(names)),
    "ignore": (list, lambda names, _: tuple(names)),
    "min-hip": (str, lambda text, _: Version.parse(text)),
    "unsafe-fixes": (bool, lambda value, _: value),
    "exclude": (list, lambda patterns, _: tuple(patterns)),
    "force-exclude": (bool, lambda value, _: value),
    "include-dirs": (list, lambda names, base: tuple(base / name for name in names)),
    "defines": (list, lambda defines, _: tuple(defines)),
    "build-dir": (str, lambda name, base: base / name),
    "prefix": (str, lambda name, _: Prefix(name)),
    "header-dir": (str, lambda name, base: base / name),
    "include-as": (str, lambda text, _: text),
    "no-include": (bool, lambda value, _: value),
    "vec-macro": (str, lambda name, _: name),
    "headers": (list, lambda names, _: tuple(names)),
    "chips": (str, lambda name, base: base / name),
}


def load_settings(start: str | Path = ".") -> Settings:
    """From the nearest configuration at or above `start`, within its repository. The defaults if there is none."""
    for folder in ancestors(os.path.abspath(start)):
        for path in (Path(folder, "hipcompat.toml"), Path(folder, "pyproject.toml")):
            try:
                table = _table(path) if path.is_file() else None
                if table is not None:
                    return _settings(table, path.parent)
            except HipcompatError as error:
                raise HipcompatError(f"{os.path.relpath(path)}: {error}") from None
        if is_repository(folder):
            break
    return Settings()


def _table(path: Path) -> dict[str, Any] | None:
    try:
        content = path.read_bytes()
        is_shared = path.name == "pyproject.toml"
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


def _settings(table: dict[str, Any], base: Path) -> Settings:
    values: dict[str, Any] = {"base": base}
    for key, value in table.items():
        if key == "tool":
            raise HipcompatError("the keys stand at the top of this file; [tool.hipcompat] is for pyproject.toml")
        if key not in KEYS:
            raise unknown("key", key, KEYS)
        kind, convert = KEYS[key]
        if not isinstance(value, kind) or (
            isinstance(value, list) and not all(isinstance(item, str) for item in value)
        ):
            raise HipcompatError(f"{key} must be {_EXPECTED[kind]}" + (', such as "6.2"' if key == "min-hip" else ""))
        values[key.replace("-", "_")] = convert(value, base)
    return Settings(**values)
