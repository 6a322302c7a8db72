"""`hipcompat rule`: lists the rules, or explains one."""

import argparse
import textwrap

from hipcompat.codemod.rules import RULES, rule_named


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain (default: list them all)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.name is None:
        for rule in RULES.values():
            print(f"{rule.name:<15} HIP {rule.since}  {rule.summary}")
        return 0
    rule = rule_named(arguments.name)
    print(f"{rule.name}: {rule.summary}\nSince HIP {rule.since}\n")
    print(textwrap.fill(" ".join(rule.why.split()), 100, break_on_hyphens=False))
    for title, code in (("Before", rule.before), ("After", rule.after)):
        print(f"\n{title}:\n{textwrap.indent(code, '    ')}")
    return 0
