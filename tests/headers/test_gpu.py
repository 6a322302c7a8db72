"""Runs the fp16 header on a real NVIDIA GPU. Without one it skips, in CI too."""

import shutil
from pathlib import Path

import pytest

from hipcompat.headers.generate import generate
from hipcompat.prefix import Prefix
from tests import toolchain
from tests.headers.signatures import fp16_signatures
from tests.skips import NO_GPU

SOURCE = Path(__file__).with_name("programs") / "against_cuda.cu"


def test_both_paths_agree_with_cudas_intrinsics(tmp_path):
    if not (shutil.which("nvidia-smi") and toolchain.attempt(["nvidia-smi", "-L"]).stdout.startswith("GPU")):
        pytest.skip(NO_GPU)
    for prefix in ("native", "portable"):
        generate(tmp_path, ["fp16"], prefix=Prefix(prefix))
    nvcc = [toolchain.program("nvcc"), "-std=c++17", "-O3", "-arch=native", "--extended-lambda"]
    toolchain.run([*nvcc, f"-I{tmp_path}", SOURCE, "-o", tmp_path / "sweep"])

    printed = toolchain.run([tmp_path / "sweep"])
    print(printed)
    *sweeps, control = [(name, *map(int, counts)) for name, *counts in map(str.split, printed.splitlines())]

    assert [sweep for sweep in sweeps if sweep[1:] != (2**32, 0, 0)] == []
    assert {signature.name for signature in fp16_signatures()} <= {name for name, *_ in sweeps}
    assert control[2] == control[3] > 0
