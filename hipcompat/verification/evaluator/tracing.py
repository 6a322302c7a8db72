"""Runs a function once on terms, which turns it into a program with no branch, call or memory."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

import numpy as np

from hipcompat.verification.evaluator.lanes import Mask
from hipcompat.verification.evaluator.machine import Machine, UndefinedBehaviour
from hipcompat.verification.evaluator.program import Program, flatten
from hipcompat.verification.evaluator.terms import Term, Untraceable, Value, identity, unknown
from hipcompat.verification.lowering import nodes
from hipcompat.verification.lowering.nodes import POINTER, Function, Location, Unsupported

_EVERY_LANE = np.ones(1, bool)


@dataclass
class Tracer(Machine):
    """One serves all the functions of a translation unit, and remembers their calls."""

    faults: list[Value] = field(default_factory=list)
    """Each is true for the inputs that meet some undefined behaviour."""
    _calls: dict[Hashable, tuple[Sequence[Value], Value, list[Value]]] = field(default_factory=dict)

    def trace(self, function: Function, widths: Sequence[int]) -> Program | None:
        """Its outputs are the result, and whether the input meets undefined behaviour. None if it cannot be traced."""
        self.faults, self.turns, mark = [], 0, self.memory.mark()
        arguments = [unknown(number, width) for number, width in enumerate(widths)]
        try:
            with np.errstate(all="ignore"):
                result = self.call(function, arguments, _EVERY_LANE)
        except (Untraceable, UndefinedBehaviour, Unsupported):  # Real inputs will show whether any gets that far.
            self.memory.release(mark)
            return None
        return flatten([result, reduce(or_, self.faults, np.False_)])

    def forbid(self, location: Location, running: Mask, bad: Value, what: str) -> None:
        if bad.any():
            self.faults.append(bad & running)

    def call(self, function: Function, arguments: Sequence[Value], running: Mask) -> Value:
        """A function that takes no pointer depends on its arguments alone."""
        if any(of == POINTER for _, of in function.parameters):
            return super().call(function, arguments, running)
        key = (id(function), *map(_identity, arguments))
        if key not in self._calls:
            outer, self.faults = self.faults, []
            # The arguments are kept so that their identities stay theirs.
            self._calls[key] = arguments, super().call(function, arguments, _EVERY_LANE), self.faults
            self.faults = outer
        _, result, faults = self._calls[key]
        self.faults += [reduce(or_, faults) & running] if faults else []
        return result

    def goes_on(self, node: nodes.Loop, running: Mask) -> Value:
        if isinstance(condition := super().goes_on(node, running), Term):
            raise Untraceable
        return condition


def _identity(argument: Value) -> Hashable:
    if not isinstance(argument, dict):
        return identity(argument)
    return tuple(
        (offset, identity(cell.value), cell.written_as, cell.unset is None or identity(cell.unset))
        for offset, cell in argument.items()
    )
