"""Runs `hipcompat check` on a case's files, as a user would."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.files import read_files, write_files
from tests.toolchain import attempt

MARK_FOR_FIX = {"safe": "fix", "unsafe": "unsafe", None: "manual"}


class Entry(NamedTuple):
    path: str
    line: int
    column: int
    rule: str
    mark: str


class Outcome(NamedTuple):
    entries: list[Entry]
    """Unresolved sites, then findings."""
    files: dict[str, bytes]

    @property
    def marks(self):
        return {entry.mark for entry in self.entries}


def check(case, files, *flags):
    settings = case.settings
    command = [sys.executable, "-m", "hipcompat", "check", "--format", "json", "--select", *settings["rule"]]
    with TemporaryDirectory() as folder:
        write_files(Path(folder), files)
        done = attempt([*command, *settings["args"], *flags, *settings["paths"]], cwd=folder)
        after = read_files(Path(folder))
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert report["errors"] == []
    assert done.returncode == (1 if report["findings"] else 0), done.stderr
    marked = [(item, "unresolved") for item in report["unresolved"]]
    marked += [(item, MARK_FOR_FIX[item["fix"]]) for item in report["findings"]]
    return Outcome(
        [Entry(item["path"], item["line"], item["column"], item["rule"], mark) for item, mark in marked], after
    )
