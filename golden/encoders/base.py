"""What every encoder shares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcaam.golden.encoders.sampler import LEVEL_BITS, Floats, Sampler
from rcaam.golden.encoders.sections import Sections, pack_settings
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.image import Kind
from rcaam.golden.recall import Bits, Ints

MULTIPLIER_BITS = 18
"""Thresholds, biases and the projection's middle values are signed numbers of this width."""
BLOCK_SAMPLES = 2**16
"""Rows are encoded in blocks of about this many samples, which stay in the processor's cache."""
_PIPELINE_CLOCKS = 1000
"""More than all the fixed delays of the sample stages."""

Arrays = dict[str, NDArray]
"""Named arrays as a file holds them. What is made of them checks their types."""
Coded = TypeVar("Coded", Bits, Ints)
"""A query is bits or, for the `ad` network, scores."""


def check_integers(name: str, values: Ints, shape: tuple[int, ...], bits: int) -> None:
    limit = 2 ** (bits - 1)
    if values.dtype.kind != "i" or values.shape != shape or not values.size:
        raise InputError(f"{name} must be integers of shape {shape}, not {values.dtype} {values.shape}")
    if values.min() <= -limit or values.max() >= limit:
        raise InputError(f"{name} must fit {bits} signed bits")


def to_thresholds(fractions: Floats) -> Ints:
    """Fractions of the level as the integers that `scale_thresholds` takes."""
    limit = 2 ** (MULTIPLIER_BITS - 1) - 1
    return np.clip(np.rint(fractions * 2**LEVEL_BITS), -limit, limit).astype(np.int64)


def scale_thresholds(thresholds: Ints, level: Floats) -> Floats:
    """`threshold * level >> LEVEL_BITS`, for each row and threshold."""
    return np.floor(level * (thresholds / 2**LEVEL_BITS))


@dataclass(frozen=True, eq=False)
class Coder(ABC, Generic[Coded]):
    """Turns rows of samples into the memory's queries, on the host or in a chip's sample stages."""

    name: str
    sampler: Sampler

    @abstractmethod
    def _code(self, values: Floats, level: Floats) -> Coded:
        """The queries for what `Sampler.condition` gives."""

    def encode_integers(self, quantised: NDArray[np.integer]) -> Coded:
        """From 16-bit samples. C and gateware match this in every bit."""
        return self._code(*self.sampler.condition(quantised))

    def encode(self, samples: Floats) -> Coded:
        """From real samples. It equals `encode_integers(sampler.quantise(samples))`."""
        if samples.ndim != 2 or samples.shape[1] != self.sampler.length:
            raise InputError(f"rows must have {self.sampler.length} samples, not shape {samples.shape}")
        step = max(64, BLOCK_SAMPLES // self.sampler.length)
        first = self._code(*self.sampler.prepare(samples[:step]))
        if len(samples) <= step:
            return first
        queries = np.empty_like(first, shape=(len(samples), first.shape[1]), order="C")
        queries[:step] = first
        for start in range(step, len(samples), step):
            queries[start : start + step] = self._code(*self.sampler.prepare(samples[start : start + step]))
        return queries

    def obstacle(self, geometry: Geometry) -> str | None:
        """Why a core of this geometry cannot take the samples, or None if it can."""
        if not geometry.samples:
            return "only the analog profile takes samples"
        if self.sampler.length > geometry.samples:
            return f"the chip takes {geometry.samples} samples a query, not {self.sampler.length}"
        return self._obstacle(geometry)

    @abstractmethod
    def _obstacle(self, geometry: Geometry) -> str | None:
        """The same, for a chip that takes rows of this length."""

    @abstractmethod
    def sections(self) -> Sections:
        """Its part of an image, for a chip with no obstacle."""

    def worst_clocks(self, geometry: Geometry) -> int:
        """A bound on the clocks that one query spends in the sample stages, with no other ahead of it."""
        tables = sum(map(len, self.sections().values()))
        return 2 * (tables + self.sampler.length + geometry.bits) + _PIPELINE_CLOCKS

    def _settings(self, **values: int) -> Sections:
        """The first section, from those fields that are not the sampler's."""
        words = pack_settings(
            last_sample=self.sampler.length - 1,
            centre=self.sampler.normalisation == "standard",
            measure=self.sampler.normalisation != "none",
            **values,
        )
        return {Kind.ENCODER: words}


@dataclass(frozen=True, eq=False)
class Encoder(Coder[Bits]):
    """A coder whose queries are bits. A model file keeps one."""

    @property
    @abstractmethod
    def width(self) -> int:
        """Bits in a coded row."""

    def arrays(self) -> Arrays:
        """With the name and the normalisation, all that `restore` needs."""
        sampler = {f"sampler/{part.name}": getattr(self.sampler, part.name) for part in fields(Sampler)[1:]}
        named = sampler | {f"encoder/{name}": value for name, value in self._parts().items()}
        return {name: np.asarray(value) for name, value in named.items()}

    def _parts(self) -> dict[str, ArrayLike]:
        """What is saved beside the name and the sampler."""
        return {part.name: getattr(self, part.name) for part in fields(self)[len(fields(Encoder)) :]}
