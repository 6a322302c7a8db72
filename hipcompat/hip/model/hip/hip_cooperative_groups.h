#pragma once

#include "hip_runtime.h"

namespace cooperative_groups {

struct thread_group {
    __device__ uint32_t size() const, thread_rank() const;
    __device__ bool is_valid() const;
    __device__ void sync() const;
};

struct grid_group : thread_group {};

struct thread_block : thread_group {
    static __device__ dim3 group_index(), thread_index(), group_dim();
};

struct coalesced_group : thread_group {
    __device__ unsigned int meta_group_rank() const, meta_group_size() const;
    __device__ unsigned long long ballot(int) const;
    __device__ int any(int) const, all(int) const;
    template <class T> __device__ T shfl(T, int) const;
    template <class T> __device__ T shfl_up(T, unsigned int) const;
    template <class T> __device__ T shfl_down(T, unsigned int) const;
};

template <unsigned int Size, class Parent = void> struct thread_block_tile : coalesced_group {
    static constexpr unsigned int size() { return Size; }
    template <class T> __device__ T shfl_xor(T, unsigned int) const;
};

__device__ grid_group this_grid();
__device__ thread_block this_thread_block();
__device__ coalesced_group coalesced_threads();
__device__ thread_group tiled_partition(const thread_group&, unsigned int);
template <unsigned int Size> __device__ thread_block_tile<Size> tiled_partition(const thread_group&);
__device__ void sync(const thread_group&);

}
