"""Bit casts: the same bits as another type."""

import numpy as np
from numpy.typing import DTypeLike

from hipcompat.reference import Array


def bit_cast(to: DTypeLike, value: Array) -> Array:
    return value.view(to)


def float_as_int(value: Array) -> Array:
    return value.view(np.int32)


def float_as_uint(value: Array) -> Array:
    return value.view(np.uint32)


def int_as_float(bits: Array) -> Array:
    return bits.view(np.float32)


uint_as_float = int_as_float


def double_as_longlong(value: Array) -> Array:
    return value.view(np.int64)


def longlong_as_double(bits: Array) -> Array:
    return bits.view(np.float64)


def _words(value: Array) -> Array:
    """Each double as written most significant byte first, which puts its high word before its low word."""
    return value[..., np.newaxis].astype(">f8").view(">i4").astype(np.int32)


def double2hiint(value: Array) -> Array:
    return _words(value)[..., 0]


def double2loint(value: Array) -> Array:
    return _words(value)[..., 1]


def hiloint2double(hi: Array, lo: Array) -> Array:
    return np.stack([hi, lo], axis=-1).astype(">i4").view(">f8")[..., 0].astype(np.float64)
