// What describes a copy of several dimensions, and memory that another process shares.
#pragma once

typedef struct hipExtent { size_t width, height, depth; } hipExtent;
typedef struct hipPos { size_t x, y, z; } hipPos;
typedef struct hipPitchedPtr { void* ptr; size_t pitch, xsize, ysize; } hipPitchedPtr;
typedef struct hipMemcpy3DParms {
    hipArray_t srcArray, dstArray;
    hipPos srcPos, dstPos;
    hipPitchedPtr srcPtr, dstPtr;
    hipExtent extent;
    hipMemcpyKind kind;
} hipMemcpy3DParms;

#define __MODEL_END_OF_COPY(end) \
    size_t end##XInBytes, end##Y, end##Pitch; \
    hipMemoryType end##MemoryType; \
    hipDeviceptr_t end##Device; \
    hipArray_t end##Array
typedef struct hip_Memcpy2D {
    __MODEL_END_OF_COPY(src);
    __MODEL_END_OF_COPY(dst);
    const void* srcHost;
    void* dstHost;
    size_t WidthInBytes, Height;
} hip_Memcpy2D;
typedef struct HIP_MEMCPY3D {
    __MODEL_END_OF_COPY(src);
    __MODEL_END_OF_COPY(dst);
    const void* srcHost;
    void* dstHost;
    size_t srcZ, dstZ, srcLOD, dstLOD, srcHeight, dstHeight, WidthInBytes, Height, Depth;
} HIP_MEMCPY3D;

typedef struct hipIpcMemHandle_st { char reserved[64]; } hipIpcMemHandle_t;
typedef struct hipIpcEventHandle_st { char reserved[64]; } hipIpcEventHandle_t;
