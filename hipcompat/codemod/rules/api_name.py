from collections.abc import Iterator

from hipcompat.codemod.analysis import rows
from hipcompat.codemod.project import macro_hazards
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.expansion import expansions
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.targets import HOST_C
from hipcompat.codemod.rule import Advice, Candidate, Fix, NoFix, Rule
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.hip.changes import Row
from hipcompat.hip.versions import Version


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    for row, span in rows.uses(project, source, "renamed", "removed"):
        name = source.raw[span.start : span.end].decode()
        if row.kind == "removed":
            advice = Advice(f"{row.when} removed `{name}`", NoFix(row.note))
        elif "language" not in row.fields or _is_bare_in_c(project, source, span):
            advice = Advice(f"from {row.when} `{name}` is `{row.to.decode()}`", _rename(project, source, span, row))
        else:
            continue
        yield Candidate(source, span.start, since=row.since, advice=advice)
    for row, offset in rows.pasted(project, source, "renamed", "removed"):
        if "language" not in row.fields:
            advice = Advice(f"{row.when} has no `{row.name}`", NoFix(rows.PASTED if row.to else row.note))
            yield Candidate(source, offset, since=row.since, advice=advice)


def _is_bare_in_c(project: Project, source: Source, span: Span) -> bool:
    """A typedef that is gone leaves the struct's tag, which C++ takes as well."""
    code = source.code_at(span.start)
    is_bare = code and code.before(span.start).text != b"struct"
    macro = source.macro_at(span.start)
    places = expansions(project, source, macro.name) if macro else [(source, span.start)]
    return bool(is_bare) and any(any(builds_reaching(project, *place, (HOST_C,))) for place in places)


def _rename(project: Project, source: Source, span: Span, row: Row) -> Fix | NoFix:
    if quoting := macro_hazards.quoting(project, source, span):
        return NoFix(f"{quoting}, so rewrite it by hand")
    if rows.oldest(project, source, span.start) >= row.exists:
        return Fix((Edit(*span, row.to),), safe=row.is_checked)
    gated = b"%s_RENAMED(%s, %s, %s)" % (project.settings.prefix.macro.encode(), row.gate.encode(), row.word, row.to)
    return Fix((Edit(*span, gated),), safe=row.is_checked, needs_support=True)


RULE = Rule(
    name="api-name",
    since=Version(5, 4),
    summary="a name that HIP or a library renamed or removed",
    why="""
    The change tables list them, and `hipcompat rule SYMBOL` tells of any one. A rename gets the new name where that
    exists from `--min-hip` on, and otherwise a macro that picks by version. A name that the project declares itself
    is left alone.
    """,
    before="hiparray store;",
    after="hipArray_t store;",
    scan=scan,
)
