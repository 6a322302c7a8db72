import pytest

from hipcompat import check
from hipcompat.codemod.source.code import Span
from hipcompat.codemod.source.conditions import evaluate, parse_condition
from hipcompat.codemod.source.edits import Edit, Rewrite, wrap
from hipcompat.codemod.source.file import Source


@pytest.mark.parametrize(
    "hidden",
    [
        b"// x \\\r\n x\n",
        b'"\\" x"',
        b'u8R"a( )" x )a"',
        b"'x'",
        b"/* x\n x */",
        '"表" /* x */ // ソ\n'.encode("cp932"),  # both characters end in the byte of a backslash
    ],
)
def test_comments_and_literals_hide_their_contents_and_no_more(hidden):
    source = Source("example.cpp", b"int n = 1'000; " + hidden + b" x")
    assert list(source.find(b"x")) == [len(source.raw) - 1]


@pytest.mark.parametrize(
    ("text", "kinds", "is_generic"),
    [
        (
            b"namespace a::b { struct alignas(8) S final : B<1> { void f() const { @ } }; }",
            "namespace class function",
            0,
        ),
        (b'extern "C" { int table[] = { @ }; }', "linkage initializer", 0),
        (b"template <class T> S<T>::S(T t = {}) : a{1}, b(2) { if (t) { @ } }", "function block", 1),
        (b"template <> bool operator<(A a, B b) { @ }", "function", 0),
        (b"void f() { g([](auto x) { @ }); }", "function block", 1),
        (b"void f() { for (auto x : xs) { @ } }", "function block", 0),
        (b"#if A\nvoid f(int) {\n#else\nvoid f() {\n#endif\n}\n@", "", 0),
        (b"BEGIN_ACME_NAMESPACE\n@\nEND_ACME_NAMESPACE\n", "namespace", 0),
    ],
)
def test_scopes_around_a_place(text, kinds, is_generic):
    scopes, offset = Source("example.cpp", text).scopes, text.index(b"@")
    assert [scope.kind for scope in scopes.around(offset)] == kinds.split()
    assert scopes.is_generic(offset) == is_generic


@pytest.mark.parametrize(
    ("condition", "value"),
    [
        (b"SEVEN * 100 + 1 >= 701UL", 1),
        (b"OPEN && SEVEN < 7", 0),
        (b"OPEN || defined(SEVEN)", 1),
        (b"!OPEN", None),
        (b"CALL(1, (2)) && not 0x1", 0),
        (b"1 / 0", None),
        (b"(1", None),
    ],
)
def test_conditions_with_some_macros_unknown(condition, value):
    assert evaluate(parse_condition(condition), lambda leaf: 7 if leaf.name == b"SEVEN" else None) == value


def test_wraps_nest_and_offsets_lead_back():
    edits = [*wrap(Span(0, 1), b"f(", b")"), *wrap(Span(0, 3), b"g(", b")"), *wrap(Span(2, 3), b"h[", b"]")]
    rewrite = Rewrite.of(b"a+b;", edits)
    assert rewrite.text == b"g(f(a)+h[b]);"
    assert [rewrite.backward(rewrite.forward(offset)) for offset in range(4)] == [(n, None) for n in range(4)]
    assert not rewrite.overlapping()
    assert Rewrite.of(b"abc", [Edit(0, 2, b""), Edit(1, 3, b"")]).overlapping()


@pytest.mark.parametrize(
    "text",
    [
        b"float f(float4 v) {" + b"{" * 1500 + b"v.data[0]; (float4)1;",
        b"#if A\n" * 1500 + b"float f(float4 v) { return v.data[0]; }\n",
        b"float4 v = " + b"(float4)" * 1500 + b"1;",
    ],
    ids=["braces", "conditions", "casts"],
)
def test_absurd_nesting_is_that_file_s_error(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "deep.hip").write_bytes(text)
    (tmp_path / "sound.hip").write_bytes(b"float f(float4 v) { return v.data[0]; }\n")
    report = check()
    assert [problem.path for problem in report.errors] == ["deep.hip"]
    assert [finding.path for finding in report.findings] == ["sound.hip"]
