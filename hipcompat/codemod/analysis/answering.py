"""Runs one round of parses, each on top of the most that is precompiled for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hipcompat.codemod.analysis import preambles
from hipcompat.codemod.analysis.precompiling import precompile_for, scratch_folder
from hipcompat.codemod.analysis.run_unit import Answer, Start, precompile_preamble, run_unit
from hipcompat.codemod.analysis.scheduling import parse_units, run_units
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.results import Progress
from hipcompat.codemod.rule import Resolution
from hipcompat.frontend.caching import Precompiled
from hipcompat.frontend.workers import Failure
from hipcompat.hip.versions import HIP_6, HIP_7

_Asked = Mapping[Unit, Sequence[Resolution]]
_NOT_KNOWN = re.compile(
    r"(?:unknown type name|undeclared \w+|no \w+ named|(?:incomplete|undefined) \w+) '[\w: ]*?(\w+)[<']"
)


def answers_to(project: Project, asked: _Asked, progress: Progress) -> dict[Unit, Answer | Failure]:
    versions = {unit: {HIP_7 if each.rule.explains else HIP_6 for each in asked[unit]} for unit in asked}
    precompile_for(project, (unit.on(version) for unit in asked for version in sorted(versions[unit])))
    # Not for units that compare versions: an error that clang defers until a function is called would be lost.
    able = {unit: asked[unit] for unit in asked if unit.can_share and HIP_7 not in versions[unit]}
    starts = _starts(project, able, progress)

    def run(unit: Unit, is_alone: bool) -> Answer:
        if is_alone:
            return run_unit(project, replace(unit, is_alone=True), asked[unit])
        return run_unit(project, unit, asked[unit], starts.get(unit))

    return parse_units(project, run, list(asked), "Parsing", progress)


def _starts(project: Project, asked: _Asked, progress: Progress) -> dict[Unit, Start]:
    """The preambles of earlier rounds are used again, and new ones are built for the units that those do not suit."""
    probes = {
        unit: {(each.source.path, each.candidate.probe) for each in asked[unit] if each.candidate.probe}
        for unit in asked
    }
    starts: dict[Unit, Start] = {}

    def hand_out(start: Start, users: Sequence[Unit]) -> None:
        errors = (each.message for each in start.precompiled.diagnostics if each.is_error)
        unknown = {name.encode() for message in set(errors) for name in _NOT_KNOWN.findall(message)}
        for unit in users:
            if unit not in starts and preambles.suits(project, start.preamble, unit, probes[unit], unknown):
                starts[unit] = start

    built = _built(project)
    for start in filter(None, built):
        hand_out(start, list(asked))
    chosen = list(preambles.choose(project, {unit: probes[unit] for unit in asked if unit not in starts}))
    if chosen and (folder := scratch_folder(project)):
        jobs = {
            users[0]: (each, f"{folder}/preamble-{number}.pch")
            for number, (each, users) in enumerate(chosen, len(built))
        }
        done = run_units(
            project, lambda unit: precompile_preamble(project, *jobs[unit]), list(jobs), "Precompiling", progress
        )
        for (preamble, users), result in zip(chosen, done.values(), strict=True):
            built.append(Start(preamble, result) if isinstance(result, Precompiled) else None)
            if built[-1]:
                hand_out(built[-1], users)
    return starts


@remembered
def _built(_: Project) -> list[Start | None]:
    return []
