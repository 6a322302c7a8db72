"""Scans all the named files. A large run keeps the other cores busy meanwhile."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hipcompat.codemod import rules
from hipcompat.codemod.project import vectors
from hipcompat.codemod.project.graph import DEEPEST_INCLUDE
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Resolution, Rule
from hipcompat.codemod.scan import scan
from hipcompat.codemod.source.file import Source

FILES_TO_PRECOMPILE = 50
FILES_TO_SHARE = 250
"""From these sizes on, clang starts on the standard headers, and workers take a share of the rules."""

_Names = dict[str, set[str]]
"""By path, the rules that have something to say of a file."""


def scan_all(project: Project, sources: list[Source], errors: dict[str, str], progress: Progress) -> list[Resolution]:
    with_vectors = (source for source in sources if vectors.names_vector(project, source))
    if len(sources) >= FILES_TO_PRECOMPILE and (first := next(with_vectors, None)):
        from hipcompat.codemod.analysis.precompiling import start_early

        start_early(project, first)
    too_deep = f"its includes nest deeper than the limit of {DEEPEST_INCLUDE}, which compilers have too"
    errors |= {source.path: too_deep for source in sources if project.graph.nests_too_deep(source.path)}
    sources = [source for source in sources if source.path not in errors]
    with _tried_by_workers(project, sources) as wait:
        found = {
            source: _scanned(project, source, _has_marks, errors)
            for source in progress(sources, "Scanning", len(sources))
        }
        names = wait()
    for source in sources:
        found[source] += _scanned(project, source, _among(names.get(source.path)), errors)
    return [each for source in sources if source.path not in errors for each in found[source]]


def _has_marks(rule: Rule) -> bool:
    """These nominate the most, and planning goes on with what their scans have worked out. So they stay here."""
    return bool(rule.marks)


def _among(names: set[str] | None) -> Callable[[Rule], bool]:
    return lambda rule: not _has_marks(rule) and (names is None or rule.name in names)


def _scanned(
    project: Project, source: Source, is_chosen: Callable[[Rule], bool], errors: dict[str, str]
) -> list[Resolution]:
    try:
        chosen = list(filter(is_chosen, rules.selected_for(project, source.path)))
        return list(scan(project, source, chosen)) if chosen else []
    except RecursionError:
        errors[source.path] = "its brackets or #if lines are nested hundreds deep, which is past the limit"
        return []


@contextmanager
def _tried_by_workers(project: Project, sources: list[Source]) -> Iterator[Callable[[], _Names]]:
    """The other rules take half of the time, and mostly find nothing. Only what does is then done again here."""
    if len(sources) < FILES_TO_SHARE:
        yield dict
        return
    from hipcompat.frontend.workers import Failure, isolated, width_for

    def try_rules(share: list[Source]) -> _Names:
        errors: dict[str, str] = {}
        names = {each.path: {one.rule.name for one in _scanned(project, each, _among(None), errors)} for each in share}
        return {path: names[path] for path in names.keys() - errors.keys()}

    count = width_for(project.settings.jobs) - 1
    shares = [sources[len(sources) * part // count : len(sources) * (part + 1) // count] for part in range(count)]
    with isolated(try_rules, shares, count) as results:
        yield lambda: {path: each for _, got in results if not isinstance(got, Failure) for path, each in got.items()}
