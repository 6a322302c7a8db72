"""A folder as a dictionary from relative names to contents."""

import os
from pathlib import Path


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def read_files(folder):
    paths = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in paths
        if ".git" not in path.parts and not path.is_symlink() and path.is_file()
    }
