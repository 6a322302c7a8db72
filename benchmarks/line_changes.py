"""The changes that make mutants: one operator, one constant by 1, or one word of an instruction."""

import re
from collections.abc import Iterator

_SWAPS = {
    "+": "-",
    "-": "+",
    "*": "+",
    "/": "*",
    "%": "/",
    "<<": ">>",
    ">>": "<<",
    "&": "|",
    "|": "&",
    "^": "|",
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "==": "!=",
    "!=": "==",
    "&&": "||",
    "||": "&&",
    "+=": "-=",
    "-=": "+=",
    "/=": "*=",
    "<<=": ">>=",
    ">>=": "<<=",
    "|=": "&=",
    "&=": "|=",
    "true": "false",
    "false": "true",
}
_OPPOSITES = """
    add/sub min/max floor/ceil trunc/rint rn/rz rm/rp rni/rzi rmi/rpi lt/le gt/ge eq/ne ltu/leu gtu/geu equ/neu
    e4m3/e5m2 fp8/bf8 mul/add rcp/sqrt
""".split()
_WORDS = {word: other for pair in reversed(_OPPOSITES) for word, other in (pair.split("/"), pair.split("/")[::-1])}
# In the text of an instruction, and in a builtin's name.
_WORD = re.compile(rf"(?<=[\"._])f?({'|'.join(sorted(_WORDS, key=len, reverse=True))})(?=[._(f ]|x2)")
_SITE = re.compile(
    r"""//.* | "(?:\\.|[^"])*"
      | (?<![\w.]) (?P<number> 0x[0-9a-f]+ | \d+ )
      | (?P<swap> (?<=\ ) [-+*/%<>&|^!=]+ (?=\ ) | \btrue\b | \bfalse\b )
      | (?<=[ (]) (?P<prefix> [-!~] ) (?=[\w(])""",
    re.VERBOSE,
)


def changes(line: str) -> Iterator[str]:
    """The line, in each way that it can be changed."""
    for word in _WORD.finditer(line) if re.search("asm|__builtin_", line) else ():
        yield line[: word.start(1)] + _WORDS[word[1]] + line[word.end(1) :]
    for site in _SITE.finditer(line):
        if site["number"]:
            value, form = int(site[0], 0), "#x" if site[0].startswith("0x") else "d"
            replacements = [format(other, form) for other in (value + 1, value - 1) if other >= 0]
        elif site["prefix"]:
            replacements = [""]
        else:
            replacements = [_SWAPS[site[0]]] if site[0] in _SWAPS else []
        for replacement in replacements:
            yield line[: site.start()] + replacement + line[site.end() :]
