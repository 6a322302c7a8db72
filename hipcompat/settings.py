"""Everything that a user can set, by flag, by configuration file or from Python."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hipcompat.errors import HipcompatError, unknown
from hipcompat.hip.versions import Version
from hipcompat.prefix import Prefix

Bases = tuple[Path | None, ...]
"""The folders at which a pattern starts. None stands for the project's root, and the working directory as well."""


class Pattern(NamedTuple):
    text: str
    """As in .gitignore."""
    bases: Bases = (None,)


@dataclass(frozen=True, init=False)
class Settings:
    """Takes plain values, such as `min_hip="6.0"` or `select="vec-data"`, and holds them as the types below."""

    select: tuple[str, ...] | None = None
    """None selects every rule."""
    ignore: tuple[str, ...] = ()
    per_file_ignores: tuple[tuple[Pattern, tuple[str, ...]], ...] = ()
    min_hip: Version = Version(5)  # noqa: RUF009 - it is immutable
    max_hip: Version | None = None
    unsafe_fixes: bool = False
    strict: bool = False
    baseline: Path | None = None
    """None means the nearest hipcompat-baseline.json."""
    no_baseline: bool = False
    require_tracked: bool = False

    exclude: tuple[str, ...] = ()
    exclude_bases: Bases = (None,)
    extend_exclude: tuple[Pattern, ...] = ()
    force_exclude: bool = False

    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    undefines: tuple[str, ...] = ()
    nvidia_only: tuple[Path, ...] = ()
    hipified: tuple[Path, ...] = ()
    rtc_sources: tuple[Path, ...] = ()
    build_dir: Path | None = None
    thorough: bool = False
    jobs: int | None = None
    no_cache: bool = False

    prefix: Prefix = Prefix()  # noqa: RUF009
    header_dir: Path | None = None
    include_as: str | None = None
    no_include: bool = False
    vec_macro: str | None = None

    headers: tuple[str, ...] = ()
    """What `generate` writes when it is given no names. Empty means all."""
    chips: Path | None = None

    file: Path | None = None
    """The configuration file that these came from."""
    home: Path | None = None
    """The folder of the configuration whose support header they share."""
    notes: tuple[str, ...] = ()
    """What to tell the user of how they came about."""

    def __init__(self, **values: object) -> None:
        vars(self).update(layered({}, converted(values)))
        self._validate()

    def goes_as_far_as(self, version: Version) -> bool:
        return self.max_hip is None or version <= self.max_hip

    def _validate(self) -> None:
        if not self.goes_as_far_as(self.min_hip):
            raise HipcompatError(f"max-hip is older than min-hip, {self.min_hip}: raise one or lower the other")
        if self.select is not None and not self.select:
            raise HipcompatError("select is empty, so nothing would be checked: name at least one rule")
        if self.jobs is not None and self.jobs < 1:
            raise HipcompatError(f"bad number of jobs {self.jobs}: use 1 or more")
        if self.vec_macro is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", self.vec_macro):
            raise HipcompatError(f"bad vec-macro {self.vec_macro!r}: give the macro's name alone")
        for define in self.defines:
            if not re.fullmatch(r"[A-Za-z_]\w*(\([\w\s,.]*\))?(=[^\n\r]*)?", define):
                raise HipcompatError(f"bad define {define!r}: write NAME or NAME=VALUE")
        for name in self.undefines:
            if not re.fullmatch(r"[A-Za-z_]\w*", name):
                raise HipcompatError(f"bad undefine {name!r}: give the macro's name alone")
            if any(re.match(rf"{name}\b", define) for define in self.defines):
                raise HipcompatError(f"{name} is both defined and undefined: drop one")
        if self.include_as is not None:
            if not re.fullmatch(r'<[^<>"]+>|"[^<>"]+"|[^<>"]+', self.include_as) or not self.include_as.isprintable():
                raise HipcompatError(f'bad include-as {self.include_as!r}: write <dir/file.h> or "dir/file.h"')
            if self.no_include:
                raise HipcompatError("include-as and no-include contradict each other: drop one")


def layered(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Each value takes the place of the one below it, and each `extend_` value adds to it."""
    values = dict(below)
    if "select" in above:
        values["ignore"] = ()  # a rule that is asked for by name runs
    if "exclude" in above:
        values["exclude_bases"] = (None,)
    if "no_include" in above or "include_as" in above:
        values |= {"no_include": False, "include_as": None}
    values |= {name: value for name, value in above.items() if not name.startswith("extend_")}
    if added := above.get("extend_select"):
        values["select"] = values.get("select") and (*values["select"], *added)
        values["ignore"] = (*(name for name in values.get("ignore", ()) if name not in added), *above.get("ignore", ()))
    for name, field in _EXTENDS.items():
        if above.get(name):
            values[field] = (*values.get(field, ()), *above[name])
    if "ALL" in (values.get("select") or ()):
        values["select"] = None
    return values


_EXTENDS = {
    "extend_ignore": "ignore",
    "extend_per_file_ignores": "per_file_ignores",
    "extend_exclude": "extend_exclude",
}


def converted(plain: Mapping[str, object]) -> dict[str, Any]:
    """By the names and in the types of `Settings`. None stands for a setting's default."""
    values: dict[str, Any] = {}
    for key, value in plain.items():
        name = str(key).replace("-", "_")
        if name not in _CONVERSIONS:
            raise unknown("setting", key, _CONVERSIONS)
        expected, convert = _CONVERSIONS[name]
        try:
            values[name] = getattr(Settings, name, ()) if value is None else convert(value)
        except TypeError:
            raise HipcompatError(f"{key} must be {expected}, not {value!r}") from None
    return values


def _exactly(kind: type) -> Callable[[Any], Any]:
    def convert(value: Any) -> Any:
        if type(value) is not kind or (isinstance(value, str) and "\0" in value):
            raise TypeError
        return value

    return convert


_text = _exactly(str)


def _each(convert: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    """A lone value is a list of one. A set is sorted, so that the same settings always read the same."""

    def convert_all(value: Any) -> tuple[Any, ...]:
        if isinstance(value, Mapping):
            raise TypeError
        items = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
        return tuple(map(convert, sorted(items) if isinstance(items, set | frozenset) else items))

    return convert_all


def _names(value: Any) -> tuple[str, ...]:
    return tuple(" ".join(_each(_text)(value)).replace(",", " ").split())


def _path(value: Any) -> Path:
    return Path(_text(os.fsdecode(value)))


def _pattern(value: Any) -> Pattern:
    return value if isinstance(value, Pattern) else Pattern(str(value) if isinstance(value, Path) else _text(value))


def _per_file(value: Any) -> tuple[tuple[Pattern, tuple[str, ...]], ...]:
    pairs: Iterable[Any] = value.items() if isinstance(value, Mapping) else _each(_exactly(tuple))(value)
    if any(len(pair) != 2 for pair in pairs):
        raise TypeError
    return tuple((_pattern(pattern), _names(rules)) for pattern, rules in pairs)


def _version(parse: Callable[[str], Version]) -> Callable[[Any], Version]:
    """No float will do, since 6.10 is not 6.1."""
    return lambda value: parse(
        ".".join(map(str, _each(lambda part: part if type(part) is int else _text(part))(value)))
    )


# What each setting takes, and how that becomes its field.
_KINDS: list[tuple[str, str, Callable[[Any], Any]]] = [
    ("select ignore extend_select extend_ignore headers", "a name or a list of names", _names),
    ("per_file_ignores extend_per_file_ignores", "a mapping from patterns to rules", _per_file),
    ("min_hip", 'a string, such as "6.2"', _version(Version.parse)),
    ("max_hip", 'a string, such as "6.2"', _version(Version.parse_upper)),
    (
        "unsafe_fixes strict no_baseline no_cache require_tracked force_exclude thorough no_include",
        "True or False",
        _exactly(bool),
    ),
    ("exclude", "a pattern or a list of patterns", _each(lambda value: _pattern(value).text)),
    ("extend_exclude", "a pattern or a list of patterns", _each(_pattern)),
    ("exclude_bases", "a list of paths", _each(lambda value: value and _path(value))),
    ("include_dirs nvidia_only hipified rtc_sources", "a path or a list of paths", _each(_path)),
    ("baseline build_dir header_dir chips file home", "a path", _path),
    ("defines undefines notes", "a string or a list of strings", _each(_text)),
    ("include_as vec_macro", "a string", _text),
    ("prefix", "a string", lambda value: value if isinstance(value, Prefix) else Prefix(_text(value))),
    ("jobs", "a whole number", _exactly(int)),
]
_CONVERSIONS = {name: (expected, convert) for names, expected, convert in _KINDS for name in names.split()}
NAMES = frozenset(_CONVERSIONS)
