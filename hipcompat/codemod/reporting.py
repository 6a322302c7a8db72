"""Turns what the stages found and did into a `Report`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypedDict, TypeVar

from hipcompat.codemod import blind_spots, own_headers
from hipcompat.codemod.baseline import Outcome
from hipcompat.codemod.detect import Detection
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.discovery import Discovery
from hipcompat.codemod.project.project import Project, definitions
from hipcompat.codemod.results import (
    Change,
    Explanation,
    Finding,
    Located,
    Problem,
    Remark,
    Report,
    Unchecked,
    Unresolved,
)
from hipcompat.codemod.rule import Advice, BlindSpot, Doubt, NoFix, Resolution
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


def of_detection(detection: Detection, explain: bool, moved: _Moved | None = None) -> Report:
    project, file, resolutions = detection.project, detection.project.settings.file, detection.resolutions
    unresolved = (
        Unresolved(**_place(each, moved), reason=each.verdict.reason, is_strict=project.settings.strict)
        for each in resolutions
        if isinstance(each.verdict, Doubt)
    )
    unchecked = [(each.verdict.reason, each.source.path) for each in resolutions if isinstance(each.verdict, BlindSpot)]
    return Report(
        root=os.path.relpath(project.tree.root),
        checked=len(project.named),
        findings=tuple(_finding(each, moved) for each in resolutions if isinstance(each.verdict, Advice)),
        unresolved=tuple(dict.fromkeys(unresolved)),
        unchecked=_unchecked([*unchecked, *blind_spots.of_project(project)]),
        errors=_problems(detection.errors),
        explanations=tuple(
            Explanation(**_place(each), verdict=_kind(each), why=each.explanation)
            for each in (resolutions if explain else ())
            if each.candidate.extent == "site"
        ),
        warnings=tuple(
            Remark(**_place_of(source, offset, "suppression", moved), message=message)
            for source, offset, message in detection.warnings
        ),
        suppressed=detection.suppressed,
        must_be_tracked=tuple(
            map(os.path.relpath, own_headers.needed(project) if project.settings.require_tracked else ())
        ),
        notes=(*project.settings.notes, *(project.database.notes() if "database" in vars(project) else ())),
        configurations=(os.path.relpath(file),) if file else (),
    )


def of_repair(detection: Detection, repair: "Repair", failures: dict[str, str] | None, explain: bool) -> Report:
    """`failures` are the files that could not be written. It is None if nothing was to be written."""
    changes = {
        path: change for path, change in repair.changes.items() if change.rewrite.edits and path not in (failures or ())
    }
    fixed = [each for each in repair.fixes if each.source.path not in (failures or ())]
    if failures is None:
        report = of_detection(detection, explain)
        own = {_finding(each): tuple(_own_changes(each, repair.changes)) for each in fixed}
        report = replace(report, findings=tuple(replace(each, changes=own.get(each, ())) for each in report.findings))
    else:
        moved = {path: (Source(path, change.rewrite.text), change.rewrite) for path, change in changes.items()}
        done = set(fixed)
        left = [each for each in detection.resolutions if each not in done]
        report = of_detection(replace(detection, resolutions=left, errors=detection.errors | failures), False, moved)
        report = replace(report, explanations=of_detection(detection, True).explanations if explain else ())
        # pre-commit stops for a file that changed, but not for a new one.
        if detection.project.settings.require_tracked and all(each.before is None for each in changes.values()):
            report = replace(report, must_be_tracked=(*report.must_be_tracked, *map(os.path.relpath, changes)))
    return replace(
        report,
        fixed=tuple(map(_finding, fixed)),
        changes=tuple(Change(os.path.relpath(path), each.before, each.rewrite.edits) for path, each in changes.items()),
        notes=(*report.notes, *_notes(detection.project, fixed, changes.values())),
    )


def combined(discovery: Discovery, parts: list[Report], sifted: Outcome) -> Report:
    """One report, in order, from those of each configuration."""
    changes = {change.path: change for part in parts for change in part.changes}
    unchecked = [(each.reason, path) for part in parts for each in part.unchecked for path in each.paths]
    created = [os.path.abspath(path) for path, change in changes.items() if change.before is None]
    found_now = {kinds.why_missing(os.path.basename(path)) for path in created}
    unchecked = [(reason, path) for reason, path in unchecked if reason not in found_now]
    notes = [*(note for part in parts for note in part.notes), *own_headers.left_behind(discovery, created)]
    return Report(
        root=parts[0].root,
        checked=sum(part.checked for part in parts),
        findings=_in_order(part.findings for part in parts),
        unresolved=_in_order(part.unresolved for part in parts),
        unchecked=_unchecked([*unchecked, *discovery.unchecked]),
        errors=tuple(sorted({*_problems(discovery.errors), *(error for part in parts for error in part.errors)})),
        fixed=_in_order(part.fixed for part in parts),
        changes=tuple(changes[path] for path in sorted(changes)),
        notes=tuple(dict.fromkeys([*notes, *sifted.notes])),
        warnings=_in_order(part.warnings for part in parts),
        suppressed=sum(part.suppressed for part in parts),
        baselined=sifted.baselined,
        spent=sifted.spent,
        must_be_tracked=tuple(sorted({path for part in parts for path in part.must_be_tracked})),
        explanations=_in_order(part.explanations for part in parts),
        configurations=tuple(file for part in parts for file in part.configurations),
    )


def _in_order(groups: Iterable[Iterable[Item]]) -> tuple[Item, ...]:
    items = (item for group in groups for item in group)
    return tuple(sorted(items, key=lambda item: (item.path, item.line, item.column, item.rule)))


def _unchecked(spots: Iterable[tuple[str, str]]) -> tuple[Unchecked, ...]:
    """One entry for each reason, the widest first."""
    by_reason: dict[str, set[str]] = {}
    for reason, path in spots:
        by_reason.setdefault(reason, set()).add(path)
    entries = (
        Unchecked(reason, tuple(sorted(set(map(os.path.relpath, paths))))) for reason, paths in by_reason.items()
    )
    return tuple(sorted(entries, key=lambda entry: (-len(entry.paths), entry.reason)))


def _place(resolution: Resolution, moved: _Moved | None = None) -> _Place:
    return _place_of(resolution.source, resolution.offset, resolution.rule.name, moved)


def _place_of(source: Source, offset: int, rule: str, moved: _Moved | None) -> _Place:
    if moved and source.path in moved:
        source, rewrite = moved[source.path]
        offset = rewrite.forward(offset)
    line = source.line_span(offset)
    return {
        "path": os.path.relpath(source.path),
        "line": source.line_number(offset),
        "column": offset - line.start + 1,
        "rule": rule,
        "source_line": source.line_at(offset),
    }


def _finding(resolution: Resolution, moved: _Moved | None = None) -> Finding:
    assert isinstance(resolution.verdict, Advice)
    change, fix = resolution.verdict
    if isinstance(fix, NoFix):
        return Finding(**_place(resolution, moved), message=f"{change}; {fix.reason}", fix=None)
    return Finding(**_place(resolution, moved), message=change, fix="safe" if fix.safe else "unsafe")


def _problems(errors: Mapping[str, str]) -> tuple[Problem, ...]:
    return tuple(Problem(os.path.relpath(path), message) for path, message in errors.items())


def _kind(resolution: Resolution) -> Literal["finding", "unresolved", "unchecked", "look-alike"]:
    match resolution.verdict:
        case Advice():
            return "finding"
        case Doubt():
            return "unresolved"
        case BlindSpot():
            return "unchecked"
    return "look-alike"


def _own_changes(resolution: Resolution, changes: "dict[str, FileChange]") -> Iterator[Change]:
    """One fix by itself, with the `#include` that it needs, in whichever file that goes."""
    own, fix = resolution.source.path, resolution.fix
    paths = [own]
    for path in paths:
        change = changes[path]
        edits = [*(fix.edits if path == own else ()), *(change.includes if fix.needs_include else ())]
        if edits:
            yield Change(os.path.relpath(path), change.before, Rewrite.of(change.before or b"", edits).edits)
        if fix.needs_include:
            paths += sorted((change.relies_on & changes.keys()).difference(paths))


def _notes(project: Project, fixed: list[Resolution], changes: "Iterable[FileChange]") -> Iterator[str]:
    if name := project.settings.vec_macro:
        users = {each.source for each in fixed if each.rule.name == "vec-data"}
        lacking = [os.path.relpath(user.path) for user in users if not definitions(project, user, name.encode())]
        if lacking:
            yield f"No definition of {name} reaches {', '.join(sorted(lacking))}: define or include it there."
    if project.settings.prefix == Prefix() and any(change.before is None for change in changes):
        yield "A library should set its own --prefix, so that its support header cannot meet another's."
