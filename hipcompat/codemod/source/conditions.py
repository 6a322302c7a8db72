"""The expressions of `#if`, evaluated when only some macros are known."""

import operator
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from hipcompat.codemod.source.directives import Branch
from hipcompat.patterns import regex


class Node(NamedTuple):
    """`kind` is an operator, `number`, `name`, `defined`, or `opaque` for a call or what cannot be parsed."""

    kind: str
    operands: tuple["Node", ...] = ()
    name: bytes = b""
    number: int = 0


# Gives a `name`, `defined` or `opaque` node's value, or None where builds differ.
Lookup = Callable[[Node], int | None]

_TOKEN = regex(rb"\d[\w']*|\w+|&&|\|\||[<>=!]=|<<|>>|\S")
_LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {name: level for level, names in enumerate(_LEVELS, 1) for name in names.split()}
_SPELLED = {b"and": b"&&", b"or": b"||", b"not": b"!", b"true": b"1", b"false": b"0"}
_ARITHMETIC: dict[str, Callable[..., int]] = {
    "|": operator.or_, "^": operator.xor, "&": operator.and_, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
    "<<": lambda value, bits: value << (bits & 63), ">>": lambda value, bits: value >> (bits & 63),
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv, "%": operator.mod,
    "!": operator.not_, "negate": operator.neg, "~": operator.invert,
}  # fmt: skip
_LONGEST = 600


@cache
def parse_condition(text: bytes) -> Node:
    tokens = [_SPELLED.get(token, token) for token in reversed(_TOKEN.findall(text))]
    if len(tokens) > _LONGEST:
        return Node("opaque")
    try:
        node = _expression(tokens, 0)
    except (IndexError, ValueError, RecursionError):
        return Node("opaque")
    return Node("opaque") if tokens else node


def _expression(tokens: list[bytes], floor: int) -> Node:
    node = _operand(tokens)
    while tokens and _PRECEDENCE.get(name := tokens[-1].decode("latin-1"), 0) > floor:
        tokens.pop()
        node = Node(name, (node, _expression(tokens, _PRECEDENCE[name])))
    return node


def _operand(tokens: list[bytes]) -> Node:
    token = tokens.pop()
    if token in (b"!", b"~", b"-"):
        return Node("negate" if token == b"-" else token.decode(), (_operand(tokens),))
    if token == b"(":
        node = _expression(tokens, 0)
        if tokens.pop() != b")":
            raise ValueError("unbalanced")
        return node
    if token == b"defined":
        return Node("defined", name=_operand(tokens).name)
    if token[:1].isdigit():
        digits = token.replace(b"'", b"").rstrip(b"uUlL")
        return Node("number", number=int(digits, 8 if re.match(rb"0\d", digits) else 0))
    if tokens[-1:] != [b"("]:
        return Node("name", name=token)
    tokens.pop()
    arguments: list[list[bytes]] = [[]]
    depth = 1
    while depth := depth + (tokens[-1] == b"(") - (tokens[-1] == b")"):
        if depth == 1 and tokens[-1] == b",":
            tokens.pop()
            arguments.append([])
        else:
            arguments[-1].append(tokens.pop())
    tokens.pop()
    return Node("opaque", tuple(parse_condition(b" ".join(argument)) for argument in arguments), token)


def evaluate(node: Node, lookup: Lookup) -> int | None:
    if node.kind == "number":
        return node.number
    if node.kind in ("name", "defined", "opaque"):
        return lookup(node)
    values = [evaluate(operand, lookup) for operand in node.operands]
    if node.kind == "&&":
        return 0 if 0 in values else None if None in values else 1
    if node.kind == "||":
        return 1 if any(values) else None if None in values else 0
    if None in values or (node.kind in "/%" and values[1] == 0):
        return None
    return int(_ARITHMETIC[node.kind](*values))


def is_taken(branch: Branch, lookup: Lookup) -> int | None:
    """1 or 0 if what `lookup` knows settles it, given that the chain is reached."""
    *earlier, own = (evaluate(parse_condition(each.directive.condition), lookup) for each in [*branch.earlier, branch])
    return 0 if own == 0 or any(earlier) else None if own is None or None in earlier else 1


def assuming(values: Mapping[bytes, int]) -> Lookup:
    """Knows these macros alone. 0 stands for one that is not defined."""
    return lambda leaf: values.get(leaf.name)
