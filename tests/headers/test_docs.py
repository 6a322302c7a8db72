"""The examples in docs/headers.md work as they are written."""

import os
import re
import sysconfig

from hipcompat.headers.chips import load_chips
from tests import toolchain

PAGE = (toolchain.ROOT / "docs/headers.md").read_text(encoding="utf-8")


def example(language, containing):
    (block,) = (block for block in re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL) if containing in block)
    return block


def test_cmake_generates_the_headers_and_a_second_build_compiles_nothing(tmp_path):
    project = tmp_path / "a project"
    project.mkdir()
    preamble = "cmake_minimum_required(VERSION 3.18)\nproject(app CXX)\nadd_executable(app main.cpp)\n"
    (project / "CMakeLists.txt").write_text(preamble + example("cmake", "generate"))
    (project / "main.cpp").write_text('#include "acme_fp16.h"\nint main() { return acme::float2half(1).bits >> 8; }\n')
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    options = {"cwd": project, "env": os.environ | {"PATH": path, "CXX": toolchain.program(toolchain.GCC)}}
    cmake = toolchain.program("cmake")

    toolchain.run([cmake, "-B", "build"], **options)
    assert "Building CXX" in toolchain.run([cmake, "--build", "build"], **options)
    assert toolchain.attempt([project / "build/app"]).returncode == 0x3C
    assert "Building CXX" not in toolchain.run([cmake, "--build", "build"], **options)


def test_the_hip_examples_compile(generated, hip_version):
    source = example("cpp", "__global__") + example("cpp", "hipDeviceGetPCIBusId")
    toolchain.run([*toolchain.hip_syntax(hip_version), *toolchain.STRICT, f"-I{generated}", "-"], input=source)


def test_the_chip_table_example_is_read(tmp_path):
    (tmp_path / "chips.csv").write_text(example("csv", "id"))
    assert load_chips(tmp_path / "chips.csv")[-1].name == "Example 100"
