"""With no compilation database: the few flags in a file's build files that can change a verdict."""

import os
import re
from collections.abc import Iterator

from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.build_files import Statement, above, statements
from hipcompat.codemod.project.flags import Flags
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.source.file import Source
from hipcompat.paths import base_name
from hipcompat.patterns import regex

# Of all that a build file defines, only these change a verdict: most other defines hold for some files alone.
_TELLING_DEFINE = regex(
    rb"""(?:(?<=-D)|(?<![\w{$-]))[A-Za-z_]\w*=["']?(?:(?:u?(?:char|short|int|long)|float|double)[1-4]\b | hip(?![\w/.-])
      | [\w*/+-]*(?:warpSize|\([\w*/+ -]*warpSize[\w*/+ -]*\))[\w*/+-]*)
    | HIP_DISABLE_WARP_SYNC_BUILTINS""",
    re.VERBOSE,
)
_VARIABLE = regex(rb"(?:\$[({]|@)(\w+)[)}@]")
_DEFINED_BY_VARIABLE = regex(rb"(?:-D|[\s(])([A-Za-z_]\w*+)=((?:\w*+\$[({]\w++[)}])+\w*)")
_PAIR = regex(rb"""\(\s*["'](\w++)["']\s*,((?:[^()\n,]|\([^()\n]*\))*+)\)""")
_BY_AUTOCONF = regex(rb"AC_DEFINE\w*\(\s*\[?(\w+)\]?\s*,\s*\[?(\w+)")
_ASSIGNED = regex(rb"\n[ \t]*+(?:(?i:set|foreach)\s*\(\s*(\w++)\s|(\w++)[ \t]*[:?]?=)([^\n#]*)")
_PLAIN_WORD = regex(rb"""(?<![^\s"'])(?:[\w./-]*\.h\w*|\w++)(?![^\s"')])|(?<=/)[\w.-]*\.h\w*""")
_FORCED_BY_VARIABLE = regex(rb"""-include[\s;"',]*+(?:\$[({])?(\w++)(?![./-]|[)}]/)""")
_NUMBER = regex(rb"(?:-D|[\s(])(\w+)=(\d+)\b")
_CHOOSES_TYPES = regex(rb"if constexpr|conditional|enable_if|template\s*<\s*>")
_MOST_VALUES = 64
_FORCED_INCLUDE = regex(rb"-include[\s;\"',\\]*(?:\$[({]\w+[)}]/)?([\w./-]+\.\w+)")
_PRECOMPILED = regex(rb'[\s"</](?:\$\{\w+\}/)?((?<=<)[\w./]+(?=>)|[\w./-]+\.[hH]\w*)')


def flags_for(project: Project, source: Source) -> Flags:
    """A switch that turns HIP's functions off counts only if no condition is around it."""
    defines, forced = [], []
    homes = above(project, os.path.dirname(source.path))
    for file, statement in ((home, each) for home in homes for each in _telling(project, home)):
        if _applies_to(project, file, statement, source):
            texts = list(_spellings(project, file, statement.text))
            found = [each for text in texts for each in _TELLING_DEFINE.findall(text)]
            defines += [
                define.translate(None, b"\"'").decode() for define in found if b"=" in define or not statement.under
            ]
            # In a Makefile, `-include` also starts a line that includes another Makefile.
            names = [name for text in texts for name in _FORCED_INCLUDE.findall(text, 1)]
            if statement.text.startswith(b"target_precompile_headers"):
                names = _PRECOMPILED.findall(statement.text)
            forced += [
                project.graph.resolve(os.path.dirname(file.path), name, True)[0] or name
                for name in map(os.fsdecode, names)
            ]
    forced = [path for path in forced if not (path.startswith("/") and _stands_in_for_hip(project, project.read(path)))]
    origin = "from its build files" if defines or forced else Flags.origin
    return Flags(defines=tuple(dict.fromkeys(defines)), forced_includes=tuple(dict.fromkeys(forced)), origin=origin)


def overriding(project: Project, source: Source) -> tuple[str, ...]:
    """The numbers that a build passes in place of the file's defaults, where those may choose what is instantiated."""
    if not source.macro_names or not _CHOOSES_TYPES.search(source.raw):
        return ()
    given = _numbers(project, os.path.dirname(source.path))
    if given.keys().isdisjoint(source.macro_names):
        return ()
    defaults = (branch.guards for branch in source.branches.all if branch.guards in given)
    return tuple(f"{name.decode()}={given[name].decode()}" for name in defaults if name)


@remembered
def _numbers(project: Project, folder: str) -> dict[bytes, bytes]:
    return dict(pair for file in above(project, folder) for pair in _numbers_in(project, file))


@remembered
def _numbers_in(project: Project, file: Source) -> list[tuple[bytes, bytes]]:
    return [pair for text in _spellings(project, file, file.raw) for pair in _NUMBER.findall(text)]


def _stands_in_for_hip(project: Project, header: Source) -> bool:
    """Such a header is for another build than HIP's."""
    has_hip = any(edge.brings_hip for path in project.graph.closure(header.path) for edge in project.graph.edges(path))
    return not has_hip and any(name.startswith(b"hip") and name.endswith(b"_t") for name in header.macros)


@remembered
def _telling(project: Project, file: Source) -> list[Statement]:
    def tells(text: bytes) -> bool:
        return b"precompile_headers" in text or any(
            _TELLING_DEFINE.search(each) or _FORCED_INCLUDE.search(each, 1) for each in _spellings(project, file, text)
        )

    return [each for each in statements(project, file) if tells(each.text)] if tells(file.raw) else []


def _spellings(project: Project, file: Source, text: bytes) -> Iterator[bytes]:
    """The text, then each define and forced include in it with each value that its variable can have."""
    yield text
    for name, value in _DEFINED_BY_VARIABLE.findall(text) if b"$" in text else ():
        yield from (b" %s=%s " % (name, each) for each in with_values(project, file, value))
    for name, value in _PAIR.findall(text) if kinds.is_like_python(file.path) else ():
        words = re.findall(rb"""["'](\w+)["']""", value) or with_values(project, file, b"${%s}" % value.strip())
        yield from (b" %s=%s " % (name, each) for each in words)
    yield from (b" %s=%s " % pair for pair in _BY_AUTOCONF.findall(text))
    for variable in _FORCED_BY_VARIABLE.findall(text, 1):
        yield from (b" -include " + each for each in with_values(project, file, b"${%s}" % variable))


def with_values(project: Project, file: Source, text: bytes) -> list[bytes]:
    """With its variables replaced, in each way that the build files above `file` allow. Only single words count."""
    found = _VARIABLE.search(text)
    if not found:
        return [text]
    values = _values(project, os.path.dirname(file.path)).get(found[1], ())
    rests = with_values(project, file, text[found.end() :])
    return [text[: found.start()] + value + rest for value in values for rest in rests][:_MOST_VALUES]


@remembered
def _values(project: Project, folder: str) -> dict[bytes, list[bytes]]:
    values: dict[bytes, list[bytes]] = {}
    for file in above(project, folder):
        for found in _ASSIGNED.finditer(b"\n" + file.text):
            values.setdefault(found[1] or found[2], []).extend(_PLAIN_WORD.findall(found[3]))
    return values


def _applies_to(project: Project, file: Source, statement: Statement, source: Source) -> bool:
    """False for a command about a CMake target whose sources are all spelled out, and do not have this one."""
    target = re.match(rb"target_\w+\s*\(\s*([\w.-]+)", statement.text)
    if not target or not kinds.is_source(source.path):
        return True
    lists_sources = re.compile(rb"(?:\w*add_(?:executable|library)|target_sources)\s*\(\s*%s\s" % re.escape(target[1]))
    sources = b" ".join(each.text for each in statements(project, file) if lists_sources.match(each.text))
    return not sources or b"${" in sources or base_name(source.path) in sources
