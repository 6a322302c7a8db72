#pragma once

#define __MODEL_ATOMIC(T, name) __device__ T name(T*, T), name##_system(T*, T);
#define __MODEL_NUMBER_ATOMICS(T)                                                                           \
    __MODEL_ATOMIC(T, atomicAdd) __MODEL_ATOMIC(T, atomicSub) __MODEL_ATOMIC(T, atomicExch)                 \
    __MODEL_ATOMIC(T, atomicMin) __MODEL_ATOMIC(T, atomicMax)                                               \
    __device__ T atomicCAS(T*, T, T), atomicCAS_system(T*, T, T);
#define __MODEL_INTEGER_ATOMICS(T) \
    __MODEL_NUMBER_ATOMICS(T) __MODEL_ATOMIC(T, atomicAnd) __MODEL_ATOMIC(T, atomicOr) __MODEL_ATOMIC(T, atomicXor)
#define __MODEL_REAL_ATOMICS(T) \
    __MODEL_NUMBER_ATOMICS(T) __device__ T unsafeAtomicAdd(T*, T), safeAtomicAdd(T*, T);

__MODEL_INTEGER_ATOMICS(int)
__MODEL_INTEGER_ATOMICS(unsigned int)
__MODEL_INTEGER_ATOMICS(unsigned long)
__MODEL_INTEGER_ATOMICS(unsigned long long)
__MODEL_REAL_ATOMICS(float)
__MODEL_REAL_ATOMICS(double)

__device__ long long atomicMin(long long*, long long), atomicMax(long long*, long long);
__device__ unsigned int atomicInc(unsigned int*, unsigned int), atomicDec(unsigned int*, unsigned int);
__device__ void atomicAddNoRet(float*, float);
