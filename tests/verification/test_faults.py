"""Faults planted in a generated header are caught, and explained."""

import pytest

from benchmarks import mutation
from hipcompat.errors import HipcompatError
from hipcompat.verification.verify import verify

ORIGINALS_FAULTS = [
    ("bitcast", "hiloint2double", "return bit_cast<double>(1ull * unsigned(lo) << 32 | unsigned(hi));"),
    (
        "chipid",
        "IsNAVI31",
        "const char* gfx = GetGfxTarget(id); return IsNAVI21(id) || (gfx[4] == '1' && gfx[5] == '0' && gfx[6] == '0');",
    ),
    ("fp16", "float2half", "return float2half_rz(x);"),
    ("fp16", "hfma", "return float2half(float(double(half2float(a)) * half2float(b) + half2float(c)));"),
    ("fp16", "hne", "return !heq(a, b);"),
    ("fp16", "hadd2", "return halves2half2(hadd(high2half(a), high2half(b)), hadd(low2half(a), low2half(b)));"),
]
SUBTLER_FAULTS = [
    (
        "fp16",
        "hbeq2",
        "return heq(low2half(a), low2half(b)) && heq(high2half(a), high2half(b)) && a.bits >> 16 != 0x1234;",
    ),
    ("fp16", "hsub", "return hneg(hadd(b, hneg(a)));"),
    ("bitcast", "hiloint2double", "return bit_cast<double>(1ull * unsigned(hi) << 32 | lo);"),
    ("bitcast", "int_as_float", "return bit_cast<float>(x) * 1.0f;"),
    ("chipid", "GetFamily", "return GetChipInfo(ChipID(int(id) & 0xffff)).family;"),
]


def planted_line(path):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if "// planted" in line)


@pytest.mark.parametrize(("header", "function", "body"), ORIGINALS_FAULTS + SUBTLER_FAULTS)
def test_a_wrong_result_is_a_mismatch_on_its_line(edit, header, function, body):
    path = edit(header, function, body)
    report = verify(path.parent, only=[function])
    results = [result for result in report.results if result.case == report.results[0].case]
    assert len(results) >= 2
    for result in results:
        failure = result.failure
        assert (failure.kind, failure.path, failure.line) == ("mismatch", str(path), planted_line(path))
        assert failure.inputs and failure.expected.bits != failure.actual.bits


@pytest.mark.parametrize(
    ("header", "function", "old", "new"),
    [
        ("bitcast", "float_as_int", "HIPCOMPAT_BITCAST_CONSTEXPR int float_as_int", "int float_as_int"),
        ("endian", "byteswap", "HIPCOMPAT_ENDIAN_CONSTEXPR T byteswap", "T byteswap"),
        (
            "endian",
            "store_be",
            "store_be(void* dst, T value) {",
            "store_be(void* dst, T value) { ((char*)dst)[-1] = 0;",
        ),
        ("support", "HIPCOMPAT_HIPVEC_ACCESS", "((__VA_ARGS__)))).data", "(((void)(__VA_ARGS__), __VA_ARGS__)))).data"),
    ],
)
def test_a_promise_beyond_the_result_is_kept(edit, header, function, old, new):
    path = edit(header)
    path.write_text(path.read_text().replace(old, new))
    assert {result.function for result in verify(path.parent, only=[function]).failures} == {function}


def test_a_fault_of_one_byte_order_fails_there_alone(edit):
    path = edit("bitcast", "double2loint", "struct Two { int w[2]; }; return bit_cast<Two>(x).w[0];")
    assert [result.configuration for result in verify(path.parent).failures] == ["big-endian"]


def test_a_fault_of_the_fallback_fails_there_alone(edit):
    path = edit("bitcast")
    path.write_text(path.read_text().replace("&from, sizeof(To));", "&from, sizeof(To) - 1);"))
    failures = verify(path.parent, only=["float_as_int"]).failures
    assert [(each.configuration, each.failure.kind) for each in failures] == [
        ("no __has_builtin", "undefined behaviour")
    ]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("return x == 0 ? bit_cast<int>(x) : *reinterpret_cast<int*>(&x);", "undefined behaviour"),
        ("return bit_cast<int>(x) + 1 - 1;", "undefined behaviour"),
        ('if (x == 1234.5f) asm(""); return bit_cast<int>(x);', "unsupported"),
    ],
)
def test_right_results_do_not_excuse_the_code(edit, body, kind):
    path = edit("bitcast", "float_as_int", body)
    failures = [result.failure for result in verify(path.parent).failures]
    assert [(failure.kind, failure.line) for failure in failures] == [(kind, planted_line(path))] * 3


@pytest.mark.parametrize(
    ("added", "names"),
    [
        ("namespace hipcompat { inline int extra() { return 1; } }", ["extra"]),
        ("namespace hipcompat { inline int float_as_int(double) { return 1; } }", ["float_as_int"]),
        (
            "template <class T> T global(T x) { return x; } int declared(); struct S { int get() { return 1; } };",
            ["global", "declared", "get"],
        ),
    ],
)
def test_a_public_function_needs_a_reference(edit, added, names):
    failures = verify(edit("bitcast", added=added).parent).failures
    assert [(result.function, result.failure.kind) for result in failures] == [(name, "no reference") for name in names]


@pytest.mark.parametrize(
    ("old", "new"), [(" double2loint(", " renamed("), (" int double2loint(", " long double2loint(")]
)
def test_a_function_that_is_gone_or_retyped_fails(edit, old, new):
    path = edit("bitcast")
    path.write_text(path.read_text().replace(old, new))
    report = verify(path.parent, only=["double2loint", "double2hiint"])
    assert {(result.function, result.failure.kind) for result in report.failures} == {
        ("double2loint", "does not compile")
    }


@pytest.mark.parametrize("body", ["return x +;", "\n#include <absent.h>\n"])
def test_a_header_that_does_not_parse_is_an_error(edit, body):
    with pytest.raises(HipcompatError, match=r"hipcompat_bitcast\.h:\d+: does not parse"):
        verify(edit("bitcast", "float_as_int", body).parent, only=["double2loint"])


def test_a_helper_that_no_check_calls_is_listed_as_not_run(edit):
    report = verify(edit("bitcast", added="namespace my_detail { inline int helper() { return 1; } }").parent)
    assert report.passed and "no check calls helper" in {gap.reason for gap in report.not_run}


def test_a_long_expression_is_read_to_its_end(edit):
    folder = edit("bitcast", "float_as_int", f"return (bit_cast<int>(x) ^ 1){'+0' * 2000};").parent
    assert {result.failure.kind for result in verify(folder, only=["float_as_int"]).results} == {"mismatch"}


def test_an_expression_that_overflows_the_stack_is_an_error(edit):
    folder = edit("bitcast", "float_as_int", f"return bit_cast<int>(x){'+0' * 60_000};").parent
    with pytest.raises(HipcompatError, match="crashed"):
        verify(folder, only=["float_as_int"])


def test_an_emptied_header_fails(tmp_path):
    (tmp_path / "hipcompat_bitcast.h").touch()
    report = verify(tmp_path)
    assert report.results and report.failures == report.results


def test_a_seeded_sample_of_mutants(tmp_path):
    fates = {mutant.line: mutation.fate(mutant) for mutant in mutation.draw(tmp_path, ["bitcast", "endian"], 16)}
    assert [line for line, fate in fates.items() if fate in ("SURVIVED", "UNDECIDED")] == []
    assert list(fates.values()).count("mismatch") >= 8
