"""What a main file is compiled as. With no build to ask, that is inferred from its name, its includes and the tree."""

import re

from hipcompat.codemod.project import kinds, vectors
from hipcompat.codemod.project.compilation import flags_of, without_hip
from hipcompat.codemod.project.cuda import is_hipified, needs_cuda
from hipcompat.codemod.project.embedding import is_embedded, is_read_by_opencl, joined_to
from hipcompat.codemod.project.graph import Edge
from hipcompat.codemod.project.inclusion import (
    has_missing_header,
    includes_cuda,
    is_cuda_header,
    surely_includes,
)
from hipcompat.codemod.project.project import Project, is_listed, reads, remembered
from hipcompat.codemod.project.targets import (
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
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_KERNEL = regex(rb"__global__|<<<|hipLaunchKernelGGL|threadIdx|hipThreadIdx_")
_DEVICE_ONLY = regex(rb"__device__(?<!__host__ __device__)(?!\s*__host__)")
_GPU_WORDS = (b"__device__", b"__global__", b"__HIP", b"hipDeviceProp_t", b"hipPointerAttribute_t", b"__AMDGCN")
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
        return reads(project, main, includes_cuda) or needs_cuda(project, main)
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
    return not surely_includes(project, main, _is_gpu_header, target) or bool(without_hip(project, main))


@remembered
def _is_opencl(project: Project, source: Source) -> bool:
    return kinds.extension(source.path) in kinds.OPENCL or (
        any(map(source.has, _OPENCL_WORDS)) and not shows_hip(project, source)
    )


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


def _shows_hip(project: Project, source: Source) -> bool:
    is_gpu_file = kinds.extension(source.path) in kinds.GPU_ONLY
    return is_gpu_file or includes_hip_itself(project, source) or any(word in source.raw for word in _GPU_WORDS)


def _includes_sycl_or_metal(project: Project, source: Source) -> bool:
    edges = (edge for edge in project.graph.edges(source.path) if not edge.target)
    return any(
        edge.include.name in _WITH_OWN_VECTORS and not source.branches.choices(edge.include.start) for edge in edges
    )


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


def _is_gpu_header(edge: Edge) -> bool:
    return edge.brings_hip or is_cuda_header(edge)
