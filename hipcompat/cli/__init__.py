"""The command line. Each command is a module with `add_arguments(parser)` and `run(arguments) -> status`."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from hipcompat.errors import HipcompatError
from hipcompat.version import VERSION

COMMANDS = {
    "check": "find, and with --fix rewrite, code that HIP versions treat differently",
    "generate": "write the compatibility headers",
    "verify": "check that generated headers mean what they should",
    "rule": "explain a rule, or list them all",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else list(argv)
    parser = argparse.ArgumentParser(prog="hipcompat", description="One HIP source tree for old and new HIP.")
    parser.add_argument("--version", action="version", version=f"hipcompat {VERSION}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        # Only the chosen command is imported, so that a commit hook starts at once.
        if words[:1] == [name]:
            module = importlib.import_module(f"hipcompat.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    try:
        return int(arguments.run(arguments))
    except HipcompatError as error:
        print(f"hipcompat: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
