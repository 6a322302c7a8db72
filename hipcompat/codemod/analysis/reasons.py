"""Whether a candidate that was not proven can be called a look-alike, and if not, why."""

import os
import re
from bisect import bisect_left

from hipcompat.codemod.analysis import variants
from hipcompat.codemod.analysis.run_unit import Answer, Error
from hipcompat.codemod.analysis.search import Search
from hipcompat.codemod.project import aliases, kinds, languages, macro_hazards, vectors
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rule import BlindSpot, Doubt
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.frontend.facts import Fact
from hipcompat.frontend.parsing import Place

_CLASH = re.compile(r"ambiguous|redefinition|redeclar|conflict")
_DECLARATION = re.compile(rb"[\w:]+(?:<[^;]*>)?[\s*&]+(\w+)")
_STANDARD_HEADERS = frozenset("vector string iostream cstdio cstdint cmath".split())
_NEARBY = 4000
_BY_EYE = "check it by eye, then suppress it"
_CUT_SHORT = BlindSpot(
    "not every use of these files' templates and macros was parsed, nor every file that only passes vectors on;"
    " --thorough lifts the limit"
)
_UNUSED = BlindSpot(
    "nothing here uses some templates or macros of these files; check the code that does along with them"
)
_ERRORS = BlindSpot(
    "errors in these files kept clang from some of their code; pass what the build does with -p, -D or -I"
)


def was_disturbed(project: Project, search: Search) -> bool:
    """True if it shared a parse with other files or with precompiled headers, and that parse had errors."""
    if not search.attempts or search.candidate.build:
        return False
    unit, answer = search.attempts[0]
    if not answer:
        return True
    if search.types_seen or not search.is_site or search.is_generic or not lacks_declarations(project, search):
        return False
    return unit.build.main is not search.source or any(_CLASH.search(error.message) for error in answer.errors)


def lacks_declarations(project: Project, search: Search) -> bool:
    """Whether errors kept every parse so far from telling, where it is worth another."""
    if not search.is_site and any(unit.build.main is not search.source for unit, _ in search.attempts):
        return False
    return _is_hidden(search) and (not search.is_site or search.is_suspect(project))


def _is_hidden(search: Search) -> bool:
    """Whether clang has said nothing of it, though it would have if it had understood the code."""
    if search.types_seen:
        return False
    if Fact.PARSED not in search.evidence.facts and Fact.UNKNOWN_QUALIFIER in search.evidence.facts:
        return True
    probe, source = search.candidate.probe, search.source
    if probe and probe.function != "forwarded" and all(unit.is_cxx for unit, _ in search.attempts):
        return True
    if search.rule.read_marks and source.macro_at(search.offset) and not search.evidence.facts & search.rule.read_marks:
        return True  # nothing has expanded it
    # Outside a function, clang may have skipped the place while it recovered from an earlier error.
    line = source.line_span(search.offset)
    start = line.start if source.scopes.function(search.offset) else line.start - len(source.scopes.lead(line.start))
    extent = Span(start, line.end) if search.is_site else Span(0, len(source.raw))
    return all(not answer or _errors_in(answer, source.path, extent) for _, answer in search.attempts)


def verdict_without_proof(project: Project, search: Search) -> Doubt | BlindSpot | None:
    """None for a look-alike."""
    if search.is_site and not search.rule.explains and (macro := variants.deciding_default(project, search.source)):
        return BlindSpot(f"{macro.decode()} chooses a vector type, and only its default was checked; pass -D or -p")
    if search.stray_error:
        return Doubt(f"an error that only HIP 7 has may come of it ({search.stray_error}); {_BY_EYE}")
    if search.evidence.is_final:
        return None
    limit = _CUT_SHORT if search.is_cut_short else None
    if not search.attempts:
        return limit
    if not _is_hidden(search):
        hidden = _error_at_a_user(project, search) if search.is_generic and search.is_site else None
        if hidden:
            return Doubt(f"an error may hide a use of its template or macro: {_cause(*hidden)}")
        return limit or (_UNUSED if _is_for_others(project, search) else None)
    if macro_hazards.is_dropped(project, search.source, search.offset):
        return None
    answers = [answer for _, answer in search.attempts if answer]
    if not answers:
        return Doubt(f"no file that includes it could be parsed; {_BY_EYE}") if search.is_site else _ERRORS
    probe = search.candidate.probe
    is_forwarded = probe is not None and probe.function == "forwarded"
    if search.is_site and not is_forwarded and search.is_suspect(project):
        return _doubt(project, search, answers[-1])
    if search.is_generic and not _errors_before(search, answers[-1]):
        return limit or _UNUSED
    return BlindSpot(kinds.why_missing(missing[0])) if (missing := _missing(answers[-1])) else _ERRORS


def _is_for_others(project: Project, search: Search) -> bool:
    """A site with no probe, in a template of a header that only the project's users include."""
    source = search.source
    if not search.is_site or search.candidate.probe or search.rule.explains or kinds.is_source(source.path):
        return False
    return source.scopes.is_generic(search.offset) and not any(
        map(kinds.is_source, project.graph.includers(source.path))
    )


def _doubt(project: Project, search: Search, answer: Answer) -> Doubt | None:
    source = search.source
    # Nothing that it is compiled with may name a vector. That leaves the users of a HIP library's header, who can.
    may_meet_vector = (not kinds.is_source(source.path) and languages.shows_hip(project, source)) or any(
        vectors.reaches_vector_name(project, unit.build.main) or (each and each.missing)
        for unit, each in search.attempts
    )
    if search.is_generic and not may_meet_vector and not search.rule.explains:
        return None
    errors = _errors_before(search, answer)
    if search.is_generic and not errors:
        what = "use of its macro" if source.macro_at(search.offset) else "instantiation of its template"
        return Doubt(f"no {what} was found; {'try --thorough, or ' if search.is_cut_short else ''}{_BY_EYE}")
    return Doubt(f"its type is unknown: {_cause(answer, next(iter(errors or answer.errors), None))}")


def has_broken_head(search: Search, answer: Answer) -> bool:
    source = search.source
    bodies = (body for at in (search.offset, *search.candidate.readers) for body in source.scopes.bodies_around(at))
    heads = (Span(body.head_start, body.start) for body in bodies if body.start not in search.evidence.device_bodies)
    return any(
        re.search(rb"\b[A-Z_]{3,}\b", source.code[head]) and _errors_in(answer, source.path, head) for head in heads
    )


def follows_error_on_host(search: Search, answer: Answer) -> bool:
    """The variable may also be a member or a global, so any error in the unit counts."""
    bodies = search.source.scopes.bodies_around(search.offset)
    return bool(answer.errors) and search.evidence.device_bodies.isdisjoint(body.start for body in bodies)


def is_skipped(search: Search, answer: Answer) -> bool:
    return bool(answer.missing and _errors_in(answer, search.source.path, search.source.line_span(search.offset)))


def _errors_before(search: Search, answer: Answer) -> list[Error]:
    """On its line, else earlier in its function."""
    source, line = search.source, search.source.line_span(search.offset)
    function = source.scopes.function(search.offset)
    earlier = Span(function.head_start, search.offset + 1) if function else line
    return _errors_in(answer, source.path, line) or _errors_in(answer, source.path, earlier)


def _missing(answer: Answer) -> list[str]:
    return sorted(dict.fromkeys(answer.missing), key=kinds.is_system_header)


def _cause(answer: Answer, error: Error | None) -> str:
    if not _STANDARD_HEADERS.isdisjoint(answer.missing):
        return "this machine has no C++ standard library; install one (g++, say)"
    if names := _missing(answer):
        listed = ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
        return f"{listed} not found; pass the folder with -I, or the build with -p"
    if error:
        return f"{error.message} (in {os.path.basename(error.place.path)}); pass what the build does with -D, -I or -p"
    return f"the code around it is never compiled, as in a macro argument that is dropped; {_BY_EYE}"


def _errors_in(answer: Answer, path: str, span: Span) -> list[Error]:
    first, last = (bisect_left(answer.errors, (Place(path, offset),)) for offset in span)
    return answer.errors[first:last]


def _error_at_a_user(project: Project, search: Search) -> tuple[Answer, Error] | None:
    """An error that may have dropped a use of the template or macro with a vector: in it, or in a variable it names."""
    own = {scope for scope in search.source.scopes.around(search.offset) if scope.kind in ("class", "function")}
    # With no probe to show that the template is in use, only a use that names a vector counts.
    is_suspect = search.types_seen and search.is_suspect(project)
    for answer in (answer for _, answer in search.attempts if answer and not search.rule.explains):
        for error in (each for name in sorted(search.entry_names) for each in _errors_near(project, answer, name)):
            user, offset = project.read(error.place.path), error.place.offset
            line = user.line_span(offset)
            if own.intersection(user.scopes.around(offset)):
                continue
            function = user.scopes.function(offset) or user.scopes.function(line.end)
            declared = _DECLARATION.match(user.masked, offset)
            later = user.masked[line.end : function.end].split(b";") if function and declared else []
            naming = (text for text in later if declared and declared[1] in lexing.words(text))
            for words in map(lexing.words, [user.masked[line.start : line.end], *naming]):
                if search.entry_names & words and (
                    is_suspect or any(aliases.meaning(project, user, word) for word in words)
                ):
                    return answer, error
    return None


@remembered
def _errors_near(project: Project, answer: Answer, name: bytes) -> list[Error]:
    users = {path: project.read(path) for path in {each.place.path for each in answer.errors}}
    naming = {path for path, user in users.items() if name in user.raw}
    lines = ((each, users[each.place.path]) for each in answer.errors if each.place.path in naming)
    spans = ((each, user, user.line_span(each.place.offset)) for each, user in lines)
    return [error for error, user, line in spans if user.raw.find(name, line.start, line.end + _NEARBY) >= 0]
