"""Follows a macro's argument to the places in its body where it lands."""

import re
from collections.abc import Collection, Iterator
from itertools import islice

from hipcompat.codemod.project.project import Project, definitions, remembered, uses
from hipcompat.codemod.source.code import Code, Span, Token
from hipcompat.codemod.source.directives import Macro
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_LONGEST_CALL = 4000
_PASTE = regex(rb"\b(\w++)\s*+##\s*+(\w++)(?:\s*##\s*(\w+))?")


def enclosing_calls(source: Source, offset: int) -> Iterator[tuple[bytes, int]]:
    """Each call in the statement that has `offset` in an argument, with that argument's index."""
    whole = source.code_at(offset)
    if not whole:
        return
    floor = max(whole.start, offset - _LONGEST_CALL)
    code = Code(whole.text, max(floor, whole.text.rfind(b";", floor, offset)), whole.end)
    inner = offset
    while (opener := code.opener(inner)) is not None:
        if code.text[opener] == ord("(") and (name := code.before(opener)).is_name:
            leading = Code(code[Span(opener, inner)] + b"x)", 0, inner - opener + 2)
            yield name.text, len(leading.arguments(0)) - 1
        inner = opener


def parameter_uses(project: Project, user: Source, name: bytes, index: int) -> Iterator[tuple[Source, Code, Token]]:
    """Each mention, in the body of any macro `name` that `user` can see, of the parameter for argument `index`."""
    for home, macro in definitions(project, user, name):
        if macro.parameters and (index < len(macro.parameters) or macro.variadic):
            code = Code(home.masked, *macro.body)
            parameter = macro.parameters[min(index, len(macro.parameters) - 1)]
            yield from ((home, code, token) for token in code.tokens(macro.body) if token.text == parameter)


def landings(project: Project, user: Source, home: Source, offset: int, depth: int = 0) -> Iterator[tuple[Source, int]]:
    """Where the argument at `offset` in `home` stands once the innermost macro call around it is expanded."""
    for called, index in islice(enclosing_calls(home, offset), 1) if depth < 6 else ():
        for name in spellings(project, home, offset, called):
            for body_home, _, token in parameter_uses(project, user, name, index):
                yield body_home, token.start
                yield from landings(project, user, body_home, token.start, depth + 1)


def spellings(project: Project, source: Source, offset: int, name: bytes) -> list[bytes]:
    """`name`, or all that is passed for it if it is a parameter of the macro at `offset`, like an X-macro's X."""
    macro = source.macro_at(offset)
    if not macro or name not in (macro.parameters or ()):
        return [name]
    return sorted({user.masked[start:end] for user, (start, end) in arguments_for(project, source, macro, name)})


def arguments_for(project: Project, source: Source, macro: Macro, parameter: bytes) -> Iterator[tuple[Source, Span]]:
    """What each use of `macro` passes for one parameter. For a variadic one, that is all the rest."""
    parameters = macro.parameters or ()
    index = parameters.index(parameter)
    end = None if macro.variadic and parameter == parameters[-1] else index + 1
    for user, offset in uses(project, source, macro.name):
        code = user.code_at(offset)
        opener = code.after(offset + len(macro.name)) if code else None
        if code and opener and opener.text == b"(" and (passed := code.arguments(opener.start)[index:end]):
            yield user, Span(passed[0].start, passed[-1].end)


@remembered
def macros_over(project: Project, source: Source, name: bytes) -> frozenset[bytes]:
    """A macro, and every one that expands to it."""
    names = [name]
    for inner in names:
        outer = (user.macro_at(offset) for user, offset in uses(project, source, inner))
        names += {macro.name for macro in outer if macro}.difference(names)
    return frozenset(names)


@remembered
def expansions(project: Project, source: Source, name: bytes) -> list[tuple[Source, int]]:
    """Where code expands the macro, be it through others."""
    found = (use for outer in sorted(macros_over(project, source, name)) for use in uses(project, source, outer))
    return [(user, offset) for user, offset in found if not user.directive_at(offset)]


def pasted_in_pieces(project: Project, source: Source, name: bytes) -> Iterator[int]:
    """Where a macro has the start of a reserved name, such as `__AMDGCN_`, and code beside it has the rest."""
    cuts = [at + 1 for at in range(3, len(name.rstrip(b"_"))) if name[at] == ord("_")]
    for start, rest in ((name[:cut], name[cut:]) for cut in cuts if name[:cut] in source.raw):
        for offset in filter(source.macro_at, source.find(start)):
            if uses(project, source, rest) or uses(project, source, rest.rstrip(b"_")):
                yield offset


def pasted_names(project: Project, source: Source, wanted: Collection[bytes]) -> Iterator[tuple[int, bytes]]:
    """Those of the names that a `prefix##parameter` in the file makes, each with its offset."""
    for found in _pastes(project, source):
        macro = source.macro_at(found.start())
        if macro and found[2] in (macro.parameters or ()) and any(name.startswith(found[1]) for name in wanted):
            given = (user.masked[slice(*span)] for user, span in arguments_for(project, source, macro, found[2]))
            names = sorted({found[1] + each + (found[3] or b"") for each in given})
            yield from ((found.start(), name) for name in names if name in wanted)


@remembered
def _pastes(_: Project, source: Source) -> list[re.Match[bytes]]:
    return list(_PASTE.finditer(source.masked)) if b"##" in source.raw else []
