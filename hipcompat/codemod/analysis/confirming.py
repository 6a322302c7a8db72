"""Parses the fixed code in memory, as HIP 6 and as HIP 7. A fix that brings a new error is withheld."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from hipcompat.codemod.analysis import units
from hipcompat.codemod.analysis.precompiling import Precompiler
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Case
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.parsing import Place, parse
from hipcompat.frontend.workers import Failure, run_isolated
from hipcompat.headers.render import render
from hipcompat.settings import Version

_SUPPORT = f"{units.FRONTEND}/support.h"
# On HIP 7 these are what sites that were not fixed, or not named, look like.
_LEFT_UNFIXED = ("no member named 'data'", "no member named 'gcnArch'", "no member named 'memoryType'")
_OWN_MACRO = b"""#if HIP_VERSION_MAJOR >= 7
#define %(name)s(v) v
#else
#define %(name)s(v) v.data
#endif
"""


def refuted(project: Project, cases: list[Case], progress: Progress) -> dict[Case, str]:
    """The cases whose fix fails, each with the error."""
    edits: dict[str, list[Edit]] = {}
    for case in cases:
        edits.setdefault(case.candidate.source.path, []).extend(case.fix.edits)
    majors = (6, 7) if project.settings.min_hip < Version(7) else (7,)
    trials = {_as_hip(major, unit): held for unit, held in _units_for(project, cases).items() for major in majors}
    support = render("support", project.settings.prefix)
    with closing(Precompiler(project)) as precompiler:
        precompiler.serve(list(trials))
        outcomes = run_isolated(
            lambda unit: _try(project, unit, trials[unit], edits, support), list(trials), project.settings.jobs
        )
        results = dict(progress(outcomes, "Confirming fixes", len(trials)))
    failures: dict[Case, str] = {}
    for unit, held in trials.items():
        result = results[unit]
        errors = dict.fromkeys(range(len(held)), result.message) if isinstance(result, Failure) else result
        for index, error in errors.items():
            failures.setdefault(held[index], f"as HIP {unit.switches.major}, {error}")
    return failures


def _as_hip(major: int, unit: Unit) -> Unit:
    return Unit(unit.main, replace(unit.switches, major=major))


def _units_for(project: Project, cases: list[Case]) -> dict[Unit, list[Case]]:
    """Each fix is tried in the file where its site was proven, since that instantiates it."""
    by_main: dict[Source, dict[Unit, list[Case]]] = {}
    for case in cases:
        source = case.candidate.source
        main = case.parsed_in or source
        needed = units.switches_for(project, main, source, case.candidate.site.offset)
        if needed and (case.parsed_in or case.fix.needs_support):
            planned = by_main.setdefault(main, {})
            unit = next((unit for unit in planned if unit.switches.agrees_with(needed)), None) or Unit(main)
            unit.switches.add(needed)
            planned.setdefault(unit, []).append(case)
    return {unit: held for planned in by_main.values() for unit, held in planned.items()}


def _try(
    project: Project, unit: Unit, cases: list[Case], edits: dict[str, list[Edit]], support: bytes
) -> dict[int, str]:
    """The first new error of each case that has one, by index."""
    watched: dict[tuple[str, int], list[tuple[int, Span]]] = {}
    for index, case in enumerate(cases):
        source = case.candidate.source
        span = Span(min(edit.start for edit in case.fix.edits), max(edit.end for edit in case.fix.edits) + 1)
        for line in range(source.line_number(span.start), source.line_number(span.end - 1) + 1):
            watched.setdefault((source.path, line), []).append((index, span))

    def blamed(parsed: Unit, texts: dict[str, list[Edit]]) -> Iterator[tuple[int, str]]:
        """As HIP 6 any error on a fixed line counts. As HIP 7 the rest of the line may have faults of its own."""
        for message, places in _errors(project, parsed, texts, support):
            for path, offset in places:
                for index, span in watched.get((path, project.read(path).line_number(offset)), ()):
                    if parsed.switches.major < 7 or span.holds(offset):
                        yield index, message

    failures = list(blamed(unit, edits))
    # Most parses have errors that were there before, for want of some third-party header.
    before = set(blamed(unit if unit.switches.major == 6 else _as_hip(6, unit), {})) if failures else set()
    return dict(failure for failure in reversed(failures) if failure not in before)


def _errors(
    project: Project, unit: Unit, edits: dict[str, list[Edit]], support: bytes
) -> Iterator[tuple[str, list[Place]]]:
    """Each error, with every place in the original text that it points to."""
    vec_macro = project.settings.vec_macro
    prelude = b'#include "%s"\n' % _SUPPORT.encode() + (
        _OWN_MACRO % {b"name": vec_macro.encode()} if vec_macro else b""
    )
    rewrites = units.rewrites(project, unit, edits)
    files = {path: rewrite.text for path, rewrite in rewrites.items()}
    files |= {units.MAIN: units.main_text(project, unit, prelude), _SUPPORT: support}
    for diagnostic in parse(units.MAIN, units.arguments(project, unit), files).diagnostics():
        in_support = diagnostic.place.path == _SUPPORT
        if unit.switches.major >= 7 and in_support and diagnostic.message == "hipcompat:splat":
            message = "the type only inherits a vector's constructor, and would still fill x alone"
        elif diagnostic.is_error and (in_support or not diagnostic.message.startswith(_LEFT_UNFIXED)):
            message = diagnostic.message
        else:
            continue
        places = [diagnostic.place, diagnostic.use, *(note.place for note in diagnostic.notes)]
        yield message, units.original_places(rewrites, places)
