"""The small floating-point formats. The templates and the reference both read this table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """The last three fields are bit patterns."""

    name: str
    """Its C++ type."""
    width: int
    fraction: int
    """The number of bits below the exponent."""
    bias: int
    largest: int
    """The next pattern is the result of an overflow: infinity if there is one, else a NaN."""
    nan: int
    infinity: int | None = None

    @property
    def sign(self) -> int:
        return 1 << self.width - 1

    @property
    def one(self) -> int:
        return self.bias << self.fraction

    @property
    def has_negative_zero(self) -> bool:
        return self.nan != self.sign


HALF = Format("half", 16, 10, 15, largest=0x7BFF, nan=0x7E00, infinity=0x7C00)
BFLOAT16 = Format("bfloat16", 16, 7, 127, largest=0x7F7F, nan=0x7FC0, infinity=0x7F80)
E4M3 = Format("fp8_e4m3", 8, 3, 7, largest=0x7E, nan=0x7F)
E5M2 = Format("fp8_e5m2", 8, 2, 15, largest=0x7B, nan=0x7E, infinity=0x7C)
E4M3_FNUZ = Format("fp8_e4m3_fnuz", 8, 3, 8, largest=0x7F, nan=0x80)
E5M2_FNUZ = Format("fp8_e5m2_fnuz", 8, 2, 16, largest=0x7F, nan=0x80)

FP8 = (E4M3, E5M2, E4M3_FNUZ, E5M2_FNUZ)
FORMATS = (HALF, BFLOAT16, *FP8)
