"""Runs small C++ functions `long long f(long long a, long long b)` in the evaluator, and compiled."""

import numpy as np

from hipcompat.verification.evaluator.machine import UndefinedBehaviour, run
from hipcompat.verification.lowering.unit import parse
from tests import toolchain

TARGETS = {"little": "--target=x86_64-linux-gnu", "big": "--target=aarch64_be-linux-gnu"}

# A trap is caught, and printed as None.
MAIN = """
#include <csetjmp>
#include <csignal>
#include <cstdio>
static sigjmp_buf trapped;
int main() {
  for (int each : {SIGILL, SIGTRAP}) std::signal(each, [](int) { siglongjmp(trapped, 1); });
  long long (*functions[])(long long, long long) = {%s};
  long long index, a, b;
  while (std::scanf("%%lld %%lld %%lld", &index, &a, &b) == 3) {
    if (sigsetjmp(trapped, 1)) std::puts("None");
    else std::printf("%%lld\\n", functions[index](a, b));
  }
}
"""


def write(folder, prelude, bodies):
    """The body of function n is on line n + 2, if the prelude is one line."""
    functions = [
        f"inline long long f{index}(long long a, long long b) {{ {body} }}" for index, body in enumerate(bodies)
    ]
    (folder / "code.h").write_text("\n".join([prelude, *functions, ""]))
    return folder / "code.h"


def lower(header, count, byte_order="little"):
    calls = [f"long long call{index}(long long a, long long b) {{ return f{index}(a, b); }}" for index in range(count)]
    unit = parse(header, "\n".join(calls), [TARGETS[byte_order]])
    return [unit.functions[f"call{index}"] for index in range(count)]


def interpret(function, rows, byte_order="little"):
    """The result for each row, or the complaint where it is undefined. All rows run together, as lanes."""
    results, left = [None] * len(rows), list(range(len(rows)))
    while left:
        try:
            values = run(function, list(np.array([rows[index] for index in left], np.int64).T), byte_order).values
        except UndefinedBehaviour as fault:
            results[left.pop(fault.lane)] = fault.what
        else:
            for index, value in zip(left, values.tolist(), strict=True):
                results[index] = value
            break
    return results


def compiled(header, rows_by_function, compiler, *flags):
    """The results of each function on its own rows."""
    source, program = header.with_name("main.cpp"), header.with_name("main")
    names = ", ".join(f"f{index}" for index in range(len(rows_by_function)))
    source.write_text('#include <initializer_list>\n#include "code.h"' + MAIN % names)
    toolchain.run([toolchain.program(compiler), "-std=c++14", "-w", *flags, source, "-o", program])
    lines = "".join(f"{index} {a} {b}\n" for index, rows in enumerate(rows_by_function) for a, b in rows)
    answers = iter(toolchain.run([program], input=lines).split())
    return [[None if (word := next(answers)) == "None" else int(word) for _ in rows] for rows in rows_by_function]
