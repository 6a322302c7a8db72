"""What the braces around a place are: namespaces, classes, functions."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.directives import CONTINUES_CHAIN, OPENS_CHAIN, Directive
from hipcompat.patterns import regex

Kind = Literal["namespace", "linkage", "class", "function", "block", "initializer"]

_BRACE = regex(rb"[{}]")
_NAMESPACE_MACRO = regex(rb"^[ \t]*(?=\w*NAMESPACE)\w*?(BEGIN|START|END)\w*", re.MULTILINE)
_OPERATOR = regex(rb"\boperator\s*(?:\(\s*\)|[^\w\s(]+)")
_NESTED = regex(rb"\([^()]*\)|\{[^{}]*\}|\[[^][]*\]")
_TEMPLATE_ARGUMENTS = regex(rb"<[^<>]*>")
_ATTRIBUTE = regex(rb"\b(?:alignas|__attribute__|__declspec|__align__|__launch_bounds__|decltype|noexcept)\s*@")
_CLASS = regex(rb"\b(?:struct|class|union|enum)\b(?:\s*[A-Z_]+\s*@)?(?P<name>(?:[\w\s`]|::)*+)(?::.*)?$", re.DOTALL)
_MEMBER_INITIALIZERS = regex(rb"@[\w\s]*:(?!:)(?:[\w\s:`]+@[\s.]*,)*[\w\s:`]+$")
_LAMBDA_HEAD = regex(rb"(?:(?<![\w\])])\s*\[[^][]*\]|LAMBDA\w*)[\w\s]*\([^;{}]*\)[\w\s]*(?:->[\w\s:<>*&]+)?$")
_GENERIC = regex(rb"\btemplate\s*<\s*[^>\s]|\]\s*<\s*(?:class|typename)\b|[(,][\w\s]*\bauto\b[\w\s&*.]*[,)]")


@dataclass(eq=False)
class Scope:
    code: Code = field(repr=False)
    start: int
    end: int
    parent: "Scope | None"
    previous: "Scope | None" = field(repr=False)
    """The scope that closed last before this one opened, at the same depth."""

    @cached_property
    def head_start(self) -> int:
        return _lead_start(self.code, self.start, self.parent, self.previous)

    @property
    def head(self) -> bytes:
        """What stands before the brace: a function's signature, say."""
        return self.code[Span(self.head_start, self.start)]

    @cached_property
    def kind(self) -> Kind:
        head = outline(self.head)
        if self.code.text[self.start] != ord("{") or re.search(rb"\bnamespace\b", head):
            return "namespace"
        if re.search(rb'\bextern\s*"\s*"\s*$', head):
            return "linkage"
        if _CLASS.search(head):
            return "class"
        if self.parent and self.parent.kind in ("function", "block"):
            return "block"
        unclosed = b"(" in head
        if b"@" not in head or unclosed or head.rstrip().endswith(b"=") or _MEMBER_INITIALIZERS.search(head):
            return "initializer"
        return "function"

    @cached_property
    def name(self) -> bytes | None:
        """A class's or function's unqualified name."""
        if self.kind == "class" and (found := _CLASS.search(outline(self.head))):
            names = [name for name in re.findall(rb"\w+", found["name"]) if name != b"final"]
            return names[-1] if names else None
        return declared_name(self.head) if self.kind == "function" else None

    @property
    def is_lambda(self) -> bool:
        return self.kind in ("block", "initializer") and bool(_LAMBDA_HEAD.search(self.head[-400:]))

    @cached_property
    def is_generic(self) -> bool:
        """Whether types inside can depend on template arguments."""
        return is_generic_head(self.head) or bool(self.parent and self.parent.is_generic)


@dataclass(frozen=True)
class Scopes:
    code: Code
    all: list[Scope]
    _starts: list[int]

    def around(self, offset: int) -> list[Scope]:
        """The scopes that hold `offset`, outermost first."""
        found: list[Scope] = []
        scope = self._last_opened(offset)
        while scope:
            if offset < scope.end:
                found.append(scope)
            scope = scope.parent
        return found[::-1]

    def function(self, offset: int) -> Scope | None:
        """The outermost function whose body holds `offset`."""
        return next((scope for scope in self.around(offset) if scope.kind == "function"), None)

    def bodies_around(self, offset: int) -> list[Scope]:
        """Those of the functions and lambdas that hold `offset`, or of the function whose head does."""
        index = bisect_right(self._starts, offset)
        following = next((scope for scope in self.all[index : index + 8] if scope.kind == "function"), None)
        headed = [following] if following and following.head_start <= offset else []
        return [scope for scope in self.around(offset) if scope.kind == "function" or scope.is_lambda] + headed

    def opens_body(self, offset: int) -> bool:
        """Whether a brace at `offset` opens statements or members, and not a list of values."""
        scope = self._last_opened(offset + 1)
        if not scope or scope.start != offset or scope.kind == "initializer":
            return False
        return scope.kind != "block" or b";" in self.code.text[scope.start : scope.end]

    def lead(self, offset: int) -> bytes:
        """The statement or declaration that holds `offset`, up to there."""
        previous, scope = None, self._last_opened(offset)
        while scope and scope.end <= offset:
            previous, scope = scope, scope.parent
        return self.code[Span(_lead_start(self.code, offset, scope, previous), offset)]

    def is_generic(self, offset: int) -> bool:
        around = self.around(offset)
        if around and around[-1].is_generic:
            return True
        # Inside a function only a lambda's head can add template parameters.
        return (not around or around[-1].kind not in ("function", "block")) and is_generic_head(self.lead(offset))

    def _last_opened(self, offset: int) -> Scope | None:
        index = bisect_right(self._starts, offset - 1)
        return self.all[index - 1] if index else None


def read_scopes(code: Code, directives: list[Directive]) -> Scopes:
    events = [(found.start(), found[0]) for found in _BRACE.finditer(code.text, code.start, code.end)]
    events += [(directive.start, directive.name) for directive in directives]
    if not code.start and b"NAMESPACE" in code.text:
        events += [(m.end() - 1, b"}" if m[1] == b"END" else b"{") for m in _NAMESPACE_MACRO.finditer(code.text)]
    scopes: list[Scope] = []
    current: Scope | None = None
    previous: Scope | None = None
    at_chain_start: list[Scope | None] = []
    for offset, event in sorted(events):
        if event == b"{":
            current, previous = Scope(code, offset, code.end, current, previous), None
            scopes.append(current)
        elif event == b"}" and current:
            current.end = offset + 1
            current, previous = current.parent, current
        elif event in OPENS_CHAIN:
            at_chain_start.append(current)
        elif event in CONTINUES_CHAIN and at_chain_start:
            # Branches often each open, or each close, the same brace.
            while current and current is not at_chain_start[-1] and current.start > _start_of(at_chain_start[-1]):
                current.end = offset
                current, previous = current.parent, current
            current = at_chain_start[-1]
        elif event == b"endif" and at_chain_start:
            at_chain_start.pop()
    return Scopes(code, scopes, [scope.start for scope in scopes])


def _start_of(scope: Scope | None) -> int:
    return scope.start if scope else -1


def _lead_start(code: Code, offset: int, parent: Scope | None, previous: Scope | None) -> int:
    # A statement goes on past braces that initialise something, as in `f(T t = {}) : a{1}, b(2)`.
    for _ in range(64):
        floor = min(previous.end, offset) if previous else max(code.start, _start_of(parent) + 1)
        semicolon = code.text.rfind(b";", floor, offset)
        if semicolon >= 0:
            return semicolon + 1
        if not previous or code.after(floor).text not in (b",", b")", b"{", b">", b"..."):
            break
        offset, previous = previous.start, previous.previous
    return floor


def outline(head: bytes) -> bytes:
    """`head` with each bracketed group as `@` and each list of template arguments as a backquote."""
    head = _OPERATOR.sub(b"operator", head[-4000:])
    for pattern, mark in ((_NESTED, b"@"), (_TEMPLATE_ARGUMENTS, b"`")):
        replaced = 1
        while replaced:
            head, replaced = pattern.subn(mark, head)
    return _ATTRIBUTE.sub(b" ", head)


def declared_name(head: bytes) -> bytes | None:
    """The function that a signature declares. Macros before it, such as `API(x)`, are passed over."""
    names: list[bytes] = re.findall(rb"(\w+)[\s`]*@", re.split(rb"(?<=@)[\w\s]*(?::(?!:)|->)", outline(head))[0])
    return next((name for name in names if not name.isupper()), names[-1] if names else None)


def is_generic_head(head: bytes) -> bool:
    return (b"template" in head or b"auto" in head or b"]" in head) and bool(_GENERIC.search(head))


def in_member_initializers(lead: bytes) -> bool:
    """Whether `lead` ends with the name of a base or member that a constructor initialises."""
    return bool(_MEMBER_INITIALIZERS.search(outline(lead))) and b"?" not in outline(lead)
