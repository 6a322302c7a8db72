"""`hipcompat generate`: writes the compatibility headers."""

import argparse
import os
import sys
from pathlib import Path

from hipcompat import Configuration, HipcompatError, Prefix, generate
from hipcompat.headers import HEADERS
from hipcompat.headers.generate import State
from hipcompat.printable import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "headers", nargs="*", metavar="HEADER", help=f"any of {', '.join(HEADERS)} (default: as configured, else all)"
    )
    parser.add_argument("-o", "--output", metavar="DIR", help="where to write (default: header-dir)")
    parser.add_argument("--prefix", metavar="NAME", help="renames macros, namespace and files")
    parser.add_argument("--chips", type=Path, metavar="FILE", help="a CSV table of further chips for chipid")
    parser.add_argument("--check", action="store_true", help="write nothing; show what differs, and exit 1 if any does")


def run(arguments: argparse.Namespace) -> int:
    settings = Configuration().at()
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
        print(printable(f"{header.path} is {header.state.value}" if arguments.check else f"wrote {header.path}"))
        if arguments.check and header.state is not State.MISSING:
            print(*map(printable, header.diff().split("\n")), sep="\n", end="")
    sys.stdout.flush()
    if not result.changed:
        print(printable(f"{folder} is up to date"), file=sys.stderr)
    elif arguments.check:
        print("Next: run `hipcompat generate` with the same settings, less --check.", file=sys.stderr)
    return 1 if arguments.check and result.changed else 0
