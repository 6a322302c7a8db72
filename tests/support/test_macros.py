"""The macros that fixes write, against real HIP headers."""

from tests import toolchain
from tests.toolchain import STRICT, run

SPLAT = """
#include <hip/hip_runtime.h>
#include "hipcompat_support.h"

template <class T, class S> T filled(const S& scalar) { return T(HIPCOMPAT_SPLAT(scalar, T)); }
struct Flags { unsigned low : 3; static constexpr int undefined = 6; };
struct Own { int held; explicit Own(int given) : held(given) {} };

int main() {
    int calls = 0;
    const Flags flags = {5};
    const int4 counted(HIPCOMPAT_SPLAT(++calls, int4));
    const bool results[] = {
        filled<float4>(2.5f).w == 2.5f,
        filled<const int3>(7).z == 7,
        filled<int2>(make_int2(1, 2)).y == 2,
        filled<int>(2.5) == 2,
        filled<Own>(3).held == 3,
        uint2(HIPCOMPAT_SPLAT(flags.low, uint2)).y == 5,
        int2(HIPCOMPAT_SPLAT(Flags::undefined, int2)).y == 6,
        calls == 1 && counted.w == 1,
    };
    for (const bool result : results) __builtin_printf("%d", result);
}
"""


def test_splat_fills_a_vector_and_leaves_other_types_alone(hip_version, host_compiler, support, tmp_path):
    command = [*toolchain.host_cxx(hip_version, host_compiler), "-std=c++14", *STRICT, support]
    run([*command, "-", "-o", tmp_path / "program"], input=SPLAT)
    assert run([tmp_path / "program"]) == "1" * 8


def test_bf16_bits_reads_and_writes_hips_type(support):
    source = """
        #include <hip/hip_runtime.h>
        #include <hip/hip_bf16.h>
        #include "hipcompat_support.h"
        __global__ void kernel(int* out) {
            __hip_bfloat16 value;
            HIPCOMPAT_BF16_BITS(value) = 0x4321;
            *out = HIPCOMPAT_BF16_BITS(__hip_bfloat16(value)) * 0x10000 + HIPCOMPAT_BF16_BITS(__float2bfloat16(1.0f));
        }
    """
    assert "0x43213f80" in run([*toolchain.hip_assembly("6.2"), *STRICT, support, "-"], input=source)
