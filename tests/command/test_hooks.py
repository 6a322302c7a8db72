"""What a commit hook needs: the header in the commit, one place for it, and a monorepo's generated headers."""

import os

import pytest

from tests.command.workspace import SITE, commit, git

NAME = "hipcompat_support.h"


def test_a_commit_that_leaves_out_the_support_header_fails(project, monkeypatch, tmp_path):
    project.write({"a.h": SITE, "b.hip": '#include "a.h"\n', "c.hip": ""})
    commit(project.root)
    assert project.check("--fix").status == project.check("a.h").status == 0
    done = project.check("--require-tracked", "b.hip")
    assert (done.status, f"{NAME}: error: git does not track it" in done.err) == (2, True)
    assert project.check("--require-tracked", "c.hip").status == 0

    git(project.root, "add", "--intent-to-add", NAME)
    assert project.check("--require-tracked").status == 2
    git(project.root, "add", NAME)
    assert project.check("--require-tracked").status == 0

    # As `git commit a.h` runs its hooks.
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    git(project.root, "read-tree", "HEAD")
    assert (project.check("a.h").status, project.check("a.h", "--no-require-tracked").status) == (2, 0)


def test_a_header_that_the_build_makes_need_not_be_tracked(project):
    project.write({"a.hip": SITE, ".gitignore": NAME})
    commit(project.root)
    project.check("--fix")
    assert project.check("--require-tracked").status == 2
    project.write({"Makefile": f"{NAME}:\n\thipcompat generate support -o .\n"})
    assert project.check("--require-tracked").status == 0


@pytest.mark.parametrize("command", ["hipcompat generate --check", "hipcompat generate fp16", "# hipcompat generate"])
def test_a_command_that_does_not_write_the_header_is_no_excuse(project, command):
    project.write({"a.hip": SITE, "Makefile": f"all:\n\t{command}\n"})
    commit(project.root)
    project.check("--fix")
    assert project.check("--require-tracked").status == 2
    os.remove(NAME)
    assert project.check().status == 1


def test_a_fix_that_only_restores_the_header_stops_the_commit(project):
    project.write({"a.hip": SITE})
    commit(project.root)
    assert project.check("--fix", "--require-tracked").status == 0
    os.remove(NAME)
    done = project.check("--fix", "--require-tracked", "a.hip")
    assert (done.status, f"{NAME}: error: git does not track it" in done.err) == (2, True)


@pytest.mark.parametrize("settings", ['ignore = ["ALL"]', 'select = ["vec-data"]\nignore = ["vec-data"]'])
def test_a_folder_whose_settings_leave_no_rule_passes_the_hook(project, settings):
    project.write({"a.hip": SITE, "legacy/b.hip": SITE, "legacy/hipcompat.toml": settings})
    commit(project.root)
    assert (project.check("--force-exclude", "legacy/b.hip").status, project.check("legacy/b.hip").status) == (0, 2)
    assert [item["path"] for item in project.check("--format=json").json["findings"]] == ["a.hip"]


def test_a_list_that_is_split_gets_the_header_where_the_whole_would(project):
    padding = [f"src/one/{'x' * 200}{number}.h" for number in range(20)]
    project.write({"src/one/a.hip": SITE, "src/two/b.hip": SITE} | dict.fromkeys(padding, ""))
    assert project.check("--fix", "src/one/a.hip", *padding).status == 0
    assert project.text("src/two/b.hip") == SITE
    assert project.check("--fix", "src/two/b.hip").status == 0
    assert [path for path in project.files() if path.endswith(NAME)] == [f"src/{NAME}"]


def test_generate_takes_in_each_project_of_a_monorepo(project):
    settings = 'prefix = "{}"\nheader-dir = "include"\nheaders = ["endian"]\n'
    project.write({f"{name}/hipcompat.toml": settings.format(name) for name in ("one", "two")})
    project.write({"one/test/hipcompat.toml": "", "old/hipcompat.toml": "[", "hipcompat.toml": 'exclude = ["old"]'})
    assert project.run("generate", "--check")[:2] == (
        1,
        b"one/include/one_endian.h is missing\ntwo/include/two_endian.h is missing\n",
    )
    assert (project.run("generate").status, project.run("generate", "--check").status) == (0, 0)
    os.remove("two/include/two_endian.h")
    assert project.run("generate", "--check").status == 1


def test_a_changed_prefix_names_the_header_that_it_leaves_behind(project):
    project.write({"a.hip": SITE, "own/c.hip": SITE, "own/hipcompat.toml": 'prefix = "own"'})
    assert "two support headers" not in project.check("--fix").err
    project.write({"b.hip": SITE, "hipcompat.toml": 'prefix = "acme"'})
    for done in (project.check("--fix", "b.hip"), project.check()):
        assert done.err.count("two support headers") == 1
        assert f"{NAME} has the prefix hipcompat, and the prefix is now acme" in done.err
    assert f"{NAME} is still there" in project.run("generate", "support", "-o", ".").err


def test_a_missing_header_is_a_finding_after_the_prefix_has_changed(project):
    project.write({"a.hip": SITE})
    project.check("--fix")
    os.remove(NAME)
    project.write({"hipcompat.toml": 'prefix = "acme"'})
    assert "--prefix hipcompat" in project.check().out
    done = project.check("--fix", "--prefix", "hipcompat")
    assert (done.status, "not found" in done.err, project.check().status) == (0, False, 0)
