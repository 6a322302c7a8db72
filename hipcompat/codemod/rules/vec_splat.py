import re

from hipcompat.codemod.project import aliases, vectors
from hipcompat.codemod.project.expansion import arguments_for, enclosing_calls
from hipcompat.codemod.project.project import Project, definitions
from hipcompat.codemod.project.reach import body_of
from hipcompat.codemod.rule import Advice, Evidence, Fix, Rule
from hipcompat.codemod.rules import macro_hazards
from hipcompat.codemod.rules.splat_sites import MARKS, is_list, scan
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Code, Span
from hipcompat.codemod.source.constructions import ZERO, Construction, construction_at, declared_type
from hipcompat.codemod.source.edits import Edit, wrap
from hipcompat.codemod.source.expressions import type_declaration, unary_end
from hipcompat.codemod.source.file import Source
from hipcompat.codemod.source.scopes import outline
from hipcompat.patterns import regex
from hipcompat.settings import Version

_CHANGED = "one scalar filled every lane before HIP 7, and now fills x alone"
_CONVERSIONS = regex(rb"^\s*(?:\(\s*[A-Za-z_][\w\s]*\)(?=\s*[\w(.])|static_cast\s*<[\w\s]*>)|[\s()]")
_KNOWN_TYPE = regex(rb"bool|char|short|int|long|unsigned|float|double|\w+_t|\w*(?:half|loat16)2?|decltype.*|type")
_CHOOSE = "write out every lane, or pass a vector"


def advise(project: Project, source: Source, offset: int, evidence: Evidence) -> Advice | None:
    if "in-library" in evidence.words:
        if "forwards-zero" in evidence.words:
            return None
        return Advice(f"{_CHANGED}; a library's template builds this vector, so pass it a vector")
    code, found = source.code_at(offset), construction_at(source, offset)
    if not code or not found or source.splits(Span(found.start, found.operand.end)) or is_list(project, source, found):
        return Advice(f"{_CHANGED}; {_CHOOSE}")
    if "splat" not in evidence.words and _is_zero(project, source, code[found.operand]):
        return None
    spelled = _type_of(project, source, found)
    if not spelled or "base" in evidence.words:
        return Advice(f"{_CHANGED}; {_CHOOSE}")
    if _also_takes_no_value_type(project, source, found, spelled):
        return Advice(f"{_CHANGED}; this macro is also given a reference or a function, so {_CHOOSE}")
    meanings = _meanings(project, source, found, spelled)
    if _is_complex(project, source, meanings, evidence):
        return Advice(f"{_CHANGED}; for a complex number choose between (s, s) as before and (s, 0)")
    if any(meaning.is_derived for meaning in meanings):
        return Advice(f"{_CHANGED}; this class inherits that constructor, so {_CHOOSE}")
    if quoting := macro_hazards.quoting(project, source, found.operand):
        return Advice(f"{_CHANGED}; {quoting}, so {_CHOOSE}")
    if not found.brackets and macro_hazards.spills(project, source, found.operand, _is_unary):
        return Advice(f"{_CHANGED}; a macro here can expand to more than the cast's operand, so add parentheses")

    splat = b"%s::splat<%s>" % (project.settings.prefix.namespace.encode(), spelled)
    # A cast's parentheses also kept a macro from splitting its arguments at the type's comma.
    calls = enclosing_calls(source, found.start) if found.form == "c-cast" and b"," in spelled else ()
    if any(name.isupper() or name == b"assert" or definitions(project, source, name) for name, _ in calls):
        splat = b"(%s)" % splat
    edits = _edits(source, code, found, splat)
    if found.braced:
        return Advice(
            f"{_CHANGED}, as CUDA's braces do; choose which is meant", Fix(edits, safe=False, needs_support=True)
        )
    return Advice(_CHANGED, Fix(edits, safe=project.settings.min_hip < Version(7), needs_support=True))


def _also_takes_no_value_type(project: Project, source: Source, found: Construction, spelled: bytes) -> bool:
    """For a macro whose parameter is the type: `CAST(float4&, x)` reinterprets, and `APPLY(sqrt, x)` calls."""
    macro = source.macro_at(found.start)
    if not macro or spelled not in (macro.parameters or ()):
        return False
    for user, span in arguments_for(project, source, macro, spelled):
        written = user.masked[span.start : span.end]
        name = outline(written).rstrip(b"`").rpartition(b":")[2]
        if written.endswith(b"&") or (found.form == "functional" and not _is_type(project, user, span.start, name)):
            return True
    return False


def _is_type(project: Project, user: Source, offset: int, name: bytes) -> bool:
    macro = user.macro_at(offset)
    if (
        _KNOWN_TYPE.fullmatch(name)
        or aliases.meaning(project, user, name)
        or (macro and name in (macro.parameters or ()))
    ):
        return True
    visible = project.graph.sources(user.path)
    return any(other.mentions(name) and type_declaration(name).search(other.masked) for other in visible)


def _is_zero(project: Project, source: Source, operand: bytes, depth: int = 0) -> bool:
    """For a template that nothing instantiates, where clang does not evaluate the operand."""
    value = _CONVERSIONS.sub(b"", operand)
    bodies = [body_of(home, macro) for home, macro in definitions(project, source, value)] if depth < 4 else []
    return all(_is_zero(project, source, body, depth + 1) for body in bodies) if bodies else bool(ZERO.fullmatch(value))


def _is_unary(code: Code, span: Span) -> bool:
    return unary_end(code, span.start) == span.end


def _edits(source: Source, code: Code, found: Construction, splat: bytes) -> tuple[Edit, ...]:
    operand, brackets = found.operand, found.brackets
    if found.form in ("new", "variable", "initializer"):
        return wrap(operand, splat + b"(", b")")
    # The type is replaced, and all from the operand's brackets on stays as it is.
    rest = brackets or operand
    head_end = code.before(rest.start).end
    if not source.raw[head_end : rest.start].strip(b" \t"):
        head_end = rest.start
    previous = code.before(found.start)
    splat = b" " + splat if previous.is_name and previous.end == found.start else splat
    if not brackets:
        return wrap(Span(head_end, operand.end), splat + b"(", b")", cut_before=head_end - found.start)
    if found.braced:
        closing = code.before(brackets.end - 1)
        end = closing.start if closing.text == b"," else brackets.end - 1
        inside = Span(brackets.start + 1, end)
        return wrap(inside, splat + b"(", b")", cut_before=inside.start - found.start, cut_after=brackets.end - end)
    return (Edit(found.start, head_end, splat),)


def _type_of(project: Project, source: Source, found: Construction) -> bytes | None:
    """How to name the constructed type at this place."""
    name = found.code[found.name]
    if found.form == "initializer" and not _is_base(project, source, found, name):
        # A parameter may have the member's name.
        is_shadowed = name in lexing.words(source.scopes_at(found.start).lead(found.start).rpartition(b")")[0])
        return b"decltype(this->%s)" % name if is_shadowed else b"decltype(%s)" % name
    span = declared_type(source, found) if found.form == "variable" else found.name
    return source.raw[span.start : span.end] if span else None


def _is_base(project: Project, source: Source, found: Construction, name: bytes) -> bool:
    if not name.replace(b"_", b"").isalnum() or aliases.meaning(project, source, name):
        return True
    scopes = source.scopes_at(found.start)
    heads = b" ".join([scopes.lead(found.start), *(scope.head for scope in scopes.around(found.start))])
    return bool(
        re.search(rb"\b(?:typename|class)\s+%s\b" % name, heads) or re.search(rb"using\s+%s\s*=" % name, source.masked)
    )


def _meanings(project: Project, source: Source, found: Construction, spelled: bytes) -> list[aliases.Meaning]:
    """What the text says that the type is."""
    names = [spelled.rpartition(b"::")[2].removeprefix(b"const ")]
    if found.form == "initializer":
        member = found.code[found.name]
        declaration = re.compile(rb"(\w+)\s+(?:\w+\s*,\s*)*%s\s*[;,={]" % re.escape(member))
        visible = (other for other in [source, *project.graph.sources(source.path)] if member in other.raw)
        names += next(filter(None, (declaration.findall(other.masked) for other in visible)), [])
    return [meaning for name in names if (meaning := aliases.meaning(project, source, name))]


def _is_complex(project: Project, source: Source, meanings: list[aliases.Meaning], evidence: Evidence) -> bool:
    if meanings:
        return any(meaning.origin in vectors.COMPLEX_NAMES for meaning in meanings)
    # To clang hipFloatComplex is float2, so for a template go by what its users call it.
    users = [source, *map(project.read, evidence.via)]
    named = (aliases.meaning(project, user, token.text) for user in users for token in aliases.mentions(project, user))
    return "pair" in evidence.words and any(meaning and meaning.origin in vectors.COMPLEX_NAMES for meaning in named)


RULE = Rule(
    name="vec-splat",
    since=Version(7),
    summary="a vector built from one scalar",
    why="""
    `(float4)2.0f` gave 2, 2, 2, 2. From HIP 7 it compiles without a word and gives 2, 0, 0, 0. So do constructor
    calls, member initialisers, and the same through templates and macros. The fix evaluates the scalar once and
    works in constant expressions. Zero and rank 1 need nothing. Braces get an unsafe fix, since CUDA fills x
    alone there too; with `--min-hip 7` every fix is unsafe, since the author may mean it. Complex types get no
    fix, nor does a construction inside a library's template, such as `emplace_back(2.0f)`.
    """,
    before="float4 scaled(float4 v) { return v * (float4)2.0f; }",
    after="float4 scaled(float4 v) { return v * hipcompat::splat<float4>(2.0f); }",
    scan=scan,
    advise=advise,
    marks=MARKS,
    in_strings=regex(
        rb"\((?:u?(?:char|short|int|long)|float|double)[234]\)\s*(?![0.]+f?\b(?![.\d]))[\w(.-]|\b(?:u?(?:char|short|int|long)|float|double)[234]\([^,()]+\)"
    ),
    needs_older_hip=True,
)
