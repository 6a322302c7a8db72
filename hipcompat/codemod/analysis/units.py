"""One parse: a file, the branches to take, and the text and flags that clang is given for it."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from hipcompat.codemod.analysis.switches import Switches, forcing, macros_for, switches_to, turning_off
from hipcompat.codemod.project import vectors
from hipcompat.codemod.project.graph import Graph
from hipcompat.codemod.project.project import Project, flags_for, graph_for, remembered
from hipcompat.codemod.project.reach import HIP_SWITCH, version_macros, versions_reaching
from hipcompat.codemod.project.standard_names import HEADER_OF
from hipcompat.codemod.rule import Candidate
from hipcompat.codemod.source.directives import Include
from hipcompat.codemod.source.edits import Edit, Rewrite
from hipcompat.codemod.source.file import Source
from hipcompat.frontend import FOLDER
from hipcompat.frontend.parsing import Place
from hipcompat.hip import MODEL
from hipcompat.settings import Version

FRONTEND = FOLDER
MAIN = f"{FRONTEND}/unit.hip"
PROBES = b'#include "%s/probes.h"\n' % os.fsencode(FRONTEND)
RUNTIME = b"#include <hip/hip_runtime.h>\n"

# HIP mode, since C++ mode loses what `<<<>>>` instantiates. A trace must be whole to lead back to the project.
_FLAGS = [
    *["-x", "hip", "--cuda-host-only", "-nogpuinc", "-nogpulib", "-ferror-limit=0", "-ftemplate-backtrace-limit=0"],
    *["-fmacro-backtrace-limit=0", "-fconstexpr-backtrace-limit=0", "-fbracket-depth=1024"],
    *"-Wno-everything -Wuser-defined-warnings -Wdeprecated-declarations -Werror=invalid-constexpr".split(),
    *("-isystem", MODEL, "-isystem", f"{FRONTEND}/builtin"),
]

# What would silence a mark: a pragma that turns its warning off, or a `deprecated` function around it.
_SILENCERS = [b"deprecated", b'-Weverything"', b'-Wall"', b'-Wmost"', b"-Wuser-defined", b"system_header"]
_CXX20 = {
    b"concept": rb"\bconcept\s+\w+\s*=",
    b"requires": rb"[>)]\s*requires\b",
    b"consteval": rb"\bconsteval\b",
    b"std::span": rb"",
    b"auto": rb"(?m)^[\w \t:*&]+\w\((?<!for\()(?<!if\()[\w\s,:*&]*\bauto\b[\s&*]*\w+\s*[,)]",
}
_PLATFORM_DEFINE = re.compile(r"__HIP_PLATFORM_|HIP_VERSION")


@dataclass(eq=False)
class Unit:
    main: Source
    switches: Switches = field(default_factory=Switches)
    asked: list[Candidate] = field(default_factory=list)
    precompiled: str | None = None


def graph_of(project: Project, unit: Unit) -> Graph:
    return graph_for(project, unit.main.path)


@remembered
def files_of(project: Project, main: Source) -> frozenset[str]:
    graph = graph_for(project, main.path)
    return frozenset().union(*map(graph.closure, (main.path, *flags_for(project, main.path).forced_includes)))


def switches_for(project: Project, main: Source, source: Source, offset: int, major: int = 6) -> Switches | None:
    """What it takes for a parse of `main` to come to a place, or None if no build does."""
    route = _route(project, main, source)
    if route is None:
        return None
    switches = switches_to(project, [*((step, include.start) for step, include in route), (source, offset)])
    switches.own_vectors, switches.major = _turns_on_own_vectors(project, main, switches), major
    return switches


@remembered
def _route(project: Project, main: Source, goal: Source) -> list[tuple[Source, Include]] | None:
    route = graph_for(project, main.path).route(main.path, goal.path)
    if route is None or not all(versions_reaching(project, step, include.start) for step, include in route):
        return None
    return route


@remembered
def standard_of(project: Project, main: Source) -> str:
    """The probes need C++17. C++20's library takes half as long again to parse, so it is for code that needs it."""
    given = flags_for(project, main.path).standard
    newer = (
        given[0] == "2" if given else any(_needs_cxx20(project, project.read(path)) for path in files_of(project, main))
    )
    return "-std=gnu++2b" if given in ("23", "2b", "26", "2c") else "-std=gnu++20" if newer else "-std=gnu++17"


@remembered
def _needs_cxx20(_: Project, source: Source) -> bool:
    return any(
        re.search(pattern, source.raw[max(0, found.start() - 120) : found.end() + 60])
        and source.masked[found.start()] != ord(" ")
        and not source.branches.choices(found.start())
        for word, pattern in _CXX20.items()
        for found in re.finditer(word, source.raw)
    )


@remembered
def standard_headers(project: Project, main: Source) -> frozenset[bytes]:
    """Those that real hip_runtime.h would bring in and the code relies on. The model leaves them out for speed."""
    return frozenset().union(*(_standard_headers(project, project.read(path)) for path in files_of(project, main)))


@remembered
def _standard_headers(_: Project, source: Source) -> frozenset[bytes]:
    return frozenset(HEADER_OF[name] for name in re.findall(rb"std::\w+", source.raw) if name in HEADER_OF)


def including(headers: Iterable[bytes]) -> bytes:
    return b"".join(b"#if __has_include(<%s>)\n#include <%s>\n#endif\n" % (name, name) for name in sorted(headers))


def _turns_on_own_vectors(project: Project, main: Source, switches: Switches) -> bool:
    for source, offset in _own_vectors(project, main):
        choices = source.branches.choices(offset)
        if not choices or not vectors.reaches_hip(project, main):
            return True
        macros = macros_for(project, source, choices[-1])
        is_forced = switches.forced.get(choices[-1].chain[0]) == (source, choices[-1])
        if is_forced or (macros and macros.items() <= switches.macros.items()):
            return True
    return False


@remembered
def _own_vectors(project: Project, main: Source) -> list[tuple[Source, int]]:
    return [
        (source, offset)
        for source in map(project.read, files_of(project, main))
        for offset in vectors.own_vectors(project, source)
        if versions_reaching(project, source, offset)
    ]


def dialect(project: Project, unit: Unit) -> tuple[str, ...]:
    """The flags that a precompiled header must share with the unit."""
    return *_FLAGS, standard_of(project, unit.main), f"-DHIP_VERSION_MAJOR={unit.switches.major}"


def arguments(project: Project, unit: Unit) -> list[str]:
    # The graph's includes are spelled out in full. These folders serve the computed ones.
    folders = [*graph_of(project, unit).include_dirs, os.path.dirname(unit.main.path), project.tree.root]
    searched = [word for folder in folders for word in ("-idirafter", folder)]
    precompiled = ["-include-pch", unit.precompiled] if unit.precompiled else []
    return [*dialect(project, unit), *searched, *precompiled]


def main_text(project: Project, unit: Unit, prelude: bytes = b"") -> bytes:
    flags = flags_for(project, unit.main.path)
    lines = [] if unit.precompiled else [PROBES]
    if not unit.switches.own_vectors:
        lines += [RUNTIME, including(standard_headers(project, unit.main))]
    switches = {name for path in files_of(project, unit.main) for name in _hip_switches(project, project.read(path))}
    lines += [b"#define %s 1\n" % name for name in sorted(switches)]
    # Only the build or another library defines these, and code takes them for HIP's version.
    versions = version_macros(Version(unit.switches.major, 2))
    lines += [b"#define %s %d\n" % (name, number) for name, number in versions.items() if not name.startswith(b"HIP_")]
    for define in (*flags.defines, *project.settings.defines):
        name, equals, value = define.partition("=")
        if not _PLATFORM_DEFINE.match(name) and "\n" not in define:
            lines.append(os.fsencode(f"#define {name} {value if equals else 1}\n"))
    lines += [unit.switches.directives(), prelude]
    lines += [b"#include %s\n" % _spelled(path) for path in (*flags.forced_includes, unit.main.path)]
    return b"".join(lines)


@remembered
def _hip_switches(_: Project, source: Source) -> set[bytes]:
    lines = (
        source.raw[max(0, found.start() - 60) : found.end()] for found in re.finditer(rb"_(?:HIP|ROCM)\b", source.raw)
    )
    return {name for line in lines if HIP_SWITCH.fullmatch(name := re.split(rb"\W", line)[-1])}


def rewrites(project: Project, unit: Unit, edits: Mapping[str, list[Edit]]) -> dict[str, Rewrite]:
    """Every project file of the unit as clang is to see it, so that it reads what the scan read."""
    switching: dict[str, list[Edit]] = {path: [] for path in files_of(project, unit.main)}
    for source, branch in unit.switches.forced.values():
        switching[source.path] += forcing(branch)
    for source, offset in _own_vectors(project, unit.main) if not unit.switches.own_vectors else ():
        branch = source.branches.choices(offset)[-1]
        if branch.chain[0] not in unit.switches.forced:
            switching[source.path].append(turning_off(branch))
    all_edits = {
        path: own
        + [edit for edit in edits.get(path, ()) if not any(line.start <= edit.start < line.end for line in own)]
        for path, own in switching.items()
    }
    graph = graph_of(project, unit)
    result = {}
    for path, own in sorted(all_edits.items(), key=lambda item: bool(item[1])):
        source = project.read(path)
        for include, target, hip_header in graph.edges(path):
            if (target or hip_header) and (not own or source.is_live(include)):
                own.append(Edit(*include.spelling, _spelled(target or f"{MODEL}/{hip_header}")))
        text = source.text
        for silencer in _SILENCERS:
            text = text.replace(silencer, silencer[:2] + b"x" + silencer[3:])
        result[path] = Rewrite.of(text, own)
    return result


def original_places(rewritten: Mapping[str, Rewrite], places: Iterable[Place]) -> list[Place]:
    """Those of clang's places that are in the project, as offsets in the text on disk."""
    return [Place(path, rewritten[path].backward(offset)[0]) for path, offset in places if path in rewritten]


def _spelled(path: str) -> bytes:
    return (b"<%s>" if '"' in path else b'"%s"') % os.fsencode(path)
