"""Tables of signatures from the files that people have. `docs/reference/files.md` gives the rules.

A training file is read once by its own evidence, and the `Schema` that comes of it stays with the model.
A query file is read by that schema.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.readers import formats, members
from rcaam.readers.flags import add_reading_flags, expect_from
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
    "expect_from",
    "label_text",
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
    return replace(table, notes=(describe(table), *table.notes, *_near_twins(table.labels or ())))


def stream_table(path: str | Path, hints: Hints) -> Iterator[Table]:
    """The same in batches of a few megabytes, however long it is. A pipe's rows come as they arrive."""
    with blame(path):
        for table in _batches(Path(path), hints, whole=False):
            table = conform(table, hints.schema, hints.bits)
            yield from (table[start : start + BATCH_ROWS] for start in range(0, len(table), BATCH_ROWS))


def _batches(path: Path, hints: Hints, whole: bool) -> Iterator[Table]:
    """At least one, and none that ends in a spreadsheet's row of totals or means."""
    rows, total = 0, np.zeros(1)
    for table in (members if path.is_dir() and str(path) != "-" else formats).batches(path, hints, whole):
        rows += len(table)
        if (
            table.labels
            and not (table.files or table.schema.ragged)
            and len(total) in (1, table.schema.width)
        ):
            total, last = total + table.samples.sum(axis=0), table.samples[-1]
            word = table.labels[-1].casefold().rstrip(":s") or "total"
            share = {"total": 1, "sum": 1, "mean": rows - 1, "average": rows - 1}.get(word)
            if (
                share
                and rows > 2
                and last.any()
                and np.allclose((total - last) / share, last, 0.01, 0.01 * np.abs(last).mean())
            ):
                raise InputError(f"the last row is the {word} of the others, not a signature: delete it")
        yield table
    if not rows:
        raise NoRows("there is a header but no rows")


def _near_twins(labels: Sequence[str]) -> list[str]:
    """Notes on labels that may be one label, typed in two ways."""
    spellings: dict[str, list[str]] = {}
    for label in sorted(set(labels)):
        spellings.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), []).append(label)
    twins = [
        " and ".join(map(repr, group)) for key, group in spellings.items() if len(group) > 1 and len(key) > 1
    ]
    return [f"{twin} are spelt differently, so they are different labels" for twin in twins]
