"""Where a table's titles end, which line is its header, and where its rows begin."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.readers import axes
from rcaam.readers.cells import SplitLine, count_numbers, number, numbers_in
from rcaam.readers.schema import Schema
from rcaam.readers.table import LABEL_NAMES, Hints, NoRows, check_width, label_text
from rcaam.readers.text import PROBE_LINES, Text

_PROBE_NUMBERS = 2**16
_LONG = 8
"""So many numbers do not fall in order by chance."""


@dataclass(frozen=True)
class Layout:
    header: list[str]
    """The header's cells, if there is one."""
    body: list[SplitLine]
    """The first rows of data."""
    span: range
    """The columns, less the empty ones at either side."""
    notes: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        """The names of the columns in `span`, less the comment mark that NumPy and MATLAB put first."""
        first, *rest = self.header[self.span.start :] or [""] * len(self.span)
        return [label_text(first.lstrip("#% ") or first), *map(label_text, rest)]


def find_layout(text: Text, hints: Hints, waiting: bool = False) -> Layout:
    """`waiting` says that a pipe may bring more lines, so that a doubt need not be settled yet."""
    lines, counts = _probe(text)
    # Each number votes for its own line's count, so that a long title cannot outvote a short table.
    usual = np.sort(np.repeat(counts, counts))[sum(counts) // 2]
    full = [i for i, count in enumerate(counts) if count >= usual]
    ((width, _),) = Counter(len(lines[i][1]) for i in full).most_common(1)
    title = _worded_header(lines[: full[0]], width, hints)

    def is_data(i: int) -> bool:
        """A damaged first row must be reported, not skipped as a title or as the units."""
        cells = lines[i][1]
        if title is not None:
            return i > title and (counts[i] > 0 or 2 * len(cells) <= width) and cells[0][:1] != "#"
        return (counts[i] > 0 and len(cells) == width) or 2 * counts[i] > max(2, len(cells))

    first = next(filter(is_data, range(full[0])), full[0])
    for i in range(first, full[0] + 1):  # the first line of numbers may be a header too
        below = [cells for _, cells in lines[i + 1 :] if cells != lines[i][1]]
        if 2 * len(lines[i][1]) > width and _is_axis(lines[i], below, hints, title is not None, waiting):
            title, first = i if title is None else title, i + 1
            break
    header = [] if title is None else lines[title][1]
    body = [line for line in lines[first:] if line[1] != header]
    if not body:
        raise NoRows
    if header and len(header) == width - 1 and text.head[body[0][0] - 1].startswith('"'):
        header = ["", *header]  # R gives its quoted row names no title
    filled = (header or body[0][1], *(cells for _, cells in body))
    margin = min(next(i for i, cell in enumerate(cells) if cell) for cells in filled)
    notes = [] if title is None else [f"the header is line {lines[title][0]}"]
    if titles := [lines[i][0] for i in range(first) if i != title]:
        place = f"lines {titles[0]} to {titles[-1]}" if len(titles) > 1 else f"line {titles[0]}"
        notes.append(f"left out the titles in {place}")
    if hints.schema:  # a query's notes tell only of surprises
        notes = notes[:1] if count_numbers(header) and not (hints.schema.axis or hints.schema.columns) else []
    return Layout(header, body, range(margin, len(header) or width), tuple(notes))


def _probe(text: Text) -> tuple[list[SplitLine], list[int]]:
    """The first lines that are not blank, and how many numbers each has."""
    lines: list[SplitLine] = []
    counts: list[int] = []
    for line in text.cells(text.filled[: PROBE_LINES + 50]):
        if len(line[1]) > _PROBE_NUMBERS:
            check_width(len(line[1]))
        lines.append(line)
        counts.append(count_numbers(line[1]))
        if len(lines) > 8 and sum(counts) > _PROBE_NUMBERS:
            break
    if any(counts):
        return lines, counts
    if lines and re.search(r"\d[+-][\d.e+-]+[ij]\b", lines[-1][1][-1][:200]):
        raise InputError("complex numbers are not read from text: save the array as NPY, NPZ or MAT")
    raise NoRows(f"no rows of numbers in the first {PROBE_LINES} lines" if lines else "the file is empty")


def _telling_names(hints: Hints) -> set[str]:
    """Names that stand in a header and never in a row."""
    remembered = [extra.name for extra in hints.schema.extras] if hints.schema else []
    given = [hints.label, hints.group, *hints.ignore, *hints.keep, *remembered]
    words = {name.casefold() for name in given if name and number(name) is None}
    return (words - {"first", "last"}) | {"label", "x0", "x1"}


def _worded_header(above: Sequence[SplitLine], width: int, hints: Hints) -> int | None:
    """Which of the lines above the data is a header of words, and not a title or the units."""
    telling = _telling_names(hints)
    named, others = [], []
    for i, (_, cells) in enumerate(above):
        if 2 * len(cells) > width and telling & {cell.casefold().lstrip("#% ") for cell in cells}:
            return i
        if 2 * count_numbers(cells) >= max(1, width - 1):
            continue
        # Units repeat, or stand in brackets.
        if len(cells) == len(set(cells)) == width and cells[-1][0] not in "([":
            named.append(i)
        elif len(cells) == width or (abs(len(cells) - width) == 1 and width > 4 and i == len(above) - 1):
            others.append(i)
    return named[-1] if named else others[0] if others else None


def _is_axis(line: SplitLine, below: list[list[str]], hints: Hints, headed: bool, waiting: bool) -> bool:
    """Whether a line of numbers is a header, such as wavelengths. One of words may stand above it."""
    at, cells = line
    if hints.header:
        return hints.header == "yes" and not headed
    words = {i: cell for i, cell in enumerate(cells) if number(cell) is None}
    under = {i: [row[i] for row in below if i < len(row)] for i in list(words)[:8]}
    if any(words[i] in (*under[i], *hints.known_labels) for i in under if words[i]):
        return False  # the word is a label
    values, model = numbers_in(cells), hints.schema or Schema()
    known = model.axis or numbers_in(model.columns)
    folded = {word.casefold().lstrip("#% ") for word in words.values()}
    numeric = [numbers_in(column) for column in under.values() if 0 < len(column) == count_numbers(column)]
    heads_a_count = any(len(column) > 5 and axes.is_monotonic(column) for column in numeric)
    if heads_a_count or folded & _telling_names(hints) or (known and sorted(known) == sorted(values)):
        return True
    even = _is_even(values)
    if not even and not axes.is_monotonic(values):
        return False
    if not folded.isdisjoint(LABEL_NAMES):
        return True
    if not below:
        if waiting and even and (known or words or values[0] == 0):
            raise NoRows
        return False
    # The numbers are in order, but a signal's may be too. It takes two more signs; one alone is a doubt.
    rows, long = [numbers_in(row) for row in below[:50]], len(values) >= _LONG
    low, high = (pick((value for row in rows for value in row), default=0) for pick in (min, max))
    far = 2 * sum(not 2 * low - high <= value <= 2 * high - low for value in values) > len(values)
    fractional = [any(not value.is_integer() for value in row) for row in rows]
    counts = values == list(range(len(values)))
    # Two or three numbers say little, unless they are pandas' 0, 1, 2 above rows that are never whole.
    unnamed = counts and "0" in cells and len(rows) > 2 and all(fractional) and not model.downward
    signs = {
        "no row is like it": (even or long) and not any(map(_is_even if even else axes.is_monotonic, rows)),
        "it lies far from the rows": far and (even or long or words),
        "its word is no label": numeric or any(len(set(column)) < len(column) for column in under.values()),
        "it counts from 0": counts and (long or any(fractional)),
        "it takes exact steps, far from 0": min(values) >= 100 and axes.is_even(values, 1e-6),
        "the model has an axis": even and known,
    }
    shown = sum(map(bool, signs.values()))
    if shown > 1 and (even or far or unnamed) and (words or len(values) > 3):
        return True
    if not headed and (unnamed or (shown and long and (even or far or not hints.schema))):
        raise InputError(f"line {at} could be a header or data: choose with --header yes or --header no")
    return False


def _is_even(values: list[float]) -> bool:
    """An axis may come with its columns shuffled."""
    return axes.is_even(sorted(values) if len(set(values)) == len(values) >= _LONG else values, 0.1)
