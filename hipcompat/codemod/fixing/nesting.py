"""The places where no header may be read for the first time: inside braces, `#pragma pack` and their like."""

import re

from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.directives import Macro
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_PRAGMA = regex(
    rb"ragma(?:[ \t]+|\s*\(\s*\"?)"  # of #pragma, _Pragma and __pragma
    rb"(?:(?P<opens>pack[ \t]*\([ \t]*(?:push|\d)|GCC visibility push|clang attribute push"
    rb"|clang force_cuda_host_device begin|omp (?:begin )?declare target[ \t\r]*$)"
    rb"|pack[ \t]*\([ \t]*(?:pop|\))|GCC visibility pop|clang attribute pop|clang force_cuda_host_device end"
    rb"|omp end declare target)",
    re.MULTILINE,
)


def is_nested_at(project: Project, source: Source, offset: int) -> bool:
    """Be it by the file's own text, by a macro, or by an include such as `namespace_begin.h`."""
    source = head if offset < len((head := source.through_includes).raw) else source
    has_code = source.code.after(0).start < offset
    return bool(has_code and source.scopes.around(offset)) or _depth(project, source, offset) > 0


def changes_nesting(project: Project, edge: Edge) -> bool:
    return bool(edge.target and _left_open(project, project.read(edge.target)))


def _depth(project: Project, source: Source, offset: int) -> int:
    depth = 0
    for at, step in _steps(project, source):
        if at < offset:
            depth = max(0, depth + step)
    return depth


@remembered
def _steps(project: Project, source: Source) -> list[tuple[int, int]]:
    """Where something other than a brace opens (1) or closes (-1) a region."""
    steps = _pragmas(source)
    edges = [edge for edge in project.graph.edges(source.path) if source.is_live(edge.include)]
    steps += [(edge.include.start, _left_open(project, project.read(edge.target))) for edge in edges if edge.target]
    # A macro that opens a namespace starts its line.
    for found in re.finditer(rb"\n[ \t]*+([A-Z_][A-Z\d_]++)\b", b"\n" + source.code.text):
        opened = (_opened_by(home, macro) for home, macro in definitions(project, source, found[1]))
        steps += [(found.start(), max(opened, key=abs, default=0))]
    return sorted(step for step in steps if step[1])


def _pragmas(source: Source) -> list[tuple[int, int]]:
    return [(at, step) for at, step in _pragmas_in(source, Span(0, len(source.raw))) if not source.macro_at(at)]


def _pragmas_in(source: Source, span: Span) -> list[tuple[int, int]]:
    found = _PRAGMA.finditer(source.text, *span)
    return [(each.start(), 1 if each["opens"] else -1) for each in found if source.masked[each.start()] != ord(" ")]


def _opened_by(home: Source, macro: Macro) -> int:
    body = home.body(macro)
    return body.count(b"{") - body.count(b"}") + sum(step for _, step in _pragmas_in(home, macro.body))


@remembered
def _left_open(_: Project, source: Source) -> int:
    """1 if the file opens a region for its includer, and -1 if it closes one."""
    surplus = source.raw.count(b"{") - source.raw.count(b"}")
    if surplus:
        surplus = source.code.text.count(b"{") - source.code.text.count(b"}")
    if surplus > 0 and not source.scopes.around(len(source.raw) - 1):
        surplus = 0  # two branches of an #if open the same brace
    surplus += sum(step for _, step in _pragmas(source))
    return (surplus > 0) - (surplus < 0)
