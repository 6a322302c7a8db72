"""Runs a function's statements. A branch runs both arms, each for the lanes that take it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import or_
from typing import Any, cast

import numpy as np

from hipcompat.verification.evaluator.arithmetic import COPIES, convert, operate
from hipcompat.verification.evaluator.lanes import Mask, dtype, join, split
from hipcompat.verification.evaluator.memory import ByteOrder, Cell, Cells, Memory, from_bytes, to_cells, untyped
from hipcompat.verification.evaluator.terms import Value
from hipcompat.verification.hardware import Processor, ptx
from hipcompat.verification.hardware.ieee import Operation, bits
from hipcompat.verification.lowering import nodes
from hipcompat.verification.lowering.nodes import POINTER, Expression, Function, Location, Statement, Type, Unsupported

LOOP_LIMIT = 20_000
"""Turns of all loops together, in one run."""
_PLAIN = Processor()


class UndefinedBehaviour(Exception):
    def __init__(self, what: str, location: Location, lane: int) -> None:
        super().__init__(f"{location}: {what}")
        self.what = what
        self.location = location
        self.lane = lane


@dataclass(frozen=True)
class Run:
    values: Value
    """An element per lane. A `const char*` result is given as the bytes of its string."""
    returns: tuple[Location, ...]
    """The return statements that any lane ran, in order."""


def run(
    function: Function, arguments: Sequence[Value], byte_order: ByteOrder = "little", processor: Processor = _PLAIN
) -> Run:
    """Calls `function` once for each lane of `arguments`: arrays of one length, and of its parameters' types.

    Raises UndefinedBehaviour if any lane meets some, and Unsupported for a byte copy of varying size.
    """
    machine = Machine(Memory(byte_order), processor)
    lanes = np.ones(len(arguments[0]) if arguments else 1, bool)
    with np.errstate(all="ignore"):
        result = machine.call(function, arguments, lanes)
        if function.result == POINTER:
            result = machine.memory.text(result, lanes, partial(machine.forbid, function.location, lanes))
    return Run(np.broadcast_to(result, lanes.shape), tuple(machine.returns))


@dataclass(slots=True)
class _Frame:
    locals: dict[int, Value] = field(default_factory=dict)
    result: Value = None
    jumps: dict[str, Mask | None] = field(default_factory=dict)
    """The lanes that wait for the end of the innermost loop or switch, and for the next turn of the loop."""


@dataclass
class Machine:
    memory: Memory
    processor: Processor
    frame: _Frame = field(default_factory=_Frame)
    statics: dict[int, Value] = field(default_factory=dict)
    returns: list[Location] = field(default_factory=list)
    turns: int = 0

    def forbid(self, location: Location, running: Mask, bad: Value, what: str) -> None:
        if not bad.ndim:
            if bad:
                raise UndefinedBehaviour(what, location, int(running.argmax()))
        elif (guilty := bad & running).any():
            raise UndefinedBehaviour(what, location, int(guilty.argmax()))

    def call(self, function: Function, arguments: Sequence[Value], running: Mask) -> Value:
        caller, mark = self.frame, self.memory.mark()
        frame = self.frame = _Frame()
        for (number, of), argument in zip(function.parameters, arguments, strict=True):
            frame.locals[number] = self.memory.allocate(of, to_cells(argument, of), running)
        unfinished = self.execute(function.body, running)
        if unfinished is not None and function.result.kind != "void":
            self.forbid(function.location, running, unfinished, f"{function.name} ends without returning a value")
        self.memory.release(mark)
        self.frame = caller
        return frame.result

    # Statements. Each gives back the lanes that go on to the next one, or None.

    def execute(self, statement: Statement, running: Mask | None) -> Mask | None:
        if running is None:
            return None
        if not isinstance(statement, Expression):
            return _STATEMENTS[type(statement)](self, statement, running)
        mark = self.memory.mark()
        self.evaluate(statement, running)
        self.memory.release(mark)
        return running

    def block(self, node: nodes.Block, running: Mask | None) -> Mask | None:
        mark = self.memory.mark()
        for statement in node.statements:
            running = self.execute(statement, running)
        self.memory.release(mark)
        return running

    def declare(self, node: nodes.Declare, running: Mask) -> Mask:
        # The name is in scope, and uninitialised, within its own initialiser.
        pointer = self.frame.locals[node.number] = self.memory.allocate(node.type, {}, running)
        if node.value is not None:
            mark = self.memory.mark()
            self.memory.initialise(pointer, to_cells(self.evaluate(node.value, running), node.type))
            if not node.extends_temporary:
                self.memory.release(mark)
        return running

    def branch(self, node: nodes.If, running: Mask) -> Mask | None:
        holds, fails = split(running, self.evaluate(node.condition, running))
        after_true, after_false = self.execute(node.if_true, holds), self.execute(node.if_false, fails)
        return running if after_true is holds and after_false is fails else join(after_true, after_false)

    def switch(self, node: nodes.Switch, running: Mask) -> Mask | None:
        value, jumps = self.evaluate(node.value, running), self.frame.jumps
        outer_break = jumps.pop("break", None)
        labels = (np.array(section.labels, np.int64).astype(value.dtype) for section in node.sections)
        matches = [reduce(or_, (value == label for label in each), np.False_) for each in labels]
        unmatched = split(running, reduce(or_, matches, np.False_))[1]
        falling = None
        for section, match in zip(node.sections, matches, strict=True):
            falling = join(falling, split(running, match)[0])
            if section.is_default:
                falling, unmatched = join(falling, unmatched), None
            falling = self.execute(section.body, falling)
        after = join(join(falling, unmatched), jumps.get("break"))
        jumps["break"] = outer_break
        return after

    def loop(self, node: nodes.Loop, running: Mask | None) -> Mask | None:
        outer, self.frame.jumps = self.frame.jumps, {}
        jumps = self.frame.jumps
        done, is_testing = None, node.tests_first
        while running is not None:
            self.turns += 1
            if self.turns > LOOP_LIMIT:
                self.forbid(node.condition.location, running, running, f"loops have not ended after {LOOP_LIMIT} turns")
            if is_testing:
                running, leaving = split(running, self.goes_on(node, running))
                done = join(done, leaving)
            running = self.execute(node.body, running)
            running = self.execute(node.step, join(running, jumps.pop("continue", None)))
            is_testing = True
        self.frame.jumps = outer
        return join(done, jumps.get("break"))

    def goes_on(self, node: nodes.Loop, running: Mask) -> Value:
        return self.evaluate(node.condition, running)

    def jump(self, node: nodes.Jump, running: Mask) -> None:
        self.frame.jumps[node.keyword] = join(self.frame.jumps.get(node.keyword), running)

    def leave(self, node: nodes.Return, running: Mask) -> None:
        value = node.value and self.evaluate(node.value, running)
        earlier = self.frame.result
        self.frame.result = value if earlier is None else self.memory.choose(running, value, earlier)
        self.returns.append(node.location)

    # Expressions

    def evaluate(self, node: Expression, running: Mask) -> Value:
        return _EXPRESSIONS[type(node)](self, node, running)

    def constant(self, node: nodes.Constant, _: Mask) -> Value:
        if isinstance(node.value, bytes):
            return from_bytes(node.value)
        return dtype(node.type).type(node.value)

    def aggregate(self, node: nodes.Aggregate, running: Mask) -> Cells:
        cells: Cells = {}
        for offset, part in node.parts:
            value = to_cells(self.evaluate(part, running), part.type)
            cells = self.memory.overlay(cells, offset, part.type.size, value)
        return cells

    def local(self, node: nodes.Local, _: Mask) -> Value:
        return self.frame.locals[node.number]

    def static(self, node: nodes.Static, running: Mask) -> Value:
        if id(node) not in self.statics:
            caller, self.frame = self.frame, _Frame()
            value = to_cells(self.evaluate(node.value, running), node.value.type)
            self.statics[id(node)], self.frame = self.memory.allocate(node.value.type, value, None), caller
        return self.statics[id(node)]

    def temporary(self, node: nodes.Temporary, running: Mask) -> Value:
        of = node.value.type
        return self.memory.allocate(of, to_cells(self.evaluate(node.value, running), of), running)

    def offset(self, node: nodes.Offset, running: Mask) -> Value:
        pointer, index = self.evaluate(node.pointer, running), self.evaluate(node.index, running)
        forbid = partial(self.forbid, node.location, running)
        # With no array length to go by, the limit only keeps the product in range.
        lowest, bound = (-(2**31), 2**31) if node.bound is None else (0, node.bound)
        forbid((index < lowest) | (index >= bound), "an index is out of range")
        return self.memory.advance(pointer, index.astype(np.int64) * node.stride, running, forbid)

    def member(self, node: nodes.Member, running: Mask) -> Value:
        return self.evaluate(node.pointer, running) + node.offset

    def load(self, node: nodes.Load, running: Mask) -> Value:
        pointer = self.evaluate(node.pointer, running)
        return self.memory.load(pointer, node.type, running, partial(self.forbid, node.location, running))

    def store(self, node: nodes.Store, running: Mask) -> Value:
        value, pointer = self.evaluate(node.value, running), self.evaluate(node.pointer, running)
        self.memory.store(pointer, node.value.type, value, running, partial(self.forbid, node.location, running))
        return pointer

    def let(self, node: nodes.Let, running: Mask) -> Value:
        of = node.value.type
        value = to_cells(self.evaluate(node.value, running), of)
        self.frame.locals[node.number] = self.memory.allocate(of, value, running)
        return self.evaluate(node.body, running)

    def convert(self, node: nodes.Convert, running: Mask) -> Value:
        value = self.evaluate(node.operand, running)
        forbid = partial(self.forbid, node.location, running)
        return None if node.type.kind == "void" else convert(self.processor, forbid, value, node.type)

    def bit_cast(self, node: nodes.BitCast, running: Mask) -> Value:
        cells = to_cells(self.evaluate(node.operand, running), node.operand.type)
        return self.memory.reinterpret(cells, node.type, running, partial(self.forbid, node.location, running))

    def operation(self, node: nodes.Operation, running: Mask) -> Value:
        operands = [self.evaluate(operand, running) for operand in node.operands]
        forbid = partial(self.forbid, node.location, running)
        if node.operator == ",":
            return operands[-1]
        if node.operator not in COPIES:
            return self._operate(node, operands, running)
        target, source, size = operands
        if size.ndim:
            raise Unsupported("a byte copy whose size depends on the input", node.location)
        if node.operator == "__builtin_memcpy":
            forbid(abs(target - source) < int(size), "memcpy's source and target overlap")
        chunk = Type("object", int(size), 1)
        self.memory.store(target, chunk, untyped(self.memory.load(source, chunk, running, forbid)), running, forbid)
        return target

    def _operate(self, node: nodes.Operation, operands: Sequence[Value], running: Mask) -> Value:
        """A vector goes to a target's own builtin as a list of lanes. Anything else works lane by lane."""
        forbid, element = partial(self.forbid, node.location, running), node.type.element
        apply = partial(operate, self.processor, forbid, node.operator)
        given = [
            self.memory.lanes(value, operand.type, running, forbid) if operand.type.element else value
            for value, operand in zip(operands, node.operands, strict=True)
        ]
        if element is None:
            return apply(*given)
        is_whole = node.operator.startswith(("__builtin_amdgcn", "__builtin_ia32"))
        lanes = apply(*given) if is_whole else list(map(apply, *given))
        return {index * element.size: Cell(lane, element) for index, lane in enumerate(lanes)}

    def instruction(self, node: nodes.Instruction, running: Mask) -> Value:
        operands = [self.evaluate(operand, running) for operand in node.operands]
        forbid = partial(self.forbid, node.location, running)
        model, word = ptx.model_of(node.opcode), Type("unsigned", node.type.size, node.type.size)
        if node.opcode.startswith("atom."):
            pointer, chunk = operands[0], Type("object", word.size, word.size)
            held = operands[0] = self.memory.reinterpret(
                self.memory.load(pointer, chunk, running, forbid), word, running, forbid
            )
        try:
            result = cast(Operation, model)(*(each if each.dtype == bool else bits(each) for each in operands))
            result = result.view(dtype(node.type))
        except (AttributeError, TypeError, ValueError):
            raise Unsupported(f"{node.opcode} with these operands", node.location) from None
        if not node.opcode.startswith("atom."):
            return result
        self.memory.store(pointer, chunk, {0: Cell(result, None)}, running, forbid)
        return held.view(dtype(node.type))

    def choice(self, node: nodes.Choice, running: Mask) -> Value:
        holds, fails = split(running, self.evaluate(node.condition, running))
        if holds is None or fails is None:
            return self.evaluate(node.if_false if holds is None else node.if_true, running)
        one, other = self.evaluate(node.if_true, holds), self.evaluate(node.if_false, fails)
        return None if node.type.kind == "void" else self.memory.choose(holds, one, other)

    def invoke(self, node: nodes.Call, running: Mask) -> Value:
        return self.call(node.function, [self.evaluate(argument, running) for argument in node.arguments], running)


_STATEMENTS: dict[type, Callable[[Machine, Any, Mask], Mask | None]] = {
    nodes.Block: Machine.block,
    nodes.Declare: Machine.declare,
    nodes.If: Machine.branch,
    nodes.Switch: Machine.switch,
    nodes.Loop: Machine.loop,
    nodes.Jump: Machine.jump,
    nodes.Return: Machine.leave,
}
_EXPRESSIONS: dict[type, Callable[[Machine, Any, Mask], Value]] = {
    nodes.Constant: Machine.constant,
    nodes.Aggregate: Machine.aggregate,
    nodes.Local: Machine.local,
    nodes.Static: Machine.static,
    nodes.Temporary: Machine.temporary,
    nodes.Offset: Machine.offset,
    nodes.Member: Machine.member,
    nodes.Load: Machine.load,
    nodes.Store: Machine.store,
    nodes.Let: Machine.let,
    nodes.Convert: Machine.convert,
    nodes.BitCast: Machine.bit_cast,
    nodes.Operation: Machine.operation,
    nodes.Instruction: Machine.instruction,
    nodes.Choice: Machine.choice,
    nodes.Call: Machine.invoke,
}
