"""Which files a run reports, and which it only reads."""

import random
import subprocess
from itertools import product

import pytest

from hipcompat.codemod.project.gitignore import covering
from hipcompat.codemod.project.listing import list_files
from hipcompat.settings import Pattern
from tests.command.workspace import OLD_MACRO, RUNTIME, SITE, commit, git

TEMPLATE = "#pragma once\ntemplate <class V> float first(V v) { return v.data[0]; }\n"
USER = RUNTIME + "#include <lib/first.h>\nfloat f(float4 v) { return first(v); }\n"


@pytest.fixture(params=["in git", "no git"])
def save(request, project):
    """Writes files that each hold one finding, then others."""

    def write(names, others=None):
        project.write(dict.fromkeys(names, OLD_MACRO) | (others or {}))
        if request.param == "in git":
            git(project.root, "init", "--quiet")

    return write


def test_files_go_by_their_names(project, save):
    code = ["a.HIP", "a.cu", "a.cuh", "a.h.in", "a.hiph", "a.inc", "a.inl"]
    flags = "CXXFLAGS += -D__HIP_PLATFORM_HCC__\n"
    save([*code, "a.md", "a.cl", "a.hip.orig", "hip"], {"Makefile": flags, "sub/rules.mk": flags})
    assert project.flagged() == ["Makefile", *code, "sub/rules.mk"]


def test_gitignore_is_honoured_unless_the_path_is_named(project, save):
    ignores = {".gitignore": "/out/\r\n*.gen.h\r\n!\r\n[\r\nsrc/x/**\r\n", "src/.gitignore": "!keep.gen.h\n"}
    save(["out/a.h", "src/out/a.h", "src/a.gen.h", "src/keep.gen.h", "src/x/y/a.h", "src/x/keep.gen.h"], ignores)
    assert project.flagged() == ["src/keep.gen.h", "src/out/a.h", "src/x/keep.gen.h"]
    assert project.flagged("out", "src/a.gen.h") == ["out/a.h", "src/a.gen.h"]


def test_build_folders_and_virtual_environments_are_left_out_unless_named(project, save):
    markers = ["b/CMakeCache.txt", "env/pyvenv.cfg", "own/CMakeCache.txt", "own/CMakeLists.txt"]
    save(["b/a.h", "env/lib/a.h", "own/a.h", "own/CMakeFiles/a.h"], dict.fromkeys(markers, ""))
    project.write({"own/CMakeFiles/cmake.check_cache": ""})
    assert project.flagged() == ["own/a.h"]
    assert project.flagged("b", "env/lib") == ["b/a.h", "env/lib/a.h"]


def test_excludes_spare_named_paths_unless_forced(project, save):
    save(["a.h", "vendor/x/a.h"], {"hipcompat.toml": 'exclude = ["vendor/"]'})
    assert project.flagged() == ["a.h"]
    assert project.flagged("vendor") == project.flagged("vendor/x/a.h") == ["vendor/x/a.h"]
    assert project.flagged("--force-exclude", "a.h", "vendor", "vendor/x/a.h") == ["a.h"]


def test_an_excluded_folder_that_is_named_keeps_its_own_excludes(project, save):
    settings = {"hipcompat.toml": 'exclude = ["lib"]', "lib/hipcompat.toml": 'exclude = ["old"]'}
    save(["lib/a.h", "lib/old/a.h"], settings)
    assert project.flagged("lib") == ["lib/a.h"]


@pytest.mark.parametrize("pattern", ["src/*", "src/**", "**/src/**", "*.h"])
def test_a_pattern_for_what_a_named_folder_holds_still_applies(project, pattern):
    project.write(dict.fromkeys(["src/a.h", "src/keep.h"], OLD_MACRO))
    assert project.flagged("src", "--exclude", pattern, "--exclude", "!src/keep.h") == ["src/keep.h"]


def test_the_exclude_flag_starts_at_the_working_directory_or_the_root(project, save, monkeypatch):
    save(["lib/src/old/a.h", "lib/src/a.h"])
    monkeypatch.chdir("lib")
    assert project.flagged("--exclude", "./src/old") == ["src/a.h"]
    monkeypatch.chdir("/")
    assert project.flagged(project.root, "--exclude", "lib/src/old") == [f"{str(project.root)[1:]}/lib/src/a.h"]


def test_a_header_named_alone_gets_the_verdict_of_the_whole_tree(project, save):
    unused = TEMPLATE.replace("first", "second") + "#include <hip/hip_runtime.h>\n"
    save([], {"include/lib/first.h": TEMPLATE, "include/lib/second.h": unused, "src/a.hip": USER})
    whole = project.check("--format=json").json
    assert [item["path"] for item in whole["findings"]] == ["include/lib/first.h"]
    for header in ("include/lib/first.h", "include/lib/second.h"):
        alone = project.check("--format=json", header).json
        for kind in ("findings", "unresolved"):
            assert alone[kind] == [item for item in whole[kind] if item["path"] == header]


def test_a_changed_header_changes_the_verdict(project):
    project.write(
        {"a.hip": '#include "v.h"\nfloat f(V v) { return v.data[0]; }\n', "v.h": RUNTIME + "using V = float4;"}
    )
    assert project.flagged("a.hip") == ["a.hip"]
    project.write({"v.h": RUNTIME + "struct V { float4 whole; float data[4]; };"})
    assert project.check("a.hip", "--strict").status == 0


def test_a_submodule_is_read_and_never_edited(project, tmp_path, monkeypatch):
    project.write({"../library/types.h": SITE + "using Pixel = float4;\n"})
    commit(tmp_path / "library")
    project.write({"a.hip": "#include <types.h>\nfloat red(Pixel p) { return p.data[0]; }\n"})
    commit(project.root)
    git(project.root, "-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "sub")
    with monkeypatch.context() as hook:
        hook.setenv("GIT_DIR", str(project.root / ".git"))
        hook.setenv("GIT_INDEX_FILE", str(project.root / ".git/index"))
        assert project.flagged() == ["a.hip"]
    assert "the fix was withheld: the file is in a submodule" in project.check("--fix", ".", "sub").out
    assert git(project.root / "sub", "status", "--porcelain") == ""
    assert "HIPVEC_ACCESS" in project.text("a.hip")


def test_an_untracked_repository_is_like_a_submodule(project):
    project.write({"a.h": OLD_MACRO, "fetched/b.h": OLD_MACRO})
    commit(project.root / "fetched")
    git(project.root, "init", "--quiet")
    assert (project.flagged(), project.flagged("fetched")) == (["a.h"], ["fetched/b.h"])


def test_gits_index_may_hold_deleted_ignored_and_conflicting_files(project):
    project.write(dict.fromkeys(["gone.h", "both.h", "ignored.h"], OLD_MACRO))
    commit(project.root)
    git(project.root, "branch", "other")
    for side in ("ours", "theirs"):
        project.write({"both.h": f"{OLD_MACRO}// {side}\n"})
        commit(project.root)
        git(project.root, "checkout", "--quiet", "other" if side == "ours" else "-")
    assert subprocess.run(["git", "merge", "other"], capture_output=True).returncode == 1
    project.write({".gitignore": "ignored.h"})
    (project.root / "gone.h").unlink()
    assert project.flagged() == ["both.h", "ignored.h"]
    assert list_files(str(project.root)).files.count(str(project.root / "both.h")) == 1


def test_a_repository_that_git_cannot_list_is_an_error(project):
    project.write({"a.h": OLD_MACRO, "broken/.git": "gitdir: absent\n", "broken/b.h": ""})
    done = project.check("--format=json")
    assert (done.status, [item["path"] for item in done.json["errors"]]) == (2, ["broken"])
    assert "git could not list" in project.check("broken").err


def test_a_run_with_nothing_to_parse_loads_no_heavy_library(project, monkeypatch):
    project.write({"a.hip": RUNTIME + "int main() {}\n"})
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = project.spawn("check", "a.hip")
    loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "hipcompat.codemod.rules" in loaded
    assert not loaded & {"clang", "jinja2", "numpy", "rich", "tomllib", "subprocess", "multiprocessing"}


def test_patterns_mean_what_they_do_to_git(project):
    generator = random.Random(1)
    files = ["/".join(parts) for depth in range(3) for parts in product(*[["a", "ab"]] * depth, ["a.h", "b.h", "[b"])]
    project.write(dict.fromkeys(files, ""))
    git(project.root, "init", "--quiet")
    pieces = [
        "a",
        "ab",
        "*",
        "**",
        "a*",
        "*.h",
        "b.h",
        "?",
        "***",
        "[ab].h",
        "[!a]*",
        "[[:alpha:]]",
        "\\[b",
        "[b",
        "[b-a]",
    ]

    def pattern():
        body = "/".join(generator.choices(pieces, k=generator.randint(1, 3)))
        return generator.choice(["", "", "!", "/", "!/"]) + body + generator.choice(["", "", "/", " "])

    known = [["a/**/"], ["a/", "!a/a.h"], ["a/*", "!a/a.h"], ["*.h", "!a"], ["*", "!*/", "!a.h"]]
    for lines in (*known, *([pattern() for _ in range(generator.randint(1, 4))] for _ in range(300))):
        project.write({".git/info/exclude": "\n".join(lines)})
        listed = git(project.root, "ls-files", "--others", "--exclude-standard")
        covers = covering(map(Pattern, lines), str(project.root))
        assert {name for name in files if not covers(f"{project.root}/{name}")} == set(listed.split()), lines
