"""Where an expression starts and ends. Clang's own extents are wrong around macros, so this goes by tokens.

C++ cannot be parsed without types, so a few shapes are guessed. A wrong guess makes the probe around the
expression a syntax error, and the site unresolved.
"""

import re

from hipcompat.codemod.source.code import CLOSERS, OPENERS, Code, Span, Token
from hipcompat.patterns import regex

_STATEMENT_HEADS = frozenset(b"if while for switch constexpr catch _Pragma __pragma __attribute__".split())
_NEVER_CALLED = _STATEMENT_HEADS | set(
    b"return else do case throw co_return co_yield co_await sizeof delete new and or not xor bitand bitor compl"
    b" try using typename __extension__".split()
)
_TYPE_NAME = regex(rb"\s*(?:decltype\s*\(.*\)|[A-Za-z_:][\w\s:#]*+(?:<.*>[\w\s:]*+)?)(?:[\s*&]|const\b)*", re.DOTALL)
_PREFIX_OPERATORS = frozenset(b"+ - * & ! ~ ++ -- sizeof alignof not compl typename".split())
_NUMBER = regex(rb"\.?\d(?:[eEpP][+-]|[\w.'])*")
_LITERAL = regex(rb"""\w*(?:"[^"]*"|'[^']*')""")
_OPERATOR_CALL = regex(rb"operator(?<!\woperator)\s*[-+*/%^&|~!=<>]+\s*$")
_LONGEST_CHAIN = 64
CASTS = (b"static_cast", b"const_cast", b"reinterpret_cast", b"dynamic_cast")


def postfix_start(code: Code, end: int) -> int | None:
    """The start of the postfix expression, or qualified name, that ends at `end`: all of `a::b<c>(d)[e].f`."""
    token = code.before(end)
    for _ in range(_LONGEST_CHAIN):
        if token.text in (b"++", b"--"):
            token = code.before(token.start)
        elif token.text in CLOSERS:
            opener = code.opener(token.start)
            if opener is None:
                return None
            previous = _operator_keyword(code, opener) or code.before(opener)
            if not _continues(code, previous, token.text):
                return None if token.text == b"}" else opener
            token = previous
        elif token.text == b">":
            opener = code.angle_opener(token.start)
            if opener is None:
                return None
            token = code.before(opener)
        elif token.is_name and token.text not in _NEVER_CALLED:
            joint = code.before(token.start)
            if joint.text == b"template":
                joint = code.before(joint.start)
            if joint.text not in (b".", b"->", b"::", b"##"):
                return joint.start if joint.text == b"typename" else token.start
            token = code.before(joint.start)
            if joint.text == b"::" and not _qualifies(code, token):
                return joint.start
        else:
            return None
    return None


def _operator_keyword(code: Code, opener: int) -> Token | None:
    """The `operator` of `a.operator+=(b)`, which stands for the whole name."""
    found = _OPERATOR_CALL.search(code.text, max(code.start, opener - 16), opener)
    return code.after(found.start()) if found else None


def _continues(code: Code, previous: Token, closer: bytes) -> bool:
    """Whether the brackets after `previous` are a call, subscript or initialiser of what ends there."""
    if previous.is_name:
        return previous.text not in _NEVER_CALLED
    if previous.text == b">":
        return _closes_template_arguments(code, previous)
    if previous.text not in CLOSERS:
        return closer == b"]" and previous.text in (b"++", b"--")
    opener = code.opener(previous.start)
    if opener is None:
        return False
    head = code.before(opener)
    if previous.text == b"]":
        return code.after(opener + 1).text != b"["  # not an attribute
    if previous.text == b"}":
        # A temporary or a lambda goes on; a block has ended.
        start = postfix_start(code, previous.end) if b";" not in code.text[opener : previous.start] else None
        return start is not None or _is_lambda_body(code, opener)
    is_set_apart = closer == b")" and code.text[previous.end : previous.end + 1].isspace()
    if head.text in _STATEMENT_HEADS or (is_set_apart and head.text.isupper()):  # FOR_EACH(i) (*p).x = 0;
        return False
    return closer != b")" or _continues(code, head, b")") or not is_type_name(code[Span(opener + 1, previous.start)])


def _is_lambda_body(code: Code, opener: int) -> bool:
    head = code.before(opener)
    if head.text == b")":
        head = code.before(code.opener(head.start) or code.start)
    return head.text == b"]" and code.before(head.start).text != b"]"


def _closes_template_arguments(code: Code, angle: Token) -> bool:
    opener = code.angle_opener(angle.start)
    if opener is None or not (name := code.before(opener)).is_name:
        return False
    spaced = code.text[angle.start - 1 : angle.start].isspace() and code.text[angle.end : angle.end + 1].isspace()
    return name.text in CASTS or not spaced


def _qualifies(code: Code, token: Token) -> bool:
    if token.text == b")":
        return code.before(code.opener(token.start) or code.start).text == b"decltype"
    if token.text == b">":
        return _closes_template_arguments(code, token)
    return token.is_name and token.text not in _NEVER_CALLED and token.text not in (b"const", b"volatile", b"static")


def name_end(code: Code, token: Token) -> int:
    """The end of the qualified name, template arguments and all, that starts with `token`."""
    end, needs_name = token.start, True
    while token.text in (b"::", b"##") or (needs_name and token.is_name):
        end, needs_name = token.end, not token.is_name or token.text in (b"typename", b"template")
        following = code.after(end)
        if following.text == b"<" or (token.text, following.text) == (b"decltype", b"("):
            closer = (code.angle_closer if following.text == b"<" else code.closer)(following.start)
            end = end if closer is None else closer + 1
        token = code.after(end)
    return end


def is_member_or_qualified(code: Code, offset: int) -> bool:
    """As in `a.name`, `a->name` and `a::name`, but not `::name`."""
    previous = code.before(offset)
    if previous.text != b"::":
        return previous.text in (b".", b"->", b"##")
    return _qualifies(code, code.before(previous.start))


def may_be_declared(code: Code, offset: int) -> bool:
    """False where the name at `offset` can only be a use of something."""
    previous, following = code.before(offset), code.after(code.after(offset).end)
    if previous.is_name:
        return previous.text not in _NEVER_CALLED or previous.text in (b"using", b"typename", b"constexpr")
    return previous.text in (b"*", b"&", b"&&", b">") or (
        previous.text in (b",", b"{", b"[") and following.text != b"("
    )


def is_type_name(text: bytes) -> bool:
    return bool(_TYPE_NAME.fullmatch(text))


def type_declaration(name: bytes) -> re.Pattern[bytes]:
    return re.compile(
        rb"(?:struct|class|union|enum|typename|using)\s+%(name)s\b|typedef\b[^;{]*\b%(name)s\s*;"
        % {b"name": re.escape(name)}
    )


def is_postfix(code: Code, span: Span) -> bool:
    return postfix_start(Code(code.text, *span), span.end) == code.after(span.start).start


def is_call(code: Code, opener: int) -> bool:
    """Whether the parenthesis at `opener` belongs to a call, a declarator or a statement, and so is no cast."""
    previous = code.before(opener)
    return previous.text in _STATEMENT_HEADS or previous.text == b"sizeof" or _continues(code, previous, b")")


def unary_end(code: Code, start: int) -> int | None:
    """The end of what a cast before `start` applies to: all of `-(int)a[i].b`."""
    token = code.after(start)
    while token.text in _PREFIX_OPERATORS:
        token = code.after(token.end)
    if literal := _LITERAL.match(code.text, token.start, code.end) or _NUMBER.match(code.text, token.start, code.end):
        return _postfix_end(code, literal.end(), named=False)
    if token.is_name or token.text == b"::":
        return _postfix_end(code, token.end if token.is_name else token.start, named=True)
    closer = code.closer(token.start) if token.text in (b"(", b"[") else None
    if closer is None:
        return None
    inside, following = code[Span(token.end, closer)], code.after(closer + 1)
    if token.text == b"(" and is_type_name(inside) and code.before(token.start).text not in (b"sizeof", b"alignof"):
        if following.text in (b"+", b"-", b"*", b"&"):
            # `(a) - b` subtracts and `(int) - b` casts. Only a built-in type, or this file's own, settles it here.
            is_cast = re.search(rb"\b(?:char|short|int|long|float|double|unsigned|u?int\d+_t|size_t)\b|\*", inside)
            is_cast = is_cast or type_declaration(inside.strip()).search(code.text)
        else:
            is_cast = re.match(rb"[\w(!~']|::|\.\d", code.text[following.start : following.start + 2])
        if is_cast:
            return unary_end(code, closer + 1)
    return _postfix_end(code, closer + 1, named=False)


def _postfix_end(code: Code, end: int, named: bool) -> int | None:
    while True:
        token = code.after(end)
        if token.text in OPENERS:
            closer = code.closer(token.start)
            if closer is None:
                return None
            end, named = closer + 1, False
        elif token.text in (b".", b"->", b"::", b"##"):
            member = code.after(token.end)
            end, named = (code.after(member.end) if member.text == b"template" else member).end, True
        elif token.text in (b"++", b"--"):
            end, named = token.end, False
        elif named and token.text == b"<" and (closer := _template_arguments_end(code, token)):
            end, named = closer, False
        else:
            return end


def _template_arguments_end(code: Code, angle: Token) -> int | None:
    closer = code.angle_closer(angle.start)
    if closer is None:
        return None
    following = code.after(closer + 1)
    ends_operand = not following.text or following.text in CLOSERS or following.text in (b";", b",", b"::", b"{")
    spaced = code.text[angle.start - 1 : angle.start].isspace() and code.text[angle.end : angle.end + 1].isspace()
    return closer + 1 if ends_operand or not spaced else None


def operands(code: Code, opener: int) -> list[Span]:
    """Like `Code.arguments`, but as the compiler splits them: a comma inside `<...>` does not count."""
    merged: list[Span] = []
    inside_until = 0
    for span in code.arguments(opener):
        if span.start < inside_until:
            merged[-1] = Span(merged[-1].start, span.end)
        else:
            merged.append(span)
        for angle in re.finditer(rb"\w<(?![<=])", code[span]):
            inside_until = max(inside_until, code.angle_closer(span.start + angle.end() - 1) or 0)
    return merged
