"""Builds that install or copy a file by name. The support header must then go along with it."""

import os
import re
from collections.abc import Iterator

from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.build_files import Statement
from hipcompat.codemod.project.project import Project, python_files, remembered
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.patterns import regex

_COPIES_LIST = regex(
    rb"""(?i:install\s*\(\s*FILES|file\s*\(\s*(?:COPY|INSTALL)\s) | \s*install_headers\s*\(
    | .*\b(?:FILE_SET|PUBLIC_HEADER)\b | (?!noinst)\w+_HEADERS\s*\+?=
    | (?:\t[@-]*|\s*|.*(?:;|&&|\bdo)\s*)(?:install|cp|\$[({]INSTALL\w*[)}])[ \t]+[^=:(]""",
    re.VERBOSE | re.DOTALL,
)
_COPIES_ONE = regex(rb"(?i:configure_file|file\s*\(\s*COPY_FILE)")
_JOINS = regex(rb"(?:\A|[\s;&(@])cat\s|(?i:file\s*\(\s*READ\s)")
_AMALGAMATES = regex(rb"(?i:amalgam|single[-_ ]?(?:header|file|include))")
_WRITES_TO_BUILD_FOLDER = regex(rb"BINARY_DIR|OUTPUT\s++(?!\S*SOURCE_DIR)")
_GIVES_FOLDER = regex(rb"-I|-iquote|(?i:include_directories)|INCLUDE_CURRENT_DIR")
_ASSIGNED = regex(rb"\s*(?:(?i:set|list\s*\(\s*APPEND|foreach)[\s(]+(\w+)|(\w+)\s*[+:?]?=)")


def entries(project: Project, user: Source, copy: str) -> Iterator[tuple[Source, Edit | None]]:
    """Each build file that takes `user` elsewhere without the support header, and the edit that adds it if any can."""
    name, own = (os.fsencode(os.path.basename(path)) for path in (copy, user.path))
    entry = re.compile(rb"""(["']?)(?<![\w.-])((?:[\w.-]|/|\$\{\w+\}|\$\(\w+\))*/)?%s(?![\w.])\1""" % re.escape(own))
    is_beside = os.path.dirname(copy) == os.path.dirname(user.path)
    if kinds.is_source(user.path) and not any(edge.target for edge in project.graph.edges(user.path)):
        yield from ((file, None) for file in _hipifying_elsewhere(project, user))
    if not kinds.is_source(user.path):
        yield from ((file, None) for file in _taking_indirectly(project, user) if name not in file.raw)
    for file in (file for file in build_files.all_of(project) if own in file.raw and name not in file.raw):
        for statement in (each for each in build_files.statements(project, file) if own in each.text):
            found = [each for each in entry.finditer(statement.text) if _can_mean(each[2] or b"", user)]
            is_listed = not kinds.is_source(user.path) and _copies_list(project, file, statement)
            if found and _COPIES_ONE.match(statement.text):
                is_input = not statement.text[: found[0].start()].partition(b"(")[2].replace(b"COPY_FILE", b"").strip()
                yield from [(file, None)] if is_input else []
            elif found and is_listed:
                end, joint = statement.start + found[0].end(), b", " if kinds.is_like_python(file.path) else b" "
                can_add = is_beside and len(found) == 1  # a second mention is the name that it is given
                yield file, Edit(end, end, joint + found[0][0].replace(own, name)) if can_add else None


def _taking_indirectly(project: Project, header: Source) -> Iterator[Source]:
    """The files that join it to others, or that list its stem and add the extension, as `$(NAMES:%=src/%.h)` does."""
    own = os.fsencode(os.path.basename(header.path))
    stem, extension = map(re.escape, os.path.splitext(own))
    whole, bare = (re.compile(rb"(?<![\w.-])%s(?![\w./-])" % each) for each in (re.escape(own), stem))
    adds_extension = re.compile(rb"(?:[%%)}]|\$\w+|addsuffix\s+)%s\b" % extension)
    for file in (file for file in build_files.all_of(project) if whole.search(file.raw) or bare.search(file.raw)):
        statements = build_files.statements(project, file)
        copying = [each.text for each in statements if _copies_list(project, file, each)]
        is_derived = any(map(adds_extension.search, copying)) and any(map(bare.search, copying))
        if is_derived or any(_JOINS.search(each.text) and whole.search(each.text) for each in statements):
            yield file
    scripts = (each for each in (*build_files.all_of(project), *python_files(project)) if whole.search(each.raw))
    yield from (file for file in scripts if _AMALGAMATES.search(os.fsencode(os.path.basename(file.path))))


def _hipifying_elsewhere(project: Project, user: Source) -> Iterator[Source]:
    """The build files that compile a converted copy in another folder, with no include folder that leads back."""
    files = build_files.above(project, os.path.dirname(user.path)) if user.path.endswith(".cu") else []
    if not any(_GIVES_FOLDER.search(file.raw) for file in files):
        for file in (file for file in files if re.search(rb"(?i)hipify[-_](?:perl|clang)", file.raw)):
            rules = re.findall(rb"(?m)^(\S*)%\S*[ \t]*:[ \t]*(\S*)%\.cu\b", file.raw)
            if _WRITES_TO_BUILD_FOLDER.search(file.raw) or any(made != given for made, given in rules):
                yield file


def _can_mean(folders: bytes, user: Source) -> bool:
    """Going by the folders after the last variable or `..`."""
    known = re.split(rb"[)}]|\.\.?(?=/)", folders)[-1]
    return os.fsencode(os.path.dirname(user.path) + "/").endswith(known)


def _copies_list(project: Project, file: Source, statement: Statement) -> bool:
    assigned = _ASSIGNED.match(statement.text)
    return bool(
        _COPIES_LIST.match(statement.text)
        or (assigned and assigned[assigned.lastindex or 0] in _copied_variables(project, file))
    )


@remembered
def _copied_variables(project: Project, file: Source) -> set[bytes]:
    """Those that a copying step reads, and those that go into them."""
    names: set[bytes] = set()
    for statement in reversed(build_files.statements(project, file)):
        assigned = _ASSIGNED.match(statement.text)
        is_passed_on = assigned and assigned[assigned.lastindex or 0] in names
        if is_passed_on or _COPIES_LIST.match(statement.text) or _COPIES_ONE.match(statement.text):
            names.update(re.findall(rb"(?:\$[({]|LISTS\s+|install_headers\(\s*)(\w+)", statement.text))
    return names
