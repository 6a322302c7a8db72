"""Whether a site that was not proven can be called a look-alike, and if not, why."""

import os
import re
from bisect import bisect_left

from hipcompat.codemod.analysis.asking import Answer, Trouble
from hipcompat.codemod.analysis.inquiry import Inquiry
from hipcompat.codemod.analysis.users import LIKELY_USERS
from hipcompat.codemod.project import aliases, kinds, vectors
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Doubt
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.frontend.parsing import Place

_CLASH = re.compile(r"ambiguous|redefinition|redeclar|conflict")
_DECLARATION = re.compile(rb"[\w:]+(?:<[^;]*>)?[\s*&]+(\w+)")
_NEXT_STEP = "check it by eye, then suppress it"


def was_disturbed(project: Project, inquiry: Inquiry) -> bool:
    """Whether the company it was parsed in may be why it is still open, so that a parse alone could settle it."""
    if not inquiry.tried:
        return False
    unit, answer = inquiry.tried[0]
    if not answer:
        return True
    if inquiry.words or inquiry.candidate.site.sweep or inquiry.is_generic or not lacks_declarations(project, inquiry):
        return False
    clashed = unit.precompiled and any(_CLASH.search(error.message) for error in answer.errors)
    return bool(clashed) or unit.main is not inquiry.candidate.source


def lacks_declarations(project: Project, inquiry: Inquiry) -> bool:
    """Whether errors kept every parse so far from telling."""
    site = inquiry.candidate.site
    if site.probe and site.probe.function != "forwarded":
        return not inquiry.words and not is_acquitted(project, inquiry)
    source = inquiry.candidate.source
    extent = Span(0, len(source.raw)) if site.sweep else source.line_span(site.offset)
    if site.sweep and any(unit.main is not source for unit, _ in inquiry.tried):
        return False
    return all(not answer or _errors_in(answer, source.path, extent) for _, answer in inquiry.tried)


def remaining(project: Project, inquiry: Inquiry) -> Doubt | None:
    """None for a look-alike."""
    source, site = inquiry.candidate.source, inquiry.candidate.site
    if inquiry.is_cleared or not inquiry.tried or (site.probe and site.probe.function == "forwarded"):
        return None
    if is_acquitted(project, inquiry):
        return None
    if inquiry.more_users:
        return Doubt(f"more than {LIKELY_USERS} files use its template or macro; {_NEXT_STEP}")
    if inquiry.words or not lacks_declarations(project, inquiry):
        hidden = _error_at_a_user(project, inquiry) if inquiry.is_generic else None
        return hidden and Doubt(f"an error may hide a use of its template or macro with a vector: {_cause(*hidden)}")

    answers = [answer for _, answer in inquiry.tried if answer]
    if not answers:
        return Doubt(f"no file that includes it could be parsed; {_NEXT_STEP}")
    # Nothing that it is compiled with may name a vector. That leaves the users of a HIP library's header, who can.
    may_meet_vector = (not kinds.is_source(source.path) and vectors.reaches_hip(project, source)) or any(
        vectors.reaches_vector_name(project, unit.main) or (answer and answer.missing) for unit, answer in inquiry.tried
    )
    if inquiry.is_generic and not may_meet_vector:
        return None
    function = source.scopes.function(site.offset)
    extent = Span(function.head_start, site.offset + 1) if function else source.line_span(site.offset)
    errors = _errors_in(answers[-1], source.path, source.line_span(site.offset)) or _errors_in(
        answers[-1], source.path, extent
    )
    if inquiry.is_generic and not errors:
        if source.macro_at(site.offset):
            return Doubt(f"no use of its macro was found that gives it a type; {_NEXT_STEP}")
        return Doubt(f"no instantiation of its template was found; {_NEXT_STEP}")
    return Doubt(f"its type is unknown: {_cause(answers[-1], next(iter(errors or answers[-1].errors), None))}")


def _cause(answer: Answer, error: Trouble | None) -> str:
    if any(name in ("vector", "string", "iostream", "cstdio", "cstdint", "cmath") for name in answer.missing):
        return "this machine has no C++ standard library; install one (g++, say)"
    if answer.missing:
        names = sorted(set(answer.missing), key=lambda name: (kinds.is_system_header(name), answer.missing.index(name)))
        listed = ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
        return f"{listed} not found; pass the folder with -I, or the build with -p"
    if error:
        return f"{error.message} (in {os.path.basename(error.place.path)}); pass what the build does with -D, -I or -p"
    return f"the code around it is never compiled, as in a macro argument that is dropped; {_NEXT_STEP}"


def is_cleared_by_text(project: Project, inquiry: Inquiry) -> bool:
    """Where no vector is named, a parse could only call it a look-alike or fail to, and its use settles that."""
    source = inquiry.candidate.source
    sees_none = kinds.is_source(source.path) and not vectors.reaches_vector_name(project, source)
    is_about_vectors = "vector" in inquiry.candidate.site.proofs
    return sees_none and is_about_vectors and not project.database.files and is_acquitted(project, inquiry)


def is_acquitted(project: Project, inquiry: Inquiry) -> bool:
    candidate = inquiry.candidate
    return bool(candidate.rule.acquits and candidate.rule.acquits(project, candidate.source, candidate.site))


def _errors_in(answer: Answer, path: str, span: Span) -> list[Trouble]:
    first, last = (bisect_left(answer.errors, (Place(path, offset),)) for offset in span)
    return answer.errors[first:last]


def _error_at_a_user(project: Project, inquiry: Inquiry) -> tuple[Answer, Trouble] | None:
    """An error that may have dropped a use of the site's template or macro: in that use, or in a variable it names."""
    source, offset = inquiry.candidate.source, inquiry.candidate.site.offset
    own = {scope for scope in source.scopes.around(offset) if scope.kind in ("class", "function")}
    for answer in (answer for _, answer in inquiry.tried if answer):
        for error in answer.errors:
            user = project.read(error.place.path)
            if not any(name in user.raw for name in inquiry.entry_names) or not own.isdisjoint(
                user.scopes.around(error.place.offset)
            ):
                continue
            line = user.line_span(error.place.offset)
            function = user.scopes.function(error.place.offset) or user.scopes.function(line.end)
            declared = _DECLARATION.match(user.masked, error.place.offset)
            later = user.masked[line.end : function.end].split(b";") if function and declared else []
            statements = [
                user.masked[line.start : line.end],
                *(text for text in later if declared and declared[1] in lexing.words(text)),
            ]
            for words in map(lexing.words, statements):
                # With no probe to show that the template is in use, only a use that names a vector counts.
                is_suspect = inquiry.words or any(aliases.meaning(project, user, word) for word in words)
                if is_suspect and not inquiry.entry_names.isdisjoint(words):
                    return answer, error
    return None
