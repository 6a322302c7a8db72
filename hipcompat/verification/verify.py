"""Plans the work, spreads it over processes and gathers the report."""

import shlex
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from pathlib import Path

from hipcompat.codemod.results import Progress, no_progress
from hipcompat.errors import HipcompatError, unknown
from hipcompat.verification.checks import Check
from hipcompat.verification.compare import Job, Outcome, compare
from hipcompat.verification.coverage import unchecked_functions, unreached_helpers, unselected_code
from hipcompat.verification.discover import Header, find_headers, suite_of
from hipcompat.verification.prepare import Build, Parsed, Runner, build_program, interpret
from hipcompat.verification.report import NotRun, Result, Verification

_EXHAUSTIVE_BITS = 32
_EXHAUSTIVE_BATCH = 1 << 20


@dataclass(frozen=True)
class _Task:
    """A check of one header, ready to run in each configuration named."""

    header: Header
    configurations: tuple[str, ...]
    job: Job


def verify(
    folder: str | Path,
    *,
    only: Iterable[str] = (),
    exhaustive: bool = False,
    compiler: str | None = None,
    chips: Path | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Verification:
    """Checks the meaning of the generated headers in `folder`, as they are on disk.

    `only` names the functions to check, and `exhaustive` runs those on every input. `compiler` is a command line,
    with flags, that builds the headers to run beside the evaluator. `chips` is the user's chip table, if it is no
    longer where the header's banner says. Raises HipcompatError if any of these is bad, or a header does not parse.
    """
    folder, names = Path(folder), {name.rpartition("::")[2] for name in only}
    if exhaustive and not names:
        raise HipcompatError("--exhaustive takes minutes for each function: name some with --only")
    if jobs is not None and jobs < 1:
        raise HipcompatError(f"the number of jobs must be at least 1, not {jobs}")
    command = _split(compiler)
    builds = _plan(find_headers(folder, chips), names, exhaustive, bool(command))
    pool = ProcessPoolExecutor(jobs, initializer=_start_worker)
    with tempfile.TemporaryDirectory(prefix="hipcompat-") as scratch:
        try:
            tasks, unchecked, not_run = _prepare(pool, builds, command, Path(scratch), is_whole=not names)
            results = _run(pool, tasks, exhaustive, progress)
        except BrokenProcessPool:
            raise HipcompatError(f"a worker crashed on the headers in {folder}, so nothing is verified") from None
        except RecursionError:
            raise HipcompatError(f"code in {folder} is nested too deeply to verify") from None
        finally:
            pool.shutdown(cancel_futures=True)
    return Verification(tuple(_with_full_paths(result, folder) for result in results + unchecked), tuple(not_run))


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    # libclang's callbacks swallow a RecursionError, and a part of the tree would go missing with it.
    sys.setrecursionlimit(1_000_000)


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
    builds, known = [], set()
    for header in headers:
        suite = suite_of(header)
        known |= {check.function for check in suite.checks}
        chosen = [(number, check) for number, check in enumerate(suite.checks) if check.function in names or not names]
        if exhaustive:
            _require_countable([check for _, check in chosen])
        for configuration in dict.fromkeys(each for _, check in chosen for each in check.configurations):
            if has_compiler or not configuration.is_compiled:
                checks = tuple((number, check) for number, check in chosen if configuration in check.configurations)
                builds.append(Build(header, configuration, suite.prelude, checks))
    for name in sorted(names - known):
        raise unknown("function", name, sorted(known))
    return builds


def _require_countable(checks: Sequence[Check]) -> None:
    countable = {check.function for check in checks if check.width <= _EXHAUSTIVE_BITS}
    for check in checks:
        if check.function not in countable:
            raise HipcompatError(
                f"{check.function} has 2^{check.width} inputs: --exhaustive goes up to 2^{_EXHAUSTIVE_BITS}"
            )


def _prepare(
    pool: Executor, builds: Sequence[Build], command: Sequence[str], scratch: Path, is_whole: bool
) -> tuple[list[_Task], list[Result], list[NotRun]]:
    pending = [
        pool.submit(build_program, build, command, scratch / f"check{index}")
        if build.configuration.is_compiled
        else pool.submit(interpret, build)
        for index, build in enumerate(builds)
    ]
    tasks: list[_Task] = []
    unchecked: list[Result] = []
    not_run: list[NotRun] = []
    for header in dict.fromkeys(build.header for build in builds):
        ready = [
            (build, future.result()) for build, future in zip(builds, pending, strict=True) if build.header is header
        ]
        parses = [prepared for _, prepared in ready if isinstance(prepared, Parsed)]
        units = [parsed.unit for parsed in parses]
        not_run += unselected_code(header, units)
        if is_whole:  # Otherwise functions go uncalled on purpose.
            unchecked += unchecked_functions(header, units)
            not_run += unreached_helpers(header, units)
        if any(prepared is None for _, prepared in ready):
            not_run.append(NotRun(str(header.path), "compiled: the compiler finds no HIP headers"))
        tasks += _tasks(header, ready, parses)
    return tasks, unchecked, not_run


def _tasks(
    header: Header, ready: Sequence[tuple[Build, Parsed | dict[int, Runner] | None]], parses: Sequence[Parsed]
) -> Iterator[_Task]:
    runners: dict[int, dict[str, Runner]] = {}
    checks: dict[int, Check] = {}
    for build, prepared in ready:
        checks.update(build.checks)
        for number, runner in (prepared.runners if isinstance(prepared, Parsed) else prepared or {}).items():
            runners.setdefault(number, {})[build.configuration.name] = runner
    places = {number: place for parsed in parses for number, place in parsed.places.items()}
    by_function = {checks[number].function: place for number, place in places.items()}
    for number, named in sorted(runners.items()):
        place = places.get(number) or by_function[checks[number].function]
        yield _Task(header, tuple(named), Job(checks[number], place, tuple(named.values())))


def _parts(check: Check, exhaustive: bool) -> Sequence[range | None]:
    if not exhaustive or check.width > _EXHAUSTIVE_BITS:
        return [None]
    space = range(1 << check.width)
    return [space[start : start + _EXHAUSTIVE_BATCH] for start in space[::_EXHAUSTIVE_BATCH]]


def _run(pool: Executor, tasks: Sequence[_Task], exhaustive: bool, progress: Progress) -> list[Result]:
    batches = [
        [pool.submit(compare, replace(task.job, part=part)) for part in _parts(task.job.check, exhaustive)]
        for task in tasks
    ]
    siblings = {future: futures for futures in batches for future in futures}
    for future in progress(as_completed(siblings), "Verifying", len(siblings)):
        if not future.cancelled() and any(outcome.failure for outcome in future.result()):
            for other in siblings[future]:
                other.cancel()
    results = []
    for task, futures in zip(tasks, batches, strict=True):
        finished = [future.result() for future in futures if not future.cancelled()]
        for configuration, outcomes in zip(task.configurations, zip(*finished, strict=True), strict=True):
            results.append(_result(task, configuration, outcomes))
    return results


def _result(task: _Task, configuration: str, outcomes: Sequence[Outcome]) -> Result:
    check, tried = task.job.check, sum(outcome.inputs for outcome in outcomes)
    failure = next((outcome.failure for outcome in outcomes if outcome.failure), None)
    return Result(
        str(task.header.path), check.function, check.case, configuration, tried, tried == 1 << check.width, failure
    )
