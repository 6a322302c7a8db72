"""Brings a folder's generated headers up to date, or says how they differ."""

import difflib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from hipcompat import disk
from hipcompat.errors import HipcompatError, unknown
from hipcompat.files import write_atomically
from hipcompat.headers import HEADERS, INCLUDES
from hipcompat.headers.banner import as_written, read_banner
from hipcompat.headers.render import render
from hipcompat.paths import is_within, repository_of
from hipcompat.prefix import Prefix
from hipcompat.settings import Settings

_DEFAULT_PREFIX = Prefix()


class State(Enum):
    """What was on disk when `generate` was called."""

    FRESH = "up to date"
    MISSING = "missing"
    STALE = "out of date"
    EDITED = "edited by hand"
    FOREIGN = "not written by hipcompat"


@dataclass(frozen=True)
class GeneratedHeader:
    header: str
    path: Path
    state: State
    old: bytes
    new: bytes

    def diff(self) -> str:
        """A unified diff from what was on disk to what belongs there."""
        old, new = (text.decode(errors="replace").splitlines(True) for text in (as_written(self.old), self.new))
        lines = difflib.unified_diff(old, new, str(self.path), str(self.path))
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


@dataclass(frozen=True)
class Generation:
    headers: tuple[GeneratedHeader, ...]

    @property
    def changed(self) -> tuple[GeneratedHeader, ...]:
        """The headers that were written or, with `check`, that differ."""
        return tuple(header for header in self.headers if header.state is not State.FRESH)


def generate(
    folder: str | Path,
    headers: Iterable[str] = HEADERS,
    *,
    prefix: Prefix | str = _DEFAULT_PREFIX,
    chips: str | Path | None = None,
    check: bool = False,
) -> Generation:
    """Writes `headers`, and those that they include, into `folder`. With `check` it only compares.

    Nothing is written if any input is bad, or if any file in the way holds someone's own work.
    """
    given = Settings(headers=headers, prefix=prefix, chips=chips)
    names, folder, prefix, chips = _with_includes(given.headers), Path(folder), given.prefix, given.chips
    if chips and "chipid" not in names:
        raise HipcompatError(f"{chips} would go unused: only the chipid header reads a chip table")
    result = Generation(tuple(_compare(name, folder, prefix, chips) for name in names))
    if not check:
        _write(result.changed, folder)
    return result


def under_other_prefixes(generation: Generation) -> Iterator[tuple[Path, str]]:
    """The same headers as an earlier prefix left them in the folder, each with that prefix."""
    for header in generation.headers:
        for path in sorted(header.path.parent.glob(f"*_{header.header}.h")):
            if path != header.path and path.is_file() and (banner := read_banner(path.read_bytes())):
                yield path, banner.prefix.namespace


def _with_includes(headers: Iterable[str]) -> list[str]:
    """Each name once, and after what it includes, so that no file refers to one that is not written yet."""
    names: list[str] = []
    for name in headers:
        if name not in HEADERS:
            raise unknown("header", name, HEADERS)
        names += [*INCLUDES.get(name, ()), name]
    return list(dict.fromkeys(names))


def _compare(header: str, folder: Path, prefix: Prefix, chips: Path | None) -> GeneratedHeader:
    path = folder / prefix.file_name(header)
    new = render(header, prefix, chips, folder)
    project = repository_of(os.path.realpath(folder)) or os.path.realpath(folder)
    if not is_within(os.path.realpath(path), project):
        raise HipcompatError(f"{path} is a link to a file outside {project}")
    try:
        old = disk.read(str(path))
    except FileNotFoundError:
        return GeneratedHeader(header, path, State.MISSING, b"", new)
    except OSError as error:
        raise HipcompatError(f"cannot read {path}: {error.strerror}") from None
    if as_written(old) == new:
        state = State.FRESH
    elif banner := read_banner(old):
        state = State.EDITED if banner.edited else State.STALE
    else:
        state = State.FOREIGN
    return GeneratedHeader(header, path, state, old, new)


def _write(headers: tuple[GeneratedHeader, ...], folder: Path) -> None:
    in_the_way = [
        f"{each.path} was {each.state.value}" for each in headers if each.state in (State.EDITED, State.FOREIGN)
    ]
    if in_the_way:
        raise HipcompatError(f"nothing written: {'; '.join(in_the_way)}. Move or delete it to generate a new one")
    for header in headers:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            write_atomically(header.path, header.new, expected=header.old)
        except OSError as error:
            raise HipcompatError(f"cannot write {header.path}: {error.strerror}") from None
