"""On seeded random integer expressions, the evaluator agrees with the compilers on values, and with UBSan on faults."""

import random

import numpy as np
import pytest

from hipcompat.verification.evaluator.memory import Memory
from hipcompat.verification.evaluator.program import flatten
from hipcompat.verification.evaluator.terms import unknown
from hipcompat.verification.evaluator.tracing import Tracer
from hipcompat.verification.hardware import Processor
from hipcompat.verification.solver import Solver
from tests import toolchain
from tests.evaluator.running import compiled, interpret, lower, write

TYPES = [
    "bool",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long long",
]
ARITHMETIC = ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"]
OPERATORS = [*ARITHMETIC, *ARITHMETIC, "<", "<=", ">", ">=", "==", "!=", "&&", "||"]
LITERALS = ["1", "3", "7u", "31", "32", "0xffff", "2147483647", "0x80000000", "5L", "0xffffffffffffffffull", "'a'"]
EDGES = [0, 1, -1, 2, 5, 31, 32, 63, 64, 255, -128, 46341, 65535, 2**31 - 1, -(2**31), 2**32 - 1, 2**63 - 1, -(2**63)]


def expression(draw, depth):
    """Each operation has an operand that is not constant, since compilers fold the others before UBSan sees them."""
    if depth == 0:
        return f"({draw.choice(TYPES)}){draw.choice('ab')}"
    one, other = expression(draw, depth - 1), expression(draw, draw.randrange(depth))
    left, right = draw.sample([one, draw.choice([other, other, draw.choice(LITERALS)])], 2)
    binary = f"({left} {draw.choice(OPERATORS)} {right})"
    unary, cast = f"({draw.choice('-~!+')}{one})", f"static_cast<{draw.choice(TYPES)}>({one})"
    return draw.choice([binary] * 5 + [unary, cast, f"({expression(draw, 0)} ? {left} : {right})"])


def body(draw):
    value = expression(draw, draw.randint(1, 3))
    if draw.random() < 0.7:
        return f"return {value};"
    update = draw.choice([f"x {operator}= {value}" for operator in ARITHMETIC] + ["x++", "--x"])
    return f"{draw.choice(TYPES[1:])} x = a; long long y = ({update}); return x ^ y >> 1;"


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    draw = random.Random(4)
    bodies = [body(draw) for _ in range(600)]
    rows = [[(draw.choice(EDGES), draw.choice([*EDGES, draw.getrandbits(40)])) for _ in range(24)] for _ in bodies]
    header = write(tmp_path_factory.mktemp("expressions"), "", bodies)
    results = [interpret(function, own) for function, own in zip(lower(header, len(bodies)), rows, strict=True)]
    return header, bodies, rows, results


def outcomes(bodies, rows, ours, theirs):
    for code, *columns in zip(bodies, rows, ours, theirs, strict=True):
        for row, mine, other in zip(*columns, strict=True):
            yield code, row, mine, other


def test_values_agree(trial, host_compiler):
    header, bodies, rows, results = trial
    defined = [
        [row for row, result in zip(*pair, strict=True) if isinstance(result, int)]
        for pair in zip(rows, results, strict=True)
    ]
    values = [[result for result in own if isinstance(result, int)] for own in results]
    compared = list(outcomes(bodies, defined, values, compiled(header, defined, host_compiler, "-O1")))
    assert len(compared) > 8000
    assert [(code, row) for code, row, mine, other in compared if mine != other] == []


def test_undefined_where_ubsan_traps_and_nowhere_else(trial):
    header, bodies, rows, results = trial
    theirs = compiled(header, rows, toolchain.CLANG, "-fsanitize=undefined", "-fsanitize-trap=undefined")
    compared = list(outcomes(bodies, rows, results, theirs))
    assert sum(other is None for *_, other in compared) > 1500
    disputed = {mine for _, _, mine, other in compared if isinstance(mine, str) != (other is None)}
    # C++14 leaves that undefined even for a shift by 0, which UBSan lets through.
    assert disputed <= {"a negative value is shifted left"}


def test_a_traced_program_and_the_solver_agree_with_the_evaluator(trial):
    header, bodies, rows, results = trial
    tracer, words = Tracer(Memory("little"), Processor()), [unknown(number, 64) for number in range(2)]
    for index, function in enumerate(lower(header, len(bodies))):
        # The evaluator takes the arguments as they are typed, and a tracer makes them unsigned.
        program = flatten([tracer.call(function, [word.view(np.int64) for word in words], np.ones(1, bool))])
        arguments = np.array(rows[index], np.int64).T.view(np.uint64)
        [values] = program.results(arguments)
        defined = [row for row, result in enumerate(results[index]) if isinstance(result, int)]
        assert np.broadcast_to(values, len(rows[index]))[defined].tolist() == [results[index][row] for row in defined]
        for row in defined[:1]:
            is_this_row = (words[0] == arguments[0, row]) & (words[1] == arguments[1, row])
            differs = flatten([is_this_row & (program.results(words)[0] != results[index][row])])
            assert Solver(differs, 60).find({differs.outputs[0]: 0}) == "none", bodies[index]
