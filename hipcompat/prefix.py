"""The name that generated macros, namespaces and files carry."""

import re
from dataclasses import dataclass

from hipcompat.errors import HipcompatError


@dataclass(frozen=True)
class Prefix:
    name: str = "hipcompat"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", self.name):
            raise HipcompatError(
                f"bad prefix {self.name!r}: start with a letter, then use letters, digits and single underscores"
            )

    @property
    def macro(self) -> str:
        return self.name.upper()

    @property
    def namespace(self) -> str:
        return self.name.lower()

    def file_name(self, header: str) -> str:
        return f"{self.namespace}_{header}.h"
