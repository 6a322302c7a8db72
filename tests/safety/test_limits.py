"""What libclang cannot finish costs that file alone, with a message and exit status 2."""

import mmap
import os
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from hipcompat.codemod.project import tree
from hipcompat.frontend import parsing, workers
from tests.command.workspace import COMMAND, FIXED, SITE

CRASH = "int deep = " + "!" * 200_000 + "1;\n"
RUNAWAY = """
template <int n, class T> struct Pair;
template <int n, class T> struct Tree : Tree<n - 1, Pair<0, T>>, Tree<n - 1, Pair<1, T>> {};
template <class T> struct Tree<0, T> {};
Tree<60, int> forest;
"""


def waiting_on(pipe):
    """Only clang follows an include that a macro names."""
    return f'#define PIPE() "{pipe}"\n#include PIPE()\n{SITE}'


def assert_costs_one_file(project, cause):
    project.write({"good.hip": SITE})
    done = project.check("--fix", "--format=json")
    [error] = done.json["errors"]
    assert (done.status, error["path"], done.json["changed"]) == (2, "bad.hip", ["good.hip", "hipcompat_support.h"])
    assert cause in error["message"]
    assert project.text("good.hip") == FIXED


def test_a_crash(project):
    project.write({"bad.hip": SITE + CRASH})
    assert_costs_one_file(project, "libclang crashed")


def test_a_crash_on_precompiled_headers_costs_nothing(project, monkeypatch):
    parse = parsing.parse
    monkeypatch.setattr(parsing, "parse", lambda it: os._exit(1) if "-include-pch" in it.arguments else parse(it))
    project.write({"good.hip": "#include <vector>\n" + SITE})
    done = project.check("--fix", "--format=json")
    assert (done.status, done.json["errors"], done.json["changed"]) == (0, [], ["good.hip", "hipcompat_support.h"])


def test_a_hang(project, monkeypatch, tmp_path):
    monkeypatch.setattr(workers, "SECONDS", 4)
    os.mkfifo(tmp_path / "pipe")
    project.write({"bad.hip": waiting_on(tmp_path / "pipe")})
    assert_costs_one_file(project, "more than the limit of 4 s")


def test_a_runaway_template(project, monkeypatch):
    monkeypatch.setattr(workers, "SECONDS", 4)
    project.write({"bad.hip": SITE + RUNAWAY})
    assert_costs_one_file(project, "more than the limit of")


def test_what_the_caller_holds_does_not_count_against_a_parse(project):
    project.write({"good.hip": SITE})
    with mmap.mmap(-1, workers.MEMORY, flags=mmap.MAP_PRIVATE):
        assert project.check("--fix").status == 0
    assert project.text("good.hip") == FIXED


def test_a_file_past_the_size_limit(project):
    project.write({"bad.hip": SITE})
    os.truncate("bad.hip", tree.LARGEST_FILE + 1)
    assert_costs_one_file(project, "larger than the limit of 128 MB")


def once_it_is_read(pipe, run):
    while run.poll() is None:
        with suppress(OSError):
            return open(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb")
        time.sleep(0.02)
    pytest.fail("the run ended before it opened the pipe")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_stops_a_worker_that_hangs(project, tmp_path, number):
    os.mkfifo(tmp_path / "pipe")
    project.write({"a.hip": waiting_on(tmp_path / "pipe")})
    run = subprocess.Popen(
        [*COMMAND, "check"], stdout=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    with once_it_is_read(tmp_path / "pipe", run):
        run.send_signal(number)
        assert run.communicate(timeout=30)[0] == b""  # a worker that lived on would hold the output open
    assert run.returncode == 128 + number


def test_includes_nested_past_the_limit(project):
    chain = {f"outside/{depth}.inc": f'#include "{depth + 1}.inc"\n' for depth in range(400)}
    project.write({"bad.hip": '#include "outside/0.inc"\n' + SITE, ".gitignore": "outside", **chain})
    assert_costs_one_file(project, "deeper than the limit of 200")
