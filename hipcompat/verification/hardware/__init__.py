"""Models of the builtins and instructions that the headers use, after their vendors' manuals.

Each works on arrays and on terms alike, so that one model serves the evaluator and the solver.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Processor:
    """What decides a result, besides the code."""

    is_relaxed: bool = False
    """Whether `__builtin_constant_p` says yes, as it does to the headers under -ffast-math."""
    is_compiling: bool = False
    """Whether the code runs as a constant expression."""
    flushes: bool = False
    """Whether float arithmetic takes and gives zero for a subnormal."""
    cancels_to_negative_zero: bool = False
    """Whether x - x is -0, as when a CPU rounds down."""
    saturates_casts: bool = False
    """Whether a float that an int cannot hold gives the nearest int, and a NaN 0, as on AMD GPUs."""
    has_fnuz: bool = False
    """Whether AMD's fp8 instructions are in the FNUZ formats."""
    estimate_error: int = 0
    """By how many floats AMD's reciprocal and square root miss the nearest one."""
