"""What clang can say of a place. Each value is the word that probes.h or the model of HIP puts in a warning."""

from enum import StrEnum


class Fact(StrEnum):
    # From a probe around an object.
    OTHER = "other"
    """It is none of HIP's types."""
    VECTOR = "vector"
    DERIVED = "derived"
    """It has a vector as a base, and no `data` of its own."""
    PRIVATE_BASE = "private"
    ADDRESS_SPACE = "address-space"
    NO_SUBSCRIPT = "no-subscript"
    """HIP 7's `operator[]` would be missing or hidden."""
    ARROW_ONLY = "arrow-only"
    """A pointer class with no `*` to match its `->`."""
    HIDES_TYPE = "hides-type"
    """It is derived from `hipPointerAttribute_t`, and has a `type` of its own."""
    ARRAY = "array"
    """It is a `hipArray`. This and the next two come along with OTHER."""
    BFLOAT16 = "bfloat16"
    HALF2 = "half2"
    VOLATILE = "volatile"
    TEMPORARY = "temporary"

    TESTED = "tested"
    """It is a vector, in a trait or a concept that asks whether it has the member."""

    # From a probe around a value.
    WIDE = "64-bit"
    NARROW = "narrow"
    FORWARDS_ZERO = "forwards-zero"

    # From a probe in a function's body.
    DEVICE = "device"
    """Only device code can be there."""

    # From a mark in the model: this is a use of HIP's own.
    DATA = "data"
    MEMORY_TYPE = "memoryType"
    GCN_ARCH = "gcnArch"
    WARP_SIZE = "warpSize"
    NARROW_MASK = "narrow-mask"
    FLOAT_PAIRS = "float-pairs"
    """HIP's own `*` or `/` of one `float2` by another."""
    DOUBLE_PAIRS = "double-pairs"

    # From the marks on a vector's constructors.
    SCALAR = "scalar"
    """It is built from one scalar, whose value may be unknown."""
    ZERO = "zero"
    SPLAT = "splat"
    """The scalar is not known to be zero."""
    PAIR = "pair"
    """It has two floating-point lanes, as a complex number does."""
    BASE = "base"
    """It is a `HIP_vector_base`."""

    # Worked out from the diagnostics as a whole.
    PARSED = "parsed"
    CONSTANT = "constant"
    """The probe is inside a constant expression."""
    ELSEWHERE = "elsewhere"
    """The mark is in a template or macro of a file that is not being checked. This place uses that."""
    AFTER_ERROR = "after-error"
    """Its function is not device code, and its unit has errors. Clang is silent on what uses a variable with one."""
    SKIPPED = "skipped"
    """A header is missing, and its line has an error on every HIP. Clang skips the arguments of an unknown template."""
    UNKNOWN_QUALIFIER = "unknown-qualifier"
    """The head of its function has an error on every HIP, as when a macro there is undefined."""
    BREAKS = "breaks"
    """It leads to an error that only the new HIP has."""


CONSTRUCTION = frozenset([Fact.SCALAR, Fact.ZERO, Fact.SPLAT, Fact.PAIR, Fact.BASE])
