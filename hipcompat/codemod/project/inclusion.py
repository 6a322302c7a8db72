"""Which headers from outside the project a file includes, in some builds or in all."""

from collections.abc import Callable

from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.reach import is_always_compiled
from hipcompat.codemod.project.targets import Target
from hipcompat.codemod.source.file import Source
from hipcompat.hip.names import CUDA_HEADER
from hipcompat.hip.versions import HIP_7


def has_missing_header(project: Project, source: Source) -> bool:
    edges = project.graph.edges(source.path)
    return source.has_computed_include or any(edge.is_missing and not is_cuda_header(edge) for edge in edges)


def is_cuda_header(edge: Edge) -> bool:
    return edge.is_missing and bool(CUDA_HEADER.fullmatch(edge.include.name))


def includes_cuda(project: Project, source: Source) -> bool:
    return any(map(is_cuda_header, project.graph.edges(source.path)))


@remembered
def surely_includes_name(project: Project, main: Source, header: str, target: Target) -> bool:
    return surely_includes(project, main, lambda edge: edge.include.name == header and not edge.target, target)


def surely_includes(project: Project, main: Source, is_wanted: Callable[[Edge], bool], target: Target) -> bool:
    """Whether every build for the target includes such a header."""
    files, cleared = [main.path], project.memory.setdefault((surely_includes, is_wanted, target), set())
    seen = set(files)
    for path in files:
        for edge in sure_edges(project, project.read(path), target):
            if is_wanted(edge):
                return True
            if edge.target and edge.target not in seen and edge.target not in cleared:
                seen.add(edge.target)
                files.append(edge.target)
    cleared |= seen
    return False


@remembered
def sure_edges(project: Project, source: Source, target: Target) -> list[Edge]:
    return [
        edge
        for edge in project.graph.edges(source.path)
        if source.is_live(edge.include) and is_always_compiled(project, source, edge.include.start, target, HIP_7)
    ]
