"""Where the preprocessor would make a textual edit mean something else."""

import re
from collections.abc import Callable, Iterator

from hipcompat.codemod.project import languages
from hipcompat.codemod.project.expansion import arguments_for, enclosing_calls, macros_over, parameter_uses, spellings
from hipcompat.codemod.project.project import Project, compiled_with, definitions, remembered, uses
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.project.targets import ANY_AMD, HIP, ON_LINUX
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span, Token
from hipcompat.codemod.source.conditions import assuming
from hipcompat.codemod.source.directives import Macro
from hipcompat.codemod.source.failures import PRINTS
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.patterns import regex

IsWhole = Callable[[Code, Span], bool]

_ASSERTION = regex(rb"assert|check|expect|require|verify|ensure", re.IGNORECASE)
_DECIDES = regex(rb"\b(?:if|while|switch)\b|\?|\|\||&&")
_QUOTED = regex(rb"(?<!#)#(?!#)\s*\w+")
_DEEPEST = 6


def spills(project: Project, source: Source, span: Span, is_whole: IsWhole, depth: int = 0) -> bool:
    """Whether a macro in `span` can expand to more than one operand, which brackets would then regroup.

    `#define AT(v, i) v.data[i]` used as `AT(2 * v, 0)` means `2 * v.data[0]`.
    """
    code, enclosing = source.code_at(span.start), source.macro_at(span.start)
    if not code or depth > _DEEPEST:
        return True
    for token in _outer_names(code, span):
        if enclosing and token.text in (enclosing.parameters or ()):
            expansions = list(arguments_for(project, source, enclosing, token.text))
        else:
            expansions = [
                (home, macro.body) for home, macro in definitions(project, source, token.text) if macro != enclosing
            ]
        for home, written in expansions:
            text = Code(home.masked, *written)
            expansion = text.trimmed(written)
            is_glued = code.before(token.start).text == b"##" and text[expansion].isalnum()
            if (
                text[expansion]
                and not is_glued
                and (not is_whole(text, expansion) or spills(project, home, expansion, is_whole, depth + 1))
            ):
                return True
    return False


def _outer_names(code: Code, span: Span) -> Iterator[Token]:
    """The names that no bracket encloses and that are not members."""
    depth, previous = 0, b""
    for token in code.tokens(span):
        depth += (token.text in (b"(", b"[", b"{")) - (token.text in (b")", b"]", b"}"))
        if token.is_name and not depth and previous not in (b".", b"->", b"::"):
            yield token
        previous = token.text


def may_be_several(project: Project, source: Source, span: Span) -> bool:
    """Whether `span` is a macro, or `__VA_ARGS__`, that can expand to a list."""
    return spills(project, source, span, lambda code, written: b"," not in outline(code[written]))


def quoting(project: Project, source: Source, span: Span) -> str | None:
    """Why the text of `span` matters, if it is in a macro argument that is pasted or made a string."""
    calls = enclosing_calls(source, span.start)
    for name, index in (
        (name, index) for called, index in calls for name in spellings(project, source, span.start, called)
    ):
        treatment = {
            each for home in _defining(project, source, name) for each in _treatment(project, home, name, index, 0)
        }
        if b"##" in treatment:
            return f"{name.decode()} pastes this argument"
        if b"#" in treatment and not _is_assertion(project, source, name):
            return f"{name.decode()} makes a string of this argument"
    macro = source.macro_at(span.start)
    return _quoted_use(project, source, macro.name) if macro else None


@remembered
def _is_assertion(project: Project, source: Source, name: bytes) -> bool:
    """Its text shows only in a program that fails anyway, unless the macro prints it whatever the outcome."""
    if not _ASSERTION.search(name):
        return False
    bodies = [home.body(macro) for home, macro in definitions(project, source, name)]
    inner = (each for word in lexing.words(b" ".join(bodies)) for each in definitions(project, source, word))
    text = b" ".join([*bodies, *(home.body(macro) for home, macro in inner)])
    return not PRINTS.search(text) or bool(_DECIDES.search(text))


@remembered
def _defining(project: Project, source: Source, macro: bytes) -> list[Source]:
    """The includers of a list such as `fields.def` may each give its macro another meaning."""
    return [source, *(file for file in compiled_with(project, source) if macro in file.macro_names)]


@remembered
def _quoted_use(project: Project, source: Source, macro: bytes) -> str | None:
    for user, offset in (each for name in macros_over(project, source, macro) for each in uses(project, source, name)):
        for name, index in enclosing_calls(user, offset):
            if b"#" in _treatment(project, user, name, index, 0) and not _is_assertion(project, user, name):
                return f"{name.decode()} makes a string of this macro"
    return None


def is_dropped(project: Project, source: Source, offset: int) -> bool:
    """Whether a macro leaves it out, or only quotes it, in every HIP build, like `b` in `HIP_OR_CUDA(a, b)`."""
    return any(macros and not keeping for macros, keeping in _definitions_around(project, source, offset))


def keeping_definitions(project: Project, source: Source, offset: int) -> list[tuple[Source, int]]:
    """Of a macro around it that some builds define to drop its argument, like `LOG(x)`: where one keeps it."""
    around = _definitions_around(project, source, offset)
    return [keeping[0] for macros, keeping in around if 0 < len(keeping) < macros]


def _definitions_around(
    project: Project, source: Source, offset: int
) -> Iterator[tuple[int, list[tuple[Source, int]]]]:
    """For each call around it: how many macros of that name HIP builds have, and those that expand its argument."""
    for name, index in enclosing_calls(source, offset):
        macros = [
            (home, each)
            for home, each in definitions(project, source, name)
            if versions_reaching(
                project, home, each.name_offset, HIP if languages.has_kernel(project, source) else ANY_AMD
            )
        ]
        yield len(macros), [(home, each.name_offset) for home, each in macros if _expands(home, each, index)]


def _expands(home: Source, macro: Macro, index: int) -> bool:
    words = lexing.words(_QUOTED.sub(b"", home.body(macro)))
    return not macro.parameters or macro.parameters[min(index, len(macro.parameters) - 1)] in words


def redefines(source: Source, name: bytes) -> bool:
    """Whether the file makes a macro of the name on Linux, and not just where it is missing."""
    offsets = (macro.name_offset for macro in source.macros.get(name, ())) if name in source.macro_names else ()
    return any(
        all(branch.guards != name for branch in source.branches.around(at))
        and not source.is_skipped(at, assuming(ON_LINUX))
        for at in offsets
    )


def is_pasted(project: Project, source: Source, span: Span) -> bool:
    """A probe around such an argument would not survive."""
    calls = enclosing_calls(source, span.start) if _uses_pasting(project, source) else ()
    return any(b"##" in _treatment(project, source, name, index, 0) for name, index in calls)


@remembered
def _uses_pasting(project: Project, source: Source) -> bool:
    project.graph.closure(source.path)  # so that the graph knows their macros
    return any(
        b"##" in _treatment(project, source, name, index, 0)
        for name in lexing.words(source.masked) & project.graph.defining.keys()
        for _, macro in definitions(project, source, name)
        for index in range(len(macro.parameters or ()))
    )


@remembered
def _treatment(project: Project, source: Source, name: bytes, index: int, depth: int) -> frozenset[bytes]:
    """Which of `#` and `##` a macro applies to an argument, itself or through the macros that it calls."""
    found: set[bytes] = set()
    for home, code, token in parameter_uses(project, source, name, index) if depth < _DEEPEST else ():
        previous = code.before(token.start)
        if previous.text != b"##" or code.before(previous.start).text != b",":  # `, ##__VA_ARGS__` pastes nothing
            found |= {previous.text, code.after(token.end).text} & {b"#", b"##"}
        for callee, position in enclosing_calls(home, token.start):
            if callee != name and not _is_assertion(project, source, callee):
                found |= _treatment(project, source, callee, position, depth + 1)
    return frozenset(found)
