"""Which header a use needs, and whether it can be added."""

from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.macro_hazards import redefines
from hipcompat.codemod.project.project import Project, compiled_with, remembered
from hipcompat.codemod.project.targets import CPU_C, HOST_C
from hipcompat.codemod.rule import Advice, Candidate, Doubt, Evidence, Fix, NoFix
from hipcompat.codemod.rules.std_include import included
from hipcompat.codemod.rules.std_include.sites import (
    GROUP_OF,
    has_cxx,
    looks_like_c,
    name_at,
    reach_of_include,
    unknown_among,
)
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_AS_C = regex(rb"-x\s*c(?![\w+])|LANGUAGE\s+C\b")
_FOR_C = regex(rb"static\s+inline|__cplusplus|typedef\s+struct")


def advise(project: Project, candidate: Candidate, _: Evidence) -> Advice | Doubt | None:
    source, offset, build = candidate.source, candidate.offset, candidate.build
    assert build
    name = name_at(project, source, offset)
    group, said = GROUP_OF[name], _said(project)
    if any(offset < end for end in said.get((source.path, name), ())):
        return None
    said.setdefault((source.path, name), []).append(reach_of_include(source, offset))
    unknown = unknown_among(included.in_build(project, build, source, offset))
    if not unknown:
        header = group.c_header if not name.startswith(b"std::") and _may_be_c(project, source) else group.header
        change = f"HIP 7's headers no longer declare `{name.decode()}`; include <{header}>"
        if name == b"assert" and _follows_own_assert(project, source):
            return Advice(change, NoFix("here that would replace the project's own `assert`, so put it ahead of that"))
        return Advice(change, Fix(standard_header=header.encode()))
    # One include settles the doubt for the rest of its branch, and for the files that include this one.
    key, related = group.header.encode(), project.graph.closure(source.path) - {source.path}
    if any(path in related for path, header in said if header == key):
        return None
    if any(offset < end for end in said.setdefault((source.path, key), [])):
        return None
    said[source.path, key].append(min([len(source.raw), *(branch.end for branch in source.branches.choices(offset))]))
    return Doubt(
        f"HIP 7 no longer brings in <{group.header}>, but {unknown[0]} was not found and may;"
        " include it to be sure, or pass the folder with -I"
    )


def _follows_own_assert(project: Project, source: Source) -> bool:
    """`assert`'s header has no guard, so in a header it would replace the one that an includer has made."""
    own = project.graph.closure(source.path)
    return any(redefines(file, b"assert") for file in compiled_with(project, source) if file.path not in own)


@remembered
def _said(_: Project) -> dict[tuple[str, bytes], list[int]]:
    """The names and headers reported so far in each file, with the offset up to which that report holds."""
    return {}


def _may_be_c(project: Project, source: Source) -> bool:
    """Also a file of any name that is written for both, as one that cgo reads or a build compiles with `-x c`."""
    if looks_like_c(source):
        return True
    has_c_idiom = not kinds.is_source(source.path) and bool(_FOR_C.search(source.masked))
    is_for_both = not has_cxx(source) and (has_c_idiom or build_files.passes(project, _AS_C))
    return is_for_both or any(builds_reaching(project, source, 0, (HOST_C, CPU_C)))
