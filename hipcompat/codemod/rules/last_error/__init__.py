import re
from collections.abc import Iterator

from hipcompat.codemod.project.expansion import expansions
from hipcompat.codemod.project.project import Project, code_files, definitions, is_private
from hipcompat.codemod.project.respelling import as_hip, name_start
from hipcompat.codemod.rule import Advice, Candidate, NoFix, Rule
from hipcompat.codemod.rules.last_error.readers import clearers, is_discarded, reader_after, stored_in
from hipcompat.codemod.source import failures, lexing
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.directives import Macro
from hipcompat.codemod.source.failures import ANY_ERROR, SECOND_TRY, Fate, Step
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

# The rest return no error, report one and do not cause one, or fail only where there is no GPU to go on with.
_CALL = regex(
    rb"hip(?<!\whip)(?!GetLastError|PeekAtLast|ExtGetLast|GetError|DrvGetError|LaunchKernelGGL|"
    rb"GetDevice\b|GetDeviceCount|GetStreamDeviceId|ApiName|KernelNameRef|Init\b|C[a-z]{3,5}\b)[A-Z]\w+"
)
_OFTEN_FAIL = regex(rb"hip(?:DeviceEnablePeerAccess|DeviceDisablePeerAccess|CtxEnablePeerAccess)\b")
_HINTS = (b"hipHostRegister", b"hipMemAdvise")
"""A program works without them, so to cast the result away is to expect a failure."""
_NEVER_KEPT = (b"hipErrorNotReady", b"hipErrorDeinitialized")
_NO_LONGER_FAILS = (b"hipPointerGetAttributes", b"hipErrorInvalidValue")  # on unregistered memory, from HIP 6
_SAYS_NO = regex(
    rb"\s*return\s+(?:false|nullptr|NULL|[^;|?]*==\s*hipSuccess[^;|?]*|[^;?]*\?[^;:]*:\s*(?:nullptr|NULL))\s*;"
)
_POLLS = (b"hipStreamQuery", b"hipEventQuery")
_NEVER_OPTIONAL = regex(rb"Free|Destroy|Memcpy|Memset|Synchronize|Launch|Record|Unload")
_GIVES_UP = regex(rb"(?i:pass|status|ret|result|ok\b|success|fail|err)\w*\s*(?:[&|+]?=(?!=)|\+\+)|=\s*\w*(?:ERR|FAIL)")
_TAKES_RESULT = regex(rb"(?:[=({]|return\b)\s*!?\s*(?:[\w()]*(?:::|\.|->)\s*)*\Z")
_CHANGE = "from HIP 7 a failure stays in `hipGetLastError` through later calls that succeed"


def scan(project: Project, original: Source) -> Iterator[Candidate]:
    source = as_hip(project, original)
    if not _CALL.search(source.vocabulary):
        return
    passed = ((span, fate) for span, fate in _of_checkers(source) if _can_occur(project, fate.error))
    tolerated = (*_of_calls(project, source), *passed)
    for call in sorted({call for call, fate in tolerated if not _is_cleared(project, source, call, fate)}):
        macro = original.macro_at(call.start)
        if macro and is_private(project, original) and not expansions(project, original, macro.name):
            continue
        if reader := reader_after(project, source, call):
            advice = NoFix(f"this one is tolerated, and {reader} would report it; call `(void)hipGetLastError()` here")
            yield Candidate(original, name_start(original, call.start), advice=Advice(_CHANGE, advice))


def _of_calls(project: Project, source: Source) -> Iterator[tuple[Span, Fate]]:
    """Each call, with each failure after which the program goes on."""
    for name, call in failures.calls(source, _CALL):
        is_cast = source.masked[max(0, call.start - 12) : call.start].rstrip().endswith(b"(void)")
        is_expected = _OFTEN_FAIL.match(name) or (is_cast and name in _HINTS)
        if is_expected and (_is_dropped(project, source, call) or _is_only_logged(project, source, call)):
            yield call, Fate(ANY_ERROR, [Step(failures.rest_of_body(source, call), "after")], None)
        for fate in failures.tolerated(source, call) if _may_be_tested(source, call) else ():
            if _goes_on(source, name, fate) or _is_probe(project, source, name, call, fate):
                yield call, fate


def _is_dropped(project: Project, source: Source, call: Span) -> bool:
    """A macro that is just the call hands the result to its users. If it only respells the name, they are the sites."""
    macro = source.macro_at(call.start)
    if not macro or source.body(macro) != source.masked[slice(*call)]:
        return is_discarded(source, call.start)
    places = () if _CALL.fullmatch(macro.name) else expansions(project, project.read(source.path), macro.name)
    return any(is_discarded(user, at) for user, at in places)


def _is_only_logged(project: Project, source: Source, call: Span) -> bool:
    """Whether the result goes to a macro that prints it and carries on, directly or in the next statement."""
    code = source.code_at(call.start)
    assert code
    lead, stored = source.scopes_at(call.start).lead(call.start), stored_in(source, call)
    checker = code.after(code.after(call.end).end if stored else call.start - len(lead))
    opener = code.after(checker.end)
    closer = code.closer(opener.start) if checker.is_name and opener.text == b"(" else None
    if not closer or not (macros := definitions(project, project.read(source.path), checker.text)):
        return False
    arguments, rest = code[Span(opener.end, closer)], code[Span(closer, failures.rest_of_body(source, call).end)]
    if stored and (stored not in lexing.words(arguments) or re.search(rb"return[\s(]+%s\b" % stored, rest)):
        return False
    return all(map(failures.only_logs, [arguments, *(home.body(macro) for home, macro in macros)]))


def _of_checkers(source: Source) -> Iterator[tuple[Span, Fate]]:
    """The macros and functions that are given a result, and let some error pass."""
    owners = (source.macro_at(at) or source.scopes.function(at) for at in failures.named_errors(source))
    for owner in dict.fromkeys(filter(None, owners)):
        if isinstance(owner, Macro):
            tokens = Code(source.masked, *owner.body).tokens(owner.body)
            given = [token.span for token in tokens if token.text in (owner.parameters or ())]
            followed = [(span, failures.tolerated(source, span)) for span in given if _may_be_tested(source, span)]
        else:
            body = Span(owner.start, owner.end)
            names = re.findall(rb"[(,]\s*(?:const\s+)?hipError_t[\s&]+(\w+)", owner.head)
            is_checker = re.search(rb"\bvoid\s+[\w:]+\s*\(", owner.head)
            followed = [
                (Span(body.start, body.start), failures.of_parameter(source, name, body))
                for name in names
                if is_checker
            ]
        for span, fates in followed:
            if all(fate.error != ANY_ERROR for fate in fates):  # or it only prints them
                yield from ((span, fate) for fate in fates if fate.error not in _NEVER_KEPT)


def _can_occur(project: Project, error: bytes) -> bool:
    """A checking macro is often copied from HIP's tests, along with its exception for peer access."""
    return b"PeerAccess" not in error or any(b"ablePeerAccess" in file.raw for file in code_files(project))


def _is_probe(project: Project, source: Source, name: bytes, call: Span, fate: Fate) -> bool:
    """Whether the function answers no, and a caller carries on with that."""
    function = None if source.macro_at(call.start) else source.scopes.function(call.start)
    if not function or not function.name or name in _POLLS or _NEVER_OPTIONAL.search(name):
        return False
    if fate.error != ANY_ERROR or not _SAYS_NO.fullmatch(fate.returned or b"") or len(function.name) < 4:
        return False
    pattern = lexing.word_pattern(function.name)
    for user in (as_hip(project, each) for each in code_files(project) if function.name in each.raw):
        is_apart = user is not source and (b"static" in function.head or (user.has(b"main") and source.has(b"main")))
        for _, use in () if is_apart else failures.calls(user, pattern):
            after = failures.after_false(user, use) if _may_be_tested(user, use) else None
            if after and _goes_on(user, name, after) and not _is_cleared(project, user, use, after):
                return True
    return False


def _may_be_tested(source: Source, call: Span) -> bool:
    return bool(_TAKES_RESULT.search(source.masked, max(0, call.start - 60), call.start))


def _goes_on(source: Source, name: bytes, fate: Fate) -> bool:
    """To return on any failure, or to note it, is to pass it on. "Not ready" is no failure, and is never kept."""
    if fate.error != ANY_ERROR:
        return fate.error not in _NEVER_KEPT and (name, fate.error) != _NO_LONGER_FAILS
    handling = b" ".join(source.masked[start:end] for (start, end), place in fate.steps if place == "test")
    if name in _POLLS:
        return False
    gives_up = fate.returned is not None or _GIVES_UP.search(handling) or _NEVER_OPTIONAL.search(name)
    return not gives_up or bool(SECOND_TRY.search(handling))


def _is_cleared(project: Project, source: Source, call: Span, fate: Fate) -> bool:
    """By a call whose result is dropped, or by any that comes before HIP is called again, as it always did."""
    is_next = True
    for step, _ in fate.steps:
        for word in re.compile(rb"\w+|<<<").finditer(source.masked, max(step.start, call.end), max(step.end, call.end)):
            if word[0] == b"hipGetLastError":
                return is_next or is_discarded(source, word.start())
            if word[0] in clearers(project, source):
                return True
            is_call = _CALL.fullmatch(word[0]) and source.masked[word.end() : word.end() + 20].lstrip().startswith(b"(")
            is_next &= not is_call and word[0] not in (b"<<<", b"hipLaunchKernelGGL")
    return False


RULE = Rule(
    name="last-error",
    since=Version(7),
    summary="a failure that is tolerated, and that `hipGetLastError` then reports",
    why="""
    Before HIP 7 every call that succeeded cleared the last error. Now it stays until `hipGetLastError` reads it, so
    the check after some later launch fails for an error that was dealt with long ago. A call is reported if the code
    goes on after its failure, does not clear it, and reads the last error somewhere. Code in which every failure is
    fatal or passed on is left alone.
    """,
    before="bool start(int peer) {\n    (void)hipDeviceEnablePeerAccess(peer, 0);\n"
    "    (void)hipSetDevice(peer);\n    return hipGetLastError() == hipSuccess;\n}",
    after="bool start(int peer) {\n    (void)hipDeviceEnablePeerAccess(peer, 0);\n    (void)hipGetLastError();\n"
    "    (void)hipSetDevice(peer);\n    return hipGetLastError() == hipSuccess;\n}",
    scan=scan,
)
