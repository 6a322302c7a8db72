"""Writes files so that each is whole, old or new, whatever happens."""

import os
import tempfile
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Replaces or creates `path`, keeping its mode and any symlink that leads to it."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".hipcompat-") as folder:
        staged = Path(folder, "new")
        staged.write_bytes(content)
        if target.exists():
            staged.chmod(target.stat().st_mode)
        os.replace(staged, target)
