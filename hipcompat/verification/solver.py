"""Asks an SMT solver, Bitwuzla, for inputs on which a program's steps have certain values."""

import math
import time
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any, Literal

import bitwuzla
import numpy as np
from bitwuzla import Kind, Option, Result, RoundingMode

from hipcompat.verification.evaluator.program import Program, Step

Formula = Any
# For each operation: on bools, on unsigned integers, on signed ones, and on floats.
_KINDS = {
    "equal": ("EQUAL", "EQUAL", "EQUAL", "FP_EQUAL"),
    "less": (None, "BV_ULT", "BV_SLT", "FP_LT"),
    "less_equal": (None, "BV_ULE", "BV_SLE", "FP_LEQ"),
    "greater": (None, "BV_UGT", "BV_SGT", "FP_GT"),
    "greater_equal": (None, "BV_UGE", "BV_SGE", "FP_GEQ"),
    "add": (None, "BV_ADD", "BV_ADD", "FP_ADD"),
    "subtract": (None, "BV_SUB", "BV_SUB", "FP_SUB"),
    "multiply": (None, "BV_MUL", "BV_MUL", "FP_MUL"),
    "divide": (None, None, None, "FP_DIV"),
    "sqrt": (None, None, None, "FP_SQRT"),
    "floor_divide": (None, "BV_UDIV", "BV_SDIV", None),  # The evaluator divides only where nothing is left over.
    "fmod": (None, "BV_UREM", "BV_SREM", None),
    "negative": (None, "BV_NEG", "BV_NEG", None),
    "bitwise_and": ("AND", "BV_AND", "BV_AND", None),
    "bitwise_or": ("OR", "BV_OR", "BV_OR", None),
    "bitwise_xor": ("XOR", "BV_XOR", "BV_XOR", None),
    "invert": ("NOT", "BV_NOT", "BV_NOT", None),
    "left_shift": (None, "BV_SHL", "BV_SHL", None),
    "right_shift": (None, "BV_SHR", "BV_ASHR", None),
}
_TO_WHOLE = {"rint": RoundingMode.RNE, "trunc": RoundingMode.RTZ, "floor": RoundingMode.RTN, "ceil": RoundingMode.RTP}


class _Value:
    """A step's bits, and for a float its number too. Either may be worked out from the other, when it is asked for."""

    def __init__(self, dtype: str, bits: Callable[[], Formula], real: Callable[[], Formula]) -> None:
        self.dtype, self._bits, self._real = np.dtype(dtype), bits, real

    @cached_property
    def bits(self) -> Formula:
        return self._bits()

    @cached_property
    def real(self) -> Formula:
        return self._real()


class Solver:
    def __init__(self, program: Program, seconds: float, guesses: bool = False, deadline: float = math.inf) -> None:
        """Each question gets `seconds` of the processor, so that a busy machine gives the same answers.

        With `guesses`, float arithmetic on two unknowns may give anything: quick, but it may mislead.
        """
        self._terms, options = bitwuzla.TermManager(), bitwuzla.Options()
        options.set(Option.PRODUCE_MODELS, True)
        options.set(Option.ABSTRACTION, False)  # It slows division.
        self._solver = bitwuzla.Bitwuzla(self._terms, options)
        self._seconds, self._deadline = seconds, deadline
        self._inputs: dict[int, Formula] = {}
        self._values: dict[int, _Value] = {}
        self._program, self._guesses = program, guesses

    @cached_property
    def _twins(self) -> dict[int, int]:
        return {} if self._guesses else _twins(self._program)

    def _value(self, index: int) -> _Value:
        """Only the steps that a question depends on become formulas."""
        if index not in self._values:
            step = self._program.steps[index]
            is_guessed = all(self._program.steps[read].operation != "constant" for read in step.reads)
            operands = [self._value(read) for read in step.reads]
            self._values[index] = self._step(step, operands, self._guesses and is_guessed)
            if index in self._twins:
                self._values[index].real = self._value(self._twins[index]).real
        return self._values[index]

    def find(self, usual: dict[int, int]) -> tuple[dict[int, int], list[int]] | Literal["none", "no time"]:
        """Inputs, by number, on which some of these steps do not have these bits, and which steps those are."""
        differences = {
            index: self._make("DISTINCT", self._value(index).bits, self._constant(self._value(index).dtype, bits))
            for index, bits in usual.items()
        }
        spent, deadline = time.process_time() + self._seconds, self._deadline
        # This is asked all the time, and the processor's clock is slow to read. It cannot be ahead of the system's.
        soonest = min(time.time() + self._seconds, deadline)
        self._solver.configure_terminator(
            lambda: time.time() > soonest and (time.time() > deadline or time.process_time() > spent)
        )
        answer = self._solver.check_sat(reduce(lambda a, b: self._make("OR", a, b), differences.values()))
        if answer != Result.SAT:
            return "none" if answer == Result.UNSAT else "no time"
        inputs = {number: int(self._solver.get_value(each).value(2), 2) for number, each in self._inputs.items()}
        return inputs, [index for index, differs in differences.items() if self._solver.get_value(differs).value()]

    def _make(self, kind: str | None, *operands: Formula, indices: Sequence[int] = ()) -> Formula:
        return self._terms.mk_term(Kind[kind], list(operands), list(indices))

    def _unknown(self, width: int) -> Formula:
        return self._terms.mk_const(self._terms.mk_bv_sort(width))

    def _number(self, width: int, bits: int) -> Formula:
        return self._terms.mk_bv_value(self._terms.mk_bv_sort(width), str(bits), 10)

    def _constant(self, dtype: np.dtype[Any], bits: int) -> Formula:
        if dtype.kind == "b":
            return self._terms.mk_true() if bits else self._terms.mk_false()
        return self._number(8 * dtype.itemsize, bits)

    def _mode(self, mode: Any = RoundingMode.RNE) -> Formula:
        return self._terms.mk_rm_value(mode)

    def _from_bits(self, dtype: str, bits: Formula) -> _Value:
        return _Value(dtype, lambda: bits, lambda: self._make("FP_TO_FP_FROM_BV", bits, indices=_shape(dtype)))

    def _from_real(self, dtype: str, real: Formula, operands: Sequence[_Value]) -> _Value:
        """SMT has one NaN. Its bits here are x86's: those of the first operand that is a NaN, made quiet."""

        def bits() -> Formula:
            width, precision = 8 * np.dtype(dtype).itemsize, _shape(dtype)[1]
            nan = quiet = self._number(width, (1 << width) - (1 << precision - 2))
            for operand in reversed(operands):
                payload = self._make("BV_OR", quiet, self._payload(operand, width, precision))
                nan = self._make("ITE", self._make("FP_IS_NAN", operand.real), payload, nan)
            found = self._unknown(width)
            self._solver.assert_formula(self._make("EQUAL", self._from_bits(dtype, found).real, real))
            return self._make("ITE", self._make("FP_IS_NAN", real), nan, found)

        return _Value(dtype, bits, lambda: real)

    def _payload(self, nan: _Value, width: int, precision: int) -> Formula:
        """Its fraction, moved to the top of another format's."""
        own = _shape(nan.dtype.char)[1]
        padded = self._make("BV_CONCAT", self._make("BV_EXTRACT", nan.bits, indices=(own - 2, 0)), self._number(64, 0))
        fraction = self._make("BV_EXTRACT", padded, indices=(own + 62, own + 64 - precision))
        return self._make("BV_ZERO_EXTEND", fraction, indices=[width - precision + 1])

    def _step(self, step: Step, operands: Sequence[_Value], is_guessed: bool) -> _Value:
        operation, dtype = step.operation, step.dtype
        if operation == "input":
            self._inputs[step.operands[0]] = self._unknown(8 * np.dtype(dtype).itemsize)
            return self._from_bits(dtype, self._inputs[step.operands[0]])
        if operation == "constant":
            return self._from_bits(dtype, self._constant(np.dtype(dtype), step.operands[0]))
        if operation == "select":
            return self._from_bits(dtype, self._make("ITE", *(each.bits for each in operands)))
        if operation == "astype" or (operation == "view" and operands[0].dtype.kind == "b"):
            return self._convert(dtype, operands[0])
        if operation == "view":
            return self._from_bits(dtype, operands[0].bits)
        if operation == "not_equal":
            equal = self._step(step._replace(operation="equal"), operands, is_guessed)
            return self._from_bits(dtype, self._make("NOT", equal.bits))
        if operands[0].dtype.kind == "f":
            return self._on_floats(operation, dtype, operands, is_guessed)
        return self._from_bits(dtype, self._on_integers(operation, operands))

    def _on_integers(self, operation: str, operands: Sequence[_Value]) -> Formula:
        bits, width = [each.bits for each in operands], 8 * operands[0].dtype.itemsize
        if operation == "absolute":
            is_negative = self._make("BV_SLT", bits[0], self._number(width, 0))
            return self._make("ITE", is_negative, self._make("BV_NEG", bits[0]), bits[0])
        if operation == "bitwise_count":
            ones = (self._make("BV_EXTRACT", bits[0], indices=(at, at)) for at in range(width))
            return self._make("BV_ADD", *(self._make("BV_ZERO_EXTEND", one, indices=[7]) for one in ones))
        return self._make(_KINDS[operation]["bui".index(operands[0].dtype.kind)], *bits)

    def _on_floats(self, operation: str, dtype: str, operands: Sequence[_Value], is_guessed: bool) -> _Value:
        width = 8 * operands[0].dtype.itemsize
        if operation in ("negative", "absolute"):
            kind, mask = ("BV_XOR", 1 << width - 1) if operation == "negative" else ("BV_AND", (1 << width - 1) - 1)
            return self._from_bits(dtype, self._make(kind, operands[0].bits, self._number(width, mask)))
        if operation in _TO_WHOLE:
            return self._from_real(
                dtype, self._make("FP_RTI", self._mode(_TO_WHOLE[operation]), operands[0].real), operands
            )
        if dtype == "?":
            return self._from_bits(dtype, self._make(_KINDS[operation][3], *(each.real for each in operands)))
        if is_guessed:
            return self._from_bits(dtype, self._unknown(width))
        real = self._make(_KINDS[operation][3], self._mode(), *(each.real for each in operands))
        return self._from_real(dtype, real, operands)

    def _convert(self, dtype: str, source: _Value) -> _Value:
        target, own = np.dtype(dtype), source.dtype
        width, own_width = 8 * target.itemsize, 8 * own.itemsize
        if own.kind == "b":
            one = int(np.ones((), target).view(f"u{target.itemsize}"))
            return self._from_bits(
                dtype, self._make("ITE", source.bits, self._number(width, one), self._number(width, 0))
            )
        if target.kind == "f":
            kind = {"f": "FP_TO_FP_FROM_FP", "i": "FP_TO_FP_FROM_SBV", "u": "FP_TO_FP_FROM_UBV"}[own.kind]
            real = self._make(
                kind, self._mode(), source.real if own.kind == "f" else source.bits, indices=_shape(dtype)
            )
            return self._from_real(dtype, real, [source] if own.kind == "f" else [])
        if own.kind == "f":
            kind = "FP_TO_SBV" if target.kind == "i" else "FP_TO_UBV"
            return self._from_bits(dtype, self._make(kind, self._mode(RoundingMode.RTZ), source.real, indices=[width]))
        if width <= own_width:
            return self._from_bits(dtype, self._make("BV_EXTRACT", source.bits, indices=(width - 1, 0)))
        kind = "BV_SIGN_EXTEND" if own.kind == "i" else "BV_ZERO_EXTEND"
        return self._from_bits(dtype, self._make(kind, source.bits, indices=[width - own_width]))


def _twins(program: Program) -> dict[int, int]:
    """For each float that comes from one 16-bit input, an earlier step that is the same number on all its values.

    A solver sees at once that two products of the very same operands are equal, and otherwise may take long.
    """
    inputs = {step.operands[0]: step.dtype for step in program.steps if step.operation == "input"}
    if set(inputs.values()) != {"H"}:
        return {}
    twins, first, sources = {}, dict[object, int](), list[set[int]]()
    with np.errstate(all="ignore"):
        for index, value in enumerate(program.run([np.arange(1 << 16, dtype=np.uint64)] * (max(inputs) + 1))):
            step = program.steps[index]
            sources.append(
                set(step.operands)
                if step.operation == "input"
                else set().union(*(sources[read] for read in step.reads))
            )
            if value.dtype.kind == "f" and len(sources[index]) == 1:
                key = (*sources[index], step.dtype, np.where(np.isnan(value), np.nan, value).tobytes())
                twins[index] = first.setdefault(key, index)
    return {index: twin for index, twin in twins.items() if twin != index}


def _shape(dtype: str) -> tuple[int, int]:
    """The bits of a float's exponent, and its precision."""
    facts = np.finfo(dtype)
    return facts.nexp, facts.nmant + 1
