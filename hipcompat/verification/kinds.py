"""The types that checks take and give. Each value travels to and from C++ as up to 64 bits, low lane lowest."""

from dataclasses import dataclass

import numpy as np

from hipcompat.reference import Array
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

    @property
    def is_text(self) -> bool:
        return self.element == "O"

    @property
    def width(self) -> int:
        return 8 * np.dtype(self.element).itemsize * self.lanes

    def to_bits(self, values: Array) -> Array:
        if self.is_text:
            return values
        lanes = np.ascontiguousarray(values, f"<{self.element}")
        return lanes.view(f"<u{self.width // 8}").ravel().astype(np.uint64)

    def from_bits(self, bits: Array) -> Array:
        lanes = bits.astype(f"<u{self.width // 8}").view(f"<{self.element}").astype(self.element, copy=False)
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

    def describe(self, bits: Array, index: int) -> Datum:
        if self.is_text:
            return Datum(bits[index].hex(), repr(bits[index].decode(errors="backslashreplace")))
        value = self.from_bits(bits[index : index + 1])[0].tolist()
        return Datum(f"0x{int(bits[index]):0{self.width // 4}x}", str(value))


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
