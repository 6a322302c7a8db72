"""Times the commit hook, `generate`, and how `check` grows with its input, on synthetic trees.

python benchmarks/latency.py
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

HIPCOMPAT = str(Path(sys.executable).with_name("hipcompat"))
FUNCTION = "int step_{0}(const Options& options, int value) {{ return value * options.scale + {0}; }}\n"
SITE = "__device__ float lane_{0}(float4 v{0}) {{ return v{0}.data[{0} % 4] + ((float4){0}.5f).w; }}"
HEADER = '#pragma once\n#include "acme/options.h"\n'
PREAMBLE = '#include <vector>\n#include <string>\n#include "acme/module_{0}.h"\n'


def run(folder: Path, *words: str) -> tuple[float, int]:
    """Seconds, and the peak memory of any one process in MB. As in a commit, the named files have just changed."""
    for source in (folder / word for word in words if word.startswith("src/")):
        source.write_text(source.read_text() + "\n")
    start = time.perf_counter()
    process = subprocess.Popen([HIPCOMPAT, *words], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"`hipcompat {words[0]}` failed in {folder}")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def repository(folder: Path, files: int, kernels: int = 0, sites: int = 1, end: str = "\n", depth: int = 0) -> Path:
    """`files` of plain C++ in modules of a hundred, and `kernels` with `sites` pairs of findings in each.

    Each pair is followed by `end`, and the kernels include a chain of `depth` headers.
    """
    texts = {"include/acme/options.h": "#pragma once\nstruct Options { int scale; };\n"}
    body = "".join(map(FUNCTION.format, range(60)))
    for index in range(files):
        texts[f"include/acme/module_{index // 100}.h"] = HEADER
        texts[f"src/module_{index // 100}/file_{index}.cpp"] = PREAMBLE.format(index // 100) + body
    for index in range(kernels):
        includes = "#include <hip/hip_runtime.h>\n" + PREAMBLE.format(0) + '#include "link_0.h"\n' * bool(depth)
        texts[f"src/kernels/kernel_{index}.hip"] = includes + end.join(map(SITE.format, range(sites))) + "\n"
    for index in range(depth):
        texts[f"include/link_{index}.h"] = f'#include "link_{index + 1}.h"\n' * (index + 1 < depth)
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    subprocess.run("git init -q && git add .", shell=True, cwd=folder, check=True)
    return folder


def main() -> None:
    with TemporaryDirectory() as scratch:
        top = Path(scratch)
        os.environ["HIPCOMPAT_CACHE_DIR"] = str(top / "cache")
        large = repository(top / "large", 20_000, kernels=1)
        plain = [f"src/module_{index}/file_{index * 100}.cpp" for index in range(20)]
        for label, words in {
            "hook, 20 files with no site, among 20,000": ["check", "--force-exclude", *plain],
            "hook, one file with two sites, among 20,000": ["check", "--force-exclude", "src/kernels/kernel_0.hip"],
            "the same with --diff": ["check", "--force-exclude", "--diff", "src/kernels/kernel_0.hip"],
            "generate": ["generate", "-o", "generated"],
        }.items():
            print(f"{label:<48}{statistics.median(run(large, *words)[0] for _ in range(9)):7.3f} s", flush=True)

        for label, sizes in {
            "2,000 and 20,000 files with no site": ({"files": 2000}, {"files": 20_000}),
            "10 and 100 files with sites": ({"files": 1, "kernels": 10}, {"files": 1, "kernels": 100}),
            "1,000 and 10,000 sites in a file": ({"files": 1, "kernels": 1, "sites": n} for n in (500, 5000)),
            "1,000 and 10,000 sites on a line": (
                {"files": 1, "kernels": 1, "sites": n, "end": " "} for n in (500, 5000)
            ),
            "includes 19 and 190 deep": ({"files": 1, "kernels": 1, "depth": n} for n in (19, 190)),
        }.items():
            trees = [repository(top / f"{label} {index}", **size) for index, size in enumerate(sizes)]
            (small, least), (big, most) = (run(tree, "check", "--diff", "--no-cache") for tree in trees)
            print(f"{label:<48}{small:7.3f} s {big:7.3f} s  x{big / small:.1f}  {least} MB {most} MB", flush=True)


if __name__ == "__main__":
    main()
