"""The checks of fp16, and of its 2016 names in fp16_legacy."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from hipcompat.prefix import Prefix
from hipcompat.reference import Array, fp16
from hipcompat.verification import inputs, kinds
from hipcompat.verification.checks import (
    BIG_ENDIAN,
    COMPILED,
    CUDA_FLAGS,
    LITTLE_ENDIAN,
    Check,
    Configuration,
    Suite,
    call,
)
from hipcompat.verification.kinds import BOOL, INT, SHORT, USHORT, Kind
from hipcompat.verification.suites import bitcast

FLOAT = replace(kinds.FLOAT, nans_match=True)
HALF = Kind("verified::half", "f2", nans_match=True)
HALF_BITS = replace(HALF, nans_match=False)
HALF2 = Kind("verified::half2", "f2", 2, nans_match=True)
FLOAT2 = Kind(
    "verified::float2",
    "f4",
    2,
    nans_match=True,
    decode="{type}{{from_bits<float>({bits}), from_bits<float>({bits} >> 32)}}",
    encode="to_bits(result.x) | to_bits(result.y) << 32",
)
# The global types. They are filled by member, since their lanes are in memory order on either byte order.
_GLOBAL_HALF = replace(
    HALF, cxx="__half", decode="__half{{from_bits<unsigned short>({bits})}}", encode="to_bits(result.x)"
)
_GLOBAL = {
    HALF: _GLOBAL_HALF,
    HALF2: replace(
        HALF2,
        cxx="__half2",
        decode="__half2{{from_bits<__half>({bits}), from_bits<__half>({bits} >> 16)}}",
        encode="to_bits(result.p) | to_bits(result.q) << 16",
    ),
    FLOAT2: replace(FLOAT2, cxx="::float2"),
}
_PLATFORM_TYPES = """\
struct __half { unsigned short x; };
struct alignas(4) __half2 { __half p, q; };
struct float2 { float x, y; };
"""

_ORDERED = "eq ne lt le gt ge"
_UNORDERED = "equ neu ltu leu gtu geu"
_MODES = "rn rz rd ru"


def _each(pattern: str, words: str) -> str:
    return " ".join(map(pattern.format, words.split()))


# Parameters, result, the functions of 2016, and the later ones.
_SIGNATURES: tuple[tuple[tuple[Kind, ...], Kind, str, str], ...] = (
    ((HALF, HALF), HALF, "hadd hsub hmul hadd_sat hsub_sat hmul_sat", "hdiv hmin hmax"),
    ((HALF2, HALF2), HALF2, "hadd2 hsub2 hmul2 hadd2_sat hsub2_sat hmul2_sat", "hdiv2 h2div hmin2 hmax2"),
    ((HALF,) * 3, HALF, "hfma hfma_sat", ""),
    ((HALF2,) * 3, HALF2, "hfma2 hfma2_sat", ""),
    ((HALF,), HALF, "hneq", "hneg habs"),
    ((HALF2,), HALF2, "hneq2 hisnan2 low2half2 high2half2 lowhigh2highlow", "hneg2 habs2"),
    ((HALF, HALF), BOOL, _each("h{}", _ORDERED), _each("h{}", _UNORDERED)),
    ((HALF2, HALF2), HALF2, _each("h{}2", _ORDERED), _each("h{}2", _UNORDERED)),
    ((HALF2, HALF2), BOOL, _each("hb{}2", _ORDERED), _each("hb{}2", _UNORDERED)),
    ((HALF,), BOOL, "hisnan", ""),
    ((HALF,), INT, "hisinf", _each("half2int_{}", _MODES)),
    ((INT,), HALF, "", _each("int2half_{}", _MODES)),
    ((FLOAT,), HALF, "float2half", _each("float2half_{}", _MODES)),
    ((FLOAT,), HALF2, "float2half2_rn", ""),
    ((FLOAT, FLOAT), HALF2, "floats2half2_rn", ""),
    ((FLOAT2,), HALF2, "float22half2_rn", ""),
    ((HALF,), FLOAT, "half2float", ""),
    ((HALF2,), FLOAT, "low2float high2float", ""),
    ((HALF2,), FLOAT2, "half22float2", ""),
    ((HALF2,), HALF, "low2half high2half", ""),
    ((HALF,), HALF2, "half2half2", ""),
    ((HALF, HALF), HALF2, "halves2half2", ""),
    ((HALF2, HALF2), HALF2, "lows2half2 highs2half2 low2half2", ""),
    ((HALF,), USHORT, "", "half_as_ushort"),
    ((HALF,), SHORT, "", "half_as_short"),
    ((USHORT,), HALF_BITS, "", "ushort_as_half"),
    ((SHORT,), HALF_BITS, "", "short_as_half"),
)


def suite(prefix: Prefix) -> Suite:
    portable = f"-D{prefix.macro}_FP16_PORTABLE"
    compiled = (COMPILED, replace(COMPILED, name="compiled, portable", flags=(portable,)))
    # One interpreted run is the plain build and the other forces the portable path, so that both ways in are tried.
    everywhere = (LITTLE_ENDIAN, replace(BIG_ENDIAN, flags=(*BIG_ENDIAN.flags, portable)), *compiled)
    checks = [
        _check(name, parameters, result, everywhere)
        for parameters, result, original, later in _SIGNATURES
        for name in f"{original} {later}".split()
    ]
    # Only a compiler could fuse the two roundings.
    composed = "verified::hadd(verified::hmul(a, b), c)"
    checks.append(Check("hmul", "hadd(hmul(a, b), c)", (HALF,) * 3, HALF, composed, _multiply_then_add, compiled))
    return Suite(_PLATFORM_TYPES, (*checks, *_type_checks(everywhere)))


def legacy_suite() -> Suite:
    everywhere = (LITTLE_ENDIAN, BIG_ENDIAN, COMPILED)
    originals = [
        _check(name, parameters, result, everywhere)
        for parameters, result, original, _ in _SIGNATURES
        for name in original.split()
    ]
    checks = [_as_legacy(check) for check in (*originals, *bitcast.named_casts(everywhere))]
    # Where the platform has the types, the header supplies only what has since been dropped.
    on_cuda = Configuration("CUDA's host pass", CUDA_FLAGS, (("cuda_fp16.h", _PLATFORM_TYPES),))
    dropped = ("__hneq(a)", "__hneq2(a)", "__low2half2(a, b)")
    checks = [replace(each, configurations=(*everywhere, on_cuda)) if each.case in dropped else each for each in checks]
    typedefs = "same<half, __half>::value && same<half2, __half2>::value"
    layout = f"{typedefs} && sizeof(half) == 2 && sizeof(half2) == 4 && alignof(half2) == 4"
    return Suite("", (*checks, Check("__half2", "size and alignment", (), BOOL, layout, _true, everywhere)))


def _check(name: str, parameters: tuple[Kind, ...], result: Kind, configurations: tuple[Configuration, ...]) -> Check:
    reference = getattr(fp16, name)
    special = None
    if parameters == (INT,):
        special = inputs.integers
    elif (parameters, result) == ((HALF2, HALF2), BOOL):
        special = partial(inputs.beside_true_lanes, reference)
    case = call(name, len(parameters))
    return Check(name, case, parameters, result, f"verified::{case}", reference, configurations, inputs=special)


def _as_legacy(check: Check) -> Check:
    if check.function == "hisinf":
        check = replace(check, result=BOOL, reference=np.isinf)
    return replace(
        check,
        function=f"__{check.function}",
        case=f"__{check.case}",
        expression=f"::__{check.case}",
        parameters=tuple(_GLOBAL.get(kind, kind) for kind in check.parameters),
        result=_GLOBAL.get(check.result, check.result),
    )


def _type_checks(everywhere: tuple[Configuration, ...]) -> Iterator[Check]:
    for name, layout in ("half", "sizeof(T) == 2"), ("half2", "sizeof(T) == 4 && alignof(T) == 4"):
        yield Check(name, "size and alignment", (), BOOL, layout, _true, everywhere, f"using T = verified::{name};")
    for ours, theirs in _GLOBAL.items():
        name = ours.cxx.removeprefix("verified::")
        for source, target, case in (ours, theirs, f"to {theirs.cxx}"), (theirs, ours, f"from {theirs.cxx}"):
            implicit = f"const {target.cxx} converted = a;"
            yield Check(name, case, (source,), target, "converted", np.asarray, everywhere, implicit)


def _multiply_then_add(a: Array, b: Array, c: Array) -> Array:
    return fp16.hadd(fp16.hmul(a, b), c)


_true = partial(np.array, True)
