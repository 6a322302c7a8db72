"""`hipcompat verify`: checks that generated headers mean what they should."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from hipcompat.cli.terminal import progress_bar
from hipcompat.errors import HipcompatError
from hipcompat.printable import printable
from hipcompat.verification.checks import ARGUMENTS
from hipcompat.verification.report import Failure, Method, Result, Verification, weakest
from hipcompat.verification.verify import TIME_LIMIT, verify

_LISTED = 5
"""How many of a row's configurations the table names. JSON has them all."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that `generate -o` was given")
    parser.add_argument(
        "--only",
        action="extend",
        type=lambda names: names.split(","),
        default=[],
        metavar="FUNCTION,..",
        help="check these alone",
    )
    parser.add_argument("--exhaustive", action="store_true", help="try every input of those functions, up to 2^32")
    parser.add_argument("--prove", action="store_true", help="have an SMT solver settle what would only be sampled")
    parser.add_argument(
        "--time-limit", type=float, metavar="SECONDS", help=f"for all of --prove's proofs (default: {TIME_LIMIT})"
    )
    parser.add_argument(
        "--compiler", metavar="COMMAND", help='also build and run them, as with "g++ -O2 -march=native"'
    )
    parser.add_argument(
        "--chips", type=Path, metavar="FILE", help="your chip table (default: the one that the banner names)"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="processes to use (default: one for each core)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.time_limit is not None and not arguments.prove:
        raise HipcompatError("--time-limit is for the proofs: add --prove")
    report = verify(
        arguments.folder,
        only=[name.strip() for name in arguments.only],
        exhaustive=arguments.exhaustive,
        prove=arguments.prove,
        time_limit=TIME_LIMIT if arguments.time_limit is None else arguments.time_limit,
        compiler=arguments.compiler,
        chips=arguments.chips,
        jobs=arguments.jobs,
        progress=progress_bar,
    )
    if arguments.format == "json":
        print(
            json.dumps(
                {"passed": report.passed, "functions": Counter(report.methods.values()), **asdict(report)}, indent=2
            )
        )
    else:
        _print_text(report, arguments.prove)
    print(_summary(report, is_whole=not arguments.only), file=sys.stderr)
    return int(not report.passed)


def _print_text(report: Verification, was_proving: bool) -> None:
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160)
    for path in dict.fromkeys(result.path for result in report.results):
        console.print(Text(printable(path), "bold"), soft_wrap=True)
        console.print(_table([result for result in report.results if result.path == path]))
        for gap in report.not_run:
            if gap.path == path:
                extent = f" ({len(gap.lines)} of its lines, from line {gap.lines[0]})" if gap.lines else ""
                console.print(printable(f"not run: {gap.reason}{extent}"), soft_wrap=True)
        sampled = [function for (at, function), method in report.methods.items() if (at, method) == (path, "sampled")]
        if was_proving and sampled:
            console.print(printable(f"not proved on every path: {', '.join(sampled)}"), soft_wrap=True)
        console.print()
    for (case, failure), results in groupby(report.failures, lambda result: (result.case, result.failure)):
        if failure:
            configurations = ", ".join(result.configuration for result in results)
            for line in "\n".join(_explain(failure, f"{case} [{configurations}]")).split("\n"):
                console.print(printable(line), soft_wrap=True)


def _table(results: Sequence[Result]) -> Table:
    """A row for each function, with its cases added up. Configurations that fared differently get rows of their own."""
    cases: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        cases.setdefault((result.function, result.configuration), []).append(result)
    rows: dict[tuple[str, Method, bool], dict[str, int]] = {}
    for (function, configuration), group in cases.items():
        row = rows.setdefault((function, weakest(group), any(each.failure for each in group)), {})
        row[configuration] = sum(each.inputs for each in group)
    totals = Counter(function for function, _ in cases)
    function_column, inputs_column = Column("function", no_wrap=True), Column("inputs", justify="right", no_wrap=True)
    table = Table(function_column, "configuration", inputs_column, "how", "result", box=None, pad_edge=False)
    for (function, method, failed), tried in rows.items():
        where = f"all {len(tried)}" if len(tried) == totals[function] > 3 else _listed(list(tried))
        verdict = Text("FAIL", "bold red") if failed else Text("ok", "green")
        table.add_row(function, where, f"{max(tried.values()):,}", method, verdict)
    return table


def _listed(configurations: Sequence[str]) -> str:
    more = len(configurations) - _LISTED
    return ", ".join(configurations) if more < 2 else f"{', '.join(configurations[:_LISTED])} and {more} more"


def _explain(failure: Failure, subject: str) -> Iterator[str]:
    yield f"{failure.path}:{failure.line}: {failure.kind}: {subject}: {failure.message}"
    data = [*zip(ARGUMENTS, failure.inputs, strict=False), ("expected", failure.expected), ("actual", failure.actual)]
    for label, datum in data:
        if datum:
            yield f"    {label:<8}  {datum.bits}  {datum.value}"
    if len(failure.returns) > 1:
        yield "    returns   " + " ".join(each.removeprefix(f"{failure.path}:") for each in failure.returns)


def _summary(report: Verification, is_whole: bool) -> str:
    methods = Counter(report.methods.values())
    if failed := {(result.path, result.function) for result in report.failures}:
        return f"FAILED: {len(failed)} of {methods.total()} functions"
    shares = f"{methods['proved']} proved, {methods['enumerated']} enumerated, {methods['sampled']} only sampled"
    lines = len({(gap.path, line) for gap in report.not_run for line in gap.lines}) if is_whole else 0
    gaps = f"; {lines} line{'s' * (lines != 1)} not run" if lines else ""
    return f"no failure in {methods.total()} function{'s' * (methods.total() != 1)}: {shares}{gaps}"
