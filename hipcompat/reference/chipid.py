"""Chip look-ups and predicates, on arrays of PCI device IDs, for any table of chips. Text is given as UTF-8 bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hipcompat.headers.chips import Chip, targets_of
from hipcompat.reference import Array, targets

UNKNOWN = {
    "name": "unknown",
    "gfx_target": "unknown",
    "family": "unknown",
    "wavefront_size": 0,
    "virtual_function": "unknown",
}
"""What each look-up gives for an ID that is not listed."""
UNIONS = {
    "IsMI300": ("IsMI300A", "IsMI300X", "IsMI300XHF"),
    "IsMI3XX": ("IsMI300A", "IsMI300X", "IsMI300XHF", "IsMI308X", "IsMI325X"),
}


def satisfies(chips: Sequence[Chip], predicate: str, ids: Array) -> Array:
    accepted = UNIONS.get(predicate, (predicate,))
    return np.isin(ids, [chip.id for chip in chips if chip.predicate in accepted])


def look_up_target(chips: Sequence[Chip], fact: str, arch_names: Sequence[str]) -> Array:
    """`fact` is "name", "family", "wavefront_size" or "fp8_format"."""
    derive = {"wavefront_size": targets.wave_size, "fp8_format": targets.fp8_format}.get(fact)
    known = {each.name: derive(each.name) if derive else getattr(each, fact) for each in targets_of(chips)}
    return _column(fact, [known.get(name.partition(":")[0], UNKNOWN.get(fact, "Unknown")) for name in arch_names])


def look_up(chips: Sequence[Chip], fact: str, ids: Array) -> Array:
    """`fact` is a key of UNKNOWN."""
    known = {chip.id: getattr(chip, fact) for chip in chips}
    return _column(fact, [known.get(chip_id, UNKNOWN[fact]) for chip_id in ids.tolist()])


def _column(fact: str, answers: Sequence[Any]) -> Array:
    if fact == "wavefront_size":
        return np.array(answers, np.int32)
    return np.array([answer.encode() for answer in answers], object)
