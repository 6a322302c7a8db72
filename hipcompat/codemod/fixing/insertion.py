"""The line on which a person would have added an `#include`."""

import re
from dataclasses import dataclass
from functools import cached_property

from hipcompat.codemod.fixing.include_blocks import SETTING, is_standard, place_near
from hipcompat.codemod.fixing.nesting import changes_nesting, is_nested_at
from hipcompat.codemod.project import cuda
from hipcompat.codemod.project.builds import can_include
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.source import lexing, suppressions
from hipcompat.codemod.source.directives import Branch, Directive
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_MODULE = regex(rb"(?m)^[ \t]*(?:export\s+)?module[ \t]+[\w.:]+[ \t]*;")


def shared_branches(source: Source, offsets: list[int]) -> list[Branch]:
    """The `#if` branches that hold all of `offsets`."""
    return [branch for branch in source.branches.around(min(offsets)) if max(offsets) < branch.end]


def insertion_points(project: Project, source: Source, offsets: list[int], spelling: bytes) -> list[int]:
    """Where to include a header so that it comes before all of `offsets`. Empty if there is no such place."""
    module = _MODULE.search(source.code.text) if b"module" in source.raw else None
    end = min(*offsets, module.start()) if module else min(offsets)
    head = _Head(project, source, end, shared_branches(source, offsets), spelling)
    if module and not head.edges:
        return []
    for points in (head.for_all_builds(), head.beside_each_hip_include(), head.atop_own_branch()):
        if points and all(can_include(project, source, point) for point in points):
            return [suppressions.room_for_a_line(source, point) for point in points]
    return []


def insertion(source: Source, offset: int, spellings: list[bytes]) -> Edit:
    """Blank lines set it off, unless it joins other includes."""
    line_end = source.line_end_near(offset)
    ordered = sorted(set(spellings), key=lambda name: (name[:1] != b"<", name))
    lines = b"".join(b"#include " + spelling + line_end for spelling in ordered)
    if not any(line and line.name == b"include" for line in map(source.directive_at, (offset - 2, offset))):
        is_first, is_followed = (
            not source.masked[:offset].strip(),
            source.text[slice(*source.line_span(offset))].strip(),
        )
        lines = (b"" if is_first else line_end) + lines + (line_end if is_first or is_followed else b"")
    return Edit(offset, offset, lines, (-2, 0))


@dataclass(frozen=True)
class _Head:
    """The part of a file that comes before the first use of a header."""

    project: Project
    source: Source
    end: int
    shared: list[Branch]
    """The branches that hold every use."""
    spelling: bytes

    @cached_property
    def edges(self) -> list[Edge]:
        before = (edge for edge in self.project.graph.edges(self.source.path) if edge.include.start < self.end)
        return [edge for edge in before if self.source.is_live(edge.include) and self._is_top_level(edge.include.start)]

    @cached_property
    def _with_hip(self) -> list[Edge]:
        return [edge for edge in self.edges if cuda.leads_to_hip(self.project, self.source, edge)]

    @cached_property
    def _serving(self) -> list[Edge]:
        """Those that every build passes on its way to any use."""
        return [edge for edge in self.edges if self._is_shared(edge.include.start)]

    def for_all_builds(self) -> list[int]:
        """One place that serves every use, next to HIP's include if there is one."""
        if anchor := next((edge for edge in self._with_hip if edge in self._serving), None):
            return [self._near(anchor, self._serving)]
        if self._with_hip and is_standard(self.spelling):
            return []
        after_chain = self._after_chain(self._with_hip[-1]) if self._with_hip else None
        return [after_chain or self._after_leading_lines()]

    def beside_each_hip_include(self) -> list[int]:
        """There it gets the same `NDEBUG` as it did through HIP, and the same `#if` keeps it from C and OpenCL."""
        first = {tuple(self.source.branches.around(edge.include.start)): edge for edge in reversed(self._with_hip)}
        return sorted(self._near(edge, self.edges) for edge in first.values())

    def atop_own_branch(self) -> list[int]:
        """As under `#ifndef __ASSEMBLER__`."""
        starts = (branch.directive.end + 1 for branch in self.shared if not branch.guards)
        return [start for start in starts if self._is_top_level(start)][-1:]

    def _near(self, anchor: Edge, edges: list[Edge]) -> int:
        return place_near(self.project, self.source, anchor, edges, self.spelling)

    def _is_shared(self, offset: int) -> bool:
        return set(self.source.branches.around(offset)) <= set(self.shared)

    def _is_top_level(self, offset: int) -> bool:
        return not is_nested_at(self.project, self.source, offset)

    def _after_chain(self, edge: Edge) -> int | None:
        """The line after the `#endif` of a conditional include."""
        outermost = next(each for each in self.source.branches.around(edge.include.start) if each not in self.shared)
        endif = self.source.directive_at(outermost.chain[-1].end)
        return endif.end + 1 if endif and endif.end < self.end and self._is_top_level(endif.end + 1) else None

    def _after_leading_lines(self) -> int:
        """Below the includes that open the file, else its guard, and below any setting among them."""
        source, start = self.source, self.source.code.after(0)
        first_code = min(self.end, (source.code.after(start.end + 1) if start.text == b"module" else start).start)
        leading = [each for each in source.directives if each.end < first_code]
        settings = [each for each in leading if SETTING.match(source.masked, each.start)]
        floor = settings[-1].end if settings else -1
        includes = [edge for edge in self._serving if floor < edge.include.start < first_code]
        if includes := [edge for edge in includes if not changes_nesting(self.project, edge)]:
            return self._near(includes[-1], self._serving)
        anchors = [
            each.end for each in leading if each.end == floor or (each.end > floor and _opens_file(source, each))
        ]
        usable = [end + 1 for end in anchors if self._is_shared(end) and self._is_top_level(end + 1)]
        return usable[-1] if usable else _after_opening_comments(source)


def _opens_file(source: Source, directive: Directive) -> bool:
    """`#pragma once`, the include guard's `#define`, a computed include, or the end of some conditional ones."""
    words = directive.operand.split()
    if directive.name == b"define":
        return [branch.guards for branch in source.branches.around(directive.start)[-1:]] == words[:1]
    return directive.name in (b"include", b"endif") or (directive.name == b"pragma" and words == [b"once"])


def _after_opening_comments(source: Source) -> int:
    """Below the licence, but above a comment that belongs to the first declaration."""
    first = len(source.masked) - len(source.masked.lstrip())
    comments = lexing.spans(source.text[:first], b"/")
    blank_lines = [found.end() for found in re.finditer(rb"\n[ \t\r]*\n", source.text[:first])]
    choices = [source.line_starts[0], source.line_span(first).start, *blank_lines]
    return next(offset for offset in reversed(choices) if not any(start < offset < end for start, end in comments))
