"""Tests `hipcompat verify` itself: changes one operator, constant or instruction of a header, and expects a failure.

    python -m benchmarks.mutation [--sample N] [HEADER...]

A mutant that passes must be shown to compute what the original does, on every path.
"""

import argparse
import dataclasses
import hashlib
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hipcompat.errors import HipcompatError
from hipcompat.headers import HEADERS
from hipcompat.headers.generate import generate
from hipcompat.verification import proving
from hipcompat.verification.checks import Check
from hipcompat.verification.discover import Header, find_headers, suite_of
from hipcompat.verification.evaluator.program import Program
from hipcompat.verification.lowering.nodes import Location
from hipcompat.verification.prepare import Build, builds_of, interpret, lower
from hipcompat.verification.verify import verify

SOLVER_SECONDS = 60
"""For all the proofs of one mutant."""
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
_OPPOSITES = """
    add/sub min/max floor/ceil trunc/rint rn/rz rm/rp rni/rzi rmi/rpi lt/le gt/ge eq/ne ltu/leu gtu/geu equ/neu
    e4m3/e5m2 fp8/bf8 mul/add rcp/sqrt
""".split()
_WORDS = {word: other for pair in reversed(_OPPOSITES) for word, other in (pair.split("/"), pair.split("/")[::-1])}
# In the text of an instruction, and in a builtin's name.
_WORD = re.compile(rf"(?<=[\"._])f?({'|'.join(sorted(_WORDS, key=len, reverse=True))})(?=[._(f ]|x2)")
_SITE = re.compile(
    r"""//.* | "(?:\\.|[^"])*"
      | (?<![\w.]) (?P<number> 0x[0-9a-f]+ | \d+ )
      | (?P<swap> (?<=\ ) [-+*/%<>&|^!=]+ (?=\ ) | \btrue\b | \bfalse\b )
      | (?<=[ (]) (?P<prefix> [-!~] ) (?=[\w(])""",
    re.VERBOSE,
)
_NEVER_RUNS = re.compile(r" *(template <|static_assert)")
_TABLE_ROW = re.compile(r" *(\w+ += 0x\w+,.*|return \{.*|\{.gfx.*)")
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
    for word in _WORD.finditer(line) if re.search("asm|__builtin_", line) else ():
        yield line[: word.start(1)] + _WORDS[word[1]] + line[word.end(1) :]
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


def _builds(folder: Path, functions: Sequence[str] = ()) -> Iterator[Build]:
    for header in find_headers(folder, None):
        suite = suite_of(header)
        chosen = [
            (number, check)
            for number, check in enumerate(suite.checks)
            if check.function in (functions or [check.function])
        ]
        yield from (build for build in builds_of(header, suite.prelude, chosen) if not build.is_compiled)


def _reach(builds: Sequence[Build]) -> dict[str, set[tuple[str, int]]]:
    """The files and lines that each function reaches, on any path."""
    reach: dict[str, set[tuple[str, int]]] = {}
    for build in builds:
        for number, function in lower(build)[1].items():
            lines = {(Path(at.path).name, at.line) for at in _locations(function, set())}
            reach.setdefault(dict(build.checks)[number].function, set()).update(lines)
    return reach


def mutants(header: Header, reach: dict[str, set[tuple[str, int]]]) -> Iterator[Mutant]:
    simplest_first = sorted(reach, key=lambda function: (len(reach[function]), function))
    for number, line in enumerate(header.content.decode().splitlines(), 1):
        functions = [each for each in simplest_first if (header.path.name, number) in reach[each]]
        # The conditions of support are its meaning. Elsewhere they pick among paths that mean the same.
        if header.name == "support" and line.startswith("#"):
            functions = sorted({check.function for check in suite_of(header).checks})
        elif re.search(r"layout<\d", line):  # A format's description, which only constants read.
            functions = ["limits", "fp8_cast", "fp8_cast_sat"]
        for change in _changes(line) if functions and not _NEVER_RUNS.match(line) else ():
            mutant = Mutant(header, number, change, tuple(functions))
            if not (header.name == "chipid" and _TABLE_ROW.fullmatch(line) and mutant.lot % _TABLE_ROWS_KEPT):
                yield mutant


def fate(mutant: Mutant) -> str:
    """How it was caught, or "invalid" if it is not C++. If it passed, what is known of its equivalence."""
    lines = mutant.header.content.decode().splitlines()
    lines[mutant.number - 1] = mutant.line
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(mutant.header.path.parent, scratch, dirs_exist_ok=True))
        (folder / mutant.header.path.name).write_text("\n".join(lines) + "\n")
        # Most die at the first functions, and one that is proved equivalent needs no others.
        if caught := _caught(folder, mutant.functions[:1]) or _caught(folder, mutant.functions[1:6]):
            return caught
        try:
            verdict = _equivalence(mutant, folder)
        except HipcompatError:
            return "invalid"
        return (verdict.isupper() and _caught(folder, mutant.functions[6:])) or verdict


def _caught(folder: Path, functions: Sequence[str]) -> str | None:
    try:
        failures = verify(folder, only=functions, jobs=1).failures if functions else ()
    except HipcompatError:
        return "invalid"
    kind = next((result.failure.kind for result in failures if result.failure), None)
    return "invalid" if kind == "does not compile" else kind


def _programs(folder: Path, functions: Sequence[str] = ()) -> Iterator[tuple[object, Check, object]]:
    for build in _builds(folder, functions):
        checks = dict(build.checks)
        for key, runner in interpret(build).runners.items():
            yield (build.header.name, key), checks[key[0]], runner


@cache
def _originals(folder: Path) -> dict[object, object]:
    return {key: runner for key, _, runner in _programs(folder)}


def _equivalence(mutant: Mutant, folder: Path) -> str:
    originals, goals = _originals(mutant.header.path.parent), set()
    for key, check, runner in _programs(folder, mutant.functions):
        if runner != (original := originals[key]):
            if not (isinstance(runner, Program) and isinstance(original, Program)):
                return "UNDECIDED"
            goals.update(proving.departures(check, runner, original))
    deadline = time.time() + SOLVER_SECONDS
    for goal in sorted(goals, key=lambda goal: len(goal.steps)):
        if (answer := proving.settle(goal, SOLVER_SECONDS, deadline)) != "none":
            return "UNDECIDED" if answer == "no time" else "SURVIVED"
    return "equivalent" if goals else "same program"


def draw(folder: Path, names: Sequence[str] = HEADERS, sample: int | None = None) -> list[Mutant]:
    """Generates the headers into `folder`, and gives all their mutants or a seeded sample."""
    generate(folder, names)
    reach = _reach(list(_builds(folder)))
    everything = [mutant for header in find_headers(folder, None) for mutant in mutants(header, reach)]
    return everything if sample is None else sorted(everything, key=lambda mutant: mutant.lot)[:sample]


def main() -> int:
    parser = argparse.ArgumentParser(description="Counts the mutants of the generated headers that verify catches.")
    parser.add_argument("headers", nargs="*", default=HEADERS, metavar="HEADER")
    parser.add_argument("--sample", type=int, metavar="N")
    arguments = parser.parse_args()
    sys.setrecursionlimit(100_000)
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor() as pool:
        drawn = draw(Path(folder), arguments.headers, arguments.sample)
        _originals(Path(folder))  # Before the workers start, so that they inherit it.
        futures = {pool.submit(fate, mutant): mutant for mutant in drawn}
        for future in as_completed(futures):
            mutant, outcome = futures[future], future.result()
            tally[outcome] += 1
            print(f"{outcome:<20} {mutant.header.name}:{mutant.number}: {mutant.line.strip()}", flush=True)
    print(f"{tally.total()} mutants: " + ", ".join(f"{count} {outcome}" for outcome, count in tally.most_common()))
    return int("SURVIVED" in tally or "UNDECIDED" in tally)


if __name__ == "__main__":
    sys.exit(main())
