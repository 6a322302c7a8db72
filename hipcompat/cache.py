"""Keeps results between runs, in the user's cache folder. A cache that is damaged or read-only only costs time.

An entry is one file: a checksum, a line of JSON with the answers that the result rests on, and the result's bytes.
"""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from hipcompat import disk

LIMIT = 2**30
"""In bytes. Each of the 16 subfolders keeps to its share, so that a write need look at no other."""
_SMALLEST = 2**16  # what an entry counts as at least, which bounds their number too
PACKAGE = os.path.dirname(os.path.realpath(__file__))
_SEARCH_PATHS = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SDKROOT")


class Entry(NamedTuple):
    answers: disk.Answers
    content: bytes


@dataclass(frozen=True)
class Cache:
    folder: str

    @staticmethod
    def of_user() -> "Cache":
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        return Cache(os.path.abspath(os.environ.get("HIPCOMPAT_CACHE_DIR") or os.path.join(home, "hipcompat")))

    def load(self, key: object, **questions: Callable[[str], object]) -> Entry | None:
        """The entry, if its answers still hold. They are then noted, as if the work had been done again."""
        path = self._path(key)
        try:
            with open(path, "rb") as file:
                checksum, head, content = file.readline(), file.readline(), file.read()
        except OSError:
            return None
        if checksum != _checksum(path, head, content) or not disk.still_hold(answers := json.loads(head), **questions):
            return None
        with suppress(OSError):
            os.utime(path)
        disk.note_all(answers)
        return Entry(answers, content)

    def store(self, key: object, entry: Entry) -> None:
        path, head = self._path(key), json.dumps(entry.answers).encode() + b"\n"
        with suppress(OSError):
            os.makedirs(self.folder, 0o700, exist_ok=True)  # entries quote the user's code
            os.makedirs(os.path.dirname(path), exist_ok=True)
            try:
                with open(staged := f"{path}.{os.urandom(4).hex()}", "xb") as file:
                    file.writelines([_checksum(path, head, entry.content), head, entry.content])
                os.replace(staged, path)
            finally:
                _trim(os.path.dirname(path))

    def _path(self, key: object) -> str:
        name = disk.digest(ascii((key, _installation(), *map(os.environ.get, _SEARCH_PATHS))).encode())
        return f"{self.folder}/entries-{name[0]}/{name}"


def _checksum(path: str, head: bytes, content: bytes) -> bytes:
    return b"%s %d\n" % (os.path.basename(path).encode(), zlib.crc32(content, zlib.crc32(head)))


def _trim(folder: str) -> None:
    """The entries that were used longest ago go first, and in time so does what a killed run left."""
    room = LIMIT // 16
    for entry in sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime_ns):
        if (room := room - max(entry.stat().st_size, _SMALLEST)) < 0:
            os.unlink(entry)


@cache
def _installation() -> str:
    """Differs for each copy of hipcompat and each edit to it, which its version number would not."""
    from importlib.util import find_spec

    templates = find_spec("hipcompat.templates")
    folders, files = [PACKAGE, *((templates and templates.submodule_search_locations) or ())], []
    for folder in folders:
        for entry in os.scandir(folder):
            if not entry.is_dir():
                files.append((entry.path, entry.stat().st_size, entry.stat().st_ctime_ns))
            elif entry.name != "__pycache__":
                folders.append(entry.path)
    return disk.digest(ascii(sorted(files)).encode())
