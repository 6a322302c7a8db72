"""Sets aside the sites that a baseline has, tells which of its entries are spent, and brings it up to date."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal, NamedTuple

from hipcompat import disk
from hipcompat.codemod import baseline_file, rules
from hipcompat.codemod.baseline_file import NAME, Entry
from hipcompat.codemod.detect import Detection
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.tree import Tree
from hipcompat.codemod.results import Spent
from hipcompat.codemod.rule import Advice, Doubt, Resolution
from hipcompat.codemod.source import anchors
from hipcompat.errors import HipcompatError
from hipcompat.paths import ancestors, is_repository, is_within
from hipcompat.patterns import regex

Update = Literal["record", "prune"] | None
_RENAMED = "{} names a file or a function that has been renamed: run with --prune-baseline."
# What a formatter can move, add or drop in a statement, and what the fix for vec-data changes around another site.
_RESTYLED = regex(r"\b(?:const|volatile)\b|\[\[\w+\]\]|[() ]|[A-Z][A-Z\d_]*_HIPVEC_ACCESS(?:\(\*)?|(?:\.|->)data\b")
# What the other fixes write in a statement, each with a form that the original comes to as well.
_FIXED = [
    (regex(r"\w+_WAVE_SIZE(?:_OR\(warpSize\))?|__AMDGCN_WAVEFRONT_SIZE_*|static_cast<int>\(warpSize\)"), "warpSize"),
    (regex(r"\w+_MEMORY_TYPE\b"), "memoryType"),
    (regex(r"(?:\w+::splat|static_cast)<([^<>]*)>"), r"\1"),
    (regex(r"\w+_SPLAT\((.*?),(?:[\w:]+|decltype\([^()]*\))\)(?=[)}])"), r"\1"),
    (regex(r"(?<=[({])([\w.+-]+)(?:,\1){1,3}(?=[)}])"), r"\1"),
]


class Outcome(NamedTuple):
    detections: list[Detection]
    """Without the sites that a baseline has."""
    baselined: int
    spent: tuple[Spent, ...]
    notes: tuple[str, ...]


@dataclass
class _Baseline:
    path: str
    tree: Tree
    is_new: bool
    checked: dict[str, frozenset[str]] = field(default_factory=dict)
    """The files of this run that it governs, each with the rules that ran."""
    sites: list[Resolution] = field(default_factory=list)

    @property
    def base(self) -> str:
        """Where its paths start."""
        folder, root = os.path.dirname(self.path), self.tree.root
        return folder if is_within(folder, root) or os.path.basename(self.path) == NAME else root

    def file_of(self, entry: Entry) -> str:
        return os.path.normpath(os.path.join(self.base, entry.path))

    def is_gone(self, file: str) -> bool:
        """A file that git has just not checked out is not."""
        return not disk.exists(file) and not any(each in self.tree.listing.absent for each in ancestors(file))

    def is_spent(self, entry: Entry) -> bool:
        """For one that matched no site: whether this run would have found it."""
        file = self.file_of(entry)
        if file in self.checked:
            return entry.rule in self.checked[file]
        is_looked_for = any(is_within(file, folder) for folder in self.tree.named_folders) and self.is_gone(file)
        return is_looked_for and any(entry.rule in ran for ran in self.checked.values())


def apply(detections: list[Detection], update: Update) -> Outcome:
    accepted: set[Resolution] = set()
    spent, notes = [], []
    for baseline in _baselines(detections, update):
        entries, content = (Counter[Entry](), b"") if baseline.is_new else baseline_file.read(baseline.path)
        sites = {site: _entry(site, baseline.base) for site in baseline.sites}
        matched, unmatched = _match(baseline, sites, entries)
        lapsed = Counter({entry: count for entry, count in unmatched.items() if baseline.is_spent(entry)})
        accepted |= sites.keys() if update == "record" else matched.keys()
        if not update:
            if any(entry[:3] != sites[site][:3] for site, entry in matched.items()):
                notes.append(_RENAMED.format(os.path.relpath(baseline.path)))
            spent += [Spent(os.path.relpath(baseline.file_of(each)), *each[1:4], lapsed[each]) for each in lapsed]
            continue
        fresh = unmatched - lapsed + Counter(entry for site, entry in sites.items() if site in accepted)
        baseline_file.write(baseline.path, fresh, content)
        added = fresh.total() - entries.total() + lapsed.total()
        notes.append(
            f"Wrote {os.path.relpath(baseline.path)}: {added} added, {lapsed.total()} removed, {fresh.total()} in all."
            + " Commit it, and later runs report only what is new." * baseline.is_new
        )
    left = [replace(each, resolutions=[r for r in each.resolutions if r not in accepted]) for each in detections]
    return Outcome(left, len(accepted), tuple(sorted(spent)), tuple(notes))


def _baselines(detections: list[Detection], update: Update) -> list[_Baseline]:
    """Each file has the one that its settings name, else the nearest above it."""
    found: dict[str, _Baseline] = {}
    tree = detections[0].project.tree

    @cache
    def nearest(folder: str) -> str | None:
        if disk.exists(path := os.path.join(folder, NAME)):
            return path
        is_top = folder == "/" or (is_repository(folder) and is_within(tree.root, folder))
        return None if is_top else nearest(os.path.dirname(folder))

    def governing(project: Project, folder: str) -> _Baseline | None:
        given = project.settings.baseline
        path = disk.real(given) if given else nearest(folder if is_within(folder, tree.root) else tree.root)
        if not path and update == "record":
            path = os.path.join(_first_home(project), NAME)
        if path and path not in found:
            if update and disk.is_link(path) and not is_within(disk.real(path), tree.root):
                raise HipcompatError(f"{os.path.relpath(path)} is a link to a file outside the project")
            found[path] = _Baseline(path, tree, is_new=update == "record" and not disk.exists(path))
        return found[path] if path else None

    for detection in detections:
        project = detection.project
        if project.settings.no_baseline:
            continue
        governed = {path: governing(project, os.path.dirname(path)) for path in project.named - detection.errors.keys()}
        for path, baseline in governed.items():
            if baseline:
                baseline.checked[path] = frozenset(rule.name for rule in rules.selected_for(project, path))
        for site in detection.resolutions:
            if isinstance(site.verdict, Advice | Doubt) and (baseline := governed.get(site.source.path)):
                baseline.sites.append(site)
    if update and not found:
        raise HipcompatError("there is no baseline to update: drop --no-baseline, or run --write-baseline first")
    return [found[path] for path in sorted(found)]


def _first_home(project: Project) -> str:
    """Without git the root is just the working directory, and a configuration above it says more."""
    root, file = project.tree.root, project.settings.file
    folder = disk.real(file.parent) if file and project.settings.home else root
    return folder if is_within(root, folder) else root


def _entry(site: Resolution, base: str) -> Entry:
    source, offset = site.source, site.offset
    if kinds.is_build_file(source.path):
        words = (b"", anchors.argument(source, offset))
    elif site.rule.is_once_a_file:
        words = (b"", anchors.name(source, offset))
    else:
        words = (anchors.owner(source, offset), anchors.statement(source, offset))
    scope, code = (each.decode(errors="backslashreplace") for each in words)
    kind = "finding" if isinstance(site.verdict, Advice) else "unresolved"
    return Entry(os.path.relpath(source.path, base), site.rule.name, scope, code, kind)


def _match(
    baseline: _Baseline, sites: dict[Resolution, Entry], entries: Counter[Entry]
) -> tuple[dict[Resolution, Entry], Counter[Entry]]:
    """The entry of each site that has one, and those that are left. Of sites that are alike, the last are the new."""
    matched = {}
    left, waiting = entries.copy(), sorted(sites, key=lambda site: (sites[site].kind, site.source.path, site.offset))
    for is_open, key in _ways_to_match(baseline):
        if not waiting:
            break
        offers: dict[Hashable, list[Entry]] = {}
        wanted = {key(sites[site]) for site in waiting}
        for entry in sorted(+left, key=lambda entry: entry.kind == "finding"):
            if key(entry) in wanted and is_open(entry):
                offers.setdefault(key(entry), []).append(entry)
        unmatched = []
        for site in waiting:
            # A site that was only in doubt, and is now proven, is a new break.
            fitting = (each for each in offers.get(key(sites[site]), ()) if each.kind in (sites[site].kind, "finding"))
            if taken := next((each for each in fitting if left[each]), None):
                left[taken] -= 1
                matched[site] = taken
            else:
                unmatched.append(site)
        waiting = unmatched
    return matched, +left


def _ways_to_match(baseline: _Baseline) -> Iterator[tuple[Callable[[Entry], bool], Callable[[Entry], Hashable]]]:
    """Which entries each way is open to, and what must agree: all, or all but the style or a name that changed."""
    owners = cache(anchors.owners)

    def lost_its_scope(entry: Entry) -> bool:
        source, name = baseline.tree.read(baseline.file_of(entry)), entry.scope.encode()
        return bool(name) and name not in source.macros and name not in owners(source)

    yield (lambda _: True), lambda entry: entry[:4]
    yield (lambda _: True), lambda entry: (*entry[:3], _without_style(entry.code))
    yield lost_its_scope, lambda entry: (entry.path, entry.rule, entry.code)
    yield (lambda entry: baseline.is_gone(baseline.file_of(entry))), lambda entry: entry[1:4]


def _without_style(code: str) -> str:
    for written, original in _FIXED:
        code = written.sub(original, code)
    return _RESTYLED.sub("", code)
