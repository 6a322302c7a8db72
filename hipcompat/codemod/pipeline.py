"""discover -> survey -> repair -> report

The stages that need libclang or Jinja are imported when they are first needed, so that a run with nothing to parse
starts and ends at once.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from hipcompat.codemod import reporting
from hipcompat.codemod.detect import Survey, survey
from hipcompat.codemod.project.discovery import discover
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Progress, Report, no_progress
from hipcompat.config import Configuration
from hipcompat.settings import Settings

Paths = str | Path | Sequence[str | Path]


def check(
    paths: Paths = ".",
    settings: Settings | Configuration | None = None,
    *,
    explain: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Finds what HIP versions treat differently in the named files and folders. Writes nothing.

    A `Settings` holds for every file. Without one, each file has those of the nearest configuration file.
    """
    return _run(paths, settings, progress, lambda found: reporting.of_survey(found, explain))


def fix(
    paths: Paths = ".",
    settings: Settings | Configuration | None = None,
    *,
    write: bool = True,
    explain: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Checks, then applies every fix that can be confirmed. With `write=False` it only reports the changes."""

    def finish(found: Survey) -> Report:
        own = found.project.settings
        chosen = [case for case in found.cases if case.advice.fix and (case.fix.safe or own.unsafe_fixes)]
        support_name = "/" + own.prefix.file_name("support")
        if not chosen and not any(path.endswith(support_name) for path in found.named):
            return reporting.of_survey(found, explain)
        from hipcompat.codemod.fixing.repair import repair

        return reporting.of_repair(found, repair(found.project, found.named, chosen, write, progress), write, explain)

    return _run(paths, settings, progress, finish)


def _run(
    paths: Paths, settings: Settings | Configuration | None, progress: Progress, finish: Callable[[Survey], Report]
) -> Report:
    settings_at = (lambda _: settings) if isinstance(settings, Settings) else (settings or Configuration()).at
    discovery = discover([paths] if isinstance(paths, str | Path) else paths, settings_at)
    # Every survey comes before the first write, so that none reads a half-fixed tree.
    surveys = [survey(Project(discovery.tree, group.settings), group.files, progress) for group in discovery.groups]
    return reporting.combined(discovery, list(map(finish, surveys)))
