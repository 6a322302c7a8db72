"""SARIF 2.1.0, for code scanning services."""

import base64
import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from inspect import cleandoc
from urllib.parse import quote

from hipcompat.codemod.output.line_hashes import line_hashes
from hipcompat.codemod.results import Change, Finding, Located, Report, Unresolved
from hipcompat.codemod.rules import RULES
from hipcompat.codemod.source.edits import Edit
from hipcompat.printable import printable
from hipcompat.version import VERSION

Json = dict[str, object]


def as_sarif(report: Report) -> str:
    rules = [
        {
            "id": rule.name,
            "shortDescription": _text(rule.summary),
            "fullDescription": _text(" ".join(cleandoc(rule.why).split())),
            "help": _text(f"Before:\n{rule.before}\n\nAfter:\n{rule.after}"),
        }
        for rule in RULES.values()
    ]
    failures = [
        {
            "level": "error",
            "message": _message(problem.message),
            "locations": [{"physicalLocation": _artifact(problem.path, report.root)}],
        }
        for problem in report.errors
    ]
    blind_spots = [
        {"level": "warning", "message": _message(f"Not checked: {each.reason} ({each.where})")}
        for each in report.unchecked
    ]
    remarks = [
        {"level": "warning", "message": _message(each.message), "locations": [_location(each, report.root)]}
        for each in report.warnings
    ]
    seen: Counter[bytes] = Counter()
    hashes_of = cache(line_hashes)
    items: list[Finding | Unresolved] = [*report.findings, *report.unresolved]
    run = {
        "tool": {"driver": {"name": "hipcompat", "version": VERSION, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": [*failures, *blind_spots, *remarks]}
        ],
        "results": [_result(item, report.root, seen, hashes_of(item.path)) for item in items],
    }
    return json.dumps(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}, indent=2
    )


def _result(item: Finding | Unresolved, root: str, seen: Counter[bytes], hashes: Callable[[int], str]) -> Json:
    result: Json = {
        "ruleId": item.rule,
        "ruleIndex": list(RULES).index(item.rule),
        "level": "error" if isinstance(item, Finding) else "note",
        "message": _message(item.message if isinstance(item, Finding) else f"Unresolved: {item.reason}"),
        "locations": [_location(item, root)],
        "partialFingerprints": {
            "primaryLocationLineHash": hashes(item.line),
            "primaryLocationStartColumnFingerprint": str(len(item.source_line[: item.column - 1].lstrip())),
            "hipcompat/v1": _fingerprint(item, root, seen),
        },
    }
    if isinstance(item, Finding) and item.changes:
        description = "Apply hipcompat's fix. `hipcompat check --fix` also writes the support header that it may need."
        changes = [_change(change, root) for change in item.changes]
        result["fixes"] = [{"description": {"text": description}, "artifactChanges": changes}]
    return result


def _location(item: Located, root: str) -> Json:
    """The word at the site, else its one character."""
    before, rest = item.source_line[: item.column - 1], item.source_line[item.column - 1 :]
    start = len(before.decode(errors="surrogateescape")) + 1
    word = re.match(rb"[#-]?[\w$]+(?:::[\w$]+)*", rest)
    end = start + (word.end() if word else 1)
    region = {"startLine": item.line, "startColumn": start, "endLine": item.line, "endColumn": end}
    return {"physicalLocation": _artifact(item.path, root) | {"region": region}}


def _fingerprint(item: Located, root: str, seen: Counter[bytes]) -> str:
    """Survives moving the line, indenting it, and changing its line end."""
    key = b"\0".join([item.rule.encode(), os.fsencode(os.path.relpath(item.path, root)), *item.source_line.split()])
    seen[key] += 1
    return hashlib.sha256(b"%s\0%d" % (key, seen[key])).hexdigest()[:32]


def _change(change: Change, root: str) -> Json:
    return _artifact(change.path, root) | {"replacements": list(map(_replacement, change.edits))}


def _replacement(edit: Edit) -> Json:
    """By byte offsets, which hold in any encoding."""
    inserted = {"text": edit.text.decode()} if edit.text.isascii() else {}
    return {
        "deletedRegion": {"byteOffset": edit.start, "byteLength": edit.end - edit.start},
        "insertedContent": inserted | {"binary": base64.b64encode(edit.text).decode()},
    }


def _artifact(path: str, root: str) -> Json:
    return {"artifactLocation": {"uri": quote(os.fsencode(os.path.relpath(path, root))), "uriBaseId": "%SRCROOT%"}}


def _message(text: str) -> Json:
    """Square brackets would make a link."""
    return _text(re.sub(r"[][]", r"\\\g<0>", printable(text)))


def _text(text: str) -> Json:
    """Braces would make a placeholder."""
    return {"text": text.replace("{", "{{").replace("}", "}}")}
