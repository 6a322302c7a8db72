"""The places where an object that converts to `int`, as HIP 7's `warpSize` does, cannot stand for an `int`."""

import re

from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rules.constant_contexts import statement_up_to
from hipcompat.codemod.rules.namesakes import shared_declarations
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.expressions import operands
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.patterns import regex

_DEDUCES_TYPE = regex(rb"(?:\bstd\s*::\s*(?:min|max|clamp)|\bprintf|\bdecltype)\s*\((?:[^()]*,)?\s*\Z")
_NARROWS = regex(rb"\b(?:dim3|unsigned|size_t|uint\d*(?:_t)?|short|char|float|double)\b[\w\s@]*=?\s*\{[^(){};]*\Z")
_CHANGES = rb"\b%s\s*(?:[-+*/]=|[<>]{2}=|=[^=]|--|\+\+)|(?:--|\+\+)%s\b"
_NEARBY = 1000


def needs_int(project: Project, source: Source, span: Span) -> bool:
    code = source.code_at(span.start)
    assert code
    lead, following = statement_up_to(source.scopes_at(span.start), span.start), code.after(span.end).text
    if following == b";":
        copy = re.search(rb"\bauto\s+(\w+)\s*=\s*\Z", lead)
        return bool(copy and re.search(_CHANGES % (copy[1], copy[1]), code[Span(span.end, span.end + _NEARBY)]))
    opener = code.opener(span.start) if following in (b",", b")", b"}") else None
    if opener is None or span not in (arguments := operands(code, opener)):
        return False
    if code.after(opener).text == b"{":
        return bool(_NARROWS.search(outline(lead)))
    callee = code.before(opener)
    return bool(_DEDUCES_TYPE.search(outline(lead))) or (
        callee.is_name and arguments.index(span) in _deduced_together(project, source, callee.text)
    )


@remembered
def _deduced_together(project: Project, source: Source, function: bytes) -> set[int]:
    """The parameters that share their deduced type with another in every overload, as in `T ceil_div(T, T)`."""
    overloads = [
        _sharing_a_type(home, declaration.offset, function)
        for home in project.graph.sources(source.path)
        for declaration in shared_declarations(project, home, function)
        if declaration.is_function
    ]
    return set.intersection(*overloads) if overloads else set()


def _sharing_a_type(source: Source, offset: int, function: bytes) -> set[int]:
    deduced = re.findall(rb"\b(?:class|typename)\s+(\w+)", source.scopes.lead(offset))
    parameters = operands(source.code, source.code.after(offset + len(function)).start)
    types = [re.split(rb"[\s&]", re.sub(rb"\bconst\b", b"", source.code[each]).strip())[0] for each in parameters]
    return {index for index, name in enumerate(types) if name in deduced and types.count(name) > 1}
