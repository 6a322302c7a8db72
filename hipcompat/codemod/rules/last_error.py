import re
from collections.abc import Iterator

from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.builds import builds_reaching
from hipcompat.codemod.project.declarations import seeing
from hipcompat.codemod.project.project import Project, remembered, uses
from hipcompat.codemod.rule import Advice, Candidate, NoFix, Rule
from hipcompat.codemod.source import failures, lexing
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.directives import Macro
from hipcompat.codemod.source.failures import ANY_ERROR, SECOND_TRY, Fate, Step
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

# The rest cannot fail, or report an error and do not cause one.
_CALL = regex(
    rb"hip(?<!\whip)(?!GetLastError|PeekAtLast|ExtGetLast|GetError|DrvGetError|LaunchKernelGGL|C[a-z]{3,5}\b)[A-Z]\w+"
)
_READER = regex(rb"(?:hip|cuda)(?:GetLastError|PeekAtLastError)\b")
_OFTEN_FAIL = regex(rb"hip(?:DeviceEnablePeerAccess|DeviceDisablePeerAccess|CtxEnablePeerAccess)\b")
_HINTS = (b"hipHostRegister", b"hipMemAdvise")
"""A program works without them, so to cast the result away is to expect a failure."""
_NEVER_KEPT = (b"hipErrorNotReady", b"hipErrorDeinitialized")
_SAYS_NO = regex(
    rb"\s*return\s+(?:false|nullptr|NULL|[^;|?]*==\s*hipSuccess[^;|?]*|[^;?]*\?[^;:]*:\s*(?:nullptr|NULL))\s*;"
)
_READING_LIBRARY = regex(r"(rocprim|hipcub|thrust|hipsparse|rocsparse|c10|ATen|torch)/.*")
_MAKES_LIBRARY = regex(rb"add_library\s*\((?![^)]*\b(?:IMPORTED|OBJECT|ALIAS)\b)|\s-shared\b|Extension\s*\(")
_POLLS = (b"hipStreamQuery", b"hipEventQuery")
_NEVER_OPTIONAL = regex(rb"Free|Destroy|Memcpy|Memset|Synchronize|Launch|Record|Unload")
_GIVES_UP = regex(rb"(?i:pass|status|ret|result|ok\b|success|fail|err)\w*\s*(?:[&|+]?=(?!=)|\+\+)|=\s*\w*(?:ERR|FAIL)")
_DISCARDED = regex(rb"(?:\A|[;{})]|\belse|\bstatic_cast<void>\(|\bstd::ignore\s*=|\bUNUSED\w*\()\s*(?:::)?\Z")
_CHANGE = "from HIP 7 a failure stays in `hipGetLastError` through later calls that succeed"


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    if not _CALL.search(source.vocabulary):
        return
    for call, fates in (*_of_calls(project, source), *_of_checkers(source)):
        if any(not _is_cleared(project, source, call, fate) for fate in fates) and (
            who := _reader(project, source, call)
        ):
            advice = NoFix(f"this one is tolerated, and {who} would report it; call `(void)hipGetLastError()` here")
            yield Candidate(source, call.start, advice=Advice(_CHANGE, advice))


def _of_calls(project: Project, source: Source) -> Iterator[tuple[Span, list[Fate]]]:
    """Each call, with the failures after which the program goes on."""
    for name, call in failures.calls(source, _CALL):
        is_cast = source.masked.endswith((b"(void)", b"(void) "), 0, call.start)
        if (_OFTEN_FAIL.match(name) or (is_cast and name in _HINTS)) and _is_discarded(source, call.start):
            yield call, [Fate(ANY_ERROR, [Step(_rest(source, call), "after")], None)]
        elif _may_be_tested(source, call):
            fates = failures.tolerated(source, call)
            yield (
                call,
                [
                    each
                    for each in fates
                    if _goes_on(source, name, each) or _is_probe(project, source, name, call, each)
                ],
            )


def _of_checkers(source: Source) -> Iterator[tuple[Span, list[Fate]]]:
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
                yield span, [fate for fate in fates if fate.error not in _NEVER_KEPT]


def _is_probe(project: Project, source: Source, name: bytes, call: Span, fate: Fate) -> bool:
    """Whether the function answers no, and a caller carries on with that."""
    function = None if source.macro_at(call.start) else source.scopes.function(call.start)
    if not function or not function.name or name in _POLLS or _NEVER_OPTIONAL.search(name):
        return False
    if fate.error != ANY_ERROR or not _SAYS_NO.fullmatch(fate.returned or b"") or len(function.name) < 4:
        return False
    pattern = lexing.word_pattern(function.name)
    for user in (each for each in _code_files(project) if function.name in each.raw):
        is_apart = user is not source and (b"static" in function.head or (user.has(b"main") and source.has(b"main")))
        for _, use in () if is_apart else failures.calls(user, pattern):
            after = failures.after_false(user, use) if _may_be_tested(user, use) else None
            if after and _goes_on(user, name, after) and not _is_cleared(project, user, use, after):
                return True
    return False


def _may_be_tested(source: Source, call: Span) -> bool:
    return bool(
        re.search(
            rb"(?:[=({]|return\b)\s*!?\s*(?:[\w()]*(?:::|\.|->))*\Z",
            source.masked[max(0, call.start - 60) : call.start],
        )
    )


def _rest(source: Source, call: Span) -> Span:
    function, macro = source.scopes.function(call.start), source.macro_at(call.start)
    return Span(call.end, macro.body.end if macro else function.end if function else call.end)


def _goes_on(source: Source, name: bytes, fate: Fate) -> bool:
    """To return on any failure, or to note it, is to pass it on. "Not ready" is no failure, and is never kept."""
    if fate.error != ANY_ERROR:
        return fate.error not in _NEVER_KEPT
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
                return is_next or _is_discarded(source, word.start())
            if word[0] in _clearers(project, source):
                return True
            is_call = _CALL.fullmatch(word[0]) and source.masked[word.end() : word.end() + 20].lstrip().startswith(b"(")
            is_next &= not is_call and word[0] not in (b"<<<", b"hipLaunchKernelGGL")
    return False


@remembered
def _clearers(project: Project, source: Source) -> set[bytes]:
    """The small functions and the macros that are there to drop the error."""
    names = set()
    for home in seeing(project, source, b"hipGetLastError"):
        for offset in (at for at in home.find(b"hipGetLastError") if home.code_at(at) and _is_discarded(home, at)):
            owner = home.macro_at(offset) or home.scopes.function(offset)
            names |= {owner.name} if owner and owner.name else set()
    return names | {b"cudaGetLastError"}


def _is_discarded(source: Source, offset: int) -> bool:
    code = source.code_at(offset)
    assert code
    closer = code.closer(code.after(code.after(offset).end).start)
    lead = code[Span(max(code.start, offset - 60), offset)]
    return bool(closer and _DISCARDED.search(lead)) and code.after((closer or 0) + 1).text in (b";", b")", b"")


def _reader(project: Project, source: Source, call: Span) -> str | None:
    """What reads the last error, and can run after the call. The rest of a program with `main` is in its folder."""
    function = source.scopes.function(call.start)
    is_program = source.has(b"main") and kinds.is_source(source.path)
    folder, closure = source.path.rpartition("/")[0] + "/", project.graph.closure(source.path)
    others = (each for each in _code_files(project) if each is not source and b"LastError" in each.raw)
    for file in (
        source,
        *(each for each in others if not is_program or each.path in closure or each.path.startswith(folder)),
    ):
        for user, offset in _readings(project, file):
            is_earlier = user is source and function and function.start < offset < call.start
            is_apart = is_program and user is not source and user.has(b"main")
            if not is_earlier and not is_apart:
                return f"{user.path.rpartition('/')[2]}:{user.line_number(offset)}"
    for edge in (edge for path in sorted(closure) for edge in project.graph.edges(path) if not edge.target):
        if library := _READING_LIBRARY.fullmatch(edge.include.name):
            return f"a call into {library[1]}"
    builders = (each for each in build_files.all_of(project) if folder.startswith(each.path.rpartition("/")[0] + "/"))
    is_library = not is_program and any(_MAKES_LIBRARY.search(each.raw) for each in builders)
    return "a user of this library" if is_library else None


@remembered
def _code_files(project: Project) -> list[Source]:
    return [project.read(path) for path in project.tree.listing.files if kinds.is_code(path)]


@remembered
def _readings(project: Project, source: Source) -> list[tuple[Source, int]]:
    """Where the error is read with nothing before it in the function to clear an older one."""
    found: list[tuple[Source, int]] = []
    cleared = set()
    for _, call in failures.calls(source, _READER) if b"LastError" in source.raw else ():
        macro = source.macro_at(call.start)
        owner = macro or source.scopes.function(call.start)
        if _is_discarded(source, call.start):
            cleared |= {owner} if not _is_conditional(source, call) else set()
        elif owner not in cleared and not _clears_only(source, call):
            places = uses(project, source, macro.name) if macro else [(source, call.start)]
            found += [(user, at) for user, at in places if user.code_at(at) and any(builds_reaching(project, user, at))]
    return found


def _is_conditional(source: Source, call: Span) -> bool:
    scopes = source.scopes_at(call.start)
    heads = [scope.head for scope in scopes.around(call.start) if scope.kind == "block"]
    return not lexing.words(b" ".join([*heads, scopes.lead(call.start)])).isdisjoint([b"if", b"else", b"case"])


def _clears_only(source: Source, call: Span) -> bool:
    """`e = hipGetLastError();` with no further look at `e`."""
    stored = re.search(rb"(\w+)\s*=\s*\Z", source.scopes_at(call.start).lead(call.start))
    return bool(stored and stored[1] not in lexing.words(source.masked[slice(*_rest(source, call))]))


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
