// The light part of what hip_runtime.h brings in, where the host has it. <cmath>, <algorithm> and <thread> are left
// out: each takes longer to parse than the whole model.
#pragma once

#if __has_include(<stdlib.h>)
// Makes libstdc++ pass these on to the C library, instead of wrapping them in <cmath> and <cstdlib>.
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <math.h>
#include <stdlib.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
// C's classification macros, which <cmath> would have turned into functions.
#undef isfinite
#undef isinf
#undef isnan
#undef isnormal
#undef signbit
#endif
#endif

#if defined(__cplusplus) && __has_include(<type_traits>)
#include <cstddef>
#include <cstdint>
#include <type_traits>
#endif

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#ifdef __HIP__
extern "C" {
__device__ int printf(const char*, ...);
__device__ void *malloc(size_t), *memcpy(void*, const void*, size_t), *memset(void*, int, size_t);
__device__ void free(void*), abort(), __assert_fail(const char*, const char*, unsigned int, const char*);
}
__device__ void *operator new(size_t, void*), *operator new[](size_t, void*);
#endif
