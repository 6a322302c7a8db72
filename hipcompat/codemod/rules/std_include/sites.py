"""The uses of a standard name that some build has only through HIP's headers."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from hipcompat.codemod.project import build_files, cuda, kinds
from hipcompat.codemod.project.builds import Build, builds_of, builds_reaching, can_include, files_of
from hipcompat.codemod.project.declarations import declarations, is_in_sight
from hipcompat.codemod.project.discovery import exclusion
from hipcompat.codemod.project.expansion import expansions, pasted_names, spellings
from hipcompat.codemod.project.project import Project, compiled_with, definitions, reads, remembered
from hipcompat.codemod.project.reach import is_compiled_from
from hipcompat.codemod.project.sides import is_in_device_function, is_in_host_function
from hipcompat.codemod.project.targets import HIP, HOST_C, HOST_CXX
from hipcompat.codemod.rule import Candidate
from hipcompat.codemod.rules.std_include import included
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.expressions import is_member_or_qualified, may_be_declared
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.frontend.facts import Fact
from hipcompat.hip.lost_names import LOST
from hipcompat.hip.names import ROCM_LIBRARY_HEADER
from hipcompat.hip.versions import HIP_7
from hipcompat.patterns import regex

GROUP_OF = {name: group for group in LOST for name in group.names}
GROUP_OF[b"struct tm"] = GROUP_OF[b"mktime"]
_NAMES_BY_WORD = {
    word: [name for name in (word, b"std::" + word) if name in GROUP_OF]
    for word in (name.removeprefix(b"std::") for name in GROUP_OF)
}
_NAMESPACES = frozenset([b"chrono", b"this_thread"])
_ON_THE_DEVICE_TOO = frozenset([b"memcpy", b"memset"])
_NAMES_NAMESPACE = regex(rb"\bnamespace\s+(?:\w+\s*=\s*)?\Z")
_DURATION = regex(rb"\b\d[\d']*(?:[mnu]?s|min|h)\b")
_CXX = regex(rb"::|\b(?:template\s*<|namespace\s+\w*\s*\{|class\s+\w+\s*[{:;]|constexpr|__global__|__device__)")
_CXX20 = regex(rb"\+\+2[0-9a-c]\b|_STANDARD\s+2\d\b|cxx_std_2\d")
_CALENDAR_TIME = regex(rb"\bstruct tm\s+\w+\s*[=;{]")
_QUALIFIES_PARAMETER = regex(rb"define[ \t]+\w+\((\w+)\).*?(std::)\1\b")
_CALLED = regex(rb"(?<![\w.>:])(\w+)\s*\(")
_NAME = regex(rb"(\w+\s*::\s*)?(\w+)")
# Builds generate export and version headers, which hold macros alone. The rest are C interfaces, known to need none.
_DECLARES_NOTHING = regex(
    r"hip/.*|(?:vulkan|GL|GLFW)/.*\.h|(?:.*[-_/])?(?:export|version)\.h(?:pp)?"
    r"|(?:alloca|cpuid|err|error|execinfo|fnmatch|glob|grp|pwd|regex|spawn|syslog|termios|ucontext|utime)\.h"
    r"|(?i:afx\w*|conio|crtdbg|direct|io|process|tchar)\.h|(?:android|mach)/.*"  # which no build for Linux reads
)


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    for offset, name in _unspelled(project, source).items():
        if is_compiled_from(project, source, offset, HIP_7) and (build := _losing_build(project, source, offset, name)):
            yield Candidate(source, offset, build=build)
    for word in source.words_among(_NAMES_BY_WORD.keys()):
        for name in _NAMES_BY_WORD[word]:
            if GROUP_OF[name].is_only_for_c and not looks_like_c(source):
                continue
            if GROUP_OF[name].is_from_cxx20 and not build_files.passes(project, _CXX20):
                continue
            served_until = 0
            for candidate in _uses(project, source, name):
                if candidate.offset >= served_until:
                    yield candidate
                    served_until = served_until if candidate.proofs else reach_of_include(source, candidate.offset)
                if served_until == len(source.raw):
                    break


def looks_like_c(source: Source) -> bool:
    is_plain = kinds.extension(source.path) == ".h" and (b"__cplusplus" in source.raw or not has_cxx(source))
    return is_plain or source.path.endswith(".c")


def has_cxx(source: Source) -> bool:
    return bool(_CXX.search(source.masked))


def name_at(project: Project, source: Source, offset: int) -> bytes:
    """The lost name that a site is about."""
    if unspelled := _unspelled(project, source).get(offset):
        return unspelled
    found = _NAME.match(source.masked, offset)
    assert found
    qualifier = (found[1] or b"").rstrip(b": ")
    word = qualifier if qualifier in _NAMES_BY_WORD else found[2]  # chrono::seconds
    return word if word in GROUP_OF and (not qualifier or word != found[2]) else b"std::" + word


@remembered
def _unspelled(project: Project, source: Source) -> dict[int, bytes]:
    """Where a macro pastes a lost name together, or a literal such as `250ms` or a variable's type needs one."""
    found = {
        offset: name
        for offset, name in pasted_names(project, source, GROUP_OF)
        if name not in _ON_THE_DEVICE_TOO
        and not any(_may_declare(project, file, name, True) for file in compiled_with(project, source))
    }
    found |= {offset: name for offset, name in _put_after_std(project, source) if name in GROUP_OF}
    found |= _from_excluded_macros(project, source)
    literal = _DURATION.search(source.masked) if b"std::literals" in source.raw else None
    found |= {literal.start(): b"std::chrono_literals"} if literal else {}
    variable = _CALENDAR_TIME.search(source.masked) if b"struct tm" in source.raw else None
    return found | ({variable.start(): b"struct tm"} if variable else {})


def _from_excluded_macros(project: Project, source: Source) -> dict[int, bytes]:
    """Such a header is never checked, so its users have to supply what its macros need."""
    homes = map(project.read, sorted(project.graph.closure(source.path) - project.named))
    needs = {macro: name for home in homes for macro, name in _needed_by_macros(project, home).items()}
    return {
        offset: needs[macro]
        for macro in (source.words_among(needs.keys()) if needs else ())
        for offset in islice(filter(source.code_at, source.find(macro)), 1)
        if not any(_may_declare(project, file, needs[macro], False) for file in project.graph.sources(source.path))
    }


@remembered
def _needed_by_macros(project: Project, header: Source) -> dict[bytes, bytes]:
    """If it is excluded: a lost function that each macro calls."""
    if not _exclusion(project)(header.path):
        return {}
    macros = (
        each for named in header.macros.values() for each in named if not header.branches.choices(each.name_offset)
    )
    calls = ((each, name) for each in macros for name in _CALLED.findall(header.body(each)))
    return {each.name: name for each, name in calls if name in GROUP_OF and name not in _ON_THE_DEVICE_TOO}


@remembered
def _exclusion(project: Project) -> Callable[[str], bool]:
    return exclusion(project.settings, project.tree.root)


def _put_after_std(project: Project, source: Source) -> Iterator[tuple[int, bytes]]:
    """As by `#define STD(name) std::name`."""
    for found in _QUALIFIES_PARAMETER.finditer(source.raw):
        if source.macro_at(offset := found.start(2)):
            yield from ((offset, b"std::" + word) for word in spellings(project, source, offset, found[1]))


def reach_of_include(source: Source, offset: int) -> int:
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
        if not (build := _losing_build(project, source, offset, name)):
            if not source.branches.choices(offset):
                return  # then nor does any later use lose it
        elif start == offset and _may_be_the_projects(project, build, word, _sees_members(source, offset)):
            if not _is_variable(project, source, offset, word):
                yield Candidate(source, offset, frozenset([Fact.BREAKS]), build=build)
        elif start == offset and build.target == HIP and word in _ON_THE_DEVICE_TOO:
            if is_in_host_function(project, source, offset):
                yield Candidate(source, offset, build=build)
            elif not is_in_device_function(source, offset):
                yield Candidate(source, offset, frozenset([Fact.BREAKS]), build=build)
        else:
            yield Candidate(source, start, build=build)


def _is_variable(project: Project, source: Source, offset: int, word: bytes) -> bool:
    """Whether the function has a local variable or a parameter of that name here, as in `double ratio = a / b`."""
    function = None if source.directive_at(offset) else source.scopes.function(offset)
    return function is not None and any(
        function.head_start < at < offset
        and not source.directive_at(at)
        and source.code.after(at + len(word)).text != b"("
        and not source.code.before(at).text.isupper()
        and b"struct" not in words
        and set(source.branches.choices(at)) <= set(source.branches.choices(offset))
        and is_in_sight(source, at, source, offset)
        for at, words in declarations(project, source, word)
    )


def _start_of_use(project: Project, source: Source, offset: int, name: bytes) -> int | None:
    """Where `name` starts, if the word at `offset` can be it."""
    code, word = source.code_at(offset), name.removeprefix(b"std::")
    macro = source.macro_at(offset)
    if name.isupper() and source.opened_by(source.directive_at(offset)):
        return None if name in source.macros else offset  # the #if would silently take its other branch
    if not code or (macro and word in (macro.parameters or ())):
        return None
    if is_member_or_qualified(code, offset):
        joint = code.before(offset)
        qualifier = code.before(joint.start)
        is_in_std = joint.text == b"::" and (
            not is_member_or_qualified(code, qualifier.start)
            if qualifier.text == b"std"
            else qualifier.text in _names_of_std(project, source)
        )
        return qualifier.start if is_in_std and word != name else None
    if (
        word in _NAMESPACES
        and code.after(offset + len(word)).text != b"::"
        and not _NAMES_NAMESPACE.search(code.text, offset - 80, offset)
    ):
        return None
    if word != name:
        return offset if word not in GROUP_OF and reads(project, source, _uses_std) else None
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


def _sees_members(source: Source, offset: int) -> bool:
    """False only in a plain function that is no class's."""
    function = None if source.directive_at(offset) else source.scopes.function(offset)
    is_free = function and function.name and not function.name.isupper() and b"::" not in outline(function.head)
    return not is_free or any(scope.kind == "class" for scope in source.scopes.around(offset))


def _may_be_the_projects(project: Project, build: Build, word: bytes, with_members: bool) -> bool:
    return any(_may_declare(project, other, word, with_members) for other in project.graph.sources(build.main.path))


@remembered
def _may_declare(_: Project, source: Source, word: bytes, with_members: bool) -> bool:
    places = (at for at in source.find(word) if (code := source.code_at(at)) and may_be_declared(code, at))
    return word in source.raw and (
        word in source.macros or any(with_members or not _is_member(source, at) for at in places)
    )


def _is_member(source: Source, offset: int) -> bool:
    in_class = any(scope.kind == "class" and b"enum" not in scope.head for scope in source.scopes.around(offset)[-1:])
    return in_class and b"friend" not in source.scopes.lead(offset)


def _losing_build(project: Project, source: Source, offset: int, name: bytes) -> Build | None:
    """The surest: one with no header that was not found, and no macro of the project's by that name."""
    group = GROUP_OF[name]
    targets = (HOST_C, HOST_CXX, HIP) if source.path.endswith((".c", ".h")) else (HOST_CXX, HIP)
    if not any(group.providers.isdisjoint(included.in_file(project, source, offset, each)) for each in targets):
        return None
    choices, in_doubt = source.branches.choices(offset), None
    for build in _builds(project, source, choices[-1] if choices else None):
        is_in_language = group.was_in_c if build.target == HOST_C else not group.is_only_for_c
        is_exposed = is_in_language and not (group.kept_in_hip and build.target == HIP)
        if is_exposed and group.providers.isdisjoint(included.in_file(project, source, offset, build.target)):
            for names in _included_at_uses(project, build, source, offset):
                has_library = "hip/hip_runtime_api.h" in group.carriers and any(
                    map(ROCM_LIBRARY_HEADER.fullmatch, names)
                )
                if (has_library or not group.carriers.isdisjoint(names)) and group.providers.isdisjoint(names):
                    if not unknown_among(names) and not definitions(project, build.main, name):
                        return build
                    in_doubt = in_doubt or build
    return in_doubt


def _included_at_uses(project: Project, build: Build, source: Source, offset: int) -> Iterator[frozenset[str]]:
    """Where a header leaves HIP to its includers, or can include nothing, its macros have their users' headers."""
    own, macro = included.in_build(project, build, source, offset), source.macro_at(offset)
    is_closed = macro and not can_include(project, source, offset)
    if not macro or (cuda.includes_hip(project, source) and not is_closed):
        return iter([own])
    files = files_of(project, build.main, build.flags)
    places = [(user, at) for user, at in expansions(project, source, macro.name) if user.path in files]
    firsts = {(user, *user.branches.choices(at)[-1:]): (user, at) for user, at in reversed(places)}
    is_served_by_users = is_closed and expansions(project, source, macro.name)
    places = [*firsts.values()] or ([] if is_served_by_users else [(source, offset)])
    return (own | included.in_build(project, build, *place) for place in places)


def unknown_among(names: frozenset[str]) -> list[str]:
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
