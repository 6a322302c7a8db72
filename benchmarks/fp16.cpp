// Times the host's conversions and arithmetic beside their rivals'. fp16.py builds and runs this.
// Prints a line for each: name, the rival's name, and the two times in nanoseconds a value.

#include <fp16.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "hipcompat_fp8.h"

using namespace hipcompat;

// Too many values for a branch predictor to learn, and few enough for the level 2 cache.
constexpr size_t value_count = 1 << 16;
constexpr int passes = 60;

template <class Function, class To, class... From>
__attribute__((noinline, aligned(64))) void apply(Function function, size_t count, To* out, const From*... in) {
  for (size_t i = 0; i < count; ++i) out[i] = function(in[i]...);
}

template <class Function, class To, class... From>
double time_once(Function function, std::vector<To>& out, const std::vector<From>&... in) {
  const auto start = std::chrono::steady_clock::now();
  apply(function, out.size(), out.data(), in.data()...);
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / out.size();
}

// The two take turns, so that they share any noise. `agree` says that their results must be the same.
template <class Ours, class Rival, class... From>
void race(const std::string& name, Ours ours, const char* rival_name, Rival rival, bool agree, const std::vector<From>&... in) {
  std::vector<decltype(ours(in[0]...))> our_results(value_count), their_results(value_count);
  double best[] = {1e9, 1e9};
  for (int pass = 0; pass < passes; ++pass) {
    best[0] = std::min(best[0], time_once(ours, our_results, in...));
    best[1] = std::min(best[1], time_once(rival, their_results, in...));
  }
  for (size_t i = 0; agree && i < value_count; ++i) {
    const float one = static_cast<float>(our_results[i]), other = static_cast<float>(their_results[i]);
    if (one != other && !(std::isnan(one) && std::isnan(other))) std::fprintf(stderr, "%s differs\n", name.c_str()), std::exit(1);
  }
  std::printf("%s\t%s\t%f\t%f\n", name.c_str(), rival_name, best[0], best[1]);
}

std::mt19937 random_bits(1);

// Spread evenly over these powers of two, with both signs.
std::vector<float> floats(int lowest, int highest) {
  std::vector<float> values(value_count);
  for (float& value : values) {
    const unsigned bits = (random_bits() & 0x807fffff) | (127 + lowest + random_bits() % (highest - lowest + 1)) << 23;
    std::memcpy(&value, &bits, sizeof value);
  }
  return values;
}

template <class T>
std::vector<T> converted(const std::vector<float>& values) {
  return std::vector<T>(values.begin(), values.end());
}

void against_libfp16(const char* values, const std::vector<float>& wide, const std::vector<half>& narrow) {
  race(std::string("float to half, ") + values, [](float x) { return float2half(x); },
       "libfp16", [](float x) { return ushort_as_half(fp16_ieee_from_fp32_value(x)); }, true, wide);
  race(std::string("half to float, ") + values, [](half a) { return half2float(a); },
       "libfp16", [](half a) { return fp16_ieee_to_fp32_value(a.bits); }, true, narrow);
}

// fp16.py times ml_dtypes, on values like these.
template <class T>
void against_ml_dtypes(const std::string& name) {
  const auto narrow = [](float x) { return T(x); };
  const auto widen = [](T a) { return static_cast<float>(a); };
  race("float to " + name, narrow, "ml_dtypes", narrow, false, floats(-10, 6));
  race(name + " to float", widen, "ml_dtypes", widen, false, converted<T>(floats(-10, 6)));
}

template <class T>
void against_a_trip_through_float(const std::string& name) {
  const std::vector<T> x = converted<T>(floats(-6, 6)), y = converted<T>(floats(-6, 6)), z = converted<T>(floats(-6, 6));
#define BINARY(function, operator)                                                  \
  race(#function " on " + name, [](T a, T b) { return function(a, b); }, "float", \
       [](T a, T b) { return T(float(a) operator float(b)); }, true, x, y)
  BINARY(hadd, +);
  BINARY(hsub, -);
  BINARY(hmul, *);
  BINARY(hdiv, /);
  // This trip rounds twice, so it is sometimes wrong.
  race("hfma on " + name, [](T a, T b, T c) { return hfma(a, b, c); }, "float",
       [](T a, T b, T c) { return T(float(a) * float(b) + float(c)); }, false, x, y, z);
}

int main() {
  against_libfp16("normal", floats(-14, 15), converted<half>(floats(-14, 15)));
  std::vector<half> any_halves(value_count);
  for (half& value : any_halves) value.bits = static_cast<unsigned short>(random_bits());
  against_libfp16("random", floats(-127, 128), any_halves);
  against_ml_dtypes<bfloat16>("bfloat16");
  against_ml_dtypes<fp8_e4m3>("fp8_e4m3");
  against_ml_dtypes<fp8_e5m2_fnuz>("fp8_e5m2_fnuz");
  against_a_trip_through_float<half>("half");
  against_a_trip_through_float<bfloat16>("bfloat16");
}
