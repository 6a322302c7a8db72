// The light part of what hip_runtime.h brings in, where the host has it. The analysis adds the rest where it is used.
#pragma once

#if __has_include(<stdlib.h>)
// Makes libstdc++ pass this on to the C library, instead of wrapping it in <cstdlib>.
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <stdlib.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <limits.h>
#if HIP_VERSION_MAJOR < 7 || defined(__HIP__)
#include <stdio.h>
#endif
#if HIP_VERSION_MAJOR < 7
#include <assert.h>
#include <string.h>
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
__device__ void operator delete(void*, void*) noexcept, operator delete[](void*, void*) noexcept;
#endif
