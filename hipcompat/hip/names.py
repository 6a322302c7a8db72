"""The names of HIP's vectors, and of the headers through which HIP arrives."""

from hipcompat.patterns import regex

_LANES = b"char uchar short ushort int uint long ulong longlong ulonglong float double".split()
COMPLEX_NAMES = frozenset(
    maker + width + b"Complex" for maker in (b"hip", b"cu") for width in (b"", b"Float", b"Double")
)
RANKS = {b"%s%d" % (lane, rank): rank for lane in _LANES for rank in (1, 2, 3, 4)}
VECTOR_NAMES = COMPLEX_NAMES.union(RANKS, [b"HIP_vector_type", b"HIP_vector_base"])

RENAMED_MACROS = {
    b"__HIP_PLATFORM_HCC__": b"__HIP_PLATFORM_AMD__",
    b"__HIP_PLATFORM_NVCC__": b"__HIP_PLATFORM_NVIDIA__",
}

RUNTIME = "hip/hip_runtime.h"

HIPIFIED_HEADERS = {
    "cuda.h": RUNTIME,
    "cuda_runtime.h": RUNTIME,
    "cuda_runtime_api.h": "hip/hip_runtime_api.h",
    "cuda_fp16.h": "hip/hip_fp16.h",
    "cuda_bf16.h": "hip/hip_bf16.h",
    "cuda_fp8.h": "hip/hip_fp8.h",
    "cuComplex.h": "hip/hip_complex.h",
    "cooperative_groups.h": "hip/hip_cooperative_groups.h",
    "vector_types.h": "hip/hip_vector_types.h",
}
"""CUDA's headers, each with the one that HIPIFY puts in its place."""

CUDA_HEADER = regex(
    r"cuda(\.h|_\w+\.h|/.*)|cub/.*|cu(blas|dnn|fft|rand|solver|sparse|Complex|pti)\w*\.h|nv(rtc|ml|ToolsExt|tx3/).*|nccl\.h"
    r"|nvshmem\w*\.h|thrust/system/cuda/.*|cutlass/.*"
)
ROCM_LIBRARY_HEADER = regex(
    r"(roc|hip)(blas|blaslt|cub|fft|prim|rand|solver|sparse|sparselt|tensor|wmma|shmem)\b.*|rccl\b.*|miopen/.*|thrust/.*"
)
"""Each of these includes HIP's runtime or its API."""

REMOVED = regex(
    rb"hip/(?:hcc|nvcc)_detail/|<hc(?:_\w+)?\.hpp>|<(?:roc|hip|rccl)\w*\.h(?:pp)?>"
    rb"|\b(?:hip(?:Register|Remove)(?:Activity|Api)Callback|HIP_MEMSET_NODE_PARAMS|hiparray)\b"
)
"""What HIP 5 had and HIP 6 has not, beside the fields that have rules."""
