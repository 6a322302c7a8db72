"""Compiles device functions for an AMD GPU, and reads their instructions."""

import re

from tests import toolchain

_NOT_WORK = ("s_waitcnt", "s_wait_", "s_setpc_b64", "s_nop", "s_delay_alu")


def compile_functions(generated, source, *flags, version="6.2", arch="gfx90a"):
    """The opcodes of each function that is named by `define`, in order, without waits and the return."""
    command = [*toolchain.hip_assembly(version, arch), *flags, "-Wno-return-type-c-linkage", f"-I{generated}", "-"]
    assembly = toolchain.run(command, input=source)
    functions = {}
    for name, body in re.findall(r"^tested_(\w+):(.*?)^\.Lfunc_end", assembly, re.M | re.S):
        opcodes = (re.sub(r"_e(32|64)$", "", line.split()[0]) for line in toolchain.instructions(body))
        functions[name] = [opcode for opcode in opcodes if not opcode.startswith(_NOT_WORK)]
    return functions


def define(name, parameters, body, result="auto"):
    return f'extern "C" __device__ __attribute__((used)) {result} tested_{name}({parameters}) {{ {body} }}\n'
