"""Parses the fixed code in memory, in each kind of build that reaches it. A fix that brings a new error is withheld."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.planning import Plan
from hipcompat.codemod.analysis.precompiling import precompile_for
from hipcompat.codemod.analysis.scheduling import cost_of, parse_units
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.analysis.users import other_users, users_of_names
from hipcompat.codemod.fixing.changes import FileChange
from hipcompat.codemod.fixing.trial import Trial
from hipcompat.codemod.project import inclusion, kinds
from hipcompat.codemod.project.builds import Build, builds_of, builds_reaching
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.targets import HIP, HOST_CXX, TARGETS, Platform
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Resolution
from hipcompat.frontend.workers import Failure
from hipcompat.hip.versions import HIP_6, HIP_7, VERSIONS, Version

PLAIN_BYTES = 3_000_000
"""How much code a run that writes nothing parses for the fixes that are right by construction."""
_OTHER_TARGETS_USERS = 3
_NEAREST_BUILDS = 16
"""Of which the smallest stands for its kind."""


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

        def run(unit: Unit, is_alone: bool) -> dict[int, str]:
            return Trial(project, replace(unit, is_alone=is_alone), trials[unit], changes).run()

        failures: dict[Resolution, str] = {}
        for unit, result in parse_units(project, run, planned, "Confirming fixes", self.progress).items():
            errors = dict.fromkeys(range(len(trials[unit])), result.message) if isinstance(result, Failure) else result
            for index, error in errors.items():
                failures.setdefault(trials[unit][index], f"{_described(unit.build)}, {error}")
            if not errors:
                self._passed.add(keys[unit])
        return failures


def _is_right_by_construction(unit: Unit, fixes: list[Resolution]) -> bool:
    """In HIP and C++ for AMD, what a fix needs of the types was settled when its site was proven.

    A fix that only adds a name to a `#define` or an `#include` needs nothing of them, in any build. But one that
    revives code, or gives a macro's value another type, has an effect wherever that is used.
    """
    is_in_directives = all(
        each.source.directive_at(each.offset) and not each.fix.needs_include and not each.proven_in for each in fixes
    )
    return (unit.build.target in (HIP, HOST_CXX) or is_in_directives) and not any(
        each.fix.switches_code or (each.rule.explains and each.source.macro_at(each.offset)) for each in fixes
    )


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
    def width(group: list[Resolution]) -> int:
        return len(project.graph.closure((group[0].proven_in.main if group[0].proven_in else group[0].source).path))

    plan, held = Plan(project), dict[Unit, list[Resolution]]()
    for group in sorted(_groups(fixes, changes), key=width, reverse=True):  # so that narrower ones can share its units
        first, is_exact = group[0], not group[0].fix.edits
        place, is_generic = (first.source, first.offset), first.source.is_generic(first.offset)
        builds = (build for build in _other_kinds(project, first) if not _has_headers(project, build, group))
        found = [plan.unit_for(build, [place], share=True, is_exact=is_exact) for build in builds]
        if first.proven_in and not is_exact:
            found.append(plan.unit_for(first.proven_in, [place], share=not is_generic))
        users = other_users(project, first) if is_generic and not is_exact else []
        for user in users + users_of_names(project, first.source, _switched_names(group)):
            found.append(plan.unit_for(builds_of(project, user[0])[0], [place, user]))
        for unit in dict.fromkeys(filter(None, found)):
            held.setdefault(unit, []).extend(group)
    return held


def _has_headers(project: Project, build: Build, group: list[Resolution]) -> bool:
    """Whether the fixes only add standard headers that the build includes anyway, and which so clash with nothing."""
    headers = {each.fix.standard_header if not each.fix.edits else None for each in group}
    return all(
        header and inclusion.surely_includes_name(project, build.main, header.decode(), build.target)
        for header in headers
    )


def _switched_names(group: list[Resolution]) -> set[bytes]:
    """The macros, functions and classes that get another definition, or none, once the fixes have revived a branch."""
    source = group[0].source
    opened = (source.opened_by(source.directive_at(each.offset)) for each in group if each.fix.switches_code)
    if not (chains := {branch.chain[0] for branch in opened if branch}):
        return set()
    defined = [(name, macro.name_offset) for name, macros in source.macros.items() for macro in macros]
    outermost = (scope for scope in source.scopes.all if not scope.parent or scope.parent.kind == "namespace")
    defined += [(scope.name, scope.start) for scope in outermost if scope.name]
    return {name for name, at in defined if any(branch.chain[0] in chains for branch in source.branches.around(at))}


def _groups(fixes: list[Resolution], changes: dict[str, FileChange]) -> Iterable[list[Resolution]]:
    """Those that the same builds and the same users reach. A fix that changes nothing in its file needs no parse."""
    groups: dict[object, list[Resolution]] = {}
    for each in fixes:
        source, offset = each.source, each.offset
        if not kinds.is_build_file(source.path) and (each.fix.edits or changes[source.path].includes):
            generic = source.is_generic(offset) and (source.macro_at(offset) or source.scopes.function(offset))
            key = (source, each.proven_in, bool(each.fix.edits), generic, *source.branches.choices(offset)[-1:])
            groups.setdefault(key, []).append(each)
    return groups.values()


def _other_kinds(project: Project, fix: Resolution) -> Iterator[Build]:
    """A build for each target that reaches the fix, beside the one in which its site was proven."""
    source, offset = fix.source, fix.offset
    if fix.proven_in and fix.fix.edits and b"__HIP" not in source.raw:
        skipped = {HIP, HOST_CXX}  # both read the same text
    else:
        skipped = {HIP} if any(builds_reaching(project, source, offset, (HOST_CXX,))) else set()  # C++ is stricter
    for target in (target for target in TARGETS if target not in skipped):
        # A macro or a template means something only to a file that uses it, so a few are tried.
        has_users = source.is_generic(offset) and target not in (HIP, HOST_CXX)
        most = 1 if not has_users else None if project.settings.thorough else _OTHER_TARGETS_USERS
        nearest = islice(builds_reaching(project, source, offset, (target,)), most and _NEAREST_BUILDS)
        smallest = sorted(nearest, key=lambda build: cost_of(project, build)) if most == 1 else nearest
        yield from (replace(each, versions=VERSIONS) for each in islice(smallest, most))


def _versions(project: Project, unit: Unit, fixes: list[Resolution]) -> list[Version]:
    """Before HIP 7 a fix is the old text by construction. So 6 is parsed only where the code tells versions apart."""
    if unit.build.target.platform is not Platform.AMD:
        return [HIP_6]
    if not project.settings.goes_as_far_as(Version(7)):
        return [HIP_6]
    files = map(project.read, units.files_of(project, unit.build))
    tests_version = any(
        b"HIP_VERSION" in file.raw or b"ROCM_VERSION" in file.raw for file in files if not file.is_generated
    )
    has_old = project.settings.min_hip < Version(7) and tests_version and any(each.fix.edits for each in fixes)
    return [HIP_6, HIP_7] if has_old else [HIP_7]
