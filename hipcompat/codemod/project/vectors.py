"""Which files can hold a HIP vector at all. The rest need no parse for one."""

from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.compilation import flags_of, graph_with
from hipcompat.codemod.project.project import Project, any_file, reads, remembered
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Token
from hipcompat.codemod.source.file import Source
from hipcompat.hip.names import VECTOR_NAMES
from hipcompat.patterns import regex

# One search for each, since `re` is only quick when a pattern starts with a literal. `make_float4` counts too.
_MENTIONS = [regex(word + rb"[1-4]\b") for word in (b"float", b"int", b"char", b"double", b"short", b"long")]
_MENTIONS += [regex(rb"HIP_vector_"), regex(rb"Complex\b(?:(?<=hipComplex)|(?<=tComplex)|(?<=eComplex))")]
_HEADERS = ("hip_runtime.h", "hip_vector_types.h")
_MAKER = regex(rb"make_(\w+)")
_DEFINES_TYPE = regex(
    rb"(?:\b(?:struct|class|union)\s+(?:\w+\s*\([\w\s()]*\)\s*)?|\busing\s+(?:[\w:]*\w::)?|\}\s*|\btypedef\b[^;{]*\W)$"
)


@remembered
def names_vector(_: Project, source: Source) -> bool:
    """A computed include may."""
    return source.has_computed_include or any(
        pattern.search(source.raw) and pattern.search(source.masked) for pattern in _MENTIONS
    )


@remembered
def makes_vector(_: Project, source: Source) -> bool:
    """With `auto` and `make_float4`, a file has vectors and never spells their type."""
    return not VECTOR_NAMES.isdisjoint(_MAKER.findall(source.raw))


@remembered
def reaches_vector_name(project: Project, source: Source) -> bool:
    """In the file, in what it can include, or in its flags."""
    for flags in flags_of(project, source):
        defines = " ".join([*flags.defines, *project.settings.defines]).encode(errors="replace")
        starts = (source.path, *(path for path in flags.forced_includes if path.startswith("/")))
        files = (path for start in starts for path in graph_with(project, flags).closure(start))
        if not VECTOR_NAMES.isdisjoint(lexing.words(defines)) or any(
            names_vector(project, project.read(path)) for path in files
        ):
            return True
    return False


@remembered
def may_paste_vector_name(project: Project, source: Source) -> bool:
    """`T##N` makes `float4` in a file that never spells it."""
    return reads(project, source, includes_hip_itself) and reads(project, source, _pastes)


def includes_hip_itself(project: Project, source: Source) -> bool:
    return any(edge.brings_hip for edge in project.graph.edges(source.path))


def _pastes(_: Project, source: Source) -> bool:
    return b"##" in source.raw and b"##" in source.masked


def leans_on_includers(project: Project, source: Source) -> bool:
    """Whether it is a header that names a vector, and leaves it to others to include HIP."""
    is_header = not kinds.is_source(source.path)
    return is_header and names_vector(project, source) and not reads(project, source, includes_hip_itself)


def adds_namesake(project: Project, includer: Source, source: Source) -> bool:
    return any_file(project, project.graph.closure(includer.path) - project.graph.closure(source.path), _has_namesake)


def _has_namesake(project: Project, source: Source) -> bool:
    return bool(namesakes(project, source))


@remembered
def has_stub_header(project: Project) -> bool:
    """Whether the project imitates HIP's header with vectors of its own, for a build that searches that folder."""
    paths = (path for name in _HEADERS for path in project.tree.by_name.get(name, ()))
    return any(own_vectors(project, project.read(path)) for path in paths if not project.tree.is_hip_header(path))


def own_vectors(project: Project, source: Source) -> list[int]:
    """Where the file itself defines a global `float4` or the like, as code for machines without HIP does."""
    return [at for at in namesakes(project, source) if all(each.kind == "linkage" for each in source.scopes.around(at))]


@remembered
def namesakes(project: Project, source: Source) -> list[int]:
    """Where it gives the name of one of HIP's vectors to a type, in any scope."""
    if not names_vector(project, source):
        return []
    code = source.code
    names = (Token(name, at, at + len(name)) for name in source.words_among(VECTOR_NAMES) for at in source.find(name))
    return sorted(
        name.start
        for name in names
        if name.text[-1:].isdigit() and code.after(name.end).text in (b"{", b":", b"=", b";", b"__attribute__")
        if (before := _DEFINES_TYPE.search(code.text, max(0, name.start - 120), name.start))
        and not source.directive_at(name.start)
        if not before[0].startswith((b"struct", b"class")) or code.after(name.end).text != b";"
    )
