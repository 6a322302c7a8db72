"""Each example marks with `«` and `»` the stretch that the scanner has to find."""

import pytest

from hipcompat.codemod.source.constructions import construction_at, declared_type
from hipcompat.codemod.source.expressions import postfix_start, unary_end
from hipcompat.codemod.source.file import Source


def marked(example):
    before, inside, after = example.replace("»", "«").encode().split("«".encode())
    return Source("example.cpp", before + inside + after), len(before), len(before) + len(inside)


@pytest.mark.parametrize(
    "example",
    [
        "x = -«a.b->c[i + 1](2, 3)».data",
        "return «::ns::make<A<1>, (2 > 1)>(x)».data",
        "(float)«(v)».data",
        "if (c) «(v)».data",
        "a > «(v)».data",
        "a < b && c > «(v)».data",
        "{ f(); } «(v)».data",
        "[[likely]] «(v)».data",
        "«(*f)(v)».data",
        "«(int2){1, 2}».data",
        "«typename T::pair{1, 2}».data",
        "«decltype(v)::zero».data",
        "«x.template get<0>()».data",
        "«p++»->data",
        "«[&] { return v; }()».data",
        "case 1:«v».data",
        '«f(")", \'(\', R"(])")».data',
        "«v /* ) */ [1'000]».data",
    ],
)
def test_start_of_an_object(example):
    source, start, end = marked(example)
    assert postfix_start(source.code, end) == start


@pytest.mark.parametrize(
    "example",
    [
        "(float4)«1.5e+3f» * x",
        "(float4)«-a[i].b» + 1",
        "(float4)«(int)-x» - 1",
        "(float4)«(a)» - 1",
        "(float4)«*p++» * 2",
        "(float4)«limits<T>::max()» < 2",
        "(float4)«a» < b, c > d",
        "(float4)«sizeof(int)» / 2",
        "(float4)«'a'» + 1",
    ],
)
def test_end_of_a_cast_operand(example):
    source, start, end = marked(example)
    assert unary_end(source.code, start) == end


@pytest.mark.parametrize(
    "example",
    [
        "static const «float4» v(1);",
        "void f() { «ns::Vec<int, 2>» const a, *b, v(1); }",
        "void f() { for («int2» v(1);;) {} }",
        "alignas(16) __device__ «typename T::type» v(1);",
        "void f() { «decltype(a)» v(1); }",
    ],
)
def test_type_of_a_variable(example):
    source, start, end = marked(example)
    assert declared_type(source, construction_at(source, source.raw.index(b"v(1)"))) == (start, end)
