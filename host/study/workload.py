"""The rows that a study stores and asks about, and the noise that it adds to them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from rcaam.fitting.examples import is_binary
from rcaam.frontends import FrontEnd
from rcaam.golden.encoders import CODES, AnalogRows, Encoder, Floats, LevelCode, Projection, Thermometer
from rcaam.golden.encoders.analog import unit_energy
from rcaam.golden.errors import InputError
from rcaam.golden.networks import Library, Patterns
from rcaam.golden.recall import Ints
from rcaam.golden.signals import aircraft
from rcaam.golden.signals.patterns import add_noise
from rcaam.readers import Hints, Schema, Table, blame, read_table

STORED, UNSTORED = "stored", "unstored"
BLOCK = 2048
"""Noisy rows that are made at a time."""
DEFAULT_BITS = 300


@dataclass(frozen=True, eq=False)
class Split:
    """Clean rows whose labels are known: the stored ones, or others to test with."""

    name: str
    signals: Floats
    labels: Ints
    binary: bool = False
    """The rows are bits, so noise can only flip them."""

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def from_table(cls, name: str, table: Table, names: Sequence[str], binary: bool) -> Self:
        if table.schema.ragged or table.samples.ndim != 2 or np.iscomplexobj(table.samples):
            raise InputError(
                "noise is added to rows of samples, so this needs a table whose rows have one length"
            )
        if table.labels is None or not all(table.labels):
            raise InputError("every row needs a label")
        numbers = {label: number for number, label in enumerate(names)}
        if strangers := sorted(set(table.labels) - set(names)):
            raise InputError(f"no stored row has the label {strangers[0]!r}, so it can never be named")
        signals = np.where(table.samples > 0, 1.0, -1.0) if binary else np.asarray(table.samples, float)
        return cls(name, signals, np.array([numbers[label] for label in table.labels]), binary)

    def noisy(self, snr_db: float, trials: int, seed: int) -> Iterator[tuple[Floats, Ints]]:
        """Blocks of noisy rows, each at its clean row's energy, with their labels.

        The noise depends only on the seed, the split and the level, so all networks meet the same queries.
        """
        level = snr_db + 0.0  # so that 0, 0.0 and -0.0 are spelt alike
        rng = np.random.default_rng([seed, zlib.crc32(f"{self.name} {level}".encode())])
        count = trials * len(self)
        for start in range(0, count, BLOCK):
            rows = np.arange(start, min(start + BLOCK, count)) % len(self)
            clean = self.signals[rows]
            noisy = add_noise(clean, snr_db, rng) * np.linalg.norm(clean, axis=1, keepdims=True)
            yield np.where(noisy > 0, 1.0, -1.0) if self.binary else noisy, self.labels[rows]

    def draw(self, count: int, seed: int) -> Self:
        """That many rows, in random order because a table is usually sorted by label."""
        rows = np.resize(np.random.default_rng(seed).permutation(len(self)), count)
        return replace(self, signals=self.signals[rows], labels=self.labels[rows])

    def sample(self, snr_db: float, count: int, seed: int) -> Floats:
        """One noisy copy of each of the rows that `draw` gives."""
        return np.concatenate([signals for signals, _ in self.draw(count, seed).noisy(snr_db, 1, seed)])


@dataclass(frozen=True, eq=False)
class Workload:
    """The stored rows, and perhaps others to test with."""

    source: str
    """Where the rows came from, for titles."""
    names: tuple[str, ...]
    """Of the label numbers."""
    splits: tuple[Split, ...]
    schema: Schema

    @property
    def stored(self) -> Split:
        return self.splits[0]

    @property
    def together(self) -> Split:
        """The rows of every split."""
        return replace(
            self.stored,
            name=" and ".join(split.name for split in self.splits),
            signals=np.concatenate([split.signals for split in self.splits]),
            labels=np.concatenate([split.labels for split in self.splits]),
        )

    @classmethod
    def aircraft(cls, returns: bool = False) -> Self:
        """Time patterns, or the whole `returns` from which spectra are taken."""
        data = aircraft.load()
        signals = data.returns if returns else data.time_patterns
        splits = ((STORED, data.stored), (UNSTORED, ~data.stored))
        return cls(
            "four simulated wire aircraft",
            tuple(data.names),
            tuple(Split(name, signals[rows], data.labels[rows]) for name, rows in splits),
            Schema.of(signals.shape[1]),
        )

    @classmethod
    def read(cls, train: Path, test: Path | None, hints: Hints, most_rows: int) -> Self:
        table = read_table(train, hints)
        names = tuple(sorted(set(table.labels or ())))
        if len(names) < 2:
            raise InputError(f"{train}: a study needs at least two different labels")
        if len(table) > most_rows:
            raise InputError(f"{train}: this study stores at most {most_rows:,} rows, not {len(table):,}")
        binary = is_binary(table.samples)
        with blame(train):
            splits = [Split.from_table(STORED, table, names, binary)]
        if test:
            hints = replace(hints, schema=table.schema, known_labels=names, bits=binary)
            with blame(test):
                splits.append(Split.from_table(UNSTORED, read_table(test, hints), names, binary))
        source = " and ".join(path.name for path in (train, test) if path)
        return cls(source, names, tuple(splits), table.schema)


def fit_encoder(name: str, features: Floats, bits: int | None) -> Encoder:
    """The plain recipe for each code. Validation would favour whichever network it was run with."""
    if name == "projection":
        return Projection.fit(features, bits or DEFAULT_BITS)
    if name == "thermometer":
        return Thermometer.fit(features, bits or DEFAULT_BITS)
    if name == "bits" and not is_binary(features):
        raise InputError("the bits encoder takes rows that are all 0/1 or all -1/+1")
    encoder = LevelCode.fit(name, features) if name in CODES else Thermometer.for_bits(features.shape[1])
    if bits not in (None, encoder.width):
        raise InputError(f"{name} codes these rows in {encoder.width} bits, not {bits}")
    return encoder


@dataclass(frozen=True, eq=False)
class Domain:
    """A workload as the networks see it: through a front end, if any, and one code."""

    name: str
    """`time`, or `spectrum` and its code."""
    workload: Workload
    encoder: Encoder
    analog: AnalogRows
    """The stored rows as the `ad` network takes them."""
    front_end: FrontEnd | None

    @property
    def kind(self) -> str:
        """`time` or `spectrum`."""
        return self.name.split()[0]

    @classmethod
    def fit(
        cls,
        name: str,
        workload: Workload,
        code: str | None = None,
        bits: int | None = None,
        front_end: FrontEnd | None = None,
    ) -> Self:
        stored, features = workload.stored, workload.stored.signals
        if front_end:
            front_end.fit(stored.signals, workload.schema)
            features = front_end.transform(stored.signals)
        encoder = fit_encoder(code or ("bits" if stored.binary else "gray7"), features, bits)
        return cls(name, workload, encoder, AnalogRows.fit(features), front_end)

    def patterns(self, signals: Floats) -> Patterns:
        features = self.front_end.transform(signals) if self.front_end else signals
        return Patterns(signals, unit_energy(features, self.analog.centred), self.encoder.encode(features))

    @cached_property
    def library(self) -> Library:
        return Library(self.patterns(self.workload.stored.signals), self.workload.stored.labels)
