"""Names from the standard library that code gets through hip_runtime.h, as measured with libstdc++ 12."""

from typing import NamedTuple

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


class Lost(NamedTuple):
    """Names that HIP 7's hip_runtime.h no longer declares."""

    header: str
    names: frozenset[bytes]
    providers: frozenset[str]
    """Every standard header that has them."""
    kept_in_hip_mode: bool
    """Whether the compiler's own wrapper declares them in a file that is compiled as HIP."""


def _lost(header: str, names: str, providers: str = "", kept_in_hip_mode: bool = False) -> Lost:
    as_c_header = header.removeprefix("c") + ".h" if header in ("cstring", "cstdio", "cassert", "cerrno") else header
    providing = frozenset([header, as_c_header, "bits/stdc++.h", *providers.split()])
    return Lost(header, frozenset(names.encode().split()), providing, kept_in_hip_mode)


_THREADING = "condition_variable filesystem future mutex shared_mutex thread"
_STREAMS = "complex fstream iomanip ios iostream istream iterator locale ostream regex sstream streambuf"
_STRINGS = (
    f"{_STREAMS} bitset condition_variable filesystem future mutex random shared_mutex stdexcept string system_error"
)
_TIME = "ctime time.h chrono iomanip locale regex " + _THREADING

LOST = [
    _lost(
        "cstring",
        "memcpy memset memmove memcmp memchr strlen strcpy strncpy strcmp strncmp strcat strncat strchr strrchr strstr"
        " strtok strerror strspn strcspn strpbrk strdup strndup strnlen strcasecmp strncasecmp",
        "memory.h",
    ),
    _lost(
        "cstdio",
        "printf fprintf sprintf snprintf vfprintf vsnprintf puts fputs putchar getchar fopen fclose fflush fread fwrite"
        " fgets fseek ftell scanf fscanf sscanf perror stderr stdout stdin",
        f"{_STRINGS} malloc.h",
        kept_in_hip_mode=True,
    ),
    _lost("cassert", "assert", kept_in_hip_mode=True),
    _lost("cerrno", "errno", f"{_STRINGS} thread charconv", kept_in_hip_mode=True),
    _lost(
        "ctime",
        "time clock localtime gmtime strftime difftime clock_gettime nanosleep",
        f"{_TIME} {_STREAMS} memory pthread.h",
        kept_in_hip_mode=True,
    ),
    _lost("ctime", "std::time std::clock std::time_t std::clock_t std::localtime std::gmtime std::strftime", _TIME),
    _lost("thread", "std::thread", "future"),
    _lost("thread", "std::this_thread"),
    _lost("chrono", "std::chrono", _THREADING),
    _lost("ratio", "std::ratio std::milli std::micro std::nano", f"chrono {_THREADING}"),
    _lost("memory", "std::unique_ptr std::make_unique", "condition_variable filesystem future regex thread"),
    _lost(
        "functional",
        "std::hash",
        f"{_STRINGS} memory optional queue string_view thread unordered_map unordered_set variant vector",
        kept_in_hip_mode=True,
    ),
    _lost(
        "functional",
        "std::less std::greater std::plus std::minus std::multiplies std::equal_to",
        f"{_STRINGS} deque list map memory numeric queue set stack thread unordered_map unordered_set vector",
        kept_in_hip_mode=True,
    ),
    _lost(
        "functional", "std::ref std::cref", f"{_STRINGS} deque memory queue stack thread vector", kept_in_hip_mode=True
    ),
    _lost("pthread.h", "pthread_create pthread_join", f"{_STREAMS} {_THREADING} memory", kept_in_hip_mode=True),
]
