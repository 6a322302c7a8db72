"""What a file is, going by its name."""

import re
from functools import cache

from hipcompat.patterns import regex

SOURCES = frozenset([".c", ".cc", ".cpp", ".cxx", ".c++", ".cppm", ".ixx", ".cu", ".hip"])
FRAGMENTS = frozenset([".inl", ".inc", ".def", ".ipp", ".tcc", ".tpp", ".txx"])
HEADERS = frozenset([".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".hiph"]) | FRAGMENTS
GPU_ONLY = frozenset([".cu", ".hip", ".cuh", ".hiph"])
OPENCL = frozenset([".cl", ".clc", ".clh", ".ocl", ".opencl"])
SHADERS = frozenset(".glsl .comp .frag .geom .vert .rchit .rgen .rmiss .hlsl .hlsli .ispc .metal .slang".split())
OTHER_LANGUAGES = SHADERS.union(".s .sx .f .f90 .f95 .f03 .f08 .fpp .rc .lds".split())
"""They go through the C preprocessor, and can take none of C's declarations."""
TEMPLATES = (".in", ".cmake.in", ".cmake")
"""What ends the name of a file from which the build makes a header."""

_MAKEFILES = ("akefile.hip", "akefile.inc", "akefile.def", "/make.inc", "/Make.inc")
_BUILD_FILE = regex(
    r"CMakeLists\.txt|(GNUm|M|m)akefile(\.\w+)?|setup\.py|meson\.build|configure\.ac|BUILD(\.bazel)?|SCons(truct|cript)"
    r"|make\.inc.*|Make\.(?!bat$|md$|py$)\w+|.*\.(cmake|CMake|cmake\.in|pc\.in|mk|mak|make|sh|bzl)",
    re.DOTALL,
)
_OTHER_BUILD_FILE = regex(
    r"""wscript | build\.rs | (xmake|premake\d?)\.lua | compile_flags\.txt | CMake\w*Presets\.json | pyproject\.toml
    | BUCK | \w*(build|setup|conf|conan|compil)\w*\.py
    | .*\.(pr[io]|gni?|gypi?|vcxproj|props|bazelrc|bat|ps1|m4|am|jam|rsp|go|jl|nix|spec|csh|slurm|sbatch)
    | Dockerfile.* | \.gitlab-ci\.yml
    | .*\.(j2|jinja2?|mako|tm?pl|template|gyb|pyx|pxi)""",
    re.DOTALL | re.VERBOSE,
)
_SYSTEM_HEADER = regex(
    r"""[a-z_]+ | ciso646 | (sys|bits|linux|asm|arpa|netinet|ext|experimental)/.* | \w*intrin\.h
    | (assert|complex|ctype|dirent|dlfcn|elf|endian|errno|fcntl|features|fenv|float|getopt|inttypes|libgen|limits
      |locale|malloc|math|memory|netdb|omp|poll|pthread|sched|semaphore|setjmp|signal|stdalign|stdarg|stdatomic|stdbool
      |stddef|stdint|stdio|stdlib|string|strings|time|unistd|wchar|wctype|windows)\.h""",
    re.VERBOSE,
)
# Common libraries that know nothing of HIP, other systems' headers, and generated ones that hold macros alone.
_WITHOUT_HIP = regex(
    r"""(gtest|gmock|catch2|benchmark|boost|fmt|spdlog|nlohmann|opencv2?|pybind11|numpy|openssl|hsa|CL|OpenCL|GL|GLFW
      |vulkan|X11|libav\w+|libsw\w+|mach|machine|net|android|google|hip|rocm_smi|roctracer|rocm-core)/.*
    | (mpi|Python|zlib|png|jpeglib|hdf5|numa|hwloc|cblas|lapacke?|fftw3|mkl\w*|cpuid|cxxabi|execinfo|alloca|glob|grp|pwd
      |termios|syslog|ucontext|utime|spawn|regex|io|direct|process|conio|tchar|(?i:win\w+)|arm_\w+|altivec|iso646
      |link|ifaddrs|mpi-ext|sqlite3|crtdbg|(?i:afx\w+|dbghelp|shlobj)
      |(?i:ps|shell|shlw|file|handle|sysinfo|synch|memory|libloader|processthreads)api)\.h
    | Q[A-Z]\w+ | Qt\w+/.* | (.*[-_/])?(export|version)\.h(pp)?""",
    re.VERBOSE,
)


@cache
def extension(path: str) -> str:
    """`Makefile.hip` has none."""
    return "" if path.endswith(_MAKEFILES) or "/make.inc." in path else path[path.rfind(".") :].lower()


@cache
def is_source(path: str) -> bool:
    return extension(path) in SOURCES


@cache
def is_code(path: str) -> bool:
    """C, C++, CUDA or HIP, or a template for such a file (`config.h.in`)."""
    suffix = extension(path.removesuffix(".in").removesuffix(".cmake"))
    return suffix in SOURCES or suffix in HEADERS


def is_module(path: str) -> bool:
    return extension(path) in (".cppm", ".ixx")


def is_template(path: str) -> bool:
    return path.endswith(TEMPLATES)


def can_include(path: str) -> bool:
    """OpenCL and other languages are never checked, but what they include must go on suiting them."""
    return is_code(path) or extension(path) in OPENCL or extension(path) in OTHER_LANGUAGES


def is_build_file(path: str) -> bool:
    return not is_code(path) and bool(_BUILD_FILE.fullmatch(path, path.rfind("/") + 1))


def is_unread(path: str) -> bool:
    """Whether it can use HIP's names, in a build system or a language that is not checked."""
    is_other = extension(path) in OTHER_LANGUAGES or _OTHER_BUILD_FILE.fullmatch(path, path.rfind("/") + 1)
    return bool(is_other) and not is_build_file(path)


def is_like_shell(path: str) -> bool:
    return path.endswith((".sh", ".ac"))


def is_like_python(path: str) -> bool:
    """For a build file: setup.py, SCons, Meson and Bazel hold their flags in lists of strings."""
    return path.endswith((".py", ".build", "/BUILD", ".bazel", ".bzl", "/SConstruct", "/SConscript"))


@cache
def is_system_header(name: str) -> bool:
    """Whether an `#include` of this name means the language's or the operating system's header."""
    return bool(_SYSTEM_HEADER.fullmatch(name))


def may_bring_hip(name: str) -> bool:
    """For a header that was not found: whether HIP, or a vector, can arrive through it."""
    return not _WITHOUT_HIP.fullmatch(name)


def why_missing(name: str) -> str:
    """The same for all headers of one library, so that it is named once."""
    library, slash, _ = name.lstrip("./").partition("/")
    what = f"the headers in {library}/ were" if slash else f"{library} was"
    return f"{what} not found; pass the folder with -I, or the build with -p"
