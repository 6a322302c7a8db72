"""Which `#if` branches of one file a target compiles, and on which HIP versions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hipcompat.codemod.project import build_files, kinds, switches
from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.project.targets import ANY_AMD, PLATFORM_MACROS, Platform, Target, predefined
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.conditions import Node, evaluate, is_taken, parse_condition
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import HIP_7, LIBRARY_MAJORS, VERSIONS, Version, hip_macros, library_major, rocm_macros

_HIP_MACROS, _ROCM_MACROS = hip_macros(VERSIONS[0]).keys(), rocm_macros(VERSIONS[0]).keys()


def versions_reaching(project: Project, source: Source, offset: int, target: Target = ANY_AMD) -> tuple[Version, ...]:
    """The versions on which some build for the target compiles the code at `offset`, given that it reads the file."""
    choices = source.branches.choices(offset)
    return _reaching(project, source, choices[-1], target) if choices else VERSIONS


def is_compiled_from(project: Project, source: Source, offset: int, version: Version) -> bool:
    """Whether some build for AMD, on that HIP or a later one, compiles `offset`."""
    return versions_reaching(project, source, offset)[-1:] >= (version,)


def is_always_compiled(project: Project, source: Source, offset: int, target: Target, version: Version) -> bool:
    macros = Macros(project, source, target, version)
    return all(is_taken(branch, macros.value) == 1 for branch in source.branches.choices(offset))


@remembered
def _reaching(project: Project, source: Source, branch: Branch, target: Target) -> tuple[Version, ...]:
    outer = versions_reaching(project, source, branch.directive.start, target)
    macros = Macros(project, source, target, VERSIONS[0]).at(branch)
    is_possible = bool(outer) and is_taken(branch, macros.value) != 0
    if not macros.versions_read:
        return outer if is_possible else ()
    return tuple(version for version in outer if is_taken(branch, replace(macros, version=version).value) != 0)


@dataclass(frozen=True)
class Macros:
    """What all builds for one target and version agree on, as seen from one file."""

    project: Project
    source: Source
    target: Target
    version: Version
    arguments: Mapping[bytes, int | None] = field(default_factory=dict)
    """Those of the macro whose body is being evaluated."""
    versions_read: set[bytes] = field(default_factory=set)
    """The version macros that were asked for, so far."""
    is_before_hip: bool = False
    """Whether HIP's version macros may still be undefined, and so read as 0 on every version."""

    def at(self, branch: Branch) -> "Macros":
        return replace(self, is_before_hip=_is_before_hip(self.project, self.source, branch.chain[0]))

    def value(self, leaf: Node) -> int | None:
        """Of a name in a condition. None where builds differ."""
        project, name, is_amd = self.project, leaf.name, self.target.platform is Platform.AMD
        if name in self.arguments:
            return self.arguments[name]
        if is_amd and name in _given(project):
            return _given(project)[name]
        if is_amd and name == b"CUDA_VERSION" and leaf.kind == "name" and self._is_hipified_without(name):
            # PyTorch's HIPIFY renames it, and others leave it undefined. Either is below any version of CUDA.
            return replace(self, version=min(self.version, HIP_7))._version(leaf._replace(name=b"TORCH_HIP_VERSION"))
        if name in _HIP_MACROS or (name in _ROCM_MACROS and not definitions(project, self.source, name)):
            return self._version(leaf) if is_amd else None
        if is_amd and (macro := name.decode("latin-1")) in LIBRARY_MAJORS:
            self.versions_read.add(name)
            return 1 if leaf.kind == "defined" else library_major(macro, self.version)
        if predefined(self.target).get(name):
            return 1 if leaf.kind == "defined" else None
        if switches.is_on(project, self.source, name):
            return int(is_amd) if self.target.platform is not Platform.NVIDIA else None
        if name in predefined(self.target) or _is_derived(project, self.source, name, 0):
            return self._as_defined(leaf)
        if _numbers_a_back_end(project, self.source, name):
            return self._as_defined(leaf)
        if leaf.kind == "opaque" and definitions(project, self.source, name):
            return self._as_defined(leaf)
        if (
            is_amd
            and (without := build_files.versions_without(project, name))
            and not definitions(project, self.source, name)
        ):
            self.versions_read.add(name)
            return 0 if self.version in without else None
        is_off = self.target.platform is not Platform.NVIDIA and switches.is_for_nvidia(project, self.source, name)
        return 0 if is_off else None

    def _is_hipified_without(self, name: bytes) -> bool:
        project, source = self.project, self.source
        return build_files.is_hipified(project, source) and not (
            definitions(project, source, name) or switches.is_defined_for_hip(project, name, False)
        )

    def _version(self, leaf: Node) -> int | None:
        if self.is_before_hip or (leaf.name in _ROCM_MACROS and not _has_rocm_version(self.project, self.source)):
            return None
        self.versions_read.add(leaf.name)
        return 1 if leaf.kind == "defined" else (hip_macros(self.version) | rocm_macros(self.version))[leaf.name]

    def _as_defined(self, leaf: Node) -> int | None:
        arguments = tuple(evaluate(operand, self.value) for operand in leaf.operands)
        key = (Macros, self.source, self.target, self.version, leaf.kind, leaf.name, arguments)
        memory = self.project.memory
        if key not in memory:
            memory[key] = None, set()  # the answer for a macro whose definition depends on itself
            inner = replace(self, arguments={}, versions_read=set())
            memory[key] = inner._by_definitions(leaf, arguments), inner.versions_read
        value: int | None = memory[key][0]
        self.versions_read.update(memory[key][1])
        return value

    def _by_definitions(self, leaf: Node, arguments: tuple[int | None, ...]) -> int | None:
        """By the project's own `#define` lines. With none in force it is undefined, unless the build steps in."""
        values, is_sure = set(), False
        for home, macro in definitions(self.project, self.source, leaf.name):
            inner = replace(self, source=home)
            taken = [is_taken(branch, inner.at(branch).value) for branch in home.branches.choices(macro.name_offset)]
            if 0 not in taken:
                is_sure |= None not in taken
                inner = replace(inner, arguments=dict(zip(macro.parameters or (), arguments, strict=False)))
                values.add(1 if leaf.kind == "defined" else evaluate(parse_condition(home.body(macro)), inner.value))
        if not is_sure:
            values.add(None if self._is_set_by_build(leaf.name) else 0)
        return values.pop() if len(values) == 1 else None

    def _is_set_by_build(self, name: bytes) -> bool:
        if self.target.platform is not Platform.AMD:
            return False
        if name in (b"__CUDACC__", b"CUDA_VERSION"):  # HIPIFY renames these
            return build_files.is_hipified(self.project, self.source)
        must_name_hip = switches.has_twin(self.project, self.source, name)
        return name not in PLATFORM_MACROS and switches.is_defined_for_hip(self.project, name, must_name_hip)


@remembered
def _is_before_hip(project: Project, source: Source, first: Branch) -> bool:
    """Whether the file, or a source that includes it, gets HIP after the chain and surely not before."""
    if b"_VERSION" not in first.directive.operand or _may_bring_hip_before(project, source, first.chain[-1].end):
        return False
    if any(edge.hip_header for edge in project.graph.edges(source.path)):
        return True
    includers = project.graph.direct_includers(source.path) if b"HIP_VERSION" in first.directive.operand else ()
    return any(
        edge.target == source.path and not _may_bring_hip_before(project, main, edge.include.start)
        for main in map(project.read, filter(kinds.is_source, includers))
        if any(edge.hip_header for edge in project.graph.edges(main.path))
        for edge in project.graph.edges(main.path)
    )


def _may_bring_hip_before(project: Project, source: Source, offset: int) -> bool:
    edges = (edge for edge in project.graph.edges(source.path) if edge.include.start < offset)
    return any(edge.target or edge.hip_header or edge.is_missing for edge in edges)


@remembered
def _given(project: Project) -> dict[bytes, int | None]:
    """-U turns a macro's branches off. -D says that one build defines it, and so leaves both sides to be checked."""
    defined = (re.split("[(=]", define)[0].encode() for define in project.settings.defines)
    known = {*predefined(ANY_AMD), *_HIP_MACROS}
    return dict.fromkeys((name for name in defined if name not in known and not switches.is_for_hip(name)), None) | {
        name.encode(): 0 for name in project.settings.undefines
    }


@remembered
def _is_derived(project: Project, source: Source, name: bytes, depth: int) -> bool:
    """Whether the project derives this macro from the version or the platform. Any other a build may set at will."""
    for home, macro in definitions(project, source, name) if depth < 3 else ():
        tests = [other for branch in home.branches.choices(macro.name_offset) for other in [*branch.earlier, branch]]
        words = lexing.words(b" ".join([home.body(macro), *(other.directive.condition for other in tests)]))
        for word in words - {name, b"__cplusplus"}:
            if word in PLATFORM_MACROS or word in _HIP_MACROS or word in _ROCM_MACROS:
                return True
            if word.decode() in LIBRARY_MAJORS or switches.is_on(project, source, word):
                return True
            if switches.is_for_nvidia(project, home, word) or _is_derived(project, home, word, depth + 1):
                return True
    return False


@remembered
def _numbers_a_back_end(project: Project, source: Source, name: bytes) -> bool:
    """As `BACKEND_CUDA` does, where the platform decides whether `BACKEND` stands for that or for another number."""
    found = definitions(project, source, name)
    if len(found) != 1 or not found[0][0].body(found[0][1]).isdigit():
        return False
    alias = re.compile(rb"define[ \t]+(\w+)[ \t]+\(?%s\b" % re.escape(name))
    users = (
        user for file in project.graph.sources(source.path) if name in file.raw for user in alias.findall(file.raw)
    )
    return any(len(definitions(project, source, user)) > 1 and _is_derived(project, source, user, 0) for user in users)


@remembered
def _has_rocm_version(project: Project, source: Source) -> bool:
    """If nothing defines it, it reads as 0. A library that was not found may, as PyTorch does."""
    edges = (edge for path in project.graph.closure(source.path) for edge in project.graph.edges(path))
    return (
        any(edge.is_missing or edge.include.name.endswith("rocm_version.h") for edge in edges)
        or build_files.is_hipified(project, source)
        or any(switches.is_defined_for_hip(project, name, False) for name in _ROCM_MACROS)
    )
