"""What the headers compile to on gfx90a."""

import re

import pytest

from tests import toolchain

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
INCLUDES = """
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include "hipcompat_bitcast.h"
#include "hipcompat_endian.h"
#include "hipcompat_fp16.h"
"""
CALL_OVERHEAD = ("s_waitcnt", "s_setpc_b64")


def compile_functions(generated, code, *flags, version="6.2"):
    """The opcodes of each device function that `code` defines, in order."""
    source = f"{INCLUDES}\nnamespace hipcompat {{\n{code}\n}}"
    command = [*toolchain.hip_assembly(version), *toolchain.STRICT, *flags, f"-I{generated}", "-"]
    bodies = re.findall(r"^_ZN9hipcompat\w+:(.*?)^\.Lfunc_end", toolchain.run(command, input=source), re.M | re.S)
    opcodes = ([re.sub(r"_e(32|64)$", "", line.split()[0]) for line in toolchain.instructions(body)] for body in bodies)
    return [[opcode for opcode in function if opcode not in CALL_OVERHEAD] for function in opcodes]


def define(declaration, body):
    return f"__device__ __attribute__((used)) {declaration} {{ return {body}; }}\n"


@pytest.mark.parametrize(("version", "contract"), [("5.2", "fast"), ("6.2", "fast-honor-pragmas"), ("7.1", "fast")])
def test_each_function_is_its_native_instruction_and_none_are_fused(generated, version, contract):
    code = "".join(define(declaration, body) for declaration, body, _ in CASES)
    compiled = compile_functions(generated, code, f"-ffp-contract={contract}", version=version)
    declarations = [declaration for declaration, _, _ in CASES]
    assert dict(zip(declarations, compiled, strict=True)) == {declaration: wanted for declaration, _, wanted in CASES}


def test_a_loop_of_multiplies_still_unrolls(generated):
    loop = """
    __device__ __attribute__((used)) void scale(half2* values, half2 factor, int count) {
    #pragma unroll 4
      for (int i = 0; i < count; ++i) values[i] = hmul2(values[i], factor);
    }"""
    (opcodes,) = compile_functions(generated, loop)
    assert opcodes.count("v_pk_mul_f16") >= 4


def test_division_is_not_narrowed_to_the_approximate_half_instructions(generated):
    (opcodes,) = compile_functions(generated, define("half divide(half a, half b)", "hdiv(a, b)"))
    assert "v_div_fixup_f32" in opcodes
    assert "v_div_fixup_f16" not in opcodes


def test_the_portable_macro_leaves_no_half_instruction(generated):
    code = "".join(define(declaration, body) for declaration, body, _ in CASES)
    compiled = compile_functions(generated, code, "-DHIPCOMPAT_FP16_PORTABLE")
    assert len(compiled) >= len(CASES)
    assert [opcode for function in compiled for opcode in function if "f16" in opcode] == []
