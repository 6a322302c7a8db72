"""Which users of a template, a macro or a header to parse, for a candidate that its own file cannot settle."""

import os
import re
from collections.abc import Iterable
from functools import cache
from itertools import accumulate, islice, takewhile

from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.scheduling import cost_of
from hipcompat.codemod.analysis.search import Search
from hipcompat.codemod.project import aliases, cuda, kinds, languages, vectors
from hipcompat.codemod.project.builds import builds_of, inclusions
from hipcompat.codemod.project.expansion import expansions, macros_over
from hipcompat.codemod.project.project import Project, reads, remembered, uses
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.rule import Candidate, Resolution
from hipcompat.codemod.source.constant_contexts import needs_constant
from hipcompat.codemod.source.file import Source

LIKELY_USERS = 24
"""How many of the users that are likeliest to prove a candidate are parsed for it."""
OTHER_USERS = 2
"""How many of its other includers are."""
USER_BYTES = 1_500_000
"""How much code is parsed for the users of a template or macro where none is likelier than another."""

User = tuple[Source, int]
"""A main file, and the place in it whose branch is to be taken."""


def next_users(project: Project, alike: list[Search]) -> list[User]:
    """For candidates of one template or macro. With none left to try, they learn whether a limit was the cause."""
    first = alike[0]
    likely, others = _users(project, first)
    most_likely, most_others = (None, None) if project.settings.thorough else _limits(project, first, likely, others)
    if remaining := _untried(project, first, likely, most_likely):
        # One at first, since the likeliest mostly settles it. A region has to see them all.
        mains = {unit.build.main for unit, _ in first.attempts}
        return remaining[: max(1, sum(user in mains for user, _ in likely))] if first.is_site else remaining
    if remaining := _untried(project, first, others, most_others):
        return remaining if project.settings.thorough else remaining[:1]
    if first.is_generic and any(not _was_tried(project, first, user) for user in (*likely, *others)):
        for search in alike:
            search.is_cut_short = True
    return []


def other_users(project: Project, proven: Resolution) -> list[User]:
    """Other files that use the template or macro that a fix edits, the smallest first, as far as the limit allows."""
    names = Search(proven.rule, proven.candidate).entry_names
    if proven.source.macro_at(proven.offset):
        names = macros_over(project, proven.source, *names)
    return _affordable(project, _users_of_value(project, proven.source, names))


def users_of_names(project: Project, source: Source, names: set[bytes]) -> list[User]:
    """For each name, the smallest source that uses it and the files that test it, as far as the limit allows."""
    users = (_users_of_value(project, source, macros_over(project, source, name)) for name in sorted(names))
    firsts = (next((user for user in each if kinds.is_source(user[0].path)), None) for each in users)
    mentions = (each for name in sorted(names) for each in uses(project, source, name))
    tests = {file: (file, at) for file, at in mentions if file is not source and file.opened_by(file.directive_at(at))}
    return _affordable(project, list(dict.fromkeys([*filter(None, firsts), *tests.values()])))


def includers_to_parse(project: Project, source: Source) -> list[Source]:
    """For a header that cannot be parsed alone, since its includers may give HIP's names another meaning."""
    if kinds.is_source(source.path) or reads(project, source, vectors.includes_hip_itself):
        return []
    mains = [main for main, _ in _nearest_includers(project, source) if kinds.is_source(main.path)]
    is_nested = all(includer.scopes.around(include.start) for includer, include in inclusions(project, source))
    has_namesakes = vectors.names_vector(project, source) and all(
        vectors.adds_namesake(project, main, source) for main in mains
    )
    return mains[: LIKELY_USERS if has_namesakes else OTHER_USERS if is_nested else 0]


def _affordable(project: Project, users: list[User]) -> list[User]:
    costs = accumulate(cost_of(project, builds_of(project, user)[0]) for user, _ in users)
    return users if project.settings.thorough else users[: len([*takewhile(lambda cost: cost <= USER_BYTES, costs)])]


def _limits(project: Project, search: Search, likely: list[User], others: list[User]) -> tuple[int, int]:
    source = search.source
    if search.rule.explains and search.is_generic:
        return max(len(_affordable(project, likely)), OTHER_USERS if source.macro_at(search.offset) else 0), 0
    if not search.is_site:
        # A template that may construct a vector is in every library. Only one beside a vector's name is likely to.
        is_plain = not search.is_generic or b"HIP_vector" in source.raw
        is_small = search.is_generic and _affordable(project, others) == others
        return OTHER_USERS if source.branches.choices(search.offset) else LIKELY_USERS, len(
            others
        ) if is_small else int(is_plain)
    # Once one has instantiated the site's neighbours and not the site, the next in rank is much like it.
    is_passed_by = not search.types_seen and any(
        unit.build.main is user and any(each.facts for each in answer.probes.values())
        for user, _ in others[:1]
        for unit, answer in search.attempts
        if answer
    )
    return LIKELY_USERS, 1 if is_passed_by else OTHER_USERS


def _untried(project: Project, search: Search, ranked: Iterable[User], most: int | None) -> list[User]:
    place = (search.source, search.offset)
    reaching = (user for user in ranked if units.forcing_for(project, builds_of(project, user[0])[0], place, user))
    return [user for user in islice(reaching, most) if not _was_tried(project, search, user)]


def _was_tried(project: Project, search: Search, user: User) -> bool:
    """What a file instantiates, so does any that includes it."""
    source = user[0]
    return any(
        unit.build.main is source
        or (answer and search.is_generic and source.path in units.files_of(project, unit.build))
        for unit, answer in search.attempts
        if unit.forcing.takes(*user)
    )


def _users(project: Project, search: Search) -> tuple[list[User], list[User]]:
    source = search.source
    if not search.is_generic:
        return [], _nearest_includers(project, source)
    names = search.entry_names
    if source.macro_at(search.offset):
        names = macros_over(project, source, *names)
    if search.rule.explains:
        return _users_of_value(project, source, names | _templates_over(project, search)), []
    likely, others = _users_of_type(project, source, names, not search.is_site)
    if search.types_seen or not search.is_site:
        others = [user for user in others if _may_pass_vector(project, user[0], search)]
    return likely, others


def _templates_over(project: Project, search: Search) -> frozenset[bytes]:
    """The names of the headers' templates that expand its macro. Only their users give it a meaning."""
    macro = search.source.macro_at(search.offset)
    places = expansions(project, search.source, macro.name) if macro else ()
    inside = ((user, at) for user, at in places if not kinds.is_source(user.path) and user.is_generic(at))
    return frozenset().union(*(Search(search.rule, Candidate(*each)).entry_names for each in inside))


def _may_pass_vector(project: Project, user: Source, search: Search) -> bool:
    """HIP code can also get one from a library, without naming it."""
    is_direct = search.is_site and any(map(user.mentions, search.entry_names))
    return vectors.reaches_vector_name(project, user) or (is_direct and languages.shows_hip(project, user))


@remembered
def _includers(project: Project, source: Source) -> list[Source]:
    """Those that a HIP build can compile."""
    includers = () if kinds.is_source(source.path) else map(project.read, sorted(project.graph.includers(source.path)))
    return [each for each in includers if kinds.is_code(each.path) and not cuda.needs_cuda(project, each)]


@remembered
def _nearest_includers(project: Project, source: Source) -> list[User]:
    """For a header that lacks declarations: the nearest source that includes it has them."""
    return [(main, 0) for main in sorted(_includers(project, source), key=lambda main: _size(project, main))]


@remembered
def _users_of_value(project: Project, source: Source, names: frozenset[bytes]) -> list[User]:
    """Those that seem to need a constant come first."""
    found = [each for user in (source, *_includers(project, source)) for each in _mentions(project, user, names)]
    return sorted(found, key=lambda each: (not _needs_constant(each[0], names), _size(project, each[0])))


def _needs_constant(user: Source, names: frozenset[bytes]) -> bool:
    return any(user.code_at(offset) and needs_constant(user, offset) for name in names for offset in user.find(name))


@remembered
def _mentions(project: Project, user: Source, names: frozenset[bytes]) -> list[User]:
    """One for each branch in which the file uses a name."""
    offsets = sorted((at for name in names for at in user.find(name) if not user.directive_at(at)), reverse=True)
    by_branch = {tuple(user.branches.choices(offset)[-1:]): offset for offset in offsets}
    return [(user, offset) for offset in sorted(by_branch.values()) if versions_reaching(project, user, offset)]


@remembered
def _users_of_type(
    project: Project, source: Source, names: frozenset[bytes], any_name: bool
) -> tuple[list[User], list[User]]:
    """Those that name both a vector and one of `names`, and the others. Likeliest first."""
    includers = _includers(project, source)
    mentioning = {main.path for main in includers if any(map(main.mentions, names))}
    if not mentioning and not any_name and sum(len([*source.find(name)]) for name in names) == len(names) > 0:
        return [], []  # nothing names it but its own definition
    leading_there = project.graph.includers(*mentioning) | mentioning
    stem = _stem_words(source.path)

    def rank(main: Source) -> tuple[object, ...]:
        is_header, size = _size(project, main)
        return is_header, -len(stem & _stem_words(main.path)), main.path not in leading_there, size, len(main.raw)

    def places(mains: Iterable[Source]) -> list[User]:
        mentions = ((main, _mentions(project, main, names) if main.path in mentioning else []) for main in mains)
        return [user for main, found in mentions for user in found or [(main, 0)]]

    likely = [
        main
        for main in includers
        if (any_name or (main.path in mentioning and _instantiates(main, names)))
        and (aliases.names_concrete_vector if any_name else aliases.names_any_vector)(project, main)
    ]
    likely.sort(key=lambda main: (main.path not in mentioning, _size(project, main)))
    others = sorted(set(includers) - set(likely), key=lambda main: (rank(main), main.path))
    own = [] if any_name else _mentions(project, source, names)
    return own + places(likely), [(main, 0) for main in others]


@remembered
def _size(project: Project, main: Source) -> tuple[bool, int]:
    return not kinds.is_source(main.path), len(project.graph.closure(main.path))


def _instantiates(user: Source, names: frozenset[bytes]) -> bool:
    """A header that only has the names inside templates of its own leaves instantiation to its includers."""
    places = (offset for name in names for offset in user.find(name))
    return kinds.is_source(user.path) or not all(map(user.is_generic, places))


@cache
def _stem_words(path: str) -> set[str]:
    return set(re.split(r"[\W_]+", os.path.splitext(os.path.basename(path))[0].lower()))
