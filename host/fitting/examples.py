"""The rows that a fit works on: checked, numbered by label, and cut to a size that it can compare."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcaam.fitting.rows import POOL, folds, stratified
from rcaam.frontends import FrontEnd
from rcaam.golden.encoders import Floats
from rcaam.golden.errors import InputError
from rcaam.golden.recall import UNKNOWN, Ints
from rcaam.model.labels import numbered
from rcaam.model.model import is_flat
from rcaam.readers import Schema, Table, as_table, label_text

_BY_ROW = ("samples", "labels", "aspects", "groups", "shares")


def number_labels(
    labels: Sequence[object] | None, rows: int, names: Sequence[str] = ()
) -> tuple[tuple[str, ...], Ints]:
    """The name of each number, and each row's number. `names` keep theirs, and new labels follow, sorted."""
    if labels is None or not rows or len(labels) != rows:
        raise InputError("fitting needs rows, each with a label")
    spelt = {label: label_text(label) for label in set(labels)}
    if "" in spelt.values():
        raise InputError(f"row {[spelt[label] for label in labels].index('') + 1}: the label is missing")
    numbers = numbered([*names, *sorted(spelt.values())])
    return tuple(numbers), np.array([numbers[spelt[label]] for label in labels], np.int64)


def is_binary(samples: NDArray[np.floating]) -> bool:
    """Whether every sample is 0 or 1, or every one is -1 or +1."""
    low = -1 if samples.min() == -1 else 0
    return bool(np.all((samples == 1) | (samples == low)))


def _pieces(recordings: NDArray[np.floating], like: Table) -> NDArray[np.floating]:
    """Recordings cut into rows as long as the longest of the others. A short remainder is dropped."""
    planes = like.schema.planes
    signals, length = recordings.reshape(len(recordings), planes, -1), like.samples.shape[1] // planes
    count = max(signals.shape[2] // length, 1)
    signals = np.pad(signals, ((0, 0), (0, 0), (0, max(length - signals.shape[2], 0))))[..., : count * length]
    return signals.reshape(len(signals), planes, count, length).swapaxes(1, 2).reshape(-1, planes * length)


@dataclass(frozen=True, eq=False)
class Examples:
    """One entry a row in each array."""

    samples: Floats
    labels: Ints
    """Each row's label number, or UNKNOWN for background."""
    names: tuple[str, ...]
    schema: Schema
    aspects: Floats
    """NaN where there is none."""
    groups: NDArray[np.str_]
    """Empty where there is none."""
    shares: Floats
    """How many rows of the whole table each one stands for. A cut keeps more of a rare label's."""
    front_end: FrontEnd | None = None
    """The fitted one that the samples have been through, if any. `schema` is still that of the raw rows."""

    @classmethod
    def of(cls, table: Table, background: ArrayLike | None, bits: bool) -> Self:
        """`bits` demands that the samples are 0/1 or -1/+1."""
        rows = as_table(table.samples, table.schema if table.schema.length else None, bits)
        names, labels = number_labels(table.labels, len(rows))
        self = cls.numbered(replace(table, samples=rows.samples, schema=rows.schema), labels, names)
        if background is None:
            return self
        nothing = as_table(background, rows.schema, bits)
        if rows.schema.ragged:
            nothing = Table(_pieces(nothing.samples, rows))
        return self.joined(cls.numbered(nothing, np.full(len(nothing), UNKNOWN), names))

    @classmethod
    def numbered(cls, table: Table, labels: Ints, names: tuple[str, ...]) -> Self:
        aspects = np.full(len(table), np.nan) if table.aspects is None else np.asarray(table.aspects)
        groups = np.full(len(table), "") if table.groups is None else np.array(table.groups, str)
        samples = table.samples.astype(np.float64, copy=False)
        return cls(samples, labels, names, table.schema, aspects, groups, np.ones(len(table)))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def labelled(self) -> int:
        """The rows that are not background."""
        return int(np.count_nonzero(self.labels != UNKNOWN))

    def subset(self, rows: Ints) -> Self:
        if len(rows) == len(self):
            return self
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_ROW})

    def joined(self, other: Self) -> Self:
        """These rows, then the other's, under the other's names."""
        parts = {name: np.r_[getattr(self, name), getattr(other, name)] for name in _BY_ROW}
        return replace(self, names=other.names, **parts)

    def cut(self, most: int = POOL) -> Self:
        """At most that many rows."""
        if len(self) <= most:
            return self
        rest = self.subset(stratified(self.labels, most))
        before, after = (np.bincount(rows.labels + 1, rows.shares) for rows in (self, rest))
        return replace(rest, shares=rest.shares * before[rest.labels + 1] / after[rest.labels + 1])

    def dead(self) -> NDArray[np.bool_] | None:
        """The rows that are empty or constant, or None if equal values are an ordinary row here.

        That is so among bits, and among a handful of measurements.
        """
        flat, width = is_flat(self.samples), self.samples.shape[1]
        unusual = width >= 16 or (width >= 4 and not flat.any())
        return flat if unusual and not is_binary(self.samples) else None

    def families(self) -> Ints:
        """A number that copies of a row share, and so do the rows of a group."""
        digests = [zlib.crc32((row + 0.0).tobytes()) for row in self.samples]  # adding 0 turns -0.0 into 0.0
        _, first, copy = np.unique(digests, return_index=True, return_inverse=True)
        named = len(self) + np.unique_inverse(self.groups).inverse_indices
        return np.where(self.groups == "", np.arange(len(self)), named)[first[copy]]

    def folds(self, count: int, seed: int) -> list[Ints]:
        return folds(self.labels, self.families(), count, seed)

    def ungrouped(self) -> Self:
        return replace(self, groups=np.full(len(self), ""))

    @property
    def known_aspects(self) -> Floats | None:
        return None if np.isnan(self.aspects).all() else self.aspects

    @property
    def known_groups(self) -> tuple[str, ...] | None:
        return tuple(self.groups.tolist()) if np.any(self.groups != "") else None
