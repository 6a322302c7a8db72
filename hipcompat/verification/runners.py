"""The two ways to run a check on inputs: interpreted, and compiled by the user's compiler."""

import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hipcompat.errors import HipcompatError
from hipcompat.reference import Array
from hipcompat.verification.checks import Check, entry
from hipcompat.verification.evaluator.machine import Run, UndefinedBehaviour, run
from hipcompat.verification.evaluator.memory import ByteOrder
from hipcompat.verification.lowering.nodes import Function

CHUNK = 1 << 16
"""Lanes at a time: enough to outweigh the walk of the tree, and few enough to stay in the processor's cache."""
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


@dataclass(frozen=True)
class Interpreted:
    function: Function
    byte_order: ByteOrder

    def run(self, arguments: Sequence[Array]) -> Run:
        """Gives no `returns`: `trace` does, for one input."""
        runs = []
        for start in range(0, len(arguments[0]) if arguments else 1, CHUNK):
            try:
                runs.append(run(self.function, [each[start : start + CHUNK] for each in arguments], self.byte_order))
            except UndefinedBehaviour as fault:
                fault.lane += start
                raise
        return Run(np.concatenate([each.values for each in runs]), (), any(each.used_byte_order for each in runs))

    def trace(self, arguments: Sequence[Array], lane: int) -> Run:
        return run(self.function, [each[lane : lane + 1] for each in arguments], self.byte_order)


@dataclass(frozen=True)
class Compiled:
    program: Path
    number: int
    gives_text: bool

    def run(self, arguments: Sequence[Array]) -> Run:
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
        return Run(values, (), used_byte_order=True)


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
