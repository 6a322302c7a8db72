// bfloat16 in CUDA's style.
#pragma once

#include "parts/small_float.h"

struct __hip_bfloat16_raw { unsigned short x; };
struct alignas(4) __hip_bfloat162_raw { unsigned short x, y; };

struct __hip_bfloat16 {
    // Hidden from HIP 6.2 on. Older code reads it, and it is no vector's.
    unsigned short data;

    __hip_bfloat16() = default;
    __HOST_DEVICE__ __hip_bfloat16(const __hip_bfloat16_raw&);
    __HOST_DEVICE__ operator __hip_bfloat16_raw() const;
    template <typename T, __model::when_arithmetic<T> = 0> __HOST_DEVICE__ __hip_bfloat16(T);
    template <typename T, __model::when_arithmetic<T> = 0> __HOST_DEVICE__ operator T() const;
    __MODEL_FLOAT_ASSIGNMENTS(__hip_bfloat16)
    __MODEL_FLOAT_OPERATORS(__hip_bfloat16)
};

struct alignas(4) __hip_bfloat162 {
    __hip_bfloat16 x, y;

    __hip_bfloat162() = default;
    __HOST_DEVICE__ __hip_bfloat162(const __hip_bfloat162_raw&);
    __HOST_DEVICE__ __hip_bfloat162(const __hip_bfloat16&, const __hip_bfloat16&);
    __HOST_DEVICE__ operator __hip_bfloat162_raw() const;
    __HOST_DEVICE__ operator float2() const;
    __MODEL_FLOAT_ASSIGNMENTS(__hip_bfloat162)
    __MODEL_FLOAT_OPERATORS(__hip_bfloat162)
};

__MODEL_FLOAT_FAMILY(__hip_bfloat16, __hip_bfloat162)

__HOST_DEVICE__ float __bfloat162float(__hip_bfloat16);
__HOST_DEVICE__ float2 __bfloat1622float2(__hip_bfloat162);
__HOST_DEVICE__ short __bfloat16_as_short(__hip_bfloat16);
__HOST_DEVICE__ unsigned short __bfloat16_as_ushort(__hip_bfloat16);
__HOST_DEVICE__ __hip_bfloat16 __float2bfloat16(float), __double2bfloat16(double), __short_as_bfloat16(short),
    __ushort_as_bfloat16(unsigned short), __low2bfloat16(__hip_bfloat162), __high2bfloat16(__hip_bfloat162);
__HOST_DEVICE__ __hip_bfloat162 __float22bfloat162_rn(float2), __bfloat162bfloat162(__hip_bfloat16),
    __halves2bfloat162(__hip_bfloat16, __hip_bfloat16), __hmin2(__hip_bfloat162, __hip_bfloat162),
    __hmax2(__hip_bfloat162, __hip_bfloat162);
