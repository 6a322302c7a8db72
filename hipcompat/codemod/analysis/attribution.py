"""Finds the text behind a mark or an error. Macros, constants and libraries come in between."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping

from hipcompat.codemod.project.expansion import landings, spellings
from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.constant_contexts import statement_start
from hipcompat.codemod.source.construction_search import is_declaration
from hipcompat.codemod.source.constructions import Construction, construction_at
from hipcompat.codemod.source.expressions import name_end
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.parsing import Place


@remembered
def construction_sites(project: Project, main: Source, steps: tuple[Place, ...]) -> list[Place]:
    """The site is where the type meets its brackets. `steps` go from the marked token out through macro uses."""
    for path, offset in steps:
        found = construction_at(project.read(path), offset)
        if found and not _calls_macro(project, main, project.read(path), found):
            return [Place(path, offset)]
    # Clang leaves out the macro's body when the marked token is an argument, as in `FILL(float4, 1)`.
    in_bodies = [
        Place(home.path, landing)
        for path, offset in steps[:1]
        for home, landing in landings(project, main, project.read(path), offset)
        if (found := construction_at(home, landing)) and not found.is_zero and not is_declaration(home, found)
    ]
    return in_bodies or list(steps[:1])


def _calls_macro(project: Project, main: Source, source: Source, found: Construction) -> bool:
    """`EACH_TYPE(DEFINE)` looks like a construction too."""
    names = spellings(project, source, found.start, found.code[found.name]) if found.form == "functional" else []
    macros = [macro for name in names for _, macro in definitions(project, main, name)]
    return bool(macros) and all(macro.parameters for macro in macros)


class Suspects:
    """The sites of one parse that can be behind its errors."""

    def __init__(self, readers: Mapping[Place, Iterable[int]], expansions: Mapping[Place, set[Place]]) -> None:
        self.sites = readers.keys()
        self._direct = sorted((use, site) for site in readers for use in (site, *expansions.get(site, ())))
        self._onward = sorted((Place(site.path, offset), site) for site in readers for offset in readers[site])

    def near(self, project: Project, error: tuple[Place, ...]) -> list[Place]:
        """Those that are used around the places that an error points to. The closest tie wins."""
        for uses in (self._direct, self._onward):
            for extent_of in (_brackets_after, _statement_around):
                for path, offset in error:
                    first, last = (
                        bisect_left(uses, (Place(path, at),)) for at in extent_of(project.read(path), offset)
                    )
                    if first < last:
                        return list(dict.fromkeys(site for _, site in uses[first:last]))
        return []


def _brackets_after(source: Source, offset: int) -> Span:
    """An error in a call points to the function's name, and its cause is among the arguments."""
    code = source.code_at(offset)
    if not code:
        return Span(offset, offset)
    end = name_end(code, code.after(offset))
    has_template_arguments = code.before(end).text == b">"
    closer = code.closer(end) if code.after(end).text in (b"(", b"{") else None
    if has_template_arguments or closer is None:
        return Span(offset, end)
    return Span(offset, closer)


def _statement_around(source: Source, offset: int) -> Span:
    code = source.code_at(offset)
    if not code:
        return source.line_span(offset)
    scopes, end = source.scopes_at(offset), offset
    while (token := code.after(end)).text not in (b";", b"") and not scopes.opens_body(token.start):
        end = token.end
    return Span(statement_start(scopes, offset), end)
