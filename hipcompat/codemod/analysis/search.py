"""The state of the search for one candidate's verdict."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from hipcompat.codemod.analysis.run_unit import Answer
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rule import Evidence, Resolution
from hipcompat.codemod.source.scopes import declared_name
from hipcompat.frontend.facts import Fact

_NO_TYPE = frozenset(
    [Fact.PARSED, Fact.CONSTANT, Fact.UNKNOWN_QUALIFIER, Fact.AFTER_ERROR, Fact.SKIPPED, Fact.WARP_SIZE]
)


class Attempt(NamedTuple):
    unit: Unit
    answer: Answer | None
    """None where the parse failed."""


@dataclass(eq=False)
class Search(Resolution):
    """A resolution that the analysis is still working on."""

    repeats: list[Resolution] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    is_cut_short: bool = False
    """Whether a limit left something unparsed that might have proven it."""

    stray_error: str | None = None
    """One that only the new HIP has, and that may come of it."""

    @cached_property
    def is_generic(self) -> bool:
        return self.source.is_generic(self.offset)

    @property
    def is_site(self) -> bool:
        return self.candidate.extent == "site"

    @cached_property
    def entry_names(self) -> frozenset[bytes]:
        """The names by which a user comes to it: its macro, or the classes and the function around it."""
        source, offset = self.source, self.offset
        if macro := source.macro_at(offset):
            return frozenset([macro.name])
        classes = [scope.name for scope in source.scopes.around(offset) if scope.kind == "class"]
        function = source.scopes.function(offset)
        head = function.head if function else source.scopes.lead(offset)
        if function and not function.is_generic:
            return frozenset()  # a generic lambda, which is used where it stands
        # A method is used through its class, and `get` or `operator` would match every file.
        return frozenset(filter(None, classes or [declared_name(head)]))

    @property
    def types_seen(self) -> set[Fact]:
        return self.evidence.facts - _NO_TYPE

    def is_suspect(self, project: Project) -> bool:
        return self.rule.is_suspect(project, self.candidate, self.evidence)

    def add(self, unit: Unit, evidence: Evidence) -> None:
        self.evidence.add(evidence)
        # A template's definition settles the type of what is in it, but not what its users ask of a value.
        is_open = self.is_generic and (not evidence.is_final or self.rule.explains or self.source.macro_at(self.offset))
        self.evidence.is_final |= bool(evidence.facts - _NO_TYPE) and not is_open
        if not self.proven_in and evidence.facts & self.candidate.proofs:
            self.proven_in = unit.build
