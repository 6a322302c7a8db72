"""Builds that install or copy a list of files. The support header must then go along with them."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.build_files import Statement
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.paths import base_name, is_within
from hipcompat.patterns import regex

_COPIES_LIST = regex(
    rb"""(?i:install\s*\(\s*FILES|file\s*\(\s*(?:COPY|INSTALL)\s) | \s*install_headers\s*\(
    | .*\b(?:FILE_SET|PUBLIC_HEADER|FILES_MATCHING)\b | (?!noinst)\w+_HEADERS\s*\+?=
    | (?:\t[@-]*|\s*|.*(?:;|&&|\bdo|-exec|xargs)\s*)(?:install|cp|\$[({]INSTALL\w*[)}])[ \t]+[^=:(]""",
    re.VERBOSE | re.DOTALL,
)
_COPIES_ONE = regex(rb"(?i:configure_file|file\s*\(\s*COPY_FILE)")
_INSTALLS_FOLDERS = regex(rb"(?s)(?i:install)\s*\(\s*DIRECTORY\s(.*?)\s(?:DESTINATION|TYPE)\b")
_STANDS_ALONE = regex(rb"(?m)^(?:project\s*\(|\t.*(?:hipcc|HIPCC|CXX))")


ALL_HEADERS = regex(rb"\*\.h(?!\w)")
_RECURSES = regex(rb"GLOB_RECURSE|FILES_MATCHING|\bfind\s")


class Entry(NamedTuple):
    file: Source
    edit: Edit | None = None
    """What adds the support header, if anything can."""
    list_start: int = 0


def entries(project: Project, user: Source, copy: str) -> Iterator[Entry]:
    """Each place where a build takes `user` elsewhere without the support header."""
    name, own = base_name(copy), base_name(user.path)
    files = [file for file in build_files.all_of(project) if name not in file.raw]
    for file in files:
        is_above = is_within(user.path, os.path.dirname(file.path))
        yield from _listing(project, file, user, copy, own) if is_above or not _is_bazel(file) else ()
        if (is_above or file.path.endswith((".cmake", ".mk"))) and not user.path.endswith(".h"):
            yield from _listing(project, file, user, copy, glob_of(user))


@remembered
def installed_projects(project: Project) -> list[str]:
    """The folders that CMake installs along with their build files, such as examples that users build elsewhere."""
    folders = [
        os.path.normpath(os.path.join(os.path.dirname(file.path), os.fsdecode(word)))
        for file in build_files.all_of(project)
        if b"DIRECTORY" in file.raw
        for statement in build_files.statements(project, file)
        if (found := _INSTALLS_FOLDERS.match(statement.text))
        for word in re.sub(rb'"|\$\{CMAKE_CURRENT_\w+\}/', b"", found[1]).split()
    ]
    standalone = [file.path for file in build_files.all_of(project) if _STANDS_ALONE.search(file.raw)]
    return [folder for folder in folders if any(is_within(path, folder) for path in standalone)]


def glob_of(user: Source) -> bytes:
    return b"*" + os.path.splitext(base_name(user.path))[1]


def _listing(project: Project, file: Source, user: Source, copy: str, word: bytes) -> Iterator[Entry]:
    """For each statement that copies `user` by the word, which is its name or a pattern."""
    is_glob = word.startswith(b"*")
    if word not in file.raw or (is_glob and any(ALL_HEADERS.search(each.text) for each in commands_of(project, file))):
        return
    entry = re.compile(rb"""(["']?)(?<![\w.-])((?:[\w.-]|/|\$\{\w+\}|\$\(\w+\))*/)?%s(?![\w.])\1""" % re.escape(word))
    for statement in (each for each in build_files.statements(project, file) if word in each.text):
        is_deep = is_glob and bool(_RECURSES.search(statement.text))
        found = [each for each in entry.finditer(statement.text) if _can_mean(each[2] or b"", user, is_deep)]
        if found and _COPIES_ONE.match(statement.text):
            is_input = not statement.text[: found[0].start()].partition(b"(")[2].replace(b"COPY_FILE", b"").strip()
            yield from [Entry(file)] if is_input else []
        elif found and statement in commands_of(project, file) and (_is_bazel(file) or not kinds.is_source(user.path)):
            is_near = is_deep or os.path.dirname(copy) == os.path.dirname(user.path)
            # A second mention is the name that it is given.
            edit = _twin(file, statement, found[0], word, base_name(copy)) if is_near and len(found) == 1 else None
            yield Entry(file, edit, _list_start(file, statement, found[0]))


def _is_bazel(file: Source) -> bool:
    """Its sandbox holds only the files that a target lists."""
    return file.path.endswith(("/BUILD", "/BUILD.bazel"))


def _list_start(file: Source, statement: Statement, entry: re.Match[bytes]) -> int:
    """The statements that fill one variable make one list."""
    if kinds.is_like_python(file.path):
        return file.text.rfind(b"[", 0, statement.start + entry.start())
    return file.text.find(statement.variable) if statement.variable else statement.start


def _twin(file: Source, statement: Statement, entry: re.Match[bytes], word: bytes, name: bytes) -> Edit | None:
    """Lists the support header right after the entry, in the same way."""
    twin, lead = entry[0].replace(word, name), statement.text[: entry.start()]
    start, end = (statement.start + offset for offset in entry.span())
    if not build_files.is_cmake(file):
        is_only_word = re.search(rb"-i?name\s+\Z", lead)
        return None if is_only_word else Edit(end, end, (b", " if kinds.is_like_python(file.path) else b" ") + twin)
    if lead.count(b'"') % 2:
        return Edit(end, end, b";" + twin)
    if b"PROPERTIES" in lead:  # which takes one value for each
        return Edit(start, end, b'"%s;%s"' % (entry[0].strip(b'"'), twin.strip(b'"')))
    is_one_value = statement.variable and re.search(
        rb'(?:_HEADER|PATTERN)\s+"?\$\{%s\}' % statement.variable, file.text
    )
    return (
        None if is_one_value else Edit(end, end, (b" PATTERN " if lead.rstrip().endswith(b"PATTERN") else b" ") + twin)
    )


def _can_mean(folders: bytes, user: Source, is_deep: bool) -> bool:
    """Going by the folders after the last variable or `..`."""
    known, folder = re.split(rb"[)}]|\.\.?(?=/)", folders)[-1], os.fsencode(os.path.dirname(user.path) + "/")
    return known in folder if is_deep else folder.endswith(known)


@remembered
def commands_of(project: Project, file: Source) -> list[Statement]:
    """The statements that copy a list of files, and those that fill the variables which they read."""
    found, names = [], set()
    for statement in reversed(build_files.statements(project, file)):
        is_about_list = _is_bazel(file) or statement.variable in names or _COPIES_LIST.match(statement.text)
        found += [statement] if is_about_list else []
        if is_about_list or _COPIES_ONE.match(statement.text):
            names.update(re.findall(rb"(?:\$[({]|LISTS\s+|install_headers\(\s*)(\w+)", statement.text))
    return found
