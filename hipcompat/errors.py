"""The one exception that reaches users."""

from collections.abc import Iterable


class HipcompatError(Exception):
    """Bad usage or input. The message names the cause, and the command line exits with status 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> HipcompatError:
    """The error for a misspelled name, with the nearest right one."""
    import difflib

    choices = list(known)
    nearest = difflib.get_close_matches(name, choices, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"
    return HipcompatError(f"unknown {kind} {name!r}: {hint}")
