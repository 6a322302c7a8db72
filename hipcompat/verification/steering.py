"""Finds inputs that a sample misses. A fault on a single input hides behind a step that the sample never changes."""

import numpy as np

from hipcompat.reference import Array
from hipcompat.verification.evaluator.program import Program
from hipcompat.verification.solver import Solver

_SECONDS = 2


def steer(program: Program, count: int, unchanged: dict[int, int]) -> list[Array]:
    """`count` arguments on which those steps differ from the bits that they have had so far, for each step that can."""
    # The result's steps come first. Of the rest, which look for undefined behaviour, only equalities are cheap.
    result = program.outputs[0]
    wanted = {at: bits for at, bits in unchanged.items() if at <= result or program.steps[at].operation == "equal"}
    rows = []
    if wanted:
        solver = Solver(program, _SECONDS, guesses=True)
        while wanted and not isinstance(found := solver.find(wanted), str):
            rows.append([found[0].get(number, 0) for number in range(count)])
            wanted = {index: bits for index, bits in wanted.items() if index not in found[1]}
    return list(np.array(rows, np.uint64).reshape(-1, count).T)
