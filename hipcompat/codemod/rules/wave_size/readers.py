"""Follows a value through the macros, constants and functions of its file, to learn who can see it."""

import re
from bisect import bisect_left
from collections import defaultdict

from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.expansion import landings
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.reach import is_compiled_from
from hipcompat.codemod.project.sides import is_device_head
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.conditions import Node
from hipcompat.codemod.source.constant_contexts import open_statement, statement_up_to
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import Scope, outline
from hipcompat.hip.versions import HIP_7
from hipcompat.patterns import regex

_NAMED_VALUE = regex(rb"(?:[\w\s`(]|::)*?\b(?:const|constexpr|auto)\b(?:[^({\[]*,)?[^=({,]*?(\w+)[\s@]*[={(]")
_BINDINGS = regex(rb"\bauto[\s&]*\[([\w\s,]+)\]\s*[={(]")
_CAPTURED = regex(rb"(?<![\w\])])\s*\[(?:[^][]*,)?\s*(\w+)\s*=\s*\Z")
_KNOWN_WHEN_COMPILING = regex(rb"\bconstexpr\b|\bauto\b(?!.*->)", re.DOTALL)


def readers(project: Project, source: Source, offset: int) -> list[int]:
    found, seen = [offset], {offset}
    for place in found:
        onward = [each for each in _next_readers(project, source, place) if each not in seen]
        found += onward
        seen.update(onward)
    return found[1:]


@remembered
def _next_readers(project: Project, source: Source, offset: int) -> list[int]:
    """The uses of the macro, variable or function whose value it goes into, and the macro bodies that it lands in."""
    landed = [at for home, at in landings(project, source, source, offset) if home is source]
    if not (carrier := _carrier(source, offset)):
        return landed
    names, (start, end) = carrier
    mentions = (_mentions(project, source)[name] for name in names)
    within = [at for each in mentions for at in each[bisect_left(each, start) : bisect_left(each, end)]]
    return landed + [at for at in within if _reads(source, at) and is_compiled_from(project, source, at, HIP_7)]


def _carrier(source: Source, offset: int) -> tuple[list[bytes], Span] | None:
    """The names that the value goes by from here on, and where those are in sight."""
    if macro := source.macro_at(offset):
        return [macro.name], Span(0, len(source.raw))
    if source.directive_at(offset):
        return None
    lead, function = statement_up_to(source.scopes, offset), source.scopes.function(offset)
    if function and function.name and re.search(rb"\breturn\b", lead) and _is_seen_through(function):
        return [function.name], Span(function.end, len(source.raw))
    if (captured := _CAPTURED.search(lead)) and (end := source.code.closer(source.code.text.find(b"{", offset))):
        return [captured[1]], Span(offset, end)
    if not (named := _BINDINGS.search(lead) or _NAMED_VALUE.match(open_statement(lead))):
        # A member's default value goes into each object of its class.
        owners = [each for each in source.scopes.around(offset) if each.kind == "class" and not function]
        return next((([each.name], Span(each.end, len(source.raw))) for each in owners[-1:] if each.name), None)
    end = source.code.text.find(b";", offset)
    blocks = [scope for scope in source.scopes.around(offset) if scope.end > end and scope.kind != "namespace"]
    return re.findall(rb"\w+", named[1]), Span(end, blocks[-1].end if blocks else len(source.raw))


def _is_seen_through(function: Scope) -> bool:
    """The host can evaluate a constexpr device function, and ask for the type that one returns."""
    return bool(_KNOWN_WHEN_COMPILING.search(outline(function.head)))


@remembered
def _mentions(_: Project, source: Source) -> dict[bytes, list[int]]:
    """A search for each name would take time in the square of their number."""
    offsets = defaultdict(list)
    for word in re.finditer(rb"\w+", source.masked):
        offsets[word[0]].append(word.start())
    return offsets


def _reads(source: Source, offset: int) -> bool:
    """False for a member of that name, for `#ifndef NAME`, and for a `#define` of it."""
    code, directive = source.code_at(offset), source.directive_at(offset)
    if code:
        return code.before(offset).text not in (b".", b"->")
    line = Code(source.masked, directive.start if directive else 0, offset)
    previous = line.before(offset)
    keyword = (line.before(previous.start) if previous.text == b"(" else previous).text
    return keyword not in (b"define", b"defined", b"undef", b"ifdef", b"ifndef")


def is_for_device_alone(project: Project, source: Source, offset: int, device_bodies: set[int]) -> bool:
    """Whether neither the host, nor a launch, nor a kernel's signature can see the value. False when in doubt."""
    places, seen = [offset], {offset}
    for place in places:
        if is_device_pass_only(source, place) or _stays_in_device_code(source, place, device_bodies):
            continue
        onward = _next_readers(project, source, place)
        if not onward or not _is_only_passed_on(project, source, place, device_bodies):
            return False
        places += [each for each in onward if each not in seen]
        seen.update(onward)
    return True


def _is_only_passed_on(project: Project, source: Source, offset: int, device_bodies: set[int]) -> bool:
    """To a macro that defines functions, or to a macro, constant or device function that is this file's alone."""
    if not _carrier(source, offset):
        return not source.scopes.function(offset)
    around = [] if source.macro_at(offset) else source.scopes.around(offset)
    is_global = all(scope.kind in ("namespace", "initializer") for scope in around)
    is_private = kinds.is_source(source.path) and not project.graph.direct_includers(source.path)
    return is_private and (is_global or any(scope.start in device_bodies for scope in around))


def _stays_in_device_code(source: Source, offset: int, device_bodies: set[int]) -> bool:
    branch = source.opened_by(source.directive_at(offset))
    if branch and re.search(rb"#\s*(?:define|include)\b", source.masked[slice(*_extent(branch))]):
        return False
    if branch and not source.scopes.function(offset):
        return _chooses_device_functions(source, branch)
    for body in source.scopes_at(offset).bodies_around(offset):
        if body.start > offset:  # a kernel's head is the host's business too
            return is_device_head(body.head)
        if body.start in device_bodies:
            is_returned = re.search(rb"\breturn\b", statement_up_to(source.scopes_at(offset), offset))
            return not (
                body.kind == "function" and _is_seen_through(body) and (is_returned or b"constexpr" in body.head)
            )
    return False


def _extent(branch: Branch) -> Span:
    return Span(branch.chain[0].span.start, branch.chain[-1].end)


def _chooses_device_functions(source: Source, branch: Branch) -> bool:
    """Whether the chain holds nothing but functions that the host can neither call nor look into."""
    extent = _extent(branch)
    inside = [scope for scope in source.scopes.all if extent.holds(scope.start)]
    outermost = [scope for scope in inside if scope.parent is inside[0].parent]
    return (
        bool(outermost)
        and source.code.after(outermost[-1].end).start >= extent.end
        and all(
            scope.kind == "function"
            and source.code.before(scope.head_start).start < (previous.end if previous else extent.start)
            and is_device_head(scope.head)
            and not _is_seen_through(scope)
            for previous, scope in zip([None, *outermost], outermost, strict=False)
        )
    )


def is_device_pass_only(source: Source, offset: int) -> bool:
    """Whether an `#if` keeps the host pass out."""

    def in_host_pass(leaf: Node) -> int | None:
        is_target = leaf.name in (b"__HIP_DEVICE_COMPILE__", b"__CUDA_ARCH__") or leaf.name.lower().startswith(b"__gfx")
        return 0 if is_target else None

    return source.is_skipped(offset, in_host_pass)
