"""Whether a name means something of the project's own, and not what HIP or the C library calls so."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

from hipcompat.codemod.project.project import Project, definitions, remembered, uses
from hipcompat.codemod.rules.guards import is_compiled_from
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import Scope, outline
from hipcompat.patterns import regex
from hipcompat.settings import Version

_BEFORE_AN_EXPRESSION = frozenset(
    b"return else do case throw sizeof new delete and or not xor bitand bitor compl co_return co_yield co_await".split()
)
_TYPE = regex(rb"(?:\A|[(,;{}:])\s*+(?P<first>[A-Za-z_]\w*+)(?:[\w\s`]|::)*+(?P<marks>[*&][\s*&]*+)?\Z")
_FURTHER_DECLARATOR = regex(rb"\s*+(?:for\s*\(\s*)?(?P<first>\w++)(?:[\w:`]|[\s*&]++(?=\w))*[\s*&]\w[^({]*,[\s*&]*")
_LONGEST_HEAD = 1000
_NEWEST = Version(7)


class Declaration(NamedTuple):
    offset: int
    owner: Scope | None
    """The class or named namespace that it belongs to."""
    is_function: bool


@dataclass(frozen=True)
class _Declared:
    shared: list[Declaration] = field(default_factory=list)
    """Those that other functions and files can refer to."""
    local: dict[Scope, int] = field(default_factory=dict)
    """The first in each block. A parameter is in its function's body."""
    offsets: list[int] = field(default_factory=list)


def is_member_or_qualified(code: Code, offset: int) -> bool:
    """As in `a.name`, `a->name` and `a::name`, but not `::name`."""
    previous = code.before(offset)
    if previous.text != b"::":
        return previous.text in (b".", b"->", b"##")
    qualifier = code.before(previous.start)
    if qualifier.text == b">":
        return qualifier.end == previous.start and code.angle_opener(qualifier.start) is not None
    return qualifier.is_name and qualifier.text not in _BEFORE_AN_EXPRESSION


def shared_declarations(project: Project, source: Source, name: bytes) -> list[Declaration]:
    """What the file declares by this name outside functions, as HIP 7 sees it."""
    return _declared(project, source, name).shared


def is_own(project: Project, source: Source, offset: int, name: bytes) -> bool:
    """Whether the bare `name` at `offset` is, or refers to, a macro, variable or function of the project."""
    code, macro = source.code_at(offset), source.macro_at(offset)
    if _is_macro(project, source, name) or (macro and name in (macro.parameters or ())):
        return True
    if code and code.before(offset).text == b"::":
        return None in _owners(project, source, name)
    declared, around = _declared(project, source, name), source.scopes.around(offset)
    statement = macro.body.start if macro else offset - len(source.scopes.lead(offset))
    if bisect_left(declared.offsets, statement) < bisect_left(declared.offsets, offset + 1):
        return True
    if any(declared.local.get(scope, offset) < offset for scope in around):
        return True
    if macro and _is_own_where_expanded(project, source, macro.name, name):
        return True
    owners = _owners(project, source, name)
    if not owners or not owners.isdisjoint([None, b""]):
        return bool(owners)
    # A member is in sight in its class, in one derived from it, and in `Class::method`.
    heads = [outline(scope.head) for scope in around] + [outline(source.scopes.lead(offset))]
    return not owners.isdisjoint(lexing.words(b" ".join(heads)) | _used_namespaces(project, source, name))


def may_be_inherited(project: Project, source: Source, offset: int, name: bytes) -> bool:
    """Whether it may be a member that a base class of a base class declares, which only a compiler can tell."""
    in_class = any(scope.kind == "class" or b"::" in scope.head for scope in source.scopes.around(offset))
    return in_class and bool(_owners(project, source, name))


@remembered
def _is_own_where_expanded(project: Project, source: Source, macro: bytes, name: bytes) -> bool:
    places = [(user, offset) for user, offset in uses(project, source, macro) if not user.directive_at(offset)]
    return bool(places) and all(is_own(project, user, offset, name) for user, offset in places)


@remembered
def _is_macro(project: Project, source: Source, name: bytes) -> bool:
    found = definitions(project, source, name)
    return any(is_compiled_from(project, home, macro.name_offset, _NEWEST) for home, macro in found)


@remembered
def _used_namespaces(_: Project, source: Source, name: bytes) -> frozenset[bytes]:
    return lexing.words(b" ".join(re.findall(rb"using\s+(?:namespace\s[\w:\s]+|[\w:]+::%s\b)" % name, source.masked)))


@remembered
def _owners(project: Project, source: Source, name: bytes) -> set[bytes | None]:
    """The classes and namespaces in sight that declare it. None is the global namespace."""
    return {
        _name_of(declaration.owner) if declaration.owner else None
        for other in project.graph.sources(source.path)
        for declaration in shared_declarations(project, other, name)
    }


def _name_of(owner: Scope) -> bytes:
    """Empty for a namespace that a macro opens."""
    found = re.search(rb"namespace[\w\s:]*?(\w+)\s*$", owner.head)
    return found[1] if found else owner.name or (b"" if owner.kind == "namespace" else b"an unnamed class")


@remembered
def _declared(project: Project, source: Source, name: bytes) -> _Declared:
    declared = _Declared()
    for offset in source.find(name):
        if not _is_declarator(source, offset, name) or not is_compiled_from(project, source, offset, _NEWEST):
            continue
        declared.offsets.append(offset)
        if source.directive_at(offset):
            continue
        around, lead = source.scopes.around(offset), outline(source.scopes.lead(offset))
        if source.scopes.function(offset):
            declared.local.setdefault(around[-1], offset)
        elif b"(" in lead or re.search(rb"\btemplate\s*<", lead):
            if body := _body_after(source, offset):
                declared.local.setdefault(body, offset)
        else:
            owner = next((scope for scope in reversed(around) if not _is_transparent(scope)), None)
            declared.shared.append(Declaration(offset, owner, source.code.after(offset + len(name)).text == b"("))
    return declared


def _is_transparent(scope: Scope) -> bool:
    """Whether what it declares belongs to the scope around it."""
    return scope.kind == "linkage" or bool(re.search(rb"\bnamespace\s*$|\benum\b(?!\s+(?:class|struct))", scope.head))


def _body_after(source: Source, offset: int) -> Scope | None:
    scopes = source.scopes.all
    index = bisect_left(scopes, offset, key=lambda scope: scope.start)
    body = next((scope for scope in scopes[index : index + 64] if scope.kind in ("function", "class")), None)
    return body if body and body.head_start <= offset else None


def _is_declarator(source: Source, offset: int, name: bytes) -> bool:
    code = source.code_at(offset)
    if not code or is_member_or_qualified(code, offset):
        return False
    previous, following = code.before(offset), code.after(offset + len(name))
    if previous.is_name:
        # A macro with no semicolon may stand before a call.
        is_call = following.text == b"(" and previous.text.isupper() and source.scopes_at(offset).function(offset)
        return previous.text not in _BEFORE_AN_EXPRESSION and not is_call
    if previous.text not in (b",", b"{", b"[", b">", b"*", b"&", b"&&") or source.directive_at(offset):
        return False
    if following.text == b"=" and previous.text in (b",", b"{", b"["):
        return True
    start = max(offset - _LONGEST_HEAD, offset - len(source.scopes.lead(offset)))
    lead = outline(code[Span(start, offset)])
    if previous.text == b",":
        found = _FURTHER_DECLARATOR.fullmatch(lead) if following.text in (b",", b";") else None
    else:
        found = _TYPE.search(lead) if previous.text == b">" or not _is_operator(code, previous.span) else None
    return bool(found and found["first"] not in _BEFORE_AN_EXPRESSION)


def _is_operator(code: Code, mark: Span) -> bool:
    """`a * b` multiplies and `a* b` declares. Only a built-in type settles it other than by the spaces."""
    if code.before(mark.start).text in (b"void", b"char", b"int", b"unsigned", b"const", b"*"):
        return False
    return code.text[mark.start - 1 : mark.start].isspace() == code.text[mark.end : mark.end + 1].isspace()
