"""Whether code runs on the device or on the host, going by its function's qualifiers."""

import re
from typing import Literal

from hipcompat.project.project import Project, definitions, remembered
from hipcompat.project.reach import body_of
from hipcompat.text.conditions import Node, evaluate, parse_condition
from hipcompat.text.scopes import outline
from hipcompat.text.source import Source

Side = Literal["device", "host", "either"]

_QUALIFIERS = frozenset(b"__device__ __global__ __host__ constexpr".split())
_MACRO_LIKE = re.compile(rb"_*[A-Z][A-Z0-9]*_[A-Z0-9_]*|DEVICE|KERNEL|GLOBAL|HD|__\w*(?:device|global)\w*")


def side_of(project: Project, source: Source, offset: int) -> Side | None:
    """None outside any function's body."""
    scopes = source.scopes_at(offset)
    function = scopes.function(offset)
    if not function:
        return None
    if is_device_pass_only(source, offset):
        return "device"
    lambdas = [
        scope.head.rpartition(b"]")[2]
        for scope in scopes.around(offset)
        if scope.kind == "block" and b"]" in scope.head
    ]
    sides = [side_by_head(project, source, head) for head in (function.head, *lambdas)]
    return next((side for side in reversed(sides) if side != "host"), "host")


def side_by_head(project: Project, source: Source, head: bytes) -> Side:
    found = qualifiers(project, source, head)
    if b"?" in found and b"__global__" not in found:
        return "either"
    if b"__global__" in found or (b"__device__" in found and b"__host__" not in found):
        return "device"
    return "either" if found & {b"__device__", b"constexpr"} else "host"


def qualifiers(project: Project, source: Source, head: bytes) -> set[bytes]:
    """Those of a signature, macros expanded. `?` stands for a macro whose definition was not found."""
    return set().union(*(_expanded(project, source, word, 0) for word in re.findall(rb"\w+", outline(head))))


@remembered
def _expanded(project: Project, source: Source, word: bytes, depth: int) -> set[bytes]:
    if word in _QUALIFIERS:
        return {word}
    found = definitions(project, source, word) if depth < 4 else []
    if not found:
        return {b"?"} if _MACRO_LIKE.fullmatch(word) else set()
    inner = {
        name
        for home, macro in found
        for name in re.findall(rb"\w+", body_of(home, macro))
        if name not in (word, *(macro.parameters or ()))
    }
    expansion = set().union(*(_expanded(project, source, name, depth + 1) for name in inner))
    return expansion - {b"?"} if expansion & {b"__device__", b"__global__"} else expansion


def is_device_pass_only(source: Source, offset: int) -> bool:
    """Whether an `#if` keeps the host pass out."""

    def in_host_pass(leaf: Node) -> int | None:
        return (
            0
            if leaf.name in (b"__HIP_DEVICE_COMPILE__", b"__CUDA_ARCH__") or leaf.name.lower().startswith(b"__gfx")
            else None
        )

    def value(condition: bytes) -> int | None:
        return evaluate(parse_condition(condition), in_host_pass)

    return any(
        value(branch.directive.condition) == 0 or any(value(other.directive.condition) for other in branch.earlier)
        for branch in source.branches.choices(offset)
    )
