// Fast and rounded arithmetic, bit operations and casts.
#pragma once

static __device__ float __sinf(float), __cosf(float), __tanf(float), __expf(float), __exp10f(float), __logf(float),
    __log2f(float), __log10f(float), __powf(float, float), __fdividef(float, float), __saturatef(float),
    __frsqrt_rn(float);
static __device__ void __sincosf(float, float*, float*);

#define __MODEL_ROUNDED(mode)                                                                                       \
    __device__ float __fadd_##mode(float, float), __fsub_##mode(float, float), __fmul_##mode(float, float),         \
        __fdiv_##mode(float, float), __fmaf_##mode(float, float, float), __frcp_##mode(float),                      \
        __fsqrt_##mode(float), __double2float_##mode(double), __int2float_##mode(int),                              \
        __uint2float_##mode(unsigned int), __ll2float_##mode(long long), __ull2float_##mode(unsigned long long);    \
    __device__ double __dadd_##mode(double, double), __dsub_##mode(double, double), __dmul_##mode(double, double),  \
        __ddiv_##mode(double, double), __fma_##mode(double, double, double), __drcp_##mode(double),                 \
        __dsqrt_##mode(double), __ll2double_##mode(long long), __ull2double_##mode(unsigned long long);             \
    __device__ int __float2int_##mode(float), __double2int_##mode(double);                                          \
    __device__ unsigned int __float2uint_##mode(float), __double2uint_##mode(double);                               \
    __device__ long long __float2ll_##mode(float), __double2ll_##mode(double);                                      \
    __device__ unsigned long long __float2ull_##mode(float), __double2ull_##mode(double);
__MODEL_ROUNDED(rn)
__MODEL_ROUNDED(rz)
__MODEL_ROUNDED(rd)
__MODEL_ROUNDED(ru)

__device__ float __int_as_float(int), __uint_as_float(unsigned int);
__device__ double __longlong_as_double(long long), __hiloint2double(int, int), __int2double_rn(int),
    __uint2double_rn(unsigned int);
__device__ int __float_as_int(float), __double2hiint(double), __double2loint(double);
__device__ unsigned int __float_as_uint(float);
__device__ long long __double_as_longlong(double);

__device__ int __clz(int), __clzll(long long), __mul24(int, int), __mulhi(int, int), __hadd(int, int),
    __rhadd(int, int);
__device__ unsigned int __popc(unsigned int), __popcll(unsigned long long), __ffs(int), __ffs(unsigned int),
    __ffsll(long long), __ffsll(unsigned long long), __brev(unsigned int), __umul24(unsigned int, unsigned int),
    __umulhi(unsigned int, unsigned int), __uhadd(unsigned int, unsigned int), __urhadd(unsigned int, unsigned int),
    __sad(int, int, unsigned int), __usad(unsigned int, unsigned int, unsigned int),
    __byte_perm(unsigned int, unsigned int, unsigned int), __funnelshift_l(unsigned int, unsigned int, unsigned int),
    __funnelshift_r(unsigned int, unsigned int, unsigned int),
    __bitextract_u32(unsigned int, unsigned int, unsigned int);
__device__ long long __mul64hi(long long, long long);
__device__ unsigned long long __umul64hi(unsigned long long, unsigned long long), __brevll(unsigned long long);

template <typename T> __device__ T __ldg(const T* address) { return *address; }

// The device library's functions that projects call directly.
extern "C" {
__device__ float __ocml_exp_f32(float), __ocml_log_f32(float), __ocml_native_recip_f32(float);
__device__ unsigned int __ockl_mul24_u32(unsigned int, unsigned int);
}
