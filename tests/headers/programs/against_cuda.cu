// Compares the native and the portable path with CUDA's intrinsics, on 2^32 inputs each.
// Prints a line for each: format, name, inputs tried, native mismatches, portable mismatches.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdio>
#include <cstdlib>

#define PORTABLE_FP16_PORTABLE
#include "native_fp8.h"
#include "portable_fp8.h"

#if defined(__CUDA_ARCH__) && (!defined(NATIVE_FP16_NVIDIA) || defined(PORTABLE_FP16_NVIDIA))
#error "the two prefixes must take the two paths"
#endif

// A permutation of the 32-bit numbers.
__device__ uint32_t shuffle(uint32_t x) {
  x = (x ^ x >> 15) * 0x9e3779b1u + 1;
  x = (x ^ x >> 13) * 0x7f4a7c15u;
  return x ^ x >> 16;
}

template <class T>
__device__ T low_bits(uint32_t x) {
  T value;
  memcpy(static_cast<void*>(&value), &x, sizeof value);
  return value;
}
template <class T>
__device__ uint32_t bits_of(T value) {
  uint32_t x = 0;
  memcpy(&x, &value, sizeof value);
  return x;
}

// A value within 8 steps of -(a * b), so that the sum cancels and every bit of the product counts.
template <class T>
__device__ T cancelling(T a, T b, uint32_t noise) {
  return low_bits<T>(bits_of(__hneg(__hmul_rn(a, b))) + (noise & 15) - 8);
}

// As i takes every value, (a, b) takes every pair and x every float, and so does each lane of (a2, b2) and of xy.
// d is x, with or without further bits that a float would lose.
#define INPUTS(i)                                                                                              \
  const uint32_t j = shuffle(i), k = shuffle(j);                                                               \
  const T a = low_bits<T>(i), b = low_bits<T>(i >> 16), c = low_bits<T>(k), near = cancelling(a, b, k);        \
  const T2 a2(a, low_bits<T>(j)), b2(b, low_bits<T>(j >> 16)), c2(c, low_bits<T>(k >> 16));                    \
  const T2 near2(near, cancelling(a2.y, b2.y, k >> 16));                                                       \
  const float x = __uint_as_float(i), y = __uint_as_float(j);                                                  \
  const float2 xy = make_float2(x, y);                                                                         \
  const double d = __longlong_as_double(__double_as_longlong(exactly(x)) + (static_cast<int>(k) >> (j & 31 | 3))); \
  (void)a2, (void)b2, (void)c2, (void)near2, (void)xy, (void)d

// These are in PTX or on bits, so that --use_fast_math cannot flush them.
__device__ double exactly(float x) {
  double wide;
  asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(x));
  return wide;
}
template <class T>
__device__ bool same_or_nans(T a, T b, uint32_t sign, uint32_t largest_number) {
  return bits_of(a) == bits_of(b) || ((bits_of(a) & ~sign) > largest_number && (bits_of(b) & ~sign) > largest_number);
}
template <class Integer>
__device__ bool same(Integer a, Integer b) { return a == b; }
__device__ bool same(float a, float b) { return same_or_nans(a, b, 0x80000000, 0x7f800000); }
__device__ bool same(__half a, __half b) { return same_or_nans(a, b, 0x8000, 0x7c00); }
__device__ bool same(__nv_bfloat16 a, __nv_bfloat16 b) { return same_or_nans(a, b, 0x8000, 0x7f80); }
__device__ bool same(__half2 a, __half2 b) { return same(a.x, b.x) && same(a.y, b.y); }
__device__ bool same(__nv_bfloat162 a, __nv_bfloat162 b) { return same(a.x, b.x) && same(a.y, b.y); }
__device__ bool same(float2 a, float2 b) { return same(a.x, b.x) && same(a.y, b.y); }
struct e4m3 { uint8_t bits; };
struct e5m2 { uint8_t bits; };
__device__ bool same(e4m3 a, e4m3 b) { return same_or_nans(a, b, 0x80, 0x7e); }
__device__ bool same(e5m2 a, e5m2 b) { return same_or_nans(a, b, 0x80, 0x7c); }

__device__ unsigned long long totals[3];

template <class Compare>
__global__ void sweep(Compare compare) {
  unsigned long long counts[3] = {};
  for (uint64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < 1ull << 32; i += gridDim.x * blockDim.x) {
    const int2 agrees = compare(static_cast<uint32_t>(i));
    counts[0] += 1, counts[1] += !agrees.x, counts[2] += !agrees.y;
  }
  for (int n = 0; n < 3; ++n) atomicAdd(&totals[n], counts[n]);
}

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

template <class Compare>
void report(const char* format, const char* name, Compare compare) {
  unsigned long long counts[3] = {};
  require(cudaMemcpyToSymbol(totals, counts, sizeof counts));
  sweep<<<2048, 256>>>(compare);
  require(cudaGetLastError());
  require(cudaMemcpyFromSymbol(counts, totals, sizeof counts));
  std::printf("%s %s %llu %llu %llu\n", format, name, counts[0], counts[1], counts[2]);
}

// In `ours`, `path` stands for each of the two namespaces in turn.
#define EXPRESSION(name, ours, cudas)                                       \
  report(format, name, [] __device__(uint32_t i) {                          \
    INPUTS(i);                                                              \
    int2 agrees;                                                            \
    { namespace path = native; agrees.x = same(ours, cudas); }              \
    { namespace path = portable; agrees.y = same(ours, cudas); }            \
    return agrees;                                                          \
  })
#define RENAMED(name, cuda_name, ...) EXPRESSION(#name, path::name(__VA_ARGS__), __##cuda_name(__VA_ARGS__))
#define FUNCTION(name, ...) RENAMED(name, name, __VA_ARGS__)

#define BINARY(name) FUNCTION(name, a, b); FUNCTION(name##2, a2, b2)
#define ARITHMETIC(name) BINARY(name); FUNCTION(name##_sat, a, b); FUNCTION(name##2_sat, a2, b2)
#define FMA(c) FUNCTION(hfma, a, b, c); FUNCTION(hfma_sat, a, b, c); FUNCTION(hfma2, a2, b2, c##2); FUNCTION(hfma2_sat, a2, b2, c##2)
#define TEST(name) BINARY(h##name); FUNCTION(hb##name##2, a2, b2)

// The functions of both formats. Their names hold `one`, which is half or bfloat16.
#define SHARED(one)                                                                                                    \
  ARITHMETIC(hadd); ARITHMETIC(hsub); ARITHMETIC(hmul); FMA(c); FMA(near);                                             \
  FUNCTION(hdiv, a, b); FUNCTION(h2div, a2, b2); RENAMED(hdiv2, h2div, a2, b2);                                        \
  BINARY(hmin); BINARY(hmax); FUNCTION(hneg, a); FUNCTION(hneg2, a2); FUNCTION(habs, a); FUNCTION(habs2, a2);          \
  MATH(hsqrt); MATH(hrcp); MATH(hfloor); MATH(hceil); MATH(htrunc); MATH(hrint);                                       \
  TEST(eq); TEST(ne); TEST(lt); TEST(le); TEST(gt); TEST(ge);                                                          \
  TEST(equ); TEST(neu); TEST(ltu); TEST(leu); TEST(gtu); TEST(geu);                                                    \
  FUNCTION(hisnan, a); FUNCTION(hisnan2, a2); FUNCTION(hisinf, a);                                                     \
  FUNCTION(float2##one, x); FUNCTION(double2##one, d); FUNCTION(one##2float, a);                                       \
  FUNCTION(float2##one##_rn, x); FUNCTION(float2##one##_rz, x); FUNCTION(float2##one##_rd, x); FUNCTION(float2##one##_ru, x); \
  FUNCTION(float2##one##2_rn, x); FUNCTION(floats2##one##2_rn, x, y); FUNCTION(float22##one##2_rn, xy);                \
  FUNCTION(one##22float2, a2); FUNCTION(low2float, a2); FUNCTION(high2float, a2);                                      \
  FUNCTION(low2##one, a2); FUNCTION(high2##one, a2); FUNCTION(one##2##one##2, a); FUNCTION(halves2##one##2, a, b);     \
  FUNCTION(low2##one##2, a2); FUNCTION(high2##one##2, a2); FUNCTION(lowhigh2highlow, a2);                              \
  FUNCTION(lows2##one##2, a2, b2); FUNCTION(highs2##one##2, a2, b2);                                                   \
  FUNCTION(one##_as_ushort, a); FUNCTION(ushort_as_##one, static_cast<unsigned short>(i));                             \
  FUNCTION(one##_as_short, a); FUNCTION(short_as_##one, static_cast<short>(i));                                        \
  /* Composed calls, which the compiler must not fuse. */                                                              \
  EXPRESSION("hadd(hmul)", path::hadd(path::hmul(a, b), near), __hadd_rn(__hmul_rn(a, b), near));                      \
  EXPRESSION("hsub2(hmul2)", path::hsub2(path::hmul2(a2, b2), c2), __hsub2_rn(__hmul2_rn(a2, b2), c2));                \
  EXPRESSION("narrow(x*y)", path::float2##one(x * y), __float2##one(__fmul_rn(x, y)))
#define MATH(name) EXPRESSION(#name, path::name(a), ::name(a))
#define INTEGERS(mode) FUNCTION(half2int_##mode, a); FUNCTION(int2half_##mode, static_cast<int>(i))

#define TO_FP8(name, to, interpretation, saturation, source, value)                                  \
  EXPRESSION(#name "(" #source ")", to{path::name<path::fp8_##to>(value).bits},                      \
             to{__nv_cvt_##source##_to_fp8(value, saturation, interpretation)})
#define FP8(to, interpretation)                                                                      \
  TO_FP8(fp8_cast, to, interpretation, __NV_NOSAT, float, x); TO_FP8(fp8_cast_sat, to, interpretation, __NV_SATFINITE, float, x);   \
  TO_FP8(fp8_cast, to, interpretation, __NV_NOSAT, double, d); TO_FP8(fp8_cast_sat, to, interpretation, __NV_SATFINITE, double, d); \
  EXPRESSION("fp8_cast<half>", path::fp8_cast<path::half>(path::fp8_##to::from_bits(i)), __half(__nv_cvt_fp8_to_halfraw(i, interpretation)))

int main() {
  {
    using T = __nv_bfloat16;
    using T2 = __nv_bfloat162;
    const char* const format = "bf16";
    SHARED(bfloat16);
  }
  using T = __half;
  using T2 = __half2;
  const char* format = "fp16";
  SHARED(half);
  RENAMED(hneq, hneg, a); RENAMED(hneq2, hneg2, a2); RENAMED(low2half2, lows2half2, a2, b2);
  INTEGERS(rn); INTEGERS(rz); INTEGERS(rd); INTEGERS(ru);
  // A pair that differs, to show that a mismatch would be counted.
  EXPRESSION("control", path::hfma(a, b, c), __hadd_rn(__hmul_rn(a, b), c));

  format = "e4m3";
  FP8(e4m3, __NV_E4M3);
  format = "e5m2";
  FP8(e5m2, __NV_E5M2);
}
