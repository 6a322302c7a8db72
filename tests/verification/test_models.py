"""The models of instructions against what they stand for. NVIDIA's are in tests/headers/test_gpu.py."""

import platform
import re
import subprocess

import numpy as np
import pytest

from hipcompat.verification import inputs
from hipcompat.verification.checks import driver, entry
from hipcompat.verification.discover import find_headers, suite_of
from hipcompat.verification.hardware import Processor
from hipcompat.verification.hardware.builtins import BUILTINS
from hipcompat.verification.prepare import builds_of, interpret
from hipcompat.verification.suites.floats import FLOAT
from hipcompat.verification.suites.fp16 import HALF
from hipcompat.verification.suites.paths import GFX942
from tests import toolchain

# For each float that it reads: the half in each of the four modes, and its low 16 bits widened.
F16C = """
#include <immintrin.h>
#include <stdio.h>
int main() {
  for (union { float real; unsigned short low; } in; fread(&in, 4, 1, stdin) == 1;) {
    const float x = in.real;
    const struct { unsigned short narrow[4]; float wide; } out = {
        {_cvtss_sh(x, 0), _cvtss_sh(x, 1), _cvtss_sh(x, 2), _cvtss_sh(x, 3)}, _cvtsh_ss(in.low)};
    fwrite(&out, sizeof out, 1, stdout);
  }
}
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="F16C is an x86 extension")
def test_f16cs_models_agree_with_this_processor(tmp_path):
    toolchain.run([*toolchain.host_cxx(None, toolchain.GCC), "-O1", "-mf16c", "-", "-o", tmp_path / "f16c"], input=F16C)
    floats = np.concatenate(
        [np.arange(1 << 16, dtype=np.uint32).view(np.float32), *inputs.sample([FLOAT], HALF.format)]
    )
    printed = subprocess.run([tmp_path / "f16c"], input=floats.tobytes(), capture_output=True, check=True).stdout
    theirs = np.frombuffer(printed, [("narrow", "u2", 4), ("wide", "u4")])
    with np.errstate(all="ignore"):
        [wide] = BUILTINS["__builtin_ia32_vcvtph2ps"](Processor(), [floats.view(np.uint32).astype(np.uint16)])
        assert len(FLOAT.differences(FLOAT.to_bits(wide), theirs["wide"].astype(np.uint64))) == 0
        for mode in range(4):
            ours = BUILTINS["__builtin_ia32_vcvtps2ph"](Processor(), [floats], np.int32(mode))[0].view(np.uint16)
            assert len(HALF.differences(ours, theirs["narrow"][:, mode])) == 0


@pytest.mark.parametrize("name", ["fp16", "bf16"])
def test_amds_models_agree_with_clang_wherever_it_folds(generated, name):
    [header] = (each for each in find_headers(generated, None) if each.name == name)
    suite, random = suite_of(header), np.random.default_rng(0)
    chosen = [(n, check) for n, check in enumerate(suite.checks) if GFX942 in check.configurations and not check.setup]
    [build] = (each for each in builds_of(header, suite.prelude, chosen) if GFX942 in each.configurations)
    programs, calls, source = interpret(build).runners, [], driver(suite.prelude, chosen)
    for number, check in chosen:
        columns = [kind.to_bits(each) for kind, each in zip(check.parameters, check.sample(), strict=True)]
        for row in random.integers(0, len(columns[0]), 12):
            arguments = [column[[row]] for column in columns]
            listed = ", ".join(f"{word[0]}ull" for word in arguments)
            source += f'\nextern "C" verify_word folded{len(calls)}() {{ return {entry(number)}({listed}); }}'
            calls.append((check, programs[number, GFX942].results(arguments)[0]))
    command = [toolchain.program(toolchain.CLANG), *GFX942.flags, "-w", "-include", header.path, "-S", "-emit-llvm"]
    code = toolchain.run([*command, "-x", "c++", "-", "-o", "-"], input=source)
    folded = re.findall(r"@folded(\d+)\(\)[^\n]*\n  ret i64 (-?\d+)", code)
    assert len(folded) > 0.8 * len(calls)
    print(f"{len(folded)} of {len(calls)} calls folded")
    pairs = ((*calls[int(index)], np.uint64([int(word) % 2**64])) for index, word in folded)
    assert [check.case for check, ours, theirs in pairs if len(check.result.differences(ours, theirs))] == []
