"""The inputs of each signature: all of them if there are at most 2^16, else boundary grids and seeded random values.

A set of inputs is a list with one array for each parameter.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from hipcompat.headers.formats import Format
from hipcompat.reference import Array
from hipcompat.reference.rounding import as_real, ladder, largest, quietly, round_to
from hipcompat.verification.kinds import Kind, small_float

_SEED = 2016
_BATCH = 1 << 17
"""How many values each way of drawing them gives."""
_PACKED_STRIDE = 13
"""A packed function gets one in so many of a scalar one's inputs. It is prime, to cross the grids."""


def every(parameters: Sequence[Kind], start: int, stop: int) -> list[Array]:
    """Part of the whole input space, counted with the first parameter in the lowest bits."""
    number: Array = np.arange(start, stop, dtype=np.uint64)
    columns = []
    for kind in parameters:
        columns.append(kind.from_bits(number))
        number = number >> kind.width
    return columns


def sample(parameters: Sequence[Kind], target: Format | None = None) -> list[Array]:
    """`target` is the format of the result, for floats and doubles that are to be rounded."""
    width = sum(kind.width for kind in parameters)
    if width <= 16:
        return every(parameters, 0, 1 << width)
    first = parameters[0]
    if first.format and first.nans_match:
        scalars = _operands(first.format, len(parameters))
    elif first.nans_match and target:
        values = _floats(target) if first.element == "f4" else _doubles(target)
        scalars = [values, *(_random().permutation(values) for _ in parameters[1:])]
    else:
        return bit_patterns(parameters)
    if first.lanes == 1:
        return scalars
    # Each input comes once in each lane, beside a different one.
    scalars = [column[:: _PACKED_STRIDE if len(column) > 1 << 16 else 1] for column in scalars]
    order = _shuffled(len(scalars[0]))
    return [np.stack([column, column[order]], axis=-1) for column in scalars]


def beside_true_lanes(format: Format, test: Callable[..., Array]) -> list[Array]:
    """For a test of both lanes, where a false lane hides the other: each pair in each lane, beside one that is true."""
    pairs, draw = [column[::_PACKED_STRIDE] for column in _operands(format, 2)], _Draw(format)
    is_true = test(*(np.stack([column, column], axis=-1) for column in pairs))
    others = _random().choice(np.flatnonzero(is_true), len(is_true))
    packed = [np.stack([column, column[others]], axis=-1) for column in pairs]
    corners = _grid(draw.fields((0, format.bias, 2 * format.bias + 1), (0, 1)), 4)  # Where neither lane is true, too.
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


def doubles_near_floats() -> list[Array]:
    """For rounding to float: floats and the ties between them, the doubles next to those, and any bits."""
    [floats] = bit_patterns([Kind("float", "f4")])
    with np.errstate(all="ignore"):
        beyond = np.nan_to_num(as_real(np.nextafter(floats, floats * np.inf)), posinf=2.0**128, neginf=-(2.0**128))
        points = np.concatenate([as_real(floats), (floats + beyond) / 2]).view(np.int64)
    return [
        np.concatenate([np.add.outer(points, [-1, 0, 1]).ravel().view("f8"), *bit_patterns([Kind("double", "f8")])])
    ]


def chip_ids(listed: Sequence[int]) -> list[Array]:
    """Every 16-bit ID, and each listed one with a higher bit set."""
    beyond = np.bitwise_or.outer(np.array(listed), 1 << np.arange(16, 32)).ravel()
    return [np.concatenate([np.arange(1 << 16), beyond, [-1]]).astype(np.int32)]


def indices(count: int) -> list[Array]:
    return [np.arange(count, dtype=np.uint16)]


def _random() -> np.random.Generator:
    return np.random.default_rng(_SEED)


@cache
def _shuffled(count: int) -> Array:
    return _random().permutation(count)


def _grid(values: Array, count: int) -> list[Array]:
    return [axis.ravel() for axis in np.meshgrid(*[values] * count)]


@dataclass(frozen=True)
class _Draw:
    """Ways to draw values of a 16-bit format."""

    format: Format
    random: np.random.Generator = field(default_factory=_random)

    def values(self, bits: Array) -> Array:
        return small_float(self.format).from_bits(bits)

    def fields(self, exponents: Sequence[int], fractions: Sequence[int]) -> Array:
        unsigned = np.add.outer(np.array(exponents) << self.format.fraction, fractions).ravel()
        return self.values(np.concatenate([unsigned, unsigned + self.format.sign]))

    def any(self, sparse: bool = False) -> Array:
        """Sparse values have short fractions, so that their sums and products are often exact or exactly a tie."""
        dropped = self.random.integers(2, self.format.fraction, _BATCH) * sparse
        return self.values(self.random.integers(0, 1 << 16, _BATCH) >> dropped << dropped)

    def near(self, target: Array, steps: int = 2) -> Array:
        """Within a few steps of `target`, of either sign."""
        bits = small_float(self.format).to_bits(round_to(self.format, target)).astype(np.int64)
        moved = bits + self.random.integers(-steps, steps + 1, len(target))
        return self.values(moved ^ self.random.integers(0, 2, len(target)) << 15)

    def scaled(self, target: Array, lowest: int, highest: int) -> Array:
        """About `target` times a power of two between these."""
        powers = 2.0 ** self.random.integers(lowest, highest + 1, _BATCH)
        return self.near(target * powers, steps=1 << self.format.fraction - 1)


@cache
@quietly
def _operands(format: Format, count: int) -> list[Array]:
    parts = (_singles, _pairs, _triples)[count - 1](_Draw(format))
    return [np.concatenate(columns) for columns in zip(*parts, strict=True)]


def _singles(draw: _Draw) -> list[list[Array]]:
    return [[draw.values(np.arange(1 << 16))]]


def _pairs(draw: _Draw) -> list[list[Array]]:
    format, [[everything]] = draw.format, _singles(draw)
    a, b, middle, smallest = draw.any(), draw.any(), 1 << format.fraction - 1, ladder(format)[1]
    limits = draw.random.choice([smallest / 2, smallest, smallest * 2 * middle, 1, largest(format)], _BATCH)
    # All 32 of a half's exponents, and as many from the ends and the middle of a bfloat16's.
    exponents = [*range(11), *range(format.bias - 4, format.bias + 6), *range(2 * format.bias - 9, 2 * format.bias + 2)]
    fractions = (0, 1, 2, 3, middle - 1, middle, middle + 1, 2 * middle - 2, 2 * middle - 1)
    return [
        _grid(draw.fields(exponents, fractions), 2),
        [everything, draw.near(everything, steps=0)],
        [a, draw.near(a)],  # Cancellation, and comparisons of neighbours.
        [a, draw.scaled(a, -format.fraction - 2, 0)],  # Sums in which both terms count.
        # Products and quotients next to underflow, 1 and overflow.
        [b, draw.near(np.where(draw.random.random(_BATCH) < 0.5, limits / b, b / limits))],
        [draw.any(sparse=True), draw.any(sparse=True)],
        [draw.any(), draw.any()],
    ]


def _triples(draw: _Draw) -> list[list[Array]]:
    format, bias, middle = draw.format, draw.format.bias, 1 << draw.format.fraction - 1
    a, b, c, short_a, short_b = draw.any(), draw.any(), draw.any(), draw.any(sparse=True), draw.any(sparse=True)
    product, reach = as_real(a) * b, format.fraction + 3
    half_a_step = np.ldexp(1.0, np.frexp(c)[1] - format.fraction - 2)
    exponents = (0, 1, bias - 1, bias, bias + 1, 2 * bias, 2 * bias + 1)
    return [
        _grid(draw.fields(exponents, (0, 1, middle, 2 * middle - 1)), 3),
        [a, b, draw.near(product)],  # Cancellation.
        [a, b, draw.scaled(product, -reach, reach)],
        # Rounding twice shows when the exact result is a hair from a tie, whichever term supplies the hair.
        [a, draw.near(half_a_step / a, steps=1), c],
        [short_a, short_b, draw.near(np.full(_BATCH, ladder(format)[16]), steps=16)],
        [short_a, short_b, draw.any(sparse=True)],
        [a, b, c],
        [draw.any() for _ in range(3)],
    ]


@cache
def _floats(format: Format) -> Array:
    random, values = _random(), ladder(format)
    batch = _BATCH if format.width == 16 else _BATCH // 16
    # Every rounding mode changes its answer at a value of the format or midway between two.
    midpoints = values + np.diff(values, append=2 * values[-1] - values[-2]) / 2
    boundaries = np.concatenate([values, midpoints]).astype(np.float32).view(np.uint32).astype(np.int64)
    one_bit = random.choice([-1, 1], 2 * batch) << random.integers(0, 23, 2 * batch)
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
            random.choice(boundaries, 2 * batch) + one_bit,
            random.integers(boundaries[1] - (3 << 23), boundaries[-1] + (2 << 23), 2 * batch),  # The range, and more.
            random.integers(0, 1 << 31, batch),
        ]
    )
    signs = random.integers(0, 2, len(scattered)) << 31
    return np.concatenate([unsigned, unsigned ^ 1 << 31, scattered ^ signs]).astype(np.uint32).view(np.float32)


@cache
def _doubles(format: Format) -> Array:
    """Those floats, most with one bit added or taken that a float would lose; and doubles of every size."""
    random, widened = _random(), as_real(_floats(format)).view(np.int64)
    moved = widened + (random.integers(-1, 2, len(widened)) << random.integers(0, 29, len(widened)))
    return np.concatenate([moved.view(np.float64), *bit_patterns([Kind("double", "f8")])])
