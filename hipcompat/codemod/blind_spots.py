"""What a run could not look at, beside what the analysis meets on its way."""

from collections.abc import Iterator

from hipcompat.codemod.project import kinds, languages
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.compilation import graph_for
from hipcompat.codemod.project.project import Project
from hipcompat.hip.names import CUDA_HEADER

_UNCONVERTED = (
    "these files include CUDA's headers, and nothing shows that a build turns them into HIP;"
    " list them under `hipified` or `nvidia-only` in the settings"
)
_COMPUTED = "these files include a header that a macro names, which may have been missed; pass the build with -p"


def of_project(project: Project) -> Iterator[tuple[str, str]]:
    """Each reason, with a file that it holds for."""
    yield from ((_UNCONVERTED, file.path) for file in languages.unconverted(project))
    for source in map(project.read, filter(kinds.is_code, project.named)):
        if source.has_computed_include and any(builds_reaching(project, source, 0)):
            yield _COMPUTED, source.path
        for edge in graph_for(project, source).edges(source.path):
            name = edge.include.name
            if edge.target and edge.target not in project.named and source.is_live(edge.include):
                project.read(edge.target)
                if reason := project.tree.unreadable.get(edge.target):
                    yield f"{name} {reason}", source.path
            if edge.is_missing and kinds.may_bring_hip(name) and source.is_live(edge.include):
                is_converted = CUDA_HEADER.fullmatch(name)
                if not is_converted and any(builds_reaching(project, source, edge.include.start)):
                    yield kinds.why_missing(name), source.path
