"""Finds one-value constructions from the name of their type, and tells them from declarations that look the same."""

import re
from collections.abc import Iterator

from hipcompat.codemod.source.code import Code, Span, Token
from hipcompat.codemod.source.constructions import Construction, construction_at
from hipcompat.codemod.source.expressions import is_call, name_end, postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import in_member_initializers
from hipcompat.patterns import regex

_PARAMETER = regex(
    rb"[\w:]++(?:<.*>)?(?:[\s*&]++[A-Za-z_]\w*+(?:\s*+=.*)?|\s*+[*&]++)|(?:const|unsigned|struct)\b.*", re.DOTALL
)
_NO_OPERAND = regex(rb"\A(?:(?!sizeof|not\b)[\w:]++\s++(?!and|or|xor|bit)\w|void\Z)|\A[^[]*;")
_BUILT_IN_TYPE = regex(rb"(?:void|bool|char|short|int|long|float|double|size_t|u?int\d+_t)\b")
_NOT_BEFORE_A_CONSTRUCTION = frozenset(b"struct class union operator -> ~ < typedef public".split())
_FIRST_INITIALIZER = regex(rb":(?<!::)(?!:)\s*+(?=\w++\s*+[({<])")


def construction_of(source: Source, name: Token) -> tuple[int, Construction] | None:
    """The construction, not of zero, whose type is spelled with `name`, and the offset where clang reports it."""
    found = _with_one_operand(source, name)
    return found if found and not is_declaration(source, found[1]) else None


def may_construct(source: Source, name: Token) -> bool:
    """Whatever the names in it mean. Only two words in a row, or a statement, cannot be an operand."""
    found = _with_one_operand(source, name)
    return bool(found and not _NO_OPERAND.search(found[1].code[found[1].operand]))


def _with_one_operand(source: Source, name: Token) -> tuple[int, Construction] | None:
    code = source.code_at(name.start)
    anchor = _anchor(code, name) if code else None
    found = construction_at(source, anchor) if anchor is not None else None
    return None if anchor is None or not found or found.is_zero else (anchor, found)


def member_initializers(source: Source) -> Iterator[Construction]:
    """Each `member(value)` of each constructor, but for zeros."""
    code = source.code
    for colon in _FIRST_INITIALIZER.finditer(code.text) if _FIRST_INITIALIZER.search(source.raw) else ():
        name = code.after(colon.end())
        if code.before(colon.start()).text in (b")", b"noexcept") and in_member_initializers(
            source.scopes.lead(name.end)
        ):
            while (closer := code.closer(name_end(code, name))) is not None:
                if (found := construction_at(source, name.start)) and not found.is_zero:
                    yield found
                name = code.after(closer + 1)  # with no comma, that of another #if branch
                name = code.after(name.end) if name.text == b"," else name
                if not name.is_name:
                    break


def _anchor(code: Code, name: Token) -> int | None:
    end = name_end(code, name)
    following = code.after(end)
    if not following.is_name and following.text not in (b"(", b"{", b")", b">"):
        return None
    start = postfix_start(code, end)
    if start is None or b"." in code[Span(start, name.start)] or b"->" in code[Span(start, name.start)]:
        return None
    previous = code.before(start)
    if previous.text == b"const":
        previous = code.before(previous.start)
    if following.text == b")":
        return previous.start if previous.text == b"(" and not is_call(code, previous.start) else None
    if following.text == b">":
        cast = code.before(previous.start)
        return cast.start if (cast.text, previous.text) == (b"static_cast", b"<") else None
    return None if previous.text in _NOT_BEFORE_A_CONSTRUCTION else following.start if following.is_name else start


def is_declaration(source: Source, found: Construction) -> bool:
    """Such as `float4 f(float x)`, `float4 (*f)(int)` or `struct S : float4 { ... }`."""
    code, operand = found.code, found.code[found.operand]
    if found.form in ("c-cast", "static_cast") or not found.brackets:
        return False
    following = code.after(found.brackets.end).text
    if (
        b";" in operand
        or code[found.name] == b"operator"
        or (following in (b"(", b"{") and found.form != "initializer")
    ):
        return True
    scopes = source.scopes_at(found.start)
    if found.braced:
        return scopes.around(found.operand.start)[-1].kind in ("class", "function") or bool(
            re.match(rb"\{|\.\D", operand)
        )
    if operand[:1].isdigit():
        return False
    may_be_local = scopes.function(found.start) or source.macro_at(found.start)
    if (found.form == "variable" and not may_be_local) or (operand[:1] in b"*&" and following == b"["):
        return True
    is_product = b"*" in operand and not _BUILT_IN_TYPE.match(operand) and not operand.endswith(b"*")
    return bool((_PARAMETER.fullmatch(operand) and not is_product) or _BUILT_IN_TYPE.fullmatch(operand))
