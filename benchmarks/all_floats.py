"""Sends all 2^32 floats through the headers' conversions on the host, and compares them with ml_dtypes's and NumPy's.

python -m benchmarks.all_floats "g++ -O2"
"""

import argparse
import ctypes
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np

from hipcompat.headers.generate import generate

DTYPES = {
    "half": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "fp8_e4m3": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2": ml_dtypes.float8_e5m2,
    "fp8_e4m3_fnuz": ml_dtypes.float8_e4m3fnuz,
    "fp8_e5m2_fnuz": ml_dtypes.float8_e5m2fnuz,
}
# Each C++ expression of the float x, with the type that it gives and the oracle that judges it.
CASES = {
    **{f"{cast}<{name}>(x)": (name, cast) for name in DTYPES for cast in ("fp8_cast", "fp8_cast_sat")},
    **{f"float2{name}_{mode}(x)": (name, mode) for name in ("half", "bfloat16") for mode in ("rz", "rd", "ru")},
}
BATCH = 1 << 20


def expected(floats: np.ndarray, name: str, oracle: str) -> np.ndarray:
    """The libraries only round to nearest. The other modes take its neighbour, where it lies on the wrong side."""
    dtype = DTYPES[name]
    if oracle == "fp8_cast_sat":
        largest = np.float32(ml_dtypes.finfo(dtype).max)
        return np.clip(floats, -largest, largest).astype(dtype)
    nearest = floats.astype(dtype)
    if oracle == "fp8_cast":
        return nearest
    # A value's bits grow with its size, on either side of zero.
    excess = abs(nearest.astype(np.float32)) - abs(floats)
    outward = {"rz": False, "rd": floats < 0, "ru": floats > 0}[oracle]
    return (nearest.view(np.uint16) + np.where(outward, excess < 0, -1 * (excess > 0))).astype(np.uint16).view(dtype)


def mismatches(library: Path, start: int) -> Counter[str]:
    floats = np.arange(start, start + BATCH, dtype=np.uint32).view(np.float32)
    wrong: Counter[str] = Counter()
    for number, (case, (name, oracle)) in enumerate(CASES.items()):
        with np.errstate(all="ignore"):
            theirs = expected(floats, name, oracle)
            ours = np.empty_like(theirs)
            ctypes.CDLL(library)[f"convert{number}"](*(ctypes.c_void_p(each.ctypes.data) for each in (floats, ours)))
            differ = ours.view(f"u{ours.itemsize}") != theirs.view(f"u{ours.itemsize}")
            wrong[case] = np.count_nonzero(~(np.isnan(ours[differ]) & np.isnan(theirs[differ])))
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", help='with its flags, such as "g++ -O2"')
    parser.add_argument("--step", type=int, default=1, help="try only one in so many batches of 2^20 floats")
    arguments = parser.parse_args()
    source = '#include "hipcompat_fp8.h"\nusing namespace hipcompat;\n' + "".join(
        f'extern "C" void convert{number}(const float* in, {name}* out) {{\n'
        f"  for (int i = 0; i < {BATCH}; ++i) {{ const float x = in[i]; out[i] = {case}; }}\n}}\n"
        for number, (case, (name, _)) in enumerate(CASES.items())
    )
    starts, wrong = range(0, 1 << 32, BATCH * arguments.step), Counter[str]()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor() as pool:
        generate(folder, ["fp8"])
        library = Path(folder, "convert.so")
        command = [*arguments.compiler.split(), "-shared", "-fPIC", f"-I{folder}", "-x", "c++", "-", "-o", library]
        subprocess.run(command, input=source, text=True, check=True)
        for batch in pool.map(partial(mismatches, library), starts):
            wrong.update(batch)
    for case, count in wrong.items():
        print(f"{case}: {count} wrong of {len(starts) * BATCH:,}")
    return int(wrong.total() > 0)


if __name__ == "__main__":
    sys.exit(main())
