from collections.abc import Iterator

from hipcompat.codemod.analysis import renumbered
from hipcompat.codemod.project.declarations import seeing
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Advice, Candidate, NoFix, Rule
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import Version


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    for enum in renumbered.enums() if seeing(project, source, b"hip") else ():
        for offset, row in renumbered.old_numbers(project, source, enum):
            change = f"{row.when} renumbered `{enum.decode()}`"
            example = f"`{row.word.decode()}` was {row.fields['was']} and is {row.fields['now']}, so go by names"
            yield Candidate(source, offset, since=row.since, advice=Advice(change, NoFix(example)))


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
