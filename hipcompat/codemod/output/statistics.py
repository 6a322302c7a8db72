"""How many sites each rule has."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from hipcompat.codemod.results import Report


@dataclass(frozen=True)
class Tally:
    rule: str
    count: int
    """Findings and unresolved sites together."""
    fixable: int
    unresolved: int


def as_text(report: Report) -> Iterator[str]:
    tallies = _tallies(report)
    for each in tallies:
        count = str(each.count).rjust(len(str(tallies[0].count)))
        yield f"{count}  {each.rule:<15}  {each.fixable} fixable, {each.unresolved} unresolved"


def as_json(report: Report) -> Iterator[str]:
    yield json.dumps(list(map(vars, _tallies(report))), indent=2)


def _tallies(report: Report) -> list[Tally]:
    """The commonest rule first."""
    fixable = Counter(each.rule for each in report.findings if each.fix == "safe")
    unresolved = Counter(each.rule for each in report.unresolved)
    counts = Counter(each.rule for each in report.findings) + unresolved
    tallies = (Tally(rule, count, fixable[rule], unresolved[rule]) for rule, count in counts.items())
    return sorted(tallies, key=lambda each: (-each.count, each.rule))
