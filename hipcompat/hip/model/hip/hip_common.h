// The platform macro and the qualifiers.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "hip_version.h"

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif
#if HIP_VERSION_MAJOR < 6
#define __HIP_PLATFORM_HCC__
#endif

// While probing, clang reports each use of what is marked with these: see probes.h.
#ifndef __MODEL_MARK
#define __MODEL_MARK(word)
#define __MODEL_MARK_IF(condition, word)
#endif

#ifdef __HIP__
#define __HIP_CLANG_ONLY__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __forceinline__ inline __attribute__((always_inline))
#else
#define __HIP_CLANG_ONLY__ 0
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __noinline__
#define __forceinline__ inline
#endif

#define __HOST_DEVICE__ __host__ __device__
#define __align__(bytes) __attribute__((aligned(bytes)))
#ifdef __HIP__
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#else
#define __launch_bounds__(...)
#endif

#ifdef __cplusplus
#define __MODEL_DEFAULT(value) = value
#define __MODEL_BEGIN_C extern "C" {
#define __MODEL_END_C }

// In place of <type_traits>, which the host may lack. `__is_arithmetic` will not do: libstdc++ has a struct of that
// name, and may be read first.
namespace __model {
template <bool> struct require {};
template <> struct require<true> { using type = int; };
template <bool Condition> using when = typename require<Condition>::type;
template <class T> using when_arithmetic = when<__is_integral(T) || __is_floating_point(T)>;
template <class T> using when_integral = when<__is_integral(T)>;
template <class From, class To> using when_convertible = when<__is_convertible(From, To)>;
}
#else
#define __MODEL_DEFAULT(value)
#define __MODEL_BEGIN_C
#define __MODEL_END_C
#endif
