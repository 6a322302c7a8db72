"""Builds that join, package or convert a file in a way to which the support header cannot be added."""

import os
import re
from collections.abc import Iterator

from hipcompat.codemod.fixing.copying import ALL_HEADERS, commands_of, glob_of
from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.project import Project, python_files, remembered
from hipcompat.codemod.source.file import Source
from hipcompat.paths import base_name, is_within
from hipcompat.patterns import regex

_JOINS = regex(rb"(?:\A|[\s;&(@])cat\s|(?i:file\s*\(\s*READ\s)")
_AMALGAMATES = regex(r"(?i:amalgam|single[-_ ]?(?:header|file|include))")
_FOR_PYTHON = ("MANIFEST.in", "setup.py", "setup.cfg", "pyproject.toml")
_WRITES_TO_BUILD_FOLDER = regex(rb"BINARY_DIR|OUTPUT\s++(?!\S*SOURCE_DIR)")
_GIVES_FOLDER = regex(rb"-I|-iquote|(?i:include_directories)|INCLUDE_CURRENT_DIR")


def files_taking(project: Project, user: Source, copy: str) -> Iterator[Source]:
    """Those that take `user` elsewhere, and do not know of the support header."""
    indirectly = () if kinds.is_source(user.path) else _taking_indirectly(project, user)
    files = (*indirectly, *_hipifying_elsewhere(project, user), *_packaging(project, user))
    return (file for file in files if base_name(copy) not in file.raw)


def _taking_indirectly(project: Project, header: Source) -> Iterator[Source]:
    """The files that join it to others, or that list its stem and add the extension, as `$(NAMES:%=src/%.h)` does."""
    own = base_name(header.path)
    stem, extension = os.path.splitext(own)
    whole, bare = (re.compile(rb"(?<![\w.-])%s(?![\w./-])" % re.escape(each)) for each in (own, stem))
    adds_extension = re.compile(rb"(?:[%%)}]|\$\w+|addsuffix\s+)%s\b" % re.escape(extension))
    for file in (file for file in build_files.all_of(project) if stem in file.raw):
        copying = [each.text for each in commands_of(project, file)]
        is_derived = any(map(adds_extension.search, copying)) and any(map(bare.search, copying))
        naming = (each.text for each in build_files.statements(project, file) if own in each.text)
        if is_derived or any(_JOINS.search(text) and whole.search(text) for text in naming):
            yield file
    for file in _amalgamating(project):
        is_globbed = glob_of(header) in file.raw and not ALL_HEADERS.search(file.raw)
        if whole.search(file.raw) or (bare.search(file.raw) and adds_extension.search(file.raw)) or is_globbed:
            yield file


@remembered
def _amalgamating(project: Project) -> list[Source]:
    scripts = (*build_files.all_of(project), *python_files(project))
    return [file for file in scripts if _AMALGAMATES.search(os.path.basename(file.path))]


def _packaging(project: Project, user: Source) -> Iterator[Source]:
    """The files that put it in a Python package, by its name or its extension, and leave out plain headers."""
    paths = (path for name in _FOR_PYTHON for path in project.tree.by_name.get(name, ()))
    files = [project.read(path) for path in paths if is_within(user.path, os.path.dirname(path))]
    lists = {
        file: file.raw
        if file.path.endswith(".in")
        else b" ".join(re.findall(rb"(?s)package.data.*?(?:\}|\n\n)", file.raw))
        for file in files
    }
    if not any(map(ALL_HEADERS.search, lists.values())):
        listed = re.compile(rb"(?:\b%s|%s)(?![\w.])" % (re.escape(base_name(user.path)), re.escape(glob_of(user))))
        yield from (file for file, text in lists.items() if listed.search(text))


def _hipifying_elsewhere(project: Project, user: Source) -> Iterator[Source]:
    """The build files that convert a list of files into another folder, with no include folder that leads back."""
    files = build_files.above(project, os.path.dirname(user.path))
    if any(_GIVES_FOLDER.search(file.raw) for file in files):
        return
    ending = re.escape(os.path.splitext(base_name(user.path))[1])
    for file in files:
        if re.search(rb"(?i)hipify", file.raw):
            rules = re.findall(rb"(?m)^(\S*)%\S*[ \t]*:[ \t]*(\S*)%(?:\.cuh?\b|\s)", file.raw)
            is_elsewhere, is_taken = bool(_WRITES_TO_BUILD_FOLDER.search(file.raw)), user.path.endswith(".cu")
        else:  # with `sed`, say
            rules = re.findall(rb"(?m)^(\S*)%%\.(?:hip|cpp|cc|cu)[ \t]*:[ \t]*(\S*)%%%s\b" % ending, file.raw)
            is_elsewhere, is_taken = False, True
        # If its own headers arrive though the list lacks them, so will another.
        needed = project.graph.closure(user.path) - ({user.path} if is_taken else set())
        is_elsewhere |= any(made != given for made, given in rules)
        if is_elsewhere and all(base_name(path) in file.raw for path in needed):
            yield file
