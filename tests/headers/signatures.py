"""Reads the public functions out of a generated header, so that tests can show that they cover them all."""

import re
from dataclasses import dataclass

from hipcompat.headers.render import render
from hipcompat.prefix import Prefix

_DETAIL = re.compile(r"namespace \w+_detail \{.*?// namespace \w+_detail", re.DOTALL)
_DEFINITION = re.compile(
    r"^(?<!> = 0>\n)HIPCOMPAT_\w+ (?:constexpr |HIPCOMPAT_\w+ )?([\w ]+) (\w+)\(([\w ,*]+)\) \{", re.MULTILINE
)


@dataclass(frozen=True)
class Signature:
    result: str
    name: str
    parameters: tuple[str, ...]

    def __str__(self):
        return f"{self.name}({', '.join(self.parameters)})"


def signatures(*headers):
    """Of the named functions that are not templates."""
    public = "".join(_DETAIL.sub("", render(header, Prefix()).decode()) for header in headers)
    return [
        Signature(result, name, tuple(parameter.rpartition(" ")[0] for parameter in parameters.split(", ")))
        for result, name, parameters in _DEFINITION.findall(public)
    ]
