import re
from collections.abc import Iterator

from hipcompat.codemod.analysis import rows
from hipcompat.codemod.project.declarations import declared_type, seeing, with_aliases
from hipcompat.codemod.project.expansion import arguments_for
from hipcompat.codemod.project.preamble import comes_before_hip, is_defined_first
from hipcompat.codemod.project.project import Project, definitions, uses
from hipcompat.codemod.project.reach import is_compiled_from
from hipcompat.codemod.rule import Advice, Candidate, Fix, NoFix, Rule
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.conditions import assuming
from hipcompat.codemod.source.directives import Macro
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.expressions import is_member_or_qualified, operands
from hipcompat.codemod.source.file import Source
from hipcompat.hip import changes
from hipcompat.hip.changes import Row
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_SPELLINGS = {b"half": b"__half", b"half2": b"__half2"} | {
    maker + b"nv_bfloat16" + lanes: b"__hip_bfloat16" + lanes for maker in (b"", b"__") for lanes in (b"", b"2")
}
_OPERATOR = regex(rb"operator\s*([-+*/<>=!]=?)(?=\s*\()")


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    sites = [
        (row, Span(at, at + len(row.word)))
        for row in rows.mentioned(project, source, "gained")
        for at in _outside_functions(source, row.word)
    ]
    for found in _OPERATOR.finditer(source.masked) if b"bfloat16" in source.raw else ():
        sites += [(row, Span(*found.span())) for row in changes.by_word("gained").get(b"operator" + found[1], ())]
    for row, name in sites:
        if _clashes(project, source, name, row) and not _is_switched_off(project, source, name.start, row):
            change = f"from HIP {row.since} this clashes with HIP's own `{row.word.decode()}`"
            yield Candidate(source, name.start, since=row.since, advice=Advice(change, _guard(source, name, row)))


def _outside_functions(source: Source, word: bytes) -> Iterator[int]:
    """A call has none of a declaration's words before it, and finding that out takes no masking."""
    if re.search(rb"(?:\w[\s*&]+|\}\s*)(?<!return )%s\b" % word, b"\n".join(_leads(source, word))):
        yield from (at for at in source.find(word) if not source.scopes.function(at))


def _leads(source: Source, word: bytes) -> Iterator[bytes]:
    return (
        source.raw[max(0, found.start() - 24) : found.end()] + b";"
        for found in lexing.word_pattern(word).finditer(source.raw)
    )


def _is_switched_off(project: Project, source: Source, offset: int, row: Row) -> bool:
    switch = row.fields.get("switch")
    return bool(switch) and (
        is_defined_first(project, source, str(switch)) or source.is_skipped(offset, assuming({str(switch).encode(): 0}))
    )


def _clashes(project: Project, source: Source, name: Span, row: Row) -> bool:
    code, is_function = source.code, "(" in row.name
    if macro := source.macro_at(name.start):
        return _is_stamped_out(project, source, name, macro, row)
    if source.directive_at(name.start):
        is_defined = any(macro.name_offset == name.start for macro in source.macros.get(row.word, ()))
        return is_defined and row.name.endswith("(*)") and comes_before_hip(project, source, name.start)
    around = [scope for scope in source.scopes.around(name.start) if scope.kind != "linkage"]
    named = [scope for scope in around if not re.search(rb"namespace\s*\Z|\binline\s+namespace", scope.head)]
    lead = source.scopes.lead(name.start)
    if any(scope.kind != "namespace" for scope in around) or is_member_or_qualified(code, name.start):
        return False
    if not is_function:
        has_header = "header" not in row.fields or seeing(project, source, row.fields["header"].encode())
        is_forward = code.before(name.start).text in (b"struct", b"class") and code.after(name.end).text == b";"
        is_declared = declared_type(source, name.start) and b"(" not in lead and not is_forward
        return bool(not named and has_header and is_declared)
    opener = code.after(name.end)
    is_template = b"template" in lead and not row.fields.get("template")
    if opener.text != b"(" or not re.search(rb"\w", lead) or is_template or b"=" in lead:
        return False
    # A function for the host alone overloads one for the device.
    if not row.word.startswith((b"hip", b"operator")) and not _is_for_device(project, source, lead):
        return False
    wanted = row.name.partition("(")[2][:-1].encode()
    types = [_type_of(project, source, span) for span in operands(code, opener.start)]
    same = 2 if row.word.startswith((b"operator", b"atomic", b"unsafe", b"__hm", b"__ha", b"__hs")) else 1
    if wanted != b"*" and (not types or any(each != wanted for each in types[:same])):
        return False
    if row.fields.get("template") and b"template" not in lead:
        return False
    if row.word.startswith(b"operator") and len(types) != 2:
        return False
    if not named:
        return _has_body(source, opener.start) or b"static" in lead or wanted == b"*"
    return _meets_hips(project, source, named[-1].head.split()[-1], row.word, wanted.startswith(b"__"))


def _is_for_device(project: Project, source: Source, lead: bytes) -> bool:
    return bool(re.search(rb"__device__|\b[A-Z_]{4,}\b", lead)) or any(
        b"__device__" in home.body(macro)
        for word in lexing.words(lead)
        for home, macro in definitions(project, source, word)
    )


def _is_stamped_out(project: Project, source: Source, name: Span, macro: Macro, row: Row) -> bool:
    """By a macro that defines the function for the type that it is given."""
    lead = source.scopes_at(name.start).lead(name.start)
    first = re.compile(rb"\s*\(\s*(?:const\s+)?(\w+)").match(source.masked, name.end)
    if not first or first[1] not in (macro.parameters or ()) or b"template" in lead or b"__device__" not in lead:
        return False
    return any(
        _type_of(project, user, span) == row.name.partition("(")[2][:-1].encode()
        for user, span in arguments_for(project, source, macro, first[1])
        if not user.directive_at(span.start) and not user.scopes.around(span.start)
        if is_compiled_from(project, user, span.start, row.since)
    )


def _meets_hips(project: Project, source: Source, namespace: bytes, word: bytes, takes_hips_type: bool) -> bool:
    """In its namespace it hides HIP's, unless an argument's type brings that back. `using namespace` hides nothing."""
    opening = re.compile(rb"namespace\s+(?:\w+::)*%s\s*\{" % re.escape(namespace))
    using = re.compile(rb"using\s+namespace\s+[\w:]*\b%s\s*;" % re.escape(namespace))
    for user, at in uses(project, source, word):
        if user.scopes.function(at) and not is_member_or_qualified(user.code, at):
            if any(opening.search(scope.head + b"{") for scope in user.scopes.around(at)):
                if takes_hips_type:
                    return True
            elif any(using.search(each.masked) for each in seeing(project, user, namespace)):
                return True
    return False


def _has_body(source: Source, opener: int) -> bool:
    closer = source.code.closer(opener)
    return bool(closer and re.compile(rb"[\w\s]*\{").match(source.code.text, closer + 1))


def _type_of(project: Project, source: Source, parameter: Span) -> bytes:
    text = source.code[parameter]
    without_name = re.sub(rb"(?<=[\s*&])(?!long|short|int\b|(?:__)?half|__hip_|(?:__)?nv_)\w+\s*(?:=.*)?\Z", b"", text)
    words = set(with_aliases(project, source, without_name))
    if b"hip_bfloat16" not in words:  # the older type, which has gained nothing
        words = {_SPELLINGS.get(word, word) for word in words}
    if small := sorted(word for word in words if word.startswith((b"__half", b"__hip_bfloat16"))):
        return small[0]
    if words & {b"ushort", b"uint16_t"} or {b"unsigned", b"short"} <= words:
        return b"unsigned short"
    return b"long long" if re.search(rb"long\s+long", text) and b"unsigned" not in words else b""


def _guard(source: Source, name: Span, row: Row) -> Fix | NoFix:
    by_hand = NoFix(f"give it another name, or leave it out from HIP {row.since}")
    body = next((scope for scope in source.scopes.all if scope.start > name.start), None)
    if not body or body.kind != "function" or body.head_start > name.start or source.directive_at(name.start):
        return by_hand
    first, last = source.line_span(source.code.after(body.head_start).start), source.line_span(body.end - 1)
    has_neighbours = source.masked[first.start : body.head_start].strip() or source.masked[body.end : last.end].strip(
        b"; \t\r\n"
    )
    if has_neighbours or source.splits(Span(first.start, body.start)):
        return by_hand
    line_end, number = source.line_end_near(name.start), row.since.major * 10_000_000 + row.since.minor * 100_000
    opening = b"#if !defined(HIP_VERSION) || HIP_VERSION < %d%s" % (number, line_end)
    closing = (b"" if source.text.endswith(b"\n", 0, last.end) else line_end) + b"#endif" + line_end
    return Fix((Edit(first.start, first.start, opening), Edit(last.end, last.end, closing, (-1, 0))), safe=False)


RULE = Rule(
    name="name-clash",
    since=Version(5, 5),
    summary="a shim for something that HIP has since gained",
    why="""
    Projects filled HIP's gaps with their own `__hmax`, half `atomicAdd` or `__activemask`, and these now clash with
    HIP's. The fix is a version guard. It is unsafe, as HIP's function then runs in place of the shim. An overload
    for another type, a template and a member are left alone. The `_sync` functions belong to `sync-mask`.
    """,
    before="__device__ unsigned long long __activemask() { return __ballot(1); }",
    after="#if !defined(HIP_VERSION) || HIP_VERSION < 70000000\n"
    "__device__ unsigned long long __activemask() { return __ballot(1); }\n#endif",
    scan=scan,
)
