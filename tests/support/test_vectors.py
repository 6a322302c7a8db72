"""The access macro and splat mean on every HIP what `.data` and `V(s)` meant on HIP 6."""

import pytest

from tests import toolchain
from tests.model import parsing
from tests.toolchain import STRICT, run

PROGRAMS = toolchain.ROOT / "fixtures/support"

pytestmark = pytest.mark.parametrize("source", [PROGRAMS / "access.cpp", PROGRAMS / "splat.cpp"], ids=lambda p: p.stem)


def output(command, folder):
    run([*command, "-o", folder / "program"])
    return run([folder / "program"])


def test_expectations_are_those_of_hip_6(source, host_compiler, tmp_path):
    assert output([*toolchain.host_cxx("6.2", host_compiler), "-O2", "-DORIGINAL", source], tmp_path) == "done\n"


def test_optimised(source, hip_version, host_compiler, support, tmp_path):
    assert (
        output([*toolchain.host_cxx(hip_version, host_compiler), *STRICT, "-O2", support, source], tmp_path) == "done\n"
    )


def test_no_lifetime_ends_early(source, host_compiler, support, tmp_path):
    flags = ["-std=c++14", *STRICT, "-fsanitize=address", support]
    assert output([*toolchain.host_cxx("7.1", host_compiler), *flags, source], tmp_path) == "done\n"


@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_other_standards(source, standard, host_compiler, support):
    run([*toolchain.host_cxx("7.1", host_compiler), f"-std={standard}", *STRICT, "-fsyntax-only", support, source])


@pytest.mark.parametrize("arch", ["gfx90a", "gfx942", "gfx1100"])
def test_device_code_needs_no_scratch(source, arch, support):
    assert "; ScratchSize: 0\n" in run([*toolchain.hip_assembly("7.1", arch), *STRICT, support, source])


@pytest.mark.parametrize("version", ["5.2", "6.2"])
def test_device_code_is_unchanged_on_old_hip(source, version, support):
    original = toolchain.instructions(run([*toolchain.hip_assembly(version), "-DORIGINAL", source]))
    assert "s_endpgm" in original
    assert toolchain.instructions(run([*toolchain.hip_assembly(version), *STRICT, support, source])) == original


@pytest.mark.parametrize("face", parsing.FACES)
def test_parses_against_the_model(source, face, support):
    parsing.need_cxx_library()
    assert parsing.errors(source.read_text(), [*parsing.HOST, *parsing.FACES[face], support]) == []
