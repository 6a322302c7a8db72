import os
import re
from collections.abc import Iterator

from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.build_files import Statement
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rule import Advice, Candidate, Fix, NoFix, Rule
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.hip import changes
from hipcompat.hip.versions import Version
from hipcompat.paths import is_within
from hipcompat.patterns import regex

_PARTS = rb"(?:hip|hsa|rccl|miopen|(?:hip|roc)(?:blas|cub|fft|prim|rand|solver|sparse|thrust|tracer))"
_ROOT_VARIABLES = rb"(?i:rocm(?:_?(?:path|root|home|dir|install_dir|prefix))?)"
_ROOT = rb"/opt/rocm(?:-\$[({]?\w+[)}]?|-[\d.]+)?|(?:\$(?:ENV)?[({]?|\{)(?:%s)(?::-/opt/rocm)?[)}]?"
_GETS_ROOT = regex(rb"""(\w+)[ \t?:="']+/opt/rocm/?["')\s]""")
_SEARCHES_ROOT = regex(rb'CMAKE_PREFIX_PATH\b[^)\n]*(?:/opt/rocm|\$\{(?i:rocm)\w*\})/?[\s";)]')
_JOINED = regex(rb"""(?i:rocm\w*)["')]*\s*(?:[,/]\s*["']|\+\s*["']/)(%s)["'/]""" % _PARTS)
_ONLY_MENTIONS = regex(
    rb"(?i)\s*(?:(?:message|if|elseif|string|\w*check\w*|list\s*\(\s*(?:REMOVE\w*|FILTER|FIND))\b"
    rb"|@?echo\b|ifn?eq\b|elif\b|print\b|\[ )"
    rb"|.*\$\((?:info|warning|error|findstring|filter|filter-out)\s"
)
_EXISTS = regex(rb"""(?:(?:\[|\btest)\s+(?:!\s+)?-[edfrx]\s+|(?:exists|isdir|isfile)\(f?)["']?([^\s"']+)""")
_READ_ELSEWHERE = regex(rb"\A(?:CMAKE_|ENV\b|\w*(?i:_DIR|_ROOT|PATH|FLAGS|OPTIONS|EXECUTABLE))|CACHE|PARENT_SCOPE")
_CHECKS_TARGETS = regex(rb"rocm_check_target_ids\s*\(\s*(\w+)")
_CHOOSES_GPUS = regex(rb"(?:AMD)?GPU_TARGETS|CMAKE_HIP_ARCHITECTURES")
_IS_PACKAGE = regex(r"(?i)(?:/find\w+|config)\.cmake(?:\.in)?$")
_OLD_STANDARD = regex(
    rb"(?:-std=|cpp_std=)(?:c|gnu)\+\+(?:11|14|1y|0x)\b|(?:CMAKE_)?(CXX|HIP)_STANDARD[\s=\"]+(?:11|14)\b"
)
# NVIDIA's compiler, and the build of a dependency.
_FOR_OTHERS = regex(rb"(?i:nvcc|cuda)|\b(?:CMAKE_ARGS|CONFIGURE_COMMAND|BUILD_COMMAND|cxxflags=)")
_NEW_STANDARD = regex(rb"\+\+(?:1[7z]|2\w)\b|cxx_std_(?:17|2\d)|hip_std_(?:17|2\d)")
_REQUIRES_17 = regex(rb"AX_CXX_COMPILE_STDCXX[_(\[ ]+(?:17|2\d)(?!.*optional)")
_NEEDS_17 = regex(r"(rocprim|hipcub|thrust)/.*|((?:roc|hip)rand)/.*(?:_kernel\.h|\.hpp)")
_LINKS_RUNTIME = regex(
    rb"amdhip64|hip::(?:host|device)|\bhipcc\b|\$[({]HIPCC[)}]|hip_add_executable"
    rb"|(?:project|enable_language)\s*\([^)]*\bHIP\b"
)
_CALLS_RTC = regex(rb"\bhiprtc(?:CreateProgram|LinkCreate|Version)\b")
_LINKS_RTC = regex(rb"(?i)-lhiprtc|libhiprtc|hiprtc::|[\s\"';(]hiprtc[\s\"';)]|hiprtc_lib")


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    if not kinds.is_build_file(source.path):
        return
    found = [*_paths(project, source), *_words(project, source), *_standards(project, source), *_rtc(project, source)]
    for statement, offset, since, advice in found:
        if statement.takes_effect_from(since):
            yield Candidate(source, statement.start + offset, since=since, advice=advice)


_Found = Iterator[tuple[Statement, int, Version, Advice]]


def _matches(
    project: Project, source: Source, pattern: re.Pattern[bytes]
) -> Iterator[tuple[Statement, re.Match[bytes]]]:
    """In what takes effect, and is not under a test that only the author understands."""
    for statement in build_files.statements(project, source) if pattern.search(source.raw) else ():
        tests = b" ".join(line for arm in statement.under for line in arm.chain.lines)
        is_guarded = re.search(rb"EXISTS|IS_DIRECTORY|wildcard", tests) or (
            not build_files.is_cmake(source) and any(arm.chain.tests_version for arm in statement.under)
        )
        if not is_guarded and not _ONLY_MENTIONS.match(statement.text):
            yield from ((statement, found) for found in pattern.finditer(statement.text))


def _paths(project: Project, source: Source) -> _Found:
    if b"rocm" not in source.raw.lower():
        return
    roots = _ROOT % b"|".join([_ROOT_VARIABLES, *(name for name in _GETS_ROOT.findall(source.raw) if _is_root(name))])
    old_path = re.compile(rb"(?P<root>%s)(?P<part>/%s)(?P<rest>/[\w./+-]*)?(?![\w.-])" % (roots, _PARTS))
    for statement, found in _matches(project, source, old_path):
        root, rest = found["root"], (found["rest"] or b"").rstrip(b"/")
        successor = b"/lib/cmake/hip" if rest == b"/cmake" else rest
        if _is_elsewhere(source, root) or re.search(rb"/rocm-[1-5]\.", root):  # that very release has the folder
            continue
        if b"$(wildcard" in statement.text and _has_fallback(project, source, statement):
            continue
        if _is_tested_for(source, found[0]) or _is_never_read(project, source, statement):
            continue
        # One of several places to look does no harm.
        if re.search(
            rb"%s(?:%s)?/?(?![\w/.-])" % (re.escape(root), re.escape(successor)), statement.text
        ) or _is_tried_again(project, source, statement):
            continue
        if re.match(rb"find_package\b", statement.text) and build_files.passes(project, _SEARCHES_ROOT):
            continue
        is_plain = re.match(rb"/(?:include|lib|bin)\b", successor) and b".." not in rest
        is_prefix = not rest and re.search(rb"PREFIX_PATH|PATHS|HINTS", statement.text)
        start = statement.start + found.start("part")
        edit = Edit(start, start + len(found["part"] + rest), successor)
        fix = (
            Fix((edit,), safe=bool(is_plain or is_prefix))
            if is_plain or not rest
            else NoFix("look under ROCm's own `include`, `lib` or `bin`")
        )
        yield (
            statement,
            found.start(),
            Version(6),
            Advice(f"from HIP 6 ROCm has no folder `{found['part'][1:].decode()}`", fix),
        )
    for statement, found in _matches(project, source, _JOINED) if kinds.is_like_python(source.path) else ():
        change = f"from HIP 6 ROCm has no folder `{found[1].decode()}`"
        yield statement, found.start(), Version(6), Advice(change, NoFix("leave it out of the path"))


def _is_tested_for(source: Source, path: bytes) -> bool:
    """By the shell's `[ -d` or Python's `exists`, for itself or for a folder above it."""
    tested = (found[1].rstrip(b"/") for found in _EXISTS.finditer(source.text))
    return any(path.startswith(each) and re.search(rb"/%s\b" % _PARTS, each) for each in tested)


def _is_never_read(project: Project, source: Source, statement: Statement) -> bool:
    """CMake itself, the packages that it finds and a module's users read variables too."""
    name = statement.variable if build_files.is_cmake(source) else None
    if not name or _READ_ELSEWHERE.search(name + b" " + statement.text) or _IS_PACKAGE.search(source.path):
        return False
    templates = (project.read(path) for path in project.tree.listing.files if path.endswith(".in"))
    return sum(file.raw.count(name) for file in {*build_files.all_of(project), *templates}) == 1


def _has_fallback(project: Project, source: Source, assignment: Statement) -> bool:
    """Whether Make sets the variable to ROCm's own folder where the old one turns out to be absent."""
    name = assignment.variable or b""
    is_empty = re.compile(rb"ifeq\s*\(\s*,?\s*\$[({]%s[)}]\s*,?\s*\)" % name)
    others = (each for each in build_files.statements(project, source) if each.variable == name)
    return any(
        b"rocm" in each.text.lower() and any(is_empty.match(arm.chain.lines[0]) for arm in each.under)
        for each in others
    )


def _is_tried_again(project: Project, source: Source, search: Statement) -> bool:
    """CMake's `find_path` and its kin search again for a variable that an earlier call did not find."""
    others = (each for each in build_files.statements(project, source) if each is not search)
    return bool(re.match(rb"find_(?:path|file|library|program)", search.text)) and any(
        _first_word(each) == _first_word(search)
        and re.search(rb"(?i:rocm)\w*[)}]?(?:/include|/lib|/bin|[\s\"])", each.text)
        for each in others
    )


def _first_word(command: Statement) -> list[bytes]:
    return command.text.partition(b"(")[2].split()[:1]


def _is_elsewhere(source: Source, root: bytes) -> bool:
    """Whether the file sets the variable to a folder that is not AMD's, and so has a layout of its own."""
    name = re.match(rb"\$?[({]?(\w+)", root)
    values = re.findall(rb"(?<![\w{(])%s[ \t?:=\"']+(/\S*)" % name[1], source.raw) if name else []
    return bool(values) and not any(value.startswith(b"/opt/rocm") for value in values)


def _is_root(variable: bytes) -> bool:
    """A search path may hold other folders too."""
    return variable not in (b"PATH", b"PATHS", b"HINTS", b"CMAKE_PREFIX_PATH")


def _words(project: Project, source: Source) -> _Found:
    for row in (row for row in changes.of_kind("build") if row.word in source.raw):
        own_modules = map(project.read, project.tree.by_name.get("FindHIP.cmake", ()))
        if row.word.isupper() and any(row.word in module.raw for module in own_modules):
            continue  # the project's own copy still has it
        word = re.compile(rb"(?<![\w/])%s\b|(?<=bin/)%s" % ((re.escape(row.word),) * 2))
        advice = Advice(f"`{row.name}` is gone from HIP {row.since}", NoFix(row.note))
        for statement, found in _matches(project, source, word):
            is_asked_for = any(row.word.lower() in arm.chain.lines[arm.number].lower() for arm in statement.under)
            if not is_asked_for and not (row.word.startswith(b"gfx") and _is_filtered(project, source, statement)):
                yield statement, found.start(), row.since, advice


@remembered
def _is_filtered(project: Project, source: Source, assignment: Statement) -> bool:
    """Whether a list of GPUs only ever goes through `rocm_check_target_ids`, which drops those the compiler lacks."""
    if not build_files.is_cmake(source) or not (name := assignment.variable):
        return False
    reading = re.compile(rb"(?is)\{%(name)s\}|\A(?:foreach|list)\b.*\b%(name)s\b" % {b"name": name})
    later = (each for each in build_files.statements(project, source) if each.start > assignment.start)
    readers = [each for each in later if reading.search(each.text)]
    for reader in readers:
        if (check := _CHECKS_TARGETS.match(reader.text)) and check[1] == name:
            return set(reader.under) <= set(assignment.under)
        if not _ONLY_MENTIONS.match(reader.text) and not _is_filtered(project, source, reader):
            return False
    others = (file for file in build_files.all_of(project) if file is not source)
    return bool(readers) and not _CHOOSES_GPUS.fullmatch(name) and not any(name in file.raw for file in others)


def _standards(project: Project, source: Source) -> _Found:
    finds_other_tool = re.search(r"/Find(?!HIP)\w+\.cmake$", source.path)
    is_other_script = source.path.endswith(".sh") and not re.search(rb"(?i)hip|rocm", source.raw)
    is_moot = finds_other_tool or is_other_script or _REQUIRES_17.search(source.raw)
    for statement, found in () if is_moot else _matches(project, source, _OLD_STANDARD):
        if _FOR_OTHERS.search(statement.text) or _NEW_STANDARD.search(statement.text):
            continue
        named = {os.fsdecode(name) for name in re.findall(rb"[\w-]+\.(?:hip|cu|cpp|cc)\b", statement.text)}
        for user, library in _library_users(project, _folder_served(project, source), b"hipcc" in source.raw):
            # CMake gives a .hip file the standard for HIP, and any other that for C++.
            is_other = found[1] == b"CXX" and user.path.endswith(".hip") and b"HIP_STANDARD" in source.raw
            if not is_other and (not named or os.path.basename(user.path) in named or not kinds.is_source(user.path)):
                change = f"from HIP 7 {library} needs C++17, and {os.path.basename(user.path)} includes it"
                yield statement, found.start(), Version(7), Advice(change, NoFix("raise the standard to 17"))
                break


def _folder_served(project: Project, source: Source) -> str:
    """A module or a script in a folder with no code is about the code above it."""
    folder = os.path.dirname(source.path)
    is_helper = source.path.endswith((".cmake", ".mk", ".sh"))
    while is_helper and folder != project.tree.root and is_within(folder, project.tree.root):
        if next(_code_in(project, folder), None):
            break
        folder = os.path.dirname(folder)
    return folder


@remembered
def _library_users(project: Project, folder: str, is_for_hip: bool) -> list[tuple[Source, str]]:
    """The headers from other folders count where the build is surely HIP's, as they may have other back ends."""
    own = list(_code_in(project, folder))
    included = project.graph.spread(file.path for file in own) if is_for_hip else ()
    return [
        (file, found[1] or found[2])
        for file in dict.fromkeys([*own, *map(project.read, sorted(included))])
        for edge in project.graph.edges(file.path)
        if not edge.target and (found := _NEEDS_17.fullmatch(edge.include.name)) and file.is_live(edge.include)
        if any(builds_reaching(project, file, edge.include.start))
    ]


def _code_in(project: Project, folder: str) -> Iterator[Source]:
    return (
        project.read(path)
        for path in project.tree.listing.files
        if path.startswith(folder + "/") and kinds.is_code(path)
    )


def _rtc(project: Project, source: Source) -> _Found:
    """Told at the build file that is nearest to the code which calls hipRTC."""
    links = next(_matches(project, source, _LINKS_RUNTIME), None)
    for user in _code_in(project, os.path.dirname(source.path)) if links else ():
        if b"hiprtc" not in user.raw or b"dlopen" in user.raw or not _CALLS_RTC.search(user.masked):
            continue
        above = [each for each in build_files.all_of(project) if user.path.startswith(os.path.dirname(each.path) + "/")]
        linking = [each for each in above if _LINKS_RUNTIME.search(each.raw)]
        modules = [each for each in build_files.all_of(project) if each.path.endswith((".cmake", ".mk"))]
        texts = (
            line.text
            for each in {*above, *modules}
            if b"rtc" in each.raw.lower()
            for line in build_files.statements(project, each)
        )
        is_nearest = all(each.path.count("/") <= source.path.count("/") for each in linking)
        if links and is_nearest and not any(map(_LINKS_RTC.search, texts)):
            change = f"from HIP 7 hipRTC is in a library of its own, and {os.path.basename(user.path)} calls it"
            yield links[0], links[1].start(), Version(7), Advice(change, NoFix("link `-lhiprtc`, or `hiprtc::hiprtc`"))
            return


RULE = Rule(
    name="build-file",
    since=Version(6),
    summary="old ROCm paths, dropped targets, hipRTC's library and the C++ standard",
    why="""
    From 6.0 there is no `/opt/rocm/hip` or `/opt/rocm/rocblas`: all is under `/opt/rocm/include`, `lib` and `bin`.
    From 7.0 gfx940 and gfx941 are gone, hipRTC has to be linked by name, and rocPRIM, hipCUB, rocThrust and rocRAND
    need C++17. CMake, Make, Autotools, Meson, Bazel, `setup.py` and shell files are read.
    """,
    before="include_directories(/opt/rocm/hip/include)",
    after="include_directories(/opt/rocm/include)",
    scan=scan,
    reads_build_files=True,
)
