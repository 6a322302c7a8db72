"""Parses the fixed code in memory, in each kind of build that reaches it. A fix that brings a new error is withheld."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.planning import Plan
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.analysis.users import other_users
from hipcompat.codemod.analysis.workers import cost_of, precompile_for, precompiled_for, run_units
from hipcompat.codemod.fixing.changes import FileChange
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.builds import Build, builds_of, builds_reaching
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.targets import HIP, HOST_CXX, ON_AMD, TARGETS, Platform
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Resolution
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.frontend import FOLDER
from hipcompat.frontend.parsing import Place, parse
from hipcompat.frontend.workers import Failure
from hipcompat.headers.render import render
from hipcompat.hip.versions import HIP_5, HIP_6, HIP_7, Version

PLAIN_BYTES = 3_000_000
_SUPPORT = f"{FOLDER}/support.h"
# On HIP 7 these are what sites that were not fixed, or not named, look like.
_LEFT_UNFIXED = re.compile(r"no member named '(?:data|gcnArch|memoryType)'|.*(?:__model_warp_size|'operator int')")
_OWN_MACRO = b"""#if HIP_VERSION_MAJOR >= 7
#define %(name)s(v) v
#else
#define %(name)s(v) v.data
#endif
"""
_INEFFECTIVE = "the type only inherits a vector's constructor, and would still fill x alone"


class _Error(NamedTuple):
    message: str
    lines: tuple[tuple[str, int], ...]
    """Every line of the project that it points to, its own first."""


@dataclass
class Confirmer:
    project: Project
    progress: Progress
    is_limited: bool
    """Whether nothing will be written, so that past a limit the fixes that are right by construction go unparsed."""
    _passed: set[object] = field(default_factory=set)
    """What has been parsed without a new error, so that a later round need not parse it again."""

    def failures(self, fixes: list[Resolution], changes: dict[str, FileChange]) -> dict[Resolution, str]:
        project = self.project
        trials = {
            unit.on(version): held
            for unit, held in _plan(project, fixes, changes).items()
            for version in _versions(project, unit, held)
        }
        keys = {unit: _key(project, unit, changes) for unit in trials}
        planned = [unit for unit in trials if keys[unit] not in self._passed]
        plain = {unit for unit in planned if self.is_limited and _is_right_by_construction(unit, trials[unit])}
        if sum(cost_of(project, unit.build) for unit in plain) > PLAIN_BYTES:
            planned = [unit for unit in planned if unit not in plain]
        precompile_for(project, planned)
        results = run_units(
            project,
            lambda unit: _Trial(project, unit, trials[unit], changes).run(),
            planned,
            "Confirming fixes",
            self.progress,
        )
        failures: dict[Resolution, str] = {}
        for unit, result in results.items():
            errors = dict.fromkeys(range(len(trials[unit])), result.message) if isinstance(result, Failure) else result
            for index, error in errors.items():
                failures.setdefault(trials[unit][index], f"{_described(unit.build)}, {error}")
            if not errors:
                self._passed.add(keys[unit])
        return failures


def _is_right_by_construction(unit: Unit, fixes: list[Resolution]) -> bool:
    """In HIP and C++ for AMD, what a fix needs of the types was settled when its site was proven."""
    return unit.build.target in (HIP, HOST_CXX) and not any(each.fix.switches_code for each in fixes)


def _key(project: Project, unit: Unit, changes: dict[str, FileChange]) -> object:
    edited = sorted(units.files_of(project, unit.build) & changes.keys())
    return unit.build, frozenset(unit.forcing.branches.values()), tuple(changes[path].rewrite.edits for path in edited)


def _described(build: Build) -> str:
    assert build.target.language
    where = (
        f"on HIP {build.versions[0].major}" if build.target.platform is Platform.AMD else build.target.platform.value
    )
    return f"in {os.path.basename(build.main.path)} as {build.target.language.value} {where}"


def _plan(project: Project, fixes: list[Resolution], changes: dict[str, FileChange]) -> dict[Unit, list[Resolution]]:
    plan, held = Plan(project), dict[Unit, list[Resolution]]()
    alike: dict[object, list[Resolution]] = {}
    for each in fixes:
        if not kinds.is_build_file(each.source.path) and (each.fix.edits or changes[each.source.path].includes):
            choices = each.source.branches.choices(each.offset)[-1:]
            scope = each.source.macro_at(each.offset) or each.source.scopes.function(each.offset)
            key = (
                each.source,
                each.proven_in,
                bool(each.fix.edits),
                each.source.is_generic(each.offset) and scope,
                *choices,
            )
            alike.setdefault(key, []).append(each)

    def reach(group: list[Resolution]) -> int:
        return len(project.graph.closure((group[0].proven_in.main if group[0].proven_in else group[0].source).path))

    for group in sorted(alike.values(), key=reach, reverse=True):  # the widest first, so that others can share it
        first = group[0]
        for build, places, is_needed in _builds(project, first):
            if unit := plan.unit_for(build, places, share=not is_needed, is_exact=not first.fix.edits):
                held.setdefault(unit, []).extend(group)
    return held


def _builds(project: Project, fix: Resolution) -> Iterator[tuple[Build, list[tuple[Source, int]], bool]]:
    """Each with the places that it must come to, and whether no other main file can stand in for it."""
    source, place = fix.source, (fix.source, fix.offset)
    proven_in = fix.proven_in if not fix.candidate.build else None
    if proven_in:
        yield proven_in, [place], source.is_generic(fix.offset)
    for user in other_users(project, fix) if fix.fix.edits and source.is_generic(fix.offset) else ():
        yield builds_of(project, user[0])[0], [place, user], True
    found = {target: next(builds_reaching(project, source, fix.offset, (target,)), None) for target in TARGETS}
    # What builds as plain C++ builds as HIP, and a fix that clang proved as HIP reads the same as C++.
    skipped = {HIP, HOST_CXX} if proven_in and b"__HIP" not in source.raw else {HIP} if found[HOST_CXX] else set()
    for target, build in found.items():
        if build and target not in skipped:
            # A macro or a template means something only to a file that uses it.
            users = (
                builds_reaching(project, source, fix.offset, (target,)) if source.is_generic(fix.offset) else [build]
            )
            many = 1 if target in ON_AMD[:2] else None if project.settings.thorough else 3
            yield from ((replace(each, versions=build.versions), [place], False) for each in islice(users, many))


def _versions(project: Project, unit: Unit, fixes: list[Resolution]) -> list[Version]:
    """Before HIP 7 a fix is the old text by construction. So 6 is parsed only where the code tells versions apart."""
    if unit.build.target.platform is not Platform.AMD:
        return [HIP_6]
    files = map(project.read, units.files_of(project, unit.build))
    tests_version = any(
        b"HIP_VERSION" in file.raw or b"ROCM_VERSION" in file.raw for file in files if not file.is_generated
    )
    has_old = project.settings.min_hip < Version(7) and tests_version and any(each.fix.edits for each in fixes)
    return [HIP_6, HIP_7] if has_old else [HIP_7]


@dataclass(frozen=True)
class _Trial:
    """One unit with the fixes applied. Runs in a worker."""

    project: Project
    unit: Unit
    fixes: list[Resolution]
    changes: dict[str, FileChange]

    def run(self) -> dict[int, str]:
        """The first new error of each fix that has one, by index."""
        errors = self._errors(self.unit, self.changes)
        # Most parses have errors that were there before, for want of some third-party header.
        if errors and self.unit.build.target.platform is Platform.AMD:
            is_switched = any(each.fix.switches_code for each in self.fixes)
            before = self._errors(self.unit.on(HIP_5 if is_switched else HIP_6), {})
            broken = {error.lines[:1] or error.message for error in before if error.message != _INEFFECTIVE}
            errors = [error for error in errors if (error.lines[:1] or error.message) not in broken]
            errors = (
                errors
                if is_switched
                else [each for each in errors if not _LEFT_UNFIXED.match(each.message) or self._is_at_edit(each)]
            )
        if errors:
            known = {error for error in self._errors(self.unit, {}) if error.message != _INEFFECTIVE}
            is_amd = self.unit.build.target.platform is Platform.AMD
            errors = [
                each
                for each in errors
                if each not in known and (is_amd or not any(each.lines[:1] == old.lines[:1] != () for old in known))
            ]
        return {index: error.message for error in reversed(errors) for index in self._blamed(error)}

    def _is_at_edit(self, error: _Error) -> bool:
        return False

    def _blamed(self, error: _Error) -> list[int]:
        """The fixes on its lines, else those whose effect reaches beyond their own."""
        on_line = [index for index, each in enumerate(self.fixes) if not _lines_of(each).isdisjoint(error.lines)]
        edited = {line for path, change in self.changes.items() for line in _edited_lines(self.project, path, change)}
        if on_line or error.message == _INEFFECTIVE or not edited.isdisjoint(error.lines):
            return on_line
        switching = [index for index, each in enumerate(self.fixes) if each.fix.switches_code]
        return switching or [
            index for index, each in enumerate(self.fixes) if each.fix.needs_support or each.fix.standard_header
        ]

    def _errors(self, unit: Unit, changes: dict[str, FileChange]) -> list[_Error]:
        project, settings = self.project, self.project.settings
        prelude = _OWN_MACRO % {b"name": settings.vec_macro.encode()} if settings.vec_macro else b""
        prelude += b"#include %s\n" % units.spelled(_SUPPORT) if settings.no_include else b""
        edits = {
            path: self._in_memory(path, change)
            for path, change in changes.items()
            if path in units.files_of(project, unit.build)
        }
        rewrites = units.rewrites(project, unit, edits)
        request = units.request(project, unit, rewrites, precompiled_for(project, unit), units.strictly(prelude))
        files = {**request.files, _SUPPORT: render("support", settings.prefix)}
        has_edits = any(each.fix.edits for each in self.fixes)
        errors = []
        for found in parse(replace(request, files=files, skips_bodies=not has_edits)).diagnostics:
            places = units.original_places(rewrites, [found.place, found.use, *(note.place for note in found.notes)])
            lines = tuple(dict.fromkeys((path, project.read(path).line_number(offset)) for path, offset in places))
            if found.is_error:
                errors.append(_Error(found.message, lines))
            elif (
                found.message == "hipcompat:splat"
                and unit.build.versions[0] >= HIP_7
                and self._is_unfixed(found.place, places)
            ):
                errors.append(_Error(_INEFFECTIVE, lines))
        return errors

    def _is_unfixed(self, marked: Place, places: list[Place]) -> bool:
        is_in_support = marked.path == _SUPPORT or os.path.basename(
            marked.path
        ) == self.project.settings.prefix.file_name("support")
        return is_in_support or any(places[:1] == [(each.source.path, each.offset)] for each in self.fixes)

    def _in_memory(self, path: str, change: FileChange) -> list[Edit]:
        """A support header that is yet to be written has no path that clang could follow."""
        name = re.escape(self.project.settings.prefix.file_name("support").encode())
        spelling, source = re.compile(rb'[<"][^\n<">]*%s[">]' % name), self.project.read(path)
        lost = [each.include for each in self.project.graph.edges(path) if not each.target]
        return [
            *(
                edit._replace(text=spelling.sub(lambda _: units.spelled(_SUPPORT), edit.text))
                for edit in change.rewrite.edits
            ),
            *(
                Edit(*each.spelling, units.spelled(_SUPPORT))
                for each in lost
                if spelling.fullmatch(source.raw, *each.spelling)
            ),
        ]


def _lines_of(fix: Resolution) -> set[tuple[str, int]]:
    source, edits = fix.source, fix.fix.edits
    if not edits:
        return set()
    first, last = min(fix.offset, *(edit.start for edit in edits)), max(edit.end for edit in edits)
    return {(source.path, line) for line in range(source.line_number(first), source.line_number(last) + 1)}


def _edited_lines(project: Project, path: str, change: FileChange) -> Iterator[tuple[str, int]]:
    return ((path, project.read(path).line_number(edit.start)) for edit in change.edits if change.before)
