"""Conversions to the fp8 formats and from them. A target is a format, np.float32 or np.float64.

>>> from hipcompat.headers.formats import E4M3
>>> from hipcompat.reference.rounding import to_bits
>>> to_bits(E4M3, fp8_cast_sat(E4M3, np.float32([1, 500]))).tolist()
[56, 126]
"""

import numpy as np

from hipcompat.headers.formats import Format
from hipcompat.reference import Array
from hipcompat.reference.rounding import quietly, round_to

Target = Format | type[np.floating]


@quietly
def fp8_cast(to: Target, value: Array) -> Array:
    return round_to(to, value) if isinstance(to, Format) else value.astype(to)


@quietly
def fp8_cast_sat(to: Target, value: Array) -> Array:
    if isinstance(to, Format):
        return round_to(to, value, saturate=True)
    return np.asarray(np.clip(value.astype(to), np.finfo(to).min, np.finfo(to).max))
