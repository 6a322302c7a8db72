"""Merges the fixes of all rules into one change for each file, and adds the headers that they ask for."""

import os
from dataclasses import dataclass, field
from functools import cached_property

from hipcompat import disk
from hipcompat.codemod.fixing import copying, repackaging, support
from hipcompat.codemod.fixing.includes import Delivery
from hipcompat.codemod.fixing.insertion import insertion, insertion_points
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.targets import OTHER_LANGUAGE
from hipcompat.codemod.rule import Resolution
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


def merge(project: Project, fixes: list[Resolution]) -> tuple[dict[str, FileChange], dict[Resolution, str]]:
    """The changes by path, which hold only if no fix has to be left out, and those that have to, each with the reason.

    A change has no edits where it only passes on what a file relies on.
    """
    withheld = _clashing(fixes)
    withheld |= {each: "a shader or another language reads this too" for each in fixes if _is_shared(project, each)}
    if project.settings.no_include:
        withheld |= {each: "--no-include is set" for each in fixes if each.fix.standard_header}
    merger = _Merger(project)
    merger.add([each for each in fixes if each not in withheld])
    for each in fixes:
        if each.fix.needs_include:
            obstacles = merger.obstacles.get(each.fix.standard_header, {})
            if reason := _obstacle(each.source.path, merger.changes, obstacles, set()) if obstacles else None:
                withheld.setdefault(each, reason)
    return merger.changes, withheld


def _clashing(fixes: list[Resolution]) -> dict[Resolution, str]:
    edits: dict[Source, list[Edit]] = {}
    for each in fixes:
        edits.setdefault(each.source, []).extend(each.fix.edits)
    overlapping = {source: Rewrite.of(source.raw, own).overlapping() for source, own in edits.items()}
    return {
        each: "it overlaps another fix" for each in fixes if not overlapping[each.source].isdisjoint(each.fix.edits)
    }


def _is_shared(project: Project, fix: Resolution) -> bool:
    """Such a build is never parsed, and has none of the support header's names."""
    is_code = fix.fix.needs_support and not fix.source.directive_at(fix.offset)
    return is_code and any(builds_reaching(project, fix.source, fix.offset, (OTHER_LANGUAGE,)))


def _obstacle(path: str, changes: dict[str, FileChange], obstacles: dict[str, str], seen: set[str]) -> str | None:
    seen.add(path)
    further = (
        (_obstacle(other, changes, obstacles, seen) for other in sorted(changes[path].relies_on - seen))
        if path in changes
        else ()
    )
    return obstacles.get(path) or next(filter(None, further), None)


@dataclass
class _Merger:
    project: Project
    changes: dict[str, FileChange] = field(default_factory=dict)
    obstacles: dict[bytes | None, dict[str, str]] = field(default_factory=dict)
    """For each standard header, and under None for the support header: the files that cannot have it, and why."""
    _includes: dict[tuple[Source, int], list[bytes]] = field(default_factory=dict)
    _listed: set[tuple[Source, int, str]] = field(default_factory=set)

    def add(self, fixes: list[Resolution]) -> None:
        needs: dict[bytes | None, dict[Source, list[int]]] = {}
        for each in fixes:
            self._change_of(each.source).edits += each.fix.edits
            if each.fix.needs_include:
                start = min((edit.start for edit in each.fix.edits), default=each.offset)
                needs.setdefault(each.fix.standard_header, {}).setdefault(each.source, []).append(start)
        for header, users in needs.items():
            self._add_standard_header(header, users) if header else self._add_support_header(users)
        for (source, offset), spellings in self._includes.items():
            self._change_of(source).includes.append(insertion(source, offset, spellings))
        for copy in support.existing_copies(self.project):
            if None in needs or copy in self.project.named:
                _provide(self.project, copy, self.changes)

    def _change_of(self, source: Source) -> FileChange:
        return self.changes.setdefault(source.path, FileChange(source.raw))

    def _deliver(self, header: bytes | None, delivery: Delivery, users: dict[Source, list[int]]) -> None:
        delivery.arrange(users)
        self.obstacles[header] = {source.path: reason for source, reason in delivery.obstacles.items()}
        for source, carriers in delivery.relies_on.items():
            self._change_of(source).relies_on |= {carrier.path for carrier in carriers}

    def _include(self, source: Source, offsets: list[int], spelling: bytes) -> None:
        for point in insertion_points(self.project, source, offsets, spelling):
            self._includes.setdefault((source, point), []).append(spelling)

    def _install_with(self, header: Source, copy: str) -> None:
        """Where a build installs or copies a file by name, it must do so with the support header too."""
        others = map(copying.Entry, repackaging.files_taking(self.project, header, copy))
        for file, edit, list_start in (*copying.entries(self.project, header, copy), *others):
            if not edit and self.project.settings.include_as:
                continue
            if file.path not in self.project.named or not edit:
                advice = "name that file too" if edit else "have it take the support header along, or use --include-as"
                self.obstacles[None][header.path] = (
                    f"{os.path.relpath(file.path)} installs or copies this file; {advice}"
                )
            elif (file, list_start, copy) not in self._listed:
                self._listed.add((file, list_start, copy))
                self._change_of(file).edits.append(edit)
                self._change_of(file).relies_on.add(copy)

    def _add_standard_header(self, header: bytes, users: dict[Source, list[int]]) -> None:
        name = header.decode()
        delivery = Delivery(self.project, lambda edge: edge.include.name == name and not edge.target, b"<%s>" % header)
        self._deliver(header, delivery, users)
        for source, offsets in delivery.added.items():
            self._include(source, offsets, delivery.spelling)

    def _add_support_header(self, users: dict[Source, list[int]]) -> None:
        project, name = self.project, self.project.settings.prefix.file_name("support")
        delivery = Delivery(
            project, lambda edge: os.path.basename(edge.target or edge.include.name) == name, os.fsencode(f'"{name}"')
        )
        self._deliver(None, delivery, {} if project.settings.no_include else users)
        homes = support.lost_copies(project, list(users))
        homes |= support.homes(
            project, list(users if project.settings.no_include else delivery.added), list(homes.values())
        )
        for source, home in homes.items():
            if source in delivery.added:
                if reason := support.cannot_include(project, source.path, home):
                    self.obstacles[None][source.path] = reason
                self._include(source, delivery.added[source], support.spelling(project, source.path, home))
                self._install_with(source, home)
            for copy in _copies_for(project, source, home):
                self._change_of(source).relies_on.add(copy)
                self.obstacles[None] |= _provide(project, copy, self.changes)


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
    if not (disk.exists(path) or disk.is_link(path)):
        changes[path] = FileChange(None, [Edit(0, 0, fresh)])
    elif not (existing := project.read(path)).is_generated:
        return {path: f"{os.path.relpath(path)} exists and hipcompat did not write it; use --prefix or --header-dir"}
    elif support.is_outdated(existing.raw, fresh):
        text = fresh.replace(b"\n", b"\r\n") if b"\r\n" in existing.raw else fresh
        changes[path] = FileChange(existing.raw, [Edit(0, len(existing.raw), text)])
    return {}
