import re
from collections.abc import Iterator

from hipcompat.codemod.project import kinds, languages
from hipcompat.codemod.project.builds import Build, builds_of, builds_reaching, files_of
from hipcompat.codemod.project.expansion import expansions
from hipcompat.codemod.project.project import Project, definitions, reads, remembered
from hipcompat.codemod.project.reach import is_compiled_from
from hipcompat.codemod.project.sides import is_in_host_function
from hipcompat.codemod.project.targets import CPU_C, HIP, HOST_C, HOST_CXX
from hipcompat.codemod.rule import Advice, Candidate, Doubt, Evidence, Fix, NoFix, Rule
from hipcompat.codemod.rules.std_include import included
from hipcompat.codemod.source.conditions import assuming
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.expressions import is_member_or_qualified, may_be_declared
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.hip.lost_names import LOST, Lost
from hipcompat.hip.names import ROCM_LIBRARY_HEADER
from hipcompat.hip.versions import HIP_7, Version
from hipcompat.patterns import regex

_GROUP_OF = {name: group for group in LOST for name in group.names}
_NAMES_BY_WORD = {
    word: [name for name in (word, b"std::" + word) if name in _GROUP_OF]
    for word in (name.removeprefix(b"std::") for name in _GROUP_OF)
}
_NAMESPACES = frozenset([b"chrono", b"this_thread"])
_ON_THE_DEVICE_TOO = frozenset([b"memcpy", b"memset"])
_DURATION, _DURATIONS = regex(rb"\b\d[\d']*(?:[mnu]?s|min|h)\b"), b"std::chrono_literals"
_NAME = regex(rb"(\w+\s*::\s*)?(\w+)")
_CXX = regex(rb"::|\b(?:template\s*<|namespace\s+\w*\s*\{|class\s+\w+\s*[{:;]|constexpr|__global__|__device__)")
# Builds generate export and version headers, which hold macros alone. The rest are C interfaces, known to need none.
_DECLARES_NOTHING = regex(
    r"hip/.*|(?:vulkan|GL|GLFW)/.*\.h|(?:.*[-_/])?(?:export|version)\.h(?:pp)?"
    r"|(?:alloca|cpuid|err|error|execinfo|fnmatch|glob|grp|pwd|regex|spawn|syslog|termios|ucontext|utime)\.h"
)


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    if b"std::literals" in source.raw and (literal := _DURATION.search(source.masked)):
        build = _losing_build(project, source, literal.start(), _GROUP_OF[_DURATIONS])
        yield from [Candidate(source, literal.start(), build=build)] if build else []
    for word in source.words_among(_NAMES_BY_WORD.keys()):
        for name in _NAMES_BY_WORD[word]:
            served_until = 0
            for candidate in _uses(project, source, name):
                if candidate.offset >= served_until:
                    yield candidate
                    served_until = served_until if candidate.proofs else _reach_of_include(source, candidate.offset)
                if served_until == len(source.raw):
                    break


def _reach_of_include(source: Source, offset: int) -> int:
    """The fix for a use goes among the file's first lines, which may put it under an `#if` that ends early."""
    first_code = source.code.after(0).start
    opening = [branch for branch in source.branches.choices(offset) if branch.directive.start < first_code]
    return opening[-1].end if opening else len(source.raw)


def _uses(project: Project, source: Source, name: bytes) -> Iterator[Candidate]:
    """The includes show that a name is lost. Clang is asked if the project, or the device, may have one like it."""
    word = name.removeprefix(b"std::")
    for offset in source.find(word):
        start = _start_of_use(project, source, offset, name)
        if start is None or not is_compiled_from(project, source, offset, HIP_7):
            continue
        if not (build := _losing_build(project, source, offset, _GROUP_OF[name])):
            if not source.branches.choices(offset):
                return  # then nor does any later use lose it
        elif start == offset and _may_be_the_projects(project, build, word):
            yield Candidate(source, offset, frozenset([Fact.BREAKS]), build=build)
        elif start == offset and build.target == HIP and word in _ON_THE_DEVICE_TOO:
            on_host = [Fact.AFTER_ERROR] if is_in_host_function(project, source, offset) else []
            yield Candidate(source, offset, frozenset([Fact.BREAKS, *on_host]), build=build)
        else:
            yield Candidate(source, start, build=build)


def _start_of_use(project: Project, source: Source, offset: int, name: bytes) -> int | None:
    """Where `name` starts, if the word at `offset` can be it."""
    code, word = source.code_at(offset), name.removeprefix(b"std::")
    macro = source.macro_at(offset)
    if not code or (macro and word in (macro.parameters or ())):
        return None
    if is_member_or_qualified(code, offset):
        joint = code.before(offset)
        qualifier = code.before(joint.start)
        is_in_std = (
            joint.text == b"::"
            and (qualifier.text == b"std" or qualifier.text in _names_of_std(project, source))
            and not is_member_or_qualified(code, qualifier.start)
        )
        return qualifier.start if is_in_std and word != name else None
    if (
        word in _NAMESPACES
        and code.after(offset + len(word)).text != b"::"
        and code.before(offset).text not in (b"namespace", b"=")
    ):
        return None
    if word != name:
        return offset if word not in _GROUP_OF and reads(project, source, _uses_std) else None
    is_declared = (
        may_be_declared(code, offset) and code.before(offset).is_name and not code.before(offset).text.isupper()
    )
    return None if is_declared and code.before(offset).text != b"struct" else offset


@remembered
def _names_of_std(project: Project, source: Source) -> set[bytes]:
    return set[bytes]().union(*(_aliases_of_std(project, file) for file in project.graph.sources(source.path)))


@remembered
def _aliases_of_std(_: Project, source: Source) -> list[bytes]:
    return re.findall(rb"namespace\s+(\w+)\s*=\s*(?:::)?std\s*;", source.raw) if b"std;" in source.raw else []


def _uses_std(_: Project, source: Source) -> bool:
    return b"namespace std" in source.raw and bool(re.search(rb"using\s+namespace\s+std\s*;", source.masked))


def _may_be_the_projects(project: Project, build: Build, word: bytes) -> bool:
    return any(_may_declare(project, other, word) for other in project.graph.sources(build.main.path))


@remembered
def _may_declare(_: Project, source: Source, word: bytes) -> bool:
    return word in source.raw and (
        word in source.macros
        or any((code := source.code_at(at)) and may_be_declared(code, at) for at in source.find(word))
    )


def _losing_build(project: Project, source: Source, offset: int, group: Lost) -> Build | None:
    targets = (HOST_C, HOST_CXX, HIP) if source.path.endswith((".c", ".h")) else (HOST_CXX, HIP)
    if not any(group.providers.isdisjoint(included.in_file(project, source, offset, each)) for each in targets):
        return None
    choices, in_doubt = source.branches.choices(offset), None
    for build in _builds(project, source, choices[-1] if choices else None):
        is_exposed = (group.was_in_c or build.target != HOST_C) and not (group.kept_in_hip and build.target == HIP)
        if is_exposed and group.providers.isdisjoint(included.in_file(project, source, offset, build.target)):
            for names in _included_at_uses(project, build, source, offset):
                has_library = "hip/hip_runtime_api.h" in group.carriers and any(
                    map(ROCM_LIBRARY_HEADER.fullmatch, names)
                )
                if (has_library or not group.carriers.isdisjoint(names)) and group.providers.isdisjoint(names):
                    if not _unknown(names):
                        return build
                    in_doubt = in_doubt or build
    return in_doubt


def _included_at_uses(project: Project, build: Build, source: Source, offset: int) -> Iterator[frozenset[str]]:
    """A macro in a header that leaves HIP to its includers has the headers of each place where it is expanded."""
    own, macro = included.in_build(project, build, source, offset), source.macro_at(offset)
    if not macro or languages.includes_hip(project, source):
        return iter([own])
    files = files_of(project, build.main, build.flags)
    places = [(user, at) for user, at in expansions(project, source, macro.name) if user.path in files]
    firsts = {(user, *user.branches.choices(at)[-1:]): (user, at) for user, at in reversed(places)}
    return (own | included.in_build(project, build, *place) for place in firsts.values() or [(source, offset)])


def _unknown(names: frozenset[str]) -> list[str]:
    """The libraries' headers that were not found, and may declare anything."""
    return sorted(each for each in names if not kinds.is_system_header(each) and not _DECLARES_NOTHING.fullmatch(each))


@remembered
def _builds(project: Project, source: Source, branch: Branch | None) -> list[Build]:
    """A header that only the project's own sources use may lean on them. A public one must stand alone too."""
    offset, targets = branch.span.start if branch else 0, (HOST_CXX, HOST_C, HIP)
    builds = [build for build in builds_reaching(project, source, offset, targets) if build.versions[-1] >= HIP_7]
    compiled = [build for build in builds if kinds.is_source(build.main.path)]
    if "/include/" not in source.path.removeprefix(project.tree.root):
        return compiled or builds
    used = {build.target for build in compiled or builds}
    return [build for target in targets if target in used for build in builds_of(project, source, target)] + compiled


def advise(project: Project, candidate: Candidate, _: Evidence) -> Advice | Doubt | None:
    source, offset, build = candidate.source, candidate.offset, candidate.build
    found = _NAME.match(source.masked, offset)
    assert found and build
    word = (
        found[1].rstrip(b": ") if found[1] and found[1].rstrip(b": ") in _NAMES_BY_WORD else found[2]
    )  # chrono::seconds
    name = word if word in _GROUP_OF and (not found[1] or word != found[2]) else b"std::" + word
    name = _DURATIONS if _DURATION.match(source.masked, offset) else name
    group, said = _GROUP_OF[name], _said(project)
    if any(offset < end for end in said.get((source.path, name), ())):
        return None
    said.setdefault((source.path, name), []).append(_reach_of_include(source, offset))
    unknown = _unknown(included.in_build(project, build, source, offset))
    if not unknown:
        header = group.c_header if not name.startswith(b"std::") and _may_be_c(project, source) else group.header
        change = f"HIP 7's headers no longer declare `{name.decode()}`; include <{header}>"
        if own := _replaced_macro(project, source, group):
            return Advice(change, NoFix(f"here that would replace the project's own `{own}`, so put it beside HIP's"))
        return Advice(change, Fix(standard_header=header.encode()))
    # One include settles the doubt for the rest of its branch, and for the files that include this one.
    key, related = group.header.encode(), project.graph.closure(source.path) - {source.path}
    if any(path in related for path, header in said if header == key):
        return None
    if any(offset < end for end in said.setdefault((source.path, key), [])):
        return None
    said[source.path, key].append(min([len(source.raw), *(branch.end for branch in source.branches.choices(offset))]))
    return Doubt(
        f"HIP 7 no longer brings in <{group.header}>, but {unknown[0]} was not found and may;"
        " include it to be sure, or pass the folder with -I"
    )


def _replaced_macro(project: Project, source: Source, group: Lost) -> str | None:
    """A standard header undefines its names. That matters if it comes after the project's header that has HIP."""
    if any(edge.brings_hip for edge in project.graph.edges(source.path)):
        return None
    on_linux = assuming(included.ON_LINUX)
    for name in sorted(group.names):
        for home, macro in definitions(project, source, name):
            is_fallback = any(branch.guards == name for branch in home.branches.around(macro.name_offset))
            if home is not source and not is_fallback and not home.is_skipped(macro.name_offset, on_linux):
                return name.decode()
    return None


@remembered
def _said(_: Project) -> dict[tuple[str, bytes], list[int]]:
    """The names and headers reported so far in each file, with the offset up to which that report holds."""
    return {}


def _may_be_c(project: Project, source: Source) -> bool:
    if kinds.extension(source.path) == ".h" and (b"__cplusplus" in source.raw or not _CXX.search(source.masked)):
        return True
    return source.path.endswith(".c") or any(builds_reaching(project, source, 0, (HOST_C, CPU_C)))


RULE = Rule(
    name="std-include",
    since=Version(7),
    summary="a standard name that only old hip_runtime.h brought in",
    why="""
    hip_runtime.h used to include `<string.h>`, `<stdio.h>`, `<assert.h>` and `<thread>`, and all that those include.
    The fix adds the standard header beside the include that used to bring it, unless the file gets the name through
    the project's own includes. Each name is reported once in a file. `assert` is lost in device code too; `memcpy`
    and `printf` are still there.
    """,
    before='void name(char* to) { strncpy(to, "gfx90a", 8); }',
    after='#include <cstring>\nvoid name(char* to) { strncpy(to, "gfx90a", 8); }',
    scan=scan,
    advise=advise,
    explains=regex(
        r"undeclared|unknown type|no (?:member|type|template) named|no matching function|incomplete|implicit"
        r"|__device__ function"
    ),
    is_once_a_file=True,
    is_suspect=lambda *_: False,
)
