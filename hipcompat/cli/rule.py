"""`hipcompat rule`: lists the rules, explains one, or says what became of a name."""

import argparse
import textwrap

from hipcompat.codemod.rules import RULES
from hipcompat.errors import unknown
from hipcompat.hip import changes
from hipcompat.hip.changes import Row

# For each kind of row: the rule that reads it, and what it says.
_KINDS = {
    "moved": ("moved-header", "the header is gone"),
    "relocated": ("moved-header", "it is declared in another header"),
    "renamed": ("api-name", "it was renamed"),
    "removed": ("api-name", "it was removed"),
    "call": ("api-signature", "it takes other arguments"),
    "field": ("api-signature", "the field was removed"),
    "retyped": ("new-error", "its types changed"),
    "type": ("blas-type", "hipBLAS takes HIP's own types"),
    "compute": ("blas-type", "its compute type is a `hipblasComputeType_t`"),
    "renumbered": ("enum-value", "its value is {now} where it was {was}"),
    "gained": ("name-clash", "HIP has one of its own, with which a shim clashes"),
    "rtc": ("rtc-name", "hipRTC's built-in header lacks it"),
    "build": ("build-file", "it is gone"),
    "behaviour": (None, "it means something else"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="a rule, or a name or header of HIP's (default: list the rules)"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.name is None:
        for each in RULES.values():
            print(f"{each.name:<15} HIP {each.since}  {each.summary}")
    elif rule := RULES.get(arguments.name):
        print(f"{rule.name}: {rule.summary}\nSince HIP {rule.since}\n")
        print(textwrap.fill(" ".join(rule.why.split()), 100, break_on_hyphens=False))
        for title, code in (("Before", rule.before), ("After", rule.after)):
            print(f"\n{title}:\n{textwrap.indent(code, '    ')}")
    elif rows := changes.about(arguments.name):
        print("\n\n".join(map(_described, rows)))
    elif "-" in arguments.name or (arguments.name.isalpha() and arguments.name.islower()):
        raise unknown("rule", arguments.name, RULES)
    else:
        raise unknown("rule or changed name", arguments.name, [*RULES, *(row.name for row in changes.all_rows())])
    return 0


def _described(row: Row) -> str:
    rule, what = _KINDS[row.kind]
    lines = [f"{row.name} ({row.library})", f"Since HIP {row.since}: {what.format_map(row.fields)}."]
    if row.to:
        lines.append(f"Write: {row.to.decode()}, from HIP {row.exists}.")
    elif "repeat" in row.fields:
        lines.append("Write: B and what describes it a second time, as the output.")
    elif "drop" in row.fields:
        lines.append("Write: the call without its last argument.")
    if "note" in row.fields:
        lines.append(f"{row.note[0].upper()}{row.note[1:]}.")
    rule = row.fields.get("rule", rule)
    lines.append(f"Found by the rule {rule}." if rule else "No rule finds it, as nothing in the source shows it.")
    if not row.is_checked:
        lines.append("This is from release notes, and no headers have borne it out.")
    return "\n    ".join(lines)
