"""Terms as a flat list of steps, which can be compared, sent to another process, run on arrays or given to a solver."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hipcompat.verification.evaluator.terms import Term, Value, identity, select


class Step(NamedTuple):
    operation: str
    """As a term's, or "constant"."""
    dtype: str
    operands: tuple[int, ...]
    """Earlier steps. An input has its number here, and a constant its bits."""

    @property
    def reads(self) -> tuple[int, ...]:
        return () if self.operation in ("input", "constant") else self.operands


@dataclass(frozen=True)
class Program:
    steps: tuple[Step, ...]
    outputs: tuple[int, ...]

    @cached_property
    def _last_reads(self) -> list[list[int]]:
        """For each step, those whose values are not needed after it."""
        last = {read: index for index, step in enumerate(self.steps) for read in step.reads}
        finished: list[list[int]] = [[] for _ in self.steps]
        for read, index in last.items():
            finished[index].append(read)
        return finished

    def run(self, arguments: Sequence[Value]) -> Iterator[Value]:
        """The value of each step in turn, on arrays or on terms. None is kept longer than it is needed."""
        values: dict[int, Value] = {}
        for index, (step, finished) in enumerate(zip(self.steps, self._last_reads, strict=True)):
            operation, dtype, operands = step
            if operation == "constant":
                value = np.dtype(f"u{np.dtype(dtype).itemsize}").type(operands[0]).view(dtype)
            elif operation == "input":
                value = arguments[operands[0]].astype(dtype)
            elif operation in ("astype", "view"):
                value = getattr(values[operands[0]], operation)(dtype)
            else:
                value = (select if operation == "select" else getattr(np, operation))(*map(values.get, operands))
            yield value
            values[index] = value
            for read in finished:
                del values[read]

    def results(self, arguments: Sequence[Value]) -> list[Value]:
        with np.errstate(all="ignore"):
            wanted = {index: value for index, value in enumerate(self.run(arguments)) if index in self.outputs}
        return [wanted[index] for index in self.outputs]


def flatten(outputs: Sequence[Value]) -> Program:
    """Terms of the same shape give equal programs."""
    steps: list[Step] = []
    places: dict[Hashable, int] = {}

    def place(value: Value) -> int:
        if (key := identity(value)) not in places:
            if not isinstance(value, Term):
                step = Step("constant", np.dtype(value.dtype.str).char, (int(value.view(f"u{value.itemsize}").item()),))
            elif value.operation == "input":
                step = Step("input", value.dtype.char, (int(value.operands[0]),))
            else:
                step = Step(value.operation, value.dtype.char, tuple([place(each) for each in value.operands]))
            places[key] = len(steps)
            steps.append(step)
        return places[key]

    indices = tuple(map(place, outputs))
    return Program(tuple(steps), indices)
