"""Finds where code relies on the numbers that an enum of the change tables had before it was renumbered."""

import re
from collections.abc import Iterator
from functools import cache, partial

from hipcompat.codemod.analysis import numbers, rows
from hipcompat.codemod.analysis.numbers import NumericUse
from hipcompat.codemod.project.declarations import (
    INTEGERS,
    declarations,
    declared_type,
    parameters_for,
    seeing,
    type_words,
)
from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.expressions import postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.hip import changes
from hipcompat.hip.changes import Row
from hipcompat.patterns import regex

MEMORY_TYPE = b"hipMemoryType"
_ATTRIBUTES = b"hipPointerAttribute_t"
_INITIALISED = regex(rb"\w[\s&]+(\w+)\s*=[^=;?]*\Z")
_CAST = regex(rb"\([\w\s]+\)|_cast<[^(]*\(")
_CONSTANT = regex(rb"\w+\s*=\s*(\w+)\s*[,;}]")


@cache
def enums() -> dict[bytes, list[Row]]:
    by_enum: dict[bytes, list[Row]] = {}
    for row in changes.of_kind("renumbered"):
        by_enum.setdefault(row.owner, []).append(row)
    return by_enum


@remembered
def old_numbers(project: Project, source: Source, enum: bytes) -> list[tuple[int, Row]]:
    """Each place, with a value that it gets wrong."""
    found = []
    for offset, use in _numeric_uses(project, source, enum):
        # Code for new versions alone was written with their numbers.
        later = (row for row in enums()[enum] if row.since > rows.oldest(project, source, offset))
        meant = next((row for row in later if not use.numbers or row.fields["was"] in use.numbers), None)
        found += [(offset, meant)] if meant and not use.is_stored else []
    # A loader that declares the enum itself has numbers of its own.
    is_own = found and any(declarations(project, home, enum) for home in seeing(project, source, enum))
    return [] if is_own else found


def _numeric_uses(project: Project, source: Source, enum: bytes) -> Iterator[tuple[int, NumericUse]]:
    homes = seeing(project, source, enum)
    operands = list(_fields(project, source)) if enum == MEMORY_TYPE else []
    for name in sorted({name for home in homes for name in _holders(project, home, enum)}):
        spans = (span for span in _mentions(source, name) if _use(project, source, span))
        operands += [
            span
            for span in spans
            if not declared_type(source, span.start) and enum in type_words(project, source, span)
        ]
    for row in (row for row in enums()[enum] if row.word in source.vocabulary):
        operands += _mentions(source, row.word)
    copies = [copy for operand in operands for copy in _copies(source, operand)]
    for span in sorted({*operands, *copies}):
        if use := _use(project, source, span) or _use_by_callee(project, source, span):
            yield span.start, use
    yield from numbers.conversions(source, enum) if homes else ()


@remembered
def _holders(_: Project, source: Source, enum: bytes) -> set[bytes]:
    return set(re.findall(rb"%s(?<!\w%s)[\s&*]+(?:const\s+)?(\w+)" % (enum, enum), source.raw))


def _mentions(source: Source, name: bytes) -> Iterator[Span]:
    return (Span(at, at + len(name)) for at in source.find(name) if source.code_at(at))


def _use(project: Project, source: Source, name: Span) -> NumericUse | None:
    return numbers.numeric_use(source, numbers.operand_at(source, name), partial(_spelled_out, project, source))


def _use_by_callee(project: Project, source: Source, name: Span) -> NumericUse | None:
    """What a function does with it, once it has become an integer parameter."""
    for home, parameter, type_ in parameters_for(project, source, numbers.operand_at(source, name)):
        for body in home.scopes.bodies_around(parameter.start) if INTEGERS & lexing.words(type_) else ():
            reads = (each for each in _mentions(home, home.code[parameter]) if body.start < each.start < body.end)
            if use := next((use for each in reads if (use := _use(project, home, each)) and not use.is_stored), None):
                return use
    return None


def _spelled_out(project: Project, source: Source, word: bytes) -> bytes:
    """What the project's macro or constant stands for, if it has one meaning."""
    meanings = {home.body(macro).strip(b"() ") for home, macro in definitions(project, source, word)}
    for home in seeing(project, source, word) if not meanings and word[:1].isalpha() else ():
        for at, type_ in declarations(project, home, word):
            value = _CONSTANT.match(home.masked, at) if re.search(rb"const|enum", type_) else None
            meanings.add(value[1] if value else word)
    return meanings.pop() if len(meanings) == 1 else word


def _fields(project: Project, source: Source) -> Iterator[Span]:
    """`a.type`, by any of its names, and the like fields of a copy's description."""
    names = (b"type", b"memoryType", project.settings.prefix.macro.encode() + b"_MEMORY_TYPE")
    for span in (span for name in names if seeing(project, source, _ATTRIBUTES) for span in _mentions(source, name)):
        code = source.code_at(span.start)
        if code and (joint := code.before(span.start)).text in (b".", b"->"):
            start = postfix_start(code, joint.start)
            if start is not None and _ATTRIBUTES in type_words(project, source, Span(start, joint.start)):
                yield span
    for name in (b"srcMemoryType", b"dstMemoryType"):
        if name in source.vocabulary and not any(
            declarations(project, each, name) for each in seeing(project, source, name)
        ):
            yield from _mentions(source, name)


def _copies(source: Source, name: Span) -> Iterator[Span]:
    """The reads of a variable that is initialised with the value."""
    code, around = source.code_at(name.start), source.scopes.around(name.start)
    local = _INITIALISED.search(source.scopes_at(name.start).lead(numbers.operand_at(source, name).start))
    if not code or not local or not around or code.after(name.end).text not in (b";", b")"):
        return
    if b"(" not in _CAST.sub(b"", local[0]):
        reads = (span for span in _mentions(source, local[1]) if name.start < span.start < around[-1].end)
        yield from (span for span in reads if code.before(span.start).text not in (b".", b"->"))
