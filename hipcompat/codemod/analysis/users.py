"""Which includers of a header to parse, for a site that the header alone cannot settle. The effort is bounded."""

import os
import re
from collections.abc import Iterable
from itertools import islice

from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.inquiry import Inquiry
from hipcompat.codemod.project import aliases, kinds, vectors
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.source.file import Source

LIKELY_USERS = 24
"""How many files that name both a vector and a site's template or macro are parsed for it."""
OTHER_USERS = 2
"""How many of its other includers are."""


def next_users(project: Project, source: Source, alike: list[Inquiry]) -> list[Source]:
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
    if not site.sweep and untried(likely, len(likely)):
        for inquiry in alike:
            inquiry.more_users = True
    # A template that may construct a vector is in every library. Only one whose file names vectors is worth a search.
    if site.sweep and first.is_generic and not vectors.names_vector(project, source):
        return []
    if first.words or site.sweep:
        others = [main for main in others if _may_pass_vector(project, main, first)]
    # Once one has instantiated the site's neighbours and not the site, the next in rank is much like it.
    passed_by = not first.words and any(
        unit.main in others[:1] and any(unit.asked[index].source is source for index in answer.probes)
        for unit, answer in first.tried
        if answer
    )
    return untried(others, 1 if site.sweep or passed_by else OTHER_USERS)[:1]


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
        and (aliases.names_concrete_vector if any_name else aliases.names_any_vector)(project, main)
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
