"""The model of HIP parses cleanly in every mode, and says about types what the real headers say."""

import pytest

from tests import toolchain
from tests.model.parsing import DEVICE, FACES, FRONTEND, HOST, MODEL, errors, need_cxx_library

FACTS = toolchain.ROOT / "fixtures/model/facts.hip"
CXX_ONLY = {"hip_bf16.h", "amd_hip_bf16.h", "hip_fp8.h", "hip_cooperative_groups.h"}
PUBLIC = [
    *(path.relative_to(MODEL) for path in sorted(MODEL.rglob("*.h")) if path.parent.name != "parts"),
    *(path.relative_to(FRONTEND / "builtin") for path in sorted(FRONTEND.glob("builtin/*.h"))),
]
MODES = {"host": HOST, "device": DEVICE, "c++11": [*HOST, "-std=c++11"], "c++20": [*HOST, "-std=c++20"]}


def includes(headers):
    return "".join(f"#include <{header}>\n" for header in headers)


@pytest.mark.parametrize("library", [[], ["-nostdinc"]], ids=["host library", "no library"])
@pytest.mark.parametrize("face", FACES)
class TestEveryHeaderParses:
    @pytest.mark.parametrize("mode", MODES)
    def test_as_hip(self, mode, face, library):
        assert errors(includes(PUBLIC), [*MODES[mode], *FACES[face], *library]) == []

    def test_as_c(self, face, library):
        headers = [header for header in PUBLIC if header.name not in CXX_ONLY]
        assert errors(includes(headers), ["-x", "c", *FACES[face], *library]) == []


@pytest.mark.parametrize("mode", ["host", "device"])
def test_stands_beside_the_standard_library(mode):
    need_cxx_library()
    source = includes(["algorithm", "cmath", "complex", "thread", "math.h", "stdlib.h", "iostream", *PUBLIC])
    source += """
        __global__ void kernel(float* p) { new (p) float(std::sqrt(*p) + std::abs(*p) + isnan(*p)); assert(p); }
        double host(double x) { return std::sqrt(x) + sqrtf(x) + std::isnan(x) + M_PI + __half(x).operator float(); }
    """
    assert errors(source, MODES[mode]) == []


@pytest.mark.parametrize("launch", ["kernel<<<1, 64, 0, 0>>>(1)", "hipLaunchKernelGGL(kernel, 1, 64, 0, 0, 1)"])
def test_a_launch_instantiates_the_kernel(launch):
    source = f"template <class T> __global__ void kernel(T t) {{ t.missing; }}\nvoid host() {{ {launch}; }}"
    [error] = errors(source, HOST)
    assert "member reference base type 'int'" in error


@pytest.mark.parametrize(
    "use", ["hipDeviceProp_t().gcnArch", "hipPointerAttribute_t().memoryType", "int4().data", "char[warpSize]"]
)
def test_only_the_old_face_has_what_hip_removed(use):
    source = f"struct Holder {{ char room[sizeof({use})]; }};"
    assert errors(source, [*HOST, *FACES["6.2"]]) == []
    assert errors(source, [*HOST, *FACES["7.1"]]) != []


@pytest.mark.parametrize("face", FACES)
class TestAgreesWithRealHip:
    def test_facts_hold_in_the_model(self, face):
        need_cxx_library()
        assert errors(FACTS.read_text(), [*HOST, *FACES[face]]) == []

    def test_facts_hold_in_hip(self, face):
        toolchain.run([*toolchain.hip_syntax(face), "--cuda-host-only", "-DHIP_ENABLE_WARP_SYNC_BUILTINS", FACTS])


def test_runtime_calls_have_the_real_signatures():
    # A C function declared again with other types is an error.
    blank = ["-D__MODEL_BEGIN_C=", "-D__MODEL_END_C=", "-D__MODEL_DEFAULT(value)="]
    source = f'#include <hip/hip_runtime_api.h>\n#include "{MODEL}/hip/parts/runtime_calls.h"\n'
    clang = toolchain.program(toolchain.CLANG)
    toolchain.run([clang, *toolchain.hip_flags("6.2"), *blank, "-fsyntax-only", "-x", "c", "-"], input=source)
