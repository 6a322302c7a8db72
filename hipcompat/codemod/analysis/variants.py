"""Names that are a vector under one `#if` and something else under another."""

import re

from hipcompat.codemod.project import vectors
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.file import Source
from hipcompat.hip.names import VECTOR_NAMES

_SHORT_BRANCH = 4000
_DECLARATION = re.compile(rb"\b(?=(\w+)\b(?:<[^;]*>)?[\s*&]*(\w+)\s*[;,=\[)])|\b(?:using|define)\s+(\w+)[\s=:]+(\w+)")


def conditional_vectors(project: Project, source: Source) -> list[tuple[Source, int]]:
    """Branches that declare something as a vector, where the next branch declares it otherwise."""
    found = []
    for home in project.graph.sources(source.path):
        for offset, declared in _declared_two_ways(project, home):
            if home is source or any(map(source.mentions, declared)):
                found.append((home, offset))
    return found


@remembered
def _declared_two_ways(project: Project, source: Source) -> list[tuple[int, set[bytes]]]:
    found = []
    for branch in source.branches.all if vectors.names_vector(project, source) else ():
        text = source.masked[branch.span.start : branch.span.end]
        if (
            len(branch.chain) > 1
            and len(text) < _SHORT_BRANCH
            and versions_reaching(project, source, branch.span.start)
        ):
            declared = {
                name or alias
                for kind, name, alias, target in _DECLARATION.findall(text)
                if (kind or target) in VECTOR_NAMES
            }
            rivals = [source.masked[other.span.start : other.span.end] for other in branch.chain if other is not branch]
            if declared := {name for name in declared if any(name in lexing.words(rival) for rival in rivals)}:
                found.append((branch.span.start, declared))
    return found
