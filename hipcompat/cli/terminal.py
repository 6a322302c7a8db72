"""Colour and progress, for a terminal only."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TextIO

from hipcompat.codemod.results import Item

_PATIENCE = 0.5
"""Seconds before a progress bar appears. A quick run neither flickers nor pays for the import."""


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def progress_bar(items: Iterable[Item], stage: str, total: int, /) -> Iterator[Item]:
    remaining = iter(items)
    deadline, done = time.monotonic() + _PATIENCE, 0
    for done, item in enumerate(remaining, 1):
        yield item
        if time.monotonic() > deadline and done < total and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            # No refresh thread, since workers are forked while the bar is up.
            with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
                task = bar.add_task(stage, total=total, completed=done)
                for later in remaining:
                    yield later
                    bar.advance(task)
                    if time.monotonic() > deadline:
                        bar.refresh()
                        deadline = time.monotonic() + 0.1
