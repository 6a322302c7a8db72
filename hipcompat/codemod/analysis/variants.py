"""Names that are a vector under one `#if` and something else under another."""

import re

from hipcompat.codemod.analysis.forcing import options_of
from hipcompat.codemod.project import aliases, vectors
from hipcompat.codemod.project.compilation import flags_of
from hipcompat.codemod.project.declarations import declarations, seeing
from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.file import Source
from hipcompat.hip.names import VECTOR_NAMES

_VALUE = re.compile(rb"\w+[ \t]*=?([^;\n]*)")
_SHORT_BRANCH = 4000
_DECLARATION = re.compile(rb"\b(?=(\w+)\b(?:<[^;]*>)?[\s*&]*(\w+)\s*[;,=\[)])|\b(?:using|define)\s+(\w+)[\s=:]+(\w+)")


@remembered
def conditional_vectors(project: Project, source: Source) -> list[tuple[Source, int]]:
    """Branches that declare something as a vector, or set what chooses one, where the next branch does otherwise."""
    found = [(home, branch.span.start) for home, branch in _choosing(project, source) if len(branch.chain) > 1]
    for home in project.graph.sources(source.path):
        for offset, declared in _declared_two_ways(project, home):
            if home is source or any(map(source.mentions, declared)):
                found.append((home, offset))
    return found


@remembered
def deciding_default(project: Project, source: Source) -> bytes | None:
    """A macro that chooses between a vector and another type, and that a build can give any value."""
    given = {
        each.partition("=")[0].encode() for each in (*project.settings.defines, *flags_of(project, source)[0].defines)
    }
    return next(
        (branch.guards for _, branch in _choosing(project, source) if branch.guards and branch.guards not in given),
        None,
    )


@remembered
def _choosing(project: Project, source: Source) -> list[tuple[Source, Branch]]:
    """The branches that set a macro or a constant such as `N` in `using lanes = Pack<N>::type`."""
    found, names = [], sorted(aliases.choosers(project, source))
    for name in names:
        settings = [(home, macro.name_offset) for home, macro in definitions(project, source, name)]
        settings += [
            (home, at)
            for home in seeing(project, source, name)
            for at, words in declarations(project, home, name)
            if b"const" in words and not home.is_generic(at)
        ]
        values = (_VALUE.match(home.masked, at) for home, at in settings)
        names += sorted({word for value in values if value for word in lexing.words(value[1])}.difference(names))
        found += [
            (home, branch)
            for home, at in settings
            for branch in home.branches.around(at)[-1:]
            if branch.guards in (None, name) and versions_reaching(project, home, at)
        ]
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
            declared = _as_vectors(text)
            # Whichever branch a parse takes, it then sees a vector of several lanes.
            options = [source.masked[slice(*each.span)] for each in options_of(source, branch.chain)]
            declared -= {
                name for name in declared if options and all(name in _as_vectors(each, b"1") for each in options)
            }
            rivals = [source.masked[other.span.start : other.span.end] for other in branch.chain if other is not branch]
            if declared := {name for name in declared if any(name in lexing.words(rival) for rival in rivals)}:
                found.append((branch.span.start, declared))
    return found


def _as_vectors(text: bytes, left_out: bytes = b" ") -> set[bytes]:
    """The names that it declares as vectors, but for those whose type ends in `left_out`."""
    found = ((kind or target, name or alias) for kind, name, alias, target in _DECLARATION.findall(text))
    return {name for kind, name in found if kind in VECTOR_NAMES and not kind.endswith(left_out)}
