"""Times the commit hook, `generate`, and how `check` grows with its input, on synthetic trees.

python benchmarks/latency.py
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

HIPCOMPAT = str(Path(sys.executable).with_name("hipcompat"))
FUNCTION = "int step_{0}(const Options& options, int value) {{ return value * options.scale + {0}; }}\n"
SITE = "__device__ float lane_{0}(float4 v{0}) {{ return v{0}.data[{0} % 4] + ((float4){0}.5f).w; }}\n"
HEADER = '#pragma once\n#include "acme/options.h"\n'
PREAMBLE = '#include <vector>\n#include <string>\n#include "acme/module_{0}.h"\n'


def seconds(folder: Path, *words: str, runs: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        done = subprocess.run([HIPCOMPAT, *words], cwd=folder, capture_output=True, text=True)
        if done.returncode > 1:
            sys.exit(done.stderr)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(runs))


def repository(folder: Path, files: int, kernels: int = 0, sites: int = 1) -> Path:
    """`files` of plain C++ in modules of a hundred, and `kernels` with `sites` pairs of findings in each."""
    texts = {"include/acme/options.h": "#pragma once\nstruct Options { int scale; };\n"}
    body = "".join(map(FUNCTION.format, range(60)))
    for index in range(files):
        texts[f"include/acme/module_{index // 100}.h"] = HEADER
        texts[f"src/module_{index // 100}/file_{index}.cpp"] = PREAMBLE.format(index // 100) + body
    for index in range(kernels):
        kernel = "#include <hip/hip_runtime.h>\n" + PREAMBLE.format(0) + "".join(map(SITE.format, range(sites)))
        texts[f"src/kernels/kernel_{index}.hip"] = kernel
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    subprocess.run("git init -q && git add .", shell=True, cwd=folder, check=True)
    return folder


def main() -> None:
    with TemporaryDirectory() as scratch:
        top = Path(scratch)
        large = repository(top / "large", 20_000, kernels=1)
        plain = [f"src/module_{index}/file_{index * 100}.cpp" for index in range(20)]
        for label, words in {
            "hook, 20 files with no site, among 20,000": ["check", "--force-exclude", *plain],
            "hook, one file with two sites, among 20,000": ["check", "--force-exclude", "src/kernels/kernel_0.hip"],
            "the same with --diff": ["check", "--force-exclude", "--diff", "src/kernels/kernel_0.hip"],
            "generate": ["generate", "-o", "generated"],
        }.items():
            print(f"{label:<48}{seconds(large, *words, runs=9):7.3f} s", flush=True)

        for label, sizes in {
            "2,000 and 20,000 files with no site": ({"files": 2000}, {"files": 20_000}),
            "10 and 100 files with sites": ({"files": 1, "kernels": 10}, {"files": 1, "kernels": 100}),
            "1,000 and 10,000 sites in a file": ({"files": 1, "kernels": 1, "sites": n} for n in (500, 5000)),
        }.items():
            trees = [repository(top / f"{label} {index}", **size) for index, size in enumerate(sizes)]
            for option in ([], ["--diff"]):
                small, big = (seconds(tree, "check", *option, runs=1) for tree in trees)
                print(f"{' '.join([label, *option]):<48}{small:7.3f} s {big:7.3f} s  x{big / small:.1f}", flush=True)


if __name__ == "__main__":
    main()
