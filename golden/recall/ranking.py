"""What the first pass alone says of a query: the nearest row, and the nearest row of another label."""

from functools import cached_property
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.recall.arithmetic import score_correlations
from rcaam.golden.recall.memory import UNKNOWN, Ints, Memory


class Ranking(TypedDict):
    """The fields of `Recall` that depend only on the first pass."""

    match: NDArray[np.float64]
    score: Ints
    row: Ints
    runner_up: Ints
    runner_score: Ints
    margin: NDArray[np.float64]


class Ranker:
    """Ranks the rows of one memory, for any number of queries."""

    def __init__(self, memory: Memory) -> None:
        self.labels = memory.labels
        self.matches = score_correlations(memory) / memory.width

    @cached_property
    def _own(self) -> NDArray[np.int8]:
        """For each label, and lastly for background: -1 at its rows, and 0 at the others."""
        numbers = np.append(np.arange(self.labels.max() + 1), UNKNOWN)
        return -(self.labels == numbers[:, None]).view(np.int8)

    def nearest(self, scores: Ints) -> tuple[Ints, Ints, Ints, Ints]:
        """`score`, `row`, `runner_up` and `runner_score`, from each query's score against each row."""
        queries, row = np.arange(len(scores)), scores.argmin(axis=1)
        # Rows of the nearest row's own label get a score of -1, which is the largest of all when unsigned.
        others = scores | self._own.take(self.labels[row], axis=0)
        rival = others.view(np.uint64).argmin(axis=1)
        runner_score = others[queries, rival]
        runner_up = self.labels[rival]
        runner_up[runner_score < 0] = UNKNOWN
        return scores[queries, row], row, runner_up, runner_score

    def ranking(self, score: Ints, row: Ints, runner_up: Ints, runner_score: Ints) -> Ranking:
        """The integers, with the matches that they stand for."""
        match = self.matches[score]
        return Ranking(
            match=match,
            score=score,
            row=row,
            runner_up=runner_up,
            runner_score=runner_score,
            margin=match - self.matches[runner_score],
        )

    def rank(self, scores: Ints) -> Ranking:
        return self.ranking(*self.nearest(scores))
