// Adds 1 to neighbouring counters from many blocks at once. No update is lost if each old value comes back just once.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <vector>

#include "expect.h"
#include "hipcompat_bf16.h"

namespace hc = hipcompat;

constexpr int counters = 64, additions = 256;  // A bfloat16 counts exactly up to 256.

// A pair's high lane counts down.
template <class One> __device__ One step(One) { return One(1); }
__device__ hc::half2 step(hc::half2) { return hc::floats2half2_rn(1, -1); }
__device__ hc::bfloat162 step(hc::bfloat162) { return hc::floats2bfloat162_rn(1, -1); }
template <class One> __device__ float count(One a) { return static_cast<float>(a); }
__device__ float count(hc::half2 a) { return (hc::low2float(a) - hc::high2float(a)) / 2; }
__device__ float count(hc::bfloat162 a) { return (hc::low2float(a) - hc::high2float(a)) / 2; }

template <class Stored, class Ours>
__global__ void in_global_memory(Stored* totals, float* seen) {
  const int counter = threadIdx.x % counters;
  seen[counter * additions + blockIdx.x * 2 + threadIdx.x / counters] = count(hc::atomic_add(totals + counter, step(Ours())));
}

template <class Stored, class Ours>
__global__ void in_shared_memory(float* seen) {
  __shared__ unsigned storage[4];
  if (threadIdx.x < 4) storage[threadIdx.x] = 0;
  __syncthreads();
  const int counter = threadIdx.x % 4;
  const Ours old = hc::atomic_add(reinterpret_cast<Stored*>(storage) + counter, step(Ours()));
  seen[(blockIdx.x * 4 + counter) * additions + threadIdx.x / 4] = count(old);
}

void expect_each_count_once(const float* on_device) {
  std::vector<float> seen(counters * additions);
  EXPECT(cudaMemcpy(seen.data(), on_device, seen.size() * sizeof(float), cudaMemcpyDeviceToHost) == cudaSuccess);
  for (int counter = 0; counter < counters; ++counter) {
    float* const own = &seen[counter * additions];
    std::sort(own, own + additions);
    for (int n = 0; n < additions; ++n) EXPECT(own[n] == n);
  }
}

template <class Stored, class Ours>
void contend() {
  Stored* totals;
  float* seen;
  EXPECT(cudaMalloc(&totals, counters * sizeof(Stored)) == cudaSuccess);
  EXPECT(cudaMalloc(&seen, counters * additions * sizeof(float)) == cudaSuccess);
  for (int round = 0; round < 100; ++round) {
    cudaMemset(totals, 0, counters * sizeof(Stored));
    in_global_memory<Stored, Ours><<<additions / 2, 2 * counters>>>(totals, seen);
    expect_each_count_once(seen);
    cudaMemset(seen, 0, counters * additions * sizeof(float));
    in_shared_memory<Stored, Ours><<<counters / 4, 4 * additions>>>(seen);
    expect_each_count_once(seen);
  }
}

int main() {
  contend<__half, hc::half>();
  contend<__half2, hc::half2>();
  contend<__nv_bfloat16, hc::bfloat16>();
  contend<hc::bfloat162, hc::bfloat162>();
  std::puts("ok");
}
