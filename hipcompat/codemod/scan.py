"""Runs the rules over the text of a named file. No candidate, no parse."""

import re
from collections.abc import Iterator

from hipcompat.codemod.project import cuda, kinds, macro_hazards, switches
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rule import BlindSpot, Candidate, Doubt, Resolution, Rule
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.file import Source
from hipcompat.hip.names import VECTOR_NAMES
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_QUOTED_KERNEL = regex(rb'R"|\\n\\\r?\n|"[^"\n]*__(?:global|device)__')
_IN_A_STRING = Doubt(
    "it is in kernel source inside a string, which cannot be parsed; port it by hand, then suppress it"
)
_IN_A_PRAGMA = Doubt("it is in an OpenMP reduction, which is not parsed; port it by hand, then suppress it")


def scan(project: Project, source: Source, rules: list[Rule]) -> Iterator[Resolution]:
    """A resolution for each candidate that some HIP build compiles. Most have no verdict yet."""
    is_build_file = kinds.is_build_file(source.path)
    for rule in rules:
        for candidate in rule.scan(project, source) if rule.reads_build_files or not is_build_file else ():
            if (
                not candidate.proofs
                and not is_build_file
                and macro_hazards.is_dropped(project, source, candidate.offset)
            ):
                continue
            if is_reached(project, rule, source, candidate.offset, candidate.since):
                yield Resolution(rule, candidate)
            elif blind_spot := _assumed_switch(project, source, candidate.offset):
                yield Resolution(rule, candidate, verdict=blind_spot, explanation="its branch seems to be NVIDIA's")
    if not is_build_file:
        yield from _in_strings(project, source, rules)
        yield from _in_pragmas(project, source, rules)


def is_reached(project: Project, rule: Rule, source: Source, offset: int, since: Version | None = None) -> bool:
    since = since or rule.since
    if not project.settings.goes_as_far_as(since):
        return False
    if rule.any_platform or kinds.is_build_file(source.path):
        return True
    choices = source.branches.choices(offset)
    return _is_branch_reached(project, rule, source, choices[-1] if choices else None, since)


@remembered
def _is_branch_reached(project: Project, rule: Rule, source: Source, branch: Branch | None, since: Version) -> bool:
    return any(
        any(version >= since and project.settings.goes_as_far_as(version) for version in build.versions)
        and (build.versions[0] < since or not rule.needs_older_hip)
        for build in builds_reaching(project, source, branch.span.start if branch else 0)
    )


def _assumed_switch(project: Project, source: Source, offset: int) -> BlindSpot | None:
    """Leaving code in peace for the mere name of its switch is a guess, and so is said."""
    conditions = b" ".join(branch.directive.condition for branch in source.branches.choices(offset))
    for name in sorted(lexing.words(conditions) - {each.encode() for each in project.settings.undefines}):
        if switches.is_guessed(project, source, name) and not cuda.needs_cuda(project, source):
            return BlindSpot(
                f"code under {name.decode()} was taken to be for NVIDIA alone;"
                f" pass -D {name.decode()} if a HIP build defines that, else -U {name.decode()}"
            )
    return None


def _in_strings(project: Project, source: Source, rules: list[Rule]) -> Iterator[Resolution]:
    """Kernels for hipRTC are often string literals. What would be a candidate there is listed as unresolved."""
    if b"__global__" not in source.raw and b"__device__" not in source.raw:
        return
    strings = [Span(*span) for span in lexing.spans(source.text, b'"')] if _QUOTED_KERNEL.search(source.raw) else []
    text = b"".join(source.text[start:end] for start, end in strings)
    if not re.search(rb"__global__|__device__", text):
        return
    yield from _unparsed(project, source, rules, strings, _IN_A_STRING)


def _in_pragmas(project: Project, source: Source, rules: list[Rule]) -> Iterator[Resolution]:
    for line in source.directives if b"declare reduction" in source.raw else ():
        if line.name == b"pragma":
            yield from _unparsed(project, source, rules, [Span(line.start, line.end)], _IN_A_PRAGMA)


def _unparsed(
    project: Project, source: Source, rules: list[Rule], spans: list[Span], doubt: Doubt
) -> Iterator[Resolution]:
    text = b"".join(source.text[start:end] for start, end in spans)
    for rule in rules:
        if rule.in_strings and (not rule.marks or any(name in text for name in VECTOR_NAMES)):
            for offset in (found.start() for span in spans for found in rule.in_strings.finditer(source.text, *span)):
                if is_reached(project, rule, source, offset):
                    yield Resolution(rule, Candidate(source, offset), verdict=doubt, explanation="clang cannot see it")
