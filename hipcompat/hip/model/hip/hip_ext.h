#pragma once

#include "hip_runtime.h"

hipError_t hipExtModuleLaunchKernel(hipFunction_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, size_t,
                                    hipStream_t, void**, void**, hipEvent_t __MODEL_DEFAULT(0),
                                    hipEvent_t __MODEL_DEFAULT(0), uint32_t __MODEL_DEFAULT(0));

#ifdef __cplusplus
template <typename... Arguments, typename Kernel = void (*)(Arguments...)>
void hipExtLaunchKernelGGL(Kernel, const dim3&, const dim3&, uint32_t, hipStream_t, hipEvent_t, hipEvent_t, uint32_t,
                           Arguments...) {}
#endif
