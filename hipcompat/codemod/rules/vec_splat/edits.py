"""The three forms of the fix, from the plainest to the one that suits any type."""

import re

from hipcompat.codemod.project import aliases, vectors
from hipcompat.codemod.project.expansion import enclosing_calls
from hipcompat.codemod.project.project import Project, definitions
from hipcompat.codemod.rule import Fix
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.constructions import Construction
from hipcompat.codemod.source.edits import Edit, wrap
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.hip.names import RANKS
from hipcompat.patterns import regex

_LITERAL_OR_NAME = regex(rb"-?(?:\.?\d(?:[eEpP][+-]|[\w.'])*|[A-Za-z_]\w*)")
_NUMBER = regex(rb"bool|u?(?:char|short|int|long)|unsigned|float|double|size_t|u?int\d+_t")
_LONGEST_REPEATED = 12


def fix_for(project: Project, source: Source, found: Construction, spelled: bytes) -> Fix:
    """`spelled` names the constructed type at this place."""
    name = re.sub(rb"\bconst\b|<.*", b"", spelled, flags=re.DOTALL).strip().removeprefix(b"::")
    has_own_vectors = any(vectors.own_vectors(project, other) for other in project.graph.sources(source.path)) or (
        vectors.leans_on_includers(project, source)
        and any(
            vectors.adds_namesake(project, project.read(path), source) for path in project.graph.includers(source.path)
        )
    )
    macro = source.macro_at(found.start)
    is_vector = (
        not has_own_vectors
        and not vectors.has_stub_header(project)
        and not (macro and name in (macro.parameters or ()))
        and re.fullmatch(rb"(?:const\s+)?(?:::)?\w+(?:\s*<.*>)?", spelled, re.DOTALL)
        and aliases.is_always_vector(project, source, name, source.scopes.around(found.start))
    )
    if not is_vector:
        return Fix(_operand_wrapped(project, found, spelled), needs_support=True)
    if spelled in RANKS and not found.braced and _can_repeat(project, source, found):
        return Fix(_lanes_written_out(source, found, spelled))
    return Fix(_through_splat(project, source, found, spelled), needs_support=True)


def _can_repeat(project: Project, source: Source, found: Construction) -> bool:
    """A short literal, or a variable that reading does not change."""
    operand = found.code[found.operand]
    if len(operand) > _LONGEST_REPEATED or not _LITERAL_OR_NAME.fullmatch(operand):
        return False
    name = operand.lstrip(b"-")
    if not re.match(rb"[A-Za-z_]", name):
        return b"_" not in name  # not a literal of the project's own
    # A class's conversion would run once for each lane, so the variable must be declared nearby, as a number.
    function = source.scopes.function(found.start)
    declarations = re.findall(
        rb"(?<![\w \t])([\w \t]*?\w)[\s&]+%s\s*[=,;(){]" % name,
        source.code[Span(function.head_start, found.start)] if function else b"",
    )
    types = [words for each in declarations if (words := each.split())[-1] not in (b"return", b"else")]
    is_number = bool(types) and all(_NUMBER.fullmatch(words[-1]) and b"volatile" not in words for words in types)
    return is_number and not source.macro_at(found.start) and not definitions(project, source, name)


def _lanes_written_out(source: Source, found: Construction, spelled: bytes) -> tuple[Edit, ...]:
    """`float4(2.f, 2.f, 2.f, 2.f)` needs no header, and so serves hipRTC too."""
    more = (b", " + source.raw[slice(*found.operand)]) * (RANKS[spelled] - 1)
    is_cast = found.form in ("c-cast", "static_cast")
    return *(_type_replaced(source, found, spelled) if is_cast else ()), Edit(
        found.operand.end, found.operand.end, more, (-2, 0)
    )


def _through_splat(project: Project, source: Source, found: Construction, spelled: bytes) -> tuple[Edit, ...]:
    splat = b"%s::splat<%s>" % (project.settings.prefix.namespace.encode(), spelled)
    if found.form in ("new", "variable", "initializer"):
        return wrap(found.operand, splat + b"(", b")")
    # A cast's parentheses also kept a macro from splitting its arguments at the type's comma.
    calls = enclosing_calls(source, found.start) if found.form == "c-cast" and b"," in spelled else ()
    if any(name.isupper() or name == b"assert" or definitions(project, source, name) for name, _ in calls):
        splat = b"(%s)" % splat
    return _type_replaced(source, found, splat)


def _operand_wrapped(project: Project, found: Construction, spelled: bytes) -> tuple[Edit, ...]:
    """The user's own construction stays, so that for other types access, lifetimes and overloads do too."""
    macro = project.settings.prefix.macro.encode() + b"_SPLAT("
    operand = found.code[found.operand]
    if b"," in re.sub(rb"\((?:[^()]|\([^()]*\))*\)", b"", operand) and outline(operand) != b"@":
        return wrap(found.operand, macro + b"(", b"), %s)" % spelled)
    return wrap(found.operand, macro, b", %s)" % spelled)


def _type_replaced(source: Source, found: Construction, callee: bytes) -> tuple[Edit, ...]:
    """Makes a call of `callee`. All from the operand's brackets on stays as it is."""
    code, operand, brackets = found.code, found.operand, found.brackets
    rest = brackets or operand
    head_end = code.before(rest.start).end
    if not source.raw[head_end : rest.start].strip(b" \t"):
        head_end = rest.start
    previous = code.before(found.start)
    callee = b" " + callee if previous.is_name and previous.end == found.start else callee
    if not brackets:
        return wrap(Span(head_end, operand.end), callee + b"(", b")", cut_before=head_end - found.start)
    if found.braced:
        closing = code.before(brackets.end - 1)
        end = closing.start if closing.text == b"," else brackets.end - 1
        inside = Span(brackets.start + 1, end)
        return wrap(inside, callee + b"(", b")", cut_before=inside.start - found.start, cut_after=brackets.end - end)
    return (Edit(found.start, head_end, callee),)
