"""The checks of the chip IDs, against the table that the header was generated from."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from hipcompat.headers.chips import (
    BUILT_IN_TABLE,
    PREDICATES,
    Chip,
    Row,
    load_chips,
    predicates_of,
    read_table,
    targets_of,
)
from hipcompat.reference import chipid
from hipcompat.verification.checks import BIG_ENDIAN, COMPILED, LITTLE_ENDIAN, Check, Suite
from hipcompat.verification.inputs import chip_ids, indices
from hipcompat.verification.kinds import BOOL, INT, TEXT, USHORT, Kind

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
_TARGET_PRELUDE = """\
namespace verify_detail {
inline const char* in_words(verified::amdgpu::Fp8Format answer) {
  using Answer = verified::amdgpu::Fp8Format;
  return answer == Answer::Fnuz ? "Fnuz" : answer == Answer::Ocp ? "Ocp" : answer == Answer::NoHardware ? "NoHardware"
       : answer == Answer::Unknown ? "Unknown" : "?";
}
const char* const arch_names[] = {%s};
}
"""
# A function, the member of its result to read, and the fact that this gives.
_TARGET_LOOK_UPS = (
    ("GetTargetInfo", ".gfx_target", "name"),
    ("GetGfxTarget", "", "name"),
    ("GetFamily", "", "family"),
    ("GetWavefrontSize", "", "wavefront_size"),
    ("GetFp8Format", "", "fp8_format"),
)
_CODENAMES_SINCE_0_2 = ("Vega12", "Raven", "Renoir", "VanGogh", "Cyan Skillfish")
_PREDICATES_SINCE_0_2 = ("IsMI350", "IsMI355", "IsNAVI32", "IsNAVI33", "IsRDNA4")


def suite(user_table: Path | None, is_first_release: bool) -> Suite:
    if is_first_release:
        chips = load_chips(user_table, _first_table())
        predicates = [name for name in PREDICATES if name not in _PREDICATES_SINCE_0_2]
        enumerators = {chip.enumerator: chip.id for chip in chips}
        return Suite(_PRELUDE, tuple(_id_checks(chips, enumerators, predicates)))
    chips = load_chips(user_table)
    enumerators = {name: chip.id for chip in chips for name in (chip.enumerator, chip.numbered)}
    names = _arch_names(chips)
    prelude = _PRELUDE + _TARGET_PRELUDE % ", ".join(f'"{name}"' for name in names)
    return Suite(prelude, (*_id_checks(chips, enumerators, predicates_of(chips)), *_target_checks(chips, names)))


def _first_table() -> dict[int, Row]:
    """The built-in table as 0.1 had it."""
    rows = {
        chip_id: row
        for chip_id, row in read_table(BUILT_IN_TABLE).items()
        if row["codename"] not in _CODENAMES_SINCE_0_2
    }
    for row in rows.values():
        if row.get("predicate") in _PREDICATES_SINCE_0_2:
            del row["predicate"]
            row.pop("embers_name", None)
    return rows


def _id_checks(chips: Sequence[Chip], enumerators: Mapping[str, int], predicates: Sequence[str]) -> Iterator[Check]:
    on_ids = partial(Check, configurations=_EVERYWHERE, inputs=partial(chip_ids, [chip.id for chip in chips]))
    for name, chip_id in enumerators.items():
        yield Check("ChipID", f"ChipID::{name}", (), _ID, f"{_ID.cxx}::{name}", partial(np.array, chip_id), _EVERYWHERE)
    for name in (*predicates, *chipid.UNIONS):
        case, reference = f"{name}(a)", partial(chipid.satisfies, chips, name)
        yield on_ids(name, case, (_ID,), BOOL, f"verified::amdgpu::{case}", reference, setup=_is_constexpr(name))
    for fact, getter in _LOOK_UPS.items():
        result, reference = INT if fact == "wavefront_size" else TEXT, partial(chipid.look_up, chips, fact)
        wrapper = "verify_detail::in_words" if fact == "virtual_function" else ""
        for name, case in (getter, f"{getter}(a)"), ("GetChipInfo", f"GetChipInfo(a).{fact}"):
            expression = f"{wrapper}(verified::amdgpu::{case})"
            yield on_ids(name, case, (_ID,), result, expression, reference, setup=_is_constexpr(name))


def _arch_names(chips: Sequence[Chip]) -> list[str]:
    """Each target alone and with features, and names that are nearly one."""
    names = [target.name + features for target in targets_of(chips) for features in ("", ":sramecc+:xnack-")]
    return [*names, "", ":", "gfx", "gfx94", "gfx94:xnack+", "gfx9420", "gfx942 ", "gfx942;", "GFX942", "sm_90"]


def _target_checks(chips: Sequence[Chip], names: Sequence[str]) -> Iterator[Check]:
    """Their argument is an index into `names`."""
    on_names = partial(Check, configurations=(LITTLE_ENDIAN, COMPILED), inputs=partial(indices, len(names)))
    argument = "verify_detail::arch_names[a]"
    for name, member, fact in _TARGET_LOOK_UPS:
        result, reference = INT if fact == "wavefront_size" else TEXT, chipid.look_up_target(chips, fact, names).take
        wrapper = "verify_detail::in_words" if fact == "fp8_format" else ""
        expression, constant = (
            f"{wrapper}(verified::amdgpu::{name}({argument}){member})",
            _is_constexpr(name, "nullptr"),
        )
        yield on_names(name, f"{name}(arch_name){member}", (USHORT,), result, expression, reference, setup=constant)
    is_fnuz = chipid.look_up_target(chips, "fp8_format", names) == b"Fnuz"
    expression = f"verified::amdgpu::UsesFnuzFp8({argument})"
    yield on_names("UsesFnuzFp8", "UsesFnuzFp8(arch_name)", (USHORT,), BOOL, expression, is_fnuz.take)


def _is_constexpr(name: str, argument: str = f"{_ID.cxx}()") -> str:
    return f'static_assert((static_cast<void>(verified::amdgpu::{name}({argument})), true), "");'
