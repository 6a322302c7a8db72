// The types that OpenCL C has without any include.
#pragma once

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t;

#define __OPENCL_VECTOR(T, n) typedef T T##n __attribute__((ext_vector_type(n)));
#define __OPENCL_VECTORS(T) __OPENCL_VECTOR(T, 2) __OPENCL_VECTOR(T, 3) __OPENCL_VECTOR(T, 4)
#ifdef __OPENCL_C_VERSION__
__OPENCL_VECTORS(char) __OPENCL_VECTORS(uchar) __OPENCL_VECTORS(short) __OPENCL_VECTORS(ushort)
__OPENCL_VECTORS(int) __OPENCL_VECTORS(uint) __OPENCL_VECTORS(long) __OPENCL_VECTORS(ulong)
__OPENCL_VECTORS(float) __OPENCL_VECTORS(double)
#endif
