"""discover -> scan -> judge -> advise -> confirm -> merge -> write

The stages that need libclang or Jinja are imported when they are first needed, so that a run with nothing to parse
starts and ends at once.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from hipcompat import rules, scanning
from hipcompat.project.listing import is_within
from hipcompat.project.project import Project, definitions
from hipcompat.project.tree import discover
from hipcompat.results import Change, Explanation, Finding, Problem, Progress, Report, Unresolved, no_progress
from hipcompat.settings import Settings
from hipcompat.sites import Advice, Candidate, Case, Doubt, Evidence, Rule, Verdict
from hipcompat.text.edits import Rewrite
from hipcompat.text.source import Source

if TYPE_CHECKING:
    from hipcompat.fixing.changes import FileChange

Paths = Sequence[str | Path]


@dataclass(frozen=True)
class _Survey:
    project: Project
    named: list[str]
    cases: list[Case]
    doubts: list[tuple[Candidate, Doubt]]
    errors: dict[str, str]
    explanations: tuple[Explanation, ...]


def check(
    paths: Paths = (".",), settings: Settings | None = None, *, explain: bool = False, progress: Progress = no_progress
) -> Report:
    """Finds what HIP versions treat differently in the named files and folders. Writes nothing."""
    survey = _survey(paths, settings or Settings(), explain, progress)
    return _report(survey, [_finding(case) for case in survey.cases], {})


def fix(
    paths: Paths = (".",),
    settings: Settings | None = None,
    *,
    write: bool = True,
    explain: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Checks, then applies every fix that can be confirmed. With `write=False` it only reports the changes."""
    survey = _survey(paths, settings or Settings(), explain, progress)
    project = survey.project
    chosen = [case for case in survey.cases if case.advice.fix and (case.fix.safe or project.settings.unsafe_fixes)]
    support_name = "/" + project.settings.prefix.file_name("support")
    if not chosen and not any(path.endswith(support_name) for path in survey.named):
        return _report(survey, [_finding(case) for case in survey.cases], {})

    from hipcompat.analysis import confirming
    from hipcompat.fixing import changes as merging
    from hipcompat.fixing import writing

    withheld = confirming.refuted(project, chosen, progress)
    editable = {path for path in survey.named if is_within(path, project.tree.root)}
    withheld |= {
        case: "the file is outside the project" for case in chosen if case.candidate.source.path not in editable
    }
    changes, unplaced = merging.merge(project, [case for case in chosen if case not in withheld], editable)
    withheld |= unplaced
    failures = writing.write(project.tree, changes) if write else {}
    changes = {path: change for path, change in sorted(changes.items()) if path not in failures}
    applied = {case for case in chosen if case not in withheld and case.candidate.source.path not in failures}

    rewrites = {path: change.rewrite for path, change in changes.items()}
    moved = {path: (Source(path, rewrite.text), rewrite) for path, rewrite in rewrites.items()} if write else {}
    findings = []
    for case in survey.cases:
        if case in withheld:
            findings.append(
                replace(
                    _finding(case, moved),
                    message=f"{case.advice.message}; the fix was withheld: {withheld[case]}",
                    fix=None,
                )
            )
        elif case not in applied:
            findings.append(_finding(case, moved))
        elif not write:
            findings.append(replace(_finding(case), changes=_changes_for(case, changes)))
    return replace(
        _report(replace(survey, errors=survey.errors | failures), findings, moved),
        fixed=tuple(_finding(case) for case in survey.cases if case in applied),
        changes=tuple(
            Change(os.path.relpath(path), changes[path].before, rewrite.edits) for path, rewrite in rewrites.items()
        ),
        notes=_notes(project, applied),
    )


def _survey(paths: Paths, settings: Settings, explain: bool, progress: Progress) -> _Survey:
    active = rules.selected(settings)
    tree, named = discover(paths, settings)
    project = Project(tree, settings)
    sources = {source for source in map(project.read, named) if not source.is_generated}
    errors = {path: tree.unreadable[path] for path in named if path in tree.unreadable}

    verdicts: list[Verdict] = []
    questions: list[Candidate] = []
    for source in progress(sorted(sources, key=lambda source: source.path), "Scanning", len(sources)):
        verdicts += scanning.doubts_in_strings(project, source, active)
        for candidate in scanning.candidates_in(project, source, active):
            if candidate.site.proofs:
                questions.append(candidate)
            else:
                verdicts.append(Verdict(candidate, Evidence()))
    if questions:
        from hipcompat.analysis.judging import judge

        def is_wanted(rule: Rule, source: Source, offset: int) -> bool:
            return source in sources and scanning.is_wanted(project, rule, source, offset)

        judged, failures = judge(project, questions, active, is_wanted, progress)
        verdicts += judged
        errors |= failures

    cases, doubts, explanations = [], [], []
    for verdict in verdicts:
        candidate, outcome = verdict.candidate, verdict.outcome
        advice = (
            candidate.rule.advise(project, candidate.source, candidate.site.offset, outcome)
            if isinstance(outcome, Evidence)
            else outcome
        )
        if isinstance(advice, Advice):
            cases.append(Case(candidate, advice, verdict.parsed_in))
        elif advice:
            doubts.append((candidate, advice))
        if explain:
            kind = "finding" if isinstance(advice, Advice) else "unresolved" if advice else "look-alike"
            explanations.append(Explanation(**_located(candidate, {}), verdict=kind, why=verdict.explanation))  # type: ignore[arg-type]
    return _Survey(project, named, cases, doubts, errors, tuple(sorted(explanations, key=_position)))


class _Place(TypedDict):
    path: str
    line: int
    column: int
    rule: str
    source_line: bytes


_Moved = Mapping[str, tuple[Source, Rewrite]]


def _located(candidate: Candidate, moved: _Moved) -> _Place:
    source, offset = candidate.source, candidate.site.offset
    if source.path in moved:
        source, rewrite = moved[source.path]
        offset = rewrite.forward(offset)
    line = source.line_span(offset)
    return {
        "path": os.path.relpath(source.path),
        "line": source.line_number(offset),
        "column": offset - line.start + 1,
        "rule": candidate.rule.name,
        "source_line": source.raw[line.start : line.end].rstrip(b"\r\n"),
    }


def _position(item: Finding | Unresolved | Explanation) -> tuple[str, int, int, str]:
    return item.path, item.line, item.column, item.rule


def _finding(case: Case, moved: _Moved | None = None) -> Finding:
    fix = case.advice.fix
    return Finding(
        **_located(case.candidate, moved or {}),
        message=case.advice.message,
        fix=None if not fix else "safe" if fix.safe else "unsafe",
    )


def _changes_for(case: Case, changes: "dict[str, FileChange]") -> tuple[Change, ...]:
    path = case.candidate.source.path
    needs_include = case.fix.needs_support or case.fix.standard_header
    includes = changes[path].includes if needs_include and path in changes else []
    rewrite = Rewrite.of(case.candidate.source.raw, [*case.fix.edits, *includes])
    return (Change(os.path.relpath(path), rewrite.original, rewrite.edits),) if rewrite.edits else ()


def _notes(project: Project, applied: set[Case]) -> tuple[str, ...]:
    name = project.settings.vec_macro
    users = {case.candidate.source for case in applied if case.candidate.rule.name == "vec-data"} if name else set()
    lacking = sorted(
        os.path.relpath(source.path) for source in users if not definitions(project, source, (name or "").encode())
    )
    return (f"No definition of {name} reaches {', '.join(lacking)}: define or include it there.",) if lacking else ()


def _report(survey: _Survey, findings: list[Finding], moved: _Moved) -> Report:
    unresolved = {Unresolved(**_located(candidate, moved), reason=doubt.reason) for candidate, doubt in survey.doubts}
    return Report(
        root=os.path.relpath(survey.project.tree.root),
        checked=len(survey.named),
        findings=tuple(sorted(findings, key=_position)),
        unresolved=tuple(sorted(unresolved, key=_position)),
        errors=tuple(sorted(Problem(os.path.relpath(path), message) for path, message in survey.errors.items())),
        explanations=survey.explanations,
    )
