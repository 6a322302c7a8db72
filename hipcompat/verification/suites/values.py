"""The checks of the value types: their members, operators and limits."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from types import ModuleType

import numpy as np

from hipcompat.headers.formats import HALF, Format
from hipcompat.reference.rounding import as_real, ladder, round_to
from hipcompat.verification import inputs
from hipcompat.verification.checks import COMPILED, Check, call
from hipcompat.verification.kinds import BOOL, INT, UCHAR, UINT, USHORT, Kind, small_float
from hipcompat.verification.suites.floats import DOUBLE, FLOAT, name_of
from hipcompat.verification.suites.paths import CONSTANT, OPTIMISED, VENDORS, Configurations

_ARITHMETIC = {"+": "hadd", "-": "hsub", "*": "hmul", "/": "hdiv"}
_COMPARISONS = {"==": "heq", "!=": "hneu", "<": "hlt", "<=": "hle", ">": "hgt", ">=": "hge"}
true = partial(np.array, True)


def layout_check(kind: Kind, where: Configurations) -> Check:
    size = kind.width // 8
    layout = f"sizeof({kind.cxx}) == {size} && alignof({kind.cxx}) == {size} && __is_trivially_copyable({kind.cxx})"
    return Check(name_of(kind), "size and alignment", (), BOOL, layout, true, where)


def platform_kinds(format: Format, scalar: str, pair: str) -> tuple[Kind, Kind]:
    """The stand-ins for a platform's types. A pair is filled by member, since its lanes are in memory order."""
    return replace(small_float(format), cxx=scalar), replace(
        small_float(format, 2),
        cxx=pair,
        decode=f"{pair}{{{{from_bits<{scalar}>({{bits}}), from_bits<{scalar}>({{bits}} >> 16)}}}}",
        encode="to_bits(result.p) | to_bits(result.q) << 16",
    )


def platform_checks(ours: Kind, theirs: Kind, where: Configurations) -> Iterator[Check]:
    for source, target, case in (ours, theirs, f"to {theirs.cxx}"), (theirs, ours, f"from {theirs.cxx}"):
        implicit = f"const {target.cxx} converted = a;"
        yield Check(name_of(ours), case, (source,), target, "converted", np.asarray, where, implicit)


def volatile_check(ours: Kind, theirs: Kind, where: Configurations) -> Check:
    setup = f"const volatile {theirs.cxx}& shared = a; const {ours.cxx} copy = shared;"
    return Check(name_of(ours), f"from volatile {theirs.cxx}", (theirs,), ours, "copy", np.asarray, where, setup)


def on_volatile_twins(checks: Iterable[Check], ours: Kind, theirs: Kind) -> Iterator[Check]:
    """The functions from values to a value give the platform's type, if an operand is a volatile one of those."""
    for check in checks:
        if {*check.parameters, check.result} == {ours} and check.case == call(check.function, len(check.parameters)):
            yield replace(
                check,
                case=check.case.replace("(a", f"(volatile {theirs.cxx} a"),
                parameters=(theirs, *check.parameters[1:]),
                result=theirs,
                expression=check.expression.replace("(a", f"(static_cast<const volatile {theirs.cxx}&>(a)"),
            )


def own_volatile_check(kind: Kind, where: Configurations) -> Check:
    setup = f"volatile {kind.cxx} shared{{}}; shared = a; const {kind.cxx} copy = shared;"
    return Check(name_of(kind), "volatile", (kind,), kind, "copy", np.asarray, where, setup)


def from_bits_check(kind: Kind, where: Configurations) -> Check:
    bits, exact = {8: UCHAR, 16: USHORT, 32: UINT}[kind.width], replace(kind, nans_match=kind.width == 8)
    constant = f'static_assert({kind.cxx}::from_bits(1).bits == 1, "");'
    expression = f"{kind.cxx}::from_bits(a)"
    return Check(name_of(kind), "from_bits(a)", (bits,), exact, expression, kind.from_bits, where, constant)


def number_checks(format: Format, where: Configurations) -> Iterator[Check]:
    """What the type of one number has, in any format."""
    one, name = small_float(format), format.name
    yield from_bits_check(one, where)
    converting = (*where, CONSTANT, *VENDORS)
    for real in FLOAT, DOUBLE, INT:
        constant = f"VERIFY_CONSTEXPR({one.cxx}({real.cxx}(1)));"
        made = Check(
            name, f"{name}({real.cxx})", (real,), one, f"{one.cxx}(a)", partial(round_to, format), converting, constant
        )
        yield replace(made, inputs=inputs.integers) if real == INT else made
    for real in FLOAT, DOUBLE:
        yield Check(name, f"{real.cxx}({name})", (one,), real, f"static_cast<{real.cxx}>(a)", as_real, converting)
    for member, (kind, value) in _limits(format).items():
        case = f"limits<{name}>::{member}"
        expression = f"static_cast<{kind.cxx}>(verified::limits<{one.cxx}>::{member})"
        yield Check("limits", case, (), kind, expression, partial(np.array, value), (OPTIMISED, COMPILED))
    standard = f"std::numeric_limits<{one.cxx}>"
    facts = f"{standard}::round_style == std::round_to_nearest && {standard}::has_denorm == std::denorm_present"
    facts += f" && !{standard}::has_denorm_loss && __is_base_of(verified::limits<{one.cxx}>, {standard})"
    yield Check("limits", f"std::numeric_limits<{name}>", (), BOOL, facts, true, (OPTIMISED,))


def _limits(format: Format) -> dict[str, tuple[Kind, float]]:
    one, values = small_float(format), ladder(format)
    digits, smallest_normal, largest = format.fraction + 1, values[2**format.fraction], values[-1]
    has_infinity = format.infinity is not None
    return {
        "min()": (one, smallest_normal),
        "max()": (one, largest),
        "lowest()": (one, -largest),
        "denorm_min()": (one, values[1]),
        "epsilon()": (one, values[values > 1][0] - 1),
        "round_error()": (one, 0.5),
        "infinity()": (one, math.inf if has_infinity else 0),
        "quiet_NaN()": (one, math.nan),
        "signaling_NaN()": (one, math.nan if has_infinity else 0),
        "radix": (INT, 2),
        "digits": (INT, digits),
        "digits10": (INT, math.floor((digits - 1) * math.log10(2))),
        "max_digits10": (INT, math.ceil(1 + digits * math.log10(2))),
        "min_exponent": (INT, math.frexp(smallest_normal)[1]),
        "min_exponent10": (INT, math.ceil(math.log10(smallest_normal))),
        "max_exponent": (INT, math.frexp(largest)[1]),
        "max_exponent10": (INT, math.floor(math.log10(largest))),
        **dict.fromkeys(("is_specialized", "is_signed", "is_bounded", "has_quiet_NaN"), (BOOL, True)),
        **dict.fromkeys(("is_integer", "is_exact", "is_modulo", "traps", "tinyness_before"), (BOOL, False)),
        **dict.fromkeys(("has_infinity", "has_signaling_NaN"), (BOOL, has_infinity)),
        "is_iec559": (BOOL, format == HALF),
    }


def operator_checks(format: Format, theirs: Kind, references: ModuleType, where: Configurations) -> Iterator[Check]:
    one, where = small_float(format), (*where, *VENDORS)
    for sign, reference in ("+", np.asarray), ("-", references.hneg):
        yield Check(f"operator{sign}", f"{sign}a", (one,), one, f"{sign}a", reference, where)
    for sign, function in (_ARITHMETIC | _COMPARISONS).items():
        result, reference = one if sign in _ARITHMETIC else BOOL, getattr(references, function)
        yield Check(f"operator{sign}", f"a {sign} b", (one, one), result, f"a {sign} b", reference, where)
        for mixed in (one, theirs), (theirs, one):
            case = f" {sign} ".join(map(name_of, mixed))
            yield Check(f"operator{sign}", case, mixed, result, f"a {sign} b", reference, (OPTIMISED,))
        if sign in _ARITHMETIC:
            update = f"auto updated = a; updated {sign}= b;"
            yield Check(f"operator{sign}=", f"a {sign}= b", (one, one), one, "updated", reference, where, update)
