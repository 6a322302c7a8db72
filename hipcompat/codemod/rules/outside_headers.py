"""Which headers from outside the project have been included by the time a file is compiled on HIP 7."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, definitions, flags_for, remembered
from hipcompat.codemod.project.reach import HIP_SWITCH
from hipcompat.codemod.rules.guards import assuming, is_compiled_from, is_skipped
from hipcompat.codemod.source.conditions import Node
from hipcompat.codemod.source.file import Source
from hipcompat.hip.lost_names import LIBRARIES
from hipcompat.patterns import regex
from hipcompat.settings import Version

_KERNEL = regex(rb"__global__|<<<|hipLaunchKernelGGL|threadIdx|hipThreadIdx_")
# Builds generate export and version headers, which hold macros alone.
_KNOWN = regex(r"hip/.*|(?:.*[-_/])?(?:export|version)\.h(?:pp)?")
_GENERATED_LINES = regex(rb"^[ \t]*(?:@\w+@|\$\{\w+\})", re.MULTILINE)
_WITHOUT_HIP_COMPILER = assuming(dict.fromkeys(b"__HIPCC__ __HIP__ __HIP_DEVICE_COMPILE__ __CUDACC__".split(), 0))
_OTHER_SYSTEMS = frozenset(b"_WIN32 _WIN64 WIN32 _MSC_VER __APPLE__".split())


class View(NamedTuple):
    headers: frozenset[str]
    language: Literal["c", "c++", "hip"]

    @property
    def unknown_headers(self) -> list[str]:
        """Those of libraries that were not found, and may declare anything."""
        return sorted(name for name in self.headers if not kinds.is_system_header(name) and not _KNOWN.fullmatch(name))


@dataclass(frozen=True)
class _Reading:
    """The order in which the preprocessor comes to things."""

    headers: dict[str, None] = field(default_factory=dict)
    known_to: dict[str, int] = field(default_factory=dict)
    """For each of the project's files, how many of `headers` it has seen by its end."""


def views_of(project: Project, source: Source, offset: int) -> Iterator[View]:
    """One for each way in which the code at `offset` is compiled.

    A header that only the project's own sources use may lean on them, as it always did. A public one stands alone too.
    """
    own = _own_headers(project, source, offset)
    is_public = "/include/" in source.path.removeprefix(project.tree.root)
    mains = _compiled_with(project, source)
    is_hip = _is_only_compiled_as_hip(project, source) or is_skipped(source, offset, _WITHOUT_HIP_COMPILER)
    if is_public or not mains:
        yield View(own, "hip" if is_hip else _language(project, source))
    for main in mains:
        yield View(own | _seen_by(project, main, source), "hip" if is_hip else _language(project, main))


@remembered
def _is_only_compiled_as_hip(project: Project, source: Source) -> bool:
    """Or at least, whether it only includes HIP's headers then."""
    own = [edge.include.start for edge in _live_edges(project, source) if edge.hip_header]
    return (
        _language(project, source) == "hip"
        or {_language(project, main) for main in _compiled_with(project, source)} == {"hip"}
        or (bool(own) and all(is_skipped(source, start, _WITHOUT_HIP_COMPILER) for start in own))
    )


@remembered
def _compiled_with(project: Project, source: Source) -> list[Source]:
    includers = () if kinds.is_source(source.path) else sorted(project.graph.includers(source.path))
    return [project.read(path) for path in includers if kinds.is_source(path)]


def _own_headers(project: Project, source: Source, offset: int) -> frozenset[str]:
    """An include under a switch serves the code under the same switch. A macro is expanded later than it stands."""
    switches = {branch.directive.condition.strip() for branch in source.branches.choices(offset)}
    serving = tuple(
        edge
        for edge in _live_edges(project, source)
        if edge.include.start < offset or source.macro_at(offset)
        if _is_default(project, source, edge.include.start)
        or {branch.directive.condition.strip() for branch in source.branches.choices(edge.include.start)} <= switches
    )
    return _headers_through(project, source, serving)


@remembered
def _headers_through(project: Project, source: Source, edges: tuple[Edge, ...]) -> frozenset[str]:
    return frozenset(_read(project, source, edges).headers)


@remembered
def _seen_by(project: Project, main: Source, header: Source) -> frozenset[str]:
    reading = _reading_of(project, main)
    return frozenset(list(reading.headers)[: reading.known_to.get(header.path, 0)])


@remembered
def _reading_of(project: Project, main: Source) -> _Reading:
    return _read(project, main, _default_edges(project, main))


def _read(project: Project, source: Source, edges: tuple[Edge, ...]) -> _Reading:
    reading = _Reading()
    forced = [project.read(path) for path in flags_for(project, source.path).forced_includes]
    entered = {source.path}
    stack = [(source.path, iter(edges)), *((file.path, iter(_default_edges(project, file))) for file in forced)]
    while stack:
        edge = next(stack[-1][1], None)
        if not edge:
            reading.known_to[stack.pop()[0]] = len(reading.headers)
        elif not edge.target:
            name = edge.hip_header or edge.include.name
            reading.headers.update(dict.fromkeys(LIBRARIES.get(name, (name,))))
        elif edge.target not in entered:
            entered.add(edge.target)
            stack.append((edge.target, iter(_default_edges(project, project.read(edge.target)))))
    return reading


@remembered
def _live_edges(project: Project, source: Source) -> list[Edge]:
    return [
        edge if edge.target or edge.hip_header else edge._replace(target=_template_of(project, edge.include.name))
        for edge in project.graph.edges(source.path)
        if source.is_live(edge.include) and is_compiled_from(project, source, edge.include.start, Version(7))
    ]


def _template_of(project: Project, name: str) -> str | None:
    """The `config.h.in` from which the build makes `config.h`, unless the build can add includes to it."""
    templates = () if kinds.is_system_header(name) else project.tree.by_name.get(os.path.basename(name) + ".in", ())
    best = min(templates, key=lambda path: (not path.endswith(f"/{name}.in"), path), default=None)
    return None if not best or _GENERATED_LINES.search(project.read(best).text) else best


@remembered
def _default_edges(project: Project, source: Source) -> tuple[Edge, ...]:
    return tuple(
        edge
        for edge in _live_edges(project, source)
        if edge.hip_header or edge.target or _is_default(project, source, edge.include.start)
    )


@remembered
def _is_default(project: Project, source: Source, offset: int) -> bool:
    """False for an include that takes a switch such as `-DDEBUG`, or another operating system."""

    def value(leaf: Node) -> int | None:
        if leaf.name in _OTHER_SYSTEMS:
            return 0
        given = (*project.settings.defines, *flags_for(project, source.path).defines)
        is_given = any(define.partition("=")[0].encode() == leaf.name for define in given)
        is_known = re.match(rb"_|HA(?:VE|S)_|.*(?:HIP|ROCM|AMD)", leaf.name) or HIP_SWITCH.fullmatch(leaf.name)
        return None if is_given or is_known or definitions(project, source, leaf.name) else 0

    return not is_skipped(source, offset, value)


@remembered
def _language(project: Project, source: Source) -> Literal["c", "c++", "hip"]:
    if kinds.extension(source.path) == ".c":
        return "c"
    is_hip = kinds.extension(source.path) in kinds.GPU_ONLY or any(
        _has_kernel(project, project.read(path)) for path in project.graph.closure(source.path)
    )
    return "hip" if is_hip else "c++"


@remembered
def _has_kernel(_: Project, source: Source) -> bool:
    """One under an `#if` may be there for the HIP compiler's eyes alone, in a header that others read too."""
    return bool(_KERNEL.search(source.raw)) and any(
        kinds.is_source(source.path) or not source.branches.choices(found.start())
        for found in _KERNEL.finditer(source.code.text)
    )
