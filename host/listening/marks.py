"""Marks say where a recording's events are. Here they are read, and events are scored against them."""

import codecs
import csv
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.listening.recordings import is_sigmf, open_sigmf
from rcaam.readers import label_text

UNNAMED = "event"
"""The label of the marks of a file that names none."""
MAX_BYTES = 2**25
_TIME = re.compile(
    r"(?:(?:(\d+):)?(\d+):)?([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?) ?s?", re.IGNORECASE
)
_HEADINGS = {
    "start": r"(start|begin|onset|from|tmin)(?!.*(file|path|freq|date))",
    "end": r"(end|stop|offset|to\b|tmax)(?!.*(file|path|freq|date))",
    "duration": "duration|length",
    "label": "label|annotation|name|class|text|event|type|description|species",
}

Line = tuple[int, list[str]]
"""A line's number and its cells."""


class Mark(NamedTuple):
    start: float
    """Seconds from the beginning of the recording."""
    end: float
    label: str


def read_marks(path: Path, rate: float = 0) -> list[Mark]:
    """In order of time: a label track, a table with the same columns, or a SigMF recording's annotations."""
    marks = list(_annotations(path, rate) if is_sigmf(path) else _table(path))
    if not marks:
        raise InputError(
            f"{path}: holds no marks: each line needs a start and an end in seconds, and a label"
        )
    if not any(mark.label for mark in marks):
        marks = [mark._replace(label=UNNAMED) for mark in marks]
    if unnamed := next((mark for mark in marks if not mark.label), None):
        raise InputError(f"{path}: the mark at {unnamed.start:g} s has no label, though others have")
    # Each word takes its commonest spelling, which comes last here.
    spellings = reversed(Counter(mark.label for mark in marks).most_common())
    usual = {_word(label): label for label, _ in spellings}
    return _widened(sorted({mark._replace(label=usual[_word(mark.label)]) for mark in marks}))


def _word(label: str) -> str:
    """What the spellings of one typed label share. In a short code, such as A or a, the case matters."""
    return normalize("NFKC", label).casefold().rstrip(".") if len(label) > 2 else label


def _annotations(path: Path, rate: float) -> Iterator[Mark]:
    signal = open_sigmf(path)
    if not (rate := signal.get_global_field("core:sample_rate", rate)):
        raise InputError(f"{path}: gives no sample rate: add --rate")
    for note in signal.get_annotations():
        start = note["core:sample_start"] - signal.get_global_field("core:offset", 0)
        label = note.get("core:label", note.get("core:comment", ""))
        yield Mark(start / rate, (start + note.get("core:sample_count", 0)) / rate, label_text(label))


def _read_lines(path: Path) -> tuple[list[Line], str]:
    """The lines, split by whichever separator shows the most times, and that separator."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_BYTES >> 20} MB for marks")
    try:
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig").splitlines()
        separator = max(
            "\t;| ,", key=lambda each: sum(_timed(cells) for _, cells in _lines(text[:200], each))
        )
        return _lines(text, separator), separator
    except (UnicodeError, csv.Error):
        raise InputError(f"{path}: not a text file of marks in UTF-8 or UTF-16") from None


def _table(path: Path) -> Iterator[Mark]:
    lines, separator = _read_lines(path)
    first = next((at for at, (_, cells) in enumerate(lines) if _timed(cells)), None)
    if first is None:
        return
    header, example = lines[first - 1][1] if first else [], lines[first][1]
    columns, unit = _columns(header, example)
    if len(header) == len(example) and any(_seconds(cell) is not None for cell in header):
        first, header = first - 1, []  # a damaged first mark is no header
    for number, cells in lines[first:]:
        if cells == header:
            continue
        cell = {name: "".join(cells[place : place + 1]) for name, place in columns.items()}
        if separator == " ":
            cell["label"] = " ".join(cells[columns["label"] :])
        start, other = _seconds(cell["start"]), _seconds(cell.get("end", cell.get("duration", cell["start"])))
        if start is None or other is None:
            raise InputError(
                f"{path}: line {number}: expected two times in seconds, not {' '.join(cells)[:50]!r}"
            )
        end = start + other if "duration" in cell and "end" not in cell else other
        if end < start or end < 0:
            raise InputError(
                f"{path}: line {number}: the mark ends at {end:g}, before it or the recording starts"
            )
        yield Mark(start * unit, end * unit, label_text(cell["label"]))


def _lines(text: Sequence[str], separator: str) -> list[Line]:
    """Without empty lines, comments, and the lines of frequencies that Audacity starts with a backslash."""
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in text)
    lines = ((number, [cell.strip() for cell in row]) for number, row in enumerate(rows, 1))
    return [(number, cells) for number, cells in lines if any(cells) and not cells[0].startswith(("\\", "#"))]


def _timed(cells: list[str]) -> bool:
    """Whether a line has two times, or a time and a label and nothing more."""
    times = [_seconds(cell) is not None for cell in cells]
    return sum(times) > 1 or (len(cells) == 2 and times[0])


def _seconds(cell: str) -> float | None:
    """From 75.5, 75,5, 1:15.5 or 0:01:15.5."""
    if not (time := _TIME.fullmatch(normalize("NFKC", cell))):
        return None
    return 3600 * float(time[1] or 0) + 60 * float(time[2] or 0) + float(time[3].replace(",", "."))


def _columns(header: list[str], example: list[str]) -> tuple[dict[str, int], float]:
    """The place of each column, from the header or else from the first mark, and the seconds in a unit."""
    found = {
        name: place
        for name, pattern in _HEADINGS.items()
        for place, heading in reversed(list(enumerate(header)))
        if re.match(pattern, heading, re.IGNORECASE)
    }
    times = [place for place, cell in enumerate(example) if _seconds(cell) is not None]
    unit = 1e-3 if any(re.search(r"(\b|_)(ms|millis)", heading, re.IGNORECASE) for heading in header) else 1
    if "start" not in found or len(header) < len(times):
        found = dict(zip(("start", "end"), times, strict=False))
    words = [place for place, cell in enumerate(example) if cell and place not in times]
    return {"label": words[0] if words else max(found.values()) + 1} | found, unit


def _widened(marks: list[Mark]) -> list[Mark]:
    """A mark of one instant gets the usual length of the others, or else half the usual time between two."""
    lengths = [mark.end - mark.start for mark in marks if mark.end > mark.start]
    gaps = np.diff([mark.start for mark in marks]).tolist() or [1]
    usual = np.median(lengths) if lengths else np.median(gaps) / 2
    return sorted(
        mark if mark.end > mark.start else Mark(mark.start - usual / 2, mark.start + usual / 2, mark.label)
        for mark in marks
    )


class Scorer:
    """An event is right if its middle lies in a mark of its label that no earlier event has taken."""

    def __init__(self, marks: Sequence[Mark]) -> None:
        self.marks, self.taken, self.false = marks, set[int](), 0
        self._starts = [mark.start for mark in marks]
        self._reach = list(accumulate((mark.end for mark in marks), max))

    def claim(self, middle: float, label: str) -> int | None:
        """The number of the mark that this event takes, or None if the event is false."""
        at, found = bisect_right(self._starts, middle), None
        while (at := at - 1) >= 0 and self._reach[at] >= middle:
            if self.marks[at].end >= middle and self.marks[at].label == label and at not in self.taken:
                found = at
        if found is None:
            self.false += 1
        else:
            self.taken.add(found)
        return found

    def __str__(self) -> str:
        right, marks = len(self.taken), len(self.marks)
        f1 = 200 * right / (right + self.false + marks)
        return f"{marks} marks: {right} found, {marks - right} missed, {self.false} false events; F1 {f1:.1f}"
