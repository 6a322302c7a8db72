"""NVIDIA's run-time compiler, which needs no GPU."""

import ctypes
import sysconfig
from pathlib import Path

from tests import toolchain


def to_ptx(source, *flags):
    """The source must compile without a word."""
    packages = Path(sysconfig.get_path("purelib"))
    libraries = [path for name in ("nvrtc-builtins", "nvrtc") for path in packages.glob(f"nvidia/*/lib/lib{name}.so.*")]
    *_, nvrtc = map(ctypes.CDLL, libraries or toolchain.absent("nvidia-cuda-nvrtc is not installed"))
    program, text = ctypes.c_void_p(), ctypes.create_string_buffer(1 << 22)
    options = [flag.encode() for flag in flags]
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
    status = nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    nvrtc.nvrtcGetProgramLog(program, text)
    assert (status, text.value) == (0, b""), text.value.decode()
    nvrtc.nvrtcGetPTX(program, text)
    return text.value.decode()
