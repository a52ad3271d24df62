"""Recall in the arithmetic of the hardware. The gateware equals this in every bit.

It takes none of the gateware's short cuts, so comparing the two checks them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.errors import InputError
from rcaam.golden.recall.arithmetic import HARDWARE, INFINITE, Arithmetic, tables
from rcaam.golden.recall.decode import decode
from rcaam.golden.recall.memory import UNKNOWN, Bits, Ints, Memory, Recall, bipolar
from rcaam.golden.recall.ranking import Ranker, Ranking

Weights = NDArray[np.floating]
"""Whole numbers, held as floats so that BLAS can add them."""

_SIGN_BITS = 2
"""Below its cost, an accumulator has its sign and a bit for that sign's carry: one addition updates both."""
_BATCH_BYTES = 1_600_000
_FIELD_BITS = 12
"""Two distances of this many bits fit in a float32, which halves the work of correlating."""


@dataclass(frozen=True, eq=False)
class Pass:
    """One pass of one query."""

    cost: Ints
    """Each row's accumulator; INFINITE for a weight of zero."""
    weights: Ints
    """Each row's signed linear weight."""
    state: Bits
    """The state after the pass."""


class Conclusion(NamedTuple):
    """The fields of `Recall` that the passes decide, before rejection."""

    label: Ints
    iterations: Ints
    settled: NDArray[np.bool_]
    state: Bits


def batches(memory: Memory, count: int) -> list[slice]:
    """Parts of `count` queries whose arrays stay in the processor's cache. No queries make one empty part."""
    rows, width = memory.rows.shape
    size = max(_BATCH_BYTES // (12 * rows + 4 * width), 64)
    return [slice(at, at + size) for at in range(0, max(count, 1), size)]


def recall(memory: Memory, queries: Bits, arithmetic: Arithmetic = HARDWARE) -> Recall:
    return Network(memory, arithmetic).recall(queries)


def recall_scores(memory: Memory, scores: Ints, arithmetic: Arithmetic = HARDWARE) -> Recall:
    return Network(memory, arithmetic).recall_scores(scores)


def trace(memory: Memory, query: Bits | None = None, scores: Ints | None = None) -> list[Pass]:
    """Every pass of one recall, from its bits or, for `ad`, its scores."""
    given = scores if query is None else query
    assert given is not None
    network = Network(memory)
    passes: list[Pass] = []
    network.iterate(given[None], network.score(given[None]), passes.append)
    return passes


class Network:
    """A memory with its tables worked out, for any number of recalls."""

    def __init__(self, memory: Memory, arithmetic: Arithmetic = HARDWARE) -> None:
        self.memory, self.arithmetic = memory, arithmetic
        self.ranker = Ranker(memory)
        self.analog = memory.settings.analog
        count, width = memory.rows.shape
        self.real = np.dtype(np.float32 if count * arithmetic.top_weight < 2**24 else np.float64)
        self.flipped = bipolar(~memory.rows).astype(self.real)
        # A distance is the row's ones, plus the product of the state's 0s and 1s with the flipped row.
        terms = np.vstack([self.flipped.T, memory.rows.sum(axis=1)]).astype(self.real)
        self.paired = width < 2**_FIELD_BITS - 1
        if self.paired:
            terms = np.pad(terms, ((0, 0), (0, count % 2)))
            terms = terms[:, ::2] + terms[:, 1::2] * 2**_FIELD_BITS
        self.columns, self.constants = np.ascontiguousarray(terms[:-1]), terms[-1]
        self.first, self.later = (t.cost << _SIGN_BITS | t.negative for t in tables(memory, arithmetic))
        self.magnitudes = np.append(arithmetic.linear(np.arange(arithmetic.reach(memory))), 0).astype(
            self.real
        )
        """By how far a cost is behind the best. The last is for all that are out of reach."""
        self.linear = np.outer(self.magnitudes, np.array([1, -1, 0, 0], self.real)).ravel()

    def recall(self, queries: Bits) -> Recall:
        self.memory.check_queries(queries)
        if self.analog:
            raise InputError("the ad network takes scores, not bits")
        return self.run(queries)

    def recall_scores(self, scores: Ints) -> Recall:
        """The `ad` network, from each query's score against each row (see `score_correlations`)."""
        return self.run(scores)

    def run(self, queries: Bits | Ints) -> Recall:
        """From checked bits or, for `ad`, scores."""
        scored = ((queries[part], self.score(queries[part])) for part in batches(self.memory, len(queries)))
        return Recall.join(
            self.conclude(self.ranker.rank(scores), self.iterate(batch, scores)) for batch, scores in scored
        )

    def score(self, queries: Bits | Ints) -> Ints:
        """Each query's Hamming distance from each row. The queries of `ad` are scores already."""
        if self.analog:
            return np.asarray(queries, np.int64)
        sums = queries.astype(self.real) @ self.columns
        sums += self.constants
        if not self.paired:
            return sums.astype(np.int64)
        pairs = sums.astype("<i4")
        pairs += (pairs >> _FIELD_BITS) * (2**16 - 2**_FIELD_BITS)  # the second moves up to its own 16 bits
        return pairs.view("<u2")[:, : len(self.flipped)].astype(np.int64)

    def weigh(self, accumulators: Ints) -> Weights:
        """Each row's signed linear weight, on the scale that gives the heaviest `top_weight`."""
        best = accumulators.min(axis=1, keepdims=True, initial=INFINITE)  # all zero stays all zero
        return self.linear.take(accumulators - (best & -(1 << _SIGN_BITS)), mode="clip")

    def negated_sums(self, weights: Weights) -> Weights:
        """Minus the weighted sum of the rows."""
        return weights @ self.flipped

    def iterate(
        self, queries: Bits | Ints, scores: Ints, observe: Callable[[Pass], None] | None = None
    ) -> Conclusion:
        """Run every pass of one batch. `observe` is shown each pass of its first query."""
        settings, count = self.memory.settings, len(queries)
        state = np.ones((count, self.memory.width), bool) if self.analog else np.asarray(queries, bool)
        final, settled = np.empty_like(state), np.empty(count, bool)
        iterations, winners = np.empty(count, np.int64), np.full(count, -1)
        live: Ints = np.arange(count)
        run: Ints = np.zeros(count, np.int64)
        accumulators = self.first.take(scores)
        factors = None if settings.feeds_back else self.later.take(scores)
        for step in range(1, settings.limit + 1):
            weights = self.weigh(accumulators)
            after = state > self.negated_sums(weights)  # the sum is positive, or is zero and the bit was set
            unchanged = (after == state).all(axis=1) if step > 1 or not self.analog else False
            state, run = after, (run + 1) * unchanged
            if observe:
                cost = np.minimum(accumulators[0] >> _SIGN_BITS, INFINITE)
                observe(Pass(cost, weights[0].astype(np.int64), state[0]))
            done = run == settings.stability if step < settings.limit else np.ones(len(run), bool)
            if done.any():
                leaving, staying = live[done], np.flatnonzero(~done)
                final[leaving], iterations[leaving] = state[done], step
                settled[leaving] = run[done] == settings.stability
                if settings.decoder == "winner":
                    winners[leaving] = _winners(accumulators[done])
                live, run = live[staying], run[staying]
                state, accumulators = state[staying], accumulators[staying]
                factors = None if factors is None else factors[staying]
            if not len(live):
                break
            if settings.accumulates:
                accumulators += self.later.take(self.score(state)) if factors is None else factors
                accumulators &= ~2  # two negative signs make a positive one
            else:
                accumulators = self.first.take(self.score(state))
        return Conclusion(decode(self.memory, final, winners), iterations, settled, final)

    def conclude(self, ranked: Ranking, ending: Conclusion) -> Recall:
        """Whatever the passes found, a query that matched too poorly in the first is unknown."""
        label, iterations, settled, state = ending
        label[ranked["match"] < self.memory.settings.reject] = UNKNOWN
        return Recall(label=label, iterations=iterations, settled=settled, state=state, **ranked)


def _winners(accumulators: Ints) -> Ints:
    positives = accumulators & 1
    positives *= INFINITE << _SIGN_BITS
    positives += accumulators
    best = positives.argmin(axis=1)
    return np.where(positives[np.arange(len(best)), best] < INFINITE << _SIGN_BITS, best, -1)
