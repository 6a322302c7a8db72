"""Follows a value through macros, constants and functions, to learn what is asked of it and who can see it."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from enum import Flag, auto
from functools import reduce
from operator import or_

from hipcompat.project import kinds
from hipcompat.project.expansion import landings
from hipcompat.project.project import Project, remembered, uses
from hipcompat.rules import device_code
from hipcompat.rules.constant_contexts import is_template_argument, needs_constant, open_statement, statement_up_to
from hipcompat.rules.guards import is_compiled_from, opened_by
from hipcompat.settings import Version
from hipcompat.text.code import Code, Span
from hipcompat.text.directives import Branch, Directive
from hipcompat.text.scopes import Scope, outline
from hipcompat.text.source import Source

_NAMED_CONSTANT = re.compile(rb"(?:[\w\s`]|::)*?\b(?:const|constexpr)\b(?:[^({\[]*,)?[^=({,]*?(\w+)[\s@]*[={(]")
_SIGNATURE = re.compile(rb"[^=]*\w[\s`]*@")
_DEFAULT_ARGUMENT = re.compile(rb"[^=(]*\w[\s`]*\([^(]*[\w\s]=(?!=)")
_MEMBER_INITIALIZER = re.compile(rb"[^=(]*@[\w\s]*:(?!:)")
_DEFAULT_MEMBER_VALUE = re.compile(rb"(?!.*\b(?:static|enum|using|typedef|template)\b)[^=(\[]*\w[\s@]*[={]", re.DOTALL)
_DEDUCES_TYPE = re.compile(rb"(?:\bstd\s*::\s*(?:min|max|clamp)|\bprintf)\s*\((?:[^()]*,)?\s*\Z")
_END_OF_HEAD = re.compile(rb"[{;]")
_DEEPEST = 12


class Use(Flag):
    NONE = 0
    CONSTANT = auto()
    """It must be a constant expression."""
    PLAIN_INT = auto()
    """Its type is deduced, and must be `int`."""
    HOST = auto()
    """Host code evaluates it."""
    TESTED = auto()
    """An `#if` reads it."""
    ESCAPES = auto()
    """The host, a launch or a kernel's signature may see it."""


def use_at(project: Project, source: Source, span: Span, depth: int = 0) -> Use:
    """Of the name at `span`."""
    offset = span.start
    directive, code = source.directive_at(offset), source.code_at(offset)
    if depth > _DEEPEST:
        return Use.ESCAPES
    if directive and not code:
        use = _in_directive(project, source, directive)
    elif function := device_code.function_at(project, source, offset):
        use = _in_place(project, source, span) | _in_function(project, source, function, offset, depth)
    elif macro := source.macro_at(offset):
        use = _in_place(project, source, span) | _onward(project, source, macro.name, macro.name_offset, depth)
    else:
        use = _in_declaration(project, source, offset, depth)
    return use & ~(Use.HOST | Use.ESCAPES) if device_code.is_device_pass_only(source, offset) else use


def _all(found: Iterable[Use]) -> Use:
    return reduce(or_, found, Use.NONE)


def _in_place(project: Project, source: Source, span: Span) -> Use:
    """What the statement asks, or the body of a macro that takes the value as an argument."""
    places = [(source, span.start), *landings(project, source, source, span.start)]
    if any(needs_constant(home, offset) for home, offset in places):
        return Use.CONSTANT
    code = source.code_at(span.start)
    assert code
    lead, following = statement_up_to(source.scopes_at(span.start), span.start), code.after(span.end).text
    if following in (b",", b")") and _DEDUCES_TYPE.search(outline(lead)):
        return Use.PLAIN_INT
    variable = re.search(rb"\bauto\s+(\w+)\s*=\s*\Z", lead) if following == b";" else None
    changes = variable and rb"\b%s\s*(?:[-+*/]=|[<>]{2}=|=[^=]|--|\+\+)|(?:--|\+\+)%s\b" % (variable[1], variable[1])
    return Use.PLAIN_INT if changes and re.search(changes, code[Span(span.end, span.end + 1000)]) else Use.NONE


def _in_function(project: Project, source: Source, function: Scope, offset: int, depth: int) -> Use:
    side = device_code.side_of(project, source, offset)
    use = {"device": Use.NONE, "host": Use.HOST | Use.ESCAPES}.get(side or "", Use.ESCAPES)
    if side == "host":
        return use | Use.CONSTANT if b"constexpr" in function.head else use

    if named := _NAMED_CONSTANT.match(open_statement(statement_up_to(source.scopes_at(offset), offset))):
        block = source.scopes_at(offset).around(offset)[-1]
        use |= _of_local(project, source, named[1], Span(offset, block.end), depth) & Use.CONSTANT

    # What the host can evaluate or ask the type of, and what it can call, goes wherever the function's name does.
    is_constexpr = b"constexpr" in device_code.qualifiers(project, source, function.head)
    has_deduced_type = re.search(rb"\bauto\b(?!.*->)", outline(function.head), re.DOTALL)
    if is_constexpr or side == "either" or (has_deduced_type and _returns(source, offset)):
        callers = _onward(project, source, function.name, function.head_start, depth) if function.name else Use.ESCAPES
        use |= callers & (Use.HOST | Use.ESCAPES if side == "either" else Use.ESCAPES)
    return use | Use.CONSTANT if is_constexpr else use


def _returns(source: Source, offset: int) -> bool:
    return bool(re.search(rb"\breturn\b", statement_up_to(source.scopes_at(offset), offset)))


def _of_local(project: Project, source: Source, name: bytes, extent: Span, depth: int) -> Use:
    """A `const` variable is a constant only if its value is."""
    mentions = _mentions(project, source, name)
    later = mentions[bisect_right(mentions, extent.start) : bisect_right(mentions, extent.end)]
    return _all(_use_of(project, source, Span(offset, offset + len(name)), depth + 1) for offset in later)


@remembered
def _mentions(_: Project, source: Source, name: bytes) -> list[int]:
    return list(source.find(name))


_use_of = remembered(use_at)


def _in_declaration(project: Project, source: Source, offset: int, depth: int) -> Use:
    """Outside any function's body."""
    lead = statement_up_to(source.scopes, offset)
    flat, start = open_statement(lead), offset - len(lead)
    end = _END_OF_HEAD.search(source.code.text, offset)
    head = source.code[Span(start, end.start() if end else offset)]
    found = device_code.qualifiers(project, source, head)
    in_type = is_template_argument(source.code, Span(start, offset)) or b"[" in flat
    in_class = any(scope.kind == "class" for scope in source.scopes.around(start))

    if not in_type and (_DEFAULT_ARGUMENT.match(flat) or _MEMBER_INITIALIZER.match(flat)):
        side = device_code.side_by_head(project, source, head)
        return {"device": Use.NONE, "host": Use.HOST | Use.ESCAPES}.get(side, Use.ESCAPES)
    if in_class and not in_type and _DEFAULT_MEMBER_VALUE.match(flat):
        return Use.ESCAPES
    if found == {b"__device__"} and _SIGNATURE.match(outline(re.sub(rb"\[[^][]*\]", b"", head))):
        return Use.CONSTANT  # only device code can call it
    if not in_class and not in_type and b"template" not in flat and (named := _NAMED_CONSTANT.match(flat)):
        return Use.CONSTANT | _onward(project, source, named[1], start, depth)
    return Use.CONSTANT | Use.ESCAPES


@remembered
def _onward(project: Project, source: Source, name: bytes, declared_from: int, depth: int) -> Use:
    """The uses of what is first named at or after `declared_from`. Those of a header's are not all in sight."""
    mentions = _mentions(project, source, name)
    declaration = mentions[bisect_right(mentions, declared_from - 1) :][:1]
    is_private = kinds.is_source(source.path) and not project.graph.direct_includers(source.path)
    found = [
        _use_of(project, user, Span(offset, offset + len(name)), depth + 1)
        for user, offset in uses(project, source, name)
        if not (user is source and offset in declaration) and _reads(user, offset)
        if is_compiled_from(project, user, offset, Version(7))
    ]
    return _all(found) | (Use.NONE if found and is_private else Use.ESCAPES)


def _reads(source: Source, offset: int) -> bool:
    """False for a member of that name, for `#ifndef NAME`, and for another `#define` of it."""
    code, directive = source.code_at(offset), source.directive_at(offset)
    if code:
        return code.before(offset).text not in (b".", b"->")
    line = Code(source.masked, directive.start if directive else 0, offset)
    previous = line.before(offset)
    keyword = (line.before(previous.start) if previous.text == b"(" else previous).text
    return keyword not in (b"define", b"defined", b"undef", b"ifdef", b"ifndef")


def _in_directive(project: Project, source: Source, directive: Directive) -> Use:
    branch = opened_by(source, directive)
    use = Use.TESTED if branch else Use.CONSTANT if b"unroll" in directive.operand else Use.NONE
    if branch and _chooses_macros(source, branch):
        return use | Use.ESCAPES
    if function := source.scopes.function(directive.start):
        found = device_code.qualifiers(project, source, function.head)
        is_private = device_code.side_of(project, source, directive.start) == "device" and b"constexpr" not in found
    else:
        is_private = bool(branch and _chooses_device_functions(project, source, branch))
    return use if is_private else use | Use.ESCAPES


def _extent(branch: Branch) -> Span:
    return Span(branch.chain[0].span.start, branch.chain[-1].end)


def _chooses_macros(source: Source, branch: Branch) -> bool:
    return bool(re.search(rb"#\s*(?:define|include)\b", source.masked[slice(*_extent(branch))]))


def _chooses_device_functions(project: Project, source: Source, branch: Branch) -> bool:
    """Whether the chain holds nothing but functions that the host can neither call nor look into."""
    extent, scopes = _extent(branch), source.scopes.all
    first, last = (bisect_right(scopes, offset, key=lambda scope: scope.start) for offset in extent)
    outermost = [scope for scope in scopes[first:last] if scope.parent is scopes[first].parent]
    return (
        bool(outermost)
        and source.code.after(outermost[-1].end).start >= extent.end
        and all(
            scope.kind == "function"
            and source.code.before(scope.head_start).start < (previous.end if previous else extent.start)
            and device_code.qualifiers(project, source, scope.head) == {b"__device__"}
            and not re.search(rb"\bauto\b", scope.head)
            for previous, scope in zip([None, *outermost], outermost, strict=False)
        )
    )
