"""Reads chip tables: the one that ships here, and a user's."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipcompat import disk
from hipcompat.errors import HipcompatError, unknown

BUILT_IN_TABLE = Path(__file__).with_name("chips.csv")
PREDICATES = (
    *("IsVEGA20", "IsMI100", "IsMI200", "IsNAVI10", "IsNAVI21", "IsNAVI31"),
    *("IsMI300X", "IsMI300XHF", "IsMI300A", "IsMI308X", "IsMI325X"),
    *("IsMI350", "IsMI355", "IsNAVI32", "IsNAVI33", "IsRDNA4"),
)
_UNIONS = ("IsMI300", "IsMI3XX")
_TARGETS_WITH_NO_ID = {"gfx909": "GCN5", "gfx940": "CDNA3", "gfx941": "CDNA3"}
_TEXT = (r"[^\x00]+", "text with no NUL in it")
# For each column: the pattern that a filled cell must match, and the same in words.
_FORMATS = {
    "id": (r"0[xX]0*[0-9a-fA-F]{1,4}", "a 16-bit hexadecimal number with its 0x, such as 0x74a1"),
    "codename": _TEXT,
    "marketing_name": _TEXT,
    "gfx_target": (r"gfx[0-9]{1,2}[0-9a-f]{2}|unknown", "a target such as gfx942"),
    "family": _TEXT,
    "wavefront_size": (r"(32|64)([.,]0+)?|unknown", "32 or 64"),
    "virtual_function": (r"yes|no|true|false|unknown", "yes, no or unknown"),
    "embers_name": (r"[A-Z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", "a C++ name that starts with a capital, such as MI300X"),
    "predicate": (
        r"Is[A-Z0-9][A-Za-z0-9]*(_[A-Za-z0-9]+)*",
        "a C++ name such as IsMI300X: Is, then a capital or digit",
    ),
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

    @property
    def numbered(self) -> str:
        """The enumerator that every chip has, whether or not it also has a name."""
        return _numbered(self.id)


@dataclass(frozen=True)
class Target:
    """What the compiler calls a chip, such as gfx942."""

    name: str
    family: str
    wavefront_size: int
    fp8_format: str
    """An enumerator of Fp8Format."""


def load_chips(user_table: Path | None = None, built_in: Mapping[int, Row] | None = None) -> tuple[Chip, ...]:
    """The built-in chips, then the user's. A user's row for a built-in ID replaces the cells that it fills."""
    rows = dict(built_in or read_table(BUILT_IN_TABLE))
    if user_table:
        rows |= read_table(user_table, rows)
    chips = tuple(_to_chip(chip_id, row) for chip_id, row in rows.items())
    owners = {chip.numbered: chip.id for chip in chips}
    for chip in chips:
        if (owner := owners.setdefault(chip.enumerator, chip.id)) != chip.id:
            raise HipcompatError(f"{user_table}: {chip.enumerator} names both {owner:#06x} and {chip.id:#06x}")
    return chips


def predicates_of(chips: Sequence[Chip]) -> tuple[str, ...]:
    """The built-in ones, then those that the user's table brings."""
    return tuple(dict.fromkeys([*PREDICATES, *(chip.predicate for chip in chips if chip.predicate)]))


def targets_of(chips: Sequence[Chip]) -> tuple[Target, ...]:
    """In order of generation. Each has the family of the first chip that gives it one."""
    families: dict[str, str] = {}
    for name, family in *((chip.gfx_target, chip.family) for chip in chips), *_TARGETS_WITH_NO_ID.items():
        if name != "unknown" and families.get(name, "unknown") == "unknown":
            families[name] = family
    names = sorted(families, key=lambda name: (_generation(name), name))
    return tuple(Target(name, families[name], _wavefront_size(name), _fp8_format(name)) for name in names)


def _generation(target: str) -> int:
    return int(target.removeprefix("gfx")[:-2])


def _wavefront_size(target: str) -> int:
    return 64 if _generation(target) < 10 else 32


def _fp8_format(target: str) -> str:
    if target.startswith("gfx94"):
        return "Fnuz"
    if target.startswith("gfx95") or _generation(target) == 12:
        return "Ocp"
    return "NoHardware" if _generation(target) < 12 else "Unknown"


def _numbered(chip_id: int) -> str:
    return f"CHIP_{chip_id:04X}"


def _to_chip(chip_id: int, row: Row) -> Chip:
    virtual_function = row.get("virtual_function", "unknown")
    names = (row.get(column, "unknown") for column in ("marketing_name", "codename"))
    return Chip(
        id=chip_id,
        enumerator=row.get("embers_name", _numbered(chip_id)),
        name=next((name for name in names if name != "unknown"), "unknown"),
        gfx_target=row.get("gfx_target", "unknown"),
        family=row.get("family", "unknown"),
        wavefront_size={"32": 32, "64": 64}.get(row.get("wavefront_size", "")[:2], 0),
        virtual_function={"true": "yes", "false": "no"}.get(virtual_function, virtual_function),
        predicate=row.get("predicate"),
    )


def read_table(path: Path, earlier: Mapping[int, Row] | None = None) -> dict[int, Row]:
    """The filled cells of each row, by ID, over those of the `earlier` row for that ID."""
    records = _records(path)
    line, headings = next(records)
    columns = _check_columns(headings, f"{path}:{line}")
    rows: dict[int, Row] = {}
    for line, cells in records:
        row = _check_row(columns, cells, f"{path}:{line}")
        chip_id = int(row["id"], 16)
        row = (earlier or {}).get(chip_id, {}) | row
        if rows.setdefault(chip_id, row) != row:
            raise HipcompatError(f"{path}:{line}: id {row['id']} is already on an earlier line, with other values")
        _check_chip(_to_chip(chip_id, row), f"{path}:{line}")
    return rows


def _check_chip(chip: Chip, where: str) -> None:
    if chip.gfx_target != "unknown" and chip.wavefront_size not in (0, size := _wavefront_size(chip.gfx_target)):
        raise HipcompatError(
            f"{where}: wavefront_size is {chip.wavefront_size}, but the default of {chip.gfx_target} is {size}"
        )
    if chip.predicate in _UNIONS:
        raise HipcompatError(f"{where}: {chip.predicate} joins other predicates: name one of those, such as IsMI300X")
    for known in PREDICATES:
        if chip.predicate and chip.predicate != known and chip.predicate.lower() == known.lower():
            raise HipcompatError(f"{where}: predicate is {chip.predicate!r}: did you mean {known!r}?")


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
        content = disk.read(str(path))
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
