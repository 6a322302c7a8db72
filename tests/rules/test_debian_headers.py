"""Real code from before all of the changes, Debian's rocRAND and rocPRIM 5.3, after one `--fix` with every rule."""

import json
import re
import shutil
import sys

import pytest

from tests import toolchain

PROGRAM = """
#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>
#include <rocrand/rocrand.hpp>
#include <rocrand/rocrand_kernel.h>

__global__ void draw(unsigned* out) {
    rocrand_state_philox4x32_10 state;
    rocrand_init(1, 2, 3, &state);
    *out = rocrand(&state);
}
void run(void* scratch, size_t size, int* in, int* out) {
    rocprim::reduce(scratch, size, in, out, 100);
    rocprim::inclusive_scan(scratch, size, in, out, 100);
}
"""
# What an author who builds for gfx90a alone might write at a finding that has no fix.
BY_HAND = {b"warpSize": b"64", b"__AMDGCN_WAVEFRONT_SIZE": b"HIPCOMPAT_TEST_LANES", b"gcnArch": b"major"}


def errors(headers, version):
    flags = ["-w", "-ferror-limit=0", "-DHIPCOMPAT_TEST_LANES=64", f"-I{headers}"]
    # A device pass parses the host code as well, and a failed one would keep the host pass from running.
    passes = [
        [*toolchain.hip_syntax(version), side, *flags, "-"] for side in ("--cuda-device-only", "--cuda-host-only")
    ]
    printed = "".join(toolchain.attempt(command, input=PROGRAM).stderr for command in passes)
    return set(re.findall(r"([\w.<>]+):\d+:\d+: (?:fatal )?error: (.*)", printed))


@pytest.fixture(scope="module")
def original():
    return toolchain.headers("rocm-5.3")


def settle_by_hand(folder, findings):
    for finding in sorted(findings, key=lambda finding: -finding["column"]):
        path, column = folder / finding["path"], finding["column"] - 1
        lines = path.read_bytes().split(b"\n")
        line = lines[finding["line"] - 1]
        word = re.match(rb"\w+", line[column:])[0]
        lines[finding["line"] - 1] = line[:column] + BY_HAND[word] + line[column + len(word) :]
        path.write_bytes(b"\n".join(lines))


def test_every_error_on_hip_7_is_fixed_or_reported(original, tmp_path):
    """Once the reported places are settled too, only the errors remain that this compiler gives on HIP 5.2."""
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    done = toolchain.attempt([sys.executable, "-m", "hipcompat", "check", "--fix", "--format", "json"], cwd=tmp_path)
    report = json.loads(done.stdout)
    assert report["errors"] == []
    assert {(finding["rule"], finding["fix"]) for finding in report["findings"]} == {
        ("wave-size", None),
        ("gcn-arch", None),
    }
    settle_by_hand(tmp_path, report["findings"])

    not_from_hip = errors(original, "5.2")
    assert len(not_from_hip) < 5
    before = " ".join(message for _, message in errors(original, "7.1") - not_from_hip)
    assert all(cause in before for cause in ("chrono", "memset", "gcnArch", "constant expression", "'data'"))
    assert errors(tmp_path, "7.1") <= not_from_hip
