"""Real code, ported by the real command, is as fast as it was: Debian's rocRAND 5.3 headers."""

import re
import shutil
import sys

import pytest

from tests import toolchain
from tests.toolchain import instructions, run

KERNEL = toolchain.ROOT / "fixtures/support/philox.hip"

pytestmark = pytest.mark.parametrize("arch", ["gfx90a", "gfx1100"])


@pytest.fixture(scope="module")
def original():
    return toolchain.headers("rocm-5.3")


@pytest.fixture(scope="module")
def ported(original, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ported")
    shutil.copytree(original / "rocrand", folder / "rocrand")
    run([sys.executable, "-m", "hipcompat", "check", "--select", "vec-data", "--fix", "."], cwd=folder)
    return folder


def assembly(headers, version, arch):
    # rocRAND 5.3 looks for the platform under its old name, which is another rule's business.
    return run([*toolchain.hip_assembly(version, arch), "-D__HIP_PLATFORM_HCC__", f"-I{headers}", KERNEL])


def test_same_machine_code_on_hip_6(original, ported, arch):
    before = instructions(assembly(original, "6.2", arch))
    assert len(before) > 100
    assert instructions(assembly(ported, "6.2", arch)) == before


def test_stays_in_registers_on_hip_7(original, ported, arch):
    after = assembly(ported, "7.1", arch)
    assert re.findall(r"\.amdhsa_(?:private|group)_segment_fixed_size (\d+)", after) == ["0", "0"]
    assert len(instructions(after)) <= 1.02 * len(instructions(assembly(original, "6.2", arch)))
