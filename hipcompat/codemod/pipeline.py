"""discover -> detect -> set aside what is silenced -> plan and confirm the fixes -> write -> report

The stages that need libclang or Jinja are imported when they are first needed, so that a run with nothing to parse
starts and ends at once.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hipcompat import disk, git, plain
from hipcompat.cache import Entry
from hipcompat.codemod import baseline, reporting, rules, silencing
from hipcompat.codemod.detect import Detection, detect
from hipcompat.codemod.project import other_code
from hipcompat.codemod.project.discovery import discover
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Problem, Progress, Report, no_progress
from hipcompat.codemod.rule import Advice, Fix, Resolution
from hipcompat.config import Configuration, settings_from
from hipcompat.errors import HipcompatError
from hipcompat.settings import Settings

if TYPE_CHECKING:
    from hipcompat.codemod.fixing.repair import Repair

Paths = str | Path | Iterable[str | Path]
_Mode = Literal["check", "diff", "write", "record", "prune"]
_SettingsAt = Callable[[str], Settings]

_MAY_BE_SPLIT = 3000
"""pre-commit and xargs split a long list of files over several runs, but into no pieces shorter than this, in bytes."""


def check(
    paths: Paths = ".",
    settings: Settings | Configuration | None = None,
    *,
    explain: bool = False,
    progress: Progress = no_progress,
    **overrides: object,
) -> Report:
    """Finds what HIP versions treat differently in the named files and folders. Writes nothing.

    A `Settings` holds for every file. Without one, each file has those of the nearest configuration file. Any other
    keyword takes the place of that one setting.
    """
    return _tracked(_run(_listed(paths), settings_from(settings, overrides), "check", explain, progress))


def fix(
    paths: Paths = ".",
    settings: Settings | Configuration | None = None,
    *,
    write: bool = True,
    explain: bool = False,
    progress: Progress = no_progress,
    **overrides: object,
) -> Report:
    """Checks, then applies every fix that `check` calls safe. With `write=False` it only reports the changes."""
    mode: _Mode = "write" if write else "diff"
    return _tracked(_run(_listed(paths), settings_from(settings, overrides), mode, explain, progress))


def write_baseline(
    paths: Paths = ".",
    settings: Settings | Configuration | None = None,
    *,
    prune: bool = False,
    explain: bool = False,
    progress: Progress = no_progress,
    **overrides: object,
) -> Report:
    """Checks, and records what it finds in the baseline. With `prune` it only removes the entries that are spent."""
    return _run(_listed(paths), settings_from(settings, overrides), "prune" if prune else "record", explain, progress)


def _listed(paths: Paths) -> list[str]:
    try:
        names = list(map(os.fsdecode, [paths] if isinstance(paths, str | bytes | os.PathLike) else paths))
    except TypeError:
        raise HipcompatError(f"paths must be a path or a list of paths, not {paths!r}") from None
    if any("\0" in name for name in names):
        raise HipcompatError("a path holds a NUL")
    return names


def _tracked(report: Report) -> Report:
    """Git's index is no input of a run, so it is asked afterwards."""
    names = {os.path.relpath(path, report.root): path for path in report.must_be_tracked}
    message = "git does not track it, so the commit would not build; `git add` it"
    problems = (Problem(names[name], message) for name in git.left_out_of_commit(os.path.abspath(report.root), names))
    return replace(report, errors=(*report.errors, *problems))


def _run(paths: list[str], settings_at: _SettingsAt, mode: _Mode, explain: bool, progress: Progress) -> Report:
    is_batch = mode == "write" and sum(map(len, paths)) + len(paths) >= _MAY_BE_SPLIT
    update = mode if mode in ("record", "prune") else None
    with ExitStack() as cleanup, disk.noting() as answers:
        discovery = discover(paths, settings_at)
        projects = [Project(discovery.tree, each.settings, frozenset(each.files), cleanup) for each in discovery.groups]
        rules.require_some(projects)
        cache, tree = None if update else projects[0].cache, discovery.tree
        named = (tree.root, tree.named_folders, discovery.groups, discovery.errors, discovery.unchecked)
        key = (os.getcwd(), named, mode, explain)
        if cache and (entry := cache.load(key, listing=lambda _: tree.listing.digest())):
            return plain.loads(Report, entry.content)
        for project in projects:
            project.named |= other_code.in_named_folders(project, discovery)
        # Everything is planned before the first write, so that nothing reads a half-fixed tree.
        found = [silencing.apply(detect(project, progress)) for project in projects]
        sifted = baseline.apply(found, update)
        repairs = _repairs(sifted.detections, mode, progress)
        if is_batch and _new_files(repairs):
            repairs = _placed_as_for_all(sifted.detections, settings_at, progress)
        parts = [_finish(*each, mode, explain) for each in zip(sifted.detections, repairs, strict=True)]
        report = reporting.combined(discovery, parts, sifted)
    if cache and not report.errors and not (mode == "write" and report.changes):
        cache.store(key, Entry(answers, plain.dumps(report)))
    return report


def _chosen(detection: Detection) -> list[Resolution]:
    return [
        each
        for each in detection.resolutions
        if isinstance(each.verdict, Advice) and isinstance(each.verdict.fix, Fix)
        if each.fix.safe or detection.project.settings.unsafe_fixes
    ]


def _repairs(detections: list[Detection], mode: _Mode, progress: Progress) -> "list[Repair | None]":
    """`check` plans and confirms the fixes too, so that it promises none that `fix` would withhold."""
    is_fixing = mode in ("diff", "write")
    chosen = {each.project: _chosen(each) for each in detections}

    def has_work(project: Project) -> bool:
        support_name = "/" + project.settings.prefix.file_name("support")
        return bool(chosen[project]) or (is_fixing and any(path.endswith(support_name) for path in project.named))

    if not any(map(has_work, chosen)):
        return [None] * len(chosen)
    from hipcompat.codemod.fixing import support
    from hipcompat.codemod.fixing.repair import plan_repair

    support.share_copies(chosen)
    return [
        plan_repair(project, fixes, progress, is_limited=not is_fixing) if has_work(project) else None
        for project, fixes in chosen.items()
    ]


def _new_files(repairs: "list[Repair | None]") -> list[str]:
    return [path for each in repairs if each for path, change in each.changes.items() if change.before is None]


def _placed_as_for_all(
    detections: list[Detection], settings_at: _SettingsAt, progress: Progress
) -> "list[Repair | None]":
    """For a run that may be one of several: a new header goes where a run on the whole project would put it."""
    from hipcompat.codemod.fixing import support

    whole = _run([detections[0].project.tree.root], settings_at, "diff", False, progress)
    for project in (each.project for each in detections):
        support.planned_copies(project)[:] = [os.path.abspath(each.path) for each in whole.changes if not each.before]
    return _repairs(detections, "write", progress)


def _finish(detection: Detection, repair: "Repair | None", mode: _Mode, explain: bool) -> Report:
    if not repair or mode not in ("diff", "write"):
        return reporting.of_detection(detection, explain)
    from hipcompat.codemod.fixing import writing

    failures = writing.write(detection.project.tree, repair.changes) if mode == "write" else None
    return reporting.of_repair(detection, repair, failures, explain)
