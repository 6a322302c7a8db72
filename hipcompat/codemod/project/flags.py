"""What a compiler is told, beside the file to compile."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Flags:
    """Only those that say what code means. Paths are real and absolute."""

    quote_dirs: tuple[str, ...] = ()
    """Searched for `#include "..."` alone, before `include_dirs`."""
    include_dirs: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    """Each is `NAME` or `NAME=VALUE`."""
    undefines: tuple[str, ...] = ()
    forced_includes: tuple[str, ...] = ()
    """One that was not found keeps the name that it was given by, as `hip/hip_runtime.h` does."""
    standard: str | None = None
    """The C++ standard's year, such as "17"."""
    language: str | None = None
    """As `-x` spells it: "hip", "cuda", "c" or "c++". None where the file's name has to tell."""
    origin: str = field(default="inferred from its includes", compare=False)
