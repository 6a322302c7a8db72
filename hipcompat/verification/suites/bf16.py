"""The checks of bf16."""

from dataclasses import replace

from hipcompat.headers.formats import BFLOAT16
from hipcompat.prefix import Prefix
from hipcompat.reference import bf16
from hipcompat.verification.checks import Suite
from hipcompat.verification.kinds import small_float
from hipcompat.verification.suites import floats, paths, values

PLATFORM_TYPES = """\
typedef struct { unsigned short data; } hip_bfloat16;
""" + "".join(
    f"""\
struct {name} {{ unsigned short x; }};
struct alignas(4) {name}2 {{ {name} p, q; }};
"""
    for name in ("__hip_bfloat16", "__nv_bfloat16")
)


def suite(prefix: Prefix) -> Suite:
    where, one, pair = paths.on_host(prefix), small_float(BFLOAT16), small_float(BFLOAT16, 2)
    checks = [
        *floats.function_checks(floats.signatures(BFLOAT16), bf16, (*where, *paths.GPUS, *paths.UNUSUAL)),
        *floats.composed_checks(BFLOAT16, bf16, where),
        *values.number_checks(BFLOAT16, where),
        *values.operator_checks(BFLOAT16, replace(one, cxx="__hip_bfloat16"), bf16, where),
        *(check(kind, where) for check in (values.layout_check, values.own_volatile_check) for kind in (one, pair)),
        values.from_bits_check(pair, where),
        *values.platform_checks(one, replace(one, cxx="hip_bfloat16"), where),
    ]
    for name in "__hip_bfloat16", "__nv_bfloat16":
        their_one, their_pair = values.platform_kinds(BFLOAT16, name, f"{name}2")
        for ours, theirs in (one, their_one), (pair, their_pair):
            checks += [*values.platform_checks(ours, theirs, where), values.volatile_check(ours, theirs, where)]
    for ours, theirs in (one, their_one), (pair, their_pair):
        checks += floats.atomic_checks(ours, theirs, bf16, paths.GPUS)
    return Suite(PLATFORM_TYPES, (*checks, *values.on_volatile_twins(checks, one, their_one)))
