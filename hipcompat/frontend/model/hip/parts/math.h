// Device overloads of the C math library, and HIP's additions to it.
#pragma once

// Static, like clang's own, so that they stand beside the host library's functions whichever comes first.
#define __MODEL_MATH(name, result, ...)                             \
    static __device__ result(double) name(__VA_ARGS__(double));     \
    static __device__ result(float) name(__VA_ARGS__(float)), name##f(__VA_ARGS__(float));
#define __MODEL_STD_MATH(name, ...) \
    __MODEL_MATH(name, __VA_ARGS__) \
    namespace std { using ::name, ::name##f; }

#define __MODEL_T(T) T
#define __MODEL_T_T(T) T, T
#define __MODEL_T_T_T(T) T, T, T
#define __MODEL_T_INT(T) T, int
#define __MODEL_T_INT_OUT(T) T, int*
#define __MODEL_T_OUT(T) T, T*
#define __MODEL_T_OUT_OUT(T) T, T*, T*
#define __MODEL_VOID(T) void
#define __MODEL_INT(T) int
#define __MODEL_LONG(T) long
#define __MODEL_LONG_LONG(T) long long

#define __MODEL_UNARY(name) __MODEL_STD_MATH(name, __MODEL_T, __MODEL_T)
__MODEL_UNARY(sin) __MODEL_UNARY(cos) __MODEL_UNARY(tan) __MODEL_UNARY(asin) __MODEL_UNARY(acos) __MODEL_UNARY(atan)
__MODEL_UNARY(sinh) __MODEL_UNARY(cosh) __MODEL_UNARY(tanh) __MODEL_UNARY(asinh) __MODEL_UNARY(acosh)
__MODEL_UNARY(atanh) __MODEL_UNARY(exp) __MODEL_UNARY(exp2) __MODEL_UNARY(expm1) __MODEL_UNARY(log)
__MODEL_UNARY(log2) __MODEL_UNARY(log10) __MODEL_UNARY(log1p) __MODEL_UNARY(logb) __MODEL_UNARY(sqrt)
__MODEL_UNARY(cbrt) __MODEL_UNARY(erf) __MODEL_UNARY(erfc) __MODEL_UNARY(lgamma) __MODEL_UNARY(tgamma)
__MODEL_UNARY(fabs) __MODEL_UNARY(floor) __MODEL_UNARY(ceil) __MODEL_UNARY(trunc) __MODEL_UNARY(round)
__MODEL_UNARY(rint) __MODEL_UNARY(nearbyint)

#define __MODEL_BINARY(name) __MODEL_STD_MATH(name, __MODEL_T, __MODEL_T_T)
__MODEL_BINARY(pow) __MODEL_BINARY(atan2) __MODEL_BINARY(hypot) __MODEL_BINARY(fmin) __MODEL_BINARY(fmax)
__MODEL_BINARY(fmod) __MODEL_BINARY(fdim) __MODEL_BINARY(remainder) __MODEL_BINARY(copysign) __MODEL_BINARY(nextafter)

__MODEL_STD_MATH(fma, __MODEL_T, __MODEL_T_T_T)
__MODEL_STD_MATH(ldexp, __MODEL_T, __MODEL_T_INT)
__MODEL_STD_MATH(scalbn, __MODEL_T, __MODEL_T_INT)
__MODEL_STD_MATH(frexp, __MODEL_T, __MODEL_T_INT_OUT)
__MODEL_STD_MATH(modf, __MODEL_T, __MODEL_T_OUT)
__MODEL_STD_MATH(ilogb, __MODEL_INT, __MODEL_T)
__MODEL_STD_MATH(lrint, __MODEL_LONG, __MODEL_T)
__MODEL_STD_MATH(lround, __MODEL_LONG, __MODEL_T)
__MODEL_STD_MATH(llrint, __MODEL_LONG_LONG, __MODEL_T)
__MODEL_STD_MATH(llround, __MODEL_LONG_LONG, __MODEL_T)

#define __MODEL_EXTRA(name) __MODEL_MATH(name, __MODEL_T, __MODEL_T)
__MODEL_EXTRA(rsqrt) __MODEL_EXTRA(rcbrt) __MODEL_EXTRA(exp10) __MODEL_EXTRA(sinpi) __MODEL_EXTRA(cospi)
__MODEL_EXTRA(erfinv) __MODEL_EXTRA(erfcinv) __MODEL_EXTRA(erfcx) __MODEL_EXTRA(normcdf) __MODEL_EXTRA(normcdfinv)
__MODEL_EXTRA(j0) __MODEL_EXTRA(j1) __MODEL_EXTRA(y0) __MODEL_EXTRA(y1)
__MODEL_MATH(rhypot, __MODEL_T, __MODEL_T_T)
__MODEL_MATH(norm3d, __MODEL_T, __MODEL_T_T_T)
__MODEL_MATH(rnorm3d, __MODEL_T, __MODEL_T_T_T)
__MODEL_MATH(sincos, __MODEL_VOID, __MODEL_T_OUT_OUT)
__MODEL_MATH(sincospi, __MODEL_VOID, __MODEL_T_OUT_OUT)

// Mixed and integer arguments, which would otherwise be ambiguous between float and double.
#define __MODEL_PROMOTED(name)                                                                        \
    template <typename A, typename B, __model::when<__is_arithmetic(A) && __is_arithmetic(B)> = 0>    \
    __device__ double name(A, B);
__MODEL_PROMOTED(pow) __MODEL_PROMOTED(atan2) __MODEL_PROMOTED(fmin) __MODEL_PROMOTED(fmax) __MODEL_PROMOTED(fmod)
#define __MODEL_INTEGRAL(name) template <typename T, __model::when<__is_integral(T)> = 0> __device__ double name(T);
__MODEL_INTEGRAL(sqrt) __MODEL_INTEGRAL(exp) __MODEL_INTEGRAL(log) __MODEL_INTEGRAL(log2) __MODEL_INTEGRAL(fabs)
__MODEL_INTEGRAL(floor) __MODEL_INTEGRAL(ceil) __MODEL_INTEGRAL(round) __MODEL_INTEGRAL(sin) __MODEL_INTEGRAL(cos)

#define __MODEL_CLASSIFY(name)                          \
    static __device__ bool name(float), name(double);   \
    namespace std { using ::name; }
__MODEL_CLASSIFY(isnan) __MODEL_CLASSIFY(isinf) __MODEL_CLASSIFY(isfinite) __MODEL_CLASSIFY(signbit)

static __device__ int abs(int);
static __device__ long abs(long), labs(long);
static __device__ long long abs(long long), llabs(long long);
static __device__ float abs(float), nanf(const char*), fdividef(float, float);
static __device__ double abs(double), nan(const char*);
namespace std { using ::abs; }

#define __MODEL_EXTREME(name)                     \
    template <typename T> __device__ T name(T, T);  \
    __device__ int name(int, int);                \
    __device__ float name(float, float);          \
    __device__ double name(double, double);       \
    __host__ int name(int, int);
__MODEL_EXTREME(min)
__MODEL_EXTREME(max)
