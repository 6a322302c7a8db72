"""The three ways to run a check on inputs: traced, interpreted where it cannot be, and compiled by the user."""

import shlex
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hipcompat.errors import HipcompatError
from hipcompat.reference import Array
from hipcompat.verification.checks import Check, Configuration, entry
from hipcompat.verification.evaluator.machine import UndefinedBehaviour, run
from hipcompat.verification.evaluator.program import Program
from hipcompat.verification.hardware.ieee import bits
from hipcompat.verification.lowering.nodes import Function, Location

CHUNK = 1 << 15
"""Lanes at a time: enough to outweigh the walk of the tree, and few enough to stay in the processor's cache."""
EQUALITIES = ("equal", "not_equal")
_SECONDS = 300

_MAIN = """
#include <stdio.h>
#include <stdlib.h>
namespace verify_detail {
inline void put(verify_word bits) { fwrite(&bits, sizeof bits, 1, stdout); }
inline void put(const char* text) { fputs(text, stdout); fputc(0, stdout); }
}
int main(int, char** words) {
  const int number = atoi(words[1]);
  const size_t row = sizeof(verify_word) * static_cast<size_t>(atoi(words[2]));
  for (verify_word in[3]; fread(in, row, 1, stdin) == 1;) {
    switch (number) {
      %s
      default: return 1;
    }
  }
}
"""


class Crash(Exception):
    """The compiled program died, hung or complained."""


def _in_chunks(run_one: Callable[[list[Array]], Array], arguments: Sequence[Array]) -> Array:
    results = []
    for start in range(0, len(arguments[0]) if arguments else 1, CHUNK):
        try:
            results.append(run_one([each[start : start + CHUNK] for each in arguments]))
        except UndefinedBehaviour as fault:
            fault.lane += start
            raise
    return np.concatenate(results)


@dataclass(frozen=True)
class Interpreted:
    function: Function
    where: Configuration

    def run(self, arguments: Sequence[Array]) -> Array:
        return _in_chunks(
            lambda chunk: run(self.function, chunk, self.where.byte_order, self.where.processor).values, arguments
        )


@dataclass
class Traced:
    program: Program
    watches: bool = False
    unchanged: dict[int, int] | None = None
    """If it watches: the steps that have had one value on every input so far, each with those bits."""
    hits: Counter[int] = field(default_factory=Counter)
    """If it watches: on how many inputs the operands of each `==` or `!=` have been equal."""

    def run(self, arguments: Sequence[Array]) -> Array:
        with np.errstate(all="ignore"):
            return _in_chunks(self._run_one, arguments)

    def _run_one(self, arguments: Sequence[Array]) -> Array:
        outputs, unchanged = {}, {}
        for index, value in enumerate(self.program.run(arguments)):
            if index in self.program.outputs:
                outputs[index] = value
            if self.watches and value.ndim and (operation := self.program.steps[index].operation) in EQUALITIES:
                self.hits[index] += int(np.count_nonzero(value if operation == "equal" else ~value))
            if self.watches and value.ndim and (self.unchanged is None or index in self.unchanged):
                seen = bits(value)
                usual = int(seen[0]) if self.unchanged is None else self.unchanged[index]
                if seen[-1] == usual and (seen == usual).all():
                    unchanged[index] = usual
        self.unchanged = unchanged
        result, is_undefined = (outputs[index] for index in self.program.outputs)
        if is_undefined.any():
            raise UndefinedBehaviour("", Location("", 0), int(is_undefined.argmax()))
        return np.broadcast_to(result, len(arguments[0]) if arguments else 1)


@dataclass(frozen=True)
class Compiled:
    program: Path
    number: int
    gives_text: bool

    def run(self, arguments: Sequence[Array]) -> Array:
        rows = np.stack(arguments or [np.zeros(1, np.uint64)], axis=-1)
        command = [str(self.program), str(self.number), str(rows.shape[1])]
        try:
            done = subprocess.run(command, input=rows.tobytes(), capture_output=True, timeout=_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Crash(str(error)) from None
        # A sanitizer may report and carry on.
        if done.returncode or done.stderr:
            raise Crash(f"exit status {done.returncode}: {done.stderr[:2000].decode(errors='replace').strip()}")
        if self.gives_text:
            values = np.array(done.stdout.split(b"\0")[:-1], object)
        else:
            values = np.frombuffer(done.stdout, np.uint64, len(done.stdout) // 8)
        if len(values) != len(rows):
            raise Crash(f"{len(values)} results for {len(rows)} inputs")
        return values


def main_function(checks: Sequence[tuple[int, Check]]) -> str:
    """Takes a check's number and the words in a row of inputs. Reads such rows, and writes a result for each."""
    cases = []
    for number, check in checks:
        arguments = ", ".join(f"in[{index}]" for index in range(len(check.parameters)))
        cases.append(f"case {number}: verify_detail::put({entry(number)}({arguments})); break;")
    return _MAIN % "\n      ".join(cases)


def compile_program(command: Sequence[str], source: str, program: Path) -> str | None:
    """Builds `program`, or gives the compiler's complaint."""
    program.with_suffix(".cpp").write_text(source)
    try:
        done = subprocess.run(
            [*command, program.with_suffix(".cpp"), "-o", program], capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise HipcompatError(f"cannot run the compiler {command[0]}: {error.strerror}") from None
    if done.returncode == 0 and program.exists():
        return None
    return f"{shlex.join(command)} built no program:\n{(done.stderr or done.stdout)[:4000].rstrip()}"
