"""Reads `hipcompat.toml`, or `[tool.hipcompat]` in pyproject.toml."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from hipcompat import disk
from hipcompat.errors import HipcompatError, unknown
from hipcompat.headers import HEADERS
from hipcompat.paths import is_repository, is_within, repository_of
from hipcompat.settings import Bases, Pattern, Settings, converted, layered

FILE_NAMES = ("hipcompat.toml", "pyproject.toml")
_EXPECTED = {str: "a string", list: "a list of strings", bool: "true or false", dict: "a table of lists of rules"}
_PLACEMENT = ("header_dir", "include_as", "no_include", "headers", "chips")
_NAMING = ("prefix", "vec_macro")

Values = dict[str, Any]


class _Origin(NamedTuple):
    folder: Path
    """Where paths start."""
    bases: Bases


def _as_is(value: object, _: _Origin) -> object:
    return value


def _rules(names: list[str], _: _Origin) -> list[str]:
    from hipcompat.codemod.rules import rule_named

    return [name if name == "ALL" else rule_named(name).name for name in names]


def _per_file(table: dict[str, list[str]], origin: _Origin) -> dict[Pattern, list[str]]:
    return {Pattern(pattern, origin.bases): _rules(names, origin) for pattern, names in table.items()}


def _headers(names: list[str], _: _Origin) -> list[str]:
    for name in names:
        if name not in HEADERS:
            raise unknown("header", name, HEADERS)
    return names


def _path(name: str, origin: _Origin) -> Path:
    return origin.folder / name


def _paths(names: list[str], origin: _Origin) -> list[Path]:
    return [origin.folder / name for name in names]


def _path_to_write(name: str, origin: _Origin) -> Path:
    """The file may come with an untrusted repository, so it cannot choose to write elsewhere."""
    project = os.path.realpath(repository_of(os.path.abspath(origin.folder)) or origin.folder)
    if not is_within(os.path.realpath(origin.folder / name), project):
        raise HipcompatError(f"{name} is outside the project, {project}")
    return origin.folder / name


# Each key's type, and how its value becomes the setting of the same name.
KEYS: dict[str, tuple[type, Callable[[Any, _Origin], object]]] = {
    "extend": (str, _path),
    "select": (list, _rules),
    "extend-select": (list, _rules),
    "ignore": (list, _rules),
    "extend-ignore": (list, _rules),
    "per-file-ignores": (dict, _per_file),
    "extend-per-file-ignores": (dict, _per_file),
    "min-hip": (str, _as_is),
    "max-hip": (str, _as_is),
    "unsafe-fixes": (bool, _as_is),
    "strict": (bool, _as_is),
    "baseline": (str, _path_to_write),
    "exclude": (list, _as_is),
    "extend-exclude": (list, lambda patterns, origin: [Pattern(each, origin.bases) for each in patterns]),
    "force-exclude": (bool, _as_is),
    "include-dirs": (list, _paths),
    "defines": (list, _as_is),
    "undefines": (list, _as_is),
    "nvidia-only": (list, _paths),
    "hipified": (list, _paths),
    "rtc-sources": (list, _paths),
    "thorough": (bool, _as_is),
    "build-dir": (str, _path),
    "prefix": (str, _as_is),
    "header-dir": (str, _path_to_write),
    "include-as": (str, _as_is),
    "no-include": (bool, _as_is),
    "vec-macro": (str, _as_is),
    "headers": (list, _headers),
    "chips": (str, _path),
}


class Configuration:
    """The configuration files on disk. Each governs the folders below it, down to the next.

    Settings given here, as a mapping or as keywords, take the place of every file's. With `file` that one file governs
    all folders, and with `isolated` none does.
    """

    def __init__(
        self,
        overrides: Mapping[str, object] | None = None,
        *,
        file: str | Path | None = None,
        isolated: bool = False,
        **keywords: object,
    ) -> None:
        if file is not None and isolated:
            raise HipcompatError("a configuration file and isolated contradict each other: drop one")
        self.overrides, self.isolated = converted({**(overrides or {}), **keywords}), isolated
        self.file: Path | None = converted({"file": file})["file"]
        self._values: dict[str, Values] = {}
        self._settings: dict[Path | None, Settings] = {}

    def at(self, folder: str | Path = ".") -> Settings:
        """From the nearest file at or above `folder`, within its repository. The defaults if there is none."""
        values = self._values_at("" if self.file is not None or self.isolated else os.path.abspath(folder))
        if (file := values.get("file")) not in self._settings:
            self._settings[file] = Settings(**layered(values, self.overrides), notes=self._set_aside(values))
        return self._settings[file]

    def _values_at(self, folder: str) -> Values:
        if folder not in self._values:
            self._values[folder] = self._find(folder) if folder else self._given()
        return self._values[folder]

    def _given(self) -> Values:
        if self.file is None:
            return {}
        path = Path(os.path.abspath(self.file))
        return _load(path, _required_table(path), None, ()) | {"file": path}

    def _find(self, folder: str) -> Values:
        def above() -> Values:
            parent = os.path.dirname(folder)
            return {} if parent == folder or is_repository(folder) else self._values_at(parent)

        for name in FILE_NAMES:
            if os.path.lexists(f"{folder}/{name}") and (table := _table(path := Path(folder, name))) is not None:
                own = _load(path, table, path.parent, ()) | {"file": path, "home": path.parent}
                return _under(above(), own, table)
        return above()

    def _set_aside(self, values: Values) -> Iterator[str]:
        for key in ("exclude", "ignore"):
            if lost := [each for each in values.get(key, ()) if each not in self.overrides.get(key, [each])]:
                yield (
                    f"--{key} took the place of `{key}` in {os.path.relpath(values['file'])}, which has"
                    f" {', '.join(lost)}. To add to that list, use --extend-{key}."
                )


def settings_from(given: object, overrides: Mapping[str, object]) -> Callable[[str], Settings]:
    """The settings for each folder, from what `check` was given."""
    if isinstance(given, Settings):
        settings = Settings(**layered(vars(given), converted(overrides)))
        return lambda _: settings
    if given is None:
        return Configuration(overrides).at
    if not isinstance(given, Configuration):
        raise HipcompatError(f"settings must be a Settings or a Configuration, not {given!r}")
    return Configuration(given.overrides | converted(overrides), file=given.file, isolated=given.isolated).at


def inline(text: str) -> Values:
    """The settings in a line of TOML, with paths that start at the working directory."""
    with _blaming(text):
        values = _values(_parsed(text.encode(errors="surrogateescape")), _Origin(Path(), (None,)))
        if "extend" in values:
            raise HipcompatError("only a file can extend another")
        return values


def _under(parent: Values, own: Values, table: Values) -> Values:
    """A nested file is part of the project above it, unless it has a prefix of its own."""
    carried = ["baseline"]
    if "prefix" not in table and ("extend" in table or any(name in parent for name in (*_NAMING, *_PLACEMENT))):
        carried += _NAMING
        is_placed_itself = any(key in table for key in ("header-dir", "include-as", "no-include"))
        if "home" in parent and own.get("prefix") in (None, parent.get("prefix")) and not is_placed_itself:
            carried += _PLACEMENT
            own = own | {"home": parent["home"]}
    return {name: parent[name] for name in carried if name in parent} | own


def _load(path: Path, table: Values, user: Path | None, chain: tuple[str, ...]) -> Values:
    """`user` is the folder that the file is read for. The patterns of a file that lies elsewhere start there too."""
    is_above = is_within(os.path.abspath(user or "."), str(path.parent))
    with _blaming(os.path.relpath(path)):
        values = _values(table, _Origin(path.parent, (path.parent,) if is_above else (path.parent, user)))
        below = {}
        if "extend" in values:
            extended, chain = Path(os.path.abspath(values.pop("extend"))), (*chain, os.path.realpath(path))
            if os.path.realpath(extended) in chain:
                raise HipcompatError(f"extend leads in a circle, back to {os.path.relpath(extended)}")
            below = _load(extended, _required_table(extended), user, chain)
            if "select" not in values:  # as in ruff, a file ignores what it extends does, and more
                values["extend_ignore"] = (*values.pop("ignore", ()), *values.get("extend_ignore", ()))
        values = layered(below, values)
        Settings(**values)  # so that a contradiction is laid to this file
    return values


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except HipcompatError as error:
        raise HipcompatError(f"{name}: {error}") from None


def _required_table(path: Path) -> Values:
    if path.name == "pyproject.toml" and not path.is_file():
        raise HipcompatError(f"{os.path.relpath(path)}: there is no such file")
    if (table := _table(path)) is None:
        raise HipcompatError(f"{os.path.relpath(path)}: it has no [tool.hipcompat]")
    return table


def _table(path: Path) -> Values | None:
    is_shared = path.name == "pyproject.toml"
    if is_shared and not path.is_file():
        return None
    with _blaming(os.path.relpath(path)):
        try:
            content = disk.read(str(path))
        except OSError as error:
            raise HipcompatError(f"cannot be read: {error.strerror}") from None
        if is_shared and b"hipcompat" not in content.replace(b"\0", b""):
            return None
        document = _parsed(content)
        tools = document.get("tool")
        table = (tools.get("hipcompat") if isinstance(tools, dict) else None) if is_shared else document
        if table is not None and not isinstance(table, dict):
            raise HipcompatError("tool.hipcompat must be a table")
        return table


def _parsed(content: bytes) -> Values:
    import tomllib

    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise HipcompatError("TOML must be saved as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise HipcompatError(f"not valid TOML: {error}") from None


def _values(table: Values, origin: _Origin) -> Values:
    values: Values = {}
    for key, value in table.items():
        if key in ("tool", "hipcompat"):
            raise HipcompatError("the keys stand at the top of this file; [tool.hipcompat] is for pyproject.toml")
        if key not in KEYS:
            raise unknown("key", key, KEYS)
        kind, convert = KEYS[key]
        _require(key, kind, value)
        values[key.replace("-", "_")] = convert(value, origin)
    if "exclude" in values:
        values["exclude_bases"] = origin.bases
    extended = {"extend": values.pop("extend")} if "extend" in values else {}
    return converted(values) | extended


def _require(key: str, kind: type, value: object) -> None:
    if not isinstance(value, kind) or (isinstance(value, list) and not all(isinstance(item, str) for item in value)):
        raise HipcompatError(f"{key} must be {_EXPECTED[kind]}" + (', such as "6.2"' if key.endswith("-hip") else ""))
    if isinstance(value, str | list | dict) and "\0" in "".join(value):
        raise HipcompatError(f"{key} holds a NUL")
    for pattern, rules in value.items() if isinstance(value, dict) else ():
        if pattern in KEYS:
            raise HipcompatError(f"{pattern} is inside [{key}]: move it above that line")
        if isinstance(rules, dict):
            raise HipcompatError(f'a pattern in {key} has a dot, and so needs quotes: "{pattern}.{"".join(rules)}"')
        _require(f"{key}.{pattern}", list, rules)
