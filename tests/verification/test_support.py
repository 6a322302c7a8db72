"""Faults in the support header's macros fail on the versions and targets that they touch, and only there."""

import re

import pytest

from hipcompat.verification.discover import find_headers, suite_of
from hipcompat.verification.verify import verify

HIP_7 = {"HIP 7.0", "HIP 7.0 as GCC"}
EVERY_HIP = {"HIP 5.5", "HIP 6.0", *HIP_7}
V2 = "hipBLAS {} with HIPBLAS_V2".format
HIPBLAS_3 = {V2(2), "hipBLAS 3", V2(3), "hipBLAS 4", V2(4)}


@pytest.mark.parametrize(
    ("macro", "old", "new", "places"),
    [
        ("MEMORY_TYPE", "MINOR < 5", "MINOR != 5", {f"HIP 5.{minor}" for minor in (6, 7, 8, 10, 20)}),
        ("MEMORY_TYPE", "MAJOR < 5 ||", "MAJOR < 5 || HIP_VERSION_MINOR == 9 ||", {"HIP 7.9"}),
        ("RENAMED", ">= 601", "> 601", {"HIP 6.1"}),
        ("RENAMED", "BEFORE_ROCBLAS_4_3 ~, ~", "BEFORE_ROCBLAS_4_3 ~", {"rocBLAS 3"}),
        ("TWICE", "BEFORE_ROCBLAS_4_ROCBLAS_VERSION_MAJOR ~", "BEFORE_ROCBLAS_4_5 ~", {"rocBLAS 5", "no library"}),
        ("DROPPED", "FIRST(first, second) first", "FIRST(first, second) second", {"rocBLAS 4", "hipBLAS 2"}),
        ("BLAS_R_32F", "#ifndef HIPBLAS_V2", "#if 1", {V2(2)}),
        ("BLAS_R_16B", "HIP_R_16BF", "HIP_R_16F", HIPBLAS_3),
        ("BLAS_COMPUTE", "== HIP_C_64F", "== HIP_C_32F", HIPBLAS_3),
        ("BLAS_COMPUTE", "((type) == HIP_R_16F", "(type == HIP_R_16F", HIPBLAS_3),
        ("SPLAT", "spreader_<const Target_> : spreader_<Target_>", "spreader_<const Target_> : spreader_<int>", HIP_7),
        ("SPLAT", "__cplusplus >= 201103L ||", "__cplusplus > 201103L ||", {"C++11's macros"}),
        ("BF16_BITS", "&>(__VA_ARGS__))))", "&>((void(__VA_ARGS__), __VA_ARGS__)))))", EVERY_HIP),
        ("WAVE_SIZE_OR", "_OR(own) own", "_OR(own) 64", {"the host"}),
        ("WAVE_SIZE", "defined(__GFX9__)", "defined(__gfx90a__)", {"gfx900 by its macros", "gfx950 by its macros"}),
        ("WAVE_SIZE", "HIPCOMPAT_WAVE_SIZE_is_no_constant_under_SPIRV_so_use_warpSize()", "64", {"SPIR-V"}),
        ("WAVE_SIZE", "(__SPIRV__) && defined(__HIP_DEVICE_COMPILE__)", "(__SPIRV__)", {"SPIR-V's host pass"}),
    ],
)
def test_a_fault_in_a_macro(edit, macro, old, new, places):
    path = edit("support")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    report = verify(path.parent, only=[f"HIPCOMPAT_{macro}"])
    failing = {result.configuration for result in report.failures}
    is_widespread = macro in ("TWICE", "DROPPED") or "GFX9" in old
    assert failing >= places if is_widespread else failing == places
    assert len(report.failures) < len(report.results)


def test_every_public_macro_has_a_check(generated):
    [header] = (each for each in find_headers(generated, None) if each.name == "support")
    defined = set(re.findall(r"#define (HIPCOMPAT_(?!SUPPORT_)\w+)", header.content.decode()))
    assert len(defined) > 25 and defined - {check.function for check in suite_of(header).checks} == set()
