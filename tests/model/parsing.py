"""Parses source against the model alone, with the libclang that the package depends on."""

from functools import cache

from clang import cindex

from tests.toolchain import ROOT, absent

FRONTEND = ROOT / "hipcompat/frontend"
MODEL = ROOT / "hipcompat/hip/model"
HIP = ["-x", "hip", "-nogpuinc", "-nogpulib", "-std=c++17"]
HOST = [*HIP, "--cuda-host-only"]
DEVICE = [*HIP, "--cuda-device-only", "--offload-arch=gfx90a"]
FACES = {"6.2": [], "7.1": ["-DHIP_VERSION_MAJOR=7"]}


def errors(source, flags):
    model = ["-isystem", str(MODEL), "-isystem", str(FRONTEND / "builtin"), "-include", "hip/hip_runtime.h"]
    unit = cindex.Index.create().parse("source", [*flags, *model], [("source", source)])
    return [str(diagnostic) for diagnostic in unit.diagnostics if diagnostic.severity >= cindex.Diagnostic.Error]


@cache
def _has_cxx_library():
    return not errors("#include <utility>", HOST)


def need_cxx_library():
    if not _has_cxx_library():
        absent("libclang finds no C++ standard library on this machine")
