"""confirm -> merge -> write: what becomes of the fixes that a survey offers."""

from dataclasses import dataclass

from hipcompat.codemod.analysis import confirming
from hipcompat.codemod.fixing import writing
from hipcompat.codemod.fixing.changes import FileChange, merge
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Case
from hipcompat.paths import is_within


@dataclass(frozen=True)
class Repair:
    applied: set[Case]
    withheld: dict[Case, str]
    changes: dict[str, FileChange]
    failures: dict[str, str]
    """The files that could not be written."""


def repair(project: Project, named: list[str], cases: list[Case], write: bool, progress: Progress) -> Repair:
    editable = set(filter(project.tree.owns, named))
    withheld = {
        case: f"the file is {'in a submodule' if is_within(path, project.tree.root) else 'outside the project'};"
        " run hipcompat there"
        for case in cases
        if (path := case.candidate.source.path) not in editable
    }
    withheld |= confirming.refuted(project, [case for case in cases if case not in withheld], progress)
    changes, unplaced = merge(project, [case for case in cases if case not in withheld], editable)
    withheld |= unplaced
    failures = writing.write(project.tree, changes) if write else {}
    return Repair(
        {case for case in cases if case not in withheld and case.candidate.source.path not in failures},
        withheld,
        {path: change for path, change in changes.items() if path not in failures},
        failures,
    )
