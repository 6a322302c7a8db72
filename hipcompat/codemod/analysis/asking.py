"""Parses one unit with its probes in place, and turns clang's diagnostics into plain answers. Runs in a worker."""

import os
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.attribution import construction_sites, is_ours
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project import aliases
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Candidate, Probe
from hipcompat.codemod.source.edits import Edit, Rewrite, wrap
from hipcompat.frontend.parsing import Diagnostic, Place, TranslationUnit, parse
from hipcompat.hip import MODEL

_WORD = re.compile(r"hipcompat:([\w-]+)$")
_MISSING = re.compile(r"'(.*)' file not found")
_CONSTRUCTED = ("scalar", "zero", "splat", "pair", "base")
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
    askers: dict[tuple[str, Edit], list[int]] = {}
    for index, candidate in enumerate(unit.asked):
        for edit in _wrapping(candidate.site.probe) if candidate.site.probe else ():
            edits.setdefault(candidate.source.path, []).append(edit)
            askers.setdefault((candidate.source.path, edit), []).append(index)
    rewrites = units.rewrites(project, unit, edits)
    files = {path: rewrite.text for path, rewrite in rewrites.items()} | {units.MAIN: units.main_text(project, unit)}
    parsed = parse(units.MAIN, units.arguments(project, unit), files)

    listener = _Listener(project, unit, rewrites, askers)
    for diagnostic in parsed.diagnostics():
        listener.hear(diagnostic)
    answer = listener.answer
    answer.errors.sort()
    for heard in answer.marks.values():
        if "zero" in heard.words and "splat" not in heard.words:
            heard.words.discard("scalar")
    for index, candidate in enumerate(unit.asked):
        heard = answer.probes.get(index, Heard())
        is_open = not heard.settled and heard.words.isdisjoint(candidate.site.proofs)
        if is_open and (by_class := _by_class(project, unit, parsed, candidate, rewrites[candidate.source.path])):
            answer.probes[index] = Heard({by_class}, settled=True)
    return answer


@dataclass
class _Listener:
    project: Project
    unit: Unit
    rewrites: dict[str, Rewrite]
    askers: dict[tuple[str, Edit], list[int]]
    answer: Answer = field(default_factory=Answer)
    instantiating: bool = False
    """Clang prints an instantiation's trace only with its first diagnostic. So once there has been one, a report
    with no trace may come from an instantiation too."""

    def hear(self, diagnostic: Diagnostic) -> None:
        requests = [
            note.place for note in diagnostic.notes if note.message.endswith(("requested here", "required here"))
        ]
        self.instantiating |= bool(requests)
        trace = units.original_places(self.rewrites, requests)
        if diagnostic.is_error:
            self._hear_error(diagnostic, trace)
        elif found := _WORD.search(diagnostic.message):
            for heard in (
                self._constructions(diagnostic, trace) if found[1] in _CONSTRUCTED else self._at(diagnostic.place)
            ):
                heard.words.add(found[1])
                heard.settled |= not self.instantiating
                heard.via.update(step.path for step in trace)

    def _hear_error(self, diagnostic: Diagnostic, trace: list[Place]) -> None:
        if missing := _MISSING.match(diagnostic.message):
            self.answer.missing.append(missing[1].removeprefix(MODEL + os.sep))
            return
        places = {*units.original_places(self.rewrites, [diagnostic.place, diagnostic.use]), *trace[:1]}
        self.answer.errors += [Trouble(place, diagnostic.message) for place in places]
        for note in diagnostic.notes if "constant expression" in diagnostic.message else ():
            for heard in self._at(note.place):
                heard.words.add("constant")

    def _at(self, place: Place) -> list[Heard]:
        """The probes that were written there, or else the mark."""
        if place.path not in self.rewrites:
            return []
        offset, edit = self.rewrites[place.path].backward(place.offset)
        if edit:
            return [self.answer.probes.setdefault(index, Heard()) for index in self.askers.get((place.path, edit), ())]
        return [self.answer.marks.setdefault(Place(place.path, offset), Heard())]

    def _constructions(self, diagnostic: Diagnostic, trace: list[Place]) -> list[Heard]:
        if is_ours(self.project, diagnostic.place.path, units.files_of(self.project, self.unit.main)):
            return []
        expansions = [note.place for note in reversed(diagnostic.notes) if note.message.startswith("expanded from")]
        steps = units.original_places(self.rewrites, [diagnostic.place, *expansions, diagnostic.use])
        sites = construction_sites(self.project, self.unit.main, steps)
        heard = [self.answer.marks.setdefault(place, Heard()) for place in sites]
        # A construction inside a library's template is the business of the project's call to it.
        if not any(self.project.tree.owns(place.path) for place in sites):
            for call in [place for place in trace if self.project.tree.owns(place.path)][:1]:
                heard.append(self.answer.marks.setdefault(call, Heard()))
                heard[-1].words.add("in-library")
        return heard


def _wrapping(probe: Probe) -> tuple[Edit, Edit]:
    if probe.function == "type":
        return wrap(probe.span, b" HIPCOMPAT_PROBE_TYPE(::hipcompat_probe::object, ", b")")
    if probe.function == "path":  # offsetof(Outer, inner.member) becomes offsetof(Inner, member)
        return wrap(probe.span, b" HIPCOMPAT_PROBE_PATH(::hipcompat_probe::object, ", b"),", cut_after=1)
    number = b"<%d>" % probe.span.start if probe.function == "forwarded" else b""
    return wrap(probe.span, b" ::hipcompat_probe::%s%s(" % (probe.function.encode(), number), b")")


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
        return "vector" if aliases.is_always_vector(project, unit.main, os.fsencode(found.name)) else None
    if source.code.after(candidate.site.offset).text.decode() in found.members:
        return "other"
    return "derived" if set(found.bases) & set(_VECTOR_TEMPLATES) else None
