"""The support header compiles wherever rewritten code may be, and its constants follow the version and the target."""

import re

import pytest

from tests import toolchain
from tests.headers import nvrtc
from tests.toolchain import STRICT, run

SUPPORT = '#include "hipcompat_support.h"\n'
RUNTIME = "#include <hip/hip_runtime.h>\n"
CHECK = [*STRICT, "-fsyntax-only"]
VECTOR_USE = """
int lane(int4 v) { return HIPCOMPAT_HIPVEC_ACCESS(v + hipcompat::splat<int4>(2))[1]; }
bool on_device(hipPointerAttribute_t a) { return a.HIPCOMPAT_MEMORY_TYPE == hipMemoryTypeDevice; }
"""
PLAIN_USE = """
struct Row { int data[2]; };
static_assert(HIPCOMPAT_HIPVEC_ACCESS(Row{{1, 2}})[1] + hipcompat::splat<int>(1.5) == 3, "plain types");
"""


@pytest.mark.parametrize(
    "includes",
    [
        SUPPORT + RUNTIME + SUPPORT,
        f"{RUNTIME}#define N 4\n#define S 5\n#define V 6\n{SUPPORT}",
        f'extern "C" {{\n{SUPPORT}}}\n{RUNTIME}',
        f'{RUNTIME}{SUPPORT}#include "acme_support.h"\nint y = ACME_HIPVEC_ACCESS(acme::splat<int2>(1))[1];',
    ],
    ids=["before and again", "after short macros", "extern C", "two prefixes"],
)
def test_ways_to_include(includes, hip_version, support):
    run([*toolchain.host_cxx(hip_version), *CHECK, support, "-"], input=includes + VECTOR_USE)


def test_needs_neither_hip_nor_a_standard_header(host_compiler, support):
    run(
        [*toolchain.host_cxx(None, host_compiler), *CHECK, "-Wundef", "-nostdinc", support, "-"],
        input=SUPPORT + PLAIN_USE,
    )


def test_c(hip_version, host_compiler, support):
    source = f"""{SUPPORT}#include <hip/hip_runtime_api.h>
        struct row {{ int data[HIPCOMPAT_WAVE_SIZE]; }};
        int f(struct row* r, hipPointerAttribute_t a) {{
            return HIPCOMPAT_HIPVEC_ACCESS(*r)[a.HIPCOMPAT_MEMORY_TYPE];
        }}\n"""
    run(
        [toolchain.program(host_compiler), *toolchain.hip_flags(hip_version), *CHECK, support, "-x", "c", "-"],
        input=source,
    )


def test_cxx98_gets_the_macros(host_compiler, support):
    """Variadic macros are an extension there, so this is without -Wpedantic."""
    source = f"""{SUPPORT}
        struct Row {{ int data[HIPCOMPAT_WAVE_SIZE]; }};
        typedef char chosen[HIPCOMPAT_RENAMED(HIP_6_0, -1, 1)];
        int f(Row& row) {{ return HIPCOMPAT_HIPVEC_ACCESS(row)[1] + int(HIPCOMPAT_SPLAT(2.5, int)); }}
        int hipcompat;
    """
    flags = ["-std=c++98", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", support]
    run([*toolchain.host_cxx("7.1", host_compiler), *flags, "-"], input=source)


def test_nvrtc(support):
    source = f"""{SUPPORT}{PLAIN_USE}
        __global__ void kernel(Row* row) {{
            constexpr int two = int(HIPCOMPAT_SPLAT(2.5f, int));
            HIPCOMPAT_HIPVEC_ACCESS(*row)[0] = hipcompat::splat<int>(1000.5f) + two;
            HIPCOMPAT_HIPVEC_ACCESS(*row)[1] = 1000 * HIPCOMPAT_WAVE_SIZE;
        }}
    """
    assert {"1002", "32000"} <= set(re.findall(r"\d+", nvrtc.to_ptx(source, support)))


@pytest.mark.parametrize("version", ["6.2", "7.1"])
def test_hiprtc(version, support):
    # As hipRTC does it: the version comes by flag and the vector types from a header that is always included.
    major, minor = version.split(".")
    flags = ["-nostdinc", "-D__HIPCC_RTC__", f"-DHIP_VERSION_MAJOR={major}", f"-DHIP_VERSION_MINOR={minor}", support]
    source = f"""
        typedef __SIZE_TYPE__ size_t;
        #include <hip/amd_detail/amd_hip_vector_types.h>
        {SUPPORT}
        __global__ void kernel(int* out) {{
            *out = HIPCOMPAT_HIPVEC_ACCESS(hipcompat::splat<int4>(1200))[3] + int4(HIPCOMPAT_SPLAT(34, int4)).w;
        }}
    """
    assembly = run([*toolchain.hip_assembly(version), *STRICT, *flags, "-isystem", clang_headers(), "-"], input=source)
    assert hex(1234) in assembly


def clang_headers():
    return run([toolchain.program(toolchain.CLANG), "-print-resource-dir"]).strip() + "/include"


@pytest.mark.parametrize("major", [6, 7])
def test_cuda(major, support, tmp_path):
    source = tmp_path / "kernel.cu"
    source.write_text(f"""{SUPPORT}{PLAIN_USE}
        static_assert(HIPCOMPAT_WAVE_SIZE == 32, "");
        struct HostOnly {{ explicit HostOnly(int) {{}} }};
        HostOnly object = hipcompat::splat<HostOnly>(1);
        __global__ void kernel(Row* row) {{ HIPCOMPAT_HIPVEC_ACCESS(*row)[0] = hipcompat::splat<int>(2.5f); }}
    """)
    flags = ["-Werror", "all-warnings", f"-DHIP_VERSION_MAJOR={major}", "-DHIP_VERSION_MINOR=0", support]
    run([toolchain.program("nvcc"), *flags, "-c", source, "-o", tmp_path / "kernel.o"])


def wave_size(command, support, before=""):
    source = f"{before}\n{SUPPORT}#if HIPCOMPAT_WAVE_SIZE\nHIPCOMPAT_WAVE_SIZE\n#endif\n"
    return int(run([*command, *STRICT, support, "-E", "-P", "-"], input=source).split()[-1])


@pytest.mark.parametrize("version", ["6.2", "7.1"])
@pytest.mark.parametrize(
    ("arch", "size"), [("gfx803", 64), ("gfx90a", 64), ("gfx942", 64), ("gfx1030", 32), ("gfx1100", 32)]
)
def test_wave_size_follows_the_target(version, arch, size, support):
    assert wave_size([*toolchain.hip(version, arch), "--cuda-device-only"], support) == size


def test_wave_size_prefers_the_user_then_the_compiler(support):
    command = [*toolchain.hip("6.2", "gfx1100"), "--cuda-device-only", "-mwavefrontsize64"]
    assert wave_size(command, support) == 64
    assert wave_size([*command, "-DHIPCOMPAT_WAVE_SIZE=32"], support) == 32


def test_wave_size_is_quiet_where_the_compiler_deprecates_its_macro(support):
    command = [*toolchain.hip("6.2", "gfx1100"), "--cuda-device-only"]
    assert wave_size(command, support, before="#pragma clang deprecated(__AMDGCN_WAVEFRONT_SIZE__)") == 32


@pytest.mark.parametrize(
    ("use", "compiles"),
    [
        ("int lanes[HIPCOMPAT_WAVE_SIZE];", False),
        ("#if HIPCOMPAT_WAVE_SIZE == 64\n#endif", False),
        ("int one = hipcompat::splat<int>(1);", True),
    ],
)
def test_under_spirv_only_a_use_of_the_wave_size_is_an_error(use, compiles, support):
    device = ["-x", "hip", "--offload-arch=amdgcnspirv", "--cuda-device-only", "-nogpulib", "-nogpuinc"]
    command = [toolchain.program(toolchain.CLANG), *device, *CHECK, support, "-"]
    done = toolchain.attempt(command, input=f"{SUPPORT}{use}\n")
    assert (done.returncode == 0, "no_constant_under_SPIRV" in done.stderr) == (compiles, not compiles), done.stderr
    run([*command, "-DHIPCOMPAT_WAVE_SIZE=32"], input=f"{SUPPORT}{use}\n")
