"""Signs of random rotations of a few directions. Hamming distance then follows the angle between rows."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.encoders.base import MULTIPLIER_BITS, Encoder, check_integers
from rcaam.golden.encoders.sampler import FULL_SCALE, LEVEL_BITS, Floats, Sampler
from rcaam.golden.encoders.sections import (
    MAX_DIRECTIONS,
    SIGN_ROWS,
    Mode,
    Sections,
    matrix_obstacle,
    pack_first,
)
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.image import Kind
from rcaam.golden.recall import Bits, Ints

MIN_MIDDLES = 32
"""Fewer directions are spread over this many middle values, since few signs make few different rows."""
FIRST_BITS = 16
SECOND_BITS = 8
"""Of the second matrix in a version-1 model file. Any later one holds only signs."""
ENERGY_KEPT = 0.995


def principal_directions(centred: Floats) -> tuple[Floats, Floats]:
    """Orthonormal directions as rows, strongest first, and the variance along each, which is never 0."""
    wide = len(centred) < centred.shape[1]
    energies, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    keep = np.flatnonzero(energies > max(energies[-1] * 1e-12, 0))[::-1]
    energies, vectors = energies[keep], vectors[:, keep].T
    if wide:
        vectors = vectors @ centred / np.sqrt(energies)[:, None]
    # LAPACK leaves each sign open; a fixed probe settles it.
    vectors *= np.where(vectors @ np.cos(np.arange(centred.shape[1])) < 0, -1, 1)[:, None]
    return vectors, energies / len(centred)


def leading(variances: Floats, share: float = ENERGY_KEPT) -> int:
    """How many directions hold that share of the energy."""
    return min(int(np.searchsorted(np.cumsum(variances), share * variances.sum())) + 1, len(variances))


def random_frame(width: int, directions: int, seed: int) -> Floats:
    """A second matrix of +1 and -1: Hadamard matrices, each shuffled and with random columns flipped.

    They are stacked to `width` rows, which spreads the rows more evenly than independent signs would.
    """
    rng, middles = np.random.default_rng(seed), max(directions, MIN_MIDDLES)
    size = 1 << (middles - 1).bit_length()
    order = np.tile(np.arange(size), (-(-width // size), 1))
    rows, columns = rng.permuted(order, axis=1)[:, :, None], rng.permuted(order, axis=1)[:, None, :middles]
    odd = np.bitwise_count(rows & columns) + rng.integers(2, size=columns.shape) & 1
    return 1.0 - 2 * odd.reshape(-1, middles)[:width]


@cache
def mixing(middles: int, directions: int) -> Floats:
    """A fixed random rotation, with orthonormal columns, that gives each middle value some of each direction.

    Without it, a direction that holds most of the energy would decide every sum of signs alone.
    """
    return np.linalg.qr(np.random.default_rng(0).standard_normal((middles, directions))).Q


def least_shift(sampler: Sampler, first: Ints, bias: Ints) -> int:
    """The smallest shift with which no input, however loud, overflows the middle values."""
    swing = FULL_SCALE + 2
    level = 2**LEVEL_BITS if sampler.normalisation == "none" else swing * np.sqrt(sampler.length)
    if sampler.normalisation == "standard":  # centring can double one value, but never adds energy
        reach = np.linalg.norm(first, axis=1) * level
    else:
        reach = np.abs(first).sum(axis=1) * swing
    return max(0, int((reach + np.abs(bias) * level).max()).bit_length() - (MULTIPLIER_BITS - 1))


@dataclass(frozen=True, eq=False)
class Projection(Encoder):
    """`middle = (first @ values - bias * level) >> shift`, then `bits = second @ middle > 0`.

    The level multiplies the bias instead of dividing the values, so gain drops out with no divider.
    """

    first: Ints
    """Middle values x samples."""
    bias: Ints
    shift: int
    second: Ints
    """Bits x middle values."""

    def __post_init__(self) -> None:
        directions = self.bias.size
        check_integers("bias", self.bias, (directions,), MULTIPLIER_BITS)
        check_integers("first", self.first, (directions, self.sampler.length), FIRST_BITS)
        check_integers("second", self.second, (len(self.second), directions), SECOND_BITS)
        if directions > MAX_DIRECTIONS:
            raise InputError(f"a projection has at most {MAX_DIRECTIONS} directions, not {directions}")
        if (
            not isinstance(self.shift, int)
            or not least_shift(self.sampler, self.first, self.bias) <= self.shift < 48
        ):
            raise InputError(f"a shift of {self.shift!r} does not suit this projection")

    @classmethod
    def from_real(cls, sampler: Sampler, directions: Floats, origin: Floats, frame: Floats) -> Self:
        """The integer form of `frame @ mixing @ (directions @ sampler.normalise(x) - origin) > 0`.

        Only the signs of `frame` count. The `mixing` becomes part of the first matrix.
        """
        rotation = mixing(frame.shape[1], len(origin))
        directions, origin = rotation @ directions, rotation @ origin
        gain = 1 / max(
            np.abs(directions).max() / (2 ** (FIRST_BITS - 1) - 1),
            np.abs(origin).max() / (2 ** (MULTIPLIER_BITS - 1) - 1),
            1e-300,
        )
        first, bias = (np.rint(part * gain).astype(np.int64) for part in (directions, origin))
        return cls(
            "projection", sampler, first, bias, least_shift(sampler, first, bias), np.where(frame < 0, -1, 1)
        )

    @classmethod
    def fit(cls, samples: Floats, width: int, normalisation: str = "energy", seed: int = 0) -> Self:
        """The plain recipe: the leading principal directions about the library's mean."""
        sampler = Sampler.fit(samples, normalisation)
        points = sampler.points(samples)
        mean = points.mean(axis=0)
        directions, variances = principal_directions(points - mean)
        if not variances.size:
            raise InputError("principal directions need at least two different rows")
        directions = directions[: min(leading(variances), MAX_DIRECTIONS)]
        frame = random_frame(width, len(directions), seed)
        return cls.from_real(sampler, directions * sampler.units, directions @ mean, frame)

    @property
    def width(self) -> int:
        return len(self.second)

    @cached_property
    def _only_signs(self) -> bool:
        return bool((np.abs(self.second) == 1).all())

    @cached_property
    def _stages(self) -> tuple[Floats, Floats, NDArray[np.floating]]:
        """A sum of MAX_DIRECTIONS middle values is at most 2**24, where float32 is still exact."""
        step, second = np.float64(2.0**-self.shift), np.ascontiguousarray(self.second.T, np.float64)
        first = np.ascontiguousarray(self.first.T * step)
        return first, self.bias * step, second.astype(np.float32) if self._only_signs else second

    def middles(self, values: Floats, level: Floats) -> Floats:
        """Rows x middle values, from what `Sampler.condition` gives."""
        first, bias, _ = self._stages
        sums = values @ first
        sums -= level * bias
        return np.floor(sums, out=sums)

    def _code(self, values: Floats, level: Floats) -> Bits:
        second = self._stages[2]
        return self.middles(values, level).astype(second.dtype) @ second > 0

    def _obstacle(self, geometry: Geometry) -> str | None:
        if not self._only_signs:
            return "a projection from a version-1 file needs multipliers that the chip lacks: fit it again"
        return matrix_obstacle(geometry, self.first, "directions")

    @property
    def settings(self) -> dict[str, int]:
        """The fields of `sections.SETTINGS` that describe the two matrices."""
        rows, columns = self.first.shape
        return {
            "last_bit": self.width - 1,
            "last_row": rows - 1,
            "last_column": columns - 1,
            "shift": self.shift,
        }

    def tables(self) -> Sections:
        """The sections that hold the two matrices."""
        negative = np.pad(self.second < 0, ((0, -self.width % SIGN_ROWS), (0, self.bias.size % 2)))
        words = negative.reshape(-1, SIGN_ROWS, negative.shape[1] // 2, 2).swapaxes(1, 2)
        second = np.packbits(words.ravel(), bitorder="little").view("<u4")
        return pack_first(self.first, self.bias) | {Kind.SECOND: second}

    def sections(self) -> Sections:
        return self._settings(mode=Mode.PROJECTION, **self.settings) | self.tables()
