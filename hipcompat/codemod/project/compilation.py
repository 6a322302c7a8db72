"""The flags that each file is compiled with, and the includes as they resolve under those."""

import os
from dataclasses import replace

from hipcompat.codemod.project import build_flags
from hipcompat.codemod.project.flags import Flags
from hipcompat.codemod.project.graph import Graph, shared_depth
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.source.file import Source


@remembered
def flags_of(project: Project, source: Source) -> tuple[Flags, ...]:
    """From the compilation database, else from the build files. A header takes those of its nearest includer."""
    database, path = project.database, source.path
    if own := database.flags(path):
        return own
    compiled = [other for other in project.graph.includers(path) if other in database.files] if database.files else []
    for includer in sorted(compiled, key=lambda other: (-shared_depth(other, path), other)):
        if reaching := [
            each for each in database.flags(includer) if path in graph_with(project, each).closure(includer)
        ]:
            return tuple(
                replace(each, origin=f"{each.origin}, as for {os.path.relpath(includer)}") for each in reaching
            )
    flags, numbers = build_flags.flags_for(project, source), build_flags.overriding(project, source)
    return (
        (flags, replace(flags, defines=flags.defines + numbers, origin="from its build files")) if numbers else (flags,)
    )


@remembered
def without_hip(project: Project, main: Source) -> tuple[Flags, ...]:
    """Where an include may mean a header with HIP or its namesake without: the flags that choose the namesake."""
    graph, folders = project.graph, set[str]()
    for path in graph.closure(main.path) if not project.database.files else ():
        for edge in graph.edges(path):
            if edge.target and not graph.is_certain(path, edge) and b"hip" in project.read(edge.target).raw:
                suffix, depth = "/" + edge.include.name, shared_depth(edge.target, path)
                others = (each for each in project.tree.by_name[os.path.basename(suffix)] if each.endswith(suffix))
                rivals = (each for each in others if shared_depth(each, path) >= depth)
                folders.update(each.removesuffix(suffix) for each in rivals if b"hip" not in project.read(each).raw)
    return tuple(Flags(include_dirs=(folder,)) for folder in sorted(folders))


def graph_for(project: Project, source: Source) -> Graph:
    return graph_with(project, flags_of(project, source)[0])


def graph_with(project: Project, flags: Flags) -> Graph:
    has_folders = flags.include_dirs or flags.quote_dirs
    return _graph(project, flags.include_dirs, flags.quote_dirs) if has_folders else project.graph


@remembered
def _graph(project: Project, include_dirs: tuple[str, ...], quote_dirs: tuple[str, ...]) -> Graph:
    return Graph(project.tree, project.graph.include_dirs + include_dirs, quote_dirs)
