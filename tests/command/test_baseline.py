"""The baseline: what it hides, what it lets through, and the file."""

import codecs
import json
import os

import pytest

import hipcompat
from tests import toolchain
from tests.command.test_suppressions import SHAPES
from tests.command.workspace import OLD_MACRO, RUNTIME, SITE, UNRESOLVED, commit, git

NAME = "hipcompat-baseline.json"
FILE = """\
{
  "version": 1,
  "entries": [
    {"path": "Makefile", "rule": "platform-macro", "scope": "", "code": "-D__HIP_PLATFORM_HCC__", "kind": "finding"},
    {"path": "a.hip", "rule": "vec-data", "scope": "first", "code": "return v.data[0]", "kind": "finding"},
    {"path": "b.hip", "rule": "vec-data", "scope": "first", "code": "return v.data[0]", "kind": "unresolved"},
    {"path": "src/c.h", "rule": "platform-macro", "scope": "", "code": "#ifdef __HIP_PLATFORM_HCC__", "kind": "finding", "count": 2}
  ]
}
"""  # noqa: E501
LEGACY = {"Makefile": "F = -O2 -D__HIP_PLATFORM_HCC__\n", "a.hip": SITE, "b.hip": UNRESOLVED, "src/c.h": OLD_MACRO * 2}


def recorded(project, files, *words):
    project.write(files)
    done = project.check("--write-baseline", *words)
    assert (done.status, done.out) == (0, ""), done.err
    return done


def new(project, *words):
    report = project.check("--format=json", *words).json
    return [f"{item['path']}:{item['line']}" for item in report["findings"] + report["unresolved"]]


def paths_in(project, name=NAME):
    return [entry["path"] for entry in json.loads(project.text(name))["entries"]]


def test_later_runs_use_it_with_no_flag_from_anywhere(project, monkeypatch):
    assert "5 added, 0 removed, 5 in all. Commit it" in recorded(project, LEGACY).err
    assert project.text(NAME) == FILE
    done = project.check("--strict")
    assert (done.status, done.out) == (0, "")
    assert "Checked 4 files: no new findings.\n" in done.err
    assert "Not shown: 5 in the baseline.\n" in done.err
    assert "spent" not in project.check("--select=gcn-arch").err + project.check("a.hip").err
    assert len(new(project, "--no-baseline")) == 5
    monkeypatch.chdir("src")
    assert new(project) == new(project, "c.h") == []
    recorded(project, {})
    assert project.files().keys() == {NAME, *LEGACY}
    assert project.text(NAME) == FILE


def test_formatting_changes_no_entry(project):
    code = (
        SHAPES.replace("hipcompat:", "") + 'void say() { printf("%f and a long text, with more words", v.data[0]); }\n'
    )
    recorded(project, {"a.hip": code})
    before = project.text(NAME)
    style = "-style={BasedOnStyle: GNU, ColumnLimit: 30, InsertBraces: true, LineEnding: CRLF}"
    toolchain.run([toolchain.program("clang-format-19"), "-i", style, "a.hip"])
    assert "0 added, 0 removed" in recorded(project, {}).err
    assert project.text(NAME) == before


def function(name, *statements):
    return f"void {name}(float4 v, float a) {{\n{''.join(f'{each};' + chr(10) for each in statements)}}}\n"


A, B = "a = v.data[0]", "a = v.data[1]"


@pytest.mark.parametrize(
    ("after", "lines", "spent"),
    [
        pytest.param(function("g") + "\n" + function("f", "a = 0", B, A), [], 0, id="moved"),
        pytest.param(function("renamed", A, B), [], 0, id="renamed"),
        pytest.param(function("renamed", "int f", A, B), [], 0, id="renamed, with a variable of the old name"),
        pytest.param(function("f", "a = (v.data[0])", B), [], 0, id="restyled"),
        pytest.param(function("g", A) + function("f", A, B), [3], 0, id="copied to another function"),
        pytest.param(function("f", A, B, A), [5], 0, id="copied"),
        pytest.param(function("f", A, "a = v.data[2]"), [4], 1, id="one for another"),
        pytest.param(function("f", B) + function("g", A), [6], 1, id="one for its like elsewhere"),
    ],
)
def test_each_new_finding_comes_through(project, after, lines, spent):
    recorded(project, {"a.hip": RUNTIME + function("f", A, B)}, "--select=vec-data")
    project.write({"a.hip": RUNTIME + after})
    report = project.check("--format=json", "--select=vec-data").json
    assert ([item["line"] for item in report["findings"]], len(report["spent"])) == (lines, spent)


@pytest.mark.parametrize(
    ("rule", "statement", "line"),
    [
        ("vec-data", "v = float4(v.data[0])", 4),
        ("vec-splat", "v = float4(v.data[0])", 4),
        ("vec-splat", "v = (float4)a * v.data[0]", 3),
        ("vec-splat", "v = static_cast<float4>(a + 1) * v.data[0]", 4),
        ("vec-splat", "v = decltype(v)(a) * v.data[0]", 4),
        ("wave-size", "a = sizeof(int[warpSize]) * v.data[0]", 4),
        ("memory-type", "a = hipPointerAttribute_t().memoryType * v.data[0]", 4),
    ],
)
def test_fixing_one_rule_leaves_anothers_site_in_the_statement_accepted(project, rule, statement, line):
    recorded(project, {"a.hip": f"{RUNTIME}__device__ {function('f', statement)}"})
    project.check(f"--select={rule}", "--no-baseline", "--fix")
    assert (new(project), new(project, "--no-baseline")) == ([], [f"a.hip:{line}"])


def test_what_a_test_macro_defines_is_told_apart_by_its_arguments(project):
    head, test = RUNTIME + "#define TEST(a, b) void a##b()\n", "TEST(A, %s) { float4 v; v.data[0] = 1; }\n"
    recorded(project, {"a.hip": head + test % "old"})
    project.write({"a.hip": head + test % "added" + test % "  old"})
    assert new(project) == ["a.hip:3"]
    project.write({"a.hip": head + test % "renamed"})
    assert new(project) == []


def test_a_name_that_is_reported_once_a_file_may_get_an_earlier_use(project):
    recorded(project, {"a.hip": RUNTIME + "std::unique_ptr<int> one;\n"})
    project.write({"a.hip": RUNTIME + "std::unique_ptr<char> two;\nstd::unique_ptr<int> one;\n"})
    assert (new(project), new(project, "--no-baseline")) == ([], ["a.hip:2"])


def test_an_unresolved_site_that_becomes_a_finding_is_new_and_not_the_reverse(project):
    recorded(project, {"b.hip": UNRESOLVED})
    assert new(project, "-DMystery=float4") == ["b.hip:3"]
    recorded(project, {}, "-DMystery=float4")
    assert new(project) == []


def test_a_renamed_file_keeps_its_entries_and_a_copy_gets_none(project):
    recorded(project, {"a.h": OLD_MACRO})
    project.write({"b.h": OLD_MACRO})
    assert new(project) == new(project, "b.h") == ["b.h:1"]
    os.remove("a.h")
    assert new(project) == new(project, "b.h") == []
    assert "has been renamed: run with --prune-baseline" in project.check().err
    recorded(project, {}, "--select=gcn-arch")
    assert paths_in(project) == ["a.h"]
    project.check("--prune-baseline", "b.h")
    assert (paths_in(project), "renamed" in project.check().err) == (["b.h"], False)


def test_spent_entries_are_named_and_pruning_accepts_nothing_new(project):
    recorded(project, dict.fromkeys(["fixed.h", "gone.h", "kept.h"], OLD_MACRO))
    project.write({"fixed.h": "", "new.h": OLD_MACRO.replace("ifdef", "ifndef")})
    os.remove("gone.h")
    assert "2 baseline entries are spent, with no site left in fixed.h, gone.h: " in project.check().err
    assert "fixed.h: note: spent baseline entry: #ifdef __HIP_PLATFORM_HCC__" in project.check("-v", "fixed.h").err
    done = project.check("--prune-baseline")
    assert (done.status, paths_in(project), new(project)) == (1, ["kept.h"], ["new.h:1"])


def test_a_run_on_a_part_leaves_the_other_entries(project):
    recorded(project, LEGACY)
    project.write({"src/c.h": "", "Makefile": "".encode("utf-16"), "a.hip": ""})
    assert project.check("--write-baseline", "--select=platform-macro").status == 2
    assert paths_in(project) == ["Makefile", "a.hip", "b.hip"]
    recorded(project, {"b.hip": ""}, "a.hip")
    assert paths_in(project) == ["Makefile", "b.hip"]


def test_what_a_sparse_checkout_lacks_is_not_gone(project):
    recorded(project, {"away/a.h": OLD_MACRO, "here/b.h": ""})
    commit(project.root)
    git(project.root, "sparse-checkout", "set", "here")
    project.write({"here/b.h": OLD_MACRO})
    assert project.check("--prune-baseline").status == 1
    assert paths_in(project) == ["away/a.h"]


def test_fix_leaves_its_sites_alone_unless_asked(project):
    recorded(project, {"a.hip": SITE})
    project.write({"a.hip": SITE + "float second(float4 v) { return v.data[1]; }\n"})
    assert project.check("--fix").status == 0
    assert ("v.data[0]" in project.text("a.hip"), "v.data[1]" in project.text("a.hip")) == (True, False)
    assert project.check("--fix", "--no-baseline").status == 0
    assert "v.data" not in project.text("a.hip")
    assert "1 baseline entry is spent" in project.check().err


def test_the_key_names_another_file_for_nested_settings_too(project):
    files = {"hipcompat.toml": 'baseline = "ci/known.json"', "sub/hipcompat.toml": "", "sub/a.h": OLD_MACRO}
    project.write(files)
    assert "ci/known.json: cannot be read: No such file" in project.check().err
    recorded(project, files)
    assert (paths_in(project, "ci/known.json"), new(project)) == (["../sub/a.h"], [])
    assert new(project, "--isolated", "--baseline=ci/known.json") == []
    assert new(project, "--isolated") == ["sub/a.h:1"]


def test_a_project_in_a_monorepo_can_bring_its_own(project):
    project.write({"lib/a.h": OLD_MACRO, f"lib/{NAME}": '{"version": 1, "entries": []}', "b.h": OLD_MACRO})
    assert hipcompat.write_baseline().baselined == 2
    assert (paths_in(project), paths_in(project, f"lib/{NAME}")) == (["b.h"], ["a.h"])


def test_any_name_stays_text(project):
    recorded(
        project, {'caf\udce9 "é"\n.h': OLD_MACRO.replace("ifdef", "if X\udce9 &&").encode(errors="surrogateescape")}
    )
    assert (len(paths_in(project)), new(project)) == (1, [])


@pytest.mark.parametrize(
    "save",
    [lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(), lambda text: text.encode("utf-16")],
    ids=["BOM and CRLF", "UTF-16"],
)
def test_it_is_read_however_it_was_saved(project, save):
    project.write({"src/c.h": OLD_MACRO * 2, NAME: save(FILE)})
    assert new(project, "src") == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (FILE.replace('    {"path": "a', '<<<<<<< HEAD\n    {"path": "a'), "line 5 is part of a merge conflict"),
        (FILE[:-9], "not valid JSON"),
        ("", "not valid JSON"),
        ("[]", "not a baseline"),
        (FILE.replace('"version": 1', '"version": 2'), "its format is version 2"),
        (FILE.replace('"kind": "unresolved"', '"kind": 1'), "entry 3 needs the strings"),
        (FILE.replace('"count": 2', '"count": -2'), "the count of entry 4"),
    ],
)
def test_a_damaged_one_is_named_and_kept(project, content, cause):
    project.write({"a.h": OLD_MACRO, NAME: content})
    for done in (project.check("--fix"), project.check("--write-baseline")):
        assert (done.status, f"{NAME}: {cause}" in done.err) == (2, True), done.err
    assert project.files() == {"a.h": OLD_MACRO.encode(), NAME: content.encode()}


def test_it_is_never_written_outside_the_project(project):
    project.write({"a.h": OLD_MACRO})
    commit(project.root)
    os.symlink("../theirs.json", NAME)
    assert "is a link to a file outside the project" in project.check("--write-baseline").err
    project.write({"hipcompat.toml": 'baseline = "../theirs.json"'})
    assert "is outside the project" in project.check("--write-baseline").err
    assert not os.path.exists("../theirs.json")
