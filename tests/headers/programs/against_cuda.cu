// Compares the native and the portable path with CUDA's intrinsics, on 2^32 inputs each.
// Prints a line for each: name, inputs tried, native mismatches, portable mismatches.

#include <cuda_fp16.h>

#include <cstdio>
#include <cstdlib>

#define PORTABLE_FP16_PORTABLE
#include "native_fp16.h"
#include "portable_fp16.h"

#if defined(__CUDA_ARCH__) && (!defined(NATIVE_FP16_NVIDIA) || defined(PORTABLE_FP16_NVIDIA))
#error "the two prefixes must take the two paths"
#endif

// A permutation of the 32-bit numbers.
__device__ uint32_t shuffle(uint32_t x) {
  x = (x ^ x >> 15) * 0x9e3779b1u + 1;
  x = (x ^ x >> 13) * 0x7f4a7c15u;
  return x ^ x >> 16;
}

__device__ __half low_bits(uint32_t x) { return __ushort_as_half(static_cast<unsigned short>(x)); }

// A value within 8 steps of -(a * b), so that the sum cancels and every bit of the product counts.
__device__ __half cancelling(__half a, __half b, uint32_t noise) {
  return low_bits(__half_as_ushort(__hneg(__hmul_rn(a, b))) + (noise & 15) - 8);
}

// As i takes every value, (a, b) takes every pair and x every float, and so does each lane of (a2, b2) and of xy.
#define INPUTS(i)                                                                                      \
  const uint32_t j = shuffle(i), k = shuffle(j);                                                       \
  const __half a = low_bits(i), b = low_bits(i >> 16), c = low_bits(k), near = cancelling(a, b, k);    \
  const __half2 a2(a, low_bits(j)), b2(b, low_bits(j >> 16)), c2(c, low_bits(k >> 16));                \
  const __half2 near2(near, cancelling(a2.y, b2.y, k >> 16));                                          \
  const float x = __uint_as_float(i), y = __uint_as_float(j);                                          \
  const float2 xy = make_float2(x, y);                                                                 \
  (void)a2, (void)b2, (void)c2, (void)near2, (void)xy

template <class Integer>
__device__ bool same(Integer a, Integer b) { return a == b; }
__device__ bool same(float a, float b) { return __float_as_uint(a) == __float_as_uint(b) || (a != a && b != b); }
__device__ bool same(__half a, __half b) { return same(__half2float(a), __half2float(b)); }
__device__ bool same(__half2 a, __half2 b) { return same(a.x, b.x) && same(a.y, b.y); }
__device__ bool same(float2 a, float2 b) { return same(a.x, b.x) && same(a.y, b.y); }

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
void report(const char* name, Compare compare) {
  unsigned long long counts[3] = {};
  require(cudaMemcpyToSymbol(totals, counts, sizeof counts));
  sweep<<<2048, 256>>>(compare);
  require(cudaGetLastError());
  require(cudaMemcpyFromSymbol(counts, totals, sizeof counts));
  std::printf("%s %llu %llu %llu\n", name, counts[0], counts[1], counts[2]);
}

// In `ours`, `path` stands for each of the two namespaces in turn.
#define EXPRESSION(name, ours, cudas)                                       \
  report(name, [] __device__(uint32_t i) {                                  \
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
#define MODE(mode) FUNCTION(float2half_##mode, x); FUNCTION(half2int_##mode, a); FUNCTION(int2half_##mode, static_cast<int>(i))

int main() {
  ARITHMETIC(hadd); ARITHMETIC(hsub); ARITHMETIC(hmul);
  FMA(c); FMA(near);
  FUNCTION(hdiv, a, b); FUNCTION(h2div, a2, b2); RENAMED(hdiv2, h2div, a2, b2);
  BINARY(hmin); BINARY(hmax);
  FUNCTION(hneg, a); FUNCTION(hneg2, a2); RENAMED(hneq, hneg, a); RENAMED(hneq2, hneg2, a2);
  FUNCTION(habs, a); FUNCTION(habs2, a2);

  TEST(eq); TEST(ne); TEST(lt); TEST(le); TEST(gt); TEST(ge);
  TEST(equ); TEST(neu); TEST(ltu); TEST(leu); TEST(gtu); TEST(geu);
  FUNCTION(hisnan, a); FUNCTION(hisnan2, a2); FUNCTION(hisinf, a);

  MODE(rn); MODE(rz); MODE(rd); MODE(ru);
  FUNCTION(float2half, x); FUNCTION(half2float, a); FUNCTION(float2half2_rn, x); FUNCTION(floats2half2_rn, x, y);
  FUNCTION(float22half2_rn, xy); FUNCTION(half22float2, a2); FUNCTION(low2float, a2); FUNCTION(high2float, a2);

  FUNCTION(low2half, a2); FUNCTION(high2half, a2); FUNCTION(half2half2, a); FUNCTION(halves2half2, a, b);
  FUNCTION(low2half2, a2); FUNCTION(high2half2, a2); FUNCTION(lowhigh2highlow, a2);
  FUNCTION(lows2half2, a2, b2); FUNCTION(highs2half2, a2, b2); RENAMED(low2half2, lows2half2, a2, b2);
  FUNCTION(half_as_ushort, a); FUNCTION(ushort_as_half, static_cast<unsigned short>(i));
  FUNCTION(half_as_short, a); FUNCTION(short_as_half, static_cast<short>(i));

  // Composed calls, which the compiler must not fuse.
  EXPRESSION("hadd(hmul)", path::hadd(path::hmul(a, b), near), __hadd_rn(__hmul_rn(a, b), near));
  EXPRESSION("hsub2(hmul2)", path::hsub2(path::hmul2(a2, b2), c2), __hsub2_rn(__hmul2_rn(a2, b2), c2));
  EXPRESSION("float2half(x*y)", path::float2half(x * y), __float2half(__fmul_rn(x, y)));

  // A pair that differs, to show that a mismatch would be counted.
  EXPRESSION("control", path::hfma(a, b, c), __hadd_rn(__hmul_rn(a, b), c));
}
