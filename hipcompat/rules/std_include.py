import re
from collections.abc import Iterator

from hipcompat.project import kinds
from hipcompat.project.project import Project, definitions, remembered
from hipcompat.project.reach import versions_reaching
from hipcompat.project.standard_names import LOST, Lost
from hipcompat.rules.device_code import side_of
from hipcompat.settings import Version
from hipcompat.sites import Advice, Doubt, Evidence, Fix, Rule, Site
from hipcompat.text import lexing
from hipcompat.text.source import Source

_GROUP_OF = {name: group for group in LOST for name in group.names}
_LAST_WORDS = {name.removeprefix(b"std::") for name in _GROUP_OF}
_NOT_CALLED = frozenset(b"stderr stdout stdin errno".split())
_ON_THE_DEVICE_TOO = frozenset(b"memcpy memset printf assert clock".split())
_BEFORE_A_USE = frozenset(b"return else do case throw sizeof and or not".split())


def scan(project: Project, source: Source) -> Iterator[Site]:
    if not _LAST_WORDS.isdisjoint(words := lexing.words(source.raw)) and (groups := _lost_groups(project, source)):
        for name in sorted(name for group in groups for name in group.names if name.removeprefix(b"std::") in words):
            first = next(_uses(project, source, name), None)
            if first is not None and not _every_includer_provides(project, source, _GROUP_OF[name]):
                yield Site(first)


def _lost_groups(project: Project, source: Source) -> list[Lost]:
    """What the file got from HIP's headers and gets from nowhere else."""
    included = _included(project, source)
    if "hip/hip_runtime.h" in included:
        is_c = kinds.extension(source.path) == ".c"
        groups = [group for group in LOST if not is_c or group.header in ("cstring", "cstdio", "cassert")]
    else:
        groups = LOST[:1] if "hip/hip_runtime_api.h" in included else []
    is_hip_mode = (
        kinds.extension(source.path) in kinds.GPU_ONLY or any(source.find(b"__global__")) or b"<<<" in source.raw
    )
    return [
        group
        for group in groups
        if included.isdisjoint(group.providers) and not (is_hip_mode and group.kept_in_hip_mode)
    ]


def _included(project: Project, source: Source) -> set[str]:
    """The headers from outside the project that the file gets on HIP 7."""
    return set().union(*(_own_includes(project, project.read(path)) for path in project.graph.closure(source.path)))


@remembered
def _own_includes(project: Project, source: Source) -> set[str]:
    return {
        hip_header or include.name
        for include, target, hip_header in project.graph.edges(source.path)
        if not target and source.is_live(include) and RULE.since in versions_reaching(project, source, include.start)
    }


def _every_includer_provides(project: Project, source: Source, group: Lost) -> bool:
    """A header that only the project's own sources use may lean on them, as it always did."""
    if kinds.is_source(source.path) or "/include/" in source.path.removeprefix(project.tree.root):
        return False
    compiled = [project.read(path) for path in project.graph.includers(source.path) if kinds.is_source(path)]
    return bool(compiled) and all(not _included(project, other).isdisjoint(group.providers) for other in compiled)


def _uses(project: Project, source: Source, name: bytes) -> Iterator[int]:
    word = name.removeprefix(b"std::")
    if definitions(project, source, word) or (word == name and _declares(project, source, word)):
        return
    for offset in source.find(word):
        code = source.code_at(offset)
        if not code or RULE.since not in versions_reaching(project, source, offset):
            continue
        previous = code.before(offset)
        qualifier = code.before(previous.start) if previous.text == b"::" else None
        if word != name:
            if qualifier and qualifier.text == b"std":
                yield qualifier.start
        elif previous.text not in (b".", b"->") and not (
            qualifier and (qualifier.is_name or qualifier.text == b">") and qualifier.text not in _BEFORE_A_USE
        ):
            is_used = word in _NOT_CALLED or code.after(offset + len(word)).text == b"("
            if is_used and not (word in _ON_THE_DEVICE_TOO and side_of(project, source, offset) == "device"):
                yield offset


def _declares(project: Project, source: Source, word: bytes) -> bool:
    """Whether the project has a function or variable of this name."""
    return any(_declares_here(project, other, word) for other in project.graph.sources(source.path))


@remembered
def _declares_here(_: Project, source: Source, word: bytes) -> bool:
    for offset in source.find(word):
        lead = source.code.text[max(0, offset - 80) : offset]
        found = re.search(rb"(\w+)\s+$|[;{}]\s*(?:[\w:]+\s+)*\w+\s*[*&]+\s*$", lead)
        if found and found[1] not in _BEFORE_A_USE and not source.directive_at(offset):
            return True
    return False


def advise(project: Project, source: Source, offset: int, _: Evidence) -> Advice | Doubt:
    name = b"".join(re.findall(rb"\w+|::", re.split(rb"(?<=\w)\b(?<!std)", source.masked[offset : offset + 60])[0]))
    header = _GROUP_OF[name].header
    if kinds.extension(source.path) == ".c" or (_may_be_c(project, source) and not name.startswith(b"std::")):
        header = header[1:] + ".h" if header.startswith("c") else header
    foreign = sorted(
        other
        for other in _included(project, source)
        if not other.startswith("hip/") and not kinds.is_system_header(other)
    )
    if foreign:
        return Doubt(
            f"HIP 7 no longer brings in <{header}>, but a header that was not found may; include it to be sure"
        )
    message = f"HIP 7's headers no longer declare `{name.decode()}`; include <{header}>"
    return Advice(message, Fix(standard_header=header.encode()))


def _may_be_c(project: Project, source: Source) -> bool:
    is_plain_header = kinds.extension(source.path) == ".h"
    return is_plain_header and not re.search(rb"::|\btemplate\b|\bnamespace\b|\bclass\b", source.masked)


RULE = Rule(
    name="std-include",
    since=Version(7),
    summary="a standard name that only old hip_runtime.h brought in",
    why="""
    hip_runtime.h used to include `<string.h>`, `<stdio.h>`, `<assert.h>` and `<thread>`, and all that those include.
    The fix adds the standard header, unless the file gets the name through the project's own includes. Each name is
    reported once in a file. The table of names was measured with libstdc++.
    """,
    before='void name(char* to) { strncpy(to, "gfx90a", 8); }',
    after='#include <cstring>\nvoid name(char* to) { strncpy(to, "gfx90a", 8); }',
    scan=scan,
    advise=advise,
)
