"""Where a vector may be built from one scalar.

Clang marks every such construction that it parses. So the scan's job is to have the right code parsed, and to probe
the plainly written ones, so that none is lost to an error in silence.
"""

import re
from collections.abc import Iterator

from hipcompat.codemod.analysis import regions
from hipcompat.codemod.project import aliases, kinds, macro_hazards, vectors
from hipcompat.codemod.project.declarations import declarations
from hipcompat.codemod.project.expansion import arguments_for
from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.rule import Candidate, Probe
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span, Token
from hipcompat.codemod.source.construction_search import construction_of, may_construct, member_initializers
from hipcompat.codemod.source.constructions import Construction, construction_at
from hipcompat.codemod.source.directives import Macro
from hipcompat.codemod.source.expressions import is_type_name, name_end, operands, postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.patterns import regex

MARKS = frozenset([Fact.SPLAT, Fact.SCALAR, Fact.BASE])

_MANY = 200
_FORWARDERS = b"emplace emplace_back emplace_front make_unique make_shared make_optional".split()
_BEFORE_BRACKETS = regex(rb"\b[A-Za-z_]\w*+(?=\s*+(?:[(){<]|::|##|>\s*+\(|\w++\s*+[({]))")
_TEMPLATE = regex(rb"\b(\w++)\s*+<[\w\s:,]*+$")
_DEFAULT_TYPE = regex(rb"\b(?:class|typename)\s+\w+\s*=\s*(\w+)")
_HELD_IN = regex(rb"(?:<[^;{}]*>)?[\s>*&]++([\w\s,]++)[;={(\[]")
_LATER_VARIABLE = regex(rb"(?:[^;(){}]|\([^;()]*+\)|\{[^;{}]*+\})*?,\s*+\w++\s*+[({]")
_PLAIN_TYPE = regex(
    rb"(?:\b(?:bool|char|short|int|long|unsigned|float|double|size_t|u?int\d+_t)(?:\s[\w\s,]*,)?|[*&]"
    rb"|std::(?:shared|unique)_ptr\s*<[^;]*>)\s*(?:const\s+)?\Z"
)
_OF_A_NUMBER = regex(rb"[*&]\s*\d")
_HANDED_ON = regex(rb"(?:\b(?:std|thrust)::\w+\s*<|\b[A-Z][A-Z0-9_]+\s*\()[^(){}]*$")


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    sees_vectors = vectors.reaches_vector_name(project, source)
    mentions = list(aliases.mentions(project, source)) if sees_vectors else []
    yield from regions.wherever_vectors_arrive(project, source, MARKS, [name.start for name in mentions])
    written = [(name, found) for name in mentions if (found := construction_of(source, name))]
    yield from filter(None, (_probed(project, source, name, *found) for name, found in written))

    places = [name.start for name in mentions if _may_lead_to_one(source, name)]
    if sees_vectors:
        places += _through_members(project, source)
        yield from _forwarding_calls(project, source)
    # Of the two tests, the second reads the whole project. That pays only if much of it is being checked.
    is_unseen = len(project.named) > _MANY and not mentions and not _may_get_vector(project, source)
    generic = iter(()) if is_unseen else _generic_places(project, source)
    if (first := next(generic, None)) is not None and (mentions or _may_get_vector(project, source)):
        unprobed = sorted({first, *generic} - {anchor for _, (anchor, _) in written})
        unprobed = [at for at in unprobed if not _is_arithmetic(project, source, at)]
        yield from (Candidate(source, at, MARKS) for at in unprobed if _is_given_vector(project, source, at))
        places += unprobed
    yield from regions.around(source, places, MARKS)


def _may_lead_to_one(source: Source, name: Token) -> bool:
    """Here, in a later variable of the same declaration, or in a template or macro that is handed the type."""
    code = source.code_at(name.start)
    if not code or may_construct(source, name):
        return bool(code)
    following = code.after(name_end(code, name))
    if following.is_name:
        return bool(_LATER_VARIABLE.match(code.text, following.end, following.end + 1000))
    lead = code.text[max(code.start, name.start - 200) : name.start].rpartition(b";")[2]
    return following.text in (b",", b">", b")") and bool(_HANDED_ON.search(lead))


def _is_arithmetic(project: Project, source: Source, offset: int) -> bool:
    """In a macro `(a) - b` has the shape of a cast. It is none if no use passes a type that can be a vector."""
    macro = source.macro_at(offset)
    found = construction_at(source, offset) if macro else None
    if not macro or not found or found.form != "c-cast" or found.code[found.operand][:1] not in b"+-*&":
        return False
    if _OF_A_NUMBER.match(found.code[found.operand]):
        return True
    name = found.code[found.name]
    return name in (macro.parameters or ()) and not _gets_vector_type(project, source, macro, name)


@remembered
def _gets_vector_type(project: Project, source: Source, macro: Macro, parameter: bytes) -> bool:
    for user, span in arguments_for(project, source, macro, parameter):
        text = user.masked[slice(*span)]
        if b"decltype" in text or is_type_name(text):
            words = lexing.words(text)
            is_open = user.is_generic(span.start) or b"decltype" in text or b"<" in text
            if is_open or any(aliases.meaning(project, user, word) or _is_macro(project, user, word) for word in words):
                return True
    return False


def _is_macro(project: Project, source: Source, word: bytes) -> bool:
    """For something other than a number. One that nothing defines may come from a flag."""
    bodies = [home.body(macro) for home, macro in definitions(project, source, word)]
    return any(map(is_type_name, bodies)) if bodies else word.isupper()


def _is_given_vector(project: Project, source: Source, offset: int) -> bool:
    """Whether its template is used as `fill<float4>` somewhere, so that clang's silence needs explaining."""
    templates = [scope for scope in source.scopes.around(offset) if scope.is_generic]
    defaults = (name for scope in templates for name in _DEFAULT_TYPE.findall(scope.head))
    return not {scope.name for scope in templates}.isdisjoint(_templates_given_vectors(project, source)) or any(
        aliases.meaning(project, source, name) for name in defaults
    )


@remembered
def _templates_given_vectors(project: Project, source: Source) -> set[bytes]:
    includers = () if kinds.is_source(source.path) else project.graph.includers(source.path)
    users = (user for user in [source, *map(project.read, includers)] if vectors.names_vector(project, user))
    return set().union(*(_given_vectors_in(project, user) for user in users))


@remembered
def _given_vectors_in(project: Project, user: Source) -> set[bytes]:
    leads = (user.masked[max(0, name.start - 100) : name.start] for name in aliases.mentions(project, user))
    return {found[1] for lead in leads if lead.rstrip().endswith((b"<", b",")) and (found := _TEMPLATE.search(lead))}


def _probed(project: Project, source: Source, name: Token, anchor: int, found: Construction) -> Candidate | None:
    meaning = aliases.meaning(project, source, name.text)
    if not meaning or meaning.is_derived or meaning.is_member or meaning.origin.endswith((b"1", b"base")):
        return None
    if (
        is_list(project, source, found)
        or source.splits(found.operand)
        or macro_hazards.is_pasted(project, source, found.operand)
    ):
        return Candidate(source, anchor, MARKS)
    # `HIP_vector_type<T, 4>(1)` is one whatever T is, so it needs no instantiation.
    spelled = found.code[Span(name.start, name_end(found.code, name))]
    is_open = source.is_generic(anchor) and re.fullmatch(rb"\w+\s*<.*,\s*+(?!1u?\s*>).*>", spelled)
    is_certain = is_open and aliases.is_always_vector(project, source, name.text, source.scopes.around(anchor))
    proofs = MARKS | {Fact.NARROW, Fact.WIDE} if is_certain else MARKS
    # One parse's zero may be another build's number, which `advise` looks into.
    zero = set() if source.is_generic(anchor) else {Fact.ZERO}
    return Candidate(source, anchor, proofs | zero, Probe("value", found.operand))


def is_list(project: Project, source: Source, found: Construction) -> bool:
    """Whether what looks like one value can be several."""
    return found.code[found.operand].endswith(b"...") or macro_hazards.may_be_several(project, source, found.operand)


def _forwarding_calls(project: Project, source: Source) -> Iterator[Candidate]:
    """Clang reports what a library's template does only for its first call. A probe tells the calls apart."""
    for offset in (offset for name in _FORWARDERS for offset in source.find(name)):
        code = source.code_at(offset)
        if not code or (opener := code.after(name_end(code, code.after(offset)))).text != b"(":
            continue
        found = operands(code, opener.start)
        if len(found) != 1 or code[found[0]].endswith((b"...", b"}")) or source.splits(found[0]):
            continue
        if _handles_vectors(project, source):
            anchor = offset if code.before(offset).text != b"::" else postfix_start(code, opener.start)
            yield Candidate(source, anchor or offset, MARKS, Probe("forwarded", found[0]))


def _through_members(project: Project, source: Source) -> list[int]:
    """Where the type is not named, since it is that of a member or of some expression."""
    places = [each.start for each in member_initializers(source) if each.code[each.name] in _holders(project, source)]
    deduced = [at for at in source.find(b"decltype") if construction_of(source, Token(b"decltype", at, at + 8))]
    return places + deduced if deduced and _handles_vectors(project, source) else places


@remembered
def _handles_vectors(project: Project, source: Source) -> bool:
    """By their type's name, or by that of a member or a function which holds some."""
    return aliases.names_any_vector(project, source) or any(map(source.mentions, _holders(project, source)))


@remembered
def _holders(project: Project, source: Source) -> set[bytes]:
    return set().union(*(_declared_holders(project, other) for other in project.graph.sources(source.path)))


@remembered
def _declared_holders(project: Project, source: Source) -> set[bytes]:
    declarations = (_HELD_IN.match(source.masked, token.end) for token in aliases.mentions(project, source))
    at_top = (found for found in declarations if found and not source.scopes.function(found.start()))
    outside_parameters = (found for found in at_top if b"(" not in source.scopes.lead(found.start()))
    return {name for found in outside_parameters for name in re.findall(rb"\w+", found[1])} - {b"operator", b"const"}


def _generic_places(project: Project, source: Source) -> Iterator[int]:
    """One-value constructions of a type that a template argument, a macro argument or an includer supplies."""
    if kinds.extension(source.path) in kinds.FRAGMENTS and not source.includes:
        yield from _constructions(source, source.code, None)
    if b"template" in source.raw or b"decltype" in source.raw:
        yield from filter(source.is_generic, _constructions(source, source.code, _type_names(source)))
        generic = (found for found in member_initializers(source) if source.is_generic(found.start))
        yield from (found.start for found in generic if not _is_plain_member(project, source, found))
    if re.search(rb"define[ \t]+\w+\(", source.raw):
        for macro in (macro for macros in source.macros.values() for macro in macros if macro.parameters):
            yield from _constructions(source, Code(source.masked, *macro.body), set(macro.parameters or ()))


def _is_plain_member(project: Project, source: Source, found: Construction) -> bool:
    """Whether the constructor's class declares it as a number, a pointer or a reference."""
    around, head = source.scopes.around(found.start)[-1:], lexing.words(source.scopes.lead(found.start))
    leads = [
        source.scopes.lead(at)
        for at, _ in declarations(project, source, found.code[found.name])
        for owner in source.scopes.around(at)[-1:]
        if owner.kind == "class" and (owner in around or owner.name in head) and b"(" not in source.scopes.lead(at)
    ]
    return bool(leads) and all(map(_PLAIN_TYPE.search, leads))


def _type_names(source: Source) -> set[bytes]:
    """Template parameters and aliases. Any name after `typename` is a dependent type as well."""
    declared = re.findall(rb"(?:typename|class)\s++(\w++)|using\s++(\w++)\s*+=", source.code.text)
    typedefs = (re.findall(rb"\w+", text)[-1] for text in re.findall(rb"typedef\s[^;{]*+", source.code.text))
    return {b"decltype", *typedefs, *(first or second for first, second in declared)}


def _constructions(source: Source, code: Code, names: set[bytes] | None) -> Iterator[int]:
    for found in _BEFORE_BRACKETS.finditer(code.text, code.start, code.end):
        if (names is None or found[0] in names) and (built := construction_of(source, Token(found[0], *found.span()))):
            yield built[0]


def _may_get_vector(project: Project, source: Source) -> bool:
    """A named includer that only passes vectors on has an optional region of its own."""
    unnamed = (
        (path for path in project.graph.includers(source.path) if path not in project.named)
        if len(project.named) <= _MANY
        else ()
    )
    return source.path in _seen_by_vector_users(project) or any(
        vectors.reaches_vector_name(project, project.read(path)) for path in unnamed
    )


@remembered
def _seen_by_vector_users(project: Project) -> frozenset[str]:
    """Every file that is compiled along with one that names a vector."""
    paths = map(project.tree.real, filter(kinds.is_code, project.tree.listing.files))
    naming = [source for source in map(project.read, paths) if vectors.names_vector(project, source)]
    aliasing = [source.path for source in naming if aliases.vector_names(project, source)]
    naming += map(project.read, project.graph.includers(*aliasing))
    return frozenset(project.graph.spread(each.path for each in naming if aliases.names_any_vector(project, each)))
