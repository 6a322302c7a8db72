"""A project's files, each read at most once."""

import codecs
import errno
import os
import re
from dataclasses import dataclass, field
from functools import cached_property

from hipcompat import disk
from hipcompat.codemod.project.listing import Listing, list_files
from hipcompat.codemod.source.file import Source
from hipcompat.paths import is_within

LARGEST_FILE = 128 * 2**20
_HIP_OWN_FOLDERS = ("/hip/amd_detail/", "/hip/nvidia_detail/", "/hip/hcc_detail/", "/hip/nvcc_detail/")
_MARKS_OF_TOOLS = ("CMakeCache.txt", "cmake.check_cache", "pyvenv.cfg")


@dataclass(eq=False)
class Tree:
    """Paths are absolute strings. A file goes by its real path, whatever link leads to it."""

    root: str
    named_folders: list[str] = field(default_factory=list)
    """These are listed even if git ignores them."""
    unreadable: dict[str, str] = field(default_factory=dict)
    _sources: dict[str, Source] = field(default_factory=dict)
    _real_folders: dict[str, str] = field(default_factory=dict)

    @cached_property
    def listing(self) -> Listing:
        listing = list_files(self.root)
        for folder in sorted(set(self.named_folders) - {self.root}):
            start = folder.rstrip("/") + "/"
            if not any(path.startswith(start) for path in listing.files):
                list_files(folder, listing)
        disk.note("listing", self.root, listing.digest())
        return listing

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self.listing.files:
            index.setdefault(path.rpartition("/")[2], []).append(path)
        return index

    @cached_property
    def foreign_folders(self) -> tuple[str, ...]:
        """Submodules, and what CMake or Python made though git does not ignore it. Each ends in a slash."""
        marked = (os.path.dirname(path) for name in _MARKS_OF_TOOLS for path in self.by_name.get(name, ()))
        made = [folder for folder in marked if folder != self.root and not disk.exists(f"{folder}/CMakeLists.txt")]
        return tuple(f"{folder}/" for folder in (*self.listing.submodules, *made))

    def read(self, path: str) -> Source:
        """A file that cannot be read is empty, and listed in `unreadable`."""
        if path not in self._sources:
            try:
                raw = _read(path)
            except OSError as error:
                raw, self.unreadable[path] = b"", f"cannot be read: {error.strerror}"
            self._sources[path] = Source(path, raw)
        return self._sources[path]

    def real(self, path: str) -> str:
        """`os.path.realpath`, but each folder is resolved once."""
        if disk.is_link(path):
            return disk.real(path)
        folder, _, name = path.rpartition("/")
        if folder not in self._real_folders:
            self._real_folders[folder] = disk.real(folder or "/").rstrip("/")
        return f"{self._real_folders[folder]}/{name}"

    def other_names(self, path: str) -> list[str]:
        """The symbolic and hard links to a file that the project holds."""
        return [name for name in self._names.get(disk.noted_identity(path), ()) if name != path]

    @cached_property
    def _names(self) -> dict[object, list[str]]:
        names: dict[object, list[str]] = {}
        for path in self.listing.files:
            names.setdefault(disk.noted_identity(path), []).append(path)
        return names | {None: []}

    def owns(self, path: str) -> bool:
        return is_within(path, self.root) and not any(is_within(path, folder) for folder in self.listing.submodules)

    def is_hip_header(self, path: str) -> bool:
        """Whether it belongs to a vendored copy of HIP itself."""
        if "/hip/" not in path:
            return False
        folder = os.path.dirname(path)
        if any(part in path for part in _HIP_OWN_FOLDERS):
            return True
        return folder.endswith("/hip") and all(
            disk.exists(f"{folder}/{name}") for name in ("hip_runtime_api.h", "hip_vector_types.h")
        )


def _read(path: str) -> bytes:
    raw = disk.read(path, LARGEST_FILE)
    head = raw[:4096]
    unmarked = head.count(0) > len(head) // 8 and re.search(rb"(?:[ -~]\0){4}|(?:[ -~]\0\0\0){4}", head)
    if unmarked or raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        raise OSError(errno.EILSEQ, "saved as UTF-16 or UTF-32, which HIP's compiler rejects too; save it as UTF-8")
    return raw
