// float4 and its kin.
#pragma once

#include "hip_common.h"

#ifdef __cplusplus
#include "parts/vector_class.h"
#define __MODEL_VECTOR(name, T, rank, ...) using name##rank = HIP_vector_type<T, rank>;
#else
#define __MODEL_VECTOR(name, T, rank, ...) typedef struct { T __VA_ARGS__; } name##rank;
#endif

#define __MODEL_VECTORS(name, T)                        \
    __MODEL_VECTOR(name, T, 1, x)                       \
    __MODEL_VECTOR(name, T, 2, x, y)                    \
    __MODEL_VECTOR(name, T, 3, x, y, z)                 \
    __MODEL_VECTOR(name, T, 4, x, y, z, w)              \
    __HOST_DEVICE__ name##1 make_##name##1(T);          \
    __HOST_DEVICE__ name##2 make_##name##2(T, T);       \
    __HOST_DEVICE__ name##3 make_##name##3(T, T, T);    \
    __HOST_DEVICE__ name##4 make_##name##4(T, T, T, T);

__MODEL_VECTORS(char, char)
__MODEL_VECTORS(uchar, unsigned char)
__MODEL_VECTORS(short, short)
__MODEL_VECTORS(ushort, unsigned short)
__MODEL_VECTORS(int, int)
__MODEL_VECTORS(uint, unsigned int)
__MODEL_VECTORS(long, long)
__MODEL_VECTORS(ulong, unsigned long)
__MODEL_VECTORS(longlong, long long)
__MODEL_VECTORS(ulonglong, unsigned long long)
__MODEL_VECTORS(float, float)
__MODEL_VECTORS(double, double)
