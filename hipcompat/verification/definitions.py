"""What a check must give, in IEEE 754's operations or as a movement of bytes: the form that a solver can work with.

A definition takes each argument's bits and gives a list of the result's lanes, as bits.
"""

import operator
import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from hipcompat.headers.formats import Format
from hipcompat.verification.checks import Check
from hipcompat.verification.evaluator.terms import Value, select
from hipcompat.verification.hardware import ieee
from hipcompat.verification.hardware.ieee import Operation, bits, narrow, widen
from hipcompat.verification.kinds import INT, Kind

Definition = Callable[..., list[Value]]
_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}
_OPERATORS = {"+": "hadd", "-": "hsub", "*": "hmul", "/": "hdiv"}
_OPERATORS |= {"==": "heq", "!=": "hneu", "<": "hlt", "<=": "hle", ">": "hgt", ">=": "hge"}
_ROUNDINGS = {"rz": np.trunc, "rd": np.floor, "ru": np.ceil}


def lanes(kind: Kind, word: Value) -> list[Value]:
    width = kind.width // kind.lanes
    return [(word >> width * lane).astype(f"u{width // 8}") for lane in range(kind.lanes)]


def as_real(kind: Kind, code: Value) -> Value:
    return widen(kind.format, code) if kind.format else code.view(kind.element).astype(np.float64)


def name_of(check: Check) -> str:
    """That of the function, for an operator or a name of 2016."""
    name = check.function.removeprefix("__").removeprefix("operator")
    return _OPERATORS.get(name) or _OPERATORS.get(name.removesuffix("=")) or name


def definition_of(check: Check, via: str | None = None) -> Definition | None:
    """With `via`, arithmetic is first rounded to that float type. That this changes nothing has to be proved too."""
    name, first = name_of(check), check.parameters[0]
    if check.inputs and check.width <= 16:  # An index into a list of cases.
        return None
    if not first.nans_match and not (first == INT and check.result.format):
        return _moved_bytes(check)
    if name == "atomic_add":
        return None
    if not first.format or not name.startswith("h") or re.match("high|hal[fv]", name):
        return _moved_lanes(check)
    format = first.format
    if found := re.fullmatch(r"h2?(add|sub|mul|div)2?(_sat)?", name):
        operation = partial(_arithmetic, format, _ARITHMETIC[found[1]], bool(found[2]), via)
    elif found := re.fullmatch(r"h(b?)((?:eq|ne|lt|le|gt|ge)u?)(2?)", name):
        operation = partial(_test, format, partial(ieee.compare, found[2]), bool(found[3] and not found[1]))
    elif found := re.fullmatch(r"h(min|max)2?", name):
        operation = partial(_on_reals, format, partial(ieee.extreme, found[1] == "max"))
    elif found := re.fullmatch(r"h(ne[gq]|abs)2", name):
        operation = partial(_on_reals, format, abs if found[1] == "abs" else operator.neg)
    elif name == "hisnan2":
        operation = partial(_test, format, ieee.is_nan, True)
    else:
        return None
    return partial(_lane_by_lane, check, operation)


def _lane_by_lane(check: Check, operation: Operation, *words: Value) -> list[Value]:
    results = list(map(operation, *map(lanes, check.parameters, words)))
    return results if check.result.format else [(results[0] & results[-1]).astype(np.uint8)]


def _arithmetic(format: Format, operation: Operation, saturates: bool, via: str | None, *codes: Value) -> Value:
    if via:
        result = narrow(format, operation(*(widen(format, code).astype(via) for code in codes)).astype(np.float64))
    else:
        result = ieee.rounded(format, operation, *codes)
    return narrow(format, ieee.clamped(widen(format, result))) if saturates else result


def _test(format: Format, test: Operation, gives_a_number: bool, *codes: Value) -> Value:
    holds = test(*(widen(format, code) for code in codes))
    return select(holds, np.uint16(format.one), np.uint16(0)) if gives_a_number else holds


def _on_reals(format: Format, operation: Operation, *codes: Value) -> Value:
    return narrow(format, operation(*(widen(format, code) for code in codes)))


def _moved_lanes(check: Check) -> Definition:
    """Each lane of the result is one of the arguments', converted. The reference says which, given 1, 2, 3 and 4."""
    numbers = iter(range(1, 5))
    given = [np.array([[next(numbers) for _ in range(kind.lanes)]], kind.element) for kind in check.parameters]
    moved = check.reference(*(each if each.size > 1 else each[0] for each in given))
    return partial(_converted, check, [int(number) - 1 for number in moved.ravel()])


def _converted(check: Check, sources: Sequence[int], *words: Value) -> list[Value]:
    given = [
        as_real(kind, code) for kind, word in zip(check.parameters, words, strict=True) for code in lanes(kind, word)
    ]
    result, saturates = check.result, check.function.endswith("_sat")
    if result.format:
        rounding = _ROUNDINGS.get(check.function[-2:], np.rint)
        return [narrow(result.format, given[source], rounding, saturates) for source in sources]
    reals = [given[source].astype(result.element) for source in sources]
    if saturates:
        largest = np.finfo(result.element).max
        reals = [select(real > largest, largest, select(real < -largest, -largest, real)) for real in reals]
    return list(map(bits, reals))


def _moved_bytes(check: Check) -> Definition | None:
    """Each byte of the result is one of the arguments'. The reference says which, given bytes that all differ."""
    given = [
        kind.from_bits(np.array([0x0807060504030201 + 0x1010101010101010 * index], np.uint64))
        for index, kind in enumerate(check.parameters)
    ]
    moved = int(check.result.to_bits(check.reference(*given))[0]).to_bytes(8, "little")[: check.result.width // 8]
    sources = [(byte >> 4, (byte & 15) - 1) for byte in moved]
    is_movement = all(index < len(given) and 0 <= at < check.parameters[index].width // 8 for index, at in sources)
    return partial(_gathered, check.result, sources) if is_movement else None


def _gathered(result: Kind, sources: Sequence[tuple[int, int]], *words: Value) -> list[Value]:
    placed = ((words[index] >> 8 * at & 0xFF) << 8 * place for place, (index, at) in enumerate(sources))
    return lanes(result, sum(placed))
