"""merge -> confirm, until every fix that is left holds."""

from dataclasses import dataclass

from hipcompat.codemod.fixing.changes import FileChange, merge
from hipcompat.codemod.fixing.confirm import Confirmer
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Advice, NoFix, Resolution
from hipcompat.paths import is_within


@dataclass(frozen=True)
class Repair:
    fixes: list[Resolution]
    changes: dict[str, FileChange]


def plan_repair(project: Project, chosen: list[Resolution], progress: Progress, *, is_limited: bool) -> Repair:
    """A fix that has to be withheld becomes a `NoFix` in its resolution."""
    outside = [each for each in chosen if not project.tree.owns(each.source.path)]
    withheld = {each: f"the file is {_where(project, each.source.path)}; run hipcompat there" for each in outside}
    confirmer = Confirmer(project, progress, is_limited and not project.settings.thorough)
    while True:
        chosen = _without(chosen, withheld)
        changes, withheld = merge(project, chosen)
        if not (withheld := withheld or confirmer.failures(chosen, changes)):
            return Repair(chosen, changes)


def _where(project: Project, path: str) -> str:
    return "in a submodule" if is_within(path, project.tree.root) else "outside the project"


def _without(chosen: list[Resolution], withheld: dict[Resolution, str]) -> list[Resolution]:
    by_macro = {each.fix.switches_code: reason for each, reason in withheld.items() if each.fix.switches_code}
    kept = []
    for each in chosen:
        if reason := withheld.get(each) or by_macro.get(each.fix.switches_code or b""):
            assert isinstance(each.verdict, Advice)
            each.verdict = Advice(each.verdict.change, NoFix(f"the fix was withheld: {reason}"))
        else:
            kept.append(each)
    return kept
