"""`hipcompat generate`: writes the compatibility headers."""

import argparse
import sys
from pathlib import Path

from hipcompat.headers import HEADERS
from hipcompat.headers.generate import State, generate
from hipcompat.prefix import Prefix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("headers", nargs="*", metavar="HEADER", help=f"any of {', '.join(HEADERS)} (default: all)")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="the folder to write to")
    parser.add_argument("--prefix", default=Prefix().name, metavar="NAME", help="renames macros, namespace and files")
    parser.add_argument("--chips", type=Path, metavar="FILE", help="a CSV table of further chips for chipid")
    parser.add_argument("--check", action="store_true", help="write nothing; show what differs, and exit 1 if any does")


def run(arguments: argparse.Namespace) -> int:
    result = generate(
        arguments.output,
        arguments.headers or HEADERS,
        prefix=Prefix(arguments.prefix),
        chips=arguments.chips,
        check=arguments.check,
    )
    for header in result.changed:
        print(f"{header.path} is {header.state.value}" if arguments.check else f"wrote {header.path}")
        if arguments.check and header.state is not State.MISSING:
            print(header.diff(), end="")
    if not result.changed:
        print(f"{arguments.output} is up to date", file=sys.stderr)
    return 1 if arguments.check and result.changed else 0
