#pragma once

#include "hip_vector_types.h"

typedef float2 hipFloatComplex;
typedef double2 hipDoubleComplex;
typedef hipFloatComplex hipComplex;

#define __MODEL_COMPLEX(C, T, f)                                                                            \
    __HOST_DEVICE__ T hipCreal##f(C), hipCimag##f(C), hipCabs##f(C), hipCsqabs##f(C);                       \
    __HOST_DEVICE__ C make_##C(T, T), hipConj##f(C), hipCadd##f(C, C), hipCsub##f(C, C), hipCmul##f(C, C),  \
        hipCdiv##f(C, C), hipCfma##f(C, C, C);
__MODEL_COMPLEX(hipFloatComplex, float, f)
__MODEL_COMPLEX(hipDoubleComplex, double, )

__HOST_DEVICE__ hipFloatComplex make_hipComplex(float, float), hipComplexDoubleToFloat(hipDoubleComplex);
__HOST_DEVICE__ hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex);
