"""Writes the changes in an order in which the tree still builds, wherever the run is cut short."""

import os
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from hipcompat.codemod.fixing.changes import FileChange
from hipcompat.codemod.project.tree import Tree
from hipcompat.files import write_atomically
from hipcompat.paths import is_within


def write(tree: Tree, changes: dict[str, FileChange]) -> dict[str, str]:
    """Returns the files that were left as they were, each with the reason."""
    try:
        order = list(
            TopologicalSorter({path: change.relies_on - {path} for path, change in changes.items()}).static_order()
        )
    except CycleError:
        order = sorted(changes, key=lambda path: (changes[path].before is not None, not changes[path].includes))
    failures: dict[str, str] = {}
    for path in order:
        if path not in changes:
            continue
        change = changes[path]
        if missing := sorted(change.relies_on & failures.keys()):
            failures[path] = f"not fixed, since it needs {os.path.relpath(missing[0])}"
            continue
        if not change.rewrite.edits:
            continue
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            names = set(map(tree.real, tree.other_names(path))) - {path}
            hard_links = [Path(name) for name in sorted(names) if is_within(name, tree.root)]
            write_atomically(Path(path), change.rewrite.text, expected=change.before or b"", hard_links=hard_links)
        except OSError as error:
            failures[path] = f"cannot be written: {error.strerror}"
    return failures
