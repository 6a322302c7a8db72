"""A project's own names for vectors. They decide what gets parsed; clang then has the last word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.vectors import makes_vector, names_vector, reaches_vector_name
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Token
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import Scope, outline
from hipcompat.hip.names import VECTOR_NAMES
from hipcompat.patterns import regex

_ALIAS = regex(
    rb"""using\s+(?P<using>\w+)\s*(?:(?:\[\[|__attribute__)[^;=]*)?=(?P<target>[^;]*);
    | typedef\b(?P<source>[^;{]*?[^\w,])(?<!,\ )(?!__attribute__)(?P<typedef>[A-Za-z_]\w*+(?:\s*+,[\s*]*+\w++)*+)
      \s*+(?:__attribute__\s*+\(\((?:[^;()]|\([^;()]*\))*+\)\)\s*+)?;
    | define[ \t]+(?P<define>\w+)[ \t]++(?P<body>[\w \t:<>,]++)\r?$
    | (?:struct|class)\s+(?P<derived>\w+)\s*(?:final\s*)?:(?P<bases>[^:;{][^;{]*)\{""",
    re.MULTILINE | re.VERBOSE,
)
_HEAD = regex(rb"(?:[\w\s:`]*(::)|[\w\s]*?)\s*(?:template\s+)?(\w+)[\s`]*")
_DEEPEST = 6


@dataclass(frozen=True, eq=False)
class Alias:
    """A typedef, alias, derived class or macro."""

    home: Source
    offset: int
    name: bytes
    target: bytes
    mentions: frozenset[bytes]
    is_derived: bool

    @cached_property
    def owner(self) -> Scope | None:
        """The outermost class or function that it belongs to."""
        return next(
            (scope for scope in self.home.scopes.around(self.offset) if scope.kind in ("class", "function")), None
        )


class Meaning(NamedTuple):
    origin: bytes
    """HIP's name for the vector that it comes to."""
    is_derived: bool = False
    is_member: bool = False
    """Whether it belongs to a class or a function, so that the same name elsewhere may be anything."""


def meaning(project: Project, source: Source, name: bytes) -> Meaning | None:
    return Meaning(name) if name in VECTOR_NAMES else vector_names(project, source).get(name)


def mentions(project: Project, source: Source) -> Iterator[Token]:
    """Each name of a vector type in the file's code, HIP's or the project's."""
    known = vector_names(project, source)
    if known or names_vector(project, source):
        for name in source.words_among(known.keys() | VECTOR_NAMES):
            yield from (Token(name, offset, offset + len(name)) for offset in source.find(name))


@remembered
def names_any_vector(project: Project, source: Source) -> bool:
    return makes_vector(project, source) or any(True for _ in mentions(project, source))


@remembered
def names_concrete_vector(project: Project, source: Source) -> bool:
    """Outside templates, or with nothing left open: only such a file can have a template instantiated with one."""
    return makes_vector(project, source) or any(
        not source.is_generic(token.start) or source.masked[token.end : token.end + 1] != b"<"
        for token in mentions(project, source)
        if (found := meaning(project, source, token.text)) and not (found.is_member and source.is_generic(token.start))
    )


@remembered
def vector_names(project: Project, source: Source) -> dict[bytes, Meaning]:
    """Those that the file can see. A class's members count where the file names the class."""
    names: dict[bytes, Meaning] = {}
    for alias, found in _visible(project, source).items():
        owner = alias.owner
        if not owner or alias.home is source or (owner.kind == "class" and owner.name and source.mentions(owner.name)):
            names.setdefault(alias.name, found)
    return names


def choosers(project: Project, source: Source) -> set[bytes]:
    """The template arguments by which a global alias that the file names may come to a vector of several lanes."""
    found = (alias for alias in _visible(project, source) if b"<" in alias.target and not alias.owner)
    open_ended = (alias for alias in found if source.mentions(alias.name) and not alias.home.is_generic(alias.offset))
    return {
        word for alias in open_ended for word in re.findall(rb"[<,(][\s!]*([A-Za-z_]\w*)", alias.target)
    } - VECTOR_NAMES


@remembered
def _visible(project: Project, source: Source) -> dict[Alias, Meaning]:
    """Aliases of vectors, then aliases of those, and so on."""
    if not reaches_vector_name(project, source):
        return {}
    files = project.graph.closure(source.path)
    index, found = _index_with(project, files).by_mention, dict[Alias, Meaning]()
    frontier: dict[bytes, list[tuple[Alias | None, Meaning]]] = {
        word: [(None, Meaning(word))] for word in index.keys() & VECTOR_NAMES
    }
    while frontier:
        reached, frontier = frontier, {}
        mentions = sorted((path, word) for word in reached for path in index.get(word, {}).keys() & files)
        for path, word in mentions:
            for alias, (base, known) in product(index[word][path], reached[word]):
                if alias not in found and (not base or _can_refer(alias, base)):
                    found[alias] = Meaning(known.origin, known.is_derived or alias.is_derived, bool(alias.owner))
                    frontier.setdefault(alias.name, []).append((alias, found[alias]))
    return found


def _can_refer(alias: Alias, base: Alias) -> bool:
    """A member is referred to from inside its class, or through the class's name."""
    return not base.owner or alias.owner is base.owner or base.owner.name in alias.mentions


def is_always_vector(project: Project, main: Source, name: bytes, around: Sequence[Scope] | None = None) -> bool:
    """Whether every alias that `name` can mean comes to a vector. `around` is where an unqualified name stands."""
    return _is_always_vector(project, main, name, None if around is None else tuple(around), 0)


@remembered
def _is_always_vector(
    project: Project, main: Source, name: bytes, around: tuple[Scope, ...] | None, depth: int
) -> bool:
    if name in VECTOR_NAMES or depth == _DEEPEST:
        return name in VECTOR_NAMES
    files, is_found = project.graph.closure(main.path), False
    named = _index_with(project, files).by_name.get(name, {})
    for alias in (alias for path in named.keys() & files for alias in named[path]):
        scopes = tuple(alias.home.scopes.around(alias.offset))
        if around is None or not scopes or scopes[-1].kind == "namespace" or scopes[-1] in around:
            head, is_found = None if alias.is_derived else _HEAD.fullmatch(outline(alias.target)), True
            if not head or not _is_always_vector(project, main, head[2], None if head[1] else scopes, depth + 1):
                return False
    return is_found


@dataclass
class _Index:
    """The aliases of the files that were read so far, by a word and then by path."""

    files: set[str] = field(default_factory=set)
    by_name: dict[bytes, dict[str, list[Alias]]] = field(default_factory=dict)
    by_mention: dict[bytes, dict[str, list[Alias]]] = field(default_factory=dict)


def _index_with(project: Project, files: frozenset[str]) -> _Index:
    index: _Index = project.memory.setdefault(_Index, _Index())
    for path in files - index.files:
        index.files.add(path)
        for alias in _aliases(project.read(path)):
            index.by_name.setdefault(alias.name, {}).setdefault(path, []).append(alias)
            for word in alias.mentions:
                index.by_mention.setdefault(word, {}).setdefault(path, []).append(alias)
    return index


def _aliases(source: Source) -> list[Alias]:
    found: list[Alias] = []
    for offset in (
        offset for word in (b"using", b"typedef", b"define", b"struct", b"class") for offset in source.find(word)
    ):
        if match := _ALIAS.match(source.masked, offset, offset + 2000):
            names = match["using"] or match["typedef"] or match["define"] or match["derived"]
            target = match["target"] or match["source"] or match["body"] or match["bases"] or b""
            found += (
                Alias(source, offset, name.strip(), target, _head_words(target), bool(match["derived"]))
                for name in names.split(b",")
                if b"*" not in name
            )
    return found


def _head_words(target: bytes) -> frozenset[bytes]:
    """`vector<float4>` is no vector, but `conditional_t<wide, float4, float>` can be."""
    if b"<" in target and not re.search(rb"conditional|remove_|decay|enable_if", target):
        target = outline(target)
    return lexing.words(target)
