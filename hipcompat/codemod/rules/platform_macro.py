from collections.abc import Iterator

from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.reach import version_macros, versions_reaching
from hipcompat.codemod.rule import Advice, Evidence, Fix, Rule, Site
from hipcompat.codemod.rules import build_flags
from hipcompat.codemod.rules.guards import assuming, is_skipped, opened_by
from hipcompat.codemod.source.conditions import evaluate, parse_condition
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex
from hipcompat.settings import Version

_RENAMED = {b"__HIP_PLATFORM_HCC__": b"__HIP_PLATFORM_AMD__", b"__HIP_PLATFORM_NVCC__": b"__HIP_PLATFORM_NVIDIA__"}
_OLD = regex(b"|".join(_RENAMED))
_FROM_HIP_6 = [Version(6), Version(6, 4), Version(7), Version(99)]


def scan(project: Project, source: Source) -> Iterator[Site]:
    if b"__HIP_PLATFORM_" not in source.raw:
        return
    for old, new in _RENAMED.items():
        if kinds.is_build_file(source.path):
            yield from map(Site, _stale_flags(project, source, old, new))
        else:
            yield from (Site(offset) for offset in source.find(old) if not _is_handled(project, source, offset, new))


def _is_handled(project: Project, source: Source, offset: int, new: bytes) -> bool:
    """Whether the old name only serves old HIP here, or comes along with the new one."""
    if _is_for_old_hip(project, source, offset, new):
        return True
    directive = source.directive_at(offset)
    if not directive or new in directive.operand:
        return bool(directive)
    if branch := opened_by(source, directive):
        return _test_is_handled(source, branch, new)
    if source.macro_at(offset):
        return False
    if directive.name not in (b"define", b"undef"):
        return True  # prose, as in an #error
    # `#define OLD` under `#ifdef NEW` keeps the old name alive, for a library that still tests it.
    return _is_under_test_of(source, offset, new) or directive.name in _set_by(project, source, new)


def _is_for_old_hip(project: Project, source: Source, offset: int, new: bytes) -> bool:
    """`versions_reaching` has no answer for the NVIDIA platform, which counts here."""
    on_amd = versions_reaching(project, source, offset)
    if on_amd and on_amd[-1] < RULE.since:
        return True
    return all(is_skipped(source, offset, assuming(version_macros(version) | {new: 1})) for version in _FROM_HIP_6)


def _test_is_handled(source: Source, branch: Branch, new: bytes) -> bool:
    condition = parse_condition(branch.directive.condition)
    version_decides = all(evaluate(condition, assuming(version_macros(hip))) is not None for hip in _FROM_HIP_6)
    defines_new = any(branch.span.holds(macro.name_offset) for macro in source.macros.get(new, ()))
    guards_a_pair = branch.guards and (new in source.macros or _is_under_test_of(source, branch.directive.start, new))
    tests_new = any(new in other.directive.operand for other in branch.chain)
    return bool(version_decides or defines_new or guards_a_pair or tests_new)


def _is_under_test_of(source: Source, offset: int, name: bytes) -> bool:
    return any(name in branch.directive.operand for branch in source.branches.around(offset))


@remembered
def _set_by(_: Project, source: Source, name: bytes) -> set[bytes]:
    """Which of `#define` and `#undef` the file applies to `name`."""
    return {directive.name for directive in source.directives if directive.operand.split()[:1] == [name]}


def _stale_flags(project: Project, source: Source, old: bytes, new: bytes) -> Iterator[int]:
    """Not where the same target gets the new name too, or a version test chooses between the two."""
    modern = [statement for _, statement in build_flags.definitions_of(project, source, new)]
    receivers = {(statement.receiver, statement.under) for statement in modern}
    choosers = {arm.chain for statement in modern for arm in statement.under if arm.chain.tests_version}
    for offset, statement in build_flags.definitions_of(project, source, old):
        under = statement.under
        has_both = any((statement.receiver, under[:depth]) in receivers for depth in range(len(under) + 1))
        is_for_old_hip = any(arm.chain in choosers or all(map(arm.is_skipped_on, _FROM_HIP_6)) for arm in under)
        if not has_both and not is_for_old_hip:
            yield offset


def advise(_: Project, source: Source, offset: int, __: Evidence) -> Advice:
    old = next(name for name in _RENAMED if source.raw.startswith(name, offset))
    effect = "" if kinds.is_build_file(source.path) else "; the rename revives code that has been dead since then"
    message = f"HIP 6 stopped defining and honouring `{old.decode()}`, which is now `{_RENAMED[old].decode()}`{effect}"
    return Advice(message, Fix((Edit(offset, offset + len(old), _RENAMED[old]),)))


RULE = Rule(
    name="platform-macro",
    since=Version(6),
    summary="`__HIP_PLATFORM_HCC__` and `__HIP_PLATFORM_NVCC__`, in sources and build files",
    why="""
    HIP 6 neither defines nor honours these, so an `#if` on them silently takes the other branch. Their successors,
    `__HIP_PLATFORM_AMD__` and `__HIP_PLATFORM_NVIDIA__`, exist in 5.2 already. The rename revives code that has been
    dead since 6.0, so read that code. Definitions in CMake and Make files are renamed too. A condition or command
    that has the new name as well is left alone.
    """,
    before="#ifdef __HIP_PLATFORM_HCC__\n#define ON_AMD 1\n#endif",
    after="#ifdef __HIP_PLATFORM_AMD__\n#define ON_AMD 1\n#endif",
    scan=scan,
    advise=advise,
    in_strings=_OLD,
    reads_build_files=True,
    judges_reach=True,
)
