"""The same bits under any compiler, flags and floating-point environment, and between files that differ in them."""

import platform
import re

import pytest

from hipcompat.verification.checks import driver
from hipcompat.verification.runners import Compiled, main_function
from tests import toolchain
from tests.headers import conformance

CLANG, GCC = toolchain.CLANG, toolchain.GCC
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="F16C is an x86 extension")
UBSAN = "-fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"
# What another library in the program may have done before main.
ENVIRONMENT = """
#include <fenv.h>
#include <xmmintrin.h>
#if defined(ROUNDING)
static const int rounding = fesetround(ROUNDING);
#endif
#if defined(FLUSH)
static const int flush = (_mm_setcsr(_mm_getcsr() | 0x8040), 0);
#endif
"""
BUILDS = [
    (GCC, f"-std=c++14 -O0 {UBSAN} -DROUNDING=FE_UPWARD"),
    (GCC, "-std=c++17 -O2 -DROUNDING=FE_DOWNWARD -DFLUSH"),
    (GCC, "-std=c++20 -Ofast -mf16c -mfma -mrecip"),
    (GCC, "-std=c++17 -Os -funsafe-math-optimizations -DROUNDING=FE_TOWARDZERO"),
    (CLANG, f"-std=c++20 -O1 {UBSAN} -fno-honor-nans -mf16c"),
    (CLANG, "-std=c++14 -O2 -ffast-math -mrecip"),
    (CLANG, "-std=c++17 -O3 -mf16c -mfma -ffp-contract=fast -DROUNDING=FE_DOWNWARD"),
    (CLANG, "-std=c++17 -O2 -ffast-math -fno-finite-math-only -mf16c"),
]


def complaints(generated, folder, command, size=20_000):
    cases = conformance.cases(size)
    checks = list(enumerate(case.check for case in cases))
    source = ENVIRONMENT + driver(conformance.prelude(), checks) + main_function(checks)
    toolchain.run([*command, f"-I{generated}", "-", "-o", folder / "program"], input=source)
    results = (Compiled(folder / "program", number, False).run(case.arguments) for number, case in enumerate(cases))
    return [complaint for case, done in zip(cases, results, strict=True) if (complaint := case.complaint(done))]


@on_x86
def test_every_function_agrees_with_the_reference(generated, tmp_path):
    """One test, since the reference's results take as long as a build."""
    found = {
        f"{compiler} {flags}": complaints(
            generated, tmp_path, [*toolchain.host_cxx(None, compiler), *toolchain.STRICT, *flags.split()]
        )
        for compiler, flags in BUILDS
    }
    assert found == {build: [] for build in found}


@on_x86
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_file_built_with_f16c_shares_no_code_with_the_linker(generated, tmp_path, host_compiler, level):
    source = """
    #include "hipcompat_fp8.h"
    #include "hipcompat_fp16_legacy.h"
    namespace ours = hipcompat;
    ours::half (*chosen)(float) = ours::float2half;
    __half (*legacy)(__half, __half) = __hadd;
    float use(ours::half a, __half b) {
      a += ours::half(1.5) * b;
      return static_cast<float>(ours::fp8_cast<ours::fp8_e4m3>(hsqrt(a))) + static_cast<float>(ours::bfloat16(2.0f));
    }"""
    command = [*toolchain.host_cxx(None, host_compiler), level, "-mf16c", f"-I{generated}", "-c", "-"]
    toolchain.run([*command, "-o", tmp_path / "with.o"], input=source)
    symbols = toolchain.run([toolchain.program("nm"), "--demangle", tmp_path / "with.o"])
    assert re.findall(r" [TW] (.*)", symbols) == ["use(hipcompat::half, __half)"]


def test_what_only_directed_rounding_brings_about(generated, tmp_path, host_compiler):
    """A product that overflows to the largest float, and a root that is rounded up onto a tie."""
    source = """
    #include <fenv.h>
    #include <stdio.h>
    #include "hipcompat_bf16.h"
    using namespace hipcompat;
    volatile unsigned short in[] = {0x609e, 0x7750, 0xfe8d, 0x0bff};
    int main() {
      fesetround(FE_TOWARDZERO);
      printf("%x ", hfma(ushort_as_bfloat16(in[0]), ushort_as_bfloat16(in[1]), ushort_as_bfloat16(in[2])).bits);
      fesetround(FE_UPWARD);
      printf("%x", hsqrt(ushort_as_half(in[3])).bits);
    }"""
    command = [*toolchain.host_cxx(None, host_compiler), "-O2", f"-I{generated}", "-", "-o", tmp_path / "program"]
    toolchain.run(command, input=source)
    assert toolchain.run([tmp_path / "program"]) == "7f80 23ff"
