"""Plans the work, spreads it over processes and gathers the report."""

import gc
import shlex
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from hipcompat.codemod.results import Progress, no_progress
from hipcompat.errors import HipcompatError, unknown
from hipcompat.verification.checks import Check
from hipcompat.verification.compare import Outcome
from hipcompat.verification.coverage import (
    lines_for_other_targets,
    unchecked_functions,
    unreached_helpers,
    unselected_code,
)
from hipcompat.verification.discover import Header, find_headers, suite_of
from hipcompat.verification.lowering.nodes import Location
from hipcompat.verification.other_targets import builds_for
from hipcompat.verification.prepare import Build, Key, Prepared, build_program, builds_of, explain, interpret
from hipcompat.verification.report import Failure, Method, NotRun, Result, Verification
from hipcompat.verification.running import EXHAUSTIVE_BITS, Trial, Trials

TIME_LIMIT = 840
"""Seconds for all proofs together, by default."""
_Ready = Sequence[tuple[Build, Prepared | None]]


@dataclass(frozen=True)
class _Entry:
    """A check of one header in one configuration."""

    build: Build
    key: Key
    check: Check
    place: Location
    trial: Trial | Failure


def verify(
    folder: str | Path,
    *,
    only: Iterable[str] = (),
    exhaustive: bool = False,
    prove: bool = False,
    time_limit: float = TIME_LIMIT,
    compiler: str | None = None,
    chips: str | Path | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Verification:
    """Checks the meaning of the generated headers in `folder`, as they are on disk.

    `only` names the functions to check, and `exhaustive` runs those on every input. `prove` then has a solver
    settle what was only sampled, for at most `time_limit` seconds. `compiler` is a command line, with flags, that
    builds the headers to run beside the evaluator. `chips` is the user's chip table, if it is no longer where the
    header's banner says. Raises HipcompatError if any of these is bad, or a header does not parse.
    """
    folder, names = Path(folder), {name.rpartition("::")[2] for name in ([only] if isinstance(only, str) else only)}
    if exhaustive and not names:
        raise HipcompatError("--exhaustive takes minutes for each function: name some with --only")
    if jobs is not None and jobs < 1:
        raise HipcompatError(f"the number of jobs must be at least 1, not {jobs}")
    if not time_limit > 0:
        raise HipcompatError(f"the time limit must be more than 0 seconds, not {time_limit:g}")
    command, trials = _split(compiler), Trials()
    builds = _plan(find_headers(folder, Path(chips) if chips else None), names, exhaustive, bool(command))
    pool = ProcessPoolExecutor(jobs, initializer=_start_worker)
    with tempfile.TemporaryDirectory(prefix="hipcompat-") as scratch:
        try:
            prepared = _prepare(pool, builds, command, Path(scratch), progress)
            prepared = _with_other_targets(pool, prepared, is_whole=not names)
            entries = list(_entries(prepared, trials))
            trials.compare(pool, exhaustive, progress)
            if prove:
                trials.prove(pool, time_limit, progress)
            results = _results(pool, entries)
        except BrokenProcessPool:
            raise HipcompatError(f"a worker crashed on the headers in {folder}, so nothing is verified") from None
        except RecursionError:
            raise HipcompatError(f"code in {folder} is nested too deeply to verify") from None
        finally:
            pool.shutdown(cancel_futures=True)
    unchecked, not_run = _gaps(prepared, is_whole=not names)
    return Verification(tuple(_with_full_paths(result, folder) for result in results + unchecked), tuple(not_run))


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    # libclang's callbacks swallow a RecursionError, and a part of the tree would go missing with it.
    sys.setrecursionlimit(1_000_000)
    gc.set_threshold(200_000)  # Trees and terms are many, and live long.


def _with_full_paths(result: Result, folder: Path) -> Result:
    if (failure := result.failure) is None:
        return result
    returns = tuple(str(folder / each) for each in failure.returns)
    return replace(result, failure=replace(failure, path=str(folder / failure.path), returns=returns))


def _split(compiler: str | None) -> list[str]:
    try:
        command = shlex.split(compiler or "")
    except ValueError as error:
        raise HipcompatError(f"bad compiler command {compiler!r}: {error}") from None
    if compiler is not None and not command:
        raise HipcompatError("the compiler command is empty")
    return command


def _plan(headers: Sequence[Header], names: set[str], exhaustive: bool, has_compiler: bool) -> list[Build]:
    builds: list[Build] = []
    known = set()
    for header in headers:
        suite = suite_of(header)
        known |= {check.function for check in suite.checks}
        chosen = [(number, check) for number, check in enumerate(suite.checks) if check.function in names or not names]
        if exhaustive:
            _require_countable([check for _, check in chosen])
        builds += (each for each in builds_of(header, suite.prelude, chosen) if has_compiler or not each.is_compiled)
    for name in sorted(names - known):
        raise unknown("function", name, sorted(known))
    return builds


def _require_countable(checks: Sequence[Check]) -> None:
    countable = {check.function for check in checks if check.width <= EXHAUSTIVE_BITS}
    for check in checks:
        if check.function not in countable:
            raise HipcompatError(
                f"{check.function} has 2^{check.width} inputs: --exhaustive goes up to 2^{EXHAUSTIVE_BITS}"
            )


def _prepare(
    pool: Executor, builds: Sequence[Build], command: Sequence[str], scratch: Path, progress: Progress
) -> _Ready:
    pending = [
        pool.submit(build_program, build, command, scratch / f"check{index}")
        if build.is_compiled
        else pool.submit(interpret, build)
        for index, build in enumerate(builds)
    ]
    return [
        (build, future.result())
        for build, future in zip(builds, progress(pending, "Reading", len(pending)), strict=True)
    ]


def _with_other_targets(pool: Executor, ready: _Ready, is_whole: bool) -> _Ready:
    """The checks of support are on every target already, and fp16_legacy leaves GPUs to the platform's header."""
    extended: list[tuple[Build, Prepared | None]] = []
    for header, group in groupby(ready, lambda pair: pair[0].header):
        extended += (own := list(group))
        units = [each.unit for _, each in own if each and each.unit]
        if header.name not in ("support", "fp16_legacy") and (
            lines := lines_for_other_targets(header, units, is_whole)
        ):
            builds = pool.submit(builds_for, lines, [build for build, _ in own]).result()
            extended += zip(builds, pool.map(interpret, builds), strict=True)
    return extended


def _entries(ready: _Ready, trials: Trials) -> Iterator[_Entry]:
    """In the order of the report: by header, then by check, then by configuration."""
    for _, group in groupby(ready, lambda pair: pair[0].header):
        built = [(build, prepared) for build, prepared in group if prepared]
        checks = {number: check for build, _ in built for number, check in build.checks}
        places = {number: place for _, prepared in built for number, place in prepared.places.items()}
        by_function = {checks[number].function: place for number, place in places.items()}
        runners = [(key, build, prepared) for build, prepared in built for key in prepared.runners]
        for key, build, prepared in sorted(runners, key=lambda each: each[0][0]):
            check, runner = checks[key[0]], prepared.runners[key]
            place = prepared.places.get(key[0]) or places.get(key[0]) or by_function[check.function]
            yield _Entry(build, key, check, place, runner if isinstance(runner, Failure) else trials.add(check, runner))


def _results(pool: Executor, entries: Sequence[_Entry]) -> list[Result]:
    troubles: dict[int, dict[Key, tuple[Outcome, Location]]] = {}
    for each in entries:
        if isinstance(each.trial, Trial) and each.trial.outcome.trouble:
            troubles.setdefault(id(each.build), {})[each.key] = each.trial.outcome, each.place
    builds = {id(each.build): each.build for each in entries}
    explained = {build: pool.submit(explain, builds[build], found) for build, found in troubles.items()}
    results = []
    for each in entries:
        names = str(each.build.header.path), each.check.function, each.check.case, each.key[1].name
        if isinstance(trial := each.trial, Failure):
            results.append(Result(*names, 0, False, trial))
        else:
            failure = explained[id(each.build)].result()[each.key] if trial.outcome.trouble else None
            method: Method = "proved" if trial.is_proved else "enumerated" if trial.is_enumerated else "sampled"
            results.append(Result(*names, trial.outcome.inputs, trial.is_enumerated, failure, method))
    return results


def _gaps(ready: _Ready, is_whole: bool) -> tuple[list[Result], list[NotRun]]:
    unchecked: list[Result] = []
    not_run: list[NotRun] = []
    reached = {location for _, each in ready if each and each.unit for location in each.unit.reached}
    for header, group in groupby(ready, lambda pair: pair[0].header):
        prepared = [each for _, each in group]
        units = [each.unit for each in prepared if each and each.unit]
        not_run += unselected_code(header, units)
        if is_whole:  # Otherwise functions go uncalled on purpose.
            unchecked += unchecked_functions(header, units)
            not_run += unreached_helpers(header, units, reached)
        if None in prepared:
            not_run.append(NotRun(str(header.path), "compiled: the compiler finds no HIP headers"))
    return unchecked, not_run
