"""Linear maps that bring rows of one label together. They fold into the projection, so they cost no hardware.

Each takes a `Cloud` of three or more points, and gives a square matrix to multiply the points by.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from threadpoolctl import threadpool_limits

from rcaam.golden.encoders import Floats
from rcaam.golden.recall import Ints

NEIGHBOURS = 5
_PULL = 3
"""How strongly `components` is drawn back to where it starts."""
_DOUBT = 0.02
"""The chance that a row's label is simply wrong."""


def squared_distances(points: Floats) -> Floats:
    """Between all pairs, with infinity on the diagonal so that no point is its own neighbour."""
    lengths = np.einsum("ij,ij->i", points, points)
    distances = lengths[:, None] + lengths
    distances -= 2 * points @ points.T
    np.maximum(distances, 0, out=distances)
    np.fill_diagonal(distances, np.inf)
    return distances


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Floats
    labels: Ints

    @cached_property
    def scatters(self) -> tuple[Floats, Floats]:
        """The scatter matrices of `steps`, within labels and between them. Several metrics share them."""
        within, between = self.steps()
        return within.T @ within, between.T @ between

    def steps(self) -> tuple[Floats, Floats]:
        """From each point to its nearest few of the same label, and to those of other labels."""
        points, count = self.points, min(NEIGHBOURS, len(self.points))
        distances, same = squared_distances(points), self.labels[:, None] == self.labels

        def towards(allowed: Floats) -> Floats:
            nearest = np.argpartition(allowed, count - 1, axis=1)[:, :count]
            return (points[:, None] - points[nearest])[np.isfinite(np.take_along_axis(allowed, nearest, 1))]

        return towards(np.where(same, distances, np.inf)), towards(np.where(same, np.inf, distances))


def _contrast(within: Floats, between: Floats, shrinkage: float, power: float, floor: float = 1e-6) -> Floats:
    """Whiten the scatter within labels, then stretch each direction by a power of that between them."""
    if not within.any() or not between.any():
        return np.eye(within.shape[1])
    spread, axes = np.linalg.eigh(within)
    spread /= spread[-1]
    whiten = axes / np.sqrt(spread + shrinkage * (spread @ spread) / spread.sum()) @ axes.T
    spread, axes = np.linalg.eigh(whiten @ between @ whiten)
    return whiten @ (axes * (np.maximum(spread / spread[-1], 0) + floor) ** power) @ axes.T


def local(cloud: Cloud, shrinkage: float, power: float) -> Floats:
    """Judges by near neighbours, so a label may be a curve of aspects or several clusters."""
    return _contrast(*cloud.scatters, shrinkage, power)


def discriminant(cloud: Cloud) -> Floats:
    """Judges by each label's mean, which is best when a label is one shape buried in noise."""
    points, labels = cloud.points, np.unique_inverse(cloud.labels).inverse_indices
    members = labels == np.arange(labels.max() + 1)[:, None]
    means = (members @ points / members.sum(axis=1, keepdims=True))[labels]
    offsets = points - means
    return _contrast(offsets.T @ offsets, means.T @ means, shrinkage=0.1, power=0.5, floor=0.02)


def components(cloud: Cloud) -> Floats:
    """Neighbourhood components analysis (Goldberger and others, 2004), held near the gentle local metric.

    Unlike scikit-learn's, it is regularised, and a few float32 steps are enough.
    """
    from scipy.optimize import minimize

    points, labels, start = cloud.points, cloud.labels, local(cloud, 0.3, 0.25)
    reach = np.median(np.partition(squared_distances(points @ start), 2)[:, 2])
    if not 0 < reach < np.inf:
        return start
    near = (points @ start * (1.5 / np.sqrt(reach))).astype(np.float32)
    same, identity = (labels[:, None] == labels).astype(np.float32), np.eye(points.shape[1])

    def loss(flat: Floats) -> tuple[float, Floats]:
        change = flat.reshape(identity.shape) - identity
        moved = near + near @ change.astype(np.float32)
        odds = 2 * moved @ moved.T  # it and `force` are large, so the work on them is in place
        odds -= np.einsum("ij,ij->i", moved, moved)
        np.fill_diagonal(odds, -np.inf)
        odds -= odds.max(axis=1, keepdims=True)
        np.exp(np.maximum(odds, -30, out=odds), out=odds)
        odds /= odds.sum(axis=1, keepdims=True)
        right = np.einsum("ij,ij->i", odds, same)[:, None]
        force = same - right
        force *= odds
        force /= right + _DOUBT
        slope = near.T @ (force.sum(axis=0)[:, None] * moved - np.add(force, force.T, out=odds) @ moved)
        value = _PULL * np.square(change).sum() - np.log(right + _DOUBT).sum()
        return value, 2 * (slope + _PULL * change).ravel()

    with threadpool_limits(1):  # SciPy has a BLAS of its own, which may have loaded just now
        best = minimize(loss, identity.ravel(), jac=True, method="L-BFGS-B", options={"maxfun": 12})
    return start @ best.x.reshape(identity.shape)


def relevance(points: Floats, labels: Ints) -> Floats:
    """For a thermometer instead: how much more each column's rank differs between labels than within one."""
    ranks = np.empty_like(points)
    for index, (column, ranked) in enumerate(zip(points.T, np.sort(points.T), strict=True)):
        ranks[:, index] = ranked.searchsorted(column, "left") + ranked.searchsorted(column, "right")
    within, between = Cloud(ranks, labels).steps()
    if not len(within) or not len(between):
        return np.ones(points.shape[1])
    gain = np.maximum(np.abs(between).mean(axis=0) - np.abs(within).mean(axis=0), 0)
    return gain + 0.3 * gain.mean() + 1e-9


METRICS: dict[str, Callable[[Cloud], Floats]] = {
    "plain": lambda cloud: np.eye(cloud.points.shape[1]),
    "gentle": partial(local, shrinkage=0.3, power=0.25),
    "strong": partial(local, shrinkage=0.05, power=0.5),
    "discriminant": discriminant,
    "components": components,
}
