#pragma once

#include "hip_common.h"

typedef enum hiprtcResult { HIPRTC_SUCCESS = 0, HIPRTC_ERROR_COMPILATION = 6 } hiprtcResult;
typedef struct _hiprtcProgram* hiprtcProgram;

__MODEL_BEGIN_C
const char* hiprtcGetErrorString(hiprtcResult);
hiprtcResult hiprtcVersion(int*, int*),
    hiprtcCreateProgram(hiprtcProgram*, const char*, const char*, int, const char* const*, const char* const*),
    hiprtcCompileProgram(hiprtcProgram, int, const char* const*), hiprtcDestroyProgram(hiprtcProgram*),
    hiprtcAddNameExpression(hiprtcProgram, const char*), hiprtcGetLoweredName(hiprtcProgram, const char*, const char**),
    hiprtcGetProgramLog(hiprtcProgram, char*), hiprtcGetProgramLogSize(hiprtcProgram, size_t*),
    hiprtcGetCode(hiprtcProgram, char*), hiprtcGetCodeSize(hiprtcProgram, size_t*);
__MODEL_END_C
