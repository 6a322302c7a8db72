from hipcompat.codemod.analysis import members, renumbered
from hipcompat.codemod.project import macro_hazards
from hipcompat.codemod.project.declarations import seeing
from hipcompat.codemod.project.project import Project, code_files, remembered
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.project.targets import CPU_CXX
from hipcompat.codemod.rule import Advice, Candidate, Evidence, Fix, NoFix, Rule
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_RENAMED = "HIP 6 removed `hipPointerAttribute_t::memoryType`, which is `type` from 5.5"
_STUBS = ("/hip_runtime.h", "/hip_runtime_api.h")
_OWN_STRUCT = regex(rb"struct\s+(?:hip|cuda)PointerAttribute\w*\s*\{|define[ \t]+hipPointerAttribute_t")
_CUDA_ALIAS = regex(rb"(?:typedef|=|define[ \t]+\w+)\s+(?:struct\s+)?(?:::)?cudaPointerAttributes\b")
_FIELDS = regex(rb"(?:memoryType|type|device|devicePointer|hostPointer|isManaged|allocationFlags)\b")


def _is_unqualified(source: Source, offset: int) -> bool:
    code = source.code_at(offset)
    return not code or code.before(offset).text not in (b".", b"->", b"::")


def _has_cuda_struct(project: Project, source: Source) -> bool:
    """Under a name that stands for HIP's in another branch."""
    homes = (home for home in seeing(project, source, b"cudaPointerAttributes") if home.has(b"hipPointerAttribute_t"))
    return any(_CUDA_ALIAS.search(home.masked) for home in homes)


@remembered
def _stubs_with_old_name(project: Project) -> list[Source]:
    naming = (file for file in code_files(project) if b"memoryType" in file.raw)
    stubs = (file for file in naming if file.path.endswith(_STUBS) or _OWN_STRUCT.search(file.raw))
    return [
        stub
        for stub in stubs
        if stub.has(b"memoryType") and not stub.has(b"type") and not project.tree.is_hip_header(stub.path)
    ]


def _fix(project: Project, candidate: Candidate, evidence: Evidence) -> Fix | NoFix:
    source, offset = candidate.source, candidate.offset
    code = source.code_at(offset)
    if not code or (token := code.after(offset)).text != b"memoryType":
        return NoFix("here a macro or a template from elsewhere uses the name, so rewrite that")
    if Fact.OTHER in evidence.facts:
        return NoFix("this code also serves another struct, so give each its own")
    is_inherited = not candidate.probe and _is_unqualified(source, offset)
    if Fact.HIDES_TYPE in evidence.facts or (
        is_inherited and any(_is_unqualified(source, other) for other in source.find(b"type"))
    ):
        return NoFix("another `type` would hide the new name here, so name the struct in front of it")
    if quoting := macro_hazards.quoting(project, source, token.span):
        return NoFix(f"{quoting}, so rewrite it by hand")
    if numeric := renumbered.old_numbers(
        project, source, renumbered.MEMORY_TYPE
    ):  # the error would become a wrong value
        return NoFix(f"its values changed too, so first replace the number on line {source.line_number(numeric[0][0])}")
    if any(stub is not source for stub in _stubs_with_old_name(project)):
        return NoFix("the project's stand-in for HIP has the old name alone, so give it `type` first")
    if versions_reaching(project, source, offset, CPU_CXX) and _has_cuda_struct(project, source):
        return NoFix("this code also serves CUDA's struct, so give each its own")
    enclosing = source.macro_at(offset)
    is_taken = enclosing and b"type" in (enclosing.parameters or ())  # the macro's argument would take its place
    if not is_taken and max(project.settings.min_hip, versions_reaching(project, source, offset)[0]) >= Version(5, 5):
        return Fix((Edit(*token.span, b"type"),))
    return Fix((Edit(*token.span, f"{project.settings.prefix.macro}_MEMORY_TYPE".encode()),), needs_support=True)


def advise(project: Project, candidate: Candidate, evidence: Evidence) -> Advice | None:
    if members.is_probed_for(project, candidate, Fact.MEMORY_TYPE):
        return None
    return Advice(_RENAMED, _fix(project, candidate, evidence))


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
    scan=lambda project, source: members.field_candidates(project, source, Fact.MEMORY_TYPE),
    advise=advise,
    marks=frozenset([Fact.MEMORY_TYPE]),
    is_suspect=lambda _, site, __: bool(site.probe) and all(map(_FIELDS.match, members.uses_of_object(site))),
)
