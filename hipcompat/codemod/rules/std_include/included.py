"""Which headers from outside the project a build has included, on HIP 7, by the time it comes to a place."""

from collections.abc import Iterable
from itertools import takewhile

from hipcompat.codemod.project import cuda, kinds
from hipcompat.codemod.project.builds import Build, route
from hipcompat.codemod.project.flags import Flags
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.project.reach import Macros
from hipcompat.codemod.project.targets import ON_LINUX, Target
from hipcompat.codemod.source.conditions import Node, is_taken, parse_condition
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.file import Source
from hipcompat.hip.lost_names import LIBRARIES
from hipcompat.hip.names import HIPIFIED_HEADERS
from hipcompat.hip.versions import HIP_7
from hipcompat.patterns import regex

# By the compiler or the configuration, and not by a flag that only some builds pass.
_MAY_BE_SET = regex(rb"_(?!OPENMP|OPENACC|DEBUG|_AVX|_FMA|_F16C|_ARM|_SANITIZE)|HA(?:VE|S)_|.*(?:HIP|ROCM|AMD)")


def in_build(project: Project, build: Build, source: Source, offset: int) -> frozenset[str]:
    names = in_file(project, source, offset, build.target) | _on_the_way(project, build, source)
    if cuda.is_hipified(project, build.main):
        return frozenset(HIPIFIED_HEADERS.get(name, name) for name in names)
    return names


def in_file(project: Project, source: Source, offset: int, target: Target) -> frozenset[str]:
    """An include under a switch serves the code under the same switch. A macro is expanded later than it stands."""
    switches = {branch.directive.condition.strip() for branch in source.branches.choices(offset)}
    end = len(source.raw) if source.macro_at(offset) else offset
    serving = (
        edge for edge, needed in _edges(project, source, target) if edge.include.start < end and needed <= switches
    )
    return frozenset().union(*(_brought_by(project, source, edge, target) for edge in serving))


def _brought_by(project: Project, source: Source, edge: Edge, target: Target) -> Iterable[str]:
    """A header that includes the file in turn may be read first, and then has only come as far as that line."""

    def whole(each: Edge) -> Iterable[str]:
        return _through(project, each.target, target) if each.target else _names(project, each)

    graph, header = project.graph, edge.target
    if not header or source.path not in graph.targets(header) or len(graph.direct_includers(header)) < 2:
        return whole(edge)
    edges = (each for each, needed in _edges(project, project.read(header), target) if not needed)
    return [name for each in takewhile(lambda each: each.target != source.path, edges) for name in whole(each)]


@remembered
def _on_the_way(project: Project, build: Build, source: Source) -> frozenset[str]:
    """By the first include of the file, since its guard makes any later one empty."""
    forced = (
        _through(project, path, build.target) if path.startswith("/") else {path}
        for path in build.flags.forced_includes
    )
    names = frozenset[str]().union(*forced)
    first = None if build.main is source else _next_step(project, build.main, source, build.target, {build.main.path})
    if not first or not first.target:
        return names | _from(project, build.main, source, build.target, build.flags)
    # Many builds start with the same header, and share the rest of the way.
    rest = _from(project, project.read(first.target), source, build.target, build.flags)
    return names | in_file(project, build.main, first.include.start, build.target) | rest


@remembered
def _from(project: Project, file: Source, source: Source, target: Target, flags: Flags) -> frozenset[str]:
    names, seen = frozenset[str](), {file.path}
    while file is not source:
        edge = _next_step(project, file, source, target, seen)
        if not edge or not edge.target:  # it takes some switch to get there
            steps = route(project, file, target, flags, source) or ()
            return names.union(*(in_file(project, step, include.start, target) for step, include in steps))
        names |= in_file(project, file, edge.include.start, target)
        file = project.read(edge.target)
        seen.add(file.path)
    return names


def _next_step(project: Project, file: Source, source: Source, target: Target, seen: set[str]) -> Edge | None:
    onward = (edge for edge, needed in _edges(project, file, target) if not needed and edge.target not in seen)
    return next((edge for edge in onward if edge.target and source.path in _files(project, edge.target, target)), None)


@remembered
def _through(project: Project, path: str, target: Target) -> frozenset[str]:
    return frozenset().union(*(_own(project, each, target)[1] for each in _files(project, path, target)))


@remembered
def _files(project: Project, path: str, target: Target) -> set[str]:
    found, fresh = {path}, {path}
    while fresh := set[str]().union(*(_own(project, each, target)[0] for each in fresh)) - found:
        found |= fresh
    return found


@remembered
def _own(project: Project, path: str, target: Target) -> tuple[set[str], set[str]]:
    """The project's files and the other headers that a file includes when no switch is set."""
    edges = [edge for edge, needed in _edges(project, project.read(path), target) if not needed]
    return {edge.target for edge in edges if edge.target}, {
        name for edge in edges if not edge.target for name in _names(project, edge)
    }


def _names(project: Project, edge: Edge) -> tuple[str, ...]:
    name = edge.hip_header or edge.include.name
    if edge.include.quoted and kinds.is_system_header(name) and name in project.tree.by_name:
        return (f'"{name}"',)  # only the build's flags can tell whether this is the project's own
    return LIBRARIES.get(name, (name,))


@remembered
def _edges(project: Project, source: Source, target: Target) -> list[tuple[Edge, set[bytes]]]:
    """Each include that the target can take, with the conditions that hold only if the build sets some switch."""
    known, found = Macros(project, source, target, HIP_7), []
    for edge in project.graph.edges(source.path):
        choices = source.branches.choices(edge.include.start)
        if source.is_live(edge.include) and all(is_taken(each, known.value) != 0 for each in choices):
            switched = (each for each in choices if not _is_default(project, source, each, target))
            found.append((edge, {each.directive.condition.strip() for each in switched}))
    return found


@remembered
def _is_default(project: Project, source: Source, branch: Branch, target: Target) -> bool:
    """Of a chain that chooses a back end, the branch with HIP. Of any other, one that takes no switch like `DEBUG`."""
    known = Macros(project, source, target, HIP_7)
    possible = [each for each in branch.chain if is_taken(each, known.value) != 0]
    if with_hip := [each for each in possible if _brings_hip(project, source, each)]:
        return branch in with_hip

    def by_default(leaf: Node) -> int | None:
        is_set = _MAY_BE_SET.match(leaf.name) or definitions(project, source, leaf.name)
        is_given = any(define.partition("=")[0].encode() == leaf.name for define in project.settings.defines)
        value = ON_LINUX[leaf.name] if leaf.name in ON_LINUX else known.value(leaf)
        return value if value is not None or is_set or is_given else 0

    # `#ifndef QUIET` is there so that some build can set it.
    switch = parse_condition(branch.directive.condition).operands[:1] if len(branch.chain) == 1 else ()
    is_opt_out = branch.directive.name == b"ifndef" and any(
        known.value(each) is None and by_default(each) == 0 and each.name not in ON_LINUX for each in switch
    )
    return not is_opt_out and is_taken(branch, by_default) != 0


def _brings_hip(project: Project, source: Source, branch: Branch) -> bool:
    edges = (edge for edge in project.graph.edges(source.path) if branch.span.holds(edge.include.start))
    return any(cuda.leads_to_hip(project, source, edge) for edge in edges)
