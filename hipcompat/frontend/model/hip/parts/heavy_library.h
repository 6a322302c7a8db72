// The rest of the standard library that code gets through HIP 6 without asking. It takes many times longer to parse than
// the model, so nothing here includes it: pass it with -include when a parse misses a name in namespace std.
#pragma once

#if defined(__cplusplus) && __has_include(<algorithm>)
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <new>
#include <thread>
#include <tuple>
#include <utility>
#endif
