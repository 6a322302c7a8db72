"""Turns a template into the bytes of a header."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from hipcompat.headers.banner import add_banner
from hipcompat.prefix import Prefix

_TEMPLATES = Environment(
    loader=PackageLoader("hipcompat.templates", ""),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def render(header: str, prefix: Prefix) -> bytes:
    """One of `HEADERS`, banner included."""
    return add_banner(_TEMPLATES.get_template(f"{header}.h.j2").render(prefix=prefix), header, prefix)
