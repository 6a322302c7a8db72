// The runtime's most used functions.
#pragma once

__MODEL_BEGIN_C

const char *hipGetErrorName(hipError_t), *hipGetErrorString(hipError_t);
hipError_t hipInit(unsigned), hipGetLastError(void), hipPeekAtLastError(void), hipDriverGetVersion(int*),
    hipRuntimeGetVersion(int*);

// Devices
hipError_t hipGetDevice(int*), hipSetDevice(int), hipGetDeviceCount(int*), hipSetDeviceFlags(unsigned),
    hipDeviceSynchronize(void), hipDeviceReset(void), hipDeviceGet(hipDevice_t*, int),
    hipGetDeviceProperties(hipDeviceProp_t*, int), hipDeviceGetAttribute(int*, hipDeviceAttribute_t, int),
    hipDeviceGetName(char*, int, hipDevice_t), hipDeviceGetPCIBusId(char*, int, int),
    hipDeviceTotalMem(size_t*, hipDevice_t), hipDeviceCanAccessPeer(int*, int, int),
    hipDeviceEnablePeerAccess(int, unsigned), hipDeviceGetStreamPriorityRange(int*, int*);

// Streams and events
hipError_t hipStreamCreate(hipStream_t*), hipStreamCreateWithFlags(hipStream_t*, unsigned),
    hipStreamCreateWithPriority(hipStream_t*, unsigned, int), hipStreamDestroy(hipStream_t),
    hipStreamQuery(hipStream_t), hipStreamSynchronize(hipStream_t), hipStreamGetFlags(hipStream_t, unsigned*),
    hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned __MODEL_DEFAULT(0)),
    hipStreamAddCallback(hipStream_t, hipStreamCallback_t, void*, unsigned),
    hipLaunchHostFunc(hipStream_t, hipHostFn_t, void*);
int hipGetStreamDeviceId(hipStream_t);
hipError_t hipEventCreate(hipEvent_t*), hipEventCreateWithFlags(hipEvent_t*, unsigned), hipEventDestroy(hipEvent_t),
    hipEventRecord(hipEvent_t, hipStream_t __MODEL_DEFAULT(0)), hipEventQuery(hipEvent_t),
    hipEventSynchronize(hipEvent_t), hipEventElapsedTime(float*, hipEvent_t, hipEvent_t);

// Allocation
hipError_t hipMalloc(void**, size_t), hipMallocAsync(void**, size_t, hipStream_t),
    hipMallocManaged(void**, size_t, unsigned __MODEL_DEFAULT(1)), hipMallocPitch(void**, size_t*, size_t, size_t),
    hipFree(void*), hipFreeAsync(void*, hipStream_t), hipHostMalloc(void**, size_t, unsigned), hipHostFree(void*),
    hipHostRegister(void*, size_t, unsigned), hipHostUnregister(void*),
    hipHostGetDevicePointer(void**, void*, unsigned), hipMemGetInfo(size_t*, size_t*),
    hipMemPrefetchAsync(const void*, size_t, int, hipStream_t __MODEL_DEFAULT(0)),
    hipPointerGetAttributes(hipPointerAttribute_t*, const void*);

// Copies and fills
hipError_t hipMemcpy(void*, const void*, size_t, hipMemcpyKind),
    hipMemcpyAsync(void*, const void*, size_t, hipMemcpyKind, hipStream_t __MODEL_DEFAULT(0)),
    hipMemcpyWithStream(void*, const void*, size_t, hipMemcpyKind, hipStream_t),
    hipMemcpyDtoH(void*, hipDeviceptr_t, size_t),
    hipMemcpyDtoD(hipDeviceptr_t, hipDeviceptr_t, size_t), hipMemcpyPeer(void*, int, const void*, int, size_t),
    hipMemcpy2D(void*, size_t, const void*, size_t, size_t, size_t, hipMemcpyKind),
    hipMemcpy2DAsync(void*, size_t, const void*, size_t, size_t, size_t, hipMemcpyKind, hipStream_t __MODEL_DEFAULT(0)),
    hipMemset(void*, int, size_t), hipMemsetAsync(void*, int, size_t, hipStream_t __MODEL_DEFAULT(0)),
    hipMemset2D(void*, size_t, int, size_t, size_t), hipMemsetD32(hipDeviceptr_t, int, size_t);

// What HIP 7 retyped
#if HIP_VERSION_MAJOR >= 7
hipError_t hipCtxGetApiVersion(hipCtx_t, unsigned*), hipMemcpyHtoD(hipDeviceptr_t, const void*, size_t),
    hipMemcpyHtoDAsync(hipDeviceptr_t, const void*, size_t, hipStream_t);
#else
hipError_t hipCtxGetApiVersion(hipCtx_t, int*), hipMemcpyHtoD(hipDeviceptr_t, void*, size_t),
    hipMemcpyHtoDAsync(hipDeviceptr_t, void*, size_t, hipStream_t);
#endif

// Kernels and modules
hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, size_t __MODEL_DEFAULT(0), hipStream_t __MODEL_DEFAULT(0)),
    hipFuncGetAttributes(hipFuncAttributes*, const void*), hipFuncSetAttribute(const void*, hipFuncAttribute, int),
    hipModuleLoad(hipModule_t*, const char*), hipModuleLoadData(hipModule_t*, const void*),
    hipModuleUnload(hipModule_t), hipModuleGetFunction(hipFunction_t*, hipModule_t, const char*),
    hipModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          hipStream_t, void**, void**);

// Graphs
hipError_t hipStreamBeginCapture(hipStream_t, hipStreamCaptureMode), hipStreamEndCapture(hipStream_t, hipGraph_t*),
    hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus*), hipGraphCreate(hipGraph_t*, unsigned),
    hipGraphInstantiate(hipGraphExec_t*, hipGraph_t, hipGraphNode_t*, char*, size_t),
    hipGraphLaunch(hipGraphExec_t, hipStream_t), hipGraphDestroy(hipGraph_t), hipGraphExecDestroy(hipGraphExec_t);

// Textures and surfaces
hipChannelFormatDesc hipCreateChannelDesc(int, int, int, int, hipChannelFormatKind);
hipError_t hipMallocArray(hipArray_t*, const hipChannelFormatDesc*, size_t, size_t __MODEL_DEFAULT(0),
                          unsigned __MODEL_DEFAULT(0)),
    hipFreeArray(hipArray_t), hipMemcpy2DToArray(hipArray_t, size_t, size_t, const void*, size_t, size_t, size_t,
                                                 hipMemcpyKind),
    hipCreateTextureObject(hipTextureObject_t*, const hipResourceDesc*, const hipTextureDesc*,
                           const struct hipResourceViewDesc*),
    hipDestroyTextureObject(hipTextureObject_t), hipCreateSurfaceObject(hipSurfaceObject_t*, const hipResourceDesc*),
    hipDestroySurfaceObject(hipSurfaceObject_t);

__MODEL_END_C
