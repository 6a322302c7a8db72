"""Makes one header's checks runnable, by parsing it or by compiling it, and explains those that go wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hipcompat.errors import HipcompatError
from hipcompat.verification.checks import Check, Configuration, driver, entry
from hipcompat.verification.compare import Outcome, Runner, Wrong
from hipcompat.verification.discover import Header
from hipcompat.verification.evaluator.machine import UndefinedBehaviour, run
from hipcompat.verification.evaluator.memory import Memory
from hipcompat.verification.evaluator.program import flatten
from hipcompat.verification.evaluator.tracing import Tracer
from hipcompat.verification.hardware import Processor
from hipcompat.verification.lowering.nodes import Function, Location, Unsupported
from hipcompat.verification.lowering.unit import DRIVER, Unit, parse
from hipcompat.verification.report import Failure
from hipcompat.verification.runners import Compiled, Crash, Interpreted, compile_program, main_function

Key = tuple[int, Configuration]
"""A check's number in the header's suite, and where it runs."""


@dataclass(frozen=True)
class Build:
    header: Header
    configurations: tuple[Configuration, ...]
    """These differ only in their processors, so one parse serves them all."""
    prelude: str
    checks: tuple[tuple[int, Check], ...]
    """Each with its number."""

    @property
    def is_compiled(self) -> bool:
        return self.configurations[0].is_compiled


@dataclass(frozen=True)
class Prepared:
    runners: Mapping[Key, Runner | Failure]
    """A failure stands for a check that cannot be run at all."""
    places: Mapping[int, Location]
    """Where the header defines what each check is about."""
    unit: Unit | None = None


def builds_of(header: Header, prelude: str, checks: Sequence[tuple[int, Check]]) -> Iterator[Build]:
    sharing: dict[Configuration, list[Configuration]] = {}
    for each in dict.fromkeys(each for _, check in checks for each in check.configurations):
        sharing.setdefault(replace(each, name="", processor=Processor()), []).append(each)
    for group in sharing.values():
        chosen = tuple((number, check) for number, check in checks if not set(group).isdisjoint(check.configurations))
        yield Build(header, tuple(group), prelude, chosen)


def lower(build: Build) -> tuple[Unit, dict[int, Function | Failure], dict[int, Location]]:
    """The parse, with each check's function and place."""
    source, configuration, path = driver(build.prelude, build.checks), build.configurations[0], build.header.path
    unit = parse(path, source, configuration.flags, configuration.stand_ins, configuration.is_macros_only)
    first_line = source.count("\n") + 2 - len(build.checks)
    for line, message in unit.errors.items():
        if line < first_line:
            raise HipcompatError(f"{path} does not parse beside the code that checks it: {message}")
    functions: dict[int, Function | Failure] = {}
    places = {}
    for line, (number, check) in enumerate(build.checks, first_line):
        place = places[number] = _place(build.header, check, unit, entry(number))
        function = unit.functions.get(entry(number))
        if line in unit.errors or function is None:
            message = unit.errors.get(line, "the header hides the code that checks it")
            functions[number] = Failure("does not compile", message, place.path, place.line)
        else:
            functions[number] = _unsupported(function, place) if isinstance(function, Unsupported) else function
    return unit, functions, places


def interpret(build: Build) -> Prepared:
    unit, functions, places = lower(build)
    runners: dict[Key, Runner | Failure] = {}
    for configuration in build.configurations:
        tracer = Tracer(Memory(configuration.byte_order), configuration.processor)
        for number, check in build.checks:
            if configuration not in check.configurations:
                continue
            function = functions[number]
            if check.asks_for_error:
                is_error = isinstance(function, Failure) and function.kind == "does not compile"
                runners[number, configuration] = flatten([np.uint64(is_error), np.False_])
            elif isinstance(function, Failure):
                runners[number, configuration] = function
            else:
                program = None if check.result.is_text else tracer.trace(function, check.widths)
                runners[number, configuration] = program or Interpreted(function, configuration)
    return Prepared(runners, places, replace(unit, functions={}))


def _unsupported(refusal: Unsupported, place: Location) -> Failure:
    at = place if refusal.location.path == DRIVER else refusal.location
    return Failure("unsupported", f"the evaluator does not model {refusal.construct}", at.path, at.line)


def _place(header: Header, check: Check, unit: Unit, name: str) -> Location:
    """The definition that the check uses; for a macro, or a function that is gone, the first line that names it."""
    uses = unit.uses.get(name, ())
    if uses:
        return next((location for used, location in uses if used == check.function), uses[0][1])
    lines = enumerate(header.content.splitlines(), 1)
    naming = (
        number
        for number, line in lines
        if check.function.encode() in line and number not in unit.skipped_lines and not line.startswith(b"//")
    )
    return Location(header.path.name, next(naming, 1))


def build_program(build: Build, compiler: Sequence[str], program: Path) -> Prepared | None:
    """None for the support header if the compiler finds no HIP."""
    probe = "#if !__has_include(<hip/hip_vector_types.h>)\n#error\n#endif\nint main() {}\n"
    if build.header.name == "support" and compile_program(compiler, probe, program):
        if complaint := compile_program(compiler, "int main() {}\n", program):
            raise HipcompatError(complaint)
        return None
    [configuration] = build.configurations
    command = [*compiler, *configuration.flags, "-include", str(build.header.path.absolute())]
    if complaint := compile_program(
        command, driver(build.prelude, build.checks) + main_function(build.checks), program
    ):
        raise HipcompatError(complaint)
    runners = {
        (number, configuration): Compiled(program, number, check.result.is_text) for number, check in build.checks
    }
    return Prepared(runners, {})


def explain(build: Build, troubles: Mapping[Key, tuple[Outcome, Location]]) -> dict[Key, Failure]:
    """A program has no lines, so this runs the code itself on each input that went wrong."""
    checks = {number: check for number, check in build.checks if any(number == key[0] for key in troubles)}
    functions = {} if build.is_compiled else lower(replace(build, checks=tuple(checks.items())))[1]
    return dict(_explanations(checks, functions, troubles))


def _explanations(
    checks: Mapping[int, Check],
    functions: Mapping[int, Function | Failure],
    troubles: Mapping[Key, tuple[Outcome, Location]],
) -> Iterator[tuple[Key, Failure]]:
    for key, (outcome, place) in troubles.items():
        number, configuration = key
        match outcome.trouble:
            case Unsupported() as refusal:
                yield key, _unsupported(refusal, place)
            case Crash() as crash:
                yield key, Failure("crash", str(crash), place.path, place.line)
            case Wrong() as wrong:
                yield key, _wrong(checks[number], functions.get(number), configuration, wrong, outcome.inputs, place)


def _wrong(
    check: Check, function: Function | Failure | None, where: Configuration, wrong: Wrong, tried: int, place: Location
) -> Failure:
    arguments = [np.array([word], np.uint64) for word in wrong.arguments]
    inputs = tuple(kind.describe(bits) for kind, bits in zip(check.parameters, arguments, strict=True))
    returns: Sequence[Location] = ()
    try:
        if isinstance(function, Function):
            returns = run(function, arguments, where.byte_order, where.processor).returns
    except UndefinedBehaviour as fault:
        at = place if fault.location.path == DRIVER else fault.location
        return Failure("undefined behaviour", fault.what, at.path, at.line, inputs)
    in_headers = [each for each in returns if each.path != DRIVER]
    at = next((each for each in reversed(in_headers) if Path(each.path) == Path(place.path)), place)
    return Failure(
        "mismatch",
        f"wrong for {wrong.count:,} of {tried:,} inputs",
        at.path,
        at.line,
        inputs,
        check.result.describe(wrong.expected),
        None if wrong.actual is None else check.result.describe(wrong.actual),
        tuple(dict.fromkeys(map(str, in_headers))),
    )
