"""Questions about one cursor or type, among them those that libclang answers and its Python bindings do not ask."""

from collections.abc import Callable, Iterator, Sequence
from ctypes import CFUNCTYPE, byref, c_double, c_int, c_longlong, c_uint, c_void_p, py_object
from functools import cache
from typing import Literal, TypeVar

from clang import cindex
from clang.cindex import Cursor, CursorKind, TypeKind

from hipcompat.verification.lowering.nodes import BOOL, POINTER, VOID, Location, Type, Unsupported

_Answer = TypeVar("_Answer")
library = cindex.conf.lib
for prototype in (
    ("clang_Cursor_Evaluate", [Cursor], c_void_p),
    ("clang_EvalResult_getKind", [c_void_p], c_int),
    ("clang_EvalResult_getAsLongLong", [c_void_p], c_longlong),
    ("clang_EvalResult_getAsDouble", [c_void_p], c_double),
    ("clang_EvalResult_dispose", [c_void_p], None),
    ("clang_Cursor_getVarDeclInitializer", [Cursor], Cursor, Cursor.from_cursor_result),
    ("clang_Cursor_hasVarDeclGlobalStorage", [Cursor], c_int),
    ("clang_Cursor_isAnonymousRecordDecl", [Cursor], c_int),
    ("clang_getCursorBinaryOperatorKind", [Cursor], c_int),
    ("clang_getCursorUnaryOperatorKind", [Cursor], c_int),
):
    cindex.register_function(library, prototype, False)

# The bindings' own wrappers of these cost more than the calls, which are made for every node.
_get_type, _visit = library["clang_getCursorType"], library["clang_visitChildren"]
_Visitor = CFUNCTYPE(c_int, Cursor, Cursor, py_object)
_get_type.argtypes, _get_type.restype = [Cursor], cindex.Type
_visit.argtypes = [Cursor, _Visitor, py_object]
_NEXT_SIBLING, _DESCEND = 1, 2

# In the order of libclang's enumerations.
_BINARY = "? .* ->* * / % + - << >> <=> < > <= >= == != & ^ | && || = *= /= %= += -= <<= >>= &= ^= |= ,"
_UNARY = "? x++ x-- ++x --x & * + - ~ ! __real__ __imag__ __extension__ co_await"
_EXPRESSIONS = range(100, 200)
_BIT_CAST = 280
_FP16, _FLOAT16 = 31, 32  # Kinds of type.
_EVALUATED_INTEGER, _EVALUATED_FLOAT = 1, 2

_KINDS = {member.value: member.name for member in CursorKind.get_all_kinds()} | {_BIT_CAST: "BIT_CAST_EXPR"}
_TYPE_KINDS = {each.value: each for each in vars(TypeKind).values() if isinstance(each, TypeKind)}
_ARITHMETIC: dict[int, Literal["signed", "unsigned", "float", "object"]] = {
    getattr(TypeKind, name).value: meaning  # type: ignore[misc]
    for meaning, names in {
        "signed": "CHAR_S SCHAR SHORT INT LONG LONGLONG",
        "unsigned": "CHAR_U UCHAR CHAR16 CHAR32 USHORT UINT ULONG ULONGLONG",
        "float": "FLOAT DOUBLE",
        "object": "RECORD CONSTANTARRAY VECTOR EXTVECTOR",
    }.items()
    for name in names.split()
}
_ARITHMETIC.update({_FP16: "float", _FLOAT16: "float"})
_shared_type = cache(Type)  # So that the evaluator can mostly compare types by identity.
REFERENCES = (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)
VECTORS = (TypeKind.VECTOR, TypeKind.EXTVECTOR)
RECORDS = ("STRUCT_DECL", "CLASS_DECL", "UNION_DECL", "CLASS_TEMPLATE", "CLASS_TEMPLATE_PARTIAL_SPECIALIZATION")


def kind(cursor: Cursor) -> str:
    """`cursor.kind` raises on the kinds that the bindings do not list."""
    return str(_KINDS.get(cursor._kind_id, "UNKNOWN"))


def _collect(child: Cursor, _parent: Cursor, state: tuple[list[Cursor], object, int]) -> int:
    found, child._tu, then = state
    found.append(child)
    return then


_COLLECT = _Visitor(_collect)


def children(cursor: Cursor, at_any_depth: bool = False) -> list[Cursor]:
    found: list[Cursor] = []
    _visit(cursor, _COLLECT, (found, cursor._tu, _DESCEND if at_any_depth else _NEXT_SIBLING))
    return found


def _once_for_each_cursor(question: Callable[[Cursor], _Answer]) -> Callable[[Cursor], _Answer]:
    name = f"answer of {question.__name__}"

    def ask(cursor: Cursor) -> _Answer:
        answers: dict[str, _Answer] = cursor.__dict__
        if name not in answers:
            answers[name] = question(cursor)
        return answers[name]

    return ask


@_once_for_each_cursor
def type_of(expression: Cursor) -> cindex.Type:
    """libclang files `__builtin_bit_cast` under statements, and gives it a type only under an expression's kind."""
    asked = expression
    if expression._kind_id == _BIT_CAST:
        asked = Cursor.from_buffer_copy(expression)
        asked._kind_id = _EXPRESSIONS.start
    found = _get_type(asked)
    found._tu = expression._tu
    return found


def _once_for_each_type(question: Callable[..., _Answer]) -> Callable[..., _Answer]:
    """Most of a lowering's time would go on asking libclang these again. The answers go when their parse does."""

    def ask(cxx_type: cindex.Type, *further: object) -> _Answer:
        answers: dict[object, _Answer] = cxx_type._tu.__dict__
        if (key := (question, cxx_type.data[0])) not in answers:
            answers[key] = question(cxx_type, *further)
        return answers[key]

    return ask


@_once_for_each_type
def _canonical_kind(cxx_type: cindex.Type) -> int:
    return int(cxx_type.get_canonical()._kind_id)


@_once_for_each_type
def declaration_of(cxx_type: cindex.Type) -> Cursor:
    """That of a class or an enum."""
    return cxx_type.get_canonical().get_declaration()


@_once_for_each_type
def is_qualified(cxx_type: cindex.Type) -> bool:
    canonical = cxx_type.get_canonical()
    return bool(canonical.is_const_qualified() or canonical.is_volatile_qualified())


def is_a(cxx_type: cindex.Type, *kinds: TypeKind) -> bool:
    return _TYPE_KINDS.get(_canonical_kind(cxx_type)) in kinds


def element_of(array_or_vector: cindex.Type) -> cindex.Type:
    """`element_type` raises on the kinds that the bindings do not list."""
    return library.clang_getElementType(array_or_vector)


def same_class(one: cindex.Type, other: cindex.Type) -> bool:
    """For classes and enums, whatever their qualifiers."""
    return bool(declaration_of(one) == declaration_of(other))


def identity(declaration: Cursor) -> int:
    """Tells apart even the instantiations of one template, which share a name and a place."""
    return int(declaration.data[0])


@_once_for_each_cursor
def locate(cursor: Cursor) -> Location:
    file, line, column = cindex.c_object_p(), c_uint(), c_uint()
    library.clang_getInstantiationLocation(cursor.location, byref(file), byref(line), byref(column), None)
    names, key = cursor._tu.__dict__, bytes(file)
    if key not in names:
        names[key] = cindex.File(file).name if file else ""
    return Location(names[key], line.value, column.value)


def is_expression(cursor: Cursor) -> bool:
    return cursor._kind_id in _EXPRESSIONS or cursor._kind_id == _BIT_CAST


@_once_for_each_cursor
def operands(cursor: Cursor) -> Sequence[Cursor]:
    return tuple(filter(is_expression, children(cursor)))


@_once_for_each_cursor
def operator(cursor: Cursor) -> str:
    if kind(cursor) == "UNARY_OPERATOR":
        return str(_UNARY.split()[library.clang_getCursorUnaryOperatorKind(cursor)])
    return str(_BINARY.split()[library.clang_getCursorBinaryOperatorKind(cursor)])


@_once_for_each_cursor
def implicit_operand(cursor: Cursor) -> Cursor | None:
    """What an implicit conversion converts. Of the expressions that libclang leaves unnamed, only they have no text."""
    if kind(cursor) != "UNEXPOSED_EXPR":
        return None
    inner = operands(cursor)
    return inner[0] if len(inner) == 1 and inner[0].extent == cursor.extent else None


def callee(call: Cursor) -> Cursor | None:
    """libclang does not look through a template's parameter to the function that it stands for."""
    chain, found = operands(call)[:1], call.referenced
    is_hidden = found is None or kind(found) == "TEMPLATE_NON_TYPE_PARAMETER"
    while is_hidden and len(chain) == 1 and len(operands(call)) > len(list(call.get_arguments())):
        found, chain = chain[0].referenced, operands(chain[0])
    return found


def unsupported(cursor: Cursor, construct: str = "") -> Unsupported:
    return Unsupported(construct or f"this {kind(cursor).lower().replace('_', ' ')}", locate(cursor))


def constant(cursor: Cursor) -> int | float:
    """The compiler's value for a literal, a `sizeof` or the like. Not for arithmetic: it forgives overflow."""
    result = library.clang_Cursor_Evaluate(cursor)
    try:
        found = library.clang_EvalResult_getKind(result)
        if found == _EVALUATED_INTEGER:
            return int(library.clang_EvalResult_getAsLongLong(result))
        if found == _EVALUATED_FLOAT:
            return float(library.clang_EvalResult_getAsDouble(result))
        raise unsupported(cursor)
    finally:
        library.clang_EvalResult_dispose(result)


@_once_for_each_type
def plain_type(cxx_type: cindex.Type, user: Cursor) -> Type:
    cxx_type = cxx_type.get_canonical()
    if meaning := _ARITHMETIC.get(cxx_type._kind_id):
        element = plain_type(element_of(cxx_type), user) if is_a(cxx_type, *VECTORS) else None
        return _shared_type(meaning, cxx_type.get_size(), cxx_type.get_align(), element)
    if is_a(cxx_type, TypeKind.ENUM):
        return plain_type(cxx_type.get_declaration().enum_type, user)
    if is_a(cxx_type, TypeKind.POINTER, TypeKind.NULLPTR, *REFERENCES):
        return POINTER
    if is_a(cxx_type, TypeKind.BOOL):
        return BOOL
    if is_a(cxx_type, TypeKind.VOID):
        return VOID
    if cxx_type.spelling.split()[-1] == "__bf16":  # libclang has no kind for it.
        return _shared_type("bfloat", 2, 2)
    raise unsupported(user, f"the type {cxx_type.spelling}")


def is_anonymous_member(field: Cursor) -> bool:
    return bool(library.clang_Cursor_isAnonymousRecordDecl(declaration_of(field.type)))


def field_offset(field: Cursor) -> int:
    """Bytes from the start of the nearest class with a name, since libclang hides some steps through anonymous ones."""
    if field.is_bitfield() or is_a(field.type, *REFERENCES):
        raise unsupported(field, "a bit-field or reference member")
    if is_anonymous_member(field):
        return 0
    owner = field.semantic_parent
    while library.clang_Cursor_isAnonymousRecordDecl(owner):
        owner = owner.semantic_parent
    return int(owner.type.get_offset(field.spelling)) // 8


def fields(record: cindex.Type) -> Iterator[Cursor]:
    yield from record.get_canonical().get_fields()


def members(record: Cursor) -> list[Cursor]:
    """libclang lists no members for an instantiation, so those are its template's."""
    pattern = library.clang_getSpecializedCursorTemplate(record)
    written = [child for child in record.get_children() if not kind(child).endswith(("_REF", "_ATTR", "_LITERAL"))]
    return written or (list((pattern.get_definition() or pattern).get_children()) if pattern else [])


def has_base(record: cindex.Type) -> bool:
    return any(kind(member) == "CXX_BASE_SPECIFIER" for member in members(declaration_of(record)))


def default_value(declaration: Cursor) -> Cursor | None:
    """The initialiser of a field or parameter. Its other expressions are array bounds, or come before its name."""
    for child in operands(declaration)[-1:]:
        is_bound = is_a(declaration.type, TypeKind.CONSTANTARRAY) and not is_a(child.type, TypeKind.CONSTANTARRAY)
        if not is_bound and child.location.offset >= declaration.location.offset:
            return child
    return None


@_once_for_each_type
def require_plain_class(cxx_type: cindex.Type, user: Cursor) -> None:
    """Refuses a class that a copy of its bytes does not copy, or whose base may not start where it does."""
    if not is_a(cxx_type, TypeKind.RECORD):
        return
    bases = 0
    for member in members(declaration_of(cxx_type)):
        bases += kind(member) == "CXX_BASE_SPECIFIER"
        is_special = (
            kind(member) == "DESTRUCTOR"
            or member.is_copy_constructor()
            or member.is_move_constructor()
            or member.is_copy_assignment_operator_method()
            or member.is_move_assignment_operator_method()
        )
        is_virtual = member.is_virtual_method() or library.clang_isVirtualBase(member)
        if bases > 1 or is_virtual or (is_special and not (member.is_default_method() or member.is_deleted_method())):
            raise unsupported(member, "a class with two bases, virtual members, or its own copying or destructor")
    for field in fields(cxx_type):
        require_plain_class(field.type, user)
