"""Where a vector may be built from one scalar.

Clang marks every such construction that it parses, so the scan's job is to have the right code parsed, and to
probe the plainly written ones so that none is lost to an error in silence.
"""

import re
from collections.abc import Iterator

from hipcompat.codemod.project import aliases, kinds, vectors
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rule import Probe, Site
from hipcompat.codemod.rules import macro_hazards
from hipcompat.codemod.source.code import Code, Span, Token
from hipcompat.codemod.source.construction_search import construction_of, member_initializers
from hipcompat.codemod.source.constructions import Construction
from hipcompat.codemod.source.expressions import name_end, operands, postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

MARKS = frozenset(["splat", "scalar", "base"])

_FORWARDERS = b"emplace emplace_back emplace_front make_unique make_shared make_optional".split()
_BEFORE_BRACKETS = regex(rb"\b[A-Za-z_]\w*+(?=\s*+(?:[(){<]|::|##|>\s*+\(|\w++\s*+[({]))")
_LATER_VARIABLE = regex(rb"(?:[^;(){}]|\([^;()]*+\)|\{[^;{}]*+\})*?,\s*+\w++\s*+[({]")
_HANDED_ON = regex(rb"(?:\b(?:std|thrust)::\w+\s*<|\b[A-Z][A-Z0-9_]+\s*\()[^(){}]*$")
_TEMPLATE = regex(rb"\b(\w++)\s*+<[\w\s:,]*+$")
_MEMBER_NAMES = regex(rb"(?:<[^;{}]*>)?[\s>]++([\w\s,]++)[;={]")


def scan(project: Project, source: Source) -> Iterator[Site]:
    sees_vectors = vectors.reaches_vector_name(project, source)
    mentions = list(aliases.mentions(project, source)) if sees_vectors else []
    has_vectors = sees_vectors and aliases.names_any_vector(project, source)
    written = [(name, found) for name in mentions if (found := construction_of(source, name))]
    places = [name.start for name, _ in written] + [name.start for name in mentions if _may_lead_to_one(source, name)]
    places += _through_members(project, source) if sees_vectors else ()
    candidates, generic = _generic_places(source), []
    if (first := next(candidates, None)) is not None and (has_vectors or source.path in _seen_by_vector_users(project)):
        generic = [first, *candidates]
    places += generic
    forwarding = list(_forwarding_sites(source)) if sees_vectors else []
    if forwarding and not _handles_vectors(project, source):
        forwarding = []
    if (places or forwarding) and vectors.can_hold_hip_types(project, source):
        yield from forwarding
        yield from filter(None, (_probed(project, source, name, *found) for name, found in written))
        probed = {anchor for _, (anchor, _) in written}
        yield from (Site(at, MARKS) for at in sorted(set(generic) - probed) if _is_given_vector(project, source, at))
        one_for_each_branch = {
            (source.is_generic(offset), *source.branches.choices(offset)[-1:]): offset for offset in reversed(places)
        }
        yield from (Site(offset, MARKS, sweep=True) for offset in one_for_each_branch.values())


def _is_given_vector(project: Project, source: Source, offset: int) -> bool:
    """Whether its template is used as `fill<float4>` somewhere, so that clang's silence needs explaining."""
    names = {scope.name for scope in source.scopes.around(offset) if scope.is_generic}
    return not names.isdisjoint(_templates_given_vectors(project, source))


@remembered
def _templates_given_vectors(project: Project, source: Source) -> set[bytes]:
    includers = () if kinds.is_source(source.path) else project.graph.includers(source.path)
    users = (user for user in [source, *map(project.read, includers)] if vectors.names_vector(project, user))
    return set().union(*(_given_vectors_in(project, user) for user in users))


@remembered
def _given_vectors_in(project: Project, user: Source) -> set[bytes]:
    leads = (user.masked[max(0, name.start - 100) : name.start] for name in aliases.mentions(project, user))
    return {found[1] for lead in leads if lead.rstrip().endswith((b"<", b",")) and (found := _TEMPLATE.search(lead))}


def _may_lead_to_one(source: Source, name: Token) -> bool:
    """A later variable of the same declaration, or a template or macro that is handed the type, may build one."""
    code = source.code_at(name.start)
    if not code:
        return False
    following = code.after(name_end(code, name))
    if following.is_name:
        return bool(_LATER_VARIABLE.match(code.text, following.end, following.end + 1000))
    lead = code.text[max(code.start, name.start - 200) : name.start].rpartition(b";")[2]
    return following.text in (b",", b">", b")") and bool(_HANDED_ON.search(lead))


def _probed(project: Project, source: Source, name: Token, anchor: int, found: Construction) -> Site | None:
    meaning = aliases.meaning(project, source, name.text)
    if not meaning or meaning.is_derived or meaning.is_member or meaning.origin.endswith((b"1", b"base")):
        return None
    if (
        is_list(project, source, found)
        or source.splits(found.operand)
        or macro_hazards.is_pasted(project, source, found.operand)
    ):
        return Site(anchor, MARKS)
    # `HIP_vector_type<T, 4>(1)` is one whatever T is, so it needs no instantiation.
    spelled = found.code[Span(name.start, name_end(found.code, name))]
    is_open = source.is_generic(anchor) and re.fullmatch(rb"\w+\s*<.*,\s*+(?!1u?\s*>).*>", spelled)
    is_certain = is_open and aliases.is_always_vector(project, source, name.text, source.scopes.around(anchor))
    return Site(anchor, MARKS | {"narrow", "64-bit"} if is_certain else MARKS, Probe("value", found.operand))


def is_list(project: Project, source: Source, found: Construction) -> bool:
    """Whether what looks like one value can be several."""
    return found.code[found.operand].endswith(b"...") or macro_hazards.may_be_several(project, source, found.operand)


def _forwarding_sites(source: Source) -> Iterator[Site]:
    for offset in (offset for name in _FORWARDERS for offset in source.find(name)):
        code = source.code_at(offset)
        if not code or (opener := code.after(name_end(code, code.after(offset)))).text != b"(":
            continue
        found = operands(code, opener.start)
        if len(found) == 1 and not code[found[0]].endswith((b"...", b"}")) and not source.splits(found[0]):
            anchor = offset if code.before(offset).text != b"::" else postfix_start(code, opener.start)
            yield Site(anchor or offset, MARKS, Probe("forwarded", found[0]))


def _through_members(project: Project, source: Source) -> list[int]:
    """Where the type is not named, since it is that of a member or of some expression."""
    places = [
        found.start for found in member_initializers(source) if found.code[found.name] in _members(project, source)
    ]
    deduced = [at for at in source.find(b"decltype") if construction_of(source, Token(b"decltype", at, at + 8))]
    return places + deduced if deduced and _handles_vectors(project, source) else places


def _handles_vectors(project: Project, source: Source) -> bool:
    """By their type's name, or by that of a member which holds some."""
    return aliases.names_any_vector(project, source) or any(map(source.mentions, _members(project, source)))


@remembered
def _members(project: Project, source: Source) -> set[bytes]:
    return set().union(*(_declared_members(project, other) for other in project.graph.sources(source.path)))


@remembered
def _declared_members(project: Project, source: Source) -> set[bytes]:
    declarations = (_MEMBER_NAMES.match(source.masked, token.end) for token in aliases.mentions(project, source))
    outside_functions = (found for found in declarations if found and not source.scopes.function(found.start()))
    return {name for found in outside_functions for name in re.findall(rb"\w+", found[1])}


def _generic_places(source: Source) -> Iterator[int]:
    """One-value constructions of a type that a template argument, a macro argument or an includer supplies."""
    if kinds.extension(source.path) in kinds.FRAGMENTS and not source.includes:
        yield from _constructions(source, source.code, None)
    if b"template" in source.raw or b"decltype" in source.raw:
        yield from filter(source.is_generic, _constructions(source, source.code, _type_names(source)))
        yield from filter(source.is_generic, (found.start for found in member_initializers(source)))
    if re.search(rb"define[ \t]+\w+\(", source.raw):
        for macro in (macro for macros in source.macros.values() for macro in macros if macro.parameters):
            yield from _constructions(source, Code(source.masked, *macro.body), set(macro.parameters or ()))


def _type_names(source: Source) -> set[bytes]:
    """Template parameters and aliases. Any name after `typename` is a dependent type as well."""
    declared = re.findall(rb"(?:typename|class)\s++(\w++)|using\s++(\w++)\s*+=", source.code.text)
    typedefs = (re.findall(rb"\w+", text)[-1] for text in re.findall(rb"typedef\s[^;{]*+", source.code.text))
    return {b"decltype", *typedefs, *(first or second for first, second in declared)}


def _constructions(source: Source, code: Code, names: set[bytes] | None) -> Iterator[int]:
    for found in _BEFORE_BRACKETS.finditer(code.text, code.start, code.end):
        if (names is None or found[0] in names) and (built := construction_of(source, Token(found[0], *found.span()))):
            yield built[0]


@remembered
def _seen_by_vector_users(project: Project) -> frozenset[str]:
    """Every file that is compiled along with one that names a vector."""
    paths = map(project.tree.real, filter(kinds.is_code, project.tree.listing.files))
    naming = [source for source in map(project.read, paths) if vectors.names_vector(project, source)]
    aliasing = [source.path for source in naming if aliases.vector_names(project, source)]
    naming += map(project.read, project.graph.includers(*aliasing))
    users = (source for source in naming if aliases.names_any_vector(project, source))
    return frozenset().union(*(project.graph.closure(source.path) for source in users))
