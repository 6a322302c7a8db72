"""Parses one unit with its probes in place, and turns clang's diagnostics into facts. Runs in a worker."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hipcompat.codemod.analysis import rewriting, units
from hipcompat.codemod.analysis.attribution import construction_sites
from hipcompat.codemod.analysis.preambles import Preamble
from hipcompat.codemod.analysis.precompiling import precompiled_for
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project import aliases
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.sides import is_device_head
from hipcompat.codemod.rule import Candidate, Evidence, Probe, Resolution
from hipcompat.codemod.source.construction_search import member_initializers
from hipcompat.codemod.source.edits import Edit, Rewrite, wrap
from hipcompat.codemod.source.file import Source
from hipcompat.frontend import FOLDER
from hipcompat.frontend.caching import Precompiled, parse, precompile
from hipcompat.frontend.facts import CONSTRUCTION, Fact
from hipcompat.frontend.parsing import MISSING, Class, ClassQuery, Diagnostic, Place, Request
from hipcompat.hip import MODEL
from hipcompat.hip.versions import HIP_6, HIP_7

_PREAMBLE = f"{FOLDER}/preamble.hip"
_FACT = re.compile(r"hipcompat:([\w-]+)$")
_VECTOR_TEMPLATES = ("HIP_vector_type", "HIP_vector_base")
_SIDE_PROBE = b' static_assert(sizeof(::hipcompat_probe::side()), "");'


class Error(NamedTuple):
    place: Place
    message: str


class NewError(NamedTuple):
    """One that only the new HIP has."""

    places: tuple[Place, ...]
    """Its own, then those that its notes point to."""
    text: str
    """The message and the notes."""


@dataclass(eq=False)
class Answer:
    """Places are in the text on disk."""

    probes: dict[int, Evidence] = field(default_factory=dict)
    """By index among the resolutions that were asked about."""
    marks: dict[Place, Evidence] = field(default_factory=dict)
    expansions: dict[Place, set[Place]] = field(default_factory=dict)
    """For a mark in a macro, where the macro is used."""
    device_bodies: set[Place] = field(default_factory=set)
    errors: list[Error] = field(default_factory=list)
    new_errors: list[NewError] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


class Start(NamedTuple):
    preamble: Preamble
    precompiled: Precompiled


def precompile_preamble(project: Project, preamble: Preamble, path: str) -> Precompiled | None:
    """None if it leaves a brace open for the main file to close."""
    unit = preamble.unit.on(HIP_6)
    rewrites = rewriting.rewrites(project, unit, _probe_edits(preamble))
    lines = [*preamble.head, *map(units.include_line, preamble.headers)]
    request = units.request(project, unit, {path: rewrites[path] for path in preamble.files}, lines)
    files = {_PREAMBLE if name == request.main else name: text for name, text in request.files.items()}
    request = Request(_PREAMBLE, (*request.arguments, "-fpch-instantiate-templates"), files)
    built = precompile(request, precompiled_for(project, unit), path, project.cache)
    is_open = any(each.message == "expected '}'" and each.place.path == _PREAMBLE for each in built.diagnostics)
    return None if is_open else built


def _probe_edits(preamble: Preamble) -> dict[str, list[Edit]]:
    edits: dict[str, list[Edit]] = {}
    for path, probe in preamble.probes:
        edits.setdefault(path, []).extend(_wrapping(probe))
    return edits


def run_unit(project: Project, unit: Unit, asked: Sequence[Resolution], start: Start | None = None) -> Answer:
    """On the old HIP. For a rule that compares, on the new one first: with no error there, there is no difference."""
    reader = _Reader(project, unit, [each.candidate for each in asked])
    compared = [each for each in asked if each.rule.explains]
    for each in compared if unit.is_cxx else ():
        reader.add_side_probes(each.candidate)
    for source in {each.source for each in compared if unit.is_cxx and _may_run_on_host(each)}:
        reader.repeat_initializers(source)
    for source, edit in unit.stand_ins:
        reader.edits.setdefault(source.path, []).append(edit)
    reader.edits |= _probe_edits(start.preamble) if start else {}
    rewrites = reader.rewrites = rewriting.rewrites(project, unit, reader.edits)

    def parse_on(variant: Unit) -> list[Diagnostic]:
        lines = units.main_lines(project, variant, units.STRICT if compared else b"")
        lines = [line for line in lines if not start or line not in start.preamble.head]
        request = replace(units.request(project, variant, rewrites, lines), class_queries=tuple(queries))
        parsed = parse(request, start.precompiled if start else precompiled_for(project, variant), project.cache)
        classes.update(parsed.classes)
        return parsed.diagnostics

    classes: dict[ClassQuery, Class] = {}
    queries = reader.class_queries()
    new = parse_on(unit.on(HIP_7)) if compared else []
    has_errors = any(each.is_error and not MISSING.match(each.message) for each in new)
    old = parse_on(unit.on(HIP_6)) if has_errors or len(compared) < len(asked) else []
    reader.read(start.precompiled.diagnostics if start else ())
    reader.read(old)
    reader.read([each for each in new if not each.is_error or MISSING.match(each.message)])
    reader.read_new_errors(old, new)
    for query, found in classes.items():
        reader.read_class(queries[query], found)
    return reader.finish()


def _may_run_on_host(site: Resolution) -> bool:
    function = site.source.scopes.function(site.offset)
    return bool(function and b"__global__" not in function.head and not is_device_head(function.head))


@dataclass
class _Reader:
    project: Project
    unit: Unit
    candidates: list[Candidate]
    edits: dict[str, list[Edit]] = field(default_factory=dict)
    rewrites: dict[str, Rewrite] = field(default_factory=dict)
    answer: Answer = field(default_factory=Answer)
    _askers: dict[tuple[str, Edit], list[int]] = field(default_factory=dict)
    _trace: list[Place] | None = None
    """The latest instantiation's. Clang prints a trace only with the first diagnostic in it, so once there has been
    one, a diagnostic with no trace may come from an instantiation too."""
    _traced: Place | None = None

    def __post_init__(self) -> None:
        for index, candidate in enumerate(self.candidates if self.unit.is_cxx else ()):
            for edit in _wrapping(candidate.probe) if candidate.probe else ():
                self.edits.setdefault(candidate.source.path, []).append(edit)
                self._askers.setdefault((candidate.source.path, edit), []).append(index)

    def add_side_probes(self, candidate: Candidate) -> None:
        source = candidate.source
        for offset in (candidate.offset, *candidate.readers):
            for body in source.scopes_at(offset).bodies_around(offset):
                self.edits.setdefault(source.path, []).append(
                    Edit(body.start + 1, body.start + 1, _SIDE_PROBE, (-3, 0))
                )

    def repeat_initializers(self, header: Source) -> None:
        """Clang follows the host's calls through a constructor's body, and not through its member initialisers."""
        paths = units.files_of(self.project, self.unit.build)
        for source in (self.project.read(path) for path in paths if header.path in self.project.graph.closure(path)):
            for found in (each for each in member_initializers(source) if b"(" in each.code[each.operand]):
                for body in source.scopes.bodies_around(found.start):
                    call = b" (void)(%s);" % b" ".join(found.code[found.operand].split())
                    self.edits.setdefault(source.path, []).append(Edit(body.start + 1, body.start + 1, call, (-3, 1)))

    def class_queries(self) -> dict[ClassQuery, int]:
        """`HIP_vector_type<T, 4>` is a vector, and `Array<T, 4>` is not, whether or not anything instantiates them."""
        queries = {}
        for index, (source, offset, _, probe, *_) in enumerate(self.candidates if self.unit.is_cxx else ()):
            if probe and probe.function in ("object", "pointee") and source.scopes.is_generic(offset):
                closer = self.rewrites[source.path].written_at.get(_wrapping(probe)[1])
                if closer is not None and not source.directive_at(offset):
                    queries[ClassQuery(Place(source.path, closer), probe.function == "pointee")] = index
        return queries

    def read(self, diagnostics: Sequence[Diagnostic]) -> None:
        self._trace = None
        for diagnostic in diagnostics:
            trace = self._trace_of(diagnostic)
            if missing := MISSING.match(diagnostic.message):
                self.answer.missing.append(missing[1].removeprefix(MODEL + os.sep))
            elif diagnostic.is_error:
                self._read_error(diagnostic, trace)
            elif found := _FACT.search(diagnostic.message):
                for evidence in self._subjects(diagnostic, Fact(found[1]), trace):
                    evidence.facts.add(Fact(found[1]))
                    evidence.is_final |= self._trace is None
                    evidence.users.update(step.path for step in self._trace or trace)

    def read_new_errors(self, old: list[Diagnostic], new: list[Diagnostic]) -> None:
        """A message can differ just by naming a type, so an error counts as old if one was at its place."""
        known = {(each.place, each.use) for each in old if each.is_error}
        for each in new:
            if each.is_error and (each.place, each.use) not in known and not MISSING.match(each.message):
                places = rewriting.original_places(
                    self.rewrites, [each.place, each.use, *(n.place for n in each.notes)]
                )
                text = "\n".join([each.message, *(note.message for note in each.notes)])
                self.answer.new_errors += [NewError(tuple(places), text)] if places else []

    def read_class(self, index: int, found: Class) -> None:
        candidate, known = self.candidates[index], self.answer.probes.get(index, Evidence())
        if known.is_final or known.facts & candidate.proofs:
            return
        fact = None
        if found.name in _VECTOR_TEMPLATES:
            fact = Fact.VECTOR if found.name == _VECTOR_TEMPLATES[0] else Fact.DERIVED
        elif not found.members and not found.bases:
            is_vector = aliases.is_always_vector(self.project, self.unit.build.main, os.fsencode(found.name))
            fact = Fact.VECTOR if is_vector else None
        elif candidate.source.code.after(candidate.offset).text.decode() in found.members:
            fact = Fact.OTHER
        elif set(found.bases) & set(_VECTOR_TEMPLATES):
            fact = Fact.DERIVED
        if fact:
            self.answer.probes[index] = Evidence({fact}, is_final=True)

    def finish(self) -> Answer:
        self.answer.errors.sort()
        for evidence in self.answer.marks.values():
            if Fact.ZERO in evidence.facts and Fact.SPLAT not in evidence.facts:
                evidence.facts.discard(Fact.SCALAR)
        return self.answer

    def _trace_of(self, diagnostic: Diagnostic) -> list[Place]:
        requests = [
            note.place for note in diagnostic.notes if note.message.endswith(("requested here", "required here"))
        ]
        if requests:
            self._trace, self._traced = rewriting.original_places(self.rewrites, requests), diagnostic.use
            return self._trace
        # Only where the call is what gets reported does it pay to work out whether the latest trace still holds.
        if self._trace and self._traced and diagnostic.use.path not in self.project.named:
            places = rewriting.original_places(self.rewrites, [self._traced, diagnostic.use])
            functions = {self.project.read(path).scopes.function(offset) for path, offset in places}
            if len(places) == 2 and len(functions) == 1 and None not in functions:
                return self._trace
        return []

    def _read_error(self, diagnostic: Diagnostic, trace: list[Place]) -> None:
        places = {*rewriting.original_places(self.rewrites, [diagnostic.place, diagnostic.use]), *trace[:1]}
        self.answer.errors += [Error(place, diagnostic.message) for place in places]
        for note in diagnostic.notes if "constant expression" in diagnostic.message else ():
            for evidence in self._probes_at(note.place) or ():
                evidence.facts.add(Fact.CONSTANT)

    def _probes_at(self, place: Place) -> list[Evidence] | None:
        """None if the text there is the project's own."""
        edit = self.rewrites[place.path].backward(place.offset)[1] if place.path in self.rewrites else None
        askers = self._askers.get((place.path, edit), ()) if edit else None
        return None if askers is None else [self.answer.probes.setdefault(index, Evidence()) for index in askers]

    def _subjects(self, diagnostic: Diagnostic, fact: Fact, trace: list[Place]) -> list[Evidence]:
        """The probes that a warning comes from, or else the sites of its mark."""
        if fact is Fact.DEVICE:
            bodies = rewriting.original_places(self.rewrites, [diagnostic.place])
            self.answer.device_bodies.update(Place(path, offset - 1) for path, offset in bodies)
            return []
        if fact not in CONSTRUCTION and (probes := self._probes_at(diagnostic.place)) is not None:
            return probes
        path = diagnostic.place.path
        if path == units.PROBES and fact in (Fact.TESTED, Fact.OTHER):
            return next(filter(None, (self._probes_at(note.place) for note in diagnostic.notes)), [])
        if path.startswith(MODEL) or (path in self.rewrites and self.project.read(path).is_generated):
            return []  # the model and the support header mean what they do
        expansions = [note.place for note in reversed(diagnostic.notes) if note.message.startswith("expanded from")]
        steps = rewriting.original_places(self.rewrites, [diagnostic.place, *expansions, diagnostic.use])
        sites = (
            construction_sites(self.project, self.unit.build.main, tuple(steps)) if fact in CONSTRUCTION else steps[:1]
        )
        if named := [site for site in sites if site.path in self.project.named]:
            for site in named if steps[-1] not in named else ():
                self.answer.expansions.setdefault(site, set()).add(steps[-1])
            return [self.answer.marks.setdefault(site, Evidence()) for site in named]
        # What happens inside a library's template or macro is the business of the code that uses it.
        for use in [place for place in (*steps, *trace) if place.path in self.project.named][:1]:
            self.answer.marks.setdefault(use, Evidence()).facts.add(Fact.ELSEWHERE)
            return [self.answer.marks[use]]
        return []


def _wrapping(probe: Probe) -> tuple[Edit, Edit]:
    tested = b"::hipcompat_probe::tested<%d>" % probe.span.start
    if probe.function == "type":
        inner = tested if probe.is_in_test else b"::hipcompat_probe::object"
        return wrap(probe.span, b" HIPCOMPAT_PROBE_TYPE(%s, " % inner, b")")
    if probe.is_in_test:
        return wrap(probe.span, b" %s(" % tested, b")")
    if probe.function == "path":  # offsetof(Outer, inner.member) becomes offsetof(Inner, member)
        return wrap(probe.span, b" HIPCOMPAT_PROBE_PATH(::hipcompat_probe::object, ", b"),", cut_after=1)
    number = b"<%d>" % probe.span.start if probe.function == "forwarded" else b""
    return wrap(probe.span, b" ::hipcompat_probe::%s%s(" % (probe.function.encode(), number), b")")
