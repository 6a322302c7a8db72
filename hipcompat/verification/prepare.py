"""Makes one header's checks runnable in one configuration, by parsing it or by compiling it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hipcompat.errors import HipcompatError
from hipcompat.verification.checks import Check, Configuration, driver, entry
from hipcompat.verification.discover import Header
from hipcompat.verification.lowering.nodes import Location, Unsupported
from hipcompat.verification.lowering.unit import DRIVER, Unit, parse
from hipcompat.verification.report import Failure
from hipcompat.verification.runners import Compiled, Interpreted, compile_program, main_function

Runner = Interpreted | Compiled | Failure
"""A failure stands for a check that cannot be run at all."""


@dataclass(frozen=True)
class Build:
    header: Header
    configuration: Configuration
    prelude: str
    checks: tuple[tuple[int, Check], ...]
    """Each with its number in the header's suite."""


@dataclass(frozen=True)
class Parsed:
    runners: Mapping[int, Runner]
    places: Mapping[int, Location]
    """Where the header defines what each check is about."""
    unit: Unit


def interpret(build: Build) -> Parsed:
    source, configuration, path = driver(build.prelude, build.checks), build.configuration, build.header.path
    unit = parse(path, source, configuration.flags, configuration.stand_ins)
    first_line = source.count("\n") + 2 - len(build.checks)
    for line, message in unit.errors.items():
        if line < first_line:
            raise HipcompatError(f"{path} does not parse beside the code that checks it: {message}")
    runners: dict[int, Runner] = {}
    places = {}
    for line, (number, check) in enumerate(build.checks, first_line):
        place = places[number] = _place(build.header, check, unit, entry(number))
        function = unit.functions.get(entry(number))
        if line in unit.errors or function is None:
            message = unit.errors.get(line, "the header hides the code that checks it")
            runners[number] = Failure("does not compile", message, place.path, place.line)
        elif isinstance(function, Unsupported):
            runners[number] = unsupported(function, place)
        else:
            runners[number] = Interpreted(function, "big" if configuration.is_big_endian else "little")
    return Parsed(runners, places, unit)


def unsupported(refusal: Unsupported, place: Location) -> Failure:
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


def build_program(build: Build, compiler: Sequence[str], program: Path) -> dict[int, Runner] | None:
    """None for the support header if the compiler finds no HIP."""
    probe = "#if !__has_include(<hip/hip_vector_types.h>)\n#error\n#endif\nint main() {}\n"
    if build.header.name == "support" and compile_program(compiler, probe, program):
        if complaint := compile_program(compiler, "int main() {}\n", program):
            raise HipcompatError(complaint)
        return None
    command = [*compiler, *build.configuration.flags, "-include", str(build.header.path.absolute())]
    if complaint := compile_program(
        command, driver(build.prelude, build.checks) + main_function(build.checks), program
    ):
        raise HipcompatError(complaint)
    return {number: Compiled(program, number, check.result.is_text) for number, check in build.checks}
