"""Which files can hold a HIP vector at all. The rest need no parse."""

from collections.abc import Iterable

from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.project import Project, flags_for, graph_for, remembered
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Token
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_LANES = b"char uchar short ushort int uint long ulong longlong ulonglong float double".split()
COMPLEX_NAMES = frozenset(
    maker + width + b"Complex" for maker in (b"hip", b"cu") for width in (b"", b"Float", b"Double")
)
VECTOR_NAMES = COMPLEX_NAMES.union(
    (b"%s%d" % (lane, rank) for lane in _LANES for rank in (1, 2, 3, 4)), [b"HIP_vector_type", b"HIP_vector_base"]
)

# One search for each, since `re` is only quick when a pattern starts with a literal. `make_float4` counts too.
_MENTIONS = [regex(word + rb"[1-4]\b") for word in (b"float", b"int", b"char", b"double", b"short", b"long")]
_MENTIONS += [regex(rb"HIP_vector_"), regex(rb"Complex\b(?:(?<=hipComplex)|(?<=tComplex)|(?<=eComplex))")]
_MAKER = regex(rb"make_(\w+)")
_CUDA_HEADERS = ("cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "cuda_fp16.h", "cuda_bf16.h")
_DEFINES_TYPE = regex(
    rb"(?:\b(?:struct|class|union)\s+(?:\w+\s*\([\w\s()]*\)\s*)?|\busing\s+|\}\s*|\btypedef\b[^;{]*\W)$"
)


@remembered
def names_vector(_: Project, source: Source) -> bool:
    return any(pattern.search(source.raw) and pattern.search(source.masked) for pattern in _MENTIONS)


@remembered
def makes_vector(_: Project, source: Source) -> bool:
    """With `auto` and `make_float4`, a file has vectors and never spells their type."""
    return not VECTOR_NAMES.isdisjoint(_MAKER.findall(source.raw))


@remembered
def is_hip(project: Project, source: Source) -> bool:
    """Whether the file itself shows that it is HIP code."""
    return b"__device__" in source.raw or b"__global__" in source.raw or _brings_hip(project, source)


@remembered
def _brings_hip(project: Project, source: Source) -> bool:
    """A shared header's `__device__` brings no HIP type to the CPU code that includes it. A header of HIP's does."""
    return kinds.extension(source.path) in kinds.GPU_ONLY or any(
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
    if is_hip(project, source) or reaches_vector_name(project, source):
        return True
    if any(_brings_hip(project, other) for other in project.graph.sources(source.path)):
        return True
    if flags_for(project, source.path).forced_includes:
        return True
    compiled_with = {source.path} | project.graph.includers(source.path)
    visible = frozenset().union(*(graph_for(project, path).closure(path) for path in compiled_with))
    return any(names_vector(project, other) or _brings_hip(project, other) for other in map(project.read, visible))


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
def own_vectors(project: Project, source: Source) -> list[int]:
    """Where the file itself defines a global `float4` or the like, as code for machines without HIP does."""
    if not names_vector(project, source):
        return []
    code = source.code
    names = (
        Token(name, at, at + len(name)) for name in lexing.words(source.raw) & VECTOR_NAMES for at in source.find(name)
    )
    return sorted(
        name.start
        for name in names
        if name.text[-1:].isdigit() and code.after(name.end).text in (b"{", b":", b"=", b";", b"__attribute__")
        if (before := _DEFINES_TYPE.search(code.text, max(0, name.start - 120), name.start))
        and not source.directive_at(name.start)
        if not before[0].startswith((b"struct", b"class")) or code.after(name.end).text != b";"
        if all(scope.kind == "linkage" for scope in source.scopes.around(name.start))
    )
