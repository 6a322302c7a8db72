"""Chooses what to parse: each site's own file first, then the likeliest users of those still open."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from hipcompat.codemod.analysis import units, variants
from hipcompat.codemod.analysis.inquiry import Inquiry
from hipcompat.codemod.analysis.switches import Switches
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.analysis.users import next_users
from hipcompat.codemod.project import aliases, kinds
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Candidate
from hipcompat.codemod.source.file import Source

_VARIANTS = 4


@dataclass
class Plan:
    project: Project
    inquiries: dict[Unit, list[Inquiry]] = field(default_factory=dict)
    _by_file: dict[str, list[Unit]] = field(default_factory=dict)

    def units_with(self, source: Source) -> list[Unit]:
        return self._by_file.get(source.path, [])

    def add(self, inquiries: Iterable[Inquiry], main: Source, *, share: bool, also: Switches | None = None) -> None:
        """Puts each in a parse of `main`, or with `share` in any planned parse that comes by its file."""
        placed: dict[object, Unit | None] = {}
        for inquiry in inquiries:
            source, rule = inquiry.candidate.source, inquiry.candidate.rule
            key = (source, rule.judged_as, *source.branches.choices(inquiry.candidate.site.offset)[-1:])
            if key not in placed:
                placed[key] = self._place(inquiry.candidate, main, share, also)
            if unit := placed[key]:
                self.join(unit, inquiry)

    def join(self, unit: Unit, inquiry: Inquiry) -> None:
        unit.asked.append(inquiry.candidate)
        self.inquiries[unit].append(inquiry)

    def _place(self, candidate: Candidate, main: Source, share: bool, also: Switches | None) -> Unit | None:
        source, major = candidate.source, candidate.rule.judged_as
        planned = self.units_with(source)
        hosts = [unit for unit in planned if unit.main is main] + (planned[:4] if share else [])
        for unit in [*hosts, Unit(main)]:
            needed = units.switches_for(self.project, unit.main, source, candidate.site.offset, major)
            if needed and also:
                if not also.agrees_with(needed):
                    return None
                needed.add(also)
            # A header's branches are not forced on another file's parse, where they could cause errors.
            is_welcome = needed and (unit.main is main or unit.switches.covers(needed))
            if needed and is_welcome and unit.switches.agrees_with(needed):
                unit.switches.add(needed)
                if unit not in self.inquiries:
                    self.inquiries[unit] = []
                    for path in units.files_of(self.project, main):
                        self._by_file.setdefault(path, []).append(unit)
                return unit
        return None


def by_file(inquiries: Iterable[Inquiry]) -> dict[Source, list[Inquiry]]:
    groups: dict[Source, list[Inquiry]] = {}
    for inquiry in inquiries:
        groups.setdefault(inquiry.candidate.source, []).append(inquiry)
    return groups


def own_files(project: Project, inquiries: list[Inquiry], *, share: bool) -> Plan:
    """With `share`, a header goes along with a file that includes it and is parsed anyway."""
    plan = Plan(project)
    groups = by_file(inquiry for inquiry in inquiries if not _is_for_users_only(project, inquiry))
    for source in sorted(groups, key=lambda source: (-len(units.files_of(project, source)), source.path)):
        plan.add(groups[source], source, share=share)
    return plan


def _is_for_users_only(project: Project, inquiry: Inquiry) -> bool:
    """A file that names no vector cannot instantiate its own templates with one."""
    source = inquiry.candidate.source
    is_header = not kinds.is_source(source.path)
    return (
        is_header
        and inquiry.candidate.site.sweep
        and inquiry.is_generic
        and not aliases.names_concrete_vector(project, source)
    )


def ride_along(plan: Plan, inquiries: list[Inquiry]) -> None:
    """Asks about generic sites in every parse that passes by them, since that costs next to nothing."""
    aboard = {(unit, inquiry) for unit, riders in plan.inquiries.items() for inquiry in riders}
    for source, group in by_file(inquiry for inquiry in inquiries if inquiry.is_generic).items():
        for unit in plan.units_with(source):
            for inquiry in group:
                choices = source.branches.choices(inquiry.candidate.site.offset)
                is_on = all(unit.switches.forced.get(branch.chain[0]) == (source, branch) for branch in choices)
                if is_on and unit.switches.major == inquiry.candidate.rule.judged_as and (unit, inquiry) not in aboard:
                    plan.join(unit, inquiry)


def other_configurations(project: Project, inquiries: list[Inquiry]) -> Plan:
    """A name can be a vector under one `#if` and not under another."""
    plan = Plan(project)
    for source, group in by_file(inquiry for inquiry in inquiries if inquiry.tried).items():
        for home, offset in variants.conditional_vectors(project, source)[:_VARIANTS]:
            also = units.switches_for(project, source, home, offset)
            if also:
                untried = [one for one in group if not any(unit.switches.covers(also) for unit, _ in one.tried)]
                plan.add(untried, source, share=False, also=also)
    return plan


def users(project: Project, inquiries: list[Inquiry]) -> Plan:
    """The next includers to try, for sites whose own file could not settle them."""
    plan = Plan(project)
    for source, group in by_file(inquiries).items():
        by_need: dict[object, list[Inquiry]] = {}
        for inquiry in group:
            site = inquiry.candidate.site
            need = (inquiry.entry_names, site.sweep, inquiry.is_generic, *source.branches.choices(site.offset)[-1:])
            by_need.setdefault(need, []).append(inquiry)
        for alike in by_need.values():
            for main in next_users(project, source, alike):
                plan.add(alike, main, share=False)
    return plan
