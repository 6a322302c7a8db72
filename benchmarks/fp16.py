"""Times the float headers on the host, and prints a Markdown table. Needs libfp16's header and ml_dtypes."""

import argparse
import subprocess
import tempfile
import timeit
from functools import cache, partial
from pathlib import Path

import ml_dtypes
import numpy as np

from hipcompat.headers.generate import generate

SOURCE = Path(__file__).with_suffix(".cpp")
DTYPES = {
    "float": np.float32,
    "bfloat16": ml_dtypes.bfloat16,
    "fp8_e4m3": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2_fnuz": ml_dtypes.float8_e5m2fnuz,
}
VALUES = 1 << 16


@cache
def ml_dtypes_time(case: str) -> float:
    source, target = (DTYPES[name] for name in case.split(" to "))
    random = np.random.default_rng(1)
    values = np.ldexp(random.uniform(1, 2, VALUES) * random.choice([-1, 1], VALUES), random.integers(-10, 7, VALUES))
    convert = partial(np.copyto, np.empty(VALUES, target), values.astype(source), "unsafe")
    return min(timeit.repeat(convert, number=1, repeat=300)) * 1e9 / VALUES


def measure(command: list[str], folder: Path, rounds: int) -> dict[tuple[str, str], tuple[float, float]]:
    """For each case and rival, our best nanoseconds a value and the rival's."""
    subprocess.run([*command, f"-I{folder}", SOURCE, "-o", folder / "program"], check=True)
    best: dict[tuple[str, str], tuple[float, float]] = {}
    for _ in range(rounds):
        for line in subprocess.check_output([folder / "program"], text=True).splitlines():
            case, rival, ours, theirs = line.split("\t")
            times = float(ours), ml_dtypes_time(case) if rival == "ml_dtypes" else float(theirs)
            earlier = best.get((case, rival), times)
            best[case, rival] = min(earlier[0], times[0]), min(earlier[1], times[1])
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", metavar="COMMAND", help='a compiler with its flags, such as "g++ -O2"')
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder), ["fp8"])
        columns = [measure(build.split(), Path(folder), arguments.rounds) for build in arguments.builds]
    print("| Case | Rival |", " | ".join(f"`{build}`" for build in arguments.builds), "|")
    print("|---" * (len(columns) + 2) + "|")
    for row in columns[0]:
        cells = (f"{ours:.2f} ({ours / theirs:.2f})" for ours, theirs in (column[row] for column in columns))
        print("|", " | ".join([*row, *cells]), "|")


if __name__ == "__main__":
    main()
