"""A project's files, each read at most once, and which of them the user named."""

import codecs
import errno
import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hipcompat.errors import HipcompatError
from hipcompat.project import kinds
from hipcompat.project.listing import Listing, is_within, list_files, matcher, project_root
from hipcompat.settings import Settings
from hipcompat.text.source import Source

LARGEST_FILE = 128 * 2**20
_HIP_OWN_FOLDERS = ("/hip/amd_detail/", "/hip/nvidia_detail/", "/hip/hcc_detail/", "/hip/nvcc_detail/")


@dataclass(eq=False)
class Tree:
    """Paths are absolute strings. A file goes by its real path, whatever link leads to it."""

    root: str
    unreadable: dict[str, str] = field(default_factory=dict)
    _sources: dict[str, Source] = field(default_factory=dict)
    _real_folders: dict[str, str] = field(default_factory=dict)

    @cached_property
    def listing(self) -> Listing:
        return list_files(self.root)

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self.listing.files:
            index.setdefault(path[path.rfind("/") + 1 :], []).append(path)
        return index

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
        if os.path.islink(path):
            return os.path.realpath(path)
        folder, _, name = path.rpartition("/")
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder or "/").rstrip("/")
        return f"{self._real_folders[folder]}/{name}"

    def other_names(self, path: str) -> list[str]:
        """The symbolic and hard links to a file that the project holds."""
        return [name for name in self._names.get(_identity(path), ()) if name != path]

    @cached_property
    def _names(self) -> dict[tuple[int, int] | None, list[str]]:
        names: dict[tuple[int, int] | None, list[str]] = {}
        for path in dict.fromkeys(self.listing.files):
            names.setdefault(_identity(path), []).append(path)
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
            os.path.exists(f"{folder}/{name}") for name in ("hip_runtime_api.h", "hip_vector_types.h")
        )


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _read(path: str) -> bytes:
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "not a regular file")
        if status.st_size > LARGEST_FILE:
            raise OSError(errno.EFBIG, f"larger than the limit of {LARGEST_FILE >> 20} MB; exclude it")
        raw = file.read()
    head = raw[:64]
    unmarked = len(head) >= 8 and any(not any(head[odd::2]) and all(head[1 - odd :: 2]) for odd in (0, 1))
    if unmarked or raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        raise OSError(errno.EILSEQ, "saved as UTF-16 or UTF-32, which HIP's compiler rejects too; save it as UTF-8")
    return raw


def discover(paths: Sequence[str | Path], settings: Settings) -> tuple[Tree, list[str]]:
    """The project that holds `paths`, and the files that they name."""
    for path in paths:
        if not os.path.lexists(path):
            raise HipcompatError(f"{path}: no such file or folder")
    named = [os.path.realpath(path) if os.path.isdir(path) else _in_real_folder(path) for path in paths]
    tree = Tree(project_root(named))
    is_excluded = matcher(settings.exclude, os.path.realpath(settings.base or tree.root)) if settings.exclude else None
    targets: dict[object, str] = {}
    for path in named:
        is_folder = os.path.isdir(path)
        for file in _files_under(tree, path) if is_folder else [path]:
            real = tree.real(file)
            if is_excluded and (is_folder or settings.force_exclude) and (is_excluded(file) or is_excluded(real)):
                continue
            # A link is a way to its target, and is followed no further than the project goes. A folder's list can
            # also hold what is gone: a file deleted but still in git's index, or a dangling link.
            if real != file and (is_folder or settings.force_exclude) and not tree.owns(real):
                continue
            identity = _identity(real)
            if (identity or not is_folder) and not tree.is_hip_header(real):
                targets[identity or real] = min(real, targets.get(identity or real, real))
    return tree, sorted(targets.values())


def _in_real_folder(path: str | Path) -> str:
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _files_under(tree: Tree, folder: str) -> list[str]:
    others = tuple(f"{path}/" for path in tree.listing.submodules if not is_within(folder, path))
    prefix = folder.rstrip("/") + "/"
    files = [path for path in tree.listing.files if path.startswith(prefix)]
    if not files and folder != tree.root:
        files = list_files(folder).files  # an ignored folder, which the user asks for by name
        tree.listing.files += files
    return [
        path for path in files if (kinds.is_code(path) or kinds.is_build_file(path)) and not path.startswith(others)
    ]
