"""Keeps an eye on the generated headers in a project: those that a commit needs, and those of an earlier prefix."""

import os
from collections.abc import Iterator

from hipcompat.codemod.project.discovery import Discovery
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.rules.support_header import is_made_by_build
from hipcompat.headers import HEADERS

_SUPPORT = "_support.h"


def needed(project: Project) -> list[str]:
    """The ones that the named files include, and that no build makes."""
    tree, prefix = project.tree, project.settings.prefix
    endings = tuple(f"_{header}.h" for header in HEADERS)
    included = project.graph.spread(target for path in project.named for target in project.graph.targets(path))
    paths = {path for path in included if path.endswith(endings)}
    if project.settings.no_include and any(
        f"{prefix.macro}_".encode() in project.read(path).raw for path in project.named
    ):
        paths.update(tree.by_name.get(prefix.file_name("support"), ()))
    own = [path for path in paths if project.read(path).is_generated and tree.owns(path)]
    return [
        path
        for path in own
        if not path.startswith(tree.foreign_folders)
        and not any(path.endswith(f"_{header}.h") and is_made_by_build(project, header) for header in HEADERS)
    ]


def left_behind(discovery: Discovery, created: list[str]) -> Iterator[str]:
    """A note on each support header that stands beside one with the prefix which now holds there."""
    tree = discovery.tree
    if not any(path.endswith(_SUPPORT) for group in discovery.groups for path in (*group.files, *created)):
        return
    copies = [path for path in tree.listing.files if path.endswith(_SUPPORT) and discovery.is_in_scope(path)]
    names = {os.path.basename(path) for path in (*copies, *created)}
    for path in sorted(copies):
        prefix, old = discovery.settings_at(os.path.dirname(path)).prefix, os.path.basename(path)
        if old != (new := prefix.file_name("support")) and new in names and tree.read(path).is_generated:
            earlier = old.removesuffix(_SUPPORT)
            yield (
                f"There are two support headers: {os.path.relpath(path)} has the prefix {earlier}, and the prefix is"
                f' now {prefix.namespace}. Set prefix = "{earlier}", or rename its uses and delete it.'
            )
