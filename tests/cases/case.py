"""Reads the `.case` files that fixtures/cases/README.md describes. A project's files are a dict of path to bytes."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property

from tests.toolchain import ROOT

DEFAULTS = {"paths": ".", "arch": "gfx90a", "was": "6.2", "gcc": "no"}
SETTINGS = {"rule", "args", "run", "device", "c", "flags", "variants", "installed", "keep", "unshown", *DEFAULTS}
MARK = re.compile(rb"(?://|/\*|#) @(fix|unsafe|manual|unresolved|may)\b")


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    settings: dict[str, list[str]]
    files: dict[str, bytes]
    generated: dict[str, bytes]

    @property
    def rules(self):
        return self.settings["rule"][0].split(",")

    @cached_property
    def marks(self):
        """The mark on each marked (path, line)."""
        return {
            (path, number): mark[1].decode()
            for path, text in self.files.items()
            for number, mark in enumerate(map(MARK.search, text.splitlines()), start=1)
            if mark
        }

    @cached_property
    def claims(self):
        """Each (path, line) whose fix the case's programs must show to be right."""
        fixes = [place for place, mark in self.marks.items() if mark == "fix"]
        return [place for place in fixes if not any(text in self.quote(*place) for text in self.settings["unshown"])]

    def quote(self, path, number):
        return f"{path}:{number}: {self.files[path].splitlines()[number - 1].decode()}"


def read_archive(path, known):
    """The `key: value` settings of a `.case` file, and the files that follow them."""
    preamble, *sections = re.split(rb"(?m)^-- (\S+) --\n", path.read_bytes())
    written = dict(re.findall(r"(?m)^([a-z]+): (.*)$", preamble.decode()))
    assert written.keys() <= known, f"{path.name} has unknown settings: {written.keys() - known}"
    return written, dict(zip(map(bytes.decode, sections[::2]), sections[1::2], strict=True))


def read_case(path):
    written, files = read_archive(path, SETTINGS)
    settings = {key: shlex.split((DEFAULTS | written).get(key, "")) for key in SETTINGS}
    generated = {name: files.pop(name) for name in list(files) if name.startswith("@build/")}
    return Case(path.stem, settings, files, generated)


CASES = [read_case(path) for path in sorted(ROOT.glob("fixtures/cases/*.case"))]
