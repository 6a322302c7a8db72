"""The types that checks take and give. Each value travels to and from C++ as up to 64 bits, low lane lowest."""

from dataclasses import dataclass

import numpy as np

from hipcompat.headers.formats import BFLOAT16, HALF, Format
from hipcompat.reference import Array, bf16, rounding
from hipcompat.verification.report import Datum


@dataclass(frozen=True)
class Kind:
    cxx: str
    element: str
    """NumPy's code for one lane, or "O" for a string."""
    lanes: int = 1
    nans_match: bool = False
    """Whether any NaN will do for a NaN."""
    decode: str = "from_bits<{type}>({bits})"
    """The C++ that makes one from its bits."""
    encode: str = "to_bits(result)"
    format: Format | None = None
    """That of a small float. Those that NumPy lacks have the element of a float32, but their own bits."""

    @property
    def is_text(self) -> bool:
        return self.element == "O"

    @property
    def width(self) -> int:
        return (self.format.width if self.format else 8 * np.dtype(self.element).itemsize) * self.lanes

    @rounding.quietly
    def to_bits(self, values: Array) -> Array:
        if self.is_text:
            return values
        lanes = np.ascontiguousarray(values, f"<{self.element}")
        if self.format and self.format != HALF:
            lanes = bf16.bfloat16_as_ushort(lanes) if self.format == BFLOAT16 else rounding.to_bits(self.format, lanes)
        return lanes.view(f"<u{self.width // 8}").ravel().astype(np.uint64)

    def from_bits(self, bits: Array) -> Array:
        lanes = bits.astype(f"<u{self.width // 8}")
        if self.format and self.format != HALF:
            lanes = lanes.view(f"<u{self.format.width // 8}")
            lanes = (
                bf16.ushort_as_bfloat16(lanes) if self.format == BFLOAT16 else rounding.from_bits(self.format, lanes)
            )
        else:
            lanes = lanes.view(f"<{self.element}").astype(self.element, copy=False)
        return lanes if self.lanes == 1 else lanes.reshape(-1, self.lanes)

    def differences(self, expected: Array, actual: Array) -> Array:
        """The positions at which two arrays of bits disagree."""
        unequal = np.flatnonzero(expected != actual)
        if not self.nans_match:
            return unequal
        one, other = (self.from_bits(bits[unequal]).reshape(-1, self.lanes) for bits in (expected, actual))
        lane_bits = f"u{one.itemsize}"
        agree = (one.view(lane_bits) == other.view(lane_bits)) | (np.isnan(one) & np.isnan(other))
        return np.asarray(unequal[~agree.all(axis=1)])

    def describe(self, bits: Array) -> Datum:
        """The first of them."""
        if self.is_text:
            return Datum(bits[0].hex(), repr(bits[0].decode(errors="backslashreplace")))
        value = self.from_bits(bits[:1])[0].tolist()
        return Datum(f"0x{int(bits[0]):0{self.width // 4}x}", str(value))


def small_float(format: Format, lanes: int = 1) -> Kind:
    """The headers' type for one value of a format, or for a pair."""
    name = f"verified::{format.name}{'2' * (lanes == 2)}"
    return Kind(name, rounding.dtype_of(format).str[1:], lanes, nans_match=True, format=format)


BOOL = Kind("bool", "?")
SHORT = Kind("short", "i2")
USHORT = Kind("unsigned short", "u2")
INT = Kind("int", "i4")
UINT = Kind("unsigned", "u4")
LONGLONG = Kind("long long", "i8")
UCHAR = Kind("unsigned char", "u1")
FLOAT = Kind("float", "f4")
DOUBLE = Kind("double", "f8")
TEXT = Kind("const char*", "O", encode="result")
