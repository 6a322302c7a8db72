import re
from collections.abc import Iterator

from hipcompat.codemod.analysis import rows
from hipcompat.codemod.project import build_files, cuda, kinds
from hipcompat.codemod.project.compilation import graph_for
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, definitions, python_files, remembered
from hipcompat.codemod.project.reach import is_compiled_from
from hipcompat.codemod.rule import Advice, Candidate, Fix, NoFix, Rule
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.hip import changes
from hipcompat.hip.changes import Row
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_EXPORTED_BY = {b"rocrand": regex(rb"\broc::rocrand\b"), b"hiprand": regex(rb"\bhip::hiprand\b")}
"""These CMake targets put their own folder on the include path of what links them."""


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    moved = changes.by_word("moved")
    for edge in graph_for(project, source).edges(source.path):
        name, start = edge.include.name.encode(errors="replace"), edge.include.start
        is_spelled_here = source.raw[edge.include.spelling.start] in b'<"'
        if edge.target or not is_spelled_here:
            continue
        for row in moved.get(name) or moved.get(name.rpartition(b"/")[0] + b"/*", []):
            is_found = b"/" not in name and (
                _is_searched(project, row.to.rpartition(b"/")[0]) or _is_made(project, name)
            )
            if source.is_live(edge.include) and not is_found and not rows.is_ported(project, source, start, row):
                advice = Advice(f"{row.when} has no `{edge.include.name}`", _respell(project, source, edge, row))
                yield Candidate(source, start, since=row.since, advice=advice)
    yield from _computed(project, source) if source.computed_includes else ()
    for row, span in rows.uses(project, source, "relocated"):
        if not _includes(project, source, row.to.decode()):
            change = f"from {row.when} `{row.name}` is declared in {row.to.decode()} alone"
            advice = Advice(change, _include(project, source, span.start, row))
            yield Candidate(source, span.start, since=row.since, advice=advice)


@remembered
def _is_searched(project: Project, folder: bytes) -> bool:
    """Whether the build has a library's own folder, such as ROCm's `include/hiprand`, on its include path."""
    if folder in _EXPORTED_BY and build_files.passes(project, _EXPORTED_BY[folder]):
        return True
    path = re.compile(rb"""(?i:rocm)(?:\w*[)}]?/|\w*, *["'])include(?:/|["'], *["'])%s/?(?![\w/.-])""" % folder)
    scripts = (file for file in python_files(project) if kinds.is_unread(file.path))
    return bool(folder) and (build_files.passes(project, path) or any(path.search(file.raw) for file in scripts))


def _is_made(project: Project, name: bytes) -> bool:
    """Whether the build generates a header of that name, as the library's own does."""
    return build_files.passes(project, re.compile(rb"configure_file\s*\(\s*\S+\s+\S*\b%s\b" % re.escape(name)))


def _computed(project: Project, source: Source) -> Iterator[Candidate]:
    """`#include BLAS_HEADER`, where the macro names a header that moved."""
    for found in re.finditer(rb"#[ \t]*include[ \t]+(\w+)", source.masked):
        for home, macro in definitions(project, source, found[1]):
            name = home.text[slice(*macro.body)].strip(b' \t\r\n<>"')
            for row in changes.by_word("moved").get(name, ()):
                is_own = name.decode() in project.tree.by_name
                if not is_own and is_compiled_from(project, home, macro.name_offset, row.since):
                    fix = NoFix(f"define {found[1].decode()} as <{row.to.decode()}>" if row.to else row.note)
                    advice = Advice(f"{row.when} has no `{row.name}`", fix)
                    if not rows.is_ported(project, home, macro.name_offset, row):
                        yield Candidate(source, found.start(), since=row.since, advice=advice)


def _respell(project: Project, source: Source, edge: Edge, row: Row) -> Fix | NoFix:
    include = edge.include
    if not row.to:
        return NoFix(row.note)
    start, end = include.spelling
    path = row.to.replace(b"*", source.raw[start + 1 : end - 1].rpartition(b"/")[2])
    if rows.oldest(project, source, include.start) >= row.exists:
        return Fix((Edit(start + 1, end - 1, path),), safe=row.is_checked)
    line, line_end = source.directive_at(include.start), source.line_end_near(end)
    assert line
    indent = source.raw[source.line_span(line.start).start : line.start]
    opening = [b"#if __has_include(<%s>)" % path, b"#include <%s>" % path, b"#else", b""]
    joint, last = line_end + (b"" if indent.strip() else indent), line.end - source.raw.endswith(b"\r", 0, line.end)
    edits = Edit(line.start, line.start, joint.join(opening)), Edit(last, last, joint + b"#endif", (-3, 0))
    return Fix(edits)  # safe even for a row that is unchecked, as the old include stays


def _includes(project: Project, source: Source, header: str) -> bool:
    files = project.graph.sources(source.path)
    return any(each.name == header and file.is_live(each) for file in files for each in file.includes)


def _include(project: Project, source: Source, offset: int, row: Row) -> Fix | NoFix:
    """After HIP's own include, as the header needs the runtime's types and the guard needs its version."""
    around = set(source.branches.choices(offset))
    serving = (
        edge.include
        for edge in project.graph.edges(source.path)
        if edge.include.start < offset and source.is_live(edge.include)
        if around.issuperset(source.branches.choices(edge.include.start))
        and not source.scopes.around(edge.include.start)
        if cuda.leads_to_hip(project, source, edge)
    )
    if not (include := next(serving, None)) or not (line := source.directive_at(include.start)):
        return NoFix("include it after hip/hip_runtime.h")
    lines = [b"#include <%s>" % row.to]
    if rows.oldest(project, source, include.start) < row.exists or not include.name.startswith("hip/"):
        lines = [b"#if defined(HIP_VERSION_MAJOR) && HIP_VERSION_MAJOR >= %d" % row.since.major, *lines, b"#endif"]
    text = b"".join(each + source.line_end_near(line.end) for each in lines)
    return Fix((Edit(line.end + 1, line.end + 1, text, (-3, 1)),), safe=row.is_checked)


RULE = Rule(
    name="moved-header",
    since=Version(5, 5),
    summary="a header that moved, and a name that moved to another header",
    why="""
    From 6.0 a library's header is in its own folder alone, `hip/hcc_detail` is gone, and the OpenGL functions need
    `hip/hip_gl_interop.h`. The folders exist from 5.2, so with `--min-hip 5.2` the fix is the new path and no more.
    A header of the project's own by the same name is left alone, and so is one whose folder the build searches.
    """,
    before="#include <rocblas.h>",
    after="#if __has_include(<rocblas/rocblas.h>)\n#include <rocblas/rocblas.h>\n#else\n#include <rocblas.h>\n#endif",
    scan=scan,
)
