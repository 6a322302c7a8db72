import re
from collections.abc import Iterator

from hipcompat.codemod.project import cuda
from hipcompat.codemod.project.declarations import declarations
from hipcompat.codemod.project.expansion import enclosing_calls, spellings
from hipcompat.codemod.project.project import Project, code_files, compiled_with, remembered
from hipcompat.codemod.rule import Advice, Candidate, Fix, NoFix, Rule
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import Version
from hipcompat.patterns import regex

_SYMBOLS = (b"hipGetDeviceProperties", b"hipChooseDevice")
_LIBRARY = regex(rb"libamdhip64\.so(?:\.(\d+))?")
_OLD_PATH = regex(rb"/opt/rocm/hip/lib/(lib\w+\.so)")
_LOADS = regex(rb"(?i)sym|procaddr|load|resolve|lookup|func")
_ONLY_SAYS = regex(rb"(?i)print|puts|log|check|err|warn|assert|trace|str\w*cmp|hipGetProcAddress")


def scan(project: Project, source: Source) -> Iterator[Candidate]:
    for name in (name for name in _SYMBOLS if re.search(rb"%s\b(?!\s*\()" % name, source.raw)):
        if _loads_symbols(project) and _has_new_layout(project, compiled_with(project, source)):
            yield from _lookups(project, source, name)
    if b"libamdhip64.so." in source.raw:
        strings = lexing.spans(source.text, b'"')
        named = [found for span in strings for found in _LIBRARY.finditer(source.text, *span)]
        if named and all(found[1] and int(found[1]) < 7 for found in named):
            newest = max(named, key=lambda found: int(found[1]))
            since = Version(max(6, int(newest[1]) + 1))
            change = f"HIP {since.major} has no {newest[0].decode()}"
            advice = Advice(change, NoFix("load libamdhip64.so, or try each major version"))
            yield Candidate(source, newest.start(), since=since, advice=advice)
    yield from _in_old_folder(source) if b"/hip/lib/lib" in source.raw else ()


def _in_old_folder(source: Source) -> Iterator[Candidate]:
    """Not where the file tries the library elsewhere too."""
    strings = [(start, source.text[start:end]) for start, end in lexing.spans(source.text, b'"')]
    for start, text in strings:
        found = _OLD_PATH.search(text)
        if found and all(_OLD_PATH.search(other) for _, other in strings if found[1] in other):
            advice = Advice("from HIP 6 ROCm has no folder `hip`", NoFix(f"load {found[1].decode()} by its name alone"))
            yield Candidate(source, start, advice=advice)


@remembered
def _loads_symbols(project: Project) -> bool:
    return any(b"dlsym" in each.raw or b"ProcAddress" in each.raw for each in code_files(project))


def _has_new_layout(project: Project, unit: list[Source]) -> bool:
    """A loader with a struct of its own has the layout that the old symbol fills."""
    is_aware = any(b"R0600" in each.raw or b"R0000" in each.raw for each in unit)
    has_own = any(declarations(project, each, b"hipDeviceProp_t") for each in unit)
    return not is_aware and not has_own and any(cuda.includes_hip(project, each) for each in unit)


def _lookups(project: Project, source: Source, name: bytes) -> Iterator[Candidate]:
    change = f"from HIP 6 the symbol `{name.decode()}` fills the old layout of `hipDeviceProp_t`"
    for start, end in lexing.spans(source.text, b'"'):
        code, callers = source.code_at(start), [caller for caller, _ in enclosing_calls(source, start)][:1]
        if source.text[start + 1 : end - 1] == name and code and code.before(start - 1).text != b"<":
            is_printed = source.masked[:start].rstrip().endswith((b"<<", b"==")) or any(map(_ONLY_SAYS.search, callers))
            if not is_printed:
                gated = b'%s_RENAMED(HIP_6_0, "%s", "%sR0600")' % (project.settings.prefix.macro.encode(), name, name)
                fix = Fix((Edit(start, end, gated),), safe=False, needs_support=True)
                yield Candidate(source, start, advice=Advice(change, fix))
    for offset in source.find(name):
        is_call = source.masked[offset + len(name) :][:20].lstrip().startswith(b"(")
        if not is_call and _is_looked_up_as_spelled(project, source, offset):
            yield Candidate(source, offset, advice=Advice(change, NoFix("expand the name before it is made a string")))


def _is_looked_up_as_spelled(project: Project, source: Source, offset: int) -> bool:
    """An argument that goes through a second macro is expanded, and gets the suffix. One that is quoted is not."""
    called, index = next(enclosing_calls(source, offset), (b"", 0))
    for name in spellings(project, source, offset, called) if called else ():
        for home in (each for each in compiled_with(project, source) if name in each.raw):
            for macro in (each for each in home.macros.get(name, ()) if index < len(each.parameters or ())):
                quotes = re.search(rb"(?<!#)#\s*%s\b" % re.escape((macro.parameters or ())[index]), home.body(macro))
                if quotes and _LOADS.search(home.body(macro)):
                    return True
    return False


RULE = Rule(
    name="dynamic-load",
    since=Version(6),
    summary="`dlsym` of the device properties, and the runtime's file name",
    why="""
    From HIP 6 a macro turns `hipGetDeviceProperties` and `hipChooseDevice` into names that end in `R0600`. The plain
    symbols are still there, and take the old, smaller struct, so every field is read from the wrong place. The fix
    is unsafe, as the runtime that is loaded may be older than the headers. Loading `libamdhip64.so.5` or `.so.6`
    alone is reported too, and so is a library that is only looked for in /opt/rocm/hip/lib.
    """,
    before='#include <dlfcn.h>\nvoid* find(void* hip) { return dlsym(hip, "hipGetDeviceProperties"); }',
    after="#include <dlfcn.h>\nvoid* find(void* hip) { return dlsym(hip, "
    'HIPCOMPAT_RENAMED(HIP_6_0, "hipGetDeviceProperties", "hipGetDevicePropertiesR0600")); }',
    scan=scan,
)
