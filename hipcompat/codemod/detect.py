"""scan -> resolve -> advise: what the rules say of the named files, before any fix."""

from dataclasses import dataclass
from functools import partial

from hipcompat.codemod import rules
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Resolution
from hipcompat.codemod.scan import is_wanted, scan


@dataclass(frozen=True)
class Detection:
    project: Project
    resolutions: list[Resolution]
    """One for every candidate, look-alikes too."""
    errors: dict[str, str]
    """The files that could not be read or parsed at all."""


def detect(project: Project, progress: Progress) -> Detection:
    selected = rules.selected(project.settings)
    sources = [source for source in map(project.read, sorted(project.named)) if not source.is_generated]
    errors = {path: reason for path, reason in project.tree.unreadable.items() if path in project.named}

    resolutions: list[Resolution] = []
    for source in progress(sources, "Scanning", len(sources)):
        try:
            resolutions += list(scan(project, source, selected))
        except RecursionError:
            errors[source.path] = "its brackets or #if lines are nested hundreds deep, which is past the limit"

    proven = [each for each in resolutions if not each.verdict and not each.candidate.proofs]
    if questions := [each for each in resolutions if not each.verdict and each.candidate.proofs]:
        from hipcompat.codemod.analysis.resolver import Resolver  # a run with nothing to parse does not load libclang

        resolver = Resolver(project, selected, partial(is_wanted, project), progress)
        answered = resolver.run(questions)
        errors |= resolver.failures
        resolutions = [each for each in resolutions if each.verdict] + proven + answered
        proven += [each for each in answered if each.proven_in]
    # What is said of a header need not be said again of the files that include it.
    for each in sorted(proven, key=lambda each: (len(project.graph.closure(each.source.path)), each.offset)):
        each.verdict = each.rule.advise(project, each.candidate, each.evidence)
    return Detection(project, resolutions, errors)
