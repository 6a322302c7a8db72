"""How many sites each rule has."""

from collections import Counter
from dataclasses import dataclass

from hipcompat.codemod.results import Report


@dataclass(frozen=True)
class Tally:
    rule: str
    count: int
    """Findings and unresolved sites together."""
    fixable: int
    unresolved: int


def of(report: Report) -> list[Tally]:
    """The commonest rule first."""
    fixable = Counter(each.rule for each in report.findings if each.fix == "safe")
    unresolved = Counter(each.rule for each in report.unresolved)
    counts = Counter(each.rule for each in report.findings) + unresolved
    tallies = (Tally(rule, count, fixable[rule], unresolved[rule]) for rule, count in counts.items())
    return sorted(tallies, key=lambda each: (-each.count, each.rule))
