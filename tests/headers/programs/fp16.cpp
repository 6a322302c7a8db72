// Checks fp16 against an oracle that shares no formula with it: a search in the table of all half values.

#include <algorithm>
#include <cfenv>
#include <climits>
#include <cmath>
#include <random>
#include <vector>

#include "expect.h"
#include "hipcompat_fp16.h"

using namespace hipcompat;

static_assert(sizeof(half) == 2 && sizeof(half2) == 4 && alignof(half2) == 4, "");

static half h(unsigned bits) { return ushort_as_half(static_cast<unsigned short>(bits)); }

// The finite magnitudes in order, then 2^16 in the place of infinity.
static const std::vector<double> magnitudes = [] {
  std::vector<double> table{0};
  for (double step = std::ldexp(1.0, -24); table.back() < 65536;) {
    if (table.back() == 2048 * step) step *= 2;
    table.push_back(table.back() + step);
  }
  return table;
}();

static double value(half a) {
  const unsigned index = a.bits & 0x7fff;
  return std::copysign(index < 0x7c00 ? magnitudes[index] : index == 0x7c00 ? INFINITY : NAN, a.bits >> 15 ? -1 : 1);
}

static half nearest(double x, int mode = FE_TONEAREST) {
  if (std::isnan(x)) return h(0x7e00);
  const unsigned sign = std::signbit(x) ? 0x8000 : 0;
  const double size = std::fabs(x);
  if (std::isinf(x)) return h(sign | 0x7c00);
  const unsigned below = std::upper_bound(magnitudes.begin(), magnitudes.end() - 1, size) - magnitudes.begin() - 1;
  const double middle = (magnitudes[below] + magnitudes[below + 1]) / 2;
  const bool outward = mode == FE_TONEAREST ? size > middle || (size == middle && below % 2)
                                            : size > magnitudes[below] && mode == (sign ? FE_DOWNWARD : FE_UPWARD);
  return h(sign | (below + outward));
}

static bool same(half a, half b) { return a.bits == b.bits || (std::isnan(value(a)) && std::isnan(value(b))); }
static half clamped(half a) { return value(a) > 0 ? nearest(std::min(value(a), 1.0)) : h(0); }
static int saturated(double x) { return std::isnan(x) ? 0 : std::isinf(x) ? (x < 0 ? INT_MIN : INT_MAX) : int(x); }

static void check_float(float x) {
  EXPECT(same(float2half(x), nearest(x)));
  EXPECT(same(float2half_rz(x), nearest(x, FE_TOWARDZERO)));
  EXPECT(same(float2half_rd(x), nearest(x, FE_DOWNWARD)));
  EXPECT(same(float2half_ru(x), nearest(x, FE_UPWARD)));
}

static void check_int(int i) {
  EXPECT(same(int2half_rn(i), nearest(i)) && same(int2half_rz(i), nearest(i, FE_TOWARDZERO)));
  EXPECT(same(int2half_rd(i), nearest(i, FE_DOWNWARD)) && same(int2half_ru(i), nearest(i, FE_UPWARD)));
}

static void check_half(half a) {
  const double x = value(a);
  EXPECT(same(nearest(half2float(a)), a) && (std::isnan(x) || half2float(a) == x));
  EXPECT(hisnan(a) == std::isnan(x) && hisinf(a) == (std::isinf(x) ? (x < 0 ? -1 : 1) : 0));
  EXPECT(same(hneg(a), nearest(-x)) && same(habs(a), nearest(std::fabs(x))));
  EXPECT(half2int_rn(a) == saturated(std::nearbyint(x)) && half2int_rz(a) == saturated(std::trunc(x)));
  EXPECT(half2int_rd(a) == saturated(std::floor(x)) && half2int_ru(a) == saturated(std::ceil(x)));
  for (const float edge : {float(x), float((x + value(h(a.bits + 1))) / 2)})
    for (const float near : {edge, std::nextafter(edge, -INFINITY), std::nextafter(edge, INFINITY)}) check_float(near);
}

// Double's 53 bits are enough that rounding to it first changes none of these results.
static void check_halves(half a, half b, half c) {
  const double x = value(a), y = value(b), z = value(c);
  const half2 ab = halves2half2(a, b), bc = halves2half2(b, c);
#define BINARY(name, exact)                    \
  EXPECT(same(name(a, b), nearest(exact)));    \
  EXPECT(same(low2half(name##2(ab, bc)), name(a, b)) && same(high2half(name##2(ab, bc)), name(b, c)))
  BINARY(hadd, x + y);
  BINARY(hsub, x - y);
  BINARY(hmul, x * y);
  BINARY(hdiv, x / y);
  BINARY(hmin, x == y ? (std::signbit(x) ? x : y) : std::fmin(x, y));
  BINARY(hmax, x == y ? (std::signbit(x) ? y : x) : std::fmax(x, y));
  EXPECT(same(hfma(a, b, c), nearest(x * y + z)));
  EXPECT(same(hadd(hmul(a, b), c), nearest(value(nearest(x * y)) + z)));
  EXPECT(same(hadd_sat(a, b), clamped(hadd(a, b))) && same(hfma_sat(a, b, c), clamped(hfma(a, b, c))));
#define TEST(name, op)                                                                                         \
  EXPECT(h##name(a, b) == (!std::isunordered(x, y) && x op y));                                                \
  EXPECT(h##name##u(a, b) == (std::isunordered(x, y) || x op y));                                              \
  EXPECT(low2float(h##name##2(ab, bc)) == h##name(a, b) && high2float(h##name##2(ab, bc)) == h##name(b, c));   \
  EXPECT(hb##name##u2(ab, bc) == (h##name##u(a, b) && h##name##u(b, c)))
  TEST(eq, ==);
  TEST(ne, !=);
  TEST(lt, <);
  TEST(le, <=);
  TEST(gt, >);
  TEST(ge, >=);
}

// The results must not depend on the rounding mode that the program has chosen.
static void check_rounding_modes() {
  volatile float tie = 2049, subnormal_tie = std::ldexp(3.0f, -25);
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(mode);
    const half a = float2half(tie);
    EXPECT(a.bits == 0x6800 && float2half(subnormal_tie).bits == 2 && hadd(a, h(0x3c00)).bits == 0x6800);
  }
}

int main() {
  // An fma through float gets these three wrong.
  EXPECT(hfma(h(0xd4c1), h(0xac35), h(0xea31)).bits == 0xea2f);
  EXPECT(hfma(h(0xc26c), h(0xec80), h(0x86e4)).bits == 0x7339);
  EXPECT(hfma(h(0xa7cb), h(0x1d22), h(0xae39)).bits == 0xae3b);
  EXPECT(float2half(65520).bits == 0x7c00 && float2half(std::nextafter(65520.0f, 0.0f)).bits == 0x7bff);
  check_rounding_modes();

  for (unsigned bits = 0; bits <= 0xffff; ++bits) check_half(h(bits));
  for (const int i : {INT_MIN, INT_MAX, 1 << 24, -(1 << 24) - 1}) check_int(i);
  for (int i = -70000; i <= 70000; i += 3) check_int(i);

  std::vector<half> edges;
  for (const unsigned bits : {0x0, 0x1, 0x3ff, 0x400, 0x3800, 0x3bff, 0x3c00, 0x3c01, 0x7bff, 0x7c00, 0x7e00})
    edges.insert(edges.end(), {h(bits), h(bits | 0x8000)});
  for (const half a : edges)
    for (const half b : edges)
      for (const half c : edges) check_halves(a, b, c);

  std::mt19937 random(1);
  for (int i = 0; i < 50000; ++i) {
    const half a = h(random()), b = h(random());
    check_halves(a, b, i % 2 ? h(random()) : h(hneg(hmul(a, b)).bits + random() % 5 - 2));
    check_float(std::ldexp(float(int(random())), int(random() % 280) - 180));
  }
  std::puts("ok");
}
