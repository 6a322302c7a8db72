"""The subset of C++, construct by construct: what it computes, what is undefined in it, and what lies outside it."""

import itertools

import numpy as np
import pytest

from hipcompat.errors import HipcompatError
from hipcompat.verification.evaluator.machine import UndefinedBehaviour, run
from hipcompat.verification.lowering.nodes import Unsupported
from tests.evaluator.running import compiled, interpret, lower, write

PRELUDE = """
struct Pair { short low; int high; };
struct Counter {
  int count = 7; int step;
  explicit Counter(int by) : step(by) {}
  Counter(int x, int y) : Counter(x + y) { count += y; }
  int next() { return count += step; }
  int operator()(int x) const { return count * x; }
  operator long() const { return this->count; }
  static int twice(int x) { return 2 * x; }
};
struct Nested { Pair pairs[2]; int tail = 3; };
struct Base { int x; explicit Base(int given) : x(given) {} };
struct Derived : Base { int y; Derived(int p, int q) : Base(p), y(q) {} };
struct Copied { int x; Copied(int y) : x(y) {} Copied(const Copied& other) : x(other.x + 1) {} };
struct Ends { ~Ends() {} };
struct Virtual { virtual int f() { return 1; } };
struct Bits { int x : 3; };
union Either { float f; unsigned u; };
enum class Colour : unsigned char { red = 1, green = 200 };
enum Plain { minus = -1, two = 2 };
constexpr int table[5] = {3, 1, 4, 1};
const char* const words[] = {"zero", "\\"\\303\\251\\\\\\n"};
static int counter;
inline void bump(int& x, int by = 10) { x += by; }
inline int& pick(bool first, int& x, int& y) { return first ? x : y; }
inline const int& same(const int& x) { return x; }
inline int partial(int x) { if (x != 3) return x; }
inline int recurse(int x) { return x ? recurse(x - 1) : 0; }
int elsewhere(int);
template <int N, class T> T scaled(T x) { return x * N + sizeof(T); }
""".replace("\n", " ")
ROWS = list(itertools.product([-7, -1, 0, 1, 2, 3, 4, 9, 300], repeat=2))

DEFINED = [
    "if (a < 0) return 1; else if (b > 2) a += b; else { if (b) return 2; a = 9; } return a;",
    "int x = 0; switch (a) { case -1: x = 1; case 0: case 1: x += 2; break; default: x = 9; case 4: x += b; }return x;",
    "switch (a) { case 2: { int x = b; if (x > 1) break; return x; } } return -9;",
    "int sum = 0; for (int i = 0; i < a; ++i) { if (i == b) continue; if (i > 5) break; sum += i; } return sum;",
    "int n = 0; while (a > 0) { switch (a % 3) { case 0: --a; continue; case 1: break; default: ++n; }"
    "a /= 2; } return n;",
    "int n = 0; do { for (int i = 0; i < 3; i++) { if (i == b) break; ++n; } if (n == 4) return -1; }"
    "while (--a > 0); return n;",
    "int x; if (a > 1) x = 1; else x = b; return x;",
    "return a != 0 && b / a > 1 || (++b, b == 3) ? b : -b;",
    "Pair p{short(a), int(b)}, q = {}; if (a > b) q = p; p.low = 5; return q.low * 1000 + q.high + p.low;",
    "Pair p = a > 1 ? Pair{1, 2} : Pair(); Pair* at = &p; at->high += b; return at->high + (*at).low;",
    "Nested n{{{1, 2}}}; n.pairs[a & 1].high = b; return n.pairs[0].high * 7 + n.pairs[1].high + n.tail;",
    "Counter c(a), d(a, b); if (b > 0) c.next(); return c(2) + long(c) + Counter::twice(d.next());",
    "Derived d(a, b); const Base& base = d; Base sliced = d; return base.x * 100 + d.y + sliced.x;",
    "int x = 1, y = 2; bump(pick(a > 0, x, y)); bump(x, b); const int& z = x + y; return z * x;",
    "return table[(a + 7) % 5] + words[b > 0][a & 3];",
    "static const long own[] = {1, 5, 30}; const long* at = own + 2; at -= a > 0; long x = *at--; return x + *at;",
    "Colour c = a > 0 ? Colour::green : static_cast<Colour>(2); return int(c) + minus * two + (c == Colour::red);",
    "return scaled<3>(short(a)) + scaled<-2>(int(b)) + alignof(Pair) + __is_class(Pair);",
    "Either e; e.f = a; float f = e.f; e.u = b; return e.u + (long long)f;",
    "float f = a / 3.0f; double d = f * 0.1 + b; f += 0.7; return (long long)(d * 1e12) + int(-f) + !f;",
    "float f = a; unsigned u; __builtin_memcpy(&u, &f, 4); return u + __builtin_bit_cast(long long, double(b));",
    "unsigned x = 0x01020304; if (a > 0) ((unsigned char*)&x)[b & 3] = a; return x;",
    "char c[4] = {1, 2, 3, char(a)}; __builtin_memmove(c + 1, c + 2, 2); return c[b & 3];",
    "return a ? __builtin_clz(a) * 100 + __builtin_ctzll(a) + __builtin_clzl(a) : __builtin_popcount(b);",
    "return __builtin_bswap16(a) + __builtin_bswap32(b) + __builtin_expect(a, 0) + int(__builtin_fabsf(b));",
    "int x = a; return static_cast<unsigned&>(reinterpret_cast<unsigned&>(x)) + (1 << 31);",
]
# Each goes wrong only where a is 3.
UNDEFINED = [
    ("int x = 0x7ffffffd; return a == 3 ? x + int(a) : 0;", "signed overflow"),
    ("unsigned short x = a == 3 ? 65535 : 1; return x * x;", "signed overflow"),
    ("int x = a == 3 ? -0x7fffffff - 1 : 1; return -x;", "signed overflow"),
    ("return b / (a - 3);", "division by zero"),
    ("return 1u << (a == 3 ? 32 : 31);", "shift count"),
    ("return (a == 3 ? -1 : 1) << 1;", "negative value"),
    ("return int(a == 3 ? 2147483648.f : -2147483648.f);", "out of the integer type's range"),
    ("return unsigned(a == 3 ? -1.0 : -0.5);", "out of the integer type's range"),
    ("float zero = a != 3; return int(zero / zero);", "out of the integer type's range"),
    ("return table[a == 3 ? 5 : 4];", "index is out of range"),
    ("Nested n{}; return n.pairs[a == 3 ? 2 : 1].low;", "index is out of range"),
    ("const int* at = table; return at[a == 3 ? 5 : 0];", "past the end"),
    ("const int* at = table + (a == 3 ? -1 : 5); return at == table;", "leaves its object"),
    ("int x; if (a != 3) x = 1; return x;", "uninitialised"),
    ("Pair p; p.low = 1; Pair q = p; return a == 3 ? q.high : q.low;", "uninitialised"),
    ("Pair p{1, 2}; long long x; __builtin_memcpy(&x, &p, 8); return a == 3 ? x : 0;", "uninitialised"),
    ("int x; short y = 1; __builtin_memcpy(&x, &y, 2); return a == 3 ? x : 0;", "uninitialised"),
    ("float f = 1; return a == 3 ? *reinterpret_cast<int*>(&f) : 0;", "read as another type"),
    ("float f = 1; return a == 3 ? (int&)f : (int)f;", "read as another type"),
    ("Either e; e.f = 1; return a == 3 ? e.u : 0;", "read as another type"),
    ("char bytes[8]; if (a == 3) *reinterpret_cast<int*>(bytes + 1) = 1; return 0;", "misaligned"),
    ("unsigned char c = a == 3 ? 2 : 1; return __builtin_bit_cast(bool, c);", "neither true nor false"),
    ("const int& x = same(1); return a == 3 ? x : 0;", "after its lifetime"),
    ("int x = 1; int* at = &x; if (a == 3) { int y = 2; at = &y; } return *at;", "after its lifetime"),
    ("int x = 1; int* at = a == 3 ? nullptr : &x; return *at;", "null"),
    ("if (a == 3) const_cast<int&>(table[0]) = 1; return 0;", "constant is written"),
    ("char c[4] = {}; if (a == 3) __builtin_memcpy(c, c + 1, 2); return 0;", "overlap"),
    ("return __builtin_clz(a - 3);", "leading zeros"),
    ("return partial(a);", "without returning"),
    ("while (a == 3) {} return 0;", "have not ended"),
]
# A branch that no input takes is no excuse.
UNSUPPORTED = [
    "goto end; end: return 0;",
    'if (false) asm("nop"); return 0;',
    "return false ? __builtin_cbrtf(a) : 0;",
    "return [](int x) { return x; }(a);",
    "return recurse(a);",
    "return elsewhere(a);",
    "return ++counter;",
    "static int calls = 0; return calls;",
    "long double x = a; return x;",
    "return __int128(a) * b >> 64;",
    "return *new int(a);",
    "try { return 1; } catch (...) { return 2; }",
    "int (*f)(int) = partial; return f(a);",
    "Bits x{1}; return x.x;",
    "Copied x(1); Copied y = x; return y.x;",
    "Ends x; return 0;",
    "Virtual x; return x.f();",
    "return static_cast<Plain>(a);",
    "int sum = 0; for (int x : table) sum += x; return sum;",
    "for (;;) return 1;",
    "if (int x = a) return x; return 0;",
    "switch (a) { case 1 ... 3: return 1; } return 0;",
    "Nested n = {1, 2, 3, 4}; return n.pairs[1].low;",
    "typedef int v __attribute__((vector_size(8))); v x{1, 2}; return (x + x)[0];",
    "typedef int v __attribute__((ext_vector_type(2))); v x{1, 2}; v y = x.yx; return y[0];",
    "return a ?: b;",
]


def lowered(folder, bodies, byte_order="little"):
    return lower(write(folder, PRELUDE, bodies), len(bodies), byte_order)


def test_agrees_with_the_compilers(tmp_path, host_compiler):
    ours = [interpret(function, ROWS) for function in lowered(tmp_path, DEFINED)]
    theirs = compiled(tmp_path / "code.h", [ROWS] * len(DEFINED), host_compiler, "-O1")
    assert [body for body, mine, other in zip(DEFINED, ours, theirs, strict=True) if mine != other] == []


@pytest.mark.parametrize(("body", "complaint"), UNDEFINED)
def test_undefined_behaviour_names_the_lane_and_spares_the_others(tmp_path, body, complaint):
    [function] = lowered(tmp_path, [body])
    with pytest.raises(UndefinedBehaviour, match=complaint) as fault:
        run(function, [np.int64([0, 1, 3, 4]), np.int64([5] * 4)])
    assert (fault.value.lane, fault.value.location.line) == (2, 1 if "partial" in body else 2)
    assert len(run(function, [np.int64([0, 1, 4]), np.int64([5] * 3)]).values) == 3


@pytest.mark.parametrize("body", UNSUPPORTED)
def test_anything_else_is_refused_with_its_line(tmp_path, body):
    [refusal] = lowered(tmp_path, [body])
    assert isinstance(refusal, Unsupported)
    assert refusal.location.path.endswith("code.h")


@pytest.mark.parametrize("body", ["if (bool x = a; b) return x; return 0;", "return a++ + a++;", "return a +;"])
def test_what_is_not_well_defined_cxx14_does_not_parse(tmp_path, body):
    with pytest.raises(HipcompatError, match=r"code\.h:2: does not parse"):
        lowered(tmp_path, [body])


@pytest.mark.parametrize(("byte_order", "first_byte", "joined"), [("little", 4, 0x20001), ("big", 1, 0x10002)])
def test_byte_order(tmp_path, byte_order, first_byte, joined):
    bodies = [
        "int x = 0x01020304; return *(unsigned char*)&x;",
        "short parts[2] = {1, 2}; int x; __builtin_memcpy(&x, parts, 4); return x;",
        "return __builtin_bit_cast(int, 1.0f);",
    ]
    runs = [run(each, [np.int64([0])] * 2, byte_order) for each in lowered(tmp_path, bodies, byte_order)]
    assert [each.values[0] for each in runs] == [first_byte, joined, 0x3F800000]
