"""What makes the fix for one macro unsafe, anywhere in the project. All its uses are one change."""

import os
import re
from collections.abc import Iterator

from hipcompat import disk
from hipcompat.codemod.project import build_files, cuda, kinds
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.discovery import exclusion
from hipcompat.codemod.project.inclusion import has_missing_header
from hipcompat.codemod.project.project import Project, reads, remembered, uses
from hipcompat.codemod.project.targets import CPU_C, CPU_CXX
from hipcompat.codemod.rules.platform_macro import directives, flags, turned_on
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.conditions import assuming
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import Scope
from hipcompat.codemod.source.suppressions import is_suppressed
from hipcompat.hip import MODEL
from hipcompat.hip.names import CUDA_HEADER, REMOVED, RENAMED_MACROS
from hipcompat.patterns import regex

_HIP_NAME = rb"(?:hip[A-Z]\w*|HIP_[A-Z]+_\w+|atomic[A-Z]\w*|make_[a-z]+[1-4]|__[a-z]\w*[a-z\d])"
_DECLARES_HIP_NAME = regex(
    rb"""\b(?:using|struct|class|enum)\s+%(name)s\b(?!\s*[\w*&]) | \bdefine[ \t]+%(name)s\b
    | \btypedef\b[^;]*\b%(name)s\s*; | \}\s*%(name)s\s*; | \benum\b[^;]*[{,]\s*%(name)s\b
    | \w(?<!return)(?<!else)[\s*&]+%(name)s\s*(?:\([^;{]*\)[\w\s]*\{|=(?!=))"""
    % {b"name": _HIP_NAME},
    re.VERBOSE,
)
_GONE = regex(rb"hip/hcc_detail/|<hc(?:_\w+)?\.hpp>")  # and no rule can put anything in its place
_ASSERTS_LAYOUT = regex(rb"(?i:static_assert)\s*\([^;]*\bhip[A-Z]")
_CHOOSES_PLATFORM = regex(rb"(?i:nvcc|nvidia|cuda|\bsm_\d)(?!__)|__HIP_PLATFORM_(?:HCC|AMD)__")
_NEEDS_HIP = regex(rb"\b(?:__(?:host|device|global|forceinline)__|hip[A-Z]\w+)")
_PASSES_NEW_NAME = regex(rb"__HIP_PLATFORM_AMD__|hip::host")
_PREPROCESSED = kinds.OTHER_LANGUAGES | kinds.OPENCL | {".m", ".mm", ".i"}


@remembered
def _files(project: Project) -> list[Source]:
    tree, is_excluded = project.tree, exclusion(project.settings, project.tree.root)
    paths = (path for path in tree.listing.files if kinds.is_code(path) or kinds.extension(path) in _PREPROCESSED)
    own = {tree.real(path) for path in paths if not path.startswith(tree.foreign_folders) and not is_excluded(path)}
    return [project.read(path) for path in sorted(own.union(filter(kinds.is_code, project.named)))]


def _stale(project: Project, old: bytes) -> Iterator[tuple[Source, int]]:
    for source in _files(project):
        yield from ((source, offset) for offset in directives.stale(project, source, old, RENAMED_MACROS[old]))


@remembered
def of_removal(project: Project, old: bytes) -> str | None:
    """Code that is compiled with the old name taken away would still see the new one."""
    removing = [file for file in build_files.all_of(project) if flags.removes(project, file, old, RENAMED_MACROS[old])]
    removing += [file for file, at in _stale(project, old) if (line := file.directive_at(at)) and line.name == b"undef"]
    return f"{os.path.relpath(removing[0].path)} takes the old name away, and not the new one" if removing else None


def of_defining(project: Project, source: Source, offset: int, new: bytes) -> str | None:
    """A flag may clash with a source's own definition. A build without HIP may come to a test of the new name."""
    if kinds.is_build_file(source.path):
        if b"NVIDIA" in new and not build_files.passes(project, _CHOOSES_PLATFORM):
            return "no build file shows a build for NVIDIA, and HIP for AMD rejects the new name"
        own = ((file, macro) for file in _files(project) if new in file.raw for macro in file.macros.get(new, ()))
        clashing = (
            file for file, macro in own if file.body(macro) != b"1" and not file.branches.around(macro.name_offset)
        )
        return next(
            (f"{os.path.relpath(file.path)} defines the new name with another value" for file in clashing), None
        )
    if not source.directive_at(offset) or not any(builds_reaching(project, source, offset, (CPU_CXX, CPU_C))):
        return None
    for file, at in uses(project, source, new):
        branch = file.opened_by(file.directive_at(at))
        if branch and b"__HIP_PLATFORM_" not in branch.directive.operand.replace(new, b""):
            return (
                f"a build without HIP would then take the branch at {os.path.relpath(file.path)}:{file.line_number(at)}"
            )
    return None


@remembered
def of_reviving(project: Project, old: bytes) -> str | None:
    """To revive the code under some tests and not under others would mix two configurations."""
    for source, offset in _stale(project, old):
        branch = source.opened_by(source.directive_at(offset))
        place = f"{os.path.relpath(source.path)}:{source.line_number(offset)}"
        if not branch or is_suppressed(source, offset, "platform-macro"):
            continue
        if source.path not in project.named:
            return f"{place} tests it too, so name that file as well"
        if risk := _risk_in(project, source, branch, old):
            return f"the code under {place} {risk}"
    return None


def _risk_in(project: Project, source: Source, branch: Branch, old: bytes) -> str | None:
    """Dead code was never tried beside a newer HIP, nor beside what the project wrote in its place."""
    spans = [
        each.span
        for each in branch.chain
        if not source.is_skipped(each.span.start, assuming({old: 1}))
        and (each is branch or each.directive.name == b"else")
    ]
    return (
        _risk_in_text(project, source, spans)
        or _risk_in_macros(project, source, branch, old)
        or _risk_without_hip(project, source, spans, branch)
        or _risk_at_link(project, source, spans, branch, old)
    )


def _is_in(spans: list[Span], offset: int) -> bool:
    return any(span.holds(offset) for span in spans)


def _risk_in_text(project: Project, source: Source, spans: list[Span]) -> str | None:
    """In the revived code, and in the headers that only it includes."""
    targets = [(edge.target, edge.include.start) for edge in project.graph.edges(source.path) if edge.target]
    headers = project.graph.spread(target for target, at in targets if _is_in(spans, at))
    headers -= project.graph.spread(target for target, at in targets if not _is_in(spans, at))
    revived = [(source, span) for span in spans]
    revived += [(file, Span(0, len(file.raw))) for file in map(project.read, sorted(headers - {source.path}))]
    for file, span in revived:
        text = _with_includes(file, span)
        if found := _DECLARES_HIP_NAME.search(text):
            return f"declares `{re.findall(_HIP_NAME, found[0])[-1].decode()}`, which a newer HIP may have itself"
        if found := REMOVED.search(text):
            return f"uses {found[0].decode()}, which HIP 6 removed"
        if _ASSERTS_LAYOUT.search(text):
            return "asserts the layout or the value of something of HIP's, which may have changed"
        for edge in project.graph.edges(file.path):
            is_unknown = edge.is_missing and not edge.brings_hip and not CUDA_HEADER.fullmatch(edge.include.name)
            is_unknown &= kinds.may_bring_hip(edge.include.name)
            is_internal = "_detail/" in (edge.hip_header or "") and not disk.is_file(f"{MODEL}/{edge.hip_header}")
            if (is_unknown or is_internal) and span.holds(edge.include.start):
                return f"includes {edge.include.name}, which was not found and may be gone"
    return None


def _risk_in_macros(project: Project, source: Source, branch: Branch, old: bytes) -> str | None:
    """In the code that is turned on by way of the macros that the chain defines."""
    for file, span in turned_on.by_macros_of(project, source, branch, old):
        if found := _GONE.search(_with_includes(file, span)):
            return f"turns on a use of {found[0].decode()} in {os.path.basename(file.path)}, which HIP 6 removed"
        if found := _DECLARES_HIP_NAME.search(file.masked, *span):
            return f"turns on a `{re.findall(_HIP_NAME, found[0])[-1].decode()}` that a newer HIP may have itself"
    return None


def _risk_without_hip(project: Project, source: Source, spans: list[Span], branch: Branch) -> str | None:
    """A build can pass the new name to every file, also to one that never includes HIP."""
    found = next(filter(None, (_NEEDS_HIP.search(source.masked, *span) for span in spans)), None)
    if not found or not build_files.passes(project, _PASSES_NEW_NAME):
        return None
    mains = (build.main for build in builds_reaching(project, source, branch.directive.start, (CPU_CXX, CPU_C)))
    without = (main for main in mains if kinds.is_source(main.path) and not _may_have_hip(project, main))
    return next((f"uses `{found[0].decode()}`, and {os.path.basename(main.path)} has no HIP" for main in without), None)


def _may_have_hip(project: Project, main: Source) -> bool:
    return cuda.includes_hip(project, main) or reads(project, main, has_missing_header)


def _risk_at_link(project: Project, source: Source, spans: list[Span], branch: Branch, old: bytes) -> str | None:
    """A function that would be defined twice, or not at all."""
    revived_names = {scope.name for scope in _functions(source) if _is_in(spans, scope.start)}
    twice = next(
        (name for name in sorted(filter(None, revived_names)) if _is_defined_elsewhere(project, source, name, old)),
        None,
    )
    if twice:
        return f"defines `{twice.decode()}`, as another file does"
    dropped = (scope.name for scope in _functions(source) if _is_dropped(source, branch, scope, old))
    lost = next(
        (
            name
            for name in dropped
            if name and name not in revived_names and _is_called_elsewhere(project, source, name)
        ),
        None,
    )
    return f"leaves out `{lost.decode()}`, which another file calls" if lost else None


def _with_includes(file: Source, span: Span) -> bytes:
    includes = (file.text[slice(*each.spelling)] for each in file.includes if span.holds(each.start))
    return b"\n".join([file.masked[span.start : span.end], *includes])


def _functions(source: Source) -> list[Scope]:
    return [scope for scope in source.scopes.all if scope.kind == "function" and not scope.parent]


def _is_dropped(source: Source, branch: Branch, function: Scope, old: bytes) -> bool:
    is_inside = any(each.span.holds(function.start) for each in branch.chain)
    return is_inside and kinds.is_source(source.path) and source.is_skipped(function.start, assuming({old: 1}))


def _is_called_elsewhere(project: Project, source: Source, name: bytes) -> bool:
    """In every build, and with no other definition to link to."""
    others = [file for file in _files(project) if file is not source and name in file.raw]
    return not any(scope.name == name for file in others for scope in file.scopes.all) and any(
        file.scopes.function(at) and not file.branches.choices(at) for file in others for at in file.find(name)
    )


def _is_defined_elsewhere(project: Project, source: Source, name: bytes, old: bytes) -> bool:
    on_amd = assuming({old: 1, RENAMED_MACROS[old]: 1})
    others = (
        file for file in _files(project) if file is not source and kinds.is_source(file.path) and name in file.raw
    )
    return name != b"main" and any(
        scope.name == name and b"static" not in scope.head
        for file in others
        for scope in _functions(file)
        if file.branches.choices(scope.start) and not file.is_skipped(scope.start, on_amd)
    )
