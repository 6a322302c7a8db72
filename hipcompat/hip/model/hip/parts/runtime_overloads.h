// The runtime's C++ overloads. They have bodies, because a template given a local type must be defined.
#pragma once

template <class T> hipError_t hipMalloc(T**, size_t) { return {}; }
template <class T> hipError_t hipMallocAsync(T**, size_t, hipStream_t) { return {}; }
template <class T> hipError_t hipMallocManaged(T**, size_t, unsigned = hipMemAttachGlobal) { return {}; }
template <class T> hipError_t hipHostMalloc(T**, size_t, unsigned = hipHostMallocDefault) { return {}; }

template <class T> hipError_t hipGetSymbolAddress(void**, const T&) { return {}; }
template <class T>
hipError_t hipMemcpyToSymbol(const T&, const void*, size_t, size_t = 0, hipMemcpyKind = {}) { return {}; }
template <class T>
hipError_t hipMemcpyToSymbolAsync(const T&, const void*, size_t, size_t, hipMemcpyKind, hipStream_t = 0) { return {}; }
template <class T>
hipError_t hipMemcpyFromSymbol(void*, const T&, size_t, size_t = 0, hipMemcpyKind = {}) { return {}; }

template <class Kernel>
hipError_t hipLaunchCooperativeKernel(Kernel, dim3, dim3, void**, unsigned, hipStream_t) { return {}; }
template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int*, Kernel, int, size_t) { return {}; }
template <class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSize(int*, int*, Kernel, size_t = 0, int = 0) { return {}; }

template <class T> hipChannelFormatDesc hipCreateChannelDesc() { return {}; }
