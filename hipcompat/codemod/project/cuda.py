"""Which CUDA code is NVIDIA's alone, and which a build turns into HIP."""

import os
import re
from collections.abc import Iterator

from hipcompat import disk
from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.compilation import flags_of
from hipcompat.codemod.project.embedding import is_embedded
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.inclusion import (
    has_missing_header,
    includes_cuda,
    is_cuda_header,
    sure_edges,
    surely_includes,
)
from hipcompat.codemod.project.project import Project, is_listed, reads, remembered
from hipcompat.codemod.project.targets import ANY_AMD
from hipcompat.codemod.project.vectors import includes_hip_itself
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.file import Source
from hipcompat.paths import base_name, is_within
from hipcompat.patterns import regex

_TESTS_FOR_AMD = regex(rb"#[ \t]*(?:el)?if[^\n]*(?:__HIP_PLATFORM_(?:AMD|HCC)__|__HIPCC__|__HIP__|USE_ROCM)")
_CHOOSES = regex(rb"(?i:if)\s*\(\s*(?:\w+_)?(?:HIP|ROCM|CUDA)\s*\)")
_NAMES_HIP = regex(rb"(?i)hip|rocm")
_TWIN_EXTENSIONS = {".cu": (".hip", ".hip.cpp", ".cpp"), ".cuh": (".hip.hpp", ".hpp", ".h")}
_TESTS_SWITCH = regex(rb"#[ \t]*(?:el)?if(?:def)?[ \t]+(?:defined[ (]*)?\w*(?:USE|ENABLE|HAVE|WITH)_HIP\b")


def includes_hip(project: Project, source: Source) -> bool:
    return reads(project, source, includes_hip_itself) or is_hipified(project, source)


def leads_to_hip(project: Project, source: Source, edge: Edge) -> bool:
    """Whether HIP's headers, or those that HIPIFY makes them of, can arrive through one of the file's includes."""
    if edge.brings_hip or (edge.target and reads(project, project.read(edge.target), includes_hip_itself)):
        return True
    has_cuda = reads(project, project.read(edge.target), includes_cuda) if edge.target else is_cuda_header(edge)
    return has_cuda and is_hipified(project, source)


@remembered
def needs_cuda(project: Project, source: Source) -> bool:
    """Whether no HIP build can compile it: it includes CUDA's headers even for AMD, or is CUDA with no way to HIP."""
    if is_listed(source, project.settings.nvidia_only):
        return True
    if _has_hip_twin(project, source) or _is_listed_for_cuda(project, source):
        return True
    if reads(project, source, includes_cuda):
        return surely_includes(project, source, is_cuda_header, ANY_AMD) and not is_hipified(project, source)
    return source.path.endswith(".cu") and not (
        reads(project, source, includes_hip_itself)
        or reads(project, source, has_missing_header)
        or any(flags.forced_includes for flags in flags_of(project, source))
        or is_hipified(project, source)
        or is_embedded(project, source)
        or any(includes_hip(project, project.read(path)) for path in project.graph.includers(source.path))
    )


def _has_hip_twin(project: Project, source: Source) -> bool:
    """Whether `cuda/x` stands beside a `hip/x` that does not use it, and shows no sign of serving HIP itself."""
    above, cuda, below = source.path.rpartition("/cuda/")
    stem, extension = os.path.splitext(f"{above}/hip/{below}")
    twins = (stem + each for each in (extension, *_TWIN_EXTENSIONS.get(extension, ())))
    if not cuda or not is_within(above, project.tree.root) or not any(map(disk.is_file, twins)):
        return False
    if re.search(rb"HIP|ROCM|hip[/A-Z]", source.raw) or is_hipified(project, source):
        return False
    return all("/cuda/" in path for path in project.graph.includers(source.path))


def _is_listed_for_cuda(project: Project, source: Source) -> bool:
    """Whether CMake names the `.cu` file only where it has chosen CUDA over HIP."""
    if not source.path.endswith(".cu") or includes_hip_itself(project, source):
        return False
    if not any(_CHOOSES.search(file.raw) for file in build_files.above(project, os.path.dirname(source.path))):
        return False
    naming = build_files.naming(project, base_name(source.path))
    return (
        bool(naming)
        and all(not each.variable and any(arm in _instead_of_hip(project) for arm in each.under) for each in naming)
        and not any(b"*.cu" in file.raw for file in build_files.all_of(project))
        and not project.graph.direct_includers(source.path)
        and not is_hipified(project, source)
    )


@remembered
def _instead_of_hip(project: Project) -> set[build_files.Arm]:
    """The arms with no word of HIP, of the chains that choose between HIP and CUDA."""
    arms: dict[build_files.Arm, bool] = {}
    for file in filter(build_files.is_cmake, build_files.all_of(project)):
        for each in build_files.statements(project, file) if _CHOOSES.search(file.raw) else ():
            for arm in (arm for arm in each.under if _CHOOSES.fullmatch(arm.chain.lines[0])):
                arms[arm] = arms.get(arm, False) or bool(_NAMES_HIP.search(each.text))
    choosing = {arm.chain for arm, has_hip in arms.items() if has_hip}
    return {arm for arm, has_hip in arms.items() if not has_hip and arm.chain in choosing}


def is_under_cuda(project: Project, source: Source, offset: int) -> bool:
    """Whether a branch around it includes CUDA's headers, so that no HIP build can take that branch."""
    branches = _cuda_branches(project, source)
    return bool(branches) and not branches.isdisjoint(source.branches.choices(offset))


@remembered
def _cuda_branches(project: Project, source: Source) -> set[Branch]:
    includes = (edge.include for edge in project.graph.edges(source.path) if is_cuda_header(edge))
    found = {branch for each in includes if source.is_live(each) for branch in source.branches.choices(each.start)[-1:]}
    if not found or is_hipified(project, source):
        return set()
    # A later branch on the same condition is taken along with it, unless the file changes what that tests.
    tests = {
        b"".join(each.directive.condition.split())
        for each in found
        if not source.branches.choices(each.directive.start) and _is_decided_alone(each)
    }
    alike = (each for each in source.branches.all if b"".join(each.directive.condition.split()) in tests)
    return found.union(each for each in alike if not any(name in each.directive.condition for name in source.macros))


def _is_decided_alone(branch: Branch) -> bool:
    """Whether its condition is enough for it to be taken: it is the first, or all compare one name with a number."""
    shapes = {re.sub(rb"==\s*\d+|\s", b"", each.directive.condition) for each in [*branch.earlier, branch]}
    return len(shapes) == 1


@remembered
def is_hipified(project: Project, source: Source) -> bool:
    """Whether a build turns its CUDA into HIP first. Code that tests for AMD and includes only CUDA must be."""
    if not reads(project, source, includes_cuda) and kinds.extension(source.path) not in (".cu", ".cuh"):
        return False
    if build_files.is_hipified(project, source) or any(each.language == "hip" for each in flags_of(project, source)):
        return True
    tests = [other for other in project.graph.sources(source.path) if tests_for_amd(project, other)]
    if _TESTS_SWITCH.search(source.raw) and any(map(is_cuda_header, sure_edges(project, source, ANY_AMD))):
        return True
    return bool(tests) and (
        not reads(project, source, includes_hip_itself)
        or any(is_cuda_header(edge) for other in tests for edge in sure_edges(project, other, ANY_AMD))
    )


def is_presumed_hipified(project: Project, main: Source) -> bool:
    """Whether HIP can only reach it by hipifying, and no command shows that this very file is built so."""
    is_native = main.path.endswith(".hip") or includes_hip_itself(project, main) or main.path in project.database.files
    is_beside_cuda = build_files.is_hipified(project, main) and not reads(project, main, includes_hip_itself)
    return not is_native and (is_hipified(project, main) or is_beside_cuda)


@remembered
def tests_for_amd(_: Project, source: Source) -> bool:
    return bool(_TESTS_FOR_AMD.search(source.raw))


def unconverted(project: Project) -> Iterator[Source]:
    """The named CUDA files, where nothing shows that they are ever built as HIP and no named file is."""
    files = [project.read(path) for path in sorted(project.named) if kinds.is_code(path)]
    if not any(includes_hip_itself(project, file) for file in files):
        settled = project.settings.nvidia_only
        yield from (file for file in files if needs_cuda(project, file) and not is_listed(file, settled))
