"""The comments that silence rules, such as `// hipcompat: ignore[vec-data]`, and the code that each covers.

A formatter moves code from line to line, so a comment covers statements.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal
from weakref import WeakKeyDictionary

from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span, Token
from hipcompat.codemod.source.directives import Macro
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.statements import Statements, read_statements
from hipcompat.patterns import regex

Form = Literal["here", "next", "file", "begin", "end"]
_StatementsAt = Callable[[Token], Statements]

# The first spelling of each is the documented one. The others are those of ruff, clang-tidy and ESLint.
_SPELLINGS: dict[Form, str] = {
    "here": "ignore ignore-line ignore-statement ignore-block ignore-macro disable-line",
    "next": "ignore-next-line ignore-next ignore-nextline ignore-next-statement disable-next-line disable-next",
    "file": "ignore-file file-ignore disable-file",
    "begin": "ignore-begin ignore-start begin-ignore disable off",
    "end": "ignore-end ignore-stop end-ignore enable on",
}
_FORMS = {verb: form for form, verbs in _SPELLINGS.items() for verb in verbs.split()}
_ORDINARY_WORDS = ("disable", "enable", "off", "on")

_MOST_SPLIT_OFF = 3
"""In lines."""

_MENTION = regex(rb"(?i)\bhipcompat(?:(?P<colon>\s*:)\s*|[\s-]+)(?P<verb>[a-z][\w-]*)")
_LIST = regex(rb"\s*\[(?P<names>[^][]*)(?P<closed>\])?")
_LOOSE_LIST = regex(
    rb"""(?x) \( (?P<tight>[^()]*) \)
    | [^\w.;]* (?P<names> [a-z]+[-_][\w-]+ (?: [\s,'"`]+ [a-z]+[-_][\w-]+ )* )"""
)
_LINE_LEADER = regex(rb"\n[ \t]*(?://+|\*(?!/))|\\(?=\r?\n)")
_QUOTES = regex(rb"""(?:[`"']|//|/\*|#)\s*\Z|[;{}]\s*/[/*]""")
_REASON = regex(rb"(?:\s*-+\s+|\s{3,})[\w-]+\s+[a-z]+\b(?![-_])")
"""A sentence after a dash or on the next line, which may well start with a rule's name."""
_CONTINUED = regex(rb"\\\r?\n\Z")


@dataclass(frozen=True)
class Suppression:
    offset: int
    form: Form
    names: tuple[str, ...] | None
    """None stands for every rule."""
    span: Span = Span(0, 0)  # noqa: RUF009 - it is immutable
    line: Span = Span(0, 0)  # noqa: RUF009
    """This it covers too, until a formatter breaks the line."""
    comment_start: int = 0
    fault: str | None = None
    is_void: bool = False
    """If so, the fault is such that it silences nothing."""
    may_be_prose: bool = False
    """Whether `names` are just the words after it, which may as well be the reason."""

    def names_rule(self, rule: str) -> bool:
        return not self.is_void and (self.names is None or rule in self.names)


_known: WeakKeyDictionary[Source, list[Suppression]] = WeakKeyDictionary()


def of(source: Source, is_build_file: bool = False) -> list[Suppression]:
    if source not in _known:
        _known[source] = _read(source, is_build_file) if b"hipcompat" in source.raw.lower() else []
    return _known[source]


def is_suppressed(source: Source, offset: int, rule: str) -> bool:
    return any(each.names_rule(rule) and (each.span.holds(offset) or each.line.holds(offset)) for each in of(source))


def room_for_a_line(source: Source, offset: int) -> int:
    """`offset`, unless a new line there would come between a comment and the code that it covers."""
    for each in of(source):
        start = source.line_span(each.comment_start).start
        if each.offset < offset <= each.span.start and not source.text[start : each.comment_start].strip():
            return start
    return offset


def also_meant(source: Source, suppression: Suppression) -> Iterator[Span]:
    """What else a trailing comment may be for, since formatting can look the same for different meanings."""
    start, offset = suppression.span.start, suppression.offset
    if suppression.form != "here" or offset < start:
        return
    if source.code.before(start).text in (b";", b"{"):  # statements that were split off its line
        yield Span(source.line_starts[max(0, source.line_number(start) - 1 - _MOST_SPLIT_OFF)], start)
    if source.text[source.line_span(offset).start : offset].strip() == b"//":  # it may just be aligned with another
        yield source.line_span(source.code.after(offset).start)


def _read(source: Source, is_build_file: bool) -> list[Suppression]:
    by_macro: dict[Macro | None, Statements] = {}

    def statements_at(token: Token) -> Statements:
        if (macro := source.macro_at(token.start)) not in by_macro:
            by_macro[macro] = read_statements(source.scopes_at(token.start))
        return by_macro[macro]

    found = []
    comments = (
        [Span(*each.span()) for each in re.finditer(rb"#.*", source.text)] if is_build_file else _comments(source)
    )
    for comment in comments:
        text = _LINE_LEADER.sub(lambda leader: b" " * len(leader[0]), source.text[slice(*comment)])
        mentions = (each for each in _MENTION.finditer(text) if not _is_quoted(source, comment, each.start()))
        for each in filter(None, (_parsed(mention, comment.start) for mention in mentions)):
            if each.form == "file":
                each = replace(each, span=Span(0, len(source.raw)))
            elif each.form in ("here", "next"):
                span, line = (
                    _in_build_file(source, comment, each.form)
                    if is_build_file
                    else _in_code(source, statements_at, comment, each.form)
                )
                each = replace(each, span=span, line=line, comment_start=comment.start)
            found.append(each)
    return list(_paired(found, len(source.raw)))


def _is_quoted(source: Source, comment: Span, position: int) -> bool:
    """Whether a comment on lines of its own only cites a suppression, or holds code that had one."""
    offset = comment.start + position
    is_alone = not source.text[source.line_span(comment.start).start : comment.start].strip()
    lead = source.text[source.line_span(offset).start : offset].lstrip()
    return is_alone and bool(_QUOTES.search(lead.lstrip(b"/*#!")))


def _comments(source: Source) -> list[Span]:
    """A `//` comment goes on in those right under it, as clang-format wraps a long one."""
    text, merged = source.text, list[Span]()
    for start, end in lexing.spans(text, b"/"):
        last = merged[-1] if merged else None
        if last and text[last.start : last.start + 2] == text[start : start + 2] == b"//":
            gap = text[last.end : start]
            if gap.isspace() and gap.count(b"\n") == 1 and _are_aligned(source, last.start, start):
                merged[-1] = Span(last.start, end)
                continue
        merged.append(Span(start, end))
    return merged


def _are_aligned(source: Source, one: int, other: int) -> bool:
    first, second = (source.text[source.line_span(at).start : at].decode(errors="replace") for at in (one, other))
    if first.strip() == "{" and re.match(rb"/+\s*hipcompat", source.text[other : other + 20]):
        return False  # it is just indented as the block's first statement
    return any(len(first.expandtabs(width)) == len(second.expandtabs(width)) for width in (2, 4, 8))


def _parsed(mention: re.Match[bytes], base: int) -> Suppression | None:
    """None for prose about hipcompat."""
    verb, text, offset = mention["verb"].decode(), mention.string, base + mention.start()
    listed = _LIST.match(text, mention.end())
    may_be_prose = verb in _ORDINARY_WORDS or ("file" in verb and re.search(rb"\w\s+\Z", text[: mention.start()]))
    if may_be_prose and not listed and re.match(rb"\s*\w+(?![\w-])", text[mention.end() :]):
        return None
    if verb not in _FORMS or not mention["colon"] or not mention[0].startswith(b"hipcompat"):
        return _misspelt(verb, offset, is_sure=bool(listed), has_colon=bool(mention["colon"]))

    form = _FORMS[verb]
    if listed:
        names = _names(listed["names"])
        fault = "its list of rules has no `]`" if not listed["closed"] else None if names else "it names no rule"
        return Suppression(offset, form, None if "ALL" in names else names, fault=fault, is_void=bool(fault))
    if (loose := _LOOSE_LIST.match(text, mention.end())) and not _REASON.match(text, mention.end()):
        names = _names(loose["names"] or loose["tight"])
        fault = f"write the rules in square brackets: `hipcompat: {verb}[{', '.join(names)}]`"
        return Suppression(offset, form, names, fault=fault, is_void=not names, may_be_prose=bool(loose["names"]))
    return Suppression(offset, form, None)


def _names(listed: bytes) -> tuple[str, ...]:
    return tuple(re.findall(r"""[^\s,'"`]+""", listed.decode(errors="replace")))


def _misspelt(verb: str, offset: int, *, is_sure: bool, has_colon: bool) -> Suppression | None:
    if not is_sure and not has_colon:
        return None
    from difflib import get_close_matches

    word = verb.lower()
    near = get_close_matches(word, _FORMS.keys() - _ORDINARY_WORDS, 1, 0.8) or ["ignore"] * (
        word in ("noqa", "nolint") or word.startswith("ignore-") or (is_sure and has_colon)
    )
    if not near or word in ("ignores", "ignored"):
        return None
    form = _FORMS[near[0]]
    fault = f"hipcompat does not read this; write `hipcompat: {_SPELLINGS[form].split()[0]}[RULE]`"
    return Suppression(offset, form, None, fault=fault, is_void=True)


def _paired(found: list[Suppression], size: int) -> Iterator[Suppression]:
    """An end closes the last block with its rules, or if it names none, the last block."""
    begun: list[Suppression] = []
    for each in found:
        if each.form == "begin":
            begun.append(each)
        elif each.form != "end" or each.is_void:
            yield each
        else:
            is_bare = each.names is None or each.may_be_prose
            fitting = (other for other in reversed(begun) if is_bare or set(other.names or ()) == set(each.names or ()))
            if begin := next(fitting, None):
                begun.remove(begin)
                yield replace(begin, span=Span(begin.offset, each.offset))
            else:
                yield replace(each, fault="no `ignore-begin` with these rules comes before it", is_void=True)
    for begin in begun:
        fault = begin.fault if begin.is_void else "no `ignore-end` with these rules comes after it"
        yield replace(begin, span=Span(begin.offset, size), fault=fault, is_void=True, may_be_prose=False)


def _in_code(source: Source, statements_at: _StatementsAt, comment: Span, form: Form) -> tuple[Span, Span]:
    """The statements that a comment covers, and its line."""
    tokens = Code(source.masked, 0, len(source.masked))
    before, after = tokens.before(comment.start), tokens.after(comment.end)
    line = Span(source.line_span(comment.start).start, source.line_span(comment.end).end)
    has_before, has_after = (bool(token.text) and line.holds(token.start) for token in (before, after))
    if form == "next":
        after = tokens.after(line.end) if has_before else after
        return _from(source, statements_at, after), source.line_span(after.start)

    directive, macro = source.directive_at(comment.start), source.macro_at(comment.start)
    if directive and not (macro and macro.body.holds(before.start) and macro.body.holds(after.start)):
        return Span(directive.start, directive.end), line

    # Code can flow around a `/* */`, so inside a statement that covers both sides wherever it stands.
    ends_line = source.text.startswith(b"//", comment.start)
    is_inside = before.text not in b";{}" and source.directive_at(before.start) == directive
    spans = []
    if has_before or (is_inside and not ends_line):
        spans.append(_up_to(statements_at(before), before, ends_line))
    if has_after or not has_before:
        spans.append(_from(source, statements_at, after))
    return Span(spans[0].start, max(span.end for span in spans)), line if has_before else source.line_span(after.start)


def _from(source: Source, statements_at: _StatementsAt, token: Token) -> Span:
    directive = source.directive_at(token.start)
    if directive and not source.macro_at(token.start):
        return Span(directive.start, directive.end)
    statement = statements_at(token).at(token)
    is_whole = token.start == statement.start or token.text in (b"{", b"else")
    return Span(token.start, statement.end if is_whole else statement.part(token.start).end)


def _up_to(statements: Statements, token: Token, ends_line: bool) -> Span:
    statement = statements.at(token)
    if token.end < statement.end:
        part = statement.part(token.start)
        return Span(part.start, token.end if ends_line else max(token.end, part.end))
    # Nothing in `break;` can be a site, so the comment is left from a line such as `case 1: f(v); break;`.
    earlier = statements.code.before(statement.start)
    if statements.code[Span(statement.start, token.start)].strip() == b"break" and earlier.text in (b";", b"}"):
        return Span(statements.at(earlier).start, token.end)
    return Span(_with_its_head(statements, statement.start, token.end), token.end)


def _with_its_head(statements: Statements, start: int, end: int) -> int:
    """A formatter may put braces around the one statement under an `if` or a loop, which must change nothing."""
    code = statements.code
    while (opener := code.before(start)).text == b"{" and code.after(end).text == b"}":
        head = statements.at(opener).part(opener.start)
        if code.after(head.start).text not in (b"if", b"else", b"for", b"while"):
            break
        start, end = head.start, code.after(end).end
    return start


def _in_build_file(source: Source, comment: Span, form: Form) -> tuple[Span, Span]:
    """Its line, with those that a backslash joins to it. From a line of its own, the next command."""
    text, line = source.text, source.line_span(comment.start)
    start, end = line
    if form == "here" and text[start : comment.start].strip():
        while start and _CONTINUED.search(text, max(0, start - 3), start):
            start = source.line_span(start - 1).start
        return Span(start, end), line
    depth, has_begun = 0, False
    while end < len(text) and (not has_begun or depth > 0 or _CONTINUED.search(text, max(0, end - 3), end)):
        code = text[end : (end := source.line_span(end).end)].partition(b"#")[0]
        depth, has_begun = depth + code.count(b"(") - code.count(b")"), has_begun or bool(code.strip())
    return Span(start, end), line
