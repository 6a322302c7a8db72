"""What the checks leave out of a header: functions that none calls, and lines that no configuration selects."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise

from hipcompat.verification.discover import Header
from hipcompat.verification.lowering.nodes import Location
from hipcompat.verification.lowering.unit import Declaration, Unit
from hipcompat.verification.report import Failure, NotRun, Result

_CONDITIONAL = re.compile(r"\s*#\s*(ifdef|ifndef|if|elif|else|endif)\b\s*(.*?)\s*(?://.*)?$")
_TARGET = re.compile(
    r"__(gfx|GFX|CUDA_ARCH|HIP_DEVICE_COMPILE|AMDGCN|F16C|FAST_MATH|HIPCC_RTC)|_FP16_(AMD|NVIDIA|F16C)"
)


def _declared(units: Sequence[Unit]) -> list[Declaration]:
    return sorted({each for unit in units for each in unit.declared}, key=lambda each: (each.location, each.name))


def _used(units: Sequence[Unit]) -> set[Location]:
    """What the checks name themselves."""
    return {location for unit in units for uses in unit.uses.values() for _, location in uses}


def unchecked_functions(header: Header, units: Sequence[Unit]) -> Iterator[Result]:
    used = _used(units)
    for function in _declared(units):
        if function.is_public and function.location not in used:
            message = "nothing says what this public function means; a helper belongs in a detail namespace"
            failure = Failure("no reference", message, function.location.path, function.location.line)
            yield Result(str(header.path), function.name, function.name, "any", 0, False, failure)


def unreached_helpers(header: Header, units: Sequence[Unit], reached: Set[Location]) -> Iterator[NotRun]:
    """`reached` is from the checks of all the headers, since one may call another's helpers."""
    helpers = [each for each in _declared(units) if each.lines and not each.is_public and each.location not in reached]
    if helpers:
        names = ", ".join(dict.fromkeys(each.name for each in helpers))
        yield NotRun(
            str(header.path), f"no check calls {names}", tuple(line for each in helpers for line in each.lines)
        )


def unselected_code(header: Header, units: Sequence[Unit]) -> Iterator[NotRun]:
    """Grouped by the outermost condition that kept it out."""
    skipped = _unselected_lines(header, units) | _missed_lines(units)
    groups: dict[str, list[int]] = {}
    for number, branches in _conditions(header):
        if number in skipped:
            reasons = (condition for start, condition in branches if skipped.issuperset(range(start + 1, number)))
            groups.setdefault(next(reasons, branches[-1][1]), []).append(number)
    for condition, lines in groups.items():
        yield NotRun(str(header.path), f"#if {condition}", tuple(lines))


def lines_for_other_targets(header: Header, units: Sequence[Unit], is_whole: bool) -> set[int]:
    """Those that did not run, where the target decides. If not `is_whole`, only those of the functions checked."""
    skipped = _missed_lines(units)
    if is_whole:
        skipped |= _unselected_lines(header, units)
    else:
        used = _used(units)
        skipped &= {line for function in _declared(units) if function.location in used for line in function.lines}
    return {number for number, branches in _conditions(header) if number in skipped and _TARGET.search(branches[-1][1])}


def _missed_lines(units: Sequence[Unit]) -> set[int]:
    """Of the functions that ran, the lines that were left out wherever they did."""
    missed: dict[Declaration, set[int]] = {}
    for unit in units:
        for function in unit.declared:
            if function.location in unit.reached:
                missed.setdefault(function, set(function.lines)).intersection_update(unit.skipped_lines)
    return set().union(*missed.values())


def _unselected_lines(header: Header, units: Sequence[Unit]) -> set[int]:
    """A parse of the macros alone selects only directives."""
    skipped = set.intersection(*(set(unit.skipped_lines) for unit in units))
    if parsed := [set(unit.skipped_lines) for unit in units if not unit.is_macros_only]:
        directives, is_directive = set(), False
        for number, (earlier, line) in enumerate(pairwise([b"", *header.content.splitlines()]), 1):
            is_directive = line.lstrip().startswith(b"#") or (is_directive and earlier.endswith(b"\\"))
            directives |= {number} if is_directive else set()
        skipped |= set.intersection(*parsed) - directives
    return skipped


def _conditions(header: Header) -> Iterator[tuple[int, tuple[tuple[int, str], ...]]]:
    """Each line of code that is in a branch, with the first line and the condition of those that it is in."""
    branches: list[tuple[int, str]] = []
    for number, line in enumerate(header.content.splitlines(), 1):
        text = line.decode(errors="replace").strip()
        if directive := _CONDITIONAL.match(text):
            keyword, condition = directive.groups()
            closed = branches.pop()[1] if keyword in ("elif", "else", "endif") and branches else ""
            if keyword != "endif":
                wording = {"ifdef": f"defined({condition})", "ifndef": f"!defined({condition})", "else": f"!({closed})"}
                branches.append((number, wording.get(keyword, condition)))
        elif branches and text and not text.startswith("//"):
            yield number, tuple(branches)
