// A program written to the 2016 API: all 57 functions and the bit casts, with only the generated headers.

#include "expect.h"
#include "hipcompat_fp16_legacy.h"

static bool is(half a, float value) { return __half2float(a) == value; }
static bool is(half2 a, float low, float high) { return is(a.p, low) && is(a.q, high); }

int main() {
  __half minus_infinity, not_a_number;
  minus_infinity.x = 0xfc00;
  not_a_number.x = 0x7e00;
  const __half two = __float2half(2), quarter = __float2half(0.25f);
  EXPECT(two.x == 0x4000 && sizeof(__half) == 2 && sizeof(__half2) == 4 && alignof(__half2) == 4);

  EXPECT(is(__hadd(two, quarter), 2.25f) && is(__hadd_sat(two, quarter), 1));
  EXPECT(is(__hsub(quarter, two), -1.75f) && is(__hsub_sat(quarter, two), 0));
  EXPECT(is(__hmul(two, two), 4) && is(__hmul_sat(two, two), 1));
  EXPECT(is(__hfma(two, quarter, two), 2.5f) && is(__hfma_sat(two, quarter, quarter), 0.75f));
  EXPECT(is(__hneq(two), -2));

  EXPECT(__heq(two, two) && __hne(two, quarter) && !__hne(two, not_a_number));
  EXPECT(__hlt(quarter, two) && !__hlt(two, two) && __hle(two, two) && !__hle(two, quarter));
  EXPECT(__hgt(two, quarter) && !__hgt(two, two) && __hge(two, two) && !__hge(quarter, two));
  EXPECT(__hisnan(not_a_number) && __hisinf(minus_infinity) == true && !__hisinf(two));

  const __half2 a = __floats2half2_rn(0.25f, 3), b = __halves2half2(two, quarter), threes = __float2half2_rn(3);
  EXPECT(is(a, 0.25f, 3) && is(b, 2, 0.25f) && is(threes, 3, 3));
  EXPECT(is(__hadd2(a, b), 2.25f, 3.25f) && is(__hadd2_sat(a, a), 0.5f, 1));
  EXPECT(is(__hsub2(a, b), -1.75f, 2.75f) && is(__hsub2_sat(a, b), 0, 1));
  EXPECT(is(__hmul2(a, b), 0.5f, 0.75f) && is(__hmul2_sat(a, threes), 0.75f, 1));
  EXPECT(is(__hfma2(a, b, a), 0.75f, 3.75f) && is(__hfma2_sat(a, b, a), 0.75f, 1));
  EXPECT(is(__hneq2(a), -0.25f, -3));

  EXPECT(__hbeq2(a, a) && !__hbeq2(a, threes) && __hbne2(a, b) && !__hbne2(a, threes));
  EXPECT(__hblt2(b, threes) && !__hblt2(a, threes) && __hble2(a, threes) && !__hble2(a, b));
  EXPECT(__hbgt2(threes, b) && !__hbgt2(threes, a) && __hbge2(threes, a) && !__hbge2(a, b));
  EXPECT(is(__heq2(a, threes), 0, 1) && is(__hne2(a, threes), 1, 0));
  EXPECT(is(__hlt2(a, threes), 1, 0) && is(__hle2(a, threes), 1, 1));
  EXPECT(is(__hgt2(a, threes), 0, 0) && is(__hge2(a, threes), 0, 1));
  EXPECT(is(__hisnan2(__halves2half2(two, not_a_number)), 0, 1));

  const float2 wide = __half22float2(a);
  EXPECT(wide.x == 0.25f && wide.y == 3 && is(__float22half2_rn(wide), 0.25f, 3));
  EXPECT(__low2float(a) == 0.25f && __high2float(a) == 3 && is(__low2half(a), 0.25f) && is(__high2half(a), 3));
  EXPECT(is(__half2half2(two), 2, 2) && is(__low2half2(a), 0.25f, 0.25f) && is(__high2half2(a), 3, 3));
  EXPECT(is(__lows2half2(a, b), 0.25f, 2) && is(__low2half2(a, b), 0.25f, 2) && is(__highs2half2(a, b), 3, 0.25f));
  EXPECT(is(__lowhigh2highlow(a), 3, 0.25f));

  EXPECT(__float_as_int(1) == 0x3f800000 && __int_as_float(0x3f800000) == 1);
  EXPECT(__float_as_uint(-2) == 0xc0000000 && __uint_as_float(0xc0000000) == -2);
  EXPECT(__double_as_longlong(2) == 1ll << 62 && __longlong_as_double(1ll << 62) == 2);
  EXPECT(__hiloint2double(0x3ff00000, 0) == 1 && __double2hiint(1) == 0x3ff00000 && __double2loint(1) == 0);
  std::puts("ok");
}
