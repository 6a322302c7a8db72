#pragma once

#include "hip_runtime_api.h"
#include "parts/standard_library.h"

#ifdef __HIP__
#include "parts/kernel.h"
#include "parts/math.h"
#include "parts/intrinsics.h"
#include "parts/atomics.h"
#include "parts/warp.h"
#include "parts/warp_sync.h"
#include "parts/texture_fetch.h"
#endif
