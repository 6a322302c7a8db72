"""The compiler's floating-point builtins, as AMD's ISA manuals and Intel's describe the instructions behind them.

A model takes the processor first. A vector is a list of its lanes.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from hipcompat.headers.formats import E4M3, E4M3_FNUZ, E5M2, E5M2_FNUZ, HALF, Format
from hipcompat.verification.evaluator.terms import Untraceable, Value, select
from hipcompat.verification.hardware import Processor, ieee
from hipcompat.verification.hardware.ieee import Operation, bits, constant, is_finite, is_nan, is_negative


def _plain(operation: Operation) -> Operation:
    return lambda _processor, *operands: operation(*operands)


def _fma(*operands: Value) -> Value:
    return ieee.multiply_add(*(each.astype(np.float64) for each in operands)).astype(operands[0].dtype)


def _quiet(value: Value) -> Value:
    quiet_bit = 1 << np.finfo(value.dtype).nmant - 1
    return select(is_nan(value), (bits(value) | quiet_bit).view(value.dtype), value)


def _extreme(is_larger: bool, a: Value, b: Value) -> Value:
    """In IEEE mode, which kernels run in, a signalling NaN is not ignored."""
    signals = (bits(_quiet(a)) != bits(a)) | (bits(_quiet(b)) != bits(b))
    return select(signals, constant(a, np.nan), ieee.extreme(is_larger, a, b))


def _median(a: Value, b: Value, c: Value) -> Value:
    """With a NaN it gives the smallest of the others."""
    smaller, larger = partial(ieee.extreme, False), partial(ieee.extreme, True)
    median = larger(smaller(a, b), smaller(larger(a, b), c))
    return select(is_nan(a) | is_nan(b) | is_nan(c), smaller(smaller(a, b), c), median)


def _estimate(operation: Operation, processor: Processor, x: Value) -> Value:
    """These instructions are good to one unit in the last place, and have no subnormals."""
    nearest = ieee.flushed(operation(ieee.flushed(x)))
    missed = (nearest.view(np.int32) + processor.estimate_error).view(np.float32)
    return select(is_finite(nearest) & (nearest != 0), missed, nearest)


def _frexp_exponent(x: Value) -> Value:
    power = ieee.exponent(x.astype(np.float64)) + 1
    return select(is_finite(x) & (x != 0), power, np.int64(0)).astype(np.int32)


def _ldexp(x: Value, power: Value) -> Value:
    limit = np.int32(400)  # Any more takes every float out of range just the same.
    power = select(power > limit, limit, select(power < -limit, -limit, power))
    return select(is_finite(x), ieee.scaled(x.astype(np.float64), power).astype(np.float32), x)


def _fix_up_division(quotient: Value, divisor: Value, dividend: Value) -> Value:
    infinite, zero = (abs(dividend) == np.inf) | (divisor == 0), (abs(divisor) == np.inf) | (dividend == 0)
    size = select(infinite, constant(quotient, np.inf), select(zero, constant(quotient, 0), quotient))
    signed = ieee.with_sign(size, is_negative(dividend) ^ is_negative(divisor))
    return select(is_nan(dividend) | is_nan(divisor) | (infinite & zero), constant(quotient, np.nan), signed)


def _pack_toward_zero(*floats: Value) -> list[Value]:
    return [ieee.narrow(HALF, each.astype(np.float64), np.trunc).view(np.float16) for each in floats]


def _immediate(value: Value) -> int:
    if value.ndim:
        raise Untraceable
    return int(value)


def _from_fp8(formats: tuple[Format, Format], processor: Processor, word: Value, byte: Value) -> Value:
    code = (bits(word) >> 8 * _immediate(byte)).astype(np.uint8)
    return ieee.widen(formats[processor.has_fnuz], code).astype(np.float32)


def _to_fp8(formats: tuple[Format, Format], processor: Processor, *operands: Value) -> Value:
    """With the mode bit FP16_OVFL clear, as it is by default, nothing saturates."""
    *floats, old, is_high = operands
    low, high = (ieee.narrow(formats[processor.has_fnuz], each.astype(np.float64)).astype(np.uint32) for each in floats)
    shift = 16 * _immediate(is_high)
    return ((high << 8 | low) << shift | bits(old) & 0xFFFF0000 >> shift).view(np.int32)


def _f16c_narrow(processor: Processor, floats: Sequence[Value], control: Value) -> list[Value]:
    """Bit 2 of the control asks for the processor's own mode."""
    modes = (np.rint, np.floor, np.ceil, np.trunc)
    rounding = modes[processor.cancels_to_negative_zero if _immediate(control) & 4 else _immediate(control) & 3]
    return [ieee.narrow(HALF, each.astype(np.float64), rounding).view(np.int16) for each in floats] + [np.int16(0)] * 4


def _f16c_widen(halves: Sequence[Value]) -> list[Value]:
    return [each.view(np.float16).astype(np.float32) for each in halves[:4]]


_FOR_EACH_TYPE: dict[str, Operation] = {
    "fma": _fma,
    "fmin": partial(_extreme, False),
    "fmax": partial(_extreme, True),
    "canonicalize": _quiet,
    "sqrt": np.sqrt,
    **{rounding.__name__: rounding for rounding in (np.rint, np.trunc, np.floor, np.ceil)},
}
_FP8 = {"fp8": (E4M3, E4M3_FNUZ), "bf8": (E5M2, E5M2_FNUZ)}
_NAMED: dict[str, Operation] = {
    **{name + suffix: _plain(model) for name, model in _FOR_EACH_TYPE.items() for suffix in ("f", "f16")},
    **{
        f"elementwise_{name.removeprefix('f') if name in ('fmin', 'fmax') else name}": _plain(model)
        for name, model in _FOR_EACH_TYPE.items()
    },
    "sqrt": _plain(np.sqrt),
    "islessgreater": _plain(lambda a, b: ieee.compare("ne", a, b).astype(np.int32)),
    "constant_p": lambda processor, _value: np.int32(processor.is_relaxed),
    "is_constant_evaluated": lambda processor: np.bool_(processor.is_compiling),
    "amdgcn_rcpf": partial(_estimate, lambda x: 1 / x),
    "amdgcn_sqrtf": partial(_estimate, np.sqrt),
    "amdgcn_frexp_expf": _plain(_frexp_exponent),
    "amdgcn_frexp_mantf": _plain(lambda x: _ldexp(x, -_frexp_exponent(x))),
    "amdgcn_ldexpf": _plain(_ldexp),
    "amdgcn_fmed3f": _plain(_median),
    "amdgcn_div_fixuph": _plain(_fix_up_division),
    "amdgcn_cvt_pkrtz": _plain(_pack_toward_zero),
    **{f"amdgcn_cvt_f32_{name}": partial(_from_fp8, formats) for name, formats in _FP8.items()},
    **{f"amdgcn_cvt_pk_{name}_f32": partial(_to_fp8, formats) for name, formats in _FP8.items()},
    "ia32_vcvtps2ph": _f16c_narrow,
    "ia32_vcvtph2ps": _plain(_f16c_widen),
}
BUILTINS = {f"__builtin_{name}": model for name, model in _NAMED.items()}
