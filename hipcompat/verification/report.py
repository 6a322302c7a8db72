"""What a verification found."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Method = Literal["proved", "enumerated", "sampled"]
"""A solver showed it for every input; every input was tried; or some were."""


@dataclass(frozen=True)
class Datum:
    bits: str
    value: str


@dataclass(frozen=True)
class Failure:
    kind: Literal["mismatch", "undefined behaviour", "unsupported", "does not compile", "crash", "no reference"]
    message: str
    path: str
    line: int
    inputs: tuple[Datum, ...] = ()
    expected: Datum | None = None
    actual: Datum | None = None
    returns: tuple[str, ...] = ()
    """The return statements that these inputs ran, as path:line, innermost first."""


@dataclass(frozen=True)
class Result:
    path: str
    function: str
    case: str
    """Which overload, instantiation or use of the function."""
    configuration: str
    inputs: int
    exhaustive: bool
    """Whether those were all the inputs that there are."""
    failure: Failure | None = None
    method: Method = "sampled"


def weakest(results: Iterable[Result]) -> Method:
    """What can be claimed for all of these together."""
    methods = {result.method for result in results}
    return "sampled" if "sampled" in methods else "proved" if "proved" in methods else "enumerated"


@dataclass(frozen=True)
class NotRun:
    """Code that the evaluator never reached, or a header that the compiler could not be asked about."""

    path: str
    reason: str
    lines: tuple[int, ...] = ()


@dataclass(frozen=True)
class Verification:
    results: tuple[Result, ...]
    not_run: tuple[NotRun, ...]

    @property
    def failures(self) -> tuple[Result, ...]:
        return tuple(result for result in self.results if result.failure)

    @property
    def methods(self) -> dict[tuple[str, str], Method]:
        """For each header and function, on all its paths together."""
        by_function: dict[tuple[str, str], list[Result]] = {}
        for result in self.results:
            by_function.setdefault((result.path, result.function), []).append(result)
        return {function: weakest(results) for function, results in by_function.items()}

    @property
    def passed(self) -> bool:
        return not self.failures
