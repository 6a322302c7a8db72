"""scan -> resolve -> advise: what the rules say of the named files, before any fix."""

from dataclasses import dataclass, field
from functools import partial

from hipcompat.codemod import rules
from hipcompat.codemod.project import vectors
from hipcompat.codemod.project.graph import DEEPEST_INCLUDE
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Resolution, Rule
from hipcompat.codemod.scan import is_reached, scan
from hipcompat.codemod.source.file import Source

_LARGE_RUN = 50  # files


@dataclass(frozen=True)
class Detection:
    project: Project
    resolutions: list[Resolution]
    """One for every candidate, look-alikes too."""
    errors: dict[str, str]
    """The files that could not be read or parsed at all."""
    suppressed: int = 0
    warnings: list[tuple[Source, int, str]] = field(default_factory=list)


def detect(project: Project, progress: Progress) -> Detection:
    selected = rules.selected(project.settings)
    sources = [source for source in map(project.read, sorted(project.named)) if not source.is_generated]
    errors = {path: reason for path, reason in project.tree.unreadable.items() if path in project.named}

    resolutions = _scan_all(project, sources, errors, progress)
    proven = [each for each in resolutions if not each.verdict and not each.candidate.proofs]
    if questions := [each for each in resolutions if not each.verdict and each.candidate.proofs]:
        from hipcompat.codemod.analysis.resolver import Resolver  # a run with nothing to parse does not load libclang

        resolver = Resolver(project, selected, partial(_is_wanted, project), progress)
        answered = resolver.run(questions)
        errors |= resolver.failures
        resolutions = [each for each in resolutions if each.verdict] + proven + answered
        proven += [each for each in answered if each.proven_in]
    # What is said of a header need not be said again of the files that include it.
    for each in sorted(proven, key=lambda each: (len(project.graph.closure(each.source.path)), each.offset)):
        each.verdict = each.rule.advise(project, each.candidate, each.evidence)
    return Detection(project, resolutions, errors)


def _scan_all(project: Project, sources: list[Source], errors: dict[str, str], progress: Progress) -> list[Resolution]:
    """A large run that is likely to parse has clang start on the standard headers meanwhile."""
    found: list[Resolution] = []
    with_vectors = (source for source in sources if vectors.names_vector(project, source))
    if len(sources) >= _LARGE_RUN and (first := next(with_vectors, None)):
        from hipcompat.codemod.analysis.precompiling import start_early

        start_early(project, first)
    for source in progress(sources, "Scanning", len(sources)):
        if project.graph.nests_too_deep(source.path):
            errors[source.path] = (
                f"its includes nest deeper than the limit of {DEEPEST_INCLUDE}, which compilers have too"
            )
            continue
        try:
            found += list(scan(project, source, rules.selected_for(project, source.path)))
        except RecursionError:
            errors[source.path] = "its brackets or #if lines are nested hundreds deep, which is past the limit"
    return found


def _is_wanted(project: Project, rule: Rule, source: Source, offset: int) -> bool:
    return rule in rules.selected_for(project, source.path) and is_reached(project, rule, source, offset)
