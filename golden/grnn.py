"""Specht's general regression network: a Gaussian-kernel weighted mean, here of aspect angles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.recall import Ints

Reals = NDArray[np.float64]
Rows = NDArray[np.floating]
"""One signal a row, in single or double precision."""

_BATCH = 4096
_HELD_OUT = 256
"""At most this many rows of a label take a turn at being left out, which keeps the search linear."""


class Smoothing(NamedTuple):
    """What leave-one-out validation chooses."""

    factor: float
    """The kernel's deviation."""
    phase_free: bool
    """Compare rows at their best common phase. An echo's phase jumps with its onset, not with its aspect."""


def wrap(degrees: Reals) -> Reals:
    """The same angles, from -180 up to 180."""
    return (degrees + 180) % 360 - 180


def kernel(squared_distances: Reals, smoothing: float) -> Reals:
    """Weights that sum to 1 along the last axis. Measuring from the nearest keeps them from underflowing."""
    excess = squared_distances - squared_distances.min(axis=-1, keepdims=True)
    weights = np.exp(excess / (-2 * smoothing**2))
    return weights / weights.sum(axis=-1, keepdims=True)


def _squared_distances(queries: Rows, rows: Rows, phase_free: bool) -> Reals:
    if not phase_free:
        centre = rows.mean(axis=0, dtype=np.float64)  # or a large offset cancels the digits that matter
        a, b = queries - centre, rows - centre
        return np.vecdot(a, a)[:, None] - 2 * (a @ b.T) + np.vecdot(b, b)
    # The distance between one-sided spectra. Only the rows are transformed, since the queries are many.
    a, b = (np.asarray(x, np.float64) for x in (queries, rows))
    analytic = 2 * np.fft.ifft(np.fft.rfft(b), b.shape[1])
    overlap = np.abs((a @ np.ascontiguousarray(analytic.T).view(np.float64)).view(np.complex128))
    return _one_sided_energy(a)[:, None] - 2 * overlap + _one_sided_energy(b)


def _one_sided_energy(signals: Reals) -> Reals:
    """Twice that of the frequencies from zero up, which counts zero and half the sample rate double."""
    length = signals.shape[1]
    doubled = signals @ np.array([1.0, -1.0][: 2 - length % 2]) ** np.arange(length)[:, None]
    return np.vecdot(signals, signals) + np.vecdot(doubled, doubled) / length


def _mean_angle(weights: Reals, degrees: Reals) -> Reals:
    radians = np.radians(degrees)
    return np.degrees(np.arctan2(weights @ np.sin(radians), weights @ np.cos(radians)))


def _best_factor(groups: list[tuple[Rows, Reals]], phase_free: bool) -> tuple[float, float]:
    """The least leave-one-out squared error over each label's rows and aspects, and its factor."""
    trials = []
    for rows, aspects in groups:
        held = np.arange(0, len(rows), -(-len(rows) // _HELD_OUT))
        distances = _squared_distances(rows[held], rows, phase_free)
        distances[np.arange(len(held)), held] = np.inf
        trials.append((distances, aspects, aspects[held]))
    spread = np.concatenate([[0], *(distances[np.isfinite(distances)] for distances, _, _ in trials)]).mean()

    def error(factor: float) -> float:
        misses = (wrap(_mean_angle(kernel(d, factor), known) - truth) for d, known, truth in trials)
        return round(sum(float(miss @ miss) for miss in misses), 9)

    # From wide to narrow: of equal errors, the widest interpolates best between the stored aspects.
    factors = np.sqrt(spread if spread > 0 else 1) * np.geomspace(1, 1e-3, 46)
    return min(((error(factor), float(factor)) for factor in factors), key=lambda pair: pair[0])


def fit_smoothing(rows: Rows, labels: Ints, aspects: Reals) -> Smoothing:
    """The kernel with the least leave-one-out squared error. Rows with a NaN aspect are ignored."""
    masks = ((labels == label) & ~np.isnan(aspects) for label in np.unique(labels))
    groups = [(rows[own], aspects[own]) for own in masks if own.sum() > 1]
    (plain_error, plain), (free_error, free) = _best_factor(groups, False), _best_factor(groups, True)
    return Smoothing(free, True) if free_error < plain_error else Smoothing(plain, False)


def estimate(
    rows: Rows, labels: Ints, aspects: Reals, smoothing: Smoothing, queries: Rows, query_labels: Ints
) -> Reals:
    """Each query's aspect from the rows of its own label, or NaN if that label has none with an aspect.

    Estimates run from 0 to 360 degrees, or from -180 to 180 if a stored aspect is negative.
    """
    estimates = np.full(len(queries), np.nan)
    for label in np.unique(query_labels):
        own = (labels == label) & ~np.isnan(aspects)
        if not own.any():
            continue
        asked = np.flatnonzero(query_labels == label)
        for batch in np.split(asked, range(_BATCH, len(asked), _BATCH)):
            distances = _squared_distances(queries[batch], rows[own], smoothing.phase_free)
            estimates[batch] = _mean_angle(kernel(distances, smoothing.factor), aspects[own])
    return estimates if np.any(aspects < 0) else estimates.round(9) % 360
