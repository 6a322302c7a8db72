import os
import re
from collections.abc import Iterator

from hipcompat.codemod.project import build_files
from hipcompat.codemod.project.compilation import graph_for
from hipcompat.codemod.project.project import Project, compiled_with, definitions
from hipcompat.codemod.rule import Advice, Candidate, Evidence, Fix, NoFix, Rule
from hipcompat.codemod.source.file import Source
from hipcompat.headers import HEADERS, INCLUDES
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex
from hipcompat.prefix import Prefix

_MACROS = (
    rb"HIPVEC_ACCESS|SPLAT|WAVE_SIZE(?:_OR)?|MEMORY_TYPE|BF16_BITS|RENAMED|TWICE|DROPPED"
    rb"|BLAS_(?:[RC]_\d+[A-Z]|DATATYPE|(?:DOUBLE_)?COMPLEX|COMPUTE(?:_TYPE)?)"
)
_GENERATES = regex(rb"(?i:hipcompat)\S*\s+generate\b((?:(?!COMMAND)[^;&|])*)")


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    """One finding a file is enough."""
    prefix = project.settings.prefix
    yield from _under_another_prefix(project, source) if b"_support.h" in source.raw else ()
    if prefix.macro.encode() + b"_" not in source.raw and prefix.namespace.encode() not in source.raw:
        return
    file_name = prefix.file_name("support")
    edges = graph_for(project, source).edges(source.path)
    lost = (each.include for each in edges if not each.target and os.path.basename(each.include.name) == file_name)
    offsets = [include.start for include in lost if source.is_live(include)]
    calls = _calls(source, prefix.macro, prefix.namespace)
    offsets += (found.start() for found in calls if not _is_declared(project, source, found[0]))
    if offsets and not is_made_by_build(project):
        yield Candidate(source, min(offsets))


def _under_another_prefix(project: Project, source: Source) -> Iterator[Candidate]:
    """Code that was fixed before the prefix changed."""
    for edge in graph_for(project, source).edges(source.path):
        found = re.fullmatch(r"([a-z]\w*)_support\.h", name := os.path.basename(edge.include.name), re.ASCII)
        is_lost = edge.is_missing and name != project.settings.prefix.file_name("support")
        is_ours = found and (found[1] == Prefix().namespace or any(_calls(source, found[1].upper(), found[1])))
        if found and is_lost and is_ours and source.is_live(edge.include) and not is_made_by_build(project):
            fix = NoFix(f"run `hipcompat check --fix --prefix {found[1]}`, or rename its uses to today's prefix")
            yield Candidate(source, edge.include.start, advice=Advice(f"this needs {name}, which is missing", fix))


def _calls(source: Source, macro: str, namespace: str) -> Iterator[re.Match[bytes]]:
    names = rb"\b(?:%s_(?:%s)\b|%s::splat(?=\s*<))" % (macro.encode(), _MACROS, namespace.encode())
    return (found for found in re.finditer(names, source.masked) if not _only_asks(source, found.start()))


def _only_asks(source: Source, offset: int) -> bool:
    return bool(re.search(rb"(?:def|defined|define)[\s(]*\Z", source.masked[max(0, offset - 20) : offset]))


def _is_declared(project: Project, source: Source, name: bytes) -> bool:
    """By the support header, or by a project that has such a name of its own."""
    word = name.rpartition(b":")[2]
    if definitions(project, source, name) or any(
        define.startswith(name.decode()) for define in project.settings.defines
    ):
        return True
    if project.settings.no_include:
        copies = project.tree.by_name.get(project.settings.prefix.file_name("support"), ())
        return any(project.read(path).mentions(word) for path in copies)
    declares = re.compile((rb"define\s+%s\b" if word.isupper() else rb"\w[\s&(]+%s\)?\(") % word)
    own = project.graph.sources(source.path)
    return any(
        word in each.raw and declares.search(each.raw)
        for files in (own, compiled_with(project, source))
        for each in files
    )


def is_made_by_build(project: Project, header: str = "support") -> bool:
    """By a `hipcompat generate` that writes, and that names the header or none."""
    files = (file for file in build_files.all_of(project) if _GENERATES.search(file.raw))
    texts = (each.text for file in files for each in build_files.statements(project, file))
    commands = (command for text in texts for command in _GENERATES.findall(text))
    for words in ({word.strip("\"')") for word in os.fsdecode(command).split()} for command in commands):
        named = words.intersection(HEADERS) or project.settings.headers or HEADERS
        if "--check" not in words and any(header in (name, *INCLUDES.get(name, ())) for name in named):
            return True
    return False


def advise(project: Project, candidate: Candidate, _: Evidence) -> Advice:
    name = project.settings.prefix.file_name("support")
    return candidate.advice or Advice(
        f"this needs {name}, which is missing, too old or not included", Fix(needs_support=True)
    )


RULE = Rule(
    name="support-header",
    since=Version(5),
    summary="fixed code whose support header is missing or too old",
    why="""
    Most fixes call the header that `--fix` writes. If it was never committed, was left behind by a move, or comes
    from a release that lacks a name, the code builds on no HIP at all. The fix writes the header again, or the
    include of it. A header that a build file generates is not missed.
    """,
    before="__global__ void sum() { __shared__ int partial[HIPCOMPAT_WAVE_SIZE]; }",
    after='#include "hipcompat_support.h"\n__global__ void sum() { __shared__ int partial[HIPCOMPAT_WAVE_SIZE]; }',
    scan=scan,
    advise=advise,
    any_platform=True,
)
