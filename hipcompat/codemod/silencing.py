"""Sets aside the sites that comments silence, and warns of the comments that are wrong or do nothing."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from hipcompat.codemod import rules
from hipcompat.codemod.detect import Detection
from hipcompat.codemod.project import kinds
from hipcompat.codemod.rule import Advice, BlindSpot, Fix, NoFix, Resolution
from hipcompat.codemod.source import suppressions
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.suppressions import Suppression
from hipcompat.errors import unknown


def apply(detection: Detection) -> Detection:
    project = detection.project
    by_source: dict[Source, list[Resolution]] = {}
    for each in sorted(detection.resolutions, key=lambda each: each.offset):
        if each.verdict and (each.candidate.extent == "site" or not isinstance(each.verdict, BlindSpot)):
            by_source.setdefault(each.source, []).append(each)

    silenced: set[Resolution] = set()
    warnings, meant = [], []
    for source in map(project.read, sorted(project.named - detection.errors.keys())):
        comments = [] if source.is_generated else suppressions.of(source, kinds.is_build_file(source.path))
        ran = {rule.name for rule in rules.selected_for(project, source.path)} if comments else set()
        for comment in map(_without_prose, comments):
            covered = _within(by_source.get(source, []), comment.span, comment.line)
            named = [each for each in covered if comment.names_rule(each.rule.name)]
            silenced.update(named)
            if comment.is_void or set(comment.names or ()) - rules.RULES.keys():
                meant += [(each, "its suppression is faulty") for each in covered]
            elif not named:
                nearby = _within(by_source.get(source, []), *suppressions.also_meant(source, comment))
                meant += [
                    (each, "a suppression nearby may be meant for it")
                    for each in nearby
                    if comment.names_rule(each.rule.name)
                ]
            warnings += [(source, comment.offset, text) for text in _faults(comment, named, ran)]
    for site, cause in meant:
        _withhold(site, cause)
    return replace(
        detection,
        resolutions=[each for each in detection.resolutions if each not in silenced],
        suppressed=sum(not isinstance(each.verdict, BlindSpot) for each in silenced),
        warnings=warnings,
    )


def _without_prose(comment: Suppression) -> Suppression:
    """In `ignore false-positive` the words are the reason, and in `ignore vec-splat` a rule."""
    if not comment.may_be_prose:
        return comment
    from difflib import get_close_matches

    names = tuple(name for name in comment.names or () if get_close_matches(name, rules.RULES, cutoff=0.85))
    return replace(comment, names=names) if names else replace(comment, names=None, fault=None)


def _within(sites: list[Resolution], *spans: Span) -> list[Resolution]:
    bounds = ([bisect_left(sites, at, key=lambda site: site.offset) for at in span] for span in spans)
    return list(dict.fromkeys(site for first, last in bounds for site in sites[first:last]))


def _withhold(site: Resolution, cause: str) -> None:
    """Its author meant to exempt it, and neither a slip of the pen nor a formatter should undo that."""
    if isinstance(site.verdict, Advice) and isinstance(site.verdict.fix, Fix):
        site.verdict = Advice(site.verdict.change, NoFix(f"the fix was withheld: {cause}"))


def _faults(comment: Suppression, silenced: list[Resolution], ran: set[str]) -> Iterator[str]:
    if comment.fault:
        yield f"malformed suppression: {comment.fault}"
    if comment.is_void:
        return
    for name in comment.names or ():
        if name not in rules.RULES:
            yield f"this suppression names an {unknown('rule', name, rules.RULES)}"
        elif name in ran and not any(each.rule.name == name for each in silenced):
            yield f"unused suppression: nothing here breaks {name}; remove it"
    if comment.names is None and not silenced and ran == rules.RULES.keys():
        yield "unused suppression: nothing here breaks a rule; remove it"
    if any(not comment.span.holds(each.offset) for each in silenced):
        yield "fragile suppression: a formatter would part it from a site; give each statement on the line its own"
