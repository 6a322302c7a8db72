"""A translation unit: a build, the branches to force in it, and the text and flags that clang is given for it."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from hipcompat.codemod.analysis.forcing import Forcing, choosing_hip, forced_to, macros_for
from hipcompat.codemod.project import builds, cuda, kinds, languages, switches, vectors
from hipcompat.codemod.project.builds import Build
from hipcompat.codemod.project.compilation import graph_with
from hipcompat.codemod.project.project import Project, any_file, compiled_with, definitions, remembered
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.project.targets import HIP, Language, Platform, predefined
from hipcompat.codemod.source.edits import Edit, Rewrite
from hipcompat.codemod.source.file import Source
from hipcompat.frontend import BUILTIN, FOLDER
from hipcompat.frontend.parsing import Request
from hipcompat.hip import MODEL
from hipcompat.hip.implicit_headers import HEADER_OF
from hipcompat.hip.names import RUNTIME
from hipcompat.hip.versions import Version, rocm_macros
from hipcompat.patterns import regex

MAIN = f"{FOLDER}/unit.hip"
PROBES = f"{FOLDER}/probes.h"
_PROBES = b'#include "%s"\n' % os.fsencode(PROBES)
HIP_FIRST = _PROBES + b"#include <%s>\n" % RUNTIME.encode()

# In C++20 as HIP, libclang 18 crashes at any `delete` on top of a precompiled header, unless it is declared again.
_DELETE = b"""#if __cplusplus > 201703L
void operator delete(void*) noexcept;
void operator delete[](void*) noexcept;
#endif
"""
# A trace must be whole to lead back to the project.
_FLAGS = (
    *("-ferror-limit=0", "-ftemplate-backtrace-limit=0", "-fmacro-backtrace-limit=0", "-fbracket-depth=1024"),
    *("-fconstexpr-backtrace-limit=0", "-fno-spell-checking", "-isystem", BUILTIN),
    *"-Wno-everything -Wuser-defined-warnings -Wdeprecated-declarations -Werror=invalid-constexpr".split(),
)
# CUDA and hipRTC are read as HIP. C++ mode would lose what `<<<>>>` instantiates.
_AS_HIP = ("-x", "hip", "--cuda-host-only", "-nogpuinc", "-nogpulib")
_AS = {
    Language.CXX: ("-x", "c++"),
    Language.C: ("-x", "c"),
    Language.OPENCL: ("-x", "cl", "-cl-std=CL2.0", "-include", "opencl-types.h"),
}
# Without its macros HIP reads as C++, so that the two can share their precompiled standard headers.
_HIP_AS_CXX = tuple(
    f"-U__{name}" for name in "HIP__ HIPCC__ AMDGCN__ AMDGPU__ AMDGCN_WAVEFRONT_SIZE AMDGCN_WAVEFRONT_SIZE__".split()
)
# For a parse whose errors are compared with another's: warnings that stop a real build, or show a wrong value.
STRICT = b"".join(
    b'#pragma clang diagnostic error "-W%s"\n' % name
    for name in b"c++11-narrowing non-pod-varargs format vla-extension implicit-function-declaration".split()
)

_SLOW_HEADERS = frozenset(
    b"algorithm array atomic chrono cmath complex condition_variable deque filesystem fstream functional future"
    b" iomanip iostream istream iterator limits list map memory mutex numeric optional ostream queue random regex set"
    b" sstream stdexcept string string_view thread tuple unordered_map unordered_set utility variant vector".split()
)
# One that speaks of the GPU may stand for `__device__`.
_EXPORT = regex(rb"\b(?!\w*(?:GPU|DEVICE|HOST|CUDA|HIP_|KERNEL)\w*API)[A-Z]\w*_(?:EXPORT|API)\b")
_CXX20 = {
    b"concept": rb"\bconcept\s+\w+\s*=",
    b"requires": rb"[>)(=]\s*requires\s*[\w({]",
    b"consteval": rb"\bconsteval\b",
    b"std::span": rb"",
    b"auto": rb"(?m)^[\w \t:*&]+\w\((?<!for\()(?<!if\()[\w\s,:*&]*\bauto\b[\s&*]*\w+\s*[,)]",
}
# The model sets the first two. Without NDEBUG, what is inside `assert` is seen too.
_NOT_PASSED_ON = regex(r"__HIP_PLATFORM_|HIP_VERSION|NDEBUG\b|.*\n", re.DOTALL)


@dataclass(eq=False)
class Unit:
    build: Build
    forcing: Forcing = field(default_factory=Forcing)
    is_exact: bool = False
    """Whether it must get no standard header that the code does not include itself, so nothing precompiled."""
    is_alone: bool = False
    """Whether it gets nothing precompiled, since that may be what disturbed an earlier parse."""
    stand_ins: tuple[tuple[Source, Edit], ...] = ()
    """For sites that are proven already."""

    def on(self, version: Version) -> "Unit":
        return replace(self, build=self.build.on(version))

    @property
    def has_hip(self) -> bool:
        return self.build.target.platform is not Platform.NO_HIP and not self.forcing.own_vectors

    @property
    def is_cxx(self) -> bool:
        return self.build.target.language not in (Language.C, Language.OPENCL)

    @property
    def can_share(self) -> bool:
        """Whether it can start from precompiled headers."""
        return self.is_cxx and not self.is_exact and not self.is_alone


def files_of(project: Project, build: Build) -> frozenset[str]:
    return builds.files_of(project, build.main, build.flags)


def forcing_for(project: Project, build: Build, *places: tuple[Source, int]) -> Forcing | None:
    """What it takes for a parse of the build to come to all the places, or None if none can."""
    forcing = Forcing()
    for source, offset in places:
        route = builds.route(project, build.main, build.target, build.flags, source)
        if route is None:
            return None
        steps = [*((step, include.start) for step, include in route), (source, offset)]
        if not forcing.agrees_with(needed := forced_to(project, build.target, steps)):
            return None
        forcing.add(needed)
    forcing.own_vectors = _turns_on_own_vectors(project, build, forcing)
    return forcing


def with_hip_chosen(project: Project, unit: Unit) -> Forcing:
    """Where a switch chooses between HIP's headers and stand-ins for them, a HIP build has it on."""
    forcing, target = Forcing(own_vectors=unit.forcing.own_vectors), unit.build.target
    forcing.add(unit.forcing)
    for path in sorted(files_of(project, unit.build)) if unit.has_hip and target.platform is Platform.AMD else ():
        for needed in choosing_hip(project, project.read(path), target):
            if forcing.agrees_with(needed := replace(needed, own_vectors=forcing.own_vectors)):
                forcing.add(needed)
    return forcing


def language_flags(project: Project, unit: Unit) -> tuple[str, ...]:
    """Those that precompiled standard headers must share with the unit."""
    language = unit.build.target.language
    assert language
    standard = (_standard(project, unit.build.main, unit.build.flags.standard),) if unit.is_cxx else ()
    return *(_AS_HIP if unit.can_share else _AS.get(language, _AS_HIP)), *_FLAGS, *standard


def dialect(project: Project, unit: Unit) -> tuple[str, ...]:
    """Those that a precompiled model must."""
    major, minor = unit.build.versions[0]
    model = ("-isystem", MODEL, f"-DHIP_VERSION_MAJOR={major}", f"-DHIP_VERSION_MINOR={minor}")
    target = unit.build.target
    return (
        *language_flags(project, unit),
        *(model if target.platform is not Platform.NO_HIP else ()),
        *(_HIP_AS_CXX if target.language is Language.CXX else ()),
    )


def request(project: Project, unit: Unit, rewritten: Mapping[str, Rewrite], lines: Iterable[bytes]) -> Request:
    # The graph's includes are spelled out in full. These folders serve the computed ones.
    folders = [*graph_with(project, unit.build.flags).include_dirs, os.path.dirname(unit.build.main.path)]
    searched = [word for folder in (*folders, project.tree.root) for word in ("-idirafter", folder)]
    files = {path: rewrite.text for path, rewrite in rewritten.items()}
    main = b"".join([_DELETE if unit.can_share else b"", *lines])
    return Request(MAIN, (*dialect(project, unit), *searched), files | {MAIN: main})


def main_lines(project: Project, unit: Unit, prelude: bytes = b"") -> list[bytes]:
    """The file that clang is given."""
    head = head_for(project, unit, files_of(project, unit.build))
    return [*head, prelude, *map(include_line, (*unit.build.flags.forced_includes, unit.build.main.path))]


def head_for(project: Project, unit: Unit, files: frozenset[str]) -> list[bytes]:
    """What those of the unit's files need first. That is HIP too, as a header may lean on its includers for it."""
    build, lines = unit.build, [HIP_FIRST if unit.has_hip else _PROBES]
    if unit.has_hip and not unit.is_exact:
        implicit = implicit_headers(project, files) if unit.is_cxx else ()
        lines += [including([name]) for name in sorted({b"assert.h", b"stdio.h", b"string.h", *implicit})]
    elif unit.has_hip and unit.is_cxx and build.versions[0].major < 7:
        lines.append(including([b"thread"]))
    forced = with_hip_chosen(project, unit).definitions().items()
    macros = _macros(project, build, files) | {
        name: value for name, value in forced if any_file(project, files, _mentions, name)
    }
    for name, value in macros.items():
        lines.append(
            b"#undef %s\n" % name.partition(b"(")[0] + (b"" if value is None else b"#define %s %s\n" % (name, value))
        )
    return lines


def _mentions(_: Project, source: Source, name: bytes) -> bool:
    return name.startswith(b"_") or name in source.raw  # a reserved one may be for HIP's headers or the system's


def include_line(path: str) -> bytes:
    return b"#include %s\n" % spelled(path)


def _macros(project: Project, build: Build, files: frozenset[str]) -> dict[bytes, bytes | None]:
    """What the build defines, and None for what it undefines."""
    macros: dict[bytes, bytes | None] = {}
    if build.target.language in (Language.CUDA, Language.RTC):
        macros |= {name: b"1" if is_defined else None for name, is_defined in predefined(build.target).items()}
        del macros[b"__cplusplus"]
    if build.target.platform is Platform.AMD:
        sources = map(project.read, files)
        macros |= dict.fromkeys(sorted({name for source in sources for name in _hip_switches(project, source)}), b"1")
        macros |= {name: b"%d" % number for name, number in rocm_macros(build.versions[0]).items()}
        for define in (*build.flags.defines, *project.settings.defines):
            name, equals, value = os.fsencode(define).partition(b"=")
            if not _NOT_PASSED_ON.match(define):
                macros[name] = value if equals else b"1"
    macros |= dict.fromkeys(sorted(_lost_exports(project, build, files) - macros.keys()), b"")
    if is_cuda(project, build):  # where HIP's name is more than another prefix
        macros |= {b"hipDeviceProp": b"hipDeviceProp_t", b"hipPointerAttributes": b"hipPointerAttribute_t"}
    return macros | dict.fromkeys(map(os.fsencode, (*build.flags.undefines, *project.settings.undefines)))


def _lost_exports(project: Project, build: Build, files: frozenset[str]) -> set[bytes]:
    """Macros like `ACME_EXPORT` that only a generated header defines. Each would make a declaration an error."""
    names = set[bytes]().union(*(_exports(project, project.read(path)) for path in files))
    lost = {name for name in names if not definitions(project, build.main, name)}
    others = compiled_with(project, build.main) if lost and not kinds.is_source(build.main.path) else ()
    return lost.difference(*(file.macro_names for file in others))


@remembered
def _exports(_: Project, source: Source) -> set[bytes]:
    words = _EXPORT.findall(source.vocabulary) if b"_EXPORT" in source.raw or b"_API" in source.raw else ()
    return {word for word in words if re.search(rb"%s\s+[A-Za-z_]" % word, source.code.text)}


@remembered
def _hip_switches(project: Project, source: Source) -> set[bytes]:
    lines = (
        source.raw[max(0, found.start() - 60) : found.end()]
        for found in re.finditer(rb"(?:HIP|ROCM|HCC|AMD)\b", source.raw)
    )
    return {name for line in lines if switches.is_on(project, source, name := re.split(rb"\W", line)[-1])}


def is_cuda(project: Project, build: Build) -> bool:
    """The model then stands in for CUDA's headers."""
    return build.target.platform is Platform.NVIDIA or cuda.is_hipified(project, build.main)


@remembered
def _standard(project: Project, main: Source, given: str | None) -> str:
    """The probes need C++17. C++20's library takes half as long again to parse, so it is for code that needs it."""
    sources = map(project.read, project.graph.closure(main.path))
    is_newer = given[0] == "2" if given else any(_needs_cxx20(project, source) for source in sources)
    return "-std=gnu++2b" if given in ("23", "2b", "26", "2c") else "-std=gnu++20" if is_newer else "-std=gnu++17"


@remembered
def _needs_cxx20(_: Project, source: Source) -> bool:
    return kinds.is_module(source.path) or any(
        re.search(pattern, source.raw[max(0, found.start() - 120) : found.end() + 60])
        and source.masked[found.start()] != ord(" ")
        and not source.branches.choices(found.start())
        for word, pattern in _CXX20.items()
        for found in re.finditer(word, source.raw)
    )


@remembered
def slow_headers(project: Project, build: Build) -> frozenset[bytes]:
    sources = map(project.read, files_of(project, build))
    return (_SLOW_HEADERS & implicit_headers(project, files_of(project, build))).union(*map(slow_includes, sources))


def slow_includes(source: Source) -> frozenset[bytes]:
    return _SLOW_HEADERS.intersection(os.fsencode(include.name) for include in source.includes if not include.quoted)


def implicit_headers(project: Project, files: frozenset[str]) -> frozenset[bytes]:
    """Those that real hip_runtime.h would bring in and the code relies on. The model leaves them out for speed."""
    return frozenset().union(*(_implicit_headers(project, project.read(path)) for path in files))


@remembered
def _implicit_headers(_: Project, source: Source) -> frozenset[bytes]:
    return frozenset(HEADER_OF[name] for name in re.findall(rb"std::\w+", source.raw) if name in HEADER_OF)


def including(headers: Iterable[bytes]) -> bytes:
    return b"".join(b"#if __has_include(<%s>)\n#include <%s>\n#endif\n" % (name, name) for name in sorted(headers))


def _turns_on_own_vectors(project: Project, build: Build, forcing: Forcing) -> bool:
    for source, offset in own_vectors(project, build.main):
        choices = source.branches.choices(offset)
        if not choices or not languages.shows_hip(project, build.main):
            return True
        macros = macros_for(project, source, choices[-1], build.target)
        is_forced = forcing.branches.get(choices[-1].chain[0]) == (source, choices[-1])
        if is_forced or (macros and macros.items() <= forcing.macros.items()):
            return True
    return False


@remembered
def own_vectors(project: Project, main: Source) -> list[tuple[Source, int]]:
    """Each definition, or the `#include` whose branch decides whether it is read."""
    found, flags = [], builds.builds_of(project, main)[0].flags
    for source in project.graph.sources(main.path):
        for offset in (at for at in vectors.own_vectors(project, source) if versions_reaching(project, source, at)):
            if (route := builds.route(project, main, HIP, flags, source)) is not None:
                steps = [*((step, include.start) for step, include in route), (source, offset)]
                conditional = [(file, at) for file, at in steps if file.branches.choices(at)]
                found.append((conditional or steps)[-1])
    return list(dict.fromkeys(found))


def spelled(path: str) -> bytes:
    return (b"<%s>" if '"' in path else b'"%s"') % os.fsencode(path)
