"""Finds the text behind a one-scalar construction that clang marked. Macros and libraries come in between."""

from hipcompat.codemod.project.expansion import landings, spellings
from hipcompat.codemod.project.project import Project, definitions
from hipcompat.codemod.source.construction_search import is_declaration
from hipcompat.codemod.source.constructions import Construction, construction_at
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.parsing import Place
from hipcompat.hip import MODEL


def construction_sites(project: Project, main: Source, steps: list[Place]) -> list[Place]:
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
    return in_bodies or steps[:1]


def _calls_macro(project: Project, main: Source, source: Source, found: Construction) -> bool:
    """`EACH_TYPE(DEFINE)` looks like a construction too."""
    names = spellings(project, source, found.start, found.code[found.name]) if found.form == "functional" else []
    macros = [macro for name in names for _, macro in definitions(project, main, name)]
    return bool(macros) and all(macro.parameters for macro in macros)


def is_ours(project: Project, path: str, unit_files: frozenset[str]) -> bool:
    """The model and the support header build vectors from scalars on purpose."""
    return path.startswith(MODEL) or (path in unit_files and project.read(path).is_generated)
