"""Which header a use needs, and whether it can be added."""

from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.project import Project, compiled_with, remembered
from hipcompat.codemod.project.targets import CPU_C, HOST_C
from hipcompat.codemod.rule import Advice, Candidate, Doubt, Evidence, Fix, NoFix
from hipcompat.codemod.rules.std_include import included
from hipcompat.codemod.rules.std_include.sites import GROUP_OF, looks_like_c, name_at, reach_of_include, unknown_among
from hipcompat.codemod.source.conditions import assuming
from hipcompat.codemod.source.file import Source
from hipcompat.hip.lost_names import Lost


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
        if own := _replaced_macro(project, source, group):
            return Advice(change, NoFix(f"here that would replace the project's own `{own}`, so put it ahead of that"))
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


def _replaced_macro(project: Project, source: Source, group: Lost) -> str | None:
    """A standard header undefines its names. That matters if it comes after the project's header that has HIP."""
    is_assert = b"assert" in group.names  # its header has no guard, and replaces it each time
    if not is_assert and any(edge.brings_hip for edge in project.graph.edges(source.path)):
        return None
    on_linux = assuming(included.ON_LINUX)
    files = compiled_with(project, source) if is_assert else project.graph.sources(source.path)
    for name in sorted(group.names):
        for home, macro in (
            (file, each) for file in files if name in file.macro_names for each in file.macros.get(name, ())
        ):
            is_fallback = any(branch.guards == name for branch in home.branches.around(macro.name_offset))
            if home is not source and not is_fallback and not home.is_skipped(macro.name_offset, on_linux):
                return name.decode()
    return None


@remembered
def _said(_: Project) -> dict[tuple[str, bytes], list[int]]:
    """The names and headers reported so far in each file, with the offset up to which that report holds."""
    return {}


def _may_be_c(project: Project, source: Source) -> bool:
    return looks_like_c(source) or any(builds_reaching(project, source, 0, (HOST_C, CPU_C)))
