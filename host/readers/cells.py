"""From lines of text to cells and numbers: the separator and the decimal mark."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from rcaam.golden.errors import InputError
from rcaam.readers.table import MAX_MAGNITUDE

SEPARATORS = ("\t", ";", ",", "|", " ")
"""In order of preference: with semicolons, commas are decimal marks."""

_GAPS = " '\u2019\u00a0\u202f"  # thousands separators that cannot be taken for a decimal mark
_NUMBER = re.compile(
    rf"[+\-\u2212]?(?:(?:(?:\d+|\d{{1,3}}(?:[,.{_GAPS}]\d{{3}})+)(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?"
    "|nan|inf|infinity)",
    re.IGNORECASE | re.ASCII,
)
_THOUSANDS = {
    ",": re.compile(r"\D?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"\D?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_RUN_TOGETHER = re.compile(r"[\d.,+-]+(?:[\s;|]+[\d.,+-]+)+")
_PLAIN = str.maketrans("\u2212,", "-.", _GAPS)
SWAP_MARKS = str.maketrans(",.", ".,")

SplitLine = tuple[int, list[str]]
"""A line's number, counted from 1, and its cells."""


def split(line: str, separator: str) -> list[str]:
    """The line's cells, less the empty ones at its end."""
    if '"' not in line:
        cells = line.split(separator.strip(" ") or None)
    else:
        try:
            cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return [line]  # one enormous cell
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def number(cell: str) -> float | None:
    """Roughly the cell's value, before the decimal mark is known. None if it is text."""
    if not _NUMBER.fullmatch(cell):
        return None
    whole, point, fraction = cell.translate(_PLAIN).rpartition(".")
    return float(whole.replace(".", "") + point + fraction)


def numbers_in(cells: Sequence[str]) -> list[float]:
    """Roughly the values of the cells that could be samples."""
    return [value for value in map(number, cells) if value is not None and abs(value) <= MAX_MAGNITUDE]


def count_numbers(cells: Sequence[str]) -> int:
    return sum(map(bool, map(_NUMBER.fullmatch, cells)))


def find_separator(lines: Sequence[str]) -> str:
    """The separator that splits off the most numbers. The start of each line is enough to tell."""

    def score(separator: str) -> int:
        cells = [cell for line in lines if separator in line for cell in split(line[:400], separator)]
        return sum(1 if _NUMBER.fullmatch(cell) else -bool(_RUN_TOGETHER.fullmatch(cell)) for cell in cells)

    best = max(SEPARATORS, key=score)
    pairs = [line.strip() for line in lines if count_numbers(split(line[:400], ",")) > 1]
    # No integer is written 07, so lines such as 1,07 are one column with decimal commas.
    if best == "," and count_numbers(pairs) == len(pairs) and any(re.match(r"-?\d+,0\d", p) for p in pairs):
        return ";"
    return best


class Notation(NamedTuple):
    """How a file writes its numbers."""

    mark: str = "."
    """The decimal mark."""
    thousands: bool = False
    """The other mark may separate thousands."""

    def value(self, cell: str) -> float:
        if not _NUMBER.fullmatch(cell):
            raise InputError(f"{cell[:40]!r} is not a number" if cell else "the cell is empty")
        other = self.mark.translate(SWAP_MARKS)
        misplaced = other in cell and not (self.thousands and _THOUSANDS[other].fullmatch(cell))
        if misplaced or cell.count(self.mark) > 1:
            usual = "comma" if self.mark == "," else "point"
            raise InputError(f"{cell[:40]!r} is ambiguous among decimal {usual}s; see --decimal")
        return float(cell.replace(other, "").translate(_PLAIN))


def find_notation(
    rows: Sequence[SplitLine], columns: Sequence[int], separator: str, flag: str | None
) -> Notation:
    """How the numbers in those columns are written. `flag` is the value of `--decimal`."""
    if flag:
        return Notation("," if flag == "comma" else ".", thousands=True)
    cells = [(at, i, row[i]) for at, row in rows[: 2 + 4000 // len(columns)] for i in columns if i < len(row)]
    # A cell proves its mark to be the decimal one if that mark cannot be separating thousands.
    marked = {mark: [c for c in cells if mark in c[2] and _NUMBER.fullmatch(c[2])] for mark in ".,"}
    proofs = {mark: sum(not _THOUSANDS[mark].fullmatch(c[2]) for c in marked[mark]) for mark in ".,"}
    if any(proofs.values()):
        return Notation(max(proofs, key=proofs.__getitem__), not set(marked["."]).isdisjoint(marked[","]))
    mark = "," if marked[","] else "."
    if not marked[mark]:
        return Notation("," if separator == ";" else ".")
    # Each mark has three digits after it. Integers beside them, as in 837 and 2,029, suggest thousands.
    places = {i for _, i, _ in marked[mark]} if len(rows) > 1 else set(columns)
    unsigned = (cell.lstrip("+-") for _, i, cell in cells if i in places)
    digits = max(map(len, filter(str.isdigit, unsigned)), default=0)
    beside = digits in (2, 3) and (mark == "," or separator in ";\t")
    if any(cell.count(mark) > 1 for _, _, cell in marked[mark]) or (beside and len(marked[mark]) >= 20):
        return Notation(mark.translate(SWAP_MARKS), thousands=True)
    if not beside and (mark == "." or separator == ";" or digits > 3):
        return Notation(mark)
    at, column, cell = marked[mark][0]
    raise InputError(
        f"line {at}, column {column + 1}: {cell!r} could be a decimal or thousands; "
        "give the decimal mark with --decimal point or --decimal comma"
    )
