"""Follows a value through macros, constants and functions, to learn what is asked of it and who can see it."""

import re
from bisect import bisect_right
from collections import defaultdict
from enum import Flag, auto
from functools import reduce
from operator import or_

from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.expansion import landings
from hipcompat.codemod.project.project import Project, remembered, uses
from hipcompat.codemod.rules import device_code
from hipcompat.codemod.rules.constant_contexts import (
    is_template_argument,
    needs_constant,
    open_statement,
    statement_up_to,
)
from hipcompat.codemod.rules.guards import is_compiled_from, opened_by
from hipcompat.codemod.rules.int_contexts import needs_int
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.directives import Branch, Directive
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import Scope, outline
from hipcompat.patterns import regex
from hipcompat.settings import Version

_NAMED_CONSTANT = regex(rb"(?:[\w\s`]|::)*?\b(?:const|constexpr)\b(?:[^({\[]*,)?[^=({,]*?(\w+)[\s@]*[={(]")
_SIGNATURE = regex(rb"[^=]*\w[\s`]*@")
_DEFAULT_ARGUMENT = regex(rb"[^=(]*\w[\s`]*\([^(]*[\w\s]=(?!=)")
_MEMBER_INITIALIZER = regex(rb"[^=(]*@[\w\s]*:(?!:)")
_DEFAULT_MEMBER_VALUE = regex(rb"(?!.*\b(?:static|enum|using|typedef|template)\b)[^=(\[]*\w[\s@]*[={]", re.DOTALL)
_IN_LAUNCH = regex(rb"<<<(?!.*>>>)|\bhipLaunchKernelGGL\s*\((?!.*\{)", re.DOTALL)
_DEDUCED_RETURN = regex(rb"\bauto\b(?!.*->)", re.DOTALL)
_END_OF_HEAD = regex(rb"[{;]")
_DEEPEST = 12


class Use(Flag):
    NONE = 0
    CONSTANT = auto()
    """It must be a constant expression."""
    PLAIN_INT = auto()
    """An object that converts to `int` will not do."""
    HOST = auto()
    """Host code evaluates it."""
    TESTED = auto()
    """An `#if` reads it."""
    ESCAPES = auto()
    """The host, a launch or a kernel's signature may see it."""


_ON_SIDE = {"device": Use.NONE, "either": Use.ESCAPES, "host": Use.HOST | Use.ESCAPES}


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
    elif places := _in_generated_functions(project, source, offset):
        use = reduce(or_, (use_at(project, home, place, depth + 1) for home, place in places))
    else:
        use = _in_declaration(project, source, offset, depth)
    return use & ~(Use.HOST | Use.ESCAPES) if device_code.is_device_pass_only(source, offset) else use


def _in_place(project: Project, source: Source, span: Span) -> Use:
    """What the statement asks of the value."""
    if _must_be_constant(project, source, span.start, 0):
        return Use.CONSTANT
    lead = statement_up_to(source.scopes_at(span.start), span.start)
    if _IN_LAUNCH.search(lead) and not device_code.function_at(project, source, span.start):
        return _ON_SIDE["host"]  # a macro that launches is host code, whoever uses it
    return Use.PLAIN_INT if needs_int(project, source, span) else Use.NONE


@remembered
def _must_be_constant(project: Project, source: Source, offset: int, depth: int) -> bool:
    """Here, in a macro that takes it as an argument, or where a `const` variable that it initialises is used."""
    if not source.code_at(offset):
        return _is_unroll_count(source.directive_at(offset))
    if any(needs_constant(*place) for place in [(source, offset), *landings(project, source, source, offset)]):
        return True
    scopes = source.scopes_at(offset)
    named = _NAMED_CONSTANT.match(open_statement(statement_up_to(scopes, offset)))
    if not named or depth > _DEEPEST:
        return False
    blocks = [scope for scope in scopes.around(offset) if scope.end > scopes.code.text.find(b";", offset)]
    mentions, end = _mentions(project, source)[named[1]], blocks[-1].end if blocks else scopes.code.end
    later = mentions[bisect_right(mentions, offset) : bisect_right(mentions, end)]
    return any(_must_be_constant(project, source, other, depth + 1) for other in later if _reads(source, other))


def _is_unroll_count(directive: Directive | None) -> bool:
    return bool(directive and directive.name == b"pragma" and b"unroll" in directive.operand)


def _in_function(project: Project, source: Source, function: Scope, offset: int, depth: int) -> Use:
    side = device_code.side_of(project, source, offset) or "either"
    found = device_code.qualifiers(project, source, function.head)
    is_constexpr = b"constexpr" in found
    use = _ON_SIDE[side] | (Use.CONSTANT if is_constexpr else Use.NONE)
    if side == "either" and found == {b"__host__", b"__device__"} and function.name:
        if device_code.is_always_emitted(project, source, function) or _is_method_of_host(project, source, function):
            return use | Use.HOST
        return use | (_onward(project, source, function.name, function.head_start, depth) & Use.HOST)
    # The host can evaluate a constexpr device function, and ask for the type that one returns.
    lead = statement_up_to(source.scopes_at(offset), offset)
    is_in_type = _DEDUCED_RETURN.search(outline(function.head)) and re.search(rb"\breturn\b", lead)
    if side == "device" and (is_constexpr or is_in_type):
        return use | _escape_through(project, source, function.name, function.head_start, depth)
    return use


@remembered
def _is_method_of_host(project: Project, source: Source, method: Scope) -> bool:
    """Whether a host function names its class, and calls a member by its name."""
    owner = method.parent.name if method.parent and method.parent.kind == "class" else None
    if not owner or not method.name:
        return False
    return any(
        (caller := user.scopes.function(offset))
        and user.code.before(offset).text in (b".", b"->")
        and re.search(rb"\b%s\b" % owner, user.code[Span(caller.head_start, offset)])
        and device_code.side_of(project, user, offset) == "host"
        and is_compiled_from(project, user, offset, Version(7))
        for user, offset in uses(project, source, method.name)
    )


def _escape_through(project: Project, source: Source, name: bytes | None, declared_from: int, depth: int) -> Use:
    if not name or not _is_private(project, source):
        return Use.ESCAPES
    return _onward(project, source, name, declared_from, depth) & Use.ESCAPES


def _is_private(project: Project, source: Source) -> bool:
    """The users of a header are not all in sight."""
    return kinds.is_source(source.path) and not project.graph.direct_includers(source.path)


@remembered
def _mentions(_: Project, source: Source) -> dict[bytes, list[int]]:
    """A search for each name would take time in the square of their number."""
    offsets = defaultdict(list)
    for word in re.finditer(rb"\w+", source.masked):
        offsets[word[0]].append(word.start())
    return offsets


def _in_generated_functions(project: Project, source: Source, offset: int) -> list[tuple[Source, Span]]:
    """Where an argument lands, if it is to a macro that defines functions and only their bodies use it."""
    places = list(landings(project, source, source, offset))
    if not all(device_code.function_at(project, *place) for place in places):
        return []
    return [(home, Code(home.masked, start, len(home.raw)).after(start).span) for home, start in places]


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
        # A kernel's default argument is evaluated where it is launched.
        return _ON_SIDE["host" if b"__global__" in found else device_code.side_by_head(project, source, head)]
    if in_class and not in_type and _DEFAULT_MEMBER_VALUE.match(flat):
        return Use.ESCAPES
    if found == {b"__device__"} and _SIGNATURE.match(outline(re.sub(rb"\[[^][]*\]", b"", head))):
        return Use.CONSTANT  # only device code can call it
    if not in_class and not in_type and b"template" not in flat and (named := _NAMED_CONSTANT.match(flat)):
        return Use.CONSTANT | _escape_through(project, source, named[1], start, depth)
    return Use.CONSTANT | Use.ESCAPES


@remembered
def _onward(project: Project, source: Source, name: bytes, declared_from: int, depth: int) -> Use:
    """The uses of what is first named at or after `declared_from`."""
    mentions = _mentions(project, source)[name]
    declaration = mentions[bisect_right(mentions, declared_from - 1) :][:1]
    is_private = _is_private(project, source)
    places = [(source, offset) for offset in mentions] if is_private else uses(project, source, name)
    found = [
        use_at(project, user, Span(offset, offset + len(name)), depth + 1)
        for user, offset in places
        if not (user is source and offset in declaration) and _reads(user, offset)
        if is_compiled_from(project, user, offset, Version(7))
    ]
    return reduce(or_, found, Use.NONE if found and is_private else Use.ESCAPES)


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
    use = Use.TESTED if branch else Use.CONSTANT if _is_unroll_count(directive) else Use.NONE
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
