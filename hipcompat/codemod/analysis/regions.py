"""Candidates that only have code parsed, so that clang marks what no scan can foresee."""

from collections.abc import Iterable, Iterator

from hipcompat.codemod.project import vectors
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Candidate
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact


def around(source: Source, offsets: Iterable[int], marks: frozenset[Fact]) -> Iterator[Candidate]:
    """One for each branch, and one more for the templates and macros in it."""
    first = {(source.is_generic(at), *source.branches.choices(at)[-1:]): at for at in sorted(offsets, reverse=True)}
    return (Candidate(source, offset, marks, extent="region") for offset in sorted(first.values()))


def wherever_vectors_arrive(
    project: Project, source: Source, marks: frozenset[Fact], mentions: Iterable[int] = ()
) -> Iterator[Candidate]:
    """Through `auto`, a member or a pasted name, a file can have a vector that it never names."""
    if vectors.reaches_vector_name(project, source) or vectors.may_paste_vector_name(project, source):
        first = {tuple(source.branches.choices(at)[-1:]): at for at in sorted(mentions, reverse=True)} | {(): 0}
        yield from (Candidate(source, offset, marks, extent="optional region") for offset in sorted(first.values()))
