#include "../hip_common.h"
