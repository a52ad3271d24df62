"""The encoders that validation chooses among, and how each is learned from rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rcaam.fitting.metrics import METRICS, Cloud, relevance
from rcaam.fitting.options import Options
from rcaam.fitting.rows import affordable, spread
from rcaam.golden.encoders import CODES, Encoder, Floats, LevelCode, Projection, Sampler, Thermometer
from rcaam.golden.encoders.projection import MAX_DIRECTIONS, leading, principal_directions, random_frame
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import PROFILES
from rcaam.golden.recall import Ints

LIFT = 0.7
GUARDS = 16
MIN_DIRECTIONS = 32
"""In fewer dimensions, noise and strangers often point the same way as some stored row."""
METRIC_ROWS = 1500
"""A metric compares all pairs of rows, so it learns from no more than this."""


@dataclass(frozen=True)
class Recipe:
    encoder: str
    normalisation: str
    metric: str = "plain"
    scaled: bool = False
    """Give every column the same spread first, as columns in different units need."""
    centring: float = 1
    """The share of the library's mean to subtract. All of it separates similar rows best, but once noise has
    shrunk the signal's part of a normalised query, that is too much."""
    lift: float = 0
    """A constant extra coordinate, in units of the library's radius. With it, bits see distance from the
    library's mean as well as direction."""
    denoised: bool = False
    """Keep only the directions that stand out from the noise in the training rows themselves."""
    guard: float = 0
    """Extra directions in which the library has almost no energy. Noise has plenty there, this many times
    what it has in the others, so it scrambles the bits and matches nothing."""


def candidates(options: Options, features: Floats, binary: bool, echoes: bool) -> list[Recipe]:
    """The recipes that obey the options, simplest first."""
    length = features.shape[1]
    if options.encoder == "bits" or options.encoder in CODES:
        width = length if options.encoder == "bits" else 3 * length
        if options.bits not in (None, width):
            raise InputError(f"{options.encoder} makes {width} bits of {length} samples, not {options.bits}")
        usual = "none" if options.encoder == "bits" else LevelCode.normalisation_for(features)
        return [Recipe(options.encoder, options.given.get("normalisation", usual))]
    found = []
    fits = options.bits == length if options.bits else length <= PROFILES["default"].bits
    if binary and fits and options.normalisation in ("auto", "none"):
        found.append(Recipe("bits", "none"))
    for normalisation in _normalisations(options, features, binary):
        project = partial(Recipe, "projection", normalisation)
        if echoes and normalisation != "none":
            found += [project(metric, centring=c) for metric in ("plain", "gentle") for c in (0, 0.5)]
        for scaled in (False, True) if normalisation == "none" else (False,):
            found += [project(metric, scaled) for metric in ("plain", "gentle")]
            found += [project(metric, scaled, lift=LIFT) for metric in METRICS]
        if length >= 2 * MIN_DIRECTIONS:
            found += [project(denoised=True, lift=lift) for lift in (0, LIFT)]
        found += [Recipe("thermometer", normalisation, metric) for metric in ("plain", "relevance")]
    return [recipe for recipe in found if options.encoder in ("auto", recipe.encoder)]


def _normalisations(options: Options, features: Floats, binary: bool) -> tuple[str, ...]:
    """Rows that come normalised say that their level means nothing, so the model must ignore it too."""
    if options.normalisation != "auto":
        return (options.normalisation,)
    if binary or features.shape[1] < 3:
        return ("none",)
    lengths = np.linalg.norm(features, axis=1)
    if len(features) > 1 and np.ptp(lengths) > 0.005 * np.sqrt(features.var(axis=0).sum()):
        return ("energy", "none", "standard")
    centred = np.abs(features.sum(axis=1)).max() < 1e-3 * lengths.max() * np.sqrt(features.shape[1])
    return ("standard",) if centred else ("energy", "standard")


@dataclass(frozen=True, eq=False)
class _Space:
    """The principal directions of some rows."""

    sampler: Sampler
    mean: Floats
    directions: Floats
    """Both apply to `sampler.normalise`."""
    points: Floats
    cloud: Cloud
    """Those of the points from which a metric learns."""
    clear: int
    """How many of the directions stand above the noise."""


class Learner:
    """Learns encoders from one set of rows, sharing the principal directions among recipes."""

    def __init__(self, features: Floats, labels: Ints) -> None:
        some = spread(labels, affordable(features, 5000, 2**22))
        self.features, self.labels = features[some], labels[some]
        self._spaces: dict[tuple[str, bool, float], _Space] = {}

    def encoder(self, recipe: Recipe, width: int, seed: int = 0) -> Encoder:
        length = self.features.shape[1]
        if recipe.encoder == "bits":
            return Thermometer.for_bits(length)
        if recipe.encoder in CODES:
            return LevelCode.spanning(recipe.encoder, length, normalisation=recipe.normalisation)
        if recipe.encoder == "thermometer":
            shares = None if recipe.metric == "plain" else self._relevance(recipe.normalisation)
            return Thermometer.fit(self.features, width, recipe.normalisation, shares)
        key = recipe.normalisation, recipe.scaled, recipe.centring
        space = self._spaces[key] = self._spaces.get(key) or self._space(*key)
        metric = METRICS[recipe.metric if len(self.labels) > 2 else "plain"](space.cloud)
        if recipe.denoised:
            metric = metric[:, : space.clear]
        directions = metric.T @ space.directions
        origin = directions @ space.mean
        radius = np.sqrt(np.square(space.points @ metric).sum(axis=1).mean())
        if recipe.guard:
            guards = self._guards(space, directions, recipe)
            directions, origin = np.vstack([directions, guards]), np.r_[origin, guards @ space.mean]
        if recipe.lift:
            directions, origin = (
                np.vstack([directions, np.zeros(length)]),
                np.r_[origin, -recipe.lift * radius],
            )
        return Projection.from_real(space.sampler, directions, origin, random_frame(width, len(origin), seed))

    def _guards(self, space: _Space, directions: Floats, recipe: Recipe) -> Floats:
        length, rng = space.sampler.length, np.random.default_rng(0)
        strong, _ = principal_directions(
            space.sampler.points(self.features) - space.mean * space.sampler.units
        )
        count = min(GUARDS, max(length // 4, 1))
        strong = strong[: length - count]
        guards = rng.standard_normal((count, length))
        guards = (guards - guards @ strong.T @ strong) * space.sampler.units
        noise = rng.normal(0, np.sqrt(np.square(self.features).mean()), (64, length))
        noise = space.sampler.normalise(noise) - space.mean
        return guards * (
            recipe.guard * np.linalg.norm(noise @ directions.T) / (np.linalg.norm(noise @ guards.T) or 1)
        )

    def _relevance(self, normalisation: str) -> Floats:
        some = spread(self.labels, affordable(self.features, METRIC_ROWS, 2**20))
        features = self.features[some]
        return relevance(Sampler.fit(features, normalisation).normalise(features), self.labels[some])

    def _space(self, normalisation: str, scaled: bool, centring: float) -> _Space:
        sampler = Sampler.fit(self.features, normalisation)
        points = sampler.normalise(self.features)
        mean = centring * points.mean(axis=0)
        points -= mean
        units = sampler.units
        if scaled:
            spreads = points.std(axis=0)
            units = 1 / np.where(spreads > 0, spreads, spreads.max() or 1)
        points *= units
        size = np.sqrt(np.square(points).sum(axis=1).mean()) or 1.0
        points /= size
        directions, variances = principal_directions(points)
        directions = directions[: min(max(leading(variances), MIN_DIRECTIONS), MAX_DIRECTIONS - GUARDS - 1)]
        spare = min(MIN_DIRECTIONS, sampler.length) - len(directions)
        if spare > 0:
            extra = np.random.default_rng(0).standard_normal((spare, sampler.length))
            directions = np.vstack([directions, np.linalg.qr(np.vstack([directions, extra]).T).Q.T[-spare:]])
        # Gavish and Donoho's threshold (2014) for a low-rank matrix in white noise of unknown level.
        shape = min(points.shape) / max(points.shape)
        floor = np.polyval([0.56, -0.95, 1.82, 1.43], shape) ** 2 * np.median(
            variances if variances.size else 0
        )
        clear = max(int(np.sum(variances > floor)), 2)
        points, some = points @ directions.T, spread(self.labels, METRIC_ROWS)
        cloud = Cloud(points[some], self.labels[some])
        return _Space(sampler, mean, directions * units / size, points, cloud, clear)
