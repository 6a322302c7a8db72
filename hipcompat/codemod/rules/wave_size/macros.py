"""`__AMDGCN_WAVEFRONT_SIZE` and its twin, which the compiler of ROCm 7.2 no longer defines."""

import re

from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.project.reach import Macros, is_compiled_from
from hipcompat.codemod.project.targets import ANY_AMD
from hipcompat.codemod.source.conditions import assuming, evaluate, parse_condition
from hipcompat.codemod.source.directives import Branch, read_macro
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

NAMES = (b"__AMDGCN_WAVEFRONT_SIZE", b"__AMDGCN_WAVEFRONT_SIZE__")
NAME = regex(rb"__AMDGCN_WAVEFRONT_SIZE(?:__)?\b")
_GONE = Version(7, 2)
_ASKS_IF_DEFINED = regex(rb"defined[\s(]*" + NAME.pattern)
_ASKS_THE_TARGET = regex(rb"if.*__(?:GFX|gfx)|__builtin_amdgcn_wavefrontsize|_WAVE_SIZE\b|\bwarpSize\b")


def change(name: bytes) -> str:
    return f"`{name.decode()}` is gone from ROCm 7.2's compiler, and reads as 0 in #if"


def matters(project: Project, source: Source, offset: int) -> bool:
    """False where the code already copes without the macro."""
    if not is_compiled_from(project, source, offset, _GONE):
        return False
    if is_fallback(source, offset):
        return True
    directive = source.directive_at(offset)
    branch, known = source.opened_by(directive), Macros(project, source, ANY_AMD, _GONE)
    if branch and evaluate(parse_condition(branch.directive.condition), known.value) is not None:
        return False
    if directive and not branch and not source.macro_at(offset) and b"unroll" not in directive.operand:
        return False
    return not any(_copes(project, source, test.chain[0], test is branch) for test in existence_tests(source, offset))


@remembered
def _copes(_: Project, source: Source, first: Branch, at_the_test: bool) -> bool:
    """Whether the chain finds the size another way. If it defines the macro, that line is the finding."""
    without_it = assuming(dict.fromkeys(NAMES, 0))
    taken = [branch for branch in first.chain if not source.is_skipped(branch.span.start, without_it)]
    text = b"".join(source.masked[branch.directive.start : branch.end] for branch in taken)
    return bool(_ASKS_THE_TARGET.search(text) or (at_the_test and re.search(rb"define\s+" + NAME.pattern, text)))


def is_fallback(source: Source, offset: int) -> bool:
    """Whether the project defines the macro itself."""
    if kinds.is_build_file(source.path):
        return True
    directive = source.directive_at(offset)
    macro = read_macro(directive) if directive else None
    return bool(macro and macro.name_offset == offset)


def existence_tests(source: Source, offset: int) -> list[Branch]:
    """The branches around `offset`, or opened on its line, whose chain asks whether the macro is defined."""
    directive = source.directive_at(offset)
    return [
        branch
        for branch in source.branches.around(directive.end if directive else offset)
        if any(_ASKS_IF_DEFINED.search(other.directive.condition) for other in [*branch.earlier, branch])
    ]
