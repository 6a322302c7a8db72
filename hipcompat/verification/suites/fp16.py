"""The checks of fp16, and of its 2016 names in fp16_legacy."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hipcompat.headers import formats
from hipcompat.prefix import Prefix
from hipcompat.reference import fp16
from hipcompat.verification.checks import BIG_ENDIAN, COMPILED, CUDA_FLAGS, Check, Configuration, Suite
from hipcompat.verification.kinds import BOOL, INT, small_float
from hipcompat.verification.suites import bitcast, floats, paths, values
from hipcompat.verification.suites.floats import FLOAT2, MODES, ORDERED, each
from hipcompat.verification.suites.paths import Configurations

HALF, HALF2 = small_float(formats.HALF), small_float(formats.HALF, 2)
_PLATFORM_HALF, _PLATFORM_HALF2 = values.platform_kinds(formats.HALF, "__half", "__half2")
_GLOBAL = {
    HALF: replace(_PLATFORM_HALF, decode="__half{{from_bits<unsigned short>({bits})}}", encode="to_bits(result.x)"),
    HALF2: _PLATFORM_HALF2,
    FLOAT2: replace(FLOAT2, cxx="::float2"),
}
PLATFORM_TYPES = """\
struct __half { unsigned short x; };
struct alignas(4) __half2 { __half p, q; };
#if !defined(__NVCC__)
struct float2 { float x, y; };
#endif
"""
_SIGNATURES = (
    *floats.signatures(formats.HALF),
    ((HALF,), HALF, "hneq"),
    ((HALF2,), HALF2, "hneq2"),
    ((HALF2, HALF2), HALF2, "low2half2"),
    ((HALF,), INT, each("half2int_{}", MODES)),
    ((INT,), HALF, each("int2half_{}", MODES)),
)
_OF_2016 = f"""
    hadd hsub hmul hfma hadd2 hsub2 hmul2 hfma2 {each("h{0}_sat h{0}2_sat", "add sub mul fma")} hneq hneq2
    {each("h{0} h{0}2 hb{0}2", ORDERED)} hisnan hisnan2 hisinf
    float2half float2half2_rn floats2half2_rn float22half2_rn half2float half22float2 low2float high2float
    low2half high2half half2half2 halves2half2 low2half2 high2half2 lows2half2 highs2half2 lowhigh2highlow
""".split()
_GPUS = tuple(each for each in paths.GPUS if each != paths.SM_80)  # For half, that is as sm_90.
_RARE_PATHS = {
    "half2float": (paths.F16C_AS_GCC,),
    "hsqrt": (paths.SM_52,),
    **dict.fromkeys(("hmin2", "hmax2"), (paths.NEW_CLANG,)),
}
"""Those on which only these functions have code of their own."""
_SINCE_0_2 = "double2half hsqrt hrcp hfloor hceil htrunc hrint".split()


def suite(prefix: Prefix, is_first_release: bool) -> Suite:
    where = paths.on_host(prefix)
    unusual = () if is_first_release else (paths.F16C_DISTURBED, *paths.UNUSUAL)
    functions = floats.function_checks(_SIGNATURES, fp16, (*where, paths.F16C, *_GPUS, *unusual))
    checks = [
        *(_also_on(_RARE_PATHS.get(check.function, ()), check) for check in functions),
        *floats.composed_checks(formats.HALF, fp16, where),
        *(values.layout_check(kind, where) for kind in (HALF, HALF2)),
        *(check for ours, theirs in _GLOBAL.items() for check in values.platform_checks(ours, theirs, where)),
    ]
    if is_first_release:
        return Suite(PLATFORM_TYPES, tuple(check for check in checks if check.function not in _SINCE_0_2))
    return Suite(PLATFORM_TYPES, (*checks, *_value_checks(where)))


def _also_on(more: Configurations, check: Check) -> Check:
    return replace(check, configurations=(*check.configurations, *more))


def _value_checks(where: Configurations) -> Iterator[Check]:
    for kind in HALF, HALF2:
        yield from floats.atomic_checks(kind, _GLOBAL[kind], fp16, (*_GPUS, paths.SM_52))
    yield from values.number_checks(formats.HALF, where)
    yield from values.operator_checks(formats.HALF, _GLOBAL[HALF], fp16, where)
    yield values.from_bits_check(HALF2, where)
    yield from (values.own_volatile_check(kind, where) for kind in (HALF, HALF2))
    yield from (values.volatile_check(kind, _GLOBAL[kind], where) for kind in (HALF, HALF2))
    functions = floats.function_checks(floats.signatures(formats.HALF), fp16, where)
    yield from values.on_volatile_twins(functions, HALF, _GLOBAL[HALF])
    # Not every compiler has the type.
    built_in, interpreted = replace(HALF, cxx="_Float16"), tuple(each for each in where if not each.is_compiled)
    yield Check("half", "from _Float16", (built_in,), HALF, "copy", np.asarray, interpreted, f"{HALF.cxx} copy = a;")
    yield Check("half", "to _Float16", (HALF,), built_in, "static_cast<_Float16>(a)", np.asarray, interpreted)


def legacy_suite() -> Suite:
    everywhere = (paths.OPTIMISED, BIG_ENDIAN, COMPILED)
    originals = [check for check in floats.function_checks(_SIGNATURES, fp16, everywhere) if check.function in _OF_2016]
    checks = [_as_legacy(check) for check in (*originals, *bitcast.named_casts(everywhere))]
    # Where the platform has the types, the header supplies only what has since been dropped.
    on_cuda = Configuration("CUDA's host pass", CUDA_FLAGS, (("cuda_fp16.h", PLATFORM_TYPES),))
    dropped = ("__hneq(a)", "__hneq2(a)", "__low2half2(a, b)")
    checks = [replace(each, configurations=(*everywhere, on_cuda)) if each.case in dropped else each for each in checks]
    typedefs = "same<half, __half>::value && same<half2, __half2>::value"
    layout = f"{typedefs} && sizeof(half) == 2 && sizeof(half2) == 4 && alignof(half2) == 4"
    return Suite("", (*checks, Check("__half2", "size and alignment", (), BOOL, layout, values.true, everywhere)))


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
