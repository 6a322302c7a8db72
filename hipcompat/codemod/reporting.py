"""Turns what the stages found and did into a `Report`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypedDict, TypeVar

from hipcompat.codemod.detect import Survey
from hipcompat.codemod.project.discovery import Discovery
from hipcompat.codemod.project.project import Project, definitions
from hipcompat.codemod.results import Change, Explanation, Finding, Located, Problem, Report, Unresolved
from hipcompat.codemod.rule import Advice, Candidate, Case, Doubt
from hipcompat.codemod.source.edits import Rewrite
from hipcompat.codemod.source.file import Source
from hipcompat.prefix import Prefix

if TYPE_CHECKING:
    from hipcompat.codemod.fixing.changes import FileChange
    from hipcompat.codemod.fixing.repair import Repair

Item = TypeVar("Item", bound=Located)

_Moved = Mapping[str, tuple[Source, Rewrite]]
"""The files that were written, as they now are."""


class _Place(TypedDict):
    path: str
    line: int
    column: int
    rule: str
    source_line: bytes


def of_survey(survey: Survey, explain: bool) -> Report:
    project, file = survey.project, survey.project.settings.file
    return Report(
        root=os.path.relpath(project.tree.root),
        checked=len(survey.named),
        findings=tuple(_finding(case, {}) for case in survey.cases),
        unresolved=_unresolved(survey, {}),
        errors=_problems(survey.errors),
        explanations=tuple(
            Explanation(**_place(verdict.candidate, {}), verdict=_kind(word), why=verdict.explanation)
            for verdict, word in (survey.verdicts if explain else ())
        ),
        notes=tuple(_database_notes(project)),
        configurations=(os.path.relpath(file),) if file else (),
    )


def of_repair(survey: Survey, repair: "Repair", written: bool, explain: bool) -> Report:
    rewrites = {path: change.rewrite for path, change in repair.changes.items() if change.rewrite.edits}
    moved = {path: (Source(path, rewrite.text), rewrite) for path, rewrite in rewrites.items()} if written else {}
    findings = []
    for case in survey.cases:
        if case in repair.withheld:
            message = f"{case.advice.message}; the fix was withheld: {repair.withheld[case]}"
            findings.append(replace(_finding(case, moved), message=message, fix=None))
        elif case not in repair.applied:
            findings.append(_finding(case, moved))
        elif not written:
            findings.append(replace(_finding(case, {}), changes=tuple(_own_changes(case, repair.changes))))
    return replace(
        of_survey(survey, explain),
        findings=tuple(findings),
        unresolved=_unresolved(survey, moved),
        errors=_problems(survey.errors | repair.failures),
        fixed=tuple(_finding(case, {}) for case in repair.applied),
        changes=tuple(
            Change(os.path.relpath(path), repair.changes[path].before, rewrite.edits)
            for path, rewrite in rewrites.items()
        ),
        notes=(*_database_notes(survey.project), *_notes(survey.project, repair)),
    )


def combined(discovery: Discovery, parts: list[Report]) -> Report:
    """One report, in order, from those of each configuration."""
    changes = {change.path: change for part in parts for change in part.changes}
    return Report(
        root=parts[0].root,
        checked=sum(part.checked for part in parts),
        findings=_in_order(part.findings for part in parts),
        unresolved=_in_order(part.unresolved for part in parts),
        errors=tuple(sorted({*_problems(discovery.errors), *(error for part in parts for error in part.errors)})),
        fixed=_in_order(part.fixed for part in parts),
        changes=tuple(changes[path] for path in sorted(changes)),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        explanations=_in_order(part.explanations for part in parts),
        configurations=tuple(file for part in parts for file in part.configurations),
    )


def _in_order(groups: Iterable[Iterable[Item]]) -> tuple[Item, ...]:
    items = (item for group in groups for item in group)
    return tuple(sorted(items, key=lambda item: (item.path, item.line, item.column, item.rule)))


def _place(candidate: Candidate, moved: _Moved) -> _Place:
    source, offset = candidate.source, candidate.site.offset
    if source.path in moved:
        source, rewrite = moved[source.path]
        offset = rewrite.forward(offset)
    line = source.line_span(offset)
    return {
        "path": os.path.relpath(source.path),
        "line": source.line_number(offset),
        "column": offset - line.start + 1,
        "rule": candidate.rule.name,
        "source_line": source.raw[line.start : line.end].rstrip(b"\r\n"),
    }


def _finding(case: Case, moved: _Moved) -> Finding:
    fix = case.advice.fix
    return Finding(
        **_place(case.candidate, moved),
        message=case.advice.message,
        fix=None if not fix else "safe" if fix.safe else "unsafe",
    )


def _unresolved(survey: Survey, moved: _Moved) -> tuple[Unresolved, ...]:
    items = (Unresolved(**_place(candidate, moved), reason=doubt.reason) for candidate, doubt in survey.doubts)
    return tuple(dict.fromkeys(items))


def _problems(errors: Mapping[str, str]) -> tuple[Problem, ...]:
    return tuple(Problem(os.path.relpath(path), message) for path, message in errors.items())


def _kind(word: Advice | Doubt | None) -> Literal["finding", "unresolved", "look-alike"]:
    return "finding" if isinstance(word, Advice) else "unresolved" if word else "look-alike"


def _own_changes(case: Case, changes: "dict[str, FileChange]") -> Iterator[Change]:
    """One fix by itself, with the `#include` that it needs, in whichever file that goes."""
    own = case.candidate.source.path
    needs_include = case.fix.needs_support or case.fix.standard_header
    paths = [own]
    for path in paths:
        change = changes[path]
        edits = [*(case.fix.edits if path == own else ()), *(change.includes if needs_include else ())]
        if edits:
            yield Change(os.path.relpath(path), change.before, Rewrite.of(change.before or b"", edits).edits)
        if needs_include:
            paths += sorted((change.relies_on & changes.keys()).difference(paths))


def _database_notes(project: Project) -> Iterator[str]:
    if "database" in vars(project):
        yield from project.database.notes()


def _notes(project: Project, repair: "Repair") -> Iterator[str]:
    if name := project.settings.vec_macro:
        users = {case.candidate.source for case in repair.applied if case.candidate.rule.name == "vec-data"}
        lacking = [os.path.relpath(user.path) for user in users if not definitions(project, user, name.encode())]
        if lacking:
            yield f"No definition of {name} reaches {', '.join(sorted(lacking))}: define or include it there."
    if project.settings.prefix == Prefix() and any(change.before is None for change in repair.changes.values()):
        yield "A library should set its own --prefix, so that its support header cannot meet another's."
