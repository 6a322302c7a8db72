"""The line on which a person would have added an `#include`."""

import re

from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.directives import Branch, Directive
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source

_LINE_END = re.compile(rb"\r\n|\n|\r")


def shared_branches(source: Source, offsets: list[int]) -> list[Branch]:
    """The `#if` branches that hold all of `offsets`."""
    return [branch for branch in source.branches.around(min(offsets)) if max(offsets) < branch.end]


def insertion(source: Source, offsets: list[int], spellings: list[bytes]) -> Edit:
    """Includes that come before all of `offsets`, in every build that compiles any of them."""
    offset, anchor = insertion_point(source, offsets), _anchor(source, offsets)
    nearest = _LINE_END.search(source.raw, max(0, offset - 2)) or _LINE_END.search(source.raw)
    line_end = nearest[0] if nearest else b"\n"
    lines = b"".join(
        b"#include " + spelling + line_end for spelling in sorted(spellings, key=lambda name: (name[:1] != b"<", name))
    )
    spaced = lines + line_end if not anchor else lines if anchor.name == b"include" else line_end + lines
    return Edit(offset, offset, spaced, (-2, 0))


def insertion_point(source: Source, offsets: list[int]) -> int:
    anchor = _anchor(source, offsets)
    return anchor.end + 1 if anchor else _after_opening_comments(source)


def _anchor(source: Source, offsets: list[int]) -> Directive | None:
    """The last of the leading includes, or else what opens the file."""
    first_code = min(source.code.after(0).start, *offsets)
    shared = shared_branches(source, offsets)
    leading = [
        directive
        for directive in source.directives
        if directive.end < first_code and (around := source.branches.around(directive.end)) == shared[: len(around)]
    ]
    includes = [directive for directive in leading if directive.name == b"include"]
    anchors = includes or [directive for directive in leading if _opens_file(source, directive)]
    return anchors[-1] if anchors else None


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
