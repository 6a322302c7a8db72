#pragma once

#include "hip_vector_types.h"
#include "parts/runtime_types.h"
#include "parts/device_properties.h"
#include "parts/texture_types.h"
#include "parts/copy_types.h"
#include "parts/runtime_calls.h"

#ifdef __cplusplus
#include "parts/runtime_overloads.h"
#endif
