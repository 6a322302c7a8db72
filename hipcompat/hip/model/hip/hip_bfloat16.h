// HIP's own, older bfloat16. HIP 7 keeps its `data`.
#pragma once

#include "parts/small_float.h"

typedef struct hip_bfloat16 {
    uint16_t data;

#ifdef __cplusplus
    enum truncate_t { truncate };

    hip_bfloat16() = default;
    __HOST_DEVICE__ explicit hip_bfloat16(float);
    __HOST_DEVICE__ explicit hip_bfloat16(float, truncate_t);
    __HOST_DEVICE__ operator float() const;
    __HOST_DEVICE__ hip_bfloat16& operator=(const float&);
    static __HOST_DEVICE__ hip_bfloat16 round_to_bfloat16(float), round_to_bfloat16(float, truncate_t);
    __MODEL_FLOAT_ASSIGNMENTS(hip_bfloat16)
    __MODEL_FLOAT_OPERATORS(hip_bfloat16)
#endif
} hip_bfloat16;
