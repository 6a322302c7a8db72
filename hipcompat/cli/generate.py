"""`hipcompat generate`: writes the compatibility headers."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from hipcompat import Configuration, HipcompatError, Prefix, Settings, generate
from hipcompat.codemod.project.discovery import configured_folders
from hipcompat.config import FILE_NAMES
from hipcompat.headers import HEADERS
from hipcompat.headers.banner import read_banner
from hipcompat.headers.generate import GeneratedHeader, State, under_other_prefixes
from hipcompat.printable import printable
from hipcompat.version import VERSION


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "headers", nargs="*", metavar="HEADER", help=f"any of {', '.join(HEADERS)} (default: as configured, else all)"
    )
    parser.add_argument("-o", "--output", metavar="DIR", help="where to write (default: header-dir)")
    parser.add_argument("--prefix", metavar="NAME", help="renames macros, namespace and files")
    parser.add_argument("--chips", type=Path, metavar="FILE", help="a CSV table of further chips for chipid")
    parser.add_argument("--config", metavar="FILE", help="the configuration file to use")
    parser.add_argument("--check", action="store_true", help="write nothing; show what differs, and exit 1 if any does")


def run(arguments: argparse.Namespace) -> int:
    return max(_generate(arguments, settings) for settings in _projects(arguments))


def _projects(arguments: argparse.Namespace) -> list[Settings]:
    """With no arguments it takes in the projects below too, since a monorepo's hook runs at the top."""
    configuration = Configuration(file=arguments.config)
    own = configuration.at()
    if arguments.headers or (arguments.output, arguments.prefix, arguments.chips, arguments.config) != (None,) * 4:
        return [own]
    below = map(configuration.at, configured_folders(os.getcwd(), configuration.at, FILE_NAMES))
    jobs = {(each.header_dir, each.prefix, each.headers): each for each in (own, *below) if each.header_dir}
    return list(jobs.values()) or [own]


def _generate(arguments: argparse.Namespace, settings: Settings) -> int:
    folder = arguments.output or (settings.header_dir and os.path.relpath(settings.header_dir))
    if not folder:
        raise HipcompatError("name the folder with -o DIR, or set header-dir in hipcompat.toml")
    headers = arguments.headers or settings.headers or HEADERS
    result = generate(
        folder,
        headers,
        prefix=settings.prefix if arguments.prefix is None else Prefix(arguments.prefix),
        chips=arguments.chips or (settings.chips if "chipid" in headers else None),
        check=arguments.check,
    )
    for header in result.changed:
        print(*map(printable, _difference(header) if arguments.check else [f"wrote {header.path}"]), sep="\n")
    sys.stdout.flush()
    for path, earlier in under_other_prefixes(result):
        print(
            printable(f"{path} is still there, with the prefix {earlier}: delete it once nothing uses it"),
            file=sys.stderr,
        )
    if not result.changed:
        print(printable(f"{folder} is up to date"), file=sys.stderr)
    elif arguments.check:
        print(printable(_next_step(arguments, result.changed)), file=sys.stderr)
    return 1 if arguments.check and result.changed else 0


def _difference(header: GeneratedHeader) -> list[str]:
    """An upgrade changes too much for a diff to help."""
    summary, banner = f"{header.path} is {header.state.value}", read_banner(header.old)
    if header.state is State.STALE and banner and banner.version != VERSION:
        return [f"{summary}: hipcompat {banner.version} wrote it, and this is {VERSION}"]
    return [summary] if header.state is State.MISSING else [summary, *header.diff().removesuffix("\n").split("\n")]


def _next_step(arguments: argparse.Namespace, changed: Sequence[GeneratedHeader]) -> str:
    options = {
        "--prefix": arguments.prefix,
        "--chips": arguments.chips,
        "-o": arguments.output,
        "--config": arguments.config,
    }
    words = ["hipcompat", "generate", *arguments.headers]
    for option, value in options.items():
        if value is not None:
            words += [option, os.path.join(".", value) if str(value).startswith("-") else str(value)]
    in_the_way = [str(header.path) for header in changed if header.state in (State.EDITED, State.FOREIGN)]
    first = f"move or delete {', '.join(in_the_way)}, then " if in_the_way else ""
    return f"Next: {first}run `{shlex.join(words)}`."
