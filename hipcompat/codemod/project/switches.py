"""A project's own macros for choosing a back end, such as `ACME_ENABLE_HIP` and `ACME_ENABLE_CUDA`."""

import os
import re

from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.project import Project, any_file, definitions, remembered, templates_of
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_FOR_HIP = regex(
    rb"(?:(?!NO_|NOT_|DONT_)[A-Z0-9]+_)*"
    rb"(?:(?:USES?|USING|WITH|ENABLE|HAVE|HAS)_(?:AMD_)?(?:HIP|ROCM)|PLATFORM_(?:HCC|AMD))"
)
_FOR_NVIDIA = regex(
    rb"(?:(?!NO_|NOT_|DISABLE|WITHOUT_|OR_|HIP_|ROCM_|AMD_)[A-Z0-9]+_)+(?P<name>CUDA|NVCC|NVIDIA|NVPTX)(?P<rest>_\w+)?"
)
_BARE = (b"HIP", b"ROCM")
_NAMES_HIP = regex(rb"(?i:(?<![a-z])(?:hip|rocm|amd))")
_NAMES_NVIDIA = regex(rb"(?i:cuda|nvcc|nvidia)")
_CALLS_HIP = regex(rb"\bhip[A-Z/]|__HIP_PLATFORM_AMD__")


def is_for_hip(name: bytes) -> bool:
    return name.endswith((b"_HIP", b"_ROCM", b"_HCC", b"_AMD")) and bool(_FOR_HIP.fullmatch(name))


def is_on(project: Project, source: Source, name: bytes) -> bool:
    """In every HIP build. A bare `HIP` may as well be the number of a back end, so it takes a flag to count."""
    if name in _BARE:
        return build_files.passes(project, re.compile(rb"-D%s(?:=1)?(?![\w=])" % name))
    return is_for_hip(name) or (
        name.endswith((b"_HIP", b"_ROCM")) and any_file(project, project.graph.closure(source.path), _picks_hip, name)
    )


def _picks_hip(project: Project, source: Source, name: bytes) -> bool:
    """Whether HIP is included if `ACME_ROCM` is defined, in a chain whose other choice is `ACME_CUDA`."""
    twin = name.rpartition(b"_")[0] + b"_CUDA"
    edges = project.graph.edges(source.path) if name in source.raw and twin in source.raw else ()
    return any(
        re.fullmatch(rb"\s*defined[\s(]+%s[\s)]*" % name, branch.directive.condition)
        and any(twin in other.directive.operand for other in branch.chain)
        for edge in edges
        if edge.hip_header
        for branch in source.branches.choices(edge.include.start)[-1:]
    )


@remembered
def is_for_nvidia(project: Project, source: Source, name: bytes) -> bool:
    """Going by its name, unless something shows that HIP builds define it too, as those of ported code often do."""
    found = _FOR_NVIDIA.fullmatch(name)
    if not found or _is_own(project, source, name) or (found["rest"] and not has_twin(project, source, name)):
        return False
    guarded = (branch.span for branch in source.branches.all if branch.directive.condition.split()[-1:] == [name])
    return not (
        is_defined_for_hip(project, name, True)
        or build_files.is_renamed_for_hip(project, source, name)
        or (
            not has_twin(project, source, name)
            and (
                build_files.is_hipified(project, source)
                or any(_CALLS_HIP.search(source.masked, *span) for span in guarded)
            )
        )
    )


def _is_own(project: Project, source: Source, name: bytes) -> bool:
    """Whether a source defines it. A `config.h` that was committed beside its template shows one configuration only."""
    homes = (os.path.basename(home.path) for home, _ in definitions(project, source, name))
    return any(all(home + end not in project.tree.by_name for end in kinds.TEMPLATES) for home in homes)


@remembered
def is_guessed(project: Project, source: Source, name: bytes) -> bool:
    """Whether nothing but its name shows that it is NVIDIA's. A build file can put a name together, too."""
    if not is_for_nvidia(project, source, name):
        return False
    composed = _NAMES_NVIDIA.split(name)[0] + b"$"
    return not has_twin(project, source, name) or (
        any(composed in file.raw for file in build_files.all_of(project))
        and not any(name in template.raw for template in templates_of(project))
    )


@remembered
def has_twin(project: Project, source: Source, name: bytes) -> bool:
    """Whether the project has the same switch for HIP, which leaves little doubt that this one is NVIDIA's alone."""
    found = _FOR_NVIDIA.fullmatch(name)
    if not found:
        return False
    twins = [
        name[: found.start("name")] + word + name[found.end("name") :] for word in (b"HIP", b"ROCM", b"AMD", b"HCC")
    ]
    files = (*project.graph.sources(source.path), *build_files.all_of(project), *templates_of(project))
    return any(twin in file.raw for file in files for twin in twins)


@remembered
def is_defined_for_hip(project: Project, name: bytes, must_name_hip: bool) -> bool:
    """Whether a command of the compilation database or a build file defines it, where HIP may be what is built."""
    for file in build_files.all_of(project):
        for _, statement in build_files.definitions_of(project, file, name):
            path = os.fsencode(file.path.removeprefix(project.tree.root))
            conditions = (arm.chain.lines[arm.number] for arm in statement.under)
            context = b" ".join([path, *conditions, statement.text.replace(name, b"")])
            may_be_hip = _NAMES_HIP.search(context) or not must_name_hip or _builds_hip_alone(file)
            if may_be_hip and not _NAMES_NVIDIA.search(context):
                return True
    left_to_build = rb"#\s*(?:(?:cmakedefine\w*|undef)\s+%(name)s\b|define\s+%(name)s\s.*[@$])" % {b"name": name}
    if not must_name_hip and any(re.search(left_to_build, template.raw) for template in templates_of(project)):
        return True
    return any(
        flags.language != "cuda" and (flags.language == "hip" or not must_name_hip)
        for path in project.database.files
        for flags in project.database.flags(path)
        if any(re.split("[(=]", define)[0].encode() == name for define in flags.defines)
    )


def _builds_hip_alone(file: Source) -> bool:
    return bool(_NAMES_HIP.search(file.raw)) and not re.search(rb"(?i)\b(?:nvcc|cuda(?:toolkit)?)\b", file.raw)
