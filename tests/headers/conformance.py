"""The checks of `verify` on fp16, bf16 and fp8 as one program, for a compiler or a GPU to run."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from hipcompat.prefix import Prefix
from hipcompat.verification.checks import Check
from hipcompat.verification.suites import bf16, fp8, fp16


@dataclass(frozen=True)
class Case:
    check: Check
    arguments: list
    expected: np.ndarray

    def complaint(self, actual):
        wrong = self.check.result.differences(self.expected, actual)
        if not len(wrong):
            return None
        shown = [hex(column[wrong[0]]) for column in (*self.arguments, self.expected, actual)]
        return f"{self.check.case} of {self.check.result.cxx}: {len(wrong)} wrong, as in {shown}"


def suites():
    return fp16.suite(Prefix(), is_first_release=False), bf16.suite(Prefix()), fp8.suite(Prefix())


@cache
def cases(size):
    """Each check that a compiler can run, on about `size` of its inputs, or all those of 16 bits."""
    found = []
    for check in (check for suite in suites() for check in suite.checks):
        if check.parameters and any(each.is_compiled for each in check.configurations):
            values = [column[:: len(column) // size | 1 if check.width > 16 else 1] for column in check.sample()]
            arguments = [kind.to_bits(column) for kind, column in zip(check.parameters, values, strict=True)]
            found.append(Case(check, arguments, check.result.to_bits(check.reference(*values))))
    return found


def prelude():
    return f'#include "hipcompat_fp8.h"\n#define verified ::hipcompat\n{fp8.suite(Prefix()).prelude}'
