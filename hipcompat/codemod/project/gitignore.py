"""Patterns that mean what they do in .gitignore. pathspec differs from git on `**/` and on `!`."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache

from hipcompat import disk
from hipcompat.patterns import regex
from hipcompat.settings import Pattern

Matcher = Callable[[str], bool | None]
"""Tests an absolute path itself, which for a folder ends in a slash. None means that no pattern speaks of it."""

_PIECE = regex(r"(?<![^/])\*\*+(?:/|\Z)|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^]\\])*+\]|\\?.", re.DOTALL)
_IN_BRACKETS = regex(r"\[:(\w+):\]|\\?(.)(?:-\\?(.))?", re.DOTALL)
_NOTHING = "(?!)"
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\0-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


def matcher(lines: Iterable[tuple[str, str]]) -> Matcher:
    """For patterns, each with the folder that it starts at. The last that matches decides."""
    tests = [(test, line[0] != "!") for line, folder in lines if (test := _compiled(line, folder))]
    return lambda path: next((verdict for test, verdict in reversed(tests) if test.fullmatch(path)), None)


def covering(patterns: Iterable[Pattern], root: str) -> Callable[[str], bool]:
    """Whether the patterns match a path or a folder above it. As in git, `!` brings back nothing from such a folder."""
    matches = matcher(
        (re.sub(rf"^(!?)(?:\.|{re.escape(folder)})/", r"\1/", text), folder)
        for text, bases in patterns
        for base in bases
        for folder in ([disk.real(base)] if base else {root, os.getcwd()})
    )

    @cache
    def covers(path: str) -> bool:
        return path != "/" and (covers(path.rstrip("/").rpartition("/")[0] + "/") or bool(matches(path)))

    return covers


def _compiled(line: str, folder: str) -> re.Pattern[str] | None:
    """None for a blank line or a comment. As in git, a malformed one matches nothing."""
    text = re.sub(r"(\\.)| +\Z", r"\1", line).removeprefix("!")
    body = text.removesuffix("/")
    if not body or line.startswith("#"):
        return None
    pieces = map(_translated, _PIECE.findall(body.removeprefix("/")))
    depth, end = "" if "/" in body else "(?:.*/)?", "/" if text.endswith("/") else "/?"
    return re.compile(f"{re.escape(folder.rstrip('/'))}/{depth}(?=.){''.join(pieces)}(?<!/){end}", re.DOTALL)


def _translated(piece: str) -> str:
    if piece.startswith("**"):
        return "(?:.*/)?" if piece.endswith("/") else ".+"
    if piece[0] == "[" and piece != "[":
        is_negated = piece[1] in "!^"
        members = _IN_BRACKETS.findall(piece[1 + is_negated : -1])
        if any(name and name not in _CLASSES for name, _, _ in members):
            return _NOTHING
        ranges = (_CLASSES.get(name) or f"{re.escape(low)}-{re.escape(max(low, high))}" for name, low, high in members)
        return f"(?!/)[{'^' * is_negated}{''.join(ranges)}]"
    return {"*": "[^/]*", "?": "[^/]", "[": _NOTHING, "\\": _NOTHING}.get(piece) or re.escape(piece[-1])
