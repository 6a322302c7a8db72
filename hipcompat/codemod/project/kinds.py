"""What a file is, going by its name."""

import re

from hipcompat.patterns import regex

SOURCES = frozenset([".c", ".cc", ".cpp", ".cxx", ".c++", ".cppm", ".ixx", ".cu", ".hip"])
FRAGMENTS = frozenset([".inl", ".inc", ".ipp", ".tcc", ".tpp", ".txx"])
HEADERS = frozenset([".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".hiph"]) | FRAGMENTS
GPU_ONLY = frozenset([".cu", ".hip", ".cuh", ".hiph"])

_BUILD_FILE = regex(r"CMakeLists\.txt|(GNUm|M|m)akefile(\.\w+)?|.*\.(cmake|cmake\.in|mk|mak|make)", re.DOTALL)
_SYSTEM_HEADER = regex(
    r"""[a-z_]+ | (sys|bits|linux|asm|arpa|netinet|ext|experimental)/.* | \w*intrin\.h
    | (assert|complex|ctype|dirent|dlfcn|elf|endian|errno|fcntl|features|fenv|float|getopt|inttypes|libgen|limits
      |locale|malloc|math|memory|netdb|omp|poll|pthread|sched|semaphore|setjmp|signal|stdalign|stdarg|stdatomic|stdbool
      |stddef|stdint|stdio|stdlib|string|strings|time|unistd|wchar|wctype|windows)\.h""",
    re.VERBOSE,
)


def extension(path: str) -> str:
    return path[path.rfind(".") :].lower()


def is_source(path: str) -> bool:
    return extension(path) in SOURCES


def is_code(path: str) -> bool:
    """C, C++, CUDA or HIP, or a template for such a file (`config.h.in`)."""
    suffix = extension(path.removesuffix(".in"))
    return suffix in SOURCES or suffix in HEADERS


def is_build_file(path: str) -> bool:
    return not is_code(path) and bool(_BUILD_FILE.fullmatch(path, path.rfind("/") + 1))


def is_system_header(name: str) -> bool:
    """Whether an `#include` of this name means the language's or the operating system's header."""
    return bool(_SYSTEM_HEADER.fullmatch(name))
