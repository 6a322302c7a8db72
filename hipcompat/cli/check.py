"""`hipcompat check`: finds, shows and fixes."""

import argparse
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from hipcompat import Configuration, HipcompatError, Prefix, Report, Settings, Version, check, fix
from hipcompat.cli.terminal import has_colour, progress_bar
from hipcompat.codemod.output import text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [PATH ...] [options]"
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="files and folders (default: .)")
    parser.add_argument("--fix", action="store_true", help="apply the safe fixes")
    parser.add_argument(
        "--unsafe-fixes", action="store_true", default=None, help="also those that may change what was meant"
    )
    parser.add_argument("--diff", action="store_true", help="print the fixes as a patch, and write nothing")
    parser.add_argument("--format", choices=["text", "json", "sarif", "github"], default="text", help="(default: text)")
    parser.add_argument("--strict", action="store_true", help="exit 1 for unresolved sites too")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="explain each verdict, and where its flags came from"
    )

    group = parser.add_argument_group("what to check")
    group.add_argument("--select", action="extend", type=_names, metavar="RULE,..", help="only these rules")
    group.add_argument("--ignore", action="extend", type=_names, metavar="RULE,..", help="not these rules")
    group.add_argument("--min-hip", metavar="X.Y", help="the oldest HIP to support (default: 5.0)")
    group.add_argument("--max-hip", metavar="X.Y", help="the newest; later changes are not reported (default: none)")
    group.add_argument(
        "--exclude", action="append", metavar="GLOB", help="leave out these paths, written as in .gitignore"
    )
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
    group.add_argument("--vec-macro", metavar="NAME", help="use the project's own rocRAND-style macro for vec-data")


def _names(listed: str) -> list[str]:
    if not (names := listed.replace(",", " ").split()):
        raise argparse.ArgumentTypeError("name at least one rule")
    return names


def run(arguments: argparse.Namespace) -> int:
    if arguments.diff and arguments.format in ("sarif", "github"):
        raise HipcompatError(f"--format {arguments.format} has no place for the patch of --diff")
    configuration = Configuration(_overrides(arguments))
    writes = arguments.fix and not arguments.diff
    if arguments.fix or arguments.diff or arguments.format == "sarif":
        report = fix(arguments.paths, configuration, write=writes, explain=arguments.verbose, progress=progress_bar)
    else:
        report = check(arguments.paths, configuration, explain=arguments.verbose, progress=progress_bar)
    if arguments.format == "sarif" and not arguments.fix:
        report = replace(report, fixed=(), changes=(), notes=())  # it only wants each finding's own fix

    if arguments.verbose:
        _print(text.explanations(report), sys.stderr)
    _show(report, arguments)
    _print([*text.errors(report, has_colour(sys.stderr)), *text.summary(report, written=writes)], sys.stderr)
    if report.errors:
        return 2
    return int(bool(report.findings or (arguments.diff and report.changes) or (arguments.strict and report.unresolved)))


def _overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    """Each flag that was given takes the place of its key."""
    given: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in vars(arguments).items()
        if name in Settings.__dataclass_fields__ and value is not None
    }
    for name, convert in (("min_hip", Version.parse), ("max_hip", Version.parse_upper), ("prefix", Prefix)):
        if name in given:
            given[name] = convert(given[name])
    if "select" in given:
        given.setdefault("ignore", ())  # a rule that is asked for by name runs
    if "exclude" in given:
        given["exclude_base"] = None
    if "no_include" in given or "include_as" in given:
        given = {"no_include": False, "include_as": None} | given
    return given


def _show(report: Report, arguments: argparse.Namespace) -> None:
    patch = None
    if arguments.diff:
        from hipcompat.codemod.output import diff

        patch = diff.patch(report)
    if arguments.format == "sarif":
        from hipcompat.codemod.output import sarif

        _print([sarif.as_sarif(report)], sys.stdout)
    elif arguments.format != "text":
        from hipcompat.codemod.output import machine

        is_json = arguments.format == "json"
        _print([machine.as_json(report, patch)] if is_json else machine.as_github(report), sys.stdout)
    elif patch is None:
        _print(text.sites(report.findings, report.unresolved, has_colour(sys.stdout)), sys.stdout)
    else:
        # Standard output holds the patch alone. Only a terminal gets other than its exact bytes.
        if sys.stdout.isatty():
            _print(text.patch(patch, has_colour(sys.stdout)), sys.stdout)
        else:
            sys.stdout.buffer.write(patch)
            sys.stdout.flush()
        _print(text.sites(text.left_over(report, written=False), report.unresolved, has_colour(sys.stderr)), sys.stderr)


def _print(lines: Iterable[str], stream: TextIO) -> None:
    stream.writelines(f"{line}\n" for line in lines)
    stream.flush()
