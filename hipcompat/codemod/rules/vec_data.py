import re
from collections.abc import Iterator

from hipcompat.codemod.project import aliases, vectors
from hipcompat.codemod.project.expansion import landings
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Advice, Evidence, Fix, Probe, Rule, Site
from hipcompat.codemod.rules import macro_hazards, members
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.edits import Edit, wrap
from hipcompat.codemod.source.expressions import is_postfix, postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.patterns import regex
from hipcompat.settings import Version

_PROOFS = frozenset(["data", "vector", "derived", "private", "address-space"])
_VECTOR_USE = regex(
    rb"[xyzw]\b.*|data(?:\s*\[\s*[0-3]\s*\]|\.(?:[xyzw]+|[rgba]+|[sS][0-3]+|lo|hi|even|odd|d))?", re.DOTALL
)
_NOT_CALLED = regex(rb"data\b(?<!\wdata)(?!\()")
_IN_MACRO_CALL = regex(rb"\b[A-Z][A-Z\d_]+\((?:[^;\n]*,)?\s*$")
_OTHER_SUBSCRIPT = regex(rb"operator\s*\[|HIP_vector_base")
_POINTER_CAST = regex(rb"\*\s*(?:\)\s*\(?|>\s*\()\s*$")
_REMOVED = "HIP 7 removed `data` from vectors"
_BEYOND_THE_MACRO = {
    "private": "the vector is a private base, so use x, y, z and w or make it public",
    "address-space": "no macro can keep this pointer's address space, so use x, y, z and w",
    "arrow-only": "this pointer class has no `*` to match its `->`, so use x, y, z and w",
    "constant": "this is a constant expression, so use x, y, z and w",
}


def scan(project: Project, source: Source) -> Iterator[Site]:
    # Most files with the word only call `data()` or have it in prose, and are passed over without masking.
    lines = [source.raw[max(0, found.start() - 80) : found.start()] for found in _NOT_CALLED.finditer(source.raw)]
    if lines and source.path.endswith(".c") and not vectors.reaches_vector_name(project, source):
        return  # vectors have `data` in C++ alone, and a .c file that is built as C++ to use them names them
    if any(line.rstrip(b" \t")[-1:] in b".>/\r\n" or b"offsetof" in line for line in lines):
        for site in members.member_sites(project, source, b"data", _PROOFS):
            code = source.code_at(site.offset)
            # A vector is no aggregate, so a designator is never its member.
            if site.probe or (code and code.before(code.before(site.offset).start).text not in (b"{", b",")):
                yield site
    if lines and vectors.reaches_vector_name(project, source):
        yield from _sites_with_no_object(project, source)
        if any(map(_IN_MACRO_CALL.search, lines)):
            passed = (offset for offset in source.find(b"data") if _names_member_for_macro(project, source, offset))
            yield from (Site(offset, _PROOFS) for offset in passed)


def _names_member_for_macro(project: Project, source: Source, offset: int) -> bool:
    """As in `GET(v, data)`."""
    code = source.code_at(offset)
    if not code or code.before(offset).text not in (b"(", b",") or code.after(offset + 4).text not in (b")", b","):
        return False
    places = landings(project, source, source, offset)
    return any(Code(home.masked, 0, at).before(at).text in (b".", b"->") for home, at in places)


def _sites_with_no_object(project: Project, source: Source) -> Iterator[Site]:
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
                yield Site(offset, _PROOFS, Probe("type", Span(start, previous.start)))
        elif previous.text == b"::":
            yield Site(offset, _PROOFS)
        elif (
            heirs
            and not members.offsetof_type(code, offset)
            and (not previous.is_name or previous.text in (b"return", b"sizeof", b"else"))
        ):
            heads = b" ".join(
                scope.head for scope in source.scopes.around(offset) if scope.kind in ("class", "function")
            )
            if not heirs.isdisjoint(re.findall(rb"(\w+)\s*(?:final\s*)?(?:<[^{]*>\s*)?:", heads)):
                yield Site(offset, _PROOFS)


def _is_used_as_no_vector(project: Project, source: Source, site: Site) -> bool:
    """`image.rows` or `block.data[7]` clears the object even where its type comes from a missing header."""
    if any(b"HIP_vector_" in other.raw for other in project.graph.sources(source.path)):
        return False  # a project's own vectors can have any rank, and any members
    return _is_cast_to_pointer(source, site) or not all(
        map(_VECTOR_USE.fullmatch, members.uses_of_object(source, site))
    )


def _is_cast_to_pointer(source: Source, site: Site) -> bool:
    """`(char*)tensor->data`. Clang's native vectors cannot be."""
    code = source.code_at(site.offset)
    if not code or not site.probe or site.probe.function != "pointee":
        return False
    lead = code.text[max(code.start, site.probe.span.start - 80) : site.probe.span.start]
    return bool(_POINTER_CAST.search(lead)) and code.after(site.offset + 4).text not in (b"[", b".")


def advise(project: Project, source: Source, offset: int, evidence: Evidence) -> Advice:
    fix = _fix(project, source, offset, evidence)
    return Advice(f"{_REMOVED}; {fix}") if isinstance(fix, str) else Advice(_REMOVED, fix)


def _fix(project: Project, source: Source, offset: int, evidence: Evidence) -> Fix | str:
    """The fix, or why there is none."""
    code = source.code_at(offset)
    if not code or code.after(offset).text != b"data" or _names_member_for_macro(project, source, offset):
        return "here a macro builds the name, so rewrite that macro"
    member, operator = Span(offset, offset + 4), code.before(offset)
    is_inherited = operator.text not in (b".", b"->")
    span = member if is_inherited else members.object_of(code, offset)
    if obstacle := next((advice for word, advice in _BEYOND_THE_MACRO.items() if word in evidence.words), None):
        return obstacle
    if span and members.offsetof_type(code, span.start):
        return "its offset was that of `x`"
    if operator.text == b"::":
        return "no macro can stand in for a qualified name, so use x, y, z and w"
    if not span or source.splits(span) or b";" in code[span]:
        return "no macro can take this object as its argument, so name it first"
    if quoting := macro_hazards.quoting(project, source, span):
        return f"{quoting}, so rewrite it by hand"
    if is_inherited and (not source.scopes_at(offset).function(offset) or _inherits_privately(project, source, offset)):
        return "this class cannot be viewed as a vector here, so use x, y, z and w"
    if not is_inherited and macro_hazards.spills(project, source, span, is_postfix):
        return "a macro here can expand to more than the object, so put it in parentheses if that is meant"

    settings = project.settings
    is_subscript = code.after(member.end).text == b"["
    # HIP 7's own `operator[]` is on HIP_vector_type alone, and is not volatile.
    takes_operator = (
        is_subscript
        and evidence.words.isdisjoint({"other", "volatile", "no-subscript"})
        and not source.splits(member)
        and not (is_inherited and _may_lack_subscript(source, offset))
    )
    if settings.vec_macro:
        if not takes_operator:
            return f"{settings.vec_macro} only serves subscripts of plain vectors, so rewrite this use by hand"
        return Fix(_through_macro(source, code, span, offset, settings.vec_macro.encode(), is_variadic=False))
    if settings.min_hip >= Version(7) and takes_operator and "vector" in evidence.words and not evidence.generic:
        return Fix(_rewritten(source, code, span, offset, *((b"(*", b")") if operator.text == b"->" else (b"", b""))))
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
    marks=frozenset(["data"]),
    acquits=_is_used_as_no_vector,
    in_strings=regex(rb"data\b(?:(?<=\.data)|(?<=->data))(?!\s*\()"),
)
