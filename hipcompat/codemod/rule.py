"""What a rule is, and the values that pass between it and the pipeline.

A site has three forms. A rule's `scan` nominates a `Candidate` from the text. The analysis asks clang about it and
keeps the answers, and then the rule's advice, in a `Resolution`. The report holds a `Finding`.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hipcompat.codemod.project.builds import Build
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.frontend.facts import Fact
from hipcompat.hip.versions import Version


class Probe(NamedTuple):
    """An expression to wrap in a function of frontend/probes.h, so that clang says what it is."""

    function: Literal["object", "pointee", "value", "forwarded", "type", "path"]
    span: Span
    is_in_test: bool = False
    """Whether it is in a trait or a concept, where a missing member is no error."""


class Candidate(NamedTuple):
    source: Source
    offset: int
    proofs: frozenset[Fact] = frozenset()
    """Any of these facts proves it. With none, its text is proof enough."""
    probe: Probe | None = None
    """Without one, marks and errors alone can prove it, and a parse with neither clears it."""
    extent: Literal["site", "region", "optional region"] = "site"
    """A region is no site itself. It has the code around it parsed, for the marks there. An optional one is parsed
    only while the limit allows."""
    repeats: int | None = None
    """The offset of an earlier candidate that is sure to get the same answer, so that one probe serves both."""
    readers: tuple[int, ...] = ()
    """Where in the file its value is read again, through a macro or a constant. An error there is its error."""
    also: tuple[tuple[Source, int], ...] = ()
    """Other places whose branches its parse must take."""
    build: Build | None = None
    """The very build to parse, where its language and includes decide. By default any that reaches it, as HIP."""
    since: Version | None = None
    """When its change came, if the rule covers changes of several versions."""
    advice: "Advice | None" = None
    """What to say once it is proven, if the scan knows that already."""


@dataclass
class Evidence:
    """What clang has said of a candidate, over all parses."""

    facts: set[Fact] = field(default_factory=set)
    is_final: bool = False
    """Whether the facts hold for every instantiation of its template and expansion of its macro."""
    users: set[str] = field(default_factory=set)
    """The files that may have asked for those instantiations."""
    errors: list[str] = field(default_factory=list)
    """The errors, each with its notes, that it causes on the new HIP alone."""
    device_bodies: set[int] = field(default_factory=set)
    """The opening braces, around it and its readers, of what only device code can run."""

    def add(self, other: "Evidence") -> None:
        self.facts |= other.facts
        self.users |= other.users
        self.errors += other.errors
        self.device_bodies |= other.device_bodies


class Fix(NamedTuple):
    edits: tuple[Edit, ...] = ()
    safe: bool = True
    needs_support: bool = False
    """Whether the support header must be included before the site."""
    standard_header: bytes | None = None
    switches_code: bytes | None = None
    """The macro whose tests it changes, if it turns code on or off. The fixes for one macro stand or fall together."""

    @property
    def needs_include(self) -> bool:
        return self.needs_support or bool(self.standard_header)


class NoFix(NamedTuple):
    reason: str
    """What stands in the way, and what the author can do."""


class Advice(NamedTuple):
    change: str
    """What HIP changed."""
    fix: Fix | NoFix


class Doubt(NamedTuple):
    """The site is unresolved."""

    reason: str
    """Names the cause and the next step. Sites with the same cause have the same reason, so that they group."""


class BlindSpot(NamedTuple):
    """Something could not be looked at, and no one site is to blame."""

    reason: str


Verdict = Advice | Doubt | BlindSpot | None
"""None for a look-alike."""


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    since: Version
    summary: str
    why: str = field(repr=False)
    before: str = field(repr=False)
    after: str = field(repr=False)

    scan: Callable[[Project, Source], Iterable[Candidate]]
    """Runs on every file, so it starts with a cheap test."""
    advise: Callable[[Project, Candidate, Evidence], Verdict] = lambda _, site, __: site.advice
    """Runs on each candidate that was proven."""

    marks: frozenset[Fact] = frozenset()
    """Marks in the model that make a site even where the scan saw none."""
    explains: re.Pattern[str] | None = None
    """If set, its candidates are parsed on the old HIP and the new. This matches the new errors that are its own."""
    claims: re.Pattern[str] | None = None
    """Those of them that are a site themselves, where no site can be found behind them."""
    is_last_resort: bool = False
    """If so, it gets only the errors that no rule before it has tied to a site."""
    read_marks: frozenset[Fact] = frozenset()
    """Marks in the model that make a site if such an error comes of them."""
    stand_in: bytes | None = None
    """A name of the model's that does what a fixed site would. An error in a template hides the next one."""
    is_suspect: Callable[[Project, Candidate, Evidence], bool] = lambda *_: True
    """For a candidate that clang could not type: whether it is unresolved, or just part of a blind spot."""
    fix_suits_any_type: bool = False
    """If so, a site in a template that nothing instantiates is fixed along with a proven one on its line."""
    in_strings: re.Pattern[bytes] | None = None
    """What to list as unresolved in kernel source that is held in a string."""
    is_once_a_file: bool = False
    """Whether it reports a name at its first use alone. A baseline then has the name, and not the statement."""
    reads_build_files: bool = False
    any_platform: bool = False
    """Whether code that no build for AMD compiles counts too. Its scan then leaves out dead code itself."""
    needs_older_hip: bool = False
    """Code that only newer versions compile was written for them, and is left alone."""


@dataclass(eq=False)
class Resolution:
    rule: Rule
    candidate: Candidate
    evidence: Evidence = field(default_factory=Evidence)
    proven_in: Build | None = None
    verdict: Verdict = None
    explanation: str = "its text is proof enough"

    @property
    def source(self) -> Source:
        return self.candidate.source

    @property
    def offset(self) -> int:
        return self.candidate.offset

    @property
    def fix(self) -> Fix:
        """Of a site that has one."""
        assert isinstance(self.verdict, Advice) and isinstance(self.verdict.fix, Fix)
        return self.verdict.fix
