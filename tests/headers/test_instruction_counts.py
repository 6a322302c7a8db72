"""No public function takes more than 1.5 times the instructions of HIP's own, plus 2. `pytest -s` prints the counts."""

import re
from functools import cache
from itertools import product
from pathlib import Path

import pytest

from hipcompat.headers.formats import FP8
from tests.headers.assembly import compile_functions, define
from tests.headers.signatures import Signature, signatures

BASELINE = Path(__file__).with_name("programs") / "baseline.h"
OURS = "".join(f'#include "hipcompat_{header}.h"\n' for header in ("fp8", "bitcast", "endian"))
# For each of our types: HIP's, and the integer that carries it.
TYPES = {
    "half": ("__half", "unsigned short"),
    "half2": ("__half2", "unsigned"),
    "bfloat16": ("__hip_bfloat16", "unsigned short"),
    "bfloat162": ("__hip_bfloat162", "unsigned"),
    "float2": ("float2", "unsigned long long"),
    **{each.name: ("unsigned char", "unsigned char") for each in FP8},
}
RENAMED = {"hneq": "__hneg", "hneq2": "__hneg2", "hdiv2": "__h2div"}
RENAMED |= {name: name for name in ("hsqrt", "hrcp", "hfloor", "hceil", "htrunc", "hrint")}
BF16 = "same_bits<__bf16>"
# What stands for the functions that HIP 6.2 lacks.
BUILTINS = {
    "low2half2(half2, half2)": "__lows2half2(a, b)",
    "double2half(double)": "static_cast<_Float16>(a)",
    "hmin2(half2, half2)": "__builtin_elementwise_min(same_bits<two_halves>(a), same_bits<two_halves>(b))",
    "hmax2(half2, half2)": "__builtin_elementwise_max(same_bits<two_halves>(a), same_bits<two_halves>(b))",
    "atomic_add(half*, half)": "fetch_add(reinterpret_cast<_Float16*>(a), same_bits<_Float16>(b))",
    "atomic_add(bfloat16*, bfloat16)": f"fetch_add(reinterpret_cast<__bf16*>(a), {BF16}(b))",
    "atomic_add(half2*, half2)": "fetch_add_pair(a, b, [](auto x, auto y) { return __hadd2(x, y); })",
    "atomic_add(bfloat162*, bfloat162)": "fetch_add_pair(a, b, [](auto x, auto y) { return __hadd2(x, y); })",
    # HIP's convert by value, or through float.
    "bfloat16_as_short(bfloat16)": "same_bits<short>(a)",
    "bfloat16_as_ushort(bfloat16)": "same_bits<unsigned short>(a)",
    "short_as_bfloat16(short)": "a",
    "ushort_as_bfloat16(unsigned short)": "a",
    "double2bfloat16(double)": "static_cast<__bf16>(a)",
    "float2bfloat162_rn(float)": "__bfloat162bfloat162(__float2bfloat16(a))",
    "floats2bfloat162_rn(float, float)": "__float22bfloat162_rn(float2(a, b))",
    **{f"float2bfloat16_{mode}(float)": "static_cast<__bf16>(a)" for mode in ("rn", "rz", "rd", "ru")},
    **{
        f"h{test}2(bfloat162, bfloat162)": f"truths(__h{test}(a.x, b.x), __h{test}(a.y, b.y))"
        for test in ("equ", "neu", "ltu", "leu", "gtu", "geu", "gt")  # HIP's hgt2 and hisnan2 skip their high lane.
    },
    "hisnan2(bfloat162)": "truths(__hisnan(a.x), __hisnan(a.y))",
}
# The functions whose meaning costs more than their baseline's, with the instructions that they may take.
DEARER = {
    # No instruction rounds down or up, so these truncate, widen, compare and add. The baselines round to nearest.
    **dict.fromkeys(("float2half_rd(float)", "float2half_ru(float)"), 5),
    **dict.fromkeys(("int2half_rd(int)", "int2half_ru(int)"), 6),
    # The half instruction is documented to 0.51 ulp, which is not correct rounding. This widens, scales and narrows.
    "hsqrt(half)": 5,
}


def clamped(name, scalar):
    """HIP has no saturating bfloat16 arithmetic: this is the plain function, then Clang's minimum and maximum."""
    call = f"__{name.removesuffix('_sat')}({'a, b, c' if 'fma' in name else 'a, b'})"
    lane = f"same_bits<__hip_bfloat16>(static_cast<__bf16>(__builtin_fminf(__builtin_fmaxf({BF16}(%s), 0), 1)))"
    return lane % call if scalar else f"__hip_bfloat162({lane % f'{call}.x'}, {lane % f'{call}.y'})"


def named_functions():
    """The signature of each, our call and the baseline's."""
    for each in signatures("fp16", "bf16", "bitcast"):
        arguments = ", ".join("abc"[: len(each.parameters)])
        theirs = BUILTINS.get(str(each), f"{RENAMED.get(each.name, '__' + each.name)}({arguments})")
        if each.name.endswith("_sat") and each.result.startswith("bfloat16"):
            theirs = clamped(each.name, each.result == "bfloat16")
        yield each, f"hipcompat::{each.name}({arguments})", theirs


def operators():
    for type, operator in product(("half", "bfloat16"), "+ - * / == != < <= > >=".split()):
        result = type if operator in "+-*/" else "bool"
        yield Signature(result, f"operator{operator}", (type, type)), f"a {operator} b", f"a {operator} b"


def byte_order():
    for type, bits in ("unsigned short", 16), ("unsigned", 32), ("unsigned long long", 64):
        swap, pointer = f"__builtin_bswap{bits}", f"{type}*"
        yield Signature(type, "byteswap", (type,)), "hipcompat::byteswap(a)", f"{swap}(a)"
        for name, order in ("load_be", swap), ("load_le", ""):
            yield Signature(type, name, (pointer,)), f"hipcompat::{name}<{type}>(a)", f"{order}(load<{type}>(a))"
        stores = {"store_be": f"store(a, {swap}(b))", "store_le": "store(a, b)", "swap_endian_store": f"*a = {swap}(b)"}
        for name, theirs in stores.items():
            yield Signature("int", name, (pointer, type)), f"(hipcompat::{name}(a, b), 0)", f"({theirs}, 0)"


def fp8_casts():
    """HIP 6.2 has only the FNUZ formats, so OCP's are held to its code for their FNUZ twins."""
    for each in FP8:
        fnuz = f"__HIP_{each.name[4:8].upper()}_FNUZ"
        for name, saturation in ("fp8_cast", "__HIP_NOSAT"), ("fp8_cast_sat", "__HIP_SATFINITE"):
            for source in "float", "double", "half", "bfloat16":
                wide = "double" if source == "double" else "float"
                theirs = f"__hip_cvt_{wide}_to_fp8({wide}(a), {saturation}, {fnuz})"
                yield Signature(each.name, f"{name}<{each.name}>", (source,)), None, theirs
        for target in "float", "double", "half", "bfloat16":
            theirs = f"{TYPES.get(target, [target])[0]}(float(same_bits<__hip_fp8_{each.name[4:8]}_fnuz>(a)))"
            yield Signature(target, f"fp8_cast<{target}>", (each.name,)), None, theirs


def wrapped(number, signature, expression, is_ours):
    def cxx(type):
        bare = type.removesuffix("*")
        return type if bare not in TYPES else (f"hipcompat::{bare}" if is_ours else TYPES[bare][0]) + type[len(bare) :]

    def carrier(type):
        return TYPES[type][1] if type in TYPES else cxx(type)

    named = list(zip("abc", signature.parameters, strict=False))
    parameters = ", ".join(f"{carrier(type)} {name}_bits" for name, type in named)
    unpacked = "".join(f"const auto {name} = same_bits<{cxx(type)}>({name}_bits); " for name, type in named)
    result = carrier(signature.result)
    given = f"same_bits<{result}>({expression})" if signature.result in TYPES else f"({result})({expression})"
    return define(f"{'ours' if is_ours else 'theirs'}{number}", parameters, f"{unpacked}return {given};")


@cache
def counts(generated, arch):
    """For each signature, our instructions and the baseline's."""
    cases = [*named_functions(), *operators(), *byte_order(), *fp8_casts()]
    source = f'#include "{BASELINE}"\n#include <hip/hip_fp8.h>\n{OURS}'
    for number, (signature, ours, theirs) in enumerate(cases):
        ours = ours or f"[&] {{ using namespace hipcompat; return {signature.name}(a); }}()".replace(
            "<half>", "<hipcompat::half>"
        )
        source += wrapped(number, signature, ours, True) + wrapped(number, signature, theirs, False)
    code = compile_functions(generated, source, "-w", arch=arch)
    return {str(case[0]): (code[f"ours{number}"], code[f"theirs{number}"]) for number, case in enumerate(cases)}


@pytest.mark.parametrize("arch", ["gfx90a", "gfx942", "gfx1100"])
def test_every_function_is_about_as_short_as_hips(generated, arch):
    measured = dict(counts(generated, arch))
    if arch == "gfx942":  # It has no instruction for OCP's formats, so their baseline is HIP's software.
        in_software = counts(generated, "gfx90a")
        for name in filter(re.compile(r"fp8_e\dm\d\b").search, measured):
            measured[name] = measured[name][0], in_software[name][1]
    print(*(f"{arch} {name}: {len(ours)} / {len(theirs)}" for name, (ours, theirs) in measured.items()), sep="\n")
    assert len(measured) > 290
    assert [name for name, pair in measured.items() if "s_swappc_b64" in pair[0] + pair[1]] == []
    too_long = {
        name: (len(ours), len(theirs))
        for name, (ours, theirs) in measured.items()
        if len(ours) > DEARER.get(name, 1.5 * len(theirs) + 2)
    }
    assert too_long == {}
    assert len(measured["hmax2(half2, half2)"][0]) <= 4
