"""`hipcompat check`: finds, shows and fixes."""

import argparse
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from hipcompat import Configuration, HipcompatError, Report, check, fix, write_baseline
from hipcompat.cli.terminal import has_colour, progress_bar
from hipcompat.codemod.output import text
from hipcompat.config import inline
from hipcompat.settings import NAMES

_SET_IN_HOOKS = frozenset(["GIT_INDEX_FILE", "PRE_COMMIT"])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [PATH ...] [options]"
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="files and folders (default: .)")
    parser.add_argument("--fix", action="store_true", help="apply the safe fixes")
    parser.add_argument(
        "--unsafe-fixes", action="store_true", default=None, help="also those that may change what was meant"
    )
    parser.add_argument("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    parser.add_argument(
        "--strict", action=argparse.BooleanOptionalAction, default=None, help="exit 1 for unresolved sites too"
    )
    parser.add_argument("--exit-zero", action="store_true", help="exit 0 even if findings remain")
    parser.add_argument(
        "--config",
        action="append",
        default=[],
        metavar="FILE",
        help="the one configuration file to use, or a setting such as 'prefix = \"acme\"'",
    )
    parser.add_argument("--isolated", action="store_true", help="use no configuration file")

    group = parser.add_argument_group("what to print")
    formats = ["text", "full", "concise", "json", "sarif", "github"]
    group.add_argument("--format", "--output-format", choices=formats, default="text", help="(default: text)")
    group.add_argument("--statistics", action="store_true", help="a count for each rule, in place of the findings")
    group.add_argument("-q", "--quiet", action="store_true", help="no summary and no progress bar")
    group.add_argument(
        "-v", "--verbose", action="store_true", help="explain each verdict, and where its flags came from"
    )

    group = parser.add_argument_group("the baseline")
    updates = group.add_mutually_exclusive_group()
    updates.add_argument(
        "--write-baseline",
        action="store_const",
        dest="update",
        const="write",
        help="accept today's findings and unresolved sites, so that later runs report only new ones",
    )
    updates.add_argument(
        "--prune-baseline", action="store_const", dest="update", const="prune", help="only remove its spent entries"
    )
    group.add_argument("--baseline", metavar="FILE", help="(default: the nearest hipcompat-baseline.json)")
    group.add_argument(
        "--no-baseline", "--ignore-baseline", action="store_true", default=None, help="report, or fix, its sites too"
    )

    group = parser.add_argument_group("what to check")
    for flag, meaning in {
        "--select": "only these rules",
        "--extend-select": "these rules as well",
        "--ignore": "not these rules, in place of those that the settings ignore",
        "--extend-ignore": "not these rules either",
    }.items():
        group.add_argument(flag, action="extend", type=_names, metavar="RULE,..", help=meaning)
    for flag, meaning in {
        "--per-file-ignores": "not this rule in these files, in place of what the settings say",
        "--extend-per-file-ignores": "the same, beside what they say",
    }.items():
        group.add_argument(flag, action="extend", type=_per_file, metavar="GLOB:RULE,..", help=meaning)
    group.add_argument("--min-hip", metavar="X.Y", help="the oldest HIP to support (default: 5.0)")
    group.add_argument("--max-hip", metavar="X.Y", help="the newest; later changes are not reported (default: none)")
    group.add_argument(
        "--exclude",
        action="append",
        metavar="GLOB",
        help="leave out these paths, in place of those that the settings exclude",
    )
    group.add_argument("--extend-exclude", action="append", metavar="GLOB", help="leave out these paths as well")
    group.add_argument(
        "--force-exclude", action="store_true", default=None, help="apply the excludes to named files too"
    )

    group = parser.add_argument_group("how to parse (none is required)")
    group.add_argument(
        "-p", dest="build_dir", type=Path, metavar="BUILD_DIR", help="the folder of compile_commands.json"
    )
    group.add_argument("-I", dest="include_dirs", action="append", type=Path, metavar="DIR", help="an include folder")
    group.add_argument(
        "-D", dest="defines", action="append", metavar="NAME[=VALUE]", help="a macro that a HIP build defines"
    )
    group.add_argument(
        "-U", dest="undefines", action="append", metavar="NAME", help="a macro that no HIP build defines"
    )
    group.add_argument(
        "--thorough", action="store_true", default=None, help="lift the limits on how many files are parsed"
    )
    group.add_argument("-j", dest="jobs", type=int, metavar="N", help="parses at a time (default: one a core)")
    group.add_argument("--no-cache", action="store_true", default=None, help="neither read nor write the cache")

    group = parser.add_argument_group("the support header")
    group.add_argument("--prefix", metavar="NAME", help="renames its macros, namespace and file")
    group.add_argument(
        "--header-dir", type=Path, metavar="DIR", help="where to write it (default: by the edited files)"
    )
    group.add_argument("--include-as", metavar="SPELLING", help="how to include it, such as '<acme/acme_support.h>'")
    group.add_argument("--no-include", action="store_true", default=None, help="add no #include, as for hipRTC sources")
    group.add_argument(
        "--require-tracked",
        action=argparse.BooleanOptionalAction,
        default=not _SET_IN_HOOKS.isdisjoint(os.environ) or None,
        help="fail if the files need one that git does not track (default: in a commit hook)",
    )
    group.add_argument("--vec-macro", metavar="NAME", help="use the project's own rocRAND-style macro for vec-data")


def _names(listed: str) -> list[str]:
    if not (names := listed.replace(",", " ").split()):
        raise argparse.ArgumentTypeError("name at least one rule")
    return names


def _per_file(listed: str) -> list[tuple[str, str]]:
    """As in ruff, `a.h:vec-data,b.h:vec-splat`. A rule with no pattern has the one before it."""
    pairs, pattern = [], ""
    for item in listed.split(","):
        own, _, rule = item.rpartition(":")
        if not (pattern := own.strip() or pattern) or not rule.strip():
            raise argparse.ArgumentTypeError("write GLOB:RULE")
        pairs.append((pattern, rule))
    return pairs


def run(arguments: argparse.Namespace) -> int:
    _require_agreement(arguments)
    report = _report(arguments)
    writes = arguments.fix and not arguments.diff
    if arguments.verbose:
        _print(text.explanations(report), sys.stderr)
    _show(report, arguments)
    colour = has_colour(sys.stderr)
    _print([*text.warnings(report, colour), *text.errors(report, colour)], sys.stderr)
    if not arguments.quiet:
        _print(text.summary(report, written=writes), sys.stderr)
    if arguments.diff:
        _print(text.beyond_git_apply(report), sys.stderr)
    if report.errors:
        return 2
    is_left = (
        report.findings or (arguments.diff and report.changes) or any(each.is_strict for each in report.unresolved)
    )
    return int(bool(is_left) and not arguments.exit_zero)


def _require_agreement(arguments: argparse.Namespace) -> None:
    if arguments.diff and arguments.format in ("sarif", "github"):
        raise HipcompatError(f"--format {arguments.format} has no place for the patch of --diff")
    if arguments.statistics and (arguments.diff or arguments.format in ("sarif", "github")):
        raise HipcompatError("--statistics takes the place of the findings, as text or JSON: drop --diff and --format")
    if arguments.update and (arguments.fix or arguments.diff):
        raise HipcompatError(f"--{arguments.update}-baseline fixes nothing: run with --fix first, then with that alone")


def _report(arguments: argparse.Namespace) -> Report:
    given = (arguments.paths, _configuration(arguments))
    options: dict[str, Any] = {"explain": arguments.verbose} | ({} if arguments.quiet else {"progress": progress_bar})
    if arguments.update:
        return write_baseline(*given, prune=arguments.update == "prune", **options)
    if arguments.fix or arguments.diff:
        return fix(*given, write=not arguments.diff, **options)
    if arguments.format == "sarif":  # it wants each finding's own fix
        return replace(fix(*given, write=False, **options), fixed=(), changes=(), notes=())
    return check(*given, **options)


def _configuration(arguments: argparse.Namespace) -> Configuration:
    """Each flag that was given takes the place of its key."""
    lines = [each for each in arguments.config if "=" in each and not os.path.exists(each)]
    files = [each for each in arguments.config if each not in lines]
    if len(files) > 1:
        raise HipcompatError("--config names more than one file: let one of them `extend` the other")
    overrides = {name: value for line in lines for name, value in inline(line).items()}
    overrides |= {name: value for name, value in vars(arguments).items() if name in NAMES and value is not None}
    return Configuration(overrides, file=files[0] if files else None, isolated=arguments.isolated)


def _show(report: Report, arguments: argparse.Namespace) -> None:
    concise = arguments.format == "concise"
    if arguments.statistics:
        from hipcompat.codemod.output import statistics

        _print(statistics.as_json(report) if arguments.format == "json" else statistics.as_text(report), sys.stdout)
    elif arguments.format == "sarif":
        from hipcompat.codemod.output import sarif

        _print([sarif.as_sarif(report)], sys.stdout)
    elif arguments.format in ("json", "github"):
        from hipcompat.codemod.output import machine

        patch = report.diff() if arguments.diff else None
        _print(
            [machine.as_json(report, patch)] if arguments.format == "json" else machine.as_github(report), sys.stdout
        )
    elif not arguments.diff:
        _print(text.sites(report, report.findings, has_colour(sys.stdout), concise=concise), sys.stdout)
    else:
        # Standard output holds the patch alone. Only a terminal gets other than its exact bytes.
        if sys.stdout.isatty():
            _print(text.patch(report.diff(), has_colour(sys.stdout)), sys.stdout)
        else:
            sys.stdout.buffer.write(os.fsencode(report.diff()))
            sys.stdout.flush()
        left = text.left_over(report, written=False)
        _print(text.sites(report, left, has_colour(sys.stderr), concise=concise), sys.stderr)


def _print(lines: Iterable[str], stream: TextIO) -> None:
    stream.writelines(f"{line}\n" for line in lines)
    stream.flush()
