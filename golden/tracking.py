"""Following one target through a sequence of looks: Kazimierski and Stateczny's GRNN filter, and a vote.

Time runs along the last axis, one step a look. Every result depends on that look and earlier ones only.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.grnn import Reals, kernel, wrap
from rcaam.golden.recall import UNKNOWN, Ints

Vectors = NDArray[np.complex128]
"""Two components as one complex number, or NaN where nothing was measured."""

_MEMORY = 12
"""A filter is judged by its predictions of this many looks."""


def _recent(values: Reals | Vectors, weights: Reals) -> Vectors:
    """At each look, the sum of the latest values, of which the newest has the first weight."""
    return np.apply_along_axis(np.convolve, -1, values, weights)[..., : values.shape[-1]]


@dataclass(frozen=True)
class Smoother:
    """One GRNN for each component, whose input is time and whose examples are a sliding window."""

    smoothing: float
    """The kernel's deviation, in looks."""
    window: int
    """The number of latest looks that it weighs."""
    stages: int = 1
    """2 filters the result again, as the paper allows."""
    lead: bool = False
    """Add back what one more stage would lose, which cancels the lag in a steady turn. This is ours."""

    def __call__(self, vectors: Vectors) -> Vectors:
        for _ in range(self.stages):
            vectors = self._stage(vectors)
        return 2 * vectors - self._stage(vectors) if self.lead else vectors

    def _stage(self, vectors: Vectors) -> Vectors:
        weights = kernel(np.arange(self.window, dtype=float) ** 2, self.smoothing)
        weights[weights < np.finfo(float).tiny] = 0  # dividing a vector by such a weight would overflow
        seen = ~np.isnan(vectors)
        with np.errstate(invalid="ignore"):  # an empty window gives NaN
            return _recent(np.where(seen, vectors, 0), weights) / _recent(seen.astype(float), weights)

    def __str__(self) -> str:
        return f"{self.smoothing:g}/{self.window}" + "x2" * (self.stages - 1) + "+" * self.lead


BANK = (
    Smoother(3, 10, lead=True),
    Smoother(1.5, 5, lead=True),
    Smoother(8, 24, lead=True),
    Smoother(3, 10),
    Smoother(10, 30),
)
"""From sharp turns to a steady course. The first serves until there is something to judge by."""


def multiple_model(vectors: Vectors, bank: Sequence[Smoother] = BANK) -> tuple[Vectors, Ints]:
    """Run every filter, and at each look take the one that has lately predicted best, and its number."""
    outputs = np.array([each(vectors) for each in bank])
    before = np.full_like(outputs, np.nan)
    before[..., 1:] = outputs[..., :-1]
    # A filter with nothing to offer predicts zero, which is a bad miss.
    misses = np.nan_to_num(np.abs(vectors - np.nan_to_num(before)))
    scores = np.where(np.isnan(outputs), np.inf, _recent(misses, np.ones(_MEMORY)))
    chosen = scores.argmin(axis=0)
    return np.take_along_axis(outputs, chosen[None], axis=0)[0], chosen


def vote(labels: Ints, looks: int = 10) -> Ints:
    """The commonest label of the latest looks, if it is alone in the lead and more than a fifth named it.

    Without that quorum, one false alarm among unknowns would name a target that is not there.
    """
    leader, most = np.full(labels.shape, UNKNOWN), np.zeros(labels.shape, int)
    for label in np.unique(labels[labels != UNKNOWN]):
        votes = np.cumsum(labels == label, axis=-1)
        votes[..., looks:] -= votes[..., :-looks].copy()
        leader = np.select([votes > most, votes == most], [label, UNKNOWN], leader)
        most = np.maximum(most, votes)
    return np.where(5 * most > np.minimum(np.arange(labels.shape[-1]) + 1, looks), leader, UNKNOWN)


def smooth_aspects(
    aspects: Reals, labels: Ints, votes: Ints, bank: Sequence[Smoother] = BANK
) -> tuple[Reals, Ints]:
    """Each look's aspect, from -180 to 180 or NaN, filtered over the looks that named the voted label.

    A look with another label has the aspect of another target, which would only mislead.
    """
    smoothed, chosen = np.full(aspects.shape, np.nan), np.zeros(aspects.shape, np.int64)
    for label in np.unique(votes[votes != UNKNOWN]):
        measured = np.where(labels == label, np.exp(1j * np.radians(aspects)), np.nan)
        directions, filters = multiple_model(measured, bank)
        own = votes == label
        smoothed[own], chosen[own] = wrap(np.angle(directions[own], deg=True)), filters[own]
    return smoothed, chosen
