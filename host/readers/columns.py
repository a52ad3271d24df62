"""What one column looks like: text, whole numbers, or row numbers, ids and time stamps."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.readers import axes
from rcaam.readers.cells import number, numbers_in
from rcaam.readers.table import LABEL_NAMES

MANY = 8
"""So many samples in a row that one more or less hardly matters."""
_EDGE = 4
"""The most ids and time stamps at one end of a row. A longer run of such columns is the signal itself."""
_ID_NAME = re.compile(r"(.*[\W_])?(u?u?id|idx|timestamp|datetime|date)|index|unnamed: 0(\.\d)?|#")
_COUNT_NAME = re.compile(
    r"(row|sample|record|run|trial|shot|scan|frame|seq|serial|subject|patient|user|batch|session|rep\w*|)"
    r"[\W_]*(no|nr|num|number|index|#|)\.?"
)
_TIME_NAME = re.compile(r"(t|ts|time|elapsed|epoch|clock|millis|micros|ticks?|seconds?)([\W_].*)?")
_FILE = re.compile(r".+\.[A-Za-z]\w{1,3}")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d")


@dataclass(eq=False)
class FileColumn:
    """One column, as far as a survey of the rows shows it. Its cells are fetched only if they are needed."""

    place: int
    name: str
    """Empty if there is no header."""
    fetch: Callable[[int], Sequence[str]]

    def __str__(self) -> str:
        """The column as a flag would name it."""
        return repr(self.name[:40]) if self.name else str(self.place + 1)

    @cached_property
    def cells(self) -> Sequence[str]:
        return self.fetch(self.place)

    @cached_property
    def values(self) -> Floats:
        """The cells that are numbers."""
        return np.array(numbers_in(self.cells))

    @cached_property
    def words(self) -> int:
        """How many cells are text."""
        return sum(bool(cell) and number(cell) is None for cell in self.cells)

    @cached_property
    def kinds(self) -> int:
        """How many different cells it has."""
        return len(set(self.cells))

    @cached_property
    def is_text(self) -> bool:
        """It has no numbers, and is not just a gap."""
        return all(number(cell) is None for cell in self.cells) and bool(self.name or self.words)

    @property
    def is_mostly_text(self) -> bool:
        return 2 * self.words > len(self.cells)

    @property
    def is_distinct(self) -> bool:
        return self.kinds == len(self.cells) > 2

    @property
    def is_whole(self) -> bool:
        return bool((self.values == np.rint(self.values)).all())

    @property
    def is_ordered(self) -> bool:
        steps = np.diff(self.values)
        return bool((steps >= 0).all() or (steps <= 0).all())

    @property
    def steps_by_one(self) -> bool:
        """It counts, though it may skip or start again."""
        steps = np.diff(self.values)
        return len(steps) > 1 and self.is_whole and max(np.mean(steps == 1), np.mean(steps == -1)) > 0.6

    @property
    def is_clock(self) -> bool:
        """Its values could be the seconds since 1970, or their thousandths, millionths or billionths."""
        years = (1970 + self.values / (3.156e7 * unit) for unit in (1, 1e3, 1e6, 1e9))
        return len(self.values) > 0 and any(year.min() > 2000 and year.max() < 2040 for year in years)

    @property
    def is_called_id(self) -> bool:
        return bool(_ID_NAME.fullmatch(re.sub("(?<=[a-z])(?=I[Dd]$)", " ", self.name).casefold()))

    @property
    def is_called_label(self) -> bool:
        return self.name.casefold() in LABEL_NAMES

    @property
    def is_called_count(self) -> bool:
        return bool(self.name and _COUNT_NAME.fullmatch(self.name.casefold()))

    @property
    def is_called_remark(self) -> bool:
        return self.name.casefold().removesuffix("s") in ("remark", "comment", "note")

    @cached_property
    def is_id(self) -> bool:
        """It surely holds row numbers, ids or time stamps."""
        if self.is_called_id:
            return True
        if self.is_text:  # dates, file names, or codes that differ only in their digits
            forms = {re.sub(r"[\da-f]+", lambda m: m[0] * m[0].isalpha(), cell) for cell in self.cells}
            files = all(map(_FILE.fullmatch, self.cells))
            return all(map(_DATE.match, self.cells)) or (self.is_distinct and (files or len(forms) == 1))
        values = self.values
        if self.words > 1:
            return False
        if self.is_called_count and self.is_whole:
            return True
        called_time = _TIME_NAME.fullmatch(self.name.casefold())
        if called_time and (self.is_clock or (self.is_ordered and self.is_distinct)):
            return True
        if axes.is_monotonic(values):
            return self.steps_by_one or (len(values) > 5 and (self.is_clock or axes.is_even(values)))
        shuffled = len(values) > 7 and self.is_distinct and self.is_whole
        return shuffled and float(np.ptp(values)) < len(values)


def sure_ids(columns: Sequence[FileColumn], samples: Collection[FileColumn]) -> list[FileColumn]:
    """The columns that hold row numbers, ids or time stamps. `samples` are known not to."""
    others = [column for column in columns if column not in samples]
    outer = others if len(others) <= 32 else others[: _EDGE + 1] + others[-_EDGE - 1 :]
    found = [column for column in others if column.is_called_id or (column in outer and column.is_id)]
    counting = [c for c in found if not (c.is_text or c.is_called_id or c.is_called_count)]
    # If many columns count, or all do, it is the signal that rises from row to row.
    if len(counting) > _EDGE or len(counting) == sum(not column.is_text for column in columns):
        return [column for column in found if column not in counting]
    # In a few rows of small integers, some column may count by chance.
    chance = [c for c in counting if len(c.cells) < 6 and c.place and columns[len(columns) // 2].is_whole]
    return [column for column in found if column not in chance]


def likely_ids(
    columns: Sequence[FileColumn], samples: Collection[FileColumn], numbered: bool
) -> list[FileColumn]:
    """The columns at either end that look like ids or time stamps, though a measurement might too.

    `numbered` says that most names differ only in a number, so that any other stands apart.
    """
    if len(columns) < 2:
        return []
    inner, many = columns[len(columns) // 2], len(columns) > MANY

    def is_likely(column: FileColumn) -> bool:
        values, rows = column.values, len(column.values)
        if column in samples or rows < 3:
            return False
        rises = rows > 7 and column.is_ordered and column.kinds > rows * (0.4 if many else 0.95)
        counts = rows > 5 and column.steps_by_one
        clock = column.is_clock and not inner.is_clock
        never_repeats = column.is_distinct and column.is_whole and (numbered or not inner.is_whole)
        towers = values.min() > max(1000 * np.abs(inner.values).max(initial=1), 10 * np.ptp(values))
        return rises or counts or clock or (never_repeats and (many or rows > 30)) or (many and towers)

    runs = [list(takewhile(is_likely, end[: _EDGE + 1])) for end in (columns, columns[::-1])]
    return [column for run in runs if len(run) <= min(_EDGE, len(columns) - 1) for column in run]
