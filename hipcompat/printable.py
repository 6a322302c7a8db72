"""Keeps a user's text from steering the terminal or the log that shows it."""

from hipcompat.patterns import regex

_CONTROL = regex("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Without what a terminal would obey, or could not encode."""
    return _CONTROL.sub("\ufffd", text)
