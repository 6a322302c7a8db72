"""Reads code that calls HIP by other names, such as `cudaMalloc` or `gpuMalloc`, as if it used HIP's."""

import re

from hipcompat.codemod.project import cuda
from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_TELLING = (b"Success", b"GetLastError", b"PeekAtLastError", b"PointerGetAttributes", b"DeviceEnablePeerAccess")
_PREFIXED = regex(rb" (?!hip)([a-z]{3,6})(%s)\b" % b"|".join(_TELLING))


@remembered
def as_hip(project: Project, source: Source) -> Source:
    """A longer prefix is padded with spaces, so every offset stays as it is."""
    used = _PREFIXED.findall(b" " + source.vocabulary) if any(word in source.vocabulary for word in _TELLING) else []
    prefixes = sorted({prefix for prefix, rest in used if _stands_for_hip(project, source, prefix, rest)})
    if not prefixes:
        return source
    named = re.compile(rb"\b(?:%s)(?=[A-Z])" % b"|".join(prefixes))
    return Source(source.path, named.sub(lambda found: b"hip".rjust(len(found[0])), source.raw))


def name_start(source: Source, offset: int) -> int:
    """Where the name that `as_hip` has at `offset` starts in the file itself."""
    while offset and source.masked[offset - 1 : offset + 1].isalpha():
        offset -= 1
    return offset


def _stands_for_hip(project: Project, source: Source, prefix: bytes, rest: bytes) -> bool:
    bodies = (home.body(macro) for home, macro in definitions(project, source, prefix + rest))
    return any(body.startswith(b"hip" + rest) for body in bodies) or (
        prefix == b"cuda" and cuda.is_hipified(project, source)
    )
