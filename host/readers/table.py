"""What every reader gives, and what it may be told beforehand."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcaam.golden.encoders import Floats
from rcaam.golden.encoders.sampler import MAX_SAMPLES
from rcaam.golden.errors import InputError
from rcaam.readers.schema import Schema

MAX_VALUES = 20_000_000
"""Rows x samples of a table that is read whole. A streamed one has no limit."""
MAX_MAGNITUDE = 1e100
"""Beyond this, sums of squares overflow."""
LABEL_NAMES = ("label", "labels", "class", "classes", "target", "category", "y")
BATCH_VALUES = 2**20
"""About so many values of an array or a folder are streamed at a time."""
_BY_ROW = ("samples", "labels", "aspects", "files", "groups", "lengths")


class NoRows(InputError):
    """The text has no data, or none so far."""

    def __init__(self, message: str = "there is a header but no rows") -> None:
        super().__init__(message)


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of samples, with whatever their file says about them."""

    samples: NDArray[np.floating]
    """Rows x values, laid out as `schema` says."""
    labels: Sequence[str] | None = None
    """An empty string marks a row whose label is not known."""
    aspects: Floats | None = None
    """Degrees, or NaN."""
    files: Sequence[str] | None = None
    """Each row's file, if a folder was read."""
    schema: Schema = field(default_factory=Schema)
    groups: Sequence[str] | None = None
    """The subject or batch that each row came from."""
    lengths: NDArray[np.int64] | None = None
    """The samples in a channel of each row before it was padded, if `schema.ragged`."""
    notes: tuple[str, ...] = ()
    """Lines for the user that say how the file was read, and what was left out."""

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, rows: slice) -> "Table":
        parts = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{name: part[rows] for name, part in parts.items() if part is not None})


@dataclass(frozen=True)
class Hints:
    """What the user or a model already knows about a file. It settles what the file alone leaves open.

    A column is given by its name, as `first` or `last`, or by its number counted from 1.
    """

    label: str | None = None
    """The labels' column."""
    labelled: bool = True
    """Every row must have a label."""
    known_labels: tuple[str, ...] = ()
    """The model's labels."""
    bits: bool = False
    """Samples must be 0/1 or -1/+1. They come out as `schema.low` spells them."""
    schema: Schema | None = None
    """The model's. None for a training file."""
    group: str | None = None
    """The column that says which subject or batch a row came from."""
    ignore: Sequence[str] = ()
    """Columns to leave out."""
    keep: Sequence[str] = ()
    """Columns that are samples, whatever they look like."""
    header: str | None = None
    """`yes` or `no`: whether the first row of numbers names the columns."""
    signatures: str | None = None
    """`rows` or `columns`: which way a signature runs."""
    decimal: str | None = None
    """`point` or `comma`."""
    sheet: str | None = None
    """The workbook's sheet."""

    @property
    def model(self) -> Schema | None:
        """The schema, if it says what shape a row has."""
        return self.schema if self.schema and self.schema.length else None

    @property
    def fixed(self) -> Schema | None:
        """The model's schema, if it takes rows of one length only."""
        return self.model if self.model and not self.model.ragged else None


@contextmanager
def blame(path: str | Path) -> Iterator[None]:
    """Put the file's name before any InputError that lacks it."""
    name = "standard input" if str(path) == "-" else str(path)
    try:
        yield
    except InputError as error:
        if str(error).startswith((f"{name}:", f"{name}{os.sep}")):
            raise
        raise type(error)(f"{name}: {error}") from None


def left_out(what: str, names: Sequence[str]) -> tuple[str, ...]:
    """The note that names the columns, arrays or files that were not read, if there are any."""
    return (f"left out the {what}{'s' * (len(names) > 1)} {', '.join(names)}",) if names else ()


def label_text(value: object) -> str:
    """One spelling for a label: no outer spaces, accents composed, and 3.0 from an array as `3`."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.15g}"
    return unicodedata.normalize("NFC", str(value)).rstrip("\0").strip()


class BadSample(NamedTuple):
    row: int
    column: int
    cause: str


def find_bad_sample(samples: NDArray[np.floating], bits: bool) -> BadSample | None:
    """The first value that cannot be a sample."""
    if not bits and samples.dtype == np.float64:
        with np.errstate(all="ignore"):  # row by row, or BLAS would wake its threads
            if np.vecdot(samples, samples).sum() < MAX_MAGNITUDE**2:
                return None  # one pass over the values is enough to clear them all
    low, high = float(samples.min(initial=0)), float(samples.max(initial=0))
    if not -MAX_MAGNITUDE <= low <= high <= MAX_MAGNITUDE:
        bad = ~(np.abs(samples.astype(np.float64)) <= MAX_MAGNITUDE)
        cause = f"is not a finite number below {MAX_MAGNITUDE:g}"
    elif bits and samples.size:
        bad = (samples != 1) & (samples != (-1 if low == -1 else 0))
        cause = "is not a bit: the bits encoder takes either 0/1 or -1/+1"
    else:
        return None
    row, column = divmod(int(bad.argmax()), samples.shape[1])
    value = f"{samples[row, column]:g}".replace("nan", "NaN")
    return BadSample(row, column, f"{value} {cause}") if bad[row, column] else None


def check_width(samples: int, spare: int = 0) -> None:
    """Refuse rows that are too long, allowing for `spare` columns that may turn out not to be samples."""
    if not 1 <= samples <= MAX_SAMPLES + spare:
        raise InputError(f"rows have {samples:,} samples; from 1 to {MAX_SAMPLES:,} are allowed")


def check_size(values: int, limit: int | None = None) -> None:
    if values > (limit or MAX_VALUES):
        raise InputError(f"over the limit of {limit or MAX_VALUES:,} values for a table that is read whole")


def as_samples(values: ArrayLike, bits: bool = False, start: int = 0) -> Floats:
    """An array as checked rows of real samples. `start` rows came before these."""
    samples = np.asarray(values)
    if samples.ndim != 2 or samples.dtype.kind not in "biuf" or not samples.shape[1]:
        raise InputError(f"samples must be rows x columns of numbers, not {samples.dtype} {samples.shape}")
    samples = np.ascontiguousarray(samples, np.float64)
    if bad := find_bad_sample(samples, bits):
        raise InputError(f"row {start + bad.row + 1}, column {bad.column + 1}: {bad.cause}")
    return samples
