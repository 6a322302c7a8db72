"""How to make the preprocessor take a branch.

The branch itself is forced, by rewriting its `#if` in memory. The macros that would lead there are set as well, so
that the declarations it relies on, under other `#if`, are there too.
"""

import re
from dataclasses import dataclass, field, replace

from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.project.reach import Macros, versions_reaching
from hipcompat.codemod.project.targets import HIP, Target
from hipcompat.codemod.source.conditions import Node, evaluate, parse_condition
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import HIP_7, VERSIONS
from hipcompat.patterns import regex

# A name's replacement text, or None for undefined.
Definitions = dict[bytes, bytes | None]

_TARGET = b"__gfx"  # one key for all, since a build has one target at a time
# Other reserved names (_WIN32, __APPLE__) would break the host's own headers.
_SETTABLE = re.compile(rb"[A-Za-z]\w*|__(?:HIP|GFX)\w*")
_RESERVED = regex(rb"\b_")
_ERROR = regex(rb"#[ \t]*error\b")
_ALIAS = regex(rb"typedef\b[^;{]*\b(\w+)\s*;|using\s+(\w+)\s*=")


@dataclass
class Forcing:
    branches: dict[Branch, tuple[Source, Branch]] = field(default_factory=dict)
    """The branch to take, by the first of its chain."""
    macros: Definitions = field(default_factory=dict)
    own_vectors: bool | None = None
    """Whether the code then defines its own `float4`, which HIP's must not displace. None until a site is added."""

    def agrees_with(self, other: "Forcing") -> bool:
        return (
            self.own_vectors in (None, other.own_vectors)
            and all(self.branches.get(chain, taken) == taken for chain, taken in other.branches.items())
            and all(self.macros.get(name, value) == value for name, value in other.macros.items())
        )

    def takes(self, source: Source, offset: int) -> bool:
        return all(self.branches.get(each.chain[0]) == (source, each) for each in source.branches.choices(offset))

    def covers(self, other: "Forcing") -> bool:
        return other.branches.items() <= self.branches.items()

    def add(self, other: "Forcing") -> None:
        self.branches |= other.branches
        self.macros |= other.macros
        self.own_vectors = other.own_vectors

    def definitions(self) -> Definitions:
        macros = (
            (value, b"1") if name == _TARGET and value else (name, value) for name, value in sorted(self.macros.items())
        )
        return {name: value for name, value in macros if _SETTABLE.fullmatch(name) or name.startswith(_TARGET)}


def forced_to(project: Project, target: Target, places: list[tuple[Source, int]]) -> Forcing:
    forcing = Forcing()
    for source, offset in places:
        for branch in source.branches.choices(offset):
            forcing.branches[branch.chain[0]] = (source, branch)
            forcing.macros |= macros_for(project, source, branch, target)
    return forcing


@remembered
def choosing_hip(project: Project, source: Source, target: Target) -> list[Forcing]:
    """For each chain in which one branch alone includes HIP, on every version: what takes that branch."""
    starts = (edge.include.start for edge in project.graph.edges(source.path) if edge.hip_header)
    with_hip = list(dict.fromkeys(branch for start in starts for branch in source.branches.choices(start)[-1:]))
    return [
        Forcing({branch.chain[0]: (source, branch)}, macros_for(project, source, branch, target))
        for branch in with_hip
        if len(branch.chain) > 1 and sum(other in with_hip for other in branch.chain) == 1
        if versions_reaching(project, source, branch.span.start, target) == VERSIONS
    ]


@remembered
def with_defaults(project: Project, source: Source) -> list[Edit]:
    """Where a build must take some branch of a chain and a parse would take none, it takes the first that HIP can."""
    edits = []
    may_choose = b"elif" in source.raw or _ERROR.search(source.raw)
    for chain in (each.chain for each in source.branches.all if each is each.chain[0]) if may_choose else ():
        options = options_of(source, chain)
        conditions = [each.directive.condition.strip() for each in options]
        if options and options[-1].directive.name != b"else" and not _RESERVED.search(b" ".join(conditions)):
            possible = (each for each in options if versions_reaching(project, source, each.span.start, HIP))
            if first := next(possible, None):
                own, *later = conditions[options.index(first) :]
                edits.append(_with_condition(first, b"(%s) || !((%s))" % (own, b") || (".join(later or [b"0"]))))
    return edits


def options_of(source: Source, chain: list[Branch]) -> list[Branch]:
    """The branches of a chain of which every build takes one. Nothing for any other chain."""
    if chain[-1].directive.name == b"else":
        return chain[:-1] if _ERROR.match(source.masked[slice(*chain[-1].span)].lstrip()) else chain
    aliases = (set(map(b"".join, _ALIAS.findall(source.masked, *each.span))) for each in chain)
    return chain if len(chain) > 1 and set.intersection(*aliases) else []


def turning_on(branch: Branch) -> list[Edit]:
    return [*map(turning_off, branch.earlier), _with_condition(branch, b"1")]


def turning_off(branch: Branch) -> Edit:
    return _with_condition(branch, b"0")


def _with_condition(branch: Branch, condition: bytes) -> Edit:
    keyword = b"#if " if branch is branch.chain[0] else b"#elif "
    return Edit(branch.directive.start, branch.directive.end, keyword + condition)


@remembered
def macros_for(project: Project, source: Source, branch: Branch, target: Target) -> Definitions:
    return _taking(Macros(project, source, target, HIP_7), branch, 0)


def _taking(known: Macros, branch: Branch, depth: int) -> Definitions:
    macros: Definitions = {}
    for other in [*branch.earlier, branch]:
        macros |= _making(known, parse_condition(other.directive.condition), other is branch, depth)
    return macros


def _making(known: Macros, node: Node, true: bool, depth: int) -> Definitions:
    """Definitions that would make a condition true, or false: the first way that comes to hand."""

    def is_open(operand: Node) -> bool:
        return evaluate(operand, known.value) is None

    if not is_open(node):
        return {}
    if node.kind == "!":
        return _making(known, node.operands[0], not true, depth)
    if node.kind in ("&&", "||"):
        operands = list(filter(is_open, node.operands))
        needed = operands if true == (node.kind == "&&") else operands[:1]
        return {name: value for part in needed for name, value in _making(known, part, true, depth).items()}
    if node.kind in ("name", "defined"):
        return _setting(known, node.name, b"1" if true else None, depth)
    if node.kind in _STEPS and [operand.kind for operand in node.operands] == ["name", "number"]:
        name, value = node.operands[0].name, node.operands[1].number + _STEPS[node.kind][true]
        return _setting(known, name, b"%d" % value, depth) if true or node.kind != "==" else {}
    return {}


# What to add to the number that a name is compared with, to make the comparison false and true.
_STEPS = {"==": (1, 0), "!=": (0, 1), "<": (0, -1), "<=": (1, 0), ">": (0, 1), ">=": (-1, 0)}


def _setting(known: Macros, name: bytes, value: bytes | None, depth: int) -> Definitions:
    if name.startswith(_TARGET):
        return {_TARGET: name} if value else {}
    own = [
        (home, macro)
        for home, macro in definitions(known.project, known.source, name)
        if versions_reaching(known.project, home, macro.name_offset, known.target)
        and not any(branch.guards == name for branch in home.branches.around(macro.name_offset))
    ]
    if not own:
        return {name: value}
    # The project defines it, so aim for the branch that does.
    for home, macro in own if value and depth < 6 else ():
        body = home.body(macro)
        if body == value or not body.isdigit():
            macros = _making(known, parse_condition(body), True, depth + 1) if b"defined" in body else {}
            for branch in home.branches.choices(macro.name_offset):
                macros |= _taking(replace(known, source=home), branch, depth + 1)
            return macros
    return {}
