"""Files that are code, though their extension does not say so."""

import os
import re
from itertools import pairwise

from hipcompat import disk
from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.discovery import Discovery
from hipcompat.codemod.project.project import Project
from hipcompat.paths import is_within
from hipcompat.patterns import regex

_NAMES_LANGUAGE = regex(rb"-x\s*(?:hip|c\+\+)|LANGUAGE\s+(?:HIP|CXX)")
_INCLUDES = regex(rb"(?m)^[ \t]*#[ \t]*include")


def in_named_folders(project: Project, discovery: Discovery) -> set[str]:
    """Those that the build compiles, and those that the project's files include."""
    tree = project.tree
    if not tree.named_folders:
        return set()
    compiled = {path for path in _compiled(project) if discovery.settings_at(os.path.dirname(path)) == project.settings}
    return {
        path
        for path in project.graph.spread(project.named | compiled) - project.named
        if not kinds.is_code(path)
        and any(is_within(path, folder) for folder in tree.named_folders)
        and path in tree.by_name.get(os.path.basename(path), ())
        and discovery.is_in_scope(path)
        and disk.is_file(path)
    }


def _compiled(project: Project) -> list[str]:
    """A compiler must be told their language. The extensions are in that statement, or in the rule above it."""
    extensions: set[bytes] = set()
    for file in (file for file in build_files.all_of(project) if _NAMES_LANGUAGE.search(file.raw)):
        texts = [b"", *(statement.text for statement in build_files.statements(project, file))]
        telling = (above + text for above, text in pairwise(texts) if _NAMES_LANGUAGE.search(text))
        extensions.update(re.findall(rb"[\w%*](\.\w+)", b" ".join(telling)))
    ends = tuple(map(os.fsdecode, extensions - {b".o", b".cl", b".md", b".py"}))
    paths = (path for path in project.tree.listing.files if path.endswith(ends)) if ends else ()
    return [
        path
        for path in paths
        if not kinds.can_include(path) and not kinds.is_build_file(path) and _INCLUDES.search(project.read(path).raw)
    ]
