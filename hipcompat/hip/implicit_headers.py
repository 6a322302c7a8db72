"""Names from the standard library that code gets through hip_runtime.h, as measured with libstdc++ 12."""

_IN_STD = {
    "algorithm": "min max clamp sort fill fill_n copy copy_n find find_if transform for_each min_element max_element",
    "array": "array",
    "chrono": "chrono",
    "cmath": "abs fabs sqrt pow exp log log2 floor ceil round trunc sin cos tan tanh fmin fmax fma fmod isnan isinf",
    "limits": "numeric_limits",
    "memory": "unique_ptr make_unique",
    "thread": "thread this_thread",
    "tuple": "tuple make_tuple tie get",
    "utility": "pair make_pair move forward swap declval index_sequence make_index_sequence integer_sequence",
    "vector": "vector",
}
HEADER_OF = {f"std::{name}".encode(): header.encode() for header, names in _IN_STD.items() for name in names.split()}
"""What HIP 6 brought in and the model leaves out."""
