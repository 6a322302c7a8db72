#pragma once

#include "hip_common.h"

typedef enum hiprtcResult { HIPRTC_SUCCESS = 0, HIPRTC_ERROR_COMPILATION = 6 } hiprtcResult;
typedef struct _hiprtcProgram* hiprtcProgram;

#if HIP_VERSION_MAJOR >= 7
typedef const char* const* __model_strings;
#else
typedef const char** __model_strings;
#endif

__MODEL_BEGIN_C
const char* hiprtcGetErrorString(hiprtcResult);
hiprtcResult hiprtcVersion(int*, int*),
    hiprtcCreateProgram(hiprtcProgram*, const char*, const char*, int, __model_strings, __model_strings),
    hiprtcCompileProgram(hiprtcProgram, int, __model_strings), hiprtcDestroyProgram(hiprtcProgram*),
    hiprtcAddNameExpression(hiprtcProgram, const char*), hiprtcGetLoweredName(hiprtcProgram, const char*, const char**),
    hiprtcGetProgramLog(hiprtcProgram, char*), hiprtcGetProgramLogSize(hiprtcProgram, size_t*),
    hiprtcGetCode(hiprtcProgram, char*), hiprtcGetCodeSize(hiprtcProgram, size_t*);
__MODEL_END_C
