"""Finds the compilers and real header sets that tests use, and spells their command lines.

Whatever is absent skips the test that asked for it, with a reason that says how to get it.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SDKS = Path(os.environ.get("HIP_SDKS", Path.home() / ".cache/hip-sdks"))
HIP_VERSIONS = ("5.2", "6.2", "7.1")
CLANG = "clang++-19"
GCC = "g++"
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
_HOW_TO_GET = {
    CLANG: "apt-get install clang-19 libclang-rt-19-dev",
    "nvcc": "install it as .ci/run does",
    "setpriv": "apt-get install util-linux",
}


def absent(reason):
    pytest.skip(reason)


def program(name):
    advice = _HOW_TO_GET.get(name) or f"apt-get install {'llvm-19' if name.startswith('llvm-') else name}"
    return shutil.which(name) or absent(f"no {name} ({advice})")


def headers(name):
    """The include folder of a set that tests/get-sdks unpacks: a HIP version, or "rocm-5.3" (rocRAND and rocPRIM)."""
    folder = SDKS / name / "include"
    return folder if folder.is_dir() else absent(f"no {name} headers (run tests/get-sdks)")


def hip_flags(version):
    flags = ["-D__HIP_PLATFORM_AMD__", "-isystem", str(headers(version))]
    if version == "7.1":
        # This set comes without the half and complex headers, and stands for ROCm 7.2, whose compiler has no
        # wavefront macros.
        flags += ["-idirafter", str(headers("6.2")), "-U__AMDGCN_WAVEFRONT_SIZE", "-U__AMDGCN_WAVEFRONT_SIZE__"]
    return flags


def host_cxx(version=None, compiler=CLANG):
    """Compiles the sources that follow as plain C++, against one HIP version's headers or none."""
    return [program(compiler), "-std=c++17", *(hip_flags(version) if version else []), "-x", "c++"]


def c_syntax(version):
    """Checks the sources that follow as C, where a call needs a declaration."""
    return [program(CLANG), "-Werror=implicit-function-declaration", "-fsyntax-only", *hip_flags(version), "-x", "c"]


def hip(version, arch="gfx90a"):
    """Compiles the sources that follow as HIP, with no ROCm device library."""
    no_rocm = ["-nogpulib", "-nogpuinc", "-include", "__clang_hip_runtime_wrapper.h"]
    return [program(CLANG), "-std=c++17", f"--offload-arch={arch}", *no_rocm, *hip_flags(version), "-x", "hip"]


def hip_syntax(version, arch="gfx90a"):
    """Checks both the host pass and the device pass."""
    return [*hip(version, arch), "-fsyntax-only"]


def hip_assembly(version, arch="gfx90a"):
    """Prints the optimised device assembly."""
    return [*hip(version, arch), "--cuda-device-only", "-O3", "-S", "-o", "-"]


def instructions(assembly):
    """The instructions of an AMD GPU assembly listing, without directives, labels, comments and metadata."""
    code = assembly.partition(".amdgpu_metadata")[0]
    statements = (line.partition(";")[0].strip() for line in code.splitlines() if line.startswith("\t"))
    return [statement for statement in statements if statement and not statement.startswith(".")]


def attempt(command, **options):
    """Runs a command to its end, whatever its exit status. Options go to `subprocess.run`."""
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=600, **options)


def run(command, **options):
    """The standard output of a command that must succeed."""
    done = attempt(command, **options)
    assert done.returncode == 0, f"{' '.join(map(str, command))}\nexit {done.returncode}\n{done.stderr[:4000]}"
    return done.stdout
