"""For programs: JSON, and GitHub's workflow commands."""

import json
import os
from collections.abc import Iterator

from hipcompat.codemod.results import Located, Report
from hipcompat.printable import printable


def as_json(report: Report, patch: str | None) -> str:
    def place(item: Located) -> dict[str, object]:
        return {"rule": item.rule, "path": item.path, "line": item.line, "column": item.column}

    document: dict[str, object] = {
        "findings": [place(item) | {"message": item.message, "fix": item.fix} for item in report.findings],
        "unresolved": [place(item) | {"reason": item.reason} for item in report.unresolved],
        "unchecked": [{"reason": item.reason, "paths": list(item.paths)} for item in report.unchecked],
        "errors": [{"path": item.path, "message": item.message} for item in report.errors],
        "warnings": [place(item) | {"message": item.message} for item in report.warnings],
        "spent": list(map(vars, report.spent)),
        "checked": report.checked,
        "suppressed": report.suppressed,
        "baselined": report.baselined,
        "changed": [change.path for change in report.changes],
    }
    if patch is not None:
        document["diff"] = patch
    return json.dumps(document, indent=2)


def as_github(report: Report) -> Iterator[str]:
    """Paths start at the project's root, where GitHub looks for them whatever a step's working directory is."""
    for problem in report.errors:
        path = os.path.relpath(problem.path, report.root)
        yield _command("error", f"{path}: {problem.message}", title="hipcompat", file=path)
    for finding in report.findings:
        yield _annotation("error", finding, finding.message, report.root)
    for item in report.unresolved:
        yield _annotation("error" if item.is_strict else "warning", item, f"Unresolved: {item.reason}", report.root)
    for remark in report.warnings:
        yield _annotation("warning", remark, remark.message, report.root)
    for entry in report.unchecked:
        yield _command("notice", f"Not checked: {entry.reason} ({entry.where})", title="hipcompat")


def _annotation(level: str, item: Located, message: str, root: str) -> str:
    """GitHub keeps ten of each level for a step. Of the rest the log shows the message alone, so that has it all."""
    path = os.path.relpath(item.path, root)
    message = f"{path}:{item.line}:{item.column}: {message} [{item.rule}]"
    return _command(
        level, message, title=f"hipcompat ({item.rule})", file=path, line=str(item.line), col=str(item.column)
    )


def _command(level: str, message: str, **properties: str) -> str:
    escaped = (
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in properties.items()
    )
    return f"::{level} {','.join(escaped)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
