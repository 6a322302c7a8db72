"""What the headers compile to on gfx90a."""

import re

import pytest

from tests import toolchain
from tests.headers.assembly import compile_functions, define

# A function's declaration, its body, and the only instructions that it may hold.
CASES = [
    ("half add(half a, half b)", "hadd(a, b)", ["v_add_f16"]),
    ("half sub(half a, half b)", "hsub(a, b)", ["v_sub_f16"]),
    ("half mul(half a, half b)", "hmul(a, b)", ["v_mul_f16"]),
    ("half fused(half a, half b, half c)", "hfma(a, b, c)", ["v_fma_f16"]),
    ("half2 add2(half2 a, half2 b)", "hadd2(a, b)", ["v_pk_add_f16"]),
    ("half2 sub2(half2 a, half2 b)", "hsub2(a, b)", ["v_pk_add_f16"]),
    ("half2 mul2(half2 a, half2 b)", "hmul2(a, b)", ["v_pk_mul_f16"]),
    ("half2 fused2(half2 a, half2 b, half2 c)", "hfma2(a, b, c)", ["v_pk_fma_f16"]),
    ("__half hips_add(__half a, __half b)", "hadd(a, b)", ["v_add_f16"]),
    ("__half2 hips_fused2(__half2 a, __half2 b, __half2 c)", "hfma2(a, b, c)", ["v_pk_fma_f16"]),
    ("float widen(half a)", "half2float(a)", ["v_cvt_f32_f16"]),
    ("half mul_add(half a, half b, half c)", "hadd(hmul(a, b), c)", ["v_mul_f16", "v_add_f16"]),
    ("half mul_sub(half a, half b, half c)", "hsub(c, hmul(a, b))", ["v_mul_f16", "v_sub_f16"]),
    ("half2 mul_add2(half2 a, half2 b, half2 c)", "hadd2(hmul2(a, b), c)", ["v_pk_mul_f16", "v_pk_add_f16"]),
    ("half mul_narrow(float a, float b)", "float2half(a * b)", ["v_mul_f32", "v_cvt_f16_f32"]),
    ("int cast1(float x)", "float_as_int(x)", []),
    ("float cast2(int x)", "int_as_float(x)", []),
    ("unsigned cast3(float x)", "float_as_uint(x)", []),
    ("float cast4(unsigned x)", "uint_as_float(x)", []),
    ("long long cast5(double x)", "double_as_longlong(x)", []),
    ("double cast6(long long x)", "longlong_as_double(x)", []),
    ("int cast7(double x)", "double2loint(x)", []),
    ("double cast8(int lo, int hi)", "hiloint2double(hi, lo)", []),
    ("half2 cast9(float x)", "bit_cast<half2>(x)", []),
    ("half cast10(unsigned short x)", "ushort_as_half(x)", []),
    ("int high_word(double x)", "double2hiint(x)", ["v_mov_b32"]),  # Into the register that returns it.
    ("unsigned swapped(unsigned x)", "byteswap(x)", ["s_mov_b32", "v_perm_b32"]),
]
INCLUDES = "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n" + "".join(
    f'#include "hipcompat_{header}.h"\n' for header in ("bitcast", "endian", "fp8")
)
# Each part of -ffast-math alone, since Clang has a macro for few of them.
RELAXED = [
    *("-ffast-math", "-ffast-math -fno-finite-math-only", "-ffinite-math-only", "-funsafe-math-optimizations"),
    *("-fno-honor-nans", "-fno-honor-infinities", "-fno-signed-zeros", "-freciprocal-math"),
]
# What a relaxed compiler would rewrite, and the floating-point instructions that must remain.
TEMPTATIONS = [
    ("half f(half a, half b)", "hsub(hadd(a, b), b)", ["v_add_f16", "v_sub_f16"]),
    ("half2 f(half2 a, half2 b)", "hsub2(hadd2(a, b), b)", ["v_pk_add_f16", "v_pk_add_f16"]),
    ("half f(half a, half b, half c)", "a * b + c", ["v_mul_f16", "v_add_f16"]),
    ("half f(half a)", "a - a", ["v_sub_f16"]),
    ("half f(half a)", "a + half{}", ["v_add_f16"]),
    ("half f(half a)", "a * half{}", ["v_mul_f16"]),
    ("half f(half a)", "a * half::from_bits(0x7c00)", ["v_mul_f16"]),
    ("half f(half a, half b)", "hfma(a, b, half{})", ["v_fma_f16"]),
    ("float f(float x)", "half2float(float2half(x))", ["v_cvt_f16_f32", "v_cvt_f32_f16"]),
    ("half f(float x, float y)", "half(x * y)", ["v_mul_f32", "v_cvt_f16_f32"]),
    ("half2 f(half2 a, half2 b)", "hmax2(a, b)", ["v_pk_mul_f16", "v_pk_mul_f16", "v_pk_max_f16"]),
    ("bfloat16 f(bfloat16 a, bfloat16 b)", "a + b - b", ["v_add_f32", "v_sub_f32"]),
    ("bfloat16 f(bfloat16 a)", "a * bfloat16{}", ["v_mul_f32"]),
]


def opcodes(generated, cases, *flags, **target):
    """For each declaration and the expression that it returns."""
    source = INCLUDES + "namespace hipcompat {\n"
    for number, (declaration, body, *_) in enumerate(cases):
        result, parameters = re.fullmatch(r"(.*?) \w+\((.*)\)", declaration).groups()
        source += define(number, parameters, f"return static_cast<{result}>({body});", result)
    return list(compile_functions(generated, source + "}", *toolchain.STRICT, *flags, **target).values())


def on_floats(function):
    return [opcode for opcode in function if re.search(r"_(f16|f32|f64)", opcode)]


@pytest.mark.parametrize(("version", "contract"), [("5.2", "fast"), ("6.2", "fast-honor-pragmas"), ("7.1", "fast")])
def test_each_function_is_its_native_instruction_and_none_are_fused(generated, version, contract):
    compiled = opcodes(generated, CASES, f"-ffp-contract={contract}", version=version)
    declarations = [declaration for declaration, _, _ in CASES]
    assert dict(zip(declarations, compiled, strict=True)) == {declaration: wanted for declaration, _, wanted in CASES}


@pytest.mark.parametrize("flags", RELAXED)
def test_a_relaxed_compiler_rewrites_nothing(generated, flags):
    others = [("bool f(half a, half b)", "hgeu(a, b)"), ("half f(half a, half b)", "a / b")]
    *compiled, comparison, quotient = opcodes(generated, TEMPTATIONS + others, *flags.split())
    assert list(map(on_floats, compiled)) == [wanted for *_, wanted in TEMPTATIONS]
    assert "v_max_u16" in comparison  # It looks for NaNs in the bits.
    assert sum("fma" in opcode for opcode in quotient) >= 2 and "v_div_fixup_f16" in quotient


def test_bfloat16_avoids_float_where_that_flushes_subnormals(generated):
    cases = [("bfloat16 f(bfloat16 a, bfloat16 b)", call) for call in ("a + b", "a / b", "hmax(a, b)", "hsqrt(a) * b")]
    for function in opcodes(generated, cases, "-fgpu-flush-denormals-to-zero"):
        assert [opcode for opcode in function if opcode.endswith("_f32")] == []


@pytest.mark.parametrize(("arch", "native"), [("gfx942", "fp8_e4m3_fnuz"), ("gfx1201", "fp8_e4m3"), ("gfx90a", None)])
def test_only_a_chips_own_fp8_format_uses_its_instructions(generated, arch, native):
    names = ("fp8_e4m3", "fp8_e4m3_fnuz")
    compiled = opcodes(generated, [("float f(float x)", f"fp8_cast_sat<{name}>(x)") for name in names], arch=arch)
    for name, function in zip(names, compiled, strict=True):
        assert sum("fp8" in opcode for opcode in function) == (2 if name == native else 0)


def test_a_loop_of_multiplies_still_unrolls(generated):
    loop = "\n#pragma unroll 4\nfor (int i = 0; i < count; ++i) values[i] = hfma2(hmul2(values[i], k), k, k);"
    source = INCLUDES + define("loop", "hipcompat::half2* values, hipcompat::half2 k, int count", loop)
    assert compile_functions(generated, source, *toolchain.STRICT)["loop"].count("v_pk_mul_f16") >= 4


def test_the_portable_macro_leaves_no_half_instruction(generated):
    compiled = opcodes(generated, CASES, "-DHIPCOMPAT_FP16_PORTABLE")
    assert len(compiled) == len(CASES)
    assert [opcode for function in compiled for opcode in function if "f16" in opcode] == []
