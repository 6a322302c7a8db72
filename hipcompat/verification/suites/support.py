"""The checks of the support header, under each HIP version and on each kind of target."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from hipcompat.prefix import Prefix
from hipcompat.reference import Array, support
from hipcompat.verification.checks import COMPILED, CUDA_FLAGS, X86, Check, Configuration, Suite
from hipcompat.verification.kinds import BOOL, DOUBLE, FLOAT, INT, TEXT, UCHAR, Kind


def _under(version: tuple[int, int] | None, name: str, *flags: str) -> Configuration:
    """The version is in a file, not on the command line, since the header has to find it for itself."""
    parts = zip(("MAJOR", "MINOR"), version or (), strict=False)
    macros = "".join(f"#define HIP_VERSION_{part} {number}\n" for part, number in parts)
    return Configuration(name, (X86, *flags), (("hip/hip_version.h", macros),))


_NO_VECTORS = "-DVERIFY_NO_VECTORS"
# Both sides of each gate.
_VERSIONS = {each: _under(each, "HIP {}.{}".format(*each)) for each in ((4, 5), (5, 4), (5, 5), (6, 0), (7, 0))}
_NO_HIP = _under(None, "no HIP", _NO_VECTORS)
_C = _under((7, 0), "C's macros", _NO_VECTORS, "-U__cplusplus")
_GIVEN = _under((7, 0), "HIP 5.4 by -D", _NO_VECTORS, "-DHIP_VERSION_MAJOR=5", "-DHIP_VERSION_MINOR=4")
_AS_GCC = _under((7, 0), "HIP 7.0 as GCC", "-U__clang__")
_EVERYWHERE = (*(_VERSIONS[version] for version in ((5, 5), (6, 0), (7, 0))), _AS_GCC, COMPILED)
_ELEMENTS = {"uchar": "unsigned char", "float": "float", "longlong": "long long"}
_BYTES = Kind("verify_word", "u1", 4, decode="{bits}")
"""A byte for each lane of a vector, and zeros after them."""
_PRELUDE = """\
#ifndef VERIFY_NO_VECTORS
#include <hip/hip_vector_types.h>
#endif
#define VERIFY_SPELL(...) #__VA_ARGS__
#define VERIFY_EXPAND(...) VERIFY_SPELL(__VA_ARGS__)
// The model of HIP only declares these. Under GCC they stay so: there HIP 7's read stale lanes, and must not be called.
#if defined(__MODEL_LANES) && defined(__clang__)
template <class T> T& HIP_vector_base<T, 3>::Native_vec_::operator[](unsigned lane) noexcept { return d[lane]; }
template <class T> T HIP_vector_base<T, 3>::Native_vec_::operator[](unsigned lane) const noexcept { return d[lane]; }
#endif
namespace verify_detail {
inline bool is_plain_member(const char* text) {
  const char* wanted = "v.data";
  for (const char* at = text; *at != 0 && *wanted != 0; ++at) {
    if (*at == *wanted) ++wanted;
    else if (*at != '(' && *at != ')' && *at != ' ') return false;
  }
  return *wanted == 0;
}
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


def suite(prefix: Prefix) -> Suite:
    access = f"{prefix.macro}_HIPVEC_ACCESS"
    checks = [
        check for element in _ELEMENTS for rank in (1, 2, 3, 4) for check in _vector_checks(access, element, rank)
    ]
    return Suite(_PRELUDE, (*checks, *_other_types(access), *_gates(access, prefix), *_wave_size(prefix)))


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


def _gates(access: str, prefix: Prefix) -> Iterator[Check]:
    name = f"{prefix.macro}_MEMORY_TYPE"
    is_plain = f"verify_detail::is_plain_member(VERIFY_EXPAND({access}(v)))"
    for version, configuration in (*_VERSIONS.items(), (None, _NO_HIP), ((7, 0), _C), ((5, 4), _GIVEN)):
        field = partial(np.array, support.memory_type(version).encode(), object)
        yield Check(name, name, (), TEXT, f"+VERIFY_EXPAND({name})", field, (configuration,))
        plain = partial(np.array, support.is_plain_member(version, in_c=configuration is _C))
        yield Check(access, "whether it is plain .data", (), BOOL, is_plain, plain, (configuration,))


def _wave_size(prefix: Prefix) -> Iterator[Check]:
    name = f"{prefix.macro}_WAVE_SIZE"
    new_macro, old_macro = "__AMDGCN_WAVEFRONT_SIZE__", "__AMDGCN_WAVEFRONT_SIZE"
    cases = [(Configuration("CUDA", (*CUDA_FLAGS, _NO_VECTORS)), support.wave_size("nvidia"))]
    for target in ("gfx600", "gfx700", "gfx803", "gfx90a", "gfx1100"):
        device = ("-x", "hip", "--cuda-device-only", f"--offload-arch={target}", "-nogpulib", "-nogpuinc", _NO_VECTORS)
        neither = (*device, f"-U{new_macro}", f"-U{old_macro}")
        cases.append((Configuration(f"{target} with no wavefront macro", neither), support.wave_size(target)))
        if target in ("gfx90a", "gfx1100"):
            cases.append((Configuration(target, device), support.wave_size(target)))
            size = 96 - support.wave_size(target)  # The size that this target does not have by default.
            for macro in (new_macro, old_macro):
                flagged = Configuration(f"{target} with {macro}={size}", (*neither, f"-D{macro}={size}"))
                cases.append((flagged, support.wave_size(target, compiler_says=size)))
            flagged = Configuration(f"{target} with {name}={size}", (*device, f"-D{name}={size}"))
            cases.append((flagged, support.wave_size(target, user_says=size)))
    for configuration, size in cases:
        yield Check(name, name, (), INT, name, partial(np.array, size), (configuration,))
    placeholder = f"{name} == 32 || {name} == 64"
    yield Check(name, "a placeholder on the host", (), BOOL, placeholder, partial(np.array, True), _EVERYWHERE)
