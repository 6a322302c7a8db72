"""Says where a site is in words that outlast moving and formatting its code."""

import re
from collections.abc import Iterator
from itertools import groupby

from hipcompat.codemod.source.code import Code
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import Scope
from hipcompat.patterns import regex

_REACH = 80
"""How many characters of a statement count on either side of the site, blanks aside."""
_ENDS = (b";", b"{", b"}", b"")
_STARTS = (b"(", b"[", b"*", b"++", b"--", b"::")
_CONTROLS = (b"if", b"for", b"while", b"switch", b"constexpr")
_WORD = regex(rb"(?:[\w$]+\s*::\s*)*[\w$]+|\S|")
_HEADER = regex(rb'<[^>\n]*>|"[^"\n]*"|\Z')
_ARGUMENT = regex(rb"[^\s()\"',;]*")


def owner(source: Source, offset: int) -> bytes:
    """The macro, else the function, else the class that holds it."""
    if macro := source.macro_at(offset):
        return macro.name
    if source.directive_at(offset):
        return b""  # a formatter can move an #include
    scopes = [*source.scopes.bodies_around(offset), *reversed(source.scopes.around(offset))]
    return next(filter(None, (_label(source, scope) for scope in scopes)), b"")


def owners(source: Source) -> set[bytes]:
    """All the functions and classes of a file, as `owner` names them."""
    return {_label(source, scope) for scope in source.scopes.all}


def _label(source: Source, scope: Scope) -> bytes:
    """What a macro such as `TEST(Suite, name)` defines is told apart by the arguments."""
    word = scope.name or b""
    called = word.isupper() and scope.kind == "function" and re.match(rb"\s*%s\s*\(" % word, scope.head)
    if not called:
        return word
    start = scope.head_start + called.end() - 1
    return word + re.sub(rb'[\s"]', b"", source.text[start : (source.code.closer(start) or start) + 1])


def name(source: Source, offset: int) -> bytes:
    found = _WORD.match(source.text, offset)
    return b"".join(found[0].split()) if found else b""


def argument(source: Source, offset: int) -> bytes:
    """For a build file: the word that holds it."""
    halves = (source.text[max(0, offset - _REACH) : offset][::-1], source.text[offset : offset + _REACH])
    before, after = (_ARGUMENT.findall(half)[0] for half in halves)
    return bytes(before[::-1] + after)


def statement(source: Source, offset: int) -> bytes:
    """Without its blanks, comments and strings, and without the `if (...)` that it may stand under."""
    directive = source.directive_at(offset)
    if directive and directive.name == b"include":
        return b"#include %s" % _HEADER.findall(source.text, directive.start, directive.end)[0]
    code = source.code_at(offset) or Code(source.masked, *(directive[2:] if directive else (0, 0)))
    is_in_string = source.masked[offset : offset + 1] == b" "
    before, after = _within_reach(_back(code, offset)), _within_reach(_forth(code, offset))
    words = [*reversed(before), *[name(source, offset)] * is_in_string, *after]
    return re.sub(rb"(?<![\w$]) | (?![\w$])", b"", b" ".join(words))


def _within_reach(words: Iterator[bytes]) -> list[bytes]:
    taken, length = list[bytes](), 0
    for word, run in groupby(words):
        for each in [b'""'] if word == b'"' else run:  # a formatter splits a long string
            if (length := length + len(each)) > _REACH:
                return taken
            taken.append(each)
    return taken


def _back(code: Code, offset: int) -> Iterator[bytes]:
    token = code.before(offset)
    while token.text not in (*_ENDS, b"else", b"do") and not (token.text == b")" and _ends_head(code, token.start)):
        yield token.text
        token = code.before(token.start)


def _forth(code: Code, offset: int) -> Iterator[bytes]:
    token = code.after(offset)
    while token.text not in _ENDS:
        yield token.text
        if token.text == b")" and _ends_head(code, token.start):
            return
        token = code.after(token.end)


def _ends_head(code: Code, closer: int) -> bool:
    """Whether a `)` ends the head of an `if` or a loop, after which a formatter may put braces."""
    if not code.after(closer + 1).is_name and code.after(closer + 1).text not in _STARTS:
        return False
    opener = code.opener(closer)
    return opener is not None and code.before(opener).text in _CONTROLS
