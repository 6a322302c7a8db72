"""A scratch project, and the command line run in it."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest

from hipcompat.cli import main
from tests import toolchain
from tests.files import read_files, write_files

RUNTIME = "#include <hip/hip_runtime.h>\n"
SITE = RUNTIME + "float first(float4 v) { return v.data[0]; }\n"
INCLUDE = '#include "hipcompat_support.h"\n'
FIXED = RUNTIME + INCLUDE + "float first(float4 v) { return HIPCOMPAT_HIPVEC_ACCESS(v)[0]; }\n"
# A finding that takes no parse, for tests of which files are looked at.
OLD_MACRO = "#ifdef __HIP_PLATFORM_HCC__\nint amd;\n#endif\n"
UNRESOLVED = RUNTIME + '#include "absent.h"\nfloat first(Mystery v) { return v.data[0]; }\n'
COMMAND = [sys.executable, "-m", "hipcompat"]


class Run(NamedTuple):
    status: int
    stdout: bytes
    err: str

    @property
    def out(self):
        return self.stdout.decode()

    @property
    def json(self):
        return json.loads(self.stdout)


def git(folder, *words, **options):
    return toolchain.run([toolchain.program("git"), "-C", folder, *words], **options)


def commit(folder):
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Save")


def isolate_git(monkeypatch):
    """From the developer's own settings, and from the repository of a hook that runs these tests."""
    for name in [name for name in os.environ if name.startswith("GIT_") or name == "PRE_COMMIT"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")


@dataclass
class Workspace:
    root: Path
    capture: pytest.CaptureFixture

    def write(self, files):
        write_files(self.root, files)

    def files(self):
        return read_files(self.root)

    def text(self, name):
        return (self.root / name).read_bytes().decode()

    def run(self, *words):
        self.capture.readouterr()
        try:
            status = main(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
        out, err = self.capture.readouterr()
        return Run(status, out, err.decode())

    def check(self, *words):
        return self.run("check", *words)

    def flagged(self, *words):
        """The path of each finding."""
        done = self.check("--format", "json", *words)
        assert done.status in (0, 1), done.err
        return [finding["path"] for finding in done.json["findings"]]

    def spawn(self, *words, before=(), **options):
        """For when the process itself is the point."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | options
        done = subprocess.run([*before, *COMMAND, *words], cwd=self.root, **options)
        return Run(done.returncode, done.stdout, (done.stderr or b"").decode(errors="replace"))


@pytest.fixture
def project(tmp_path, monkeypatch, capsysbinary):
    """An empty working directory. `tmp_path` is the world outside it."""
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    isolate_git(monkeypatch)
    return Workspace(root, capsysbinary)
