"""Finds the headers that many units include before any code, so that those are parsed once for all of them.

A preamble is read first, which may be sooner than a unit would have come to it. So a unit takes one only if it agrees
on all that the preamble reads: the flags, the macros and the forced branches, and if no header that it includes
earlier has anything to tell it.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field

from hipcompat.codemod.analysis import rewriting, units
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project.compilation import graph_with
from hipcompat.codemod.project.graph import Edge, Graph
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.reach import is_always_compiled
from hipcompat.codemod.project.targets import Target
from hipcompat.codemod.rule import Probe
from hipcompat.codemod.source.directives import CONTINUES_CHAIN, OPENS_CHAIN, read_macro
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import HIP_6

# Below these, to precompile it takes longer than it saves.
FEWEST_UNITS = 4
FEWEST_BYTES = 60_000
_MOST_TRIES = 12
_DEEPEST = 8
_HARMLESS = (*OPENS_CHAIN, *CONTINUES_CHAIN, b"endif", b"define", b"error", b"warning")

Probes = Set[tuple[str, Probe]]
"""Each with the path of its file."""


@dataclass(frozen=True, eq=False)
class Preamble:
    unit: Unit
    """One of its users, whose flags and branches stand for those of all."""
    headers: list[str]
    files: frozenset[str]
    head: list[bytes]
    context: Hashable
    probes: Probes
    """Those of all its users."""


@dataclass
class _Start:
    """What a unit reads before its first code."""

    headers: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Those that it surely includes, each with how many of `finished` and `macros` come before it. One from outside
    the project goes by its name."""
    finished: list[tuple[str, str]] = field(default_factory=list)
    """Each includer with a file that it has read, or may have."""
    macros: list[tuple[str, bytes]] = field(default_factory=list)
    """Each with its file."""


def choose(project: Project, probes: Mapping[Unit, Probes]) -> Iterator[tuple[Preamble, list[Unit]]]:
    """Each with its users. The header that saves the most goes first, along with all others that its users share."""
    left = {unit: set(_own(_start_of(project, unit).headers)) for unit in probes} if len(probes) >= FEWEST_UNITS else {}
    for _ in range(_MOST_TRIES):
        counts = Counter(header for headers in left.values() for header in headers)
        sizes = {each: _size(project, each) for each in sorted(counts) if counts[each] >= FEWEST_UNITS}
        large = (each for each in sizes if sizes[each] >= FEWEST_BYTES)
        if not (best := max(large, key=lambda each: (counts[each] - 2) * sizes[each], default=None)):
            return
        alike: dict[Hashable, list[Unit]] = {}
        for unit in (unit for unit in left if best in left[unit]):
            left[unit].remove(best)
            alike.setdefault(_context(project, unit, _files(project, unit, [best])), []).append(unit)
        for group in (group for group in alike.values() if len(group) >= FEWEST_UNITS):
            starts = [_start_of(project, unit) for unit in group]
            common = [each for each in starts[0].headers if all(each in start.headers for start in starts)]
            for last in dict.fromkeys([_own(common)[-1], best]):
                headers = common[: common.index(last) + 1]
                preamble = _preamble(project, group, headers, probes)
                users = [unit for unit in group if suits(project, preamble, unit, probes[unit])]
                if len(users) >= max(FEWEST_UNITS, 0 if last == best else len(group) // 2):
                    yield preamble, users
                    left = {unit: rest for unit, rest in left.items() if unit not in users}
                    break


def _preamble(project: Project, group: list[Unit], headers: list[str], probes: Mapping[Unit, Probes]) -> Preamble:
    files = _files(project, group[0], headers)
    inside = {(path, probe) for unit in group for path, probe in probes[unit] if path in files}
    head, context = units.head_for(project, group[0], files), _context(project, group[0], files)
    return Preamble(group[0], headers, files, head, context, inside)


def suits(project: Project, preamble: Preamble, unit: Unit, probes: Probes, unknown: Set[bytes] = frozenset()) -> bool:
    """`unknown` has the names in the preamble's errors, which an earlier header may declare."""
    start, files = _start_of(project, unit), preamble.files
    if not all(each in start.headers for each in preamble.headers) or unit.build.main.path in files:
        return False
    if any(each[0] in files for each in probes - preamble.probes) or _context(project, unit, files) != preamble.context:
        return False
    finished, macros = max(start.headers[each] for each in preamble.headers)
    # One of the preamble's own files counts too, as that may read it only later, or under an #if.
    others = [path for by, path in start.finished[:finished] if by not in files and path not in preamble.headers]
    earlier = [project.read(path) for path in (_files(project, unit, others) - files).union(others)]
    defined = {name for path, name in start.macros[:macros] if path not in files}
    defined.update(name for file in earlier for name in file.macros)
    return defined.isdisjoint(_words(project, files)) and not any(file.words_among(unknown) for file in earlier)


def _context(project: Project, unit: Unit, files: frozenset[str]) -> Hashable:
    build, forced = unit.build, rewriting.forced_branches(project, unit)
    return (
        units.dialect(project, unit),
        build.flags,
        units.is_cuda(project, build),
        frozenset((path, *edits) for path, edits in forced.items() if path in files),
        tuple(units.head_for(project, unit, files)),
    )


def _files(project: Project, unit: Unit, headers: list[str]) -> frozenset[str]:
    return frozenset().union(*map(graph_with(project, unit.build.flags).closure, _own(headers)))


def _own(headers: Iterable[str]) -> list[str]:
    return [each for each in headers if each.startswith("/")]


@remembered
def _size(project: Project, header: str) -> int:
    return sum(len(project.read(path).raw) for path in project.graph.closure(header))


@remembered
def _words(project: Project, files: frozenset[str]) -> set[bytes]:
    return set().union(*(project.read(path).vocabulary.split() for path in files))


@remembered
def _start_of(project: Project, unit: Unit) -> _Start:
    start, graph, main = _Start(), graph_with(project, unit.build.flags), unit.build.main
    seen = set[Source]()

    def enter(source: Source, depth: int) -> None:
        if source in seen:
            return
        seen.add(source)
        if depth and source.has_guard:
            start.headers[source.path] = len(start.finished), len(start.macros)
        for step in _steps(project, source, graph) if depth < _DEEPEST else ():
            if isinstance(step, bytes):
                start.macros.append((source.path, step))
            elif step.target:
                if _is_sure(project, unit, source, step.include.start):
                    enter(project.read(step.target), depth + 1)
                start.finished.append((source.path, step.target))
            elif not step.is_missing and _is_sure(project, unit, source, step.include.start):
                start.headers.setdefault(step.hip_header or step.include.name, (0, 0))

    for path in _own(unit.build.flags.forced_includes):
        enter(project.read(path), 1)
        start.finished.append((main.path, path))
    enter(main, 0)
    return start


def _is_sure(project: Project, unit: Unit, source: Source, offset: int) -> bool:
    return unit.forcing.takes(source, offset) or _is_always_read(project, source, offset, unit.build.target)


@remembered
def _is_always_read(project: Project, source: Source, offset: int, target: Target) -> bool:
    return is_always_compiled(project, source, offset, target, HIP_6)


@remembered
def _steps(_: Project, source: Source, graph: Graph) -> list[Edge | bytes]:
    """Its includes and the names of its macros, as far as its first code or its first directive of another kind."""
    head, steps = source.through_includes, list[Edge | bytes]()
    edges, first_code = {edge.include.start: edge for edge in graph.edges(source.path)}, head.code.after(0).start
    for line in head.directives if edges else ():
        is_plain = line.start in edges if line.name == b"include" else line.name in _HARMLESS
        if line.start > first_code or not (is_plain or line.operand.strip() == b"once"):
            break
        if line.start in edges:
            steps.append(edges[line.start])
        elif macro := read_macro(line):
            steps.append(macro.name)
    return steps
