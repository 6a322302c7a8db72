import re
from collections.abc import Iterator

from hipcompat.codemod.project.declarations import declarations, declared_type, is_in_sight, seeing
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.rule import Advice, Candidate, NoFix, Rule
from hipcompat.codemod.source.conditions import Node
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_TARGET = regex(rb"__(?:GFX\d+|gfx\w+)__")
_SIZE = regex(
    rb"(?:define[ \t]+(\w+)[ \t]+|(\w+)\s*[={]\s*|(return)\s+)\(?(32|64)[uU]?\)?[ \t}]*(?:;|\r?$)", re.MULTILINE
)
_IS_ABOUT_WAVES = regex(rb"(?i)wa[vr][ep]|lane|wf|simd|sub_?group|^k?_?ws")
_DERIVED = regex(rb"\bconst(?:expr)?\b[^=(]*?(\w+)\s*=[^;]*\Z")
_QUALIFIER = regex(rb"__global__|__device__|constexpr|\b[A-Z_][A-Z_\d]{3,}\b(?![\s`]*(?:@\s*)?\Z)")


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    homes = {*seeing(project, source, b"__GFX"), *seeing(project, source, b"__gfx")}
    names = sorted({name for home in homes for name in _sizes(project, home)})
    for name in names:
        for user in seeing(project, source, name):
            names += sorted(_derived(project, user, name).difference(names))
        advice = Advice(
            f"`{name.decode()}` goes by the target, and the host pass has none, so it can differ from the kernel's",
            NoFix("in host code ask hipDeviceProp_t::warpSize at run time"),
        )
        for offset in source.find(name):
            if _is_read_by_host(source, offset) and not _is_shadowed(project, source, offset, name):
                yield Candidate(source, offset, advice=advice)


@remembered
def _sizes(project: Project, source: Source) -> set[bytes]:
    """The macros, constants and functions that an `#if` on the target makes 32 or 64."""
    names = set()
    for chain in (branch.chain for branch in source.branches.all if branch is branch.chain[0]):
        if any(_TARGET.search(branch.directive.condition) for branch in chain):
            values: dict[bytes, set[bytes]] = {}
            for found in _SIZE.finditer(source.masked, chain[0].span.start, chain[-1].end):
                function = source.scopes.function(found.start())
                name = found[1] or (function.name if found[3] and function else None if function else found[2])
                if name and versions_reaching(project, source, found.start()):
                    values.setdefault(name, set()).add(found[4])
            names |= {
                name
                for name, sizes in values.items()
                if len(sizes) > 1 and (_IS_ABOUT_WAVES.search(name) or len(values) == 1)
            }
    return names


@remembered
def _derived(_: Project, source: Source, name: bytes) -> set[bytes]:
    found = set()
    for offset in source.find(name):
        if (macro := source.macro_at(offset)) and macro.parameters is None:
            found.add(macro.name)
        elif not source.directive_at(offset) and all(each.kind == "namespace" for each in source.scopes.around(offset)):
            lead = source.scopes.lead(offset)
            found.update(_DERIVED.findall(lead) if b"template" not in lead and b"__device__" not in lead else ())
    return found


def _is_read_by_host(source: Source, offset: int) -> bool:
    def in_host_pass(leaf: Node) -> int | None:
        is_device = leaf.name in (b"__HIP_DEVICE_COMPILE__", b"__CUDA_ARCH__", b"__AMDGCN__") or _TARGET.match(
            leaf.name
        )
        return 0 if is_device else None

    function = None if source.directive_at(offset) else source.scopes.function(offset)
    if not function or source.is_skipped(offset, in_host_pass) or source.code.before(offset).text in (b".", b"->"):
        return False
    return not _QUALIFIER.search(outline(function.head)) and not any(
        scope.is_lambda for scope in source.scopes.around(offset)
    )


def _is_shadowed(project: Project, source: Source, offset: int, name: bytes) -> bool:
    locals_ = (at for at, _ in declarations(project, source, name) if source.scopes.bodies_around(at))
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
