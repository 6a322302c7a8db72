import re
from collections.abc import Iterator
from operator import eq, ge, gt, le, lt

from hipcompat.project import kinds
from hipcompat.project.project import Project, remembered
from hipcompat.project.reach import version_macros
from hipcompat.rules import build_flags
from hipcompat.rules.build_flags import Statement
from hipcompat.rules.guards import assuming, is_skipped, opened_by
from hipcompat.settings import Version
from hipcompat.sites import Advice, Evidence, Fix, Rule, Site
from hipcompat.text.conditions import evaluate, parse_condition
from hipcompat.text.edits import Edit
from hipcompat.text.source import Source

_RENAMED = {b"__HIP_PLATFORM_HCC__": b"__HIP_PLATFORM_AMD__", b"__HIP_PLATFORM_NVCC__": b"__HIP_PLATFORM_NVIDIA__"}
_OLD = re.compile(b"|".join(_RENAMED))
_VERSION_VARIABLE = rb"(?i:hip|rocm)\w*?(?i:version|major)\w*"
_COMPARISON = re.compile(
    rb'["${]*%s["}]*\s+(?:VERSION_)?(LESS|GREATER|EQUAL)(_EQUAL)?\s+"?(\d{1,2})(?:\.(\d+))?[\d.]*\b"?'
    % _VERSION_VARIABLE
)
_COMPARE = {b"LESS": lt, b"LESS_EQUAL": le, b"GREATER": gt, b"GREATER_EQUAL": ge, b"EQUAL": eq}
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
    # The NVIDIA platform counts here, which `versions_reaching` leaves out.
    if all(is_skipped(source, offset, assuming(version_macros(version) | {new: 1})) for version in _FROM_HIP_6):
        return True
    directive = source.directive_at(offset)
    if not directive:
        return False
    if new in directive.operand:
        return True
    if branch := opened_by(source, directive):
        condition = parse_condition(directive.condition)
        is_settled = all(evaluate(condition, assuming(version_macros(v))) is not None for v in _FROM_HIP_6)
        bridges = re.search(rb"#\s*define\s+" + new, source.masked[slice(*branch.span)][:400])
        is_fallback = branch.guards and (new in source.macros or _is_under_test_of(source, offset, new))
        return bool(is_settled or bridges or is_fallback) or any(
            new in other.directive.operand for other in branch.chain
        )
    if source.macro_at(offset):
        return False
    # `#define OLD` under `#ifdef NEW` keeps the old name alive, for a library that still tests it.
    bridges_back = _is_under_test_of(source, offset, new)
    return (
        directive.name not in (b"define", b"undef") or bridges_back or directive.name in _set_by(project, source, new)
    )


def _is_under_test_of(source: Source, offset: int, name: bytes) -> bool:
    return any(name in branch.directive.operand for branch in source.branches.around(offset))


@remembered
def _set_by(_: Project, source: Source, name: bytes) -> set[bytes]:
    """Which of `#define` and `#undef` the file applies to `name`."""
    return {directive.name for directive in source.directives if directive.operand.split()[:1] == [name]}


def _stale_flags(project: Project, source: Source, old: bytes, new: bytes) -> Iterator[int]:
    modern = [statement for _, statement in build_flags.definitions_of(project, source, new)]
    along = {(statement.receiver, _branch_of(statement)) for statement in modern}
    by_version = {id(chain) for statement in modern for chain, _ in statement.chains if _tests_version(chain)}
    for offset, statement in build_flags.definitions_of(project, source, old):
        branch = _branch_of(statement)
        has_both = any((statement.receiver, branch[:depth]) in along for depth in range(len(branch) + 1))
        is_chosen = any(id(chain) in by_version or _is_for_old_hip(chain, index) for chain, index in statement.chains)
        if not has_both and not is_chosen:
            yield offset


def _branch_of(statement: Statement) -> tuple[tuple[int, int], ...]:
    return tuple((id(chain), index) for chain, index in statement.chains)


def _tests_version(chain: list[bytes]) -> bool:
    return any(re.search(_VERSION_VARIABLE, line) for line in chain)


def _is_for_old_hip(chain: list[bytes], index: int) -> bool:
    """Whether CMake takes this branch only before HIP 6."""
    return all(
        _cmake_value(chain[index], version) == 0 or any(_cmake_value(line, version) for line in chain[:index])
        for version in _FROM_HIP_6
    )


def _cmake_value(line: bytes, version: Version) -> int | None:
    def compared(found: re.Match[bytes]) -> bytes:
        return b"%d" % _COMPARE[found[1] + (found[2] or b"")](version, (int(found[3]), int(found[4] or 0)))

    condition = _COMPARISON.sub(compared, line[line.find(b"(") :])
    return evaluate(
        parse_condition(re.sub(rb"\b(?:NOT|AND|OR)\b", lambda word: word[0].lower(), condition)), assuming({})
    )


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
