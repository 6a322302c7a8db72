import re
from collections.abc import Iterator
from functools import cache

from hipcompat.codemod.analysis import numbers, rows
from hipcompat.codemod.analysis.numbers import NumericUse
from hipcompat.codemod.project.declarations import declarations, declared_type, seeing, type_words
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Advice, Candidate, NoFix, Rule
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.expressions import postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.hip import changes
from hipcompat.hip.changes import Row
from hipcompat.hip.versions import Version

_ATTRIBUTES = b"hipPointerAttribute_t"


@cache
def _enums() -> dict[bytes, list[Row]]:
    enums: dict[bytes, list[Row]] = {}
    for row in changes.of_kind("renumbered"):
        enums.setdefault(row.owner, []).append(row)
    return enums


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    for enum, moved in _enums().items() if seeing(project, source, b"hip") else ():
        for offset, use in _numeric_uses(project, source, enum, moved):
            # Code for new versions alone was written with their numbers.
            later = [row for row in moved if row.since > rows.oldest(project, source, offset)]
            meant = [row for row in later if not use.numbers or row.fields["was"] in use.numbers]
            if meant and not use.is_stored and not _is_own(project, source, enum):
                row = meant[0]
                change = f"{row.when} renumbered `{enum.decode()}`"
                example = f"`{row.word.decode()}` was {row.fields['was']} and is {row.fields['now']}, so go by names"
                yield Candidate(source, offset, since=row.since, advice=Advice(change, NoFix(example)))


def _numeric_uses(project: Project, source: Source, enum: bytes, moved: list[Row]) -> Iterator[tuple[int, NumericUse]]:
    homes = seeing(project, source, enum)
    operands = list(_fields(project, source)) if enum == b"hipMemoryType" else []
    holder = re.compile(rb"\b%s[\s&*]+(?:const\s+)?(\w+)" % enum)
    for name in sorted({name for home in homes for name in holder.findall(home.raw)}):
        spans = (Span(at, at + len(name)) for at in source.find(name) if source.code_at(at))
        operands += [
            span for span in spans if numbers.numeric_use(source, numbers.operand_at(source, span))
            if not declared_type(source, span.start) and enum in type_words(project, source, span)
        ]  # fmt: skip
    for row in (row for row in moved if row.word in source.vocabulary):
        operands += [Span(at, at + len(row.word)) for at in source.find(row.word) if source.code_at(at)]
    for span in sorted(set(operands)):
        if use := numbers.numeric_use(source, numbers.operand_at(source, span)):
            yield span.start, use
    yield from numbers.conversions(source, enum) if homes else ()


def _fields(project: Project, source: Source) -> Iterator[Span]:
    """`a.type`, and a local that is set from it."""
    names = (b"type", b"memoryType", project.settings.prefix.macro.encode() + b"_MEMORY_TYPE")
    for name in names if seeing(project, source, _ATTRIBUTES) else ():
        for offset in source.find(name):
            code = source.code_at(offset)
            if not code or (joint := code.before(offset)).text not in (b".", b"->"):
                continue
            start = postfix_start(code, joint.start)
            if start is None or _ATTRIBUTES not in type_words(project, source, Span(start, joint.start)):
                continue
            yield Span(offset, offset + len(name))
            local = re.search(rb"\w[\s&]+(\w+)\s*=[^=;?]*\Z", source.scopes_at(offset).lead(start))
            if local and code.after(offset + len(name)).text in (b";", b")"):
                end = next((scope.end for scope in source.scopes.around(offset)[-1:]), offset)
                reads = (at for at in source.find(local[1]) if offset < at < end and source.code_at(at))
                yield from (Span(at, at + len(local[1])) for at in reads if code.before(at).text not in (b".", b"->"))


def _is_own(project: Project, source: Source, enum: bytes) -> bool:
    """A loader that declares the enum itself has numbers of its own."""
    return any(declarations(project, home, enum) for home in seeing(project, source, enum))


RULE = Rule(
    name="enum-value",
    since=Version(5, 4),
    summary="a renumbered enum that is taken as a number",
    why="""
    `hipMemoryType` was renumbered in 6.0, as were some enums of the graph API and of hipSPARSE. Code that compares
    one with a number, switches on numbers, casts a number to it or indexes by it still builds, and means something
    else. With a `--min-hip` that has the new numbers, such code is taken to be written for them.
    """,
    before="bool on_gpu(hipPointerAttribute_t a) { return a.type == 1; }",
    after="bool on_gpu(hipPointerAttribute_t a) { return a.type == hipMemoryTypeDevice; }",
    scan=scan,
)
