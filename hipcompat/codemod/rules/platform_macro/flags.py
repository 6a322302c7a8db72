"""The old names in build files."""

import re
from collections.abc import Iterator

from hipcompat.codemod.project import build_files, build_flags, kinds
from hipcompat.codemod.project.build_files import Statement
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.source.edits import Edit
from hipcompat.codemod.source.file import Source
from hipcompat.hip.versions import VERSIONS, Version
from hipcompat.patterns import regex

_FROM_HIP_6 = [version for version in VERSIONS if version >= Version(6)]
_FLAG = regex(rb"(?:[-/]D[ \t]*)?\w+(?:=\w*)?")
_CMAKE_ARGUMENT = regex(rb'(?:"(?:[^"\\]|\\.)*"|[^\s()"])+')
_TAKES_LIST = regex(rb"(?i)\s*(?:add_\w+|target_compile_\w+|list|set_property|\w*_add_\w+)\s*\(")
_NEXT_COMMAND = regex(rb"(?:[;)]|&&|\|\||\bthen|\belse)(?=\s*(?:export\s+)?\w+\+?=)")
_COMPOSED = regex(rb"__HIP_PLATFORM_\$[({]\w+[)}]\w*")
_PROSE = regex(rb"[a-z] [a-z]+ \Z")
_REMOVES = regex(
    rb"(?is).*(?:-U[\s'\"]*\Z|remove_definitions|REMOVE_ITEM|EXCLUDE|REPLACE|filter-out|subst\s|\bsed\b|\.remove\("
    rb"|\$\{\w+[/%#][^}]*\Z|\$\(\w+:[^)=]*\Z)"
)


def stale(project: Project, source: Source, old: bytes, new: bytes) -> Iterator[int]:
    """Not where the same target gets the new name too, or a version test chooses between the two."""
    modern = [statement for _, statement in build_files.definitions_of(project, source, new)]
    receivers = {(statement.receiver, statement.under) for statement in modern}
    choosers = {arm.chain for statement in modern for arm in statement.under if arm.chain.tests_version}
    for offset, statement in build_files.definitions_of(project, source, old):
        under = statement.under
        has_both = any((statement.receiver, under[:depth]) in receivers for depth in range(len(under) + 1))
        has_both |= any(each.variable in statement.variables_read for each in _always(project, new))
        is_for_old_hip = any(arm.chain in choosers or all(map(arm.is_skipped_on, _FROM_HIP_6)) for arm in under)
        if not has_both and not is_for_old_hip:
            yield offset


def composed(project: Project, source: Source, old: bytes, new: bytes) -> Iterator[int]:
    """As in `-D__HIP_PLATFORM_$(VENDOR)__`, where no value of the variable makes the new name."""
    for statement in build_files.statements(project, source) if _COMPOSED.search(source.raw) else ():
        for found in _COMPOSED.finditer(statement.text) if new not in statement.text else ():
            if old in (names := build_flags.with_values(project, source, found[0])) and new not in names:
                yield statement.start + found.start()


@remembered
def _always(project: Project, new: bytes) -> list[Statement]:
    """The assignments of the new name to a variable that nothing else sets."""
    files = build_files.all_of(project)
    found = (each for file in files for _, each in build_files.definitions_of(project, file, new))
    return [
        each
        for each in found
        if each.variable and not each.under and len(build_files.assignments(project, each.variable)) == 1
    ]


def removes(project: Project, source: Source, old: bytes, new: bytes) -> bool:
    """Whether the file takes the old name away from some compile, and leaves the new one."""
    stem = old.strip(b"_").rpartition(b"_")[2]  # a pattern need not spell all of it
    return stem in source.raw and any(
        _REMOVES.match(statement.text[: found.start()]) and new.strip(b"_") not in statement.text
        for statement in build_files.statements(project, source)
        for found in re.finditer(rb"(?<!\w)(?<!\$[{(])\w*%s\w*" % stem, re.sub(rb"(?<=-)[DU]", b" ", statement.text))
        if found[0] in old and not (found[0] == stem and _PROSE.search(statement.text, 0, found.start()))
    )


def beside(project: Project, source: Source, offset: int, old: bytes, new: bytes) -> Edit | None:
    """Adds the new name, in the way that the old one is listed. None where a list cannot be told from a string."""
    statement = next(each for at, each in build_files.definitions_of(project, source, old) if at == offset)
    prefix = re.search(rb"[-/]D[ \t]*\Z", source.text[max(0, offset - 8) : offset])
    flag = _FLAG.match(source.text, offset - len(prefix[0]) if prefix else offset)
    assert flag
    if _is_taken_apart(project, source, statement, offset) or _is_positional(source, statement):
        return None
    if build_files.is_cmake(source):
        return _in_cmake(statement, flag, old, new)
    return (
        _in_list(statement, flag, old, new) if kinds.is_like_python(source.path) else _in_words(source, flag, old, new)
    )


def _is_taken_apart(project: Project, source: Source, statement: Statement, offset: int) -> bool:
    """Whether the variable that gets the flag is compared, rewritten, or passed on as a single word."""
    start = 0
    if kinds.is_like_shell(source.path):  # a line can hold several commands
        start = max(
            (found.end() for found in _NEXT_COMMAND.finditer(statement.text, 0, offset - statement.start)), default=0
        )
    if not (name := build_files.assigned_in(statement.text[start:])):
        return False
    texts = [file.text for file in {source, *build_files.all_of(project)} if name in file.raw]
    in_a_flag = rb"[-/]D[ \t]*[\"']?\$[({]?%(name)s\b|\$[({]%(name)s[)}]=" % {b"name": name}
    if any(re.search(in_a_flag, text) for text in texts):
        return True
    uses = rb"(?:ifn?eq|findstring|filter(?!-out)|subst)\b.*\$[({]%(name)s\b|\$[({]%(name)s[:/%%#]"
    uses += rb'|\b%(name)s[}"]*\s+(?:STREQUAL|MATCHES)'
    if kinds.is_like_shell(source.path):
        uses += rb'|(?<!=)"\$\{?%(name)s\}?"|\bcase\b.*\$\{?%(name)s\b'
    is_one_of_many = len(re.findall(rb"[\s=\"]-|\$", statement.text[start:].partition(b";")[0])) > 1
    return not is_one_of_many and any(re.search(uses % {b"name": name}, text) for text in texts)


def _is_positional(source: Source, statement: Statement) -> bool:
    """Whether the flag goes to a script or to a function of the shell's, where one more would shift the others."""
    command = re.match(rb"\s*([\w./-]+)[ \t]", statement.text) if kinds.is_like_shell(source.path) else None
    defines = command and rb"(?m)^\s*(?:function\s+%(name)s\b|%(name)s\s*\(\))" % {b"name": re.escape(command[1])}
    return bool(command and defines and (command[1].endswith(b".sh") or re.search(defines, source.text)))


def _in_words(source: Source, flag: re.Match[bytes], old: bytes, new: bytes) -> Edit | None:
    """For Make and the shell."""
    twin, end = flag[0].replace(old, new), flag.end()
    before, after = source.text[flag.start() - 1 : flag.start()], source.text[end : end + 1]
    if before == after and before in (b'"', b"'") and not source.text.endswith(b"=", 0, flag.start() - 1):
        return Edit(end + 1, end + 1, b" " + before + twin + after)
    if kinds.is_like_shell(source.path) and before == b"=":
        return Edit(*flag.span(), b'"%s %s"' % (flag[0], twin))
    is_word = (before.isspace() or before in b"=\"'") and (after.isspace() or after in b"\"'")
    return Edit(end, end, b" " + twin) if is_word else None


def _in_list(statement: Statement, flag: re.Match[bytes], old: bytes, new: bytes) -> Edit | None:
    """For Python, Meson and Bazel: an item of a list, which may be a name and a value, or one that is appended."""
    text, base = statement.text, statement.start
    items = re.finditer(
        rb"""\(\s*(["'])%(flag)s\1\s*,[^()]*\)|(["'])%(flag)s\2""" % {b"flag": re.escape(flag[0])}, text
    )
    item = next((each for each in items if each.start() <= flag.start() - base < each.end()), None)
    if not item:  # among other flags in one string
        return Edit(flag.end(), flag.end(), b" " + flag[0].replace(old, new)) if flag[0].startswith(b"-") else None
    both, before, after = item[0] + b", " + item[0].replace(old, new), text[: item.start()], text[item.end() :].strip()
    if before.endswith(b".append(") and after.startswith(b")"):
        return Edit(base + item.start() - len(b"append("), base + item.end(), b"extend([%s]" % both)
    is_whole = flag[0].startswith(b"-") or item[1]
    is_listed = re.search(rb"(?:\[|,|\A|add_\w+_arguments\()\s*\Z", before) and after[:1] in (b",", b"]", b"")
    return Edit(base + item.start(), base + item.end(), both) if is_whole and is_listed else None


def _in_cmake(statement: Statement, flag: re.Match[bytes], old: bytes, new: bytes) -> Edit | None:
    opener, twin = statement.text.index(b"("), flag[0].replace(old, new)
    arguments = list(_CMAKE_ARGUMENT.finditer(statement.text, opener))
    index = next(index for index, each in enumerate(arguments) if each.end() >= flag.end() - statement.start)
    argument, previous = arguments[index][0], arguments[index - 1][0] if index else b""
    start, end = (statement.start + offset for offset in arguments[index].span())
    if b";" in argument or re.search(rb"\s", argument):
        return Edit(flag.end(), flag.end(), (b";" if b";" in argument else b" ") + twin)
    is_string = re.fullmatch(rb"CMAKE_\w*FLAGS\w*|COMPILE_FLAGS", previous) or statement.text.lower().startswith(
        b"string"
    )
    is_alone = statement.text.lower().startswith(b"set") and len(arguments) - index < 2 and index < 2
    if is_string or b"PROPERTIES" in statement.text:
        both = flag[0] + (b" " if is_string else b";") + twin
        return Edit(*flag.span(), both if argument.startswith(b'"') else b'"%s"' % both)
    if _TAKES_LIST.match(statement.text) or not is_alone or not flag[0].startswith(b"-"):
        spelled = (b"-D " if previous == b"-D" else b"") + argument.replace(old, new)
        return Edit(end, end, b" " + spelled) if b"CACHE" not in statement.text and start <= flag.end() else None
    return None
