"""discover -> detect -> plan and confirm the fixes -> write -> report

The stages that need libclang or Jinja are imported when they are first needed, so that a run with nothing to parse
starts and ends at once.
"""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from hipcompat import disk, plain
from hipcompat.cache import Entry
from hipcompat.codemod import reporting
from hipcompat.codemod.detect import Detection, detect
from hipcompat.codemod.project.discovery import discover
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Progress, Report, no_progress
from hipcompat.codemod.rule import Advice, Fix
from hipcompat.config import Configuration
from hipcompat.settings import Settings

Paths = str | Path | Sequence[str | Path]
_Mode = Literal["check", "diff", "write"]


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
    return _run(paths, settings, "check", explain, progress)


def fix(
    paths: Paths = ".",
    settings: Settings | Configuration | None = None,
    *,
    write: bool = True,
    explain: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Checks, then applies every fix that `check` calls safe. With `write=False` it only reports the changes."""
    return _run(paths, settings, "write" if write else "diff", explain, progress)


def _run(
    paths: Paths, settings: Settings | Configuration | None, mode: _Mode, explain: bool, progress: Progress
) -> Report:
    settings_at = (lambda _: settings) if isinstance(settings, Settings) else (settings or Configuration()).at
    with ExitStack() as cleanup, disk.noting() as answers:
        discovery = discover([paths] if isinstance(paths, str | Path) else paths, settings_at)
        projects = [Project(discovery.tree, each.settings, frozenset(each.files), cleanup) for each in discovery.groups]
        cache = projects[0].cache
        key = (os.getcwd(), discovery.tree.root, discovery.groups, discovery.errors, discovery.unchecked, mode, explain)
        if cache and (entry := cache.load(key, listing=lambda _: discovery.tree.listing.digest())):
            return plain.loads(Report, entry.content)
        # All detection comes before the first write, so that none reads a half-fixed tree.
        detections = [detect(project, progress) for project in projects]
        report = reporting.combined(discovery, [_finish(each, mode, explain, progress) for each in detections])
    if cache and not report.errors and not (mode == "write" and report.changes):
        cache.store(key, Entry(answers, plain.dumps(report)))
    return report


def _finish(detection: Detection, mode: _Mode, explain: bool, progress: Progress) -> Report:
    """`check` plans and confirms the fixes too, so that it promises none that `fix` would withhold."""
    project = detection.project
    chosen = [
        each
        for each in detection.resolutions
        if isinstance(each.verdict, Advice) and isinstance(each.verdict.fix, Fix)
        if each.fix.safe or project.settings.unsafe_fixes
    ]
    support_name = "/" + project.settings.prefix.file_name("support")
    if not chosen and (mode == "check" or not any(path.endswith(support_name) for path in project.named)):
        return reporting.of_detection(detection, explain)
    from hipcompat.codemod.fixing import writing
    from hipcompat.codemod.fixing.repair import plan_repair

    repair = plan_repair(project, chosen, progress, is_limited=mode == "check")
    if mode == "check":
        return reporting.of_detection(detection, explain)
    failures = writing.write(project.tree, repair.changes) if mode == "write" else None
    return reporting.of_repair(detection, repair, failures, explain)
