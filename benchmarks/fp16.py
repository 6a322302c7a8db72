"""Times the fp16 header's host conversions beside libfp16's and HIP's, and prints a Markdown table."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from hipcompat.headers.generate import generate

SOURCE = Path(__file__).with_suffix(".cpp")
CASES = ("float to half, normal", "float to half, random", "half to float, normal", "half to float, random")
ROUNDS = 5


def measure(command: list[str], implementations: dict[str, list[str]], folder: Path) -> dict[str, list[float]]:
    """Each implementation's best nanoseconds a value. They take turns, so that they share any noise."""
    for name, flags in implementations.items():
        subprocess.run([*command, *flags, f"-I{folder}", SOURCE, "-o", folder / name], check=True)
    best = {name: [float("inf")] * len(CASES) for name in implementations}
    digests = {}
    for name in [*implementations] * ROUNDS:
        printed = subprocess.check_output([folder / name], text=True).split()
        best[name] = list(map(min, best[name], map(float, printed[::2])))
        digests[name] = printed[1::2]
    if digests["hipcompat"] != digests["libfp16"]:
        sys.exit(f"hipcompat and libfp16 give different results under {' '.join(command)}")
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hip_include", help="HIP's include folder")
    parser.add_argument("--compilers", nargs="+", default=["g++", "clang++"])
    parser.add_argument("--levels", nargs="+", default=["2", "3"], help="the optimisation levels")
    arguments = parser.parse_args()
    implementations = {
        "hipcompat": [],
        "libfp16": ["-DUSE_LIBFP16"],
        "HIP": ["-DUSE_HIP", "-D__HIP_PLATFORM_AMD__", "-isystem", arguments.hip_include],
    }
    print("| Build |", " | ".join(CASES), "|\n" + "|---" * (len(CASES) + 1) + "|")
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder), ["fp16"])
        for flags in ([], ["-mf16c"]):
            for compiler in arguments.compilers:
                for level in arguments.levels:
                    command = [compiler, f"-O{level}", *flags]
                    times = measure(command, implementations, Path(folder))
                    cells = (" / ".join(f"{time:.2f}" for time in case) for case in zip(*times.values(), strict=True))
                    print(f"| `{' '.join(command)}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
