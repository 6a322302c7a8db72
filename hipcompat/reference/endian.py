"""Byte order. Memory is a uint8 array whose last axis holds one value's bytes, lowest address first."""

import numpy as np
from numpy.typing import DTypeLike

from hipcompat.reference import Array


def byteswap(value: Array) -> Array:
    return value.byteswap()


swap_endian_store = byteswap  # The value that it leaves in `*dst`.


def store_be(value: Array) -> Array:
    return value[..., np.newaxis].astype(value.dtype.newbyteorder(">")).view(np.uint8)


def store_le(value: Array) -> Array:
    return store_be(value)[..., ::-1]


def load_be(dtype: DTypeLike, memory: Array) -> Array:
    return np.ascontiguousarray(memory).view(np.dtype(dtype).newbyteorder(">"))[..., 0].astype(dtype)


def load_le(dtype: DTypeLike, memory: Array) -> Array:
    return load_be(dtype, memory[..., ::-1])
