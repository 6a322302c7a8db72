"""The command line. Each command is a module with `add_arguments(parser)` and `run(arguments) -> status`."""

import argparse
import importlib
import os
import sys
from collections.abc import Iterator, Sequence

from hipcompat.cli.process import supervise
from hipcompat.errors import unknown
from hipcompat.version import VERSION

COMMANDS = {
    "check": "find, and with --fix rewrite, code that HIP versions treat differently",
    "generate": "write the compatibility headers",
    "verify": "check that generated headers mean what they should",
    "rule": "explain a rule, or list them all",
}


def main(argv: Sequence[str] | None = None) -> int:
    return supervise(lambda: _run(sys.argv[1:] if argv is None else argv))


def parser_for(command: str) -> argparse.ArgumentParser:
    """Only the chosen command is imported, so that a commit hook starts at once."""
    summary = COMMANDS[command]
    parser = argparse.ArgumentParser(
        prog=f"hipcompat {command}", description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
    )
    module = importlib.import_module(f"hipcompat.cli.{command}")
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)
    return parser


def _run(words: Sequence[str]) -> int:
    if not words:
        _overview().print_help(sys.stderr)
        return 2
    if words[0].startswith("-"):
        _overview().parse_args(words)  # prints the help, the version or an error, and exits
    if words[0] not in COMMANDS:
        raise unknown("command", words[0], COMMANDS)
    arguments = parser_for(words[0]).parse_intermixed_args(list(_with_plain_paths(words[1:])))
    return int(arguments.run(arguments))


def _overview() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hipcompat",
        description="Makes one HIP source tree build, and behave the same, on old and new HIP.",
        epilog="Start with `hipcompat check` in your project. `hipcompat COMMAND --help` lists a command's flags.",
    )
    parser.add_argument("--version", action="version", version=f"hipcompat {VERSION}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _with_plain_paths(words: Sequence[str]) -> Iterator[str]:
    """pre-commit and the shell's `*` pass names with no `--` before them, and one may start with a dash."""
    flags_ended = False
    for word in words:
        if word == "--" and not flags_ended:
            flags_ended = True
        elif word.startswith("-") and (flags_ended or (("." in word or "/" in word) and os.path.isfile(word))):
            yield f"./{word}"
        else:
            yield word
