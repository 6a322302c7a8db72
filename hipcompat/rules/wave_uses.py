"""Follows a value through macros and constants, to learn whether it must be constant and whether the host sees it."""

import re
from typing import NamedTuple

from hipcompat.project import kinds
from hipcompat.project.project import Project, uses
from hipcompat.project.reach import versions_reaching
from hipcompat.rules import device_code
from hipcompat.settings import Version
from hipcompat.text.code import Code, Span
from hipcompat.text.directives import Directive
from hipcompat.text.scopes import Scopes, outline
from hipcompat.text.source import Source

_CONSTANT_DECLARATION = re.compile(
    rb"\b(?:(?<!if )(?<!if)constexpr|consteval|constinit|static_assert|_Static_assert|enum|__shared__)\b"
    rb"|\bstatic\b[^(]*=|\bcase\b[^:]*$|\b(?:if\s+constexpr|alignas|__align__|__launch_bounds__|__attribute__)\s*\("
)
_ARRAY_BOUND = re.compile(
    rb"\s*(?!return\b|else\b|delete\b|do\b)(?:using\s+\w+\s*=\s*\w+|[\w\s:`]*[\w`][\s*&`]+\w+[\s@]*(?:,[\s*]*\w+[\s@]*)*)\["
)
_NAMED_CONSTANT = re.compile(rb"\b(?:const|constexpr)\b[^=(]*?(\w+)\s*[={]")
_FUNCTION = re.compile(rb"[^=(]*\w\s*\(")
_DEEPEST = 6


class Use(NamedTuple):
    constant: bool = False
    """Whether it must be a constant expression somewhere."""
    in_host_code: bool = False
    escapes: bool = False
    """Whether the host, a launch or a kernel's signature may see it."""


def combined(found: list[Use]) -> Use:
    return Use(*map(any, zip(*found, strict=True)))


def use_at(project: Project, source: Source, offset: int, depth: int = 0) -> Use:
    directive, code = source.directive_at(offset), source.code_at(offset)
    if depth > _DEEPEST:
        return Use(escapes=True)
    if directive and not code:
        return _in_directive(project, source, directive)
    assert code
    scopes, macro = source.scopes_at(offset), source.macro_at(offset)
    lead = _lead(scopes, offset)
    own = Use(constant=_needs_constant(code, scopes, offset, lead))
    named = _NAMED_CONSTANT.search(lead.rpartition(b";")[2])

    if function := scopes.function(offset):
        side = device_code.side_of(project, source, offset)
        found = device_code.qualifiers(project, source, function.head)
        # The host can evaluate a constexpr function, and can ask for a deduced return type.
        is_exported = b"constexpr" in found or bool(re.search(rb"\bauto\b", outline(function.head)))
        escapes = side != "device" or (is_exported and not device_code.is_device_pass_only(source, offset))
        later = [other for other in source.find(named[1]) if offset < other < function.end] if named else []
        constant = (
            own.constant
            or b"constexpr" in found
            or any(use_at(project, source, other, depth + 1).constant for other in later)
        )
        return Use(constant, side == "host", escapes)
    if macro:
        return combined([own, *_onward(project, source, macro.name, macro.name_offset, depth)])
    if not own.constant and (_FUNCTION.match(outline(lead)) or b"@" in outline(lead)) and not named:
        side = device_code.side_by_head(project, source, lead)  # a default argument or a member initialiser
        return Use(False, side == "host", side != "device")
    if not own.constant and not named and [scope.kind for scope in scopes.around(offset)][-1:] == ["class"]:
        return Use(escapes=True)  # a member's default value
    if device_code.is_device_pass_only(source, offset):
        return Use(constant=True)
    if named and not re.search(rb"\btemplate\b|\(", lead[: named.start(1)]):
        return combined(
            [Use(constant=True), *_onward(project, source, named[1], offset - len(lead) + named.start(1), depth)]
        )
    return Use(constant=True, escapes=True)


def _onward(project: Project, source: Source, name: bytes, declared_at: int, depth: int) -> list[Use]:
    """The uses of a macro or constant. Those of a header's are not all in sight."""
    if kinds.is_source(source.path):
        places = [(source, offset) for offset in source.find(name)]
    else:
        places = uses(project, source, name)
    found = [
        use_at(project, user, offset, depth + 1)
        for user, offset in places
        if (user, offset) != (source, declared_at) and not _names_only(user, offset, name)
        if any(version >= Version(7) for version in versions_reaching(project, user, offset))
    ]
    return [*found, Use(escapes=not found or not kinds.is_source(source.path))]


def _names_only(source: Source, offset: int, name: bytes) -> bool:
    """As in `#ifndef NAME`, or another `#define` of it."""
    directive = source.directive_at(offset)
    return bool(
        directive
        and directive.name in (b"define", b"undef", b"ifdef", b"ifndef")
        and re.match(rb"\s*%s\b" % name, directive.operand)
        and not source.macro_at(offset)
    )


def _in_directive(project: Project, source: Source, directive: Directive) -> Use:
    side = device_code.side_of(project, source, directive.start - 1) if directive.start else None
    chain = next(
        (branch.chain for branch in source.branches.around(directive.end)[-1:] if branch.directive is directive), []
    )
    extent = Span(chain[0].span.start, chain[-1].end) if chain else Span(0, 0)
    if device_code.is_device_pass_only(source, directive.start):
        return Use(constant=True)
    if any(other.name in (b"define", b"include") and extent.holds(other.start) for other in source.directives):
        return Use(constant=True, escapes=True)
    if side:
        return Use(constant=True, escapes=use_at(project, source, directive.start - 1).escapes)
    # Outside functions it is harmless only if all that it chooses between is device functions.
    functions = [
        scope
        for scope in source.scopes.all
        if extent.holds(scope.start) and not extent.holds(scope.parent.start if scope.parent else -1)
    ]
    rest = re.sub(rb"\}\s*;", b"}", source.code[extent])
    only_functions = functions and b";" not in outline(rest) and len(rest) < 4000
    private = all(
        scope.kind == "function"
        and device_code.qualifiers(project, source, scope.head) == {b"__device__"}
        and b"auto" not in scope.head
        for scope in functions
    )
    return Use(constant=True, escapes=not (only_functions and private))


def _lead(scopes: Scopes, offset: int) -> bytes:
    """The statement up to `offset`, from before any braces of an initialiser or an enumeration that it is in."""
    start = offset - len(scopes.lead(offset))
    for scope in reversed(scopes.around(offset)):
        is_list = scope.kind == "initializer" or (
            scope.kind == "block" and re.search(rb"(?:[=,>\]]|\w(?<!else)(?<!do))\s*$", scope.head)
        )
        if start != scope.start + 1 or not (is_list or re.search(rb"\benum\b", scope.head)):
            break
        start = scope.head_start
    return scopes.code[Span(start, offset)]


def _needs_constant(code: Code, scopes: Scopes, offset: int, lead: bytes) -> bool:
    flat = outline(lead)
    is_signature = (
        not scopes.function(offset) and _FUNCTION.match(flat) and not re.search(rb"(?:assert|__|alignas)\s*\(", flat)
    )
    if not is_signature and _CONSTANT_DECLARATION.search(re.sub(rb"\bif\s+constexpr\s*@", b"", flat)):
        return True
    if (
        re.search(rb"std::(?:min|max|clamp)\s*\((?:[^()]*,)?\s*$", lead)
        and code.after(code.after(offset).end).text in b",)"
    ):
        return True  # these deduce the type, which is no longer int
    if _ARRAY_BOUND.match(flat.rpartition(b")")[2]):
        return True
    start = offset - len(lead)
    for angle in re.finditer(rb"(?:\btemplate\s*|\w)<(?![<=])", lead):
        closer = code.angle_closer(start + angle.end() - 1)
        if closer and closer > offset and b"&&" not in code[Span(start + angle.end(), closer)]:
            return True
    return False
