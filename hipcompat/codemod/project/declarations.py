"""What the project declares a name as, going by its text. This serves names and types that the model of HIP lacks."""

import re
from collections.abc import Iterator

from hipcompat.codemod.project.expansion import enclosing_calls
from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.project.reach import is_compiled_from, versions_reaching
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.expressions import postfix_start, unary_end
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_AFTER_A_DECLARATOR = frozenset(b"; , = ( ) [ { } : > __attribute__ final".split())
_BRACKETED = regex(rb"\([^()]*\)|\{[^{}]*\}|\[[^][]*\]")
_TEMPLATE_ARGUMENTS = regex(rb"<([\w\s:,*&]*)>")
_LABEL = regex(
    rb"\A(?:\s*(?:(?:public|private|protected|default|case\s[\w\s]+)\s*:(?!:)|for\s*\(|if\s*\((?=\s*auto)))+"
)
_TYPE = regex(rb'(?:\s|::)*[A-Za-z_@](?:[\w\s*&@"]|::)*')
_EARLIER_DECLARATOR = regex(rb"((?:[\w\s]|::)*\w)[\s*&]+\w+[\s@]*(?:=.*)?(?:,.*)?,[\s*&]*", re.DOTALL)
_NO_TYPE = frozenset(b"return else case goto new delete throw sizeof do using and or not co_return".split())
_QUALIFIERS = frozenset(b"const volatile static extern inline constexpr typedef __device__ __host__".split())
_DEEPEST = 4

INTEGERS = frozenset(
    b"unsigned int long short uint ushort size_t int16_t uint16_t int32_t uint32_t int64_t uint64_t".split()
)


def declared_type(source: Source, offset: int) -> bytes | None:
    """If the name at `offset` is being declared, the words before it. For an alias, those that it stands for."""
    code = source.code_at(offset)
    if not code or (following := code.after(code.after(offset).end)).text not in _AFTER_A_DECLARATOR:
        return None
    previous, scopes = code.before(offset).text, source.scopes_at(offset)
    if previous == b"using" and following.text == b"=":
        return b"typedef " + code[Span(following.end, code.text.find(b";", offset))]
    if previous in (b"struct", b"class", b"union", b"enum", b"typename"):
        return previous if following.text != b")" else None
    if previous == b"}":
        return b"struct"
    if previous in (b"{", b",") and any(b"enum" in lexing.words(each.head) for each in scopes.around(offset)[-1:]):
        return b"enum"
    if previous not in (b"*", b"&", b"&&", b">", b",") and not code.before(offset).is_name:
        return None
    lead = _flattened(scopes.lead(offset)[-2000:])
    if pointed := re.fullmatch(rb"([\w\s*]+)\(\s*\*\s*", lead):  # to a function
        return pointed[1] if code.after(following.end).text == b"(" else None
    if b"(" in lead or re.search(rb"\btemplate\s*<", lead):
        # Among a call's arguments, `a * b` declares nothing.
        head = lead[: max(0, lead.rfind(b"("))]
        is_call = b"=" in head.replace(b"operator=", b"") or scopes.function(offset) or source.macro_at(offset)
        if is_call and not code.before(offset).is_name and not head.rstrip().endswith(b"@"):
            return None
        lead = re.split(rb"[(,<]", lead)[-1]
    elif earlier := _EARLIER_DECLARATOR.fullmatch(lead):
        lead = earlier[1]
    words = lexing.words(lead)
    return lead if _TYPE.fullmatch(lead) and words - _QUALIFIERS and words.isdisjoint(_NO_TYPE) else None


def _flattened(lead: bytes) -> bytes:
    """With each bracketed group as `@`, and template arguments as plain words."""
    replaced = 1
    while replaced:
        lead, replaced = _BRACKETED.subn(b"@", lead)
    for _ in range(_DEEPEST):
        lead = _TEMPLATE_ARGUMENTS.sub(lambda found: b" %s " % found[1].replace(b",", b" "), lead)
    return _LABEL.sub(b"", lead)


@remembered
def declarations(_: Project, source: Source, name: bytes) -> list[tuple[int, bytes]]:
    """Where the file declares the name, and as what."""
    return [(offset, words) for offset in source.find(name) if (words := declared_type(source, offset))]


def is_in_sight(home: Source, declared: int, source: Source, offset: int) -> bool:
    """False outside the function, class or template that a declaration belongs to."""
    around = [scope for scope in home.scopes.around(declared) if b"enum" not in lexing.words(scope.head)]
    inner = [scope for scope in around if scope.kind not in ("namespace", "linkage")]
    if re.search(rb"\((?!\s*\*\s*\Z)|\btemplate\s*<", _flattened(home.scopes.lead(declared)[-2000:])):  # a parameter
        brace, semicolon = (home.code.text.find(end, declared) % (len(home.raw) + 1) for end in (b"{", b";"))
        body = home.scopes.around(brace + 1)[-1:] if brace < semicolon else []
        return home is source and declared <= offset <= (body[0].end if body else semicolon)
    if inner and inner[-1].kind == "class" and (function := source.scopes.function(offset)):
        return (home is source and inner[-1] in source.scopes.around(offset)) or b"::" in function.head
    return not inner or (home is source and inner[-1].start < offset < inner[-1].end)


def type_words(project: Project, source: Source, span: Span, depth: int = 0) -> frozenset[bytes]:
    """The words of an operand's type, through aliases and `auto`. Of `a.b[i]` that is what `b` was declared as."""
    code = source.code_at(span.start)
    if not code or depth > _DEEPEST:
        return frozenset()
    token = code.before(span.end)
    while token.text in (b")", b"]", b"}") and (opener := code.opener(token.start)) is not None:
        if opener <= span.start:
            return _of_operands(project, source, Span(opener + 1, token.start), depth)
        token = code.before(opener)
    if token.text in (b">", b")") or re.match(rb"[*\s]*\([\w\s*:]+\)\s*[\w(&]", code[span]):  # a cast
        return with_aliases(project, source, re.split(rb"[>)]", code[span])[0])
    if not token.is_name:
        return frozenset()
    is_member = code.before(token.start).text in (b".", b"->", b"::")
    words = {token.text}
    for home, at, declared in _nearest(project, source, token.text, token.start, is_member):
        words |= with_aliases(project, source, declared)
        if b"auto" in words and (value := re.compile(rb"\w+\s*[=:{]([^;]*)").match(home.masked, at)):
            words |= _of_operands(project, home, Span(*value.span(1)), depth)
    return frozenset(words)


def _of_operands(project: Project, source: Source, span: Span, depth: int) -> frozenset[bytes]:
    """`a + b` has the type of either."""
    words, start, level = frozenset[bytes](), span.start, 0
    for found in re.compile(rb"[][(){}]|[+/?]|-(?!>)|(?<=[\w)\]])\s*\*|\Z").finditer(source.masked, *span):
        if level <= 0 and found[0] not in (b"(", b"[", b"{") and source.masked[start : found.start()].strip():
            code = source.code_at(start) or source.code
            words |= type_words(project, source, code.trimmed(Span(start, found.start())), depth + 1)
            start = found.end()
        level += (found[0] in (b"(", b"[", b"{")) - (found[0] in (b")", b"]", b"}"))
        if level < 0:
            break
    return words


def _nearest(
    project: Project, source: Source, name: bytes, offset: int, is_member: bool
) -> Iterator[tuple[Source, int, bytes]]:
    """The last one in sight on the newest HIP. Failing that all that can be meant, as a member's class is not known."""
    own = [] if is_member else declarations(project, source, name)
    newest = versions_reaching(project, source, offset)[-1:] if len(own) > 1 else ()
    for at, words in reversed(own):
        is_current = not newest or is_compiled_from(project, source, at, newest[0])
        if at <= offset and is_current and is_in_sight(source, at, source, offset):
            yield source, at, words
            return
    for home in seeing(project, source, name):
        for at, words in declarations(project, home, name):
            in_class = [scope.kind for scope in home.scopes.around(at)[-1:]] == ["class"]
            if is_member and not in_class and home.scopes.function(at):
                continue  # a local variable of the same name
            if (is_member and in_class and b"(" not in home.scopes.lead(at)) or is_in_sight(home, at, source, offset):
                yield home, at, words


def parameters_for(project: Project, source: Source, argument: Span) -> Iterator[tuple[Source, Span, bytes]]:
    """If the span is a whole argument of one of the project's functions: the name and type of its parameter."""
    code = source.code_at(argument.start)
    if (
        not code
        or code.before(argument.start).text not in (b"(", b",")
        or code.after(argument.end).text not in (b")", b",")
    ):
        return
    name, index = next(enclosing_calls(source, argument.start), (b"", 0))
    for home in seeing(project, source, name) if name else ():
        for at, _ in declarations(project, home, name):
            opener = home.code.after(at + len(name))
            for parameter in home.code.arguments(opener.start)[index : index + 1] if opener.text == b"(" else ():
                last = home.code.before(parameter.end)
                if words := declared_type(home, last.start):
                    yield home, last.span, words


def receiver_words(project: Project, source: Source, value: Span) -> frozenset[bytes]:
    """The words of the type that a value is assigned to, compared with, passed as or returned as."""
    code = source.code_at(value.start)
    assert code
    before, after = code.before(value.start), code.after(value.end)
    is_last = after.text in (b";", b",", b")", b"&&", b"||", b"?")
    if before.text == b"return" and after.text == b";" and (function := source.scopes.function(value.start)):
        return with_aliases(project, source, re.sub(rb"(?s)\A\s*template\s*<.*?>|\(.*", b"", function.head))
    if before.text in (b"=", b"==", b"!=") and is_last and (start := postfix_start(code, before.start)) is not None:
        return type_words(project, source, Span(start, code.before(before.start).end))
    if after.text in (b"==", b"!=") and (end := unary_end(code, after.end)):
        return type_words(project, source, Span(code.after(after.end).start, end))
    types = (with_aliases(project, home, words) for home, _, words in parameters_for(project, source, value))
    return frozenset[bytes]().union(*types)


@remembered
def with_aliases(project: Project, source: Source, text: bytes) -> frozenset[bytes]:
    """The words of a type, and those of every typedef and macro that they stand for."""
    words = sorted(lexing.words(text) - _QUALIFIERS)
    for word in words:
        meanings = [home.body(macro) for home, macro in definitions(project, source, word) if macro.parameters is None]
        meanings += [each for home in seeing(project, source, word) for each in _typedefs(project, home, word)]
        words += sorted(lexing.words(b" ".join(meanings)).difference(words, _QUALIFIERS)) if len(words) < 40 else []
    return frozenset(words)


@remembered
def _typedefs(project: Project, source: Source, name: bytes) -> list[bytes]:
    found = declarations(project, source, name) if re.search(rb"%s\s*[;=]" % re.escape(name), source.raw) else ()
    return [words for _, words in found if b"typedef" in words]


def seeing(project: Project, source: Source, text: bytes) -> list[Source]:
    """The file and its includes, as far as their bytes have `text`."""
    holders = _holders(project, text)
    return [project.read(path) for path in sorted(holders & project.graph.closure(source.path))] if holders else []


@remembered
def _holders(project: Project, text: bytes) -> frozenset[str]:
    """One search of all that the run reads is cheaper than one of each file's includes."""
    word = max(lexing.words(text), key=len)
    return frozenset(source.path for source in _readable(project) if word in source.vocabulary and text in source.raw)


@remembered
def _readable(project: Project) -> list[Source]:
    return [source for source in map(project.read, project.graph.spread(project.named)) if not source.is_generated]
