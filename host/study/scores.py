"""Correct, wrong and unknown, each with its 95 % confidence interval."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from rcaam.golden.networks import Answers
from rcaam.golden.recall import UNKNOWN, Ints

Z = 1.959964
OUTCOMES = ("correct", "wrong", "unknown")


@dataclass(frozen=True)
class Rate:
    """A count as a percentage, with Wilson's interval, which stays honest at 0 and 100."""

    count: int
    total: int

    @property
    def percent(self) -> float:
        return 100 * self.count / self.total

    @property
    def interval(self) -> tuple[float, float]:
        spread = Z * math.sqrt(self.count * (self.total - self.count) / self.total + Z**2 / 4)
        low, high = (100 * (self.count + Z**2 / 2 + side) / (self.total + Z**2) for side in (-spread, spread))
        return min(max(low, 0), self.percent), max(min(high, 100), self.percent)

    def __str__(self) -> str:
        return "{:.1f} ({:.1f}-{:.1f})".format(self.percent, *self.interval)

    def columns(self, name: str) -> dict[str, float]:
        return dict(zip((name, f"{name}_low", f"{name}_high"), (self.percent, *self.interval), strict=True))


@dataclass(frozen=True)
class Score:
    """Sums over some queries, so that scores add. The iteration sums are 0 if the network has none."""

    queries: int
    correct_count: int
    unknown_count: int
    unsettled_count: int
    iteration_sum: int
    iteration_squares: int

    @classmethod
    def of(cls, answers: Answers, truth: Ints) -> Self:
        iterations = np.zeros(1, int) if answers.iterations is None else answers.iterations
        return cls(
            len(truth),
            int(np.sum(answers.label == truth)),
            int(np.sum(answers.label == UNKNOWN)),
            0 if answers.settled is None else int(np.sum(~answers.settled)),
            int(iterations.sum()),
            int(iterations @ iterations),
        )

    @classmethod
    def total(cls, scores: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*map(astuple, scores), strict=True)))

    @property
    def correct(self) -> Rate:
        return Rate(self.correct_count, self.queries)

    @property
    def wrong(self) -> Rate:
        return Rate(self.queries - self.correct_count - self.unknown_count, self.queries)

    @property
    def unknown(self) -> Rate:
        return Rate(self.unknown_count, self.queries)

    @property
    def unsettled(self) -> Rate:
        return Rate(self.unsettled_count, self.queries)

    @property
    def iterations(self) -> float:
        """The mean."""
        return self.iteration_sum / self.queries

    @property
    def iteration_spread(self) -> float:
        """The standard deviation between queries."""
        return math.sqrt(max(self.iteration_squares / self.queries - self.iterations**2, 0))

    def columns(self) -> dict[str, float | None]:
        """As a row of a CSV file, with rates in percent."""
        row: dict[str, float | None] = {"queries": self.queries}
        for outcome in OUTCOMES:
            row |= getattr(self, outcome).columns(outcome)
        iterating = {
            "iterations": self.iterations,
            "iterations_sd": self.iteration_spread,
            "unsettled": self.unsettled.percent,
        }
        return row | (iterating if self.iteration_sum else dict.fromkeys(iterating))
