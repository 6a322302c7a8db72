"""How to make the preprocessor take a branch.

The branch itself is forced, by rewriting its `#if` in memory. The macros that would lead there are set as well, so
that the declarations it relies on, under other `#if`, are there too.
"""

import re
from dataclasses import dataclass, field

from hipcompat.codemod.project.project import Project, definitions, remembered
from hipcompat.codemod.project.reach import VERSIONS, body_of, value_of, versions_reaching
from hipcompat.codemod.source.conditions import Node, parse_condition
from hipcompat.codemod.source.directives import Branch
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source

# A name's replacement text, or None for undefined.
Macros = dict[bytes, bytes | None]

_TARGET = b"__gfx"  # one key for all, since a build has one target at a time
# Other reserved names (_WIN32, __APPLE__) would break the host's own headers.
_SETTABLE = re.compile(rb"[A-Za-z]\w*|__(?:HIP|GFX)\w*")


@dataclass
class Switches:
    forced: dict[Branch, tuple[Source, Branch]] = field(default_factory=dict)
    """The branch to take, by the first of its chain."""
    macros: Macros = field(default_factory=dict)
    major: int = 6
    """The face of the model."""
    own_vectors: bool | None = None
    """Whether the code then defines its own `float4`, which HIP's must not displace. None until a site is added."""

    def agrees_with(self, other: "Switches") -> bool:
        return (
            (self.own_vectors is None or (self.own_vectors, self.major) == (other.own_vectors, other.major))
            and all(self.forced.get(chain, taken) == taken for chain, taken in other.forced.items())
            and all(self.macros.get(name, value) == value for name, value in other.macros.items())
        )

    def covers(self, other: "Switches") -> bool:
        return other.forced.items() <= self.forced.items()

    def add(self, other: "Switches") -> None:
        self.forced |= other.forced
        self.macros |= other.macros
        self.own_vectors, self.major = other.own_vectors, other.major

    def directives(self) -> bytes:
        lines = []
        for name, value in sorted(self.macros.items()):
            if name == _TARGET and value:
                name, value = value, b"1"
            if _SETTABLE.fullmatch(name) or name.startswith(_TARGET):
                lines += [b"#undef %s\n" % name, b"#define %s %s\n" % (name, value) if value else b""]
        return b"".join(lines)


def switches_to(project: Project, places: list[tuple[Source, int]]) -> Switches:
    switches = Switches()
    for source, offset in places:
        for branch in source.branches.choices(offset):
            switches.forced[branch.chain[0]] = (source, branch)
            switches.macros |= macros_for(project, source, branch)
    return switches


def forcing(branch: Branch) -> list[Edit]:
    return [*map(turning_off, branch.earlier), _with_condition(branch, b"1")]


def turning_off(branch: Branch) -> Edit:
    return _with_condition(branch, b"0")


def _with_condition(branch: Branch, condition: bytes) -> Edit:
    keyword = b"#if " if branch is branch.chain[0] else b"#elif "
    return Edit(branch.directive.start, branch.directive.end, keyword + condition)


@remembered
def macros_for(project: Project, source: Source, branch: Branch) -> Macros:
    return _taking(project, source, branch, 0)


def _taking(project: Project, source: Source, branch: Branch, depth: int) -> Macros:
    macros: Macros = {}
    for other in [*branch.earlier, branch]:
        macros |= _making(project, source, parse_condition(other.directive.condition), other is branch, depth)
    return macros


def _making(project: Project, source: Source, node: Node, true: bool, depth: int) -> Macros:
    """Macros that would make a condition true, or false: the first way that comes to hand."""

    def is_open(operand: Node) -> bool:
        return value_of(project, source, operand, VERSIONS[-1]) is None

    if not is_open(node):
        return {}
    if node.kind == "!":
        return _making(project, source, node.operands[0], not true, depth)
    if node.kind in ("&&", "||"):
        operands = list(filter(is_open, node.operands))
        needed = operands if true == (node.kind == "&&") else operands[:1]
        return {name: value for part in needed for name, value in _making(project, source, part, true, depth).items()}
    if node.kind in ("name", "defined"):
        return _setting(project, source, node.name, b"1" if true else None, depth)
    if node.kind in _STEPS and [operand.kind for operand in node.operands] == ["name", "number"]:
        name, value = node.operands[0].name, node.operands[1].number + _STEPS[node.kind][true]
        return _setting(project, source, name, b"%d" % value, depth) if true or node.kind != "==" else {}
    return {}


# What to add to the number that a name is compared with, to make the comparison false and true.
_STEPS = {"==": (1, 0), "!=": (0, 1), "<": (0, -1), "<=": (1, 0), ">": (0, 1), ">=": (-1, 0)}


def _setting(project: Project, source: Source, name: bytes, value: bytes | None, depth: int) -> Macros:
    if name.startswith(_TARGET):
        return {_TARGET: name} if value else {}
    own = [
        (home, macro)
        for home, macro in definitions(project, source, name)
        if versions_reaching(project, home, macro.name_offset)
        and not any(branch.guards == name for branch in home.branches.around(macro.name_offset))
    ]
    if not own:
        return {name: value}
    # The project defines it, so aim for the branch that does.
    for home, macro in own if value and depth < 6 else ():
        body = body_of(home, macro)
        if body == value or not body.isdigit():
            macros = _making(project, source, parse_condition(body), True, depth + 1) if b"defined" in body else {}
            for branch in home.branches.choices(macro.name_offset):
                macros |= _taking(project, home, branch, depth + 1)
            return macros
    return {}
