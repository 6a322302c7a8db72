"""Functions, their statements, and the constants that they read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from clang.cindex import Cursor, TypeKind

from hipcompat.verification.lowering import cursors
from hipcompat.verification.lowering.assembly import lower_assembly
from hipcompat.verification.lowering.cursors import children, is_a, kind, library, locate, plain_type, unsupported
from hipcompat.verification.lowering.expressions import THIS, Expressions, member_address, this_pointer
from hipcompat.verification.lowering.nodes import (
    POINTER,
    Aggregate,
    Block,
    Call,
    Declare,
    Function,
    If,
    Jump,
    Load,
    Location,
    Loop,
    Return,
    Section,
    Statement,
    Static,
    Store,
    Switch,
    Temporary,
)

_NOTHING = Block(())
_LABELS = ("CASE_STMT", "DEFAULT_STMT")


@dataclass
class Program:
    """Lowers each function and constant of a translation unit once, when it is first used."""

    _functions: dict[int, Function] = field(default_factory=dict)
    _statics: dict[int, Static] = field(default_factory=dict)
    _unfinished: set[int] = field(default_factory=set)

    def function(self, declaration: Cursor) -> Function:
        definition = declaration.get_definition()
        if definition is None:
            raise unsupported(declaration, f"a call of {declaration.spelling}, which has no body")
        key = cursors.identity(definition)
        if key in self._unfinished:
            raise unsupported(definition, "recursion")
        if key not in self._functions:
            self._unfinished.add(key)
            try:
                self._functions[key] = _Body(definition, Expressions(self.function, self.static)).lower()
            finally:
                self._unfinished.remove(key)
        return self._functions[key]

    def lowered(self) -> frozenset[Location]:
        return frozenset(function.location for function in self._functions.values())

    def static(self, variable: Cursor) -> Static:
        key = cursors.identity(variable)
        if key not in self._statics:
            declarations = (variable, variable.get_definition() or variable, variable.canonical)
            written = next(filter(None, map(_initialiser, declarations)), None)
            # The evaluator refuses a write to any global, so one in a namespace keeps its first value too.
            is_fixed = (
                variable.type.get_canonical().is_const_qualified() or kind(variable.semantic_parent) == "NAMESPACE"
            )
            if written is None or not is_fixed:
                raise unsupported(variable, f"the global {variable.spelling}, which is not a constant")
            value = Expressions(self.function, self.static).initial(variable.type, written)
            self._statics[key] = Static(POINTER, locate(variable), value)
        return self._statics[key]


def _initialiser(variable: Cursor) -> Cursor | None:
    return library.clang_Cursor_getVarDeclInitializer(variable)


@dataclass(frozen=True)
class _Body:
    definition: Cursor
    expressions: Expressions

    def lower(self) -> Function:
        definition = self.definition
        *head, body = children(definition)
        if kind(body) != "COMPOUND_STMT":
            raise unsupported(body)
        is_constructor = kind(definition) == "CONSTRUCTOR"
        parameters = []
        if kind(definition) != "FUNCTION_DECL" and not definition.is_static_method():
            this = self.expressions.declare("this")
            parameters += [] if is_constructor else [(this, POINTER)]
        for each in definition.get_arguments():
            cursors.require_plain_class(each.type, each)
            parameters.append((self.expressions.declare(cursors.identity(each)), plain_type(each.type, each)))
        result = plain_type(definition.semantic_parent.type if is_constructor else definition.result_type, definition)
        statement = self._constructor(head, body) if is_constructor else self._statement(body)
        return Function(definition.spelling, locate(definition), tuple(parameters), result, statement)

    def _constructor(self, head: Sequence[Cursor], body: Cursor) -> Statement:
        """Makes its own object, initialises the base and members in the order of the class, and returns it."""
        record, at = self.definition.semantic_parent.type, locate(self.definition)
        cursors.require_plain_class(record, self.definition)
        own, this = plain_type(record, self.definition), this_pointer(at)
        steps: list[Statement] = [Declare(THIS, POINTER, Temporary(POINTER, at, Aggregate(own, at, ())), True)]
        written = {}
        for name, value in pairwise(head):
            if kind(name) == "MEMBER_REF":
                written[cursors.identity(name.referenced)] = (name.referenced, value)
            elif kind(value) == "CALL_EXPR":  # A base, or another constructor.
                steps.append(Store(POINTER, at, this, self.expressions.value(value)))
        has_base = cursors.has_base(record)
        if has_base and len(steps) == 1:
            raise unsupported(self.definition, "a constructor that does not name its base")
        delegates = len(steps) > 1 and not has_base
        for member in () if delegates else cursors.fields(record):
            if cursors.identity(member) not in written:
                value = self.expressions.member_default(member, zeroed=False)
                steps.append(Store(POINTER, at, member_address(this, member, at), value))
        for member, given in sorted(written.values(), key=lambda pair: cursors.field_offset(pair[0])):
            value = self.expressions.initial(member.type, given)
            steps.append(Store(POINTER, at, member_address(this, member, at), value))
        return Block((*steps, self._statement(body), Return(Load(own, at, this), at)))

    def _statement(self, cursor: Cursor) -> Statement:
        if cursors.is_expression(cursor):
            return self.expressions.effect(cursor)
        parts, value = children(cursor), self.expressions.value
        match kind(cursor), parts:
            case "COMPOUND_STMT", _:
                return self._block(parts)
            case "NULL_STMT", _:
                return _NOTHING
            case "UNEXPOSED_STMT", [inner]:  # One with an attribute, such as [[fallthrough]] or `#pragma unroll`.
                return self._statement(inner)
            case "RETURN_STMT", []:
                return Return(None, locate(cursor))
            case "RETURN_STMT", [result]:
                return Return(self.expressions.initial(self.definition.result_type, result), locate(cursor))
            case "IF_STMT", [condition, *arms] if is_a(cursors.type_of(condition), TypeKind.BOOL) and len(arms) <= 2:
                return If(value(condition), *[*map(self._statement, arms), _NOTHING][:2])
            case "SWITCH_STMT", [subject, body] if kind(body) == "COMPOUND_STMT":
                return Switch(value(subject), tuple(self._sections(children(body))))
            case "WHILE_STMT", [condition, body]:
                return Loop(value(condition), self._statement(body), _NOTHING, tests_first=True)
            case "DO_STMT", [body, condition]:
                return Loop(value(condition), self._statement(body), _NOTHING, tests_first=False)
            case "FOR_STMT", [start, condition, step, body] if cursors.is_expression(condition):
                opening = self._block([start]).statements
                loop = Loop(value(condition), self._statement(body), self._statement(step), tests_first=True)
                return Block((*opening, loop))
            case "ASM_STMT", _:
                return Block(tuple(lower_assembly(cursor, self.expressions)))
            case "BREAK_STMT", _:
                return Jump("break")
            case "CONTINUE_STMT", _:
                return Jump("continue")
        raise unsupported(cursor)

    def _block(self, parts: Sequence[Cursor]) -> Block:
        statements: list[Statement] = []
        for part in parts:
            if kind(part) == "DECL_STMT":
                statements += self._variables(part)
            else:
                statements.append(self._statement(part))
        return Block(tuple(statements))

    def _variables(self, statement: Cursor) -> Iterator[Declare]:
        """Types and assertions need no running, and a static is lowered where it is read."""
        for variable in children(statement):
            if kind(variable) == "VAR_DECL" and not library.clang_Cursor_hasVarDeclGlobalStorage(variable):
                if any(kind(child).endswith("_ATTR") for child in children(variable)):
                    raise unsupported(variable, "a variable with an attribute")
                number, written = self.expressions.declare(cursors.identity(variable)), _initialiser(variable)
                value = written and self.expressions.initial(variable.type, written)
                extends = is_a(variable.type, *cursors.REFERENCES) and not isinstance(value, Call)
                yield Declare(number, plain_type(variable.type, variable), value, extends)

    def _sections(self, parts: list[Cursor]) -> Iterator[Section]:
        while parts:
            labels, is_default = [], False
            while kind(parts[0]) in _LABELS:
                *values, parts[0] = children(label := parts[0])
                if len(values) > 1:
                    raise unsupported(label, "a range of cases")
                labels += [int(cursors.constant(value)) for value in values]
                is_default |= not values
            length = next((index for index, part in enumerate(parts) if kind(part) in _LABELS), len(parts))
            # A declaration here would be in scope at the labels that jump past it, so `_statement` refuses it.
            yield Section(tuple(labels), is_default, Block(tuple(map(self._statement, parts[:length]))))
            del parts[:length]
