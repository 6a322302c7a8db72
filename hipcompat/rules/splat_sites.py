"""Where a vector may be built from one scalar.

Clang marks every such construction that it parses, so the scan's job is to have the right code parsed, and to
probe the plainly written ones so that none is lost to an error in silence.
"""

import re
from collections.abc import Iterable, Iterator

from hipcompat.project import kinds, vectors
from hipcompat.project.project import Project, remembered
from hipcompat.rules import macro_hazards
from hipcompat.sites import Probe, Site
from hipcompat.text import lexing
from hipcompat.text.code import Code, Span, Token
from hipcompat.text.constructions import ZERO, Construction, construction_at
from hipcompat.text.expressions import is_call, operands, postfix_start
from hipcompat.text.source import Source

MARKS = frozenset(["splat", "scalar"])
_PARAMETER = re.compile(
    rb"[\w:]+(?:<.*>)?(?:[\s*&]+[A-Za-z_]\w*(?:\s*=.*)?|\s*[*&]+)|(?:const|unsigned|struct)\b.*", re.DOTALL
)
_BUILT_IN_TYPE = re.compile(rb"void|bool|char|short|int|long|float|double|size_t|u?int\d+_t")
_FORWARDERS = b"emplace emplace_back emplace_front make_unique make_shared make_optional".split()
_TYPE_PARAMETER = re.compile(rb"(?:typename|class)\s+(\w+)\s*[,>=]|using\s+(\w+)\s*=|typedef\b[^;{]*?(\w+)\s*;")
_INITIALIZER_LIST = re.compile(rb"\)[\w\s]*:(?!:)\s*(?:\w+(?:<[^;{}]*>)?\s*(?:\([^;{}]*\)|\{[^;{}]*\})[\s,]*)+\{")
_MACRO_CONSTRUCTION = rb"\(\s*%(name)s\s*\)\s*[\w(]|\b%(name)s(?:\s*##\s*\w+)?(?:\s+\w+)?\s*[({][^,;(){}]+[)}]"


def scan(project: Project, source: Source) -> Iterator[Site]:
    names_vector = vectors.reaches_vector_name(project, source)
    mentions = list(vectors.mentions(project, source)) if names_vector else []
    places = [token.start for token in mentions] + (list(_vector_initializers(project, source)) if names_vector else [])
    places += source.find(b"decltype") if places or (names_vector and _uses_vector_member(project, source)) else ()
    generic = list(_generic_places(source))
    if generic and not places and source.path not in _seen_by_vector_users(project):
        return
    if not (places or generic) or not vectors.can_hold_hip_types(project, source):
        return
    yield from filter(None, (_written_site(project, source, token) for token in mentions))
    yield from _forwarding_sites(source) if mentions else ()
    one_for_each_branch = {
        (
            source.scopes.is_generic(offset) or bool(source.macro_at(offset)),
            *source.branches.choices(offset)[-1:],
        ): offset
        for offset in reversed(places + generic)
        if source.code_at(offset)
    }
    yield from (Site(offset, MARKS, sweep=True) for offset in one_for_each_branch.values())


def _written_site(project: Project, source: Source, name: Token) -> Site | None:
    code = source.code_at(name.start)
    meaning = vectors.vector_names(project, source).get(name.text) or vectors.VectorName(name.text, False)
    if not code or meaning.is_derived or meaning.origin.endswith((b"1", b"base")) or name.text in vectors.COMMON_NAMES:
        return None
    anchor = _anchor(code, name)
    found = construction_at(source, anchor) if anchor is not None else None
    if anchor is None or not found or found.is_zero or _is_declaration(source, code, found):
        return None
    if source.splits(found.operand) or macro_hazards.is_pasted(project, source, found.operand):
        return Site(anchor, MARKS)
    # `HIP_vector_type<T, 4>(1)` is one whatever T is, so it needs no instantiation.
    is_dependent = name.text == b"HIP_vector_type" and source.scopes.is_generic(anchor)
    is_certain = is_dependent and not re.search(rb",\s*1\s*>", code[Span(name.start, found.operand.start)])
    return Site(anchor, MARKS | {"narrow", "64-bit"} if is_certain else MARKS, Probe("value", found.operand))


def _anchor(code: Code, name: Token) -> int | None:
    """Where clang would report a construction of the type that `name` names."""
    end, following = name.end, code.after(name.end)
    if following.text == b"<" and (closer := code.angle_closer(following.start)) is not None:
        end, following = closer + 1, code.after(closer + 1)
    start = postfix_start(code, end)
    if start is None or b"." in code[Span(start, name.start)] or b"->" in code[Span(start, name.start)]:
        return None
    previous = code.before(start)
    if previous.text == b"const":
        previous = code.before(previous.start)
    if previous.text == b"(" and following.text == b")":
        return None if is_call(code, previous.start) else previous.start
    if previous.text == b"<" and following.text == b">":
        return cast.start if (cast := code.before(previous.start)).text == b"static_cast" else None
    if previous.text in (b"struct", b"class", b"union", b"operator", b"->", b"~", b"<", b"typedef", b"public"):
        return None
    return start if following.text in (b"(", b"{") else following.start if following.is_name else None


def _is_declaration(source: Source, code: Code, found: Construction) -> bool:
    """Such as `float4 f(float x)` or `float4 (*f)(int)`."""
    operand = code[found.operand]
    if found.form in ("c-cast", "static_cast"):
        return False
    if found.braced and source.scopes_at(found.start).around(found.operand.start)[-1].kind in ("class", "function"):
        return True
    if b";" in operand or operand.endswith(b"...") or code[found.name] == b"operator":
        return True
    if found.brackets and code.after(found.brackets.end).text in (b"(", b"{") and found.form != "initializer":
        return True
    if operand[:1] in b"*&" and found.brackets and code.after(found.brackets.end).text == b"[":
        return True
    if found.braced or operand[:1].isdigit():
        return operand[:1] in (b"{", b".") and not operand[1:2].isdigit()
    if found.form == "variable" and not source.scopes_at(found.start).function(found.start):
        return True
    is_product = b"*" in operand and not _BUILT_IN_TYPE.match(operand) and not operand.endswith(b"*")
    return bool((_PARAMETER.fullmatch(operand) and not is_product) or _BUILT_IN_TYPE.fullmatch(operand))


def _forwarding_sites(source: Source) -> Iterator[Site]:
    for offset in (offset for name in _FORWARDERS for offset in source.find(name)):
        code = source.code_at(offset)
        opener = code.after(code.after(offset).end) if code else None
        if code and opener and opener.text == b"<":
            opener = code.after((code.angle_closer(opener.start) or offset) + 1)
        if code and opener and opener.text == b"(" and len(found := operands(code, opener.start)) == 1:
            is_plain = not code[found[0]].endswith((b"...", b"}")) and not source.splits(found[0])
            anchor = offset if code.before(offset).text != b"::" else postfix_start(code, code.after(offset).end)
            yield from [Site(anchor or offset, MARKS, Probe("forwarded", found[0]))] * is_plain


def _vector_initializers(project: Project, source: Source) -> Iterator[int]:
    """Constructors that initialise a member which another file declares as a vector."""
    for found in _INITIALIZER_LIST.finditer(source.code.text) if _has_constructor(source) else ():
        if not lexing.words(found[0]).isdisjoint(_vector_members(project, source)):
            yield found.end() - 1


def _has_constructor(source: Source) -> bool:
    return bool(re.search(rb":(?<!::)\s*\w+\s*[({]", source.raw))


def _uses_vector_member(project: Project, source: Source) -> bool:
    return b"decltype" in source.raw and any(map(source.mentions, _vector_members(project, source)))


@remembered
def _vector_members(project: Project, source: Source) -> set[bytes]:
    return set().union(*(_declared_members(project, other) for other in project.graph.sources(source.path)))


@remembered
def _declared_members(project: Project, source: Source) -> set[bytes]:
    declarations = (_MEMBERS.match(source.masked, token.end) for token in vectors.mentions(project, source))
    return {
        name
        for found in declarations
        if found and not source.scopes.function(found.start())
        for name in re.findall(rb"\w+", found[1])
    }


_MEMBERS = re.compile(rb"(?:<[^;{}]*>)?\s+([\w\s,]+)[;={]")


def _generic_places(source: Source) -> Iterator[int]:
    """One-value constructions of a type that a template argument, a macro argument or an includer supplies."""
    if kinds.extension(source.path) in kinds.FRAGMENTS and not source.includes:
        yield from (
            found.end() - 1 for found in re.finditer(rb"\w\s*[({][^,;]+[)}]|\(\s*\w+\s*\)\s*\w", source.code.text)
        )
    if b"template" in source.raw or b"decltype" in source.raw:
        names = {name for found in _TYPE_PARAMETER.findall(source.code.text) for name in found if name}
        yield from filter(source.scopes.is_generic, _constructions_of(source, sorted(names | {b"decltype"})))
        lists = _INITIALIZER_LIST.finditer(source.code.text) if _has_constructor(source) else ()
        yield from filter(source.scopes.is_generic, (found.end() - 1 for found in lists))
    if re.search(rb"define[ \t]+\w+\(", source.raw):
        for macro in (macro for macros in source.macros.values() for macro in macros):
            for name in macro.parameters or ():
                pattern = re.compile(_MACRO_CONSTRUCTION % {b"name": re.escape(name)})
                yield from (found.start() for found in pattern.finditer(source.masked, *macro.body))


def _constructions_of(source: Source, names: Iterable[bytes]) -> Iterator[int]:
    for name in names:
        for offset in source.find(name):
            if (found := _AFTER_TYPE.match(source.code.text, offset + len(name))) and not ZERO.fullmatch(
                found[1] or b""
            ):
                yield offset


_AFTER_TYPE = re.compile(
    rb"(?:\([^()]*\))?(?:\s*(?:<[^<>;]*>|>?\s*::\s*\w+))*+\s*+(?:\)\s*[\w(+-]|(?:>|\w+\b)?\s*[({]\s*([^;,(){}]+)(?:\(|[)}](?!\s*(?:\{|const|noexcept))))"
)


@remembered
def _seen_by_vector_users(project: Project) -> frozenset[str]:
    """Every file that is compiled along with one that names a vector."""
    paths = map(project.tree.real, filter(kinds.is_code, project.tree.listing.files))
    naming = [source for source in map(project.read, paths) if vectors.names_vector(project, source)]
    aliasing = [source.path for source in naming if vectors.vector_names(project, source)]
    naming += [
        other
        for other in map(project.read, project.graph.includers(*aliasing))
        if vectors.names_any_vector(project, other)
    ]
    return frozenset().union(*(project.graph.closure(source.path) for source in naming))
