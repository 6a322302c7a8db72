// What the instruction counts are compared with, where HIP 6.2 has no function or leaves it to a library that the tests
// do not link: the builtin that Clang has for the job.

#include <hip/hip_runtime.h>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

typedef _Float16 two_halves __attribute__((ext_vector_type(2)));

// Values come and go as integers, so that both sides have the same calling convention.
template <class To, class From>
__device__ To same_bits(const From& from) {
  To to;
  __builtin_memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}

extern "C" {
#define LIBRARY __device__ __attribute__((always_inline))
LIBRARY _Float16 __ocml_fma_f16(_Float16 a, _Float16 b, _Float16 c) { return __builtin_fmaf16(a, b, c); }
LIBRARY two_halves __ocml_fma_2f16(two_halves a, two_halves b, two_halves c) { return __builtin_elementwise_fma(a, b, c); }
LIBRARY float __ocml_fma_f32(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
LIBRARY two_halves __ocml_fabs_2f16(two_halves a) { return __builtin_elementwise_abs(a); }
LIBRARY int __ocml_isnan_f16(_Float16 a) { return __builtin_isnan(a); }
LIBRARY __2i16 __ocml_isnan_2f16(two_halves a) { return a != a; }
LIBRARY uint __ockl_clz_u32(uint x) { return x ? __builtin_clz(x) : 32; }
LIBRARY int __ocml_isinf_f16(_Float16 a) { return __builtin_isinf(a); }
LIBRARY _Float16 __ocml_cvtrtz_f16_f32(float x) { return __builtin_amdgcn_cvt_pkrtz(x, 0)[0]; }
LIBRARY _Float16 __ocml_cvtrtn_f16_f32(float x) { return static_cast<_Float16>(x); }
LIBRARY _Float16 __ocml_cvtrtp_f16_f32(float x) { return static_cast<_Float16>(x); }
#define UNARY(name)                                                               \
  LIBRARY _Float16 __ocml_##name##_f16(_Float16 a) { return __builtin_##name##f16(a); } \
  LIBRARY float __ocml_##name##_f32(float a) { return __builtin_##name##f(a); }
UNARY(fabs) UNARY(sqrt) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint)
#define BINARY(name)                                                                             \
  LIBRARY _Float16 __ocml_##name##_f16(_Float16 a, _Float16 b) { return __builtin_##name##f16(a, b); } \
  LIBRARY float __ocml_##name##_f32(float a, float b) { return __builtin_##name##f(a, b); }
BINARY(fmin) BINARY(fmax)
}

__device__ inline __hip_bfloat162 truths(bool low, bool high) {
  const unsigned short one = 0x3f80, zero = 0;
  return __hip_bfloat162_raw{low ? one : zero, high ? one : zero};
}

// At any alignment.
template <class T>
__device__ T load(const void* source) {
  T value;
  __builtin_memcpy(&value, source, sizeof value);
  return value;
}
template <class T>
__device__ void store(void* target, T value) {
  __builtin_memcpy(target, &value, sizeof value);
}

// A compare-and-swap loop, as Clang writes it.
template <class T>
__device__ T fetch_add(T* address, T value) {
  return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class Pair, class Add>
__device__ unsigned fetch_add_pair(void* address, Pair value, Add add) {
  unsigned* const word = static_cast<unsigned*>(address);
  unsigned old = *word;
  while (!__hip_atomic_compare_exchange_strong(word, &old, same_bits<unsigned>(add(same_bits<Pair>(old), value)),
                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)) {
  }
  return old;
}
