"""Objects and their bytes. A pointer is a number: its allocation in the high 32 bits and an offset in the low 32."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from hipcompat.verification.evaluator.lanes import UNSIGNED, Forbid, Mask, dtype
from hipcompat.verification.evaluator.terms import Term, Untraceable, Value, select
from hipcompat.verification.hardware.ieee import bits
from hipcompat.verification.lowering.nodes import Type

ByteOrder = Literal["little", "big"]
_SPAN = 1 << 32
_BYTE = Type("unsigned", 1, 1)


class Cell(NamedTuple):
    """One scalar, kept whole until something asks for its bytes."""

    value: Value
    written_as: Type | None
    """None after a byte copy, which any type may read."""
    unset: Value = None
    """The lanes in which it is uninitialised, if any."""


Cells = dict[int, Cell]
"""The value of an object, by offset. A byte that no cell covers is uninitialised. Never changed in place."""


def from_bytes(content: bytes) -> Cells:
    return {offset: Cell(byte, None) for offset, byte in enumerate(np.frombuffer(content, np.uint8))}


def untyped(cells: Cells) -> Cells:
    return {offset: cell._replace(written_as=None) for offset, cell in cells.items()}


def to_cells(value: Value, of: Type) -> Cells:
    return value if of.kind == "object" else {0: Cell(value, of)}


@dataclass(slots=True)
class _Allocation:
    type: Type
    cells: Cells
    lanes: Mask | None
    """The lanes that made it, and so the only ones that can see it. None for a constant."""


@dataclass
class Memory:
    byte_order: ByteOrder
    _allocations: dict[int, _Allocation] = field(default_factory=dict)
    _stack: list[int] = field(default_factory=list)
    _latest: int = 0

    def allocate(self, of: Type, cells: Cells, lanes: Mask | None) -> Value:
        self._latest += _SPAN
        self._allocations[self._latest] = _Allocation(of, cells, lanes)
        if lanes is not None:
            self._stack.append(self._latest)
        return np.int64(self._latest)

    def initialise(self, pointer: Value, cells: Cells) -> None:
        self._allocations[int(pointer)].cells = cells

    def mark(self) -> int:
        return len(self._stack)

    def release(self, mark: int) -> None:
        """Ends the lifetime of the variables and temporaries made since `mark`."""
        while len(self._stack) > mark:
            del self._allocations[self._stack.pop()]

    def advance(self, pointer: Value, distance: Value, running: Mask, forbid: Forbid) -> Value:
        for address, lanes in self._targets(pointer, running):
            allocation, offset = self._find(address, 0, lanes, forbid)
            outside = (distance < -offset) | (distance > allocation.type.size - offset)
            forbid(outside if lanes is running else outside & lanes, "a pointer leaves its object")
        return pointer + distance

    def load(self, pointer: Value, of: Type, running: Mask, forbid: Forbid) -> Value:
        if not pointer.ndim and (variable := self._allocations.get(int(pointer))) and variable.type is of:
            # A whole variable, read as it was written, is nearly every load and needs no other check.
            if of.kind == "object":
                return variable.cells
            if (cell := variable.cells.get(0)) and cell.written_as is of and cell.unset is None:
                return cell.value
        result = None
        for address, lanes in self._targets(pointer, running):
            allocation, offset = self._find(address, of.size, lanes, forbid, of.alignment)
            value = self._slice(allocation, offset, of.size)
            if of.kind != "object":
                value = self._scalar(value, of, lanes, forbid)
            result = value if result is None else self.choose(lanes, value, result)
        return result

    def store(self, pointer: Value, of: Type, value: Value, running: Mask, forbid: Forbid) -> None:
        for address, lanes in self._targets(pointer, running):
            allocation, offset = self._find(address, of.size, lanes, forbid, of.alignment)
            if allocation.lanes is None:
                forbid(lanes, "a constant is written")
            cells = to_cells(value, of)
            if lanes is not allocation.lanes:
                cells = self.choose(lanes, cells, self._slice(allocation, offset, of.size))
            allocation.cells = self.overlay(allocation.cells, offset, of.size, cells)

    def reinterpret(self, cells: Cells, of: Type, running: Mask, forbid: Forbid) -> Value:
        """The same bytes as a value of another type."""
        return untyped(cells) if of.kind == "object" else self._scalar(untyped(cells), of, running, forbid)

    def lanes(self, cells: Cells, vector: Type, running: Mask, forbid: Forbid) -> list[Value]:
        element = vector.element or vector
        whole = _Allocation(vector, cells, running)
        parts = (self._slice(whole, offset, element.size) for offset in range(0, vector.size, element.size))
        return [self.reinterpret(part, element, running, forbid) for part in parts]

    def text(self, pointer: Value, running: Mask, forbid: Forbid) -> Value:
        """The C string that each lane points to."""
        texts = np.empty(len(running), object)
        for address, lanes in self._targets(pointer, running):
            content = bytearray()
            while True:
                byte = self.load(np.int64(address + len(content)), _BYTE, lanes, forbid)
                forbid(lanes & (byte.ndim > 0), "a string is not a constant")
                if not byte:
                    break
                content.append(byte)
            texts[lanes] = bytes(content)
        return texts

    def choose(self, mask: Mask, chosen: Value, other: Value) -> Value:
        """`select`, for objects too."""
        if not isinstance(chosen, dict):
            return select(mask, chosen, other)
        shapes = sorted({(offset, cell.value.itemsize) for cells in (chosen, other) for offset, cell in cells.items()})
        if any(start + size > following for (start, size), (following, _) in pairwise(shapes)):
            chosen, other = self._cut(chosen, None), self._cut(other, None)
        everywhere = np.True_
        merged = {}
        for offset in chosen.keys() | other.keys():
            new = chosen.get(offset) or other[offset]._replace(unset=everywhere)
            old = other.get(offset) or new._replace(unset=everywhere)
            unset = None
            if new.unset is not None or old.unset is not None:
                unset = select(mask, *(~everywhere if cell.unset is None else cell.unset for cell in (new, old)))
            merged[offset] = Cell(select(mask, new.value, old.value), new.written_as, unset)
        return merged

    def overlay(self, cells: Cells, start: int, size: int, new: Cells) -> Cells:
        kept = {at: cell for at, cell in self._cut(cells, (start, start + size)).items() if not 0 <= at - start < size}
        return kept | {start + at: cell for at, cell in new.items()}

    def _targets(self, pointer: Value, running: Mask) -> Iterator[tuple[int, Mask]]:
        """Each address that some lanes hold, with those lanes."""
        if not pointer.ndim:
            yield int(pointer), running
        elif not isinstance(pointer, Term):
            for address in np.unique(pointer[running]):
                yield int(address), running & (pointer == address)
        elif pointer.operation == "select":
            condition, chosen, other = pointer.operands
            yield from self._targets(chosen, running & condition)
            yield from self._targets(other, running & ~condition)
        elif pointer.operation == "add" and not pointer.operands[1].ndim:
            base, offset = pointer.operands
            yield from ((address + int(offset), lanes) for address, lanes in self._targets(base, running))
        else:
            raise Untraceable

    def _find(
        self, address: int, size: int, lanes: Mask, forbid: Forbid, alignment: int = 1
    ) -> tuple[_Allocation, int]:
        offset = address % _SPAN
        if address - offset not in self._allocations:
            forbid(lanes, "a pointer is null" if address == offset else "an object is used after its lifetime")
            raise Untraceable  # Only a tracer comes back from that.
        allocation = self._allocations[address - offset]
        if offset + size > allocation.type.size:
            forbid(lanes, "an access goes past the end of its object")
        if offset % alignment or allocation.type.alignment < alignment:
            forbid(lanes, "an access is misaligned")
        return allocation, offset

    def _slice(self, allocation: _Allocation, start: int, size: int) -> Cells:
        if size == allocation.type.size:
            return allocation.cells
        cells = self._cut(allocation.cells, (start, start + size))
        return {at - start: cell for at, cell in cells.items() if 0 <= at - start < size}

    def _cut(self, cells: Cells, edges: tuple[int, int] | None) -> Cells:
        """Breaks into bytes the cells that lie across an edge, or all of them."""
        pieces = {}
        for offset, cell in cells.items():
            end = offset + cell.value.itemsize
            if edges is None or offset < edges[0] < end or offset < edges[1] < end:
                for at, shift in enumerate(self._shifts(cell.value.itemsize), offset):
                    pieces[at] = Cell((bits(cell.value) >> shift).astype(np.uint8), None, cell.unset)
            else:
                pieces[offset] = cell
        return pieces

    def _shifts(self, size: int) -> range:
        """Where in a scalar's bits each of its bytes lies, lowest address first."""
        shifts = range(0, 8 * size, 8)
        return shifts if self.byte_order == "little" else shifts[::-1]

    def _scalar(self, cells: Cells, of: Type, lanes: Mask, forbid: Forbid) -> Value:
        for cell in cells.values():
            if cell.unset is not None:
                forbid(cell.unset & lanes, "an uninitialised value is read")
            if cell.written_as is not of and not _may_read(of, cell.written_as):
                forbid(lanes, "an object is read as another type")
        if 0 in cells and cells[0].value.itemsize == of.size:
            if cells[0].written_as is of:
                return cells[0].value
            whole = bits(cells[0].value)
        else:
            pieces = self._cut(cells, None)
            if len(pieces) < of.size:
                forbid(lanes, "an uninitialised value is read")
                raise Untraceable
            whole = sum(
                pieces[at].value.astype(UNSIGNED[of.size]) << shift for at, shift in enumerate(self._shifts(of.size))
            )
        if of.kind == "bool":
            forbid((whole > 1) & lanes, "a bool is neither true nor false")
            return whole != 0
        return whole.view(dtype(of))


def _may_read(reader: Type, written_as: Type | None) -> bool:
    """The aliasing rule: a character type reads and writes anything, and an integer reads its (un)signed twin."""
    if written_as is None or reader == written_as:
        return True
    integers = [each for each in (reader, written_as) if each.kind in ("signed", "unsigned")]
    return any(each.size == 1 for each in integers) or (len(integers) == 2 and reader.size == written_as.size)
