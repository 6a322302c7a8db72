"""Lists a project's files: with git where there is a repository, else by walking."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field

from hipcompat import disk, git
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.gitignore import Matcher, matcher
from hipcompat.errors import HipcompatError
from hipcompat.paths import is_repository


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


def _ask_git(folder: str, listing: Listing) -> None:
    done = git.run(folder, "ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard")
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
                tests.append(matcher((line, folder) for line in lines.read().split("\n")))
        subfolders[:] = [name for name in subfolders if not is_ignored(os.path.join(folder, name, ""))]
        listing.files += [path for name in names if not is_ignored(path := os.path.join(folder, name))]
