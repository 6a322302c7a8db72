"""Finds targets beyond the usual ones for code that an edit has kept to them, as `#if defined(__gfx1100__)` does."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from hipcompat.verification.checks import LITTLE_ENDIAN, Configuration
from hipcompat.verification.lowering.unit import parse
from hipcompat.verification.prepare import Build
from hipcompat.verification.suites import paths


def builds_for(lines: Set[int], usual: Sequence[Build]) -> list[Build]:
    """A few builds that select as many of these lines of a header as can be, with the checks that suit each."""
    builds, header, wanted = [], usual[0].header, set(lines)
    checks = dict(pair for build in usual for pair in build.checks)
    for target, kin in paths.every_target():
        if selected := wanted and wanted - parse(header.path, "", target.flags, is_macros_only=True).skipped_lines:
            wanted -= selected
            suitable = tuple(
                (number, replace(check, configurations=(target,)))
                for number, check in sorted(checks.items())
                if _suits(check.configurations, kin)
            )
            builds += [Build(header, (target,), usual[0].prelude, suitable)] if suitable else []
    return builds


def _suits(configurations: Iterable[Configuration], kin: Configuration) -> bool:
    """Whether a check runs on the target's usual kin, or is for any platform."""
    return not {kin, LITTLE_ENDIAN, paths.OPTIMISED}.isdisjoint(configurations)
