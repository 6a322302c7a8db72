"""What the support header selects. A vector has its lanes on the last axis."""

import numpy as np

from hipcompat.reference import Array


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
    """`target` is "nvidia" or a name such as "gfx90a", whose last two characters follow the generation."""
    by_target = 32 if target == "nvidia" or int(target.removeprefix("gfx")[:-2]) >= 10 else 64
    return user_says or compiler_says or by_target
