"""Tuning a projection's signs, so that noisy copies of the rows keep their labels and noise gets none.

Random signs waste the bits whose boundaries pass close to a stored row, because noise flips those. This
climbs the chance of a right answer, and treats each sign as if it were a smooth step to find the slope.
"""

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.golden.recall import UNKNOWN, Ints

_STEPS, _BATCH = 400, 192
_RATE, _MOMENTUM = 0.03, 0.9
_TEMPERATURE = 0.05
"""A row whose match is this far behind the best counts 1/e as much."""
_THRESHOLD = 0.43
"""About where the model's threshold will be. Unknown competes as one more row with this match."""
_SOFTNESS = 0.15
"""The half-width of the smooth step, in units of a row's length."""


def tune(frame: Floats, rows: Floats, labels: Ints, copies: Floats, truth: Ints) -> Floats:
    """A better `frame`, bits x directions of +1 and -1, for those points and their noisy `copies`.

    A copy whose `truth` is UNKNOWN is noise alone.
    """
    rng = np.random.default_rng(0)
    unit = _SOFTNESS * np.sqrt(np.square(rows).sum(axis=1).mean() * frame.shape[1])
    stored, noisy = ((points / unit).astype(np.float32) for points in (rows, copies))
    leanings, slope = 0.3 * frame.T.astype(np.float32), np.float32(0)
    for step in range(_STEPS):
        batch, signs = rng.integers(len(noisy), size=_BATCH), np.sign(leanings)
        row_sums, query_sums = stored @ signs, noisy[batch] @ signs
        row_bits, query_bits = np.sign(row_sums), np.sign(query_sums)
        matches = query_bits @ row_bits.T / np.float32(len(frame))
        matches = np.pad(matches, ((0, 0), (0, 1)), constant_values=_THRESHOLD)
        odds = np.exp((matches - matches.max(axis=1, keepdims=True)) / np.float32(_TEMPERATURE))
        own = odds * (truth[batch, None] == np.append(labels, UNKNOWN))
        pull = own / (own.sum(axis=1, keepdims=True) + 1e-20) - odds / odds.sum(axis=1, keepdims=True)
        pull = pull[:, :-1]
        slope = _MOMENTUM * slope + stored.T @ (pull.T @ query_bits / (1 + np.square(row_sums)))
        slope += noisy[batch].T @ (pull @ row_bits / (1 + np.square(query_sums)))
        leanings += _RATE * (1 - step / _STEPS) * slope / (slope.std() + 1e-20)
        leanings.clip(-1, 1, out=leanings)
    return np.where(leanings.T > 0, 1.0, -1.0)
