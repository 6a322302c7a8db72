"""What changed in HIP and its libraries: one table a library, one line a row. docs/changes.md describes the fields.

A hook has no time to parse them all. So a search finds the rows' names, and a row is parsed when it is asked about.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from hipcompat.hip.versions import LIBRARY_MAJORS, Version

FOLDER = os.path.dirname(__file__)
GATES_BY_LIBRARY = {"hipBLAS": "hipblasVersionMajor", "rocBLAS": "ROCBLAS_VERSION_MAJOR"}
"""The other libraries are gated on HIP's version, which they ship with, as no header set has their true macros."""


@dataclass(frozen=True, eq=False)
class Row:
    library: str
    kind: str
    name: str
    text: str

    @cached_property
    def fields(self) -> dict[str, Any]:
        import tomllib

        return dict(tomllib.loads(f"row = {self.text}")["row"])

    @cached_property
    def word(self) -> bytes:
        """The name as code spells it, without its namespace, struct or parameter."""
        return self.name.partition("(")[0].rpartition("::")[2].encode()

    @property
    def owner(self) -> bytes:
        """Its namespace, struct or enum."""
        return self.name.rpartition("::")[0].encode()

    @cached_property
    def since(self) -> Version:
        return Version.parse(self.fields["since"])

    @property
    def to(self) -> bytes:
        return str(self.fields.get("to", "")).encode()

    @property
    def exists(self) -> Version:
        """From when `to` can be written."""
        return Version.parse(self.fields.get("exists", self.fields["since"]))

    @property
    def note(self) -> str:
        return str(self.fields.get("note", "nothing takes its place"))

    @property
    def is_checked(self) -> bool:
        """Whether real headers bore it out. If not, it has no safe fix."""
        return not self.fields.get("unchecked")

    @property
    def gate(self) -> str:
        """The support header's name for "from this change on", such as ROCBLAS_4 or HIP_6_1."""
        majors = LIBRARY_MAJORS.get(GATES_BY_LIBRARY.get(self.library, ""), {})
        if self.since in majors:
            return f"{self.library.upper()}_{majors[self.since]}"
        return f"HIP_{self.since.major}_{self.since.minor}"

    @property
    def when(self) -> str:
        return f"HIP {self.since}" if self.library == "HIP" else f"the {self.library} of HIP {self.since}"


@cache
def all_rows() -> list[Row]:
    return [row for name in sorted(os.listdir(FOLDER)) if name.endswith(".toml") for row in _rows_in(name)]


def _rows_in(file_name: str) -> Iterator[Row]:
    with open(os.path.join(FOLDER, file_name), encoding="utf-8") as file:
        lines = file.read().splitlines()
    library, kind = lines[0].split('"')[1], ""
    for line in lines:
        if line.startswith("["):
            kind = line.strip("[]")
        elif line.endswith("}") and not line.startswith("#"):
            name, _, text = line.partition(" = ")
            yield Row(library, kind, name.strip('"'), text)


@cache
def of_kind(*kinds: str) -> list[Row]:
    return [row for row in all_rows() if row.kind in kinds]


@cache
def by_word(*kinds: str) -> dict[bytes, list[Row]]:
    index: dict[bytes, list[Row]] = {}
    for row in of_kind(*kinds):
        index.setdefault(row.word, []).append(row)
    return index


def about(symbol: str) -> list[Row]:
    """Every row for a name, a member or a header, however fully it is spelled."""
    symbol = symbol.strip("<>") if symbol.startswith("<") else symbol

    def is_about(row: Row) -> bool:
        names = (row.name, row.name.partition("(")[0], row.word.decode(), row.owner.decode())
        is_family = "*" in row.word.decode() and row.kind != "gained"
        return symbol in names or (is_family and bool(re.fullmatch(row.name.replace("*", ".+"), symbol)))

    return list(filter(is_about, all_rows())) if symbol else []
