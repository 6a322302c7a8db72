"""Builds programs against the headers and runs them, under the sanitizers."""

import platform
from pathlib import Path

import pytest

from tests import toolchain

PROGRAMS = Path(__file__).with_name("programs")
SANITIZERS = ("-fsanitize=undefined,address,float-cast-overflow", "-fno-sanitize-recover=all")


def output_of(program, compiler, generated, folder, *flags):
    command = [*toolchain.host_cxx(None, compiler), "-std=c++14", *toolchain.STRICT, f"-I{generated}", *flags]
    toolchain.run([*command, PROGRAMS / program, "-o", folder / "program"])
    return toolchain.run([folder / "program"])


@pytest.mark.parametrize("program", ["fp16.cpp", "legacy.cpp", "bytes.cpp", "values.cpp"])
def test_program_passes_under_the_sanitizers(generated, tmp_path, host_compiler, program):
    assert output_of(program, host_compiler, generated, tmp_path, *SANITIZERS) == "ok\n"


@pytest.mark.parametrize("flags", ["-O3 -march=native", "-O3 -ffast-math", "-O2 -ffinite-math-only -march=native"])
def test_values_pass_when_optimised(generated, tmp_path, host_compiler, flags):
    assert output_of("values.cpp", host_compiler, generated, tmp_path, *flags.split()) == "ok\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="F16C is an x86 extension")
def test_f16c_gives_the_same_bits(generated, tmp_path, host_compiler):
    flags = ("-O2", "-mf16c", "-mfma", "-ffp-contract=fast")
    assert output_of("fp16.cpp", host_compiler, generated, tmp_path, *flags) == "ok\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="F16C is an x86 extension")
@pytest.mark.parametrize(("flags", "uses_f16c"), [([], True), (["-DHIPCOMPAT_FP16_PORTABLE"], False)])
def test_the_portable_macro_turns_f16c_off(generated, host_compiler, flags, uses_f16c):
    source = '#include "hipcompat_fp16.h"\nfloat f(float x) { return half2float(hipcompat::float2half(x)); }'
    command = [*toolchain.host_cxx(None, host_compiler), "-O2", "-mf16c", *flags, f"-I{generated}"]
    assembly = toolchain.run([*command, "-S", "-o", "-", "-"], input=source)
    assert ("vcvtps2ph" in assembly, "vcvtph2ps" in assembly) == (uses_f16c, uses_f16c)


@pytest.mark.parametrize("target", ["aarch64", "aarch64_be"])
def test_byte_order_does_not_change_a_meaning(generated, target):
    """The optimiser works the answer out, so that no such machine is needed."""
    source = """
    #include "hipcompat_endian.h"
    #include "hipcompat_fp16_legacy.h"
    using hipcompat::load_be, hipcompat::load_le;
    bool right() {
      const unsigned char bytes[] = {1, 2, 3, 4};
      unsigned char big[2], little[2];
      hipcompat::store_be<uint16_t>(big, 0x0102);
      hipcompat::store_le<uint16_t>(little, 0x0102);
      return load_be<int>(bytes) == 0x01020304 && load_le<int>(bytes) == 0x04030201 && big[0] == 1 && little[0] == 2 &&
             __hiloint2double(0x3ff00000, 0) == 1 && __double2hiint(1) == 0x3ff00000 &&
             __floats2half2_rn(1, 2).p.x == 0x3c00 && hipcompat::half2(__half2{{1}, {2}}).bits == 0x00020001;
    }"""
    command = [*toolchain.host_cxx(), f"--target={target}", "-ffreestanding", "-O2", f"-I{generated}"]
    assert "ret i1 true" in toolchain.run([*command, "-S", "-emit-llvm", "-o", "-", "-"], input=source)
