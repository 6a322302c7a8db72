"""For people: findings as a compiler would print them, and a summary that says what to run next."""

import os
import re
from collections import Counter
from collections.abc import Iterator

from hipcompat.codemod.results import Finding, Located, Report, Unresolved
from hipcompat.paths import is_within
from hipcompat.printable import printable

_COLOURS = {"bold": "1", "red": "1;31", "green": "1;32", "yellow": "1;33", "dim": "2", "cyan": "36"}
_CONTEXT = 120
"""How many bytes of a long line are shown on either side of the site."""
_MOST_BLIND_SPOTS = 6
_MOST_PATHS = 3
_MANY = 10


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if colour else text


def sites(report: Report, findings: tuple[Finding, ...], colour: bool, *, concise: bool) -> Iterator[str]:
    for finding in findings:
        offer = {"safe": " (fixable)", "unsafe": " (fixable with --unsafe-fixes)", None: ""}[finding.fix]
        yield _line(finding, "error", finding.message, colour) + (paint(offer, "dim", colour) if offer else "")
        yield from () if concise else _excerpt(finding, colour)
    if concise:
        yield from (_line(item, "unresolved", item.reason, colour) for item in report.unresolved)
    else:
        yield from _unresolved(report.unresolved, colour)


def warnings(report: Report, colour: bool) -> Iterator[str]:
    return (_line(item, "warning", item.message, colour) for item in report.warnings)


def patch(content: str, colour: bool) -> Iterator[str]:
    styles = {"d": "bold", "@": "cyan", "+": "green", "-": "red"}
    for line in content.split("\n")[:-1]:
        shown = printable(line.removesuffix("\r"))
        yield paint(shown, styles[line[0]], colour) if line[0] in styles else shown


def _line(item: Located, level: str, message: str, colour: bool) -> str:
    head = paint(f"{level}:", "red" if level == "error" else "yellow", colour)
    return f"{paint(_place(item) + ':', 'bold', colour)} {head} {printable(message)} [{item.rule}]"


def _unresolved(items: tuple[Unresolved, ...], colour: bool) -> Iterator[str]:
    by_cause: dict[str, list[Unresolved]] = {}
    for item in items:
        by_cause.setdefault(item.reason, []).append(item)
    for reason, group in by_cause.items():
        yield f"{paint('unresolved:', 'yellow', colour)} {printable(reason)}"
        for item in group:
            before, after = _around(item)
            yield f"  {_place(item)}: [{item.rule}] {(before + after).strip()}"


def errors(report: Report, colour: bool) -> Iterator[str]:
    for problem in report.errors:
        yield f"{printable(problem.path)}: {paint('error:', 'red', colour)} {printable(problem.message)}"


def explanations(report: Report) -> Iterator[str]:
    files = ", ".join(map(printable, report.configurations))
    yield f"Project root: {printable(os.path.abspath(report.root))}. Configuration: {files or 'none'}."
    for item in report.explanations:
        yield f"{_place(item)}: note: {item.verdict}: {printable(item.why)} [{item.rule}]"
    for entry in report.unchecked:
        yield from (f"{printable(path)}: note: not checked: {printable(entry.reason)}" for path in entry.paths)
    for each in report.spent:
        yield printable(f"{each.path}: note: spent baseline entry: {each.code} [{each.rule}]")


def beyond_git_apply(report: Report) -> Iterator[str]:
    """In a subfolder it passes over the rest of the tree without a word, and no patch can make it do otherwise."""
    outside = [change.path for change in report.changes if change.path.startswith("../")]
    if outside and is_within(os.getcwd(), os.path.abspath(report.root)):
        yield printable(
            f"hipcompat: warning: `git apply` in this folder would skip {', '.join(outside[:_MOST_PATHS])}."
            f" Apply the patch with `git -C {report.root} apply`."
        )


def left_over(report: Report, written: bool) -> tuple[Finding, ...]:
    """The findings that the changes, written or only shown, do not fix."""
    fixed = set() if written else {(item.path, item.line, item.column, item.rule) for item in report.fixed}
    return tuple(item for item in report.findings if (item.path, item.line, item.column, item.rule) not in fixed)


def summary(report: Report, *, written: bool) -> Iterator[str]:
    labels = {"safe": "fixable", "unsafe": "with an unsafe fix", None: "to fix by hand"}
    tallies = [
        *((item.rule, "fixed" if written else "in the diff") for item in report.fixed),
        *((item.rule, labels[item.fix]) for item in left_over(report, written)),
        *((item.rule, "unresolved") for item in report.unresolved),
    ]
    for rule in sorted({rule for rule, _ in tallies}):
        tally = Counter(label for other, label in tallies if other == rule)
        yield f"{rule:<15} {', '.join(f'{count} {label}' for label, count in tally.items())}"
    yield from _totals(report, written, is_clean=not tallies)
    yield from _set_aside(report)
    yield from map(printable, report.notes)
    yield from _next_steps(tallies, written)
    if len(report.findings) > _MANY and not report.baselined and not report.spent:
        yield "To accept all of these for now, and fail only on new ones, run with --write-baseline."


def _set_aside(report: Report) -> Iterator[str]:
    counts = {"suppressed by comments": report.suppressed, "in the baseline": report.baselined}
    if shown := ", ".join(f"{count} {label}" for label, count in counts.items() if count):
        yield f"Not shown: {shown}."
    if spent := sum(each.count for each in report.spent):
        paths = sorted({each.path for each in report.spent})
        where = ", ".join(paths[:_MOST_PATHS]) + f" and {len(paths) - _MOST_PATHS} more" * (len(paths) > _MOST_PATHS)
        entries = "1 baseline entry is" if spent == 1 else f"{spent} baseline entries are"
        yield printable(f"{entries} spent, with no site left in {where}: run with --prune-baseline.")


def _totals(report: Report, written: bool, is_clean: bool) -> Iterator[str]:
    if not report.checked and not report.errors:
        yield "No file to check: all are excluded."
        return
    changed = f", {'changed' if written else 'would change'} {len(report.changes)}" if report.changes else ""
    failed = f"; {_counted(len(report.errors), 'error')}" if report.errors else ""
    has_more = report.unchecked or report.warnings or report.spent
    clean = ": no new findings." if report.baselined else ": no findings." if has_more else ": nothing to do."
    verdict = clean if is_clean and not changed and not failed else "."
    yield f"Checked {_counted(report.checked, 'file')}{changed}{failed}{verdict}"
    for entry in report.unchecked[:_MOST_BLIND_SPOTS]:
        yield printable(f"Not checked ({entry.where}): {entry.reason}.")
    if (more := len(report.unchecked) - _MOST_BLIND_SPOTS) > 0:
        yield f"Not checked: {more} more like these, which -v and --format json list."
    for change in report.changes:
        if change.before is None:
            advice = ": `git add` it, and if you install headers, install it with them" * written
            yield f"New file {printable(change.path)}{advice}."


def _next_steps(tallies: list[tuple[str, str]], written: bool) -> Iterator[str]:
    left = {label for _, label in tallies}
    if "in the diff" in left:
        yield "Next: use --fix in place of --diff to apply it."
    elif "fixable" in left and not written:
        yield "Next: add --diff to see the fixes, or --fix to apply them."
    if "with an unsafe fix" in left:
        yield "Next: read the unsafe fixes with --diff --unsafe-fixes."
    if by_hand := next((rule for rule, label in tallies if label == "to fix by hand"), None):
        yield f"Next: `hipcompat rule {by_hand}` explains the choices."
    if by_hand or "unresolved" in left:
        yield "To silence a statement that is right as it is, end it with `// hipcompat: ignore[RULE]`."


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _place(item: Located) -> str:
    return f"{printable(item.path)}:{item.line}:{item.column}"


def _around(item: Located) -> tuple[str, str]:
    """The source line before the site, and from it on."""
    at = item.column - 1
    before = b"..." * (at > _CONTEXT) + item.source_line[max(0, at - _CONTEXT) : at]
    after = item.source_line[at : at + _CONTEXT] + b"..." * (len(item.source_line) > at + _CONTEXT)
    return printable(os.fsdecode(before)), printable(os.fsdecode(after))


def _excerpt(item: Located, colour: bool) -> Iterator[str]:
    from unicodedata import east_asian_width

    before, after = _around(item)
    indent = "".join(
        "\t" if character == "\t" else "  " if east_asian_width(character) in "WF" else " " for character in before
    )
    token = re.match(r"\w*", after)
    yield f"{item.line:>5} | {before}{after}"
    yield f"      | {indent}{paint('^'.ljust(token.end() if token else 1, '~'), 'green', colour)}"
