// A model of HIP: enough of its public API that user code gets the right types, as declarations that parse quickly.
// By default it acts as HIP 6.2, with the members that 6.0 removed left in so that their uses can be found by type.
// With -DHIP_VERSION_MAJOR=7 it acts as HIP 7.1.
#pragma once

#ifndef HIP_VERSION_MAJOR
#define HIP_VERSION_MAJOR 6
#endif

#ifndef HIP_VERSION_MINOR
#if HIP_VERSION_MAJOR >= 7
#define HIP_VERSION_MINOR 1
#else
#define HIP_VERSION_MINOR 2
#endif
#endif

#ifndef HIP_VERSION_PATCH
#define HIP_VERSION_PATCH 0
#endif

#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)
