"""Whether code runs on the device or on the host, going by its function's qualifiers."""

import re
from typing import Literal

from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.project.reach import body_of
from hipcompat.codemod.rules.guards import assuming, is_skipped
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.conditions import Node
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import Scope, outline
from hipcompat.patterns import regex

Side = Literal["device", "host", "either"]

_QUALIFIERS = frozenset(b"__device__ __global__ __host__ constexpr".split())
_INLINE = frozenset(b"inline static __inline __inline__ __forceinline__".split())
_AS_ATTRIBUTE = regex(rb"__attribute__\s*\(\([\w\s,]*?\b(device|global|host)\b(?:\s*,\s*(device|host)\b)?")
_MAY_QUALIFY = regex(
    rb"(?=[A-Z0-9_]+$)\w*(?:DEV|KERNEL|GLOBAL|INLINE|FUNC|LAMBDA|GPU|CUDA|HD)\w*|__\w*(?:device|global)\w*"
)
_ONLY_ON_THE_DEVICE = regex(rb"__shared__|__syncthreads|threadIdx\.|hipThreadIdx_")
_LAMBDA = regex(rb"(?:\]|(?=\b\w*LAMBDA))(?P<signature>[^][]*)\Z")
_DEVICE_PASS = b"__HIP_DEVICE_COMPILE__"
_DEEPEST = 6


def function_at(project: Project, source: Source, offset: int) -> Scope | None:
    """The outermost function whose body holds `offset`. In a macro, `if (x) {` looks like one and is not."""
    function = source.scopes_at(offset).function(offset)
    if function and source.macro_at(offset) and side_by_head(project, source, function.head) == "host":
        return None
    return function


def side_of(project: Project, source: Source, offset: int) -> Side | None:
    """None outside any function's body."""
    function = function_at(project, source, offset)
    if not function:
        return None
    if is_device_pass_only(source, offset):
        return "device"
    inner = [scope for scope in source.scopes_at(offset).around(offset) if scope.start >= function.start]
    side: Side = next((given for scope in reversed(inner) if (given := _side_given_by(project, source, scope))), "host")
    return "host" if side == "either" and is_skipped(source, offset, assuming({_DEVICE_PASS: 1})) else side


@remembered
def _side_given_by(project: Project, source: Source, scope: Scope) -> Side | None:
    """None for a block, or a plain lambda, which runs wherever the code around it does."""
    if scope.kind == "function":
        side = side_by_head(project, source, scope.head)
        # Its qualifier may come from a macro that is not in sight, or from a pragma.
        is_misread = side == "host" and _ONLY_ON_THE_DEVICE.search(scope.code.text, scope.start, scope.end)
        return "either" if is_misread and not _holds_device_lambda(scope) else side
    found = _LAMBDA.search(scope.head) if scope.kind == "block" else None
    if not found:
        return None
    if qualifiers(project, source, found["signature"]) - {b"constexpr"}:
        return side_by_head(project, source, found["signature"])
    return "device" if _is_launched(scope) else None


def _holds_device_lambda(function: Scope) -> bool:
    return bool(re.search(rb"\]\s*(?:__|\()|LAMBDA", function.code[Span(function.start, function.end)]))


def _is_launched(body: Scope) -> bool:
    """A lambda with no qualifier runs on the device when a kernel is given it."""
    launch = rb"(?:>>>|hipLaunchKernelGGL)\s*\("
    named = re.match(rb"\s*(?:const\s+)?auto\s+(\w+)\s*=", body.head)
    if not named or not body.parent:
        return bool(re.search(launch, body.head))
    return bool(re.search(launch + rb"[^;]*\b%s\b(?!\s*\()" % named[1], body.code[Span(body.end, body.parent.end)]))


def side_by_head(project: Project, source: Source, head: bytes) -> Side:
    found = qualifiers(project, source, head)
    if b"__global__" in found or (b"__device__" in found and b"__host__" not in found):
        return "device"
    return "either" if found & {b"__device__", b"constexpr", b"?"} else "host"


def is_always_emitted(project: Project, source: Source, function: Scope) -> bool:
    """Whether the compiler generates its code even if nothing calls it."""
    around = source.scopes.around(function.head_start)
    is_local = any(scope.kind == "class" or scope.head.split()[-1:] == [b"namespace"] for scope in around)
    return not (is_local or function.is_generic or _specifiers(project, source, function.head) & _INLINE)


def qualifiers(project: Project, source: Source, head: bytes) -> set[bytes]:
    """Those of a signature, macros expanded. `?` stands for a likely macro whose definition was not found."""
    return _specifiers(project, source, head) - _INLINE


@remembered
def _specifiers(project: Project, source: Source, head: bytes) -> set[bytes]:
    return _spelled_as_attributes(head).union(
        *(_expanded(project, source, word, 0) for word in re.findall(rb"\w+", outline(head)))
    )


def _spelled_as_attributes(text: bytes) -> set[bytes]:
    return {b"__%s__" % name for names in _AS_ATTRIBUTE.findall(text) for name in names if name}


@remembered
def _expanded(project: Project, source: Source, word: bytes, depth: int) -> set[bytes]:
    if word in _QUALIFIERS or word in _INLINE:
        return {word}
    found = definitions(project, source, word) if depth < _DEEPEST else []
    if not found:
        return _expanded_by_includers(project, source, word, depth) if _MAY_QUALIFY.fullmatch(word) else set()
    expansion: set[bytes] = set()
    for home, macro in found:
        body = body_of(home, macro)
        expansion |= _spelled_as_attributes(body)
        # What a macro declares in full is not part of the signature that follows it.
        for name in set(re.findall(rb"\w+", re.split(rb"[;}]", body)[-1])) - {word, *(macro.parameters or ())}:
            expansion |= _expanded(project, source, name, depth + 1)
    return expansion - {b"?"} if expansion & {b"__device__", b"__global__"} else expansion


def _expanded_by_includers(project: Project, source: Source, word: bytes, depth: int) -> set[bytes]:
    """A header may lean on what its includers have defined."""
    includers = map(project.read, sorted(project.graph.includers(source.path))) if depth < _DEEPEST else ()
    knowing = next((includer for includer in includers if definitions(project, includer, word)), None)
    return _expanded(project, knowing, word, depth + 1) if knowing else {b"?"}


def is_device_pass_only(source: Source, offset: int) -> bool:
    """Whether an `#if` keeps the host pass out."""
    return is_skipped(source, offset, _in_host_pass)


def _in_host_pass(leaf: Node) -> int | None:
    is_target = leaf.name in (_DEVICE_PASS, b"__CUDA_ARCH__") or leaf.name.lower().startswith(b"__gfx")
    return 0 if is_target else None
