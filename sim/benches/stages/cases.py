"""Random fronts, with queries at every level from silence to full scale."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from rcaam.golden.encoders import (
    CODES,
    NORMALISATIONS,
    AnalogRows,
    Convolution,
    Correlator,
    Counts,
    Floats,
    Front,
    LevelCode,
    Projection,
    Sampler,
)
from rcaam.golden.encoders.base import to_thresholds
from rcaam.golden.encoders.counts import KERNELS
from rcaam.golden.encoders.projection import least_shift
from rcaam.golden.events import Samples
from rcaam.golden.layout.feed import Feed
from rcaam.golden.layout.geometry import Geometry
from rcaam.sim.cases import clustered, random_case

KINDS = ("ad", "projection", "convolution", *CODES)
_ADC = np.iinfo(np.int16)


@dataclass(frozen=True, eq=False)
class SampleCase:
    front: Front
    feed: Feed
    """The front before a random memory."""
    queries: Samples


def sample_case(
    rng: Generator,
    geometry: Geometry,
    kind: str,
    queries: int,
    length: int = 0,
    rows: int = 0,
    features: int = 0,
) -> SampleCase:
    """`rows` are those of the first matrix, and `features` a convolution's. What is 0 is drawn."""
    length = length or int(rng.integers(min(geometry.bits // 3, geometry.samples))) + 1
    rows = rows or int(rng.integers(geometry.rows)) + 1
    sampler = Sampler.plain(length, str(rng.choice(NORMALISATIONS)))
    library = rng.standard_normal(length) + rng.choice([0.02, 1]) * rng.standard_normal((rows, length))
    width, network = int(rng.integers(geometry.bits)) + 1, str(rng.choice(["di", "fi"]))
    origin, frame = rng.standard_normal(rows) * rng.choice([0, 1, 8]), rng.standard_normal((width, rows))
    front: Front
    if kind == "ad":
        front, network = Correlator.of(AnalogRows.fit(library, sampler.normalisation == "standard")), "ad"
    elif kind == "projection":
        front = _rescaled(rng, Projection.from_real(sampler, library, origin, frame))
    elif kind == "convolution":
        counts = random_counts(rng, length, features or int(rng.integers(1, 40)))
        front = Convolution.from_real(
            sampler, counts, rng.standard_normal((rows, len(counts))), origin, frame
        )
    else:
        low, high = np.sort(rng.uniform(-2, 2, 2))
        front, width = LevelCode.spanning(kind, length, (low, high), sampler.normalisation), 3 * length
    codes = clustered(rng, min(rows, geometry.rows), width)
    memory = random_case(rng, geometry, 0, codes, network=network, limit=int(rng.integers(1, 5))).memory
    return SampleCase(front, Feed(memory, geometry, front), _queries(rng, library, queries))


def _rescaled(rng: Generator, front: Projection) -> Projection:
    """Small coefficients let the lowest bits of a sum decide, and a long shift the highest."""
    smaller, longer = rng.choice([(0, 0), (0, 11), (8, 0), (13, 0)]).tolist()
    first, bias = ((part / 2**smaller).astype(np.int64) for part in (front.first, front.bias))
    bias *= smaller < 13  # or it alone would need a long shift
    least = least_shift(front.sampler, first, bias)
    return replace(front, first=first, bias=bias, shift=min(least + longer, 47))


def random_counts(rng: Generator, length: int, features: int) -> Counts:
    """In up to three channels. Some dilations are longer than a channel, and some thresholds out of reach."""
    channels = int(rng.choice([count for count in (1, 2, 3) if length % count == 0]))
    dilations = rng.integers(1, [3, length // channels // 4 + 2, length + 3])
    channel, dilation = (
        rng.integers(channels, size=features),
        rng.choice(dilations, features, p=[0.5, 0.4, 0.1]),
    )
    order = np.lexsort((dilation, channel))
    fractions = rng.standard_normal(features) * rng.choice(
        [0, 2 / np.sqrt(length), 9], features, p=[0.1, 0.8, 0.1]
    )
    kernel, padded = rng.integers([[len(KERNELS)], [2]], size=(2, features))
    return Counts(channels, channel[order], dilation[order], kernel, padded, to_thresholds(fractions))


def _queries(rng: Generator, library: Floats, count: int) -> Samples:
    """Noisy rows, most of them. The loudest lie on the rails, in step with a row, for the largest sums."""
    rows = library[rng.integers(len(library), size=count)]
    noisy = rows + rng.choice([0, 0.01, 0.3, 3], (count, 1)) * rng.standard_normal(rows.shape)
    gains = rng.choice([-1e9, 1e9, 2e4, 5e3, 40, 0.7], (count, 1))
    queries = np.rint(noisy * gains + rng.choice([0, 0, 0, -2e4], (count, 1)))
    flat = rng.random(count) < 0.15
    queries[flat] = rng.choice([0, _ADC.min, _ADC.max], (flat.sum(), 1))
    return queries.clip(_ADC.min, _ADC.max).astype(np.int16)
