"""Writes a small project from a seed: three kinds of site, in one kind of surrounding, shared with one other build."""

import random
import re
from dataclasses import dataclass, field

RUNTIME = "#include <hip/hip_runtime.h>\n"
GPU = "__host__ __device__ "


@dataclass(frozen=True)
class Site:
    rule: str
    expression: str
    """Of a type `T`, a `v` of that type and an int `n`."""
    shared_with: str
    """The other builds in which it is valid."""
    declared: str = "int v = n"
    read: str = ""
    """Makes an int of the expression."""
    twin: str = ""
    """Declares a `v` that is not HIP's, for a second user of the same template or macro."""
    qualifiers: str = ""
    prelude: str = ""
    was: str = "6.2"


@dataclass(frozen=True)
class Surrounding:
    name: str
    first: str = ""
    """Ahead of HIP's header."""
    inner: tuple[str, str] = ("", "")
    """Around the sites."""
    outer: tuple[str, str] = ("", "")
    """Around the `#include` of the sites' header."""
    files: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Other:
    """A build of the same header, beside that of a host program with clang."""

    name: str
    script: str
    main: str = ""
    condition: str = ""
    """True in this build alone."""
    prelude: str = ""
    """What it has in place of HIP's header."""
    files: dict[str, str] = field(default_factory=dict)


VECTOR = "int4 v = make_int4(n, 2, 3, 4)"
ON_AMD = "#ifdef __HIP_PLATFORM_HCC__\n#define ON_AMD 1\n#else\n#define ON_AMD 0\n#endif\n"
ATTRIBUTES, POOL = "hipPointerAttribute_t v = {hipMemoryTypeDevice}", "struct Pool v = {7}"
SITES = [
    Site("vec-data", "v.data[n & 3]", "cpu rtc", VECTOR, twin="struct Row v = {{5, 6, 7, 8}}", qualifiers=GPU),
    Site("std-include", '(int)strlen("abc") + n', "c cpu cuda"),
    Site("vec-splat", "T(n)", "cpu rtc", VECTOR, ".w", twin="Number v(0)", qualifiers=GPU),
    Site("memory-type", "(int)v.memoryType == hipMemoryTypeDevice", "cpu", ATTRIBUTES, twin=POOL, was="5.2"),
    Site("wave-size", "(int)sizeof(char[warpSize])", "rtc", qualifiers="__device__ "),
    Site("std-include", "(assert(++n), n)", "c opencl cpu cuda"),
    Site("platform-macro", "ON_AMD", "c opencl cpu rtc cuda", qualifiers=GPU, prelude=ON_AMD, was="5.2"),
    Site("vec-splat", "((T)(n + 1))", "opencl cpu rtc", VECTOR, ".w", twin="long v = 0", qualifiers=GPU),
    Site("std-include", "(int)alignof(std::thread::id)", "cpu cuda"),
    Site("wave-size", "n % __AMDGCN_WAVEFRONT_SIZE", "rtc", qualifiers="__device__ "),
]
FORMS = ["function", "template", "macro"]
EXTERN_C = ('extern "C" {\n', "}\n")
SURROUNDINGS = [
    Surrounding("extern C", inner=EXTERN_C),
    Surrounding(
        "namespace from a header",
        inner=('#include "open.h"\n', '#include "close.h"\n'),
        files={"open.h": "namespace acme {\n", "close.h": "}\nusing namespace acme;\n"},
    ),
    Surrounding("NDEBUG", first="#include <stddef.h>\n#define NDEBUG\n"),
    Surrounding("pack", outer=("#pragma pack(push, 1)\n", "#pragma pack(pop)\n")),
    Surrounding("module"),
    Surrounding("included in extern C", outer=EXTERN_C),
    Surrounding("feature macro", first="#include <stddef.h>\n#define _GLIBCXX_USE_CXX11_ABI 0\n"),
    Surrounding(
        "namespace from a macro",
        inner=("#define BEGIN namespace acme {\nBEGIN\n#include <stddef.h>\n", "}\nusing namespace acme;\n"),
    ),
    Surrounding("if", inner=("#ifdef WITH_SITES\n", "#endif\n")),
]
NO_QUALIFIERS = "#define __host__\n#define __device__\n"
STANDARD = "#include <cassert>\n#include <cstring>\n#include <thread>\n"
OWN_TYPES = """\
struct int4 {
    int data[4], w;
    explicit int4(int n) : data{n, n, n, n}, w(n) {}
};
inline int4 make_int4(int x, int, int, int) { return int4(x); }
enum { hipMemoryTypeDevice = 1 };
struct hipPointerAttribute_t { int memoryType; };
"""
RTC_HOST = """\
#include <hip/hiprtc.h>
extern const char sites_text[];  // sites.h, which the build embeds
void compile(hiprtcProgram* program) { hiprtcCreateProgram(program, sites_text, "sites.h", 0, nullptr, nullptr); }
"""
# hipRTC has HIP's declarations built in, and can include nothing.
RTC = """\
cp sites.h $OUT.h && clang++-19 -w -nostdinc -D__HIPCC_RTC__ -DWITH_SITES -x c++ -E $OUT.h -o $OUT &&
(echo '#include <hip/hip_runtime.h>'; echo '#define __HIPCC_RTC__'; cat sites.h) > $OUT &&
$HIP --cuda-device-only -fsyntax-only $OUT"""
HOST = "clang++-19 $FLAGS main.cpp -o $OUT && $OUT"
DEVICE = "$HIP --cuda-device-only -fsyntax-only main.cpp"
MODULE = "clang++-19 $FLAGS -std=c++20 --precompile sites.cppm -o $OUT"
OTHERS = [
    Other("hip", DEVICE),
    Other("g++", "g++ $FLAGS main.cpp -o $OUT && $OUT"),
    Other(
        "c",
        "gcc $CFLAGS other.c -o $OUT && $OUT",
        "other.c",
        "!defined(__cplusplus)",
        "#include <hip/hip_runtime_api.h>\n#include <assert.h>\n#include <string.h>\n",
    ),
    Other(
        "opencl",
        "clang++-19 -w -DWITH_SITES -x cl -cl-std=CL1.2 -target amdgcn -nogpulib -fsyntax-only other.cl",
        "other.cl",
        "defined(__OPENCL_C_VERSION__)",
        NO_QUALIFIERS + "#define assert(x) (void)0\n#define make_int4 (int4)\n",
    ),
    Other(
        "cpu",
        "g++ -w -DWITH_SITES -DCPU_ONLY other.cpp -o $OUT && $OUT",
        "other.cpp",
        "defined(CPU_ONLY)",
        NO_QUALIFIERS + STANDARD + '#include "own_types.h"\n',
        {"own_types.h": OWN_TYPES},
    ),
    Other("rtc", RTC, condition="defined(__HIPCC_RTC__)", files={"compile.cpp": RTC_HOST}),
    Other("cuda", "nvcc -w -DWITH_SITES --cuda other.cu -o $OUT", "other.cu", "defined(__NVCC__)", STANDARD),
]
TWIN_TYPES = f"""\
struct Row {{ int data[4]; }};
struct Pool {{ int memoryType; }};
#ifdef __cplusplus
struct Number {{
    const int* kept;
    {GPU}explicit Number(const int& n) : kept(&n) {{}}
    {GPU}operator int() const {{ return kept != nullptr; }}
}};
#endif
"""


@dataclass(frozen=True)
class Crossing:
    sites: list[tuple[Site, str]]
    """Each with its form."""
    surrounding: Surrounding
    other: Other

    @property
    def name(self):
        return "/".join([self.other.name, self.surrounding.name, *(f"{site.rule} {form}" for site, form in self.sites)])

    @property
    def scripts(self):
        needs_device = any(site.rule == "wave-size" for site, _ in self.sites)
        more = [DEVICE] * needs_device + [MODULE] * (self.surrounding.name == "module")
        return list(dict.fromkeys([HOST, self.other.script, *more]))

    @property
    def files(self):
        other, surrounding = self.other, self.surrounding
        # Where the other build could not take the surrounding, only HIP has it.
        first = surrounding.first if other.name in ("c", "cpu") else self._native(surrounding.first)
        is_plain = other.name in ("c", "opencl", "rtc")
        opening, closing = (
            self._native(text) if is_plain and surrounding.name != "if" else text for text in surrounding.inner
        )
        hip = f"#if {other.condition}\n{other.prelude}#else\n{RUNTIME}#endif\n" if other.condition else RUNTIME
        body = TWIN_TYPES + "".join(self._functions(number, *pair) for number, pair in enumerate(self.sites))
        files = {"sites.h": f"#pragma once\n{first}{hip}{opening}{body}{closing}", "main.cpp": self._main(None)}
        if other.main:
            files[other.main] = self._main(other)
        if surrounding.name == "module":
            files["sites.cppm"] = f"module;\n{RUNTIME}export module sites;\n{body}"
        return files | other.files | surrounding.files

    def _native(self, text):
        return _under(f"!({self.other.condition})", text) if self.other.condition and text else text

    def _functions(self, number, site, form):
        def function(name, declared, read):
            kind = declared.partition(" v")[0]
            value = {
                "function": re.sub(r"\bT\b", kind, site.expression),
                "template": f"generic{number}(v, n)",
                "macro": f"GENERIC{number}({kind}, v, n)",
            }[form]
            return f"{site.qualifiers}static int {name}{number}(int n) {{ {declared}; return ({value}){read}; }}\n"

        template = (
            f"template <class T> {site.qualifiers}auto generic{number}(T v, int n) {{ return {site.expression}; }}"
        )
        generic = {
            "function": "",
            "template": f'extern "C++" {{\n{template}\n}}\n',
            "macro": f"#define GENERIC{number}(T, v, n) ({site.expression})\n",
        }[form]
        own = function("site", site.declared, site.read)
        twin = function("twin", site.twin, "") if site.twin and generic else ""
        has_own, has_twin = self._shares(site, form)
        if has_own or has_twin:
            text = generic + (own if has_own else self._native(own)) + (twin if has_twin else self._native(twin))
        else:
            text = self._native(generic + own + twin)
        return site.prelude + (_under("defined(__HIPCC__)", text) if site.rule == "wave-size" else text)

    def _shares(self, site, form):
        """Whether the other build compiles the site's own function, and its twin."""
        is_c = self.other.name in ("c", "opencl")
        if is_c and form == "template":
            return False, False
        has_own = self.other.name in site.shared_with.split()
        needs_more = (site.rule == "memory-type" and not has_own) or (is_c and site.expression.startswith("T("))
        return has_own, bool(site.twin) and form != "function" and not needs_more

    def _main(self, other):
        calls = []
        for number, (site, form) in enumerate(self.sites):
            present = self._shares(site, form) if other else (True, bool(site.twin) and form != "function")
            if site.rule != "wave-size":
                calls += [f"{name}{number}(5)" for name, there in zip(("site", "twin"), present, strict=True) if there]
        if other and other.name == "opencl":
            return (
                f'#include "sites.h"\n__kernel void all(__global int* out) {{ *out = {" + ".join([*calls, "0"])}; }}\n'
            )
        opening, closing = ("", "") if other else self.surrounding.outer
        text = f'{RUNTIME if opening else ""}{opening}#include "sites.h"\n{closing}#include <stdio.h>\n'
        if not other:
            text += "#include <string>\n"
            calls.append("(int)sizeof(std::string)")  # which a feature macro decides
            kernel = " + ".join(f"site{n}(*out)" for n, (site, _) in enumerate(self.sites) if site.qualifiers)
            text += _under("defined(__HIPCC__)", f"__global__ void all(int* out) {{ *out = {kernel or 0}; }}\n")
        return text + "int main() {\n" + "".join(f'    printf("%d ", {call});\n' for call in calls) + "}\n"


def _under(condition, text):
    return f"#if {condition}\n{text}#endif\n"


def crossing(seed):
    """The three lists have lengths with no common factor, so 630 seeds in a row give every triple."""
    chance = random.Random(seed)
    first = SITES[seed % len(SITES)]
    sites = [first, *chance.sample([site for site in SITES if site != first], 2)]
    forms = [(site, chance.choice(FORMS)) for site in sites]
    return Crossing(forms, SURROUNDINGS[seed % len(SURROUNDINGS)], OTHERS[seed % len(OTHERS)])
