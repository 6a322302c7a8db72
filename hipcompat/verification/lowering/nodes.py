"""C++ with everything implicit spelled out. References, members and subscripts have all become pointers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from typing import Literal


@dataclass(frozen=True, order=True)
class Location:
    path: str
    line: int
    column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Unsupported(Exception):
    """The code steps outside the subset of C++ that these nodes can express."""

    def __init__(self, construct: str, location: Location) -> None:
        super().__init__(construct, location)
        self.construct = construct
        self.location = location


@dataclass(frozen=True)
class Type:
    """An enum is its underlying type. A struct, array or vector is an "object": so many bytes."""

    kind: Literal["void", "bool", "signed", "unsigned", "float", "bfloat", "pointer", "object"]
    size: int
    alignment: int
    element: Type | None = None
    """That of a vector."""


VOID = Type("void", 0, 1)
BOOL = Type("bool", 1, 1)
INT = Type("signed", 4, 4)
POINTER = Type("pointer", 8, 8)
ADDRESS = Type("unsigned", 8, 8)
"""The integer that a pointer can be cast to."""


@dataclass(frozen=True)
class Expression:
    type: Type
    location: Location


@dataclass(frozen=True)
class Constant(Expression):
    value: int | float | bytes


@dataclass(frozen=True)
class Aggregate(Expression):
    """An object made of values at offsets. Its other bytes are uninitialised."""

    parts: tuple[tuple[int, Expression], ...]


@dataclass(frozen=True)
class Local(Expression):
    """The address of a parameter or local variable."""

    number: int


@dataclass(frozen=True)
class Static(Expression):
    """The address of a constant that lasts as long as the program."""

    value: Expression


@dataclass(frozen=True)
class Temporary(Expression):
    """The address of a new object."""

    value: Expression


@dataclass(frozen=True)
class Offset(Expression):
    """`pointer + index * stride` in bytes. A known array length is the bound of `index`."""

    pointer: Expression
    index: Expression
    stride: int
    bound: int | None = None


@dataclass(frozen=True)
class Member(Expression):
    """The address that is `offset` bytes into an object."""

    pointer: Expression
    offset: int


@dataclass(frozen=True)
class Load(Expression):
    pointer: Expression


@dataclass(frozen=True)
class Store(Expression):
    """Assigns, and yields the pointer."""

    pointer: Expression
    value: Expression


@dataclass(frozen=True)
class Let(Expression):
    """Yields `body`, in which local `number` holds `value`: the way to use an operand twice."""

    number: int
    value: Expression
    body: Expression


@dataclass(frozen=True)
class Convert(Expression):
    operand: Expression


@dataclass(frozen=True)
class BitCast(Expression):
    operand: Expression


@dataclass(frozen=True)
class Operation(Expression):
    """An operator or a builtin, on operands that are already promoted and converted."""

    operator: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Instruction(Expression):
    """One of PTX's. The first operand of an atomic one is a pointer."""

    opcode: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Choice(Expression):
    """`?:`, `&&` or `||`."""

    condition: Expression
    if_true: Expression
    if_false: Expression


@dataclass(frozen=True)
class Call(Expression):
    function: Function
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Declare:
    number: int
    type: Type
    value: Expression | None
    extends_temporary: bool = False
    """Whether the temporaries in `value` live as long as the variable, as one that is bound to a reference does."""


@dataclass(frozen=True)
class Block:
    statements: tuple[Statement, ...]


@dataclass(frozen=True)
class If:
    condition: Expression
    if_true: Statement
    if_false: Statement


@dataclass(frozen=True)
class Section:
    """The statements of a switch from one run of labels to the next."""

    labels: tuple[int, ...]
    is_default: bool
    body: Block


@dataclass(frozen=True)
class Switch:
    value: Expression
    sections: tuple[Section, ...]


@dataclass(frozen=True)
class Loop:
    condition: Expression
    body: Statement
    step: Statement
    tests_first: bool


@dataclass(frozen=True)
class Jump:
    keyword: Literal["break", "continue"]


@dataclass(frozen=True)
class Return:
    value: Expression | None
    location: Location


Statement = Expression | Declare | Block | If | Switch | Loop | Jump | Return


@dataclass(frozen=True)
class Function:
    name: str
    location: Location
    parameters: tuple[tuple[int, Type], ...]
    """The number and type of the local that takes each argument. A method's first is `this`."""
    result: Type
    body: Statement


def walk(function: Function) -> Iterator[object]:
    """Each node and location of a function and of all that it calls, once."""
    pending: list[object] = [function]
    seen = set()
    while pending:
        if isinstance(node := pending.pop(), tuple):
            pending += node
        elif is_dataclass(node) and id(node) not in seen:
            seen.add(id(node))
            pending += vars(node).values()
            yield node
