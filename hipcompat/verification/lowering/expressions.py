"""Expressions. libclang does not say whether one is an lvalue, so its user asks for its `value` or its `address`."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from clang import cindex
from clang.cindex import Cursor, TypeKind

from hipcompat.verification.evaluator.arithmetic import OPERATORS
from hipcompat.verification.lowering import cursors
from hipcompat.verification.lowering.cursors import (
    REFERENCES,
    VECTORS,
    is_a,
    kind,
    locate,
    operands,
    plain_type,
    type_of,
    unsupported,
)
from hipcompat.verification.lowering.nodes import (
    ADDRESS,
    BOOL,
    INT,
    POINTER,
    VOID,
    Aggregate,
    BitCast,
    Call,
    Choice,
    Constant,
    Convert,
    Expression,
    Function,
    Instruction,
    Let,
    Load,
    Local,
    Location,
    Member,
    Offset,
    Operation,
    Static,
    Store,
    Temporary,
    Type,
)

THIS = 0
"""The number of a method's `this` among its locals."""

_LITERALS = {"INTEGER_LITERAL", "FLOATING_LITERAL", "CHARACTER_LITERAL", "CXX_BOOL_LITERAL_EXPR", "CXX_UNARY_EXPR"}
_COMPARE_EXCHANGE = "__hip_atomic_compare_exchange_strong"
_CASTS = {
    *("CSTYLE_CAST_EXPR", "CXX_FUNCTIONAL_CAST_EXPR", "CXX_STATIC_CAST_EXPR"),
    *("CXX_REINTERPRET_CAST_EXPR", "CXX_CONST_CAST_EXPR"),
}


def converted(value: Expression, to: Type) -> Expression:
    return value if value.type == to else Convert(to, value.location, value)


def zero(of: Type, location: Location) -> Constant:
    return Constant(of, location, bytes(of.size) if of.kind == "object" else 0)


def literal(cursor: Cursor) -> Constant:
    own, value = plain_type(type_of(cursor), cursor), cursors.constant(cursor)
    return Constant(own, locate(cursor), value % 2 ** (8 * own.size) if own.kind == "unsigned" else value)


def operation(of: Type, cursor: Cursor, operator: str, *values: Expression) -> Operation:
    elements = [value.type.element for value in values if value.type.kind == "object"]
    is_on_floats = operator in "+-*/" and all(each and each.kind == "float" for each in elements)
    takes_them = not elements or is_on_floats or (operator.startswith("__builtin") and all(elements))
    if operator not in OPERATORS or not takes_them:
        raise unsupported(cursor, f"this use of `{operator}`")
    return Operation(of, locate(cursor), operator, values)


def this_pointer(location: Location) -> Expression:
    return Load(POINTER, location, Local(POINTER, location, THIS))


def member_address(owner: Expression, member: Cursor, location: Location) -> Expression:
    return Member(POINTER, location, owner, cursors.field_offset(member))


@dataclass
class Expressions:
    """Lowers the expressions of one function."""

    function: Callable[[Cursor], Function]
    static: Callable[[Cursor], Static]
    locals: dict[object, int] = field(default_factory=dict)

    def declare(self, key: object) -> int:
        return self.locals.setdefault(key, len(self.locals))

    def value(self, cursor: Cursor) -> Expression:
        if (place := self._place(cursor)) is not None:
            cursors.require_plain_class(type_of(cursor), cursor)
            return Load(plain_type(type_of(cursor), cursor), locate(cursor), place)
        return self._compute(cursor)

    def address(self, cursor: Cursor) -> Expression:
        return self._place(cursor) or Temporary(POINTER, locate(cursor), self._compute(cursor))

    def effect(self, cursor: Cursor) -> Expression:
        """An expression whose result is dropped, so that an lvalue is not read."""
        return self._place(cursor) or self._compute(cursor)

    def initial(self, cxx_type: cindex.Type, cursor: Cursor) -> Expression:
        """What a variable, parameter, member or result of this type gets from `cursor`."""
        return self.address(cursor) if is_a(cxx_type, *REFERENCES) else self._convert(cxx_type, cursor)

    def default(self, cxx_type: cindex.Type, user: Cursor, zeroed: bool) -> Expression:
        """An object that no initialiser is given for: its members' own, over zeros or over nothing."""
        own, at = plain_type(cxx_type, user), locate(user)
        parts: list[tuple[int, Expression]] = [(0, zero(own, at))] if zeroed else []
        cxx_type = cxx_type.get_canonical()
        if is_a(cxx_type, TypeKind.CONSTANTARRAY):
            element = self.default(cursors.element_of(cxx_type), user, zeroed)
            parts = [(index * element.type.size, element) for index in range(cxx_type.element_count)]
        elif is_a(cxx_type, TypeKind.RECORD):
            cursors.require_plain_class(cxx_type, user)
            members = cursors.members(cxx_type.get_declaration())
            constructors = [member for member in members if member.is_default_constructor()]
            if constructors and not any(each.is_default_method() for each in constructors):
                raise unsupported(user, "a member or element that its default constructor initialises")
            if zeroed and cursors.has_base(cxx_type):
                raise unsupported(user, "the default initialisation of a base class")
            for member in cursors.fields(cxx_type):
                parts.append((cursors.field_offset(member), self.member_default(member, zeroed)))
        return Aggregate(Type("object", own.size, own.alignment), at, tuple(parts))

    def member_default(self, member: Cursor, zeroed: bool) -> Expression:
        written = cursors.default_value(member)
        return self.initial(member.type, written) if written else self.default(member.type, member, zeroed)

    def _place(self, cursor: Cursor) -> Expression | None:
        """The address of an lvalue, or None for any other expression."""
        match kind(cursor):
            case "PAREN_EXPR":
                return self._place(operands(cursor)[0])
            case "DECL_REF_EXPR" | "MEMBER_REF_EXPR":
                return self._named(cursor)
            case "STRING_LITERAL" if cursor.spelling.startswith('"'):
                own, at = plain_type(type_of(cursor), cursor), locate(cursor)
                text = ast.literal_eval("b" + cursor.spelling)  # libclang escapes it the way that Python does.
                return Static(POINTER, at, Constant(own, at, text.ljust(own.size, b"\0")))
            case "ARRAY_SUBSCRIPT_EXPR":
                return self._element(cursor)
            case "UNARY_OPERATOR" if cursors.operator(cursor) == "*":
                return self.value(operands(cursor)[0])
            case "UNARY_OPERATOR" if cursors.operator(cursor) in ("++x", "--x"):
                return self._update(cursor, cursors.operator(cursor)[0], Constant(INT, locate(cursor), 1))
            case "COMPOUND_ASSIGNMENT_OPERATOR":
                return self._update(cursor, cursors.operator(cursor)[:-1], self.value(operands(cursor)[1]))
            case "BINARY_OPERATOR" if cursors.operator(cursor) == "=":
                target, source = operands(cursor)
                return Store(POINTER, locate(cursor), self.address(target), self.value(source))
            case "BINARY_OPERATOR" if cursors.operator(cursor) == ",":
                first, last = operands(cursor)
                place = self._place(last)
                return place and Operation(POINTER, locate(cursor), ",", (self.effect(first), place))
            case "CONDITIONAL_OPERATOR":
                condition, *arms = operands(cursor)
                one, other = map(self._place, arms)
                return one and other and Choice(POINTER, locate(cursor), self.value(condition), one, other)
            case "CALL_EXPR" if cursor.referenced and is_a(cursor.referenced.result_type, *REFERENCES):
                return self._call(cursor)
            case name if name in _CASTS:
                return self._cast_place(cursor)
        inner = cursors.implicit_operand(cursor)
        return inner and self._converted_place(cursor, inner)

    def _converted_place(self, cursor: Cursor, inner: Cursor) -> Expression | None:
        """An implicit conversion that goes to a base class or adds a qualifier keeps the address. Others read."""
        own = type_of(cursor)
        if is_a(own, TypeKind.RECORD) and not cursors.same_class(own, type_of(inner)):
            cursors.require_plain_class(type_of(inner), inner)
            return self.address(inner)
        keeps_place = cursors.is_qualified(own) or is_a(own, TypeKind.RECORD)
        if keeps_place and plain_type(own, cursor) == plain_type(type_of(inner), inner):
            return self._place(inner)
        return None

    def _cast_place(self, cursor: Cursor) -> Expression | None:
        """A cast of a bare lvalue is to a reference: one to a value reads it through an implicit conversion."""
        inner = operands(cursor)[-1]
        if is_a(type_of(cursor), TypeKind.VOID):
            return None
        cursors.require_plain_class(type_of(inner), inner)
        if kind(cursor) == "CXX_REINTERPRET_CAST_EXPR" and is_a(type_of(inner), TypeKind.RECORD):
            return self.address(inner)  # An object can be reinterpreted only as a reference, a temporary too.
        return self._place(inner)

    def _named(self, cursor: Cursor) -> Expression | None:
        declaration, at = cursor.referenced, locate(cursor)
        if declaration is None or kind(declaration) not in ("FIELD_DECL", "VAR_DECL", "PARM_DECL"):
            return None
        if kind(declaration) == "FIELD_DECL":
            return member_address(self._owner(cursor), declaration, at)
        number = self.locals.get(cursors.identity(declaration))
        slot = self.static(declaration) if number is None else Local(POINTER, at, number)
        return Load(POINTER, at, slot) if is_a(declaration.type, *REFERENCES) else slot

    def _owner(self, member: Cursor) -> Expression:
        """The address of the object before a `.` or `->`."""
        for owner in operands(member):
            return self.value(owner) if is_a(type_of(owner), TypeKind.POINTER) else self.address(owner)
        return self._this(member)

    def _this(self, cursor: Cursor) -> Expression:
        if "this" not in self.locals:
            raise unsupported(cursor, "`this` outside a method")
        return this_pointer(locate(cursor))

    def _element(self, cursor: Cursor) -> Expression:
        base, index = operands(cursor)
        array = cursors.implicit_operand(base) or base
        at, stride = locate(cursor), plain_type(type_of(cursor), cursor).size
        if is_a(type_of(array), TypeKind.CONSTANTARRAY, *VECTORS):
            bound = type_of(array).get_canonical().element_count
            return Offset(POINTER, at, self.address(array), self.value(index), stride, bound)
        if not is_a(type_of(base), TypeKind.POINTER):
            raise unsupported(cursor, "a subscript with the index first")
        return Offset(POINTER, at, self.value(base), self.value(index), stride)

    def _update(self, cursor: Cursor, operator: str, operand: Expression, yields_old: bool = False) -> Expression:
        """`x op= operand`, which names `x` once."""
        target = operands(cursor)[0]
        own, at = plain_type(type_of(target), cursor), locate(cursor)
        address, old = self.declare(object()), self.declare(object())
        pointer, before = Load(POINTER, at, Local(POINTER, at, address)), Load(own, at, Local(POINTER, at, old))
        if own == POINTER:
            after = self._step(target, before, operator, operand)
        else:
            promoted = INT if own.size < INT.size else own
            if kind(cursor) == "UNARY_OPERATOR":
                operand = converted(operand, promoted)
            # The compiler has converted the operand to the common type, except in a shift.
            common = promoted if operator in ("<<", ">>") else operand.type
            after = converted(operation(common, cursor, operator, converted(before, common), operand), own)
        body: Expression = Store(POINTER, at, pointer, after)
        if yields_old:
            body = Operation(own, at, ",", (body, before))
        body = Let(body.type, at, old, Load(own, at, pointer), body)
        return Let(body.type, at, address, self.address(target), body)

    @staticmethod
    def _step(pointer: Cursor, start: Expression, operator: str, count: Expression) -> Expression:
        stride = plain_type(type_of(pointer).get_canonical().get_pointee(), pointer).size
        return Offset(POINTER, locate(pointer), start, count, stride if operator == "+" else -stride)

    def _compute(self, cursor: Cursor) -> Expression:
        """The value of an expression that is not an lvalue."""
        if inner := cursors.implicit_operand(cursor):
            return self._convert(type_of(cursor), inner)
        own, at, parts = plain_type(type_of(cursor), cursor), locate(cursor), operands(cursor)
        match kind(cursor):
            case "PAREN_EXPR":
                return self.value(parts[0])
            case name if name in _LITERALS or name == "DECL_REF_EXPR":  # An enumerator or a template argument.
                return literal(cursor)
            case "CXX_NULL_PTR_LITERAL_EXPR":
                return zero(own, at)
            case "CXX_THIS_EXPR":
                return self._this(cursor)
            case "UNARY_OPERATOR":
                return self._unary(cursor, own, parts[0])
            case "BINARY_OPERATOR":
                return self._binary(cursor, own, *parts)
            case "CONDITIONAL_OPERATOR" if is_a(type_of(parts[0]), TypeKind.BOOL):
                return Choice(own, at, *map(self.value, parts))
            case "CALL_EXPR":
                return self._call(cursor)
            case "INIT_LIST_EXPR":
                return self._list(cursor, own, parts)
            case "BIT_CAST_EXPR":
                return BitCast(own, at, self.value(parts[-1]))
            case name if name in _CASTS:
                return self._convert(type_of(cursor), parts[-1])
            case "UNEXPOSED_EXPR" if len(parts) > 2 and next(cursor.get_tokens()).spelling == _COMPARE_EXCHANGE:
                return self._compare_exchange(cursor, parts)
            case "UNEXPOSED_EXPR" if not parts:  # A type trait, or `int()`.
                return Convert(own, at, zero(INT, at)) if own == VOID else literal(cursor)
        raise unsupported(cursor)

    def _compare_exchange(self, cursor: Cursor, parts: Sequence[Cursor]) -> Expression:
        """As a statement, with no other thread. libclang does not list the operands in the order of the call."""
        word, expected, desired = map(self.value, sorted(parts, key=lambda part: part.extent.start.offset)[:3])
        of, at = desired.type, locate(cursor)
        held = Instruction(of, at, f"atom.cas.b{8 * of.size}", (word, Load(of, at, expected), desired))
        return Convert(VOID, at, Store(POINTER, at, expected, held))

    def _convert(self, cxx_type: cindex.Type, inner: Cursor) -> Expression:
        own = plain_type(cxx_type, inner)
        if own.kind == "void":
            return Convert(own, locate(inner), self.effect(inner))
        if own == POINTER and is_a(type_of(inner), TypeKind.CONSTANTARRAY):
            return self.address(inner)
        value = self.value(inner)
        # Which values an unscoped enum may hold depends on how it was declared, and libclang does not tell.
        if is_a(cxx_type, TypeKind.RECORD, TypeKind.ENUM) and not cursors.declaration_of(cxx_type).is_scoped_enum():
            is_modelled = cursors.same_class(cxx_type, type_of(inner))
        else:
            is_arithmetic = {own.kind, value.type.kind}.isdisjoint({"object", "pointer", "void"})
            is_modelled = (
                is_arithmetic or own == value.type or (value.type, own) in ((POINTER, BOOL), (POINTER, ADDRESS))
            )
        if not is_modelled or value.type.kind == "bfloat" != own.kind:
            raise unsupported(inner, f"a conversion from {type_of(inner).spelling} to {cxx_type.spelling}")
        return converted(value, own)

    def _unary(self, cursor: Cursor, own: Type, operand: Cursor) -> Expression:
        match operator := cursors.operator(cursor):
            case "&":
                return self.address(operand)
            case "+" | "__extension__":
                return self.value(operand)
            case "x++" | "x--":
                return self._update(cursor, operator[1], Constant(INT, locate(cursor), 1), yields_old=True)
        return operation(own, cursor, operator, self.value(operand))

    def _binary(self, cursor: Cursor, own: Type, left: Cursor, right: Cursor) -> Expression:
        operator, at = cursors.operator(cursor), locate(cursor)
        if operator == ",":
            return Operation(own, at, ",", (self.effect(left), self.value(right)))
        a, b = self.value(left), self.value(right)
        if operator == "&&" and own == BOOL:
            return Choice(own, at, a, b, Constant(BOOL, at, False))
        if operator == "||" and own == BOOL:
            return Choice(own, at, a, Constant(BOOL, at, True), b)
        if own == POINTER:
            return self._step(left, a, operator, b) if a.type == POINTER else self._step(right, b, operator, a)
        if a.type == POINTER and operator not in ("==", "!="):
            raise unsupported(cursor, f"`{operator}` on two pointers")
        return operation(own, cursor, operator, a, b)

    def _list(self, cursor: Cursor, own: Type, items: Sequence[Cursor]) -> Expression:
        cxx_type, at = type_of(cursor).get_canonical(), locate(cursor)
        if own.kind != "object":
            return self._convert(cxx_type, items[0]) if items else zero(own, at)
        if is_a(cxx_type, TypeKind.RECORD):
            cursors.require_plain_class(cxx_type, cursor)
            members = list(cursors.fields(cxx_type))
            if kind(cxx_type.get_declaration()) == "UNION_DECL":
                members = members[:1]
            slots = [(cursors.field_offset(member), member.type) for member in members]
            rest = [self.member_default(member, zeroed=True) for member in members[len(items) :]]
        else:
            element = cursors.element_of(cxx_type)
            slots = [(index * element.get_size(), element) for index in range(cxx_type.element_count)]
            rest = [self.default(element, cursor, zeroed=True)] * (len(slots) - len(items))
        given = [self.initial(slot, item) for (_, slot), item in zip(slots, items, strict=False)]
        return Aggregate(own, at, tuple(zip((offset for offset, _ in slots), given + rest, strict=True)))

    def _call(self, cursor: Cursor) -> Expression:
        callee, at, given = cursors.callee(cursor), locate(cursor), list(cursor.get_arguments())
        if callee is None and len(given) == 1:  # libclang names no constructor for a copy that may be elided.
            return self.value(given[0])
        if callee is None or kind(callee) not in ("FUNCTION_DECL", "CXX_METHOD", "CONSTRUCTOR", "CONVERSION_FUNCTION"):
            raise unsupported(cursor, "a call through a pointer")
        if callee.spelling.startswith("__builtin_"):
            return operation(plain_type(type_of(cursor), cursor), cursor, callee.spelling, *map(self.value, given))
        if callee.is_default_method():
            return self._defaulted(cursor, given)
        parameters = list(callee.get_arguments())
        arguments = []
        if kind(callee) in ("CXX_METHOD", "CONVERSION_FUNCTION") and not callee.is_static_method():
            is_operator = len(given) > len(parameters)
            arguments.append(self.address(given.pop(0)) if is_operator else self._owner(operands(cursor)[0]))
        if len(given) != len(parameters):
            raise unsupported(cursor, "a call with `...`")
        for parameter, argument in zip(parameters, given, strict=True):
            is_left_out = not argument.extent.start.file
            arguments.append(
                self.initial(parameter.type, cursors.default_value(parameter) if is_left_out else argument)
            )
        function = self.function(callee)
        return Call(function.result, at, function, tuple(arguments))

    def _defaulted(self, cursor: Cursor, given: Sequence[Cursor]) -> Expression:
        """A call of a constructor or assignment that the compiler wrote."""
        match given:
            case [target, source]:
                return Store(POINTER, locate(cursor), self.address(target), self.value(source))
            case [source] if kind(cursor.referenced) == "CONSTRUCTOR":
                return self.value(source)
            case []:
                # `T()` and `T{}` start from zeros. `T name;` does not, and is all one token.
                return self.default(type_of(cursor), cursor, zeroed=len(list(cursor.get_tokens())) > 1)
        raise unsupported(cursor)
