import re
from collections.abc import Iterator

from hipcompat.codemod.analysis import members, regions
from hipcompat.codemod.project import aliases, cuda, languages, macro_hazards, vectors
from hipcompat.codemod.project.declarations import declarations, is_in_sight, seeing
from hipcompat.codemod.project.expansion import landings
from hipcompat.codemod.project.project import Project, compiled_with, definitions, reads, remembered
from hipcompat.codemod.project.targets import HIP
from hipcompat.codemod.rule import Advice, Candidate, Evidence, Fix, NoFix, Probe, Rule
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.edits import Edit, wrap
from hipcompat.codemod.source.expressions import is_postfix, postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.frontend.facts import Fact
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_PROOFS = frozenset([Fact.DATA, Fact.VECTOR, Fact.DERIVED, Fact.PRIVATE_BASE, Fact.ADDRESS_SPACE, Fact.TESTED])
_VECTOR_USE = regex(
    rb"[xyzw]\b.*|data(?:\s*\[\s*[0-3]\s*\]|\.(?:[xyzw]+|[rgba]+|[sS][0-3]+|lo|hi|even|odd|d))?", re.DOTALL
)
_NOT_CALLED = regex(rb"data\b(?<!\wdata)(?!\()")
_FOR_A_MACRO = regex(rb"data(?:(?<=[(,]data)|(?<=[\w,(][ \t]data))[ \t\r]*[,)\n/]")
_OTHER_SUBSCRIPT = regex(rb"operator\s*\[|HIP_vector_base")
_LANE_OR_SWIZZLE = regex(rb"data\s*(?:\[|\.\s*(?:[xyzw]{1,4}|[rgba]{1,4}|[sS][0-3]+|lo|hi|even|odd)\b)")
_BINDS_REFERENCE = regex(rb"&\s*\w+\s*[=:{(]\s*$")
_REQUIRES = regex(rb"\brequires\s*(?:\([^()]*\)\s*)?\Z")
_IN_TRAIT = regex(rb"(?:\b(?:struct|class|bool)\s+\w+|void_t)\s*<[^;]*\bdecltype\s*\(")
_CLASS_NAME = regex(rb"\s*(?:const\s+)?(?:\w+::)*(\w+)")
_REMOVED = "HIP 7 removed `data` from vectors"
_BEYOND_THE_MACRO = {
    Fact.ELSEWHERE: "this uses a template or macro that has it, in a file that is not being checked; fix that file",
    Fact.PRIVATE_BASE: "the vector is a private base, so use x, y, z and w or make it public",
    Fact.ADDRESS_SPACE: "no macro can keep this pointer's address space, so use x, y, z and w",
    Fact.ARROW_ONLY: "this pointer class has no `*` that gives the same object as its `->`, so use x, y, z and w",
    Fact.TESTED: "this test for it silently turns false, so test for the vector's type",
    Fact.CONSTANT: "this is a constant expression, so use x, y, z and w",
}


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    unchecked = project.graph.closure(source.path) - project.named
    if any(_has_member(project, project.read(path)) for path in unchecked):
        yield from regions.wherever_vectors_arrive(project, source, _PROOFS)
    if source.path.endswith(".c") and not languages.is_built_for(project, source, HIP):
        return  # vectors have `data` in C++ alone
    if _has_member(project, source):
        for candidate in members.member_candidates(project, source, b"data", _PROOFS):
            code = source.code_at(candidate.offset)
            # A vector is no aggregate, so a designator is never its member.
            is_designator = code and code.before(code.before(candidate.offset).start).text in (b"{", b",")
            if (candidate.probe or not is_designator) and _may_meet_vector(project, candidate):
                yield _as_test(candidate)
    if _NOT_CALLED.search(source.raw) and vectors.reaches_vector_name(project, source):
        yield from _with_no_object(project, source)
        for offset in source.find(b"data") if _FOR_A_MACRO.search(source.raw) else ():
            macro = source.macro_at(offset)
            if (macro and source.body(macro) == b"data") or _names_member_for_macro(project, source, offset):
                yield Candidate(source, offset, _PROOFS)


@remembered
def _has_member(_: Project, source: Source) -> bool:
    """Most files with the word only call `data()` or have it in prose, and are passed over without masking."""
    lines = (source.raw[max(0, found.start() - 80) : found.start()] for found in _NOT_CALLED.finditer(source.raw))
    return not source.is_generated and any(
        line.rstrip(b" \t")[-1:] in b".>/\r\n" or b"offsetof" in line for line in lines
    )


def _may_meet_vector(project: Project, candidate: Candidate) -> bool:
    """If nothing that it is compiled with names one, only a header that was not found or a library's user can."""
    source = candidate.source
    return (
        vectors.reaches_vector_name(project, source)
        or _is_compiled_with_vectors(project, source)
        or (_is_suspect(project, candidate) and cuda.includes_hip(project, source))
    )


@remembered
def _is_compiled_with_vectors(project: Project, source: Source) -> bool:
    return any(vectors.names_vector(project, other) for other in compiled_with(project, source))


def _names_member_for_macro(project: Project, source: Source, offset: int) -> bool:
    """As in `GET(v, data)`."""
    code = source.code_at(offset)
    if not code or code.before(offset).text not in (b"(", b",") or code.after(offset + 4).text not in (b")", b","):
        return False
    places = landings(project, source, source, offset)
    return any(Code(home.masked, 0, at).before(at).text in (b".", b"->") for home, at in places)


def _with_no_object(project: Project, source: Source) -> Iterator[Candidate]:
    """`data` in a class that inherits it, and after `::`."""
    heirs = {name for name, meaning in aliases.vector_names(project, source).items() if meaning.is_derived}
    heirs = set(filter(source.mentions, heirs | {b"HIP_vector_type"}))
    if not heirs and b"::data" not in source.raw:
        return
    for offset in source.find(b"data"):
        code = source.code_at(offset)
        if not code or (previous := code.before(offset)).text in (b".", b"->") or code.after(offset + 4).text == b"(":
            continue
        start = postfix_start(code, offset + 4)
        if previous.text == b"::" and start is not None and code.before(start).text == b"using":
            if any(scope.kind == "class" for scope in source.scopes_at(offset).around(offset)):
                yield Candidate(source, offset, _PROOFS, Probe("type", Span(start, previous.start)))
        elif previous.text == b"::" and start is not None and b"decltype" in source.scopes_at(offset).lead(offset):
            yield _as_test(Candidate(source, offset, _PROOFS, Probe("type", Span(start, previous.start))))
        elif previous.text == b"::":
            yield Candidate(source, offset, _PROOFS)
        elif (
            heirs
            and not members.offsetof_type(code, offset)
            and (not previous.is_name or previous.text in (b"return", b"sizeof", b"else"))
        ):
            heads = b" ".join(
                scope.head for scope in source.scopes.around(offset) if scope.kind in ("class", "function")
            )
            if not heirs.isdisjoint(re.findall(rb"(\w+)\s*(?:final\s*)?(?:<[^{]*>\s*)?:", heads)):
                yield Candidate(source, offset, _PROOFS)


def _as_test(site: Candidate) -> Candidate:
    """In `requires { v.data; }` or `void_t<decltype(T::data)>` the probe has to be one that clang does not silence."""
    source, probe = site.source, site.probe
    if not probe or probe.function not in ("object", "type"):
        return site
    scopes = source.scopes_at(site.offset)
    is_required = any(_REQUIRES.search(each.head) for each in scopes.around(site.offset)[-1:])
    is_test = is_required or (not scopes.function(site.offset) and _IN_TRAIT.search(scopes.lead(site.offset)))
    return site._replace(probe=probe._replace(is_in_test=True)) if is_test else site


def _names_vector_template(_: Project, source: Source) -> bool:
    return b"HIP_vector_" in source.raw


def _is_suspect(project: Project, candidate: Candidate) -> bool:
    """Whether it is used as a vector's `data` mostly is. `image.rows` or `block.data[7]` nearby speak against that."""
    if reads(project, candidate.source, _names_vector_template):
        return bool(candidate.probe)  # a project's own vectors can have any rank, and any members
    if not candidate.probe or candidate.probe.function == "type":
        return bool(candidate.probe)
    if candidate.probe.is_in_test:
        return True
    is_typical = _LANE_OR_SWIZZLE.match(candidate.source.masked, candidate.offset)
    return (
        bool(is_typical)
        and all(map(_VECTOR_USE.fullmatch, members.uses_of_object(candidate)))
        and not _is_of_own_class(project, candidate.source, candidate.probe.span)
    )


def _is_of_own_class(project: Project, source: Source, variable: Span) -> bool:
    """Whether it is declared as a class of the project's that has a `data` itself, as in `Handle<float4> h(v)`."""
    visible = (
        words
        for at, words in reversed(declarations(project, source, source.masked[slice(*variable)]))
        if at < variable.start and is_in_sight(source, at, source, variable.start)
    )
    named = _CLASS_NAME.match(next(visible, b"")) if source.code.after(variable.start).span == variable else None
    owners = (
        scope
        for home in (seeing(project, source, named[1]) if named else ())
        for at, _ in declarations(project, home, b"data")
        for scope in home.scopes.around(at)[-1:]
    )
    return bool(named and any(each.kind == "class" and each.name == named[1] for each in owners))


def advise(project: Project, candidate: Candidate, evidence: Evidence) -> Advice:
    source, offset = candidate.source, candidate.offset
    if reason := next((advice for fact, advice in _BEYOND_THE_MACRO.items() if fact in evidence.facts), None):
        return Advice(_REMOVED, NoFix(reason))
    code = source.code_at(offset)
    if not code or code.after(offset).text != b"data" or _is_named_by_macro(project, source, offset):
        return Advice(_REMOVED, NoFix("here a macro builds the name, so rewrite that macro"))
    is_inherited = code.before(offset).text not in (b".", b"->")
    span = Span(offset, offset + 4) if is_inherited else members.object_of(code, offset)
    if not span or source.splits(Span(span.start, code.before(offset).end)) or b";" in code[span]:
        return Advice(_REMOVED, NoFix("no macro can take this object as its argument, so name it first"))
    if reason := _obstacle(project, source, code, span, offset, evidence):
        return Advice(_REMOVED, NoFix(reason))
    return Advice(_REMOVED, _fix(project, source, code, span, offset, evidence))


def _is_named_by_macro(project: Project, source: Source, offset: int) -> bool:
    macro = source.macro_at(offset)
    return bool(macro and source.body(macro) == b"data") or _names_member_for_macro(project, source, offset)


def _obstacle(project: Project, source: Source, code: Code, span: Span, offset: int, evidence: Evidence) -> str | None:
    """`span` is the object, or for an inherited `data` that name itself."""
    if members.offsetof_type(code, span.start):
        return "its offset was that of `x`"
    if code.before(offset).text == b"::":
        return "no macro can stand in for a qualified name, so use x, y, z and w"
    if quoting := macro_hazards.quoting(project, source, span):
        return f"{quoting}, so rewrite it by hand"
    if span.start == offset:
        is_viewable = source.scopes_at(offset).function(offset) and not _inherits_privately(project, source, offset)
        return None if is_viewable else "this class cannot be viewed as a vector here, so use x, y, z and w"
    if macro_hazards.spills(project, source, span, is_postfix):
        return "a macro here can expand to more than the object, so put it in parentheses if that is meant"
    macros = (each for token in code.tokens(span) if token.is_name for each in definitions(project, source, token.text))
    if any(re.search(rb"\(\s*\{", home.body(macro)) for home, macro in macros):
        return "a macro here expands to statements, which GCC takes in no type, so name the object first"
    if Fact.TEMPORARY in evidence.facts and _may_dangle(source, code, span, offset):
        return "GCC would not keep this temporary alive for a reference to it, so name the temporary first"
    return None


def _may_dangle(source: Source, code: Code, span: Span, offset: int) -> bool:
    """The macro copies a whole temporary, but can only refer to a part of one, as in `make().member.data`."""
    lead = code.text[max(code.start, span.start - 80) : span.start].rstrip(b"( ")
    is_whole_vector = code.after(offset + 4).text not in (b"[", b".")
    if source.macro_at(offset):
        return is_whole_vector
    opener = code.opener(span.start) if lead.endswith((b"{", b",", b"=")) else None
    is_member_value = opener is not None and code.text[opener] == ord("{") and not source.scopes.opens_body(opener)
    may_be_bound = _BINDS_REFERENCE.search(lead) or is_member_value or (is_whole_vector and lead.endswith(b":"))
    return bool(may_be_bound) and not code[span].endswith((b")", b"}"))


def _fix(project: Project, source: Source, code: Code, span: Span, offset: int, evidence: Evidence) -> Fix | NoFix:
    settings, member = project.settings, Span(offset, offset + 4)
    # HIP 7's own `operator[]` is on HIP_vector_type alone, and is not volatile.
    takes_operator = (
        code.after(member.end).text == b"["
        and not evidence.facts.isdisjoint(_PROOFS)
        and evidence.facts.isdisjoint({Fact.OTHER, Fact.VOLATILE, Fact.NO_SUBSCRIPT})
        and not source.splits(member)
        and not (span == member and _may_lack_subscript(source, offset))
    )
    if settings.vec_macro:
        if not takes_operator:
            return NoFix(f"{settings.vec_macro} only serves subscripts of plain vectors, so rewrite this use by hand")
        return Fix(_through_macro(source, code, span, offset, settings.vec_macro.encode(), is_variadic=False))
    is_plain = Fact.VECTOR in evidence.facts and (evidence.is_final or not source.is_generic(offset))
    if settings.min_hip >= Version(7) and takes_operator and is_plain:
        brackets = (b"(*", b")") if code.before(offset).text == b"->" else (b"", b"")
        return Fix(_rewritten(source, code, span, offset, *brackets))
    macro = f"{settings.prefix.macro}_HIPVEC_ACCESS".encode()
    return Fix(_through_macro(source, code, span, offset, macro, is_variadic=True), needs_support=True)


def _may_lack_subscript(source: Source, offset: int) -> bool:
    """For a bare `data`, which has no object to ask clang about. A method outside its class has only the file."""
    classes = [scope for scope in source.scopes.around(offset) if scope.kind == "class"]
    extent = (classes[-1].head_start, classes[-1].end) if classes else (0, len(source.raw))
    return bool(_OTHER_SUBSCRIPT.search(source.masked, *extent))


def _inherits_privately(project: Project, source: Source, offset: int) -> bool:
    heads = [outline(scope.head) for scope in source.scopes.around(offset) if scope.kind == "class"]
    name, *bases = re.split(rb"(?<!:):(?!:)|,", heads[-1] if heads else b"")
    named = [lexing.words(base) for base in bases]
    vector_bases = [words for words in named if any(aliases.meaning(project, source, word) for word in words)] or named
    is_class = b"class" in lexing.words(name)
    return any(b"public" not in words and (is_class or words & {b"private", b"protected"}) for words in vector_bases)


def _through_macro(
    source: Source, code: Code, span: Span, offset: int, macro: bytes, is_variadic: bool
) -> tuple[Edit, ...]:
    operator = code.before(offset)
    if span.start == offset:
        return (Edit(offset, offset + 4, macro + (b"(*this)" if is_variadic else b"((*this))")),)
    if span.start > code.start and code.before(span.start).end == span.start and code.before(span.start).is_name:
        macro = b" " + macro  # return(v).data
    if operator.text == b"->":
        opening, closing = (b"(*", b")") if is_variadic else (b"((*", b"))")
    elif (
        is_variadic
        and span.end == operator.start
        and code[span][:1] == b"("
        and code.closer(span.start) == span.end - 1
    ):
        opening, closing = b"", b""
    elif not is_variadic and b"," in re.sub(rb"\((?:[^()]|\([^()]*\))*\)", b"", code[span]):
        opening, closing = b"((", b"))"
    else:
        opening, closing = b"(", b")"
    return _rewritten(source, code, span, offset, macro + opening, closing)


def _rewritten(source: Source, code: Code, span: Span, offset: int, opening: bytes, closing: bytes) -> tuple[Edit, ...]:
    """The closing text takes the operator's place, so that line breaks and comments stay where they are."""
    operator = code.before(offset)
    edits = wrap(Span(span.start, operator.start), opening, closing, cut_after=len(operator.text))
    only_spaces = not source.raw[operator.end : offset].strip(b" \t")
    return (*edits, Edit(operator.end if only_spaces else offset, offset + 4, b""))


RULE = Rule(
    name="vec-data",
    since=Version(7),
    summary="`data` on a vector such as `float4`",
    why="""
    HIP 7 removed the `data` member of its vector types. Its `operator[]` does not exist before 7, and does not
    replace swizzles or whole native vectors, so the fix is a macro that means `.data` on every version. Other
    structs with a `data` member, `__half2_raw` among them, are left alone. Constant expressions, `using`,
    `offsetof`, private bases, address-space pointers and macros that paste or quote the expression get no fix.
    With `--min-hip 7` a plain subscript becomes `v[i]`.
    """,
    before="float lane(float4 v, int i) { return v.data[i]; }",
    after="float lane(float4 v, int i) { return HIPCOMPAT_HIPVEC_ACCESS(v)[i]; }",
    scan=scan,
    advise=advise,
    marks=frozenset([Fact.DATA]),
    is_suspect=lambda project, candidate, _: _is_suspect(project, candidate),
    fix_suits_any_type=True,
    in_strings=regex(rb"data\b(?:(?<=\.data)|(?<=->data))(?!\s*\()"),
)
