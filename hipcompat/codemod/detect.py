"""scan -> judge -> advise: what the rules say of the named files, before any fix."""

from dataclasses import dataclass

from hipcompat.codemod import rules, scanning
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Advice, Candidate, Case, Doubt, Evidence, Rule, Verdict
from hipcompat.codemod.source.file import Source


@dataclass(frozen=True)
class Survey:
    project: Project
    named: list[str]
    cases: list[Case]
    doubts: list[tuple[Candidate, Doubt]]
    verdicts: list[tuple[Verdict, Advice | Doubt | None]]
    """Every candidate, look-alikes too, with its rule's last word."""
    errors: dict[str, str]


def survey(project: Project, named: list[str], progress: Progress) -> Survey:
    active = rules.selected(project.settings)
    sources = {source for source in map(project.read, named) if not source.is_generated}
    errors = {path: project.tree.unreadable[path] for path in named if path in project.tree.unreadable}

    verdicts: list[Verdict] = []
    questions: list[Candidate] = []
    for source in progress(sorted(sources, key=lambda source: source.path), "Scanning", len(sources)):
        try:
            candidates = list(scanning.candidates_in(project, source, active))
            verdicts += scanning.doubts_in_strings(project, source, active)
        except RecursionError:
            errors[source.path] = "its brackets or #if lines are nested hundreds deep, which is past the limit"
            continue
        for candidate in candidates:
            if candidate.site.proofs:
                questions.append(candidate)
            else:
                verdicts.append(Verdict(candidate, Evidence()))
    if questions:
        from hipcompat.codemod.analysis.judging import judge  # a run with nothing to parse does not load libclang

        def is_wanted(rule: Rule, source: Source, offset: int) -> bool:
            return source in sources and scanning.is_wanted(project, rule, source, offset)

        judged, failures = judge(project, questions, active, is_wanted, progress)
        verdicts += judged
        errors |= failures

    advised = [(verdict, _advice(project, verdict)) for verdict in verdicts]
    cases = [Case(each.candidate, word, each.parsed_in) for each, word in advised if isinstance(word, Advice)]
    doubts = [(each.candidate, word) for each, word in advised if isinstance(word, Doubt)]
    return Survey(project, named, cases, doubts, advised, errors)


def _advice(project: Project, verdict: Verdict) -> Advice | Doubt | None:
    candidate = verdict.candidate
    if isinstance(verdict.outcome, Evidence):
        return candidate.rule.advise(project, candidate.source, candidate.site.offset, verdict.outcome)
    return verdict.outcome
