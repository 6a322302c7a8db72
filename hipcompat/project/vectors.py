"""Which files can hold a HIP vector at all. The rest need no parse."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hipcompat.project import kinds
from hipcompat.project.project import Project, flags_for, graph_for, remembered
from hipcompat.text import lexing
from hipcompat.text.code import Span, Token
from hipcompat.text.scopes import Scope, outline
from hipcompat.text.source import Source

_COMPLEX = rb"(?:hip|cu)(?:Float|Double)?Complex"
_VECTOR = rb"(?:u?(?:char|short|int|long|longlong)|float|double)[1-4]|HIP_vector_(?:type|base)|" + _COMPLEX
VECTOR_NAME = re.compile(_VECTOR)
COMPLEX_NAME = re.compile(_COMPLEX)

# One search for each, since `re` is only quick when a pattern starts with a literal. `make_float4` counts too.
_MENTIONS = [re.compile(word + rb"[1-4]\b") for word in (b"float", b"int", b"char", b"double", b"short", b"long")]
_MENTIONS += [re.compile(rb"HIP_vector_"), re.compile(rb"Complex\b(?:(?<=hipComplex)|(?<=tComplex)|(?<=eComplex))")]
_CUDA_HEADERS = ("cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "cuda_fp16.h", "cuda_bf16.h")
_OWN_VECTOR = re.compile(
    rb"\b(?:struct|class|union)\s+(?:\w+\s*\(+[\w\s(]*\)+\s*)?(?:%s)\s*[{:]|\busing\s+(?:%s)\s*=" % (_VECTOR, _VECTOR)
    + rb"|(?:\}|\btypedef\b[^;{]*\W)\s*(?:%s)\s*(?:__attribute__[^;]*)?;" % _VECTOR
)
_ALIAS = re.compile(
    rb"using\s+(?P<using>\w+)\s*=(?P<target>[^;]*);|typedef\b(?P<source>[^;{(]*?(?:\([^;{]*\)[^;{(]*?)?)(?P<typedef>\w+)\s*;"
    rb"|define[ \t]+(?P<define>\w+)[ \t]+(?P<body>[\w \t:<>,]+)\r?$"
    rb"|(?:struct|class)\s+(?P<derived>\w+)\s*(?:final\s*)?:(?P<bases>[^:;{][^;{]*)\{",
    re.MULTILINE,
)


class Alias(NamedTuple):
    name: bytes
    mentions: frozenset[bytes]
    target: bytes
    offset: int
    is_derived: bool


@remembered
def names_vector(_: Project, source: Source) -> bool:
    return any(pattern.search(source.raw) for pattern in _MENTIONS)


@remembered
def is_hip(project: Project, source: Source) -> bool:
    """Whether the file itself shows that it is HIP code."""
    if kinds.extension(source.path) in kinds.GPU_ONLY or b"__device__" in source.raw or b"__global__" in source.raw:
        return True
    return any(
        edge.hip_header or (not edge.target and edge.include.name.startswith(("hip", "roc")))
        for edge in project.graph.edges(source.path)
    )


@remembered
def reaches_vector_name(project: Project, source: Source) -> bool:
    return any(names_vector(project, project.read(path)) for path in project.graph.closure(source.path))


@remembered
def reaches_hip(project: Project, source: Source) -> bool:
    return any(is_hip(project, project.read(path)) for path in project.graph.closure(source.path))


@remembered
def can_hold_hip_types(project: Project, source: Source) -> bool:
    """A header can also get them from what includes it."""
    if is_opencl(project, source) or is_cuda_only(project, source):
        return False
    if reaches_vector_name(project, source) or reaches_hip(project, source):
        return True
    if flags_for(project, source.path).forced_includes:
        return True
    compiled_with = {source.path} | project.graph.includers(source.path)
    visible = frozenset().union(*(graph_for(project, path).closure(path) for path in compiled_with))
    return any(names_vector(project, other) or is_hip(project, other) for other in map(project.read, visible))


@remembered
def is_opencl(project: Project, source: Source) -> bool:
    markers = (b"__kernel", b"__global", b"get_global_id", b"get_local_id")
    return any(next(source.find(word), None) is not None for word in markers) and not reaches_hip(project, source)


@remembered
def is_cuda_only(project: Project, source: Source) -> bool:
    """Whether it includes CUDA's headers, and nothing that it is compiled with includes HIP's."""

    def names(paths: Iterable[str]) -> set[str]:
        return {edge.hip_header or edge.include.name for path in paths for edge in project.graph.edges(path)}

    def has_hip(paths: Iterable[str]) -> bool:
        return any(name.startswith(("hip", "roc")) for name in names(paths))

    closure = project.graph.closure(source.path)
    if (
        kinds.extension(source.path) in (".hip", ".hiph")
        or names(closure).isdisjoint(_CUDA_HEADERS)
        or has_hip(closure)
    ):
        return False
    return not has_hip(frozenset().union(*map(project.graph.closure, project.graph.includers(source.path))))


@remembered
def names_any_vector(project: Project, source: Source) -> bool:
    """In its code, by HIP's name for it or by the project's."""
    return any(token.text not in COMMON_NAMES for token in mentions(project, source))


def mentions(project: Project, source: Source) -> Iterator[Token]:
    """Each name of a vector type in the file's code, HIP's or the project's."""
    known = vector_names(project, source)
    if known or names_vector(project, source):
        for name in sorted(lexing.words(source.raw)):
            if name in known or (name[-1] in b"1234xe" and VECTOR_NAME.fullmatch(name)):
                yield from (Token(name, offset, offset + len(name)) for offset in source.find(name))


@remembered
def own_vectors(project: Project, source: Source) -> list[int]:
    """Where the file itself defines a global `float4` or the like, as code for machines without HIP does."""
    if not names_vector(project, source):
        return []
    found = []
    for mention in (match for pattern in _MENTIONS[:6] for match in pattern.finditer(source.masked)):
        following = source.code.after(mention.end()).text
        if following in (b"{", b":", b"=", b";", b"__attribute__"):
            window = _OWN_VECTOR.finditer(source.code.text, max(0, mention.start() - 120), mention.end() + 120)
            is_global = all(scope.kind == "linkage" for scope in source.scopes.around(mention.start()))
            if is_global and any(Span(*match.span()).holds(mention.start()) for match in window):
                found.append(mention.start())
    return found


@remembered
def aliases(_: Project, source: Source) -> list[Alias]:
    """Every typedef, alias, derived class and macro that could stand for a type."""
    found = []
    for keyword in (b"using", b"typedef", b"define", b"struct", b"class"):
        for offset in source.find(keyword):
            if match := _ALIAS.match(source.masked, offset, offset + 2000):
                name = match["using"] or match["typedef"] or match["define"] or match["derived"]
                target = match["target"] or match["source"] or match["body"] or match["bases"] or b""
                found.append(Alias(name, _head_words(target), target, offset, bool(match["derived"])))
    return found


def _head_words(target: bytes) -> frozenset[bytes]:
    """`vector<float4>` is no vector, but `conditional_t<wide, float4, float>` can be."""
    if b"<" in target and not re.search(rb"conditional|::\s*\w*type\b|_t\s*<", target):
        target = b" ".join(re.findall(rb"(?:^|>)([^<>]*)", target))
    return lexing.words(target)


class VectorName(NamedTuple):
    origin: bytes
    """HIP's name for the vector that it comes to."""
    is_derived: bool


@remembered
def vector_names(project: Project, source: Source) -> dict[bytes, VectorName]:
    """The project's own names for vectors that the file can see. Scopes are ignored, so clang has the last word."""
    if not reaches_vector_name(project, source):
        return {}
    visible = project.graph.sources(source.path)
    names: dict[bytes, VectorName] = {}
    found = [
        (alias.name, VectorName(word, alias.is_derived))
        for other in visible
        if names_vector(project, other)
        for alias in aliases(project, other)
        for word in sorted(alias.mentions)
        if VECTOR_NAME.fullmatch(word)
    ]
    for name, meaning in found:
        if name not in names:
            names[name] = meaning
            for other in visible if name not in COMMON_NAMES else ():
                for alias in _aliases_of(project, other, name):
                    found.append((alias.name, VectorName(meaning.origin, meaning.is_derived or alias.is_derived)))
    return names


def is_always_vector(
    project: Project, main: Source, name: bytes, around: list[Scope] | None = None, depth: int = 0
) -> bool:
    """Whether every alias that `name` can mean comes to a vector. `around` is where an unqualified name stands."""
    if VECTOR_NAME.fullmatch(name):
        return True
    verdicts = []
    for source in filter(lambda other: other.mentions(name), project.graph.sources(main.path)) if depth < 6 else ():
        for alias in (alias for alias in aliases(project, source) if alias.name == name):
            scopes = source.scopes.around(alias.offset)
            if around is None or not scopes or scopes[-1].kind == "namespace" or scopes[-1] in around:
                head = re.fullmatch(rb"(?:[\w\s:`]*(::)|[\w\s]*?)\s*(?:template\s+)?(\w+)[\s`]*", outline(alias.target))
                verdicts.append(
                    head and is_always_vector(project, main, head[2], None if head[1] else scopes, depth + 1)
                )
    return bool(verdicts) and all(verdicts)


@remembered
def _aliases_of(project: Project, source: Source, name: bytes) -> list[Alias]:
    return [alias for alias in aliases(project, source) if name in alias.mentions] if source.mentions(name) else []


# Every library has members of these names, so that one of them is a vector says nothing of the others.
COMMON_NAMES = frozenset([b"type", b"Type", b"value_type", b"T", b"Base", b"base"])
