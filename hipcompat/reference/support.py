"""What the support header selects. A vector has its lanes on the last axis."""

from collections.abc import Mapping

import numpy as np

from hipcompat.reference import Array, targets

BLAS_NUMBERS = tuple(f"{field}_{number}" for field in "RC" for number in "16F 32F 64F 16B 8I 8U 32I 32U".split())
"""What follows HIPBLAS_ in the names of hipBLAS 2's data types."""
COMPUTE_TYPES = ("HIPBLAS_COMPUTE_16F", "HIPBLAS_COMPUTE_32F", "HIPBLAS_COMPUTE_64F", "HIPBLAS_COMPUTE_32I")


def splat(rank: int, scalar: Array) -> Array:
    return np.stack([scalar] * rank, axis=-1)


def hipvec_access(rank: int, vector: Array) -> Array:
    """The accessor's subscripts 0 to rank - 1 are x, y, z and w, in that order."""
    return vector[..., :rank]


def is_plain_member(hip_version: tuple[int, int] | None, in_c: bool) -> bool:
    """Whether the accessor is just `.data`: where vectors are known to have it, and in C, which has no other way."""
    return in_c or (hip_version is not None and hip_version < (7, 0))


def memory_type(hip_version: tuple[int, int] | None) -> str:
    return "memoryType" if hip_version is not None and hip_version < (5, 5) else "type"


def wave_size(target: str, compiler_says: int | None = None, user_says: int | None = None) -> int:
    """`target` is "nvidia" or a name such as "gfx90a"."""
    return user_says or compiler_says or targets.wave_size(target)


def is_past(gate: str, macros: Mapping[str, int]) -> bool:
    """A gate's name says when it opens, as HIP_6_1 and ROCBLAS_4 do. With no version to go by, it is shut."""
    library, *first = gate.split("_")
    names = {
        "HIP": ("HIP_VERSION_MAJOR", "HIP_VERSION_MINOR"),
        "HIPBLAS": ("hipblasVersionMajor",),
        "ROCBLAS": ("ROCBLAS_VERSION_MAJOR",),
    }[library]
    version = [macros.get(name, -1) for name in names]
    if (library, version) == ("HIPBLAS", [2]) and "HIPBLAS_V2" in macros:
        version = [3]
    return version >= list(map(int, first))


def blas_names() -> dict[str, tuple[str, str]]:
    """For each macro, less its prefix: what it stands for before hipBLAS 3, and from then on."""
    return {
        "BLAS_DATATYPE": ("hipblasDatatype_t", "hipDataType"),
        "BLAS_COMPUTE_TYPE": ("hipblasDatatype_t", "hipblasComputeType_t"),
        "BLAS_COMPLEX": ("hipblasComplex", "hipComplex"),
        "BLAS_DOUBLE_COMPLEX": ("hipblasDoubleComplex", "hipDoubleComplex"),
        **{f"BLAS_{each}": (f"HIPBLAS_{each}", f"HIP_{each}".replace("16B", "16BF")) for each in BLAS_NUMBERS},
    }


def compute_type(number: str) -> str:
    """What hipBLAS 3 computes in, for one of BLAS_NUMBERS. Those with no type of their own take float's."""
    own = {"R_16F": "16F", "R_32I": "32I", "R_64F": "64F", "C_64F": "64F"}
    return f"HIPBLAS_COMPUTE_{own.get(number, '32F')}"
