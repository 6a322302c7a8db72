"""Reads a compiler's command line. Only the flags that say what code means are kept, so nothing in it can run."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from hipcompat import disk
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.flags import Flags
from hipcompat.patterns import regex

Option = tuple[str, str]
"""A name and its value. An input file has the name ""."""

ORIGIN = "from compile_commands.json"

_LONG_NAMES = {
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include-directory": "-I",
    "--include-path": "-I",
    "--system-include": "-isystem",
    "--include-directory-after": "-idirafter",
    "--include": "-include",
    "--pre-include": "-include",
    "--imacros": "-imacros",
    "--language": "-x",
    "--x": "-x",
    "--std": "-std",
    "--options-file": "-optf",
    "--compiler-options": "-Xcompiler",
}
# The first group may have its value joined on. Of the second, some are here only so that the value is passed over.
_OPTION = regex(
    r"""(-[DUIx] | -isystem(?!-) | -cxx-isystem | -iquote | -idirafter | -iprefix | -iwithprefix(?:before)?
       | -include(?!-) | -imacros | -Wp,) =? (.*)
    | (-std | -optf | -o | -M[FTQJ] | -mllvm | -include-pch | -X[a-z][\w-]+) (?: =(.*) )?""",
    re.DOTALL | re.VERBOSE,
)
_NVCC_LISTS = frozenset(["-D", "-U", "-I", "-isystem", "-include"])
_LANGUAGES = {"hip": "hip", "cuda": "cuda", "cu": "cuda", "c": "c", "c++": "c++", "c++-module": "c++"}
_DRAFTS = {"0x": "11", "1y": "14", "1z": "17", "2a": "20", "2b": "23", "2c": "26"}
_MOST_RESPONSE_FILES = 100  # for one command; this also ends a cycle

_DOUBLE_QUOTED = r'"(?P<double>(?:\\.|[^"\\])*)(?P<double_end>"?)'
_OTHER = r"""\\(?P<escaped>.?)|(?P<plain>[^\s'"\\]+)|(?P<gap>\s+)"""
_IN_COMMAND = regex(rf"'(?P<literal>[^']*)(?P<single_end>'?)|{_DOUBLE_QUOTED}|{_OTHER}", re.DOTALL | re.ASCII)
# Unlike a shell, clang lets a backslash escape between single quotes in a response file.
_IN_FILE = regex(rf"'(?P<single>(?:\\.|[^'\\])*)(?P<single_end>'?)|{_DOUBLE_QUOTED}|{_OTHER}", re.DOTALL | re.ASCII)


@dataclass(frozen=True)
class Command:
    directory: str
    file: str
    line: str | tuple[str, ...]


def read_command(command: Command, real: Callable[[str], str]) -> tuple[list[Flags], list[str]]:
    """The flags of the host pass and of each device pass, and what was wrong. `real` resolves links in a path."""
    reader = _Reader(command.directory)
    words = reader.split(command.line, _IN_COMMAND) if isinstance(command.line, str) else command.line
    # The compiler may come after a launcher, such as ccache.
    programs = {Path(word).stem for word in takewhile(lambda word: not word.startswith("-"), words[:3])}
    compiler = min(programs & {"hipcc", "nvcc"}, default=None)
    try:
        words = list(reader.expand(words[1:]))
        os.fsencode("".join(words))  # JSON can spell what no command line holds
        passes = [list(reader.options(words, targets, compiler == "nvcc")) for targets in _passes(words)]
        return [_flags(command, compiler, options, real) for options in passes], reader.problems
    except (ValueError, RecursionError) as error:
        return [], [f"it cannot be read: {error}"]


def decode(content: bytes) -> str:
    """As clang reads its inputs: there may be a byte order mark, and a path need not be UTF-8."""
    return content.decode(json.detect_encoding(content), "surrogateescape")


def search(name: str, folders: Iterable[str]) -> str | None:
    paths = (os.path.join(folder, name) for folder in folders)
    return next(map(disk.real, filter(disk.is_file, paths)), None)


@dataclass
class _Reader:
    directory: str
    problems: list[str] = field(default_factory=list)
    opened: int = 0

    def split(self, text: str, pieces: re.Pattern[str]) -> list[str]:
        """As clang does it, where an unclosed quote runs to the end."""
        if "\0" in text:
            self.problems.append("it holds a NUL")
            return []
        words = [""]
        for piece in pieces.finditer(text):
            parts = piece.groupdict()
            if parts["gap"]:
                words.append("")
            elif quoted := parts["double"] or parts.get("single"):
                words[-1] += re.sub(r"(?s)\\(.)", r"\1", quoted)
            else:
                words[-1] += parts["plain"] or parts["escaped"] or parts.get("literal") or ""
            if "" in (parts["single_end"], parts["double_end"]):
                self.problems.append("a quote is not closed, so the flags after it are lost")
        return [word for word in words if word]

    def expand(self, words: Iterable[str]) -> Iterator[str]:
        for word in words:
            if word.startswith("@"):
                yield from self.response_file(word[1:])
            else:
                yield word

    def response_file(self, name: str) -> Iterator[str]:
        """A nested one, too, is named from the working directory."""
        path = os.path.join(self.directory, name)
        self.opened += 1
        if self.opened > _MOST_RESPONSE_FILES:
            self.problems.append("its response files name one another without end")
            return
        try:
            content = disk.read(path)
        except (OSError, ValueError):
            self.problems.append(f"the response file {name} cannot be read")
        else:
            yield from self.expand(self.split(decode(content), _IN_FILE))

    def options(self, words: Iterable[str], targets: set[str], is_nvcc: bool) -> Iterator[Option]:
        """Those of one pass. What the driver only hands on comes after its own, as in clang."""
        handed_on: list[str] = []
        prefix = ""
        for name, value in _pair(words):
            if name.startswith("-Xarch_"):
                yield from self.options([value] if name in targets else [], targets, is_nvcc)
            elif name == "-optf":
                for file in value.split(","):
                    yield from self.options(self.response_file(file), targets, is_nvcc)
            elif name in ("-Xclang", "-Xpreprocessor"):
                handed_on.append(value)
            elif name == "-iprefix":
                prefix = value
            elif name.startswith("-iwithprefix"):
                yield name, prefix + value
            elif name == "-Wp,":
                handed_on += value.split(",")
            elif name == "-Xcompiler":
                handed_on += self.split(" ".join(_nvcc_list(value)), _IN_COMMAND)
            elif is_nvcc and name in _NVCC_LISTS:
                yield from ((name, item) for item in _nvcc_list(value))
            else:
                yield name, value
        if handed_on:
            yield from self.options(self.expand(handed_on), targets, is_nvcc=False)


def _pair(words: Iterable[str]) -> Iterator[Option]:
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if found := _OPTION.fullmatch(_LONG_NAMES.get(name, name) + equals + value):
            yield found[1] or found[3], found[2] or found[4] or next(remaining, "")
        elif not word.startswith("-"):
            yield "", word


def _nvcc_list(value: str) -> list[str]:
    """nvcc splits a value at each comma that is neither escaped nor quoted."""
    return [item.replace("\\,", ",") for item in re.findall(r'(?:\\.|"[^"]*"|[^,])+', value)]


def _passes(words: list[str]) -> list[set[str]]:
    """For each pass that the command tells apart, the `-Xarch_` options that apply to it."""
    named = {word for word in words if word.startswith("-Xarch_")}
    chips = sorted(named - {"-Xarch_host", "-Xarch_device"})
    devices = [{"-Xarch_device"}, *({"-Xarch_device", chip} for chip in chips)]
    return [{"-Xarch_host"}, *(devices if named else [])]


def _flags(command: Command, compiler: str | None, options: list[Option], real: Callable[[str], str]) -> Flags:
    def values(*names: str) -> list[str]:
        return list(dict.fromkeys(value for wanted in names for name, value in options if name == wanted and value))

    def folders(*names: str) -> list[str]:
        return list(dict.fromkeys(real(os.path.join(command.directory, value)) for value in values(*names)))

    quote_dirs, system_dirs = folders("-iquote"), folders("-isystem", "-cxx-isystem", "-idirafter", "-iwithprefix")
    include_dirs = [folder for folder in folders("-I", "-iwithprefixbefore") if folder not in system_dirs] + system_dirs
    searched = [command.directory, *quote_dirs, *include_dirs]
    # The last word on each macro stands.
    macros = {re.split("[=(]", value)[0]: (name, value) for name, value in options if name in ("-D", "-U") and value}
    year = re.fullmatch(r"(?:c|gnu)\+\+(\w\w)", dict(options).get("-std", ""))
    return Flags(
        quote_dirs=tuple(quote_dirs),
        include_dirs=tuple(include_dirs),
        defines=tuple(value for name, value in macros.values() if name == "-D"),
        undefines=tuple(value for name, value in macros.values() if name == "-U"),
        forced_includes=tuple(search(name, searched) or name for name in values("-imacros", "-include")),
        standard=_DRAFTS.get(year[1], year[1]) if year else None,
        language=_language(command.file, compiler, options),
        origin=ORIGIN,
    )


def _language(file: str, compiler: str | None, options: list[Option]) -> str | None:
    given = None
    for name, value in options:
        if name == "-x":
            given = _LANGUAGES.get(value.removesuffix("-header"))
        elif not name and compiler != "nvcc" and os.path.basename(value) == os.path.basename(file):
            break  # `-x` speaks of the files after it, except to nvcc
    if given is None and compiler == "hipcc" and kinds.is_source(file) and not file.endswith(".c"):
        return "hip"
    if given is None and compiler == "nvcc" and file.endswith(".cu"):
        return "cuda"
    return given
