"""One file's bytes, and what is read from them on first use."""

import codecs
import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property

from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.conditions import Lookup, is_taken
from hipcompat.codemod.source.directives import (
    Branch,
    Branches,
    Directive,
    Include,
    Macro,
    read_branches,
    read_directives,
    read_includes,
    read_macro,
)
from hipcompat.codemod.source.scopes import Scopes, read_scopes
from hipcompat.patterns import regex

_COMPUTED_INCLUDE = regex(rb"#[ \t]*include[ \t]+\w")
_HEADER_NAME = regex(rb'\s*(["<])([^">\n]+)[">]')
_LINE_END = regex(rb"\r\n|\n|\r")


@dataclass(frozen=True, eq=False)
class Source:
    """Offsets mean the same in `raw`, `text`, `masked` and `code`."""

    path: str
    raw: bytes = field(repr=False)
    _lines: dict[Span, bytes] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def text(self) -> bytes:
        return lexing.normalised(self.raw)

    @cached_property
    def masked(self) -> bytes:
        return lexing.masked(self.text)

    @cached_property
    def code(self) -> Code:
        blanked = bytearray(self.masked)
        for directive in self.directives:
            blanked[directive.start : directive.end] = b" " * (directive.end - directive.start)
        return Code(bytes(blanked), 0, len(blanked))

    @cached_property
    def directives(self) -> list[Directive]:
        return read_directives(self.masked)

    @cached_property
    def includes(self) -> list[Include]:
        named = [found for each in self.computed_includes if (found := self._named_include(each))]
        return sorted(read_includes(self.raw) + named, key=lambda each: each.start)

    @cached_property
    def through_includes(self) -> "Source":
        """The file as far as its last include. A walk of the whole project need read no more of most."""
        end = self.text.find(b"\n", self.includes[-1].spelling.end) + 1 if self.includes else 0
        return Source(self.path, self.text[:end]) if 0 < end < len(self.raw) // 2 else self

    @cached_property
    def has_computed_include(self) -> bool:
        """As in `#include HEADER`, where only a compiler can follow that."""
        return not all(map(self._named_include, self.computed_includes))

    @cached_property
    def computed_includes(self) -> list[Directive]:
        directives = self.directives if _COMPUTED_INCLUDE.search(self.raw) else ()
        return [each for each in directives if _COMPUTED_INCLUDE.match(self.masked, each.start)]

    def _named_include(self, line: Directive) -> Include | None:
        """What it means, if every way to the line passes the same definition of its macro last."""
        name = line.operand.strip()
        for macro in [each for each in self.macros.get(name, ()) if each.name_offset < line.start][-1:]:
            found = _HEADER_NAME.match(self.text, *macro.body)
            if found and set(self.branches.around(macro.name_offset)) <= set(self.branches.around(line.start)):
                start = self.masked.index(name, line.end - len(line.operand))
                return Include(os.fsdecode(found[2]), found[1] == b'"', line.start, Span(start, start + len(name)))
        return None

    @cached_property
    def branches(self) -> Branches:
        return read_branches(self.directives, len(self.raw))

    @cached_property
    def scopes(self) -> Scopes:
        return read_scopes(self.code, self.directives)

    @cached_property
    def macros(self) -> dict[bytes, list[Macro]]:
        by_name: dict[bytes, list[Macro]] = {}
        for macro in filter(None, map(read_macro, self.directives)):
            by_name.setdefault(macro.name, []).append(macro)
        return by_name

    @cached_property
    def macro_names(self) -> frozenset[bytes]:
        """A cheap superset of `macros`."""
        return frozenset(re.findall(rb"define[\s\\]+(\w+)", self.raw))

    @cached_property
    def vocabulary(self) -> bytes:
        """Each of its words once, in comments too. To search this is ten times as fast as to search the file."""
        return b" ".join(lexing.words(self.raw))

    def words_among(self, words: Set[bytes]) -> list[bytes]:
        return sorted(filter(words.__contains__, self.vocabulary.split()))

    @cached_property
    def line_starts(self) -> list[int]:
        first = len(codecs.BOM_UTF8) if self.raw.startswith(codecs.BOM_UTF8) else 0
        return [first, *(found.end() for found in re.finditer(rb"\n", self.text))]

    @cached_property
    def _directive_starts(self) -> list[int]:
        return [directive.start for directive in self.directives]

    @property
    def is_generated(self) -> bool:
        """Whether it is one of hipcompat's own headers."""
        return self.raw.find(b"// Generated by hipcompat ", 0, 4096) >= 0

    @cached_property
    def has_guard(self) -> bool:
        """Whether to include it again does nothing."""
        lines = self.directives
        is_wrapped = any(each.guards and each.end >= lines[-1].start for each in self.branches.all[:1])
        return is_wrapped or any(line.name == b"pragma" and line.operand.strip() == b"once" for line in lines)

    def find(self, word: bytes) -> Iterator[int]:
        """Each place where `word` is an identifier."""
        if word in self.raw:
            yield from (found.start() for found in lexing.word_pattern(word).finditer(self.masked))

    def has(self, word: bytes) -> bool:
        return next(self.find(word), None) is not None

    def body(self, macro: Macro) -> bytes:
        return self.masked[macro.body.start : macro.body.end].strip()

    def opened_by(self, directive: Directive | None) -> Branch | None:
        """The branch under an `#if`, `#elif` or `#else`. None for any other directive."""
        around = self.branches.around(directive.end) if directive else []
        return around[-1] if around and around[-1].directive is directive else None

    def is_skipped(self, offset: int, lookup: Lookup) -> bool:
        """Whether the preprocessor surely drops `offset`, given what `lookup` knows."""
        return any(is_taken(branch, lookup) == 0 for branch in self.branches.choices(offset))

    def mentions(self, word: bytes) -> bool:
        """Whether `word` is in the file, be it in a comment. Costs no masking."""
        return word in self.raw and bool(lexing.word_pattern(word).search(self.raw))

    def is_live(self, include: Include) -> bool:
        """False for an include in a comment or a string."""
        return self.through_includes.masked[include.start] == ord("#")

    def directive_at(self, offset: int) -> Directive | None:
        index = bisect_right(self._directive_starts, offset)
        return self.directives[index - 1] if index and offset < self.directives[index - 1].end else None

    def splits(self, span: Span) -> bool:
        """Whether a directive starts inside `span`."""
        return bisect_right(self._directive_starts, span.start) != bisect_right(self._directive_starts, span.end - 1)

    def macro_at(self, offset: int) -> Macro | None:
        """The macro whose body holds `offset`."""
        directive = self.directive_at(offset)
        macro = read_macro(directive) if directive else None
        return macro if macro and macro.body.holds(offset) else None

    def code_at(self, offset: int) -> Code | None:
        """The stretch of C++ that holds `offset`. None inside a directive, but for a macro's body."""
        if not self.directive_at(offset):
            return self.code
        macro = self.macro_at(offset)
        return Code(self.masked, *macro.body) if macro else None

    def is_generic(self, offset: int) -> bool:
        """Whether it is in a template or a macro, and so can mean something else for each user."""
        return bool(self.macro_at(offset)) or self.scopes.is_generic(offset)

    def scopes_at(self, offset: int) -> Scopes:
        """A macro's body has braces of its own."""
        macro = self.macro_at(offset)
        return read_scopes(Code(self.masked, *macro.body), []) if macro else self.scopes

    def line_number(self, offset: int) -> int:
        return max(1, bisect_right(self.line_starts, offset))

    def line_end_near(self, offset: int) -> bytes:
        found = _LINE_END.search(self.raw, max(0, offset - 2)) or _LINE_END.search(self.raw)
        return found[0] if found else b"\n"

    def line_at(self, offset: int) -> bytes:
        """Without its line end. All the sites on a line share one copy of it."""
        if (span := self.line_span(offset)) not in self._lines:
            self._lines[span] = self.raw[span.start : span.end].rstrip(b"\r\n")
        return self._lines[span]

    def line_span(self, offset: int) -> Span:
        """The line that holds `offset`, with its line end."""
        number = self.line_number(offset)
        starts = self.line_starts
        return Span(starts[number - 1], starts[number] if number < len(starts) else len(self.raw))
