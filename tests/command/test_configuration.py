"""hipcompat.toml and pyproject.toml, for `check` and for `generate`."""

import codecs

import pytest

from tests.command.workspace import OLD_MACRO, RUNTIME, SITE, UNRESOLVED, commit

ACME = 'prefix = "acme"\nheader-dir = "include/acme"\n'


@pytest.mark.parametrize(
    "files",
    [
        {"hipcompat.toml": 'exclude = ["b.hip"]\n'},
        {"hipcompat.toml": codecs.BOM_UTF8 + b'# Ours\r\nexclude = ["b.hip"]\r\n'},
        {"pyproject.toml": '[tool.hipcompat]\nexclude = ["b.hip"]\n'},
        {"hipcompat.toml": 'exclude = ["b.hip"]', "pyproject.toml": '[tool.hipcompat]\nexclude = ["a.hip"]'},
        {"../hipcompat.toml": 'exclude = ["./project/b.hip"]', "pyproject.toml": "not [ours"},
    ],
)
def test_where_it_is_read_from(project, files):
    project.write({"a.hip": OLD_MACRO, "b.hip": OLD_MACRO} | files)
    assert project.flagged() == ["a.hip"]


def test_the_search_stops_at_the_repository(project):
    project.write({"a.hip": OLD_MACRO, "../hipcompat.toml": 'exclude = ["*"]'})
    commit(project.root)
    assert project.flagged() == ["a.hip"]


def test_paths_start_at_the_files_folder(project, monkeypatch):
    settings = ACME + 'include-dirs = ["../sdk"]\ndefines = ["V=float4"]\ninclude-as = "<acme/acme_support.h>"\n'
    project.write({"src/a.hip": UNRESOLVED, "../sdk/absent.h": "using Mystery = V;\n", "hipcompat.toml": settings})
    commit(project.root)
    monkeypatch.chdir("src")
    assert project.check("--fix", "--format=json").json["changed"] == ["../include/acme/acme_support.h", "a.hip"]
    assert "#include <acme/acme_support.h>\n" in project.text("src/a.hip")


def test_flags_take_the_place_of_keys(project):
    settings = 'ignore = ["vec-data"]\nexclude = ["a.hip"]\nprefix = "acme"\nno-include = true\n'
    project.write({"a.hip": SITE, "b.hip": SITE, "hipcompat.toml": settings})
    assert project.flagged() == []
    project.check("--fix", "--select=vec-data", "--exclude=b.hip", "--prefix=zed", "--include-as=zed_support.h")
    assert project.text("a.hip").startswith(RUNTIME + '#include "zed_support.h"\n')
    assert project.text("b.hip") == SITE


@pytest.mark.parametrize("paths", [[], ["one/a.hip", "two/a.hip"]])
def test_each_file_has_its_nearest_configuration_however_it_is_named(project, paths):
    project.write({"one/a.hip": SITE, "one/hipcompat.toml": 'prefix = "one"', "two/a.hip": SITE})
    project.write({"hipcompat.toml": 'exclude = ["vendor"]', "vendor/hipcompat.toml": "[", "vendor/a.hip": SITE})
    changed = project.check("--fix", "--format=json", *paths).json["changed"]
    assert changed == ["one/a.hip", "one/one_support.h", "two/a.hip", "two/hipcompat_support.h"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('header_dir = "x"', "unknown key 'header_dir': did you mean 'header-dir'?"),
        ('select = ["vec_data"]', "unknown rule 'vec_data': did you mean 'vec-data'?"),
        ("select = []", "select is empty"),
        ('headers = ["fp61"]', "unknown header 'fp61': did you mean 'fp16'?"),
        ("min-hip = 6.2", 'min-hip must be a string, such as "6.2"'),
        ('exclude = "build"', "exclude must be a list of strings"),
        ("defines = [1]", "defines must be a list of strings"),
        ('no-include = "yes"', "no-include must be true or false"),
        ('chips = "a\\u0000"', "chips holds a NUL"),
        ('[tool.hipcompat]\nprefix = "a"', "the keys stand at the top of this file"),
        ("prefix = acme", "not valid TOML: Invalid value (at line 1, column 10)"),
        ('prefix = "acme"'.encode("utf-16"), "TOML must be saved as UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(project, content, cause):
    project.write({"hipcompat.toml": content})
    for command in ("check", "generate"):
        done = project.run(command)
        assert done.status == 2
        assert f"hipcompat: error: hipcompat.toml: {cause}" in done.err


def test_generate_follows_the_configuration(project, monkeypatch):
    settings = ACME + 'headers = ["support", "chipid"]\nchips = "chips.csv"\n'
    project.write({"hipcompat.toml": settings, "chips.csv": "id,codename\n0x7a00,Wombat\n", "src/a.hip": ""})
    monkeypatch.chdir("src")
    stale = project.run("generate", "--check")
    assert (stale.status, stale.out.splitlines()[0]) == (1, "../include/acme/acme_support.h is missing")
    assert (project.run("generate").status, project.run("generate", "--check").status) == (0, 0)
    assert "Wombat" in project.text("include/acme/acme_chipid.h")
    assert project.run("generate", "endian", "--prefix=zed", "-o", ".").out == "wrote zed_endian.h\n"


def test_generate_finds_the_header_that_a_fix_wrote_fresh(project):
    project.write({"hipcompat.toml": ACME + 'headers = ["support"]\n', "a.hip": SITE})
    assert (project.check("--fix").status, project.run("generate", "--check").status) == (0, 0)


def test_generate_asks_for_a_folder(project):
    done = project.run("generate")
    assert (done.status, project.files()) == (2, {})
    assert "-o DIR, or set header-dir" in done.err
