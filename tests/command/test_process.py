"""The command as a process: terminals, pipes and internal errors."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from hipcompat.codemod import pipeline
from tests.command.workspace import COMMAND, OLD_MACRO, SITE

EAGER_BAR = "import hipcompat.cli.terminal as t, hipcompat.cli as c; t._PATIENCE = -1; c.main()"


def on_terminal(command, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment | variables):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with EIO
            while piece := os.read(ours, 65536):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_colour_is_for_a_terminal_that_wants_it(project):
    project.write({"a.h": OLD_MACRO})
    assert "\x1b[1;31merror:" in on_terminal([*COMMAND, "check"])
    assert "\x1b[1;32m+#if" in on_terminal([*COMMAND, "check", "--diff"])
    for plain in (on_terminal([*COMMAND, "check"], NO_COLOR="1"), project.spawn("check").out):
        assert plain.startswith("a.h:1:8: error: ")
        assert "\x1b" not in plain


def test_the_progress_bar_is_for_a_terminal_and_gives_the_cursor_back(project):
    project.write(dict.fromkeys(["a.h", "b.h", "c.h"], OLD_MACRO))
    command = [sys.executable, "-c", EAGER_BAR, "check"]
    shown = on_terminal(command)
    assert shown.index("Scanning") < shown.rindex("\x1b[?25h") < shown.index("a.h:1:8")
    assert shown.count("error:") == 3
    assert b"Scanning" not in subprocess.run(command, capture_output=True).stderr


@pytest.mark.parametrize("encoding", ["ascii", "latin-1"])
def test_a_terminal_that_is_not_utf8_gets_every_finding(project, encoding):
    project.write({"漢.h": OLD_MACRO.replace("\n", " // 漢\n"), "\udce9.h": OLD_MACRO})
    done = project.spawn("check", env=os.environ | {"PYTHONIOENCODING": encoding})
    assert (done.status, done.stdout.count(b"?.h:1:8: error: ")) == (1, 2)


def test_a_closed_pipe_is_quiet_and_no_verdict(project):
    project.write({"a.h": OLD_MACRO})
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        assert project.spawn("check", stdout=closed) == (141, None, "")


def test_output_that_cannot_be_written_is_an_error(project):
    project.write({"a.h": OLD_MACRO})
    with open("a.h", "rb") as read_only:
        done = project.spawn("check", "--format=json", stdout=read_only)
    assert done == (2, None, "hipcompat: error: [Errno 9] Bad file descriptor\n")


def test_an_internal_error_is_no_verdict(project, monkeypatch):
    project.write({"a.hip": ""})
    monkeypatch.setattr(pipeline, "detect", lambda *_: {}["fault"])
    done = project.check()
    assert done.status == 2
    assert "KeyError: 'fault'\nhipcompat: internal error" in done.err


def test_a_closed_output_is_an_error_and_a_closed_standard_error_changes_nothing(project):
    project.write({"a.hip": SITE})
    done = project.spawn("check", "--fix", preexec_fn=lambda: os.close(1))
    assert (done.status, project.text("a.hip")) == (2, SITE)
    assert done.err.startswith("hipcompat: error: standard output is closed")
    done = project.spawn("check", "--format=json", "--no-cache", preexec_fn=lambda: os.close(2))
    assert (done.status, len(done.json["findings"])) == (1, 1)


@pytest.mark.parametrize(
    "loss", ["sys.modules['clang'] = None", "import clang.cindex as c; c.Config.library_file = 'absent'"]
)
@pytest.mark.parametrize("command", ["check", "verify"])
def test_a_missing_libclang_is_named(project, loss, command):
    project.write({"a.hip": SITE})
    script = f"import sys; {loss}; from hipcompat.cli import main; sys.exit(main())"
    done = subprocess.run([sys.executable, "-c", script, command, "."], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert done.stderr.startswith("hipcompat: error: libclang could not be loaded")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("hipcompat_endian.h", ["generate", "endian", "-o", "."]),
        ("hipcompat_endian.h", ["verify", "."]),
        ("chips.csv", ["generate", "chipid", "--chips=chips.csv", "-o", "."]),
        ("hipcompat-baseline.json", ["check"]),
        ("hipcompat.toml", ["check"]),
        ("pipe.h", ["check", "a.hip"]),
        ("pipe.h", ["check", "--fix"]),
    ],
)
def test_a_named_pipe_is_never_waited_for(project, name, words):
    project.write({"a.hip": f'#include "pipe.h"\n{SITE}'})
    os.mkfifo(name)
    done = project.spawn(*words, timeout=50)
    assert re.search(rf"{name}.*not a regular file", done.err), done.err
    assert done.status in (1, 2)
