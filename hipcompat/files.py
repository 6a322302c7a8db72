"""Writes files so that each is whole, old or new, whatever happens."""

import errno
import fcntl
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path


def write_atomically(
    path: Path, content: bytes, *, expected: bytes | None = None, hard_links: Sequence[Path] = ()
) -> None:
    """Replaces or creates `path`, keeping its mode, its owner and any symlink that leads to it.

    `expected` is what the file must still hold, and `hard_links` are all its other names.
    """
    target = Path(os.path.realpath(path))
    with _staging(target.parent) as staged:
        status = target.stat() if target.exists() else None
        if status and target.read_bytes() == content:
            return  # another run got there first
        if status and not (
            status.st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) and os.access(target, os.W_OK)
        ):
            raise OSError(errno.EACCES, "it is read-only", str(path))
        if status and status.st_nlink > 1 + len(hard_links):
            raise OSError(errno.EMLINK, "it has a hard link elsewhere, which replacing it would break", str(path))
        with open(staged, "xb") as file:
            if status:
                with suppress(OSError):  # the group first, since only root may give a file away
                    os.fchown(file.fileno(), -1, status.st_gid)
                    os.fchown(file.fileno(), status.st_uid, -1)
                shutil.copystat(target, staged)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        # As late as can be, since an editor takes no lock.
        if expected is not None and expected != (target.read_bytes() if target.exists() else b""):
            raise OSError(errno.ESTALE, "it changed during the run; run again", str(path))
        os.replace(staged, target)
    for link in hard_links:
        with _staging(link.parent) as staged:
            os.link(target, staged)
            os.replace(staged, link)


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A scratch name in `folder`, held under a lock. It is always the same, so a rerun clears what a kill left."""
    staged = folder / ".hipcompat.tmp"
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        try:
            staged.unlink(missing_ok=True)
            yield staged
        finally:
            staged.unlink(missing_ok=True)
    finally:
        os.close(descriptor)
