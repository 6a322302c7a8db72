"""Where a new `#include` goes among those that stand together."""

from itertools import groupby

from hipcompat.codemod.fixing.nesting import changes_nesting
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.macro_hazards import redefines
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.source.file import Source
from hipcompat.hip.lost_names import LOST
from hipcompat.patterns import regex

SETTING = regex(rb"#[ \t]*(?:define|undef)[ \t]+(NDEBUG|NOMINMAX|_+[A-Z]\w*)\b")
"""What may change the meaning of the standard headers that come after it."""
_C_LIBRARY = regex(rb"<(?:c(?!hrono|omplex|ondition)\w+|.*\.h)>")
_WORDS_OF_THE_LIBRARY = b"new delete private min max yield join detach swap lock reset release now zero".split()


def is_standard(spelling: bytes) -> bool:
    return kinds.is_system_header(spelling[1:-1].decode(errors="replace"))


@remembered
def spoils(_: Project, source: Source, spelling: bytes) -> bool:
    """Whether the file poisons or redefines words, so that a standard header after it may not compile, or undo that."""
    if not is_standard(spelling):
        return False
    names = {
        name for group in LOST if spelling[1:-1].decode() in (group.header, group.c_header) for name in group.names
    }
    names.update(() if _C_LIBRARY.fullmatch(spelling) else _WORDS_OF_THE_LIBRARY)
    return b"GCC poison" in source.raw or any(redefines(source, name) for name in names & source.macro_names)


def place_near(project: Project, source: Source, anchor: Edge, edges: list[Edge], spelling: bytes) -> int:
    """Among the includes next to `anchor`: with its own kind and in their order, else last."""
    block = _block(project, source, anchor, edges, spelling)
    for run in reversed(_runs(source, block)):
        names = [source.raw[slice(*edge.include.spelling)] for edge in run]
        if names[0][:1] != spelling[:1] or (is_standard(spelling) and not any(map(is_standard, names))):
            continue
        is_sorted = (len(run) > 1 or is_standard(spelling)) and names in (sorted(names), sorted(names, key=bytes.lower))
        for edge, name in zip(run, names, strict=True) if is_sorted else ():
            if name.lower() > spelling.lower() and (edge is not block[0] or _can_precede(project, source, edge)):
                return source.line_span(edge.include.start).start
        return _end_of(source, run[-1]) + 1
    return _end_of(source, block[-1]) + 1


def _end_of(source: Source, edge: Edge) -> int:
    directive = source.directive_at(edge.include.start)
    assert directive
    return directive.end


def _block(project: Project, source: Source, anchor: Edge, edges: list[Edge], spelling: bytes) -> list[Edge]:
    """The includes that stand together with `anchor`, as far as their order does not matter to a new one."""

    def are_adjacent(index: int) -> bool:
        return not source.masked[_end_of(source, edges[index]) : edges[index + 1].include.start].strip()

    def can_follow(edge: Edge) -> bool:
        is_spoilt = edge.target and any(spoils(project, file, spelling) for file in project.graph.sources(edge.target))
        return not (changes_nesting(project, edge) or is_spoilt or b"NDEBUG" in _settings_through(project, edge))

    first = last = edges.index(anchor)
    while first and _can_precede(project, source, edges[first]) and are_adjacent(first - 1):
        first -= 1
    while last + 1 < len(edges) and are_adjacent(last) and can_follow(edges[last + 1]):
        last += 1
    return edges[first : last + 1]


def _runs(source: Source, block: list[Edge]) -> list[list[Edge]]:
    """Those on consecutive lines, with the same kind of quotes."""
    keys = {edge: (source.line_number(edge.include.start) - at, edge.include.quoted) for at, edge in enumerate(block)}
    return [list(run) for _, run in groupby(block, keys.get)]


def _can_precede(project: Project, source: Source, edge: Edge) -> bool:
    """A file's first include may be its prefix header or its own, and others may hold settings."""
    is_first = edge.include == next(filter(source.is_live, source.includes))
    is_unknown = edge.is_missing and not edge.brings_hip
    has_effect = _settings_through(project, edge) or changes_nesting(project, edge)
    return not ((is_first and edge.include.quoted) or is_unknown or has_effect)


def _settings_through(project: Project, edge: Edge) -> set[bytes]:
    files = project.graph.sources(edge.target) if edge.target else ()
    return {name for file in files for name in settings_in(project, file)}


@remembered
def settings_in(_: Project, source: Source) -> set[bytes]:
    """An include guard may have a reserved name too. Unlike `#ifndef _GNU_SOURCE`, it holds the whole file."""
    if not SETTING.search(source.raw):
        return set()
    guards = {
        each.guards
        for each in source.branches.all[:1]
        if b"#" not in source.masked[each.end + 1 :] and b"SOURCE" not in each.directive.operand
    }
    return set(SETTING.findall(source.masked)) - guards
