"""Questions about absolute paths, held as strings because whole trees pass through them."""

import os
from collections.abc import Iterable

from hipcompat import disk


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def base_name(path: str) -> bytes:
    """As a source or a build file would spell it."""
    return os.fsencode(os.path.basename(path))


def ancestors(folder: str) -> Iterable[str]:
    """`folder`, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def is_repository(folder: str) -> bool:
    marker = os.path.join(folder, ".git")
    return disk.is_file(marker) or disk.is_file(os.path.join(marker, "HEAD"))


def repository_of(path: str) -> str | None:
    """The innermost git work tree that holds `path`."""
    return next(filter(is_repository, ancestors(path)), None)
