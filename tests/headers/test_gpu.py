"""Runs the float headers on a real NVIDIA GPU of sm_90 or later. Without one it skips, in CI too."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from hipcompat.headers.generate import generate
from hipcompat.prefix import Prefix
from hipcompat.verification.checks import driver, entry
from tests import toolchain
from tests.headers import conformance, instructions
from tests.headers.signatures import signatures
from tests.skips import NO_GPU

PROGRAMS = Path(__file__).with_name("programs")
FAST = "--use_fast_math"
# The driver compiles the older architectures' code for the GPU at hand.
PATHS = ("-arch=native", "-arch=compute_80", "-arch=compute_75", "-arch=native -DHIPCOMPAT_FP16_PORTABLE")
BUILDS = [f"{path} {flags}".strip() for path in PATHS for flags in ("", FAST)]
# Reads a check's number, a count and that many rows of three words. Writes a word for each row.
MAIN = """
#include <cstdio>
#include <vector>
__global__ void run(verify_word number, verify_word count, const verify_word* rows, verify_word* out) {
  const verify_word row = blockIdx.x * blockDim.x + threadIdx.x, *const in = rows + 3 * row;
  if (row < count) switch (number) { %s }
}
int main() {
  for (verify_word head[2], *memory; fread(head, 8, 2, stdin) == 2;) {
    std::vector<verify_word> words(3 * head[1]);
    if (fread(words.data(), 24, head[1], stdin) != head[1] || cudaMalloc(&memory, 32 * head[1])) return 1;
    cudaMemcpy(memory, words.data(), 24 * head[1], cudaMemcpyHostToDevice);
    run<<<head[1] / 128 + 1, 128>>>(head[0], head[1], memory, memory + 3 * head[1]);
    if (cudaMemcpy(words.data(), memory + 3 * head[1], 8 * head[1], cudaMemcpyDeviceToHost)) return 1;
    fwrite(words.data(), 8, head[1], stdout);
    cudaFree(memory);
  }
}
"""


@pytest.fixture(autouse=True)
def gpu():
    if not (shutil.which("nvidia-smi") and toolchain.attempt(["nvidia-smi", "-L"]).stdout.startswith("GPU")):
        pytest.skip(NO_GPU)


def build(source, folder, include, flags):
    program = folder / "".join(filter(str.isalnum, flags))
    nvcc = [toolchain.program("nvcc"), "-std=c++17", "-O3", "--extended-lambda", *flags.split()]
    toolchain.run([*nvcc, f"-I{include}", source, "-o", program])
    return program


def build_all(source, folder, include):
    with ThreadPoolExecutor() as pool:
        return dict(zip(BUILDS, pool.map(lambda flags: build(source, folder, include, flags), BUILDS), strict=True))


def complaints(cases, programs, folder):
    with (folder / "inputs").open("wb") as inputs:
        for number, case in enumerate(cases):
            inputs.write(np.uint64([number, len(case.expected)]).tobytes())
            inputs.write(np.stack((case.arguments * 3)[:3], axis=-1).tobytes())
    ends = np.cumsum([len(case.expected) for case in cases])
    print(f"{len(cases)} checks on {ends[-1]:,} inputs, in {len(programs)} builds")
    found = {}
    for name, program in programs.items():
        toolchain.run(["sh", "-c", '"$0" < inputs > results', program], cwd=folder)
        results = np.split(np.fromfile(folder / "results", np.uint64), ends[:-1])
        found[name] = list(filter(None, map(conformance.Case.complaint, cases, results)))
    return found


def test_every_path_agrees_with_the_reference(generated, tmp_path):
    cases = conformance.cases(200_000)
    calls = [", ".join(f"in[{index}]" for index in range(len(case.arguments))) for case in cases]
    switch = "\n".join(f"case {n}: out[row] = {entry(n)}({call}); break;" for n, call in enumerate(calls))
    checks = driver(conformance.prelude(), list(enumerate(case.check for case in cases)))
    (tmp_path / "checks.cu").write_text(f"#define VERIFY_QUALIFIER __device__\n{checks}{MAIN % switch}")
    programs = build_all(tmp_path / "checks.cu", tmp_path, generated)
    assert complaints(cases, programs, tmp_path) == {flags: [] for flags in BUILDS}


def test_the_model_of_each_instruction_agrees_with_the_gpu(generated, tmp_path):
    cases = instructions.cases(generated)
    switch = "\n".join(f"case {n}: {{ {case.check.setup} }} break;" for n, case in enumerate(cases))
    (tmp_path / "models.cu").write_text(f"typedef unsigned long long verify_word;{MAIN % switch}")
    program = build(tmp_path / "models.cu", tmp_path, generated, PATHS[0])
    assert len(cases) > 80 and complaints(cases, {"models": program}, tmp_path) == {"models": []}


def test_atomic_add_loses_no_update(generated, tmp_path):
    programs = build_all(PROGRAMS / "atomics.cu", tmp_path, generated)
    assert {flags: toolchain.run([program]) for flags, program in programs.items()} == dict.fromkeys(BUILDS, "ok\n")


@pytest.mark.parametrize("flags", ["", FAST])
def test_both_paths_agree_with_cudas_intrinsics(tmp_path, flags):
    for prefix in ("native", "portable"):
        generate(tmp_path, ["fp8"], prefix=Prefix(prefix))
    printed = toolchain.run([build(PROGRAMS / "against_cuda.cu", tmp_path, tmp_path, f"-arch=native {flags}")])
    sweeps = [(format, name, *map(int, counts)) for format, name, *counts in map(str.split, printed.splitlines())]
    differing = [sweep for sweep in sweeps if sweep[2:] != (2**32, 0, 0)]
    print(f"{len(sweeps)} sweeps, of which these differ:", *differing, sep="\n")

    assert {sweep[:2] for sweep in differing} == {("fp16", "control")}
    assert all(native == portable for *_, native, portable in differing)
    for header in "fp16", "bf16":
        assert {(header, each.name) for each in signatures(header)} - {sweep[:2] for sweep in sweeps} == {
            (header, "atomic_add")
        }
