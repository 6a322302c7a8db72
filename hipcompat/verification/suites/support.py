"""The checks of the support header. Those of its vectors and its bfloat16 are here."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from hipcompat.prefix import Prefix
from hipcompat.reference import Array, support
from hipcompat.verification.checks import COMPILED, Check, Suite
from hipcompat.verification.kinds import DOUBLE, FLOAT, INT, UCHAR, USHORT, Kind
from hipcompat.verification.suites import gates, targets

_VERSIONS = (gates.under(f"HIP {major}.{minor}", (major, minor)) for major, minor in ((5, 5), (6, 0), (7, 0)))
_EVERYWHERE = (*_VERSIONS, gates.under("HIP 7.0 as GCC", (7, 0), "-U__clang__"), COMPILED)
_ELEMENTS = {"uchar": "unsigned char", "float": "float", "longlong": "long long"}
_BYTES = Kind("verify_word", "u1", 4, decode="{bits}")
"""A byte for each lane of a vector, and zeros after them."""
_PRELUDE = """\
#ifndef VERIFY_NO_VECTORS
#include <hip/hip_vector_types.h>
#endif
// The model of HIP only declares these. Under GCC they stay so: there HIP 7's read stale lanes, and must not be called.
#if defined(__MODEL_LANES) && defined(__clang__)
template <class T> T& HIP_vector_base<T, 3>::Native_vec_::operator[](unsigned lane) noexcept { return d[lane]; }
template <class T> T HIP_vector_base<T, 3>::Native_vec_::operator[](unsigned lane) const noexcept { return d[lane]; }
#endif
struct __hip_bfloat16 { __hip_bfloat16(unsigned short given) : bits(given) {} protected: unsigned short bits; };
namespace verify_detail {
struct bfloat16_heir : __hip_bfloat16 { bfloat16_heir(unsigned short given) : __hip_bfloat16(given) {} };
struct own { int before, data; };
template <class T> T& counted(T& object, int& count) { ++count; return object; }
#ifndef VERIFY_NO_VECTORS
struct heir : int2 { heir(int lane) : int2(0, lane) {} };
struct final_heir final : int2 { final_heir(int lane) : int2(0, lane) {} };
struct hider : int2 { int data[2]; hider(int lane) : int2(0, 0), data{0, lane} {} };
struct final_hider final : int2 { int data[2]; final_hider(int lane) : int2(0, 0), data{0, lane} {} };
#endif
struct wrapped { int value; constexpr explicit wrapped(int given) : value(given) {} };
// GCC has no such vectors, and the accessor gives it another type for rank 3.
#ifdef __clang__
template <class A, class B> using same_on_clang = same<A, B>;
#else
template <class A, class B> using same_on_clang = same<A, A>;
#endif
}
"""


def suite(prefix: Prefix, is_first_release: bool) -> Suite:
    access = f"{prefix.macro}_HIPVEC_ACCESS"
    checks = [
        check for element in _ELEMENTS for rank in (1, 2, 3, 4) for check in _vector_checks(access, element, rank)
    ]
    checks += _other_types(access)
    if not is_first_release:
        checks += (*_splat_macro(f"{prefix.macro}_SPLAT"), *_bfloat16_bits(f"{prefix.macro}_BF16_BITS"))
    checks += (*gates.checks(prefix, is_first_release), *targets.wave_size_checks(prefix, is_first_release))
    return Suite(gates.PRELUDE + _PRELUDE, tuple(checks))


def _vector_checks(access: str, element: str, rank: int) -> Iterator[Check]:
    vector, lanes = f"{element}{rank}", range(rank)
    given = [f"static_cast<{_ELEMENTS[element]}>(a >> {8 * lane} & 255)" for lane in lanes]
    members = [f"v.{name}" for name in "xyzw"[:rank]]
    types = " ".join(
        f"static_assert(verify_detail::same_on_clang<decltype(({access}(*static_cast<{cv} {vector}*>(nullptr)))), "
        f'{cv} {vector}::Native_vec_&>::value, "the accessor does not give the native vector");'
        for cv in ("", "const", "volatile", "const volatile")
    )
    uses = {
        "read": (f"{types} const {vector} v({', '.join(given)});", [f"{access}(*&v)[{lane}]" for lane in lanes]),
        "write": (f"{vector} v; " + " ".join(f"{access}(v)[{lane}] = {given[lane]};" for lane in lanes), members),
        "temporary": ("", [f"{access}({vector}{{{', '.join(given)}}})[{lane}]" for lane in lanes]),
    }
    for use, (setup, results) in uses.items():
        reference = partial(_padded, support.hipvec_access, rank)
        yield Check(
            access,
            f"{vector}, {use}",
            (_BYTES,),
            _BYTES,
            _packed(results),
            reference,
            _EVERYWHERE,
            setup,
            _distinct_lanes,
        )
    setup = f"static constexpr {vector} constant = verified::splat<{vector}>(1); static_cast<void>(sizeof constant);"
    setup += f" const {vector} v = verified::splat<{vector}>(a);"
    reference = partial(_padded, support.splat, rank)
    yield Check("splat", f"splat<{vector}>(a)", (UCHAR,), _BYTES, _packed(members), reference, _EVERYWHERE, setup)


def _packed(lanes: list[str]) -> str:
    return " | ".join(f"static_cast<verify_word>({lane}) << {8 * index}" for index, lane in enumerate(lanes))


def _padded(meaning: Callable[[int, Array], Array], rank: int, given: Array) -> Array:
    return np.pad(meaning(rank, given), ((0, 0), (0, 4 - rank)))


def _distinct_lanes() -> list[Array]:
    return [np.add.outer(np.arange(256), [0, 67, 134, 201]).astype(np.uint8)]


def _other_types(access: str) -> Iterator[Check]:
    on_int = partial(Check, parameters=(INT,), result=INT, reference=np.asarray, configurations=_EVERYWHERE)
    yield on_int(access, "a struct with its own data", expression=f"{access}(verify_detail::own{{0, a}})")
    for name, case in ("heir", "class derived from a vector"), ("hider", "derived class with its own data"):
        for final in ("", "final_"):
            setup = f"verify_detail::{final}{name} v(a);"
            yield on_int(access, f"a {final.replace('_', ' ')}{case}", expression=f"int({access}(v)[1])", setup=setup)
    setup = f"int count = 0; int2 v(0, 0); {access}(verify_detail::counted(v, count))[0] = 1;"
    yield Check(access, "how often it evaluates", (), INT, "count", partial(np.array, 1), _EVERYWHERE, setup)
    yield on_int("splat", "splat<struct>(a)", expression="verified::splat<verify_detail::wrapped>(a).value")
    yield on_int("splat", "splat<int2>(int2)", expression="int(verified::splat<int2>(int2(0, a)).y)")
    yield on_int("splat", "splat<double>(a)", expression="verified::splat<double>(a)", result=DOUBLE)
    setup = "int2 v(0, 0); verified::splat<int2&>(v).y = a;"
    yield on_int("splat", "splat<int2&>(int2)", expression="int(v.y)", setup=setup)
    last_lane = "float(verified::splat<float4>(a).w)"
    yield Check("splat", "splat<float4>(a).w", (FLOAT,), FLOAT, last_lane, np.asarray, _EVERYWHERE)


def _splat_macro(macro: str) -> Iterator[Check]:
    for vector, qualifier in {"int2": "", "float3": "const ", "uchar4": "volatile ", "int4": "const volatile "}.items():
        rank, use = int(vector[-1]), f"{vector}({macro}(a, {qualifier}{vector}))"
        lanes, reference = _packed([f"v.{name}" for name in "xyzw"[:rank]]), partial(_padded, support.splat, rank)
        yield Check(macro, use, (UCHAR,), _BYTES, lanes, reference, _EVERYWHERE, f"const {vector} v = {use};")
    on_int = partial(Check, macro, parameters=(INT,), result=INT, reference=np.asarray, configurations=_EVERYWHERE)
    yield on_int("for a number", expression=f"{macro}(a, double)")
    yield on_int("for a struct", expression=f"verify_detail::wrapped({macro}(a, verify_detail::wrapped)).value")
    yield on_int("of a vector", expression=f"int(int2({macro}(v, int2)).y)", setup="const int2 v(0, a);")
    setup = f"int count = 0; const int2 v({macro}(++count, HIP_vector_type<int, 2>));"
    yield Check(macro, "how often it evaluates", (), INT, "count * int(v.y)", partial(np.array, 1), _EVERYWHERE, setup)


def _bfloat16_bits(macro: str) -> Iterator[Check]:
    types = " ".join(
        f"static_assert(same<decltype({macro}(*static_cast<{cv} __hip_bfloat16*>(nullptr))), "
        f'{cv} unsigned short&>::value, "the bits do not have the qualifiers of the object");'
        for cv in ("", "const")
    )
    uses = {
        "read": (f"{types} const __hip_bfloat16 v(a);", f"{macro}(v)"),
        "write": (f"__hip_bfloat16 v(0); {macro}(v) = a;", "static_cast<unsigned short>(to_bits(v))"),
        "temporary": ("", f"{macro}(__hip_bfloat16(a))"),
        "a derived class": ("verify_detail::bfloat16_heir v(a);", f"{macro}(v)"),
    }
    for case, (setup, expression) in uses.items():
        yield Check(macro, case, (USHORT,), USHORT, expression, np.asarray, _EVERYWHERE, setup)
    setup = f"int count = 0; __hip_bfloat16 v(0); {macro}(verify_detail::counted(v, count)) = 1;"
    yield Check(macro, "how often it evaluates", (), INT, "count", partial(np.array, 1), _EVERYWHERE, setup)
