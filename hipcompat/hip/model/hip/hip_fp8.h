// 8-bit floats, alone and in packs of two and four.
#pragma once

#include "hip_bf16.h"
#include "hip_fp16.h"

typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned int __hip_fp8x4_storage_t;

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };

#define __MODEL_FP8(pack, format, Wide)                                   \
    struct __hip_##pack##_##format {                                      \
        __hip_##pack##_storage_t __x;                                     \
        __hip_##pack##_##format() = default;                              \
        template <typename T> __HOST_DEVICE__ __hip_##pack##_##format(T); \
        __HOST_DEVICE__ operator Wide() const;                            \
    };
#define __MODEL_FP8_PACKS(format) \
    __MODEL_FP8(fp8, format, float) __MODEL_FP8(fp8x2, format, float2) __MODEL_FP8(fp8x4, format, float4)
__MODEL_FP8_PACKS(e4m3)
__MODEL_FP8_PACKS(e5m2)
__MODEL_FP8_PACKS(e4m3_fnuz)
__MODEL_FP8_PACKS(e5m2_fnuz)

__HOST_DEVICE__ __hip_fp8_storage_t __hip_cvt_float_to_fp8(float, __hip_saturation_t, __hip_fp8_interpretation_t);
__HOST_DEVICE__ __hip_fp8x2_storage_t __hip_cvt_float2_to_fp8x2(float2, __hip_saturation_t, __hip_fp8_interpretation_t);
__HOST_DEVICE__ __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t, __hip_fp8_interpretation_t);
__HOST_DEVICE__ __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t, __hip_fp8_interpretation_t);
