"""Uses of `warpSize` that break with no error from a parse of the host pass, or only once a template is used."""

import re

from hipcompat.codemod.project.declarations import declarations, seeing
from hipcompat.codemod.project.expansion import enclosing_calls, macros_over
from hipcompat.codemod.project.project import Project, uses
from hipcompat.codemod.project.sides import is_device_head
from hipcompat.codemod.rules.wave_size.namesakes import BUILT_IN
from hipcompat.codemod.rules.wave_size.readers import readers
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.constant_contexts import (
    needs_constant,
    open_statement,
    statement_up_to,
)
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

# In a constant, a name that only the build defines would be an error on the old HIP too, and hide the new one.
_ALWAYS_EVALUATED = regex(rb"\b(?:asm|__asm__|static)\b|\bconstexpr\s[\w\s:<>,]*=[\w\s()*/%+-]*\Z")
_TESTS_TYPE = regex(rb"\bis_(?:same|integral|arithmetic|signed|scalar|class)|\bintegral\b|numeric_limits")
_SIZE_OF = regex(rb"\b(?:sizeof|alignof)[\s(]*\Z")


def breaks_unseen(project: Project, source: Source, offset: int) -> bool:
    if macro := source.macro_at(offset):
        used = (each for name in macros_over(project, source, macro.name) for each in uses(project, source, name))
        return any(_is_constant_in_template(user, at) for user, at in used)
    if not source.code_at(offset):
        return False
    lead = statement_up_to(source.scopes, offset)
    if is_taken_by_type(project, source, offset) or (_ALWAYS_EVALUATED.search(lead) and needs_constant(source, offset)):
        return True
    onward = readers(project, source, offset) if b"const" in lead else []
    if any(_is_constant_in_template(source, at) for at in (offset, *onward)):
        return True
    return not source.scopes.function(offset) and _is_evaluated_by_host(source, offset, lead)


def is_taken_by_type(project: Project, source: Source, offset: int) -> bool:
    """By `sizeof`, or by a template that tests its argument's type or has a rival for `int`. Nothing then fails."""
    code = source.code_at(offset)
    if not code or _SIZE_OF.search(source.masked, max(0, offset - 20), offset):
        return bool(code)
    if code.before(offset).text not in (b"(", b",") or code.after(offset + len(BUILT_IN)).text not in (b")", b","):
        return False
    name, index = next(enclosing_calls(source, offset), (b"", 0))
    if not name or code.before(code.opener(offset) or 0).text != name:
        return False
    rivals = [(home, at) for home in seeing(project, source, name) for at, _ in declarations(project, home, name)]
    deducing = [text for home, at in rivals if (text := _deducing_definition(home, at + len(name), index))]
    return any(map(_TESTS_TYPE.search, deducing)) or 0 < len(deducing) < len(rivals)


def _deducing_definition(source: Source, name_end: int, index: int) -> bytes | None:
    """The text of a function template whose parameter at `index` has a deduced type of its own."""
    code, lead = source.code, source.scopes.lead(name_end)
    opener = code.after(name_end)
    parameters = [lexing.words(code[each]) for each in code.arguments(opener.start)] if opener.text == b"(" else []
    open_types = {b"auto", *re.findall(rb"(?:typename|class)\s+(\w+)", lead)}
    if index >= len(parameters) or not (parameters.pop(index) & open_types).difference(*parameters):
        return None
    bodies = source.scopes.bodies_around(opener.start)
    return lead + (code[Span(name_end, bodies[-1].end)] if bodies else b"")


def _is_constant_in_template(source: Source, offset: int) -> bool:
    """Also in a lambda that is called at once, to initialise a constant."""
    if source.directive_at(offset) or not source.scopes.is_generic(offset):
        return False
    return needs_constant(source, offset) or any(
        re.search(rb"\bconstexpr\b[^(]*=\s*\[", scope.head) and source.code.after(scope.end).text == b"("
        for scope in source.scopes.around(offset)
    )


def _is_evaluated_by_host(source: Source, offset: int, lead: bytes) -> bool:
    """Outside any function's body: as a default argument, or as the value of a global."""
    flat = open_statement(lead)
    if re.search(rb"\btemplate\s*<", flat):
        return True
    if re.match(rb"[^=(]*\w[\s`]*\([^(]*[\w\s]=(?!=)", flat):
        has_macro = re.search(
            rb"\b[A-Z_]{3,}\b|\b__(?!host|global|device|(?:force|no)?inline)\w+", flat.partition(b"(")[0]
        )
        return not is_device_head(lead) and not has_macro
    is_global = b"template" not in lead and all(scope.kind != "class" for scope in source.scopes.around(offset))
    return is_global and b"=" in flat and b"(" not in flat.partition(b"=")[0]
