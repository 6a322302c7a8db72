"""The table behind std-include, against real HIP headers and this machine's libstdc++."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from hipcompat.hip.lost_names import LOST
from tests import toolchain

# A namespace stands for one of its members.
MEMBERS = {
    "std::chrono": "std::chrono::steady_clock",
    "std::chrono_literals": 'std::chrono_literals::operator""ms',
    "std::this_thread": "std::this_thread::sleep_for",
}
IN_CXX = [group for group in LOST if not group.is_only_for_c and not group.is_from_cxx20]
IN_CXX20 = [group for group in LOST if group.is_from_cxx20]
NAMES = frozenset().union(*(group.names for group in IN_CXX))


def declared(command, header, names=NAMES):
    order = sorted(names)
    spelled = [MEMBERS.get(name, name) if "::" in name else f"::{name}" for name in map(bytes.decode, order)]
    probes = (
        f"#ifndef {name.decode().replace(':', '_')}\nnamespace probe{index} {{ using {spelled[index]}; }}\n#endif\n"
        for index, name in enumerate(order)
    )
    flags = ["-fsyntax-only", "-ferror-limit=0", "-fno-spell-checking", "-w", "-"]
    printed = toolchain.attempt([*command, *flags], input=f"#include <{header}>\n" + "".join(probes)).stderr
    assert "fatal error" not in printed
    return set(names) - {order[int(line) // 3 - 1] for line in re.findall(r"<stdin>:(\d+):\d+: error", printed)}


def names_where(holds):
    return {name for group in IN_CXX if holds(group) for name in group.names}


@pytest.mark.parametrize("carrier", ["hip/hip_runtime.h", "hip/hip_runtime_api.h"])
def test_old_hip_declares_them_and_hip_7_does_not(carrier, hip_version):
    expected = set() if hip_version == "7.1" else names_where(lambda group: carrier in group.carriers)
    assert declared(toolchain.host_cxx(hip_version), carrier) == expected


def test_what_the_compiler_keeps_in_hip_mode():
    passes = [[*toolchain.hip("7.1"), side] for side in ("--cuda-host-only", "--cuda-device-only")]
    kept = set.intersection(*(declared(command, "hip/hip_runtime.h") for command in passes))
    device_only = {b"memcpy", b"memset"}
    assert kept - device_only == names_where(lambda group: group.kept_in_hip)


def test_each_provider_declares_its_names_and_no_others():
    headers = sorted({header for group in IN_CXX for header in group.providers})
    command = toolchain.host_cxx()
    with ThreadPoolExecutor(2) as pool:
        found = dict(zip(headers, pool.map(lambda header: declared(command, header), headers), strict=True))
    assert found == {header: names_where(lambda group, header=header: header in group.providers) for header in headers}


def test_what_came_along_since_cxx20():
    names = frozenset().union(*(group.names for group in IN_CXX20))
    kept = {name for group in IN_CXX20 if group.kept_in_hip for name in group.names}
    for command, expected in ((toolchain.host_cxx("6.2"), names), (toolchain.hip("7.1"), kept)):
        assert declared([*command, "-std=c++20"], "hip/hip_runtime.h", names) == expected
    command = [*toolchain.host_cxx(), "-std=c++20"]
    for header in ("atomic", "condition_variable", "iostream", "memory", "mutex", "string", "thread", "vector"):
        provided = {name for group in IN_CXX20 if header in group.providers for name in group.names}
        assert declared(command, header, names) == provided
