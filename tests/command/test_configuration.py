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
        ('per-file-ignores = ["a.h"]', "per-file-ignores must be a table"),
        ('[per-file-ignores]\na.h = ["ALL"]', 'a pattern in per-file-ignores has a dot, and so needs quotes: "a.h"'),
        ('[per-file-ignores]\nignore = ["vec-data"]', "ignore is inside [per-file-ignores]"),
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


TWO_RULES = OLD_MACRO + "#include <hipblas.h>\n"


def rules(project, *words):
    done = project.check("--format=json", *words)
    return [f"{item['path']} {item['rule']}" for item in done.json["findings"]]


def test_per_file_ignores(project):
    table = '"test/" = ["ALL"]\n"*.inl" = ["moved-header"]\n"!src/*" = ["platform-macro"]\n'
    project.write(dict.fromkeys(["a.h", "src/b.inl", "test/deep/c.h"], TWO_RULES))
    project.write({"hipcompat.toml": f"[per-file-ignores]\n{table}"})
    assert (
        rules(project)
        == rules(project, "a.h", "src", "test/deep/c.h")
        == ["a.h moved-header", "src/b.inl platform-macro"]
    )
    assert rules(project, "--extend-per-file-ignores=a.h:gcn-arch,moved-header") == ["src/b.inl platform-macro"]
    assert rules(project, "a.h", "--per-file-ignores=a.h:moved-header") == ["a.h platform-macro"]


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ("", ["moved-header"]),
        ('ignore = ["gcn-arch"]', ["moved-header"]),
        ('select = ["platform-macro"]', ["platform-macro"]),
        ('extend-select = ["platform-macro"]', ["platform-macro", "moved-header"]),
        ('extend-ignore = ["moved-header"]', []),
    ],
)
def test_extend_builds_on_another_file(project, own, expected):
    shared = 'ignore = ["platform-macro"]\nexclude = ["old"]\ninclude-dirs = ["sdk"]\n'
    project.write({"ci/base.toml": shared, "ci/sdk/keep": "", "lib/a.h": TWO_RULES, "lib/old/a.h": TWO_RULES})
    project.write({"lib/hipcompat.toml": f'extend = "../ci/base.toml"\n{own}'})
    assert rules(project) == [f"lib/a.h {rule}" for rule in expected]


def test_an_extend_that_leads_nowhere_is_named(project):
    project.write({"hipcompat.toml": 'extend = "base.toml"'})
    assert "hipcompat.toml: base.toml: cannot be read: No such file" in project.check().err
    project.write({"base.toml": 'extend = "./hipcompat.toml"'})
    assert "hipcompat.toml: base.toml: extend leads in a circle" in project.check().err


@pytest.mark.parametrize("nested", ['ignore = ["gcn-arch"]', 'extend = "../../hipcompat.toml"'])
def test_a_nested_file_with_no_prefix_shares_its_parents_header(project, nested):
    project.write({"hipcompat.toml": 'prefix = "acme"', "src/b/hipcompat.toml": nested})
    project.write({"src/a/a.hip": SITE, "src/b/b.hip": SITE})
    changed = project.check("--fix", "--format=json").json["changed"]
    assert changed == ["src/a/a.hip", "src/acme_support.h", "src/b/b.hip"]
    assert project.check().status == 0


def test_strict_holds_where_it_is_set(project):
    project.write({"a.hip": UNRESOLVED, "sub/a.hip": UNRESOLVED, "sub/hipcompat.toml": "strict = true"})
    assert [project.check(*words).status for words in ([], ["a.hip"], ["--no-strict"])] == [1, 0, 0]


def test_config_names_the_one_file_or_a_setting(project):
    project.write(dict.fromkeys(["a.h", "src/old/b.h"], TWO_RULES) | {"hipcompat.toml": 'exclude = ["a.h"]'})
    project.write({"ci/other.toml": 'exclude = ["src/old"]\nignore = ["moved-header"]', "src/hipcompat.toml": ""})
    assert rules(project, "--config", "ci/other.toml") == ["a.h platform-macro"]
    assert rules(project, "--config", 'select = ["moved-header"]') == ["src/old/b.h moved-header"]
    assert len(rules(project, "--isolated")) == 4
    assert "absent.toml: cannot be read" in project.check("--config=absent.toml").err
    assert "strict = 1: strict must be true or false" in project.check("--config=strict = 1").err


def test_a_flag_that_sets_a_list_aside_says_so_and_its_extend_twin_adds(project):
    project.write(dict.fromkeys(["a.h", "b.h", "vendor/c.h"], TWO_RULES))
    project.write({"hipcompat.toml": 'exclude = ["vendor"]\nignore = ["moved-header"]'})
    assert "which has vendor. To add to that list, use --extend-exclude" in project.check("--exclude=b.h").err
    assert "use --extend-ignore" in project.check("--ignore=gcn-arch").err
    assert rules(project, "--extend-exclude=b.h", "--extend-ignore=gcn-arch") == ["a.h platform-macro"]
    assert "took the place" not in project.check("--exclude=b.h", "--exclude=vendor").err


def test_a_run_fails_only_if_no_file_has_a_rule_left(project):
    project.write({"a.h": OLD_MACRO, "sub/b.h": OLD_MACRO, "sub/hipcompat.toml": 'select = ["gcn-arch"]'})
    assert project.flagged("--ignore", "gcn-arch") == ["a.h"]
    assert project.check("--ignore", "gcn-arch", "sub").status == 2
    exempt = ("--per-file-ignores", "*:ALL")
    assert (project.check(*exempt).status, project.check(*exempt, "--force-exclude").status) == (2, 0)


def test_an_absolute_path_can_be_excluded(project):
    project.write({"a.h": OLD_MACRO, "sub/b.h": OLD_MACRO})
    assert project.flagged("--exclude", project.root / "sub") == ["a.h"]
