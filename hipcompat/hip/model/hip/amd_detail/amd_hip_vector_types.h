#include "../hip_vector_types.h"
