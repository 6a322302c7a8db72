"""What is done to parse less must change no verdict."""

import pytest

from hipcompat import check
from hipcompat.codemod.analysis import preambles
from hipcompat.codemod.fixing import confirm

HIP = "#include <hip/hip_runtime.h>\n"
ONCE = "#pragma once\n"
PADDING = "//" + "x" * preambles.FEWEST_BYTES + "\n"
TABLE = "7, " * 10_000


def run():
    """The places of the findings, and how many preambles were built."""
    built = []

    def progress(items, stage, total):
        built.append(total * (stage == "Precompiling"))
        return items

    report = check(no_cache=True, progress=progress)
    assert not report.unresolved and not report.errors
    return [(each.path, each.line) for each in report.findings], sum(built)


@pytest.mark.parametrize(("opening", "closing"), [("", ""), ("namespace acme {", "}")])
def test_units_that_start_alike_share_a_preamble(project, monkeypatch, opening, closing):
    header = ONCE + HIP + "template <class T> T one() { return T(1); }\n"
    header += "using pixel = float4;\nstruct row { int data[4]; };\n"
    files = {
        f"{name}.hip": f'#include "all.h"\nint {name}(row r) {{ return r.data[0]; }}\n{closing}' for name in "abcd"
    }
    files["e.hip"] = f'#include "all.h"\nfloat e() {{ return one<pixel>().data[1]; }}\n{closing}'
    project.write({"all.h": header + PADDING + opening, **files})

    places, built = run()
    assert places == [("all.h", 3), ("e.hip", 2)]
    assert built
    monkeypatch.setattr(preambles, "FEWEST_UNITS", 99)
    assert run() == (places, 0)


def test_a_unit_that_sets_a_macro_first_has_its_own_reading_of_the_header(project):
    header = ONCE + HIP + "#ifndef REAL\n#define REAL float\n#endif\ninline REAL two() { return (REAL)2; }\n"
    use = '#include "all.h"\nfloat4 %s() { return float4(1); }\n'
    files = {f"{name}.hip": use % name for name in "abcd"}
    project.write({"all.h": header + PADDING, **files, "e.hip": "#define REAL float2\n" + use % "e"})
    places, built = run()
    assert ("all.h", 6) in places
    assert built


def test_a_shared_header_may_come_through_each_units_own(project):
    files = {"all.h": ONCE + HIP + "template <class T> T one() { return T(1); }\n" + PADDING}
    for name in "abcd":
        files[f"{name}.h"] = f'#ifndef {name}_H\n#define {name}_H\n#include <cstdio>\n#include "all.h"\n#endif\n'
        files[f"{name}.hip"] = f'#include "{name}.h"\nfloat {name}() {{ return one<float4>().data[1]; }}\n'
    project.write(files)
    assert run() == ([("a.hip", 2), ("all.h", 3), ("b.hip", 2), ("c.hip", 2), ("d.hip", 2)], 1)


@pytest.mark.parametrize("earlier", ["#define real float2", "using real = float2;"])
def test_a_header_that_leans_on_an_earlier_one_is_read_after_it(project, earlier):
    use = '#include "%s.h"\n#include "all.h"\nfloat4 %s() { return float4(1); }\n'
    files = {f"{name}.hip": use % (name, name) for name in "abcde"}
    files |= {f"{name}.h": ONCE + HIP + "using real = float;\n" for name in "abcd"}
    files |= {"e.h": ONCE + HIP + earlier + "\n", "all.h": ONCE + "inline real two() { return (real)2; }\n" + PADDING}
    project.write(files)
    assert ("all.h", 2) in run()[0]


def test_a_header_that_one_unit_reads_first_counts_though_the_shared_one_may_include_it(project):
    header = '#ifdef WIDE\n#include "wide.h"\n#endif\n#ifndef REAL\n#define REAL float\n#endif\n'
    use = '#include "all.h"\nfloat4 v(1);\n'
    files = {f"{name}.hip": use for name in "abcd"} | {"e.hip": '#include "wide.h"\n' + use}
    files["all.h"] = ONCE + HIP + header + "inline REAL two() { return (REAL)2; }\n" + PADDING
    project.write({**files, "wide.h": ONCE + "#define REAL float2\n"})
    assert ("all.h", 9) in run()[0]


def test_a_header_that_one_unit_includes_is_kept_from_the_others(project):
    files = {"all.h": ONCE + HIP + PADDING, "z.hip": '#include <errno.h>\n#include "all.h"\nfloat4 z(2);\n'}
    files |= {f"{name}.hip": '#include "all.h"\nfloat4 f(int EDOM) { return float4(EDOM); }\n' for name in "abcd"}
    project.write(files)
    assert run() == ([(f"{name}.hip", 2) for name in "abcd"] + [("z.hip", 3)], 1)


def test_halves_convert_on_top_of_precompiled_standard_headers(project):
    body = "#include <hip/hip_fp16.h>\n#include <algorithm>\nfloat4 f(__half h) { return float4(int(h)); }\n"
    project.write({"a.hip": HIP + body + "auto g() { __half h = 2; return float4(float(h)); }\n"})
    assert run()[0] == [("a.hip", 4), ("a.hip", 5)]


@pytest.mark.parametrize(
    ("table", "test"),
    [
        ("const int table[10000] = {%s};", "sizeof table == 40000"),
        ("const int table[] = {%s};", "sizeof table == 40000"),
        ("constexpr int table[10000] = {%s};", "table[9999] == 7"),
    ],
)
def test_a_long_table_keeps_all_that_can_choose_a_type(project, table, test):
    chosen = f"using lanes = std::conditional_t<{test}, float4, float>;\nlanes fill() {{ return lanes(2); }}"
    project.write({"a.hip": f"{HIP}#include <type_traits>\n{table % TABLE}\n{chosen}"})
    assert run()[0] == [("a.hip", 5)]


def test_a_large_run_calls_no_macro_safe_whose_user_the_fix_leaves_broken(project, monkeypatch):
    monkeypatch.setattr(confirm, "PLAIN_BYTES", 0)
    source = HIP + "#define LANES warpSize // @manual\n__global__ void k(size_t* out) { *out = size_t{LANES}; }\n"
    project.expect_marks("wave-size", {"a.hip": source})


def test_aliases_that_lead_round_in_circles_are_followed_once(project):
    classes = "".join(f"template <class T> struct s{n} {{ using type = typename T::type; }};\n" for n in range(40))
    site = "template <class T> auto first(typename T::type v) { return v.data[0]; }\n"
    project.write({"a.hip": f"{HIP}{classes}{site}float4 v(2);\n"})
    report = check(no_cache=True)
    assert ([each.line for each in report.findings], report.errors) == ([43], ())


def test_cxx20_can_delete_on_top_of_precompiled_headers(project):
    source = HIP + "#include <vector>\ntemplate <class T> concept any = true;\nvoid drop(int* p) { delete p; }\n"
    project.write({"a.hip": source + "__device__ void f(int* p, float4 v) { delete[] p; (void)v.data[0]; }\n"})
    parsed = []
    report = check(no_cache=True, progress=lambda items, stage, total: parsed.append((stage, total)) or items)
    assert [each.line for each in report.findings] == [5]
    assert sum(total for stage, total in parsed if stage == "Parsing") == 1
