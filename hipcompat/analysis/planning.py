"""Chooses what to parse: each site's own file first, then the likeliest users of those still open."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from hipcompat.analysis import units
from hipcompat.analysis.inquiry import Inquiry
from hipcompat.analysis.switches import Switches
from hipcompat.analysis.units import Unit
from hipcompat.project import kinds, vectors
from hipcompat.project.project import Project, remembered
from hipcompat.project.reach import versions_reaching
from hipcompat.sites import Candidate
from hipcompat.text import lexing
from hipcompat.text.source import Source

LIKELY_USERS = 24
"""How many files that name both a vector and a site's template or macro are parsed for it."""
OTHER_USERS = 2
"""How many of its other includers are."""
_VARIANTS = 4
_SHORT_BRANCH = 400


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
        and not vectors.names_any_vector(project, source)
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
        for home, offset in _conditional_vectors(project, source)[:_VARIANTS]:
            also = units.switches_for(project, source, home, offset)
            if also:
                untried = [one for one in group if not any(unit.switches.covers(also) for unit, _ in one.tried)]
                plan.add(untried, source, share=False, also=also)
    return plan


def _conditional_vectors(project: Project, source: Source) -> list[tuple[Source, int]]:
    """Branches that declare something as a vector, where the next branch declares it otherwise."""
    found = []
    for home in project.graph.sources(source.path):
        for offset, declared in _declared_two_ways(project, home):
            if home is source or any(map(source.mentions, declared)):
                found.append((home, offset))
    return found


@remembered
def _declared_two_ways(project: Project, source: Source) -> list[tuple[int, set[bytes]]]:
    found = []
    for branch in source.branches.all if vectors.names_vector(project, source) else ():
        text = source.masked[branch.span.start : branch.span.end]
        if (
            len(branch.chain) > 1
            and len(text) < _SHORT_BRANCH
            and versions_reaching(project, source, branch.span.start)
        ):
            declared = {name for match in _DECLARED_AS_VECTOR.findall(text) for name in match if name}
            rivals = [source.masked[other.span.start : other.span.end] for other in branch.chain if other is not branch]
            if declared := {name for name in declared if any(name in lexing.words(rival) for rival in rivals)}:
                found.append((branch.span.start, declared))
    return found


_DECLARED_AS_VECTOR = re.compile(
    rb"\b(?:%(vector)s)\b(?:<[^;]*>)?[\s*&]*(\w+)\s*[;,=\[)]|\b(?:using|define)\s+(\w+)[\s=:]+(?:%(vector)s)\b"
    % {b"vector": vectors.VECTOR_NAME.pattern}
)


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
            for main in _next_users(project, source, alike):
                plan.add(alike, main, share=False)
    return plan


def _next_users(project: Project, source: Source, alike: list[Inquiry]) -> list[Source]:
    first = alike[0]
    site = first.candidate.site
    likely, others = _ranked_users(project, source, first.entry_names if first.is_generic else None, site.sweep)
    tried = {unit.main for unit, _ in first.tried}
    # What a file instantiates, so does any that includes it.
    parsed = [units.files_of(project, unit.main) for unit, answer in first.tried if answer and first.is_generic]

    def untried(ranked: Iterable[Source], budget: int) -> list[Source]:
        reaching = (main for main in ranked if units.switches_for(project, main, source, site.offset))
        return [
            main
            for main in islice(reaching, budget)
            if main not in tried and not any(main.path in files for files in parsed)
        ]

    budget = OTHER_USERS if site.sweep and source.branches.choices(site.offset) else LIKELY_USERS
    if remaining := untried(likely, budget):
        # One at first, since the likeliest mostly settles it. A sweep has to see them all.
        return remaining if site.sweep else remaining[: max(1, len(tried.intersection(likely)))]
    if untried(likely, len(likely) if not site.sweep else 0):
        for inquiry in alike:
            inquiry.more_users = True
    # A template that may construct a vector is in every library. Only one whose file names vectors is worth a search.
    if site.sweep and first.is_generic and not vectors.names_any_vector(project, source):
        return []
    if first.words or site.sweep:
        return untried((main for main in others if _may_pass_vector(project, main, first)), OTHER_USERS)[:1]
    return untried(others, OTHER_USERS)[:1]


def _may_pass_vector(project: Project, user: Source, inquiry: Inquiry) -> bool:
    """HIP code can also get one from a library, without naming it."""
    is_direct = not inquiry.candidate.site.sweep and any(map(user.mentions, inquiry.entry_names))
    return vectors.reaches_vector_name(project, user) or (is_direct and vectors.reaches_hip(project, user))


@remembered
def _ranked_users(
    project: Project, source: Source, names: frozenset[bytes] | None, any_name: bool
) -> tuple[list[Source], list[Source]]:
    """The file's includers: those that name both a vector and one of `names`, and the others. Likeliest first."""
    graph = project.graph
    includers = [project.read(path) for path in sorted(graph.includers(source.path))]
    if names is None:
        # It lacks declarations, and the nearest source that includes it has them.
        return [], sorted(includers, key=lambda main: (not kinds.is_source(main.path), len(graph.closure(main.path))))
    mentioning = {main.path for main in includers if any(map(main.mentions, names))}
    if not mentioning and not any_name and sum(len([*source.find(name)]) for name in names) == len(names) > 0:
        return [], []  # nothing names it but its own definition
    leading_there = graph.includers(*mentioning) | mentioning
    stem = _stem_words(source.path)

    def rank(main: Source) -> tuple[object, ...]:
        return (
            not kinds.is_source(main.path),
            -len(stem & _stem_words(main.path)),
            main.path not in leading_there,
            len(graph.closure(main.path)),
            len(main.raw),
        )

    likely = [
        main
        for main in includers
        if (any_name or (main.path in mentioning and _instantiates(main, names)))
        and vectors.names_any_vector(project, main)
    ]
    likely.sort(
        key=lambda main: (main.path not in mentioning, not kinds.is_source(main.path), len(graph.closure(main.path)))
    )
    return likely, sorted(set(includers) - set(likely), key=lambda main: (rank(main), main.path))


def _instantiates(user: Source, names: frozenset[bytes]) -> bool:
    """A header that only has the names inside templates of its own leaves instantiation to its includers."""
    places = (offset for name in names for offset in user.find(name))
    return kinds.is_source(user.path) or not all(map(user.is_generic, places))


def _stem_words(path: str) -> set[str]:
    return set(re.split(r"[\W_]+", os.path.splitext(os.path.basename(path))[0].lower()))
