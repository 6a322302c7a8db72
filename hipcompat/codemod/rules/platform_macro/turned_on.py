"""The code that a revived branch turns on elsewhere, through the project's own macros."""

from collections.abc import Iterator

from hipcompat.codemod.project.expansion import macros_over
from hipcompat.codemod.project.project import Project, definitions, uses
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.conditions import Lookup, Node, evaluate, parse_condition
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.file import Source

_DEEPEST = 4


def by_macros_of(project: Project, source: Source, revived: Branch, old: bytes) -> Iterator[tuple[Source, Span]]:
    """The branches that are dead without the old name and not with it."""
    chains, seen = [(source, revived.chain)], {revived.chain[0]}
    for home, chain in chains:
        whole = Span(chain[0].span.start, chain[-1].end)
        defined = (
            name for name, macros in home.macros.items() if any(whole.holds(each.name_offset) for each in macros)
        )
        names = sorted({outer for name in defined for outer in macros_over(project, home, name)})
        for file, offset in (place for name in names for place in uses(project, home, name)):
            test = file.opened_by(file.directive_at(offset))
            if test and test.chain[0] not in seen:
                seen.add(test.chain[0])
                chains.append((file, test.chain))
                before, after = (_lookup(project, (source, home, file), old, value, 0) for value in (0, 1))
                dead = (each.span for each in test.chain if file.is_skipped(each.span.start, before))
                yield from ((file, span) for span in dead if not file.is_skipped(span.start, after))


def _lookup(project: Project, files: tuple[Source, ...], old: bytes, is_defined: int, depth: int) -> Lookup:
    def value(leaf: Node) -> int | None:
        if leaf.name == old:
            return is_defined
        found = [each for file in files for each in definitions(project, file, leaf.name)]
        if depth == _DEEPEST or not found:
            return None
        inner = _lookup(project, files, old, is_defined, depth + 1)
        bodies = (home.body(macro) for home, macro in found if not home.is_skipped(macro.name_offset, inner))
        values = {1 if leaf.kind == "defined" else evaluate(parse_condition(body), inner) for body in bodies} or {0}
        return values.pop() if len(values) == 1 else None

    return value
