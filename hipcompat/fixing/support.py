"""Where the support header goes, so that it builds with no new flags and is installed with the headers that use it."""

import os

from hipcompat.errors import HipcompatError
from hipcompat.headers.banner import as_written, read_banner
from hipcompat.project import kinds
from hipcompat.project.graph import shared_depth
from hipcompat.project.listing import ancestors, is_within
from hipcompat.project.project import Project
from hipcompat.text.source import Source
from hipcompat.version import VERSION


def homes(project: Project, users: list[Source]) -> dict[Source, str]:
    """The copy of the support header that each file is to include."""
    name = project.settings.prefix.file_name("support")
    if project.settings.header_dir:
        path = os.path.join(os.path.realpath(project.settings.header_dir), name)
        if not is_within(path, project.tree.root):
            raise HipcompatError(
                f"header-dir {project.settings.header_dir} is outside the project, {project.tree.root}"
            )
        return dict.fromkeys(users, path)

    copies = existing_copies(project)
    by_root: dict[str | None, list[Source]] = {}
    for user in users:
        is_header = not kinds.is_source(user.path) and not project.settings.include_as
        by_root.setdefault(_include_root(project, user) if is_header else None, []).append(user)
    chosen = {}
    # Sources come last. They are not installed, so any copy will do for them.
    for root, group in sorted(by_root.items(), key=lambda item: (item[0] is None, item[0])):
        if not any(is_within(copy, root or "/") for copy in copies):
            copies.append(os.path.join(os.path.commonpath([os.path.dirname(user.path) for user in group]), name))
        for user in group:
            usable = (copy for copy in copies if is_within(copy, root or "/"))
            chosen[user] = max(usable, key=lambda copy: (shared_depth(copy, user.path), -len(copy), copy))
    return chosen


def existing_copies(project: Project) -> list[str]:
    paths = map(project.tree.real, project.tree.by_name.get(project.settings.prefix.file_name("support"), ()))
    return sorted(path for path in paths if project.tree.owns(path) and project.read(path).is_generated)


def _include_root(project: Project, header: Source) -> str:
    """The folder that would be installed: `include`, or the one that the header's `#include` lines start from."""
    top = project.tree.root
    folders = [folder for folder in ancestors(os.path.dirname(header.path)) if is_within(folder, top)]
    if named := next((folder for folder in folders if os.path.basename(folder).lower() in ("include", "inc")), None):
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
    return min((root for root in roots if root != top), key=len, default=folders[-2] if len(folders) > 1 else top)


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
