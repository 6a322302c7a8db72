from collections.abc import Iterator

from hipcompat.codemod.analysis import regions
from hipcompat.codemod.project import macro_hazards
from hipcompat.codemod.project.declarations import declared_type, seeing, type_words, with_aliases
from hipcompat.codemod.project.project import Project, reads, remembered
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.rule import Advice, Candidate, Evidence, Fix, NoFix, Rule
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.edits import Edit, wrap
from hipcompat.codemod.source.expressions import postfix_start, unary_end
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.hip.names import COMPLEX_NAMES
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_MARKS = frozenset([Fact.FLOAT_PAIRS, Fact.DOUBLE_PAIRS])
_COMPLEX = regex(rb"(?:make_)?(?:hip|cu)(?:Float|Double)?Complex\w*|(?:hip|cu)C(?:onj|add|sub|mul|div|fma)f?")
_ALIAS = regex(
    rb"typedef\s[\w\s]*?\b(?:%(types)s)[\s*&]+(\w+)|(?:using|define)\s+(\w+)[\s=]+(?:%(types)s)\b"
    % {b"types": b"|".join(sorted(COMPLEX_NAMES))}
)
_DECLARATOR = regex(rb"(?:\s+const\b)?[\s*&>]*(\w+)")
_OPERATOR = regex(rb"(?<=[\w)\]])\s*([*/])")
_SIZE_OF, _NUMBER = regex(rb"sizeof\s*\(\s*\Z"), regex(rb"\s*(?:sizeof\b|[\d.][\w.]*\s*\Z)")
_FFT_TYPES = frozenset([b"hipfftComplex", b"hipfftDoubleComplex"])
_OWN_OPERATOR = regex(rb"operator\s*[*/]=?\s*\([^()]*(?:Complex|float2|double2)")
_CHANGE = "from HIP 6.1 `*` and `/` on complex numbers go lane by lane, so (1+2i)(3+4i) is 3+8i"


def _sees_complex(project: Project, source: Source) -> bool:
    return (
        any(seeing(project, source, name) for name in COMPLEX_NAMES) if seeing(project, source, b"Complex") else False
    )


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    """Only a typedef shows the intent, so the text has to. Clang says whether the operator is HIP's."""
    yield from _of_fft_types(project, source)
    if not _sees_complex(project, source):
        return
    mentions = (at for name in COMPLEX_NAMES for at in source.find(name))
    named = [at for at in mentions if not _SIZE_OF.search(source.masked, max(0, at - 12), at)]
    types, names = _complex_names(project, source)
    no_operands = types | {b"const", b"void", b"int", b"float", b"double"}
    stars = (found.start(1) for found in _OPERATOR.finditer(source.masked))
    operators = (at for at in stars if Code(source.masked, 0, at).before(at).text not in no_operands)
    yield from regions.around(source, [*named, *(at for at in operators if _may_take(source, at, names))], _MARKS)


def _may_take(source: Source, operator: int, names: frozenset[bytes]) -> bool:
    """Whether one operand has one of the names, and the other is not plainly a number."""
    code = source.code_at(operator)
    if not code or names.isdisjoint(lexing.words(source.masked[slice(*source.line_span(operator))])):
        return False
    after = code.after(operator).end
    if code.after(code.after(after).end).text == b"=":  # `void* buffer = 0`
        return False
    is_in_body = source.macro_at(operator) or source.scopes.function(operator)
    if not is_in_body and declared_type(source, code.after(after).start):
        return False
    start, end = postfix_start(code, operator), unary_end(code, after)
    if start is None or end is None:
        return code.after(after).text not in (b")", b"*", b">", b",")
    sides = code[Span(start, operator)], code[Span(after, end)]
    is_first = code.before(start).text not in (b"*", b"/")  # in `a * 2 * b`, the left operand is all of `a * 2`
    if _NUMBER.match(sides[1]) or (is_first and _NUMBER.match(sides[0])):
        return False
    return not is_first or not names.isdisjoint(lexing.words(b" ".join(sides)))


def _of_fft_types(project: Project, source: Source) -> Iterator[Candidate]:
    """hipFFT's typedefs are not in the model, so here the declarations alone decide."""
    if not any(seeing(project, source, name) for name in _FFT_TYPES) or reads(project, source, _has_own_operator):
        return
    for found in _OPERATOR.finditer(source.masked):
        if code := source.code_at(found.start(1)):
            operator = code.after(found.start(1))
            start, end = postfix_start(code, operator.start), unary_end(code, operator.end)
            sides = [Span(start, operator.start), Span(operator.end, end)] if start and end else []
            types = (type_words(project, source, code.trimmed(side)) for side in sides)
            is_type = not sides or _is_fft_type(project, source, code.before(operator.start).text)
            if not is_type and all(words & _FFT_TYPES for words in types):
                name = "hipCdiv" if found[1] == b"/" else "hipCmul"
                yield Candidate(source, operator.start, advice=Advice(_CHANGE, NoFix(f"call `{name}` or `{name}f`")))


def _has_own_operator(_: Project, source: Source) -> bool:
    return bool(_OWN_OPERATOR.search(source.raw) and _OWN_OPERATOR.search(source.masked))


def _is_fft_type(project: Project, source: Source, word: bytes) -> bool:
    """Unlike a variable, an alias leads to the type with no declaration in between."""
    return not _FFT_TYPES.isdisjoint(with_aliases(project, source, word))


def _complex_names(project: Project, source: Source) -> tuple[frozenset[bytes], frozenset[bytes]]:
    """The complex types and their aliases. Then those along with every word that shares a declaration with one."""
    homes = {source, *(home for name in COMPLEX_NAMES for home in seeing(project, source, name))}
    types = COMPLEX_NAMES.union(*(_aliases(project, home) for home in homes))
    return types, types.union(*(_declared_as(project, home, types) for home in homes))


@remembered
def _aliases(project: Project, source: Source) -> set[bytes]:
    found = _ALIAS.finditer(source.masked)
    return {each[1] or each[2] for each in found if versions_reaching(project, source, each.start())}


@remembered
def _declared_as(_: Project, source: Source, types: frozenset[bytes]) -> set[bytes]:
    starts = (at + len(name) for name in types for at in source.find(name))
    return {found[1] for at in starts if (found := _DECLARATOR.match(source.masked, at))} - {b"const"}


def advise(project: Project, candidate: Candidate, evidence: Evidence) -> Advice | None:
    if candidate.advice:
        return candidate.advice
    source, offset = candidate.source, candidate.offset
    code = source.code_at(offset)
    if candidate.extent != "site" or not code:
        return None
    operator = code.after(offset)
    name = ("hipCdiv" if operator.text[:1] == b"/" else "hipCmul") + ("f" if Fact.FLOAT_PAIRS in evidence.facts else "")
    start, end = postfix_start(code, offset), unary_end(code, operator.end)
    sides = [Span(start or offset, code.before(offset).end), Span(code.after(operator.end).start, end or operator.end)]
    if operator.text[:1] not in (b"*", b"/"):  # a library's template or macro
        sides = [token.span for token in code.tokens(source.line_span(offset)) if token.is_name]
    words = {word for side in sides if side.start < side.end for word in type_words(project, source, side)}
    if not any(map(_COMPLEX.fullmatch, words)):
        is_for_complex = source.is_generic(offset) and _has_complex_users(project, source, offset, evidence)
        return (
            Advice(_CHANGE, NoFix(f"give complex numbers an overload that calls `{name}`")) if is_for_complex else None
        )
    if start is None or end is None or operator.text not in (b"*", b"/") or _MARKS.issubset(evidence.facts):
        return Advice(_CHANGE, NoFix(f"call `{name}`"))
    is_part = code.before(start).text in (b"*", b"/", b"&", b")", b"++", b"--")
    if is_part or source.splits(Span(start, end)) or macro_hazards.quoting(project, source, Span(start, end)):
        return Advice(_CHANGE, NoFix(f"call `{name}`"))
    comma = Edit(sides[0].end, sides[1].start, b", ")
    return Advice(_CHANGE, Fix((*wrap(Span(start, end), name.encode() + b"(", b")"), comma), safe=False))


def _has_complex_users(project: Project, source: Source, offset: int, evidence: Evidence) -> bool:
    """Whether a call of its template or macro has an argument or a template argument that is complex."""
    owners = [source.macro_at(offset), *source.scopes.around(offset)]
    for user in {source, *map(project.read, evidence.users)}:
        for at in (at for owner in owners if owner and owner.name for at in user.find(owner.name)):
            code = user.code_at(at)
            tokens = code.tokens(Span(at, code.text.find(b";", at, code.end) % (code.end + 1))) if code else ()
            words = (word for each in tokens if each.is_name for word in type_words(project, user, each.span))
            if user.scopes.function(at) is not source.scopes.function(offset) and any(map(_COMPLEX.fullmatch, words)):
                return True
    return False


RULE = Rule(
    name="complex-product",
    since=Version(6, 1),
    summary="`*` and `/` on `hipComplex`",
    why="""
    (1+2i)(3+4i) is -5+10i up to HIP 5.5, an error up to 6.0, and 3+8i from 6.1, since `hipComplex` is `float2`. An
    operand that was declared with a complex type shows what was meant. The fix is unsafe, as it changes the result
    on 6.1 and later. A product with a real number, and one by the project's own operator, are left alone.
    """,
    before="#include <hip/hip_complex.h>\nhipComplex square(hipComplex z) { return z * z; }",
    after="#include <hip/hip_complex.h>\nhipComplex square(hipComplex z) { return hipCmulf(z, z); }",
    scan=scan,
    advise=advise,
    marks=_MARKS,
)
