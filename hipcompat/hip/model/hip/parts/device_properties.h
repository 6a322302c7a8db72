// What the runtime tells about a device. Names and types are HIP's; order and enumerator values are not.
#pragma once

typedef struct {
    unsigned hasGlobalInt32Atomics : 1, hasGlobalInt64Atomics : 1, hasSharedInt32Atomics : 1, hasSharedInt64Atomics : 1,
        hasFloatAtomicAdd : 1, hasDoubles : 1, hasWarpVote : 1, hasWarpBallot : 1, hasWarpShuffle : 1;
} hipDeviceArch_t;

typedef struct hipUUID_t { char bytes[16]; } hipUUID;

typedef struct hipDeviceProp_t {
    char name[256], gcnArchName[256];
#if HIP_VERSION_MAJOR < 7
    int gcnArch __MODEL_MARK("gcnArch");
#endif
    hipUUID uuid;
    hipDeviceArch_t arch;
    int major, minor, asicRevision, pciBusID, pciDeviceID, pciDomainID;
    int warpSize, multiProcessorCount, maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int maxThreadsDim[3], maxGridSize[3], regsPerBlock, regsPerMultiprocessor;
    int clockRate, clockInstructionRate, memoryClockRate, memoryBusWidth, l2CacheSize;
    int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture3D[3];
    int computeMode, integrated, isLargeBar, isMultiGpuBoard, ECCEnabled, tccDriver, kernelExecTimeoutEnabled;
    int canMapHostMemory, managedMemory, concurrentManagedAccess, pageableMemoryAccess, unifiedAddressing;
    int concurrentKernels, asyncEngineCount, deviceOverlap, cooperativeLaunch, cooperativeMultiDeviceLaunch;
    size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment, texturePitchAlignment;
    size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor, maxSharedMemoryPerMultiProcessor;
} hipDeviceProp_t;

typedef enum hipDeviceAttribute_t {
    hipDeviceAttributeClockRate, hipDeviceAttributeComputeCapabilityMajor, hipDeviceAttributeComputeCapabilityMinor,
    hipDeviceAttributeConcurrentManagedAccess, hipDeviceAttributeCooperativeLaunch, hipDeviceAttributeL2CacheSize,
    hipDeviceAttributeManagedMemory, hipDeviceAttributeMaxBlockDimX, hipDeviceAttributeMaxBlockDimY,
    hipDeviceAttributeMaxBlockDimZ, hipDeviceAttributeMaxGridDimX, hipDeviceAttributeMaxGridDimY,
    hipDeviceAttributeMaxGridDimZ, hipDeviceAttributeMaxRegistersPerBlock, hipDeviceAttributeMaxSharedMemoryPerBlock,
    hipDeviceAttributeMaxSharedMemoryPerMultiprocessor, hipDeviceAttributeMaxThreadsPerBlock,
    hipDeviceAttributeMaxThreadsPerMultiProcessor, hipDeviceAttributeMemoryBusWidth, hipDeviceAttributeMemoryClockRate,
    hipDeviceAttributeMultiprocessorCount, hipDeviceAttributePciBusId, hipDeviceAttributePciDeviceId,
    hipDeviceAttributeWallClockRate, hipDeviceAttributeWarpSize
} hipDeviceAttribute_t;
