"""What the rules about a removed data member share."""

import re
from collections.abc import Iterator

from hipcompat.project import vectors
from hipcompat.project.project import Project
from hipcompat.rules import macro_hazards
from hipcompat.sites import Probe, Site
from hipcompat.text.code import Code, Span
from hipcompat.text.expressions import postfix_start
from hipcompat.text.source import Source


def member_sites(project: Project, source: Source, member: bytes, proofs: frozenset[str]) -> Iterator[Site]:
    """Each `.member` and `->member` that is not a call."""
    for offset in source.find(member):
        code = source.code_at(offset)
        if not code or (operator := code.before(offset)).text not in (b".", b"->"):
            continue
        macro = source.macro_at(offset)
        if code.after(offset + len(member)).text in (b"(", b"##") or (macro and member in (macro.parameters or ())):
            continue
        if not vectors.can_hold_hip_types(project, source):
            return
        span = object_of(code, offset)
        if not span or source.splits(span) or in_offsetof(code, span.start) or macro_hazards.is_pasted(project, source, span):
            yield Site(offset, proofs)
        else:
            yield Site(offset, proofs, Probe("object" if operator.text == b"." else "pointee", span))


def field_sites(project: Project, source: Source, member: bytes) -> Iterator[Site]:
    """For a field of a C struct, whose name is also the word that proves it."""
    proofs = frozenset([member.decode()])
    yield from member_sites(project, source, member, proofs)
    for offset in source.find(member):
        code = source.code_at(offset)
        is_named = code and (code.before(offset).text == b"::" or (code.before(offset).text == b"," and in_offsetof(code, offset)))
        if is_named and vectors.can_hold_hip_types(project, source):
            yield Site(offset, proofs)


def object_of(code: Code, member: int) -> Span | None:
    """None for a designator, such as `{.data = 1}`."""
    operator = code.before(member)
    start = postfix_start(code, operator.start) if operator.text in (b".", b"->") else None
    return None if start is None else Span(start, code.before(operator.start).end)


def in_offsetof(code: Code, offset: int) -> bool:
    """Whether `offset` starts the second argument."""
    return bool(re.search(rb"offsetof\s*\([^();]*,\s*$", code.text[max(code.start, offset - 200) : offset]))


def has_other_members(source: Source, site: Site, members: frozenset[bytes]) -> bool:
    """Whether the same function uses the same object for a member that HIP's type does not have.

    That clears OpenCV's `image.data`, next to `image.rows`, on a machine without OpenCV.
    """
    function = source.scopes.function(site.offset)
    if not site.probe or not function or source.directive_at(site.offset):
        return False
    body = source.code[Span(function.start, function.end)]
    spelled = source.code[Span(site.probe.span.start, site.offset)]
    uses = re.findall(rb"%s(?<![\w.>]%s)(\w+)" % (re.escape(spelled), re.escape(spelled)), body)
    return not members.issuperset(uses) and b"constexpr (" not in body and b"constexpr(" not in body
