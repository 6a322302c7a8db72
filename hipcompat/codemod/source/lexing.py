"""Views of a file that keep every offset, so that a match in one is a place in the original."""

import codecs
import re
from functools import lru_cache

from hipcompat.patterns import regex

_NOT_CODE = regex(
    rb"""
      //(?:[^\n\\]++|\\[ \t\r]*\n|\\)*+
    | /\*.*?(?:\*/|\Z)
    | "(?:(?<=\WR")|(?<=\W[LuU]R")|(?<=\Wu8R"))(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)
    | "(?:[^"\\\n]++|\\\r?.)*+"
    | '(?:(?<![0-9a-fA-F]')|(?<=u8')|(?<=case'))(?:[^'\\\n]++|\\.)*+'
    | \\[ \t\r]*\n
    """,
    re.VERBOSE | re.DOTALL,
)
_SHIFT_JIS_PAIR = regex(rb"[\x81-\x9f\xe0-\xfc][\x40-\xfc]")
_JINJA_STATEMENT = regex(rb"\n[ \t]*\{%[-+]?\s*(?:endif|endfor|endmacro|set|include|import|from)\b")
_JINJA_TAG = regex(rb"\{%.*?%\}|\{#.*?#\}|\{\{.*?\}\}", re.DOTALL)
_WORD_BYTES = bytes(byte if re.match(rb"\w", bytes([byte])) else 32 for byte in range(256))


def normalised(raw: bytes) -> bytes:
    """Without the things that only say how the file was saved."""
    text = raw.replace(b"\0", b" ")
    if text.startswith(codecs.BOM_UTF8):
        text = b"   " + text[3:]
    if b"\r" in text:
        text = re.sub(rb"\r(?!\n)", b"\n", text)
    if not text.isascii() and not _decodes(text, "utf-8") and _decodes(text, "cp932"):
        # The second byte of a Shift-JIS character can be a backslash, which would swallow a quote or a line.
        text = _SHIFT_JIS_PAIR.sub(lambda pair: pair[0].replace(b"\\", b"?"), text)
    return _JINJA_TAG.sub(_without_tag, text) if is_jinja(text) else text


def is_jinja(text: bytes) -> bool:
    """Some projects keep templates for their kernels in files with the usual extensions."""
    return b"{%" in text and bool(_JINJA_STATEMENT.search(masked(text)))


def _without_tag(found: re.Match[bytes]) -> bytes:
    """What is substituted mostly makes a name, or a part of one."""
    is_name = found[0].startswith(b"{{") and b"\n" not in found[0]
    return b"x" * len(found[0]) if is_name else re.sub(rb"[^\r\n]", b" ", found[0])


def _decodes(text: bytes, encoding: str) -> bool:
    try:
        text.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def masked(text: bytes) -> bytes:
    """Comments, line splices and the insides of literals as spaces. A directive becomes one line."""

    def blank(found: re.Match[bytes]) -> bytes:
        piece = found[0]
        return piece[:1].ljust(len(piece) - 1) + piece[:1] if piece[0] in b"\"'" else b" " * len(piece)

    return _NOT_CODE.sub(blank, text)


def spans(text: bytes, opener: bytes) -> list[tuple[int, int]]:
    """Where the comments (`/`) or the string literals (`"`) are."""
    return [found.span() for found in _NOT_CODE.finditer(text) if text.startswith(opener, found.start())]


def words(text: bytes) -> frozenset[bytes]:
    """Every identifier and number. Several times faster than a regular expression."""
    return frozenset(text.translate(_WORD_BYTES).split())


@lru_cache(maxsize=4096)
def word_pattern(word: bytes) -> re.Pattern[bytes]:
    """Matches the whole word. `re` searches ten times faster when a pattern starts with a literal, not `\\b`."""
    literal = re.escape(word)
    return re.compile(rb"%s\b(?<![\w$]%s)" % (literal, literal))
