"""The checks of the byte-order functions, for each arithmetic type."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hipcompat.reference import Array, endian
from hipcompat.verification.checks import Check, Suite
from hipcompat.verification.kinds import DOUBLE, FLOAT, INT, LONGLONG, SHORT, UCHAR, UINT, USHORT, Kind
from hipcompat.verification.suites.bitcast import EVERYWHERE, also_constexpr

_TYPES = (
    *(UCHAR, Kind("signed char", "i1"), SHORT, USHORT, INT, UINT, FLOAT, DOUBLE),
    *(LONGLONG, Kind("unsigned long long", "u8"), Kind("__INT64_TYPE__", "i8"), Kind("__UINT64_TYPE__", "u8")),
)
_UNTOUCHED = "0xa5u"
"""The byte before a store, which must stay as it is."""
_PRELUDE = """\
template <int Size> void verify_scatter(unsigned char* bytes, verify_word bits) {
  for (int index = 0; index < Size; ++index) bytes[index] = static_cast<unsigned char>(bits >> 8 * index);
}
template <int Size> verify_word verify_gather(const unsigned char* bytes) {
  verify_word bits = 0;
  for (int index = 0; index < Size; ++index) bits |= verify_word{bytes[index]} << 8 * index;
  return bits;
}
"""


def suite() -> Suite:
    checks = [check for kind in _TYPES for check in _checks(kind)]
    return Suite(_PRELUDE, (*checks, _swap_endian_store(USHORT, "int")))


def _swap_endian_store(kind: Kind, given_as: str) -> Check:
    name = "swap_endian_store"
    setup = f"{kind.cxx} stored; verified::{name}(&stored, static_cast<{given_as}>(a));"
    case = f"{name}({kind.cxx}*, {given_as})"
    return Check(name, case, (kind,), kind, "stored", endian.swap_endian_store, EVERYWHERE, setup)


def _checks(kind: Kind) -> Iterator[Check]:
    size, of = kind.width // 8, f"<{kind.cxx}>"
    memory = Kind("verify_word", "u1", size, decode="{bits}")
    yield also_constexpr(
        Check("byteswap", f"byteswap{of}", (kind,), kind, "verified::byteswap(a)", endian.byteswap, EVERYWHERE)
    )
    yield _swap_endian_store(kind, kind.cxx)
    # One byte in, so that the address is misaligned, and with nothing after, so that an overrun is out of bounds.
    buffer = f"unsigned char bytes[{size + 1}]; bytes[0] = {_UNTOUCHED};"
    for name in ("load_be", "load_le"):
        setup, reference = f"{buffer} verify_scatter<{size}>(bytes + 1, a);", partial(_load, name, kind)
        yield Check(name, name + of, (memory,), kind, f"verified::{name}{of}(bytes + 1)", reference, EVERYWHERE, setup)
    for name in ("store_be", "store_le"):
        setup = f"{buffer} verified::{name}(bytes + 1, a);"
        gathered = f"verify_gather<{size}>(bytes + 1) ^ bytes[0] ^ {_UNTOUCHED}"
        yield Check(name, name + of, (kind,), memory, gathered, getattr(endian, name), EVERYWHERE, setup)


def _load(name: str, kind: Kind, memory: Array) -> Array:
    return np.asarray(getattr(endian, name)(kind.element, memory.reshape(len(memory), -1)))
