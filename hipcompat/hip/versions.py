"""HIP's versions, and the macros by which code tells them apart."""

import re
from typing import NamedTuple

from hipcompat.errors import HipcompatError


class Version(NamedTuple):
    """A version of HIP, which is not always that of the ROCm that ships it."""

    major: int
    minor: int = 0

    @classmethod
    def parse(cls, text: str) -> "Version":
        found = re.fullmatch(r"([0-9]+)(?:\.([0-9]+)(?:\.[0-9]+)?)?", text)
        if not found:
            raise HipcompatError(f"bad HIP version {text!r}: write it as 6.2")
        return cls(int(found[1]), int(found[2] or 0))

    @classmethod
    def parse_upper(cls, text: str) -> "Version":
        """As an upper bound, a bare 6 takes in every 6.x."""
        version = cls.parse(text)
        return version if "." in text else cls(version.major, 99)

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


VERSIONS = (
    *(Version(major, minor) for major, minors in ((5, 8), (6, 6), (7, 32), (8, 1)) for minor in range(minors)),
    Version(99, 99),
)
"""Every release, then stand-ins for those to come."""

# The versions that code is parsed as.
HIP_5, HIP_6, HIP_7 = Version(5, 7), Version(6, 2), Version(7, 1)


def hip_macros(version: Version) -> dict[bytes, int]:
    major, minor = version
    number = major * 10_000_000 + minor * 100_000 + 25_000
    return {b"HIP_VERSION_MAJOR": major, b"HIP_VERSION_MINOR": minor, b"HIP_VERSION": number}


def rocm_macros(version: Version) -> dict[bytes, int]:
    """HIP does not define these. rocm_version.h does, or a build such as PyTorch's."""
    major, minor = (10, version.minor - 15) if Version(7, 15) <= version < Version(8) else version
    return {
        b"ROCM_VERSION_MAJOR": major,
        b"ROCM_VERSION_MINOR": minor,
        b"ROCM_VERSION": major * 10_000 + minor * 100,
        b"TORCH_HIP_VERSION": version.major * 100 + version.minor,
    }


def _majors(oldest: int, *steps: Version) -> dict[Version, int]:
    return {version: oldest + step for step, version in enumerate((Version(5), *steps))}


LIBRARY_MAJORS = {
    "hipblasVersionMajor": _majors(0, Version(5, 6), Version(6), Version(7)),
    "ROCBLAS_VERSION_MAJOR": _majors(2, Version(5, 6), Version(6), Version(7)),
    "HIPBLASLT_VERSION_MAJOR": _majors(0, Version(7)),
    **dict.fromkeys(
        "hipsparseVersionMajor ROCPRIM_VERSION_MAJOR HIPCUB_VERSION_MAJOR ROCTHRUST_VERSION_MAJOR".split(),
        _majors(2, Version(6), Version(7)),
    ),
}
"""The macro for a library's major version, and its value from each version of HIP on."""


def library_major(macro: str, version: Version) -> int:
    return max(major for first, major in LIBRARY_MAJORS[macro].items() if first <= version)
