import re
from collections.abc import Iterator

from hipcompat.codemod.project import kinds, vectors
from hipcompat.codemod.project.project import Project, definitions, flags_for, remembered, uses
from hipcompat.codemod.project.reach import body_of
from hipcompat.codemod.rule import Advice, Doubt, Evidence, Probe, Rule, Site
from hipcompat.codemod.rules import build_flags, namesakes
from hipcompat.codemod.rules.guards import assuming, is_compiled_from, is_for_nvidia, is_skipped
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.expressions import operands
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex
from hipcompat.settings import Version

_FAMILY = regex(
    rb"__(?<!\w__)(?:syncwarp|(?:shfl(?:_up|_down|_xor)?|ballot|all|any|match_(?:any|all)"
    rb"|reduce_(?:add|min|max|and|or|xor))_sync)\b"
)
_SWITCH = b"HIP_DISABLE_WARP_SYNC_BUILTINS"
_LITERAL = regex(rb"[\s(~-]*(0[xX][\da-fA-F']+|[1-9][\d']*|0)([uUlL]*)[\s)]*")


def scan(project: Project, source: Source) -> Iterator[Site]:
    if b"_sync" not in source.raw or not _FAMILY.search(source.raw):
        return
    if not vectors.can_hold_hip_types(project, source) or _is_switched_off(project, source):
        return
    for found in _FAMILY.finditer(source.masked):
        offset, code = found.start(), source.code_at(found.start())
        if is_skipped(source, offset, assuming({_SWITCH: 0})) or is_for_nvidia(source, offset):
            continue
        if offset in _shims(project, source, found[0]):
            yield Site(offset)
        elif not code or namesakes.is_member_or_qualified(code, offset) or _is_own(project, source, offset, found[0]):
            continue
        elif mask := _mask(source, found.end()):
            is_wide = _is_wide(project, source, mask)
            if is_wide is None:
                yield Site(offset, frozenset(["narrow"]), None if source.splits(mask) else Probe("value", mask))
            elif not is_wide:
                yield Site(offset)
        elif not all(_widths_through_alias(project, source, offset)):
            yield Site(offset)


@remembered
def _shims(project: Project, source: Source, name: bytes) -> set[int]:
    """A function in a class or a named namespace hides HIP's, and does not clash with it."""
    functions = namesakes.shared_declarations(project, source, name)
    macros = source.macros.get(name, ())
    return {function.offset for function in functions if not function.owner} | {macro.name_offset for macro in macros}


def _is_own(project: Project, source: Source, offset: int, name: bytes) -> bool:
    """The call goes to a shim, which is the finding. A header can get one from its includers."""
    return namesakes.is_own(project, source, offset, name) or _includers_have_shim(project, source, name)


@remembered
def _includers_have_shim(project: Project, source: Source, name: bytes) -> bool:
    return any(
        offset in _shims(project, other, name) and is_compiled_from(project, other, offset, RULE.since)
        for other, offset in uses(project, source, name)
    )


def _mask(source: Source, name_end: int) -> Span | None:
    code = source.code_at(name_end - 1)
    if not code:
        return None
    opener = code.after(name_end)
    if opener.text == b"<" and (closer := code.angle_closer(opener.start)):
        opener = code.after(closer + 1)
    return next(iter(operands(code, opener.start)), None) if opener.text == b"(" else None


def _is_wide(project: Project, source: Source, mask: Span) -> bool | None:
    """A literal shows its type, even in a macro that nothing uses. None for any other mask: that takes a parse."""
    text = source.masked[slice(*mask)]
    macros = definitions(project, source, text) if not source.macro_at(mask.start) else []
    bodies = {
        body_of(home, macro) for home, macro in macros if is_compiled_from(project, home, macro.name_offset, RULE.since)
    }
    if len(bodies) == 1:
        [text] = bodies
    if not (literal := _LITERAL.fullmatch(text)):
        return True if re.fullmatch(rb"__activemask\s*\(\s*\)", text) else None
    digits, suffix = literal[1].replace(b"'", b"").lower(), literal[2].lower()
    may_be_unsigned = digits.startswith(b"0x") or b"u" in suffix
    return b"l" in suffix or int(digits, 0) >= 1 << (32 if may_be_unsigned else 31)


def _widths_through_alias(project: Project, source: Source, offset: int) -> list[bool | None]:
    """For `#define SHUFFLE __shfl_sync`: whether each call of `SHUFFLE` has a wide mask."""
    alias = source.macro_at(offset)
    if not alias or alias.parameters is not None:
        return []
    masks = [(user, _mask(user, start + len(alias.name))) for user, start in uses(project, source, alias.name)]
    return [_is_wide(project, user, mask) for user, mask in masks if mask]


def _is_switched_off(project: Project, source: Source) -> bool:
    given = (*project.settings.defines, *flags_for(project, source.path).defines)
    if any(define.partition("=")[0] == _SWITCH.decode() for define in given) or _build_switches_off(project):
        return True
    compiled = [path for path in project.graph.includers(source.path) if kinds.is_source(path)]
    return _defines_switch(project, source) or (
        bool(compiled) and all(_defines_switch(project, project.read(path)) for path in compiled)
    )


@remembered
def _defines_switch(project: Project, source: Source) -> bool:
    """It has no effect below the include of hip_runtime.h."""
    return any(
        is_compiled_from(project, home, macro.name_offset, RULE.since)
        and not any(
            edge.hip_header == "hip/hip_runtime.h" and edge.include.start < macro.name_offset
            for edge in project.graph.edges(home.path)
        )
        for home, macro in definitions(project, source, _SWITCH)
    )


@remembered
def _build_switches_off(project: Project) -> bool:
    files = map(project.read, filter(kinds.is_build_file, project.tree.listing.files))
    return any(next(build_flags.definitions_of(project, file, _SWITCH), None) for file in files)


def advise(project: Project, source: Source, offset: int, _: Evidence) -> Advice | Doubt:
    found = _FAMILY.match(source.masked, offset)
    assert found
    if offset in _shims(project, source, found[0]):
        return Advice(
            f"HIP 7 declares `{found[0].decode()}` itself, and this one clashes with it;"
            f" keep it for HIP_VERSION_MAJOR < 7 only, or define {_SWITCH.decode()}"
        )
    if not _mask(source, found.end()) and False not in _widths_through_alias(project, source, offset):
        return Doubt("its masks are given where this macro is used; check that they have 64 bits, then suppress it")
    return Advice(
        f"HIP 7 rejects a mask of fewer than 64 bits in `{found[0].decode()}`;"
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
    judged_as=7,
)
