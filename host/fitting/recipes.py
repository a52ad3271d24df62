"""A recipe says what kind of encoder to make, and a trainer makes it from rows."""

from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rcaam.fitting import kernels
from rcaam.fitting.metrics import METRICS, Cloud, relevance
from rcaam.fitting.probes import white_noise
from rcaam.fitting.rows import affordable, stratified
from rcaam.fitting.tuning import tune
from rcaam.golden.encoders import (
    CODES,
    Convolution,
    Counts,
    Encoder,
    Floats,
    LevelCode,
    Projection,
    Sampler,
    Thermometer,
)
from rcaam.golden.encoders.projection import (
    MAX_DIRECTIONS,
    leading,
    mixing,
    principal_directions,
    random_frame,
)
from rcaam.golden.recall import Ints

LIFT = 0.7
MIN_DIRECTIONS = 32
"""In fewer dimensions, noise and strangers often point the same way as some stored row."""
_GUARD_GAIN, _GUARD_SPREAD = 3, 0.25
"""A guard puts noise this many times further out than the other directions do, unless that would spread the
rows along it by more than this share of their radius."""
LEARNING_ROWS = 1500
"""A metric compares all pairs of rows, so an encoder learns from about this many at most."""


@dataclass(frozen=True)
class Recipe:
    encoder: str
    """A name in ENCODERS, or `convolution`."""
    normalisation: str
    metric: str = "plain"
    """A name in METRICS; for a thermometer, `plain` or `relevance`."""
    scaled: bool = False
    """Give every column the same spread first, as columns in different units need."""
    centring: float = 1
    """The share of the library's mean to subtract. All of it separates similar rows best, but once noise has
    shrunk the signal's part of a normalised query, that is too much."""
    lift: float = 0
    """A constant extra coordinate, in units of the library's radius. With it, bits see distance from the
    library's mean as well as direction, which shows up a stranger."""
    denoised: bool = False
    """Keep only the directions that stand out from the noise in the training rows themselves."""
    directions: int = MAX_DIRECTIONS
    """The most that a projection may have."""


class _Guard(NamedTuple):
    """An extra direction, along which white noise lies far from every row.

    Noise gives counts that no signal does, but a metric keeps only what tells the labels apart. Without a
    guard, noise would look like an extreme case of one of them.
    """

    noise: Floats
    """The counts of noise, less the rows' mean."""
    direction: Floats
    """Along it, noise lies at 1."""
    spread: float
    """That of the rows along it."""

    @classmethod
    def between(cls, points: Floats, noise: Floats, units: Floats) -> Self:
        """Fisher's discriminant, with the covariance shrunk. `points` are already centred and in `units`."""
        covariance = points.T @ points / len(points)
        covariance[np.diag_indices_from(covariance)] += covariance.trace() / min(points.shape) / 4 or 1
        direction = np.linalg.solve(covariance, noise * units)
        direction /= direction @ (noise * units) or 1
        return cls(noise, direction * units, np.sqrt(direction @ covariance @ direction) or 1)


@dataclass(frozen=True, eq=False)
class _Space:
    """The principal directions of some rows: of their normalised samples, or of their counts."""

    sampler: Sampler
    counts: Counts | None
    mean: Floats
    directions: Floats
    cloud: Cloud
    """The rows along those directions."""
    clear: int
    """How many of the directions stand above the noise."""
    guards: list[_Guard]


class Trainer:
    """Learns encoders from one set of rows. Recipes share the costly steps, and so do subsets of the rows."""

    def __init__(self, features: Floats, labels: Ints, channels: int = 1) -> None:
        most = max(affordable(features, LEARNING_ROWS, 2**21), 2 * len(np.unique(labels)))
        self._source = stratified(labels, most)
        self._features, self._labels, self._channels = features[self._source], labels[self._source], channels
        self._rows = np.arange(len(self._source))
        """Those of `_features` that it may learn from."""
        self._candidates: dict[str, tuple[Sampler, Counts, NDArray[np.float32]]] = {}
        self._spaces: dict[Recipe, _Space] = {}

    def without(self, rows: Ints) -> Self:
        """The same without these rows, unless no others are left.

        It shares the candidate counts, whose thresholds these rows may have set. Their labels play no part.
        """
        other = copy(self)
        other._rows, other._spaces = self._rows[~np.isin(self._source[self._rows], rows)], {}
        return other if len(other._rows) else self

    def encoder(
        self, recipe: Recipe, width: int, seed: int = 0, drill: tuple[Floats, Ints] | None = None
    ) -> Encoder:
        """With a `drill` of noisy queries and their labels, a projection is tuned to get those right."""
        features, labels = self._features[self._rows], self._labels[self._rows]
        if recipe.encoder == "bits":
            return Thermometer.for_bits(features.shape[1])
        if recipe.encoder in CODES:
            return LevelCode.spanning(recipe.encoder, features.shape[1], normalisation=recipe.normalisation)
        if recipe.encoder == "thermometer":
            points = Sampler.fit(features, recipe.normalisation).normalise(features)
            shares = None if recipe.metric == "plain" else relevance(points, labels)
            return Thermometer.fit(features, width, recipe.normalisation, shares)

        key = replace(recipe, metric="plain", lift=0, denoised=False)  # these come after the space
        space = self._spaces[key] = self._spaces.get(key) or self._space(features, labels, key)
        metric = METRICS[recipe.metric if len(labels) > 2 else "plain"](space.cloud)
        if recipe.denoised:
            metric = metric[:, : space.clear]
        directions = metric.T @ space.directions
        radius = np.sqrt(np.square(space.cloud.points @ metric).sum(axis=1).mean()) or 1
        for guard in space.guards:
            inside = np.hypot(np.linalg.norm(directions @ guard.noise), radius)
            stretch = min(_GUARD_GAIN * inside, _GUARD_SPREAD * radius / guard.spread)
            directions = np.vstack([directions, stretch * guard.direction])
        origin = directions @ space.mean
        if recipe.lift:
            directions, origin = np.pad(directions, ((0, 1), (0, 0))), np.r_[origin, -recipe.lift * radius]
        frame = random_frame(width, len(origin), seed)
        if space.counts:
            return Convolution.from_real(space.sampler, space.counts, directions, origin, frame)
        if drill:
            turn = mixing(frame.shape[1], len(origin)).T
            rows, copies = (
                (space.sampler.normalise(x) @ directions.T - origin) @ turn for x in (features, drill[0])
            )
            frame = tune(frame, rows, labels, copies, drill[1])
        return Projection.from_real(space.sampler, directions, origin, frame)

    def _counts(self, normalisation: str) -> tuple[Sampler, Counts, Floats]:
        """The best counts for these rows, and their values."""
        if normalisation not in self._candidates:
            sampler = Sampler.fit(self._features, normalisation, self._channels)
            drawn = kernels.draw(sampler, self._features, self._channels)
            values = drawn.count(*sampler.prepare(self._features)).astype(np.float32, order="C")
            self._candidates[normalisation] = sampler, drawn, values
        sampler, drawn, values = self._candidates[normalisation]
        best = kernels.select(values[self._rows], self._labels[self._rows])
        return sampler, drawn.subset(best), values[np.ix_(self._rows, best)].astype(np.float64)

    def _space(self, features: Floats, labels: Ints, recipe: Recipe) -> _Space:
        counts: Counts | None
        if recipe.encoder == "convolution":
            sampler, counts, points = self._counts(recipe.normalisation)
            units = 1 / kernels.spreads(points)
        else:
            sampler, counts = Sampler.fit(features, recipe.normalisation), None
            points, units = sampler.normalise(features), sampler.units
            if recipe.scaled:
                spreads = points.std(axis=0)
                units = 1 / np.where(spreads > 0, spreads, spreads.max() or 1)
        mean = recipe.centring * points.mean(axis=0)
        points = (points - mean) * units
        guards = []
        if counts:
            for kind in white_noise(features, 16, np.random.default_rng(0)):
                noise = counts.count(*sampler.prepare(kind)).mean(axis=0)
                guards.append(_Guard.between(points, noise - mean, units))
        size = np.sqrt(np.square(points).sum(axis=1).mean()) or 1.0
        points /= size
        directions, variances = principal_directions(points)
        room = recipe.directions - len(guards) - 1  # the last is for the lift
        directions = directions[: min(max(leading(variances), MIN_DIRECTIONS), room)]
        spare = min(MIN_DIRECTIONS, len(mean), room) - len(directions)
        if spare > 0:  # too few rows to span that many, so random directions make up the number
            extra = np.random.default_rng(0).standard_normal((spare, len(mean)))
            directions = np.vstack([directions, np.linalg.qr(np.vstack([directions, extra]).T).Q.T[-spare:]])
        # Gavish and Donoho's threshold (2014) for a low-rank matrix in white noise of unknown level.
        shape = min(points.shape) / max(points.shape)
        noise = np.median(variances if variances.size else 0)
        clear = max(int(np.sum(variances > np.polyval([0.56, -0.95, 1.82, 1.43], shape) ** 2 * noise)), 2)
        cloud = Cloud(points @ directions.T, labels)
        return _Space(sampler, counts, mean, directions * units / size, cloud, clear, guards)
