"""What depends on the project as a whole, or on a setting, and so does not fit into a case with other shapes."""

import pytest

from hipcompat import Prefix, Version, check

HIP = "#include <hip/hip_runtime.h>\n"
SHIM = HIP + "__device__ void __syncwarp() {}"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CMakeLists.txt", "target_compile_definitions(a PRIVATE HIP_DISABLE_WARP_SYNC_BUILTINS)"),
        ("Makefile", "CXXFLAGS += -DHIP_DISABLE_WARP_SYNC_BUILTINS=1"),
        ("main.hip", '#define HIP_DISABLE_WARP_SYNC_BUILTINS\n#include "shim.hpp"'),
        (
            "compile_commands.json",
            '[{"directory": ".", "file": "shim.hpp", "command": "hipcc -DHIP_DISABLE_WARP_SYNC_BUILTINS shim.hpp"}]',
        ),
    ],
)
def test_a_shim_is_fine_where_the_build_turns_hips_off(project, name, text):
    project.expect_marks("sync-mask", {"shim.hpp": SHIM + " // @manual"})
    project.expect_marks("sync-mask", {"shim.hpp": SHIM, name: text})


def test_a_switch_in_a_comment_turns_nothing_off(project):
    files = {"shim.hpp": SHIM + " // @manual", "Makefile": "# CXXFLAGS += -DHIP_DISABLE_WARP_SYNC_BUILTINS"}
    project.expect_marks("sync-mask", files)


def test_calls_in_a_header_go_to_the_shim_of_its_includer(project):
    files = {
        "main.hip": HIP + '#define __any_sync(mask, p) __any(p)\n#include "vote.hpp"',
        "vote.hpp": "__device__ int vote() { return __any_sync(0xffffffff, 1); }",
    }
    project.expect_marks("sync-mask", files)


def test_an_alias_is_judged_by_the_masks_of_its_calls(project):
    text = "#define ANY __any_sync // @manual\n__device__ int vote(unsigned mask) { return ANY(mask, 1); }"
    project.expect_marks("sync-mask", {"a.hip": HIP + text})


@pytest.mark.parametrize("rule", ["sync-mask", "wave-size"])
def test_cuda_code_is_left_alone(project, rule):
    text = "__global__ void k() { __syncwarp(0xffffffff); }\nint f() { return warpSize; }"
    project.expect_marks(rule, {"a.cu": "#include <cuda_runtime.h>\n" + text})


def test_a_header_takes_qualifier_macros_from_its_includer(project):
    files = {
        "main.hip": HIP + '#define MY_DEVICE __device__\n#include "part.inl"',
        "part.inl": "MY_DEVICE void f() { int a[warpSize]; } // @fix\n"
        "THEIR_DEVICE void g() { int a[warpSize]; } // @manual\n"
        "THEIR_KERNEL void h(int* out) { *out = warpSize; }\n"
        "void launch() { h<<<1, 1>>>(nullptr); }",
    }
    project.expect_marks("wave-size", files)


def test_a_header_macro_matters_only_once_something_needs_a_constant(project):
    user = '#include "wave.hpp"\n__global__ void k(int* out) { %s }'
    project.expect_marks("wave-size", {"wave.hpp": HIP + "#define WAVE warpSize", "a.hip": user % "*out = WAVE;"})
    files = {"wave.hpp": HIP + "#define WAVE warpSize // @manual", "a.hip": user % "int a[WAVE];"}
    project.expect_marks("wave-size", files)


def test_the_end_of_a_long_table_is_as_constant_as_its_start(project):
    table = "__device__ void f() { constexpr int table[] = {" + "1, " * 1000 + "\nwarpSize}; } // @fix"
    project.expect_marks("wave-size", {"a.hip": HIP + table})


def test_the_wave_size_takes_the_prefix(project):
    files = {"a.hip": HIP + "__global__ void k() { __shared__ int a[:: warpSize]; }\n"}
    assert "int a[ACME_WAVE_SIZE];" in project.fixed("wave-size", files, prefix=Prefix("ACME"))["a.hip"]


@pytest.mark.parametrize(
    ("min_hip", "field"), [(Version(5, 4), "HIPCOMPAT_MEMORY_TYPE"), (Version(5, 5), "type"), (Version(7), "type")]
)
def test_min_hip_picks_the_plainest_field(project, min_hip, field):
    files = {"a.cpp": HIP + "int f(hipPointerAttribute_t a) { return a.memoryType; }\n"}
    fixed = project.fixed("memory-type", files, min_hip=min_hip)
    assert f"return a.{field};" in fixed["a.cpp"]
    assert ("hipcompat_support.h" in fixed) == (field != "type")


def test_a_macro_parameter_named_type_does_not_capture_the_field(project):
    text = "#define IS(a, type) (a.memoryType == type)\nint f(hipPointerAttribute_t a) { return IS(a, 1); }\n"
    fixed = project.fixed("memory-type", {"a.cpp": HIP + text}, min_hip=Version(6))
    assert "(a.HIPCOMPAT_MEMORY_TYPE == type)" in fixed["a.cpp"]


def test_a_template_that_serves_two_structs_gets_no_fix(project):
    text = """template <class A> int kind(A a) { return a.memoryType; } // @manual
struct Pool { int memoryType; };
int both() { return kind(hipPointerAttribute_t{}) + kind(Pool{}); }"""
    project.expect_marks("memory-type", {"a.cpp": HIP + text})


@pytest.mark.parametrize(
    ("name", "extra", "header"),
    [
        ("a.c", "", "string.h"),
        ("a.h", "", "string.h"),
        ("a.h", "#ifdef __cplusplus\nnamespace a {}\n#endif\n", "string.h"),
        ("a.h", "namespace a {}\n", "cstring"),
        ("a.cpp", "", "cstring"),
    ],
)
def test_what_may_be_c_gets_the_c_header(project, name, extra, header):
    text = "static int length(const char* text) { return strlen(text); }\n" + extra
    assert project.fixed("std-include", {name: HIP + text})[name] == f"{HIP}#include <{header}>\n{text}"


def test_a_generated_header_is_read_from_its_template(project):
    text = HIP + '#include "acme/config.h"\nint f() { assert(1); }\nint g() { return strlen(""); } // @fix'
    project.expect_marks("std-include", {"a.cpp": text, "cmake/config.h.in": "#include <cassert>"})


def test_a_template_that_the_build_fills_may_include_anything(project):
    files = {"a.cpp": HIP + "#include <all.h>\nint f() { assert(1); } // @unresolved", "all.h.in": "@EVERY_HEADER@"}
    project.expect_marks("std-include", files)


def test_a_header_that_includes_hip_for_its_compiler_alone_keeps_stdio(project):
    text = f"#ifdef __HIPCC__\n{HIP}#endif\n#define LOG(text) printf(text)\n#define SIZE(text) strlen(text) // @fix"
    project.expect_marks("std-include", {"a.hpp": text})


def test_a_missing_library_gives_one_doubt_for_one_include(project):
    files = {
        "a.hpp": HIP
        + '#include <acme.h>\nint f() { return strlen(""); } // @unresolved\nint g() { return strcmp("", ""); }',
        "a.cpp": '#include "a.hpp"\nint h() { return strlen(""); }',
    }
    project.expect_marks("std-include", files)


def test_a_public_header_must_stand_alone(project):
    header = HIP + "inline int length(const char* text) { return strlen(text); }"
    files = {
        "include/public.hpp": header + " // @fix",
        "src/private.hpp": header,
        "src/main.cpp": '#include <cstring>\n#include <public.hpp>\n#include "private.hpp"',
    }
    project.expect_marks("std-include", files)


@pytest.mark.parametrize(
    "text",
    [
        '#include <gtest/gtest.h>\nint f() { assert(1); return strlen(""); }',
        '#include <iostream>\nint f() { return printf(""); }',
        '#ifdef _WIN32\n#include <windows.h>\n#else\n#include <string.h>\n#endif\nint f() { return strlen(""); }',
        "#define COPY(to, from) memcpy(to, from, 4)\n__global__ void k(int* a) { COPY(a, a + 1); }",
        "#include <hip/hip_fp16.h>\nvoid f() { assert(1); }",
        '#ifdef __HIPCC__\nvoid f() { printf(""); }\n#endif',
        "cuda::std::chrono::seconds wait;",
        '#include "acme-export.h"\nint f() { return strlen(""); } // @fix',
        'int f() { return strlen(""); } // @fix\n#include <cstring>',
        "int (*compare)(const char*, const char*) = strcmp; // @fix",
        "struct Timing { float time; };\nlong now() { return time(nullptr); } // @fix",
    ],
)
def test_where_a_standard_name_comes_from(project, text):
    project.expect_marks("std-include", {"a.cpp": HIP + text})


def test_a_mask_that_no_hip_compiled_is_no_finding_in_a_project_that_runs_on_amd(project):
    kernel = "#include <cuda_runtime.h>\n__device__ int vote() { return __any_sync(0xffffffff, 1); }"
    files = {"setup.py": 'CUDAExtension("a", SOURCES)', "vote.cu": kernel + " // @manual"}
    project.expect_marks("sync-mask", files)

    project.write({"ported.cu": "#include <cuda_runtime.h>\n#ifdef USE_ROCM\n#define LANES 64\n#endif"})
    report = check(select="sync-mask")
    assert not report.findings
    assert [(each.paths, "no HIP ever compiled" in each.reason) for each in report.unchecked] == [(("vote.cu",), True)]
    assert [each.path for each in check(select="sync-mask", hipified=["vote.cu"]).findings] == ["vote.cu"]
