"""Parses one unit with its probes in place, and turns clang's diagnostics into plain answers. Runs in a worker."""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from hipcompat.analysis import units
from hipcompat.analysis.units import Unit
from hipcompat.frontend.parsing import Diagnostic, Place, TranslationUnit, parse
from hipcompat.project import vectors
from hipcompat.project.graph import MODEL
from hipcompat.project.project import Project
from hipcompat.sites import Candidate, Probe
from hipcompat.text.constructions import construction_at
from hipcompat.text.edits import Edit, Rewrite, wrap

_WORD = re.compile(r"hipcompat:([\w-]+)$")
_MISSING = re.compile(r"'(.*)' file not found")
_VECTOR_TEMPLATES = ("HIP_vector_type", "HIP_vector_base")


@dataclass
class Heard:
    words: set[str] = field(default_factory=set)
    settled: bool = False
    """Whether some word holds for every instantiation."""
    via: set[str] = field(default_factory=set)


class Trouble(NamedTuple):
    place: Place
    message: str


@dataclass
class Answer:
    """Places are in the original text."""

    probes: dict[int, Heard] = field(default_factory=dict)
    """By index in the unit's `asked`."""
    marks: dict[Place, Heard] = field(default_factory=dict)
    errors: list[Trouble] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


def ask(project: Project, unit: Unit) -> Answer:
    edits: dict[str, list[Edit]] = {}
    askers: dict[tuple[str, Edit | None], list[int]] = {}
    for index, candidate in enumerate(unit.asked):
        for edit in _wrapping(candidate.site.probe) if candidate.site.probe else ():
            edits.setdefault(candidate.source.path, []).append(edit)
            askers.setdefault((candidate.source.path, edit), []).append(index)
    rewrites = units.rewrites(project, unit, edits)
    files = {path: rewrite.text for path, rewrite in rewrites.items()} | {units.MAIN: units.main_text(project, unit)}
    parsed = parse(units.MAIN, units.arguments(project, unit) + units.HEARING_MARKS, files)

    answer = Answer()

    def listeners(place: Place) -> list[Heard]:
        offset, edit = rewrites[place.path].backward(place.offset)
        if edit:
            return [answer.probes.setdefault(index, Heard()) for index in askers.get((place.path, edit), ())]
        return [answer.marks.setdefault(Place(place.path, offset), Heard())]

    # Clang prints an instantiation's trace only with its first diagnostic. So once there has been one, a report
    # with no trace may come from an instantiation too.
    instantiating = False
    for diagnostic in parsed.diagnostics():
        trace = [note.place for note in diagnostic.notes if note.message.endswith(("requested here", "required here"))]
        instantiating = instantiating or bool(trace)
        trace = [place for place in trace if place.path in rewrites]
        if diagnostic.is_error:
            _record_error(answer, diagnostic, trace, rewrites)
            if "constant expression" in diagnostic.message:
                for note in diagnostic.notes:
                    for heard in listeners(note.place) if note.place.path in rewrites else ():
                        heard.words.add("constant")
        elif word := _WORD.search(diagnostic.message):
            for place, words in _reported_at(project, diagnostic, word[1], trace, rewrites):
                for heard in listeners(place):
                    heard.words.update(words)
                    heard.settled |= not instantiating
                    heard.via.update(step.path for step in trace)

    for index, candidate in enumerate(unit.asked):
        heard = answer.probes.get(index, Heard())
        is_open = not heard.settled and heard.words.isdisjoint(candidate.site.proofs)
        if is_open and (by_class := _by_class(project, unit, parsed, candidate, rewrites[candidate.source.path])):
            answer.probes[index] = Heard({by_class}, settled=True)
    answer.errors.sort()
    return answer


def _wrapping(probe: Probe) -> tuple[Edit, Edit]:
    if probe.function == "type":
        return wrap(probe.span, b" HIPCOMPAT_PROBE_TYPE(::hipcompat_probe::object, ", b")")
    if probe.function == "path":  # offsetof(Outer, inner.member) becomes offsetof(Inner, member)
        return wrap(probe.span, b" HIPCOMPAT_PROBE_PATH(::hipcompat_probe::object, ", b"),", cut_after=1)
    number = b"<%d>" % probe.span.start if probe.function == "forwarded" else b""
    return wrap(probe.span, b" ::hipcompat_probe::%s%s(" % (probe.function.encode(), number), b")")


def _reported_at(
    project: Project, diagnostic: Diagnostic, word: str, trace: list[Place], rewrites: dict[str, Rewrite]
) -> list[tuple[Place, list[str]]]:
    """A construction inside a library's template is the business of the project's call to it."""
    place = diagnostic.place
    if word not in ("splat", "pair"):
        return [(place, [word])] if place.path in rewrites else []
    if place.path.startswith(MODEL) or (place.path in rewrites and project.read(place.path).is_generated):
        return []
    # The type may come from a macro, or be a macro's argument. The site is where it meets its brackets.
    expansions = [note.place for note in diagnostic.notes if note.message.startswith("expanded from")]
    steps = [step for step in (place, *reversed(expansions), diagnostic.use) if step.path in rewrites]
    written = (
        step for step in steps if construction_at(project.read(step.path), rewrites[step.path].backward(step.offset)[0])
    )
    found = next(written, steps[0] if steps else None)
    reports = [(found, [word])] if found else []
    if not found or not project.tree.owns(found.path):
        reports += [(step, [word, "in-library"]) for step in trace if project.tree.owns(step.path)][:1]
    return reports


def _record_error(answer: Answer, diagnostic: Diagnostic, trace: list[Place], rewrites: dict[str, Rewrite]) -> None:
    if missing := _MISSING.match(diagnostic.message):
        answer.missing.append(missing[1].removeprefix(MODEL + os.sep))
        return
    for path, offset in {diagnostic.place, diagnostic.use, *trace[:1]}:
        if path in rewrites:
            answer.errors.append(Trouble(Place(path, rewrites[path].backward(offset)[0]), diagnostic.message))


def _by_class(
    project: Project, unit: Unit, parsed: TranslationUnit, candidate: Candidate, rewrite: Rewrite
) -> str | None:
    """`HIP_vector_type<T, 4>` is a vector, and `Array<T, 4>` is not, whether or not anything instantiates them."""
    probe, source = candidate.site.probe, candidate.source
    if not probe or probe.function not in ("object", "pointee") or source.directive_at(probe.span.start):
        return None
    closer = Place(source.path, rewrite.written_at[_wrapping(probe)[1]])
    found = parsed.class_of_argument(closer, dereferenced=probe.function == "pointee")
    if not found:
        return None
    if found.name in _VECTOR_TEMPLATES:
        return "vector" if found.name == _VECTOR_TEMPLATES[0] else "derived"
    if not found.members and not found.bases:
        return "vector" if vectors.is_always_vector(project, unit.main, os.fsencode(found.name)) else None
    if source.code.after(candidate.site.offset).text.decode() in found.members:
        return "other"
    return "derived" if set(found.bases) & set(_VECTOR_TEMPLATES) else None
