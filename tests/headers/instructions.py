"""Each PTX instruction that the headers use, alone: the CUDA that runs it, and what its model says that it gives."""

import re

import numpy as np

from hipcompat.headers.formats import BFLOAT16, E4M3, E5M2, HALF
from hipcompat.verification import inputs
from hipcompat.verification.checks import Check
from hipcompat.verification.hardware import ptx
from hipcompat.verification.kinds import INT, UINT, small_float
from hipcompat.verification.suites.floats import DOUBLE, FLOAT
from tests.headers.conformance import Case

FORMATS = {"f16": HALF, "bf16": BFLOAT16, "e4m3": E4M3, "e5m2": E5M2}
KINDS = {"f32": FLOAT, "f64": DOUBLE, "s32": INT, "b32": UINT}
KINDS |= {name + "x2" * (lanes - 1): small_float(format, lanes) for name, format in FORMATS.items() for lanes in (1, 2)}
REGISTERS = {16: ("h", "unsigned short"), 32: ("r", "unsigned"), 64: ("l", "verify_word")}
# `selp` runs with each `setp`.
STATEMENT = re.compile(r'asm(?: volatile)?\("(?:\{ \.reg \.pred p; )?([\w.]+) [%\w]+((?:, [^,;]+)+);')


def cases(folder):
    text = "".join(path.read_text() for path in sorted(folder.glob("hipcompat_*.h")))
    found = STATEMENT.findall(text)
    assert len(found) == len(re.findall(r'asm(?: volatile)?\("[^"]', text))
    return [case(opcode, count) for opcode, count in {opcode: rest.count(",") for opcode, rest in found}.items()]


def case(opcode, count):
    kinds = [KINDS[word] for word in opcode.split(".") if word in KINDS]
    result, parameters = INT if opcode.startswith("setp") else kinds[0], (kinds[-1],) * count
    values = inputs.integers() if parameters == (INT,) else inputs.sample(parameters, result.format)
    arguments = list(map(kinds[-1].to_bits, values))
    if opcode == "atom.cas.b32":
        arguments[1][::2] = arguments[0][::2]
    with np.errstate(all="ignore"):
        expected = ptx.model_of(opcode)(*(column.astype(f"u{kinds[-1].width // 8}") for column in arguments))
    check = Check(opcode, opcode, parameters, result, "", None, (), setup=cuda(opcode, parameters, result))
    return Case(check, arguments, expected.astype(np.uint64))


def cuda(opcode, parameters, result):
    """Reads `in` and writes `out[row]`. The result of an atomic instruction is what it leaves in memory."""
    letter, word = REGISTERS[parameters[0].width]
    operands = [f'"{letter}"(static_cast<{word}>(in[{index}]))' for index in range(len(parameters))]
    sources = [f"%{index + 1}" for index in range(len(parameters))]
    before, after, text = "", "out[row] = result;", f"{opcode} %0, {', '.join(sources)};"
    if opcode.startswith("setp"):
        text = f"{{ .reg .pred p; {text.replace('%0', 'p')} selp.s32 %0, 1, 0, p; }}"
    if opcode.startswith("atom"):
        before, after, text = "out[row] = in[0];", "", text.replace("%1", "[%1]")
        operands[0] = '"l"(out + row)'
    letter, word = REGISTERS[result.width]
    statement = f'asm volatile("{text}" : "={letter}"(result) : {", ".join(operands)} : "memory");'
    return f"{word} result; {before} {statement} {after}"
