"""Recall as the dissertation defines it, in unbounded integers.

Those are slow, so a query first runs in floating point. If a sum on the way is too near zero for its sign to
be certain, the query runs again in integers.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.errors import InputError
from rcaam.golden.recall.arithmetic import score_correlations
from rcaam.golden.recall.decode import decode
from rcaam.golden.recall.fixed import batches
from rcaam.golden.recall.memory import UNKNOWN, Bits, Ints, Memory, Recall, bipolar
from rcaam.golden.recall.ranking import Ranking

Reals = NDArray[np.float64]
Numbers = np.ndarray
"""Floats, or Python's integers as objects."""

_ROUNDING = 2.0**-32
"""More than the error of any weight or sum in float64, as a share of the magnitudes that went into it."""
_TINY = 1e-280
"""A weight below this may have underflowed."""


class _Ending(NamedTuple):
    state: Bits
    iterations: Ints
    settled: NDArray[np.bool_]
    winner: Ints
    """The first row with the largest positive weight in the last pass, or -1."""
    doubtful: NDArray[np.bool_]
    """Floating point may have changed the result."""


def recall(memory: Memory, queries: Bits, momentum: float = 0) -> Recall:
    """`momentum` adds that share of the previous pass's sum before the sign, as chapter 7 proposes."""
    memory.check_queries(queries)
    settings = memory.settings
    if settings.analog:
        raise InputError("the ad network takes real correlations, not bits")
    network, correlations = _Network(memory, momentum), score_correlations(memory)
    gains = settings.gains(correlations.astype(np.int64), memory.width)
    unit = max(np.abs(gains).max(), 1)
    # By distance: what a pass multiplies a weight by or, in HCAM and ECAM, replaces it with.
    power = 1 if settings.accumulates else settings.order
    rounded = np.exp2(gains - gains.max()) if settings.network == "ecam" else (gains / unit) ** power

    def whole(scores: Ints) -> Numbers:
        chosen = gains[scores].astype(object)
        return 1 << chosen - int(gains.min()) if settings.network == "ecam" else chosen**power

    def run(batch: Bits) -> Recall:
        first = network.distances(batch)
        ending = network.iterate(batch, rounded.take(first), rounded.take, unit)
        if len(again := np.flatnonzero(ending.doubtful)):
            certain = network.iterate(batch[again], whole(first[again]), whole)
            for column, values in zip(ending, certain, strict=True):
                column[again] = values
        return network.conclude(correlations.take(first), ending)

    return Recall.join(run(queries[part]) for part in batches(memory, len(queries)))


def recall_analog(memory: Memory, correlations: Reals, momentum: float = 0) -> Recall:
    """The `ad` network in floating point, from each query's correlation (-1 to 1) with each real row."""
    if not memory.settings.analog:
        raise InputError(f"the {memory.settings.network} network takes bits, not real correlations")
    network = _Network(memory, momentum)

    def run(batch: Reals) -> Recall:
        gains = memory.settings.gains(batch, memory.width)
        unit = np.abs(gains).max(axis=1, keepdims=True)
        unit[unit == 0] = 1
        ones = np.ones((len(batch), memory.width), bool)
        return network.conclude(batch, network.iterate(ones, gains / unit, None, unit))

    return Recall.join(
        run(correlations[part] * float(memory.width)) for part in batches(memory, len(correlations))
    )


class _Network:
    def __init__(self, memory: Memory, momentum: float) -> None:
        self.memory = memory
        self.decay = Fraction(momentum).limit_denominator(1000)
        self.rows = bipolar(memory.rows)

    def distances(self, states: Bits) -> Ints:
        return (self.memory.width - bipolar(states) @ self.rows.T).astype(np.int64) >> 1

    def iterate(
        self, state: Bits, factors: Numbers, lookup: Callable[[Ints], Numbers] | None, unit: Reals | float = 1
    ) -> _Ending:
        """`factors` are the first pass's, and `lookup` gives those for other distances. `ad` has none.

        Floats are gains over a `unit` that no gain exceeds, so that no power overflows.
        """
        settings, count, whole = self.memory.settings, len(state), factors.dtype == object
        settled, doubtful = np.zeros((2, count), bool)
        ending = _Ending(state.copy(), np.zeros(count, np.int64), settled, np.full(count, -1), doubtful)
        live, run = np.arange(count), np.zeros(count, np.int64)
        weights = factors**settings.order if settings.accumulates else factors
        # Momentum carries the weights rather than their sum, which is linear in them. `mass` bounds the
        # magnitudes that went into the sum, and so its rounding.
        carried, mass = np.zeros_like(factors[:, :1]), np.zeros_like(factors[:, :1])
        share = np.full((count, 1), float(self.decay)) / (unit if settings.accumulates else 1)
        for step in range(settings.limit):
            if step and lookup and settings.feeds_back:
                factors = lookup(self.distances(state))
            summed = weights = weights * factors if settings.accumulates else factors
            if whole:
                if self.decay:  # the denominator is multiplied out
                    carried = summed = weights * self.decay.denominator**step + self.decay.numerator * carried
                signs = self._whole_signs(summed)
            else:
                if self.decay:
                    carried = summed = weights + share * carried
                mass = np.abs(weights).sum(axis=1, keepdims=True) + share * mass
                signs, close = self._signs(summed / np.where(mass > 0, mass, 1))
                ending.doubtful[live] |= close.any(axis=1) | (mass[:, 0] < _TINY)
            after = (signs > 0) | (signs == 0) & state
            unchanged = (after == state).all(axis=1) & (step > 0 or lookup is not None)
            state, run = after, (run + 1) * unchanged
            done = (run == settings.stability) | (step + 1 == settings.limit)
            if done.any():
                leaving = live[done]
                ending.state[leaving], ending.iterations[leaving] = state[done], step + 1
                ending.settled[leaving] = run[done] == settings.stability
                if settings.decoder == "winner":
                    ending.winner[leaving], contested = _winners(weights[done])
                    ending.doubtful[leaving] |= contested
                live, run, state, factors, weights, carried, mass, share = (
                    column[~done] for column in (live, run, state, factors, weights, carried, mass, share)
                )
            if not len(live):
                break
        return ending

    def conclude(self, correlations: Reals, ending: _Ending) -> Recall:
        ranked = _rank(self.memory, correlations)
        labels = decode(self.memory, ending.state, ending.winner)
        labels[ranked["match"] < self.memory.settings.reject] = UNKNOWN
        return Recall(
            label=labels, iterations=ending.iterations, settled=ending.settled, state=ending.state, **ranked
        )

    def _signs(self, weights: Reals) -> tuple[NDArray[np.float32], Bits]:
        """Numbers with the signs of the weighted sums, and which are uncertain. Magnitudes total at most 1.

        Single precision is twice as fast, and settles most queries.
        """
        sums = weights.astype(np.float32) @ self.rows
        close = np.abs(sums) <= (len(self.rows) + 2) * 2.0**-24
        again, columns = np.flatnonzero(close.any(axis=1)), np.flatnonzero(close.any(axis=0))
        finer = weights[again] @ self.rows[:, columns].astype(np.float64)
        cells = np.ix_(again, columns)
        sums[cells], close[cells] = np.sign(finer), np.abs(finer) <= _ROUNDING
        return sums, close

    def _whole_signs(self, weights: Numbers) -> NDArray[np.float32]:
        """The same from integers, which are added only where floating point leaves a doubt."""
        mass = np.maximum(np.abs(weights).sum(axis=1, keepdims=True), 1)
        signs, close = self._signs((weights / mass).astype(np.float64))
        for query in np.flatnonzero(close.any(axis=1)):
            columns = self.rows[:, close[query]].astype(int).astype(object)
            signs[query, close[query]] = np.sign(weights[query] @ columns)
        return signs


def _winners(weights: Numbers) -> tuple[Ints, NDArray[np.bool_] | bool]:
    """Each query's first row with the largest positive weight, or -1, and whether floats leave a doubt."""
    best = weights.max(axis=1)
    winners = np.where(best > 0, weights.argmax(axis=1), -1)
    if weights.dtype == object:
        return winners, False
    return winners, (best < _TINY) | ((weights >= best[:, None] * (1 - _ROUNDING)).sum(axis=1) > 1)


def _rank(memory: Memory, correlations: Reals) -> Ranking:
    """The matches are not rounded, and each score is the last whose correlation is no lower."""
    steps, queries = score_correlations(memory), np.arange(len(correlations))
    labels, row = memory.labels, correlations.argmax(axis=1)
    rival = np.where(labels == labels[row, None], -np.inf, correlations).argmax(axis=1)
    alone = labels[rival] == labels[row]
    best, second = correlations[queries, row], np.where(alone, steps[-1], correlations[queries, rival])
    score, runner_score = (np.searchsorted(-steps[1:], -found, side="right") for found in (best, second))
    return Ranking(
        match=best / memory.width,
        score=score,
        row=row,
        runner_up=np.where(alone, UNKNOWN, labels[rival]),
        runner_score=np.where(alone, -1, runner_score),
        margin=best / memory.width - second / memory.width,
    )
