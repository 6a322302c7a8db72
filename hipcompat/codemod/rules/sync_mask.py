import re
from collections.abc import Iterator

from hipcompat.codemod.project import build_files, cuda, kinds
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.declarations import INTEGERS, declarations, seeing, type_words
from hipcompat.codemod.project.expansion import arguments_for
from hipcompat.codemod.project.preamble import comes_before_hip, is_defined_first
from hipcompat.codemod.project.project import Project, code_files, compiled_with, definitions, is_listed, remembered
from hipcompat.codemod.project.reach import is_compiled_from
from hipcompat.codemod.rule import Advice, BlindSpot, Candidate, Evidence, NoFix, Probe, Rule
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.conditions import assuming
from hipcompat.codemod.source.expressions import is_member_or_qualified, may_be_declared, operands
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.hip.versions import HIP_7, Version
from hipcompat.patterns import regex

_FAMILY = regex(
    rb"__(?<!\w__)(?:syncwarp|(?:shfl(?:_up|_down|_xor)?|ballot|all|any|match_(?:any|all)"
    rb"|reduce_(?:add|min|max|and|or|xor))_sync)\b"
)
_PASTED = regex(rb"__(?<!\w__)(?:shfl\w*|reduce_|match_)?(?:\s*##\s*\w+)+(?<=_sync)\b")
_NOMINATED = regex(_FAMILY.pattern + rb"|##\s*\w*_sync\b")
_SWITCH = "HIP_DISABLE_WARP_SYNC_BUILTINS"
_LITERAL = regex(rb"[\s(~-]*(0[xX][\da-fA-F']+|[1-9][\d']*|0)([uUlL]*)[\s)]*")
_DEFAULT_AGAIN = "redefinition of default argument"  # all that clang says of a template that repeats HIP's
_NEVER_BUILT = BlindSpot(
    "these files have 32-bit masks that no HIP ever compiled, so they were taken to be for NVIDIA alone;"
    " list them under `hipified` or `nvidia-only` in the settings"
)
_MOST_ALTERNATIVES = 4
_BY_MARK = frozenset([Fact.NARROW_MASK])


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    if kinds.is_build_file(source.path):
        yield from _shims_by_flag(project, source) if b"_sync" in source.raw else ()
        return
    if b"_sync" not in source.raw or not _NOMINATED.search(source.raw) or is_defined_first(project, source, _SWITCH):
        return
    for found in _PASTED.finditer(source.masked) if b"##" in source.raw else ():
        mask = _mask(source, found.end())
        if mask and not _is_wide(project, source, mask) and not source.splits(mask):
            yield Candidate(source, found.start(), frozenset([Fact.NARROW]), Probe("value", mask))
    for found in _FAMILY.finditer(source.masked):
        offset, name, code = found.start(), found[0], source.code_at(found.start())
        if source.is_skipped(offset, assuming({_SWITCH.encode(): 0})):
            continue
        if _is_macro_name(source, offset, name):
            yield from [Candidate(source, offset)] if comes_before_hip(project, source, offset) else []
        elif code and not is_member_or_qualified(code, offset):
            yield from _candidates(project, source, offset, name)


def _shims_by_flag(project: Project, source: Source) -> Iterator[Candidate]:
    """A macro on the command line comes before every header."""
    if build_files.naming(project, _SWITCH.encode()):
        return
    for name in sorted({each for each in re.findall(rb"__\w+", source.raw) if _FAMILY.fullmatch(each)}):
        for offset, statement in build_files.definitions_of(project, source, name):
            tests_version = any(arm.chain.tests_version for arm in statement.under) and not build_files.is_cmake(source)
            if statement.takes_effect_from(Version(7)) and not tests_version:
                yield Candidate(source, offset, advice=_clash(f"`{name.decode()}`"))


def _candidates(project: Project, source: Source, offset: int, name: bytes) -> Iterator[Candidate]:
    if _is_function(source, offset):
        yield Candidate(source, offset, _BY_MARK | {Fact.BREAKS})
        return
    mask = _mask(source, offset + len(name))
    is_wide = _is_wide(project, source, mask) if mask else None
    if _has_shim(project, source, name):
        # Only clang knows which function it calls.
        narrow = [(home, at) for home, at, width in _literals(project, source, mask) if width is False] if mask else []
        yield Candidate(source, offset, _BY_MARK, also=tuple(narrow[:1]))
    elif is_wide or (not mask and not source.macro_at(offset)) or _always_gets_shim(project, source, offset, name):
        return
    elif _may_be_discarded(source, offset):
        yield Candidate(source, offset, _BY_MARK)
    elif is_wide is False:
        yield Candidate(source, offset)
    else:
        probe = Probe("value", mask) if mask and not source.splits(mask) else None
        for also in ((), *((place,) for place in (_alternatives(project, source, mask) if mask else ()))):
            yield Candidate(source, offset, _BY_MARK | {Fact.NARROW}, probe, also=also)


def _alternatives(project: Project, source: Source, mask: Span) -> list[tuple[Source, int]]:
    """The branches that give a name in the mask's type another meaning, as those for 32 and for 64 lanes do."""
    macro, text = source.macro_at(mask.start), source.masked[slice(*mask)]
    is_given = macro and text in (macro.parameters or ())
    found: list[tuple[Source, int]] = []
    given = arguments_for(project, source, macro, text) if macro and is_given else [(source, mask)]
    for span in (span for user, span in given if user is source):
        names = type_words(project, source, span) | lexing.words(source.masked[slice(*span)])
        found += (place for name in sorted(names - INTEGERS) for place in _conditional_meanings(project, source, name))
    return list(dict.fromkeys(found))[:_MOST_ALTERNATIVES]


@remembered
def _conditional_meanings(project: Project, source: Source, name: bytes) -> list[tuple[Source, int]]:
    declared = ((home, at) for home in seeing(project, source, name) for at, _ in declarations(project, home, name))
    places = [*declared, *((home, macro.name_offset) for home, macro in definitions(project, source, name))]
    return [
        (home, at)
        for home, at in places
        if any(len(each.chain) > 1 for each in home.branches.choices(at)[-1:])
        and not home.scopes.function(at)
        and is_compiled_from(project, home, at, HIP_7)
    ]


def _may_be_discarded(source: Source, offset: int) -> bool:
    """Under `if constexpr` in a template, only an instantiation shows whether the call is compiled."""
    function = source.scopes.function(offset)
    if (
        not function
        or not function.is_generic
        or not re.search(rb"if\s+constexpr", source.code[Span(function.start, offset)])
    ):
        return False
    heads = [
        *(scope.head for scope in source.scopes.around(offset) if scope.kind == "block"),
        source.scopes.lead(offset),
    ]
    return any(re.search(rb"if\s+constexpr|\belse\b", head) for head in heads)


def _is_macro_name(source: Source, offset: int, name: bytes) -> bool:
    return any(macro.name_offset == offset for macro in source.macros.get(name, ()))


def _is_function(source: Source, offset: int) -> bool:
    code = source.code_at(offset)
    return bool(code and may_be_declared(code, offset) and not source.scopes_at(offset).function(offset))


def _is_shim(source: Source, offset: int, name: bytes) -> bool:
    return _is_macro_name(source, offset, name) or _is_function(source, offset)


@remembered
def _has_shim(project: Project, source: Source, name: bytes) -> bool:
    """Whether the file, or one that it includes, has a macro or a function of that name for HIP 7."""
    return any(
        _is_shim(other, offset, name) and is_compiled_from(project, other, offset, HIP_7)
        for other in project.graph.sources(source.path)
        for offset in other.find(name)
    )


def _always_gets_shim(project: Project, source: Source, offset: int, name: bytes) -> bool:
    """A header can get one from its includers."""
    if kinds.is_source(source.path) or not any(
        name in other.raw for other in compiled_with(project, source) if other is not source
    ):
        return False
    mains = {build.main for build in builds_reaching(project, source, offset)} - {source}
    return bool(mains) and all(_has_shim(project, main, name) for main in mains)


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
    widths = {width for _, _, width in _literals(project, source, mask)}
    return None if None in widths else all(widths)


def _literals(project: Project, source: Source, mask: Span) -> list[tuple[Source, int, bool | None]]:
    """The mask itself, or each definition of the macro that it is, and whether that is a wide literal."""
    text, macro = source.masked[slice(*mask)], source.macro_at(mask.start)
    found = definitions(project, source, text) if not macro or text not in (macro.parameters or ()) else []
    bodies = [(home, each.name_offset, home.body(each)) for home, each in found]
    reached = [each for each in bodies if is_compiled_from(project, *each[:2], HIP_7)] or [(source, mask.start, text)]
    return [(home, offset, _is_wide_literal(body)) for home, offset, body in reached]


def _is_suspect(project: Project, candidate: Candidate, _: Evidence) -> bool:
    """Whether something in sight suggests a narrow mask."""
    source, found = candidate.source, _FAMILY.match(candidate.source.masked, candidate.offset)
    mask = _mask(source, found.end()) if found and not _is_function(source, candidate.offset) else None
    if not mask:
        return bool(source.macro_at(candidate.offset))
    name = re.escape(source.masked[slice(*mask)])
    is_declared_narrow = re.search(rb"\b(?:unsigned|int|u?int32_t)\s+%s(?!\w)" % name, source.masked)
    return bool(is_declared_narrow) or any(width is False for _, _, width in _literals(project, source, mask))


def _is_wide_literal(text: bytes) -> bool | None:
    if not (literal := _LITERAL.fullmatch(text)):
        return None
    digits, suffix = literal[1].replace(b"'", b"").lower(), literal[2].lower()
    may_be_unsigned = digits.startswith(b"0x") or b"u" in suffix
    return b"l" in suffix or int(digits, 0) >= 1 << (32 if may_be_unsigned else 31)


def _was_never_built(project: Project, source: Source, offset: int, name: bytes) -> bool:
    """With no shim, such a call compiles on no HIP. So a project that hipifies, and does run on AMD, leaves it out."""
    builds = list(builds_reaching(project, source, offset))
    return (
        not is_listed(source, project.settings.hipified)
        and not cuda.tests_for_amd(project, source)
        and all(build.versions[0] < Version(7) and cuda.is_presumed_hipified(project, build.main) for build in builds)
        and not any(name in file.raw for file in build_files.all_of(project))
        and not any(_is_shim(file, at, name) for file in compiled_with(project, source) for at in file.find(name))
        and any(cuda.tests_for_amd(project, file) for file in code_files(project))
    )


def _clash(name: str) -> Advice:
    keep = f"keep it for HIP_VERSION_MAJOR < 7 only, or define {_SWITCH}"
    return Advice(f"HIP 7 declares {name} itself, and this one clashes with it", NoFix(keep))


def advise(project: Project, candidate: Candidate, evidence: Evidence) -> Advice | BlindSpot:
    if candidate.advice:
        return candidate.advice
    source, offset = candidate.source, candidate.offset
    found = _FAMILY.match(source.masked, offset)
    if found and _was_never_built(project, source, offset, found[0]):
        return _NEVER_BUILT
    name = f"`{found[0].decode()}`" if found else "the `_sync` function that this leads to"
    is_macro = found and _is_macro_name(source, offset, found[0])
    if is_macro or evidence.facts & candidate.proofs == {Fact.BREAKS}:
        return _clash(name)
    choose = "choose between lanes 0-31 alone (0xffffffffull) and every lane (~0ull, __activemask())"
    return Advice(f"HIP 7 rejects a mask of fewer than 64 bits in {name}", NoFix(choose))


RULE = Rule(
    name="sync-mask",
    since=Version(7),
    summary="a 32-bit mask for `__shfl_sync` and its kin, or a shim for them",
    why="""
    HIP 7 declares `__shfl_sync`, `__ballot_sync`, `__syncwarp` and their kin by default, and they take only 64-bit
    masks. Widening a mask either drops or adds lanes 32 to 63, so only the author can do it. A project's own
    function by one of these names can now clash with HIP's, and so does a macro that is defined before HIP's header
    is read, unless `HIP_DISABLE_WARP_SYNC_BUILTINS` is defined.
    """,
    before="__device__ int first(int x) { return __shfl_sync(0xffffffff, x, 0); }",
    after="__device__ int first(int x) { return __shfl_sync(__activemask(), x, 0); }",
    scan=scan,
    advise=advise,
    is_suspect=_is_suspect,
    explains=regex(
        r"(?s)^(?=.*(?:ambiguous|redefinition|redeclar|overload|conflicting|follows non-static)).*(?:_sync|__syncwarp)"
        rf"|^{_DEFAULT_AGAIN}"
    ),
    claims=regex(_DEFAULT_AGAIN),
    reads_build_files=True,
)
