"""Gives each way of ending its own exit status. 0 and 1 are verdicts, so nothing else may end in them."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from hipcompat.errors import HipcompatError
from hipcompat.printable import printable


class _Terminated(BaseException):
    """Unwinds as Ctrl-C does, which stops the workers and removes scratch files."""


def _terminate(*_: object) -> None:
    raise _Terminated


# A worker that is busy inside libclang would never come to run a Python handler.
os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
# Collecting garbage on the way out would be a tenth of a commit hook's time.
atexit.register(gc.freeze)


def supervise(command: Callable[[], int]) -> int:
    if not sys.stderr:  # it was closed, and the next file to be opened would take its place
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        sys.stderr = os.fdopen(2, "w")
    if not sys.stdout:
        return _fail("hipcompat: error: standard output is closed; to discard it, send it to /dev/null")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # A run makes millions of objects and keeps nearly all, so collections find little and cost a tenth of its time.
    gc.set_threshold(200_000, 50, 100)
    previous = signal.signal(signal.SIGTERM, _terminate)
    try:
        status = command()
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except _Terminated:
        return 128 + signal.SIGTERM
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (HipcompatError, OSError) as error:
        return _fail(f"hipcompat: error: {error}")
    except Exception:
        import traceback

        return _fail(f"{traceback.format_exc()}hipcompat: internal error: please report it, with the lines above")
    finally:
        signal.signal(signal.SIGTERM, previous)
        _drop_unwritable_output()


def _fail(message: str) -> int:
    with suppress(OSError):
        print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)
    return 2


def _drop_unwritable_output() -> None:
    """Python would try it once more on the way out, complain, and change the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
