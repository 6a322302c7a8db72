"""The builds of a project, and which of them reach a line. Detection and confirmation both ask here."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hipcompat.codemod.project import cuda, languages
from hipcompat.codemod.project.compilation import flags_of, graph_with, without_hip
from hipcompat.codemod.project.flags import Flags
from hipcompat.codemod.project.project import Project, any_file, remembered
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.project.targets import ANY_AMD, HIP, ON_AMD, OPENCL, OTHER_LANGUAGE, RTC, Platform, Target
from hipcompat.codemod.source.directives import Include
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import VERSIONS, Version


@dataclass(frozen=True)
class Build:
    """One way to compile one file."""

    main: Source
    target: Target
    """Its language and platform."""
    flags: Flags
    versions: tuple[Version, ...] = VERSIONS
    """Oldest first. A build that is being parsed has just one."""

    def on(self, version: Version) -> "Build":
        return replace(self, versions=(version,))


def builds_of(project: Project, main: Source, target: Target = HIP) -> list[Build]:
    """One for each set of flags that the file is compiled with. A header stands for the files that include it."""
    return _builds_of(project, main, target)


@remembered
def _builds_of(project: Project, main: Source, target: Target) -> list[Build]:
    others = without_hip(project, main) if target.platform is Platform.NO_HIP else ()
    return [Build(main, target, flags) for flags in others or flags_of(project, main)]


def builds_reaching(
    project: Project, source: Source, offset: int, targets: Sequence[Target] = ON_AMD
) -> Iterator[Build]:
    """Target by target, the nearest main file first. Each has the versions on which it compiles the line."""
    for target in targets:
        if target.platform is Platform.AMD and cuda.is_under_cuda(project, source, offset):
            continue
        if (versions := versions_reaching(project, source, offset, target)) and _may_reach(project, source, target):
            for main, through in _mains(project, source, target, versions):
                for build in builds_of(project, main, target):
                    yield build if through is VERSIONS else replace(build, versions=through)


def can_include(project: Project, source: Source, offset: int) -> bool:
    """What is compiled at run time has no headers at hand, and other languages can take none."""
    return not any(builds_reaching(project, source, offset, (RTC, OPENCL, OTHER_LANGUAGE)))


@remembered
def _may_reach(project: Project, source: Source, target: Target) -> bool:
    """Most projects have no file at all of most targets, and finding that out takes no look at an `#if`."""
    if languages.is_main(project, source, target):
        return True
    return any_file(project, project.graph.includers(source.path), languages.is_built_for, target)


def _mains(
    project: Project, source: Source, target: Target, versions: tuple[Version, ...]
) -> Iterator[tuple[Source, tuple[Version, ...]]]:
    """Walks up through the includes that the target can take."""
    queue, seen = deque([(source, versions)]), {(source, versions)}
    while queue:
        file, versions = queue.popleft()
        if target.platform is Platform.AMD and cuda.needs_cuda(project, file):
            continue
        if languages.is_main(project, file, target):
            yield file, versions
        for includer, reaching in _includers(project, file, target):
            both = versions if reaching is VERSIONS else tuple(each for each in versions if each in reaching)
            if both and (step := (includer, both)) not in seen:
                seen.add(step)
                queue.append(step)


@remembered
def _includers(project: Project, file: Source, target: Target) -> list[tuple[Source, tuple[Version, ...]]]:
    """Each with the versions on which it comes to the `#include`."""
    found = inclusions(project, file)
    return [(includer, versions_reaching(project, includer, include.start, target)) for includer, include in found]


@remembered
def inclusions(project: Project, source: Source) -> list[tuple[Source, Include]]:
    """Each `#include` of the file."""
    return [
        (includer, edge.include)
        for includer in map(project.read, sorted(project.graph.direct_includers(source.path) - {source.path}))
        for edge in project.graph.edges(includer.path)
        if edge.target == source.path and includer.is_live(edge.include)
    ]


@remembered
def files_of(project: Project, main: Source, flags: Flags) -> frozenset[str]:
    """All that the build can read, under any branch."""
    graph = graph_with(project, flags)
    forced = [graph.closure(path) for path in flags.forced_includes if path.startswith("/")]
    return graph.closure(main.path).union(*forced) if forced else graph.closure(main.path)


@remembered
def route(
    project: Project, main: Source, target: Target, flags: Flags, goal: Source
) -> list[tuple[Source, Include]] | None:
    """The includes that lead a build to a file, by the way that passes the fewest `#if`. None if there is no way."""
    graph = graph_with(project, flags)
    target = ANY_AMD if target == HIP else target  # for a parse, HIP stands in for the other languages
    starts = (*(path for path in flags.forced_includes if path.startswith("/")), main.path)
    queue: deque[tuple[str, list[tuple[Source, Include]]]] = deque((path, []) for path in starts)
    seen: set[str] = set()
    while queue:
        path, steps = queue.popleft()
        if path == goal.path:
            return steps
        if path in seen:
            continue
        seen.add(path)
        source = project.read(path)
        for include, included, _ in graph.edges(path):
            is_on_the_way = included and goal.path in graph.closure(included) and source.is_live(include)
            if included and is_on_the_way and versions_reaching(project, source, include.start, target):
                push = queue.append if source.branches.choices(include.start) else queue.appendleft
                push((included, [*steps, (source, include)]))
    return None
