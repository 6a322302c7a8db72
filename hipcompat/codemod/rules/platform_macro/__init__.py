from collections.abc import Iterator

from hipcompat.codemod.analysis import rows
from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.expansion import pasted_in_pieces
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rule import Advice, Candidate, Evidence, Fix, NoFix, Rule
from hipcompat.codemod.rules.platform_macro import directives, flags, risks
from hipcompat.codemod.source.file import Source
from hipcompat.hip.names import RENAMED_MACROS
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_HIP_SUBMODULE = regex(rb"(?m)^\s*path\s*=\s*(\S*\b(?:HIP|hip))\s*$")


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    for old, new in RENAMED_MACROS.items() if b"__HIP_PLATFORM_" in source.raw else ():
        if b"NVCC" in old and old in source.raw and _has_own_hip_for_nvidia(project, old):
            continue
        stale = flags.stale if kinds.is_build_file(source.path) else directives.stale
        yield from (Candidate(source, offset) for offset in stale(project, source, old, new))
        for offset in flags.composed(project, source, old, new) if kinds.is_build_file(source.path) else ():
            yield Candidate(source, offset, advice=Advice(_change(old, new), NoFix("define the new name here too")))
        for offset in pasted_in_pieces(project, source, old):
            if not any(pasted_in_pieces(project, source, new)):
                yield Candidate(source, offset, advice=Advice(_change(old, new), NoFix(rows.PASTED)))


@remembered
def _has_own_hip_for_nvidia(project: Project, old: bytes) -> bool:
    """Whether the build defines the old name, and has HIP's headers from a submodule, which no new ROCm changes."""
    modules = (project.read(path).raw for path in project.tree.by_name.get(".gitmodules", ()))
    folders = [folder for text in modules for folder in _HIP_SUBMODULE.findall(text)]
    files = build_files.all_of(project) if folders else []
    defining = (file for file in files if any(build_files.definitions_of(project, file, old)))
    return any(folder + b"/include" in file.raw for file in defining for folder in folders)


def _change(old: bytes, new: bytes) -> str:
    return f"HIP 6 stopped defining and honouring `{old.decode()}`, which is now `{new.decode()}`"


def advise(project: Project, candidate: Candidate, _: Evidence) -> Advice:
    if candidate.advice:
        return candidate.advice
    source, offset = candidate.source, candidate.offset
    old, new = next(pair for pair in RENAMED_MACROS.items() if source.raw.startswith(pair[0], offset))
    change, fix = _change(old, new), _fix(project, source, offset, old, new)
    if isinstance(fix, NoFix):
        return Advice(change, fix)
    own_risk = risks.of_reviving(project, old) if fix.switches_code else risks.of_defining(project, source, offset, new)
    if doubt := risks.of_removal(project, old) or own_risk:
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
    in_strings=regex(b"|".join(RENAMED_MACROS)),
    reads_build_files=True,
    any_platform=True,
)
