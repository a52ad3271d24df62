"""Parses the lines of a table whose layout is known."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.golden.errors import InputError
from rcaam.readers.cells import SWAP_MARKS, Notation, number, split
from rcaam.readers.table import find_bad_sample

_FEW_LINES = 16
_COMMENT = re.compile(r"#(?!\d)")  # but #1 is a label or an id

Parsed = tuple[Floats, dict[int, list[str]]]
"""The samples of some lines, and the cells of each column of text."""


@dataclass(frozen=True)
class Parser:
    """Columns are counted from 0."""

    separator: str
    notation: Notation
    span: range
    """The columns that may be filled."""
    samples: Sequence[int]
    texts: Mapping[int, Callable[[str], str]] = field(default_factory=dict)
    """For each other column that is wanted, what checks and tidies a cell."""
    header: Sequence[str] = ()
    """The header's cells, which may come again where files were joined."""
    bits: bool = False

    def parse(self, lines: list[str], start: int) -> Parsed:
        """NumPy parses regular lines. Halving the rest closes in on the few that need more care."""
        with suppress(ValueError, InputError, csv.Error):
            return self._regular(lines)
        if len(lines) <= _FEW_LINES:
            return self._careful(lines, start)
        half = len(lines) // 2
        one, other = self.parse(lines[:half], start), self.parse(lines[half:], start + half)
        return np.concatenate([one[0], other[0]]), {i: one[1][i] + other[1][i] for i in self.texts}

    @cached_property
    def _axis(self) -> Floats:
        """The header as a row of samples, with NaN for words."""
        return np.array([number(self.header[i]) if self.header else None for i in self.samples], np.float64)

    def _regular(self, lines: list[str]) -> Parsed:
        """All the lines in one call of NumPy. Anything out of the ordinary is a ValueError."""
        if not (first := next(filter(str.strip, lines), "")):
            raise ValueError
        swap = self.notation.mark == ","  # NumPy knows only decimal points
        spare = len(first) - len(first.rstrip(self.separator)) if self.separator != " " else 0
        width = max(self.span.stop, min(len(split(first, self.separator)) + spare, self.span.stop + 64))
        # Each run of neighbouring columns of one type is a field of the records, named by its first column.
        kinds = dict.fromkeys(self.texts, "O") | dict.fromkeys(self.samples, "f8")
        runs = {run[0]: run for run in (list(run) for _, run in groupby(range(width), kinds.get))}
        source, separator = iter(lines), self.separator
        if swap and separator == ",":  # the numbers are in quotes
            source, separator = map("\t".join, csv.reader(lines)), "\t"
        records = np.loadtxt(
            (line.translate(SWAP_MARKS) for line in source) if swap else source,
            np.dtype([(str(at), kinds.get(at, "U1"), (len(run),)) for at, run in runs.items()]),
            delimiter=separator.strip(" ") or None,
            comments=None,
            quotechar='"',
            ndmin=1,
        )
        samples = np.hstack([records[str(at)] for at in runs if kinds.get(at) == "f8"])
        if (ordered := sorted(self.samples)) != self.samples:
            samples = samples.take(np.searchsorted(ordered, self.samples), axis=1)
        others = {i: records[str(at)][:, i - at] for at in runs if kinds.get(at) != "f8" for i in runs[at]}
        stray = any((cells != "").any() for i, cells in others.items() if i not in self.span)
        # A numeric header that comes again parses like any row, and so does a quote that is left open.
        again = (samples[samples[:, 0] == self._axis[0]] == self._axis).all(axis=1).any()
        merged = len(samples) != len(lines) - lines.count("")
        if stray or again or merged or find_bad_sample(samples, self.bits):
            raise ValueError
        texts = {}
        for i, tidy in self.texts.items():
            cells = others[i].tolist()
            tidied = {cell: tidy(cell.translate(SWAP_MARKS) if swap else cell) for cell in set(cells)}
            if any('"' in cell for cell in tidied):
                raise ValueError
            texts[i] = list(map(tidied.__getitem__, cells))
        return samples, texts

    def _careful(self, lines: list[str], start: int) -> Parsed:
        """Cell by cell, which copes with empty rows and cells and can say where a fault is."""
        rows: list[list[float]] = []
        line_numbers: list[int] = []
        texts: dict[int, list[str]] = {i: [] for i in self.texts}
        for at, line in enumerate(lines, start):
            cells = split(line.lstrip("\ufeff"), self.separator)
            if not cells or cells == self.header:
                continue
            if any(cells[: self.span.start]) or not max(self.samples) < len(cells) <= self.span.stop:
                if _COMMENT.match(line):
                    continue
                raise InputError(f"line {at}: expected {self.span.stop} columns, found {len(cells)}")
            cells += [""] * (self.span.stop - len(cells))
            rows.append([])
            line_numbers.append(at)
            try:
                for i in self.samples:
                    rows[-1].append(self.notation.value(cells[i]))
                for i, tidy in self.texts.items():
                    texts[i].append(tidy(cells[i]))
            except InputError as error:
                raise self._fault(at, i, str(error)) from None
        samples = np.array(rows).reshape(len(rows), len(self.samples))
        if bad := find_bad_sample(samples, self.bits):
            raise self._fault(line_numbers[bad.row], self.samples[bad.column], bad.cause)
        return samples, texts

    def _fault(self, at: int, column: int, cause: str) -> InputError:
        name = f" ({self.header[column][:40]!r})" if column < len(self.header) else ""
        return InputError(f"line {at}, column {column + 1}{name}: {cause}")
