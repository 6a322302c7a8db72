"""What a verification found."""

from dataclasses import dataclass
from typing import Literal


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
    def passed(self) -> bool:
        return not self.failures
