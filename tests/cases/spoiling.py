"""Leaves out a case's fixes, or makes them wrong, to see whether its programs notice. No fix's spelling matters."""

import os
import re

from tests.cases.case import MARK

# What a wrong fix would amount to, said in the old API: another lane, another size, another field.
# The other rules' fixes have no wrong value but the one that leaving them out gives.
MISTAKES = {
    "vec-data": (rb"\bdata(\[|(?= [-+*/] ))", lambda found: b"data[1 ^ " if found[1] else b"data.yxwz"),
    "wave-size": (rb"\bwarpSize\b|__AMDGCN_WAVEFRONT_SIZE_*", b"16"),
    "memory-type": (rb"\bmemoryType\b", b"isManaged"),
}


def with_mistakes(case, rule):
    """The original, with a mistake on each line that gets a fix."""
    return {
        path: b"".join(
            re.sub(*MISTAKES[rule], line) if (path, number) in case.claims else line
            for number, line in enumerate(text.splitlines(keepends=True), start=1)
        )
        for path, text in case.files.items()
    }


def without_fix(case, fixed, path, number):
    """The fixed files, with one line as it was. If the fix left that line alone and added others, its whole file."""
    before, after = (files[path].splitlines(keepends=True) for files in (case.files, fixed))
    # A fix keeps comments, so the marks pair the lines off.
    marked = ([index for index, line in enumerate(lines) if MARK.search(line)] for lines in (before, after))
    index = dict(zip(*marked, strict=True))[number - 1]
    if after[index] == before[number - 1]:
        return fixed | {path: case.files[path]}
    after[index] = before[number - 1]
    return fixed | {path: b"".join(after)}


def rejected_lines(errors):
    """Each (path, line) that has a compiler's error, or holds the macro that one came from."""
    places = re.findall(r"(?m)^([^:\s]+):(\d+):\d+: (?:error|note: expanded from macro)", errors)
    return {(os.path.normpath(path), int(line)) for path, line in places}
