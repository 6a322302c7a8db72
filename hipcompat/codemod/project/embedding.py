"""Which files are handed to hipRTC or OpenCL as text, at run time, where no file of the project can be included."""

import os
import re

from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.project import Project, code_files, is_listed, python_files, remembered
from hipcompat.codemod.source.file import Source
from hipcompat.paths import base_name
from hipcompat.patterns import regex

_EMBEDS = regex(rb"(?i:xxd|bin2|embed|incbin|objcopy|file\s*\(\s*READ|stringi)")
_COMPILES_TEXT = regex(rb"Raw(?:Kernel|Module)|rtcCreateProgram|SourceModule|load_inline")
_UNMANGLED_KERNEL = regex(rb'extern\s*"C"\s*(?:\{[^#]*?|[\w\s()]*?)__global__')
_ENDING = regex(rb"""(?:["'}*]|%s)((?:[_-]\w+)?\.\w+)["']""")
_CXX = regex(rb"::|\b(?:template|namespace|class)\b")
_LISTS = regex(rb"(?i)add_(?:executable|library)|target_sources|source_group|install")


@remembered
def is_embedded(project: Project, source: Source) -> bool:
    if is_listed(source, project.settings.rtc_sources):
        return True
    has_device_code = any(word in source.raw for word in (b"__global__", b"__device__", b"KERNEL"))
    has_host_code = b"<<<" in source.raw or b"hiprtcCreateProgram" in source.raw
    if has_host_code or (not has_device_code and kinds.is_source(source.path)):
        return False
    if not has_device_code:  # device code can use its templates and constexpr functions all the same
        return b"constexpr" in source.raw and _is_handed_over(project, source)
    if source.has(b"main"):
        return False
    if _is_loaded_by_python(project, source):
        return True
    if not hosts(project):
        return False
    stands_alone = not source.includes and not project.graph.direct_includers(source.path)
    is_whole = kinds.is_source(source.path) and not project.graph.targets(source.path)
    expects_it = is_whole and b"__HIPCC_RTC__" in source.raw
    is_composed = _UNMANGLED_KERNEL.search(source.raw) and any(_composes(host, source) for host in hosts(project))
    is_named = bool(is_composed) or _is_named_by(hosts(project), source)
    return stands_alone or expects_it or is_named or _is_embedded_by_build(project, source)


def _is_handed_over(project: Project, header: Source) -> bool:
    quoted = b'"%s"' % base_name(header.path)
    naming = [host for host in hosts(project) if quoted in host.raw]
    return _is_named_by(naming, header) or (bool(hosts(project)) and _is_embedded_by_build(project, header))


@remembered
def joined_to(project: Project, source: Source) -> set[str]:
    """The extensions of the files that a step of the build takes along with the header, as when it joins their text."""
    if source.includes or kinds.is_source(source.path):
        return set()
    name = base_name(source.path)
    files = (file for file in {*build_files.all_of(project), *python_files(project)} if name in file.raw)
    texts = (each.text for file in files for each in build_files.statements(project, file) if name in each.text)
    steps = b" ".join(text for text in texts if not _LISTS.match(text))
    return set(map(os.fsdecode, re.findall(rb"\.\w+", steps))) if steps and not _CXX.search(source.masked) else set()


@remembered
def hosts(project: Project) -> list[Source]:
    """The files that call hipRTC, or NVRTC in code that is hipified."""
    return [file for file in code_files(project) if b"rtcCreateProgram" in file.raw]


def _is_loaded_by_python(project: Project, source: Source) -> bool:
    """Python finds a kernel by its C name."""
    return bool(_UNMANGLED_KERNEL.search(source.raw)) and any(
        _mentions(file, source) or _composes(file, source) for file in _python_hosts(project)
    )


def _composes(host: Source, source: Source) -> bool:
    """Whether it may put the file's name together: from an ending like `_kernel.h`, or its extension and folder."""
    endings = {ending for ending in _ENDING.findall(host.raw) if base_name(source.path).endswith(ending)}
    folder = re.escape(base_name(os.path.dirname(source.path)))
    has_folder = re.search(rb"""(?<!include )["'/]%s["'/]""" % folder, host.raw) or b"__file__" in host.raw
    return any(has_folder or not ending.startswith(b".") for ending in endings)


@remembered
def _python_hosts(project: Project) -> list[Source]:
    return [file for file in python_files(project) if _COMPILES_TEXT.search(file.raw)]


def _mentions(file: Source, source: Source) -> list[int]:
    if base_name(source.path) not in file.raw:
        return []
    name = re.escape(base_name(source.path))
    return [found.start() for found in re.finditer(rb"%s\b(?<![\w.-]%s)" % (name, name), file.raw)]


def is_read_by_opencl(project: Project, source: Source) -> bool:
    """At run time, or by an `#include` of a macro that the build defines."""
    if kinds.is_source(source.path):
        return False
    by_flag = re.compile(rb"-D\w+=\S*\b%s" % re.escape(base_name(source.path)))
    return _is_named_by(_opencl_hosts(project), source) or (
        _computes_includes(project) and build_files.passes(project, by_flag)
    )


@remembered
def _computes_includes(project: Project) -> bool:
    paths = (path for path in project.tree.listing.files if kinds.extension(path) in kinds.OPENCL)
    return any(project.read(path).has_computed_include for path in paths)


@remembered
def _opencl_hosts(project: Project) -> list[Source]:
    return [
        file for file in code_files(project) if b"CreateProgramWithSource" in file.raw or b"cl::Program" in file.raw
    ]


def _is_named_by(files: list[Source], source: Source) -> bool:
    """In a string or a comment, and not by an `#include`."""
    places = ((host, offset) for host in files if host is not source for offset in _mentions(host, source))
    return any(not host.directive_at(offset) or host.macro_at(offset) for host, offset in places)


def _is_embedded_by_build(project: Project, source: Source) -> bool:
    """By a step that makes data of it, or of all the files in its folder."""
    folder = re.escape(base_name(os.path.dirname(source.path)))
    return any(
        re.search(rb"(?i:glob|wildcard)[^)]*\b%s/\*" % folder, file.raw)
        or any(_EMBEDS.search(file.raw[max(0, at - 300) : at].rpartition(b")")[2]) for at in _mentions(file, source))
        or _is_in_embedded_list(project, file, source)
        for file in _embedding_files(project)
    )


def _is_in_embedded_list(project: Project, file: Source, source: Source) -> bool:
    """In a variable that the step reads, be it through others, such as that of a loop."""
    name, variables = base_name(source.path), set[bytes | None]()
    for each in build_files.statements(project, file) if kinds.is_build_file(file.path) and name in file.raw else ():
        if not variables.isdisjoint(each.variables_read) and _EMBEDS.search(each.text) and not _LISTS.match(each.text):
            return True
        if name in each.text or not variables.isdisjoint(each.variables_read):
            variables.add(each.variable)
    return False


@remembered
def _embedding_files(project: Project) -> list[Source]:
    """Beside build files, the assembler and the preprocessor can embed one too."""
    code = map(project.read, filter(kinds.can_include, project.tree.listing.files))
    return [file for file in build_files.all_of(project) if _EMBEDS.search(file.raw)] + [
        file for file in code if b"incbin" in file.raw or b"INCBIN" in file.raw or b"#embed" in file.raw
    ]
