"""The 1966 report's own decision logic and its test of invariance, which images.py compares with."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rcaam.golden.recall import Bits, Ints
from rcaam.golden.signals.patterns import Reals


def d_cells(features: Reals, top: Reals, cells: int = 100) -> Bits:
    """Each measure as thermometer bits, with thresholds evenly spaced from 0 to its `top`."""
    return (features[:, :, None] > top[:, None] * (np.arange(cells) + 0.5) / cells).reshape(len(features), -1)


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Counters that step by one until every example is right by more than a margin.

    Each field of counters gives one bit of the label's number, so four labels take two fields.
    """

    weights: Ints
    """Fields x cells."""
    converged: bool
    """Every example was learned within the limit."""

    @classmethod
    def train(cls, cells: Bits, labels: Ints, margin: int | None = None, limit: int = 1000) -> Self:
        """The margin defaults to the number of cells (inferred), which is what one step adds to a sum."""
        margin = cells.shape[1] if margin is None else margin
        fields = np.arange(max(1, int(labels.max()).bit_length()))
        rows, codes = np.where(cells, 1, -1), 2 * (labels[:, None] >> fields & 1) - 1
        weights = np.zeros((len(fields), cells.shape[1]), np.int64)
        for _ in range(limit):
            clean = True
            for row, code in zip(rows, codes, strict=True):
                if (wrong := code * (weights @ row) <= margin).any():
                    weights[wrong] += np.outer(code[wrong], row)
                    clean = False
            if clean:
                return cls(weights, True)
        return cls(weights, False)

    def predict(self, cells: Bits) -> Ints:
        return (np.where(cells, 1, -1) @ self.weights.T > 0) @ (1 << np.arange(len(self.weights)))


def invariance(correct: ArrayLike, total: ArrayLike, significance: float = 0.05) -> tuple[float, float]:
    """Chi-square for one rate of success at every pose, and the limit above which that is rejected."""
    from scipy.special import chdtri

    right = np.asarray(correct, float)
    tried = np.broadcast_to(np.asarray(total, float), right.shape)
    rate = right.sum() / tried.sum()
    statistic = np.sum((right - tried * rate) ** 2 / (tried * rate * (1 - rate))) if 0 < rate < 1 else 0
    return float(statistic), float(chdtri(len(right) - 1, significance))
