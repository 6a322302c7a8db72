"""Changes to a file as byte ranges of its original text."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from hipcompat.codemod.source.code import Span


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes
    order: tuple[int, int] = (0, 0)
    """Settles which comes first among edits that start at one offset."""

    def overlaps(self, other: "Edit") -> bool:
        return self.start < other.end and other.start < self.end


def wrap(span: Span, before: bytes, after: bytes, *, cut_before: int = 0, cut_after: int = 0) -> tuple[Edit, Edit]:
    """Brackets `span`, in place of some bytes on either side. Wraps nest properly, even where they share an end."""
    start, end = span.start - cut_before, span.end + cut_after
    return Edit(start, span.start, before, (1, -end)), Edit(span.end, end, after, (-1, -start))


@dataclass(frozen=True)
class Rewrite:
    """A text with edits applied, and the way between its offsets and the original's."""

    original: bytes
    edits: tuple[Edit, ...]

    @classmethod
    def of(cls, original: bytes, edits: Iterable[Edit]) -> "Rewrite":
        return cls(original, tuple(sorted(set(edits), key=lambda edit: (edit.start, edit.end, edit.order, edit.text))))

    @cached_property
    def text(self) -> bytes:
        pieces, offset = [], 0
        for edit in self.edits:
            pieces += [self.original[offset : edit.start], edit.text]
            offset = edit.end
        return b"".join([*pieces, self.original[offset:]])

    @cached_property
    def _growth(self) -> list[int]:
        return list(accumulate((len(edit.text) - edit.end + edit.start for edit in self.edits), initial=0))

    @cached_property
    def _new_starts(self) -> list[int]:
        return [edit.start + growth for edit, growth in zip(self.edits, self._growth, strict=False)]

    @cached_property
    def written_at(self) -> dict[Edit, int]:
        """Where each edit's text starts in the new text."""
        return dict(zip(self.edits, self._new_starts, strict=True))

    def overlapping(self) -> set[Edit]:
        """The edits that claim the same bytes as another."""
        clashes: set[Edit] = set()
        furthest = None
        for edit in self.edits:
            if furthest and edit.start < furthest.end:
                clashes |= {furthest, edit}
            if not furthest or edit.end > furthest.end:
                furthest = edit
        return clashes

    def backward(self, offset: int) -> tuple[int, Edit | None]:
        """The original offset of a new one, and the edit that wrote that byte, if any."""
        index = bisect_right(self._new_starts, offset)
        if index and offset < self._new_starts[index - 1] + len((edit := self.edits[index - 1]).text):
            return edit.start, edit
        return offset - self._growth[index], None

    def forward(self, offset: int) -> int:
        """The new offset of an original byte."""
        return offset + self._growth[bisect_right(self.edits, offset, key=lambda edit: edit.end)]
