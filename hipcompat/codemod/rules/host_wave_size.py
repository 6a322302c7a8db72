import re
from collections.abc import Iterator

from hipcompat.codemod.project.compilers import BY_HIP_COMPILER, has_hip_compiler_alone
from hipcompat.codemod.project.declarations import declarations, declared_type, is_in_sight, seeing
from hipcompat.codemod.project.inclusion import surely_includes
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.project.sides import FOR_DEVICE, is_in_host_function
from hipcompat.codemod.project.targets import HIP
from hipcompat.codemod.rule import Advice, Candidate, NoFix, Rule
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.conditions import Node, assuming
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_TARGET = regex(rb"__(?:GFX\d+|gfx\w+)__")
_SIZE = regex(
    rb"(?:define[ \t]+(\w+)[ \t]+|(\w+)\s*[={]\s*|(return)\s+)\(?(32|64)[uU]?\)?[ \t}]*(?:;|\r?$)", re.MULTILINE
)
_IS_ABOUT_WAVES = regex(rb"(?i)wa[vr][ep]|lane|wf|simd|sub_?group|^k?_?ws")
_DERIVED = regex(rb"\bconst(?:expr)?\b[^=(]*?(\w+)\s*=[^;]*\Z")


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    homes = {*seeing(project, source, b"__GFX"), *seeing(project, source, b"__gfx")}
    families = frozenset(name for home in homes for name in _families(project, home))
    homes.update(home for name in families for home in seeing(project, source, name))
    names = sorted({name for home in homes for name in _sizes(project, home, families)})
    for name in names:
        for user in seeing(project, source, name):
            names += sorted(_derived(project, user, name).difference(names))
        advice = Advice(
            f"`{name.decode()}` goes by the target, and the host pass has none, so it can differ from the kernel's",
            NoFix("in host code ask hipDeviceProp_t::warpSize at run time"),
        )
        for offset in source.find(name) if not _is_another_back_ends(project, source, name, families) else ():
            if _is_read_by_host(project, source, offset) and not _is_shadowed(project, source, offset, name):
                yield Candidate(source, offset, advice=advice)


@remembered
def _families(_: Project, source: Source) -> set[bytes]:
    """The macros that an `#if` on the target alone defines, like CDNA."""
    return {
        name
        for name, macros in source.macros.items()
        if all(source.body(macro) in (b"", b"1") and source.is_skipped(macro.name_offset, _on_host) for macro in macros)
        and any(_TARGET.search(each.directive.condition) for each in source.branches.choices(macros[0].name_offset))
    }


@remembered
def _sizes(project: Project, source: Source, families: frozenset[bytes]) -> set[bytes]:
    """The macros, constants and functions that an `#if` on the target makes 32 or 64."""
    names = set()
    for chain in (branch.chain for branch in source.branches.all if branch is branch.chain[0]):
        tests = b" ".join(branch.directive.condition for branch in chain)
        if _TARGET.search(tests) or families & lexing.words(tests):
            values = _values(project, source, chain[0].span.start, chain[-1].end)
            for name, sizes in values.items():
                sizes |= {source.body(macro) for macro in source.macros.get(name, ())} & {b"32", b"64"}  # a default
                names |= {name} if len(sizes) > 1 and (_IS_ABOUT_WAVES.search(name) or len(values) == 1) else set()
    return names


def _values(project: Project, source: Source, start: int, end: int) -> dict[bytes, set[bytes]]:
    values: dict[bytes, set[bytes]] = {}
    for found in _SIZE.finditer(source.masked, start, end):
        function = source.scopes.function(found.start())
        name = found[1] or (function.name if found[3] and function else None if function else found[2])
        if name and versions_reaching(project, source, found.start()):
            values.setdefault(name, set()).add(found[4])
    return values


@remembered
def _derived(project: Project, source: Source, name: bytes) -> set[bytes]:
    found = set()
    for offset in (at for at in source.find(name) if versions_reaching(project, source, at)):
        if macro := source.macro_at(offset):
            found |= set() if FOR_DEVICE.search(source.body(macro)) else {macro.name}
        elif not source.directive_at(offset) and all(each.kind == "namespace" for each in source.scopes.around(offset)):
            lead = source.scopes.lead(offset)
            found.update(_DERIVED.findall(lead) if b"template" not in lead and b"__device__" not in lead else ())
    return found


def _is_another_back_ends(project: Project, source: Source, name: bytes, families: frozenset[bytes]) -> bool:
    """Whether the file always includes another declaration of the name, and the one for HIP only under an `#if`."""

    def is_sure(paths: set[str]) -> bool:
        return source.path in paths or surely_includes(project, source, lambda edge: edge.target in paths, HIP)

    homes = seeing(project, source, name) if name in source.raw else []
    by_target = {home.path for home in homes if name in _sizes(project, home, families)}
    others = {
        home.path
        for home in homes
        if any(not home.scopes.function(at) and b"const" in words for at, words in declarations(project, home, name))
    }
    return bool(by_target and others - by_target) and not is_sure(by_target) and is_sure(others - by_target)


def _on_host(leaf: Node) -> int | None:
    is_device = leaf.name in (b"__HIP_DEVICE_COMPILE__", b"__CUDA_ARCH__", b"__AMDGCN__") or _TARGET.match(leaf.name)
    return 0 if is_device else None


def _is_read_by_host(project: Project, source: Source, offset: int) -> bool:
    if source.is_skipped(offset, assuming(BY_HIP_COMPILER)) and has_hip_compiler_alone(project, source):
        return False
    if b"static_assert" in source.scopes.lead(offset):
        return False  # it hands no value on
    is_member = source.code.before(offset).text in (b".", b"->")
    return not is_member and not source.is_skipped(offset, _on_host) and is_in_host_function(project, source, offset)


def _is_shadowed(project: Project, source: Source, offset: int, name: bytes) -> bool:
    locals_ = (
        at
        for at, _ in declarations(project, source, name)
        if any(body.name != name for body in source.scopes.bodies_around(at))
    )
    return bool(declared_type(source, offset)) or any(is_in_sight(source, at, source, offset) for at in locals_)


RULE = Rule(
    name="host-wave-size",
    since=Version(5),
    summary="a wave size that is chosen by target, and read by host code",
    why="""
    `__GFX9__` and its kin are defined in the device pass alone. So the host always takes the `#else`, and launches
    kernels with a shape that they do not expect. It is the usual wrong port of `warpSize`. Uses in device code are
    left alone.
    """,
    before="#ifdef __GFX9__\n#define LANES 64\n#else\n#define LANES 32\n#endif\n"
    "int threads(int device) { return 4 * LANES; }",
    after="#ifdef __GFX9__\n#define LANES 64\n#else\n#define LANES 32\n#endif\n"
    "int threads(int device) { return 4 * properties_of(device).warpSize; }",
    scan=scan,
)
