"""What a run could not look at, beside what the analysis meets on its way."""

import os
import re
from collections.abc import Iterator

from hipcompat.codemod.project import aliases, build_flags, cuda, inclusion, kinds
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.compilation import flags_of, graph_for
from hipcompat.codemod.project.declarations import declarations, seeing
from hipcompat.codemod.project.project import Project, code_files, reads
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.file import Source
from hipcompat.hip.names import CUDA_HEADER, RENAMED_MACROS, VECTOR_NAMES
from hipcompat.paths import is_within
from hipcompat.patterns import regex

_UNCONVERTED = (
    "these files include CUDA's headers, and nothing shows that a build turns them into HIP;"
    " list them under `hipified` or `nvidia-only` in the settings"
)
_SUBSTITUTED = "the build writes a vector type or warpSize into these templates; pass the folder of the result with -I"
_IMPORTED = "these files get a vector type from a C++ module, which cannot be followed; check its uses by eye"
_IMPORT = regex(rb"\n[ \t]*+(?:export +import|import|module) +([\w.]+)[\w:]*;")
_UNSEEN = "these files call HIP, and no include was seen to bring it; pass the build with -p"
_CALLS_HIP = regex(rb"(hip(?<!\whip)[A-Z]\w+)\(")
_UNREAD = "these files name {}, which HIP 6 removed, and are of a kind that is not read; port them by hand"
_IN_A_BUILD_FILE = "these build files hold code that reads {}, which HIP 6 removed; port it by hand"
_KERNELS = "these files hold kernels with vectors or warpSize, and are of a kind that is not read; check them by eye"
_GENERATED = (
    "these files write code that can give the project's templates a vector; check that code along with the rest"
)
_WRITTEN_INCLUDE = regex(rb"""#include *\\?["<](?:[\w.${}-]*/)*([\w.-]+)""")
# Each with its successor, and a word that shows whose it is.
_FIELDS = [(b".gcnArch", b".gcnArchName", b""), (b".memoryType", b".type", b"hipPointerAttribute")]
_MACROS = [(old, new, b"") for old, new in RENAMED_MACROS.items()]
_COMPUTED = "these files include a header that a macro names, which may have been missed; pass the build with -p"


def of_project(project: Project) -> Iterator[tuple[str, str]]:
    """Each reason, with a file that it holds for."""
    yield from ((_UNCONVERTED, file.path) for file in cuda.unconverted(project))
    yield from _in_unread_files(project)
    for source in map(project.read, filter(kinds.is_build_file, project.named)):
        yield from ((_IN_A_BUILD_FILE.format(name), source.path) for name in _removed_in(source.raw, _FIELDS))
        if _writes_instances(project, source.raw):
            yield _GENERATED, source.path
    for source in map(project.read, filter(kinds.is_code, project.named)):
        if source.has_computed_include and any(builds_reaching(project, source, 0)):
            yield _COMPUTED, source.path
        if kinds.is_template(source.path) and _is_given_vector(project, source):
            yield _SUBSTITUTED, source.path
        if _imports_vector(project, source):
            yield _IMPORTED, source.path
        if _gets_hip_unseen(project, source):
            yield _UNSEEN, source.path
        for edge in graph_for(project, source).edges(source.path):
            name = edge.include.name
            if edge.target and edge.target not in project.named and source.is_live(edge.include):
                project.read(edge.target)
                if reason := project.tree.unreadable.get(edge.target):
                    yield f"{name} {reason}", source.path
            if edge.is_missing and kinds.may_bring_hip(name) and source.is_live(edge.include):
                is_converted = CUDA_HEADER.fullmatch(name)
                if not is_converted and any(builds_reaching(project, source, edge.include.start)):
                    yield kinds.why_missing(name), source.path


def _in_unread_files(project: Project) -> Iterator[tuple[str, str]]:
    tree = project.tree
    for path in tree.listing.files if tree.named_folders else ():
        if (not kinds.is_unread(path) and not path.endswith(".py")) or path.startswith(tree.foreign_folders):
            continue
        text = project.read(path).raw if any(is_within(path, folder) for folder in tree.named_folders) else b""
        if path not in project.named:
            removed = _removed_in(text, _MACROS + _FIELDS if kinds.is_unread(path) else _MACROS)
            yield from ((_UNREAD.format(name), path) for name in removed)
        if _writes_instances(project, text):
            yield _GENERATED, path
        if b"__global__" in text and (b"warpSize" in text or not VECTOR_NAMES.isdisjoint(lexing.words(text))):
            yield _KERNELS, path


def _writes_instances(project: Project, script: bytes) -> bool:
    """Whether it names a vector, and writes an include of a header with templates."""
    names = (os.fsdecode(name) for name in _WRITTEN_INCLUDE.findall(script))
    headers = (project.read(path) for name in names for path in project.tree.by_name.get(name, ()))
    return any(each.has(b"template") for each in headers) and not VECTOR_NAMES.isdisjoint(lexing.words(script))


def _removed_in(text: bytes, names: list[tuple[bytes, bytes, bytes]]) -> list[str]:
    return [old.decode().lstrip(".") for old, new, sign in names if old in text and new not in text and sign in text]


def _imports_vector(project: Project, source: Source) -> bool:
    """Whether it uses a module's name for a vector. A module's implementation imports its interface."""
    has_line = (b"import" in source.raw or b"module" in source.raw) and _IMPORT.search(b"\n" + source.raw)
    for module in _IMPORT.findall(b"\n" + source.masked) if has_line else ():
        interfaces = (file for file in code_files(project) if b"export module " + module in file.raw)
        if any(source.has(name) for file in interfaces for name in aliases.vector_names(project, file)):
            return True
    return False


def _is_given_vector(project: Project, template: Source) -> bool:
    gaps = set(re.findall(rb"\w*+(?:@\w++@\w*+|\$\{\w++\}\w*+)+", template.masked))
    values = {value for gap in gaps for value in build_flags.with_values(project, template, gap)}
    return b"warpSize" in values or not VECTOR_NAMES.isdisjoint(values)


def _gets_hip_unseen(project: Project, source: Source) -> bool:
    """As through an `-include` in a kind of build file that is not read."""
    if not kinds.is_source(source.path) or kinds.extension(source.path) in kinds.GPU_ONLY:
        return False
    if not _CALLS_HIP.search(source.raw) or cuda.includes_hip(project, source):
        return False
    calls = [found for found in _CALLS_HIP.finditer(source.code.text) if not source.branches.choices(found.start())]
    return (
        any(
            source.scopes.function(found.start())
            and seeing(project, source, found[1]) == [source]
            and not declarations(project, source, found[1])
            for found in calls
        )
        and not reads(project, source, inclusion.has_missing_header)
        and not any(flags.forced_includes for flags in flags_of(project, source))
        and not project.graph.direct_includers(source.path)
    )
