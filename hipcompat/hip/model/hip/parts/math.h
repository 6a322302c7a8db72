// The C math library for host and device, and HIP's additions to it. <math.h> itself would double the time of a parse.
#pragma once

#define M_E 2.7182818284590452354
#define M_LN2 0.69314718055994530942
#define M_LOG2E 1.4426950408889634074
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define HUGE_VAL (__builtin_huge_val ())
#define HUGE_VALF (__builtin_huge_valf ())
#define INFINITY (__builtin_inff ())
#define NAN (__builtin_nanf (""))

// Static, like clang's own, so that they stand beside the host library's functions whichever comes first.
#define __MODEL_MATH(name, result, parameters)                      \
    static __device__ result(double) name(parameters(double));     \
    static __device__ result(float) name(parameters(float)), name##f(parameters(float));
#define __MODEL_STD_MATH(name, result, parameters)                  \
    __MODEL_MATH(name, result, parameters)                          \
    extern "C" result(double) name(parameters(double)) noexcept;    \
    extern "C" result(float) name##f(parameters(float)) noexcept;   \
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
    template <typename A, typename B, __model::when_arithmetic<A> = 0, __model::when_arithmetic<B> = 0> \
    __device__ double name(A, B);
__MODEL_PROMOTED(pow) __MODEL_PROMOTED(atan2) __MODEL_PROMOTED(fmin) __MODEL_PROMOTED(fmax) __MODEL_PROMOTED(fmod)
#define __MODEL_INTEGRAL(name) template <typename T, __model::when_integral<T> = 0> __device__ double name(T);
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
