"""Each flag of `hipcompat check`, its exit status, and its errors."""

import pytest

import hipcompat
from hipcompat.codemod.rules import RULES
from hipcompat.version import VERSION
from tests.command.workspace import FIXED, OLD_MACRO, RUNTIME, SITE, UNRESOLVED

UNSAFE = RUNTIME + "float4 ones() { return float4{1}; }\n"


def test_check_reports_as_a_compiler_would_and_writes_nothing(project):
    project.write({"a.hip": SITE})
    done = project.check()
    head, line, caret = done.out.splitlines()
    assert head.startswith("a.hip:2:34: error: ")
    assert head.endswith("[vec-data] (fixable)")
    assert line[caret.index("^") :].startswith("data[0]")
    assert caret.endswith("^~~~")
    assert "vec-data        1 fixable\nChecked 1 file.\nNext: " in done.err
    assert (done.status, project.files()) == (1, {"a.hip": SITE.encode()})


def test_fix_names_the_new_header_and_leaves_nothing_to_do(project):
    project.write({"a.hip": SITE})
    done = project.check("--fix")
    assert (done.status, done.out, project.text("a.hip")) == (0, "", FIXED)
    assert "New file hipcompat_support.h: `git add` it, and if you install headers, install it" in done.err
    assert "--prefix" in done.err
    assert project.check() == (0, b"", "Checked 2 files: nothing to do.\n")


def test_unsafe_fixes_wait_for_their_flag(project):
    project.write({"a.hip": UNSAFE})
    done = project.check("--fix")
    assert (done.status, project.text("a.hip")) == (1, UNSAFE)
    assert "--diff --unsafe-fixes" in done.err
    assert project.check("--fix", "--unsafe-fixes").status == 0
    assert "hipcompat::splat<float4>(1)" in project.text("a.hip")


def test_what_remains_after_a_fix_is_reported_at_its_new_place(project):
    project.write({"a.hip": RUNTIME + "float4 f(float4 v) { v.data[0] = 1; return float4{1}; }\n"})
    remaining = project.check("--fix", "--format", "json").json["findings"]
    assert len(remaining) == 1
    assert remaining == project.check("--format", "json").json["findings"]


def test_unresolved_sites_are_grouped_by_cause_and_fail_only_when_strict(project):
    project.write({"a.hip": UNRESOLVED, "b.hip": UNRESOLVED})
    done = project.check()
    assert [line.split(":")[0] for line in done.out.splitlines()] == ["unresolved", "  a.hip", "  b.hip"]
    assert (done.status, project.check("--strict").status) == (0, 1)


def test_select_and_ignore(project):
    project.write({"a.hip": SITE, "b.hip": OLD_MACRO})
    assert project.flagged("--select", "platform-macro") == ["b.hip"]
    assert project.flagged("--select", "platform-macro, gcn-arch,", "--select=vec-data") == ["a.hip", "b.hip"]
    assert project.flagged("--ignore", "platform-macro") == ["a.hip"]


def test_min_hip_7_needs_no_macro(project):
    project.write({"a.hip": SITE})
    project.check("--fix", "--min-hip", "7.0")
    assert project.files() == {"a.hip": SITE.replace("v.data", "v").encode()}


def test_include_folders_and_defines_settle_a_type(project, tmp_path):
    project.write({"a.hip": UNRESOLVED, "../sdk/absent.h": "using Mystery = float4;\n"})
    assert project.flagged() == []
    assert project.flagged("-I", tmp_path / "sdk") == ["a.hip"]
    assert project.flagged("-DMystery=float4") == ["a.hip"]


def test_the_number_of_jobs_makes_no_difference(project):
    project.write({"a.hip": SITE, "b.hip": UNRESOLVED, "c.hip": UNSAFE})
    serial = project.check("-j1")
    assert serial.status == 1
    assert project.check("-j", "3") == serial


def test_verbose_explains_look_alikes_too(project):
    look_alike = "struct S { int data[2]; };\nint f(S s) { return s.data[0]; }\n"
    project.write({"a.hip": SITE + look_alike, "hipcompat.toml": ""})
    err = project.check("-v").err
    assert "Configuration: hipcompat.toml" in err
    assert "a.hip:2:34: note: finding: " in err
    assert "a.hip:4:23: note: look-alike: " in err


@pytest.mark.parametrize(
    ("comment", "silences"),
    [
        ("// hipcompat: ignore[vec-data]", True),
        ("/* hipcompat: ignore[wave-size, vec-data] */", True),
        ("// hipcompat: ignore", True),
        ("// hipcompat: ignore[wave-size]", False),
        ('auto s = "// hipcompat: ignore";', False),
    ],
)
def test_a_suppression_silences_the_site_and_blocks_its_fix(project, comment, silences):
    files = {name: f"{text.rstrip()} {comment}\n".encode() for name, text in (("a.hip", SITE), ("b.hip", UNRESOLVED))}
    project.write(files)
    assert (project.check("--fix", "--strict").status == 0) == silences
    assert (project.files() == files) == silences


def test_a_build_file_has_suppressions_too(project):
    line = "add_definitions(-D__HIP_PLATFORM_HCC__)"
    project.write({"a.cmake": f"{line}  # hipcompat: ignore[platform-macro]\n", "b.cmake": line})
    assert project.flagged() == ["b.cmake"]


def test_paths_and_flags_mix_and_a_path_may_start_with_a_dash(project):
    project.write(dict.fromkeys(["a.hip", "b.hip", "-Ic.hip", "--fix", "other.hip"], OLD_MACRO))
    assert project.flagged("a.hip", "--strict", "-Ic.hip", "b.hip") == ["-Ic.hip", "a.hip", "b.hip"]
    assert project.flagged("--", "--fix") == ["--fix"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.hip"], "absent.hip: No such file or directory"),
        (["--select", "vec-dat"], "unknown rule 'vec-dat': did you mean 'vec-data'?"),
        (["--select", ","], "name at least one rule"),
        (["--ignore", "?"], "choose from vec-data, "),
        (["--format", "xml"], "invalid choice"),
        (["--fi"], "unrecognized arguments: --fi"),
        (["--min-hip", "six"], "write it as 6.2"),
        (["-j0"], "use 1 or more"),
        (["-D", "1=2"], "write NAME or NAME=VALUE"),
        (["-I", "absent"], "include folder absent does not exist"),
        (["-p", "."], "CMAKE_EXPORT_COMPILE_COMMANDS"),
        (["--prefix", "std"], "already uses that name"),
        (["--vec-macro", "GET(v)"], "the macro's name alone"),
        (["--header-dir", "a.hip"], "is a file: name a folder"),
        (["--include-as", "<a.h"], "bad include-as"),
        (["--include-as", "a.h"], "the header is hipcompat_support.h"),
        (["--include-as", "<absent/hipcompat_support.h>"], "set header-dir"),
        (["--include-as", "a.h", "--no-include"], "contradict each other"),
        (["--write-baseline"], "--write-baseline fixes nothing"),
        (["--statistics", "--diff"], "takes the place of the findings"),
        (["--per-file-ignores", "vec-data"], "write GLOB:RULE"),
        (["--diff", "--format", "sarif"], "no place for the patch"),
    ],
)
def test_bad_usage_is_named_and_changes_nothing(project, words, cause):
    project.write({"a.hip": SITE})
    done = project.check("--fix", *words)
    assert (done.status, done.out, project.files()) == (2, "", {"a.hip": SITE.encode()})
    assert cause in done.err


def test_the_other_commands(project):
    assert project.run("--version") == (0, f"hipcompat {VERSION}\n".encode(), "")
    assert [line.split()[0] for line in project.run("rule").out.splitlines()] == list(RULES)
    assert RULES["vec-data"].after.splitlines()[0] in project.run("rule", "vec-data").out
    assert project.run("chek") == (2, b"", "hipcompat: error: unknown command 'chek': did you mean 'check'?\n")
    assert project.run().status == project.run("--fix").status == 2
    assert "name the folder with -o" in project.run("generate", "-o", "").err  # as from an unset shell variable


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["README.md"], "no file to check"),
        (["--exclude", "*"], "no file to check"),
        (["--select", "vec-data", "--ignore", "vec-data"], "every selected rule is also ignored"),
    ],
)
def test_a_run_that_checks_nothing_does_not_look_clean(project, words, cause):
    project.write({"a.hip": "int a;\n", "README.md": "    #include <hip/hip_runtime.h>\n"})
    done = project.check(*words)
    assert done.status == 2
    assert cause in done.err


def test_a_hook_that_is_handed_only_excluded_files_passes(project):
    project.write({"a.hip": "int a;\n"})
    assert project.check("a.hip", "--exclude", "a.hip", "--force-exclude").status == 0


def test_the_python_api(project):
    project.write({"a.hip": SITE, "b.hip": OLD_MACRO, "hipcompat.toml": 'select = ["vec-data"]'})
    assert [(item.path, item.line, item.fix) for item in hipcompat.check().findings] == [("a.hip", 2, "safe")]
    assert len(hipcompat.check(project.root, hipcompat.Settings()).findings) == 2
    assert [change.path for change in hipcompat.fix("a.hip", write=False).changes] == ["a.hip", "hipcompat_support.h"]
    assert project.text("a.hip") == SITE
    assert (len(hipcompat.fix(["a.hip"]).fixed), project.text("a.hip")) == (1, FIXED)
    assert [header.header for header in hipcompat.generate("out", ["endian"]).changed] == ["endian"]
    with pytest.raises(hipcompat.HipcompatError, match="no path"):
        hipcompat.fix([])
