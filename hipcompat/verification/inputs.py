"""The inputs of each signature: all of them if there are at most 2^16, else boundary grids and seeded random values.

A set of inputs is a list with one array for each parameter.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from hipcompat.reference import Array
from hipcompat.verification.kinds import Kind

_SEED = 2016
_BATCH = 1 << 17
"""How many values each way of drawing them gives."""
_EDGE_FRACTIONS = (0, 1, 2, 3, 0x1FF, 0x200, 0x201, 0x3FE, 0x3FF)


def every(parameters: Sequence[Kind], start: int, stop: int) -> list[Array]:
    """Part of the whole input space, counted with the first parameter in the lowest bits."""
    number: Array = np.arange(start, stop, dtype=np.uint64)
    columns = []
    for kind in parameters:
        columns.append(kind.from_bits(number))
        number = number >> kind.width
    return columns


def sample(parameters: Sequence[Kind]) -> list[Array]:
    width = sum(kind.width for kind in parameters)
    if width <= 16:
        return every(parameters, 0, 1 << width)
    first = parameters[0]
    if not first.nans_match:
        return bit_patterns(parameters)
    scalars = _numbers(first.element, len(parameters))
    if first.lanes == 1:
        return scalars
    # Each input comes once in each lane, beside a different one.
    order = _random().permutation(len(scalars[0]))
    return [np.stack([column, column[order]], axis=-1) for column in scalars]


def beside_true_lanes(test: Callable[..., Array]) -> list[Array]:
    """For a test of both lanes, where a false lane hides the other: each pair in each lane, beside one that is true."""
    pairs = _numbers("f2", 2)
    is_true = test(*(np.stack([column, column], axis=-1) for column in pairs))
    others = _random().choice(np.flatnonzero(is_true), len(is_true))
    packed = [np.stack([column, column[others]], axis=-1) for column in pairs]
    corners = _grid(_halves((0, 15, 31), (0, 1)), 4)  # Where neither lane is true, too.
    return [
        np.concatenate([column, column[:, ::-1], np.stack(corners[index::2], axis=-1)])
        for index, column in enumerate(packed)
    ]


def bit_patterns(parameters: Sequence[Kind]) -> list[Array]:
    """For code that moves bits: every run of set bits and its complement, then random ones."""
    random, columns = _random(), []
    for kind in parameters:
        runs = [(1 << high) - (1 << low) for high in range(kind.width + 1) for low in range(high + 1)]
        # A run and one more bit make the signalling NaNs, among others.
        edges = np.array([run | extra for run in runs for extra in (0, 1)], np.uint64)
        edges = np.resize(random.permutation(np.concatenate([edges, ~edges])), _BATCH // 4)
        columns.append(kind.from_bits(np.concatenate([edges, random.integers(0, 2**64, _BATCH, np.uint64)])))
    return columns


def integers() -> list[Array]:
    """Every int in a half's range and a little beyond, both sides of each power of two, and ints of every length."""
    random = _random()
    powers = np.add.outer(1 << np.arange(32), np.arange(-2, 3)).ravel()
    scattered = random.integers(-(2**31), 2**31, 7 * _BATCH) >> random.integers(0, 16, 7 * _BATCH)
    return [np.concatenate([np.arange(-70_000, 70_000), powers, -powers, scattered]).astype(np.int32)]


def chip_ids(listed: Sequence[int]) -> list[Array]:
    """Every 16-bit ID, and each listed one with a higher bit set."""
    beyond = np.bitwise_or.outer(np.array(listed), 1 << np.arange(16, 32)).ravel()
    return [np.concatenate([np.arange(1 << 16), beyond, [-1]]).astype(np.int32)]


def _random() -> np.random.Generator:
    return np.random.default_rng(_SEED)


@lru_cache
def _numbers(element: str, count: int) -> list[Array]:
    with np.errstate(all="ignore"):
        if element == "f4":
            floats = _floats()
            return [floats, *(_random().permutation(floats) for _ in range(count - 1))]
        parts = (_single_halves, _half_pairs, _half_triples)[count - 1]()
        return [np.concatenate(columns) for columns in zip(*parts, strict=True)]


def _halves(exponents: Sequence[int], fractions: Sequence[int]) -> Array:
    fields = [
        sign << 15 | exponent << 10 | fraction for sign in (0, 1) for exponent in exponents for fraction in fractions
    ]
    return np.array(fields, np.uint16).view(np.float16)


def _grid(values: Array, count: int) -> list[Array]:
    return [axis.ravel() for axis in np.meshgrid(*[values] * count)]


def _any_halves(random: np.random.Generator, sparse: bool = False) -> Array:
    """Sparse halves have short fractions, so that their sums and products are often exact or exactly a tie."""
    bits = random.integers(0, 1 << 16, _BATCH, np.uint16)
    dropped = random.integers(2, 10, _BATCH, np.uint16) * sparse
    return np.asarray(bits >> dropped << dropped).view(np.float16)


def _near(random: np.random.Generator, target: Array, steps: int = 2) -> Array:
    """Halves within a few steps of `target`, of either sign."""
    bits = target.astype(np.float16).view(np.uint16) + random.integers(-steps, steps + 1, len(target))
    return np.asarray(bits ^ random.integers(0, 2, len(target)) << 15).astype(np.uint16).view(np.float16)


def _single_halves() -> list[list[Array]]:
    return [[np.arange(1 << 16, dtype=np.uint16).view(np.float16)]]


def _half_pairs() -> list[list[Array]]:
    random = _random()
    [[everything]] = _single_halves()
    a, wide = _any_halves(random), _any_halves(random).astype(np.float64)
    limits = random.choice([2.0**-25, 2.0**-24, 2.0**-14, 1, 65520], _BATCH)
    return [
        _grid(_halves(range(32), _EDGE_FRACTIONS), 2),
        [everything, _near(random, everything, steps=0)],
        [a, _near(random, a)],  # Cancellation, and comparisons of neighbours.
        [a, _near(random, a * 2.0 ** -random.integers(0, 13, _BATCH), steps=512)],  # Sums in which both terms count.
        # Products and quotients next to underflow, 1 and overflow.
        [wide.astype(np.float16), _near(random, np.where(random.random(_BATCH) < 0.5, limits / wide, wide / limits))],
        [_any_halves(random, sparse=True), _any_halves(random, sparse=True)],
        [_any_halves(random), _any_halves(random)],
    ]


def _half_triples() -> list[list[Array]]:
    random = _random()
    a, b, c = (_any_halves(random) for _ in range(3))
    short_a, short_b = (_any_halves(random, sparse=True) for _ in range(2))
    product = a.astype(np.float64) * b
    half_a_step = np.spacing(c).astype(np.float64) / 2
    tiny = _near(random, np.zeros(_BATCH) + 2.0**-20, steps=16)
    return [
        _grid(_halves((0, 1, 14, 15, 16, 30, 31), (0, 1, 0x200, 0x3FF)), 3),
        [a, b, _near(random, product)],  # Cancellation.
        [a, b, _near(random, product * 2.0 ** random.integers(-13, 14, _BATCH), steps=512)],
        # Rounding twice shows when the exact result is a hair from a tie, whichever term supplies the hair.
        [a, _near(random, half_a_step / a, steps=1), c],
        [short_a, short_b, tiny],
        [short_a, short_b, _any_halves(random, sparse=True)],
        [a, b, c],
        [_any_halves(random) for _ in range(3)],
    ]


def _floats() -> Array:
    random = _random()
    halves = np.append(np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32), np.float32(65536))
    # Every rounding mode changes its answer at a half or midway between two.
    boundaries = np.concatenate([halves, (halves[:-1] + halves[1:]) / 2]).view(np.uint32).astype(np.int64)
    one_bit = random.choice([-1, 1], 2 * _BATCH) << random.integers(0, 23, 2 * _BATCH)
    fractions = [
        fraction for bit in range(24) for fraction in ((1 << bit) - 1, (1 << bit) % (1 << 23), (1 << 23) - (1 << bit))
    ]
    unsigned = np.concatenate(
        [
            np.add.outer(boundaries, [-1, 0, 1]).ravel(),
            np.add.outer(np.arange(256) << 23, fractions).ravel(),
        ]
    )
    scattered = np.concatenate(
        [
            random.choice(boundaries, 2 * _BATCH) + one_bit,
            random.integers(100 << 23, 145 << 23, 2 * _BATCH),  # A half's range, and a little more.
            random.integers(0, 1 << 31, _BATCH),
        ]
    )
    signs = random.integers(0, 2, len(scattered)) << 31
    return np.concatenate([unsigned, unsigned ^ 1 << 31, scattered ^ signs]).astype(np.uint32).view(np.float32)
