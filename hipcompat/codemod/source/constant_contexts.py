"""The places where C++ wants a constant expression, told from the statement's text up to there.

The patterns match an outline of that text, in which a closed bracket is `@` and closed template arguments are a
backquote. So any bracket left in it is still open.
"""

import re

from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import Scopes, outline
from hipcompat.patterns import regex

_LONGEST_LEAD = 1000
_PRELUDE = regex(
    rb"(?:\s*+(?:(?:else|do)\b|(?:if(?:\s+\w+)?|for|while|switch)\s*@|case\b(?:[^:]|::)*+:|\w+\s*:(?!:)|@(?=\s+\w+\s+\w)))*+"
)
_CONSTANT_OPERAND = regex(
    rb"\b(?:static_assert|_Static_assert|alignas|_Alignas|__align__|__launch_bounds__|__attribute__|noexcept"
    rb"|if\s+\w*(?:constexpr|CONSTEXPR)\w*)\s*\(|\[\[|^\s*case\b|\btemplate\s*<(?:[^<>]|->)*\Z"
)
_CONSTANT_DECLARATION = regex(rb"[^=(]*?\b(?:constexpr|constinit|static|enum|\w*CONSTEXPR\w*)\b")
_DEFAULT_ARGUMENT = regex(rb"(?!.*(?i:constexpr))[^=(]*\([^(]*\w\s*=(?!=)", re.DOTALL)
_ARRAY_BOUND = regex(
    rb"(?:\A|\bfor\s*\()\s*+(?!(?:return|delete|throw|co_return)\b)(?:\w|::)(?:[\w\s`]|::|(?<=[A-Z])@)*"  # a type
    rb"(?:(?<=[\w`@])[\s*&]++\w++|\s@)[\s@]*+(?:(?:=[^,(\[{]*+)?,[\s*&]*+\w++[\s@]*+)*+\["  # its declarators
    rb"|\A\s*using\s+\w+\s*=(?:[\w\s`*@]|::)++\["
    rb"|\b(?:char|short|int|long|unsigned|float|double|bool|u?int\d+_t)\b[\s*]*+@[\s@]*+\["  # new int[n][ and int (*)[
    rb"|[(<,]\s*(?:const\s+|unsigned\s+)*(?:char|short|int|long|unsigned|float|double|bool|u?int\d+_t)[\s*]*+\["
)
_BIT_FIELD = regex(rb"\s*\w[\w\s]*\s\w+\s*:(?!:)")
_OPENS_LIST = regex(rb"(?:[=,>\]({]|\w(?<!\belse)(?<!\bdo)(?<!\btry)(?<!\bmutable)(?<!__))\s*\Z|\A\s*\Z")
_ANGLE = regex(rb"(?<=\w)\s*<(?![<=])")
_STARTS_DECLARATION = regex(rb"(?:\A|[;{}]|\bfor\s*\()\s*+(?!(?:return|else|do|case)\b)(?:[\w\s]|::)*+\Z")
_AFTER_A_TEMPLATE_ONLY = frozenset([b"::", b"{", b";", b",", b")", b"...", b""])


def statement_up_to(scopes: Scopes, offset: int) -> bytes:
    """Of a very long one, only the last stretch."""
    return scopes.code[Span(max(statement_start(scopes, offset), offset - _LONGEST_LEAD), offset)]


def statement_start(scopes: Scopes, offset: int) -> int:
    """Before any braces of an initialiser or an enumeration that `offset` is in."""
    start = offset - len(scopes.lead(offset))
    for scope in reversed(scopes.around(offset)):
        is_lambda = re.search(rb"[=(,]\s*\[[^][]*\][^=]*\Z", scope.head)
        is_list = scope.kind in ("initializer", "block") and _OPENS_LIST.search(scope.head) and not is_lambda
        if start != scope.start + 1 or not (is_list or re.search(rb"\benum\b", scope.head)):
            break
        start = scope.head_start
    return start


def open_statement(lead: bytes) -> bytes:
    """The outline of `lead`, without the labels and conditions that stand before the statement proper."""
    flat = outline(lead.replace(b"decltype", b"DECLTYPE"))
    prelude = _PRELUDE.match(flat)
    return flat[prelude.end() if prelude else 0 :]


def needs_constant(source: Source, offset: int) -> bool:
    """Inside a function or a macro's body. Elsewhere nearly every expression must be constant."""
    scopes = source.scopes_at(offset)
    lead = statement_up_to(scopes, offset)
    start, flat = statement_start(scopes, offset), open_statement(lead)
    opening = flat if start == offset - len(lead) else open_statement(scopes.code[Span(start, start + _LONGEST_LEAD)])
    in_class = [scope.kind for scope in scopes.around(offset)[-1:]] == ["class"]
    is_immediate_operand = b"asm" in lead and re.search(
        rb'"[niI]"\s*\([^"]*\Z', source.text[offset - len(lead) : offset]
    )
    return bool(
        _CONSTANT_OPERAND.search(flat)
        or (_CONSTANT_DECLARATION.match(opening) and not _DEFAULT_ARGUMENT.match(opening))
        or _ARRAY_BOUND.search(flat)
        or (in_class and _BIT_FIELD.match(flat))
        or is_immediate_operand
        or is_template_argument(scopes.code, Span(offset - len(lead), offset))
    )


def is_template_argument(code: Code, lead: Span) -> bool:
    """Whether a list of template arguments is open at the end of `lead`."""
    nearby = Code(code.text, code.start, min(code.end, lead.end + _LONGEST_LEAD))
    for angle in _ANGLE.finditer(code.text, *lead):
        closer = nearby.angle_closer(angle.end() - 1)
        if closer and closer > lead.end and not _compares(nearby, angle.end() - 1, closer):
            return True
    return False


def _compares(code: Code, opener: int, closer: int) -> bool:
    """`a < b && c > d` and `f(a < b, c > d)` have the shape of template arguments too."""
    following = code.after(closer + 1)
    if following.text in _AFTER_A_TEMPLATE_ONLY:
        return False
    before = code[Span(max(code.start, opener - 200), opener)]
    if _STARTS_DECLARATION.search(before):
        return False
    if following.text == b">":  # `a < b >> 1`, unless it closes an outer list
        return code.angle_opener(following.start) is None
    is_spaced = code.text[closer - 1 : closer].isspace() and following.start > closer + 1
    if following.text != b"(":
        return following.text not in (b"*", b"&", b"<", b"[") or is_spaced
    # A function template's name is only ever followed by its arguments.
    as_a_value = re.compile(rb"(?<![\w.>])%s\s*[-+*/,;)=\]]" % re.escape(code.before(opener).text))
    has_logic = re.search(rb"[&|?^,]", outline(code[Span(opener + 1, closer)]))
    return bool(has_logic and (is_spaced or as_a_value.search(code.text, max(0, opener - _LONGEST_LEAD), code.end)))
