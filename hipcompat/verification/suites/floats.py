"""What the checks of fp16, bf16 and fp8 share: their kinds, and the functions that both 16-bit formats have."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from types import ModuleType

import numpy as np

from hipcompat.headers.formats import Format
from hipcompat.reference import Array
from hipcompat.verification import inputs, kinds
from hipcompat.verification.checks import Check, call
from hipcompat.verification.kinds import BOOL, INT, SHORT, USHORT, Kind, small_float
from hipcompat.verification.suites.paths import CONSTANT, VARIANTS, Configurations

Signatures = tuple[tuple[tuple[Kind, ...], Kind, str], ...]
"""Parameters, result, and the names that have them."""

FLOAT = replace(kinds.FLOAT, nans_match=True)
DOUBLE = replace(kinds.DOUBLE, nans_match=True)
FLOAT2 = Kind(
    "verified::float2",
    "f4",
    2,
    nans_match=True,
    decode="{type}{{from_bits<float>({bits}), from_bits<float>({bits} >> 32)}}",
    encode="to_bits(result.x) | to_bits(result.y) << 32",
)
ORDERED = "eq ne lt le gt ge"
MODES = "rn rz rd ru"
_PLAIN = re.compile(
    r"hb?(eq|ne|lt|le|gt|ge)(u|u?2)|h(ne[gq]|abs|isnan|isinf)2?|\w+_as_\w+|(low|high|halves)s?2(half|bfloat16)2?|lowhigh\w+"
)
"""These move bits, or combine the results of functions that run on every variant of a path. They need only the path."""


def name_of(kind: Kind) -> str:
    return kind.cxx.removeprefix("verified::")


def each(pattern: str, words: str) -> str:
    return " ".join(map(pattern.format, words.split()))


def signatures(format: Format) -> Signatures:
    one, pair, name = small_float(format), small_float(format, 2), format.name
    tests = f"{ORDERED} {each('{}u', ORDERED)}"
    return (
        ((one, one), one, "hadd hsub hmul hadd_sat hsub_sat hmul_sat hdiv hmin hmax"),
        ((pair, pair), pair, "hadd2 hsub2 hmul2 hadd2_sat hsub2_sat hmul2_sat hdiv2 h2div hmin2 hmax2"),
        ((one,) * 3, one, "hfma hfma_sat"),
        ((pair,) * 3, pair, "hfma2 hfma2_sat"),
        ((one,), one, "hneg habs hsqrt hrcp hfloor hceil htrunc hrint"),
        ((pair,), pair, f"hneg2 habs2 hisnan2 low2{name}2 high2{name}2 lowhigh2highlow"),
        ((one, one), BOOL, each("h{}", tests)),
        ((pair, pair), pair, each("h{}2", tests)),
        ((pair, pair), BOOL, each("hb{}2", tests)),
        ((one,), BOOL, "hisnan"),
        ((one,), INT, "hisinf"),
        ((FLOAT,), one, f"float2{name} {each(f'float2{name}_{{}}', MODES)}"),
        ((DOUBLE,), one, f"double2{name}"),
        ((FLOAT,), pair, f"float2{name}2_rn"),
        ((FLOAT, FLOAT), pair, f"floats2{name}2_rn"),
        ((FLOAT2,), pair, f"float22{name}2_rn"),
        ((one,), FLOAT, f"{name}2float"),
        ((pair,), FLOAT, "low2float high2float"),
        ((pair,), FLOAT2, f"{name}22float2"),
        ((pair,), one, f"low2{name} high2{name}"),
        ((one,), pair, f"{name}2{name}2"),
        ((one, one), pair, f"halves2{name}2"),
        ((pair, pair), pair, f"lows2{name}2 highs2{name}2"),
        ((one,), USHORT, f"{name}_as_ushort"),
        ((one,), SHORT, f"{name}_as_short"),
        ((USHORT,), replace(one, nans_match=False), f"ushort_as_{name}"),
        ((SHORT,), replace(one, nans_match=False), f"short_as_{name}"),
    )


def function_checks(table: Signatures, references: ModuleType, where: Configurations) -> Iterator[Check]:
    for parameters, result, names in table:
        for name in names.split():
            reference, case, first = getattr(references, name), call(name, len(parameters)), parameters[0]
            paths = tuple(each for each in where if each not in VARIANTS) if _PLAIN.fullmatch(name) else where
            paths += (CONSTANT,) if re.fullmatch(r"float2\w+_r[zdu]", name) else ()
            check = Check(name, case, parameters, result, f"verified::{case}", reference, paths)
            if first == INT:
                check = replace(check, inputs=inputs.integers)
            elif first.format and first.lanes == 2 and result == BOOL:
                check = replace(check, inputs=partial(inputs.beside_true_lanes, first.format, reference))
            yield check


def composed_checks(format: Format, references: ModuleType, where: Configurations) -> Iterator[Check]:
    """Calls that a compiler could fuse, or cancel under -ffast-math. The evaluator does neither."""
    one, compiled = small_float(format), tuple(each for each in where if each.is_compiled)
    add, sub, mul, div = references.hadd, references.hsub, references.hmul, references.hdiv
    for name, case, count, reference in (
        ("hmul", "hadd(hmul(a, b), c)", 3, partial(_nested, add, mul)),
        ("hsub", "hsub(hadd(a, b), b)", 2, partial(_nested, sub, add)),
        ("hsub", "hsub(a, a)", 1, partial(_with_itself, sub)),
        ("hdiv", "hdiv(a, a)", 1, partial(_with_itself, div)),
        ("hadd", "hadd(a, 0)", 1, partial(_with_zero, add)),
        ("hmul", "hmul(a, 0)", 1, partial(_with_zero, mul)),
    ):
        expression = case.replace("0", f"verified::ushort_as_{format.name}(0)")
        yield Check(name, case, (one,) * count, one, expression, reference, compiled)


def _nested(outer: Callable[..., Array], inner: Callable[..., Array], *operands: Array) -> Array:
    return outer(inner(*operands[:2]), operands[-1])


def _with_itself(function: Callable[..., Array], a: Array) -> Array:
    return function(a, a)


def _with_zero(function: Callable[..., Array], a: Array) -> Array:
    return function(a, np.zeros_like(a))


def atomic_checks(kind: Kind, theirs: Kind, references: ModuleType, where: Configurations) -> Iterator[Check]:
    """With no other thread. A pair of values is in memory, and one of them or both get the addition."""
    pair = replace(kind, cxx="unsigned", lanes=2)
    for pointee, lane in product((kind.cxx, theirs.cxx), range(2 // kind.lanes)):
        address = f"static_cast<{pointee}*>(static_cast<void*>(reinterpret_cast<char*>(&word) + {2 * lane}))"
        operand, taken = (
            ("verified::low2" + name_of(kind) + "(b)", slice(lane, lane + 1)) if kind.lanes == 1 else ("b", slice(2))
        )
        setup = f"unsigned word = a; const {kind.cxx} old = verified::atomic_add({address}, {operand});"
        # The word is spoilt unless the old value came back.
        expression = f"old.bits == static_cast<decltype(old.bits)>(a >> {16 * lane}) ? word : ~word"
        case = f"atomic_add({pointee.removeprefix('verified::')}*, b){' in the high half' * lane}"
        given = replace(pair, cxx=kind.cxx + "2" * (kind.lanes == 1))
        yield Check(
            "atomic_add", case, (pair, given), pair, expression, partial(_added, references.hadd, taken), where, setup
        )


def _added(add: Callable[..., Array], taken: slice, held: Array, value: Array) -> Array:
    result = held.copy()
    result[:, taken] = add(held[:, taken], value[:, : result[:, taken].shape[1]])
    return result
