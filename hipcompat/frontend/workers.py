"""Runs each parse in a process of its own, so that a crash, a hang or a runaway template costs that parse alone."""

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
    width = width or os.cpu_count() or 1
    waiting = list(reversed(jobs))
    running: dict[Connection, tuple[Job, BaseProcess]] = {}

    def fill() -> None:
        while waiting and len(running) < width:
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=_serve, args=(work, waiting[-1], sender), daemon=True)
            process.start()
            sender.close()
            running[receiver] = (waiting.pop(), process)

    def results() -> Iterator[tuple[Job, Result | Failure]]:
        while running:
            ready = wait(list(running))
            receiver = next(receiver for receiver in running if receiver in ready)
            job, process = running[receiver]
            result: Result | Failure = _collect(receiver, process)
            del running[receiver]
            fill()
            yield job, result

    try:
        fill()
        yield results()
    finally:
        for _, process in running.values():
            process.kill()
            process.join()


def _serve(work: Callable[[Job], Result], job: Job, sender: Connection) -> None:
    # libclang prints its crashes, and a worker that outlives a killed parent must not hold its caller's pipes open.
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    for number in (signal.SIGINT, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    gc.disable()  # a collection would write to, and so copy, all the memory that it shares with its parent
    signal.alarm(SECONDS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    limit, hard_limit = _inherited_memory() + MEMORY, resource.getrlimit(resource.RLIMIT_DATA)[1]
    if hard_limit == resource.RLIM_INFINITY or hard_limit > limit:
        resource.setrlimit(resource.RLIMIT_DATA, (limit, hard_limit))
    try:
        with disk.noting() as answers:
            result = work(job)
        sender.send((result, answers))
    except (ParseError, MemoryError):
        sender.send((CRASH, {}))
    except Exception as error:
        sender.send((Failure(f"hipcompat failed on it with {error!r}; please report this"), {}))
    os._exit(0)


def _inherited_memory() -> int:
    """Linux counts the parent's data against the limit, and a program that calls the Python API may hold gigabytes."""
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
    return 0


CRASH = Failure(f"libclang crashed on it, or needed more than the limit of {MEMORY >> 20} MB")


def _collect(receiver: Connection, process: BaseProcess) -> Result | Failure:
    result: Result | Failure
    with receiver:
        try:
            result, answers = receiver.recv()
            disk.note_all(answers)
        except (EOFError, OSError):
            process.join()
            timed_out = process.exitcode == -signal.SIGALRM
            result = Failure(f"parsing it took more than the limit of {SECONDS} s") if timed_out else CRASH
    if isinstance(result, Failure):
        disk.note_chance()
    return result
