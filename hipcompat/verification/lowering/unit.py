"""Parses a driver, a source file of small functions that call into one header, with no system header."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from ctypes import POINTER, Structure, c_uint
from dataclasses import dataclass
from pathlib import Path

from clang import cindex
from clang.cindex import Cursor

from hipcompat.errors import HipcompatError
from hipcompat.frontend import BUILTIN
from hipcompat.hip import MODEL
from hipcompat.verification.lowering.cursors import RECORDS, children, identity, kind, library, locate
from hipcompat.verification.lowering.functions import Program
from hipcompat.verification.lowering.nodes import Function, Location, Unsupported

DRIVER = "<driver>"
"""The path in the locations of the driver's own code."""

_FLAGS = (
    *("-x", "c++", "-std=c++14", "-nostdinc", "-ferror-limit=0", "-Werror=unsequenced"),
    # libclang's tree does not tell some later syntax, such as `if (init; test)`, from C++14's.
    *("-Werror=c++17-extensions", "-Wno-error=c++17-attribute-extensions"),
    *("-isystem", BUILTIN, "-isystem", MODEL),
)
_PREPROCESSING = 500
"""The first kind of cursor that stands for a directive or a macro."""
_NAMING = ("CALL_EXPR", "DECL_REF_EXPR")
_FUNCTIONS = ("FUNCTION_DECL", "FUNCTION_TEMPLATE", "CXX_METHOD", "CONSTRUCTOR", "CONVERSION_FUNCTION")


class _Ranges(Structure):
    _fields_ = (("count", c_uint), ("ranges", POINTER(cindex.SourceRange)))


cindex.register_function(
    library, ("clang_getSkippedRanges", [cindex.TranslationUnit, cindex.File], POINTER(_Ranges)), False
)
cindex.register_function(library, ("clang_disposeSourceRangeList", [POINTER(_Ranges)], None), False)


@dataclass(frozen=True)
class Declaration:
    name: str
    location: Location
    lines: range
    """Those of its definition. Empty if it has none."""
    is_public: bool
    """False for a private member, and in a namespace that is named `support` or ends in `detail`."""


@dataclass(frozen=True)
class Unit:
    functions: Mapping[str, Function | Unsupported]
    """The driver's functions by name, with all that they call."""
    uses: Mapping[str, tuple[tuple[str, Location], ...]]
    """The header's functions and enumerators that each of those names itself."""
    reached: frozenset[Location]
    """The functions that they call, however indirectly."""
    errors: Mapping[int, str]
    """By line of the driver, the first error that the line led to."""
    declared: tuple[Declaration, ...]
    """The header's functions."""
    skipped_lines: frozenset[int]
    """The header's lines that the preprocessor left out."""
    is_macros_only: bool


def parse(
    header: Path,
    driver: str,
    flags: Sequence[str] = (),
    stand_ins: Sequence[tuple[str, str]] = (),
    is_macros_only: bool = False,
) -> Unit:
    """Raises HipcompatError if the header has an error of its own. `stand_ins` are system headers: name, text.

    The paths in the result start from the header's folder, since the bindings can give only UTF-8 ones.
    """
    with contextlib.chdir(header.parent):
        unit = cindex.Index.create().parse(
            DRIVER,
            [*_FLAGS, *flags, "-imacros" if is_macros_only else "-include", f"./{header.name}"],
            [(DRIVER, driver), *((Path(MODEL, name), text) for name, text in stand_ins)],
            cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,  # Without it, no skipped lines are kept.
        )
        errors = _errors(unit, header)
        file = unit.get_file(f"./{header.name}")
    top = [cursor for cursor in children(unit.cursor) if cursor._kind_id < _PREPROCESSING]
    entries = [each for each in top if kind(each) == "FUNCTION_DECL" and locate(each).path == DRIVER]
    program, name = Program(), Path(header.name)
    return Unit(
        functions={entry.spelling: _lower(program, entry) for entry in entries},
        uses={entry.spelling: tuple(_uses(entry, name)) for entry in entries},
        reached=program.lowered(),
        errors=errors,
        declared=tuple(_functions([each for each in top if Path(locate(each).path) == name])),
        skipped_lines=_skipped_lines(unit, file),
        is_macros_only=is_macros_only,
    )


def _errors(unit: cindex.TranslationUnit, header: Path) -> dict[int, str]:
    errors: dict[int, str] = {}
    for error in unit.diagnostics:
        if error.severity >= cindex.Diagnostic.Error:
            places = [each.location for each in (error, *error.children) if each.location.file]
            lines = [place.line for place in places if place.file.name == DRIVER]
            if not lines or error.severity == cindex.Diagnostic.Fatal:  # After that, errors go unreported.
                where = f"{header.parent / places[0].file.name}:{places[0].line}: " if places else f"{header} "
                raise HipcompatError(f"{where}does not parse: {error.spelling}")
            errors.setdefault(lines[0], error.spelling)
    return errors


def _lower(program: Program, entry: Cursor) -> Function | Unsupported:
    try:
        return program.function(entry)
    except Unsupported as refusal:
        return refusal


def _uses(entry: Cursor, path: Path) -> Iterator[tuple[str, Location]]:
    named = (each.referenced for each in children(entry, at_any_depth=True) if kind(each) in _NAMING)
    for used in {identity(each): each for each in named if each}.values():
        location = locate(used.get_definition() or used)
        if location.path != DRIVER and Path(location.path) == path:
            yield used.spelling, location


def _functions(declarations: Iterable[Cursor], is_public: bool = True) -> Iterator[Declaration]:
    for each in declarations:
        if kind(each) in _FUNCTIONS and not (each.is_default_method() or each.is_deleted_method()):
            definition = each.get_definition()
            lines = range(definition.extent.start.line, definition.extent.end.line + 1) if definition else range(0)
            is_private = each.access_specifier == cindex.AccessSpecifier.PRIVATE
            yield Declaration(each.spelling, locate(definition or each), lines, is_public and not is_private)
        elif kind(each) in (*RECORDS, "NAMESPACE", "UNEXPOSED_DECL", "LINKAGE_SPEC", "FRIEND_DECL"):
            hides = kind(each) == "NAMESPACE" and (each.spelling == "support" or each.spelling.endswith("detail"))
            yield from _functions(children(each), is_public and not hides)


def _skipped_lines(unit: cindex.TranslationUnit, file: cindex.File) -> frozenset[int]:
    found = library.clang_getSkippedRanges(unit, file)
    ranges = found.contents.ranges[: found.contents.count]
    lines = frozenset(line for each in ranges for line in range(each.start.line + 1, each.end.line))
    library.clang_disposeSourceRangeList(found)
    return lines
