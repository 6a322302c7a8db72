"""The other references, against Python's own packing of bytes and against known facts."""

import struct

import numpy as np
import pytest

from hipcompat.headers.chips import load_chips
from hipcompat.reference import bitcast, chipid, endian, support


def test_the_words_of_a_double():
    doubles = np.float64([1.0, -0.1, 5e-324])
    words = [struct.unpack(">ii", struct.pack(">d", value)) for value in doubles]
    hi, lo = bitcast.double2hiint(doubles), bitcast.double2loint(doubles)
    assert list(zip(hi, lo, strict=True)) == words
    assert bitcast.hiloint2double(hi, lo).tolist() == doubles.tolist()
    assert bitcast.hiloint2double(np.int32([0x3FF00000]), np.int32([0])) == 1.0
    assert bitcast.double_as_longlong(bitcast.hiloint2double(np.int32([0]), np.int32([-1]))) == 0xFFFFFFFF


@pytest.mark.parametrize(("code", "value"), [("B", 7), ("h", -2), ("I", 0x01020304), ("q", -(2**40) + 5), ("d", 0.1)])
def test_byte_order(code, value):
    values = np.array([value], code)
    for order, load, store in (">", endian.load_be, endian.store_be), ("<", endian.load_le, endian.store_le):
        assert store(values).tobytes() == struct.pack(order + code, value)
        assert load(code, store(values)).tolist() == [value]
    assert endian.byteswap(values).tobytes() == struct.pack(code, value)[::-1]


def test_chips():
    chips, ids = load_chips(), np.int32([0x73BF, 0x744C, 0x74B4, 0x74A5, 0x1744C])
    truths = {name: chipid.satisfies(chips, name, ids).tolist() for name in ("IsNAVI31", "IsMI300", "IsMI3XX")}
    assert truths == {"IsNAVI31": [0, 1, 0, 0, 0], "IsMI300": [0, 0, 1, 0, 0], "IsMI3XX": [0, 0, 1, 1, 0]}
    assert chipid.look_up(chips, "gfx_target", ids[1:]).tolist() == [b"gfx1100", b"gfx942", b"gfx942", b"unknown"]
    assert chipid.look_up(chips, "wavefront_size", ids).tolist() == [32, 32, 64, 64, 0]


def test_support():
    assert [support.wave_size(target) for target in ("gfx90a", "gfx1030", "nvidia")] == [64, 32, 32]
    assert support.wave_size("gfx1100", compiler_says=64) == 64
    assert support.wave_size("gfx1100", compiler_says=64, user_says=32) == 32
    assert [support.memory_type(version) for version in ((5, 4), (5, 5), None)] == ["memoryType", "type", "type"]
