"""`primaryLocationLineHash`, as GitHub's upload-sarif action works it out. It warns of any other value."""

import re
from collections import Counter
from collections.abc import Callable
from functools import reduce
from struct import unpack

from hipcompat import disk

_UNITS = 100
"""It covers so many UTF-16 code units from the start of a line, blanks aside."""


def line_hashes(path: str) -> Callable[[int], str]:
    """Gives the hash for a line's number."""
    text = re.sub(r"\r\n?", "\n", disk.read(path).decode(errors="replace")).replace(" ", "").replace("\t", "")
    text += "\uffff" + "\0" * _UNITS
    seen: Counter[bytes] = Counter()
    windows = []
    for start in (0, *(found.end() for found in re.finditer("\n", text))):
        window = text[start : start + _UNITS].encode("utf-16-le")[: 2 * _UNITS]
        seen[window] += 1
        windows.append((window, seen[window]))

    def of_line(number: int) -> str:
        window, occurrence = windows[min(number, len(windows)) - 1]
        value = reduce(lambda value, unit: value * 37 + unit, unpack(f"<{_UNITS}H", window))
        return f"{value % 2**64:x}:{occurrence}"

    return of_line
