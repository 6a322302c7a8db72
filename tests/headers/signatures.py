"""Reads the public functions out of a generated fp16 header, so that tests can show that they cover them all."""

import re
from dataclasses import dataclass

from hipcompat.headers.render import render
from hipcompat.prefix import Prefix


@dataclass(frozen=True)
class Signature:
    result: str
    name: str
    parameters: tuple[str, ...]


def fp16_signatures():
    text = render("fp16", Prefix()).decode()
    public = re.sub(r"namespace fp16_detail \{.*?// namespace fp16_detail", "", text, flags=re.DOTALL)
    return [
        Signature(result, name, tuple(parameter.rpartition(" ")[0] for parameter in parameters.split(", ")))
        for result, name, parameters in re.findall(r"^HIPCOMPAT_FP16_API (.+?) (\w+)\((.*)\) \{", public, re.MULTILINE)
    ]
