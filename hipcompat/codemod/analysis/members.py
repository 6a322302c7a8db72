"""Finds the uses of a data member by its name, each with a probe that tells whose member it is."""

import re
from collections.abc import Iterator

from hipcompat.codemod.project import build_files, kinds, macro_hazards
from hipcompat.codemod.project.declarations import with_aliases
from hipcompat.codemod.project.expansion import landings
from hipcompat.codemod.project.project import Project, definitions
from hipcompat.codemod.project.reach import is_always_compiled
from hipcompat.codemod.project.targets import HIP
from hipcompat.codemod.rule import Candidate, Probe
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.expressions import postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.hip.versions import HIP_7
from hipcompat.patterns import regex

_OFFSETOF = regex(rb"offsetof\s*\(\s*([^();]*?)\s*,\s*$")
_BRACELESS_BODY = regex(rb"(?:\b(?:for|if|while|else)\b|\)\s*\w)[^;{}]*$")
_NO_FIELD = regex(rb"\s*(?:\(|##)|<[\w\s:<>,*]+>\(\)")
_HEIR = regex(rb"hip(?:DeviceProp|PointerAttribute)_t\s*[{,]")
_AFTER_TYPE = regex(rb"[\w>](?<!return)(?<!else)[\s&*]+\Z")
_OWNERS = {Fact.GCN_ARCH: b"hipDeviceProp_t", Fact.MEMORY_TYPE: b"hipPointerAttribute_t"}
_SUCCESSORS = {Fact.GCN_ARCH: regex(rb"gcnArchName"), Fact.MEMORY_TYPE: regex(rb"(?:\.|->)\s*type\b")}
_NAMES_FIELD = regex(rb"(?i)type|arch|attr")
_FURTHEST_REPEAT = 2000


def member_candidates(project: Project, source: Source, member: bytes, proofs: frozenset[Fact]) -> Iterator[Candidate]:
    """Each `.member` and `->member` that is not a call, and each `offsetof` of it."""
    latest: dict[bytes, Candidate] = {}
    has_offsetof = b"offsetof" in source.raw
    for offset in source.find(member):
        code = source.code_at(offset)
        if not code or _NO_FIELD.match(code.text, offset + len(member), code.end):
            continue
        operator, macro = code.before(offset), source.macro_at(offset)
        span = object_of(code, offset)
        outer_type = offsetof_type(code, span.start if span else offset) if has_offsetof else None
        if not (outer_type or operator.text in (b".", b"->")) or (macro and member in (macro.parameters or ())):
            continue
        if outer_type:
            yield Candidate(
                source,
                offset,
                proofs,
                Probe("path", Span(outer_type.start, operator.start)) if span else Probe("type", outer_type),
            )
        elif not span or source.splits(span) or macro_hazards.is_pasted(project, source, span):
            yield Candidate(source, offset, proofs)
        else:
            spelled = code[Span(span.start, operator.end)]
            earlier = latest.get(spelled) if not macro else None
            repeats = (
                (earlier.repeats or earlier.offset) if earlier and _is_same_variable(source, earlier, span) else None
            )
            probe = Probe("object" if operator.text == b"." else "pointee", span)
            latest[spelled] = Candidate(source, offset, proofs, probe, repeats=repeats)
            yield latest[spelled]


def _is_same_variable(source: Source, earlier: Candidate, span: Span) -> bool:
    """Whether nothing since `earlier` can have given the name another meaning. Kernels repeat one for pages."""
    name, between = source.code[span], Span(earlier.offset, span.start)
    if (
        between.end - between.start > _FURTHEST_REPEAT
        or not name.replace(b"_", b"a").isalnum()
        or source.splits(between)
    ):
        return False
    text = source.code[between]
    if b"{" in text or b"}" in text or source.directive_at(earlier.offset) or name in text.replace(name + b".", b""):
        return False
    return earlier.repeats is not None or not _BRACELESS_BODY.search(
        source.code.text, max(0, earlier.offset - 200), earlier.offset
    )


def field_candidates(project: Project, source: Source, field: Fact) -> Iterator[Candidate]:
    """For a field of a C struct, whose name is also the word of its mark."""
    member, proofs = field.value.encode(), frozenset([field])
    renamings = definitions(project, source, member)
    if any(is_always_compiled(project, home, macro.name_offset, HIP, HIP_7) for home, macro in renamings):
        return
    yield from member_candidates(project, source, member, proofs)
    if any(member in project.read(path).raw for path in project.graph.closure(source.path) - project.named):
        yield Candidate(source, 0, proofs, extent="optional region")  # it may use a template or macro from there
    for offset in source.find(member):
        code = source.code_at(offset)
        previous = code.before(offset).text if code else None
        if code and previous not in (b".", b"->") and not offsetof_type(code, offset):
            may_inherit = any(_HEIR.search(other.raw) for other in project.graph.sources(source.path))
            if previous in (b"(", b",") and _lands_in_offsetof(project, source, offset, _OWNERS[field]):
                yield Candidate(source, offset)
            elif previous in (b"::", b"(", b",", b"") or may_inherit:
                yield Candidate(source, offset, proofs)


def is_probed_for(project: Project, site: Candidate, field: Fact) -> bool:
    """Whether the build tries out which field HIP has, and the other branch has the successor."""
    source, offset = site.source, site.offset
    return any(
        _SUCCESSORS[field].search(source.masked, *other.span) and build_files.is_probed(project, name)
        for branch in source.branches.choices(offset)
        for other in branch.chain
        if other is not branch and not lexing.word_pattern(field.value.encode()).search(source.masked, *other.span)
        for name in lexing.words(branch.chain[0].directive.operand)
        if _NAMES_FIELD.search(name)
    )


def _lands_in_offsetof(project: Project, source: Source, offset: int, owner: bytes) -> bool:
    """Through a macro, which a list such as `fields.def` gets from its includer. Clang marks no member there."""
    includers = sorted(project.graph.direct_includers(source.path)) if not kinds.is_source(source.path) else []
    places = (
        each for user in (source, *map(project.read, includers)) for each in landings(project, user, source, offset)
    )
    types = ((home, offsetof_type(Code(home.masked, 0, at), at)) for home, at in places)
    return any(span and owner in with_aliases(project, home, home.masked[slice(*span)]) for home, span in types)


def object_of(code: Code, member: int) -> Span | None:
    """None for a designator, such as `{.data = 1}`."""
    operator = code.before(member)
    start = postfix_start(code, operator.start) if operator.text in (b".", b"->") else None
    return None if start is None else Span(start, code.before(operator.start).end)


def offsetof_type(code: Code, offset: int) -> Span | None:
    """The first argument of `offsetof`, if `offset` starts the second."""
    found = _OFFSETOF.search(code.text, max(code.start, offset - 200), offset)
    return Span(*found.span(1)) if found else None


def uses_of_object(site: Candidate) -> list[bytes]:
    """What follows the dot, wherever the site's function uses the same object. Nothing if it may vary in type."""
    source = site.source
    function = source.scopes.function(site.offset)
    if not site.probe or not function or source.directive_at(site.offset):
        return []
    nearby = Span(max(function.start, site.offset - 50_000), min(function.end, site.offset + 50_000))
    spelled = re.escape(source.code[Span(site.probe.span.start, site.offset)])
    text = source.code[nearby]
    declarators = re.finditer(rb"%s\s*[=;{(:]" % re.escape(source.code[site.probe.span]), text)
    declarations = [each for each in declarators if _AFTER_TYPE.search(text, max(0, each.start() - 60), each.start())]
    if re.search(rb"if\s+constexpr", text) or len(declarations) > 1:
        return []
    return re.findall(rb"%s(?<![\w.>]%s)(?=(\w+(?:\s*(?:\[\s*\d+\s*\]|\.\w+|->))?))" % (spelled, spelled), text)
