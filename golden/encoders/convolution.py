"""A projection of counts, for signals that are not aligned."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rcaam.golden.encoders.base import Encoder
from rcaam.golden.encoders.counts import KERNELS, Counts
from rcaam.golden.encoders.projection import Projection
from rcaam.golden.encoders.sampler import LEVEL_BITS, Floats, Sampler
from rcaam.golden.encoders.sections import FEATURE, MAX_FEATURES, Mode, Sections
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.image import Kind
from rcaam.golden.layout.packets import SAMPLE_BITS
from rcaam.golden.recall import Bits, Ints


def _count_shift(sampler: Sampler, counts: Counts) -> int:
    return SAMPLE_BITS - 1 - (sampler.length // counts.channels).bit_length()


@dataclass(frozen=True, eq=False)
class Convolution(Encoder):
    """`bits = projection.encode_integers(counts << count_shift)`."""

    counts: Counts
    projection: Projection
    """Its samples are the counts, and its sampler is a plain `none`."""

    def __post_init__(self) -> None:
        features, channels = len(self.counts), self.counts.channels
        if not isinstance(channels, int) or self.sampler.length % channels:
            raise InputError(f"{self.sampler.length} samples do not make {channels} channels of equal length")
        if features > MAX_FEATURES:
            raise InputError(f"a convolution has at most {MAX_FEATURES} features, not {features}")
        if self.projection.sampler.length != features:
            raise InputError(f"the projection must have a column for each of the {features} features")

    @classmethod
    def from_real(
        cls, sampler: Sampler, counts: Counts, directions: Floats, origin: Floats, frame: Floats
    ) -> Self:
        """As `Projection.from_real`, with `directions` and `origin` over the counts themselves."""
        directions = directions * 2.0 ** (LEVEL_BITS - _count_shift(sampler, counts))
        projection = Projection.from_real(Sampler.plain(len(counts), "none"), directions, origin, frame)
        return cls("convolution", sampler, counts, projection)

    @classmethod
    def from_parts(
        cls,
        name: str,
        sampler: Sampler,
        first: Ints,
        bias: Ints,
        shift: int,
        second: Ints,
        channels: int,
        **features: Ints,
    ) -> Self:
        """From the fields of its projection and of its counts."""
        counts = Counts(channels, **features)
        projection = Projection("projection", Sampler.plain(len(counts), "none"), first, bias, shift, second)
        return cls(name, sampler, counts, projection)

    def _parts(self) -> dict[str, ArrayLike]:
        return self.projection._parts() | {f.name: getattr(self.counts, f.name) for f in fields(Counts)}

    @property
    def width(self) -> int:
        return self.projection.width

    @property
    def channel_length(self) -> int:
        return self.sampler.length // self.counts.channels

    @property
    def count_shift(self) -> int:
        """The largest shift with which any count is still a positive 16-bit sample."""
        return _count_shift(self.sampler, self.counts)

    def _code(self, values: Floats, level: Floats) -> Bits:
        return self.projection.encode_integers(self.counts.count(values, level) << self.count_shift)

    def _obstacle(self, geometry: Geometry) -> str | None:
        if not geometry.counters:
            return "this chip has no counters for a convolution"
        return self.projection._obstacle(geometry)

    def worst_clocks(self, geometry: Geometry) -> int:
        passes = len(self.counts.groups) + len(self.counts) // geometry.counters
        return super().worst_clocks(geometry) + passes * (self.channel_length + geometry.counters + 32)

    def sections(self) -> Sections:
        counts, (kernel, walk) = self.counts, FEATURE
        closes = np.isin(np.arange(len(counts)) + 1, [group.stop for *_, group in counts.groups])
        kernels = kernel.pack(
            threshold=counts.threshold.astype(np.int64) & kernel.limit("threshold"),
            taps=KERNELS[counts.kernel] @ 16 ** np.arange(3),
            padded=counts.padded,
            closes=closes,
        )
        walks = walk.pack(
            start=counts.channel.astype(np.int64) * self.channel_length,
            dilation=counts.dilation.clip(max=self.channel_length),
        )
        settings = self._settings(
            mode=Mode.CONVOLUTION,
            last_time=self.channel_length - 1,
            count_shift=self.count_shift,
            **self.projection.settings,
        )
        features = np.column_stack([kernels, walks]).astype(np.uint32).ravel()
        return settings | self.projection.tables() | {Kind.FEATURES: features}
