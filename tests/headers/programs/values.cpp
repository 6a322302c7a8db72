// The value types, under two prefixes, with operands that the optimiser can see and a processor whose modes change.

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <type_traits>
#include <vector>
#if defined(__SSE__)
#include <xmmintrin.h>
#endif

#include "acme_fp8.h"
#include "expect.h"
#include "hipcompat_fp8.h"

using namespace hipcompat;

struct other_librarys_half {
  unsigned short data;
};
typedef struct {
  unsigned short data;
} hip_bfloat16;

static_assert(std::is_trivial<half>::value && std::is_standard_layout<bfloat16>::value, "");
static_assert(!std::is_convertible<float, half>::value && !std::is_convertible<bfloat16, float>::value, "");
static_assert(!std::is_constructible<half, bfloat16>::value && !std::is_constructible<half, acme::half>::value, "");
static_assert(!std::is_constructible<fp8_e4m3, fp8_e4m3_fnuz>::value && !std::is_assignable<fp8_e5m2&, fp8_e4m3>::value, "");
static_assert(std::is_convertible<hip_bfloat16, bfloat16>::value && std::is_convertible<bfloat16, hip_bfloat16>::value, "");
static_assert(!std::is_constructible<bfloat16, other_librarys_half>::value, "");

static_assert(half(65519.0f).bits == 0x7bff && half(1 + 1.0 / 2048 + 1e-12).bits == 0x3c01 && float(-half(3)) == -3, "");
static_assert(bfloat16(1e-40).bits == 1 && double(fp8_e4m3_fnuz::from_bits(0x38)) == 0.5, "");
static_assert(fp8_cast<fp8_e4m3>(464.0f).bits == 0x7e && fp8_cast<fp8_e4m3>(465.0f).bits == 0x7f, "");
static_assert(std::numeric_limits<half>::max().bits == 0x7bff && std::numeric_limits<const bfloat16>::digits == 8, "");
static_assert(float(std::numeric_limits<acme::fp8_e4m3_fnuz>::lowest()) == -240, "");
static_assert(std::numeric_limits<fp8_e5m2>::round_style == std::round_to_nearest, "");

template <class T>
static void check_constants(unsigned short infinite) {
  const T infinity = T::from_bits(infinite), nan = T::from_bits(infinite + 1), zero{}, one(1);
  EXPECT(hisnan(infinity - infinity) && hisnan(zero * infinity) && hisnan(zero / zero) && hisnan(hsqrt(-one)));
  EXPECT((one / -zero).bits == (-infinity).bits && (-zero + zero).bits == 0 && (-zero - zero).bits == 0x8000);
  EXPECT(nan != nan && !(nan == nan) && !(nan >= one) && !hne(nan, one) && hmax(nan, one) == one);
  EXPECT(hisnan(T(static_cast<float>(nan))) && hisinf(T(static_cast<double>(infinity))) == 1);
  EXPECT(fp8_cast<fp8_e4m3_fnuz>(nan).bits == 0x80 && fp8_cast_sat<fp8_e5m2>(infinity).bits == 0x7b);
}

// Loops that the compiler may vectorise, with the questions to the processor moved out of them.
template <class T>
static std::vector<unsigned short> in_loops() {
  std::vector<T> all(1 << 16), out(4 << 16);
  for (unsigned i = 0; i < all.size(); ++i) all[i].bits = static_cast<unsigned short>(i);
  for (unsigned i = 0; i < all.size(); ++i) out[i] = all[i] - all[i];
  for (unsigned i = 0; i < all.size(); ++i) out[i + (1 << 16)] = all[i] + all[i ^ 0x8001];
  for (unsigned i = 0; i < all.size(); ++i) out[i + (2 << 16)] = all[i] * T(0.75f);
  for (unsigned i = 0; i < all.size(); ++i) out[i + (3 << 16)] = all[i] / T(6);
  std::vector<unsigned short> bits;
  for (const T each : out) bits.push_back(hisnan(each) ? 0x7fff : each.bits);
  return bits;
}

static void check_changing_modes() {
  const auto halves = in_loops<half>(), bfloat16s = in_loops<bfloat16>();
  volatile unsigned short one = 0x3c00, smallest = 1;
  for (const int mode : {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}) {
    for (const unsigned flush : {0u, 0x8040u}) {
      std::fesetround(mode);
#if defined(__SSE__)
      _mm_setcsr((_mm_getcsr() & ~0x8040u) | flush);
#endif
      EXPECT((half::from_bits(one) - half::from_bits(one)).bits == 0);
      EXPECT((bfloat16::from_bits(smallest) + bfloat16::from_bits(smallest)).bits == 2);
      EXPECT(in_loops<acme::half>() == halves && in_loops<acme::bfloat16>() == bfloat16s);
    }
  }
}

int main() {
  check_constants<half>(0x7c00);
  check_constants<bfloat16>(0x7f80);
  check_changing_modes();

  std::vector<half> values = {half(2), half(-1), half(0.5f)};
  std::sort(values.begin(), values.end());
  EXPECT(values.front() == half(-1) && std::max(std::numeric_limits<half>::digits, 0) == 11);
  std::puts("ok");
}
