import re
from collections.abc import Iterator

from hipcompat.project import kinds
from hipcompat.project.project import Project
from hipcompat.settings import Version
from hipcompat.sites import Advice, Evidence, Fix, Rule, Site
from hipcompat.text.directives import CONTINUES_CHAIN, OPENS_CHAIN
from hipcompat.text.edits import Edit
from hipcompat.text.source import Source

_RENAMED = {b"__HIP_PLATFORM_HCC__": b"__HIP_PLATFORM_AMD__", b"__HIP_PLATFORM_NVCC__": b"__HIP_PLATFORM_NVIDIA__"}
_OLD = re.compile(b"|".join(_RENAMED))
_CMAKE_COMMENT = re.compile(rb'"(?:[^"\\]|\\.)*"|(#\[(=*)\[.*?\]\2\]|#[^\n]*)', re.DOTALL)
_MAKE_COMMENT = re.compile(rb"((?<!\\)#[^\n]*)")
_NEARBY_LINES = 3


def scan(_: Project, source: Source) -> Iterator[Site]:
    if b"__HIP_PLATFORM_" not in source.raw:
        return
    for old, new in _RENAMED.items():
        if kinds.is_build_file(source.path):
            yield from map(Site, _flags(source, old, new))
        else:
            yield from (Site(offset) for offset in source.find(old) if not _is_handled(source, offset, new))


def _is_handled(source: Source, offset: int, new: bytes) -> bool:
    """Whether the new name is tested, or defined, along with the old one."""
    directive = source.directive_at(offset)
    chains = [branch.chain for branch in source.branches.around(offset)[-1:]]
    if directive and directive.name in OPENS_CHAIN + CONTINUES_CHAIN:
        own = source.branches.around(directive.end)[-1:]
        # `#ifdef OLD`, `#define NEW` is a bridge between the two.
        if own and any(own[0].span.holds(macro.name_offset) for macro in source.macros.get(new, ())):
            return True
        chains = [branch.chain for branch in own] + [
            [*branch.earlier, branch] for branch in source.branches.around(directive.start)
        ]
        is_fallback = own and own[0].guards and new in source.macros
        if is_fallback or new in directive.operand:
            return True
    elif directive and any(
        other.name == directive.name and other.operand.split()[:1] == [new] for other in source.directives
    ):
        return True  # both are defined, or both undefined
    return any(new in branch.directive.operand for chain in chains for branch in chain)


def _flags(source: Source, old: bytes, new: bytes) -> Iterator[int]:
    is_cmake = source.path.endswith(("CMakeLists.txt", ".cmake", ".cmake.in"))
    comments = _CMAKE_COMMENT if is_cmake else _MAKE_COMMENT
    text = comments.sub(lambda found: re.sub(rb"[^\n]", b" ", found[0]) if found[1] else found[0], source.text)
    for found in re.finditer(rb"(?:(?<=[-/]D)|(?<!\w))%s\b" % old, text):
        start = found.start()
        if is_cmake:
            command = [*re.finditer(rb"^[ \t]*\w+[ \t]*\(", text[:start], re.MULTILINE)][-1:]
            begin = command[0].start() if command else 0
            statement = text[begin : start + len(re.split(rb"\)[ \t\r]*(?:\n|$)", text[start:], maxsplit=1)[0])]
        else:
            statement = text[slice(*source.line_span(start))]
        is_definition = re.search(rb"[-/]D\s*$", text[max(0, start - 8) : start]) or b"definitions" in statement.lower()
        line = source.line_number(start)
        nearby = b"".join(text.split(b"\n")[max(0, line - 1 - _NEARBY_LINES) : line + _NEARBY_LINES])
        # A version test may choose between the two names, or a neighbouring line add the other to the same flags.
        same_target = re.match(rb"\s*\w+\s*(?:\(\s*[^\s-]*|[+:?]?=)", statement)
        passes_both = new in statement or (
            same_target and re.search(re.escape(same_target[0].strip()) + rb"[^()]*?" + new, nearby)
        )
        if is_definition and not passes_both and not statement.lstrip().lower().startswith(b"message"):
            yield start


def advise(_: Project, source: Source, offset: int, __: Evidence) -> Advice:
    old = next(name for name in _RENAMED if source.raw.startswith(name, offset))
    effect = "" if kinds.is_build_file(source.path) else "; the rename revives code that has been dead since then"
    message = f"HIP 6 stopped defining and honouring `{old.decode()}`, which is now `{_RENAMED[old].decode()}`{effect}"
    return Advice(message, Fix((Edit(offset, offset + len(old), _RENAMED[old]),)))


RULE = Rule(
    name="platform-macro",
    since=Version(6),
    summary="`__HIP_PLATFORM_HCC__` and `__HIP_PLATFORM_NVCC__`, in sources and build files",
    why="""
    HIP 6 neither defines nor honours these, so an `#if` on them silently takes the other branch. Their successors,
    `__HIP_PLATFORM_AMD__` and `__HIP_PLATFORM_NVIDIA__`, exist in 5.2 already. The rename revives code that has been
    dead since 6.0, so read that code. Definitions in CMake and Make files are renamed too. A condition or command
    that has the new name as well is left alone.
    """,
    before="#ifdef __HIP_PLATFORM_HCC__\n#define ON_AMD 1\n#endif",
    after="#ifdef __HIP_PLATFORM_AMD__\n#define ON_AMD 1\n#endif",
    scan=scan,
    advise=advise,
    in_strings=_OLD,
    reads_build_files=True,
)
