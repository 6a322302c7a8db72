from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.rule import Advice, Evidence, Fix, Rule
from hipcompat.codemod.rules import macro_hazards, members
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex
from hipcompat.settings import Version

_RENAMED = "HIP 6 removed `hipPointerAttribute_t::memoryType`, which is `type` from 5.5"
_FIELDS = regex(rb"(?:memoryType|type|device|devicePointer|hostPointer|isManaged|allocationFlags)\b")


def advise(project: Project, source: Source, offset: int, evidence: Evidence) -> Advice:
    code = source.code_at(offset)
    if not code or (token := code.after(offset)).text != b"memoryType":
        return Advice(f"{_RENAMED}; here a macro builds the name, so rewrite that macro")
    if "other" in evidence.words:
        return Advice(f"{_RENAMED}; this code also serves another struct, so give each its own")
    if quoting := macro_hazards.quoting(project, source, token.span):
        return Advice(f"{_RENAMED}; {quoting}, so rewrite it by hand")
    enclosing = source.macro_at(offset)
    is_taken = enclosing and b"type" in (enclosing.parameters or ())  # the macro's argument would take its place
    if not is_taken and max(project.settings.min_hip, versions_reaching(project, source, offset)[0]) >= Version(5, 5):
        return Advice(_RENAMED, Fix((Edit(*token.span, b"type"),)))
    macro = f"{project.settings.prefix.macro}_MEMORY_TYPE".encode()
    return Advice(_RENAMED, Fix((Edit(*token.span, macro),), needs_support=True))


RULE = Rule(
    name="memory-type",
    since=Version(6),
    summary="`hipPointerAttribute_t::memoryType`",
    why="""
    The field is called `type` from HIP 5.5, and its old name went in 6.0. The fix is a macro for whichever name
    exists, or plain `type` with `--min-hip 5.5`. Check the code around it as well: from HIP 6
    `hipPointerGetAttributes` succeeds on unregistered host memory, where it used to fail.
    """,
    before="bool on_gpu(hipPointerAttribute_t a) { return a.memoryType == hipMemoryTypeDevice; }",
    after="bool on_gpu(hipPointerAttribute_t a) { return a.HIPCOMPAT_MEMORY_TYPE == hipMemoryTypeDevice; }",
    scan=lambda project, source: members.field_sites(project, source, b"memoryType"),
    advise=advise,
    marks=frozenset(["memoryType"]),
    acquits=lambda _, source, site: not all(map(_FIELDS.match, members.uses_of_object(source, site))),
)
