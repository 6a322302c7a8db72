"""The kinds of build that a file can be part of, and the macros that tell them apart."""

from enum import StrEnum
from functools import cache
from typing import NamedTuple


class Language(StrEnum):
    HIP = "HIP"
    CXX = "C++"
    C = "C"
    CUDA = "CUDA"
    OPENCL = "OpenCL"
    RTC = "hipRTC"
    OTHER = "Fortran, assembly or a shader"


class Platform(StrEnum):
    AMD = "for AMD"
    NVIDIA = "for NVIDIA"
    NO_HIP = "without HIP"


class Target(NamedTuple):
    language: Language | None
    """None stands for any."""
    platform: Platform


HIP = Target(Language.HIP, Platform.AMD)
HOST_CXX = Target(Language.CXX, Platform.AMD)
HOST_C = Target(Language.C, Platform.AMD)
RTC = Target(Language.RTC, Platform.AMD)
CUDA = Target(Language.CUDA, Platform.NVIDIA)
CPU_CXX = Target(Language.CXX, Platform.NO_HIP)
CPU_C = Target(Language.C, Platform.NO_HIP)
OPENCL = Target(Language.OPENCL, Platform.NO_HIP)
OTHER_LANGUAGE = Target(Language.OTHER, Platform.NO_HIP)
"""Never parsed."""

ANY_AMD = Target(None, Platform.AMD)
ON_AMD = (HIP, HOST_CXX, HOST_C, RTC)
TARGETS = (*ON_AMD, CUDA, CPU_CXX, CPU_C, OPENCL)

ON_LINUX = dict.fromkeys(b"_WIN32 _WIN64 WIN32 _MSC_VER __APPLE__".split(), 0) | {b"__linux__": 1, b"__unix__": 1}

# Macros, the targets that always define them, and those that may. No other target does.
_PREDEFINED: list[tuple[bytes, tuple[Target, ...], tuple[Target, ...]]] = [
    (b"__cplusplus", (HIP, HOST_CXX, RTC, CUDA, CPU_CXX), ()),
    (b"__HIP_PLATFORM_AMD__", ON_AMD, ()),
    (b"__HIP_PLATFORM_HCC__", (), ON_AMD),
    (b"__HIP__", (HIP, RTC), ()),
    (b"__HIPCC__", (HIP, RTC), (CUDA,)),
    (b"__HIPCC_RTC__", (RTC,), ()),
    (b"__HIP_DEVICE_COMPILE__", (RTC,), (HIP, CUDA)),
    (b"__AMDGCN__ __AMDGPU__", (), (HIP, RTC, OPENCL)),
    (b"__CUDACC__ __NVCC__", (CUDA,), ()),
    (b"__HIP_PLATFORM_NVIDIA__ __HIP_PLATFORM_NVCC__ __CUDA__ __CUDA_ARCH__ __CUDACC_RTC__ __NVPTX__", (), (CUDA,)),
    (
        b"__CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ __NVCOMPILER_CUDA__ _NVHPC_CUDA CUDA_VERSION CUDART_VERSION",
        (),
        (CUDA,),
    ),
    (b"__OPENCL_VERSION__ __OPENCL_C_VERSION__", (OPENCL,), ()),
    (b"__ASSEMBLER__ __ASSEMBLY__ __METAL_VERSION__ __HLSL_VERSION", (OTHER_LANGUAGE,), ()),
    (b"__HCC__ __HIP_CPU_RT__", (), ()),
]
PLATFORM_MACROS = frozenset(name for names, _, _ in _PREDEFINED for name in names.split())


@cache
def predefined(target: Target) -> dict[bytes, bool]:
    """Whether each macro is defined, for those on which all builds for the target agree."""
    builds = set(ON_AMD if target == ANY_AMD else [target])
    return {
        name: builds.issubset(always)
        for names, always, maybe in _PREDEFINED
        for name in names.split()
        if builds.issubset(always) or builds.isdisjoint([*always, *maybe])
    }
