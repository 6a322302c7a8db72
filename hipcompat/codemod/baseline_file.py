"""The format of `hipcompat-baseline.json`: one entry a line, sorted, with no line number, time or message."""

import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from hipcompat import disk
from hipcompat.errors import HipcompatError
from hipcompat.files import write_atomically

NAME = "hipcompat-baseline.json"
VERSION = 1
_KINDS = ("finding", "unresolved")


class Entry(NamedTuple):
    path: str
    rule: str
    scope: str
    code: str
    kind: str


def read(path: str) -> tuple[Counter[Entry], bytes]:
    """The entries, and the file's bytes."""
    try:
        content = disk.read(path)
        if marker := re.search(rb"(?m)^(?:<{7}|={7}|>{7})", content):
            line = content.count(b"\n", 0, marker.start()) + 1
            raise ValueError(f"line {line} is part of a merge conflict; take either side, then run --write-baseline")
        return _entries(json.loads(content)), content
    except OSError as error:
        reason = f"cannot be read: {error.strerror}"
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        reason = f"not valid JSON: {error}; restore it, or delete it and run --write-baseline"
    except ValueError as error:
        reason = str(error)
    raise HipcompatError(f"{os.path.relpath(path)}: {reason}")


def _entries(document: Any) -> Counter[Entry]:
    if not isinstance(document, dict) or "version" not in document:
        raise ValueError("not a baseline, since it has no version")
    if document["version"] != VERSION:
        raise ValueError(f"its format is version {document['version']!r}, and this hipcompat reads version {VERSION}")
    if not isinstance(document.get("entries"), list):
        raise ValueError("it has no list of entries")
    entries: Counter[Entry] = Counter()
    for number, item in enumerate(document["entries"], 1):
        values = [item.get(key) if isinstance(item, dict) else None for key in Entry._fields]
        if not all(isinstance(value, str) and "\0" not in value for value in values) or item["kind"] not in _KINDS:
            raise ValueError(f"entry {number} needs the strings {', '.join(Entry._fields)} ({' or '.join(_KINDS)})")
        if type(count := item.get("count", 1)) is not int or count < 1:
            raise ValueError(f"the count of entry {number} must be 1 or more")
        entries[Entry._make(values)] += count
    return entries


def write(path: str, entries: Counter[Entry], before: bytes) -> None:
    items = (entry._asdict() | ({"count": count} if count > 1 else {}) for entry, count in sorted(entries.items()))
    rows = ",".join(f"\n    {json.dumps(item)}" for item in items)
    text = f'{{\n  "version": {VERSION},\n  "entries": [{rows}\n  ]\n}}\n'.encode()
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(Path(path), text.replace(b"\n", b"\r\n") if b"\r\n" in before else text, expected=before)
    except OSError as error:
        raise HipcompatError(f"{os.path.relpath(path)}: cannot be written: {error.strerror}") from None
