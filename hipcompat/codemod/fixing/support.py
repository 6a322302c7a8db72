"""Where the support header goes, so that it builds with no new flags and is installed with the headers that use it."""

import os
import re

from hipcompat import disk
from hipcompat.codemod.fixing.copying import installed_projects
from hipcompat.codemod.project import build_files, kinds
from hipcompat.codemod.project.discovery import exclusion
from hipcompat.codemod.project.graph import shared_depth
from hipcompat.codemod.project.project import Project, remembered
from hipcompat.codemod.rule import Resolution
from hipcompat.codemod.source import lexing
from hipcompat.codemod.source.directives import Include
from hipcompat.codemod.source.file import Source
from hipcompat.errors import HipcompatError
from hipcompat.headers.banner import as_written, read_banner
from hipcompat.paths import ancestors, is_within, repository_of
from hipcompat.version import VERSION

_INSTALLED = ("include", "inc")
_FOR_DEVELOPERS = re.compile(r"(?i)/(?:tests?|testing|unit_?tests?|benchmarks?)/")


def homes(project: Project, users: list[Source], restored: list[str]) -> dict[Source, str]:
    """The copy of the support header that each file is to include.

    A project gets one. Only a folder of headers that is installed on its own cannot reach outside, and gets another.
    """
    name = project.settings.prefix.file_name("support")
    if users and (folder := _given_folder(project, users)):
        return dict.fromkeys(users, os.path.join(folder, name))

    by_root: dict[tuple[bool, str], list[Source]] = {}
    for user in users:
        root = _installed_root(project, user)
        by_root.setdefault((not root, root or _top(project, user.path)), []).append(user)
    planned = [copy for copy in planned_copies(project) if os.path.basename(copy) == name]
    copies, chosen = [*existing_copies(project), *restored, *planned], {}
    # What is not installed comes last, as any copy will do for it.
    for (is_private, root), group in sorted(by_root.items()):
        if lacking := [user for user in group if not _usable(project, copies, user, is_private, root)]:
            copies.append(os.path.join(_shared_folder(lacking), name))
        for user in group:
            usable = _usable(project, copies, user, is_private, root)
            chosen[user] = max(usable, key=lambda copy: (shared_depth(copy, user.path), -len(copy), copy))
    return chosen


@remembered
def planned_copies(_: Project) -> list[str]:
    """Where the header is to go, as was settled with more files in view. One is written only if it is used."""
    return []


def share_copies(fixes: dict[Project, list[Resolution]]) -> None:
    """The folders of one project place its header together, though their other settings differ."""
    families: dict[object, list[Project]] = {}
    for project in fixes:
        families.setdefault((project.settings.home, project.settings.prefix), []).append(project)
    for family in (family for family in families.values() if len(family) > 1):
        users = dict.fromkeys(each.source for project in family for each in fixes[project] if each.fix.needs_support)
        copies = sorted(set(homes(family[0], list(users), []).values()))
        for project in family:
            planned_copies(project)[:] = copies


def lost_copies(project: Project, users: list[Source]) -> dict[Source, str]:
    """For the files that include a support header that is not there: where they look for it."""
    name, found = project.settings.prefix.file_name("support"), {}
    for file in map(project.read, sorted(project.graph.spread(user.path for user in users))):
        for edge in project.graph.edges(file.path):
            if not edge.target and os.path.basename(edge.include.name) == name and file.is_live(edge.include):
                folder = _given_folder(project, [file]) or _folder_for(project, file, edge.include)
                found[file] = os.path.join(folder, name)
    return found


def _folder_for(project: Project, file: Source, include: Include) -> str:
    tail, beside = os.path.dirname(include.name), os.path.dirname(file.path)
    fitting = [] if include.quoted and (not tail or tail.startswith(".")) else _folders_ending_in(project, tail)
    return fitting[0] if fitting and tail else os.path.normpath(os.path.join(beside, tail))


def _folders_ending_in(project: Project, tail: str) -> list[str]:
    """Those under an `include` folder come first."""
    tree = project.tree
    folders = {os.path.dirname(path) for path in tree.listing.files if not path.startswith(tree.foreign_folders)}
    fitting = (folder for folder in folders if folder.endswith(f"/{tail}"))
    return sorted(fitting, key=lambda folder: (not _is_installed(folder.removesuffix(f"/{tail}")), len(folder), folder))


def _installed_root(project: Project, file: Source) -> str | None:
    if kinds.is_source(file.path):
        return None
    root = _include_root(project, file)
    if not _is_installed(root) and _FOR_DEVELOPERS.search(file.path.removeprefix(_top(project, file.path))):
        return None
    installs = (re.search(rb"(?i)\binstall\b", each.raw) for each in build_files.all_of(project))
    return root if _is_installed(root) or any(installs) else None


def _given_folder(project: Project, users: list[Source]) -> str | None:
    """The one that header-dir names, or else the one that the spelling of include-as implies."""
    settings, tree = project.settings, project.tree
    if settings.header_dir:
        folder = disk.real(settings.header_dir)
        if not is_within(folder, tree.root):
            raise HipcompatError(f"header-dir {settings.header_dir} is outside the project, {tree.root}")
        if disk.is_file(folder):
            raise HipcompatError(f"header-dir {settings.header_dir} is a file: name a folder")
        return folder
    if not settings.include_as:
        return None
    tail, name = os.path.split(settings.include_as.strip('<>"'))
    if name != (own_name := settings.prefix.file_name("support")):
        raise HipcompatError(f"include-as names {name}, but the header is {own_name}: set prefix, or header-dir")
    copies = [os.path.dirname(copy) for copy in existing_copies(project)]
    if fitting := [each for each in copies if not tail or each.endswith(f"/{tail}")] or _folders_ending_in(
        project, tail
    ):
        return fitting[0]
    if tail:
        raise HipcompatError(f"include-as starts with {tail}/, which is no folder of the project: set header-dir")
    headers = [user for user in users if not kinds.is_source(user.path)]
    return _include_root(project, headers[0]) if headers else _shared_folder(users)


def _usable(project: Project, copies: list[str], user: Source, is_private: bool, root: str) -> list[str]:
    """Outside `include`, only a copy beside or above a header is sure to be installed with it."""
    return [
        copy
        for copy in copies
        if is_within(copy, root)
        and (is_private or _is_installed(root) or is_within(user.path, os.path.dirname(copy)))
        and _top(project, copy) == _top(project, user.path)
    ]


@remembered
def existing_copies(project: Project) -> tuple[str, ...]:
    tree, is_excluded = project.tree, exclusion(project.settings, project.tree.root)
    paths = {tree.real(path) for path in tree.by_name.get(project.settings.prefix.file_name("support"), ())}
    own = (path for path in paths if tree.owns(path) and not path.startswith(tree.foreign_folders))
    return tuple(sorted(path for path in own if not is_excluded(path) and project.read(path).is_generated))


@remembered
def _top(project: Project, path: str) -> str:
    """The folder of a file's own project, where the root holds several repositories, configurations or examples."""
    home = project.settings.home
    folders = [project.tree.root, repository_of(os.path.dirname(path)), disk.real(home) if home else None]
    folders += installed_projects(project)
    return max((folder for folder in folders if folder and is_within(path, folder)), key=len)


def _include_root(project: Project, header: Source) -> str:
    """The folder that would be installed: `include`, or the one that the header's `#include` lines start from."""
    top = _top(project, header.path)
    folders = [folder for folder in ancestors(os.path.dirname(header.path)) if is_within(folder, top)]
    if named := next(filter(_is_installed, folders), None):
        return named
    graph = project.graph
    roots = [
        header.path.removesuffix("/" + edge.include.name)
        for includer in graph.direct_includers(header.path)
        for edge in graph.edges(includer)
        if edge.target == header.path and header.path.endswith("/" + edge.include.name)
        if not edge.include.quoted or not is_within(includer, os.path.dirname(header.path))
    ]
    # A root that is the whole project says nothing: then it is the top folder that gets installed.
    inner = folders[:-1]
    return min((root for root in roots if root in inner), key=len, default=inner[-1] if inner else top)


def _is_installed(folder: str) -> bool:
    return os.path.basename(folder).lower() in _INSTALLED


def _shared_folder(users: list[Source]) -> str:
    return os.path.commonpath([os.path.dirname(user.path) for user in users])


def cannot_include(project: Project, user: str, copy: str) -> str | None:
    """Why a relative include would not work."""
    if project.settings.include_as:
        return None
    if kinds.is_template(user) or lexing.is_jinja(project.read(user).raw):
        return "the build copies this template to another folder, so say how to include the header with --include-as"
    if re.search(rb'["\\\r\n]', spelling(project, user, copy)[1:-1]):
        return f"an #include cannot spell the way to {os.path.relpath(copy)}; use --header-dir"
    return None


def spelling(project: Project, user: str, copy: str) -> bytes:
    given = project.settings.include_as
    if given:
        return os.fsencode(given if given[0] in '<"' else f'"{given}"')
    return b'"%s"' % os.fsencode(os.path.relpath(copy, os.path.dirname(user)))


def is_outdated(content: bytes, fresh: bytes) -> bool:
    """An older copy is refreshed, unless someone edited it."""
    banner = read_banner(content)
    return bool(
        banner and not banner.edited and _order(banner.version) <= _order(VERSION) and as_written(content) != fresh
    )


def _order(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]
