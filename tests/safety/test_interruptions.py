"""However a fix is cut short, each file is whole, none lacks its header, and a rerun completes the job."""

import errno
import itertools
import os
import resource
import signal
import subprocess
import sys

import pytest

import hipcompat
from hipcompat.cli import main
from tests import toolchain
from tests.command.workspace import COMMAND, RUNTIME, SITE
from tests.files import read_files, write_files

SUPPORT = "include/hipcompat_support.h"
# Each file needs the next, and the last the support header. Their names sort the other way.
CHAIN = {
    "a.hip": b'#include "include/c.h"\nfloat a(float4 v) { return v.data[0]; }\n',
    "include/b.inl": b"inline float b(float4 v) { return v.data[1]; }\n",
    "include/between.inl": b'#include "b.inl"\n',
    "include/c.h": RUNTIME.encode() + b'namespace lib {\n#include "between.inl"\n}\n',
}
FIX = ["check", "--fix", "--no-cache", "--select", "vec-data"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    write_files(folder, CHAIN)
    assert len(hipcompat.fix(folder).changes) == 4
    return read_files(folder)


def assert_sound(project, finished):
    files = project.files()
    new = {path for path in finished if files.get(path) != CHAIN.get(path)}
    assert all(files[path] == finished[path] for path in new)
    assert not new or SUPPORT in new
    assert not new & {"a.hip", "include/b.inl"} or "include/c.h" in new
    return new


def assert_rerun_completes(project, finished):
    assert project.run(*FIX).status == 0
    assert project.files() == finished


def fix_until(step, number):
    """Fixes in a child process, which gets a signal just before its `step`th change to the disk."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    steps = itertools.count()

    def watch(event, details):
        is_change = event in ("os.rename", "os.remove", "os.chmod") or (event == "open" and details[1] == "x")
        if is_change and next(steps) == step:
            os.kill(os.getpid(), number)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.addaudithook(watch)
    os._exit(main(FIX))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_at_each_step(project, finished, number):
    is_kill, reached = number == signal.SIGKILL, set()
    for step in itertools.count(step=1 if is_kill else 4):
        project.write(CHAIN)
        (project.root / SUPPORT).unlink(missing_ok=True)
        if (status := fix_until(step, number)) == 0:
            break
        assert status == (-number if is_kill else 128 + number)
        reached.add(len(assert_sound(project, finished)))
        assert is_kill or project.files().keys() <= finished.keys()
        assert_rerun_completes(project, finished)
    assert reached >= {0, 1, 2, 3}


@pytest.mark.parametrize("room", range(4))
def test_a_disk_that_fills_up(project, finished, monkeypatch, room):
    project.write(CHAIN)
    writes = itertools.count()

    def flush(_):
        if next(writes) >= room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", flush)
        done = project.run(*FIX)
    assert (done.status, len(assert_sound(project, finished))) == (2, room)
    assert "cannot be written: No space left on device" in done.err
    assert project.files().keys() <= finished.keys()
    assert_rerun_completes(project, finished)


def test_a_write_that_the_system_cuts_short(project, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would cache its own files cut short too
    project.write(CHAIN)
    done = project.spawn(*FIX, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert (done.status, project.files()) == (2, CHAIN)
    assert "a.hip: error: not fixed, since it needs include/c.h" in done.err


def as_ordinary_user():
    """Root is let through every mode, unless it gives that up."""
    return [toolchain.program("setpriv"), "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)


@pytest.mark.parametrize(
    ("path", "mode", "cause"),
    [
        ("include/c.h", 0o444, "include/c.h: error: cannot be written: it is read-only"),
        ("include", 0o555, f"{SUPPORT}: error: cannot be written: Permission denied"),
        ("a.hip", 0o000, "a.hip: error: cannot be read: Permission denied"),
    ],
)
def test_a_file_or_folder_that_is_not_ours_to_change(project, finished, path, mode, cause):
    project.write(CHAIN)
    os.chmod(path, mode)
    done = project.spawn(*FIX, before=as_ordinary_user())
    os.chmod(path, 0o755)
    assert (done.status, project.files()["a.hip"]) == (2, CHAIN["a.hip"])
    assert cause in done.err
    assert_sound(project, finished)
    assert_rerun_completes(project, finished)


@pytest.mark.parametrize("git_words", [["--version"], ["init"]], ids=["no git", "in git"])
def test_a_folder_that_cannot_be_listed_is_not_clean(project, git_words):
    project.write({"locked/a.hip": SITE, "open/a.hip": ""})
    toolchain.run(["git", *git_words])
    os.chmod("locked", 0)
    whole, beside = (project.spawn("check", path, before=as_ordinary_user()) for path in (".", "open"))
    os.chmod("locked", 0o755)
    assert (whole.status, beside.status) == (2, 0)
    assert "locked: error: cannot be listed: Permission denied" in whole.err


@pytest.mark.parametrize("content", [SITE.encode() + b"// Saved meanwhile\n", None], ids=["saved", "deleted"])
def test_a_file_changed_during_the_run_is_left_alone(project, monkeypatch, content):
    project.write({"a.hip": SITE})

    def meanwhile(_):
        if os.path.exists("hipcompat_support.h"):  # so it is a.hip's new text that is being flushed
            project.write({"a.hip": content}) if content else os.remove("a.hip")

    monkeypatch.setattr(os, "fsync", meanwhile)
    done = project.run(*FIX)
    assert (done.status, project.files().get("a.hip")) == (2, content)
    assert "a.hip: error: cannot be written: it changed during the run" in done.err


def test_several_runs_at_once(project, finished):
    project.write(CHAIN)
    runs = [subprocess.Popen([*COMMAND, *FIX], stderr=subprocess.PIPE) for _ in range(3)]
    for run in runs:
        complaints = run.communicate()[1]
        assert run.returncode == 0, complaints
    assert project.files() == finished
