// The cross-lane functions that take a mask, which HIP 7 declares by default. They have bodies, which a shim can clash with.
#pragma once

#if HIP_VERSION_MAJOR >= 7
#define __MODEL_MASK_TYPE typename Mask
#define __MODEL_SYNC_HEAD __device__ inline
#define __MODEL_SYNC_BODY __MODEL_MARK_IF(sizeof(Mask) != 8, "narrow-mask") { __builtin_unreachable(); }
__device__ inline void __syncwarp() {}
#else
// Older code may use them, or bring its own. So here they exist, and lose against any function of the project's.
struct __model_mask {
    template <class T> __device__ __model_mask(T);
};
#define __MODEL_MASK_TYPE typename = void
#define __MODEL_SYNC_HEAD __device__
#define __MODEL_SYNC_BODY ;
#define Mask __model_mask
template <class = void> __device__ void __syncwarp();
#endif

template <__MODEL_MASK_TYPE> __MODEL_SYNC_HEAD void __syncwarp(Mask) __MODEL_SYNC_BODY
template <__MODEL_MASK_TYPE> __MODEL_SYNC_HEAD unsigned long long __ballot_sync(Mask, int) __MODEL_SYNC_BODY
template <__MODEL_MASK_TYPE> __MODEL_SYNC_HEAD int __all_sync(Mask, int) __MODEL_SYNC_BODY
template <__MODEL_MASK_TYPE> __MODEL_SYNC_HEAD int __any_sync(Mask, int) __MODEL_SYNC_BODY

#define __MODEL_SYNC(Result, name, ...) \
    template <__MODEL_MASK_TYPE, typename T> __MODEL_SYNC_HEAD Result name(Mask, __VA_ARGS__) __MODEL_SYNC_BODY
__MODEL_SYNC(unsigned long long, __match_any_sync, T)
__MODEL_SYNC(unsigned long long, __match_all_sync, T, int*)
__MODEL_SYNC(T, __shfl_sync, T, int, int = 64)
__MODEL_SYNC(T, __shfl_xor_sync, T, int, int = 64)
__MODEL_SYNC(T, __shfl_up_sync, T, unsigned int, int = 64)
__MODEL_SYNC(T, __shfl_down_sync, T, unsigned int, int = 64)
__MODEL_SYNC(T, __reduce_add_sync, T)
__MODEL_SYNC(T, __reduce_min_sync, T)
__MODEL_SYNC(T, __reduce_max_sync, T)
__MODEL_SYNC(T, __reduce_and_sync, T)
__MODEL_SYNC(T, __reduce_or_sync, T)
__MODEL_SYNC(T, __reduce_xor_sync, T)
#undef Mask
