"""The cache saves work, and changes no result."""

import os
import random
import subprocess
import time

import pytest

from hipcompat import cache as cache_module
from hipcompat import disk
from hipcompat.cache import Cache, Entry
from hipcompat.codemod import pipeline
from hipcompat.frontend import parsing
from tests.command.workspace import COMMAND, RUNTIME, SITE, commit
from tests.files import write_files

VECTOR = "using Pixel = float4;\n"
STRUCT = "struct Pixel { float data[4]; };\n"
USE = "float4 zero;\nfloat red(Pixel p) { return p.data[0]; }\n"


def entries(cache):
    return sorted(path for path in cache.rglob("*") if path.is_file())


@pytest.fixture
def parsed(monkeypatch, tmp_path):
    """Returns the names of the sources that clang has been given since the last call."""
    log, real = tmp_path / "parsed", parsing.parse
    log.touch()

    def parse(request):
        with log.open("a") as file:  # this runs in a worker
            print(*(os.path.basename(path) for path in request.files if path != request.main), file=file)
        return real(request)

    def take():
        names = set(log.read_text().split())
        log.write_text("")
        return names

    monkeypatch.setattr(parsing, "parse", parse)
    return take


@pytest.mark.parametrize("words", [(), ("--diff",), ("--format=sarif",), ("-v",)])
def test_a_second_run_repeats_the_first_without_analysis(project, monkeypatch, words):
    project.write({"a.hip": b"// caf\xe9\n#include <vector>\n" + SITE.encode()})
    first = project.check(*words)
    monkeypatch.delattr(pipeline, "detect")
    assert first.status == 1
    assert project.check(*words) == first


def test_only_what_changed_is_parsed_again(project, parsed):
    project.write({"a.hip": "#include <vector>\n" + SITE, "b.hip": "#include <vector>\n" + SITE})
    project.check()
    assert {"a.hip", "b.hip"} <= parsed()
    project.write({"b.hip": "#include <vector>\n\n" + SITE})
    assert project.flagged() == ["a.hip", "b.hip"]
    assert parsed() & {"a.hip", "b.hip"} == {"b.hip"}


@pytest.mark.parametrize(
    "include",
    [
        '#include "pixel.h"\n',
        '#define NAME "pixel.h"\n#include NAME\n',
        '#if __has_include("pixel.h") && !__has_include("missing/other.h")\n#include "pixel.h"\n#endif\n',
    ],
)
def test_a_new_file_that_shadows_an_include_is_a_change(project, include):
    project.write({".gitignore": "/src/pixel.h", "src/a.hip": RUNTIME + include + USE, "far/pixel.h": STRUCT})
    commit(project.root)
    assert project.flagged("-I", "far") == []
    project.write({"src/pixel.h": VECTOR})
    assert project.flagged("-I", "far") == ["src/a.hip"]


def test_a_header_that_only_clang_finds_is_watched(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CPATH", f"{tmp_path}/first:{tmp_path}/second")
    project.write({"a.hip": RUNTIME + "#include <lib/pixel.h>\n" + USE})
    write_files(tmp_path, {"first/lib/other.h": "", "second/lib/other.h": ""})
    for files, flagged in [
        ({}, []),
        ({"second/lib/pixel.h": VECTOR}, ["a.hip"]),
        ({"second/lib/pixel.h": STRUCT}, []),
        ({"first/lib/pixel.h": VECTOR}, ["a.hip"]),
    ]:
        write_files(tmp_path, files)
        time.sleep(0.02)  # past the tick of the file system's clock
        assert project.flagged() == flagged


def test_a_file_too_new_for_its_time_to_tell_is_not_trusted(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "_COARSEST_CLOCK", 60 * 10**9)
    with disk.noting() as answers:
        disk.stamp(tmp_path)
    assert not disk.still_hold(answers)


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:-9] + b"0" * 9]
)
def test_damage_only_costs_time(project, cache, damage):
    project.write({"a.hip": "#include <vector>\n" + SITE})
    first = project.check("--diff")
    assert len(entries(cache)) > 2
    for entry in entries(cache):
        entry.write_bytes(damage(entry.read_bytes()))
    assert project.check("--diff") == first


def test_a_cache_that_cannot_be_written_only_costs_time(project, cache):
    project.write({"a.hip": SITE})
    cache.write_text("a file is in the way")
    assert project.flagged() == ["a.hip"]


def test_no_cache_neither_reads_nor_writes(project, cache, parsed):
    project.write({"a.hip": SITE})
    assert project.flagged("--no-cache") == ["a.hip"]
    assert not cache.exists()
    project.check()
    parsed()
    project.check("--no-cache")
    assert "a.hip" in parsed()


def test_it_keeps_to_its_limit_and_to_what_was_used_last(cache, monkeypatch):
    monkeypatch.setattr(cache_module, "LIMIT", 16 * 250_000)
    store = Cache(str(cache))
    for number in range(200):
        store.store(number, Entry({}, bytes(100_000)))
    assert sum(entry.stat().st_size for entry in entries(cache)) <= cache_module.LIMIT
    assert store.load(199) and not store.load(0)


def test_parallel_runs_agree(project):
    project.write({"a.hip": "#include <vector>\n" + SITE})
    runs = [subprocess.Popen([*COMMAND, "check", "--diff"], stdout=subprocess.PIPE) for _ in range(3)]
    assert {run.communicate()[0] for run in runs} == {project.check("--diff", "--no-cache").stdout}


TEXTS = {
    "pixel.h": [VECTOR, STRUCT, '#include "deep.h"\n', ""],
    "deep.h": [VECTOR, STRUCT, "#include <cstring>\n" + STRUCT],
    "a.hip": [RUNTIME + '#include "pixel.h"\n' + USE, RUNTIME + "#include <pixel.h>\n" + USE, SITE, ""],
    "b.cpp": [RUNTIME + '#include "deep.h"\nint size(char* text) { return strlen(text); }\n', '#include "a.hip"\n'],
    "CMakeLists.txt": ["add_definitions(-D__HIP_PLATFORM_HCC__)\n", "add_compile_options(-include deep.h)\n"],
    "hipcompat.toml": ['prefix = "acme"\n', 'ignore = ["std-include"]\n'],
    ".gitignore": ["pixel.h\n", "*.cpp\n"],
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("HIPCOMPAT_SEEDS", 2))))
def test_random_changes(project, seed):
    chance = random.Random(seed)
    project.write({"src/a.hip": TEXTS["a.hip"][0], "include/pixel.h": VECTOR, "lib/keep.h": ""})
    commit(project.root)
    reports = set()
    for _ in range(20):
        name, folder = chance.choice(list(TEXTS)), chance.choice([".", "src", "include", "lib"])
        path, existing = project.root / folder / name, sorted(project.root.rglob(name))
        action = chance.choice(["add", "edit", "edit", "rename", "delete"]) if existing else "add"
        if action == "rename":
            chance.choice(existing).rename(path)
        elif action == "delete":
            chance.choice(existing).unlink()
        else:
            (path if action == "add" else chance.choice(existing)).write_text(chance.choice(TEXTS[name]))
        reports.add(cached := project.check("--diff", "--format=json"))
        assert cached == project.check("--diff", "--format=json", "--no-cache")
    assert len(reports) > 3
