"""Whether a project has any build with HIP's headers and a plain C++ compiler."""

import re

from hipcompat.codemod.project import build_files
from hipcompat.codemod.project.project import Project, is_private, remembered
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

BY_HIP_COMPILER = {b"__HIPCC__": 1, b"__HIP__": 1}

_USES_HIP_COMPILER = regex(rb"hip::device|CXX\w*[\s:?=\"]+\S*hipcc\b")
_PREPARES_HOST_COMPILER = regex(rb"__HIP_PLATFORM_|cpp_config|hipconfig\S*\s+-C|(?:HIP|hip)_(?:DEFINITIONS|LIBRARIES)")
_LINKS = regex(rb"(?i:target_link_libraries)\s*\(\s*(\S+)\s+(?!INTERFACE)")


def has_hip_compiler_alone(project: Project, source: Source) -> bool:
    """For the project's private C++. Its users may compile a public header as they like."""
    return is_private(project, source) and not source.path.endswith(".c") and _shows_no_host_build(project)


@remembered
def _shows_no_host_build(project: Project) -> bool:
    """Such a build needs the platform's macro, from a flag or from one of ROCm's CMake targets."""
    if project.database.files or build_files.passes(project, _PREPARES_HOST_COMPILER):
        return False
    files = (file for file in build_files.all_of(project) if b"::" in file.raw)
    texts = (each.text for file in files for each in build_files.statements(project, file))
    links = [(found[1], text) for text in texts if (found := _LINKS.match(text))]
    with_rocm = {target for target, text in links if re.search(rb"\b(?:hip|roc)::", text)}
    with_device = {target for target, text in links if b"hip::device" in text}
    return with_rocm == with_device and build_files.passes(project, _USES_HIP_COMPILER)
