// Times one implementation of the two conversions, chosen by a macro. fp16.py builds and runs this.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#if defined(USE_LIBFP16)
#include <fp16.h>
static uint16_t narrow(float x) { return fp16_ieee_from_fp32_value(x); }
static float widen(uint16_t bits) { return fp16_ieee_to_fp32_value(bits); }
#elif defined(USE_HIP)
#include <hip/hip_fp16.h>
static uint16_t narrow(float x) { return static_cast<__half_raw>(__float2half(x)).x; }
static float widen(uint16_t bits) { return __half2float(__half(__half_raw{bits})); }
#else
#include "hipcompat_fp16.h"
static uint16_t narrow(float x) { return hipcompat::half_as_ushort(hipcompat::float2half(x)); }
static float widen(uint16_t bits) { return hipcompat::half2float(hipcompat::ushort_as_half(bits)); }
#endif

// Too many values for a branch predictor to learn, and few enough for the level 2 cache.
constexpr size_t value_count = 1 << 16;
constexpr int repeats = 200;

template <class From, class To, To (*convert)(From)>
__attribute__((noinline)) void convert_all(const From* in, To* out, size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = convert(in[i]);
}

// Prints the best pass's nanoseconds a value, and a digest by which the caller compares the implementations' results.
template <class From, class To, To (*convert)(From)>
void measure(const std::vector<From>& in) {
  std::vector<To> out(in.size());
  double best = std::numeric_limits<double>::max();
  for (int pass = 0; pass < repeats; ++pass) {
    const auto start = std::chrono::steady_clock::now();
    convert_all<From, To, convert>(in.data(), out.data(), in.size());
    best = std::min(best, std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  uint32_t digest = 0;
  for (const To value : out) {
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    const bool is_nan = sizeof value == 2 ? (bits & 0x7fff) > 0x7c00 : (bits & 0x7fffffff) > 0x7f800000;
    digest = digest * 31 + (is_nan ? 1 : bits);
  }
  std::printf("%f %u\n", best / in.size(), digest);
}

int main() {
  std::mt19937 random(1);
  std::vector<float> normal_floats(value_count), random_floats(value_count);
  std::vector<uint16_t> normal_halves(value_count), random_halves(value_count);
  for (size_t i = 0; i < value_count; ++i) {
    const uint32_t bits = random(), exponent = 1 + random() % 30;
    const uint32_t normal = (bits & 0x807fffff) | (exponent + 112) << 23;
    std::memcpy(&normal_floats[i], &normal, sizeof normal);
    std::memcpy(&random_floats[i], &bits, sizeof bits);
    normal_halves[i] = (bits & 0x83ff) | exponent << 10;
    random_halves[i] = bits;
  }
  measure<float, uint16_t, narrow>(normal_floats);
  measure<float, uint16_t, narrow>(random_floats);
  measure<uint16_t, float, widen>(normal_halves);
  measure<uint16_t, float, widen>(random_halves);
}
