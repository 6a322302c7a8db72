// What the 16-bit float types have in common.
#pragma once

#include "../hip_vector_types.h"

#define __MODEL_FLOAT_ASSIGNMENTS(T)                                                                            \
    __HOST_DEVICE__ T &operator+=(const T&), &operator-=(const T&), &operator*=(const T&), &operator/=(const T&), \
        &operator++(), &operator--(), operator++(int), operator--(int), operator+() const, operator-() const;

#define __MODEL_FLOAT_OPERATORS(T)                                                                              \
    friend __HOST_DEVICE__ T operator+(const T&, const T&), operator-(const T&, const T&),                      \
        operator*(const T&, const T&), operator/(const T&, const T&);                                           \
    friend __HOST_DEVICE__ bool operator==(const T&, const T&), operator!=(const T&, const T&),                 \
        operator<(const T&, const T&), operator>(const T&, const T&), operator<=(const T&, const T&),           \
        operator>=(const T&, const T&);

// `n` is empty for one lane and 2 for a pair; `Test` is what a comparison gives.
#define __MODEL_FLOAT_FUNCTIONS(T, n, Test)                                                                     \
    __HOST_DEVICE__ T __hadd##n(T, T), __hsub##n(T, T), __hmul##n(T, T), __h##n##div(T, T), __hfma##n(T, T, T), \
        __hadd##n##_sat(T, T), __hsub##n##_sat(T, T), __hmul##n##_sat(T, T), __hfma##n##_sat(T, T, T),          \
        __hneg##n(T), __habs##n(T);                                                                             \
    __HOST_DEVICE__ Test __heq##n(T, T), __hne##n(T, T), __hlt##n(T, T), __hle##n(T, T), __hgt##n(T, T),        \
        __hge##n(T, T), __hequ##n(T, T), __hneu##n(T, T), __hltu##n(T, T), __hleu##n(T, T), __hgtu##n(T, T),    \
        __hgeu##n(T, T), __hisnan##n(T), __hisinf##n(T);                                                        \
    __device__ T h##n##sqrt(T), h##n##rsqrt(T), h##n##rcp(T), h##n##exp(T), h##n##exp2(T), h##n##exp10(T),      \
        h##n##log(T), h##n##log2(T), h##n##log10(T), h##n##sin(T), h##n##cos(T), h##n##floor(T), h##n##ceil(T), \
        h##n##trunc(T), h##n##rint(T);

#define __MODEL_FLOAT_FAMILY(T, T2)                                                                             \
    __MODEL_FLOAT_FUNCTIONS(T, , bool)                                                                          \
    __MODEL_FLOAT_FUNCTIONS(T2, 2, T2)                                                                          \
    __HOST_DEVICE__ T __hmin(T, T), __hmax(T, T);                                                               \
    __HOST_DEVICE__ T2 __lowhigh2highlow(T2);                                                                   \
    __HOST_DEVICE__ float __low2float(T2), __high2float(T2);                                                    \
    __HOST_DEVICE__ bool __hbeq2(T2, T2), __hbne2(T2, T2), __hblt2(T2, T2), __hble2(T2, T2), __hbgt2(T2, T2),   \
        __hbge2(T2, T2);
