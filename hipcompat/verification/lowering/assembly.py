"""Inline assembly: an empty statement that hides a value, or PTX."""

import ast
import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from clang.cindex import Cursor

from hipcompat.verification.hardware import ptx
from hipcompat.verification.lowering.cursors import locate, operands, plain_type, type_of, unsupported
from hipcompat.verification.lowering.expressions import Expressions
from hipcompat.verification.lowering.nodes import BOOL, INT, POINTER, Constant, Expression, Instruction, Store

_STATEMENT = re.compile(r"(?P<opcode>[\w.]+) +(?P<target>%\d|\w+) *,(?P<sources>.*)")
_PREDICATE = re.compile(r"\.reg +\.pred +(\w+)")


def lower_assembly(cursor: Cursor, expressions: Expressions) -> Iterator[Expression]:
    """A store for each instruction that writes an output."""
    text, constraints = _parts(cursor)
    given = operands(cursor)
    if not text.strip():
        if not constraints or any(each.startswith("=") for each in constraints):
            raise unsupported(cursor, "an empty asm that does more than hide a value")
        return
    registers: dict[str, Expression] = {
        f"%{number}": expressions.value(operand)
        for number, (constraint, operand) in enumerate(zip(constraints, given, strict=True))
        if not constraint.startswith("=")
    }
    outputs = {f"%{number}": given[number] for number, each in enumerate(constraints) if each[0] in "=+"}
    predicates = _PREDICATE.findall(text)
    for statement in filter(None, map(str.strip, re.split("[;{}]", _PREDICATE.sub("", text)))):
        found = _STATEMENT.fullmatch(statement)
        if not found or not ptx.model_of(found["opcode"]) or found["target"] not in (*outputs, *predicates):
            raise unsupported(cursor, f"the instruction `{statement}`")
        sources = []
        for name in (each.strip(" []") for each in found["sources"].split(",")):
            if name not in registers and not name.isdigit():
                raise unsupported(cursor, f"the operand `{name}` of `{statement}`")
            sources.append(registers.get(name) or Constant(INT, locate(cursor), int(name)))
        output = outputs.get(found["target"])
        of = plain_type(type_of(output), output) if output else BOOL
        result = Instruction(of, locate(cursor), found["opcode"], tuple(sources))
        if output:
            yield Store(POINTER, locate(cursor), expressions.address(output), result)
        else:
            registers[found["target"]] = result


def _parts(cursor: Cursor) -> tuple[str, list[str]]:
    """The text, and the constraint of each operand."""
    tokens = [token.spelling for token in cursor.get_tokens()]
    runs = [list(run) for _, run in groupby(tokens, lambda token: token.startswith('"'))]
    strings = [
        ("".join(map(ast.literal_eval, run)), following[0])
        for run, following in pairwise(runs)
        if run[0].startswith('"')
    ]
    if not strings:
        raise unsupported(cursor, "an asm that a macro writes")
    return strings[0][0], [text for text, following in strings[1:] if following == "("]
