"""Whether a function is the host's alone, going by its head and the macros there."""

import re

from hipcompat.codemod.project.declarations import with_aliases
from hipcompat.codemod.project.project import Project, definitions
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.patterns import regex

FOR_DEVICE = regex(rb"__global__|__device__|constexpr|\(\(\s*(?:global|device)\b")
_MACRO = regex(rb"\b[A-Z_][A-Z_\d]{3,}\b(?![\s`]*(?:@\s*)?\Z)")


def is_device_head(head: bytes) -> bool:
    return b"__device__" in head and b"__host__" not in head


def is_in_device_function(source: Source, offset: int) -> bool:
    """False when in doubt, as where an `#if` chooses among heads."""
    function = None if source.directive_at(offset) else source.scopes.function(offset)
    if not function or source.splits(Span(function.head_start, function.start)):
        return False
    return b"__global__" in function.head or (
        is_device_head(function.head) and not _MACRO.search(outline(function.head))
    )


def is_in_host_function(project: Project, source: Source, offset: int) -> bool:
    """False when in doubt, as in a lambda."""
    function = None if source.directive_at(offset) else source.scopes.function(offset)
    if not function or any(scope.is_lambda for scope in source.scopes.around(offset)):
        return False
    # A macro in the head may stand for `__device__`, unless its definition or a launch shows otherwise.
    head = outline(function.head)
    is_unknown = any(not definitions(project, source, name) for name in _MACRO.findall(head))
    launches = re.search(rb"<<<|LaunchKernel", source.code[Span(function.start, function.end)])
    words = lexing.words(head).union(*(with_aliases(project, source, name) for name in _MACRO.findall(head)))
    bodies = b" ".join(home.body(macro) for word in words for home, macro in definitions(project, source, word))
    return not FOR_DEVICE.search(head + b" " + bodies) and (not is_unknown or bool(launches))
