"""Finds the includes with which many units start, so that those are parsed once for all of them.

Clang sees the same text with a preamble as without. So units share one only if they agree on all that it reads: the
flags, the macros, the forced branches and the probes.
"""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from hipcompat.codemod.analysis import rewriting, units
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project.compilation import graph_with
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Resolution

# Below these, to precompile it takes longer than it saves.
FEWEST_UNITS = 4
FEWEST_BYTES = 200_000


@dataclass(frozen=True)
class Preamble:
    count: int
    """How many of the main file's includes it holds."""
    files: frozenset[str]
    head: tuple[bytes, ...]
    rest: Hashable
    """All else that must be the same."""


def shared(project: Project, asked: Mapping[Unit, Sequence[Resolution]]) -> dict[Unit, Preamble]:
    """Not for units that compare versions: an error that clang defers until a function is called would be lost."""
    able = [unit for unit in asked if unit.can_share and not any(each.rule.explains for each in asked[unit])]
    starts = Counter(edge.include.name for unit in able for edge in leading_includes(project, unit)[:1])
    options = {
        unit: list(_options(project, unit, asked[unit]))
        for unit in able
        if any(starts[edge.include.name] >= FEWEST_UNITS for edge in leading_includes(project, unit)[:1])
    }
    chosen: dict[Unit, Preamble] = {}
    while counts := Counter(each for unit in options.keys() - chosen.keys() for each in options[unit]):
        offered = (each for unit in options for each in options[unit] if counts[each] >= FEWEST_UNITS)
        if not (best := max(offered, key=lambda each: (counts[each] - 2) * _size(project, each.files), default=None)):
            break
        chosen |= {unit: best for unit in options if unit not in chosen and best in options[unit]}
    return chosen


def leading_includes(project: Project, unit: Unit) -> list[Edge]:
    """Those before which the main file has nothing else."""
    main = unit.build.main
    edges = {edge.include.start: edge for edge in graph_with(project, unit.build.flags).edges(main.path)}
    first_code = main.code.after(0).start
    lines = takewhile(lambda each: each.start < first_code and each.start in edges, main.directives)
    return [edges[line.start] for line in lines]


def _options(project: Project, unit: Unit, asked: Sequence[Resolution]) -> Iterator[Preamble]:
    build, graph = unit.build, graph_with(project, unit.build.flags)
    forced, edges = rewriting.forced_branches(project, unit), leading_includes(project, unit)
    files = frozenset(graph.spread(path for path in build.flags.forced_includes if path.startswith("/")))
    for count, edge in enumerate(edges, 1):
        if not edge.target:
            continue
        files |= graph.closure(edge.target)
        if build.main.path in files:
            return
        if _size(project, files) >= FEWEST_BYTES:
            is_computed = any(project.read(path).has_computed_include for path in files)
            rest = (
                tuple(each.target or each.include.name for each in edges[:count]),
                units.dialect(project, unit),
                build.flags,
                units.is_cuda(project, build),
                os.path.dirname(build.main.path) if is_computed else None,
                frozenset((path, *edits) for path, edits in forced.items() if path in files),
                frozenset(
                    (each.source, each.candidate.probe)
                    for each in asked
                    if each.candidate.probe and each.source.path in files
                ),
            )
            yield Preamble(count, files, tuple(units.head_for(project, unit, files)), rest)


def _size(project: Project, files: frozenset[str]) -> int:
    return sum(len(project.read(path).raw) for path in files)
