"""Where CMake and Make files define a macro for the compiler."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from hipcompat.project.project import Project, remembered
from hipcompat.text.code import Code, Span
from hipcompat.text.source import Source

_CMAKE_TEXT = re.compile(rb'"(?:[^"\\]|\\.)*"|\\.|(#\[(=*)\[.*?\]\2\]|#[^\n]*)', re.DOTALL)
_MAKE_TEXT = re.compile(rb"\\.|(#(?:\\\r?\n|[^\n])*)", re.DOTALL)
_CMAKE_COMMAND = re.compile(rb"(\w+)[ \t]*\(")
_MAKE_LINE = re.compile(rb"(?:\\\r?\n|[^\n])+")
_RECEIVER = re.compile(
    rb"(?i:list\s*\(\s*\w+|set_property\s*\(\s*\w+|\w+\s*\()\s*(?![-\"_])[^\s)]*"
    rb"| *(?:export\s+|override\s+)*[\w.]+(?=\s*[+:?]?=)"
)
_ONLY_MENTIONS = re.compile(
    rb"(?i:(?:message|option|if|elseif|remove_definitions)\s*\(|list\s*\(\s*(?:REMOVE|FILTER|FIND)"
    rb"|string\s*\(\s*(?:REGEX\s+\w+|REPLACE|FIND)\s+\S*\Z)|\s*(?:@?echo\b|ifn?eq\b|ifn?def\b)"
    rb"|.*\$\((?:info|warning|error|findstring|filter|filter-out|subst)\s[^,)]*\Z",
    re.DOTALL,
)
_CONDITIONAL = re.compile(rb"\s*(?:(?P<opens>if(?:n?eq|n?def)?)|(?P<closes>endif)|else(?:if)?)\b", re.IGNORECASE)


class Statement(NamedTuple):
    """A CMake command or a line of a Makefile, without comments."""

    start: int
    text: bytes
    chains: tuple[tuple[list[bytes], int], ...]
    """For each `if` around it: the `if`, `elseif` and `else` lines, and which of them it is under."""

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
    chains: list[list[bytes]] = []
    for start, end in _commands(text) if is_cmake else (line.span() for line in _MAKE_LINE.finditer(text)):
        if conditional := _CONDITIONAL.match(text, start, end):
            if conditional["opens"] and not text.startswith(b"\tif ", start):  # not the shell's, in a recipe
                chains.append([text[start:end]])
            elif conditional["closes"]:
                del chains[-1:]
            elif chains:
                chains[-1].append(text[start:end])
        statements.append(Statement(start, text[start:end], tuple((chain, len(chain) - 1) for chain in chains)))
    return statements


def _commands(text: bytes) -> Iterator[Span]:
    unquoted = _CMAKE_TEXT.sub(lambda found: b" " * len(found[0]), text)
    code, offset = Code(re.sub(rb"[][{}]", b" ", unquoted), 0, len(text)), 0
    while command := _CMAKE_COMMAND.search(code.text, offset):
        offset = (code.closer(command.end() - 1) or len(text)) + 1
        yield Span(command.start(), offset)
