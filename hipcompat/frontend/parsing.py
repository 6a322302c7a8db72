"""The one way in to libclang for `check`. `parse` is a pure function of its request and the files that clang reads.

This calls libclang's C functions directly: the Python bindings cannot pass a path that is not UTF-8, and cost
several times as much for each of the thousands of diagnostics that probes produce.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from ctypes import CFUNCTYPE, POINTER, Structure, byref, c_char_p, c_int, c_uint, c_ulong, c_void_p
from dataclasses import dataclass
from functools import cache
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from hipcompat.frontend.libclang import library


class Place(NamedTuple):
    path: str
    offset: int


class Note(NamedTuple):
    message: str
    place: Place


class Diagnostic(NamedTuple):
    is_error: bool
    message: str
    place: Place
    """Where the token is spelled: in a macro's body, if it is there."""
    use: Place
    """Where that macro is used."""
    notes: tuple[Note, ...]


class Class(NamedTuple):
    """What a class template's definition says, before any instantiation. For `typename A<T>::B`, just the `B`."""

    name: str
    members: frozenset[str]
    bases: tuple[str, ...]


class ClassQuery(NamedTuple):
    """Asks for the class of a call's first argument, where its template is known though its arguments are not."""

    closing_parenthesis: Place
    dereferenced: bool


@dataclass(frozen=True)
class Request:
    main: str
    arguments: tuple[str, ...]
    files: Mapping[str, bytes]
    """These stand in for those on disk."""
    class_queries: tuple[ClassQuery, ...] = ()
    skips_bodies: bool = False


class Parsed(NamedTuple):
    diagnostics: list[Diagnostic]
    classes: list[tuple[ClassQuery, Class]]
    entered: list[str]
    """Every file that it included, but for those in a precompiled header."""


class SearchPath(NamedTuple):
    folders: list[str]
    """Where an include is looked for, those that do not exist too."""
    compilers: list[str]
    """The folders among whose entries clang chose the C++ library."""


MISSING = re.compile(r"'(.*)' file not found")

_IDLE = ("from 'diagnose_if'", "expanded from macro '__MODEL_", "expanded from macro 'HIPCOMPAT_PROBE_OBJECT")
"""Notes that only lead into a mark's declaration. Each of thousands of marks has several."""


class ParseError(Exception):
    pass


def _structure(*fields: Any) -> Any:
    return type("Value", (Structure,), {"_fields_": [(f"field{index}", kind) for index, kind in enumerate(fields)]})


_String = _structure(c_void_p, c_uint)
_Location = _structure(c_void_p * 2, c_uint)
_Range = _structure(c_void_p * 2, c_uint, c_uint)
_Token = _structure(c_uint * 4, c_void_p)
_Cursor = _structure(c_int, c_int, c_void_p * 3)
_Type = _structure(c_int, c_void_p * 2)
_UnsavedFile = _structure(c_char_p, c_char_p, c_ulong)
_Visitor = CFUNCTYPE(c_int, _Cursor, _Cursor, c_void_p)
_FileVisitor = CFUNCTYPE(None, c_void_p, c_void_p, c_uint, c_void_p)

_KEEP_GOING, _INCOMPLETE, _FOR_SERIALIZATION, _SKIP_BODIES = 0x200, 0x2, 0x10, 0x40
_ERROR, _CONTINUE = 3, 1
_CALL, _BASE_SPECIFIER, _USING = 103, 44, 35
_POINTER_TYPE, _REFERENCE_TYPES = 101, (103, 104)


def _function(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    function = library[f"clang_{name}"]
    function.restype, function.argtypes = result, parameters
    return function  # type: ignore[no-any-return]


_create_index = _function("createIndex", c_void_p, c_int, c_int)
_parse = _function(
    "parseTranslationUnit2", c_int, c_void_p, c_char_p, c_void_p, c_int, c_void_p, c_uint, c_uint, c_void_p
)
_dispose = _function("disposeTranslationUnit", None, c_void_p)
_dispose_string = _function("disposeString", None, _String)
_save = _function("saveTranslationUnit", c_int, c_void_p, c_char_p, c_uint)
_inclusions = _function("getInclusions", None, c_void_p, _FileVisitor, c_void_p)
_c_string = _function("getCString", c_char_p, _String)
_diagnostic_set = _function("getDiagnosticSetFromTU", c_void_p, c_void_p)
_children = _function("getChildDiagnostics", c_void_p, c_void_p)
_set_size = _function("getNumDiagnosticsInSet", c_uint, c_void_p)
_set_item = _function("getDiagnosticInSet", c_void_p, c_void_p, c_uint)
_severity = _function("getDiagnosticSeverity", c_int, c_void_p)
_message = _function("getDiagnosticSpelling", _String, c_void_p)
_location = _function("getDiagnosticLocation", _Location, c_void_p)
_file_location = _function("getFileLocation", None, _Location, c_void_p, c_void_p, c_void_p, c_void_p)
_file_name = _function("getFileName", _String, c_void_p)
_file = _function("getFile", c_void_p, c_void_p, c_char_p)
_location_at = _function("getLocationForOffset", _Location, c_void_p, c_void_p, c_uint)
_range = _function("getRange", _Range, _Location, _Location)
_tokenize = _function("tokenize", None, c_void_p, _Range, c_void_p, c_void_p)
_token_location = _function("getTokenLocation", _Location, c_void_p, _Token)
_cursor_at = _function("getCursor", _Cursor, c_void_p, _Location)
_cursor_name = _function("getCursorSpelling", _String, _Cursor)
_cursor_type = _function("getCursorType", _Type, _Cursor)
_definition = _function("getCursorDefinition", _Cursor, _Cursor)
_template_of = _function("getSpecializedCursorTemplate", _Cursor, _Cursor)
_referenced = _function("getCursorReferenced", _Cursor, _Cursor)
_initializer = _function("Cursor_getVarDeclInitializer", _Cursor, _Cursor)
_type_name = _function("getTypeSpelling", _String, _Type)
_is_null = _function("Cursor_isNull", c_int, _Cursor)
_argument = _function("Cursor_getArgument", _Cursor, _Cursor, c_uint)
_visit = _function("visitChildren", c_uint, _Cursor, _Visitor, c_void_p)
_canonical = _function("getCanonicalType", _Type, _Type)
_pointee = _function("getPointeeType", _Type, _Type)
_declaration = _function("getTypeDeclaration", _Cursor, _Type)


_decoded = cache(os.fsdecode)


def _text(string: Any) -> str:
    text = _decoded(_c_string(string) or b"")
    _dispose_string(string)
    return text


@cache
def _path(file: int | None) -> str:
    return _text(_file_name(file)) if file else ""


def _place(location: Any) -> Place:
    file, offset = c_void_p(), c_uint()
    _file_location(location, byref(file), None, None, byref(offset))
    return Place(_path(file.value), offset.value)


def _is_undeduced(found: Any) -> bool:
    return bool(re.match(r"(const )?(auto\b|<dependent type>)", _text(_type_name(found))))


def _items(diagnostics: int) -> Iterator[int]:
    return (_set_item(diagnostics, index) for index in range(_set_size(diagnostics)))


@dataclass(frozen=True)
class _TranslationUnit:
    handle: c_void_p

    def close(self) -> None:
        _dispose(self.handle)

    def diagnostics(self) -> Iterator[Diagnostic]:
        for item in _items(_diagnostic_set(self.handle)):
            location = _location(item)
            messages = ((_text(_message(note)), note) for note in _items(_children(item)))
            notes = tuple(Note(text, _place(_location(note))) for text, note in messages if not text.startswith(_IDLE))
            use = _place(location)
            place = self._spelling(location) if location.field1 >> 31 else use  # the top bit marks a macro
            yield Diagnostic(_severity(item) >= _ERROR, _text(_message(item)), place, use, notes)

    def entered(self) -> list[str]:
        paths: set[str] = set()
        _inclusions(self.handle, _FileVisitor(lambda file, *_: paths.add(_path(file))), None)
        return sorted(paths)

    def _spelling(self, location: Any) -> Place:
        # `clang_getSpellingLocation` gives the file location in libclang 18. The tokenizer does go by the spelling.
        tokens, count = POINTER(_Token)(), c_uint()
        _tokenize(self.handle, _range(location, location), byref(tokens), byref(count))
        return _place(_token_location(self.handle, tokens[0]) if count.value else location)

    def class_of_argument(self, closing_parenthesis: Place, dereferenced: bool) -> Class | None:
        file = _file(self.handle, os.fsencode(closing_parenthesis.path))
        if not file:
            return None
        call = _cursor_at(self.handle, _location_at(self.handle, file, closing_parenthesis.offset))
        # The cursor can be an instantiation's, which says nothing of the others.
        if call.field0 != _CALL or not _is_undeduced(_cursor_type(call)):
            return None
        found = _canonical(_cursor_type(argument := _argument(call, 0)))
        if _is_undeduced(found):
            # Until instantiation a member or an `auto` variable has no type, but its declaration or value does.
            declared = _referenced(argument)
            found = _canonical(_cursor_type(declared))
            if _is_undeduced(found):
                found = _canonical(_cursor_type(_initializer(declared)))
        if found.field0 in _REFERENCE_TYPES:
            found = _canonical(_pointee(found))
        if dereferenced != (found.field0 == _POINTER_TYPE):
            return None
        declaration = _declaration(_canonical(_pointee(found)) if dereferenced else found)
        name = _text(_cursor_name(declaration))
        if not name:
            nested = re.fullmatch(r"(?:const )?(?:typename )?(?!type-parameter).*::(\w+)", _text(_type_name(found)))
            return Class(nested[1], frozenset(), ()) if nested else None
        members: set[str] = set()
        bases: list[str] = []

        def collect(child: Any, _parent: Any, _data: None) -> int:
            if child.field0 == _BASE_SPECIFIER:
                bases.append(_text(_cursor_name(_declaration(_canonical(_cursor_type(child))))))
            elif child.field0 != _USING:
                members.add(_text(_cursor_name(child)))
            return _CONTINUE

        _visit(_definition(declaration), _Visitor(collect), None)
        if not members and not bases and not _is_null(template := _template_of(declaration)):
            _visit(_definition(template), _Visitor(collect), None)
        return Class(name, frozenset(members), tuple(bases))


def parse(request: Request) -> Parsed:
    """Errors in the code do not stop it."""
    with closing(_parsed(request, _SKIP_BODIES if request.skips_bodies else 0)) as unit:
        classes = [(query, found) for query in request.class_queries if (found := unit.class_of_argument(*query))]
        return Parsed(list(unit.diagnostics()), classes, unit.entered())


def precompile(request: Request, path: str) -> Parsed:
    """Writes the file to name with `-include-pch`."""
    with closing(_parsed(request, _INCOMPLETE | _FOR_SERIALIZATION)) as unit:
        if _save(unit.handle, os.fsencode(path), 0):
            raise ParseError(path)
        return Parsed(list(unit.diagnostics()), [], unit.entered())


@cache
def search_path(arguments: tuple[str, ...]) -> SearchPath:
    """Clang tells this only by printing it, so standard error is borrowed."""
    with TemporaryFile() as printed:
        standard_error = os.dup(2)
        os.dup2(printed.fileno(), 2)
        try:
            _parsed(Request("empty.hip", (*arguments, "-v"), {"empty.hip": b""}), 0).close()
        finally:
            os.dup2(standard_error, 2)
        printed.seek(0)
        text = os.fsdecode(printed.read())
    folders = re.findall(r"(?m)^ (.+)$", text.partition("search starts here:")[2])
    folders += re.findall(r'ignoring nonexistent directory "(.+)"', text)
    return SearchPath(folders, ["/usr/lib/gcc", *re.findall(r"candidate GCC installation: (.+)/", text)])


def _parsed(request: Request, options: int) -> _TranslationUnit:
    arguments = (c_char_p * len(request.arguments))(*map(os.fsencode, request.arguments))
    files = ((os.fsencode(path), text, len(text)) for path, text in request.files.items())
    unsaved, handle, main = (_UnsavedFile * len(request.files))(*files), c_void_p(), os.fsencode(request.main)
    options |= _KEEP_GOING
    if _parse(_create_index(0, 0), main, arguments, len(arguments), unsaved, len(unsaved), options, byref(handle)):
        raise ParseError(request.main)
    _path.cache_clear()
    return _TranslationUnit(handle)
