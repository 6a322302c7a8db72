"""Where CMake and Make files define a macro for the compiler."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from operator import eq, ge, gt, le, lt
from typing import NamedTuple

from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.conditions import evaluate, parse_condition
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex
from hipcompat.settings import Version

_CMAKE_TEXT = regex(rb'"(?:[^"\\]|\\.)*"|\\.|(#\[(=*)\[.*?\]\2\]|#[^\n]*)', re.DOTALL)
_MAKE_TEXT = regex(rb"\\.|(#(?:\\\r?\n|[^\n])*)", re.DOTALL)
_CMAKE_COMMAND = regex(rb"(\w+)[ \t]*\(")
_MAKE_LINE = regex(rb"(?:\\\r?\n|[^\n])+")
_RECEIVER = regex(
    rb"(?i:list\s*\(\s*\w+|set_property\s*\(\s*\w+|\w+\s*\()\s*(?:[^-\"_\s)][^\s)]*)?"
    rb"| *(?:export\s+|override\s+)*[\w.]+(?=\s*[+:?]?=)"
)
_ONLY_MENTIONS = regex(
    rb"(?i:(?:message|option|if|elseif|remove_definitions)\s*\(|list\s*\(\s*(?:REMOVE|FILTER|FIND)"
    rb"|string\s*\(\s*(?:REGEX\s+\w+|REPLACE|FIND)\s+\S*\Z)|\s*(?:@?echo\b|ifn?eq\b|ifn?def\b)"
    rb"|.*\$\((?:info|warning|error|findstring|filter|filter-out|subst)\s[^,)]*\Z",
    re.DOTALL,
)
_CONDITIONAL = regex(rb"\s*(?:(?P<opens>if(?:n?eq|n?def)?)|(?P<closes>endif)|else(?:if)?)\b", re.IGNORECASE)
_VERSION_VARIABLE = rb"(?i:hip|rocm)\w*?(?i:version|major)\w*"
_COMPARISON = regex(
    rb'["${]*%s["}]*\s+(?:VERSION_)?(?P<test>LESS|GREATER|LESS_EQUAL|GREATER_EQUAL|EQUAL)' % _VERSION_VARIABLE
    + rb'\s+"?(?P<major>\d{1,2})(?:\.(?P<minor>\d+))?[\d.]*\b"?'
)
_COMPARE = {b"LESS": lt, b"LESS_EQUAL": le, b"GREATER": gt, b"GREATER_EQUAL": ge, b"EQUAL": eq}


@dataclass(frozen=True, eq=False)
class Chain:
    lines: list[bytes]
    """An `if`, and each `elseif` and `else` of it."""

    @property
    def tests_version(self) -> bool:
        return any(re.search(_VERSION_VARIABLE, line) for line in self.lines)


class Arm(NamedTuple):
    chain: Chain
    number: int

    def is_skipped_on(self, version: Version) -> bool:
        """Only CMake's comparisons are understood."""
        *earlier, own = (_value_of(line, version) for line in self.chain.lines[: self.number + 1])
        return own == 0 or any(earlier)


class Statement(NamedTuple):
    """A CMake command or a line of a Makefile, without comments."""

    start: int
    text: bytes
    under: tuple[Arm, ...]

    @property
    def receiver(self) -> bytes:
        """The command with its target, or the variable, that gets the flags. A line of a recipe is its own."""
        found = _RECEIVER.match(self.text)
        return b"".join(found[0].lower().split()) if found else b"%d" % self.start


def definitions_of(project: Project, source: Source, macro: bytes) -> Iterator[tuple[int, Statement]]:
    """`-DMACRO`, and the bare name in a list of definitions."""
    if macro not in source.raw:
        return
    statements = _statements(project, source)
    for found in re.finditer(rb"(?:(?<=[-/]D)|(?<![\w{]))%s\b" % macro, source.text):
        index = bisect_right(statements, found.start(), key=lambda statement: statement.start)
        statement = statements[index - 1] if index else None
        if statement and statement.text.startswith(macro, found.start() - statement.start):
            lead = statement.text[: found.start() - statement.start]
            is_flag = re.search(rb"[-/]D[\s'\"]*\Z", lead[-20:])
            is_listed = re.search(rb"(?i)defs?(?![a-z])|defin|macros", lead) and not lead.endswith(b"$(")
            if (is_flag or is_listed) and not _ONLY_MENTIONS.match(lead):
                yield found.start(), statement


@remembered
def _statements(_: Project, source: Source) -> list[Statement]:
    is_cmake = source.path.endswith(("CMakeLists.txt", ".cmake", ".cmake.in"))
    text = (_CMAKE_TEXT if is_cmake else _MAKE_TEXT).sub(
        lambda found: b" " * len(found[0]) if found[1] else found[0], source.text
    )
    statements: list[Statement] = []
    chains: list[Chain] = []
    for start, end in _commands(text) if is_cmake else (line.span() for line in _MAKE_LINE.finditer(text)):
        if conditional := _CONDITIONAL.match(text, start, end):
            if conditional["opens"] and not text.startswith(b"\tif ", start):  # not the shell's, in a recipe
                chains.append(Chain([text[start:end]]))
            elif conditional["closes"]:
                del chains[-1:]
            elif chains:
                chains[-1].lines.append(text[start:end])
        under = tuple(Arm(chain, len(chain.lines) - 1) for chain in chains)
        statements.append(Statement(start, text[start:end], under))
    return statements


def _commands(text: bytes) -> Iterator[Span]:
    unquoted = _CMAKE_TEXT.sub(lambda found: b" " * len(found[0]), text)
    code, offset = Code(re.sub(rb"[][{}]", b" ", unquoted), 0, len(text)), 0
    while command := _CMAKE_COMMAND.search(code.text, offset):
        offset = (code.closer(command.end() - 1) or len(text)) + 1
        yield Span(command.start(), offset)


def _value_of(line: bytes, version: Version) -> int | None:
    """With its comparisons worked out and its operators in lower case, a CMake condition reads as an `#if`."""

    def compared(found: re.Match[bytes]) -> bytes:
        return b"%d" % _COMPARE[found["test"]](version, (int(found["major"]), int(found["minor"] or 0)))

    condition = _COMPARISON.sub(compared, b"(" + line.partition(b"(")[2]).lower()
    return evaluate(parse_condition(condition), lambda _: None)
