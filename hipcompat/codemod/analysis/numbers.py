"""Finds where the value of an enum is taken as a number, which is what renumbering breaks."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hipcompat.codemod.source.code import Code, Span, Token
from hipcompat.codemod.source.expressions import is_call, postfix_start, unary_end
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_INTEGER = rb"(?:(?:std::)?(?:unsigned|int|long|short|char|size_t|u?int\d+_t)\s*)+"
_CAST_BEFORE = regex(rb"\(\s*%s\)\s*\Z" % _INTEGER)
_CALL_BEFORE = regex(rb"(?:(?:static_cast\s*<\s*%(int)s>|\b%(int)s)\s*|(?<![\w>\])])\s*)\(\s*\Z" % {b"int": _INTEGER})
_STORED = regex(rb"\b%s\w+\s*=\s*\Z" % _INTEGER)
_NUMBER = regex(rb"(0[xX][\da-fA-F]+|\d+)[uUlL]*")
_ASSERTS_EQUAL = regex(rb"(?i)_(?:eq|ne)\Z|equal")
_COMPARISONS = (b"==", b"!=", b"<", b">", b"<=", b">=", b"=")


class NumericUse(NamedTuple):
    numbers: tuple[int, ...]
    """Those that it is compared with or made from. Empty where any value matters, as in an index."""
    is_stored: bool = False
    """Whether it only becomes an integer, which may well be compared by name later."""


def operand_at(source: Source, name: Span) -> Span:
    """All of `a.b[i]`, given `b`."""
    code = source.code_at(name.start)
    assert code
    return Span(postfix_start(code, name.end) or name.start, unary_end(code, name.start) or name.end)


def numeric_use(source: Source, span: Span, spelled_out: Callable[[bytes], bytes] = bytes) -> NumericUse | None:
    """What the code around an operand does with it. `spelled_out` gives the number behind a constant's name."""
    code = source.code_at(span.start)
    assert code
    start, end, is_cast = span.start, span.end, False
    while True:
        floor = max(code.start, start - 60)
        if cast := _CAST_BEFORE.search(code.text, floor, start):
            start, is_cast = cast.start(), True
        elif code.after(end).text == b")" and (call := _CALL_BEFORE.search(code.text, floor, start)):
            if not call[0].strip(b"( \t\r\n") and is_call(code, code.before(start).start):
                break
            start, end, is_cast = call.start(), code.after(end).end, is_cast or bool(call[0].strip(b"( \t\r\n"))
        else:
            break
    before, after = code.before(start), code.after(end)
    for operator, other in ((after, code.after(after.end)), (before, code.before(before.start))):
        if operator.text in _COMPARISONS and (number := _NUMBER.fullmatch(spelled_out(other.text))):
            return NumericUse((_value(number),))
    opener = code.opener(start) if before.text in (b"(", b",") and after.text in (b",", b")") else None
    if opener is not None and _ASSERTS_EQUAL.search(code.before(opener).text):
        numbers = (_NUMBER.fullmatch(spelled_out(code[each])) for each in code.arguments(opener)[:2])
        if number := next(filter(None, numbers), None):
            return NumericUse((_value(number),))
    if (before.text, after.text) == (b"[", b"]") or {before.text, after.text} & {b"+", b"-"}:
        return NumericUse(())
    if (code.before(before.start).text, after.text) == (b"switch", b")") and (
        cases := _cases(code, after.end, spelled_out)
    ):
        return NumericUse(cases)
    if _is_condition(code, before, after):
        return NumericUse((0,))
    is_stored = is_cast or (
        after.text in (b";", b",") and _STORED.search(code.text, max(code.start, start - 80), start)
    )
    return NumericUse((), is_stored=True) if is_stored else None


def _is_condition(code: Code, before: Token, after: Token) -> bool:
    opens = before.text in (b"&&", b"||") or (before.text == b"(" and code.before(before.start).text == b"if")
    is_chosen_by = after.text == b"?" and (opens or before.text in (b"(", b",", b"=", b"return"))
    return before.text == b"!" or is_chosen_by or (opens and after.text in (b")", b"&&", b"||"))


def conversions(source: Source, enum: bytes) -> Iterator[tuple[int, NumericUse]]:
    """Each cast to the enum."""
    for offset in source.find(enum):
        cast = re.compile(rb"(?:\)(?=\s*[\w(])|>\s*\(|[({])[\s(]*(\w+)").match(source.masked, offset + len(enum))
        code = source.code_at(offset)
        if cast and code and not (cast[0][:1] == b")" and is_call(code, code.before(offset).start)):
            number = _NUMBER.fullmatch(cast[1])
            yield offset, NumericUse((_value(number),)) if number else NumericUse((), is_stored=True)


def _cases(code: Code, start: int, spelled_out: Callable[[bytes], bytes]) -> tuple[int, ...]:
    brace = code.after(start)
    body = code[Span(start, code.closer(brace.start) or start)] if brace.text == b"{" else b""
    labels = map(_NUMBER.fullmatch, map(spelled_out, re.findall(rb"\bcase\s+(\w+)\s*:", body.partition(b"switch")[0])))
    return tuple(map(_value, filter(None, labels)))


def _value(number: re.Match[bytes]) -> int:
    return int(number[1], 16 if number[1][:2].lower() == b"0x" else 10)
