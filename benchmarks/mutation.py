"""Tests `hipcompat verify` itself: changes one operator or constant of a header at a time, and expects a failure.

    python -m benchmarks.mutation [--sample N] [HEADER...]

A mutant that passes must be listed in mutation_equivalents.toml, with the reason that it changes no behaviour.
"""

import argparse
import dataclasses
import hashlib
import re
import shutil
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipcompat.errors import HipcompatError
from hipcompat.headers import HEADERS
from hipcompat.headers.generate import generate
from hipcompat.verification.checks import Configuration
from hipcompat.verification.coverage import unreached_helpers, unselected_code
from hipcompat.verification.discover import Header, find_headers, suite_of
from hipcompat.verification.lowering.nodes import Location
from hipcompat.verification.prepare import Build, interpret
from hipcompat.verification.verify import verify

EQUIVALENTS = tomllib.loads(Path(__file__).with_name("mutation_equivalents.toml").read_text())
_SWAPS = {
    "+": "-",
    "-": "+",
    "*": "+",
    "/": "*",
    "%": "/",
    "<<": ">>",
    ">>": "<<",
    "&": "|",
    "|": "&",
    "^": "|",
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "==": "!=",
    "!=": "==",
    "&&": "||",
    "||": "&&",
    "+=": "-=",
    "-=": "+=",
    "/=": "*=",
    "<<=": ">>=",
    ">>=": "<<=",
    "|=": "&=",
    "&=": "|=",
    "true": "false",
    "false": "true",
}
_SITE = re.compile(
    r"""//.* | "(?:\\.|[^"])*"
      | (?<![\w.]) (?P<number> 0x[0-9a-f]+ | \d+ )
      | (?P<swap> (?<=\ ) [-+*/%<>&|^!=]+ (?=\ ) | \btrue\b | \bfalse\b )
      | (?<=[ (]) (?P<prefix> [-!~] ) (?=[\w(])""",
    re.VERBOSE,
)
_NEVER_RUNS = re.compile(r" *(template <|static_assert)")
_TABLE_ROW = re.compile(r" *(\w+ += 0x\w+,|return \{.*)")
_TABLE_ROWS_KEPT = 8
"""One in so many of chipid's rows is mutated, since they are all alike."""


@dataclass(frozen=True)
class Mutant:
    header: Header
    number: int
    line: str
    """What stands on that line instead."""
    functions: tuple[str, ...]
    """Those that it can affect, simplest first."""

    @property
    def lot(self) -> int:
        """A seeded draw, which an edit elsewhere in the header does not change."""
        return int.from_bytes(hashlib.sha256(f"{self.header.name} {self.line}".encode()).digest())


def _changes(line: str) -> Iterator[str]:
    for site in _SITE.finditer(line):
        if site["number"]:
            value, form = int(site[0], 0), "#x" if site[0].startswith("0x") else "d"
            replacements = [format(other, form) for other in (value + 1, value - 1) if other >= 0]
        elif site["prefix"]:
            replacements = [""]
        else:
            replacements = [_SWAPS[site[0]]] if site[0] in _SWAPS else []
        for replacement in replacements:
            yield line[: site.start()] + replacement + line[site.end() :]


def _locations(node: object, seen: set[int]) -> Iterator[Location]:
    if isinstance(node, Location):
        yield node
    elif isinstance(node, tuple):
        for part in node:
            yield from _locations(part, seen)
    elif dataclasses.is_dataclass(node) and id(node) not in seen:
        seen.add(id(node))
        for part in vars(node).values():
            yield from _locations(part, seen)


def _survey(header: Header) -> tuple[dict[str, set[int]], set[int]]:
    """The lines that each function reaches, and those that the report lists as not run."""
    suite = suite_of(header)
    reach: dict[str, set[int]] = {}
    units = []
    configurations: set[Configuration] = {each for check in suite.checks for each in check.configurations}
    for configuration in (each for each in configurations if not each.is_compiled):
        checks = {number: check for number, check in enumerate(suite.checks) if configuration in check.configurations}
        parsed = interpret(Build(header, configuration, suite.prelude, tuple(checks.items())))
        units.append(parsed.unit)
        for number, runner in parsed.runners.items():
            lines = {at.line for at in _locations(runner, set()) if Path(at.path).name == header.path.name}
            reach.setdefault(checks[number].function, set()).update(lines)
    gaps = (*unselected_code(header, units), *unreached_helpers(header, units))
    return reach, {line for gap in gaps for line in gap.lines}


def mutants(header: Header) -> list[Mutant]:
    reach, not_run = _survey(header)
    simplest_first = sorted(reach, key=lambda function: (len(reach[function]), function))
    found = []
    for number, line in enumerate(header.content.decode().splitlines(), 1):
        # A condition that picks the hardware is the business of the compiled tests. Those of support are its meaning.
        if number in not_run or _NEVER_RUNS.match(line) or (line.startswith("#") and header.name != "support"):
            continue
        # A line that no function reaches is a type or a macro, and could affect any.
        functions = tuple([each for each in simplest_first if number in reach[each]] or simplest_first)
        for change in _changes(line):
            mutant = Mutant(header, number, change, functions)
            if not (header.name == "chipid" and _TABLE_ROW.fullmatch(line) and mutant.lot % _TABLE_ROWS_KEPT):
                found.append(mutant)
    return found


def fate(mutant: Mutant) -> str:
    """How it was caught; or "invalid" if it is not C++, and "equivalent" or "SURVIVED" if it passed."""
    lines = mutant.header.content.decode().splitlines()
    lines[mutant.number - 1] = mutant.line
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(mutant.header.path.parent, scratch, dirs_exist_ok=True))
        (folder / mutant.header.path.name).write_text("\n".join(lines) + "\n")
        # Most die at the first function, so the rest are tried in growing batches.
        start = 0
        while batch := mutant.functions[start : 3 * start + 1]:
            start += len(batch)
            try:
                failures = [result.failure for result in verify(folder, only=batch, jobs=1).results if result.failure]
            except HipcompatError:
                return "invalid"
            if failures:
                return "invalid" if failures[0].kind == "does not compile" else failures[0].kind
    return "equivalent" if mutant.line.strip() in EQUIVALENTS.get(mutant.header.name, {}) else "SURVIVED"


def draw(folder: Path, names: Sequence[str] = HEADERS, sample: int | None = None) -> list[Mutant]:
    """Generates the headers into `folder`, and gives all their mutants or a seeded sample."""
    generate(folder)
    everything = [mutant for header in find_headers(folder, None) if header.name in names for mutant in mutants(header)]
    return everything if sample is None else sorted(everything, key=lambda mutant: mutant.lot)[:sample]


def main() -> int:
    parser = argparse.ArgumentParser(description="Counts the mutants of the generated headers that verify catches.")
    parser.add_argument("headers", nargs="*", default=HEADERS, metavar="HEADER")
    parser.add_argument("--sample", type=int, metavar="N")
    arguments = parser.parse_args()
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for mutant in draw(Path(folder), arguments.headers, arguments.sample):
            tally[outcome := fate(mutant)] += 1
            print(f"{outcome:<20} {mutant.header.name}:{mutant.number}: {mutant.line.strip()}", flush=True)
    print(f"{tally.total()} mutants: " + ", ".join(f"{count} {outcome}" for outcome, count in tally.most_common()))
    return int("SURVIVED" in tally)


if __name__ == "__main__":
    sys.exit(main())
