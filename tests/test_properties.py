"""Builds programs at random from the shapes of vector use, and holds the fixes to their promises."""

import random

import pytest

from hipcompat import Settings, check, fix
from tests import toolchain

PRELUDE = """\
#include <hip/hip_runtime.h>
#include <cstdio>
struct Row { int data[4]; };
struct Box { int4 data; int4* next; Row row; };
struct Heir : int4 { Heir() : int4(4, 3, 2, 1) {} };
using Alias = int4;
#define SAME(x) (x)
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
static int calls = 0;
template <int A, int B> int4 made() { return make_int4(A, B, ++calls, 0); }
int main() {
    int4 v = make_int4(1, 2, 3, 4), all[4] = {v, v + v, v, v}, *p = all;
    Row row{{5, 6, 7, 8}}, *rows = &row;
    Box box{v, &v, row};
    Heir heir;
"""
PLACES = ["v", "(*p)", "p[{lane}]", "all[{lane}]", "box.data", "(*box.next)", "heir", "SAME(v)", "({n} & 1 ? v : *p)"]
VALUES = ["made<1, 2>()", "int4{{{n}, 2, 3, 4}}", "make_int4({n}, 1, 2, {n})", "({vector} + v)", "((int4){nonzero})"]
VALUES += ["int4({nonzero})", "static_cast<Alias>({nonzero})"]
ACCESSES = ["{vector}.data[{lane}]", "p->data[{lane}]", "(p + 1)->data[{lane}]", "box.next -> data[{lane}]"]
LOOK_ALIKES = ["row.data[{lane}]", "rows->data[{lane}]", "box.row.data[{lane}]", "int(box.data.y)", "int(int4(0).w)"]
COMBINATIONS = ["({n} + {n})", "(int){n}", "LARGER({n}, {n})", "({n} > ({n}))", "(- {n})", "/* v.data[0] */ {n}"]
STATEMENTS = ["show({n});", "{place}.data[{lane}] = {n} & 7;", "if ({n} & 1) ({place}).data[1] ^= 1;", "show(7 & {n});"]


class Shapes(dict):
    """Fills each `{hole}` with a random shape. It is seeded, so a failure repeats."""

    def __init__(self, seed):
        self.random, self.depth, self.plain = random.Random(seed), 0, False

    def __missing__(self, hole):
        deep = self.depth > 3
        numbers = LOOK_ALIKES + COMBINATIONS + ([] if self.plain else ACCESSES * 3)
        choices = {
            "n": ["1", "2", "row.data[1]"] if deep else numbers,
            "lane": ["0", "3"] if deep else ["1", "2", "{n} & 3"],
            "nonzero": ["3", "(1 + ({n} & 3))", "row.data[2]"],
            "place": PLACES,
            "vector": PLACES + VALUES[1:],
            "statement": ["show({n});"] if self.plain else [*STATEMENTS, "show(made<1, 2>().data[2]);"],
        }[hole]
        self.depth += 1
        text = self.random.choice(choices).format_map(self)
        self.depth -= 1
        return text


def program(seed):
    shapes = Shapes(seed)
    lines = []
    for number in range(60):
        shapes.plain = number % 4 == 0
        lines.append(f"    {shapes['statement']}{' // plain' if shapes.plain else ''}\n")
    show = '    auto show = [](int n) { std::printf("%d ", n); };\n'
    return (PRELUDE + show + "".join(lines) + "    show(calls + v.x + v.y + v.z + v.w);\n}\n").encode()


def printed(source, version):
    executable = source.with_suffix(".out")
    toolchain.run([*toolchain.host_cxx(version), "-w", "-O1", source, "-o", executable])
    return toolchain.run([executable])


@pytest.mark.parametrize("seed", range(4))
def test_fixes_converge_touch_nothing_else_and_keep_the_behaviour(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = tmp_path / "main.cpp"
    source.write_bytes(before := program(seed))
    expected = printed(source, "6.2")

    settings = Settings(select=("vec-data", "vec-splat"))
    report = fix(["."], settings)
    assert {finding.rule for finding in report.fixed} == set(settings.select)
    assert (report.findings, report.unresolved, report.errors) == ((), (), ())
    again = check(["."], settings)
    assert (again.findings, again.unresolved) == ((), ())

    lines = [line for line in source.read_bytes().splitlines() if b"hipcompat_support.h" not in line]
    changed = [old for old, new in zip(before.splitlines(), lines, strict=True) if old != new]
    assert not [line for line in changed if line.endswith(b"// plain") or line in PRELUDE.encode()]
    for kept in (b"row.data[", b"rows->data[", b"/* v.data[0] */", b"int4(0)"):
        assert source.read_bytes().count(kept) == before.count(kept)
    assert printed(source, "6.2") == printed(source, "7.1") == expected
