"""Times `hipcompat check` beside clang-query on any tree, one after the other, on the same cores.

    python benchmarks/speed.py TREE [--runs N] [--sample N] [-- EXTRA_COMPILER_FLAGS]

clang-query gets real HIP 6.2 headers (tests/get-sdks), each translation unit's include folders, and one process a
core. It is timed once, with the matcher for vec-data alone, which favours it in the comparison with all rules. So
does a missing third-party header, at which it stops reading includes.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from hipcompat import Settings
from hipcompat.codemod.project import kinds
from hipcompat.codemod.project.project import Project
from hipcompat.codemod.project.tree import Tree

SDK = Path(os.environ.get("HIP_SDKS", Path.home() / ".cache/hip-sdks")) / "6.2/include"
VECTOR = 'cxxRecordDecl(hasAnyName("::HIP_vector_type", "::HIP_vector_base"))'
MATCHER = f'memberExpr(unless(isExpansionInSystemHeader()), member(allOf(hasName("data"), hasAncestor({VECTOR}))))'
AS_HIP = "-x hip --cuda-host-only -nogpulib -nogpuinc -include __clang_hip_runtime_wrapper.h -std=c++17".split()


def include_folders(project: Project, unit: str) -> list[str]:
    """What a build would pass: the folder from which each of the unit's includes is spelled."""
    edges = (edge for path in sorted(project.graph.closure(unit)) for edge in project.graph.edges(path))
    spelled = ((edge.target, "/" + edge.include.name) for edge in edges if edge.target)
    return list(dict.fromkeys(target.removesuffix(name) for target, name in spelled if target.endswith(name)))


def query(project: Project, unit: str, flags: list[str]) -> str:
    # Like hipcompat, it leaves C++ that reaches no HIP header as it is. That is the cheaper way to parse it.
    is_hip = any(edge.hip_header for path in project.graph.closure(unit) for edge in project.graph.edges(path))
    language = AS_HIP if is_hip or kinds.extension(unit) in kinds.GPU_ONLY else []
    includes = [f"-I{folder}" for folder in include_folders(project, unit)]
    compiler = [*language, "-w", "-D__HIP_PLATFORM_AMD__", "-isystem", str(SDK), *includes, *flags]
    done = subprocess.run(["clang-query-19", "-c", f"match {MATCHER}", unit, "--", *compiler], capture_output=True)
    return (done.stdout + done.stderr).decode(errors="replace")


def time_peer(tree: Path, flags: list[str], sample: int | None) -> tuple[float, str]:
    """Seconds, and what it got through. With a sample, the seconds are scaled up to all the units."""
    project = Project(Tree(str(tree.resolve())), Settings())
    every = sorted(filter(kinds.is_source, project.tree.listing.files))
    units = random.Random(0).sample(every, min(sample or len(every), len(every)))
    for unit in units:
        project.graph.closure(unit)  # not the peer's time
    start = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        printed = "".join(pool.map(lambda unit: query(project, unit, flags), units))
    seconds = (time.perf_counter() - start) * len(every) / len(units)
    places = set(re.findall(r'(?m)^(.*): note: "root"', printed))
    cut_short = printed.count("fatal error: ")
    return (
        seconds,
        f"{len(units)} of {len(every)} translation units ({cut_short} cut short by an error), {len(places)} places",
    )


def time_hipcompat(tree: Path, cache: str) -> tuple[float, int]:
    """Seconds, and the peak memory of any one process in MB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "hipcompat", "check"]
    environment = os.environ | {"HIPCOMPAT_CACHE_DIR": cache}
    process = subprocess.Popen(command, cwd=tree, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"`hipcompat check` failed in {tree}")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", type=Path)
    parser.add_argument("flags", nargs="*", help="further compiler flags for clang-query")
    parser.add_argument("--runs", type=int, default=3, help="of hipcompat; the median counts (default: 3)")
    parser.add_argument("--sample", type=int, metavar="N", help="time clang-query on N random units, and scale up")
    parser.add_argument("--no-peer", action="store_true", help="time hipcompat alone")
    arguments = parser.parse_intermixed_args()

    peer = None
    if not arguments.no_peer:
        peer, work = time_peer(arguments.tree, arguments.flags, arguments.sample)
        print(f"clang-query        {peer:7.1f} s  {work}", flush=True)
    first, second = [], []
    for _ in range(arguments.runs):
        with TemporaryDirectory() as cache:
            first.append(time_hipcompat(arguments.tree, cache))
            second.append(time_hipcompat(arguments.tree, cache))
    for label, runs in (("nothing cached", first), ("second run", second)):
        seconds, memory = sorted(runs)[len(runs) // 2][0], max(memory for _, memory in runs)
        print(f"{label:<18} {seconds:7.2f} s  {memory} MB" + (f"  {peer / seconds:.0f} times as fast" if peer else ""))


if __name__ == "__main__":
    main()
