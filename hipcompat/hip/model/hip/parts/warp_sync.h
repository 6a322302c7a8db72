// The cross-lane functions that take a mask, which HIP 7 declares by default.
#pragma once

__device__ void __syncwarp();
template <typename Mask> __device__ void __syncwarp(Mask);
template <typename Mask> __device__ unsigned long long __ballot_sync(Mask, int);
template <typename Mask> __device__ int __all_sync(Mask, int);
template <typename Mask> __device__ int __any_sync(Mask, int);

template <typename Mask, typename T> __device__ unsigned long long __match_any_sync(Mask, T);
template <typename Mask, typename T> __device__ unsigned long long __match_all_sync(Mask, T, int*);
template <typename Mask, typename T> __device__ T __shfl_sync(Mask, T, int, int = 64);
template <typename Mask, typename T> __device__ T __shfl_xor_sync(Mask, T, int, int = 64);
template <typename Mask, typename T> __device__ T __shfl_up_sync(Mask, T, unsigned int, int = 64);
template <typename Mask, typename T> __device__ T __shfl_down_sync(Mask, T, unsigned int, int = 64);
template <typename Mask, typename T> __device__ T __reduce_add_sync(Mask, T);
template <typename Mask, typename T> __device__ T __reduce_min_sync(Mask, T);
template <typename Mask, typename T> __device__ T __reduce_max_sync(Mask, T);
template <typename Mask, typename T> __device__ T __reduce_and_sync(Mask, T);
template <typename Mask, typename T> __device__ T __reduce_or_sync(Mask, T);
template <typename Mask, typename T> __device__ T __reduce_xor_sync(Mask, T);
