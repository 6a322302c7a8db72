"""What the `#if` lines around a place say about it."""

from collections.abc import Mapping

from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.source.conditions import Lookup, Node, evaluate, parse_condition
from hipcompat.codemod.source.directives import Branch, Directive
from hipcompat.codemod.source.file import Source
from hipcompat.settings import Version


def assuming(values: Mapping[bytes, int]) -> Lookup:
    """Knows these macros alone. 0 stands for one that is not defined."""
    return lambda leaf: values.get(leaf.name)


def is_skipped(source: Source, offset: int, lookup: Lookup) -> bool:
    """Whether the preprocessor surely drops `offset`, given what `lookup` knows."""

    def value(branch: Branch) -> int | None:
        return evaluate(parse_condition(branch.directive.condition), lookup)

    return any(value(branch) == 0 or any(map(value, branch.earlier)) for branch in source.branches.choices(offset))


def is_for_nvidia(source: Source, offset: int) -> bool:
    """Going by the names of the project's own switches, as in `#if ACME_PLATFORM_NVCC`."""
    has_alternative = any(len(branch.chain) > 1 for branch in source.branches.choices(offset)[-1:])

    def on_amd(leaf: Node) -> int | None:
        platforms = set() if leaf.name.startswith(b"_") else set(leaf.name.split(b"_")[-2:])
        if platforms & {b"NVCC", b"NVIDIA"} or (b"CUDA" in platforms and has_alternative):
            return 0
        return 1 if platforms in ({b"PLATFORM", b"HCC"}, {b"PLATFORM", b"AMD"}) else None

    return is_skipped(source, offset, on_amd)


def is_compiled_from(project: Project, source: Source, offset: int, version: Version) -> bool:
    """Whether some build for AMD, on that HIP or a later one, compiles `offset`."""
    versions = versions_reaching(project, source, offset)
    return bool(versions) and versions[-1] >= version


def opened_by(source: Source, directive: Directive | None) -> Branch | None:
    """The branch under an `#if`, `#elif` or `#else`. None for any other directive."""
    around = source.branches.around(directive.end) if directive else []
    return around[-1] if around and around[-1].directive is directive else None
