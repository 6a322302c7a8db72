"""Questions to the file system, which are noted with their answers.

A cached result holds for as long as the questions behind it get the same answers. That a file is absent is an answer
too, so a new header that would shadow an old one is a change.
"""

import errno
import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import FileIO
from typing import NamedTuple, TypeVar

Answers = dict[str, dict[str, object]]
"""By question, then by path. They are what JSON holds."""
Answer = TypeVar("Answer")

_COARSEST_CLOCK = 2 * 10**9  # nanoseconds within which a file system may give two writes the same time


class _Notes(NamedTuple):
    answers: Answers
    since: int


_notes: ContextVar[_Notes | None] = ContextVar("notes", default=None)
_questions: dict[str, Callable[[str], object]] = {}


@contextmanager
def noting() -> Iterator[Answers]:
    """Gathers what is asked inside the block. A block around it gets those answers too."""
    answers: Answers = {}
    token = _notes.set(_Notes(answers, time.time_ns()))
    try:
        yield answers
    finally:
        _notes.reset(token)
        note_all(answers)


def note(question: str, path: str, answer: object) -> None:
    if notes := _notes.get():
        notes.answers.setdefault(question, {}).setdefault(path, answer)


def note_all(answers: Answers) -> None:
    if notes := _notes.get():
        for question, by_path in answers.items():
            known = notes.answers.setdefault(question, {})
            known |= {path: answer for path, answer in by_path.items() if path not in known}


def note_chance() -> None:
    """For an outcome that the files alone did not decide, such as a timeout. Nothing that rests on it is reused."""
    note("chance", "", None)


def still_hold(answers: Answers, **more: Callable[[str], object]) -> bool:
    """Asks again. `more` answers the questions that callers noted themselves."""
    questions = _questions | {"content": _content} | more
    return all(
        name in questions and all(questions[name](path) == answer for path, answer in by_path.items())
        for name, by_path in answers.items()
    )


def _noted(name: str, ask: Callable[[str], Answer]) -> Callable[[str | os.PathLike[str]], Answer]:
    def noted(given: str | os.PathLike[str]) -> Answer:
        note(name, path := os.fspath(given), answer := ask(path))
        return answer

    _questions[name] = ask
    return noted


def _stamp(path: str) -> list[int] | None:
    """Changes whenever the file or the folder does. One that is too new to be sure of that equals no other."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    now = time.time_ns()
    is_new = status.st_ctime_ns > (notes.since if (notes := _notes.get()) else now) - _COARSEST_CLOCK
    return [now] if is_new else [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _matching(pattern: str) -> list[str]:
    import glob

    return sorted(glob.glob(pattern))


def identity(path: str) -> str | None:
    """The same for hard links. None for what is no file: one deleted but still in git's index, or a broken link."""
    try:
        status = os.stat(path)
    except OSError as error:
        return None if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP) else path
    return None if stat.S_ISDIR(status.st_mode) else f"{status.st_dev}:{status.st_ino}"


is_file = _noted("is_file", os.path.isfile)
is_special = _noted(
    "is_special", lambda path: os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
)
is_link = _noted("is_link", os.path.islink)
exists = _noted("exists", os.path.exists)
real = _noted("real", os.path.realpath)
modified = _noted("modified", lambda path: os.path.getmtime(path) if os.path.exists(path) else 0.0)
matching = _noted("matching", _matching)
stamp = _noted("stamp", _stamp)
noted_identity = _noted("identity", identity)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def read(path: str, most: int | None = None) -> bytes:
    """A regular file of at most so many bytes."""
    try:
        with _opened(path) as file:
            if most and os.fstat(file.fileno()).st_size > most:
                raise OSError(errno.EFBIG, f"larger than the limit of {most >> 20} MB; exclude it")
            content = file.readall()
    except OSError:
        stamp(path)  # whatever mends the file changes this
        raise
    if _notes.get():
        note("content", path, digest(content))
    return content


def _content(path: str) -> str | None:
    try:
        with _opened(path) as file:
            return digest(file.readall())
    except (OSError, MemoryError):
        return None


@contextmanager
def _opened(path: str) -> Iterator[FileIO]:
    # Opening a named pipe would wait for a writer.
    with FileIO(path, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(errno.EINVAL, "not a regular file", path)
        yield file
