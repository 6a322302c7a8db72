"""Other ways in which an editor may have saved a file."""

import codecs
from dataclasses import dataclass


@dataclass(frozen=True)
class Encoding:
    start: bytes = b""
    comment: bytes = b""
    newline: bytes = b"\n"
    final_newline: bool = True

    @property
    def added_lines(self):
        return self.comment.count(b"\n")

    def save(self, plain):
        text = plain if self.final_newline else plain.removesuffix(b"\n")
        return self.start + (self.comment + text).replace(b"\n", self.newline)

    def restore(self, saved):
        """The plain form of a file that was saved this way and then edited, which must have kept to the form."""
        assert saved.startswith(self.start)
        assert self.comment in saved
        assert saved.count(self.newline) == saved.count(b"\n"), "mixed line ends"
        text = saved.removeprefix(self.start).replace(self.comment, b"", 1).replace(self.newline, b"\n")
        return text if self.final_newline or not text else text + b"\n"


ENCODINGS = {
    "crlf": Encoding(newline=b"\r\n"),
    "bom": Encoding(start=codecs.BOM_UTF8, comment="// π ≈ 三\n".encode()),
    "latin1": Encoding(comment="// größer ±½\n".encode("latin-1"), final_newline=False),
}
