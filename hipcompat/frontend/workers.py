"""Runs parses in other processes, so that a crash, a hang or a runaway template costs that parse alone."""

import gc
import multiprocessing
import os
import resource
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TypeVar

from hipcompat import disk
from hipcompat.frontend.parsing import ParseError

SECONDS = 60
MEMORY = 1400 * 2**20

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Failure:
    message: str


@contextmanager
def isolated(
    work: Callable[[Job], Result], jobs: Sequence[Job], width: int | None
) -> Iterator[Iterator[tuple[Job, Result | Failure]]]:
    """Starts at once, and gives the results as they come. Workers are forked, so they see this process's memory."""
    context = multiprocessing.get_context("fork")
    waiting = list(reversed(range(len(jobs))))
    running: dict[Connection, tuple[int, BaseProcess]] = {}

    def start() -> None:
        connection, far_end = context.Pipe()
        # A worker must hold no copy of this side's ends, or it would not notice when this process is killed.
        process = context.Process(target=_serve, args=(work, jobs, far_end, [connection, *running]), daemon=True)
        process.start()
        far_end.close()
        hand_out(connection, process)

    def hand_out(connection: Connection, process: BaseProcess) -> None:
        running[connection] = (waiting.pop(), process)
        with suppress(OSError):  # that it has died shows when its result is due
            connection.send(running[connection][0])

    def results() -> Iterator[tuple[Job, Result | Failure]]:
        while running:
            ready = wait(list(running))
            connection = next(each for each in running if each in ready)
            index, process = running[connection]
            result: Result | Failure = _collect(connection, process)
            if waiting and not isinstance(result, Failure):
                hand_out(connection, process)
            else:
                del running[connection]
                connection.close()
                if waiting:
                    start()
            yield jobs[index], result

    try:
        for _ in jobs[: width or os.cpu_count() or 1]:
            start()
        yield results()
    finally:
        for _, process in running.values():
            process.kill()
            process.join()


def _serve(
    work: Callable[[Job], Result], jobs: Sequence[Job], connection: Connection, others: list[Connection]
) -> None:
    """Does the jobs that it is handed, until one fails. A fork for each would cost as much as a small parse."""
    for each in others:
        each.close()
    _confine()
    try:
        while True:
            job = jobs[connection.recv()]
            signal.alarm(SECONDS)
            with disk.noting() as answers:
                result = work(job)
            signal.alarm(0)
            connection.send((result, answers))
    except EOFError:
        pass
    except (ParseError, MemoryError):
        connection.send((CRASH, {}))
    except Exception as error:
        connection.send((Failure(f"hipcompat failed on it with {error!r}; please report this"), {}))
    os._exit(0)


def _confine() -> None:
    # libclang prints its crashes, and a worker that outlives a killed parent must not hold its caller's pipes open.
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    for number in (signal.SIGINT, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    gc.freeze()  # a collection would write to, and so copy, all the memory that it shares with its parent
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    limit, hard_limit = _inherited_memory() + MEMORY, resource.getrlimit(resource.RLIMIT_DATA)[1]
    if hard_limit == resource.RLIM_INFINITY or hard_limit > limit:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard_limit))


def _inherited_memory() -> int:
    """Linux counts the parent's data against the limit, and a program that calls the Python API may hold gigabytes."""
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
    return 0


CRASH = Failure(f"libclang crashed on it, or needed more than the limit of {MEMORY >> 20} MB")


def _collect(connection: Connection, process: BaseProcess) -> Result | Failure:
    result: Result | Failure
    try:
        result, answers = connection.recv()
        disk.note_all(answers)
    except (EOFError, OSError):
        process.join()
        timed_out = process.exitcode == -signal.SIGALRM
        result = Failure(f"parsing it took more than the limit of {SECONDS} s") if timed_out else CRASH
    if isinstance(result, Failure):
        disk.note_chance()
    return result
