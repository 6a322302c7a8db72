"""The project's own things by the name `warpSize`."""

import re

from hipcompat.codemod.project import build_files
from hipcompat.codemod.project.declarations import declarations, is_in_sight, seeing
from hipcompat.codemod.project.expansion import expansions
from hipcompat.codemod.project.project import Project, code_files, remembered
from hipcompat.codemod.project.reach import is_always_compiled
from hipcompat.codemod.project.targets import HIP
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.hip.versions import HIP_7
from hipcompat.patterns import regex

BUILT_IN = b"warpSize"
_DECLARED = regex(rb"\b(?:int|unsigned|auto|\w+_t)(?:\s+const)?[\s&]+warpSize\s*[={;(,)>]")
_NAMESAKE = regex(_DECLARED.pattern + rb"|\bdefine\s+warpSize\b|\bwarpSize\s*=(?!=)|\busing\s[\w\s:]+::warpSize\b")
_EMULATED = frozenset([BUILT_IN, b"__device__", b"__global__"])
_BY_FLAG = regex(rb"(?:-D|\b)(?:warpSize|__device__|__global__)=")
_OPENS_PARAMETERS = regex(rb"[(<]")


def is_local(project: Project, source: Source, offset: int) -> bool:
    """Whether a block around it plainly declares the name first. Any subtler shadowing is left to clang."""
    choices = set(source.branches.choices(offset))
    return not source.directive_at(offset) and any(
        extent.holds(offset) and choices.issuperset(source.branches.choices(extent.start))
        for extent in _locals(project, source)
    )


def is_shadowed_at_a_use(project: Project, source: Source, offset: int) -> bool:
    """Whether its macro is also expanded where the name is a parameter, a local or a member."""
    macro = source.macro_at(offset)
    return macro is not None and any(
        is_in_sight(home, declared, user, at) and declared not in _globals(home)
        for user, at in expansions(project, source, macro.name)
        for home in seeing(project, user, BUILT_IN)
        for declared, _ in declarations(project, home, BUILT_IN)
        if not home.directive_at(declared)
    )


@remembered
def _locals(_: Project, source: Source) -> list[Span]:
    found = []
    for declaration in _DECLARED.finditer(source.code.text):
        start, is_in_brackets = declaration.start(), b"(" in outline(source.scopes.lead(declaration.start()))
        if re.search(rb"\btemplate\s*<[^<>]*\Z", source.scopes.lead(start)):
            found += [Span(start, each.end) for each in source.scopes.all if each.head_start <= start < each.start]
        elif not is_in_brackets and source.scopes.function(start):
            found.append(Span(start, source.scopes.around(start)[-1].end))
        elif not source.scopes.function(start) and outline(source.scopes.lead(start)).count(b"(") == 1:
            found += [Span(start, body.end) for body in source.scopes.bodies_around(start) if body.start > start]
    return found


@remembered
def has_own(project: Project, source: Source) -> bool:
    """With a global of that name in every build, it cannot be compiled beside HIP's."""
    return any(
        not other.scopes.around(offset) and is_always_compiled(project, other, offset, HIP, HIP_7)
        for other in project.graph.sources(source.path)
        for offset in _globals(other)
    )


@remembered
def has_stand_in(project: Project) -> bool:
    """Whether some build may have a `warpSize` of the project's, as one that emulates kernels on the CPU does."""
    return build_files.passes(project, _BY_FLAG) or any(
        _globals(file) or (not _EMULATED.isdisjoint(file.macro_names) and not _EMULATED.isdisjoint(file.macros))
        for file in code_files(project)
    )


def _globals(source: Source) -> list[int]:
    """Where the name is declared outside classes and functions."""
    offsets = (found.start() for found in _DECLARED.finditer(source.code.text)) if BUILT_IN in source.raw else ()
    return [
        offset
        for offset in offsets
        if all(scope.kind in ("namespace", "linkage") for scope in source.scopes.around(offset))
        and not _OPENS_PARAMETERS.search(source.scopes.lead(offset))
    ]


@remembered
def has_namesake(project: Project, source: Source) -> bool:
    return any(BUILT_IN in each.raw and _NAMESAKE.search(each.masked) for each in project.graph.sources(source.path))
