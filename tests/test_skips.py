"""What a test run says and does when tests skip, and what tests/get-sdks does when it cannot fetch a set."""

import os
import sys

import pytest

from tests.files import write_files
from tests.toolchain import ROOT, attempt

HEAD = "import pytest\nfrom tests import skips, toolchain\n"
WAYS_TO_SKIP = {
    "def test(): toolchain.headers('6.2')": "no 6.2 headers (run tests/get-sdks)",
    "def test(): toolchain.program('clang++-19')": "no clang++-19 (apt-get install clang-19 libclang-rt-19-dev)",
    "@pytest.mark.skipif(True, reason='another processor')\ndef test(): pass": "another processor",
    "pytest.importorskip('absent', reason='no such module')": "no such module",
}


def run(folder, test, ci, *options):
    write_files(folder, {"test_one.py": HEAD + test, "test_other.py": "def test(): pass"})
    bare = os.environ | {"CI": ci, "PATH": "", "HIP_SDKS": str(folder), "PYTHONPATH": str(ROOT)}
    done = attempt([sys.executable, "-m", "pytest", "-p", "tests.skips", *options], cwd=folder, env=bare)
    return done.returncode, done.stdout.splitlines()[-1]


@pytest.mark.parametrize(("test", "reason"), WAYS_TO_SKIP.items(), ids=WAYS_TO_SKIP.values())
def test_a_skip_is_told_last_and_fails_ci(tmp_path, test, reason):
    assert run(tmp_path, test, "") == (0, f"Skipped 1: {reason}.")
    assert run(tmp_path, test, "true", "-n1") == (1, f"Skipped 1: {reason}. CI may skip only the GPU check.")


def test_ci_needs_no_gpu(tmp_path):
    assert run(tmp_path, "def test(): pytest.skip(skips.NO_GPU)", "true") == (0, "Skipped 1: no NVIDIA GPU.")


def test_each_set_is_fetched_apart(tmp_path):
    python = '#!/bin/sh\ncase "$*" in *3.5.1*) exit 1;; *zipfile*) mkdir -p triton/backends/amd/include/hip;; esac\n'
    write_files(tmp_path / "bin", {"apt-get": "#!/bin/sh\nexit 1\n", "python3": python})
    for stand_in in (tmp_path / "bin").iterdir():
        stand_in.chmod(0o755)
    variables = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "HIP_SDKS": str(tmp_path / "sdks")}
    done = attempt([ROOT / "tests/get-sdks"], env=os.environ | variables)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "Could not fetch: 5.2 6.2 rocm-5.3")
    assert os.listdir(tmp_path / "sdks") == ["7.1"]
