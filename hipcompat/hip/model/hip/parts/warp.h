// The wavefront's size, and the cross-lane functions that take no mask. A width defaults to a plain 64 so that the only
// mentions of warpSize are the user's.
#pragma once

#if HIP_VERSION_MAJOR >= 7
struct __model_warp_size {
    __device__ operator int() const;
};
extern const __device__ __model_warp_size warpSize __MODEL_MARK("warpSize");
// The compiler's macros are gone too. Read as a run-time value, they show where a constant is needed.
#undef __AMDGCN_WAVEFRONT_SIZE
#undef __AMDGCN_WAVEFRONT_SIZE__
#define __AMDGCN_WAVEFRONT_SIZE (+__model_wave)
#define __AMDGCN_WAVEFRONT_SIZE__ (+__model_wave)
extern const __device__ __model_warp_size __model_wave;
#elif defined(__AMDGCN_WAVEFRONT_SIZE__)
static constexpr int warpSize __MODEL_MARK("warpSize") = __AMDGCN_WAVEFRONT_SIZE__;
#else
static constexpr int warpSize __MODEL_MARK("warpSize") = 64;
#endif
static constexpr int __model_constant_wave = 64;

__device__ int __all(int), __any(int);
__device__ unsigned int __lane_id();
__device__ unsigned long long __ballot(int), __ballot64(int), __activemask(), __lanemask_eq(), __lanemask_lt(),
    __lanemask_gt();

#define __MODEL_SHUFFLES(T)                                                                     \
    __device__ T __shfl(T, int, int = 64), __shfl_xor(T, int, int = 64),                        \
        __shfl_up(T, unsigned int, int = 64), __shfl_down(T, unsigned int, int = 64);
__MODEL_SHUFFLES(int)
__MODEL_SHUFFLES(unsigned int)
__MODEL_SHUFFLES(long)
__MODEL_SHUFFLES(unsigned long)
__MODEL_SHUFFLES(long long)
__MODEL_SHUFFLES(unsigned long long)
__MODEL_SHUFFLES(float)
__MODEL_SHUFFLES(double)
