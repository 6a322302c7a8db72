"""What `check` and `fix` return. Paths are relative to the working directory."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar

from hipcompat import git
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source

Item = TypeVar("Item")


class Progress(Protocol):
    """Wraps the items of a slow stage, to show how far it has come."""

    def __call__(self, items: Iterable[Item], stage: str, total: int, /) -> Iterable[Item]: ...


def no_progress(items: Iterable[Item], stage: str, total: int, /) -> Iterable[Item]:
    return items


@dataclass(frozen=True)
class Located:
    path: str
    line: int
    column: int
    """From 1, in bytes, as compilers count."""
    rule: str
    source_line: bytes


@dataclass(frozen=True)
class Change:
    """The edits to one file, as byte ranges of `before`."""

    path: str
    before: bytes | None
    """None for a new file."""
    edits: tuple[Edit, ...]

    @property
    def is_generated(self) -> bool:
        return self.before is None or Source(self.path, self.before).is_generated


@dataclass(frozen=True)
class Finding(Located):
    message: str
    fix: Literal["safe", "unsafe"] | None
    changes: tuple[Change, ...] = ()
    """Its fix with the `#include` that it needs. Only `fix` fills this in, when it does not write."""


@dataclass(frozen=True)
class Unresolved(Located):
    reason: str
    is_strict: bool = False
    """Whether its file's settings make it fail the run."""


@dataclass(frozen=True)
class Remark(Located):
    """A warning about a suppression comment."""

    message: str


@dataclass(frozen=True, order=True)
class Spent:
    """An entry of a baseline whose site is gone."""

    path: str
    rule: str
    scope: str
    code: str
    count: int


@dataclass(frozen=True)
class Explanation(Located):
    verdict: Literal["finding", "unresolved", "unchecked", "look-alike"]
    why: str


@dataclass(frozen=True)
class Unchecked:
    """A blind spot with no one site."""

    reason: str
    """The cause, and the next step."""
    paths: tuple[str, ...]

    @property
    def where(self) -> str:
        return self.paths[0] + (f" and {len(self.paths) - 1} more" if len(self.paths) > 1 else "")


@dataclass(frozen=True, order=True)
class Problem:
    """A file that could not be read, parsed at all, or written."""

    path: str
    message: str


@dataclass(frozen=True)
class Report:
    root: str
    """The git work tree, else the working directory."""
    checked: int = 0
    findings: tuple[Finding, ...] = ()
    """After a fix that wrote its changes: those that remain, at their new places."""
    unresolved: tuple[Unresolved, ...] = ()
    errors: tuple[Problem, ...] = ()
    fixed: tuple[Finding, ...] = ()
    """The findings that `changes` fix, at their old places."""
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    explanations: tuple[Explanation, ...] = ()
    """Why each candidate got its verdict. Empty unless asked for."""
    configurations: tuple[str, ...] = ()
    """The configuration files that applied."""
    unchecked: tuple[Unchecked, ...] = ()
    warnings: tuple[Remark, ...] = ()
    suppressed: int = 0
    """How many findings and unresolved sites comments silenced."""
    baselined: int = 0
    """How many a baseline did."""
    spent: tuple[Spent, ...] = ()
    must_be_tracked: tuple[str, ...] = ()
    """With `require_tracked`: the generated headers that the checked files need."""

    def diff(self) -> str:
        """`changes` as a patch for `git apply`, with paths that start at `root`. `os.fsencode` gives its bytes."""
        from hipcompat.codemod.source import diff

        has_crlf = any(b"\r\n" in (change.before or b"") for change in self.changes)
        normalised = git.stored_with_lf(os.path.abspath(self.root)) if has_crlf else set()
        parts = []
        # The edits come first, as they are what there is to review.
        for change in sorted(self.changes, key=lambda each: each.is_generated):
            path = os.path.relpath(change.path, self.root)
            part = b"".join(diff.of_file(path, change.before, change.edits))
            parts.append(part.replace(b"\r\n", b"\n") if path in normalised else part)
        return os.fsdecode(b"".join(parts))
