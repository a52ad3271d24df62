"""What goes into a recall and what comes out."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.errors import InputError
from rcaam.golden.recall.settings import Settings

Bits = NDArray[np.bool_]
"""Bipolar values, one row a signature: True is +1."""
Ints = NDArray[np.int64]

UNKNOWN = -1
GI_PLANES = 8
"""A GI weight is a sum of this many terms +-2**b, so it is odd and at most 255 in magnitude."""


def bipolar(bits: Bits) -> NDArray[np.float32]:
    """+1 and -1 as float32, in which BLAS sums whole numbers below 2**24 exactly."""
    values = bits.astype(np.float32)
    values *= 2
    values -= 1
    return values


def row_keys(bits: Bits) -> NDArray[np.void]:
    """One sortable value a row, equal only for equal rows."""
    packed = np.ascontiguousarray(np.packbits(bits, axis=1))
    return packed.view(np.dtype((np.void, packed.shape[1])))[:, 0]


@dataclass(frozen=True, eq=False)
class Memory:
    """A library of coded rows with the settings of the network that searches it."""

    rows: Bits
    labels: Ints
    """Each row's label, counted from 0; a number may go unused.

    UNKNOWN marks a *background* row, which can win but names nothing.
    """
    settings: Settings = field(default_factory=Settings)
    gi: Ints | None = None
    """The `gi` decoder's weights, labels x width, from `gi.train`. Unused numbers are ignored."""

    def __post_init__(self) -> None:
        if self.rows.dtype != np.bool_ or self.rows.ndim != 2 or not self.rows.size:
            raise InputError(f"rows must be a table of booleans, not {self.rows.dtype} {self.rows.shape}")
        if (
            self.labels.shape != (len(self.rows),)
            or self.labels.dtype.kind != "i"
            or self.labels.min() < UNKNOWN
        ):
            raise InputError(f"each of the {len(self.rows)} rows needs one label number, counted from 0")
        if self.labels.max() == UNKNOWN:
            raise InputError("every row is background: at least one needs a label")
        if self.settings.decoder == "gi":
            if self.gi is None or self.gi.shape != (self.label_count, self.width):
                raise InputError(f"the gi decoder needs {self.label_count} x {self.width} weights")
            if np.any(self.gi % 2 == 0) or np.abs(self.gi).max() >= 2**GI_PLANES:
                raise InputError(f"gi weights must be odd and below {2**GI_PLANES} in magnitude")

    @property
    def width(self) -> int:
        return self.rows.shape[1]

    @property
    def label_count(self) -> int:
        """One more than the highest label number."""
        return int(self.labels.max()) + 1

    @cached_property
    def used_labels(self) -> Ints:
        """The numbers that have a row, in order."""
        return np.unique(self.labels[self.labels != UNKNOWN])

    @cached_property
    def row_answers(self) -> Ints:
        """The label that each row decodes as: its own, or UNKNOWN if an identical row has another."""
        _, first, twin = np.unique(row_keys(self.rows), return_index=True, return_inverse=True)
        disputed = np.bincount(twin, self.labels != self.labels[first][twin]) > 0
        return np.where(disputed[twin], UNKNOWN, self.labels)

    def check_queries(self, queries: Bits) -> None:
        if queries.dtype != np.bool_ or queries.ndim != 2 or queries.shape[1] != self.width:
            raise InputError(
                f"queries must be booleans, {self.width} a row, not {queries.dtype} {queries.shape}"
            )


@dataclass(frozen=True, eq=False)
class Recall:
    """The results of a batch of queries, one entry each."""

    label: Ints
    """A label number, or UNKNOWN."""
    iterations: Ints
    settled: NDArray[np.bool_]
    match: NDArray[np.float64]
    """The first pass's best correlation, as a fraction of the width."""
    state: Bits
    """The final states. They have no columns if they were not asked for."""
    score: Ints
    """The first pass's best score, which `match` stands for: for bits, the distance to the nearest row."""
    row: Ints
    """The nearest row in the first pass. The first wins a tie."""
    runner_up: Ints
    """The label of the nearest row with another label than `row`: UNKNOWN for background, or if none."""
    runner_score: Ints
    """That row's score, or -1 if there is none."""
    margin: NDArray[np.float64]
    """`match` less that row's match, or less the worst possible match if there is none."""
    cycles: Ints | None = None
    """From hardware only: the clock cycles that each query spent in the core."""

    def __len__(self) -> int:
        return len(self.label)

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        """One or more batches, end to end."""
        batches = list(parts)
        columns = {
            f.name: np.concatenate([getattr(batch, f.name) for batch in batches])
            for f in fields(cls)
            if getattr(batches[0], f.name) is not None
        }
        return cls(**columns)
