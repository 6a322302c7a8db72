"""Parses one unit with the fixes applied, and finds the errors that they brought. Runs in a worker."""

import os
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from hipcompat import disk
from hipcompat.codemod.analysis import rewriting, units
from hipcompat.codemod.analysis.precompiling import precompiled_for
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.fixing.changes import FileChange
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.targets import OPENCL, Platform
from hipcompat.codemod.rule import Resolution
from hipcompat.codemod.source.edits import Edit
from hipcompat.frontend import FOLDER
from hipcompat.frontend.caching import parse
from hipcompat.frontend.parsing import Place
from hipcompat.headers.render import render
from hipcompat.hip.versions import HIP_5, HIP_6, HIP_7

_SUPPORT = f"{FOLDER}/support.h"
_OWN_MACRO = b"""#if HIP_VERSION_MAJOR >= 7
#define %(name)s(v) v
#else
#define %(name)s(v) v.data
#endif
"""
# On HIP 7 these are what sites that were not fixed, or not named, look like.
_LEFT_UNFIXED = re.compile(r"no member named '(?:data|gcnArch|memoryType)'|.*(?:__model_warp_size|'operator int')")
# The model has no libraries, so it knows none of their names, old or new.
_OF_A_LIBRARY = re.compile(r"(?:.*undeclared \w+|unknown type name) '(?:(?i:hipblas|rocblas_|hipsparse)|nccl)")
_UNKNOWN_NAME = re.compile(r"use of undeclared identifier|unknown type name")
_OF_HIP = re.compile(r"(?i:hip)|'(?:_|atomic|make_|tex|surf)")
_SHOWS_ITS_BODY = re.compile(rb"auto|decltype|(?i:constexpr|consteval)")
_INEFFECTIVE = "the type only inherits a vector's constructor, and would still fill x alone"

_Line = tuple[str, int]


class _Error(NamedTuple):
    message: str
    lines: tuple[_Line, ...]
    """Every line of the project that it points to, its own first."""
    is_in_fix: bool = False
    """Whether it points into the very text that a fix wrote or wrapped."""
    is_in_support: bool = False

    @property
    def subject(self) -> object:
        return self.lines[:1] or self.message


@dataclass(frozen=True)
class Trial:
    project: Project
    unit: Unit
    fixes: list[Resolution]
    changes: dict[str, FileChange]

    def run(self) -> dict[int, str]:
        """The first new error of each fix that has one, by index."""
        errors = self._new(self._errors(self.unit, self.changes))
        return {index: error.message for error in reversed(errors) for index in self._blamed(error)}

    def _new(self, errors: list[_Error]) -> list[_Error]:
        """Most parses have errors that were there before, for want of some third-party header."""
        is_amd = self.unit.build.target.platform is Platform.AMD
        revives = any(each.fix.switches_code for each in self.fixes)
        errors = [each for each in errors if not _OF_A_LIBRARY.match(each.message)]
        if not revives:
            errors = [each for each in errors if each.is_in_fix or not (is_amd and _LEFT_UNFIXED.match(each.message))]
        if functions := self._enclosing_functions():
            errors = [each for each in errors if each.is_in_support or not functions.isdisjoint(each.lines)]
        if errors:
            # A line that the old HIP did not understand says nothing. For revived code that is HIP 5.
            is_excused = revives and is_amd and self._may_lack_declarations(errors)
            old = self._errors(self.unit.on(HIP_5 if is_excused else HIP_6), {})
            # OpenCL's functions are not modelled, so there most lines have an error that does not matter.
            broken = {each if self.unit.build.target == OPENCL else each.subject for each in old}
            unknown = {each.message for each in old if _UNKNOWN_NAME.match(each.message)} if revives else set()
            errors = [
                each for each in errors if broken.isdisjoint([each, each.subject]) and each.message not in unknown
            ]
        if errors and is_amd:
            known = {each for each in self._errors(self.unit, {}) if each.message != _INEFFECTIVE}
            errors = [each for each in errors if each not in known]
        return errors

    def _enclosing_functions(self) -> set[_Line] | None:
        """Their lines, if no fix can have an effect beyond its own function and the support header."""
        functions = {(each.source, each.source.scopes.function(each.offset)) for each in self.fixes}
        is_local = all(each.fix.edits and not each.source.directive_at(each.offset) for each in self.fixes)
        lines: set[_Line] = set()
        for source, function in functions:
            if not is_local or not function or function.is_generic or _SHOWS_ITS_BODY.search(function.head):
                return None
            numbers = range(source.line_number(function.head_start), source.line_number(function.end) + 1)
            lines.update((source.path, number) for number in numbers)
        return lines

    def _may_lack_declarations(self, errors: list[_Error]) -> bool:
        """If not, revived code that has errors had them on HIP 5 too, and was never part of this build."""
        project, build = self.project, self.unit.build
        edges = (edge for path in units.files_of(project, build) for edge in project.graph.edges(path))
        return (
            not kinds.is_source(build.main.path)
            or any(edge.is_missing for edge in edges)
            or any(_OF_HIP.search(each.message) for each in errors)
        )

    def _blamed(self, error: _Error) -> list[int]:
        """The fixes on its lines, else those whose effect reaches beyond their own."""
        on_line = [index for index, each in enumerate(self.fixes) if not _lines_of(each).isdisjoint(error.lines)]
        is_anothers = any(
            self.project.read(path).line_number(edit.start) == line
            for path, line in error.lines
            for edit in (self.changes[path].edits if path in self.changes else ())
        )
        if on_line or is_anothers or error.message == _INEFFECTIVE:
            return on_line
        reviving = [index for index, each in enumerate(self.fixes) if each.fix.switches_code]
        return reviving or [index for index, each in enumerate(self.fixes) if each.fix.needs_include]

    def _errors(self, unit: Unit, changes: dict[str, FileChange]) -> list[_Error]:
        project, files = self.project, units.files_of(self.project, unit.build)
        edits = {path: self._in_memory(path, change) for path, change in changes.items() if path in files}
        rewrites = rewriting.rewrites(project, unit, edits)
        request = units.request(project, unit, rewrites, units.main_lines(project, unit, self._prelude()))
        request = replace(
            request,
            files={**request.files, _SUPPORT: render("support", project.settings.prefix)},
            skips_bodies=not any(each.fix.edits for each in self.fixes),
        )
        errors = []
        for found in parse(request, precompiled_for(project, unit), project.cache).diagnostics:
            pointed = [found.place, found.use, *(note.place for note in found.notes)]
            places = rewriting.original_places(rewrites, pointed)
            lines = tuple(dict.fromkeys((path, project.read(path).line_number(offset)) for path, offset in places))
            is_splat = found.message == "hipcompat:splat" and unit.build.versions[0] >= HIP_7
            if found.is_error or (is_splat and self._is_fixed_site(found.place, places)):
                message = found.message if found.is_error else _INEFFECTIVE
                is_in_fix = bool(changes) and self._is_in_fix(places)
                errors.append(_Error(message, lines, is_in_fix, any(map(self._is_in_support, pointed))))
        return errors

    def _prelude(self) -> bytes:
        """What the real build has by other means: the project's own macro, or the header from further out."""
        settings, main = self.project.settings, self.unit.build.main.path
        relied_on = (path for each in self.fixes for path in self.changes[each.source.path].relies_on)
        is_from_includer = any(
            main in self.project.graph.closure(path) - {path} for path in relied_on if disk.exists(path)
        )
        own_macro = _OWN_MACRO % {b"name": settings.vec_macro.encode()} if settings.vec_macro else b""
        support = b"#include %s\n" % units.spelled(_SUPPORT) if settings.no_include or is_from_includer else b""
        return units.STRICT + own_macro + support

    def _is_in_fix(self, places: list[Place]) -> bool:
        return any((each.source.path, each.offset) in places for each in self.fixes if each.rule.explains)

    def _is_fixed_site(self, marked: Place, places: list[Place]) -> bool:
        return self._is_in_support(marked) or any(
            places[:1] == [(each.source.path, each.offset)] for each in self.fixes
        )

    def _is_in_support(self, place: Place) -> bool:
        return place.path == _SUPPORT or os.path.basename(place.path) == self.project.settings.prefix.file_name(
            "support"
        )

    def _in_memory(self, path: str, change: FileChange) -> list[Edit]:
        """A support header that is yet to be written has no path that clang could follow."""
        name = re.escape(self.project.settings.prefix.file_name("support").encode())
        spelling, virtual = re.compile(rb'[<"][^\n<">]*%s[">]' % name), units.spelled(_SUPPORT)
        lost = (each.include.spelling for each in self.project.graph.edges(path) if not each.target)
        return [
            *(edit._replace(text=spelling.sub(lambda _: virtual, edit.text)) for edit in change.rewrite.edits),
            *(Edit(*span, virtual) for span in lost if spelling.fullmatch(self.project.read(path).raw, *span)),
        ]


def _lines_of(fix: Resolution) -> set[_Line]:
    source, edits = fix.source, fix.fix.edits
    if not edits:
        return set()
    first, last = min(fix.offset, *(edit.start for edit in edits)), max(edit.end for edit in edits)
    return {(source.path, line) for line in range(source.line_number(first), source.line_number(last) + 1)}
