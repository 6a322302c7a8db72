"""Runs the rules over the text of the named files. No candidate, no parse."""

import re
from collections.abc import Iterator

from hipcompat.codemod.project import kinds, vectors
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.rule import Candidate, Doubt, Rule, Site, Verdict
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_SUPPRESSION = regex(rb"hipcompat:\s*ignore(?:\s*\[([^\]]*)\]|(?![\w-]|\s*\[))")
_QUOTED_KERNEL = regex(rb'R"|\\n\\\r?\n|"[^"\n]*__(?:global|device)__')
_IN_A_STRING = Doubt(
    "it is in kernel source inside a string, which cannot be parsed; port it by hand, then suppress it"
)


def candidates_in(project: Project, source: Source, rules: list[Rule]) -> Iterator[Candidate]:
    is_build_file = kinds.is_build_file(source.path)
    for rule in rules:
        for site in rule.scan(project, source) if rule.reads_build_files or not is_build_file else ():
            if _is_reached(project, rule, source, site.offset) and (
                site.sweep or not _is_suppressed(project, rule, source, site.offset)
            ):
                yield Candidate(rule, source, site)


def is_wanted(project: Project, rule: Rule, source: Source, offset: int) -> bool:
    return _is_reached(project, rule, source, offset) and not _is_suppressed(project, rule, source, offset)


def _is_reached(project: Project, rule: Rule, source: Source, offset: int) -> bool:
    if rule.judges_reach or kinds.is_build_file(source.path):
        return True
    versions = versions_reaching(project, source, offset)
    return bool(versions) and versions[-1] >= rule.since and (versions[0] < rule.since or not rule.needs_older_hip)


def _is_suppressed(project: Project, rule: Rule, source: Source, offset: int) -> bool:
    for names in _suppressions(project, source).get(source.line_number(offset), ()):
        if names is None or rule.name.encode() in re.split(rb"[\s,]+", names):
            return True
    return False


@remembered
def _suppressions(_: Project, source: Source) -> dict[int, list[bytes | None]]:
    """The rules named on each line. None stands for all."""
    if b"hipcompat:" not in source.raw:
        return {}
    if kinds.is_build_file(source.path):
        comments = [found.span() for found in re.finditer(rb"#.*", source.text)]
    else:
        comments = lexing.spans(source.text, b"/")
    by_line: dict[int, list[bytes | None]] = {}
    for start, end in comments:
        for found in _SUPPRESSION.finditer(source.text, start, end):
            by_line.setdefault(source.line_number(found.start()), []).append(found[1])
    return by_line


def doubts_in_strings(project: Project, source: Source, rules: list[Rule]) -> Iterator[Verdict]:
    """Kernels for hipRTC are often string literals. What would be a candidate there is listed as unresolved."""
    if not (b"__global__" in source.raw or b"__device__" in source.raw) or kinds.is_build_file(source.path):
        return
    strings = [Span(*span) for span in lexing.spans(source.text, b'"')] if _QUOTED_KERNEL.search(source.raw) else []
    text = b"".join(source.text[start:end] for start, end in strings)
    if b"__global__" not in text and b"__device__" not in text:
        return
    for rule in rules:
        if rule.in_strings and (not rule.marks or any(name in text for name in vectors.VECTOR_NAMES)):
            for offset in (found.start() for span in strings for found in rule.in_strings.finditer(source.text, *span)):
                if is_wanted(project, rule, source, offset):
                    yield Verdict(Candidate(rule, source, Site(offset)), _IN_A_STRING, "it is in a string")
