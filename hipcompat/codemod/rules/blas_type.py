import re
from collections.abc import Iterator

from hipcompat.codemod.analysis import numbers, rows
from hipcompat.codemod.project import macro_hazards
from hipcompat.codemod.project.declarations import (
    INTEGERS,
    declared_type,
    receiver_words,
    seeing,
    type_words,
    with_aliases,
)
from hipcompat.codemod.project.expansion import enclosing_calls
from hipcompat.codemod.project.project import Project, code_files, compiled_with, remembered, uses
from hipcompat.codemod.project.reach import is_compiled_from
from hipcompat.codemod.rule import Advice, Candidate, Fix, NoFix, Rule
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.edits import Edit, wrap
from hipcompat.codemod.source.expressions import operands, postfix_start
from hipcompat.codemod.source.file import Source
from hipcompat.hip.changes import Row
from hipcompat.hip.versions import HIP_7, Version
from hipcompat.patterns import regex

_ENUM = b"hipblasDatatype_t"
_OLD_TYPE = regex(rb"hipblasDatatype_t|BLAS_DATATYPE|BLAS_[RC]_\d")
_NEW_COMPUTE = regex(rb"hipblasComputeType_t|BLAS_COMPUTE")
_NUMBER_GIVEN = regex(rb"(?:[\w\]]\s*=|\breturn)\s*(-?\d*\.\d*f?|-?[1-9]\d*|0)\s*[;,]")
_METHOD = regex(rb"(?:\.|->)\s*(?:real|imag)\s*\(")
_ORDERED = regex(rb"(?:[<>]=|\s[<>])\s*\Z")
_ORDERS = regex(rb"\s*[<>]=|\s+[<>]\s+\w")
_COMPLAINS = regex(rb"(?i)err|unsupported|invalid|unknown|throw|not ")
_OF_THE_LIBRARY = regex(rb"hipblas(?:[CZ]|Sc|Dz|I[cz])[a-z]\w+")
_FOR_LT = regex(rb"hipblasLt\w+|hipblaslt_ext")


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    for row, span in rows.uses(project, source, "type"):
        is_for_lt = any(_FOR_LT.match(name) for name, _ in enclosing_calls(source, span.start))
        if row.word.isupper() and not is_for_lt and not _needs_porting(project, source):
            continue
        since = Version(6) if is_for_lt else row.since
        change = (
            f"from {'the hipBLASLt of HIP 6.0' if is_for_lt else row.when} `{row.to.decode()}` replaces `{row.name}`"
        )
        advice = Advice(change, _respell(project, source, span, row, is_for_lt))
        yield Candidate(source, span.start, since=since, advice=advice)
    for row, offset in rows.pasted(project, source, "type"):
        advice = Advice(f"from {row.when} `{row.to.decode()}` replaces `{row.name}`", NoFix(rows.PASTED))
        yield Candidate(source, offset, since=row.since, advice=advice)
    yield from _compute_arguments(project, source)


def _compute_arguments(project: Project, source: Source) -> Iterator[Candidate]:
    for row, span in rows.uses(project, source, "compute"):
        yield from _compute_argument(project, source, span, row)
    if b"hipblas" in source.raw or seeing(project, source, b"hipblasGemm"):
        yield from _through_aliases(project, source)


@remembered
def _needs_porting(project: Project, source: Source) -> bool:
    """hipBLAS 3 keeps the old constants as macros for the new ones. So they are ported only along with a break."""
    files = (file for file in compiled_with(project, source) if not file.is_generated)
    return bool(_enum_obstacle(project, source, False)) or any(_has_break(project, file) for file in files)


@remembered
def _has_break(project: Project, source: Source) -> bool:
    named = rows.uses(project, source, "type")
    offsets = [span.start for row, span in named if not row.word.isupper() or _is_compute_type(source, span, row)]
    offsets += (each.offset for each in _compute_arguments(project, source))
    return any(is_compiled_from(project, source, offset, HIP_7) for offset in offsets)


def _is_compute_type(source: Source, span: Span, row: Row) -> bool:
    """A port from CUDA defines cuBLAS's compute types as the old data types."""
    macro = source.macro_at(span.start)
    return bool(macro and re.match(rb"(?i)cublas_?compute", macro.name) and source.body(macro) == row.word)


def _respell(project: Project, source: Source, span: Span, row: Row, is_for_lt: bool) -> Fix | NoFix:
    prefix = project.settings.prefix.macro.encode()
    is_enum = row.word == _ENUM or row.word.isupper()
    if quoting := macro_hazards.quoting(project, source, span):
        return NoFix(f"{quoting}, so rewrite it by hand")
    if obstacle := _enum_obstacle(project, source, is_for_lt) if is_enum else _complex_obstacle(project, source, row):
        return NoFix(obstacle)
    is_plain = rows.oldest(project, source, span.start) >= (Version(6) if is_for_lt else row.since)
    text = row.to if is_plain else b"%s_%s" % (prefix, row.fields["alias"].encode())
    if is_for_lt and not is_plain:
        text = b"%s_RENAMED(HIP_6_0, %s, %s)" % (prefix, row.word, row.to)
    if is_enum and _is_compute_type(source, span, row):
        compute = b"%s_BLAS_COMPUTE%s" % (prefix, b"_TYPE" if row.word == _ENUM else b"(%s)" % text)
        return Fix((Edit(*span, compute),), needs_support=True)
    return Fix((Edit(*span, text),), needs_support=not is_plain)


@remembered
def _enum_obstacle(project: Project, source: Source, is_for_lt: bool) -> str | None:
    """The fix would turn the error into a wrong value, or into another error."""
    if not is_for_lt and re.search(rb"hipblasLtMat\w+Create", source.masked) and source.has(_ENUM):
        return "hipBLASLt took that from HIP 6.0 already; give the two libraries a type each"
    for file in (each for each in compiled_with(project, source) if b"BLAS_" in each.raw or _ENUM in each.raw):
        names = {*re.findall(rb"\bHIPBLAS_[RC]_\d+\w", file.masked), *re.findall(_ENUM + rb"[\s&*]+(\w+)", file.masked)}
        spans = (Span(at, at + len(name)) for name in names for at in file.find(name) if file.code_at(at))
        numeric = (span for span in spans if _is_number(project, file, span))
        is_taken = any(_OLD_TYPE.search(b" ".join(type_words(project, file, span))) for span in numeric)
        if not file.is_generated and (is_taken or any(numbers.conversions(file, _ENUM))):
            return f"its values differ, and {file.path.rpartition('/')[2]} takes them as numbers"
    return None


def _is_number(project: Project, source: Source, name: Span) -> bool:
    """To print it is to take it as one, but for a complaint about a type that is not supported."""
    span, lead = numbers.operand_at(source, name), source.scopes_at(name.start).lead(name.start)
    if _COMPLAINS.search(source.text[name.start - len(lead) : name.start]):
        return False
    code = source.code_at(name.start)
    assert code
    is_ordered = _ORDERED.search(code.text, max(code.start, span.start - 4), span.start) or _ORDERS.match(
        code.text, span.end
    )
    if is_ordered or (not declared_type(source, name.start) and INTEGERS & receiver_words(project, source, span)):
        return True
    is_whole = code.before(span.start).text in (b",", b"<") and code.after(span.end).text in (b",", b")", b"<", b";")
    return bool(numbers.numeric_use(source, span) or (is_whole and re.search(rb"printf\s*\([^()]*\Z|<<\s*\Z", lead)))


@remembered
def _complex_obstacle(project: Project, source: Source, row: Row) -> str | None:
    """hipBLAS's own class had methods and an implicit constructor, and was a type of its own to overload on."""
    files = [each for each in compiled_with(project, source) if not each.is_generated]
    users = [each for each in files if row.word in each.raw]
    is_alone = not any(
        b"complex" in each.masked.replace(b"hip_complex", b"") for each in files
    )  # no other class has such methods
    for file in files:
        for found in _METHOD.finditer(file.masked) if is_alone or seeing(project, file, row.word) else ():
            code = file.code_at(found.start())
            start = postfix_start(code, found.start()) if code else None
            if is_alone or (start is not None and row.word in type_words(project, file, Span(start, found.start()))):
                return "that has no `real()` or `imag()`; use `x` and `y`"
    values = (Span(*found.span(1)) for found in _NUMBER_GIVEN.finditer(source.masked) if source.code_at(found.start()))
    if any(_is_made_of(project, source, value, row) for value in values):
        return "that is not made from a number; give both parts"
    if any(re.search(rb"operator\s*[-+*/=!]=?\s*\([^()]*\b%s\b" % row.word, each.masked) for each in users):
        return "that has operators of its own, which go lane by lane and clash with yours; write functions"
    one_part = re.compile(rb"\b%s\s*(?:\w+\s*=?\s*)?[({]\s*-?[\d.]*[1-9][\d.]*f?\s*[)}]" % row.word)
    if one_part.search(source.masked) and rows.is_defined_anywhere(project, source, b"HIPBLAS_V2"):
        return "before HIP 7 that puts one number in both parts; give both"
    twins = rb"float2|hip(?:Float)?Complex" if row.to == b"hipComplex" else rb"double2|hipDoubleComplex"
    if name := _overloaded(project, twins):
        return f"the project's own `{name.decode()}` would then be the library's; drop it from hipBLAS 3 on"
    heads = {scope.head for each in users for scope in each.scopes.all if scope.kind in ("function", "class")}
    unnamed = {re.sub(rb"(?<=[\s&*])\w+(?=[,)])|\s", b"", head) for head in heads}
    has_twin = len({re.sub(twins, row.word, head) for head in unnamed}) < len(unnamed)
    return "that has an overload of its own here; drop one" if has_twin else None


@remembered
def _overloaded(project: Project, twins: bytes) -> bytes | None:
    """A function of hipBLAS's that the project overloads for HIP's type. Anywhere, since its symbol would clash too."""
    takes_twin = re.compile(rb"\([^{]*\b(?:%s)\b" % twins)
    files = (file for file in code_files(project) if b"hipblas" in file.raw and re.search(twins, file.raw))
    functions = (scope for file in files for scope in file.scopes.all if scope.kind == "function")
    own = (each for each in functions if _OF_THE_LIBRARY.fullmatch(each.name or b"") and takes_twin.search(each.head))
    return next((each.name for each in own), None)


def _is_made_of(project: Project, source: Source, number: Span, row: Row) -> bool:
    is_null = source.masked[slice(*number)] == b"0" and b"*" in source.scopes_at(number.start).lead(number.start)
    return not is_null and row.word in receiver_words(project, source, number)


def _through_aliases(project: Project, source: Source) -> Iterator[Candidate]:
    """After `#define cublasGemmEx hipblasGemmEx`, the calls go by the other name."""
    for home in seeing(project, source, b"hipblasGemm"):
        for row, span in rows.uses(project, home, "compute"):
            macro = home.macro_at(span.start)
            if macro and home.body(macro) == row.word:
                for offset in (at for user, at in uses(project, home, macro.name) if user is source):
                    yield from _compute_argument(project, source, Span(offset, offset + len(macro.name)), row)


def _compute_argument(project: Project, source: Source, name: Span, row: Row) -> Iterator[Candidate]:
    code = source.code_at(name.start)
    if not code or (opener := code.after(name.end)).text != b"(":
        return
    arguments, index = operands(code, opener.start), row.fields["argument"]
    change = f"from {row.when} `{row.name}` takes a `hipblasComputeType_t`"
    if (
        arguments
        and re.search(rb"\.\.\.|__VA_ARGS__", code[arguments[-1]])
        and not _names_compute_type(project, source)
    ):
        advice = Advice(
            change, NoFix(f"where this is called, wrap that argument in {project.settings.prefix.macro}_BLAS_COMPUTE")
        )
        yield Candidate(source, name.start, since=row.since, advice=advice)
    if len(arguments) <= index + 1 or not _is_data_type(project, source, arguments[index]):
        return
    span, prefix = arguments[index], project.settings.prefix.macro.encode()
    fix: Fix | NoFix = Fix(wrap(span, prefix + b"_BLAS_COMPUTE(", b")"), safe=row.is_checked, needs_support=True)
    if source.splits(span) or not rows.is_repeatable(re.sub(rb"\w+(?:<[\w\s:]+>)?\(\w*\)", b"", code[span])):
        fix = NoFix(f"put it in a variable, and pass {prefix.decode()}_BLAS_COMPUTE of that")
    elif quoting := macro_hazards.quoting(project, source, span):
        fix = NoFix(f"{quoting}, so rewrite it by hand")
    advice = Advice(f"{change} here", fix)
    yield Candidate(source, span.start, since=row.since, advice=advice)


def _is_data_type(project: Project, source: Source, span: Span) -> bool:
    """Where the declarations do not say, a project that never names a compute type cannot be passing one."""
    text = source.masked[span.start : span.end]
    words = b" ".join(with_aliases(project, source, text) | type_words(project, source, span) | lexing.words(text))
    if _NEW_COMPUTE.search(words) or re.search(rb"(?i)cublas_?compute", words):
        return False
    return bool(_OLD_TYPE.search(words)) or not _names_compute_type(project, source)


def _names_compute_type(project: Project, source: Source) -> bool:
    return any(_NEW_COMPUTE.search(each.raw) for each in compiled_with(project, source) if not each.is_generated)


RULE = Rule(
    name="blas-type",
    since=Version(6),
    summary="hipBLAS's own data types and complex numbers, and the compute type of GemmEx",
    why="""
    hipBLAS 3, which comes with HIP 7, takes HIP's `hipDataType` and `hipComplex`, and its GemmEx takes a compute
    type. hipBLAS 2 does the same under `HIPBLAS_V2`. The fix is a macro for whichever the library in use has. The
    old and new enums have different values, so there is no fix where one is taken as a number. Constants such
    as `HIPBLAS_R_32F` live on as macros, and are left alone in code that has no other break.
    """,
    before="hipblasDatatype_t type;",
    after="HIPCOMPAT_BLAS_DATATYPE type;",
    scan=scan,
)
