"""What a main file is compiled as. With no build to ask, that is inferred from its name, its includes and the tree."""

import re
from collections.abc import Callable, Iterator

from hipcompat import disk
from hipcompat.codemod.project import build_files, kinds, vectors
from hipcompat.codemod.project.compilation import flags_of, without_hip
from hipcompat.codemod.project.embedding import is_embedded, is_read_by_opencl, joined_to
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.project import Project, is_listed, reads, remembered
from hipcompat.codemod.project.reach import is_always_compiled
from hipcompat.codemod.project.targets import (
    ANY_AMD,
    CPU_C,
    CUDA,
    HIP,
    HOST_C,
    HOST_CXX,
    OPENCL,
    OTHER_LANGUAGE,
    RTC,
    Target,
)
from hipcompat.codemod.project.vectors import includes_hip_itself
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.file import Source
from hipcompat.hip.names import CUDA_HEADER
from hipcompat.hip.versions import HIP_7
from hipcompat.paths import is_within
from hipcompat.patterns import regex

_KERNEL = regex(rb"__global__|<<<|hipLaunchKernelGGL|threadIdx|hipThreadIdx_")
_DEVICE_ONLY = regex(rb"__device__(?<!__host__ __device__)(?!\s*__host__)")
_GPU_WORDS = (b"__device__", b"__global__", b"__HIP", b"hipDeviceProp_t", b"hipPointerAttribute_t", b"__AMDGCN")
_TESTS_FOR_AMD = regex(rb"#[ \t]*(?:el)?if[^\n]*(?:__HIP_PLATFORM_(?:AMD|HCC)__|__HIPCC__|__HIP__|USE_ROCM)")
_TESTS_SWITCH = regex(rb"#[ \t]*(?:el)?if(?:def)?[ \t]+(?:defined[ (]*)?\w*(?:USE|ENABLE|HAVE|WITH)_HIP\b")
_WITH_OWN_VECTORS = frozenset(["sycl/sycl.hpp", "CL/sycl.hpp", "sycl.hpp", "metal_stdlib", "simd/simd.h"])
_OPENCL_WORDS = (b"__kernel", b"__global", b"get_global_id", b"get_local_id")


@remembered
def is_main(project: Project, source: Source, target: Target) -> bool:
    """A header counts if it includes HIP itself, as a library's users then do, or if nothing includes it.

    What is compiled at run time is handed over as text, whatever else includes it.
    """
    return is_built_for(project, source, target) and (
        target in (RTC, OPENCL, OTHER_LANGUAGE)
        or kinds.is_source(source.path)
        or any(edge.brings_hip for edge in project.graph.edges(source.path))
        or not _has_includers(project, source)
    )


def _has_includers(project: Project, source: Source) -> bool:
    """A header for the GPU may have users of its own, beside those in other languages."""
    paths = project.graph.direct_includers(source.path) - project.graph.closure(source.path)
    return any(kinds.extension(path) not in kinds.OTHER_LANGUAGES or not shows_hip(project, source) for path in paths)


@remembered
def is_built_for(project: Project, main: Source, target: Target) -> bool:
    if kinds.extension(main.path) in kinds.OTHER_LANGUAGES:
        return target == OTHER_LANGUAGE
    if target == OTHER_LANGUAGE:
        return not kinds.SHADERS.isdisjoint(joined_to(project, main))
    if is_listed(main, project.settings.nvidia_only):
        return target == CUDA
    if target == OPENCL:
        is_joined = not kinds.OPENCL.isdisjoint(joined_to(project, main))
        return _is_opencl(project, main) or is_joined or is_read_by_opencl(project, main)
    if _is_opencl(project, main):
        return False
    if target == RTC:
        return is_embedded(project, main)
    if target == CUDA:
        return reads(project, main, _includes_cuda) or needs_cuda(project, main)
    told = {flags.language for flags in flags_of(project, main)}
    is_c = main.path.endswith(".c") and told <= {None, "c"}
    if target == HIP:
        # Some projects compile their .c files as HIP.
        return (not is_c or reads(project, main, _needs_cxx_for_hip)) and _may_get_hip(project, main)
    is_gpu_code = kinds.extension(main.path) in kinds.GPU_ONLY or told <= {"hip", "cuda"}
    is_gpu_code |= kinds.is_source(main.path) and _has_word(main, _DEVICE_ONLY)
    if is_c != (target in (HOST_C, CPU_C)) or is_gpu_code or reads(project, main, has_kernel):
        return False
    if target in (HOST_CXX, HOST_C):
        return _may_get_hip(project, main)
    return not _surely_includes(project, main, _is_gpu_header, target) or bool(without_hip(project, main))


@remembered
def _is_opencl(project: Project, source: Source) -> bool:
    return kinds.extension(source.path) in kinds.OPENCL or (
        any(map(source.has, _OPENCL_WORDS)) and not shows_hip(project, source)
    )


def leads_to_hip(project: Project, source: Source, edge: Edge) -> bool:
    """Whether HIP's headers, or those that HIPIFY makes them of, can arrive through one of the file's includes."""
    if edge.brings_hip or (edge.target and reads(project, project.read(edge.target), includes_hip_itself)):
        return True
    has_cuda = reads(project, project.read(edge.target), _includes_cuda) if edge.target else _is_cuda_header(edge)
    return has_cuda and is_hipified(project, source)


def includes_hip(project: Project, source: Source) -> bool:
    return reads(project, source, includes_hip_itself) or is_hipified(project, source)


def shows_hip(project: Project, source: Source) -> bool:
    """Whether it is plainly GPU code, or includes some."""
    return reads(project, source, _shows_hip)


def _may_get_hip(project: Project, main: Source) -> bool:
    """A header that was not found may bring it, and a vector that nothing defines can only be HIP's."""
    if needs_cuda(project, main):
        return False
    if shows_hip(project, main) or is_hipified(project, main):
        return True
    flags = flags_of(project, main)
    return not reads(project, main, _includes_sycl_or_metal) and (
        reads(project, main, has_missing_header)
        or vectors.reaches_vector_name(project, main)
        or any(each.forced_includes or each.language == "hip" for each in flags)
    )


@remembered
def needs_cuda(project: Project, source: Source) -> bool:
    """Whether no HIP build can compile it: it includes CUDA's headers even for AMD, or is CUDA with no way to HIP."""
    if is_listed(source, project.settings.nvidia_only):
        return True
    if _has_hip_twin(project, source):
        return True
    if reads(project, source, _includes_cuda):
        return _surely_includes(project, source, _is_cuda_header, ANY_AMD) and not is_hipified(project, source)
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
    twin = f"{above}/hip/{below}"
    if not cuda or not is_within(above, project.tree.root) or not disk.is_file(twin):
        return False
    if re.search(rb"HIP|ROCM|hip[/A-Z]", source.raw) or is_hipified(project, source):
        return False
    return all("/cuda/" in path for path in project.graph.includers(source.path))


def is_under_cuda(project: Project, source: Source, offset: int) -> bool:
    """Whether a branch around it includes CUDA's headers, so that no HIP build can take that branch."""
    branches = _cuda_branches(project, source)
    return bool(branches) and not branches.isdisjoint(source.branches.choices(offset))


@remembered
def _cuda_branches(project: Project, source: Source) -> set[Branch]:
    includes = (edge.include for edge in project.graph.edges(source.path) if _is_cuda_header(edge))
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
    if not reads(project, source, _includes_cuda) and kinds.extension(source.path) not in (".cu", ".cuh"):
        return False
    if build_files.is_hipified(project, source) or any(each.language == "hip" for each in flags_of(project, source)):
        return True
    tests = [other for other in project.graph.sources(source.path) if tests_for_amd(project, other)]
    if _TESTS_SWITCH.search(source.raw) and any(map(_is_cuda_header, _sure_edges(project, source, ANY_AMD))):
        return True
    return bool(tests) and (
        not reads(project, source, includes_hip_itself)
        or any(_is_cuda_header(edge) for other in tests for edge in _sure_edges(project, other, ANY_AMD))
    )


def is_presumed_hipified(project: Project, main: Source) -> bool:
    """Whether HIP can only reach it by hipifying, and no command shows that this very file is built so."""
    is_native = main.path.endswith(".hip") or includes_hip_itself(project, main) or main.path in project.database.files
    is_beside_cuda = build_files.is_hipified(project, main) and not reads(project, main, includes_hip_itself)
    return not is_native and (is_hipified(project, main) or is_beside_cuda)


def _shows_hip(project: Project, source: Source) -> bool:
    is_gpu_file = kinds.extension(source.path) in kinds.GPU_ONLY
    return is_gpu_file or includes_hip_itself(project, source) or any(word in source.raw for word in _GPU_WORDS)


@remembered
def tests_for_amd(_: Project, source: Source) -> bool:
    return bool(_TESTS_FOR_AMD.search(source.raw))


def _includes_cuda(project: Project, source: Source) -> bool:
    return any(map(_is_cuda_header, project.graph.edges(source.path)))


def _includes_sycl_or_metal(project: Project, source: Source) -> bool:
    edges = (edge for edge in project.graph.edges(source.path) if not edge.target)
    return any(
        edge.include.name in _WITH_OWN_VECTORS and not source.branches.choices(edge.include.start) for edge in edges
    )


def has_missing_header(project: Project, source: Source) -> bool:
    edges = project.graph.edges(source.path)
    return source.has_computed_include or any(edge.is_missing and not _is_cuda_header(edge) for edge in edges)


def _needs_cxx_for_hip(project: Project, source: Source) -> bool:
    return b"__global__" in source.raw or b"__device__" in source.raw or vectors.names_vector(project, source)


@remembered
def has_kernel(_: Project, source: Source) -> bool:
    return (b"<<<" in source.raw or bool(_KERNEL.search(source.vocabulary))) and _has_word(source, _KERNEL)


def _has_word(source: Source, pattern: re.Pattern[bytes]) -> bool:
    """One under an `#if` may be there for the HIP compiler's eyes alone, in a file that others read too."""
    return (
        bool(pattern.search(source.raw))
        and any(not source.branches.choices(found.start()) for found in pattern.finditer(source.code.text))
        and not source.macros.keys() & {b"__global__", b"__device__", b"threadIdx"}
    )


def _is_cuda_header(edge: Edge) -> bool:
    return edge.is_missing and bool(CUDA_HEADER.fullmatch(edge.include.name))


def _is_gpu_header(edge: Edge) -> bool:
    return edge.brings_hip or _is_cuda_header(edge)


def surely_includes_name(project: Project, main: Source, header: bytes, target: Target) -> bool:
    return _surely_includes(project, main, lambda edge: edge.include.name == header.decode(), target)


def _surely_includes(project: Project, main: Source, is_wanted: Callable[[Edge], bool], target: Target) -> bool:
    """Whether every build for the target includes such a header."""
    files, cleared = [main.path], project.memory.setdefault((_surely_includes, is_wanted, target), set())
    seen = set(files)
    for path in files:
        for edge in _sure_edges(project, project.read(path), target):
            if is_wanted(edge):
                return True
            if edge.target and edge.target not in seen and edge.target not in cleared:
                seen.add(edge.target)
                files.append(edge.target)
    cleared |= seen
    return False


@remembered
def _sure_edges(project: Project, source: Source, target: Target) -> list[Edge]:
    return [
        edge
        for edge in project.graph.edges(source.path)
        if source.is_live(edge.include) and is_always_compiled(project, source, edge.include.start, target, HIP_7)
    ]


def unconverted(project: Project) -> Iterator[Source]:
    """The named CUDA files, where nothing shows that they are ever built as HIP and no named file is."""
    files = [project.read(path) for path in sorted(project.named) if kinds.is_code(path)]
    if not any(includes_hip_itself(project, file) for file in files):
        settled = project.settings.nvidia_only
        yield from (file for file in files if needs_cuda(project, file) and not is_listed(file, settled))
