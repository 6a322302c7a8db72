"""The ways to write "this type, from that one value"."""

import re
from dataclasses import dataclass, field
from typing import Literal

from hipcompat.codemod.source.code import Code, Span, Token
from hipcompat.codemod.source.expressions import is_type_name, name_end, operands, postfix_start, unary_end
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import in_member_initializers
from hipcompat.patterns import regex

Form = Literal["c-cast", "static_cast", "functional", "new", "variable", "initializer"]

ZERO = regex(rb"(?:(?:0+\.?0*|\.0+)(?:[eE][+-]?\d+)?[fF]?|0[xXbB]0+)[uUlL]*|false")
_SPECIFIERS = frozenset(b"const volatile static constexpr constinit inline extern mutable thread_local for if".split())
_BEFORE_EXPRESSION = frozenset(b"return else do case throw sizeof co_return co_yield and or not".split())


@dataclass(frozen=True)
class Construction:
    """`(T)x`, `static_cast<T>(x)`, `T(x)`, `new T(x)`, `T name(x)`, or `name(x)` in a constructor's initialisers."""

    code: Code = field(repr=False)
    form: Form
    start: int
    name: Span
    """The type, or the name of the variable, member or base."""
    operand: Span
    brackets: Span | None
    """The parentheses or braces around the operand. A C cast need have none."""
    braced: bool = False

    @property
    def is_zero(self) -> bool:
        return bool(ZERO.fullmatch(self.code[self.operand]))


def construction_at(source: Source, offset: int) -> Construction | None:
    """`offset` is where clang reports one: a C cast's parenthesis, or the first or last name before the brackets."""
    code = source.code_at(offset)
    if not code:
        return None
    token = code.after(offset)
    if token.text == b"(":
        return _c_cast(code, token)
    opener = token if token.text == b"{" else _brackets_after_name(code, token)
    start = postfix_start(code, opener.start) if opener else None
    held = _sole_operand(code, opener) if opener else None
    if not opener or start is None or not held:
        return None
    name = code.trimmed(Span(start, opener.start))
    form: Form
    if token.text == b"static_cast":
        form, name = "static_cast", code.trimmed(Span(code.after(token.end).end, name.end - 1))
    else:
        form = _form_of_named(source, code, name)
    return Construction(code, form, start, name, *held, opener.text == b"{")


def _c_cast(code: Code, parenthesis: Token) -> Construction | None:
    closer = code.closer(parenthesis.start)
    if closer is None or not is_type_name(code[name := code.trimmed(Span(parenthesis.end, closer))]):
        return None
    following = code.after(closer + 1)
    held = _sole_operand(code, following) if following.text in (b"(", b"{") else None
    if following.text == b"{":
        return Construction(code, "c-cast", parenthesis.start, name, *held, braced=True) if held else None
    end = unary_end(code, following.start)
    if end is None:
        return None
    if held and held[1].end == end:
        return Construction(code, "c-cast", parenthesis.start, name, *held)
    return Construction(code, "c-cast", parenthesis.start, name, Span(following.start, end), None)


def _sole_operand(code: Code, opener: Token) -> tuple[Span, Span] | None:
    found = operands(code, opener.start)
    if len(found) == 2 and found[1].start == found[1].end:
        found.pop()  # {x,}
    closer = code.closer(opener.start)
    return (found[0], Span(opener.start, closer + 1)) if len(found) == 1 and closer is not None else None


def _brackets_after_name(code: Code, token: Token) -> Token | None:
    end = name_end(code, token)
    following = code.after(end)
    return following if end > token.start and following.text in (b"(", b"{") else None


def _form_of_named(source: Source, code: Code, name: Span) -> Form:
    previous = code.before(name.start)
    # After another branch's last initialiser there is no comma.
    starts_branch = previous.text == b")" and source.splits(Span(previous.start, name.start))
    if starts_branch and in_member_initializers(source.scopes_at(name.start).lead(name.start) + b"," + code[name]):
        return "initializer"
    if previous.text == b")":
        head = code.before(code.opener(previous.start) or code.start).text
        return "new" if head == b"new" else "variable" if head in (b"decltype", b"__attribute__") else "functional"
    if previous.text == b"new":
        return "new"
    if previous.is_name:
        return "functional" if previous.text in _BEFORE_EXPRESSION else "variable"
    if previous.text not in (b":", b",", b">"):
        return "functional"
    lead = source.scopes_at(name.start).lead(name.start)
    if previous.text == b">":
        opener = code.angle_opener(previous.start)
        start = postfix_start(code, previous.end) if opener is not None else None
        is_declaration = start is not None and not re.search(
            rb"[=(]|\breturn\b", lead[: len(lead) - (name.start - start)]
        )
        return "variable" if is_declaration else "functional"
    if in_member_initializers(lead + code[name]):
        return "initializer"
    # After a comma at the top level of `T a, ...` comes another variable.
    declares = re.match(rb"\s*(?:for\s*\(\s*)?(?!return\b|else\b)[\w:]+(?:<[^;]*>[\w:]*)?[\s*&]+\w", lead)
    is_top_level = declares and all(lead.count(a, declares.end()) == lead.count(b) for a, b in (b"()", b"[]", b"{}"))
    return "variable" if previous.text == b"," and is_top_level else "functional"


def declared_type(source: Source, found: Construction) -> Span | None:
    """The type of a variable, which may be one of several: the `float4` of `const float4 a(1), b(2)`."""
    code = found.code
    token = code.after(found.start - len(source.scopes_at(found.start).lead(found.start)))
    names: list[Span] = []
    while token.start <= found.start and token.text not in (b"", b"{", b"=", b","):
        end = token.end if token.text in _SPECIFIERS else name_end(code, token)
        following = code.after(end)
        if end == token.start:  # no name
            if token.text == b"[" and (closer := code.closer(token.start)) is not None:
                end = closer
            elif token.text == b"(" and names:
                break
            end = max(end + 1, token.end)
        elif following.text == b"(" and (token.text.startswith(b"__") or token.text == b"alignas"):
            end = (code.closer(following.start) or end) + 1
        elif token.text not in _SPECIFIERS:
            names.append(Span(token.start, end))
        token = code.after(end)
    return names[-2] if len(names) > 1 else None
