"""Preprocessor lines: includes, macros, and the branches of `#if` chains."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from hipcompat.codemod.source.code import Span
from hipcompat.patterns import regex

_DIRECTIVE = regex(rb"\n[ \t\f]*+(#)[ \t]*(\w*)(.*)")  # `re` skips ahead to a literal, but not to `^`
_INCLUDE = regex(rb'#[ \t]*include(?:[ \t]|\\\r?\n)*+(?:/\*.*?\*/[ \t]*)?(<[^>\n]+>|"[^"\n]+")')
_LINE_START = regex(rb"(?:\A(?:\xef\xbb\xbf)?|[\r\n]|\*/)[ \t\f]*\Z")
_DEFINITION = regex(rb"\s*(\w+)(?:\(([^)]*)\))?")
_NOT_DEFINED = regex(rb"\s*!\s*defined\s*\(?\s*(\w+)\s*\)?\s*")

OPENS_CHAIN = (b"if", b"ifdef", b"ifndef")
CONTINUES_CHAIN = (b"elif", b"elifdef", b"elifndef", b"else")


class Directive(NamedTuple):
    name: bytes
    operand: bytes
    start: int
    end: int

    @property
    def condition(self) -> bytes:
        """Any branch's test, spelled as the operand of an `#if`."""
        if self.name.endswith(b"def"):
            return (b"!defined " if self.name.endswith(b"ndef") else b"defined ") + self.operand
        return b"1" if self.name == b"else" else self.operand


class Include(NamedTuple):
    name: str
    quoted: bool
    start: int
    spelling: Span
    """The name with its quotes or angle brackets."""


class Macro(NamedTuple):
    name: bytes
    parameters: tuple[bytes, ...] | None
    """None for an object-like macro. A variadic parameter goes by the name that the body uses."""
    variadic: bool
    name_offset: int
    body: Span


@dataclass(eq=False)
class Branch:
    """The code under one `#if`, `#elif` or `#else`."""

    directive: Directive
    parent: "Branch | None"
    chain: "list[Branch]" = field(repr=False)
    end: int
    guards: bytes | None = None
    """For `#ifndef X`, `#define X`: the X. Such a branch is entered once in every build."""

    @property
    def earlier(self) -> "list[Branch]":
        return self.chain[: self.chain.index(self)]

    @property
    def span(self) -> Span:
        return Span(self.directive.end, self.end)


@dataclass(frozen=True)
class Branches:
    all: list[Branch]
    _starts: list[int]

    def around(self, offset: int) -> list[Branch]:
        """The branches that hold `offset`, outermost first."""
        index = bisect_right(self._starts, offset)
        branch = self.all[index - 1] if index else None
        found: list[Branch] = []
        while branch:
            if offset < branch.end:
                found.append(branch)
            branch = branch.parent
        return found[::-1]

    def choices(self, offset: int) -> list[Branch]:
        """Those of them that a build can turn off."""
        return [branch for branch in self.around(offset) if not branch.guards]


def read_directives(code: bytes) -> list[Directive]:
    lines = _DIRECTIVE.finditer(b"\n" + code)
    return [Directive(found[2], found[3], found.start(1) - 1, found.end() - 1) for found in lines]


def read_includes(text: bytes) -> list[Include]:
    """Commented-out includes too: this runs on whole projects, where masking every file would cost too much."""
    return [
        Include(
            found[1][1:-1].decode(errors="surrogateescape"), found[1][:1] == b'"', found.start(), Span(*found.span(1))
        )
        for found in _INCLUDE.finditer(text)
        if _LINE_START.search(text, max(0, found.start() - 80), found.start())
    ]


def read_macro(directive: Directive) -> Macro | None:
    found = _DEFINITION.match(directive.operand) if directive.name == b"define" else None
    if not found:
        return None
    base = directive.end - len(directive.operand)
    parameters = None
    if found[2] is not None:
        parameters = tuple(name.strip(b" \t.") or b"__VA_ARGS__" for name in found[2].split(b",") if name.strip())
    variadic = b"..." in (found[2] or b"")
    return Macro(found[1], parameters, variadic, base + found.start(1), Span(base + found.end(), directive.end))


def read_branches(directives: list[Directive], size: int) -> Branches:
    branches: list[Branch] = []
    current: Branch | None = None
    for index, directive in enumerate(directives):
        if directive.name in OPENS_CHAIN:
            current = Branch(directive, current, [], size, _guarded_name(directive, directives[index + 1 : index + 3]))
        elif current and directive.name in CONTINUES_CHAIN:
            current.end = directive.start
            current.chain[0].guards = None
            current = Branch(directive, current.parent, current.chain, size)
        else:
            if current and directive.name == b"endif":
                current.end = directive.start
                current = current.parent
            continue
        current.chain.append(current)
        branches.append(current)
    return Branches(branches, [branch.directive.end for branch in branches])


def _guarded_name(opening: Directive, following: list[Directive]) -> bytes | None:
    tested = _NOT_DEFINED.fullmatch(opening.condition)
    defined = next((read_macro(directive) for directive in following if directive.name != b"pragma"), None)
    return tested[1] if tested and defined and defined.name == tested[1] else None
