"""What the checks leave out of a header: public functions that none calls, and lines that no configuration selects."""

import re
from collections.abc import Iterator, Sequence

from hipcompat.verification.discover import Header
from hipcompat.verification.prepare import Parsed
from hipcompat.verification.report import Failure, NotRun, Result

_CONDITIONAL = re.compile(r"\s*#\s*(ifdef|ifndef|if|elif|else|endif)\b\s*(.*?)\s*(?://.*)?$")


def unchecked_functions(header: Header, parses: Sequence[Parsed]) -> Iterator[Result]:
    used = frozenset().union(*(parsed.used for parsed in parses))
    public = frozenset().union(*(parsed.public for parsed in parses))
    for function in sorted(public, key=lambda each: (each.location, each.name)):
        if function.location not in used:
            message = "nothing says what this public function means; a helper belongs in a detail namespace"
            failure = Failure("no reference", message, function.location.path, function.location.line)
            yield Result(str(header.path), function.name, function.name, "any", 0, False, failure)


def unselected_code(header: Header, parses: Sequence[Parsed]) -> Iterator[NotRun]:
    """Grouped by the outermost condition that kept it out."""
    skipped = frozenset.intersection(*(parsed.skipped_lines for parsed in parses))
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
