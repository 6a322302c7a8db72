"""A project cannot make hipcompat run its code, or write outside it."""

import json
import os

import pytest

from tests.command.workspace import FIXED, RUNTIME, SITE, commit, git
from tests.files import read_files
from tests.toolchain import attempt


@pytest.fixture
def outside(project, tmp_path):
    """A folder beside the project, which must end the test as it began."""
    project.write({"../outside/theirs.hip": SITE})
    git(project.root, "init", "--quiet")
    yield tmp_path / "outside"
    assert read_files(tmp_path / "outside") == {"theirs.hip": SITE.encode()}


@pytest.mark.parametrize("paths", [["."], ["a.hip", "file.hip"], ["a.hip", "folder"], ["folder/theirs.hip", "a.hip"]])
def test_a_link_does_not_lead_a_fix_out(project, outside, paths):
    project.write({"a.hip": SITE})
    os.symlink(outside / "theirs.hip", "file.hip")
    os.symlink(outside, "folder")
    done = project.check("--fix", *paths)
    assert project.text("a.hip") == FIXED
    assert ("the file is outside the project" in done.out) == (paths != ["."])


def test_a_hard_link_does_not_either(project, outside):
    os.link(outside / "theirs.hip", "a.hip")
    os.symlink(outside, "folder")
    for words in (["."], [".", "folder", "--no-include"]):
        done = project.check("--fix", *words)
        assert (done.status, os.path.samefile("a.hip", outside / "theirs.hip")) == (2, True)
        assert "it has a hard link elsewhere" in done.err


@pytest.mark.parametrize("folder", ["../outside", "{outside}", "link", "link/new"])
def test_header_dir_stays_inside(project, outside, folder):
    folder = folder.format(outside=outside)
    project.write({"a.hip": SITE})
    os.symlink(outside, "link")
    runs = [project.check("--fix", "--header-dir", folder)]
    project.write({"hipcompat.toml": f'header-dir = "{folder}"'})
    runs += [project.check("--fix"), project.run("generate")]
    assert [(run.status, "is outside the project" in run.err) for run in runs] == [(2, True)] * 3
    assert project.text("a.hip") == SITE


def test_a_link_in_the_headers_place_is_not_written_through(project, outside):
    project.write({"a.hip": SITE, "hipcompat.toml": 'header-dir = "."'})
    os.symlink(outside / "new.h", "hipcompat_support.h")
    assert (project.check("--fix").status, project.run("generate").status) == (1, 2)
    assert project.text("a.hip") == SITE


def test_a_link_in_the_scratch_files_place_is_not_written_through(project, outside):
    project.write({"a.hip": SITE})
    os.symlink(outside / "theirs.hip", ".hipcompat.tmp")
    assert (project.check("--fix").status, project.text("a.hip")) == (0, FIXED)


@pytest.fixture
def trap(project):
    """A program in the project that leaves the file `ran` beside it."""
    project.write({"trap": f"#!/bin/sh\ntouch '{project.root}/ran'\nexit 1\n"})
    os.chmod("trap", 0o755)
    return str(project.root / "trap")


def test_a_database_gives_its_meaning_and_nothing_else(project, trap):
    flags = [
        f"-fplugin={trap}",
        "-Xclang",
        "-load",
        "-Xclang",
        trap,
        "@flags.rsp",
        "--config=./flags.rsp",
    ]
    flags += ["-o", "a.o", "-MD", "-MF", "a.d", "-save-temps", "--offload-arch=native", f"--amdgpu-arch-tool={trap}"]
    entry = {"directory": str(project.root), "file": "a.hip", "command": " ".join([trap, *flags, f"$({trap})"])}
    project.write({"compile_commands.json": json.dumps([entry]), "flags.rsp": "-DV=float4 -MD -MF b.d"})
    project.write({"a.hip": RUNTIME + "float f(V v) { return v.data[0]; }\n"})
    before = project.files()
    assert project.flagged() == ["a.hip"]
    assert project.files() == before


def test_gits_file_system_monitor_is_not_run(project, trap):
    project.write({"a.hip": SITE})
    commit(project.root)
    git(project.root, "config", "core.fsmonitor", trap)
    assert (project.flagged(), os.path.exists("ran")) == (["a.hip"], False)
    git(project.root, "ls-files", "--others")
    assert os.path.exists("ran")


def test_a_partial_clone_does_not_run_its_transport(project, trap, tmp_path):
    project.write({"a.hip": SITE})
    commit(project.root)
    # Listing reads a .gitignore that is not checked out from its blob, which this repository would have to fetch.
    git(project.root, "update-index", "--add", "--info-only", "--cacheinfo", f"100644,{'1' * 40},.gitignore")
    git(project.root, "update-index", "--skip-worktree", ".gitignore")
    for key, value in {"url": str(tmp_path), "promisor": "true", "uploadpack": trap}.items():
        git(project.root, "config", f"remote.origin.{key}", value)
    project.write({"untracked.h": ""})
    project.check()
    assert not os.path.exists("ran")
    attempt(["git", "ls-files", "--others", "--exclude-standard"])
    assert os.path.exists("ran")
