"""Merges the fixes of all rules into one change for each file, and adds the headers that they ask for."""

import os
from dataclasses import dataclass, field
from functools import cached_property, partial

from hipcompat.codemod.fixing import support
from hipcompat.codemod.fixing.includes import Delivery
from hipcompat.codemod.fixing.insertion import insertion
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Case
from hipcompat.codemod.source.edits import Edit, Rewrite
from hipcompat.codemod.source.file import Source
from hipcompat.headers.render import render


@dataclass
class FileChange:
    before: bytes | None
    edits: list[Edit] = field(default_factory=list)
    includes: list[Edit] = field(default_factory=list)
    relies_on: set[str] = field(default_factory=set)
    """The files that must be written first."""

    @cached_property
    def rewrite(self) -> Rewrite:
        return Rewrite.of(self.before or b"", self.edits + self.includes)


def merge(project: Project, cases: list[Case], named: set[str]) -> tuple[dict[str, FileChange], dict[Case, str]]:
    """The changes by path, and the cases that had to be left out, each with the reason.

    A change has no edits where it only passes on what a file relies on.
    """
    withheld = _clashing(cases)
    if project.settings.no_include:
        withheld |= {case: "--no-include is set" for case in cases if case.fix.standard_header}
    while True:
        kept = [case for case in cases if case not in withheld]
        changes, obstacles = _changes(project, kept, named)
        blocked = {
            case: reason
            for case in kept
            if (case.fix.needs_support or case.fix.standard_header)
            and (reason := _obstacle(case.candidate.source.path, changes, obstacles, set()))
        }
        if not blocked:
            return changes, withheld
        withheld |= blocked


def _clashing(cases: list[Case]) -> dict[Case, str]:
    edits: dict[Source, list[Edit]] = {}
    for case in cases:
        edits.setdefault(case.candidate.source, []).extend(case.fix.edits)
    overlapping = {source: Rewrite.of(source.raw, own).overlapping() for source, own in edits.items()}
    clashing = [case for case in cases if not overlapping[case.candidate.source].isdisjoint(case.fix.edits)]
    return dict.fromkeys(clashing, "it overlaps another fix")


def _obstacle(path: str, changes: dict[str, FileChange], obstacles: dict[str, str], seen: set[str]) -> str | None:
    seen.add(path)
    further = (
        (_obstacle(other, changes, obstacles, seen) for other in sorted(changes[path].relies_on - seen))
        if path in changes
        else ()
    )
    return obstacles.get(path) or next(filter(None, further), None)


def _changes(project: Project, cases: list[Case], named: set[str]) -> tuple[dict[str, FileChange], dict[str, str]]:
    changes: dict[str, FileChange] = {}
    obstacles: dict[str, str] = {}
    needs: dict[bytes | None, dict[Source, list[int]]] = {}

    def change_of(source: Source) -> FileChange:
        return changes.setdefault(source.path, FileChange(source.raw))

    for case in cases:
        source, fix = case.candidate.source, case.fix
        change_of(source).edits += fix.edits
        if fix.needs_support or fix.standard_header:
            start = min((edit.start for edit in fix.edits), default=case.candidate.site.offset)
            needs.setdefault(fix.standard_header, {}).setdefault(source, []).append(start)

    wanted: dict[Source, tuple[list[int], list[bytes]]] = {}
    for header, users in needs.items():
        delivery = Delivery(project, partial(_is_header, project, header), lambda source: source.path in named)
        is_embedded = header is None and project.settings.no_include
        delivery.arrange({} if is_embedded else users)
        obstacles |= {source.path: reason for source, reason in delivery.obstacles.items()}
        for source, carriers in delivery.relies_on.items():
            change_of(source).relies_on |= {carrier.path for carrier in carriers}
        homes = support.homes(project, list(users if is_embedded else delivery.added)) if header is None else {}
        for source, home in homes.items():
            if not is_embedded and (reason := support.cannot_include(project, source.path, home)):
                obstacles[source.path] = reason
            for copy in _copies_for(project, source, home):
                change_of(source).relies_on.add(copy)
                obstacles |= _provide(project, copy, changes)
        for source, offsets in delivery.added.items():
            places, spellings = wanted.setdefault(source, ([], []))
            places += offsets
            spellings.append(b"<%s>" % header if header else support.spelling(project, source.path, homes[source]))
    for source, (places, spellings) in wanted.items():
        change_of(source).includes.append(insertion(source, places, spellings))
    for copy in support.existing_copies(project):
        if None in needs or copy in named:
            _provide(project, copy, changes)
    return changes, obstacles


def _is_header(project: Project, standard_header: bytes | None, edge: Edge) -> bool:
    if standard_header:
        return os.fsencode(edge.include.name) == standard_header
    is_as_given = edge.include.name == (project.settings.include_as or "").strip('<>"')
    return is_as_given or os.path.basename(edge.target or "") == project.settings.prefix.file_name("support")


def _copies_for(project: Project, source: Source, home: str) -> set[str]:
    """A compiler looks for a quoted include beside the name that a file was opened by, which may be a link's."""
    relative = os.path.relpath(home, os.path.dirname(source.path))
    is_relative = not project.settings.include_as and not project.settings.no_include
    links = project.tree.other_names(source.path) if is_relative else []
    copies = [home, *(os.path.normpath(os.path.join(os.path.dirname(link), relative)) for link in links)]
    return set(map(project.tree.real, copies))


def _provide(project: Project, path: str, changes: dict[str, FileChange]) -> dict[str, str]:
    """Creates or refreshes the support header at `path`. Returns the obstacle, if there is one."""
    fresh = render("support", project.settings.prefix)
    if not project.tree.owns(path):
        return {path: f"it would need {os.path.relpath(path)}, outside the project; use --header-dir"}
    if not os.path.lexists(path):
        changes[path] = FileChange(None, [Edit(0, 0, fresh)])
    elif not (existing := project.read(path)).is_generated:
        return {path: f"{os.path.relpath(path)} exists and hipcompat did not write it; use --prefix or --header-dir"}
    elif support.is_outdated(existing.raw, fresh):
        text = fresh.replace(b"\n", b"\r\n") if b"\r\n" in existing.raw else fresh
        changes[path] = FileChange(existing.raw, [Edit(0, len(existing.raw), text)])
    return {}
