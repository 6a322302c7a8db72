import re
from collections.abc import Iterator

from hipcompat.codemod.analysis import members, rows
from hipcompat.codemod.project import macro_hazards
from hipcompat.codemod.project.declarations import seeing, type_words, with_aliases
from hipcompat.codemod.project.expansion import enclosing_calls
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rule import Advice, Candidate, Evidence, Fix, NoFix, Probe, Rule
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.edits import wrap
from hipcompat.codemod.source.expressions import postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_BFLOAT16, _BF16_SINCE = b"__hip_bfloat16", Version(6, 2)
_PAIRS = frozenset(b"__half2 half2 __half2_raw".split())
_SHORT = rb"(?:unsigned\s+short(?:\s+int)?|ushort|(?:std::)?uint16_t)"
_SHORTS = frozenset(b"short ushort uint16_t int16_t".split())
_BITS = regex(rb"0[xX][\da-fA-F]*[1-9a-fA-F]|_as_u?short\b|\.data\b|>>|[\w)]\s*[&|^](?![&|])|[(<]\s*%s\s*[)>]" % _SHORT)
_BITS_BEFORE = regex(
    rb"(?:[\w)]\s*[&|^]|~|\(\s*%(s)s\s*\)|<%(s)s>\(|0[xX]\w+\s*[=!]=|short_as_half\s*\()\s*\Z" % {b"s": _SHORT}
)
_BITS_AFTER = regex(rb"[\s)]*(?:(?:<<|>>)=?\s*\d|[&|^](?![&|])|[=!]=\s*0[xX]0*[1-9a-fA-F])")
_LANES = Advice(
    "from HIP 6 `x` and `y` of a `__half2` hold values where they held bits, so 1.0 becomes 15360",
    NoFix("go through `__low2half`, `__high2half` or `__halves2half2`, with `__half_as_ushort` or `__ushort_as_half`"),
)
_BRACES = Advice(
    "from HIP 6.2 braces give a `__hip_bfloat16` a value where they gave it bits, so 0x3F80 is 16256 and not 1.0",
    NoFix("copy the bits in with `memcpy`, or write the value with `__float2bfloat16`"),
)


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    if seeing(project, source, b"half2"):
        for found in (
            re.finditer(rb"(?:\.|->)\s*([xy])\b(?!\s*\.)", source.masked) if _names_pair(project, source) else ()
        ):
            yield from _lane(project, source, found.start(1))
    if seeing(project, source, _BFLOAT16) or seeing(project, source, b"hip_bf16.h"):
        for site in members.member_candidates(project, source, b"data", frozenset([Fact.BFLOAT16])):
            if site.probe and (b"bfloat16" in source.raw or _is_suspect(project, site, Evidence())):
                yield site._replace(since=_BF16_SINCE, repeats=None)
        yield from _braces(project, source)


def _names_pair(project: Project, source: Source) -> bool:
    homes = seeing(project, source, b"half2")
    return source in homes or any(source.words_among(_pair_names(project, home)) for home in homes)


@remembered
def _pair_names(_: Project, home: Source) -> set[bytes]:
    names = re.findall(rb"half2\w*[\s*&]+(\w+)", home.raw) + re.findall(rb"\b(\w++)\s*=\s*(?:__)?half2", home.raw)
    return {name for name in names if len(name) > 2}


def _lane(project: Project, source: Source, offset: int) -> Iterator[Candidate]:
    code = source.code_at(offset)
    span = members.object_of(code, offset) if code else None
    if not span or source.masked.endswith((b"Idx", b"Dim"), 0, span.end) or source.splits(span):
        return
    if _is_used_as_bits(project, source, Span(span.start, offset + 1)):
        probe = Probe("pointee" if b"->" in source.masked[span.end : offset] else "object", span)
        site = Candidate(source, offset, frozenset([Fact.HALF2]), probe, advice=_LANES)
        yield from [site] if _is_suspect(project, site, Evidence()) else []


def _is_used_as_bits(project: Project, source: Source, lane: Span) -> bool:
    code = source.code_at(lane.start)
    assert code
    lead, before, after = source.scopes_at(lane.start).lead(lane.start), code.before(lane.start), code.after(lane.end)
    if _BITS_BEFORE.search(lead[-80:]) or _BITS_AFTER.match(code.text, lane.end, code.end):
        return not any(
            name.endswith(b"_as_ushort") for name, _ in enclosing_calls(source, lane.start)
        ) and not re.search(rb"half2\w+\(\s*\Z", lead)
    if after.text == b"=":
        end = re.compile(rb"[;,]|\Z").search(code.text, after.end, code.end)
        return _is_bits(project, source, code.trimmed(Span(after.end, end.start() if end else after.end)))
    if after.text not in (b";", b","):
        return False
    if before.text == b"return" and (function := source.scopes.function(lane.start)):
        return bool(_SHORTS & with_aliases(project, source, function.head.partition(b"(")[0]))
    start = postfix_start(code, before.start) if before.text == b"=" else None
    return start is not None and bool(_SHORTS & type_words(project, source, Span(start, before.start)))


def _is_bits(project: Project, source: Source, value: Span) -> bool:
    text = source.masked[value.start : value.end]
    if re.match(rb"\(?(?:\w*(?:2half\w*|_as_half|2bfloat16\w*|_as_bfloat16|_raw)|(?:__)?half)\s*[({)]", text):
        return False
    return bool(_BITS.search(text) or _SHORTS & type_words(project, source, value))


def _braces(project: Project, source: Source) -> Iterator[Candidate]:
    names = (word for word in lexing.words(source.masked) if re.search(rb"(?i)bf|bhalf", word))
    for name in sorted(word for word in names if _BFLOAT16 in with_aliases(project, source, word)):
        for offset in source.find(name):
            opening = re.compile(rb"\)?\s*(?:\w+\s*(?:\[\w*\]\s*)?=?\s*)?\{(?=[^;]*?\})").match(
                source.masked, offset + len(name)
            )
            code = source.code_at(offset)
            if not code or not opening or source.scopes_at(offset).opens_body(opening.end() - 1):
                continue
            is_new = rows.oldest(project, source, offset) >= _BF16_SINCE
            for value in code.arguments(opening.end() - 1):
                text = code[value].strip(b"{} \t\r\n")
                is_number = re.fullmatch(rb"[1-9]\d{2,}[uU]?", text) and not is_new
                if (
                    is_number
                    or text.startswith(b".data")
                    or ((not is_new or b"0x" in text) and _is_bits(project, source, value))
                ):
                    yield Candidate(source, offset, since=_BF16_SINCE, advice=_BRACES)
                    break


def _is_suspect(project: Project, site: Candidate, _: Evidence) -> bool:
    words = type_words(project, site.source, site.probe.span) if site.probe else frozenset()
    return bool(words & (_PAIRS if site.advice else {_BFLOAT16, b"__hip_bfloat162"})) or (
        bool(site.advice) and any(b"half2" in word for word in words)
    )


def advise(project: Project, site: Candidate, evidence: Evidence) -> Advice:
    return site.advice or Advice("HIP 6.2 removed `__hip_bfloat16::data`", _fix(project, site, evidence))


def _fix(project: Project, site: Candidate, evidence: Evidence) -> Fix | NoFix:
    source, macro = site.source, f"{project.settings.prefix.macro}_BF16_BITS"
    assert site.probe
    span, end = site.probe.span, site.offset + len(b"data")
    if site.probe.function not in ("object", "pointee") or not evidence.is_final or Fact.VOLATILE in evidence.facts:
        return NoFix(f"this may serve other types too; for bfloat16 use {macro}")
    if quoting := macro_hazards.quoting(project, source, Span(span.start, end)):
        return NoFix(f"{quoting}, so rewrite it by hand with {macro}")
    opening = macro.encode() + (b"(*" if site.probe.function == "pointee" else b"(")
    return Fix(wrap(span, opening, b")", cut_after=end - span.end), needs_support=True)


RULE = Rule(
    name="half-bits",
    since=Version(6),
    summary="the members of `__half2` and `__hip_bfloat16` as bits",
    why="""
    From 6.0 `x` and `y` of a `__half2` are `__half` where they were `unsigned short`, so bits that go in or out are
    converted as numbers. Only uses as bits are reported. From 6.2 `__hip_bfloat16` has no `data`, which the fix
    restores, and an integer in its braces is a value. The older `hip_bfloat16` has not changed.
    """,
    before="#include <hip/hip_bf16.h>\nunsigned short bits(__hip_bfloat16 b) { return b.data; }",
    after="#include <hip/hip_bf16.h>\nunsigned short bits(__hip_bfloat16 b) { return HIPCOMPAT_BF16_BITS(b); }",
    scan=scan,
    advise=advise,
    is_suspect=_is_suspect,
)
