"""Lists a project's files: with git where there is a repository, else by walking."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from hipcompat import disk
from hipcompat.codemod.project import kinds
from hipcompat.errors import HipcompatError
from hipcompat.paths import is_repository

Matcher = Callable[[str], bool | None]
"""Tests an absolute path, which for a folder ends in a slash. None means that no pattern speaks of it."""

# Whatever a repository configures, listing it runs nothing: no file system monitor, and no transport to fetch what a
# partial clone lacks. So its owner does not matter, as it often would inside a container.
_GIT_OPTIONS = ("-c", "core.fsmonitor=", "-c", "safe.directory=*")
_GIT_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}
# A commit hook is given these, and they would lead the listing of a submodule astray.
_LOCATES_REPOSITORY = frozenset(["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"])


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    submodules: list[str] = field(default_factory=list)
    unlisted: dict[str, str] = field(default_factory=dict)
    """The folders that could not be read, each with the reason."""
    absent: dict[str, str] = field(default_factory=dict)
    """The code and the submodules that git tracks and has not checked out, each with the reason."""

    def digest(self) -> str:
        return disk.digest(ascii(self).encode())


def list_files(folder: str, listing: Listing | None = None) -> Listing:
    """Every file that is not ignored, submodules' too. Links to folders are not followed."""
    listing = listing or Listing()
    (_ask_git if is_repository(folder) else _walk)(folder, listing)
    return listing


def matcher(patterns: Iterable[str], folder: str) -> Matcher:
    """For the lines of a .gitignore in `folder`. As in git, a malformed one matches nothing."""
    from pathspec import GitIgnoreSpec

    spec, start = GitIgnoreSpec([]), folder.rstrip("/") + "/"
    for pattern in patterns:
        with suppress(ValueError, re.error):
            # In git `a/**` matches what is inside `a`. In pathspec it would match the folder too.
            spec += GitIgnoreSpec.from_lines([pattern + "/*" * pattern.endswith("/**")])
    return lambda path: spec.check_file(path[len(start) :]).include if path.startswith(start) else None


def _ask_git(folder: str, listing: Listing) -> None:
    import subprocess

    command = ["git", "-C", folder, *_GIT_OPTIONS, "ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"]
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATES_REPOSITORY}
    try:
        done = subprocess.run(command, env=environment | _GIT_ENVIRONMENT, capture_output=True)
    except OSError as error:
        raise HipcompatError(f"{folder} is a git repository, but git could not be run: {error.strerror}") from None
    complaints = os.fsdecode(done.stderr).strip()
    if done.returncode:
        raise HipcompatError(f"git could not list {folder}: {complaints}")
    for name, reason in re.findall(r"could not open directory '(.*)/': (.*)", complaints):
        listing.unlisted[f"{folder}/{name}"] = f"cannot be listed: {reason}"

    # An entry is "? path", or "H mode hash stage<tab>path". A file in conflict has one for each stage.
    entries = "\0" + os.fsdecode(done.stdout)
    names = dict.fromkeys(re.findall(r"\0(?:\? |[^\t]++\t)([^\0]++)", entries))
    for name in dict.fromkeys(re.findall(r"\0(?:. 160000 [^\t]++\t|\? (?=[^\0]*/\0))([^\0]++)", entries)):
        del names[name]
        if is_repository(path := f"{folder}/{name.rstrip('/')}") and not os.path.islink(path):
            listing.submodules.append(path)
            _ask_nested(path, listing)
        elif not os.path.islink(path):
            listing.absent[path] = (
                "these submodules are empty, so their headers are unknown; run `git submodule update --init`"
            )
    for name in re.findall(r"\0S [^\t]++\t([^\0]++)", entries):
        if kinds.is_code(name) and not os.path.lexists(f"{folder}/{name}"):
            listing.absent[f"{folder}/{name}"] = (
                "these tracked sources are absent from this sparse checkout; run `git sparse-checkout disable`"
            )
    listing.files += [f"{folder}/{name}" for name in names]


def _ask_nested(folder: str, listing: Listing) -> None:
    try:
        _ask_git(folder, listing)
    except HipcompatError as error:
        listing.unlisted[folder] = str(error)


def _walk(top: str, listing: Listing) -> None:
    def note(error: OSError) -> None:
        listing.unlisted[error.filename] = f"cannot be listed: {error.strerror}"

    def is_ignored(path: str) -> bool:
        return next((verdict for test in reversed(tests) if (verdict := test(path)) is not None), False)

    tests: list[Matcher] = []
    for folder, subfolders, names in os.walk(top, onerror=note):
        if (".git" in names or ".git" in subfolders) and is_repository(folder):
            _ask_nested(folder, listing)
            subfolders.clear()
            continue
        if ".gitignore" in names and os.path.isfile(ignore_file := os.path.join(folder, ".gitignore")):
            with suppress(OSError), open(ignore_file, encoding="utf-8-sig", errors="surrogateescape") as lines:
                tests.append(matcher(lines.read().split("\n"), folder))
        subfolders[:] = [name for name in subfolders if not is_ignored(os.path.join(folder, name, ""))]
        listing.files += [path for name in names if not is_ignored(path := os.path.join(folder, name))]
