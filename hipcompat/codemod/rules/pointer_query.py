import re
from collections.abc import Iterator

from hipcompat.codemod.project.declarations import with_aliases
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.respelling import as_hip, name_start
from hipcompat.codemod.rule import Advice, Candidate, NoFix, Rule
from hipcompat.codemod.source import failures
from hipcompat.codemod.source.failures import Fate, Step
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_CALL = regex(rb"hipPointerGetAttributes\b")
_KIND = regex(rb"([=!]=\s*|case\s+)?\b(?:hipMemoryType(Host|Device|Managed|Unified|Array)|isManaged)\b")
_AS_ZERO = regex(rb"(?:type|Type|TYPE)\s*[=!]=\s*0\b")
_ANSWER = regex(rb"(?:\breturn\s|(?<![=!<>:])[=:])\s*(-?(?:\w+::)*\w+)\s*;")
_OTHERWISE = regex(rb"\belse\b(?!\s*if)|\bdefault\b|\?")
# Even if it is passed on as an error, to single it out is to tell the caller that the pointer is unknown.
_OWN_RETURN = regex(rb"\bif\s*\(\s*\w+\s*==\s*hipErrorInvalidValue\s*\)[\s{]*return\b")
_NO_TYPE = rb"\s*(?:\(\w+\)\s*)?-1\b"
_SETS_NO_TYPE = regex(rb"(?:\.|->)(?:type|memoryType|\w+_MEMORY_TYPE)\s*=" + _NO_TYPE)
_ASKS_FOR_NO_TYPE = regex(rb"(?:type|Type|TYPE)\s*(?:[=!]=%s|[<>])|case%s" % (_NO_TYPE, _NO_TYPE))
_NO = regex(rb"\s*return\s+(?:false|0)\s*;")
_ADVICE = Advice(
    "from HIP 6 `hipPointerGetAttributes` succeeds on unregistered memory",
    NoFix("this takes failure to mean host memory; from 6.0 test for `hipMemoryTypeUnregistered` as well"),
)


def scan(project: Project, original: Source) -> Iterator[Candidate]:
    source = as_hip(project, original) if b"PointerGetAttributes" in original.raw else original
    for _, call in failures.calls(source, _CALL) if b"hipPointerGetAttributes" in source.raw else ():
        rest = source.masked[slice(*failures.rest_of_body(source, call))]
        is_ported = b"hipMemoryTypeUnregistered" in rest or b"hipMemoryTypeUnregistered" in with_aliases(
            project, original, b" ".join(re.findall(rb"(?i)\w*unreg\w*", rest))
        )
        if not is_ported and not _AS_ZERO.search(rest):
            fates = failures.tolerated(source, call)
            if any(_differs(source, fate, rest) for fate in fates) or (not fates and _OWN_RETURN.search(rest)):
                yield Candidate(original, name_start(original, call.start), advice=_ADVICE)


def _differs(source: Source, fate: Fate, rest: bytes) -> bool:
    """False where unregistered memory gets a failure's answer, as in `ok && a.type == hipMemoryTypeDevice`."""
    if fate.error not in (b"hipErrorInvalidValue", failures.ANY_ERROR) or _only_complains(source, fate.steps):
        return False
    if _SETS_NO_TYPE.search(rest) and not _ASKS_FOR_NO_TYPE.search(source.masked):
        return False  # the failure becomes a type that no test names, as the new one is
    kinds = _KIND.findall(rest)
    if not kinds:
        return True
    if (is_same := _ends_alike(source, fate, rest)) is not None:
        return not is_same
    if all(kind != b"Host" for _, kind in kinds):
        return False
    says_no = fate.returned is not None and (_NO.fullmatch(fate.returned) or b"&&" in fate.returned)
    answers = re.findall(rb"return\b[^;?!]*;", rest)
    asked = sum(len(_KIND.findall(each)) for each in answers) + len(_KIND.findall(rest.partition(b";")[0]))
    return not (says_no and all(test.startswith(b"==") for test, _ in kinds) and asked >= len(kinds))


def _ends_alike(source: Source, fate: Fate, rest: bytes) -> bool | None:
    """Whether a type that no test names gets the answer that a failure gets. None if that is true or false."""
    handling = [source.masked[slice(*step.span)] for step in fate.steps if step.place == "test"]
    answers = [found[1] for text in handling if (found := _ANSWER.search(text))]
    has_default = any(test.startswith(b"!=") for test, _ in _KIND.findall(rest)) or _OTHERWISE.search(rest)
    if not answers:
        is_idle = all(b"hipGetLastError" in text for text in handling) and fate.returned is None
        return True if is_idle and not has_default else None
    if answers[-1] in (b"true", b"false", b"0"):
        return None
    on_success = rest
    for text in handling:
        on_success = on_success.replace(text, b"", 1)
    last = _ANSWER.findall(on_success)[-1:]
    return last == answers[-1:] and bool(has_default or fate.returned)


def _only_complains(source: Source, steps: list[Step]) -> bool:
    """A message that speaks of an error, and not of the host, shows that none was expected."""
    spans = (step.span for step in steps if step.place == "test")
    texts = (source.text[start:end] for start, end in spans if failures.PRINTS.search(source.masked, start, end))
    return any(re.search(rb"(?i)error|fail", text) and not re.search(rb"(?i)host|cpu", text) for text in texts)


RULE = Rule(
    name="pointer-query",
    since=Version(6),
    summary="a failure of `hipPointerGetAttributes` that is taken to mean host memory",
    why="""
    From HIP 6 the call succeeds on memory that HIP does not know, and gives the type `hipMemoryTypeUnregistered`.
    Code that waits for the failure then treats ordinary host memory as the GPU's. Code that tests for the new type,
    or asks whether the type is the device's, is left alone.
    """,
    before="bool is_host(void* p, hipPointerAttribute_t a) { return hipPointerGetAttributes(&a, p) != hipSuccess; }",
    after="bool is_host(void* p, hipPointerAttribute_t a) {\n"
    "    return hipPointerGetAttributes(&a, p) != hipSuccess || a.type == hipMemoryTypeUnregistered;\n}",
    scan=scan,
    needs_older_hip=True,
)
