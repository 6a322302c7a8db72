"""NVIDIA's instructions, after the PTX ISA manual. Operands and results are bits."""

import operator
import re
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from hipcompat.headers.formats import BFLOAT16, E4M3, E5M2, HALF, Format
from hipcompat.verification.evaluator.terms import Value, pair, select
from hipcompat.verification.hardware import ieee
from hipcompat.verification.hardware.ieee import Operation, bits, narrow, widen

_FORMATS = {"f16": HALF, "bf16": BFLOAT16, "e4m3": E4M3, "e5m2": E5M2}
_ROUNDINGS = {"rn": np.rint, "rz": np.trunc, "rm": np.floor, "rp": np.ceil}
_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_TYPE = r"(?P<format>b?f16)"
_TEST = r"(?P<test>(?:eq|ne|lt|le|gt|ge)u?)"
_MODE = r"(?P<mode>r[nzmp])"
_MODELS: list[tuple[str, Operation]] = []


def _models(pattern: str) -> Callable[[Operation], Operation]:
    """The pattern's groups come to the model by name. One named `packed` applies it to each half of its operands."""

    def register(model: Operation) -> Operation:
        _MODELS.append((pattern, model))
        return model

    return register


@cache
def model_of(instruction: str) -> Operation | None:
    for pattern, model in _MODELS:
        if found := re.fullmatch(pattern, instruction):
            groups = found.groupdict()
            is_packed = groups.pop("packed", None)
            named = {name: _FORMATS[text] if name == "format" else text for name, text in groups.items()}
            return partial(_in_each_lane, partial(model, **named)) if is_packed else partial(model, **named)
    return None


def _in_each_lane(model: Operation, *words: Value) -> Value:
    low, high = (model(*((word >> shift).astype(np.uint16) for word in words)) for shift in (0, 16))
    return pair(high, low)


def _real(code: Value) -> Value:
    return code.view(f"f{code.itemsize}").astype(np.float64)


def _saturated(format: Format, code: Value, sat: str | None) -> Value:
    return narrow(format, ieee.clamped(widen(format, code))) if sat else code


@_models(rf"(?P<name>add|sub|mul)(?:\.rn)?(?P<sat>\.sat)?\.{_TYPE}(?P<packed>x2)?")
@_models(rf"atom\.(?P<name>add)\.noftz\.{_TYPE}(?P<packed>x2)?")
def _arithmetic(a: Value, b: Value, *, name: str, format: Format, sat: str | None = None) -> Value:
    return _saturated(format, ieee.rounded(format, _ARITHMETIC[name], a, b), sat)


@_models(rf"fma\.rn(?P<sat>\.sat)?\.{_TYPE}(?P<packed>x2)?")
def _fma(*codes: Value, format: Format, sat: str | None) -> Value:
    return _saturated(format, narrow(format, ieee.multiply_add(*(widen(format, code) for code in codes))), sat)


@_models(rf"(?P<name>min|max)\.{_TYPE}(?P<packed>x2)?")
def _extreme(a: Value, b: Value, *, name: str, format: Format) -> Value:
    return narrow(format, ieee.extreme(name == "max", widen(format, a), widen(format, b)))


@_models(rf"setp\.{_TEST}\.{_TYPE}")
def _set_predicate(a: Value, b: Value, *, test: str, format: Format) -> Value:
    return ieee.compare(test, widen(format, a), widen(format, b))


@_models(rf"set\.{_TEST}\.{_TYPE}(?P<packed>x2)\.(?P=format)x2")
def _set(a: Value, b: Value, *, test: str, format: Format) -> Value:
    return select(_set_predicate(a, b, test=test, format=format), np.uint16(format.one), np.uint16(0))


@_models(r"selp\.[sub]32")
def _select(chosen: Value, other: Value, predicate: Value) -> Value:
    return select(predicate, chosen, other)


@_models(r"atom\.cas\.b32")
def _compare_and_swap(held: Value, expected: Value, desired: Value) -> Value:
    return select(held == expected, desired, held)


@_models(r"(?P<name>div|sqrt)\.rn\.f(?P<width>32|64)")
def _on_floats(*codes: Value, name: str, width: str) -> Value:
    return bits((np.divide if name == "div" else np.sqrt)(*(code.view(f"float{width}") for code in codes)))


@_models(r"cvt\.f32\.f16")
def _to_float(a: Value) -> Value:
    return bits(a.view(np.float16).astype(np.float32))


@_models(rf"cvt\.{_MODE}\.{_TYPE}\.(?P<source>f32|f64|s32)")
def _narrow(a: Value, *, mode: str, format: Format, source: str) -> Value:
    return narrow(format, a.view(np.int32).astype(np.float64) if source == "s32" else _real(a), _ROUNDINGS[mode])


@_models(rf"cvt\.rn\.{_TYPE}x2\.f32")
@_models(r"cvt\.rn\.satfinite\.(?P<format>e4m3|e5m2)x2\.f32")
def _narrow_two(high: Value, low: Value, *, format: Format) -> Value:
    return pair(*(narrow(format, _real(each), saturate=format.width == 8) for each in (high, low)))


@_models(r"cvt\.rn\.f16x2\.(?P<format>e4m3|e5m2)x2")
def _widen_two(a: Value, *, format: Format) -> Value:
    return pair(*(narrow(HALF, widen(format, (a >> shift).astype(np.uint8))) for shift in (8, 0)))


@_models(rf"cvt\.{_MODE}i\.{_TYPE}\.(?P=format)")
def _to_whole(a: Value, *, mode: str, format: Format) -> Value:
    return narrow(format, _ROUNDINGS[mode](widen(format, a)))


@_models(rf"cvt\.{_MODE}i\.s32\.{_TYPE}")
def _to_int(a: Value, *, mode: str, format: Format) -> Value:
    return bits(ieee.to_int(_ROUNDINGS[mode](widen(format, a))))
