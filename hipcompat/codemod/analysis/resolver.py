"""Has clang prove or clear each candidate. Only what is still open goes on to the next round of parses."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial

from hipcompat.codemod.analysis import planning, reasons
from hipcompat.codemod.analysis.answering import answers_to
from hipcompat.codemod.analysis.attribution import Suspects
from hipcompat.codemod.analysis.planning import Plan
from hipcompat.codemod.analysis.run_unit import Answer, NewError
from hipcompat.codemod.analysis.search import Attempt, Search
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Candidate, Doubt, Evidence, Resolution, Rule
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.frontend.parsing import Place
from hipcompat.frontend.workers import Failure


@dataclass
class Resolver:
    project: Project
    rules: list[Rule]
    is_wanted: Callable[[Rule, Source, int], bool]
    """Whether a site that no scan foresaw is to be reported."""
    progress: Progress
    failures: dict[str, str] = field(default_factory=dict)
    """The files that could not be parsed at all."""
    _searches: list[Search] = field(default_factory=list)
    _at: dict[Place, list[Search]] = field(default_factory=dict)
    _parsed: dict[bool, list[Unit]] = field(default_factory=lambda: {False: [], True: []})
    """By whether versions were compared."""

    def run(self, questions: list[Resolution]) -> list[Resolution]:
        """Those that are proven have `proven_in`, and await their rule's advice. The rest have their verdict."""
        project = self.project
        for question in questions:
            self._add(question.rule, question.candidate)
        self._parse(planning.own_files(project, self._open(), share=True))
        disturbed = [search for search in self._open() if reasons.was_disturbed(project, search)]
        self._parse(planning.own_files(project, disturbed, share=False), alone=True)
        self._parse(planning.other_configurations(project, self._open()))
        while self._parse(planning.users(project, [each for each in self._open() if _needs_users(project, each)])):
            pass
        self._parse(planning.past_proven_sites(project, self._searches))
        for compares in (False, True):
            regions = [each for each in self._searches if each.candidate.extent == "optional region"]
            optional = [each for each in regions if bool(each.rule.explains) == compares]
            self._parse(planning.optional_regions(project, optional, self._parsed[compares]))
        return list(self._resolutions())

    def _add(self, rule: Rule, candidate: Candidate) -> Search:
        path = candidate.source.path
        if candidate.repeats is not None and (leader := self._search_at(rule, Place(path, candidate.repeats))):
            leader.repeats.append(Resolution(rule, candidate))
            return leader
        self._searches.append(search := Search(rule, candidate))
        if search.is_site:
            self._at.setdefault(Place(path, candidate.offset), []).append(search)
        return search

    def _open(self) -> list[Search]:
        return [
            each
            for each in self._searches
            if not each.proven_in
            and each.candidate.extent != "optional region"
            and each.source.path not in self.failures
        ]

    def _parse(self, plan: Plan, *, alone: bool = False) -> bool:
        """Returns whether there was anything to parse."""
        if alone:
            for unit in plan.searches:
                unit.is_alone = True
        else:
            planning.attach_to_planned_units(plan, [search for search in self._open() if search.is_generic])
        asked = {unit: list(searches) for unit, searches in plan.searches.items() if searches}
        answers = answers_to(self.project, asked, self.progress)
        for unit, answer in answers.items():
            for search in asked[unit]:
                search.attempts.append(Attempt(unit, None if isinstance(answer, Failure) else answer))
            if not isinstance(answer, Failure):
                for compares in {bool(search.rule.explains) for search in asked[unit]}:
                    self._parsed[compares].append(unit)
                self._read(unit, asked[unit], answer)
            elif any(search.source is unit.build.main for search in asked[unit]):
                self.failures[unit.build.main.path] = answer.message
        return bool(asked)

    def _read(self, unit: Unit, asked: list[Search], answer: Answer) -> None:
        postponed = set()
        for index, search in enumerate(asked):
            bodies = {offset for path, offset in answer.device_bodies if path == search.source.path}
            search.evidence.add(Evidence(device_bodies=bodies))
            search.evidence.facts.discard(Fact.UNKNOWN_QUALIFIER)
            if search.rule.explains and reasons.has_broken_head(search, answer):
                search.evidence.facts.add(Fact.UNKNOWN_QUALIFIER)
                if unit.build.main is search.source and _has_includers(self.project, search.source):
                    postponed.add(search)  # one of them may define the macro
                    continue
            search.add(unit, answer.probes.get(index, Evidence()))
            search.add(unit, Evidence({Fact.PARSED}))
            if Fact.AFTER_ERROR in search.candidate.proofs and reasons.follows_error_on_host(search, answer):
                search.add(unit, Evidence({Fact.AFTER_ERROR}))
            if Fact.SKIPPED in search.candidate.proofs and reasons.is_skipped(search, answer):
                search.add(unit, Evidence({Fact.SKIPPED}))
        for place, evidence in answer.marks.items():
            for rule in (rule for rule in self.rules if evidence.facts & rule.marks):
                self._adopt(rule, place, rule.marks)
            for search in self._at.get(place, ()):
                if search not in postponed and (search.rule.explains or evidence.facts & search.candidate.proofs):
                    search.add(unit, evidence)
        suspects = cache(partial(self._suspects, answer))
        causes = {error: list(self._causes(error, suspects)) for error in answer.new_errors}
        if not any(causes.values()):
            _note_stray_errors(asked, answer.new_errors)
        for error in answer.new_errors:
            for search in (each for each in causes[error] if each not in postponed):
                marked = answer.marks.get(Place(search.source.path, search.offset), Evidence())
                search.add(unit, Evidence({Fact.BREAKS, *marked.facts}, errors=[error.text]))

    def _search_at(self, rule: Rule, place: Place) -> Search | None:
        return next((search for search in self._at.get(place, ()) if search.rule is rule), None)

    def _suspects(self, answer: Answer, rule: Rule) -> Suspects:
        readers = {
            place: search.candidate.readers if search else ()
            for place, evidence in answer.marks.items()
            if (search := self._search_at(rule, place)) or rule.read_marks & evidence.facts
        }
        return Suspects(readers, answer.expansions)

    def _adopt(self, rule: Rule, place: Place, proofs: frozenset[Fact]) -> Search | None:
        """The rule's search at a place. If no scan foresaw a site there, a new one."""
        known = self._search_at(rule, place)
        source = self.project.read(place.path)
        if known or place.path not in self.project.named or not self.is_wanted(rule, source, place.offset):
            return known
        return self._add(rule, Candidate(source, place.offset, proofs))

    def _causes(self, error: NewError, suspects: Callable[[Rule], Suspects]) -> Iterator[Search]:
        """The sites behind an error that only the new HIP has."""
        is_explained = False
        for rule in (rule for rule in self.rules if rule.explains and rule.explains.search(error.text)):
            if rule.is_last_resort and is_explained:
                continue
            exact = [place for place in error.places if place in suspects(rule).sites or self._search_at(rule, place)]
            causes = exact or suspects(rule).near(self.project, error.places)
            if not causes and rule.claims and rule.claims.search(error.text):
                causes = [place for place in error.places if place.path in self.project.named][:1]
            is_explained |= bool(causes)
            for place in causes:
                if search := self._adopt(rule, place, frozenset([Fact.BREAKS])):
                    yield search

    def _resolutions(self) -> Iterator[Resolution]:
        proven = {_line_of(each): each.proven_in for each in self._searches if each.proven_in and each.is_site}
        sites: dict[tuple[Rule, Source, int], Resolution] = {}
        for search in self._searches:
            if search.source.path in self.failures:
                continue
            search.explanation = _explain(search)
            if not search.proven_in:
                search.verdict = reasons.verdict_without_proof(self.project, search)
            is_unused = search.is_generic and not search.types_seen and isinstance(search.verdict, Doubt)
            if is_unused and search.rule.fix_suits_any_type and _line_of(search) in proven:
                search.proven_in, search.explanation = proven[_line_of(search)], "it shares a line with a proven site"
            if not search.is_site:
                yield search
                continue
            for repeat in search.repeats:
                repeat.evidence.add(search.evidence)
                repeat.evidence.is_final, repeat.proven_in = search.evidence.is_final, search.proven_in
                repeat.verdict, repeat.explanation = search.verdict, search.explanation
            for each in (search, *search.repeats):
                # A repeat that clang marked has a later search of its own, which proves it whatever the first says.
                if (known := sites.get((each.rule, each.source, each.offset))) and known.proven_in:
                    known.evidence.add(each.evidence)
                else:
                    sites[each.rule, each.source, each.offset] = each
        yield from sites.values()


def _note_stray_errors(asked: list[Search], errors: list[NewError]) -> None:
    """No site was found behind them. A value that is handed on may have come there by a way that was not followed."""
    for error in errors:
        handed_on = (each for each in asked if each.candidate.readers and each.source.path == error.places[0].path)
        fitting = (each for each in handed_on if each.rule.explains and each.rule.explains.search(error.text))
        if search := next(fitting, None):
            search.stray_error = error.text.partition("\n")[0]


def _has_includers(project: Project, source: Source) -> bool:
    return not kinds.is_source(source.path) and bool(project.graph.direct_includers(source.path))


def _line_of(search: Search) -> tuple[Rule, Source, int]:
    return search.rule, search.source, search.source.line_number(search.offset)


def _needs_users(project: Project, search: Search) -> bool:
    if search.evidence.is_final or search.candidate.build:
        return False
    if search.is_generic:
        return (
            project.settings.thorough or not search.is_site or bool(search.rule.explains) or search.is_suspect(project)
        )
    is_unsure = Fact.UNKNOWN_QUALIFIER in search.evidence.facts or reasons.lacks_declarations(project, search)
    return is_unsure and not kinds.is_source(search.source.path)


def _explain(search: Search) -> str:
    build = search.proven_in or (search.attempts[-1].unit.build if search.attempts else None)
    if not build:
        return "no build comes to it"
    facts = ", ".join(sorted(fact.value for fact in search.evidence.facts - {Fact.PARSED}))
    path = build.main.path.removeprefix(os.getcwd() + os.sep)
    return f"clang says {facts or 'nothing of it'} in {path}, with flags {build.flags.origin}"
