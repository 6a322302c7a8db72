import re
from collections.abc import Iterator

from hipcompat.codemod.analysis import members, rows
from hipcompat.codemod.project import macro_hazards
from hipcompat.codemod.project.declarations import seeing, type_words
from hipcompat.codemod.project.project import Project, compiled_with, remembered
from hipcompat.codemod.project.reach import is_compiled_from
from hipcompat.codemod.rule import Advice, Candidate, Evidence, Fix, NoFix, Rule
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.edits import Edit, wrap
from hipcompat.codemod.source.expressions import operands
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.hip import changes
from hipcompat.hip.changes import Row
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

# The library's own functions, and wrappers of those that take as many arguments as the old `trmm`.
_ANOTHER_ROUTINE = regex(rb"(?:(?:roc|hip)(?:blas|sparse)\w*|(?i:trsm|gemv|symm|hemm|syr2k|her2k)[\w<>:]*)\Z")
_ARRAYS = frozenset(b"hipArray hipArray_t hipArray_const_t hiparray".split())


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    for row, span in rows.uses(project, source, "call"):
        change = f"from {row.when} `{row.name}` takes other arguments"
        calls = {name.start: _arguments(source, name.end) for name in (span, *_aliases(source, span))}
        for offset, arguments in calls.items():
            if _is_old(source, arguments, row):
                advice = Advice(change, _fix(project, source, arguments, row))
                yield Candidate(source, offset, since=row.since, advice=advice)
        is_forwarded = any(
            re.search(rb"\.\.\.|__VA_ARGS__", source.masked[slice(*each[-1])]) for each in calls.values() if each
        )
        if (is_forwarded or not any(calls.values())) and _is_called_the_old_way(project, source, row):
            advice = Advice(change, NoFix("it is called through a pointer or an alias, so port that call"))
            yield Candidate(source, span.start, since=row.since, advice=advice)
    if seeing(project, source, b"hipArray"):
        yield from _array_fields(project, source)


def _aliases(source: Source, span: Span) -> Iterator[Span]:
    """After `#define TRMM rocblas_dtrmm`, the calls are those of TRMM."""
    macro = source.macro_at(span.start)
    if macro and macro.parameters is None and len(source.macros[macro.name]) == 1:
        is_alias = len(source.body(macro)) == span.end - span.start
        yield from (Span(at, at + len(macro.name)) for at in source.find(macro.name) if is_alias)


def _arguments(source: Source, name_end: int) -> list[Span]:
    code = source.code_at(name_end - 1)
    return operands(code, opener.start) if code and (opener := code.after(name_end)).text == b"(" else []


def _is_old(source: Source, arguments: list[Span], row: Row) -> bool:
    return len(arguments) == row.fields["arguments"] and b"_DROPPED" not in source.masked[slice(*arguments[-1])]


def _is_called_the_old_way(project: Project, source: Source, row: Row) -> bool:
    """A dozen arguments are rare enough for any such call to be the one, unless one by its name has more."""
    routine = row.word[-4:]  # without the library's prefix and the letter for the precision
    calls = _long_calls(project, source, row.since) if row.fields["arguments"] > 8 else []
    named = [(file, arguments) for file, callee, arguments in calls if routine in callee.lower()]
    is_ported = any(len(arguments) > row.fields["arguments"] for _, arguments in named)
    suspects = named if is_ported else [(file, arguments) for file, _, arguments in calls]
    return any(_is_old(file, arguments, row) for file, arguments in suspects)


@remembered
def _long_calls(project: Project, source: Source, since: Version) -> list[tuple[Source, bytes, list[Span]]]:
    """Each with the end of what is called."""
    return [
        (file, callee, _arguments(file, found.end()))
        for file in compiled_with(project, source)
        for found in re.finditer(rb"[\w)](?=\s*\((?:[^;,]*+,){8})", file.masked)
        if file.scopes.function(found.start()) and is_compiled_from(project, file, found.start(), since)
        if not _ANOTHER_ROUTINE.search(callee := file.masked[max(0, found.start() - 60) : found.end()].split()[-1])
    ]


def _fix(project: Project, source: Source, arguments: list[Span], row: Row) -> Fix | NoFix:
    if "repeat" in row.fields:
        first, last, macro = row.fields["repeat"][0], row.fields["repeat"][-1], "TWICE"
        by_hand = "pass B and what describes it a second time, as the output"
    elif "drop" in row.fields:
        first, last, macro, by_hand = row.fields["drop"] - 1, row.fields["drop"], "DROPPED", "drop the last"
    else:
        return NoFix(row.note)
    span = Span(arguments[first].start, arguments[last].end)
    affected = source.masked[arguments[first if macro == "TWICE" else last].start : span.end]
    if not rows.is_repeatable(affected) or source.splits(span) or macro_hazards.quoting(project, source, span):
        return NoFix(by_hand)
    if rows.oldest(project, source, span.start) >= row.since:
        repeated = Edit(span.end, span.end, b", " + source.raw[span.start : span.end])
        return Fix((repeated if macro == "TWICE" else Edit(arguments[first].end, span.end, b""),), safe=row.is_checked)
    opening = f"{project.settings.prefix.macro}_{macro}({row.gate}, ".encode()
    return Fix(wrap(span, opening, b")"), safe=row.is_checked, needs_support=True)


def _array_fields(project: Project, source: Source) -> Iterator[Candidate]:
    """A `hipArray` is only ever had through a pointer."""
    for row in (row for row in changes.of_kind("field") if row.owner == b"hipArray"):
        advice = Advice(f"{row.when} removed the fields of `hipArray`", NoFix(row.note))
        for site in members.member_candidates(project, source, row.word, frozenset([Fact.ARRAY])):
            if site.probe and (site.probe.function == "pointee" or source.masked[site.probe.span.end - 1] == ord(")")):
                site = site._replace(since=row.since, advice=advice, repeats=None)
                if b"hipArray" in source.raw or _is_suspect(project, site, Evidence()):
                    yield site
    for offset in source.find(b"hipArray"):
        code = source.code_at(offset)
        if code and (following := code.after(offset + len(b"hipArray"))).text not in (b"*", b"&", b"const"):
            is_sized = code.before(offset).text == b"new" or source.masked.endswith(b"sizeof(", 0, offset)
            if is_sized or (following.is_name and b"typedef" not in source.scopes_at(offset).lead(offset)):
                advice = Advice(
                    "from HIP 6.0 `hipArray` has no size", NoFix("hold a `hipArray_t` from `hipMallocArray`")
                )
                yield Candidate(source, offset, since=Version(6), advice=advice)


def _is_suspect(project: Project, site: Candidate, _: Evidence) -> bool:
    return bool(site.probe and _ARRAYS & type_words(project, site.source, site.probe.span))


RULE = Rule(
    name="api-signature",
    since=Version(5, 4),
    summary="a call whose arguments changed, and the fields of `hipArray`",
    why="""
    From 6.0 `trmm` in rocBLAS and hipBLAS writes to a matrix of its own, `hipsparseSpSV_solve` takes no buffer, and
    `hipArray` is opaque. A call is told by its number of arguments, and a field by its struct. The fix for `trmm`
    passes B as the output too, so there is none where evaluating B has an effect.
    """,
    before="#define TRMM(b, ldb) rocblas_dtrmm(h, side, fill, op, diag, m, n, one, a, lda, b, ldb)",
    after="#define TRMM(b, ldb) rocblas_dtrmm(h, side, fill, op, diag, m, n, one, a, lda, "
    "HIPCOMPAT_TWICE(ROCBLAS_4, b, ldb))",
    scan=scan,
    is_suspect=_is_suspect,
)
