"""The standard names that HIP 7's headers no longer declare, as measured with libstdc++ 12 and glibc 2.36."""

from typing import NamedTuple

_RUNTIME = frozenset(["hip/hip_runtime.h", "hip/hip_ext.h"])
_RUNTIME_OR_API = _RUNTIME | {"hip/hip_runtime_api.h", "hip/device_functions.h"}


class Lost(NamedTuple):
    header: str
    c_header: str
    names: frozenset[bytes]
    providers: frozenset[str]
    """Every header that has them."""
    carriers: frozenset[str]
    """The headers of old HIP that brought them in."""
    was_in_c: bool
    kept_in_hip: bool
    """Whether the compiler's own wrapper declares them in a file that is compiled as HIP."""
    is_only_for_c: bool = False
    is_from_cxx20: bool = False
    """Whether it came along only since C++20. Its providers are then that standard's too."""


def _lost(
    headers: str,
    names: str,
    providers: str = "",
    *,
    carriers: frozenset[str] = _RUNTIME,
    was_in_c: bool = False,
    kept_in_hip: bool = True,
) -> Lost:
    """`headers` is the one to include, then its name in C if that differs."""
    own = headers.split()
    providing = frozenset([*own, *providers.split(), "bits/stdc++.h"])
    return Lost(own[0], own[-1], frozenset(names.encode().split()), providing, carriers, was_in_c, kept_in_hip)


def _in_std(header: str, names: str, providers: str = "", *, kept_in_hip: bool = False) -> Lost:
    return _lost(header, " ".join(f"std::{name}" for name in names.split()), providers, kept_in_hip=kept_in_hip)


_LOCKS = "condition_variable filesystem future memory_resource mutex shared_mutex"
_STREAMS = "codecvt complex fstream iomanip ios iostream istream iterator locale ostream regex sstream streambuf"
_STRINGS = f"{_LOCKS} {_STREAMS} bitset random stdexcept string system_error"
_THREADS = f"{_LOCKS} {_STREAMS} memory thread pthread.h"
_STDIO = f"{_STRINGS} malloc.h"


def _from_string_h(names: str, providers: str = "") -> Lost:
    providers += " memory.h"
    return _lost("cstring string.h", names, providers, carriers=_RUNTIME_OR_API, was_in_c=True, kept_in_hip=False)


def _from_cxx20(header: str, names: str, providers: str = "", *, kept_in_hip: bool = False) -> Lost:
    return _in_std(header, names, f"{providers} thread", kept_in_hip=kept_in_hip)._replace(is_from_cxx20=True)


_STOPS = "condition_variable future stop_token"
_WAITS = f"{_STOPS} atomic barrier latch memory semaphore"
_ERRORS = (
    f"{_WAITS} chrono complex filesystem fstream iomanip ios iostream istream iterator locale memory_resource mutex"
    " ostream ranges regex shared_mutex sstream streambuf syncstream system_error"
)

LOST = [
    _from_string_h(
        "memccpy memchr memcmp memcpy memmem memmove memset stpcpy strcasestr strcat strchr strcmp strcoll strcpy"
        " strcspn strdup strerror strerror_r strlen strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep"
        " strsignal strspn strstr strtok strtok_r strxfrm"
    ),
    _from_string_h("bcopy bzero strcasecmp strncasecmp", "strings.h"),
    _lost(
        "cstdio stdio.h",
        "asprintf clearerr dprintf fclose fdopen feof ferror fflush fgetc fgetpos fgets fileno fopen fprintf fputc"
        " fputs fread freopen fscanf fseek fseeko fsetpos ftell ftello fwrite getc getchar getline pclose perror popen"
        " printf putc putchar puts remove rename rewind scanf setbuf setvbuf snprintf sprintf sscanf tmpfile tmpnam"
        " ungetc vasprintf vfprintf vprintf vsnprintf vsprintf vsscanf stderr stdin stdout BUFSIZ EOF FILENAME_MAX",
        _STDIO,
        was_in_c=True,
    ),
    _lost("cstdio stdio.h", "SEEK_CUR SEEK_END SEEK_SET", f"{_STDIO} csignal fcntl.h signal.h unistd.h", was_in_c=True),
    _lost("cassert assert.h", "assert", was_in_c=True, kept_in_hip=False),  # the device pass loses it
    _lost("assert.h", "static_assert", was_in_c=True)._replace(is_only_for_c=True),
    _lost(
        "cerrno errno.h",
        "errno EACCES EAGAIN EBADF EBUSY EDOM EEXIST EFAULT EINTR EINVAL EIO ENODEV ENOENT ENOMEM ENOSPC ENOSYS"
        " ENOTSUP EOVERFLOW EPERM ERANGE ETIMEDOUT",
        f"{_STRINGS} charconv sys/errno.h thread",
    ),
    _lost(
        "ctime time.h",
        "asctime clock clock_getres clock_gettime ctime difftime gmtime gmtime_r localtime localtime_r mktime nanosleep"
        " strftime time timespec_get CLOCKS_PER_SEC CLOCK_MONOTONIC CLOCK_MONOTONIC_RAW CLOCK_REALTIME",
        f"{_THREADS} chrono",
    ),
    _lost(
        "pthread.h",
        "pthread_attr_destroy pthread_attr_init pthread_barrier_init pthread_barrier_wait pthread_cond_broadcast"
        " pthread_cond_destroy pthread_cond_init pthread_cond_signal pthread_cond_wait pthread_create pthread_detach"
        " pthread_exit pthread_join pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock pthread_mutex_trylock"
        " pthread_mutex_unlock pthread_once pthread_self pthread_setaffinity_np pthread_setname_np"
        " PTHREAD_COND_INITIALIZER PTHREAD_MUTEX_INITIALIZER PTHREAD_ONCE_INIT",
        _THREADS,
    ),
    _lost("sched.h", "cpu_set_t sched_getaffinity sched_getcpu sched_setaffinity sched_yield", _THREADS),
    _in_std(
        "ctime",
        "asctime clock clock_t ctime difftime gmtime localtime mktime strftime time time_t timespec tm",
        f"{_LOCKS} chrono iomanip locale regex thread",
    ),
    _in_std("thread", "thread", "future"),
    _in_std("thread", "this_thread"),
    _in_std("chrono", "chrono chrono_literals", f"{_LOCKS} thread"),
    _in_std("ratio", "ratio nano micro milli kilo mega giga", f"{_LOCKS} chrono thread"),
    _in_std("memory", "default_delete make_unique unique_ptr", "condition_variable filesystem future regex thread"),
    _in_std(
        "functional",
        "hash",
        f"{_STRINGS} memory optional queue string_view thread typeindex unordered_map unordered_set variant vector",
        kept_in_hip=True,
    ),
    _in_std(
        "functional",
        "bit_and bit_or bit_xor divides equal_to greater greater_equal less less_equal logical_and logical_not"
        " logical_or minus modulus multiplies negate not_equal_to plus",
        f"{_STRINGS} deque forward_list map memory numeric queue set stack thread unordered_map unordered_set vector",
        kept_in_hip=True,
    ),
    _in_std("functional", "cref ref", f"{_STRINGS} deque memory queue stack thread vector", kept_in_hip=True),
    _from_cxx20(
        "atomic",
        "atomic atomic_flag atomic_thread_fence memory_order memory_order_acquire memory_order_relaxed"
        " memory_order_release memory_order_seq_cst",
        _WAITS,
    ),
    _from_cxx20("atomic", "atomic_bool atomic_int atomic_ref atomic_size_t atomic_uint", _STOPS),
    _from_cxx20("thread", "jthread"),
    _from_cxx20("stop_token", "stop_source stop_token", _STOPS),
    _from_cxx20("mutex", "mutex", f"{_WAITS} memory_resource shared_mutex syncstream"),
    _from_cxx20("stdexcept", "runtime_error", _ERRORS, kept_in_hip=True),
    _from_cxx20("string", "to_string", f"{_ERRORS} bitset codecvt random stdexcept", kept_in_hip=True),
    _from_cxx20("string_view", "string_view", f"{_ERRORS} bitset codecvt random stdexcept string", kept_in_hip=True),
]

_GOOGLE_TEST = ("cassert", "condition_variable", "iostream", "memory", "string.h")
LIBRARIES = {
    "gtest/gtest.h": _GOOGLE_TEST,
    "gmock/gmock.h": _GOOGLE_TEST,
    "benchmark/benchmark.h": ("cassert", "map", "string", "vector"),
    "Python.h": ("assert.h", "errno.h", "stdio.h", "stdlib.h", "string.h", "Python.h"),
    "hip/hip_fp16.h": ("assert.h",),
    "hip/hip_fp8.h": ("assert.h",),
    "rocblas/rocblas.h": (),
    "rocsolver/rocsolver.h": (),
    **dict.fromkeys(("hipblas/hipblas.h", "hipfft/hipfft.h", "hipsolver/hipsolver.h"), ("hip/hip_runtime_api.h",)),
    "hipsparse/hipsparse.h": ("hip/hip_runtime.h",),
    **dict.fromkeys(
        ("rocrand/rocrand.h", "hiprand/hiprand.h", "rccl/rccl.h"), ("hip/hip_runtime.h", "assert.h", "string.h")
    ),
    **dict.fromkeys(("hsa/hsa.h", "hsa/hsa_ext_amd.h", "numaif.h", "va/va.h"), ()),
    "mpi.h": (),  # Open MPI's C++ bindings bring more, but a build may as well have MPICH or turn them off
    "fftw3.h": ("stdio.h",),
    "hwloc.h": ("assert.h", "errno.h", "pthread.h", "stdio.h", "stdlib.h", "string.h", "unistd.h"),
    "infiniband/verbs.h": ("errno.h", "pthread.h", "string.h"),
    "infiniband/mlx5dv.h": ("errno.h", "pthread.h", "stdio.h", "string.h"),
    "libavcodec/avcodec.h": ("errno.h", "stdio.h", "stdlib.h", "string.h"),
    "libavformat/avformat.h": ("errno.h", "stdio.h", "stdlib.h", "string.h", "time.h"),
    "numa.h": ("stdlib.h", "string.h"),
    "zlib.h": ("unistd.h",),
}
"""Headers that projects often use and seldom hold, with those of the providers and carriers above that they include."""
