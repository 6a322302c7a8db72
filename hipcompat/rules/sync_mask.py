import re
from collections.abc import Iterator

from hipcompat.project import vectors
from hipcompat.project.project import Project, definitions, remembered
from hipcompat.project.reach import versions_reaching
from hipcompat.settings import Version
from hipcompat.sites import Advice, Evidence, Probe, Rule, Site
from hipcompat.text.code import Token
from hipcompat.text.expressions import operands
from hipcompat.text.source import Source

_FAMILY = re.compile(
    rb"__(?<!\w__)(?:syncwarp|(?:shfl(?:_up|_down|_xor)?|ballot|all|any|match_(?:any|all)|reduce_(?:add|min|max|and|or|xor))_sync)\b"
)
_SWITCH = b"HIP_DISABLE_WARP_SYNC_BUILTINS"


def scan(project: Project, source: Source) -> Iterator[Site]:
    if (
        not _FAMILY.search(source.raw)
        or _is_switched_off(project, source)
        or not vectors.can_hold_hip_types(project, source)
    ):
        return
    own = {name.text for other in project.graph.sources(source.path) for name in _shims(project, other)}
    yield from (Site(name.start) for name in _shims(project, source) if not _is_in_namespace(source, name.start))
    for name in _names(source):
        code = source.code_at(name.start)
        if not code or name.text in own or (opener := code.after(name.end)).text != b"(":
            continue
        if (mask := operands(code, opener.start)[:1]) and not source.splits(mask[0]) and not _declares(source, name):
            yield Site(name.start, frozenset(["narrow"]), Probe("value", mask[0]))


def _names(source: Source) -> list[Token]:
    return [Token(found[0], *found.span()) for found in _FAMILY.finditer(source.masked)]


def _is_switched_off(project: Project, source: Source) -> bool:
    given = any(define.partition("=")[0] == _SWITCH.decode() for define in project.settings.defines)
    return given or bool(definitions(project, source, _SWITCH))


@remembered
def _shims(project: Project, source: Source) -> list[Token]:
    """The project's own macros and functions by these names, where HIP 7 sees them."""
    names = _names(source) if _FAMILY.search(source.raw) else []
    return [
        name
        for name in names
        if _declares(source, name)
        and any(version >= RULE.since for version in versions_reaching(project, source, name.start))
    ]


def _declares(source: Source, name: Token) -> bool:
    if any(macro.name_offset == name.start for macro in source.macros.get(name.text, ())):
        return True
    code = source.code_at(name.start)
    previous = code.before(name.start) if code else None
    is_after_type = (
        previous and (previous.is_name or previous.text == b">") and previous.text not in (b"return", b"else", b"do")
    )
    return bool(is_after_type) and not source.scopes_at(name.start).function(name.start)


def _is_in_namespace(source: Source, offset: int) -> bool:
    """A function there hides HIP's, and does not clash with it."""
    return not source.directive_at(offset) and any(scope.kind != "linkage" for scope in source.scopes.around(offset))


def advise(_: Project, source: Source, offset: int, evidence: Evidence) -> Advice:
    name = source.masked[offset : offset + 20].split(b"(")[0].split()[0].decode()
    if not evidence.words:
        return Advice(
            f"HIP 7 declares `{name}` itself, and this one clashes with it;"
            f" keep it for HIP_VERSION_MAJOR < 7 only, or define {_SWITCH.decode()}"
        )
    return Advice(
        f"HIP 7 rejects a mask of fewer than 64 bits in `{name}`;"
        " choose between lanes 0-31 alone (0xffffffffull) and every lane (~0ull, __activemask())"
    )


RULE = Rule(
    name="sync-mask",
    since=Version(7),
    summary="a 32-bit mask for `__shfl_sync` and its kin, or a shim for them",
    why="""
    HIP 7 declares `__shfl_sync`, `__ballot_sync`, `__syncwarp` and their kin by default, and they take only 64-bit
    masks. Widening a mask either drops or adds lanes 32 to 63, so only the author can do it. A project's own
    function or macro by one of these names now clashes with HIP's, unless `HIP_DISABLE_WARP_SYNC_BUILTINS` is defined.
    """,
    before="__device__ int first(int x) { return __shfl_sync(0xffffffff, x, 0); }",
    after="__device__ int first(int x) { return __shfl_sync(__activemask(), x, 0); }",
    scan=scan,
    advise=advise,
)
