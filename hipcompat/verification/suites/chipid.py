"""The checks of the chip IDs, against the table that the header was generated from."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from hipcompat.headers.chips import PREDICATES, Chip
from hipcompat.reference import chipid
from hipcompat.verification.checks import BIG_ENDIAN, COMPILED, LITTLE_ENDIAN, Check, Suite
from hipcompat.verification.inputs import chip_ids
from hipcompat.verification.kinds import BOOL, INT, TEXT, Kind

_EVERYWHERE = (LITTLE_ENDIAN, BIG_ENDIAN, COMPILED)
_ID = Kind("verified::amdgpu::ChipID", "i4")
_LOOK_UPS = {
    "name": "GetName",
    "gfx_target": "GetGfxTarget",
    "family": "GetFamily",
    "wavefront_size": "GetWavefrontSize",
    "virtual_function": "GetVirtualFunction",
}
_PRELUDE = """\
namespace verify_detail {
inline const char* in_words(verified::amdgpu::VirtualFunction answer) {
  using Answer = verified::amdgpu::VirtualFunction;
  return answer == Answer::Yes ? "yes" : answer == Answer::No ? "no" : answer == Answer::Unknown ? "unknown" : "?";
}
}
"""


def suite(chips: Sequence[Chip]) -> Suite:
    on_ids = partial(Check, configurations=_EVERYWHERE, inputs=partial(chip_ids, [chip.id for chip in chips]))
    checks = [
        Check(
            "ChipID",
            f"ChipID::{chip.enumerator}",
            (),
            _ID,
            f"{_ID.cxx}::{chip.enumerator}",
            partial(np.array, chip.id),
            _EVERYWHERE,
        )
        for chip in chips
    ]
    for name in (*PREDICATES, *chipid.UNIONS):
        case, reference = f"{name}(a)", partial(chipid.satisfies, chips, name)
        checks.append(
            on_ids(name, case, (_ID,), BOOL, f"verified::amdgpu::{case}", reference, setup=_is_constexpr(name))
        )
    for fact, getter in _LOOK_UPS.items():
        result, reference = INT if fact == "wavefront_size" else TEXT, partial(chipid.look_up, chips, fact)
        wrapper = "verify_detail::in_words" if fact == "virtual_function" else ""
        for name, case in (getter, f"{getter}(a)"), ("GetChipInfo", f"GetChipInfo(a).{fact}"):
            expression = f"{wrapper}(verified::amdgpu::{case})"
            checks.append(on_ids(name, case, (_ID,), result, expression, reference, setup=_is_constexpr(name)))
    return Suite(_PRELUDE, tuple(checks))


def _is_constexpr(name: str) -> str:
    return f'static_assert((static_cast<void>(verified::amdgpu::{name}({_ID.cxx}())), true), "");'
