"""Reads the `.case` files that fixtures/cases/README.md describes. A project's files are a dict of path to bytes."""

import re
import shlex
from dataclasses import dataclass

from tests.toolchain import ROOT

CASES = sorted(ROOT.glob("fixtures/cases/*.case"))
DEFAULTS = {"paths": ".", "arch": "gfx90a", "was": "6.2", "gcc": "no"}
SETTINGS = {"rule", "args", "run", "device", "flags", "installed", "keep", *DEFAULTS}
MARK = re.compile(rb"(?://|/\*|#) @(fix|unsafe|manual|unresolved|may)\b")


@dataclass(frozen=True)
class Case:
    settings: dict[str, list[str]]
    files: dict[str, bytes]
    generated: dict[str, bytes]

    @property
    def marks(self):
        """The mark on each marked (path, line)."""
        return {
            (path, number): mark[1].decode()
            for path, text in self.files.items()
            for number, mark in enumerate(map(MARK.search, text.splitlines()), start=1)
            if mark
        }


def read_case(path):
    preamble, *sections = re.split(rb"(?m)^-- (?=\S+ --\n)", path.read_bytes())
    written = dict(re.findall(r"(?m)^([a-z]+): (.*)$", preamble.decode()))
    assert written.keys() <= SETTINGS, f"{path.name} has an unknown setting"
    case = Case({key: shlex.split((DEFAULTS | written).get(key, "")) for key in SETTINGS}, {}, {})
    for section in sections:
        name, _, text = section.partition(b" --\n")
        (case.generated if name.startswith(b"@build/") else case.files)[name.decode()] = text
    return case
