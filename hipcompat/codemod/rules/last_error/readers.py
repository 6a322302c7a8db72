"""What reads the last error, and what only clears it."""

import re
from itertools import chain

from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.declarations import seeing
from hipcompat.codemod.project.graph import shared_depth
from hipcompat.codemod.project.project import Project, code_files, remembered, uses
from hipcompat.codemod.project.respelling import as_hip
from hipcompat.codemod.source import failures, lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_READER = regex(rb"hip(?:GetLastError|PeekAtLastError)\b")
_READING_LIBRARY = regex(r"(rocprim|hipcub|thrust|hipsparse|rocsparse|c10|ATen|torch)/.*")
_MAKES_LIBRARY = regex(
    rb"add_library\s*\((?![^)]*\b(?:IMPORTED|OBJECT|ALIAS)\b)|\s-shared\b|Extension\s*\(|\blib_LTLIBRARIES"
)
_DISCARDED = regex(rb"(?:\A|[;{})]|\belse|\bstatic_cast<void>\(|\bstd::ignore\s*=|\bUNUSED\w*\()\s*(?:::)?\Z")


@remembered
def clearers(project: Project, source: Source) -> set[bytes]:
    """The small functions and the macros that are there to drop the error."""
    names = set()
    for home in (as_hip(project, each) for each in seeing(project, source, b"GetLastError")):
        for offset in (at for at in home.find(b"hipGetLastError") if home.code_at(at) and is_discarded(home, at)):
            owner = home.macro_at(offset) or home.scopes.function(offset)
            names |= {owner.name} if owner and owner.name else set()
    return names


def is_discarded(source: Source, offset: int) -> bool:
    code = source.code_at(offset)
    assert code
    closer = code.closer(code.after(code.after(offset).end).start)
    lead = code[Span(max(code.start, offset - 60), offset)]
    return bool(closer and _DISCARDED.search(lead)) and code.after((closer or 0) + 1).text in (b";", b")", b"")


def stored_in(source: Source, call: Span) -> bytes | None:
    """The variable that gets the call's result."""
    found = re.search(rb"(\w+)\s*=\s*\Z", source.scopes_at(call.start).lead(call.start))
    return found and found[1]


def reader_after(project: Project, source: Source, call: Span) -> str | None:
    """What reads the last error, and can run after the call. The rest of a program with `main` is in its folder."""
    function = source.scopes.function(call.start)
    is_program = source.has(b"main") and kinds.is_source(source.path)
    folder, closure = source.path.rpartition("/")[0] + "/", project.graph.closure(source.path)
    others = (each for each in code_files(project) if b"LastError" in each.raw and each.path != source.path)
    near = (each for each in others if not is_program or each.path in closure or each.path.startswith(folder))
    nearest_first = sorted(near, key=lambda each: (each.path not in closure, -shared_depth(each.path, source.path)))
    for file in chain([source], (as_hip(project, each) for each in nearest_first)):
        for user, offset in _readings(project, file):
            is_earlier = user.path == source.path and function and function.start < offset < call.start
            is_apart = is_program and user.path != source.path and user.has(b"main")
            if not is_earlier and not is_apart:
                return f"{user.path.rpartition('/')[2]}:{user.line_number(offset)}"
    for edge in (edge for path in sorted(closure) for edge in project.graph.edges(path) if not edge.target):
        if library := _READING_LIBRARY.fullmatch(edge.include.name):
            return f"a call into {library[1]}"
    builders = (each for each in build_files.all_of(project) if folder.startswith(each.path.rpartition("/")[0] + "/"))
    is_library = not is_program and any(_MAKES_LIBRARY.search(each.raw) for each in builders)
    return "a user of this library" if is_library else None


@remembered
def _readings(project: Project, source: Source) -> list[tuple[Source, int]]:
    """Where the error is read with nothing before it in the function to clear an older one."""
    found: list[tuple[Source, int]] = []
    cleared, original = set(), project.read(source.path)
    for _, call in failures.calls(source, _READER) if b"LastError" in source.raw else ():
        macro = original.macro_at(call.start)
        owner = macro or source.scopes.function(call.start)
        if is_discarded(source, call.start):
            cleared |= {owner} if not _is_conditional(source, call) else set()
        elif owner not in cleared and not _clears_only(source, call):
            places = uses(project, original, macro.name) if macro else [(original, call.start)]
            found += [(user, at) for user, at in places if user.code_at(at) and any(builds_reaching(project, user, at))]
    return found


def _is_conditional(source: Source, call: Span) -> bool:
    scopes = source.scopes_at(call.start)
    heads = [scope.head for scope in scopes.around(call.start) if scope.kind == "block"]
    return not lexing.words(b" ".join([*heads, scopes.lead(call.start)])).isdisjoint([b"if", b"else", b"case"])


def _clears_only(source: Source, call: Span) -> bool:
    """`e = hipGetLastError();` with no further look at `e`."""
    if not (stored := stored_in(source, call)):
        return False
    rest = source.masked[slice(*failures.rest_of_body(source, call))]
    return stored not in lexing.words(rest) or bool(re.match(rb"\s*;\s*%s\s*=\s*hipSuccess" % stored, rest))
