"""Reads chip tables: the one that ships here, and a user's."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipcompat.errors import HipcompatError, unknown

BUILT_IN_TABLE = Path(__file__).with_name("chips.csv")
PREDICATES = (
    *("IsVEGA20", "IsMI100", "IsMI200", "IsNAVI10", "IsNAVI21", "IsNAVI31"),
    *("IsMI300X", "IsMI300XHF", "IsMI300A", "IsMI308X", "IsMI325X"),
)
_TEXT = (r"[^\x00]+", "text with no NUL in it")
# For each column: the pattern that a filled cell must match, and the same in words.
_FORMATS = {
    "id": (r"0[xX]0*[0-9a-fA-F]{1,4}", "a 16-bit hexadecimal number with its 0x, such as 0x74a1"),
    "codename": _TEXT,
    "marketing_name": _TEXT,
    "gfx_target": (r"gfx[0-9a-f]{3,4}|unknown", "a target such as gfx942"),
    "family": _TEXT,
    "wavefront_size": (r"(32|64)([.,]0+)?|unknown", "32 or 64"),
    "virtual_function": (r"yes|no|true|false|unknown", "yes, no or unknown"),
    "embers_name": (r"[A-Z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", "a C++ name that starts with a capital, such as MI300X"),
    "predicate": ("|".join(PREDICATES), "one of " + ", ".join(PREDICATES)),
    "sources": _TEXT,
    "notes": _TEXT,
}
_CASELESS_COLUMNS = ("gfx_target", "wavefront_size", "virtual_function")

Row = dict[str, str]


@dataclass(frozen=True)
class Chip:
    id: int
    enumerator: str
    name: str
    gfx_target: str
    family: str
    wavefront_size: int
    """0 where unknown."""
    virtual_function: str
    """One of yes, no and unknown."""
    predicate: str | None


def load_chips(user_table: Path | None = None) -> tuple[Chip, ...]:
    """The built-in chips, then the user's. A user's row for a built-in ID replaces the cells that it fills."""
    rows = _read_table(BUILT_IN_TABLE)
    if user_table:
        for chip_id, row in _read_table(user_table).items():
            rows[chip_id] = rows.get(chip_id, {}) | row
    chips = tuple(_to_chip(chip_id, row) for chip_id, row in rows.items())
    owners: dict[str, int] = {}
    for chip in chips:
        if (owner := owners.setdefault(chip.enumerator, chip.id)) != chip.id:
            raise HipcompatError(f"{user_table}: {chip.enumerator} names both {owner:#06x} and {chip.id:#06x}")
    return chips


def _to_chip(chip_id: int, row: Row) -> Chip:
    virtual_function = row.get("virtual_function", "unknown")
    names = (row.get(column, "unknown") for column in ("marketing_name", "codename"))
    return Chip(
        id=chip_id,
        enumerator=row.get("embers_name", f"CHIP_{chip_id:04X}"),
        name=next((name for name in names if name != "unknown"), "unknown"),
        gfx_target=row.get("gfx_target", "unknown"),
        family=row.get("family", "unknown"),
        wavefront_size={"32": 32, "64": 64}.get(row.get("wavefront_size", "")[:2], 0),
        virtual_function={"true": "yes", "false": "no"}.get(virtual_function, virtual_function),
        predicate=row.get("predicate"),
    )


def _read_table(path: Path) -> dict[int, Row]:
    """The filled cells of each row, by ID."""
    records = _records(path)
    line, headings = next(records)
    columns = _check_columns(headings, f"{path}:{line}")
    rows: dict[int, Row] = {}
    for line, cells in records:
        row = _check_row(columns, cells, f"{path}:{line}")
        if rows.setdefault(int(row["id"], 16), row) != row:
            raise HipcompatError(f"{path}:{line}: id {row['id']} is already on an earlier line, with other values")
    return rows


def _records(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The heading row and the rows below it that hold something, each with its line number."""
    lines = list(io.StringIO(_read_text(path), newline=None))
    skipped, delimiter = _find_headings(lines, path)
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for record in reader:
            cells = [" ".join(cell.split()) for cell in record]
            if any(cells):
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise HipcompatError(f"{path}:{line}: not valid CSV ({error}): check the quotation marks") from None


def _read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        return content.decode(json.detect_encoding(content))  # UTF-8, -16 or -32, with or without a byte order mark
    except OSError as error:
        raise HipcompatError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HipcompatError(f'{path}:{line}: not UTF-8 text: save the table as "CSV UTF-8"') from None


def _find_headings(lines: Sequence[str], path: Path) -> tuple[int, str]:
    """The index of the heading row, which a spreadsheet may put below a title, and the delimiter that it uses."""
    for index, line in enumerate(lines):
        for delimiter in ",;\t|":
            if "id" in (_column_name(cell.strip().strip('"')) for cell in line.split(delimiter)):
                return index, delimiter
    raise HipcompatError(f"{path}: no heading row with an id column; the columns are {', '.join(_FORMATS)}")


def _column_name(heading: str) -> str:
    return re.sub(r"[ -]", "_", heading.strip().lower())


def _check_columns(headings: Sequence[str], where: str) -> list[str]:
    columns = [_column_name(heading) for heading in headings]
    for column in filter(None, columns):
        if column not in _FORMATS:
            raise HipcompatError(f"{where}: {unknown('column', column, _FORMATS)}")
        if columns.count(column) > 1:
            raise HipcompatError(f"{where}: there are two {column} columns")
    return columns


def _check_row(columns: Sequence[str], cells: Sequence[str], where: str) -> Row:
    if any(cells[len(columns) :]):
        raise HipcompatError(f"{where}: more cells than headings: quote any text that holds the delimiter")
    row = {
        column: cell.lower() if column in _CASELESS_COLUMNS else cell
        for column, cell in zip(columns, cells, strict=False)
        if column and cell
    }
    if "id" not in row:
        raise HipcompatError(f"{where}: the id is missing")
    for column, (pattern, expected) in _FORMATS.items():
        if column in row and not re.fullmatch(pattern, row[column]):
            raise HipcompatError(f"{where}: {column} is {row[column]!r}, but must be {expected}")
    return row
