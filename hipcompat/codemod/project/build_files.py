"""What CMake, Make, Meson, Bazel, setup.py and shell files tell the compiler. They are read as text, and never run."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain as joined
from operator import eq, ge, gt, le, lt
from typing import NamedTuple

from hipcompat import disk
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.project import Project, is_listed, remembered
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.conditions import evaluate, parse_condition
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import VERSIONS, Version
from hipcompat.paths import ancestors, is_within
from hipcompat.patterns import regex

_USUAL = (
    "CMakeLists.txt GNUmakefile Makefile makefile Makefile.am configure.ac setup.py meson.build"
    " BUILD BUILD.bazel SConstruct SConscript build.sh"
).split()
_INCLUDED = regex(rb"(?:include[\s(]++|@)(?:\$[({]\w+[)}]/)?([\w./-]+\.(?:mk|inc|cmake|rsp))")
_CMAKE_TEXT = regex(rb'"(?:[^"\\]|\\.)*"|\\.|(#\[(=*)\[.*?\]\2\]|#[^\n]*)', re.DOTALL)
_MAKE_TEXT = regex(rb"\\.|(#(?:\\\r?\n|[^\n])*)", re.DOTALL)
_CMAKE_COMMAND = regex(rb"(\w+)[ \t]*\(")
_MAKE_LINE = regex(rb"(?:\\\r?\n|[^\n])+")
_RECEIVER = regex(
    rb"(?i:list\s*\(\s*\w+|set_property\s*\(\s*\w+|\w+\s*\()\s*(?:[^-\"_\s)][^\s)]*)?"
    rb"| *(?:export\s+|override\s+)*[\w.]+(?=\s*[+:?]?=)"
)
_ASSIGNMENT = regex(
    rb"\s*(?:(?i:set|foreach|list\s*\(\s*APPEND|file\s*\(\s*GLOB\w*)[\s(]+(\w+)"
    rb"|(?:export\s+|override\s+|local\s+)*(\w+)\s*[+:?]?=)"
)
_ONLY_MENTIONS = regex(
    rb"(?i:(?:message|option|if|elseif|remove_definitions)\s*\(|list\s*\(\s*(?:REMOVE|FILTER|FIND)"
    rb"|string\s*\(\s*(?:REGEX\s+\w+|REPLACE|FIND)\s+\S*\Z)|\s*(?:@?echo\b|ifn?eq\b|ifn?def\b)"
    rb"|.*\$\((?:info|warning|error|findstring|filter|filter-out|subst)\s[^,)]*\Z|.*\$\{\w+(?://?|%%?)[^/}]*\Z",
    re.DOTALL,
)
_CONDITIONAL = regex(rb"\s*(?:(?P<opens>if(?:n?eq|n?def)?)|(?P<closes>endif)|else(?:if)?)\b", re.IGNORECASE)
_VERSION_VARIABLE = rb"(?i:hip|rocm)\w*?(?i:version|major)\w*"
_COMPARISON = regex(
    rb'["${]*%s["}]*\s+(?:VERSION_)?(?P<test>LESS|GREATER|LESS_EQUAL|GREATER_EQUAL|EQUAL)' % _VERSION_VARIABLE
    + rb'\s+"?(?P<major>\d{1,2})(?:\.(?P<minor>\d+))?[\d.]*\b"?'
)
# Make has equality alone. A 0 or a 1 is the result of some other test.
_EQUALITY = regex(
    rb"""\s*if(?P<negated>n?)eq\s*\((?!.*(?i:minor|patch|filter|findstring)).*(?:%s|hipconfig\S*\s+--version).*"""
    % _VERSION_VARIABLE
    + rb""",[\s"]*(?P<major>[2-9])(?:\.(?P<minor>\d+))?[\d.]*[\s"]*\)\s*\Z"""
)
_RUNS_BUILDS = regex(
    r"/CMakePresets\.json$|/Dockerfile|\.(?:flags|rsp|rc|env|envrc|csh|slurm|sbatch)$"
    r"|/\.git(?:hub/workflows/|lab-ci).*\.ya?ml$"
)
_PROBES = regex(rb"(?i)\s*(?:try_compile|check_\w*(?:compiles|member)|AC_CHECK_MEMBER)")
_AFTER_FLAG, _DEFINITIONS = regex(rb"""-D[ \t,"']*\$[({]?(\w+)"""), regex(rb"_definitions\s*\([^()]*")
_HIPIFIES = regex(rb"(?i:hipify)|CUDAExtension")
_REPLACES_CUDA = regex(rb"\bs[/{|#@]\W?(\w*CUDA\w*|cuda(?=\S*[^\n]*[/}|#@]\w?g?i))")
_COMPARE = {b"LESS": lt, b"LESS_EQUAL": le, b"GREATER": gt, b"GREATER_EQUAL": ge, b"EQUAL": eq}


@dataclass(frozen=True, eq=False)
class Chain:
    lines: list[bytes]
    """An `if`, and each `elseif` and `else` of it."""

    @property
    def tests_version(self) -> bool:
        return any(re.search(_VERSION_VARIABLE, line) for line in self.lines)


class Arm(NamedTuple):
    chain: Chain
    number: int

    def is_skipped_on(self, version: Version) -> bool:
        """Only comparisons of HIP's version with a number are understood."""
        *earlier, own = (_value_of(line, version) for line in self.chain.lines[: self.number + 1])
        return own == 0 or any(earlier)


class Statement(NamedTuple):
    """A CMake command or a line of another build file, without comments."""

    start: int
    text: bytes
    under: tuple[Arm, ...]

    @property
    def variable(self) -> bytes | None:
        """The one that it sets or adds to."""
        return assigned_in(self.text)

    @property
    def variables_read(self) -> list[bytes]:
        return re.findall(rb"\$[({](\w+)[)}]", self.text)

    @property
    def receiver(self) -> bytes:
        """The command with its target, or the variable, that gets the flags. A line of a recipe is its own."""
        found = _RECEIVER.match(self.text)
        return b"".join(found[0].lower().split()) if found else b"%d" % self.start

    def takes_effect_from(self, since: Version) -> bool:
        """On that HIP or on a later one."""
        return any(not any(arm.is_skipped_on(each) for arm in self.under) for each in VERSIONS if each >= since)


def assigned_in(text: bytes) -> bytes | None:
    found = _ASSIGNMENT.match(text)
    return found and (found[1] or found[2])


@remembered
def all_of(project: Project) -> list[Source]:
    paths = (path for path in project.tree.listing.files if kinds.is_build_file(path))
    return [project.read(path) for path in paths if not path.startswith(project.tree.foreign_folders)]


@remembered
def naming(project: Project, word: bytes) -> list[Statement]:
    """The statements of any build file that have the word, be it as part of another."""
    files = (file for file in all_of(project) if word in file.raw)
    return [each for file in files for each in statements(project, file) if word in each.text]


def assignments(project: Project, variable: bytes) -> list[Statement]:
    return [each for each in naming(project, variable) if each.variable == variable]


@remembered
def passes(project: Project, flag: re.Pattern[bytes]) -> bool:
    """Whether any build may give a compiler the flag."""
    files = (file for file in all_of(project) if flag.search(file.raw))
    presets = map(project.read, filter(_RUNS_BUILDS.search, project.tree.listing.files))
    commands = (each.line if isinstance(each.line, str) else " ".join(each.line) for each in project.database.entries)
    texts = joined((file.raw for file in presets), (line.encode(errors="replace") for line in commands))
    return any(map(flag.search, texts)) or any(
        flag.search(statement.text) for file in files for statement in statements(project, file)
    )


def is_probed(project: Project, macro: bytes) -> bool:
    """Whether the build compiles a test program to decide on the macro."""
    return any(_PROBES.match(each.text) for each in naming(project, macro))


@remembered
def above(project: Project, folder: str) -> list[Source]:
    """The usual build files of the folder and those above it, and what they include. This takes no listing."""
    folders = (each for each in ancestors(folder) if is_within(each, project.tree.root))
    files = [file for each in folders for file in _usual(project, each)]
    for file in files:
        files += [each for each in _included(project, file) if each not in files]
    return files


@remembered
def _usual(project: Project, folder: str) -> list[Source]:
    return [project.read(path) for name in _USUAL if disk.is_file(path := f"{folder}/{name}")]


@remembered
def _included(project: Project, file: Source) -> list[Source]:
    paths = (f"{os.path.dirname(file.path)}/{os.fsdecode(name)}" for name in _INCLUDED.findall(file.raw))
    return list(dict.fromkeys(project.read(disk.real(path)) for path in paths if disk.is_file(path)))


def is_hipified(project: Project, source: Source) -> bool:
    """Whether the settings or the build say that CUDA here is turned into HIP, as PyTorch does to extensions."""
    return is_listed(source, project.settings.hipified) or bool(_hipifiers(project, os.path.dirname(source.path)))


def is_renamed_for_hip(project: Project, source: Source, name: bytes) -> bool:
    """Whether the step that hipifies the file also has `sed` or `perl` replace the CUDA in this name."""
    files = _hipifiers(project, os.path.dirname(source.path))
    return any(word.upper() in name for file in files for word in _REPLACES_CUDA.findall(file.raw))


@remembered
def _hipifiers(project: Project, folder: str) -> list[Source]:
    """Among the build files above it, and those in the `hip/` beside `cuda/`."""
    twin = folder.removesuffix("/cuda") + "/hip"
    beside = all_of(project) if folder.endswith("/cuda") and disk.exists(twin) else ()
    near = (*above(project, folder), *(file for file in beside if os.path.dirname(file.path) == twin))
    return [file for file in near if _runs_hipify(project, file)]


@remembered
def _runs_hipify(project: Project, file: Source) -> bool:
    return bool(_HIPIFIES.search(file.raw)) and any(_HIPIFIES.search(each.text) for each in statements(project, file))


@remembered
def versions_without(project: Project, macro: bytes) -> frozenset[Version]:
    """Those on which no build file defines it, if each that does first tests HIP's version."""
    without: list[Version] | None = None
    for file in (file for file in all_of(project) if macro in file.vocabulary):
        for _, statement in definitions_of(project, file, macro):
            versions = VERSIONS if without is None else without
            without = [version for version in versions if any(arm.is_skipped_on(version) for arm in statement.under)]
            if not without:
                return frozenset()
    return frozenset(without or ())


def definitions_of(project: Project, source: Source, macro: bytes) -> Iterator[tuple[int, Statement]]:
    """`-DMACRO`, and the bare name in a list of definitions."""
    for offset, statement in mentions_of(project, source, macro):
        lead = statement.text[: offset - statement.start]
        is_flag = re.search(rb"[-/]D[\s'\"]*\Z", lead[-20:])
        is_in_list = re.search(rb"(?i)defs?(?![a-z])|defin|macros", lead) and not lead.endswith((b"$(", b"U"))
        starts_pair = source.path.endswith(".py") and re.search(rb"(?:\A|[\s=\[,])\(['\"]\Z", lead)
        is_passed = is_flag or is_in_list or starts_pair
        if not is_passed and macro.startswith(b"__"):  # any other word may be there for another purpose
            is_passed = statement.variable in _made_flags(project)
        if is_passed and not _ONLY_MENTIONS.match(lead):
            yield offset, statement


@remembered
def _made_flags(project: Project) -> set[bytes]:
    """The variables that hold names of macros, as in `-D$(NAME)`, `$(addprefix -D,$(NAMES))` and `$(NAMES:%=-D%)`."""
    texts = [file.raw for file in all_of(project)]
    lists = b" ".join(found for text in texts for found in _DEFINITIONS.findall(text))
    names = (name for text in texts for name in _AFTER_FLAG.findall(text))
    patterns = (name for text in texts if b"=-D%" in text for name in re.findall(rb"(\w+):%=-D%", text))
    return {*names, *patterns, *re.findall(rb"\s\$\{(\w+)\}", lists.replace(b"(", b" "))}


def mentions_of(project: Project, source: Source, macro: bytes) -> Iterator[tuple[int, Statement]]:
    """Outside comments."""
    pattern = rb"%(name)s\b(?:(?<=[-/][DU]%(name)s)|(?<![\w{]%(name)s))" % {b"name": macro}
    for found in re.finditer(pattern, source.text) if macro in source.raw else ():
        known = statements(project, source)
        index = bisect_right(known, found.start(), key=lambda statement: statement.start)
        if index and known[index - 1].text.startswith(macro, found.start() - known[index - 1].start):
            yield found.start(), known[index - 1]


def is_cmake(source: Source) -> bool:
    return source.path.endswith(("CMakeLists.txt", ".cmake", ".CMake", ".cmake.in"))


@remembered
def statements(_: Project, source: Source) -> list[Statement]:
    text = (_CMAKE_TEXT if is_cmake(source) else _MAKE_TEXT).sub(
        lambda found: b" " * len(found[0]) if found[1] else found[0], source.text
    )
    found: list[Statement] = []
    chains: list[Chain] = []
    has_conditionals = not kinds.is_like_python(source.path) and not kinds.is_like_shell(source.path)
    for start, end in _commands(text) if is_cmake(source) else (line.span() for line in _MAKE_LINE.finditer(text)):
        if has_conditionals and (conditional := _CONDITIONAL.match(text, start, end)):
            if conditional["opens"] and not text.startswith(b"\tif ", start):  # not the shell's, in a recipe
                chains.append(Chain([text[start:end]]))
            elif conditional["closes"]:
                del chains[-1:]
            elif chains:
                chains[-1].lines.append(text[start:end])
        under = tuple(Arm(chain, len(chain.lines) - 1) for chain in chains)
        found.append(Statement(start, text[start:end], under))
    return found


def _commands(text: bytes) -> Iterator[Span]:
    unquoted = _CMAKE_TEXT.sub(lambda found: b" " * len(found[0]), text)
    code, offset = Code(re.sub(rb"[][{}]", b" ", unquoted), 0, len(text)), 0
    while command := _CMAKE_COMMAND.search(code.text, offset):
        offset = (code.closer(command.end() - 1) or len(text)) + 1
        yield Span(command.start(), offset)


def _value_of(line: bytes, version: Version) -> int | None:
    """With its comparisons worked out and its operators in lower case, a CMake condition reads as an `#if`."""

    def compared(found: re.Match[bytes]) -> bytes:
        return b"%d" % _COMPARE[found["test"]](version, (int(found["major"]), int(found["minor"] or 0)))

    if equality := _EQUALITY.match(line):
        is_other = version.major != int(equality["major"]) or version.minor != int(equality["minor"] or version.minor)
        return int(bool(equality["negated"])) if is_other else None
    condition = _COMPARISON.sub(compared, b"(" + line.partition(b"(")[2]).lower()
    return evaluate(parse_condition(condition), lambda _: None)
