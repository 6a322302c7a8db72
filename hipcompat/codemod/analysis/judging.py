"""Judges each candidate: proven, cleared, or in doubt. Only what is still open goes on to the next parse."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from hipcompat.codemod.analysis import doubts, planning
from hipcompat.codemod.analysis.asking import Answer, ask
from hipcompat.codemod.analysis.inquiry import Inquiry
from hipcompat.codemod.analysis.planning import Plan
from hipcompat.codemod.analysis.precompiling import Precompiler
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.project import Project, flags_for
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Candidate, Evidence, Rule, Site, Verdict
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.parsing import Place
from hipcompat.frontend.workers import Failure, run_isolated


@dataclass
class _Court:
    project: Project
    rules: list[Rule]
    wanted: Callable[[Rule, Source, int], bool]
    progress: Progress
    precompiler: Precompiler
    inquiries: list[Inquiry] = field(default_factory=list)
    at: dict[Place, list[Inquiry]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def admit(self, candidate: Candidate) -> None:
        path, site = candidate.source.path, candidate.site
        earlier = self.at.get(Place(path, site.repeats), ()) if site.repeats is not None else ()
        if leader := next((inquiry for inquiry in earlier if inquiry.candidate.rule is candidate.rule), None):
            leader.repeats.append(candidate)
            return
        self.inquiries.append(Inquiry(candidate))
        if not site.sweep:
            self.at.setdefault(Place(path, site.offset), []).append(self.inquiries[-1])

    def open(self) -> list[Inquiry]:
        return [
            inquiry
            for inquiry in self.inquiries
            if not inquiry.proof and inquiry.candidate.source.path not in self.failures
        ]

    def hold(self, plan: Plan, *, precompile: bool = True) -> None:
        planned = list(plan.inquiries)
        if precompile:
            self.precompiler.serve(planned)
        planned.sort(key=lambda unit: -len(unit.main.raw))
        results = run_isolated(partial(ask, self.project), planned, self.project.settings.jobs)
        answers = dict(self.progress(results, "Parsing", len(planned)))
        # In the plan's order, so that the verdicts do not depend on which worker finished first.
        for unit, inquiries in plan.inquiries.items():
            answer = answers[unit]
            for inquiry in inquiries:
                inquiry.tried.append((unit, answer if isinstance(answer, Answer) else None))
            if isinstance(answer, Failure):
                if any(inquiry.candidate.source is unit.main for inquiry in inquiries):
                    self.failures[unit.main.path] = answer.message
                continue
            for index, heard in answer.probes.items():
                inquiries[index].hear(unit, heard)
            for place, heard in answer.marks.items():
                self._adopt(place, heard.words)
                for inquiry in self.at.get(place, ()):
                    if not heard.words.isdisjoint(inquiry.candidate.site.proofs | {"constant"}):
                        inquiry.hear(unit, heard)

    def _adopt(self, place: Place, words: set[str]) -> None:
        """Makes a site of a mark that no scan foresaw."""
        for rule in self.rules:
            if words & rule.marks and not any(known.candidate.rule is rule for known in self.at.get(place, ())):
                source = self.project.read(place.path)
                if self.wanted(rule, source, place.offset):
                    self.admit(Candidate(rule, source, Site(place.offset, rule.marks)))


def judge(
    project: Project,
    candidates: list[Candidate],
    rules: list[Rule],
    wanted: Callable[[Rule, Source, int], bool],
    progress: Progress,
) -> tuple[list[Verdict], dict[str, str]]:
    """The verdicts, and the files that could not be parsed at all."""
    with closing(Precompiler(project)) as precompiler:
        court = _Court(project, rules, wanted, progress, precompiler)
        for candidate in candidates:
            court.admit(candidate)

        worth_a_parse = [inquiry for inquiry in court.open() if not doubts.is_cleared_by_text(project, inquiry)]
        plan = planning.own_files(project, worth_a_parse, share=True)
        planning.ride_along(plan, court.open())
        court.hold(plan)
        disturbed = [inquiry for inquiry in court.open() if doubts.was_disturbed(project, inquiry)]
        court.hold(planning.own_files(project, disturbed, share=False), precompile=False)
        court.hold(planning.other_configurations(project, court.open()))
        while True:
            undecided = [inquiry for inquiry in court.open() if _needs_users(project, inquiry)]
            plan = planning.users(project, undecided)
            if not plan.inquiries:
                break
            planning.ride_along(plan, undecided)
            court.hold(plan)
    return list(_verdicts(court)), court.failures


def _needs_users(project: Project, inquiry: Inquiry) -> bool:
    if inquiry.is_cleared or kinds.is_source(inquiry.candidate.source.path):
        return False
    return (
        not doubts.is_acquitted(project, inquiry) if inquiry.is_generic else doubts.lacks_declarations(project, inquiry)
    )


def _verdicts(court: _Court) -> Iterable[Verdict]:
    verdicts: dict[tuple[Rule, Source, int], Verdict] = {}
    for inquiry in court.inquiries:
        if inquiry.candidate.site.sweep or inquiry.candidate.source.path in court.failures:
            continue
        unit = inquiry.proof or (inquiry.tried[-1][0] if inquiry.tried else None)
        outcome = inquiry.evidence if inquiry.proof else doubts.remaining(court.project, inquiry)
        explanation = _explain(court.project, inquiry, unit)
        for candidate in (inquiry.candidate, *inquiry.repeats):
            key = (candidate.rule, candidate.source, candidate.site.offset)
            # A repeat that clang marked has an inquiry of its own as well, which proves it whatever the first says.
            known = verdicts[key].outcome if key in verdicts else None
            if isinstance(known, Evidence) and isinstance(outcome, Evidence):
                outcome = known._replace(words=known.words | outcome.words)
            verdicts[key] = Verdict(candidate, outcome, explanation, unit.main if unit else None)
    return verdicts.values()


def _explain(project: Project, inquiry: Inquiry, unit: Unit | None) -> str:
    if not unit:
        return "its text clears it" if doubts.is_cleared_by_text(project, inquiry) else "no build comes to it"
    said = f"clang says {', '.join(sorted(inquiry.words))}" if inquiry.words else "clang says nothing of it"
    return f"{said} in {_shown(unit.main.path)}, with flags {flags_for(project, unit.main.path).origin}"


def _shown(path: str) -> str:
    return path.removeprefix(os.getcwd() + os.sep)
