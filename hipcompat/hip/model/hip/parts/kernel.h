// Launching a kernel, and a thread's place in it.
#pragma once

// What clang turns <<<...>>> into; which of the two depends on its flags.
extern "C" hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = 0);
extern "C" hipError_t hipConfigureCall(dim3, dim3, size_t = 0, hipStream_t = 0);

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// In two steps, so that a kernel name that is a macro arrives whole, commas and all.
#define hipLaunchKernelGGL(kernel, ...) __MODEL_LAUNCH((kernel), __VA_ARGS__)
#define __MODEL_LAUNCH(kernel, grid, block, shared, stream, ...)          \
    do {                                                                  \
        kernel<<<(grid), (block), (shared), (stream)>>>(__VA_ARGS__);     \
    } while (0)

struct __model_coordinates {
    unsigned int x, y, z;
    __device__ operator dim3() const;
};
extern const __device__ __model_coordinates threadIdx, blockIdx, blockDim, gridDim;

#define hipThreadIdx_x (+threadIdx.x)
#define hipThreadIdx_y (+threadIdx.y)
#define hipThreadIdx_z (+threadIdx.z)
#define hipBlockIdx_x (+blockIdx.x)
#define hipBlockIdx_y (+blockIdx.y)
#define hipBlockIdx_z (+blockIdx.z)
#define hipBlockDim_x (+blockDim.x)
#define hipBlockDim_y (+blockDim.y)
#define hipBlockDim_z (+blockDim.z)
#define hipGridDim_x (+gridDim.x)
#define hipGridDim_y (+gridDim.y)
#define hipGridDim_z (+gridDim.z)

__device__ void __syncthreads(), __threadfence(), __threadfence_block(), __threadfence_system();
__device__ int __syncthreads_count(int), __syncthreads_and(int), __syncthreads_or(int);
__device__ long long clock64(), wall_clock64(), __clock64(), __clock();
__device__ unsigned int __smid();
