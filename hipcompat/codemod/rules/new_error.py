from collections.abc import Iterator

from hipcompat.codemod.analysis import regions, rows
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Advice, Candidate, Evidence, NoFix, Rule
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.hip import changes
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_INNARDS = (b"HIP_vector_base", b"Native_vec_")
# The first part leaves out what has a rule, selected or not. The second leaves out what merely follows from that, as
# a type does that an `#if` on the wave size no longer declares: the message or a note has to name something of HIP's.
_NOT_ANOTHERS = regex(
    r"(?s)\A(?!no (?:member|type|template) named '(?:data|gcnArch|memoryType)'"
    r"|.*(?:_sync\b|__syncwarp|warp_size|warpSize)"
    r"|.*(?:namespace 'std'|global namespace|'std::|'operator int'|undeclared (?:identifier|function)"
    r"|constant|variable length))"
    r".*\b(?:hip(?:rtc)?[A-Z]|HIP_|Native_vec_|(?:u?(?:char|short|int|long|longlong)|float|double)[1-4]\b)"
)


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    """It reads every comparison that other rules ask for, and asks for one where a function's types changed."""
    offsets = [at for word in _INNARDS for at in source.find(word) if source.code_at(at)]
    for row, span in rows.uses(project, source, "retyped"):
        is_call = source.masked[span.end : span.end + 20].lstrip().startswith(b"(")
        offsets += [] if is_call and row.fields.get("calls_build") else [span.start]
    return regions.around(source, offsets, frozenset([Fact.BREAKS]))


def advise(_: Project, site: Candidate, evidence: Evidence) -> Advice | None:
    if site.extent != "site" or not evidence.errors:
        return None
    line = site.source.masked[slice(*site.source.line_span(site.offset))]
    notes = (f"`{row.name}`: {row.note}" for row in changes.of_kind("retyped") if row.word in line)
    message = evidence.errors[0].partition("\n")[0]
    return Advice(f"this compiles on HIP 6 and not on 7: {message}", NoFix(next(notes, "port it by hand")))


RULE = Rule(
    name="new-error",
    since=Version(7),
    summary="any other error that only HIP 7 has",
    why="""
    Code is parsed as HIP 6 and as HIP 7 where it uses a function whose types changed or the inside of a vector, and
    wherever another rule compares the two. An error that only 7 has and no rule explains is reported with clang's
    message.
    """,
    before="void ask(hipCtx_t context, int* version) { (void)hipCtxGetApiVersion(context, version); }",
    after="#if HIP_VERSION_MAJOR < 7\n"
    "void ask(hipCtx_t context, int* version) { (void)hipCtxGetApiVersion(context, version); }\n#endif",
    scan=scan,
    advise=advise,
    explains=_NOT_ANOTHERS,
    claims=_NOT_ANOTHERS,
    is_last_resort=True,
)
