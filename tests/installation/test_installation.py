"""hipcompat as users get it. These tests see committed files only, and need a package index."""

import os
import re
import shutil
import sys
import zipfile

import pytest

from hipcompat.headers import HEADERS
from tests import toolchain
from tests.command.workspace import FIXED, SITE, git, isolate_git
from tests.files import write_files
from tests.toolchain import ROOT, attempt, run

URL = ROOT.as_uri()


@pytest.fixture
def revision(monkeypatch, tmp_path):
    if not (ROOT / ".git").exists():
        toolchain.absent("this is not a git checkout")
    isolate_git(monkeypatch)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PIP_COMPILE", "false")  # bytecode is most of an install's time
    write_files(tmp_path, {"gitconfig": "[safe]\ndirectory = *\n"})  # in a container the checkout has another owner
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    return git(ROOT, "rev-parse", "HEAD").strip()


def install(folder, *words):
    """Into a new virtual environment, with this one's pip."""

    run([sys.executable, "-m", "venv", "--without-pip", folder])
    run([sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--quiet", *words])


def assert_works(environment, folder):
    """With nothing on PATH: no compiler, and no git."""
    write_files(folder, {"a.hip": SITE})

    def status(*words):
        done = attempt(["hipcompat", *words], cwd=folder, env={"PATH": str(environment / "bin")})
        assert done.returncode < 2, done.stderr
        return done.returncode

    assert (status("check"), status("check", "--fix"), (folder / "a.hip").read_text()) == (1, 0, FIXED)
    assert (status("generate", "-o", "out"), len(os.listdir(folder / "out"))) == (0, len(HEADERS))
    assert status("verify", "out", "--only", "hneg") == 0


def test_a_wheel_built_from_the_sdist(revision, tmp_path):
    git(tmp_path, "clone", "--quiet", URL, "clone")
    run([sys.executable, "-m", "build", "--outdir", "dist", "clone"], cwd=tmp_path)
    [wheel] = tmp_path.glob("dist/*.whl")
    tracked = git(tmp_path / "clone", "ls-files", "hipcompat", "templates").splitlines()
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert shipped == {re.sub("^templates/", "hipcompat/templates/", name) for name in tracked}

    install(tmp_path / "venv", wheel)
    shutil.rmtree(tmp_path / "clone")
    assert_works(tmp_path / "venv", tmp_path / "project")


def test_pip_installs_from_the_repositorys_url(revision, tmp_path):
    install(tmp_path / "venv", f"git+{URL}@{revision}")
    assert_works(tmp_path / "venv", tmp_path / "project")


def test_pre_commit_stops_a_commit_fixes_it_and_lets_the_next_pass(revision, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    project = tmp_path / "project"
    page = (ROOT / "docs/hook-and-ci.md").read_text(encoding="utf-8")
    documented = re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1]
    hooks = documented.replace("COMMIT", f'"{revision}"').replace("HIPCOMPAT_REPOSITORY", URL)
    settings = 'exclude = ["vendor"]\nheader-dir = "."\nheaders = ["support"]\n'
    write_files(project, {".pre-commit-config.yaml": hooks, "hipcompat.toml": settings})
    write_files(project, {"a.hip": SITE, "-b.hip": SITE, "vendor/c.hip": SITE})
    git(project, "init", "--quiet")
    run([sys.executable, "-m", "pre_commit", "install"], cwd=project)

    def commit():
        git(project, "add", "--all")
        return attempt(["git", "commit", "--message", "Add a kernel"], cwd=project)

    first = commit()
    assert (first.returncode, "New file hipcompat_support.h" in first.stderr) == (1, True), first.stderr
    second = attempt(["git", "commit", "--all", "--message", "Leave out the header"], cwd=project)
    assert (second.returncode, "git does not track it" in second.stderr) == (1, True), second.stderr
    assert commit().returncode == 0
    assert [git(project, "show", f"HEAD:{name}") for name in ("a.hip", "-b.hip", "vendor/c.hip")] == [
        FIXED,
        FIXED,
        SITE,
    ]

    others = hooks.replace("hipcompat-fix", "hipcompat-check\n      - id: hipcompat-headers")
    write_files(project, {".pre-commit-config.yaml": others})
    assert commit().returncode == 0
    write_files(project, {"a.hip": SITE, "hipcompat.toml": settings.replace('"support"', '"support", "endian"')})
    stopped = commit()
    assert (stopped.returncode, (project / "a.hip").read_text()) == (1, SITE)
    assert "a.hip:2:34: error: " in stopped.stderr
    assert "hipcompat_endian.h is missing" in stopped.stderr
