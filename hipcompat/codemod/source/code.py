"""Steps through masked C++ token by token, in either direction, without lexing the whole file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from hipcompat.patterns import regex

_OPERATORS = frozenset(b":: -> ++ -- ## && || == != <= >= += -= *= /= %= ^= |= &=".split())
_TOKEN = regex(rb"\s*+([\w$\x80-\xff]+|\.\.\.|%s|\S)" % b"|".join(map(re.escape, sorted(_OPERATORS))))
_WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$") | set(range(128, 256))
_BRACKET = regex(rb"[][(){}]")
_BRACKET_OR_COMMA = regex(rb"[][(){},]")
_NOT_IN_TEMPLATE_ARGUMENTS = frozenset(b"; { } ( ) [ ] = || += -= *= /=".split()) | {b""}

OPENERS = (b"(", b"[", b"{")
CLOSERS = (b")", b"]", b"}")


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end


class Token(NamedTuple):
    """Its text is empty at either end of the code."""

    text: bytes
    start: int
    end: int

    @property
    def is_name(self) -> bool:
        return bool(self.text) and self.text[0] in _WORD_BYTES and not self.text[:1].isdigit()

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


@dataclass(frozen=True)
class Code:
    """A stretch that an expression cannot leave: one macro body, or a file with its directives blanked."""

    text: bytes
    start: int
    end: int

    def __getitem__(self, span: Span) -> bytes:
        return self.text[span.start : span.end]

    def after(self, offset: int) -> Token:
        found = _TOKEN.match(self.text, offset, self.end)
        return Token(found[1], *found.span(1)) if found else Token(b"", self.end, self.end)

    def before(self, offset: int) -> Token:
        text, end = self.text, offset
        while end > self.start and text[end - 1] <= 32:
            end -= 1
        start = end
        while start > self.start and text[start - 1] in _WORD_BYTES:
            start -= 1
        if start == end > self.start:
            pair = text[max(end - 2, self.start) : end]
            start -= 3 if text.endswith(b"...", self.start, end) else 2 if pair in _OPERATORS else 1
        return Token(text[start:end], start, end)

    def tokens(self, span: Span) -> Iterator[Token]:
        return (Token(found[1], *found.span(1)) for found in _TOKEN.finditer(self.text, *span))

    def trimmed(self, span: Span) -> Span:
        start = min(self.after(span.start).start, span.end)
        return Span(start, max(start, self.before(span.end).end))

    def closer(self, opener: int) -> int | None:
        """The offset of the bracket that closes the one at `opener`."""
        depth = 0
        for found in _BRACKET.finditer(self.text, opener, self.end):
            depth += 1 if found[0] in OPENERS else -1
            if not depth:
                return found.start()
        return None

    def opener(self, offset: int) -> int | None:
        """The offset of the innermost bracket that is open at `offset`."""
        depth, reach = 1, 64
        while offset > self.start:
            start = max(self.start, offset - reach)
            for found in reversed(list(_BRACKET.finditer(self.text, start, offset))):
                depth += -1 if found[0] in OPENERS else 1
                if not depth:
                    return found.start()
            offset, reach = start, reach * 2
        return None

    def arguments(self, opener: int) -> list[Span]:
        """What the bracket at `opener` holds, split at its own commas."""
        found_arguments, depth, start = [], 0, opener + 1
        for found in _BRACKET_OR_COMMA.finditer(self.text, opener, self.end):
            depth += (found[0] in OPENERS) - (found[0] in CLOSERS)
            if not depth or (depth == 1 and found[0] == b","):
                found_arguments.append(self.trimmed(Span(start, found.start())))
                start = found.end()
            if not depth:
                return [span for span in found_arguments if span.start < span.end or len(found_arguments) > 1]
        return []

    def angle_opener(self, closer: int) -> int | None:
        """The `<` that belongs to the `>` at `closer`, if what lies between can be template arguments."""
        depth, offset = 0, closer + 1
        while True:
            token = self.before(offset)
            depth += (token.text == b">") - (token.text == b"<")
            if not depth:
                return token.start
            start = self.opener(token.start) if token.text in (b")", b"]") else token.start
            if start is None or (start == token.start and token.text in _NOT_IN_TEMPLATE_ARGUMENTS):
                return None
            offset = start

    def angle_closer(self, opener: int) -> int | None:
        """The reverse of `angle_opener`."""
        depth, offset = 0, opener
        while True:
            token = self.after(offset)
            depth += (token.text == b"<") - (token.text == b">")
            if not depth:
                return token.start
            last = self.closer(token.start) if token.text in (b"(", b"[") else token.end - 1
            if last is None or (last < token.end and token.text in _NOT_IN_TEMPLATE_ARGUMENTS):
                return None
            offset = last + 1
