"""What the preprocessor has seen by the time that it reads HIP's runtime header."""

import re

from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.builds import inclusions
from hipcompat.codemod.project.compilation import flags_of
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.project.reach import is_compiled_from
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.file import Source
from hipcompat.hip.names import HIPIFIED_HEADERS, RUNTIME
from hipcompat.hip.versions import HIP_7


def comes_before_hip(project: Project, source: Source, offset: int) -> bool:
    """Whether HIP's runtime header is read after `offset`. A macro there rewrites HIP's own declarations."""
    return _comes_before_hip(project, source, offset, False, set())


def _comes_before_hip(project: Project, source: Source, offset: int, is_read_later: bool, seen: set[Source]) -> bool:
    edges = [edge for edge in project.graph.edges(source.path) if source.is_live(edge.include)]
    has_device_code = re.search(rb"__device__|__global__", source.code[Span(0, offset)])
    if has_device_code or any(_brings_runtime(project, edge, True) for edge in edges if edge.include.start < offset):
        return False
    is_read_later |= any(_brings_runtime(project, edge, False) for edge in edges if edge.include.start > offset)
    outer = [(includer, include) for includer, include in inclusions(project, source) if includer not in seen]
    seen.add(source)
    return (is_read_later and not outer) or any(
        _comes_before_hip(project, includer, include.start, is_read_later, seen) for includer, include in outer
    )


def _brings_runtime(project: Project, edge: Edge, if_unknown: bool) -> bool:
    inner = (
        (each for path in project.graph.closure(edge.target) for each in project.graph.edges(path))
        if edge.target
        else [edge]
    )
    return any(
        (each.hip_header or HIPIFIED_HEADERS.get(each.include.name)) in (RUNTIME, "hip/hip_fp16.h", "hip/hip_ext.h")
        or (if_unknown and each.is_missing)
        for each in inner
    )


def is_defined_first(project: Project, source: Source, switch: str) -> bool:
    """Whether HIP's headers see the macro in every build of the file."""
    mains = [each for each in map(project.read, project.graph.includers(source.path)) if kinds.is_source(each.path)]
    return _defines(project, source, switch) or (bool(mains) and all(_defines(project, main, switch) for main in mains))


@remembered
def _defines(project: Project, source: Source, switch: str) -> bool:
    """By a flag, or by a `#define` above the include of hip_runtime.h."""
    return all(
        any(re.match(rf"{switch}\b", define) for define in (*project.settings.defines, *flags.defines))
        for flags in flags_of(project, source)
    ) or any(
        is_compiled_from(project, home, macro.name_offset, HIP_7)
        and not any(
            edge.hip_header == RUNTIME and edge.include.start < macro.name_offset
            for edge in project.graph.edges(home.path)
        )
        for home, macro in definitions(project, source, switch.encode())
    )
