"""What the checks leave out of a header: functions that none calls, and lines that no configuration selects."""

import re
from collections.abc import Iterator, Sequence, Set

from hipcompat.verification.discover import Header
from hipcompat.verification.lowering.nodes import Location
from hipcompat.verification.lowering.unit import Declaration, Unit
from hipcompat.verification.report import Failure, NotRun, Result

_CONDITIONAL = re.compile(r"\s*#\s*(ifdef|ifndef|if|elif|else|endif)\b\s*(.*?)\s*(?://.*)?$")


def _declared(units: Sequence[Unit]) -> list[Declaration]:
    return sorted({each for unit in units for each in unit.declared}, key=lambda each: (each.location, each.name))


def unchecked_functions(header: Header, units: Sequence[Unit]) -> Iterator[Result]:
    used = {location for unit in units for uses in unit.uses.values() for _, location in uses}
    for function in _declared(units):
        if function.is_public and function.location not in used:
            message = "nothing says what this public function means; a helper belongs in a detail namespace"
            failure = Failure("no reference", message, function.location.path, function.location.line)
            yield Result(str(header.path), function.name, function.name, "any", 0, False, failure)


def unreached_helpers(header: Header, units: Sequence[Unit], reached: Set[Location]) -> Iterator[NotRun]:
    """`reached` is from the checks of all the headers, since one may call another's helpers."""
    helpers = [each for each in _declared(units) if each.lines and not each.is_public and each.location not in reached]
    if helpers:
        names = ", ".join(dict.fromkeys(each.name for each in helpers))
        yield NotRun(
            str(header.path), f"no check calls {names}", tuple(line for each in helpers for line in each.lines)
        )


def unselected_code(header: Header, units: Sequence[Unit]) -> Iterator[NotRun]:
    """Grouped by the outermost condition that kept it out."""
    skipped = frozenset.intersection(*(unit.skipped_lines for unit in units))
    groups: dict[str, list[int]] = {}
    open_branches: list[tuple[int, str]] = []
    for number, line in enumerate(header.content.splitlines(), 1):
        text = line.decode(errors="replace").strip()
        if directive := _CONDITIONAL.match(text):
            keyword, condition = directive.groups()
            closed = open_branches.pop()[1] if keyword in ("elif", "else", "endif") and open_branches else ""
            if keyword != "endif":
                wording = {"ifdef": f"defined({condition})", "ifndef": f"!defined({condition})", "else": f"!({closed})"}
                open_branches.append((number, wording.get(keyword, condition)))
        elif number in skipped and text and not text.startswith("//"):
            reasons = (condition for start, condition in open_branches if skipped.issuperset(range(start + 1, number)))
            groups.setdefault(next(reasons, "?"), []).append(number)
    for condition, lines in groups.items():
        yield NotRun(str(header.path), f"#if {condition}", tuple(lines))
