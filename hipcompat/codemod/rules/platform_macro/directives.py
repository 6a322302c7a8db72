"""The old names in `#if`, `#define` and `#undef`."""

import re
from collections.abc import Iterator

from hipcompat.codemod.project.compilers import BY_HIP_COMPILER, has_hip_compiler_alone
from hipcompat.codemod.project.project import Project, definitions
from hipcompat.codemod.project.reach import versions_reaching
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.conditions import Node, assuming, evaluate, parse_condition
from hipcompat.codemod.source.directives import Branch, Directive
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import Version, hip_macros, rocm_macros

_FROM_HIP_6 = [hip_macros(each) | rocm_macros(each) for each in (Version(6), Version(6, 4), Version(7), Version(99))]
_NO_PLATFORM = b"!defined(__HIP_PLATFORM_AMD__) && !defined(__HIP_PLATFORM_NVIDIA__)"
DEFINING = (b"define", b"cmakedefine", b"cmakedefine01")


def stale(project: Project, source: Source, old: bytes, new: bytes) -> Iterator[int]:
    return (offset for offset in source.find(old) if _is_stale(project, source, offset, old, new))


def _is_stale(project: Project, source: Source, offset: int, old: bytes, new: bytes) -> bool:
    """False where the old name only serves old HIP, or comes along with the new one."""
    if _is_for_old_hip(project, source, offset, new):
        return False
    directive = source.directive_at(offset)
    if not directive or source.macro_at(offset):
        return not directive or new not in directive.operand
    if branch := source.opened_by(directive):
        is_covered = _has_both(source, branch, old, new) or _has_other_macro(project, source, branch, old, new)
        return not is_covered and not _is_kept_alive(project, source, old, new)
    if directive.name not in (*DEFINING, b"undef"):
        return False  # prose, as in an #error
    # `#define OLD` under `#ifdef NEW` keeps the old name alive, for a library that still tests it.
    twins = {
        each.name == b"undef"
        for each in source.directives
        if each.operand.split()[:1] == [new] and not source.opened_by(each)
    }
    return not _is_under_test_of(source, offset, new) and (directive.name == b"undef") not in twins


def _is_for_old_hip(project: Project, source: Source, offset: int, new: bytes) -> bool:
    """`versions_reaching` has no answer for the NVIDIA platform, which counts here."""
    on_amd = versions_reaching(project, source, offset)
    is_moot = not on_amd and b"AMD" in new and source.opened_by(source.directive_at(offset))
    if is_moot or (on_amd and on_amd[-1] < Version(6)):
        return True
    return all(source.is_skipped(offset, assuming(macros | {new: 1})) for macros in _FROM_HIP_6)


def _has_both(source: Source, branch: Branch, old: bytes, new: bytes) -> bool:
    condition = parse_condition(branch.directive.condition)
    version_decides = all(evaluate(condition, assuming(macros)) is not None for macros in _FROM_HIP_6)
    # The test that guards a definition is about that very name.
    defines = any(branch.span.holds(macro.name_offset) for name in (old, new) for macro in source.macros.get(name, ()))
    is_guard = defines and (
        new in source.macros or source.is_skipped(branch.span.start, assuming({old: 1})) or branch.guards
    )
    return bool(
        version_decides
        or is_guard
        or (new in branch.directive.operand and not _needs_old(condition, old, new))
        or any(_decides(other, old, new) and not _is_fallback(other, branch, old) for other in branch.chain)
        or _has_twin(source, branch, old, new)
    )


def _is_fallback(later: Branch, branch: Branch, old: bytes) -> bool:
    """Whether `branch` asks for more than the old name, and `later` is for where that does not hold."""
    condition = branch.directive.condition
    asks_for_more = evaluate(parse_condition(condition), assuming({old: 1})) is None and b"||" not in condition
    more = lexing.words(condition) - {old, b"defined"}
    return branch in later.earlier and asks_for_more and more.isdisjoint(lexing.words(later.directive.condition))


def _has_twin(source: Source, branch: Branch, old: bytes, new: bytes) -> bool:
    """Whether another `#if` does the same for the new name, and all that it does is to define and include."""

    def words(each: Branch) -> list[bytes]:
        return source.text[each.directive.start : each.end].replace(old, new).split()

    others = (each for each in source.branches.all if each.parent is branch.parent and new in each.directive.operand)
    is_plain = len(branch.chain) == 1 and source.code.after(branch.span.start).start >= branch.end
    return is_plain and any(each is not branch and words(each) == words(branch) for each in others)


def _has_other_macro(project: Project, source: Source, branch: Branch, old: bytes, new: bytes) -> bool:
    """Whether another macro settles the test: one that the new name leads to, or the only compiler's `__HIPCC__`."""
    own = {
        name: 1
        for name in lexing.words(branch.directive.operand)
        for home, macro in definitions(project, source, name)
        if (home is not source or macro.name_offset < branch.directive.start) and home.body(macro) in (b"", b"1")
        if (tests := home.branches.choices(macro.name_offset))
        and all(not each.earlier and _value_with_new(each, old, new) for each in tests)
    }
    if b"__HIP" in branch.directive.operand.replace(old, b"") and has_hip_compiler_alone(project, source):
        own |= BY_HIP_COMPILER
    values = {evaluate(parse_condition(branch.directive.condition), assuming(own | {old: value})) for value in (0, 1)}
    return bool(own) and values in ({0}, {1})


def _needs_old(condition: Node, old: bytes, new: bytes) -> bool:
    """As `OLD || (NEW && OPTION)` does."""
    with_both = evaluate(condition, assuming({old: 1, new: 1}))
    values = (evaluate(condition, assuming(macros | {old: 0, new: 1})) for macros in _FROM_HIP_6)
    return with_both is not None and all(value is None for value in values)


def _decides(branch: Branch, old: bytes, new: bytes) -> bool:
    """Whether the new name alone settles its condition."""
    return new in branch.directive.operand and _value_with_new(branch, old, new) is not None


def _value_with_new(branch: Branch, old: bytes, new: bytes) -> int | None:
    return evaluate(parse_condition(branch.directive.condition), assuming({old: 0, new: 1}))


def _is_kept_alive(project: Project, source: Source, old: bytes, new: bytes) -> bool:
    return any(
        _is_under_test_of(home, macro.name_offset, new)
        for home, macro in definitions(project, source, old)
        if home is not source or macro.name_offset < source.masked.rfind(old)
    )


def _is_under_test_of(source: Source, offset: int, name: bytes) -> bool:
    return any(name in branch.directive.operand for branch in source.branches.choices(offset))


def in_test(source: Source, directive: Directive, offset: int, old: bytes, new: bytes) -> Edit:
    """Tests for either name."""
    if directive.name.endswith(b"def"):
        keyword = directive.start + source.masked[directive.start : offset].index(directive.name)
        test = b"!defined(%s) && !defined(%s)" if directive.name.endswith(b"ndef") else b"defined(%s) || defined(%s)"
        return Edit(
            keyword, offset + len(old), (b"elif " if directive.name.startswith(b"el") else b"if ") + test % (old, new)
        )
    tests = re.compile(rb"defined\s*(?:\(\s*%(old)s\s*\)|%(old)s\b)|%(old)s" % {b"old": old})
    test_at = next(
        each for each in tests.finditer(source.masked, directive.start, directive.end) if each.end() > offset
    )
    either = (
        source.raw[test_at.start() : test_at.end()]
        + b" || "
        + (test_at[0].replace(old, new) if test_at[0] != old else b"defined(%s)" % new)
    )
    before = source.masked[directive.end - len(directive.operand) : test_at.start()].strip()
    after = source.masked[test_at.end() : directive.end].strip()
    binds_loosely = (not before or before.endswith((b"(", b"||"))) and (not after or after.startswith((b")", b"||")))
    return Edit(*test_at.span(), either if binds_loosely else b"(%s)" % either)


def after_definition(source: Source, directive: Directive, offset: int, old: bytes, new: bytes) -> tuple[Edit, Edit]:
    """Defines the new name too, unless the build has chosen a platform. A trailing comment stays on a definition."""
    line_end = source.line_end_near(offset)
    end = directive.end - len(directive.operand) + len(directive.operand.rstrip())
    if directive.name == b"define":
        lines = [b"", b"#if " + _NO_PLATFORM, b"#define " + new + source.raw[offset + len(old) : end]]
    else:
        test = old if directive.name.endswith(b"01") else b"defined(%s)" % old
        lines = [b"", b"#if %s && %s" % (test, _NO_PLATFORM), b"#define " + new]
    last = directive.end - source.raw.endswith(b"\r", 0, directive.end)
    return Edit(end, end, line_end.join(lines)), Edit(last, last, line_end + b"#endif", (1, 0))
