"""Turns a template into the bytes of a header."""

import os
import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from hipcompat.headers import formats
from hipcompat.headers.banner import add_banner
from hipcompat.headers.chips import load_chips, predicates_of, targets_of
from hipcompat.hip import changes
from hipcompat.hip.versions import library_major
from hipcompat.prefix import Prefix


def render(header: str, prefix: Prefix, chips: Path | None = None, folder: Path = Path()) -> bytes:
    """One of `HEADERS`, with its banner. Only chipid reads `chips`, and names it relative to `folder`."""
    template = _TEMPLATES.get_template(f"{header}.h.j2")
    if header == "support":
        body = template.render(prefix=prefix, gates=gates(), types=changes.of_kind("type"))
        return add_banner(body, header, prefix)
    if header != "chipid":
        return add_banner(template.render(prefix=prefix, formats=formats), header, prefix)
    table = load_chips(chips)
    body = template.render(prefix=prefix, chips=table, predicates=predicates_of(table), targets=targets_of(table))
    chips_from_folder = Path(os.path.relpath(chips.resolve(), folder.resolve())).as_posix() if chips else None
    return add_banner(body, header, prefix, chips_from_folder)


def gates() -> dict[str, tuple[str | None, int]]:
    """A row whose fix depends on the version brings its gate into the support header."""
    gated = [row for row in changes.of_kind("renamed", "type", "call") if row.fields.keys() & {"to", "repeat", "drop"}]
    found = {}
    for row in sorted(gated, key=lambda row: row.gate):
        macro = None if row.gate.startswith("HIP_") else changes.GATES_BY_LIBRARY[row.library]
        found[row.gate] = (macro, library_major(macro, row.since) if macro else row.since.major * 100 + row.since.minor)
    return found


def _c_string(text: str) -> str:
    """A literal that holds `text` as UTF-8. A second `?` is escaped too, since it could start a trigraph."""
    escaped = re.sub(rb'["\\]|(?<=\?)\?', rb"\\\g<0>", text.encode())
    return '"' + re.sub(rb"[^ -~]", lambda found: b"\\%03o" % found[0][0], escaped).decode() + '"'


_TEMPLATES = Environment(
    loader=PackageLoader("hipcompat.templates", ""),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["c_string"] = _c_string
