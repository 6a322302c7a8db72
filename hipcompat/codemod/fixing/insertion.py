"""The line on which a person would have added an `#include`."""

import re
from collections.abc import Iterator
from itertools import groupby, takewhile

from hipcompat.codemod.fixing.nesting import changes_nesting, is_nested_at
from hipcompat.codemod.project import kinds, languages
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.targets import OPENCL, RTC
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.directives import Branch, Directive
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

# What changes the meaning of the standard headers that come after it.
_SETTING = regex(
    rb"#[ \t]*(?:define|undef)[ \t]+(?:NDEBUG|_+[A-Z]\w*|NOMINMAX)\b(?<!_H)(?<!_H_)(?<!_H__)(?<!_HPP)(?<!_HPP_)"
)
_MODULE = regex(rb"(?m)^[ \t]*(?:export\s+)?module[ \t]+[\w.:]+[ \t]*;")


def shared_branches(source: Source, offsets: list[int]) -> list[Branch]:
    """The `#if` branches that hold all of `offsets`."""
    return [branch for branch in source.branches.around(min(offsets)) if max(offsets) < branch.end]


def insertion_points(project: Project, source: Source, offsets: list[int], spelling: bytes) -> list[int]:
    """Where to include a header so that it comes before all of `offsets`. Empty if there is no such place.

    A standard header goes beside the include that used to bring it. There it gets the same `NDEBUG` and feature
    macros as before, and the same `#if` keeps it from C, OpenCL and hipRTC.
    """
    module = _MODULE.search(source.code.text) if b"module" in source.raw else None
    end, shared = min([*offsets, module.start()] if module else offsets), shared_branches(source, offsets)
    edges = [
        edge
        for edge in project.graph.edges(source.path)
        if edge.include.start < end
        and source.is_live(edge.include)
        and not is_nested_at(project, source, edge.include.start)
    ]
    serving = [edge for edge in edges if set(source.branches.around(edge.include.start)) <= set(shared)]
    with_hip = [edge for edge in edges if languages.leads_to_hip(project, source, edge)]
    by_branch = {tuple(source.branches.around(edge.include.start)): edge for edge in reversed(with_hip)}
    beside_each = sorted(_in_block(project, source, edge, edges, spelling) for edge in by_branch.values())
    is_standard = kinds.is_system_header(spelling[1:-1].decode(errors="replace"))

    if anchor := next((edge for edge in with_hip if edge in serving), None):
        point = _in_block(project, source, anchor, serving, spelling)
    elif with_hip and is_standard:
        point = beside_each[0]
    elif with_hip and (after := _after_chain(project, source, with_hip[-1], shared)) <= end:
        point = after
    elif module and not serving:
        return []
    else:
        point = _after_leading_lines(project, source, end, shared, serving, spelling)
    if (anchor or not is_standard or not with_hip) and _can_include(project, source, point):
        return [point]
    return beside_each if all(_can_include(project, source, each) for each in beside_each) else []


def _after_chain(project: Project, source: Source, edge: Edge, shared: list[Branch]) -> int:
    """The line after the `#endif` of a conditional include. Past the end of the file if no header may go there."""
    outermost = next(branch for branch in source.branches.around(edge.include.start) if branch not in shared)
    endif = source.directive_at(outermost.chain[-1].end)
    is_usable = endif and not is_nested_at(project, source, endif.end + 1)
    return endif.end + 1 if endif and is_usable else len(source.raw) + 1


def _can_include(project: Project, source: Source, offset: int) -> bool:
    """What is compiled at run time has neither the project's files nor the standard library at hand."""
    return not any(builds_reaching(project, source, offset, (RTC, OPENCL)))


def insertion(source: Source, offset: int, spellings: list[bytes]) -> Edit:
    line_end = source.line_end_near(offset)
    ordered = sorted(set(spellings), key=lambda name: (name[:1] != b"<", name))
    lines = b"".join(b"#include " + spelling + line_end for spelling in ordered)
    before, after = source.directive_at(offset - 2), source.directive_at(offset)
    if not any(line and line.name == b"include" for line in (before, after)):
        is_first, is_glued = not source.masked[:offset].strip(), source.text[slice(*source.line_span(offset))].strip()
        lines = b"".join([b"" if is_first else line_end, lines, line_end if is_first or is_glued else b""])
    return Edit(offset, offset, lines, (-2, 0))


def _line_of(source: Source, edge: Edge) -> Directive:
    directive = source.directive_at(edge.include.start)
    assert directive
    return directive


def _in_block(project: Project, source: Source, anchor: Edge, edges: list[Edge], spelling: bytes) -> int:
    """Among the includes next to `anchor`: with its own kind and in their order, else last."""
    block = _block(project, source, anchor, edges)
    is_standard = kinds.is_system_header(spelling[1:-1].decode(errors="replace"))
    for run in reversed(list(_runs(source, block))):
        names = [source.raw[slice(*edge.include.spelling)] for edge in run]
        has_standard = any(kinds.is_system_header(edge.include.name) for edge in run)
        if names[0][:1] != spelling[:1] or (is_standard and not has_standard):
            continue
        is_sorted = (len(run) > 1 or is_standard) and names in (sorted(names), sorted(names, key=bytes.lower))
        later = (
            edge
            for edge, name in zip(run, names, strict=True)
            if (name.lower() > spelling.lower() and edge is not block[0])
            or (name.lower() > spelling.lower() and _can_precede(project, source, edge))
        )
        if is_sorted and (following := next(later, None)):
            return _start_of(source, following)
        return _line_of(source, run[-1]).end + 1
    return _line_of(source, block[-1]).end + 1


def _start_of(source: Source, edge: Edge) -> int:
    return source.line_span(edge.include.start).start


def _block(project: Project, source: Source, anchor: Edge, edges: list[Edge]) -> list[Edge]:
    """The includes that stand together with `anchor`, as far as their order does not matter to a new one."""

    def are_adjacent(first: Edge, second: Edge) -> bool:
        return not source.masked[_line_of(source, first).end : second.include.start].strip()

    first = last = edges.index(anchor)
    while first and _can_precede(project, source, edges[first]) and are_adjacent(edges[first - 1], edges[first]):
        first -= 1
    while last + 1 < len(edges) and are_adjacent(edges[last], edges[last + 1]):
        following = edges[last + 1]
        if changes_nesting(project, following) or _sets(project, following, b"NDEBUG"):
            break
        last += 1
    return edges[first : last + 1]


def _can_precede(project: Project, source: Source, edge: Edge) -> bool:
    """A file's first include may be its prefix header or its own, and others may hold settings."""
    is_first = edge.include.start == next(each.start for each in source.includes if source.is_live(each))
    is_unknown = edge.is_missing and not edge.brings_hip
    return (
        not (is_first and edge.include.quoted)
        and not is_unknown
        and not _sets(project, edge, b"")
        and not changes_nesting(project, edge)
    )


def _sets(project: Project, edge: Edge, name: bytes) -> bool:
    files = project.graph.sources(edge.target) if edge.target else ()
    return any(name in setting for file in files for setting in _settings(project, file))


@remembered
def _settings(_: Project, source: Source) -> list[bytes]:
    guards = {branch.guards for branch in source.branches.all[:1]} if _SETTING.search(source.raw) else None
    return (
        []
        if guards is None
        else [
            each
            for each in _SETTING.findall(source.masked)
            if each.split()[-1] not in guards - {b"NDEBUG"} or b"SOURCE" in each
        ]
    )


def _runs(source: Source, block: list[Edge]) -> Iterator[list[Edge]]:
    """Those on consecutive lines, with the same kind of quotes."""
    numbered = groupby(
        enumerate(block), lambda each: (source.line_number(each[1].include.start) - each[0], each[1].include.quoted)
    )
    return ([edge for _, edge in run] for _, run in numbered)


def _after_leading_lines(
    project: Project, source: Source, end: int, shared: list[Branch], serving: list[Edge], spelling: bytes
) -> int:
    """For a file that does not include HIP itself, or only under an `#if`."""
    start = source.code.after(0)
    first_code = min(end, (source.code.after(start.end + 1) if start.text == b"module" else start).start)
    leading = [
        directive
        for directive in takewhile(lambda each: each.end < first_code, source.directives)
        if (around := source.branches.around(directive.end)) == shared[: len(around)]
        if not is_nested_at(project, source, directive.end + 1)
    ]
    setting_ends = [
        each.end for each in source.directives if each.end < first_code and _SETTING.match(source.masked, each.start)
    ]
    floor = max(setting_ends, default=-1)
    if includes := [
        edge for edge in serving if floor < edge.include.start < first_code and not changes_nesting(project, edge)
    ]:
        return _in_block(project, source, includes[-1], serving, spelling)
    anchors = [
        each
        for each in leading
        if each.end >= floor and (each.end == floor or each.name == b"include" or _opens_file(source, each))
    ]
    return anchors[-1].end + 1 if anchors else _after_opening_comments(source)


def _opens_file(source: Source, directive: Directive) -> bool:
    """`#pragma once`, the include guard's `#define`, or the end of some conditional includes."""
    words = directive.operand.split()
    if directive.name == b"define":
        return [branch.guards for branch in source.branches.around(directive.start)[-1:]] == words[:1]
    return directive.name == b"endif" or (directive.name == b"pragma" and words == [b"once"])


def _after_opening_comments(source: Source) -> int:
    """Below the licence, but above a comment that belongs to the first declaration."""
    first = len(source.masked) - len(source.masked.lstrip())
    comments = lexing.spans(source.text[:first], b"/")
    blank_lines = [found.end() for found in re.finditer(rb"\n[ \t\r]*\n", source.text[:first])]
    choices = [source.line_starts[0], source.line_span(first).start, *blank_lines]
    return next(offset for offset in reversed(choices) if not any(start < offset < end for start, end in comments))
