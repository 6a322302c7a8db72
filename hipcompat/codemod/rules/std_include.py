import re
from collections.abc import Iterator

from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.project import Project, remembered, uses
from hipcompat.codemod.rule import Advice, Doubt, Evidence, Fix, Rule, Site
from hipcompat.codemod.rules import namesakes
from hipcompat.codemod.rules.device_code import side_of
from hipcompat.codemod.rules.guards import is_compiled_from
from hipcompat.codemod.rules.outside_headers import View, views_of
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.file import Source
from hipcompat.hip.lost_names import LOST, Lost
from hipcompat.patterns import regex
from hipcompat.settings import Version

_GROUP_OF = {name: group for group in LOST for name in group.names}
_NAMES_BY_WORD = {
    word: [name for name in (word, b"std::" + word) if name in _GROUP_OF]
    for word in (name.removeprefix(b"std::") for name in _GROUP_OF)
}
_EVERYDAY_WORDS = frozenset(b"time clock ctime remove rename rewind getline assert".split())
_ON_THE_DEVICE_TOO = frozenset(b"memcpy memset printf clock".split())
_CXX = regex(rb"::|\b(?:template|namespace|class|constexpr|__global__|__device__)\b")


def scan(project: Project, source: Source) -> Iterator[Site]:
    yield from map(Site, _first_uses(project, source))


@remembered
def _first_uses(project: Project, source: Source) -> dict[int, tuple[bytes, View]]:
    """Each name that the file uses and loses, with a way of compiling it in which it does."""
    found: dict[int, tuple[bytes, View]] = {}
    for word in sorted(lexing.words(source.raw) & _NAMES_BY_WORD.keys()):
        for name in _NAMES_BY_WORD[word]:
            served_until = 0
            for offset, view in _losses(project, source, name):
                if offset >= served_until:
                    found.setdefault(offset, (name, view))
                    served_until = _reach_of_include(source, offset)
                if served_until == len(source.raw):
                    break
    return found


def _reach_of_include(source: Source, offset: int) -> int:
    """The fix for a use goes among the file's first lines, which may put it under an `#if` that ends early."""
    first_code = source.code.after(0).start
    opening = [branch for branch in source.branches.choices(offset) if branch.directive.start < first_code]
    return opening[-1].end if opening else len(source.raw)


def _losses(project: Project, source: Source, name: bytes) -> Iterator[tuple[int, View]]:
    word, group = name.removeprefix(b"std::"), _GROUP_OF[name]
    for offset in source.find(word):
        start = _start_of_use(project, source, offset, name)
        if start is None:
            continue
        view = next((view for view in views_of(project, source, offset) if _loses(view, group)), None)
        if not view and not source.branches.choices(offset):
            return  # then nor does any later use
        if not view or not is_compiled_from(project, source, offset, RULE.since):
            continue
        if start == offset and namesakes.is_own(project, source, offset, word):
            continue
        if name not in _ON_THE_DEVICE_TOO or not _is_device_code(project, source, offset):
            yield start, view


def _is_device_code(project: Project, source: Source, offset: int) -> bool:
    side, macro = side_of(project, source, offset), source.macro_at(offset)
    if side or not macro:
        return side == "device"
    users = [(user, start) for user, start in uses(project, source, macro.name) if not user.directive_at(start)]
    return {side_of(project, user, start) for user, start in users} == {"device"}


def _loses(view: View, group: Lost) -> bool:
    had_it = not view.headers.isdisjoint(group.carriers) and (group.was_in_c or view.language != "c")
    return had_it and view.headers.isdisjoint(group.providers) and not (view.language == "hip" and group.kept_in_hip)


def _start_of_use(project: Project, source: Source, offset: int, name: bytes) -> int | None:
    """Where `name` starts, if that is what the word at `offset` looks like."""
    code, word = source.code_at(offset), name.removeprefix(b"std::")
    if not code:
        return None
    following = code.after(offset + len(word))
    if namesakes.is_member_or_qualified(code, offset):
        joint = code.before(offset)
        qualifier = code.before(joint.start)
        is_in_std = (joint.text, qualifier.text) == (b"::", b"std")
        is_in_std = is_in_std and not namesakes.is_member_or_qualified(code, qualifier.start)  # not cuda::std
        return qualifier.start if is_in_std and word != name else None
    if word != name:
        names_type = following.text in (b"::", b"<", b">") or following.is_name
        return offset if names_type and word not in _GROUP_OF and _uses_std(project, source) else None
    return offset if following.text == b"(" or word not in _EVERYDAY_WORDS else None


@remembered
def _uses_std(_: Project, source: Source) -> bool:
    return bool(re.search(rb"using\s+namespace\s+std\s*;", source.masked))


def advise(project: Project, source: Source, offset: int, _: Evidence) -> Advice | Doubt | None:
    first_uses = _first_uses(project, source)
    name, view = first_uses[offset]
    group = _GROUP_OF[name]
    header = group.c_header if _may_be_c(source) and not name.startswith(b"std::") else group.header
    if not view.unknown_headers:
        message = f"HIP 7's headers no longer declare `{name.decode()}`; include <{header}>"
        return Advice(message, Fix(standard_header=header.encode()))
    # One include settles the doubt for the rest of the file, and for the files that include it.
    earlier = [other for start, (other, _) in first_uses.items() if start < offset]
    if group.header in {_GROUP_OF[other].header for other in earlier} | _lacking_in_includes(project, source):
        return None
    return Doubt(
        f"HIP 7 no longer brings in <{header}>, but {view.unknown_headers[0]} was not found and may;"
        " include it to be sure, or pass the folder with -I"
    )


@remembered
def _lacking_in_includes(project: Project, source: Source) -> set[str]:
    included = (
        other for other in project.graph.sources(source.path) if source.path not in project.graph.closure(other.path)
    )
    return {_GROUP_OF[name].header for other in included for name, _ in _first_uses(project, other).values()}


def _may_be_c(source: Source) -> bool:
    if kinds.extension(source.path) == ".h":
        return b"__cplusplus" in source.raw or not _CXX.search(source.masked)
    return kinds.extension(source.path) == ".c"


RULE = Rule(
    name="std-include",
    since=Version(7),
    summary="a standard name that only old hip_runtime.h brought in",
    why="""
    hip_runtime.h used to include `<string.h>`, `<stdio.h>`, `<assert.h>` and `<thread>`, and all that those include.
    The fix adds the standard header, unless the file gets the name through the project's own includes. Each name is
    reported once in a file. `assert` is lost in device code too; `memcpy` and `printf` are still there.
    """,
    before='void name(char* to) { strncpy(to, "gfx90a", 8); }',
    after='#include <cstring>\nvoid name(char* to) { strncpy(to, "gfx90a", 8); }',
    scan=scan,
    advise=advise,
)
