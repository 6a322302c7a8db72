"""Makes a small use of the old form from a row of a change table."""

import re
import tomllib
from pathlib import Path

from hipcompat.hip import changes

TABLES = [tomllib.loads(path.read_text()) for path in sorted(Path(changes.FOLDER).glob("*.toml"))]
HEADERS = {table["library"]: table.get("header") for table in TABLES}
ANY = "struct Any { template <class T> operator T() const; };\nextern Any any;\n"

_SURFACE = "__device__ void f(float v, hipSurfaceObject_t s) {{ {}({}v, s, {}hipBoundaryModeZero); }}"
_SHAPES = {
    "DEPRECATED": 'DEPRECATED("old") void f();',
    "hipCtxGetApiVersion": "void f(hipCtx_t c, int* v) { (void)hipCtxGetApiVersion(c, v); }",
    "hipMemcpyHtoD": "hipError_t (*f)(hipDeviceptr_t, void*, size_t) = hipMemcpyHtoD;",
    "hipMemcpyHtoDAsync": "hipError_t (*f)(hipDeviceptr_t, void*, size_t, hipStream_t) = hipMemcpyHtoDAsync;",
    "hiprtcCompileProgram": "hiprtcResult (*f)(hiprtcProgram, int, const char**) = hiprtcCompileProgram;",
    "hiprtcCreateProgram": "hiprtcResult (*f)(hiprtcProgram*, const char*, const char*, int, const char**,"
    " const char**) = hiprtcCreateProgram;",
    "HIP_vector_type::data": "float f(float4 v) { return v.data[0]; }",
    "__fns(*)": "__device__ inline int __fns(unsigned m, unsigned b, int o) { return 0; }",
    "__activemask(*)": "__device__ inline unsigned long long __activemask() { return 0; }",
    "__match_any(*)": "template <class T> __device__ int __match_any(T v) { return 0; }\n"
    "__device__ int use_any() { return __match_any(1); }",
    "__match_all(*)": "template <class T> __device__ int __match_all(T v, int* p) { return 0; }\n"
    "__device__ int use_all() { return __match_all(1, nullptr); }",
    "hipEventRecordWithFlags(*)": "static int hipEventRecordWithFlags(hipEvent_t e, hipStream_t s, unsigned f) {}",
    "hipLaunchKernelExC(*)": "static int hipLaunchKernelExC(const struct hipLaunchConfig_st*, const void*, void**) {}",
}


def example(row):
    """The file's ending and its text."""
    name = (
        row.name.replace("*", "host_defines.h" if row.kind == "moved" else "Caxpy") if "(" not in row.name else row.name
    )
    if row.kind == "build":
        return ".sh", f"build {name}\n"
    if row.kind == "moved":
        return ".hip", f"#include <{name}>\n"
    if row.fields.get("language") == "C":
        return ".c", f"#include <hip/hip_runtime_api.h>\n{name}* handle;\n"
    headers = ["hip/hip_runtime.h", HEADERS[row.library], row.fields.get("header")]
    headers += [
        f"hip/hip_{kind}.h" for kind, word in (("fp16", "half"), ("bf16", "bfloat"), ("fp8", "fp8")) if word in name
    ]
    includes = "".join(f"#include <{header}>\n" for header in dict.fromkeys(filter(None, headers)))
    body = _SHAPES.get(name) or _use(row, name)
    if row.kind != "gained":  # all the examples of a library are compiled as one
        body = f"namespace example_{changes.all_rows().index(row)} {{\n{body}\n}}"
    return ".hip", f"{includes}{body}\n"


def _use(row, name):
    fields, word, owner = row.fields, row.word.decode(), row.owner.decode()
    if name.startswith("surf"):
        return _SURFACE.format(name, "&" * name.endswith("read"), "0, " * int(name[4]))
    match row.kind:
        case "call":
            return f"void f() {{ (void){name}({', '.join(['any'] * fields['arguments'])}); }}"
        case "compute":
            arguments = ["any"] * fields["argument"] + ["HIPBLAS_R_32F"] + ["any"] * (1 + ("Flags" in name))
            return f"void f() {{ (void){name}({', '.join(arguments)}); }}"
        case "type" if name.isupper():
            return f"hipblasDatatype_t use = {name};"
        case "field":
            return f"void f({owner}* it) {{ (void)it->{word}; }}"
        case "renumbered":
            return f'static_assert({word} == {fields["was"]}, "");'
        case "gained":
            return _shim(word, name.partition("(")[2][:-1])
        case "rtc":
            return f'const char* text = "__device__ {name} it;";\nauto create = hiprtcCreateProgram;'
    return f"using {name};" if owner else f"typedef __typeof__({name}) use;"


def _shim(name, type_):
    if not type_:
        return f"template <int> struct {name} {{}};"
    parameters = [type_, type_]
    if re.match("atomic|unsafe", name):
        parameters = [f"{type_}*", type_, *[type_] * (name == "atomicCAS")]
    elif name.startswith("__shfl"):
        parameters = [type_, "unsigned" if re.search("up|down", name) else "int", "int"]
    elif name == "__bfloat162float":
        parameters = [type_]
    elif re.match("__hfma", name):
        parameters.append(type_)
    elif name.startswith("operator"):
        parameters = [f"{type_}&" if re.search("[-+*/]=", name) else f"const {type_}&", f"const {type_}&"]
    return f"__device__ inline char {name}({', '.join(parameters)}) {{ return 0; }}"
