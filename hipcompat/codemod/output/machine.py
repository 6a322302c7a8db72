"""For programs: JSON, and GitHub's workflow commands."""

import json
import os
from collections.abc import Iterator

from hipcompat.codemod.results import Located, Report
from hipcompat.printable import printable


def as_json(report: Report, patch: bytes | None) -> str:
    def place(item: Located) -> dict[str, object]:
        return {"rule": item.rule, "path": item.path, "line": item.line, "column": item.column}

    document: dict[str, object] = {
        "findings": [place(item) | {"message": item.message, "fix": item.fix} for item in report.findings],
        "unresolved": [place(item) | {"reason": item.reason} for item in report.unresolved],
        "unchecked": [{"reason": item.reason, "paths": list(item.paths)} for item in report.unchecked],
        "errors": [{"path": item.path, "message": item.message} for item in report.errors],
        "checked": report.checked,
        "changed": [change.path for change in report.changes],
    }
    if patch is not None:
        document["diff"] = patch.decode(errors="surrogateescape")
    return json.dumps(document, indent=2)


def as_github(report: Report) -> Iterator[str]:
    """Paths start at the project's root, where GitHub looks for them whatever a step's working directory is."""
    for finding in report.findings:
        yield _command("error", finding.message, **_properties(finding, report.root))
    for item in report.unresolved:
        yield _command("warning", f"Unresolved: {item.reason}", **_properties(item, report.root))
    for entry in report.unchecked:
        yield _command("notice", f"Not checked: {entry.reason} ({entry.where})", title="hipcompat")
    for problem in report.errors:
        yield _command("error", problem.message, title="hipcompat", file=os.path.relpath(problem.path, report.root))


def _properties(item: Located, root: str) -> dict[str, str]:
    path = os.path.relpath(item.path, root)
    return {"title": f"hipcompat ({item.rule})", "file": path, "line": str(item.line), "col": str(item.column)}


def _command(level: str, message: str, **properties: str) -> str:
    escaped = (
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in properties.items()
    )
    return f"::{level} {','.join(escaped)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
