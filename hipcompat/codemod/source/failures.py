"""Follows the code after a call of HIP's, as it runs when that call fails."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import OPENERS, Code, Span
from hipcompat.codemod.source.conditions import Node, evaluate, parse_condition
from hipcompat.codemod.source.expressions import postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

ANY_ERROR = b"any error"
_ERROR = regex(rb"\bhipError[A-Z]\w*")
_ASSIGNED = regex(rb"(\w+)\s*(?:=|\{)\s*(?:::)?\Z")
_ENDS = regex(rb"\b(?:throw|goto)\b|(?i:abort|exit|terminate|assert|fatal|panic|trap|unreachable)\w*\s*[()]")
_CALLED = regex(rb"(\w+)\s*\(")
_HARMLESS = regex(
    rb"hip\w+|cuda\w+|\w*printf|f?puts|perror|fflush|sizeof|return|if|for|while|\w*alloc\w*|\w*free\w*|mem\w+"
    rb"|(?i:\w*(?:warn|info|debug|fallback|retry|release|clear|sleep|cpu|host)\w*)"
)
SECOND_TRY = regex(rb"\bhip(?!\w*(?:Free|Destroy|Error|Reset|Unload|Unregister|Synchronize))[A-Z]\w*\s*\(")
_LEAVES = regex(rb"\s*(?:break|continue|GTEST_SKIP)\b")
_BESIDE_THE_VALUE = regex(rb"\w+\s*=(?!=)|\[[^][]*\]|\w+(?:\.|->|::)|\b\w*(?i:likely)\b")
PRINTS = regex(rb"printf|\bc(?:err|out)\b")


class Step(NamedTuple):
    span: Span
    place: Literal["after", "test", "unrelated"]
    """Under a test of the result, under some other condition, or neither."""


class Fate(NamedTuple):
    """What the function does about one error. It has none if the error is fatal, passed on or never looked at."""

    error: bytes
    steps: list[Step]
    """The statements that then run."""
    returned: bytes | None
    """What the function gives up with, if a test of the result returns."""


def tolerated(source: Source, call: Span) -> list[Fate]:
    """One for each error that the code names, and one for all the others."""
    return _fates(source, call, None)


def after_false(source: Source, call: Span) -> Fate | None:
    """For a call of a function that turns a failure into `false` or a null pointer."""
    return next((fate for fate in _fates(source, call, 0) if fate.error == ANY_ERROR), None)


def of_parameter(source: Source, name: bytes, body: Span) -> list[Fate]:
    """What a function does about the errors that it names, when one is passed to it."""
    return _follow(source.code, Span(body.start, body.start), name, None, body.start + 1, [body.end - 1])


def _fates(source: Source, call: Span, flag: int | None) -> list[Fate]:
    code, scopes = source.code_at(call.start), source.scopes_at(call.start)
    assert code
    if code.before(call.start).text in (b".", b"->"):  # from a table of symbols
        call = Span(postfix_start(code, code.before(call.start).start) or call.start, call.end)
    if code.before(call.start).text == b"(" and code.before(code.before(call.start).start).text == b"=":
        call = (
            Span(code.before(call.start).start, code.after(call.end).end) if code.after(call.end).text == b")" else call
        )
    lead = scopes.lead(call.start)
    assigned = _ASSIGNED.search(lead) if code.after(call.end).text in (b";", b")", b"}", b",") else None
    around = [scope for scope in scopes.around(call.start) if scope.kind in ("function", "block")]
    start = call.start - len(lead)
    if wrapper := re.search(rb"(\w+)\s*\([^()]*\Z", lead):
        if wrapper[1] not in (b"if", b"while", b"switch", b"for", b"return"):
            return []
        start += wrapper.start() if wrapper[1] != b"return" else 0
    elif assigned:
        start += assigned.start()
    # The result may be tested once its block has ended.
    ends = [scope.end - 1 for scope in reversed(around)] or [code.end]
    return _follow(code, call, assigned[1] if assigned else b"__result", flag, start, ends)


def _follow(code: Code, call: Span, result: bytes, flag: int | None, start: int, ends: list[int]) -> list[Fate]:
    names = list(dict.fromkeys(_ERROR.findall(code.text, start, ends[-1])))
    *named, other = (_Path(code, call, result, names, error, flag).fate(start, ends) for error in (*names, ANY_ERROR))
    distinct = (
        fate for fate in named if fate and (not other or fate[1:] != other[1:] or fate.error in (fate.returned or b""))
    )
    return [*distinct, *([other] if other else [])]


@dataclass
class _Path:
    code: Code
    call: Span
    result: bytes
    names: list[bytes]
    error: bytes
    flag: int | None
    """Once `result` has become the name of an answer, as in `bool ok = call() == hipSuccess`: its value."""
    is_tested: bool = False

    def fate(self, start: int, ends: list[int]) -> Fate | None:
        steps: list[Step] = []
        has_retried = self.code.after(start).text == b"while"  # the call is then its condition
        is_in_doubt, returned = False, None
        for span, place in self._walk(start, ends):
            text = self._text(span)
            reads, is_first = self.result in lexing.words(text), span.holds(self.call.start)
            steps.append(Step(span, place))
            has_retried |= place == "test" and not is_first and bool(SECOND_TRY.search(text))
            is_fatal = _ENDS.search(text) if place == "test" else place == "after" and re.match(rb"\s*throw\b", text)
            if is_fatal and not has_retried:
                return None
            if place == "test":
                is_in_doubt = not has_retried and (is_in_doubt or self._may_end(text))
            if reads and not is_first and re.search(rb"\b%s\s*=(?!=)" % self.result, text):
                self.result = b"__overwritten"
            elif reads and place != "test" and self._is_answer(text):
                stored = re.fullmatch(rb"[\w\s]*?(\w+)\s*=(?!=)(.*);", text, re.DOTALL)
                if not stored or (flag := evaluate(parse_condition(stored[2]), self._value)) is None:
                    return Fate(self.error, steps, text)
                self.result, self.flag = stored[1], flag
            elif reads and not is_first and place != "test" and not PRINTS.search(text):
                return None
            if place == "test" and _LEAVES.match(text):
                is_returned = re.search(rb"\breturn[\s(]+%s\b" % self.result, self.code[Span(span.end, ends[-1])])
                if is_returned and b"break" in text:
                    return None
                break
            if place != "unrelated" and re.match(rb"\s*return\b", text):
                if place == "test" and ((reads and self.flag is None) or _ERROR.search(text)):
                    return None
                returned = text if place == "test" else None
                break
        return Fate(self.error, steps, returned) if self.is_tested and not is_in_doubt else None

    def _is_answer(self, text: bytes) -> bool:
        is_checked = _ENDS.search(text) or re.match(rb"\s*\w*[A-Z_]{4}\w*\s*\(", text)
        return not is_checked and (self.flag is not None or bool(re.search(rb"[=!]=|\?", text)))

    def _may_end(self, text: bytes) -> bool:
        """A function that is not known may well be the project's way to give up."""
        unknown = [name for name in _CALLED.findall(text) if not _HARMLESS.fullmatch(name)]
        gets_result = self.result in lexing.words(text) and not PRINTS.search(text)
        return bool(unknown and (self.error == ANY_ERROR or gets_result))

    def _walk(self, start: int, ends: list[int]) -> Iterator[Step]:
        for end in ends:
            yield from self._block(start, end, "after")
            start = end + 1
            while (token := self.code.after(start)).text == b"else":
                start = self._end_of(token.end)

    def _block(self, start: int, end: int, place: Literal["after", "test"]) -> Iterator[Step]:
        code = self.code
        while (token := code.after(start)).text and token.start < end:
            start = self._end_of(token.start)
            if token.text == b"{":
                yield from self._block(token.end, start - 1, place)
            elif token.text in (b"if", b"while", b"switch") and (test := self._test(token.end)):
                if self.result not in lexing.words(self._text(test)):
                    yield Step(Span(token.start, start), "unrelated")
                    continue
                # To test for one error alone is to say nothing of the others.
                words = lexing.words(self._text(test))
                is_about_others = not words.isdisjoint(self.names) and words.isdisjoint([self.error, b"hipSuccess"])
                self.is_tested |= not is_about_others
                if taken := self._taken(token.text, test, start):
                    yield from self._block(*taken, "test")
            elif token.text != b"else":
                yield Step(Span(token.start, start), "unrelated" if token.text in (b"for", b"do") else place)

    def _taken(self, keyword: bytes, test: Span, end: int) -> Span | None:
        if keyword == b"switch":
            labels = (rb"\bcase\s+%s\s*:" % self.error, rb"\bdefault\s*:")
            label = next(
                filter(None, (re.compile(each).search(self.code.text, test.end, end) for each in labels)), None
            )
            arm = label and re.compile(rb"(?:\s*case\s+\w+\s*:)*(.*?)(?:\bbreak\b|\}\Z)", re.DOTALL)
            found = arm.match(self.code.text, label.end(), end) if label and arm else None
            return Span(*found.span(1)) if found else None
        condition = _BESIDE_THE_VALUE.sub(b"", self._text(test).rpartition(b";")[2])
        then = Span(test.end + 1, self._end_of(test.end + 1))
        if evaluate(parse_condition(condition), self._value) != 0:
            return then
        return Span(self.code.after(then.end).end, end) if then.end < end else None

    def _value(self, leaf: Node) -> int | None:
        if leaf.name == self.result and self.flag is not None:
            return self.flag
        name = self.error if leaf.name == self.result else leaf.name
        known = [b"hipSuccess", *self.names, ANY_ERROR]
        return 0 if name in (b"nullptr", b"NULL", b"false") else known.index(name) if name in known else None

    def _text(self, span: Span) -> bytes:
        """With the result in place of the call."""
        if not span.holds(self.call.start):
            return self.code[span]
        return self.code[Span(span.start, self.call.start)] + self.result + self.code[Span(self.call.end, span.end)]

    def _test(self, offset: int) -> Span | None:
        opener = self.code.after(offset)
        closer = self.code.closer(opener.start) if opener.text == b"(" else None
        return Span(opener.end, closer) if closer else None

    def _end_of(self, start: int) -> int:
        """Of the statement that starts there."""
        code, token = self.code, self.code.after(start)
        if token.text == b"{":
            return (code.closer(token.start) or code.end - 1) + 1
        if token.text in (b"if", b"while", b"for", b"switch") and (test := self._test(token.end)):
            end = self._end_of(test.end + 1)
            has_else = token.text == b"if" and code.after(end).text == b"else"
            return self._end_of(code.after(end).end) if has_else else end
        if token.text in (b"else", b"}"):
            return token.end
        while token.text not in (b";", b"}", b""):
            token = code.after((code.closer(token.start) or code.end - 1) + 1 if token.text in OPENERS else token.end)
        return token.start if token.text == b"}" else token.end


def calls(source: Source, pattern: re.Pattern[bytes]) -> Iterator[tuple[bytes, Span]]:
    """Each call of a function whose name matches, as far as its closing parenthesis."""
    for found in pattern.finditer(source.masked):
        code = source.code_at(found.start())
        if code and (opener := code.after(found.end())).text == b"(" and (closer := code.closer(opener.start)):
            is_in_body = source.macro_at(found.start()) or source.scopes.bodies_around(found.start())
            previous = code.before(found.start())
            if is_in_body and (not previous.is_name or previous.text in (b"return", b"else")):
                yield found[0], Span(found.start(), closer + 1)


def only_logs(text: bytes) -> bool:
    """Whether code that handles a failure does not end the work, clear the error or single one out."""
    is_more = _ENDS.search(text) or _ERROR.search(text) or re.search(rb"\breturn\b|LastError", text)
    return not is_more and all(map(_HARMLESS.fullmatch, _CALLED.findall(text)))


def named_errors(source: Source) -> Iterator[int]:
    return (found.start() for found in _ERROR.finditer(source.masked)) if b"hipError" in source.raw else iter(())


def rest_of_body(source: Source, call: Span) -> Span:
    function, macro = source.scopes.function(call.start), source.macro_at(call.start)
    return Span(call.end, macro.body.end if macro else function.end if function else call.end)
