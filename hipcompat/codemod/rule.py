"""What a rule is, and the values that pass between it and the pipeline.

A rule scans a file's text for sites. The analysis asks clang about those that need types. The rule then gives
its advice on each site that was proven.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hipcompat.codemod.project.project import Project
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.settings import Version


class Probe(NamedTuple):
    """An expression to wrap in a function of frontend/probes.h, so that clang says what it is."""

    function: Literal["object", "pointee", "value", "forwarded", "type", "path"]
    span: Span


class Site(NamedTuple):
    offset: int
    proofs: frozenset[str] = frozenset()
    """The words from clang, any of which proves it. With none, the text is proof enough."""
    probe: Probe | None = None
    """Without one, only the marks in the model of HIP can prove the site, and their absence clears it."""
    repeats: int | None = None
    """The offset of an earlier site that is sure to get the same answer, so that one probe serves both."""
    sweep: bool = False
    """Not a place of its own: it has the code around it parsed, for whatever marks turn up there."""


class Evidence(NamedTuple):
    words: frozenset[str] = frozenset()
    generic: bool = False
    """Whether the words came from instantiations or macro expansions, of which there may be others."""
    via: frozenset[str] = frozenset()
    """The files that asked for those instantiations."""


class Fix(NamedTuple):
    edits: tuple[Edit, ...] = ()
    safe: bool = True
    needs_support: bool = False
    standard_header: bytes | None = None


class Advice(NamedTuple):
    message: str
    fix: Fix | None = None


class Doubt(NamedTuple):
    reason: str
    """Names the cause and the next step. Sites with the same cause have the same reason, so that they group."""


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    since: Version
    summary: str
    why: str = field(repr=False)
    before: str = field(repr=False)
    after: str = field(repr=False)

    scan: Callable[[Project, Source], Iterable[Site]]
    """Runs on every file, so it starts with a cheap test."""
    advise: Callable[[Project, Source, int, Evidence], Advice | Doubt | None]

    marks: frozenset[str] = frozenset()
    """Marks in the model that make a site even where the scan saw none."""
    acquits: Callable[[Project, Source, Site], bool] | None = None
    """For a site whose type is unknown: whether its text shows it to be a look-alike anyway."""
    in_strings: re.Pattern[bytes] | None = None
    """What to list as unresolved in kernel source that is held in a string."""
    reads_build_files: bool = False
    judged_as: int = 6
    """The face of the model to parse its sites against: the HIP on which their types matter."""
    judges_reach: bool = False
    """Whether its scan leaves out unreachable code itself, as a rule must that looks into NVIDIA's branches too."""
    needs_older_hip: bool = False
    """Code that only newer versions compile was written for them, and is left alone."""


@dataclass(frozen=True, eq=False)
class Candidate:
    rule: Rule
    source: Source
    site: Site


class Verdict(NamedTuple):
    candidate: Candidate
    outcome: Evidence | Doubt | None
    """None for a look-alike."""
    explanation: str = "its text is proof enough"
    parsed_in: Source | None = None


@dataclass(frozen=True, eq=False)
class Case:
    """A proven site, with its rule's advice."""

    candidate: Candidate
    advice: Advice
    parsed_in: Source | None

    @property
    def fix(self) -> Fix:
        return self.advice.fix or Fix()
