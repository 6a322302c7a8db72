"""The support header's macros that go by a version, on every release of HIP and each side of each library's gate."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product

import numpy as np

from hipcompat.headers.render import gates
from hipcompat.hip.versions import VERSIONS
from hipcompat.prefix import Prefix
from hipcompat.reference import support
from hipcompat.verification.checks import X86, Check, Configuration
from hipcompat.verification.inputs import indices
from hipcompat.verification.kinds import BOOL, INT, TEXT, USHORT

NO_VECTORS = "-DVERIFY_NO_VECTORS"
Macros = Mapping[str, int]
_DATA_TYPES = [support.blas_names()[f"BLAS_{each}"][1] for each in support.BLAS_NUMBERS]
_FIRST_COMPUTE_TYPE = 100
PRELUDE = f"""\
#define VERIFY_SPELL(...) #__VA_ARGS__
#define VERIFY_EXPAND(...) VERIFY_SPELL(__VA_ARGS__)
#ifdef VERIFY_NO_VECTORS
enum {{ {", ".join(_DATA_TYPES)} }};
enum {{ verify_gap = {_FIRST_COMPUTE_TYPE - 1}, {", ".join(support.COMPUTE_TYPES)} }};
#endif
namespace verify_detail {{
template <bool Answer> struct folded {{ enum {{ value = Answer }}; }};
constexpr bool spells(const char* text, const char* wanted) {{
  for (const char* at = text; *at != 0; ++at) {{
    if (*at == *wanted) ++wanted;
    else if (*at != '(' && *at != ')' && *at != ' ') return false;
  }}
  return *wanted == 0;
}}
inline int digits(int a) {{ return a; }}
inline int digits(int a, int b) {{ return 10 * a + b; }}
inline int digits(int a, int b, int c, int d) {{ return 100 * digits(a, b) + digits(c, d); }}
}}
"""


def under(name: str, version: tuple[int, int] | None, *flags: str) -> Configuration:
    """The version is in a file, not on the command line, since the header has to find it for itself."""
    text = "".join(f"#define {macro} {number}\n" for macro, number in _hip_macros(version).items())
    return Configuration(name, (X86, *flags), (("hip/hip_version.h", text),), is_macros_only=NO_VECTORS in flags)


def _hip_macros(version: tuple[int, int] | None) -> Macros:
    return dict(zip(("HIP_VERSION_MAJOR", "HIP_VERSION_MINOR"), version or (), strict=False))


def _standard(year: int) -> tuple[str, ...]:
    return NO_VECTORS, "-U__cplusplus", f"-D__cplusplus={year}L"


def checks(prefix: Prefix, is_first_release: bool) -> Iterator[Check]:
    """The change tables give only the gates' names. When each opens follows from its name."""
    releases = sorted({(4, 0), (4, 5), *VERSIONS, *product((5, 6, 8, 9, 10), (0, 4, 8, 10, 20))})
    places: list[tuple[Configuration, tuple[int, int] | None, bool]]
    places = [(under("HIP {}.{}".format(*each), each, NO_VECTORS), each, True) for each in releases]
    places += [
        (under("no HIP", None, NO_VECTORS), None, True),
        (under("HIP 5.4 by -D", (7, 0), NO_VECTORS, "-DHIP_VERSION_MAJOR=5", "-DHIP_VERSION_MINOR=4"), (5, 4), True),
        (under("C's macros", (7, 0), NO_VECTORS, "-U__cplusplus"), (7, 0), False),
        (under("C++11's macros", (7, 0), *_standard(201103)), (7, 0), True),
        (under("MSVC's macros", (7, 0), *_standard(199711), "-D_MSC_VER=1940"), (7, 0), True),
        (under("C++98's macros", (7, 0), *_standard(199711)), (7, 0), is_first_release),
    ]
    for where, version, has_templates in places:
        is_plain = support.is_plain_member(version, in_c=not has_templates)
        yield _spelling(f"{prefix.macro}_MEMORY_TYPE", support.memory_type(version), where)
        yield _plainness(f"{prefix.macro}_HIPVEC_ACCESS", "(v)", "v.data", is_plain, where)
        if not is_first_release:
            yield _plainness(f"{prefix.macro}_SPLAT", "(s, V)", "s", is_plain, where)
            yield from (_renamed(prefix, gate, _hip_macros(version), where) for gate in gates() if "HIP_" in gate)
    if not is_first_release:
        for name, macros in _libraries():
            flags = (f"-D{macro}={number}" for macro, number in macros.items())
            yield from _library_checks(prefix, macros, under(name, None, NO_VECTORS, *flags))


def _libraries() -> Iterator[tuple[str, Macros]]:
    yield "no library", {}
    yield "HIP 8.0 alone", _hip_macros((8, 0))
    for major in range(5):
        yield f"hipBLAS {major}", {"hipblasVersionMajor": major}
        yield f"hipBLAS {major} with HIPBLAS_V2", {"hipblasVersionMajor": major, "HIPBLAS_V2": 1}
    for major in range(7):
        yield f"rocBLAS {major}", {"ROCBLAS_VERSION_MAJOR": major}


def _library_checks(prefix: Prefix, macros: Macros, where: Configuration) -> Iterator[Check]:
    for gate in gates():
        yield _renamed(prefix, gate, macros, where)
        for name, before, after in ("TWICE", 12, 1212), ("DROPPED", 12, 1):
            macro, digits = f"{prefix.macro}_{name}", after if support.is_past(gate, macros) else before
            use = f"{macro}({gate}, 1, 2)"
            yield Check(macro, use, (), INT, f"verify_detail::digits({use})", partial(np.array, digits), (where,))
    if "ROCBLAS_VERSION_MAJOR" in macros:
        return
    is_new = support.is_past("HIPBLAS_3", macros)
    for name, spellings in support.blas_names().items():
        yield _spelling(f"{prefix.macro}_{name}", spellings[is_new], where)
    computed = [
        _FIRST_COMPUTE_TYPE + support.COMPUTE_TYPES.index(support.compute_type(each)) for each in support.BLAS_NUMBERS
    ]
    macro, every_type = f"{prefix.macro}_BLAS_COMPUTE", partial(indices, len(computed))
    reference = np.array(computed).take if is_new else np.asarray
    # The `|` shows whether the argument is in parentheses.
    yield Check(macro, f"{macro}(a)", (USHORT,), INT, f"int({macro}(a | 0))", reference, (where,), inputs=every_type)


def _renamed(prefix: Prefix, gate: str, macros: Macros, where: Configuration) -> Check:
    macro, is_past = f"{prefix.macro}_RENAMED", support.is_past(gate, macros)
    use = f"{macro}({gate}, false, true)"
    return Check(macro, use, (), BOOL, use, partial(np.array, is_past), (where,))


def _spelling(macro: str, text: str, where: Configuration) -> Check:
    return Check(macro, macro, (), TEXT, f"+VERIFY_EXPAND({macro})", partial(np.array, text.encode(), object), (where,))


def _plainness(macro: str, arguments: str, plain: str, is_plain: bool, where: Configuration) -> Check:
    test = f'verify_detail::folded<verify_detail::spells(VERIFY_EXPAND({macro}{arguments}), "{plain}")>::value != 0'
    return Check(macro, f"whether it is plain {plain}", (), BOOL, test, partial(np.array, is_plain), (where,))
