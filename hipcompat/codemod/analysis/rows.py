"""Finds where code uses a name from the change tables, and means the library's by it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby, islice
from operator import itemgetter

from hipcompat.codemod.project import build_files, cuda
from hipcompat.codemod.project.compilation import flags_of
from hipcompat.codemod.project.declarations import declarations, is_in_sight, seeing
from hipcompat.codemod.project.expansion import enclosing_calls, pasted_names
from hipcompat.codemod.project.project import Project, code_files, compiled_with, remembered, templates_of
from hipcompat.codemod.project.reach import is_compiled_from, versions_reaching
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.conditions import assuming
from hipcompat.codemod.source.expressions import is_member_or_qualified
from hipcompat.codemod.source.file import Source
from hipcompat.hip import changes
from hipcompat.hip.changes import Row
from hipcompat.hip.versions import VERSIONS, Version
from hipcompat.patterns import regex

_IN_CODE = ("relocated", "renamed", "removed", "type", "call", "compute", "retyped", "gained")
_DISTINCTIVE = regex(rb"(?i:hip|roc|nccl|rccl|thrust_|surf)|__")
_TELLS_VERSIONS_APART = regex(rb"(?i)version|has_include|rocm_?\d|old|new|legacy|v[23]\b")
_ASKED_FOR = regex(rb"\A\s*defined[\s(]+(\w+)[\s)]*\Z")
_UNDERSTOOD = regex(rb"HIP_VERSION|VersionMajor|(?<!ROCM)_VERSION_MAJOR")
_HARMLESS_CALL = regex(
    rb"\w+_cast\s*<[^()]*>\s*(?=\()|(?:\.|->)(?:data|get|size)\(\)|\b(?:sizeof|int|long|unsigned|size_t|u?int\d+_t|rocblas_int)\b|"
    rb"\([\w\s:]+\*+\s*\)"
)
_EFFECT = regex(rb"[\w)\]>]\s*\(|\+\+|--|(?<![=!<>])=(?!=)|[{}]")

PASTED = "this macro pastes the name together, so spell it out"


def mentioned(project: Project, source: Source, *kinds: str) -> list[Row]:
    """The rows whose word is somewhere in the file's bytes."""
    words = _table_words(project, source)
    return [row for word in words for row in changes.by_word(*kinds).get(word, ())] if words else []


@remembered
def _table_words(_: Project, source: Source) -> list[bytes]:
    return sorted(_words().intersection(source.vocabulary.split()))


@cache
def _words() -> frozenset[bytes]:
    return frozenset(row.word for row in changes.of_kind(*_IN_CODE))


def uses(project: Project, source: Source, *kinds: str) -> Iterator[tuple[Row, Span]]:
    named = [(row, row.word) for row in mentioned(project, source, *kinds)]
    for row, ending, pattern in _families(*kinds):
        named += (
            [(row, word) for word in sorted(pattern.findall(source.vocabulary))] if ending in source.vocabulary else []
        )
    for row, word in named:
        for offset in source.find(word) if not row.owner or seeing(project, source, row.owner) else ():
            if _is_the_librarys(project, source, offset, row, word) and not is_ported(project, source, offset, row):
                yield row, Span(offset, offset + len(word))


def pasted(project: Project, source: Source, *kinds: str) -> Iterator[tuple[Row, int]]:
    """Where a macro makes such a name of its argument, as `hipDeviceAttribute##name` does."""
    by_word = changes.by_word(*kinds)
    for offset, names in groupby(pasted_names(project, source, by_word), itemgetter(0)):
        changed = (row for _, name in names for row in by_word[name] if not row.owner)
        for row in islice(changed, 1):
            if not _is_own(project, source, offset, row.word, row.since):
                yield row, offset


@cache
def _families(*kinds: str) -> list[tuple[Row, bytes, re.Pattern[bytes]]]:
    return [
        (row, row.word.rpartition(b"*")[2], regex(rb"\b" + row.word.replace(b"*", rb"\w+") + rb"\b"))
        for row in changes.of_kind(*kinds)
        if b"*" in row.word
    ]


def _is_the_librarys(project: Project, source: Source, offset: int, row: Row, word: bytes) -> bool:
    code, macro = source.code_at(offset), source.macro_at(offset)
    if not code or (macro and word in (macro.parameters or ())) or code.after(offset + len(word)).text == b"##":
        return False
    is_qualified = is_member_or_qualified(code, offset)
    if row.owner:
        if _has_the_library(project, source, row.owner):
            return False
        if is_qualified:
            joint = code.before(offset)
            return joint.text == b"::" and code.before(joint.start).text in _spellings(project, source, row.owner)
        using = re.compile(rb"using\s+namespace\s+(?:::)?%s\s*;" % row.owner)
        if not any(using.search(each.masked) for each in seeing(project, source, row.owner)):
            return False
    elif is_qualified:
        return False
    return not _is_own(project, source, offset, word, row.since) and not _may_be_anothers(project, source, word)


@remembered
def _has_the_library(project: Project, source: Source, namespace: bytes) -> bool:
    """The library itself, or a copy of it, does not change with ROCm."""
    files = seeing(project, source, namespace) if source.includes else _company(project, source, namespace)
    edges = (edge for each in files for edge in project.graph.edges(each.path))
    folder = f"/{namespace.decode()}/"
    return any(folder in (edge.target or "") and edge.include.name.endswith(".hpp") for edge in edges)


@remembered
def _spellings(project: Project, source: Source, namespace: bytes) -> set[bytes]:
    alias = re.compile(rb"(?:namespace\s+(\w+)\s*=\s*(?:::)?|define[ \t]+(\w+)[ \t]+)%s\b(?!:)" % namespace)
    aliases = (found for each in seeing(project, source, namespace) for found in alias.findall(each.masked))
    return {namespace, *map(b"".join, aliases)}


def _is_own(project: Project, source: Source, offset: int, word: bytes, since: Version) -> bool:
    """Whether the project declares it in some HIP build that has the change."""
    for home in _company(project, source, word):
        places = [macro.name_offset for macro in home.macros.get(word, ())]
        places += [at for at, _ in declarations(project, home, word) if is_in_sight(home, at, source, offset)]
        if any((home, at) == (source, offset) or is_compiled_from(project, home, at, since) for at in places):
            return True
    # The library itself may make its public header from a template of another name.
    templates = (each for each in templates_of(project) if word in each.raw)
    is_given = _is_defined_by_build(project, source, word, since)
    return is_given or any(declarations(project, each, word) for each in templates)


def is_defined_anywhere(project: Project, source: Source, macro: bytes) -> bool:
    """By the build, or in any file that is compiled with this one."""
    homes = _company(project, source, macro)
    return any(macro in home.macros for home in homes) or _is_defined_by_build(project, source, macro, VERSIONS[0])


@remembered
def _company(project: Project, source: Source, word: bytes) -> list[Source]:
    return [each for each in compiled_with(project, source) if word in each.raw and not each.is_generated]


@remembered
def _is_defined_by_build(project: Project, source: Source, word: bytes, since: Version) -> bool:
    given = (*project.settings.defines, *(define for flags in flags_of(project, source) for define in flags.defines))
    found = (
        each for file in build_files.all_of(project) for _, each in build_files.definitions_of(project, file, word)
    )
    return any(re.split("[(=]", define)[0] == word.decode() for define in given) or any(
        each.takes_effect_from(since) for each in found
    )


@remembered
def _may_be_anothers(project: Project, source: Source, word: bytes) -> bool:
    """A name like WAVEFRONT_SIZE is HIP's only if there is nowhere else that it can come from."""
    if _DISTINCTIVE.match(word):
        return False
    edges = (edge for each in compiled_with(project, source) for edge in project.graph.edges(each.path))
    defines = re.compile(rb'(?:define\s+|-D|")%s\b' % word)
    files = code_files(project)
    return (
        not cuda.includes_hip(project, source)
        or any(edge.is_missing and not edge.brings_hip for edge in edges)
        or any(word in each.raw and defines.search(each.raw) for each in files)
    )


def is_ported(project: Project, source: Source, offset: int, row: Row) -> bool:
    """Whether a test that `reach` cannot work out keeps the old form from the new version."""
    gate = project.settings.prefix.macro.encode() + b"_RENAMED"
    if any(name == gate for name, _ in islice(enclosing_calls(source, offset), 1)):
        return True
    if row.library == "hipBLAS" and row.since.major == 7 and source.is_skipped(offset, assuming({b"HIPBLAS_V2": 1})):
        return True
    old, new = (re.compile(rb"(?<![\w/])%s\b" % re.escape(name)) for name in (row.word, row.to or row.word))
    for branch in source.branches.choices(offset):
        tests = b" ".join(source.text[each.directive.start : each.directive.end] for each in branch.chain)
        if old.search(tests) or (b"__has_include" in tests and new.search(tests)):
            return True
        if any(
            each.since <= row.since
            for word in _ASKED_FOR.findall(branch.directive.condition)
            for each in changes.by_word("removed").get(word, ())
        ):
            return True  # a macro that announced the feature went along with it
        if _TELLS_VERSIONS_APART.search(tests) and not _UNDERSTOOD.search(tests):
            others = (source.text[slice(*each.span)] for each in branch.chain if each is not branch)
            if any(map(new.search, others)):
                return True
    return False


def oldest(project: Project, source: Source, offset: int) -> Version:
    """The oldest HIP on which a fix at `offset` has to work."""
    return max((project.settings.min_hip, *versions_reaching(project, source, offset)[:1]))


def is_repeatable(text: bytes) -> bool:
    """Whether an expression can be evaluated twice."""
    return not _EFFECT.search(_HARMLESS_CALL.sub(b"", text))
