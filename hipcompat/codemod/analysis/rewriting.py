"""The project's files as clang is to see them, in memory."""

import re
from collections.abc import Iterable, Mapping

from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.forcing import turning_off, turning_on, with_defaults
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.compilation import graph_with
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.source.edits import Edit, Rewrite
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.parsing import Place
from hipcompat.hip import MODEL
from hipcompat.hip.names import HIPIFIED_HEADERS
from hipcompat.patterns import regex

# What would silence a mark: a pragma that turns its warning off, or a `deprecated` function around it.
_SILENCERS = [b"deprecated", b'-Weverything"', b'-Wall"', b'-Wmost"', b"-Wuser-defined", b"system_header"]
_LEFT_TO_THE_BUILD = regex(rb"#[ \t]*(?:cmakedefine|undef\b).*|@\w+@|\$\{\w+\}")
_LONG_TABLE = 20_000
_SIZED_ARRAY = regex(rb"\]\s*=\s*\{")
_ONLY_NUMBERS = regex(rb"(?:[\s{},+-]++|[\d.][\w.]*+)*+")
_OF_NUMBERS = regex(
    rb"\b(?:char|short|int|long|unsigned|float|double|u?int\d+_t)(?:\s+const)?\s+\w+\s*\[[^;=]*=\s*\{\Z"
)
_MODULE_LINE = regex(rb"(?m)^[ \t]*(?:export\s+)?(?:module|import)\b[\w \t.:]*;|\bexport\b(\s*\{)?")


def rewrites(project: Project, unit: Unit, edits: Mapping[str, list[Edit]]) -> dict[str, Rewrite]:
    """Every project file of the unit as clang is to see it, so that it reads what the scan read."""
    graph, is_cuda = graph_with(project, unit.build.flags), units.is_cuda(project, unit.build)
    forced, result = forced_branches(project, unit), {}
    for source in map(project.read, units.files_of(project, unit.build)):
        own, given = [*forced.get(source.path, ()), *_without_module_syntax(source)], edits.get(source.path, ())
        own += [edit for edit in given if not any(map(edit.overlaps, own))]
        optional = [*_without_tables(project, source), *(with_defaults(project, source) if unit.has_hip else ())]
        own += [edit for edit in optional if not any(map(edit.overlaps, own))]
        is_edited = bool(own)  # if not, an include in a comment does no harm, and the file need not be masked
        for edge in graph.edges(source.path):
            if (file := _file_for(edge, is_cuda)) and (not is_edited or source.is_live(edge.include)):
                respelled = Edit(*edge.include.spelling, units.spelled(file))
                own += [] if any(map(respelled.overlaps, given)) else [respelled]
        result[source.path] = Rewrite.of(_text_for_clang(project, source, is_cuda), own)
    return result


def forced_branches(project: Project, unit: Unit) -> dict[str, list[Edit]]:
    """Those that the unit is to take go on. Those that would displace HIP's vectors with the project's go off."""
    edits: dict[str, list[Edit]] = {}
    forced = units.with_hip_chosen(project, unit).branches
    for source, branch in forced.values():
        edits.setdefault(source.path, []).extend(turning_on(branch))
    for source, offset in units.own_vectors(project, unit.build.main) if unit.has_hip else ():
        for branch in source.branches.choices(offset)[-1:]:
            if branch.chain[0] not in forced:
                edits.setdefault(source.path, []).append(turning_off(branch))
    return edits


def _without_module_syntax(source: Source) -> list[Edit]:
    """A module cannot be included."""
    is_module = kinds.is_module(source.path) or b"\nexport module " in source.raw
    lines = _MODULE_LINE.finditer(source.masked) if is_module else ()
    return [Edit(*line.span(), b'extern "C++" {' if line[1] else b"") for line in lines]


@remembered
def _without_tables(_: Project, source: Source) -> list[Edit]:
    """A long table of plain numbers can take most of a parse. Where its size is given, its values matter to no one."""
    edits = []
    for found in _SIZED_ARRAY.finditer(source.text) if len(source.raw) > _LONG_TABLE else ():
        start, end = found.end(), source.text.find(b";", found.end())
        if end - start > _LONG_TABLE and _ONLY_NUMBERS.fullmatch(source.masked, start, end):
            head = source.masked[source.masked.rfind(b";", 0, start) + 1 : start]
            is_plain = head.endswith(b"{") and b"constexpr" not in head and not re.search(rb"\[\s*\]", head)
            edits += [Edit(start, end, b"}")] if is_plain and _OF_NUMBERS.search(head) else []
    return edits


def _file_for(edge: Edge, is_cuda: bool) -> str | None:
    in_model = edge.hip_header or (HIPIFIED_HEADERS.get(edge.include.name) if is_cuda else None)
    return edge.target or (in_model and f"{MODEL}/{in_model}")


@remembered
def _text_for_clang(_: Project, source: Source, is_cuda: bool) -> bytes:
    """Every replacement keeps the length, and so all offsets."""
    text = source.text
    for silencer in _SILENCERS:
        text = text.replace(silencer, silencer[:2] + b"x" + silencer[3:])
    if source.is_generated:  # so that code which was fixed reads as it does on HIP 7, and is not marked again
        text = text.replace(b"HIP_VERSION_MAJOR < 7", b"HIP_VERSION_MAJOR < 0")
    if is_cuda:
        text = re.sub(rb"\bcuda(?=[A-Z])", b" hip", text).replace(b"__CUDACC__", b"__HIPCC__ ")
    if kinds.is_template(source.path):
        text = _LEFT_TO_THE_BUILD.sub(lambda found: (b"" if found[0][:1] == b"#" else b"0").ljust(len(found[0])), text)
    return text


def original_places(rewritten: Mapping[str, Rewrite], places: Iterable[Place]) -> list[Place]:
    """Those of clang's places that are in the project, as offsets in the text on disk."""
    return [Place(path, rewritten[path].backward(offset)[0]) for path, offset in places if path in rewritten]
