"""The comments that silence rules on their line: `// hipcompat: ignore[vec-data]`."""

import re
from weakref import WeakKeyDictionary

from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_SUPPRESSION = regex(rb"hipcompat:\s*ignore(?:\s*\[([^\]]*)\]|(?![\w-]|\s*\[))")
_known: WeakKeyDictionary[Source, dict[int, list[bytes | None]]] = WeakKeyDictionary()


def is_suppressed(source: Source, offset: int, rule: str, has_hash_comments: bool = False) -> bool:
    if source not in _known:
        _known[source] = _read(source, has_hash_comments) if b"hipcompat:" in source.raw else {}
    on_line = _known[source].get(source.line_number(offset), ()) if _known[source] else ()
    return any(names is None or rule.encode() in re.split(rb"[\s,]+", names) for names in on_line)


def _read(source: Source, has_hash_comments: bool) -> dict[int, list[bytes | None]]:
    """The rules named on each line. None stands for all."""
    if has_hash_comments:
        comments = [found.span() for found in re.finditer(rb"#.*", source.text)]
    else:
        comments = lexing.spans(source.text, b"/")
    by_line: dict[int, list[bytes | None]] = {}
    for start, end in comments:
        for found in _SUPPRESSION.finditer(source.text, start, end):
            by_line.setdefault(source.line_number(found.start()), []).append(found[1])
    return by_line
