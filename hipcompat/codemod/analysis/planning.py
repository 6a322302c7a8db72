"""Chooses what to parse: each candidate's own file first, then the likeliest users of those still open."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from hipcompat.codemod.analysis import units, variants
from hipcompat.codemod.analysis.scheduling import cost_of
from hipcompat.codemod.analysis.search import Search
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.analysis.users import includers_to_parse, next_users
from hipcompat.codemod.project import aliases, kinds, languages, macro_hazards
from hipcompat.codemod.project.builds import Build, builds_of
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.targets import HIP, HOST_C
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact

OPTIONAL_BYTES = 2_000_000
"""How much code is parsed for optional regions, all told."""
_HOSTS = 4


@dataclass
class Plan:
    project: Project
    searches: dict[Unit, dict[Search, None]] = field(default_factory=dict)
    """An ordered set for each unit."""
    _by_file: dict[str, list[Unit]] = field(default_factory=dict)

    def units_with(self, source: Source) -> list[Unit]:
        return self._by_file.get(source.path, [])

    def comes_to(self, source: Source, offset: int) -> bool:
        return any(unit.forcing.takes(source, offset) for unit in self.units_with(source))

    def register(self, unit: Unit) -> None:
        if unit not in self.searches:
            self.searches[unit] = {}
            for path in units.files_of(self.project, unit.build):
                self._by_file.setdefault(path, []).append(unit)

    def add(self, searches: Iterable[Search], main: Source, *also: tuple[Source, int], share: bool = False) -> None:
        """Puts each in a parse of `main` that comes to `also` too, or with `share` in any that comes by its file."""
        placed: dict[object, list[Unit]] = {}
        for search in searches:
            own = search.candidate.build
            key = (search.source, own, search.candidate.also, *search.source.branches.choices(search.offset)[-1:])
            if key not in placed:
                places = [(search.source, search.offset), *search.candidate.also, *also]
                builds = [own] if own else _builds_to_parse(self.project, main)
                found = (self.unit_for(build, places, share=share and not own, is_exact=bool(own)) for build in builds)
                placed[key] = list(dict.fromkeys(filter(None, found)))
            for unit in placed[key]:
                self.searches[unit][search] = None

    def unit_for(
        self, build: Build, places: list[tuple[Source, int]], *, share: bool = False, is_exact: bool = False
    ) -> Unit | None:
        """A planned unit that can come to the places, else a new one. None if the build never does."""
        planned = [unit for unit in self.units_with(places[0][0]) if unit.is_exact == is_exact]
        guests = [unit for unit in planned if (unit.build.target, unit.build.flags) == (build.target, build.flags)]
        hosts = [unit for unit in planned if unit.build == build] + (guests[:_HOSTS] if share else [])
        for unit in [*hosts, Unit(build, is_exact=is_exact)]:
            needed = units.forcing_for(self.project, unit.build, *places)
            # A header's branches are not forced on another file's parse, where they could cause errors.
            if needed and (unit.build == build or unit.forcing.covers(needed)) and unit.forcing.agrees_with(needed):
                unit.forcing.add(needed)
                self.register(unit)
                return unit
        return None


def _builds_to_parse(project: Project, main: Source) -> list[Build]:
    """As HIP, which C++ is a part of. C is not, but only HIP takes probes, so C is parsed both ways."""
    is_c = main.path.endswith(".c") and not languages.is_built_for(project, main, HIP)
    return builds_of(project, main, HIP) + (builds_of(project, main, HOST_C) if is_c else [])


def _by_file(searches: Iterable[Search]) -> dict[Source, list[Search]]:
    groups: dict[Source, list[Search]] = {}
    for search in searches:
        groups.setdefault(search.source, []).append(search)
    return groups


def own_files(project: Project, searches: list[Search], *, share: bool) -> Plan:
    """With `share`, a header goes along with a file that includes it and is parsed anyway."""
    plan = Plan(project)
    groups = _by_file(search for search in searches if not _is_for_users_only(project, search))
    for source in sorted(groups, key=lambda source: (-len(project.graph.closure(source.path)), source.path)):
        for main in (includers := includers_to_parse(project, source)):
            plan.add(groups[source], main)
        if not includers or not plan.units_with(source):
            plan.add(groups[source], source, share=share)
    return plan


def _is_for_users_only(project: Project, search: Search) -> bool:
    """A header that names no vector cannot instantiate its own templates with one."""
    return (
        not kinds.is_source(search.source.path)
        and not search.is_site
        and search.is_generic
        and not aliases.names_concrete_vector(project, search.source)
    )


def attach_to_planned_units(plan: Plan, searches: list[Search]) -> None:
    """Asks about each in every planned parse that passes by it, since that costs next to nothing."""
    for source, group in _by_file(
        search for search in searches if not search.candidate.build and not search.candidate.also
    ).items():
        for unit in plan.units_with(source):
            for search in group:
                # One that compares would add a parse on the new HIP.
                is_free = not search.rule.explains or any(other.rule.explains for other in plan.searches[unit])
                if unit.forcing.takes(source, search.offset) and is_free and not unit.is_exact:
                    plan.searches[unit][search] = None


def other_configurations(project: Project, searches: list[Search]) -> Plan:
    """A name can be a vector under one `#if` and not under another, and a macro can drop its argument under one."""
    plan = Plan(project)

    def add(group: list[Search], also: tuple[Source, int]) -> None:
        untried = (one for one in group if not any(unit.forcing.takes(*also) for unit, _ in one.attempts))
        plan.add(untried, group[0].source, also)

    for source, group in _by_file(each for each in searches if each.attempts).items():
        about_vectors = [each for each in group if not each.rule.explains]
        for also in variants.conditional_vectors(project, source) if about_vectors else ():
            add(about_vectors, also)
        for each in (each for each in group if each.is_site and not each.evidence.facts - {Fact.PARSED}):
            for also in macro_hazards.keeping_definitions(project, source, each.offset):
                add([each], also)
    return plan


def users(project: Project, searches: list[Search]) -> Plan:
    """The next users to try, for candidates whose own file could not settle them."""
    plan = Plan(project)
    for source, group in _by_file(searches).items():
        by_need: dict[object, list[Search]] = {}
        for each in group:
            choices = source.branches.choices(each.offset)[-1:]
            need = (each.entry_names, each.is_site, each.is_generic, bool(each.rule.explains), *choices)
            by_need.setdefault(need, []).append(each)
        for alike in by_need.values():
            for user, offset in next_users(project, alike):
                plan.add(alike, user, (user, offset))
                for file in () if alike[0].rule.explains else (user, source):
                    for also in variants.conditional_vectors(project, file):
                        plan.add(alike, user, (user, offset), also)
    return plan


def past_proven_sites(project: Project, searches: list[Search]) -> Plan:
    """Clang gives up on a template at its first error. So those parses are done again, with that site as if fixed."""
    plan, units_for = Plan(project), dict[Unit, list[Search]]()
    in_templates = [each for each in searches if each.rule.stand_in and each.is_site and each.is_generic]
    functions = {each: each.source.scopes.function(each.offset) for each in in_templates}
    proven = [each for each in in_templates if each.proven_in and not each.source.directive_at(each.offset)]
    broken = {functions[each] for each in proven} - {None}
    for search in (each for each in in_templates if not each.proven_in and functions[each] in broken):
        for unit, _ in search.attempts:
            units_for.setdefault(unit, []).append(search)
    stand_ins = tuple(
        (each.source, Edit(*each.source.code.after(each.offset).span, each.rule.stand_in or b"")) for each in proven
    )
    for unit, hidden in units_for.items():
        plan.searches[replace(unit, stand_ins=stand_ins)] = dict.fromkeys(hidden)
    return plan


def optional_regions(project: Project, searches: list[Search], parsed: list[Unit]) -> Plan:
    """Those that no parse has come by. If they are past the limit, to parse a few would settle nothing."""
    done, plan = Plan(project), Plan(project)
    for unit in parsed:
        done.register(unit)
    left = [each for each in searches if not done.comes_to(each.source, each.offset)]
    for search in sorted(left, key=lambda each: not kinds.is_source(each.source.path)):  # they bring their headers
        if not plan.comes_to(search.source, search.offset):
            plan.add([search], search.source)
        if (
            not project.settings.thorough
            and sum(cost_of(project, unit.build) for unit in plan.searches) > OPTIONAL_BYTES
        ):
            for each in left:
                each.is_cut_short = True
            return Plan(project)
    return plan
