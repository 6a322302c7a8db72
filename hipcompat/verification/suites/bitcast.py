"""The checks of the bit casts. Here even a NaN must keep its bits."""

from dataclasses import replace
from functools import partial

from hipcompat.reference import bitcast
from hipcompat.verification.checks import (
    BIG_ENDIAN,
    COMPILED,
    LITTLE_ENDIAN,
    OLD_COMPILER,
    Check,
    Configuration,
    Suite,
    call,
)
from hipcompat.verification.kinds import DOUBLE, FLOAT, INT, LONGLONG, SHORT, UINT, USHORT

EVERYWHERE = (LITTLE_ENDIAN, BIG_ENDIAN, OLD_COMPILER, COMPILED)
_SIGNATURES = {
    "float_as_int": ((FLOAT,), INT),
    "int_as_float": ((INT,), FLOAT),
    "float_as_uint": ((FLOAT,), UINT),
    "uint_as_float": ((UINT,), FLOAT),
    "double_as_longlong": ((DOUBLE,), LONGLONG),
    "longlong_as_double": ((LONGLONG,), DOUBLE),
    "double2hiint": ((DOUBLE,), INT),
    "double2loint": ((DOUBLE,), INT),
    "hiloint2double": ((INT, INT), DOUBLE),
}


def also_constexpr(check: Check) -> Check:
    """The function must work in a constant expression wherever the compiler can cast bits in one."""
    zeros = ", ".join(f"static_cast<{kind.cxx}>(0)" for kind in check.parameters)
    return replace(check, setup=f"VERIFY_CONSTEXPR({check.expression.partition('(')[0]}({zeros}));")


def named_casts(configurations: tuple[Configuration, ...]) -> list[Check]:
    checks = []
    for name, (parameters, result) in _SIGNATURES.items():
        case = call(name, len(parameters))
        checks.append(
            Check(name, case, parameters, result, f"verified::{case}", getattr(bitcast, name), configurations)
        )
    return checks


def suite() -> Suite:
    checks = named_casts(EVERYWHERE)
    for source, target in (SHORT, USHORT), (FLOAT, UINT), (INT, FLOAT), (DOUBLE, LONGLONG), (LONGLONG, DOUBLE):
        case, reference = f"bit_cast<{target.cxx}>(a)", partial(bitcast.bit_cast, target.element)
        checks.append(Check("bit_cast", case, (source,), target, f"verified::{case}", reference, EVERYWHERE))
    return Suite("", tuple(map(also_constexpr, checks)))
