"""The name that generated macros, namespaces and files carry."""

import re
from dataclasses import dataclass

from hipcompat.errors import HipcompatError

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class co_await
    co_return co_yield compl concept const const_cast consteval constexpr constinit continue contract_assert decltype
    default delete do double dynamic_cast else enum explicit export extern false float for friend goto if import inline
    int long module mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public
    register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch
    template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile
    wchar_t while xor xor_eq
"""
# A namespace cannot share its name with a macro, or with a global type or function. These reach any file that includes
# hip_runtime.h; the rest of the C library is left to the compiler.
_GLOBAL_NAMES = """
    main std posix linux unix i386 errno stdin stdout stderr half half2 dim3 texture abort abs clock div exit exp free
    gamma index link log malloc max memcpy min norm pow rand random read remove round select signal sin cos tan sqrt
    sync system time write
"""
_TYPE_NAMES = r"u?(char|short|int|long|longlong)[1-4]?|(float|double)[1-4]|\w+_t"
_PLATFORMS = ("hip", "amd_hip", "cuda", "arm")


@dataclass(frozen=True)
class Prefix:
    name: str = "hipcompat"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", self.name):
            raise HipcompatError(
                f"bad prefix {self.name!r}: start with a letter, then use letters, digits and single underscores"
            )
        if self.namespace in _KEYWORDS.split():
            reason = "it is a C++ keyword"
        elif self.namespace in _GLOBAL_NAMES.split() or re.fullmatch(_TYPE_NAMES, self.namespace):
            reason = "C++, its library or HIP already uses that name"
        elif self.namespace in _PLATFORMS:
            reason = f"its headers would hide the platform's own, such as {self.namespace}_fp16.h"
        else:
            return
        raise HipcompatError(f"bad prefix {self.name!r}: {reason}")

    @property
    def macro(self) -> str:
        return self.name.upper()

    @property
    def namespace(self) -> str:
        return self.name.lower()

    def file_name(self, header: str) -> str:
        return f"{self.namespace}_{header}.h"
