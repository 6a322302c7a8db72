"""One file's part of a patch for `git apply`.

It is built from the edits, so its cost does not depend on how alike the lines are.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from hipcompat.codemod.source.edits import Edit, Rewrite

_CONTEXT = 3


class _Block(NamedTuple):
    """Old lines `first` to `last`, not including `last`, and what they become."""

    first: int
    last: int
    lines: list[bytes]


def of_file(path: str, before: bytes | None, edits: tuple[Edit, ...]) -> Iterator[bytes]:
    """`before` is None for a new file."""
    old_name, new_name = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield b"diff --git %s %s\n" % (old_name, new_name)
    if before is None:
        yield b"new file mode 100644\n"
    yield b"--- %s\n+++ %s\n" % (b"/dev/null" if before is None else old_name, new_name)

    lines = _lines(before or b"")
    hunks: list[list[_Block]] = []
    for block in _blocks(lines, edits):
        if hunks and block.first - hunks[-1][-1].last <= 2 * _CONTEXT:
            hunks[-1].append(block)
        else:
            hunks.append([block])
    shift = 0
    for hunk in hunks:
        first, last = max(0, hunk[0].first - _CONTEXT), min(len(lines), hunk[-1].last + _CONTEXT)
        growth = sum(len(block.lines) - (block.last - block.first) for block in hunk)
        yield b"@@ -%d,%d +%d,%d @@\n" % (first + bool(lines), last - first, first + shift + 1, last - first + growth)
        shift += growth
        for block in hunk:
            yield from _marked(b" ", lines[first : block.first])
            yield from _marked(b"-", lines[block.first : block.last])
            yield from _marked(b"+", block.lines)
            first = block.last
        yield from _marked(b" ", lines[first:last])


def _blocks(lines: list[bytes], edits: tuple[Edit, ...]) -> Iterator[_Block]:
    starts = list(accumulate(map(len, lines), initial=0))
    groups: list[tuple[int, int, list[Edit]]] = []
    for edit in edits:
        first = min(bisect_right(starts, edit.start) - 1, max(0, len(lines) - 1))
        adds_lines = edit.start == edit.end == starts[first] and edit.text.endswith(b"\n")
        last = first if adds_lines else min(bisect_right(starts, edit.end), len(lines))
        if groups and first <= groups[-1][1]:
            groups[-1][2].append(edit)
            groups[-1] = (groups[-1][0], max(last, groups[-1][1]), groups[-1][2])
        else:
            groups.append((first, last, [edit]))
    for first, last, group in groups:
        shifted = tuple(Edit(edit.start - starts[first], edit.end - starts[first], edit.text) for edit in group)
        yield _Block(first, last, _lines(Rewrite(b"".join(lines[first:last]), shifted).text))


def _lines(text: bytes) -> list[bytes]:
    """Only a line feed ends a line, for git."""
    return re.findall(rb"[^\n]*\n|[^\n]+", text)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    return (mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n") for line in lines)


def _quoted(name: str) -> bytes:
    raw = os.fsencode(name)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], raw)
    return raw if escaped == raw and b" " not in raw else b'"%s"' % escaped
