import os
import re
from collections.abc import Iterator

from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.discovery import exclusion
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rule import Advice, Candidate, Evidence, Fix, NoFix, Rule
from hipcompat.codemod.rules.platform_macro import directives, flags
from hipcompat.codemod.source.conditions import assuming
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.suppressions import is_suppressed
from hipcompat.hip.names import REMOVED
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_RENAMED = {b"__HIP_PLATFORM_HCC__": b"__HIP_PLATFORM_AMD__", b"__HIP_PLATFORM_NVCC__": b"__HIP_PLATFORM_NVIDIA__"}
_HIP_NAME = rb"(?:hip[A-Z]\w*|HIP_[A-Z]+_\w+|atomic[A-Z]\w*|__[a-z]\w*[a-z\d])"
_DECLARES_HIP_NAME = regex(
    rb"(?:#[ \t]*define|\busing|\bstruct|\bclass|\benum)\s+%(name)s\b(?!\s*[\w*&])|\bdefine[ \t]+%(name)s\b"
    rb"|\btypedef\b[^;]*\b%(name)s\s*;|\}\s*%(name)s\s*;|\benum\b[^;]*[{,]\s*%(name)s\b"
    rb"|\w(?<!return)(?<!else)[\s*&]+%(name)s\s*(?:\([^;{]*\)[\w\s]*\{|=(?!=))" % {b"name": _HIP_NAME}
)


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    for old, new in _RENAMED.items() if b"__HIP_PLATFORM_" in source.raw else ():
        yield from (Candidate(source, offset) for offset in _stale(project, source, old, new))


def _stale(project: Project, source: Source, old: bytes, new: bytes) -> Iterator[int]:
    if kinds.is_build_file(source.path):
        return flags.stale(project, source, old, new)
    return (offset for offset in source.find(old) if directives.is_stale(project, source, offset, old, new))


def advise(project: Project, candidate: Candidate, _: Evidence) -> Advice:
    source, offset = candidate.source, candidate.offset
    old, new = next(pair for pair in _RENAMED.items() if source.raw.startswith(pair[0], offset))
    change = f"HIP 6 stopped defining and honouring `{old.decode()}`, which is now `{new.decode()}`"
    fix = _fix(project, source, offset, old, new)
    if isinstance(fix, NoFix):
        return Advice(change, fix)
    if doubt := _removal(project, old) or (fix.switches_code and _risk_of_reviving(project, old)):
        return Advice(f"{change}; {doubt}", fix._replace(safe=False))
    return Advice(f"{change}; the fix revives code that has been dead since then" if fix.switches_code else change, fix)


def _fix(project: Project, source: Source, offset: int, old: bytes, new: bytes) -> Fix | NoFix:
    """The old name stays, for old HIP and for whatever else still tests it."""
    if kinds.is_build_file(source.path):
        edit = flags.beside(project, source, offset, old, new)
        return Fix((edit,)) if edit else NoFix("define the new name here too")
    directive = source.directive_at(offset)
    if directive and source.opened_by(directive):
        return Fix((directives.in_test(source, directive, offset, old, new),), switches_code=old)
    if directive and directive.name in directives.DEFINING and not source.macro_at(offset):
        return Fix(directives.after_definition(source, directive, offset, old, new))
    if directive and directive.name == b"undef":
        return NoFix("HIP's own headers need the new name, so choose what this was meant to turn off")
    return NoFix("here its value is used, so give the project a macro of its own that tests for either name")


@remembered
def _users(project: Project, old: bytes) -> list[Source]:
    is_excluded = exclusion(project.settings, project.tree.root)
    paths = (path for path in project.tree.listing.files if kinds.is_code(path) and project.tree.owns(path))
    own = {
        project.tree.real(path)
        for path in paths
        if not path.startswith(project.tree.foreign_folders) and not is_excluded(path)
    }
    return [
        source
        for source in map(project.read, sorted(own | project.named))
        if old in source.raw and kinds.is_code(source.path)
    ]


@remembered
def _removal(project: Project, old: bytes) -> str | None:
    """Code that is compiled with the old name taken away would still see the new one."""
    new = _RENAMED[old]
    removing = [file for file in build_files.all_of(project) if flags.removes(project, file, old, new)]
    for source in _users(project, old):
        lines = (source.directive_at(offset) for offset in _stale(project, source, old, new))
        removing += [source] if any(line and line.name == b"undef" for line in lines) else []
    return f"{os.path.relpath(removing[0].path)} takes the old name away, and not the new one" if removing else None


@remembered
def _risk_of_reviving(project: Project, old: bytes) -> str | None:
    """The tests of one macro are one change: to revive some of them and not others would mix two configurations."""
    for source in _users(project, old):
        for offset in _stale(project, source, old, _RENAMED[old]):
            branch, place = (
                source.opened_by(source.directive_at(offset)),
                f"{os.path.relpath(source.path)}:{source.line_number(offset)}",
            )
            if not branch or is_suppressed(source, offset, RULE.name):
                continue
            if source.path not in project.named:
                return f"{place} tests it too, so name that file as well"
            revived = (
                each
                for each in branch.chain
                if not source.is_skipped(each.span.start, assuming({old: 1}))
                and source.is_skipped(each.span.start, assuming({old: 0}))
            )
            text = b"".join(source.masked[each.span.start : each.end] for each in revived)
            text += b"".join(
                source.text[slice(*include.spelling)]
                for include in source.includes
                if any(
                    each.span.holds(include.start)
                    for each in branch.chain
                    if not source.is_skipped(each.span.start, assuming({old: 1}))
                )
            )
            if found := _DECLARES_HIP_NAME.search(text):
                name = re.findall(_HIP_NAME, found[0])[-1].decode()
                return f"the code under {place} declares `{name}`, which a newer HIP may have itself"
            if found := REMOVED.search(text):
                return f"the code under {place} uses {found[0].decode()}, which HIP 6 removed"
    return None


RULE = Rule(
    name="platform-macro",
    since=Version(6),
    summary="`__HIP_PLATFORM_HCC__` and `__HIP_PLATFORM_NVCC__`, in sources and build files",
    why="""
    HIP 6 neither defines nor honours these, so an `#if` on them silently takes the other branch. Their successors,
    `__HIP_PLATFORM_AMD__` and `__HIP_PLATFORM_NVIDIA__`, exist in 5.2 already. The fix tests or defines the new name
    beside the old one, in build files too. It revives code that has been dead since 6.0, so read that code. It is
    unsafe if that code declares one of HIP's names, or if something undefines the old macro. A condition or command
    that has the new name as well is left alone.
    """,
    before="#ifdef __HIP_PLATFORM_HCC__\n#define ON_AMD 1\n#endif",
    after="#if defined(__HIP_PLATFORM_HCC__) || defined(__HIP_PLATFORM_AMD__)\n#define ON_AMD 1\n#endif",
    scan=scan,
    advise=advise,
    in_strings=regex(b"|".join(_RENAMED)),
    reads_build_files=True,
    any_platform=True,
)
