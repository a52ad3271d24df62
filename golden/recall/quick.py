"""The recall that users run in software: the results of `fixed`, with two of the gateware's savings.

A row *dominates* when its weight is positive and exceeds all the other magnitudes together. The next state
is then that row. If its lead can only grow, the state stays, so the remaining passes are counted rather than
run. With the models that `fit` chooses, most queries end that way in their first pass. The others take every
pass, but a row that has no weight for any query of a batch is left out of the sum.
"""

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.recall import fixed
from rcaam.golden.recall.arithmetic import HARDWARE, INFINITE, Arithmetic, score_correlations, tables
from rcaam.golden.recall.fixed import Conclusion, Weights, batches
from rcaam.golden.recall.memory import Bits, Ints, Memory, Recall


def may_exit(memory: Memory) -> bool:
    """Whether a dominant row can only pull further ahead, provided that its own gain is positive.

    With feedback it is next scored against itself, so that gain must be the largest. HCAM and ECAM start
    afresh in each pass, and never qualify.
    """
    settings = memory.settings
    gains = settings.gains(score_correlations(memory), memory.width)
    return settings.accumulates and (not settings.feeds_back or bool(0 < gains[0] == np.abs(gains).max()))


class Network(fixed.Network):
    """Build it once for a memory, then call `recall` or, for the `ad` network, `recall_scores`."""

    def __init__(self, memory: Memory, arithmetic: Arithmetic = HARDWARE) -> None:
        super().__init__(memory, arithmetic)
        settings, (first, later) = memory.settings, tables(memory, arithmetic)
        self.ones = np.ones(len(memory.rows), self.real)
        # The rest are by the nearest row's score. If all the magnitudes together stay below `crowd`, that row
        # dominates and the recall ends there.
        self.costs = first.cost
        stays = ~later.negative & may_exit(memory) | (settings.limit == 1)
        self.crowd = 2 * self.magnitudes[0] * (stays & ~first.negative & (first.cost < INFINITE))
        changes = (np.arange(len(stays)) > 0) | self.analog  # unless the query is that row already
        self.iterations = np.minimum(changes + settings.stability, settings.limit)
        self.settled = changes + settings.stability <= settings.limit

    def run(self, queries: Bits | Ints, state: bool = True) -> Recall:
        """Without `state`, the final states have no columns."""
        memory, columns = self.memory, slice(None if state else 0)
        firsts = [self._first_pass(queries[part]) for part in batches(memory, len(queries))]
        score, row, runner_up, runner_score, ended, scores = (
            map(np.concatenate, zip(*firsts, strict=True)) if len(firsts) > 1 else firsts[0]
        )
        states = memory.rows[:, columns].take(row, 0)
        ending = Conclusion(memory.row_answers[row], self.iterations[score], self.settled[score], states)
        if len(scores):
            # Queries near one label give weight to the same rows, so they go in the same batch.
            rest = (~ended).nonzero()[0]
            order = memory.labels[row[rest]].argsort()
            for part in batches(memory, len(rest)):
                chosen = rest[order[part]]
                *found, states = self.iterate(queries[chosen], scores[order[part]])
                for column, values in zip(ending, (*found, states[:, columns]), strict=True):
                    column[chosen] = values
        return self.conclude(self.ranker.ranking(score, row, runner_up, runner_score), ending)

    def negated_sums(self, weights: Weights) -> Weights:
        joining = np.flatnonzero(weights.any(axis=0))
        if 2 * len(joining) > len(self.flipped):  # picking them out would cost more than it saves
            return super().negated_sums(weights)
        return weights[:, joining] @ self.flipped[joining]

    def _first_pass(self, queries: Bits | Ints) -> tuple[Ints, Ints, Ints, Ints, NDArray[np.bool_], Ints]:
        """The four integers of `nearest`, which recalls end at the nearest row, and the others' scores."""
        scores = self.score(queries)
        score, row, runner_up, runner_score = self.ranker.nearest(scores)
        behind = self.costs.take(scores)
        behind -= self.costs[score, None]
        # A row that is ahead of the nearest counts as level with it, which is enough to deny it the lead.
        ended = self.magnitudes.take(behind, mode="clip") @ self.ones < self.crowd[score]
        return score, row, runner_up, runner_score, ended, scores[~ended]
