"""Tests `hipcompat verify` itself: changes one operator, constant or instruction of a header, and expects a failure.

    python -m benchmarks.mutation [--sample N] [-j N] [HEADER...]

A mutant gets those of verify's checks that reach its line, until one fails. One that passes must be shown to compute
what the original does, on every path.
"""

import argparse
import gc
import hashlib
import math
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, groupby, islice, zip_longest
from pathlib import Path

from benchmarks.line_changes import changes
from hipcompat.errors import HipcompatError
from hipcompat.headers import HEADERS
from hipcompat.headers.generate import generate
from hipcompat.verification import proving
from hipcompat.verification.checks import Check
from hipcompat.verification.compare import Job, Runner, Wrong, compare
from hipcompat.verification.discover import Header, find_headers, suite_of
from hipcompat.verification.evaluator.program import Program
from hipcompat.verification.lowering.nodes import Function, Location, walk
from hipcompat.verification.prepare import Build, Key, builds_of, interpret, lower
from hipcompat.verification.report import Failure

SOLVER_SECONDS = 60
"""Of the processor, for all the proofs of one mutant."""
_NEVER_RUNS = re.compile(r" *(template <|static_assert)")
_SIGNATURE = re.compile(r" *HIPCOMPAT_[^{]*")
_TABLE_ROW = re.compile(r" *(\w+ += 0x\w+,.*|return \{.*|\{.gfx.*)")
_TABLE_ROWS_KEPT = 8
"""One in so many of chipid's rows is mutated, since they are all alike."""
_HARDWARE = {"F16C": "F16C", "gfx": "AMD", "sm_": "NVIDIA"}
_FIRST_TRIES = 6
"""Most mutants die within so many checks, and one that is proved equivalent needs no others."""

Use = tuple[int, int]
"""The numbers of a build and of one of its checks."""


@dataclass(frozen=True)
class Mutant:
    header: Header
    number: int
    line: str
    """What stands on that line instead."""
    uses: tuple[Use, ...]
    """The checks that it can affect, simplest first."""
    group: str
    """Its header, and for a float header its path."""

    @property
    def lot(self) -> int:
        """A seeded draw, which an edit elsewhere in the header does not change."""
        return int.from_bytes(hashlib.sha256(f"{self.header.name} {self.line}".encode()).digest())


@dataclass(frozen=True)
class _Changed:
    """A check whose code is no longer what it was."""

    check: Check
    is_first_path: bool
    runner: Runner | Failure
    original: Runner | Failure


@cache
def _builds(folder: Path) -> list[Build]:
    suites = ((header, suite_of(header)) for header in find_headers(folder, None))
    builds = (builds_of(header, suite.prelude, list(enumerate(suite.checks))) for header, suite in suites)
    return [build for build in chain(*builds) if not build.is_compiled]


@cache
def _originals(folder: Path, build: int) -> dict[Key, Runner | Failure]:
    return dict(interpret(_builds(folder)[build]).runners)


def _reach(builds: Sequence[Build]) -> dict[Use, set[tuple[str, int]]]:
    """The files and lines that each check reaches."""
    return {
        (index, number): {(Path(at.path).name, at.line) for at in walk(function) if isinstance(at, Location)}
        for index, build in enumerate(builds)
        for number, function in lower(build)[1].items()
        if isinstance(function, Function)
    }


def _mutants(header: Header, builds: Sequence[Build], reach: dict[Use, set[tuple[str, int]]]) -> Iterator[Mutant]:
    simplest_first = sorted(reach, key=lambda use: (len(reach[use]), use))
    lines = header.content.decode().splitlines()
    for number, line in enumerate(lines, 1):
        # The conditions of support are its meaning. Elsewhere they pick among paths that mean the same.
        if header.name == "support" and (line.startswith("#") or lines[number - 2].endswith("\\")):
            uses = [(at, own) for at, build in enumerate(builds) if build.header == header for own, _ in build.checks]
        elif re.search(r"layout<\d", line):  # A format's description, which only constants read.
            uses = [use for use in simplest_first if builds[use[0]].header.name in ("fp16", "bf16", "fp8")]
        else:
            uses = [use for use in simplest_first if (header.path.name, number) in reach[use]]
        for change in changes(line) if uses and not _NEVER_RUNS.match(line) else ():
            mutant = Mutant(header, number, change, tuple(uses), _group(header, (builds[at] for at, _ in uses)))
            if (head := _SIGNATURE.match(line)) and not change.startswith(head[0]):  # It may draw other calls to it.
                places = {at for at, _ in uses}
                mutant = replace(mutant, uses=tuple(use for use in simplest_first if use[0] in places))
            if not (header.name == "chipid" and _TABLE_ROW.fullmatch(line) and mutant.lot % _TABLE_ROWS_KEPT):
                yield mutant


def _group(header: Header, builds: Iterable[Build]) -> str:
    if header.name not in ("fp16", "bf16", "fp8"):
        return header.name
    names = {build.configurations[0].name for build in builds}
    paths = {next((path for start, path in _HARDWARE.items() if name.startswith(start)), "") for name in names}
    return f"{header.name}, {(len(paths) == 1 and paths.pop()) or 'portable'}"


def fate(mutant: Mutant) -> str:
    """How it was caught, or "invalid" if it is not C++. If it passed, what is known of its equivalence."""
    lines = mutant.header.content.decode().splitlines()
    lines[mutant.number - 1] = mutant.line
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(mutant.header.path.parent, scratch, dirs_exist_ok=True))
        (folder / mutant.header.path.name).write_text("\n".join(lines) + "\n")
        try:
            return _fate(mutant, folder)
        except HipcompatError:
            return "invalid"


def _fate(mutant: Mutant, folder: Path) -> str:
    first = mutant.uses[:: math.ceil(len(mutant.uses) / _FIRST_TRIES)]
    if caught := _caught(change for use in first for change in _changed(mutant, folder, [use])):
        return caught
    changed = []
    for _, uses in groupby(sorted(mutant.uses), lambda use: use[0]):
        found = list(_changed(mutant, folder, list(uses)))
        if caught := _caught(each for each in found if _is_enumerable(each)):
            return caught
        changed += found
    verdict = _equivalence([each for each in changed if not _is_enumerable(each)]) if changed else "same program"
    return (verdict.isupper() and _caught(changed)) or verdict


def _is_enumerable(change: _Changed) -> bool:
    return change.check.width <= 16 or isinstance(change.runner, Failure)


def _changed(mutant: Mutant, folder: Path, uses: Sequence[Use]) -> Iterator[_Changed]:
    """`uses` are of one build."""
    build = _builds(mutant.header.path.parent)[uses[0][0]]
    checks = {number: check for number, check in build.checks if (uses[0][0], number) in uses}
    header = replace(build.header, path=folder / build.header.path.name)
    for key, runner in interpret(replace(build, header=header, checks=tuple(checks.items()))).runners.items():
        if runner != (original := _originals(mutant.header.path.parent, uses[0][0])[key]):
            check = checks[key[0]]
            # The 2016 names come after the functions that they stand for.
            yield _Changed(check, key[1] == check.configurations[0] and header.name != "fp16_legacy", runner, original)


def _caught(changed: Iterable[_Changed]) -> str | None:
    tried = set()
    for each in changed:
        if isinstance(each.runner, Failure):
            return "invalid" if each.runner.kind == "does not compile" else each.runner.kind
        key = each.check.reference, each.is_first_path, each.runner if isinstance(each.runner, Program) else id(each)
        if key not in tried:
            tried.add(key)
            [outcome] = compare(Job(each.check, (each.runner,), has_first_path=each.is_first_path))
            if isinstance(outcome.trouble, Wrong):
                return "undefined behaviour" if outcome.trouble.actual is None else "mismatch"
            if outcome.trouble:
                return "unsupported"
    return None


def _equivalence(changed: Sequence[_Changed]) -> str:
    goals = set()
    for each in changed:
        if not (isinstance(each.runner, Program) and isinstance(each.original, Program)):
            return "UNDECIDED"
        goals.update(proving.departures(each.check, each.runner, each.original))
    spent = time.process_time() + SOLVER_SECONDS
    for goal in sorted(goals, key=lambda goal: len(goal.steps)):
        left = spent - time.process_time()
        if (answer := proving.settle(goal, left, math.inf) if left > 0 else "no time") != "none":
            return "UNDECIDED" if answer == "no time" else "SURVIVED"
    return "equivalent"


def draw(folder: Path, names: Sequence[str] = HEADERS, sample: int | None = None) -> list[Mutant]:
    """Generates the headers into `folder`, and gives their mutants: one from each group in turn, in a seeded order."""
    generate(folder, names)
    builds, groups = _builds(folder), dict[str, list[Mutant]]()
    reach = _reach(builds)
    for header in find_headers(folder, None):
        for mutant in _mutants(header, builds, reach):
            groups.setdefault(mutant.group, []).append(mutant)
    turns = zip_longest(*(sorted(group, key=lambda mutant: mutant.lot) for group in groups.values()))
    return list(islice(filter(None, chain(*turns)), sample))


def _timed_fate(mutant: Mutant) -> tuple[str, float]:
    start = time.process_time()
    return fate(mutant), time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(description="Counts the mutants of the generated headers that verify catches.")
    parser.add_argument("headers", nargs="*", default=HEADERS, metavar="HEADER")
    parser.add_argument("--sample", type=int, metavar="N")
    parser.add_argument("-j", "--jobs", type=int, metavar="N")
    arguments = parser.parse_args()
    sys.setrecursionlimit(100_000)
    gc.set_threshold(200_000)
    tallies: dict[str, Counter[str]] = {}
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(arguments.jobs) as pool:
        drawn = draw(Path(folder), arguments.headers, arguments.sample)
        for mutant, (outcome, seconds) in zip(drawn, pool.map(_timed_fate, drawn), strict=True):
            tallies.setdefault(mutant.group, Counter())[outcome] += 1
            print(f"{outcome:<20} {seconds:5.1f} s  {mutant.group}:{mutant.number}: {mutant.line.strip()}", flush=True)
    total = sum(tallies.values(), Counter[str]())
    for group, tally in *sorted(tallies.items()), ("all", total):
        print(f"{group}: {tally.total()} mutants: " + ", ".join(f"{count} {end}" for end, count in tally.most_common()))
    return int("SURVIVED" in total or "UNDECIDED" in total)


if __name__ == "__main__":
    sys.exit(main())
