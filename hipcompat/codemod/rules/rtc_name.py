import re
from collections.abc import Iterator
from functools import cache

from hipcompat.codemod.project import cuda, embedding, kinds
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.project.targets import RTC
from hipcompat.codemod.rule import Advice, Candidate, NoFix, Rule
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.file import Source
from hipcompat.hip import changes
from hipcompat.hip.changes import Row
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_KERNEL = regex(rb"__global__|__device__")
_QUOTED_KERNEL = regex(rb'R"|\\n\\\r?\n|"[^"\n]*__(?:global|device)__')
_COMMENT = regex(rb"//.*?(?:\\n|\n|\Z)|/\*.*?\*/|\\[nt]", re.DOTALL)
_ONLY_QUOTES = regex(rb"#\s*\w+")
_STATEMENT = regex(rb"[;{]\s*(?:\"|\w+\s*[-+<=(]|$)|\(\s*(?:const\s+)?\w+_t\s*\**\)", re.MULTILINE)
_STANDARD_HEADER = regex(rb"#\s*include\s*<(?:cstdint|stdint\.h|type_traits|[a-z_]+)>")


@cache
def _pattern() -> re.Pattern[bytes]:
    return re.compile(rb"\b(?:%s)\b" % b"|".join(row.name.encode() for row in changes.of_kind("rtc")))


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    """One finding for each name is enough."""
    if b"__global__" not in source.raw and b"__device__" not in source.raw:
        return
    found: dict[bytes, int] = {}
    for offset, name in _in_strings(project, source) if _QUOTED_KERNEL.search(source.raw) else ():
        found.setdefault(name, offset)
    for offset, name in (*_in_macro_arguments(project, source), *_in_file(project, source)):
        found.setdefault(name, offset)
    for row in changes.of_kind("rtc") if found else ():
        if (offset := found.get(row.name.encode(), -1)) >= 0 and not _is_provided(project, source, row):
            change = f"from HIP {row.since} hipRTC has no `{row.name}`, which shows only when the program runs"
            yield Candidate(source, offset, since=row.since, advice=Advice(change, NoFix(row.note)))


def _in_strings(project: Project, source: Source) -> Iterator[tuple[int, bytes]]:
    """A kernel is often put together from pieces, so beside one any string that reads as statements counts."""
    texts = {
        run.start: _COMMENT.sub(lambda found: b" " * len(found[0]), source.text[slice(*run)]) for run in _runs(source)
    }
    kernels = [text for text in texts.values() if _KERNEL.search(text)]
    is_bare = any(not _STANDARD_HEADER.search(text) for text in kernels) and not any(
        _STANDARD_HEADER.search(text) for text in texts.values() if text not in kernels
    )
    for start, text in texts.items() if is_bare else ():
        is_code = (text in kernels or _STATEMENT.search(text)) and not _STANDARD_HEADER.search(text)
        if is_code and _pattern().search(text) and _hosts(project):
            yield from ((start + found.start(), found[0]) for found in _pattern().finditer(text))


def _in_macro_arguments(project: Project, source: Source) -> Iterator[tuple[int, bytes]]:
    """A kernel that a macro makes a string of. The finding is at the macro, as no build compiles its argument."""
    macros = source.macros if b"hiprtc" in source.raw else {}
    for name in (name for name in macros if _ONLY_QUOTES.fullmatch(source.body(macros[name][0]))):
        for offset in (at for at in source.find(name) if not source.directive_at(at)):
            text = source.code[Span(offset, source.code.closer(offset) or offset)]
            yield from ((offset, found) for found in _pattern().findall(text) if _KERNEL.search(text))


def _runs(source: Source) -> list[Span]:
    """String literals, joined where only space lies between them."""
    runs: list[Span] = []
    for start, end in lexing.spans(source.text, b'"'):
        is_joined = runs and source.masked[runs[-1].end : start].strip() in (b"", b"R", b"+", b"<<")
        runs[-1:] = [Span(runs[-1].start, end)] if is_joined else [*runs[-1:], Span(start, end)]
    return runs


def _in_file(project: Project, source: Source) -> Iterator[tuple[int, bytes]]:
    """A file with a standard header gets the names from there, or never worked under hipRTC."""
    includes = (each for each in source.includes if kinds.is_system_header(each.name) and source.is_live(each))
    if any(versions_reaching(project, source, each.start, RTC) for each in includes) or not _pattern().search(
        source.raw
    ):
        return
    if embedding.is_embedded(project, source) and _hosts(project):
        for found in _pattern().finditer(source.masked):
            if versions_reaching(project, source, found.start(), RTC)[-1:] >= (Version(7),):
                yield found.start(), found[0]


def _hosts(project: Project) -> list[Source]:
    """NVRTC's callers count only where they are hipified."""
    return [each for each in embedding.hosts(project) if b"hiprtc" in each.raw or cuda.is_hipified(project, each)]


def _is_provided(project: Project, source: Source, row: Row) -> bool:
    """Kernel source is often put together from several strings and files, so a definition in any of them counts."""
    defines = re.compile(rb"(?:struct|using|define|-D)\s*%s\b|typedef\b[^;]*\b%s\s*;" % (row.word, row.word))
    files = {
        *project.graph.sources(source.path),
        *(each for host in _hosts(project) for each in project.graph.sources(host.path)),
    }
    return any(row.word in each.raw and defines.search(each.raw) for each in files)


RULE = Rule(
    name="rtc-name",
    since=Version(7),
    summary="a name that hipRTC no longer provides",
    why="""
    hipRTC's built-in header used to declare `uint32_t` with three of its kin, and a dozen `std::` traits. From HIP 7
    a kernel that relies on them fails to compile, and only when the program runs. Kernels in strings and in embedded
    files are searched. One that defines the name, or includes a standard header, is left alone.
    """,
    before='const char* text = "__global__ void fill(uint32_t* p) {}";\nauto create = hiprtcCreateProgram;',
    after='const char* text = "__global__ void fill(unsigned int* p) {}";\nauto create = hiprtcCreateProgram;',
    scan=scan,
    is_once_a_file=True,
)
