"""What a run could not look at is named, and the settings that settle it do."""

import pytest

from hipcompat.codemod.analysis import users
from hipcompat.headers.banner import add_banner
from hipcompat.prefix import Prefix
from tests.command.workspace import FIXED, INCLUDE, RUNTIME, SITE, commit, git

USE = SITE.removeprefix(RUNTIME)
CUDA = "#include <cuda_runtime.h>\n" + USE


def unchecked(project, *words):
    done = project.check("--format=json", "--strict", *words)
    assert done.status == 0, done
    return {entry["reason"]: entry["paths"] for entry in done.json["unchecked"]}


def test_a_missing_header_is_one_entry_and_the_summary_does_not_say_nothing_to_do(project):
    project.write(dict.fromkeys(["a.hip", "b.hip"], RUNTIME + "#include <zed/core.h>\n"))
    [(reason, paths)] = unchecked(project).items()
    assert ("zed/" in reason, paths) == (True, ["a.hip", "b.hip"])
    assert project.check().err == f"Checked 2 files: no findings.\nNot checked (a.hip and 1 more): {reason}.\n"
    project.write({"../sdk/zed/core.h": ""})
    assert project.check("-I../sdk").err == "Checked 2 files: nothing to do.\n"


def test_a_long_list_is_cut_short_in_the_summary_alone(project):
    project.write({"a.hip": RUNTIME + "".join(f"#include <lib{number}/core.h>\n" for number in range(8))})
    assert "Not checked: 2 more like these" in project.check().err
    assert project.check("-v").err.count("a.hip: note: not checked: ") == len(unchecked(project)) == 8


def test_a_sparse_checkout(project):
    project.write({"here/a.hip": "", "away/b.hip": SITE, "away/notes.md": ""})
    commit(project.root)
    git(project.root, "sparse-checkout", "set", "here")
    [(reason, paths)] = unchecked(project).items()
    assert ("git sparse-checkout disable" in reason, paths) == (True, ["away/b.hip"])
    assert unchecked(project, "here") == unchecked(project, "--exclude=away") == {}


def test_an_empty_submodule(project):
    project.write({"a.hip": ""})
    commit(project.root)
    git(project.root, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},sub")
    (project.root / "sub").mkdir()
    [(reason, paths)] = unchecked(project).items()
    assert ("git submodule update --init" in reason, paths) == (True, ["sub"])
    assert unchecked(project, "--exclude=sub/") == {}


def test_a_switch_is_guessed_from_its_name_until_it_is_defined_or_undefined(project):
    project.write({"a.hip": f"{RUNTIME}#ifdef ACME_ENABLE_CUDA\n{USE}#endif\n"})
    [reason] = unchecked(project)
    assert "-U ACME_ENABLE_CUDA" in reason
    assert project.flagged("-DACME_ENABLE_CUDA") == ["a.hip"]
    assert unchecked(project, "-UACME_ENABLE_CUDA") == {}
    assert "both defined and undefined" in project.check("-DACME_ENABLE_CUDA", "-UACME_ENABLE_CUDA").err


@pytest.mark.parametrize(
    ("source", "setting", "before", "after"),
    [
        (f"{RUNTIME}#ifdef LEGACY\n{USE}#endif\n", 'undefines = ["LEGACY"]', ["safe"], []),
        (SITE, 'nvidia-only = ["src"]', ["safe"], []),
        (CUDA, 'hipified = ["src"]', [], ["safe"]),
        (SITE, 'rtc-sources = ["src/a.cu"]', ["safe"], [None]),
    ],
)
def test_the_keys_that_say_what_is_built(project, source, setting, before, after):
    for settings, fixes in (("", before), (setting, after)):
        project.write({"src/a.cu": source, "hipcompat.toml": settings})
        assert [finding["fix"] for finding in project.check("--format=json").json["findings"]] == fixes


def test_cuda_that_may_be_hipified_asks_for_a_key_which_must_name_a_path(project):
    project.write({"a.cu": CUDA})
    [reason] = unchecked(project)
    assert "`hipified` or `nvidia-only`" in reason
    project.write({"hipcompat.toml": 'nvidia-only = ["a.cu"]'})
    assert unchecked(project) == {}
    project.write({"hipcompat.toml": 'nvidia-only = ["b.cu"]'})
    assert "b.cu, which the settings name, does not exist" in project.check().err


def test_thorough_parses_the_user_that_the_limit_left_out(project, monkeypatch):
    monkeypatch.setattr(users, "LIKELY_USERS", 3)
    user = RUNTIME + '#include "first.h"\nstruct S { float data[4]; };\nfloat f(S s, float4 v) { return first(%s); }\n'
    project.write({"first.h": "template <class V> float first(V v) { return v.data[0]; }\n"})
    project.write({f"{name}.hip": user % "s" for name in "abcd"} | {"z.hip": user % "v"})
    limited = project.check("first.h", "--format=json").json
    assert (limited["findings"], "--thorough" in str(limited)) == ([], True)
    assert project.flagged("first.h", "--thorough") == ["first.h"]


@pytest.mark.parametrize("loss", ["the header", "the include", "a macro"])
def test_a_support_header_that_is_missing_or_too_old_comes_back(project, loss):

    project.write({"a.hip": SITE})
    project.check("--fix")
    whole = project.files()
    if loss == "the header":
        (project.root / "hipcompat_support.h").unlink()
    elif loss == "the include":
        project.write({"a.hip": FIXED.replace(INCLUDE, "")})
    else:
        project.write({"hipcompat_support.h": add_banner("// An older release's text.\n", "support", Prefix())})
    assert [item["rule"] for item in project.check("a.hip", "--format=json").json["findings"]] == ["support-header"]
    assert (project.check("a.hip", "--fix").status, project.files()) == (0, whole)


def test_a_removed_name_in_a_file_that_is_not_read(project):
    project.write({"a.hip": RUNTIME, "old.pyx": "return props.gcnArch\n", "new.pyx": "return props.gcnArchName\n"})
    [(reason, paths)] = unchecked(project).items()
    assert ("gcnArch" in reason, paths) == (True, ["old.pyx"])
