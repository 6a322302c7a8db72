"""Comments that silence rules: what each covers, before and after clang-format, and those that are wrong."""

import re

import pytest

from tests import toolchain
from tests.command.test_placement import USE
from tests.command.workspace import OLD_MACRO, RUNTIME, SITE, UNRESOLVED

# A comment covers each `v.data`, and no `w.data`.
SHAPES = """\
#include <hip/hip_runtime.h>
float4 v, w;
float g(float, float = 0, float = 0);
void trailing(float a) {
    a = w.data[0];
    float a_name_that_is_long_enough_to_wrap = v.data[0] + g(v.data[1], 12345, 54321); // hipcompat: ignore[vec-data]
    a = w.data[0];
    a = v.data[0]; // hipcompat: ignore[vec-data] with a reason that is so long that it has to go on over two more lines
    a = v.data[0]; // the reason comes first, and is so long that the rest is wrapped: hipcompat: ignore[vec-data]
    a = w.data[0];
    if (v.data[0]) return; // hipcompat: ignore[vec-data]
    if (v.data[0]) { g(v.data[1]); } else { g(v.data[2]); } // hipcompat: ignore[vec-data]
    if (v.data[0]) g(v.data[1]); else g(v.data[2]); // hipcompat: ignore
    for (int i = 0; i < v.data[0]; i++) a += v.data[i]; // hipcompat: ignore[vec-data]
    do { a += v.data[0]; } while (a < v.data[1]); // hipcompat: ignore[vec-data]
    [&] { a += v.data[0]; a *= v.data[1]; }(); // hipcompat: ignore[vec-data]
    float list[2][2] = {{v.data[0], v.data[1]}, {v.data[2], v.data[3]}}; // hipcompat: ignore[vec-data]
    if (w.data[0]) {
        a = w.data[1];
    } else if (v.data[0]) { // hipcompat: ignore[vec-data]
        a = w.data[1];
    }
    g(v.data[0], // hipcompat: ignore[vec-data]
      w.data[1]);
    switch (int(a)) {
    case 0: a = w.data[0]; break;
    case 1: a = v.data[0]; break; // hipcompat: ignore[vec-data]
    }
    /* hipcompat: ignore[vec-data] */ float another_name_that_is_long_enough = v.data[0] + g(v.data[1], 1234567);
    a = g(v.data[0], /* hipcompat: ignore[vec-data] */ v.data[1] + a_name_that_is_long_enough_to_wrap, v.data[2]);
    a = v.data[0] + a_name_that_is_long_enough_to_wrap; /* hipcompat: ignore[vec-data] and this is the reason */
    a = w.data[0];
}
float one_line_that_is_too_long_to_stay_one(float a) { return a + v.data[0]; } // hipcompat: ignore[vec-data]
void empty() {}
float after_it = w.data[0];
void above(float a) { // just a remark
    // hipcompat: ignore[vec-data]
    a = g(v.data[0],
          v.data[1]);
    a = w.data[0];
    // hipcompat: ignore-next-line[vec-data] since the reason for it is long, and will have to be wrapped
    // and goes on
    a = g(v.data[0], v.data[1] * 1234567890 + 1234567890 * a + 1234567890 * a * a, v.data[2] * 1234567890);
    a = w.data[0];
    // hipcompat: ignore[vec-data]
    if (a) {
        a = v.data[0];
    } else {
        a = v.data[1];
    }
    a = w.data[0];
    // hipcompat: ignore-begin[vec-data]
    a = v.data[0];
    a = v.data[1];
    // hipcompat: ignore-end
    a = w.data[0];
}
// hipcompat: ignore[vec-data]
#ifdef WIDE
float two_heads(double a) {
#else
float two_heads(float a) {
#endif
    return w.data[0];
}
// hipcompat: ignore[vec-data]
#define ABOVE(a) \\
    a = v.data[0]; \\
    a = v.data[1]
#define BEHIND(a) (v.data[0] + a * 1234567890 + a * a * 123456 + a * a * a * v.data[1]) // hipcompat: ignore[vec-data]
#define INSIDE(a) do { a = v.data[0]; /* hipcompat: ignore[vec-data] */ \\
    a = w.data[1]; } while (0)
#define OPENING(a) /* hipcompat: ignore[vec-data] */ \\
    a = v.data[0]; \\
    a = v.data[1]
#define BARE(a) (a = w.data[0])
void macros(float a) { ABOVE(a); a = BEHIND(a); INSIDE(a); OPENING(a); BARE(a); }
"""


@pytest.mark.parametrize(
    "style", [None, "CRLF", "LLVM", "GNU", "{BasedOnStyle: Microsoft, ColumnLimit: 40, UseTab: Always}"]
)
def test_what_a_comment_covers_outlasts_formatting(project, style):
    project.write({"a.hip": SHAPES.replace("\n", "\r\n") if style == "CRLF" else SHAPES})
    if style not in (None, "CRLF"):
        toolchain.run([toolchain.program("clang-format-19"), "-i", f"-style={style}", "a.hip"])
    before = project.text("a.hip")
    report = project.check("--fix", "--select=vec-data", "--vec-macro=GET", "--format=json").json
    assert re.findall(r"GET\((\w)\)", project.text("a.hip")) == ["w"] * SHAPES.count("w.data")
    assert report["suppressed"] == SHAPES.count("v.data")
    above_the_if = before.count("\n", 0, before.index("#ifdef WIDE"))
    assert [(item["line"], item["message"][:6]) for item in report["warnings"]] == [(above_the_if, "unused")]


def outcome(project, text, name="a.h"):
    """The lines of the findings, and the warnings as one text."""
    project.write({name: text})
    report = project.check("--format=json").json
    return [item["line"] for item in report["findings"]], " | ".join(item["message"] for item in report["warnings"])


@pytest.mark.parametrize(
    ("above", "below", "lines"),
    [
        ("hipcompat: ignore-file[platform-macro]", "", []),
        ("", "hipcompat: ignore-file", []),
        ("hipcompat: file-ignore[platform-macro]", "", []),
        ("hipcompat:ignore-next-line", "", [6]),
        ("hipcompat: disable-next-line [platform-macro]: for now", "", [6]),
        ("hipcompat: ignore-begin", "hipcompat: ignore-end", [6]),
        ("hipcompat: disable[platform-macro]", "hipcompat: enable[platform-macro]", [6]),
        ("hipcompat: ignore[ALL]", "", [6]),
        ("Here hipcompat: ignore-file is banned", "", [2, 6]),
        ("End the line with `// hipcompat: ignore`.", "Or write 'hipcompat: ignore-file'", [2, 6]),
        ("old = 1;  // hipcompat: ignore[platform-macro]", "f(); /* legacy, hipcompat: ignore */", [2, 6]),
        ("// hipcompat: ignore", "legacy: hipcompat: ignore", [2]),
        ("hipcompat: ignore -- wave-size is beside the point", "", [6]),
        ("hipcompat: off", "hipcompat: on", [6]),
        ("hipcompat: ignore because of the old SDK", "", [6]),
        ("hipcompat: ignore build-time switch", "", [6]),
        ("hipcompat: on HIP 7 this is dead", "hipcompat ignores hipcompat::splat[0]; hipcompat: fixed", [2, 6]),
    ],
)
def test_the_spellings(project, above, below, lines):
    assert outcome(project, f"// {above}\n{OLD_MACRO}// {below}\n{OLD_MACRO}") == (lines, "")


@pytest.mark.parametrize(
    ("comment", "is_silenced", "warning"),
    [
        ("hipcompat: ignore(vec-splat)", False, "square brackets: `hipcompat: ignore[vec-splat]`"),
        ("hipcompat: ignore vec-splat", False, "square brackets: `hipcompat: ignore[vec-splat]`"),
        *(
            (f"hipcompat: ignore{listed}", False, "`hipcompat: ignore[vec-splat]`")
            for listed in (": [vec-splat]", "=[vec-splat]", ' "vec-splat"', "('vec-splat')", " - `vec-splat`")
        ),
        ("hipcompat: ignore-legacy", False, "write `hipcompat: ignore[RULE]`"),
        ("hipcompat: ignore(platform-macro)", True, "square brackets"),
        ("hipcompat: ignore: platform-macro on-purpose", True, "square brackets"),
        ("hipcompat: ignore[platform-macro, gcn-arch]", True, "unused suppression: nothing here breaks gcn-arch"),
        ("hipcompat: ignore[platform-marco]", False, "unknown rule 'platform-marco': did you mean 'platform-macro'?"),
        ("hipcompat: ignore platform_macro", False, "did you mean 'platform-macro'?"),
        ("hipcompat: ignore[platform-macro", False, "has no `]`"),
        ("hipcompat: ignore[]", False, "names no rule"),
        ("hipcompat: ingore[platform-macro]", False, "write `hipcompat: ignore[RULE]`"),
        ("hipcompat ignore[platform-macro]", False, "write `hipcompat: ignore[RULE]`"),
        ("HIPCOMPAT: IGNORE", False, "write `hipcompat: ignore[RULE]`"),
        ("hipcompat: noqa", False, "write `hipcompat: ignore[RULE]`"),
        ("hipcompat: ignore-begin", False, "no `ignore-end`"),
        ("hipcompat: ignore-end[gcn-arch]", False, "no `ignore-begin`"),
    ],
)
def test_a_comment_that_is_wrong_is_reported(project, comment, is_silenced, warning):
    lines, warnings = outcome(project, OLD_MACRO.replace("\n", f" // {comment}\n", 1))
    assert (lines, warning in warnings) == ([] if is_silenced else [1], True), warnings


@pytest.mark.parametrize("comment", ["ignore[platform-marco]", "ingore", "ignore-begin[platform-macro]"])
def test_a_slip_of_the_pen_does_not_let_a_fix_in(project, comment):
    text = f"// hipcompat: {comment}\n{OLD_MACRO}"
    project.write({"a.h": text})
    done = project.check("--fix")
    assert (done.status, project.text("a.h")) == (1, text)
    assert "its suppression is faulty" in done.out


def test_an_unused_comment_is_a_warning_only_if_its_rule_ran(project):
    look_alike = "struct S { int data[2]; };\nint f(S s) { return s.data[0]; } // hipcompat: ignore[vec-data]\n"
    project.write({"a.hip": RUNTIME + look_alike, "b.h": "int b; // hipcompat: ignore\n"})
    done = project.check("--strict")
    assert done.status == 0
    assert re.findall(r"(?m)^(\S+) warning: unused", done.err) == ["a.hip:3:37:", "b.h:1:11:"]
    assert "nothing to do" not in done.err
    assert "warning" not in project.check("--ignore=vec-data").err


def test_a_comment_that_a_formatter_would_part_from_its_site_says_so(project):
    code = RUNTIME + "void f(float4 v, float a) {\na = v.data[0]; a += 1; // hipcompat: ignore[vec-data]\n}\n"
    lines, warnings = outcome(project, code)
    assert (lines, warnings.startswith("fragile suppression")) == ([], True)
    project.write({"a.h": (split := code.replace("; a +=", ";\na +="))})
    assert "a suppression nearby may be meant for it" in project.check("--fix").out
    assert project.text("a.h") == split


def test_braces_from_a_formatter_keep_the_head_covered(project):
    body = "for (int i = 0; i < v.data[0]; i++) if (v.data[i]) a = 1; // hipcompat: ignore[vec-data]\n"
    body += "if (w.data[0]) a = w.data[1];\nelse if (v.data[0]) {\na = 1; // hipcompat: ignore[vec-data]\n}\n"
    project.write({"a.hip": f"{RUNTIME}void f(float4 v, float4 w, float a) {{\n{body}}}\n"})
    toolchain.run([toolchain.program("clang-format-19"), "-i", "-style={InsertBraces: true}", "a.hip"])
    project.check("--fix", "--vec-macro=GET")
    assert re.findall(r"GET\((\w)\)", project.text("a.hip")) == ["w", "w"]


def test_a_comment_that_is_aligned_with_a_trailing_one_lets_no_fix_in_below(project):
    text = f"{RUNTIME}float4 v;\nfloat a = 2; // two\n             // hipcompat: ignore\nfloat b = v.data[2];\n"
    project.write({"a.hip": text})
    assert (project.check("--fix").status, project.text("a.hip")) == (1, text)


def test_the_summary_counts_findings_and_unresolved_sites(project):
    project.write({"a.hip": f"// hipcompat: ignore-file\n{SITE}", "b.hip": f"{UNRESOLVED}// hipcompat: ignore-file\n"})
    assert "Not shown: 2 suppressed by comments.\n" in project.check().err


def test_build_files(project):
    flag, comment = "-D__HIP_PLATFORM_HCC__", "# hipcompat: ignore[platform-macro]"
    cmake = f"{comment}\ntarget_compile_options(a PRIVATE\n  {flag})\ntarget_compile_options(b PRIVATE {flag})\n"
    assert outcome(project, cmake, "CMakeLists.txt") == ([4], "")
    project.write({"CMakeLists.txt": ""})
    assert outcome(project, f"A = {flag}\nB = {flag} \\\n  -O2 {comment}\n", "Makefile") == ([1], "")


@pytest.mark.parametrize(
    "covered",
    [
        f"{RUNTIME}// hipcompat: ignore\n#include <rocblas.h>\n#include <vector>\n",
        "/* Why:\n   hipcompat: ignore */\n__device__ int old() { return __AMDGCN_WAVEFRONT_SIZE; }\n",
    ],
)
def test_a_new_include_never_parts_a_comment_from_its_code(project, covered):
    project.write({"a.hip": f"{covered}std::unique_ptr<int> p;\n{USE}"})
    assert project.check("--fix").status == 0
    assert covered[covered.index("hipcompat:") :] in project.text("a.hip")
    assert "HIPCOMPAT_WAVE_SIZE" in project.text("a.hip")
