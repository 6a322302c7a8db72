"""Whether some build on a given HIP version can reach a branch."""

from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.conditions import Node, evaluate, parse_condition
from hipcompat.codemod.source.directives import Branch, Macro
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex
from hipcompat.settings import Version

# One on each side of every version that code is likely to test for.
VERSIONS = [Version(major, minor) for major in (5, 6, 7) for minor in range(8)] + [Version(7, 99), Version(99, 99)]

# What projects call the macro that their HIP build defines.
HIP_SWITCH = regex(rb"(?:[A-Z0-9]+_)*(?:USE|WITH|ENABLE)_(?:HIP|ROCM)")
_ALWAYS = frozenset([b"__cplusplus", b"__HIP_PLATFORM_AMD__"])
_NEVER = frozenset(
    b"__HIP_PLATFORM_NVIDIA__ __HIP_PLATFORM_NVCC__ __NVCC__ __CUDACC__ __CUDACC_RTC__ __CUDA_ARCH__ __NVPTX__"
    b" __CUDACC_VER_MAJOR__ __OPENCL_VERSION__ __OPENCL_C_VERSION__ __METAL_VERSION__ __HCC__ __HIP_CPU_RT__".split()
)


def version_macros(version: Version) -> dict[bytes, int]:
    major, minor = version
    return {
        b"HIP_VERSION_MAJOR": major,
        b"HIP_VERSION_MINOR": minor,
        b"HIP_VERSION": major * 10_000_000 + minor * 100_000 + 25_000,
        b"ROCM_VERSION_MAJOR": major,
        b"ROCM_VERSION_MINOR": minor,
        b"ROCM_VERSION": major * 10_000 + minor * 100,
        b"TORCH_HIP_VERSION": major * 100 + minor,
    }


_VERSION_MACROS = frozenset(version_macros(Version(0)))


def versions_reaching(project: Project, source: Source, offset: int) -> list[Version]:
    """Those of `VERSIONS` on which some build for AMD compiles the code at `offset`."""
    choices = source.branches.choices(offset)
    return _reaching(project, source, choices[-1]) if choices else VERSIONS


@remembered
def _reaching(project: Project, source: Source, branch: Branch) -> list[Version]:
    outer = versions_reaching(project, source, branch.directive.start)
    if not any(_tests_version(project, source, other.directive.condition) for other in [*branch.earlier, branch]):
        return outer if _is_taken(project, source, branch, VERSIONS[0]) != 0 else []
    return [version for version in outer if _is_taken(project, source, branch, version) != 0]


def _is_taken(project: Project, source: Source, branch: Branch, version: Version, depth: int = 0) -> int | None:
    """1 or 0 if the version and the platform settle it, given that the chain is reached."""
    earlier = [
        value_of(project, source, parse_condition(other.directive.condition), version, depth)
        for other in branch.earlier
    ]
    own = value_of(project, source, parse_condition(branch.directive.condition), version, depth)
    return 0 if own == 0 or any(earlier) else None if own is None or None in earlier else 1


def value_of(
    project: Project,
    source: Source,
    node: Node,
    version: Version,
    depth: int = 0,
    bound: dict[bytes, int | None] | None = None,
) -> int | None:
    """A condition's value, or None where builds on this version differ. `bound` holds a macro's arguments."""
    known = version_macros(version)

    def lookup(leaf: Node) -> int | None:
        if bound and leaf.name in bound:
            return bound[leaf.name]
        if leaf.name in _NEVER:
            return 0
        if HIP_SWITCH.fullmatch(leaf.name):
            return 1
        if leaf.name in _ALWAYS:
            return 1 if leaf.kind == "defined" else None
        if leaf.name in known and (leaf.name.startswith(b"HIP_") or not _follows_version(project, source, leaf.name)):
            return 1 if leaf.kind == "defined" else known[leaf.name]
        if depth > 8 or not _follows_version(project, source, leaf.name, leaf.kind == "opaque"):
            return None
        possible = []
        for home, macro in definitions(project, source, leaf.name):
            taken = [
                _is_taken(project, home, branch, version, depth + 1)
                for branch in home.branches.choices(macro.name_offset)
            ]
            if 0 not in taken:
                possible.append((home, macro, None not in taken))
        if not possible:
            return 0
        home, macro, certain = possible[0]
        if leaf.kind == "defined":
            return 1 if any(certain for _, _, certain in possible) else None
        if len(possible) > 1 or not certain:
            return None
        arguments = dict(
            zip(macro.parameters or (), (evaluate(operand, lookup) for operand in leaf.operands), strict=False)
        )
        return value_of(project, source, parse_condition(body_of(home, macro)), version, depth + 1, arguments)

    return evaluate(node, lookup)


def body_of(source: Source, macro: Macro) -> bytes:
    return source.masked[macro.body.start : macro.body.end].strip()


def _tests_version(project: Project, source: Source, text: bytes, depth: int = 0) -> bool:
    names = lexing.words(text)
    return not names.isdisjoint(_VERSION_MACROS) or any(
        _follows_version(project, source, name, False, depth) for name in names
    )


def _follows_version(project: Project, source: Source, name: bytes, is_call: bool = False, depth: int = 0) -> bool:
    """Whether the project derives this macro from HIP's version. Any other one a build might set as it likes."""
    found = definitions(project, source, name) if depth < 3 and not name[:1].isdigit() else []
    if is_call and found:
        return True
    for home, macro in found:
        tests = [other for branch in home.branches.choices(macro.name_offset) for other in [*branch.earlier, branch]]
        texts = [body_of(home, macro), *(other.directive.condition for other in tests)]
        if any(_tests_version(project, home, text, depth + 1) for text in texts):
            return True
    return False
