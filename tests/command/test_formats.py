"""The patch, JSON, SARIF and GitHub's annotations."""

import base64
import codecs
import json
import os
import random
import re
import subprocess
from urllib.parse import unquote_to_bytes

import jsonschema
import pytest

from hipcompat.codemod.output.line_hashes import line_hashes
from hipcompat.codemod.results import Change, Report
from hipcompat.codemod.source.edits import Edit, Rewrite
from tests.command.workspace import FIXED, OLD_MACRO, RUNTIME, SITE, UNRESOLVED, commit, git
from tests.toolchain import ROOT

ODD_NAME = "a,b: 100%\n::stop-commands::\x1b[2J é.h"
UNREADABLE = "int x;".encode("utf-16")


def apply(text, *flags):
    subprocess.run(["git", "apply", "--whitespace=nowarn", *flags], input=text, check=True)


def test_the_diff_is_what_fix_would_write(project, monkeypatch):
    saved = [SITE.encode(), codecs.BOM_UTF8 + SITE.replace("\n", "\r\n").encode(), b"// caf\xe9\n" + SITE[:-1].encode()]
    project.write(dict(zip(["src/a b.hip", "src/\udce9\t.hip", "src/é.hip"], saved, strict=True)))
    project.write({f"src/{ODD_NAME}": OLD_MACRO})
    commit(project.root)
    monkeypatch.chdir("src")
    before, done = project.files(), project.check("--diff", "--fix")
    assert (done.status, project.files()) == (1, before)
    assert os.fsencode(project.check("--diff", "--format=json").json["diff"]) == done.stdout
    apply(done.stdout)
    patched = project.files()
    assert len(patched.items() - before.items()) == 5
    assert project.check("--diff")[:2] == (0, b"")

    git(project.root, "stash", "--include-untracked")
    project.check("--fix")
    assert project.files() == patched


def test_git_applies_the_patch_of_any_edits(project):
    generator, changes = random.Random(1), []

    def text(length):
        return b"".join(generator.choices([b"a", b"bc", b"\n", b"\n", b"\r\n", b"\r", b"\xff"], k=length))

    for number in range(300):
        before = b"a" + text(generator.randrange(80))
        cuts = sorted(generator.sample(range(len(before) + 1), min(len(before) + 1, generator.choice([2, 4, 8]))))
        spans = zip(cuts[::2], cuts[1::2], strict=False)
        edits = tuple(Edit(start, generator.choice([start, end]), b"x" + text(2)) for start, end in spans)
        changes.append(Change(str(number), before, edits))
    project.write({change.path: change.before for change in changes})
    apply(os.fsencode(Report(".", changes=tuple(changes)).diff()))
    assert project.files() == {change.path: Rewrite(change.before, change.edits).text for change in changes}


def test_json(project):
    project.write({"a.hip": SITE, "b.hip": UNRESOLVED, "c.h": UNREADABLE})
    done = project.check("--format", "json")
    [finding], [unresolved], [error] = (done.json[key] for key in ("findings", "unresolved", "errors"))
    assert finding.pop("message")
    assert finding == {"rule": "vec-data", "path": "a.hip", "line": 2, "column": 34, "fix": "safe"}
    assert "absent.h" in unresolved.pop("reason")
    assert unresolved == {"rule": "vec-data", "path": "b.hip", "line": 3, "column": 35}
    assert (done.status, error.keys(), error["path"]) == (2, {"path", "message"}, "c.h")


def sarif(project):
    document = project.check("--format", "sarif").json
    jsonschema.validate(document, json.loads((ROOT / "fixtures/sarif/sarif-schema-2.1.0.json").read_bytes()))
    return document["runs"][0]


def test_sarif_is_valid_and_holds_each_kind_of_result(project):
    project.write({"a.hip": SITE.replace("return", "/*é*/ return"), "b.hip": UNRESOLVED, "c.h": UNREADABLE})
    project.write({ODD_NAME: OLD_MACRO})
    before, run = project.files(), sarif(project)
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    names = [os.fsdecode(unquote_to_bytes(place["artifactLocation"]["uri"])) for place in places]
    assert names == [ODD_NAME, "a.hip", "b.hip"]
    assert places[1]["region"] == {"startLine": 2, "startColumn": 40, "endLine": 2, "endColumn": 44}
    assert [result["level"] for result in run["results"]] == ["error", "error", "note"]
    assert all(run["tool"]["driver"]["rules"][item["ruleIndex"]]["id"] == item["ruleId"] for item in run["results"])
    assert run["invocations"][0]["executionSuccessful"] is False
    assert project.files() == before


def test_a_sarif_fix_brings_its_include_wherever_that_goes(project):
    outer = RUNTIME + 'namespace lib {\n#include "b.inl"\n}\n'
    project.write({"a.hip": SITE, "b.h": outer, "b.inl": SITE.removeprefix(RUNTIME)})
    files = project.files()
    for result in sarif(project)["results"]:
        for change in result["fixes"][0]["artifactChanges"]:
            name = change["artifactLocation"]["uri"]
            text = bytearray(files.get(name, b""))
            for replacement in reversed(change["replacements"]):
                start, length = (replacement["deletedRegion"][key] for key in ("byteOffset", "byteLength"))
                text[start : start + length] = base64.b64decode(replacement["insertedContent"]["binary"])
            files[name] = bytes(text)
    project.check("--fix")
    assert files["a.hip"] == FIXED.encode()
    assert files == {name: text for name, text in project.files().items() if name != "hipcompat_support.h"}


def test_sarif_fingerprints_are_distinct_and_survive_a_move(project, monkeypatch):
    project.write({"src/a.h": OLD_MACRO * 2})
    commit(project.root)
    before = [result["partialFingerprints"]["hipcompat/v1"] for result in sarif(project)["results"]]
    project.write({"src/a.h": "// New\n" + (OLD_MACRO * 2).replace("#", "  #").replace("\n", "\r\n")})
    monkeypatch.chdir("src")
    assert [result["partialFingerprints"]["hipcompat/v1"] for result in sarif(project)["results"]] == before
    assert before[0] != before[1]


def test_github_annotations_start_at_the_root_and_keep_a_name_as_text(project, monkeypatch):
    project.write({f"src/{ODD_NAME}": OLD_MACRO, "src/b.hip": UNRESOLVED, "src/c.h": UNREADABLE})
    commit(project.root)
    monkeypatch.chdir("src")
    assert [line.split("::")[1] for line in project.check("--format", "github").out.splitlines()] == [
        "error title=hipcompat,file=src/c.h",
        "error title=hipcompat (platform-macro),file=src/a%2Cb%3A 100%25%0A%3A%3Astop-commands%3A%3A\ufffd[2J é.h,"
        "line=1,col=8",
        "warning title=hipcompat (vec-data),file=src/b.hip,line=3,col=35",
        "notice title=hipcompat",
    ]


def test_text_cannot_steer_the_terminal_and_the_caret_follows_tabs_and_wide_characters(project):
    project.write({ODD_NAME: "#if\t/*漢\x1b*/ __HIP_PLATFORM_HCC__ //" + "x" * 10_000 + "\n#endif\n"})
    head, line, caret = project.check().out.splitlines()
    assert "\x1b" not in head + line
    assert len(line) < 300
    assert caret == "      |    \t        ^" + "~" * 19


def test_concise_quiet_statistics_and_exit_zero(project):
    project.write({"a.h": OLD_MACRO * 2, "b.hip": UNRESOLVED})
    done = project.check("--format=concise", "-q")
    places = [line.split(": ")[:2] for line in done.out.splitlines()]
    assert places == [["a.h:1:8", "error"], ["a.h:4:8", "error"], ["b.hip:3:35", "unresolved"]]
    assert (done.status, done.err) == (1, "")
    done = project.check("--statistics", "--exit-zero")
    assert (done.status, done.out) == (
        0,
        "2  platform-macro   2 fixable, 0 unresolved\n1  vec-data         0 fixable, 1 unresolved\n",
    )
    assert project.check("--statistics", "--format=json").json[0] == {
        "rule": "platform-macro",
        "count": 2,
        "fixable": 2,
        "unresolved": 0,
    }
    project.write({"c.h": UNREADABLE})
    done = project.check("--exit-zero", "-q")
    assert (done.status, done.err.startswith("c.h: error: ")) == (2, True)


def test_the_edits_come_before_the_header_and_a_subfolder_says_what_git_would_skip(project, monkeypatch):
    project.write({"src/z.hip": SITE})
    commit(project.root)
    monkeypatch.chdir("src")
    done = project.check("--diff")
    assert re.findall(r"(?m)^\+\+\+ (.*)", done.out) == ["b/src/z.hip", "b/src/hipcompat_support.h"]
    assert "would skip" not in done.err
    done = project.check("--diff", "-q", "--header-dir=../include")
    assert "would skip ../include/hipcompat_support.h. Apply the patch with `git -C .. apply`" in done.err


@pytest.mark.parametrize("conversion", ["autocrlf", "attribute", "none"])
@pytest.mark.parametrize("flags", [[], ["--index"]])
def test_git_applies_the_diff_in_a_crlf_checkout(project, conversion, flags):
    project.write(
        {"a.h": OLD_MACRO.replace("\n", "\r\n"), ".gitattributes": "*.h eol=crlf" * (conversion == "attribute")}
    )
    git(project.root, "init", "--quiet")
    git(project.root, "config", "core.autocrlf", str(conversion == "autocrlf"))
    commit(project.root)
    apply(project.check("--diff").stdout, *flags)
    patched = project.text("a.h")
    git(project.root, "reset", "--hard")
    assert (project.check("--fix").status, project.text("a.h")) == (0, patched)


def test_sarif_has_githubs_line_hash_and_no_lone_brace(project):
    # The values are those in the tests of GitHub's upload-sarif action.
    project.write({"a": " a\r\nb\r  \t\tc\n d", "b": "Lorem ipsum dolor sit amet.\n" * 10})
    assert list(map(line_hashes("a"), [1, 2, 4])) == ["271789c17abda88f:1", "54703d4cd895b18:1", "a23a3dc5e078b07b:1"]
    assert list(map(line_hashes("b"), [6, 7])) == ["a7f2ff13bc495cf2:6", "a7f2ff1481e87703:1"]
    project.write({"a.h": "\n" + OLD_MACRO})
    run = sarif(project)
    assert run["results"][0]["partialFingerprints"]["primaryLocationLineHash"] == line_hashes("a.h")(2)
    texts = [rule[key]["text"] for rule in run["tool"]["driver"]["rules"] for key in ("help", "fullDescription")]
    assert set(re.findall(r"\{\{|\}\}|[{}]", " ".join(texts))) == {"{{", "}}"}


def test_a_github_message_holds_its_place_and_rule(project):
    project.write({"src/a.h": OLD_MACRO})
    assert re.fullmatch(r"::error [^:]*::src/a.h:1:8: .* \[platform-macro\]\n", project.check("--format=github").out)
