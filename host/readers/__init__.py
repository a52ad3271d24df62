"""Tables of signatures from the files that people have. `docs/reference/files.md` gives the rules.

A training file is read once by its own evidence, and the `Schema` that comes of it stays with the model.
A query file is read by that schema.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.errors import InputError
from rcaam.readers import formats, members
from rcaam.readers.flags import add_reading_flags, hints_from
from rcaam.readers.schema import Schema
from rcaam.readers.shapes import as_table, conform, describe, join
from rcaam.readers.table import Hints, NoRows, Table, blame, check_size, label_text

__all__ = [
    "Hints",
    "Schema",
    "Table",
    "add_reading_flags",
    "as_table",
    "blame",
    "hints_from",
    "label_text",
    "near_twins",
    "read_table",
    "stream_table",
]

BATCH_ROWS = 4096
"""Short rows are cheap to read, but each one's result is not."""


def read_table(path: str | Path, hints: Hints | None = None) -> Table:
    """A whole file or folder. Unless `hints` says otherwise, every row must have a label."""
    hints = hints or Hints()
    with blame(path):
        table = join(_batches(Path(path), hints, whole=True))
        check_size(0 if table.schema.ragged else table.samples.size)
        table = conform(table, hints.schema, hints.bits)
    if hints.schema:
        return table
    return replace(table, notes=(describe(table), *table.notes, *near_twins(table.labels or ())))


def stream_table(path: str | Path, hints: Hints) -> Iterator[Table]:
    """The same in batches of a few megabytes, however long it is. A pipe's rows come as they arrive."""
    with blame(path):
        for table in _batches(Path(path), hints, whole=False):
            table = conform(table, hints.schema, hints.bits)
            yield from (table[start : start + BATCH_ROWS] for start in range(0, len(table), BATCH_ROWS))


def _batches(path: Path, hints: Hints, whole: bool) -> Iterator[Table]:
    """The batches of a file or folder. One with no rows is refused, and so is a row of totals or means."""
    reader = members if path.is_dir() and str(path) != "-" else formats
    rows, total = 0, np.zeros(1)
    for table in reader.batches(path, hints, whole):
        rows += len(table)
        summable = not (table.files or table.schema.ragged) and len(total) in (1, table.schema.width)
        if table.labels and summable:
            total = total + table.samples.sum(axis=0)
            _refuse_summary(table.labels[-1], table.samples[-1], total - table.samples[-1], rows - 1)
        yield table
    if not rows:
        raise NoRows


def _refuse_summary(label: str, row: NDArray[np.floating], total: NDArray[np.floating], count: int) -> None:
    """A spreadsheet may end in the sum or the mean of the `count` rows above, which add up to `total`."""
    word = label.casefold().rstrip(":s") if label else "total"
    divisor = {"total": 1, "sum": 1, "mean": count, "average": count}.get(word)
    slack = 0.01 * np.abs(row).mean()
    if divisor and count > 1 and slack and np.allclose(total / divisor, row, 0.01, slack):
        raise InputError(f"the last row is the {word} of the others, not a signature: delete it")


def near_twins(labels: Sequence[str]) -> list[str]:
    """Notes on labels that may be one label, typed in two ways."""
    spellings: dict[str, list[str]] = {}
    for label in sorted(set(labels)):
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        spellings.setdefault(key, []).append(repr(label))
    twins = [" and ".join(group) for key, group in spellings.items() if len(group) > 1 and len(key) > 1]
    return [f"{twin} are spelt differently, so they are different labels" for twin in twins]
