// Half precision. These types have a `data` that HIP 7 keeps.
#pragma once

#ifdef __cplusplus
#include "parts/small_float.h"

typedef _Float16 _Float16_2 __attribute__((ext_vector_type(2)));

struct __half_raw {
    union {
        _Float16 data;
        unsigned short x;
    };
};

struct __half2_raw {
    union {
        struct { __half_raw x, y; };
        _Float16_2 data;
    };
};

struct __half {
    __half() = default;
    __HOST_DEVICE__ __half(const __half_raw&);
    __HOST_DEVICE__ operator __half_raw() const;
#ifndef __HIP_NO_HALF_CONVERSIONS__
    template <typename T, __model::when_arithmetic<T> = 0> __HOST_DEVICE__ __half(T);
    template <typename T, __model::when_arithmetic<T> = 0> __HOST_DEVICE__ operator T() const;
#endif
#ifndef __HIP_NO_HALF_OPERATORS__
    __MODEL_FLOAT_ASSIGNMENTS(__half)
    __MODEL_FLOAT_OPERATORS(__half)
#endif

protected:
    union {
        _Float16 data;
        unsigned short __x;
    };
};

struct __half2 {
    union {
        struct { __half x, y; };
        _Float16_2 data;
    };

    __half2() = default;
    __HOST_DEVICE__ __half2(const __half2_raw&);
    __HOST_DEVICE__ __half2(_Float16_2);
    __HOST_DEVICE__ __half2(const __half&, const __half&);
    __HOST_DEVICE__ operator _Float16_2() const;
    __HOST_DEVICE__ operator __half2_raw() const;
#ifndef __HIP_NO_HALF_OPERATORS__
    __MODEL_FLOAT_ASSIGNMENTS(__half2)
    __MODEL_FLOAT_OPERATORS(__half2)
#endif
};

using half = __half;
using half2 = __half2;

__MODEL_FLOAT_FAMILY(__half, __half2)

__HOST_DEVICE__ float __half2float(__half);
__HOST_DEVICE__ float2 __half22float2(__half2);
__HOST_DEVICE__ short __half_as_short(__half);
__HOST_DEVICE__ unsigned short __half_as_ushort(__half);
__HOST_DEVICE__ __half __float2half(float), __low2half(__half2), __high2half(__half2), __short_as_half(short),
    __ushort_as_half(unsigned short);
__HOST_DEVICE__ __half2 make_half2(__half, __half), __halves2half2(__half, __half), __half2half2(__half),
    __float2half2_rn(float), __floats2half2_rn(float, float), __float22half2_rn(float2), __low2half2(__half2),
    __high2half2(__half2), __lows2half2(__half2, __half2), __highs2half2(__half2, __half2);

#define __MODEL_HALF_CAST(name, T, mode)                  \
    __HOST_DEVICE__ __half __##name##2half_##mode(T);     \
    __HOST_DEVICE__ T __half2##name##_##mode(__half);
#define __MODEL_HALF_CASTS(mode)                                                                  \
    __HOST_DEVICE__ __half __float2half_##mode(float);                                            \
    __MODEL_HALF_CAST(short, short, mode) __MODEL_HALF_CAST(ushort, unsigned short, mode)         \
    __MODEL_HALF_CAST(int, int, mode) __MODEL_HALF_CAST(uint, unsigned int, mode)                 \
    __MODEL_HALF_CAST(ll, long long, mode) __MODEL_HALF_CAST(ull, unsigned long long, mode)
__MODEL_HALF_CASTS(rn)
__MODEL_HALF_CASTS(rz)
__MODEL_HALF_CASTS(rd)
__MODEL_HALF_CASTS(ru)

#ifdef __HIP__
#include "parts/warp.h"
__MODEL_SHUFFLES(__half)
__MODEL_SHUFFLES(__half2)
__device__ __half unsafeAtomicAdd(__half*, __half);
__device__ __half2 unsafeAtomicAdd(__half2*, __half2);
#endif
#endif
