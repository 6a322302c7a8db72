"""What is known so far about one site."""

from dataclasses import dataclass, field
from functools import cached_property

from hipcompat.codemod.analysis.asking import Answer, Heard
from hipcompat.codemod.analysis.units import Unit
from hipcompat.codemod.rule import Candidate, Evidence
from hipcompat.codemod.source.scopes import declared_name


@dataclass(eq=False)
class Inquiry:
    candidate: Candidate
    repeats: list[Candidate] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    via: set[str] = field(default_factory=set)
    settled: bool = False
    proof: Unit | None = None
    tried: list[tuple[Unit, Answer | None]] = field(default_factory=list)
    """The answer is None where the parse failed."""
    more_users: bool = False
    """Whether likely users of its template or macro were left unparsed."""

    @cached_property
    def is_generic(self) -> bool:
        return self.candidate.source.is_generic(self.candidate.site.offset)

    @cached_property
    def entry_names(self) -> frozenset[bytes]:
        """The names by which a user comes to it: its macro, or the classes and the function around it."""
        source, offset = self.candidate.source, self.candidate.site.offset
        if macro := source.macro_at(offset):
            return frozenset([macro.name])
        around = source.scopes.around(offset)
        classes = [scope.name for scope in around if scope.kind == "class"]
        function = source.scopes.function(offset)
        head = function.head if function else source.scopes.lead(offset)
        if function and not function.is_generic:
            return frozenset()  # a generic lambda, which is used where it stands
        # A method is used through its class, and `get` or `operator` would match every file.
        return frozenset(filter(None, classes or [declared_name(head)]))

    @property
    def is_cleared(self) -> bool:
        """Whether clang said what it is, and that holds whoever uses it."""
        return not self.proof and self.settled

    @property
    def evidence(self) -> Evidence:
        return Evidence(frozenset(self.words), self.is_generic and not self.settled, frozenset(self.via))

    def hear(self, unit: Unit, heard: Heard | None) -> None:
        if not heard:
            return
        self.words |= heard.words
        self.via |= heard.via
        in_macro = self.is_generic and self.candidate.source.macro_at(self.candidate.site.offset)
        if heard.words - {"constant"} and (not self.is_generic or (heard.settled and not in_macro)):
            self.settled = True
        if not self.proof and not heard.words.isdisjoint(self.candidate.site.proofs):
            self.proof = unit
