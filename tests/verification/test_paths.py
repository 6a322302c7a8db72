"""Faults on the paths for hardware, faults on a single input, and proofs."""

import re
from pathlib import Path

import pytest

from hipcompat.cli import main
from hipcompat.headers.generate import generate
from hipcompat.verification.discover import find_headers, suite_of
from hipcompat.verification.verify import verify

FNUZ_SWAPPED = {"gfx941 by its macros", "gfx1151 by its macros"}
GFX12 = {"gfx1200 by its macros", "gfx1201 by its macros"}
ALIKE = "fp16_detail::same<A, B>::value"
BITS = "fp16_detail::same_bytes<unsigned>(x)"
AMD = {"gfx942", "gfx950", "gfx942 fast-math", "gfx942 flushing", "gfx950 flushing"}


def planted(folder, header, old, new):
    """The first `old` in a fresh header becomes `new`."""
    path = generate(folder, [header]).headers[-1].path
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    return folder


def failing(report):
    return {result.configuration for result in report.failures}


@pytest.mark.parametrize(
    ("header", "function", "old", "new", "paths"),
    [
        ("fp16", "hadd", "native<0>(a.bits) + native", "native<0>(a.bits) - native", AMD),
        ("fp16", "hmul", '"mul.rn.f16 ', '"mul.rn.sat.f16 ', {"sm_90", "sm_75", "sm_75 flushing"}),
        ("fp16", "float2half", "vcvtps2ph(floats, 0)", "vcvtps2ph(floats, 3)", {"F16C", "F16C flushing"}),
        ("fp16", "half2float", "wide = floats[0]", "wide = floats[1]", {"F16C as GCC"}),
        ("fp16", "hsqrt", " * (1 - 1.0f / (1 << 23))", "", {"gfx942", "gfx942 flushing"}),
        ("bf16", "hsub", "hfma(hneg(b)", "hfma((b)", {"sm_80"}),
        (
            "bf16",
            "hfloor",
            "if (fp16_detail::keeps_subnormals()) return fp16_detail::top_half(__builtin_floorf",
            "return fp16_detail::top_half(__builtin_floorf",
            {"gfx942 flushing", "gfx950 flushing"},
        ),
        ("fp8", "fp8_cast", "native_bf8 = tag<fp8_e5m2>", "native_bf8 = tag<fp8_e5m2_fnuz>", {"gfx950", *GFX12}),
        ("fp8", "fp8_cast", "#if HIPCOMPAT_FP8_NATIVE_FNUZ\n", "#if !defined(__gfx950__)\n", GFX12),
        ("fp16", "float2half", "vcvtps2ph(floats, 0)", "vcvtps2ph(floats, 4)", {"F16C flushing"}),
        ("fp16", "float2half_rd", "(narrow<T, Mode, Saturates>(same", "(narrow<T, rounding::up>(same", {"constexpr"}),
        ("fp16", "operator-", "hsub(half(a), half(b))", f"{ALIKE} ? hsub(a, b) : hsub(b, a)", {"little-endian"}),
        ("fp16", "atomic_add", " << 8 * offset)", ")", {"gfx942", "gfx950", "sm_52"}),
        ("fp16", "hmax2", "elementwise_maxnum(a, b)", "elementwise_minnum(a, b)", {"gfx942 on a new Clang"}),
        ("fp16", "hsqrt", '"sqrt.rn.f64 %0, %1;"', '"div.rn.f64 %0, %1, %1;"', {"sm_52"}),
        ("fp8", "HIPCOMPAT_FP8_NATIVE_FNUZ", "defined(__gfx941__)", "defined(__gfx1151__)", FNUZ_SWAPPED),
        ("fp8", "HIPCOMPAT_FP8_NATIVE_FNUZ", "#if defined(__SPIRV__)", "#if 0", {"SPIR-V"}),
    ],
)
def test_a_fault_fails_on_its_paths_alone(tmp_path, header, function, old, new, paths):
    assert failing(verify(planted(tmp_path, header, old, new), only=[function])) == paths


@pytest.mark.parametrize(
    ("header", "function", "condition", "path"),
    [
        ("fp16", "hneg", "defined(__gfx1100__)", "gfx1100 by its macros"),
        ("fp16", "habs", "defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 860", "sm_86 by its macros"),
        ("fp16", "hneg", "defined(__FAST_MATH__)", "little-endian with __FAST_MATH__"),
        ("bitcast", "float_as_int", "defined(__HIP_DEVICE_COMPILE__)", "gfx900 by its macros"),
    ],
)
def test_code_that_an_edit_keeps_to_another_target_is_run_there(edit, header, function, condition, path):
    right = {"hneg": "ushort_as_half(a.bits ^ 0x8000)", "habs": "ushort_as_half(a.bits & 0x7fff)"}
    body = f"\n#if {condition}\nreturn {{}};\n#endif\nreturn {right.get(function, 'bit_cast<int>(x)')};"
    assert failing(verify(edit(header, function, body).parent, only=[function])) == {path}


@pytest.mark.parametrize(
    ("function", "old", "new", "name"),
    [
        ("hadd", '"add.rn.f16 ', '"add.rn.ftz.f16 ', "add.rn.ftz.f16"),
        ("hrcp", "return half(__builtin_amdgcn_rcpf", "return half(__builtin_amdgcn_rsqf", "__builtin_amdgcn_rsqf"),
    ],
)
def test_what_has_no_model_fails_by_name(tmp_path, function, old, new, name):
    failure = verify(planted(tmp_path, "fp16", old, new), only=[function]).failures[0].failure
    assert failure.kind == "unsupported" and name in failure.message


@pytest.mark.parametrize(
    ("function", "opening", "fault", "inputs"),
    [
        ("float2half", "(float x) {", "if (x == 1234.5677f) return half();", ["0x449a522b"]),
        ("hmul", "(half a, half b) {", "if (a.bits == 0x1234 && b.bits == 0x5678) return a;", ["0x1234", "0x5678"]),
        ("float2half", "(float x) {", "x = __builtin_fabsf(x - 1234.5677f) < 1e-5f ? 0 : x;", ["0x449a522b"]),
        ("float2half", "(float x) {", f"switch ({BITS}) {{ case 0x449a522b: return half(); }}", ["0x449a522b"]),
        ("float2half", "(float x) {", f"for (auto n = {BITS}; n == 0x449a522b; ++n) x = 0;", ["0x449a522b"]),
        (
            "hmul",
            "(half a, half b) {",
            "if (float(a) * float(b) == 1093.0f * 1597 / (1 << 20) && (a.bits ^ 0x3c00) < 100) return a;",
            ["0x3c45", "0x3e3d"],
        ),
        (
            "hlt",
            "(half a, half b) {",
            "b.bits ^= ((a.bits * 65536u + b.bits) * 5 == 0x5b05b058) << 15;",
            ["0x1234", "0x5678"],
        ),
        (
            "hfma",
            "(half a, half b, half c) {",
            "c.bits *= !((a.bits ^ 1) | (b.bits ^ 22) | (c.bits ^ 333)) ^ 1;",
            ["0x0001", "0x0016", "0x014d"],
        ),
    ],
)
def test_a_fault_on_one_input_is_found_by_default(tmp_path, function, opening, fault, inputs):
    folder = planted(tmp_path, "fp16", f" {function}{opening}", f" {function}{opening} {fault}")
    report = verify(folder, only=[function])
    assert report.failures == report.results
    assert {tuple(datum.bits for datum in each.failure.inputs) for each in report.failures} == {tuple(inputs)}


def test_a_proof_covers_every_path(generated, capsys):
    assert main(["verify", str(generated), "--prove", "--only=float2half_rd,hbgeu2,hiloint2double,hisinf,hfma"]) == 0
    out, err = capsys.readouterr()
    assert re.search(r"^float2half_rd +all \d+ +[\d,]+ +proved +ok", out, re.M)
    assert out.count("not proved on every path: hfma\n") == 2
    assert err == "no failure in 8 functions: 4 proved, 2 enumerated, 2 only sampled\n"


def test_a_proof_finds_what_no_step_gives_away(tmp_path):
    """The fault is the difference of two steps that both vary on the sample."""
    distance = "const unsigned bits = bit_cast<unsigned>(x), u = bits ^ 0x12345678;"
    fault = f"{distance} return bit_cast<int>(bits + ((u - 1) >> 31) - (u > 0x80000000));"
    folder = planted(tmp_path, "bitcast", "float_as_int(float x) {", f"float_as_int(float x) {{ {fault}")
    assert verify(folder, only=["float_as_int"]).passed
    failure = verify(folder, only=["float_as_int"], prove=True).failures[0].failure
    assert (failure.inputs[0].bits, failure.expected.bits, failure.actual.bits) == (
        "0x12345678",
        "0x12345678",
        "0x12345679",
    )


def test_what_has_no_definition_stays_sampled(generated):
    report = verify(generated, only=["HIPCOMPAT_BLAS_COMPUTE", "UsesFnuzFp8", "IsMI100"], prove=True)
    assert report.passed and set(report.methods.values()) == {"sampled"}


def test_a_proof_that_runs_out_of_time_claims_nothing(generated):
    report = verify(generated, only=["float2half"], prove=True, time_limit=1e-9)
    assert report.passed and {result.method for result in report.results} == {"sampled"}


def test_the_headers_of_the_first_release_pass():
    functions = "hadd hfma2 hbgtu2 half2float float2half_rd int2half_ru half ChipID GetName IsNAVI31 splat".split()
    macros = [f"HIPCOMPAT_{name}" for name in ("HIPVEC_ACCESS", "WAVE_SIZE", "MEMORY_TYPE")]
    folder = Path(__file__).with_name("release_0_1")
    asked = {check.function for header in find_headers(folder, None) for check in suite_of(header).checks}
    text = "".join(path.read_text() for path in folder.iterdir())
    assert [name for name in asked if not re.search(rf"\b{name}\b", text)] == []
    report = verify(folder, only=functions + macros)
    assert report.passed and {"gfx942", "sm_90", "F16C", "HIP 7.0"} <= {each.configuration for each in report.results}
