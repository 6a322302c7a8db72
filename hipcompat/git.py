"""Asks git about a work tree, and runs nothing that the repository configures."""

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from hipcompat.errors import HipcompatError
from hipcompat.paths import is_repository

if TYPE_CHECKING:
    from subprocess import CompletedProcess

# No file system monitor, and no transport to fetch what a partial clone lacks. So the repository's owner does not
# matter, as it often would inside a container.
_OPTIONS = ("-c", "core.fsmonitor=", "-c", "safe.directory=*", "--literal-pathspecs")
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}
# A commit hook is given these, and they would lead the listing of a submodule astray.
_LOCATES_REPOSITORY = frozenset(["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"])


def run(folder: str, *words: str, **variables: str) -> "CompletedProcess[bytes]":
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name not in _LOCATES_REPOSITORY}
    try:
        return subprocess.run(
            ["git", "-C", folder, *_OPTIONS, *words], env=environment | _ENVIRONMENT | variables, capture_output=True
        )
    except OSError as error:
        raise HipcompatError(f"{folder} is a git repository, but git could not be run: {error.strerror}") from None


def left_out_of_commit(root: str, paths: Collection[str]) -> list[str]:
    """Those that the index lacks. `git commit FILE` gives its hooks an index of its own."""
    if not paths or not is_repository(root):
        return []
    index = {"GIT_INDEX_FILE": name} if (name := os.environ.get("GIT_INDEX_FILE")) else {}
    entries = _line_ends(root, *paths, **index)
    # After `git add --intent-to-add` the entry is empty, and so has no line ends.
    return [path for path in paths if entries.get(path, "i/none").startswith("i/none")]


def stored_with_lf(root: str) -> set[str]:
    """The files whose CRLF git turns into LF as it stages them."""
    if not is_repository(root):
        return set()
    automatic = run(root, "config", "--type=bool-or-str", "core.autocrlf").stdout.strip() in (b"true", b"input")
    return {
        path
        for path, entry in _line_ends(root).items()
        if entry.startswith("i/lf") and "attr/-text" not in entry and (automatic or "attr/text" in entry)
    }


def _line_ends(root: str, *paths: str, **variables: str) -> dict[str, str]:
    """Such as "i/lf w/crlf attr/text", for each tracked file by its path from the root."""
    done = run(root, "ls-files", "-z", "--eol", "--", *paths, **variables)
    if done.returncode:
        raise HipcompatError(f"git could not list {root}: {os.fsdecode(done.stderr).strip()}")
    entries = (entry.partition("\t") for entry in os.fsdecode(done.stdout).split("\0"))
    return {path: state for state, _, path in entries}
