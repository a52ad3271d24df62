"""The block of numbers between the opening and closing remarks of an instrument's export."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from rcaam.golden.encoders import Floats
from rcaam.golden.errors import InputError
from rcaam.readers import axes
from rcaam.readers.cells import count_numbers, find_notation, number, numbers_in, split
from rcaam.readers.parser import Parser
from rcaam.readers.table import Hints, NoRows, check_size, label_text, left_out
from rcaam.readers.text import Text

_MOST_REMARKS = 1000


@dataclass(frozen=True)
class Grid:
    values: Floats
    """Lines x columns."""
    titles: Sequence[str]
    """Each column's name, or an empty string."""
    units: str
    """All that is written just above the first column."""
    notes: tuple[str, ...]


class _Shape(NamedTuple):
    """A line of data has `width` cells, with numbers at these `places`."""

    width: int
    places: tuple[int, ...]

    def fits(self, cells: list[str]) -> bool:
        return len(cells) == self.width and count_numbers([cells[i] for i in self.places]) == len(self.places)

    def nearly_fits(self, cells: list[str]) -> bool:
        """Whether a line is damaged data. A remark starts with a word, and has few numbers."""
        starts = self.places[0] == 0 and number(cells[0]) is not None and len(cells) <= self.width
        fractions = sum(not value.is_integer() for value in numbers_in(cells))
        return starts or (len(cells) == self.width and fractions > 1)


def read_grid(text: Text, hints: Hints) -> Grid:
    shape, separator = _usual_shape(text), text.separator
    lines = _all_lines(text, len(shape.places), hints)
    first, above = _edge(lines, range(len(lines)), separator, shape)
    last, _ = _edge(lines, reversed(range(len(lines))), separator, shape)
    opening = [split(line, separator) for line in lines[first : first + 4]]
    if shape.width > 1 and opening[0] == [str(last - first)]:  # the number of points
        first += 1
    elif (hints.header == "yes" and not above) or (hints.header is None and _is_unnamed_header(opening)):
        above, first = opening[:1], first + 1
    heads = [cells for cells in above[::-1][:3] if len(cells) > shape.places[-1]]
    exact = [cells for cells in heads if len(cells) == shape.width]
    varied = [cells for cells in exact if len({cells[i] for i in shape.places[1:]}) > 1]  # not the units
    header = (varied or exact or [[]])[0]
    body = lines[first : last + 1]
    some = [(first + 1 + i, split(body[i], separator)) for i in range(0, len(body), len(body) // 50 + 1)]
    notation = find_notation(some, shape.places, separator, hints.decimal)
    parser = Parser(separator, notation, range(shape.width), list(shape.places), header=header)
    values, _ = parser.parse(body, first + 1)
    if not len(values):
        raise NoRows
    titles = [label_text(header[i].lstrip("#% ")) if header else "" for i in shape.places]
    words = [repr(name) for i, name in enumerate(header) if name and i not in shape.places]
    notes = (*text.notes, *left_out("column", () if hints.model else words))
    return Grid(values, titles, " ".join(cells[shape.places[0]] for cells in heads), notes)


def _usual_shape(text: Text) -> _Shape:
    """Lines vote for their own shape. Those with many numbers, and those that start with one, count most."""
    votes: Counter[_Shape] = Counter()
    for _, cells in text.cells(text.filled[:: len(text.filled) // 30 + 1]):
        places = tuple(i for i, cell in enumerate(cells) if number(cell) is not None)
        setting = number(next(filter(None, cells))) is None  # such as "Averages, 10"
        votes[_Shape(len(cells), places)] += len(places) ** 2 * (1 if setting else 10)
    if not votes.total():
        raise NoRows("no rows of numbers" if votes else "the file is empty")
    return max(votes, key=votes.__getitem__)


def _all_lines(text: Text, columns: int, hints: Hints) -> list[str]:
    """Reading stops once there are far too many for the model."""
    length = hints.fixed.length if hints.fixed else None
    if not length:
        text.survey(lambda lines: len(lines) * columns)
    lines: list[str] = []
    for _, run in text.chunks():
        lines += run
        check_size(len(lines) * columns)
        if length and len(lines) > 8 * length + _MOST_REMARKS:
            raise InputError(
                f"rows have {columns} samples and columns far more, but the model takes {length}"
            )
    return lines


def _edge(
    lines: list[str], inward: Iterable[int], separator: str, shape: _Shape
) -> tuple[int, list[list[str]]]:
    """The outermost line of data, and the remarks outside it. The parser will name any damaged line."""
    filled = ((at, cells) for at in inward if (cells := split(lines[at], separator)))
    places, seen = [], []
    for at, cells in islice(filled, _MOST_REMARKS):
        places.append(at)
        seen.append(cells)
        if len(seen) > 2 and all(map(shape.fits, seen[-3:])):
            break
    edge = next((i for i in range(len(seen))[-3:] if shape.fits(seen[i])), None)
    if edge is None:
        raise NoRows("no rows of numbers")

    def is_data(i: int) -> bool:
        """A damaged line is data too, and so is any line with data just beyond it."""
        return shape.nearly_fits(seen[i]) or (shape.width > 1 and any(map(shape.fits, seen[: i + 1][-2:])))

    while edge and is_data(edge - 1):
        edge -= 1
    return places[edge], seen[:edge]


def _is_unnamed_header(opening: list[list[str]]) -> bool:
    """Where pandas has no names for the columns it writes 0, 1, ..., which then does not fit the axis."""
    counts = len(opening[0]) > 1 and opening[0] == list(map(str, range(len(opening[0]))))
    return counts and len(opening) == 4 and not axes.is_even(numbers_in([c[0] for c in opening if c]))
