"""Every header compiles without a warning: the matrix of compilers, standards and include orders, covered pairwise."""

import platform
from itertools import combinations, cycle, product
from pathlib import Path

import pytest

from hipcompat.headers import HEADERS
from tests import toolchain
from tests.headers import nvrtc
from tests.headers.signatures import signatures

STANDARDS = ("c++14", "c++17", "c++20")
ARCHITECTURES = ("gfx90a", "gfx942", "gfx1100")
ORDERS = ("alone", "before", "after")
HIP_INCLUDES = "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n"
HIP_BF16 = "#include <hip/hip_bf16.h>\n"
CUDA_INCLUDES = "#include <cuda_runtime.h>\n#include <cuda_fp16.h>\n"
CUDA_BF16 = "#include <cuda_bf16.h>\n"
F16C = ("-mf16c",) if platform.machine() == "x86_64" else ()
VALUES = Path(__file__).with_name("programs").joinpath("values.hip").read_text()
NVCC_STRICT = ("-Werror", "all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror")

# An expression for each header that instantiates its templates. NS stands for the namespace.
USES = {
    "support": "NS::splat<int>(n)",
    "fp16": "NS::half2int_rn(NS::low2half(NS::float22half2_rn(NS::float2(1.0f, static_cast<float>(n)))))",
    "fp16_legacy": (
        "n + NS::half_as_short(__hneq(__half{}))"
        " + NS::half_as_short(NS::low2half(__low2half2(__hneq2(__half2{}), __half2{})))"
    ),
    "bf16": "static_cast<int>(static_cast<float>(hsqrt(NS::bfloat16(n) / NS::limits<NS::bfloat16>::max())))",
    "fp8": "NS::fp8_cast_sat<NS::fp8_e4m3>(NS::fp8_cast<double>(NS::fp8_e5m2_fnuz(n))).bits",
    "bitcast": "NS::double2hiint(NS::hiloint2double(n, NS::bit_cast<int>(1.0f)))",
    "endian": "(NS::swap_endian_store(&n, 1), NS::store_be(&n, 1.0f), NS::byteswap(NS::load_le<int>(&n)))",
    "chipid": 'NS::amdgpu::GetName(NS::amdgpu::ChipID(n))[0] + NS::amdgpu::UsesFnuzFp8(&"gfx942"[n])',
}


def pairwise(*factors, allowed=lambda *row: True):
    """A few rows of the product, among which any two values that can meet do."""
    rows = {row: set(combinations(enumerate(row), 2)) for row in product(*factors) if allowed(*row)}
    unmet = set().union(*rows.values())
    chosen = []
    while unmet:
        chosen.append(max(rows, key=lambda row: len(rows[row] & unmet)))
        unmet -= rows[chosen[-1]]
    return chosen


def source_for(header, order, platform_includes, on_device):
    """Uses the header under two prefixes, each straight after its first inclusion and before its second."""
    prefixes = ["hipcompat"] if header == "fp16_legacy" else ["hipcompat", "acme"]
    lines = [platform_includes] if order == "after" else []
    for prefix in prefixes:
        include = f'#include "{prefix}_{header}.h"'
        lines += [include, platform_includes] if order == "before" else [include]
        use = USES[header].replace("NS", prefix)
        lines.append(f"int on_host_{prefix}(int n) {{ return {use}; }}")
        if on_device:
            lines.append(f"__global__ void on_device_{prefix}(int n, int* out) {{ *out = {use}; }}")
        lines.append(include)
    return "\n".join(lines) + "\n"


def every_function(qualifier, bfloat16=None):
    """Calls each function with the platform's own types, and no cast either way. `bfloat16` is its name for that."""
    theirs = {"half": "__half", "half2": "__half2", "bfloat16": bfloat16, "bfloat162": f"{bfloat16}2"}
    theirs |= {f"{ours}*": f"{name}*" for ours, name in theirs.items()}
    lines = ['#include "hipcompat_bf16.h"']
    for number, signature in enumerate(signatures("fp16", *["bf16"] * bool(bfloat16))):
        result, *types = (theirs.get(name, name) for name in (signature.result, *signature.parameters))
        parameters = "".join(f", {name} const* in{index}" for index, name in enumerate(types))
        call = f"hipcompat::{signature.name}({', '.join(f'*in{index}' for index in range(len(types)))})"
        if qualifier or signature.name != "atomic_add":
            lines.append(
                f"{qualifier} void call{number}({result}* out{parameters}) {{"
                f" const {result} initialised = {call}; out[0] = initialised; out[1] = {call}; }}"
            )
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("header", "order", "compiler", "standard", "version"),
    pairwise(
        *(HEADERS, ORDERS, (toolchain.GCC, toolchain.CLANG), STANDARDS, toolchain.HIP_VERSIONS),
        allowed=lambda header, order, *_: header != "fp16_legacy" or order == "alone",
    ),
)
def test_as_plain_cxx(generated, header, order, compiler, standard, version):
    command = [*toolchain.host_cxx(version, compiler), f"-std={standard}", *toolchain.STRICT, f"-I{generated}"]
    toolchain.run([*command, "-fsyntax-only", "-"], input=source_for(header, order, HIP_INCLUDES, on_device=False))


@pytest.mark.parametrize(
    ("header", "order", "version", "arch", "standard"),
    pairwise(HEADERS, ORDERS, toolchain.HIP_VERSIONS, ARCHITECTURES, STANDARDS),
)
def test_as_hip(generated, header, order, version, arch, standard):
    command = [*toolchain.hip_syntax(version, arch), f"-std={standard}", *toolchain.STRICT, f"-I{generated}"]
    toolchain.run([*command, "-"], input=source_for(header, order, HIP_INCLUDES, on_device=True))


def compile_as_cuda(source, generated, folder, *flags):
    (folder / "test.cu").write_text(source)
    toolchain.run([toolchain.program("nvcc"), *NVCC_STRICT, *flags, f"-I{generated}", "-c", "test.cu"], cwd=folder)


@pytest.mark.parametrize(("header", "standard"), list(zip(HEADERS, cycle(STANDARDS))))
def test_alone_as_cuda(generated, tmp_path, header, standard):
    compile_as_cuda(source_for(header, "alone", "", on_device=True), generated, tmp_path, f"-std={standard}")


@pytest.mark.parametrize(("order", "standard"), [("before", "c++14"), ("after", "c++17"), ("before", "c++20")])
def test_together_as_cuda(generated, tmp_path, order, standard):
    """nvcc is slow, so the headers share a file. In it, all but fp16_legacy come before CUDA's, or after."""
    early = "".join(f'#include "hipcompat_{header}.h"\n' for header in HEADERS if header != "fp16_legacy")
    uses = (source_for(name, order, CUDA_INCLUDES, on_device=True).replace(" on_", f" {name}_") for name in HEADERS)
    compile_as_cuda(early * (order == "before") + "".join(uses), generated, tmp_path, f"-std={standard}")


@pytest.mark.parametrize(
    "flags",
    [
        ["-arch=sm_75", "-std=c++14"],
        ["-arch=sm_80", "--use_fast_math"],
        ["-arch=sm_90", *(f"-Xcompiler={flag}" for flag in F16C)],
        ["-DHIPCOMPAT_FP16_PORTABLE", "-std=c++20"],
    ],
)
def test_every_function_takes_and_gives_cudas_types(generated, tmp_path, flags):
    source = CUDA_INCLUDES + CUDA_BF16 + every_function("__global__", "__nv_bfloat16") + VALUES
    compile_as_cuda(source, generated, tmp_path, "-DBFLOAT16=__nv_bfloat16", *flags)


@pytest.mark.parametrize(("version", "arch"), list(zip(toolchain.HIP_VERSIONS, ARCHITECTURES, strict=True)))
def test_every_function_takes_and_gives_hips_types(generated, version, arch):
    """Of these sets only 6.2 has a hip_bf16.h of its own."""
    bfloat16 = "__hip_bfloat16" if version == "6.2" else None
    source = HIP_INCLUDES + HIP_BF16 * bool(bfloat16) + every_function("__global__", bfloat16)
    source += "#include <hip/hip_bfloat16.h>\n" * (version != "7.1") + VALUES
    command = [*toolchain.hip_assembly(version, arch), *toolchain.STRICT, f"-I{generated}", "-"]
    toolchain.run([*command, *[f"-DBFLOAT16={bfloat16}"] * bool(bfloat16)], input=source)


def test_every_function_takes_and_gives_hips_types_in_plain_cxx(generated, host_compiler):
    command = [*toolchain.host_cxx("6.2", host_compiler), *toolchain.STRICT, f"-I{generated}", *F16C]
    toolchain.run([*command, "-fsyntax-only", "-"], input=HIP_INCLUDES + every_function(""))


def run_time_source():
    """Uses every header that a kernel can, in a source that includes nothing else."""
    names = [name for name in HEADERS if name != "fp16_legacy"]
    lines = [f'#include "hipcompat_{name}.h"' for name in names]
    uses = " + ".join(USES[name].replace("NS", "hipcompat") for name in names)
    add = "hipcompat::atomic_add(sum, hipcompat::fp8_cast<hipcompat::half>(1.0 / n))"
    return "\n".join(
        [*lines, f"__global__ void kernel(int n, int* out, hipcompat::half* sum) {{ *out = {uses}; {add}; }}"]
    )


def test_with_no_standard_header_as_under_hiprtc(generated):
    device = ["-x", "hip", "--offload-arch=gfx942", "--cuda-device-only", "-nogpulib", "-nogpuinc", "-nostdinc"]
    macros = ["-D__HIPCC_RTC__", "-D__global__=__attribute__((global))"]
    command = [toolchain.program(toolchain.CLANG), *device, *macros, *toolchain.STRICT, f"-I{generated}"]
    assert "v_add_f16" in toolchain.run([*command, "-O3", "-S", "-o", "-", "-"], input=run_time_source())


@pytest.mark.parametrize("flags", [["-arch=sm_90"], ["-arch=sm_75", "-std=c++14", "-DHIPCOMPAT_FP16_PORTABLE"]])
def test_under_nvrtc(generated, flags):
    assert "atom." in nvrtc.to_ptx(run_time_source(), f"-I{generated}", *flags)


def test_a_projects_own_operators_go_first_and_a_volatile_value_is_copied(generated, host_compiler):
    source = """
    #include "hipcompat_fp16.h"
    using hipcompat::half;
    int operator-(half);
    int operator+=(half&, half);
    int operator*(half, half);
    int use(half a, volatile half* shared) { shared[0] = shared[1]; return -a + (a += a) + a * a; }
    """
    command = [*toolchain.host_cxx(None, host_compiler), *toolchain.STRICT, f"-I{generated}", "-fsyntax-only", "-"]
    toolchain.run(command, input=source)
