"""Where statements and declarations start and end. Tokens alone decide, so formatting changes nothing."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from hipcompat.codemod.source.code import Code, Span, Token
from hipcompat.codemod.source.scopes import Scopes
from hipcompat.patterns import regex

_BRACKET = regex(rb"[(){}]")
_OPENER_OR_END = regex(rb"[({;]")
_GOES_ON = (b"else", b"catch", b";", b",", b".", b"->")


class Statement(NamedTuple):
    """With its blocks, and its `else`."""

    start: int
    end: int
    blocks: tuple[Span, ...]

    def part(self, offset: int) -> Span:
        """What lies between the blocks on either side of `offset`, such as `else if (x) {`."""
        start = max((block.end for block in self.blocks if block.end <= offset), default=self.start)
        return Span(start, next((block.start + 1 for block in self.blocks if block.start >= offset), self.end))


class Statements(NamedTuple):
    code: Code
    ordered: list[Statement]

    def at(self, token: Token) -> Statement:
        """The innermost that holds the token."""
        earlier = reversed(range(bisect_right(self.ordered, token.start, key=lambda each: each.start)))
        holding = (self.ordered[index] for index in earlier if token.start < self.ordered[index].end)
        return next(holding, Statement(token.start, token.end, ()))


def read_statements(scopes: Scopes) -> Statements:
    code = scopes.code
    closers = _closers(scopes)
    insides = [Span(opener + 1, closer) for opener, closer in closers.items() if code.text[opener] == ord("{")]
    found = (each for span in (Span(code.start, code.end), *insides) for each in _split(code, span, closers))
    return Statements(code, sorted(found))


def _closers(scopes: Scopes) -> dict[int, int]:
    """Brackets that the branches of an `#if` leave without a partner are left out."""
    code = scopes.code
    closers = {scope.start: scope.end - 1 for scope in scopes.all}
    closers = {start: end for start, end in closers.items() if code.text[start] + code.text[end] == sum(b"{}")}
    ends = set(closers.values())
    open_in_block: list[list[int]] = [[]]
    for found in _BRACKET.finditer(code.text, code.start, code.end):
        if found[0] == b"(":
            open_in_block[-1].append(found.start())
        elif found[0] == b")" and open_in_block[-1]:
            closers[open_in_block[-1].pop()] = found.start()
        elif found.start() in closers:
            open_in_block.append([])
        elif found.start() in ends and len(open_in_block) > 1:
            open_in_block.pop()
    return closers


def _split(code: Code, span: Span, closers: dict[int, int]) -> Iterator[Statement]:
    """Nothing for a list of values, which is part of the statement around it."""
    first = code.after(span.start)
    blocks: list[Span] = []
    offset, is_list = span.start, span.start != code.start
    while found := _OPENER_OR_END.search(code.text, offset, span.end):
        offset = closers.get(found.start(), found.start()) + 1
        following = code.after(offset)
        if found[0] == b"{" and found.start() in closers and _is_block(code, Span(found.start(), offset), following):
            blocks.append(Span(found.start(), offset))
            is_called = following.text == b"(" and code.after(following.end).text == b")"
            if following.text in _GOES_ON or is_called or code.before(found.start()).text == b"do":
                continue
        elif found[0] != b";" or following.text == b"else":
            continue
        yield Statement(first.start, offset, tuple(blocks))
        first, blocks, is_list = following, [], False
    if first.start < span.end and not is_list:
        yield Statement(first.start, span.end, tuple(blocks))


def _is_block(code: Code, braces: Span, following: Token) -> bool:
    is_empty_body = code.before(braces.start).text == b")" and following.text in (b"}", b"[", b"~", b"")
    return following.is_name or is_empty_body or code.text.find(b";", *braces) >= 0
