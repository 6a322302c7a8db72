// The value types in kernels, beside the platform's own. BFLOAT16 is its name for that type, if it has one.

#include "hipcompat_fp8.h"

namespace hc = hipcompat;

__constant__ hc::half halves[] = {hc::half(0.5f), -hc::half(2.0), hc::limits<hc::half>::max(), hc::float2half_rd(0.1f)};
__constant__ hc::bfloat16 bfloat16s[] = {hc::bfloat16(0.5f), hc::ushort_as_bfloat16(1)};
__constant__ hc::fp8_e4m3 bytes[] = {hc::fp8_e4m3(0.5f), hc::fp8_cast_sat<hc::fp8_e4m3>(1e9f)};

template <class Theirs, class Ours>
__global__ void reduce(Theirs* out, const Ours* table) {
  __shared__ Ours own[64];
  extern __shared__ unsigned storage[];
  volatile Theirs* const shared = reinterpret_cast<Theirs*>(storage);
  volatile Ours* const also_shared = own;
  const unsigned i = threadIdx.x;
  shared[i] = hc::hadd(shared[i], shared[i + 32]);
  also_shared[i] = hc::hmax(also_shared[i], shared[i]) + also_shared[i + 1];

  // Direct initialisation and mixed operators, which a further conversion would make ambiguous.
  const Ours ours = table[i];
  const Theirs theirs(ours), braced{ours};
  out[0] = static_cast<Theirs>(ours);
  out[1] = theirs * ours + braced;
  out[2] = ours < theirs ? hc::fp8_cast<Ours>(theirs) : std::numeric_limits<Ours>::infinity();
}
template __global__ void reduce(__half*, const hc::half*);
#if defined(BFLOAT16)
template __global__ void reduce(BFLOAT16*, const hc::bfloat16*);
#endif

__global__ void tables(float* out) {
  const unsigned i = threadIdx.x;
  out[i] = float(halves[i]) + float(bfloat16s[i]) + float(bytes[i]) + HIPCOMPAT_FP8_NATIVE_FNUZ;
}

#if defined(__HIP__)
__global__ void built_in(_Float16* x) { x[0] = static_cast<_Float16>(hc::hfma(x[1], x[2], x[3])); }
#endif
#if defined(_HIP_BFLOAT16_H_)
__global__ void older(hip_bfloat16* x) { x[0] = hc::hfma(x[1], x[2], x[3]); }
#endif
