"""Lists a project's files: with git where there is a repository, else by walking."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from hipcompat.errors import HipcompatError


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    submodules: list[str] = field(default_factory=list)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def ancestors(folder: str) -> Iterable[str]:
    """`folder`, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def is_repository(folder: str) -> bool:
    marker = os.path.join(folder, ".git")
    return os.path.isfile(marker) or os.path.isfile(os.path.join(marker, "HEAD"))


def project_root(paths: list[str]) -> str:
    """The git work tree, else the working directory. If `paths` lie outside it, the same for where they are."""
    here = os.getcwd()
    root = next(filter(is_repository, ancestors(here)), here)
    if root != "/" and all(is_within(path, root) for path in paths):
        shared = os.path.commonpath(paths)
        return root if is_repository(root) else next(filter(is_repository, ancestors(shared)), root)
    shared = os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in paths])
    return next(filter(is_repository, ancestors(shared)), shared)


def list_files(folder: str) -> Listing:
    """Every file that is not ignored, submodules' too. Links to folders are not followed."""
    listing = Listing()
    (_ask_git if is_repository(folder) else _walk)(folder, listing)
    return listing


def matcher(patterns: Iterable[str], folder: str) -> Callable[[str], bool | None]:
    """Tests an absolute path against patterns as in .gitignore. None means that no pattern speaks of it."""
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise HipcompatError(f"bad pattern for {folder}: {error}") from None
    skip = len(folder.rstrip("/")) + 1
    return lambda path: spec.check_file(path[skip:]).include if is_within(path, folder) else None


def _ask_git(folder: str, listing: Listing) -> None:
    import subprocess

    # With the file system monitor off, listing runs nothing that the repository configures. So its owner does not
    # matter, as it often would inside a container. A commit hook's GIT_DIR must not lead a submodule astray.
    options = ["-c", "core.fsmonitor=false", "-c", "safe.directory=*"]
    command = ["git", *options, "ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"]
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATES_REPOSITORY}
    try:
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    except OSError as error:
        raise HipcompatError(f"{folder} is a git repository, but git could not be run: {error.strerror}") from None
    if done.returncode:
        raise HipcompatError(f"git could not list {folder}: {os.fsdecode(done.stderr).strip()}")
    for entry in os.fsdecode(done.stdout).split("\0")[:-1]:
        path = f"{folder}/{entry[2:] if entry[0] == '?' else entry[entry.index(chr(9)) + 1 :]}"
        if path[-1] != "/" and (entry[0] == "?" or not entry.startswith("160000", 2)):
            listing.files.append(path)
        elif is_repository(path := path.rstrip("/")):
            listing.submodules.append(path)
            _ask_git(path, listing)


_LOCATES_REPOSITORY = frozenset(["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"])


def _walk(top: str, listing: Listing) -> None:
    def refuse(error: OSError) -> None:
        raise HipcompatError(f"cannot list {error.filename}: {error.strerror}")

    def is_ignored(path: str) -> bool:
        return next((verdict for test in reversed(tests) if (verdict := test(path)) is not None), False)

    tests: list[Callable[[str], bool | None]] = []
    for folder, subfolders, names in os.walk(top, onerror=refuse):
        if ".gitignore" in names and os.path.isfile(ignore_file := os.path.join(folder, ".gitignore")):
            with open(ignore_file, encoding="utf-8-sig", errors="surrogateescape") as lines:
                tests.append(matcher(lines.read().splitlines(), folder))
        subfolders[:] = [name for name in subfolders if name != ".git" and not is_ignored(f"{folder}/{name}/")]
        listing.files += [path for name in names if not is_ignored(path := os.path.join(folder, name))]
