"""Choosing the convolution counts: draw thousands at random, then keep those that tell the labels apart."""

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.encoders import Counts, Floats, Sampler
from rcaam.golden.encoders.base import to_thresholds
from rcaam.golden.encoders.counts import KERNELS, SIDE, WEIGHTS, taps
from rcaam.golden.encoders.sections import MAX_FEATURES
from rcaam.golden.recall import Ints

KERNEL_SAMPLES = 2 * SIDE + 1
"""A channel must be long enough to hold one kernel."""
_CANDIDATES = 1500, 6720
"""The fewest and the most features to draw. Between them, `_OUTPUTS` sets the number."""
_OUTPUTS = 2.5e9
"""Candidates x rows x samples a channel: a few seconds' work."""
_SURVIVORS = 0.6
"""The share of the features that each round of `select` keeps."""
_RIDGE = 0.01
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def draw(sampler: Sampler, samples: Floats, channels: int) -> Counts:
    """Random features. Each threshold is a quantile of the kernel's output on one of the rows."""
    rng = np.random.default_rng(0)
    signals = sampler.normalise(samples).reshape(len(samples), channels, -1)
    length = signals.shape[2]
    # The chip makes a pass for each dilation, so short rows, which should be quick, get few.
    steps = np.geomspace(1, (length - 1) // (2 * SIDE), 8 if length <= 128 else 12)
    groups = [(channel, dilation) for channel in range(channels) for dilation in np.unique(steps.round())]
    each = max(int(np.clip(_OUTPUTS / (len(samples) * length), *_CANDIDATES)) // len(groups), 1)
    features = np.empty((len(groups), 5, each), np.int64)
    for part, (channel, dilation) in zip(features, groups, strict=True):
        kernels = np.resize(rng.permutation(len(KERNELS)), each)
        rows = signals[rng.integers(len(signals), size=each), channel]
        outputs = np.sort(np.einsum("ft,tfs->fs", WEIGHTS[kernels], taps(rows, int(dilation))))
        quantiles = (rng.random() + _GOLDEN_RATIO * np.arange(each)) % 1  # evenly spread, in no order
        thresholds = to_thresholds(outputs[np.arange(each), (quantiles * length).astype(int)])
        part[:] = np.broadcast_arrays(channel, dilation, kernels, rng.integers(2, size=each), thresholds)
    return Counts(channels, *np.hstack(list(features)))


def spreads(counts: NDArray[np.floating]) -> Floats:
    """What to divide each feature by. One that hardly varies is not blown up into noise."""
    deviations = counts.std(axis=0)
    return deviations + (0.1 * deviations.mean() or 1)


def select(counts: NDArray[np.floating], labels: Ints) -> Ints:
    """The indices of the best features, in order, from rows x candidates.

    A ridge regression predicts the labels, the features with the smallest weights go, and that repeats.
    """
    scaled = np.ascontiguousarray(((counts - counts.mean(axis=0)) / spreads(counts)).T, np.float32)
    targets = (labels[:, None] == np.unique(labels)).astype(np.float32)
    targets -= targets.mean(axis=0)
    kept = np.random.default_rng(0).permutation(len(scaled))  # with one label, chance decides
    while len(kept) > MAX_FEATURES:
        features = scaled[kept]
        gram = features.T @ features
        gram[np.diag_indices_from(gram)] += _RIDGE * gram.trace() / len(gram) or 1
        weights = np.square(features @ np.linalg.solve(gram, targets)).sum(axis=1)
        kept = kept[np.argsort(-weights, kind="stable")[: max(int(len(kept) * _SURVIVORS), MAX_FEATURES)]]
    return np.sort(kept)
