"""Text with a signature in each row."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.readers.cells import Notation, count_numbers, find_notation, split
from rcaam.readers.layout import Layout
from rcaam.readers.parser import Parser
from rcaam.readers.roles import assign
from rcaam.readers.schema import Role
from rcaam.readers.table import Hints, Table, label_text
from rcaam.readers.text import Text

_SAVED_AS_FLOAT = re.compile(r"-?\d\.\d+e[+-]\d\d")
_TOTAL = re.compile(r'\W*(grand )?totals?:?"?([,;\t|]|$)', re.IGNORECASE)


def batches(text: Text, layout: Layout, hints: Hints, whole: bool) -> Iterator[Table]:
    margin, survey = layout.span.start, _survey(text, layout, whole)
    roles = assign(layout.names, lambda i: [cells[margin + i] for cells in survey], hints)
    samples = [margin + i for i in roles.samples]
    notation = find_notation(layout.body, samples, text.separator, hints.decimal)
    tidiers: dict[Role, Callable[[str], str]] = {
        "label": partial(_name, what="label", required=hints.labelled),
        "group": partial(_name, what="group", required=not hints.schema),
        "aspect": partial(_aspect, notation=notation),
    }
    places = {role: margin + place for role, place in roles.places.items()}
    texts = {place: tidiers[role] for role, place in places.items()}
    parser = Parser(text.separator, notation, layout.span, samples, texts, layout.header, hints.bits)
    notes = (*text.notes, *layout.notes, *roles.notes)
    for start, lines in text.chunks(layout.body[0][0]):
        if _TOTAL.match(lines[-1]) and not any(map(_TOTAL.match, (*lines[:-1], *hints.known_labels))):
            at = start + len(lines) - 1
            raise InputError(f"line {at} is the total of the others, not a signature: delete it")
        values, cells = parser.parse(lines, start)
        given = {role: cells[place] for role, place in places.items()}
        aspects = np.array(given["aspect"], np.float64) if "aspect" in given else None
        if len(values):
            labels, groups = given.get("label"), given.get("group")
            yield Table(values, labels, aspects, schema=roles.schema, groups=groups, notes=notes)


def _survey(text: Text, layout: Layout, whole: bool) -> list[list[str]]:
    """Complete rows that show what each column holds. They come from all over a table that is read whole."""
    width, rows = layout.span.stop, [cells for _, cells in layout.body]
    if whole:
        seen = set(text.head[: layout.body[-1][0]])
        spread = text.survey(lambda lines: (len(lines) - lines.count("")) * max(1, len(layout.span) - 3))
        rows += [split(line, text.separator) for line in spread if line not in seen]
    # The last few columns may be blank, as remarks often are.
    least = max(width // 2 + 1, width - 8)
    rows = [cells for cells in rows if least <= len(cells) <= width and count_numbers(cells[-64:])]
    if not rows:
        at, cells = layout.body[0]
        raise InputError(f"line {at}: expected {width} columns, as in the header, found {len(cells)}")
    ((usual, _),) = Counter(map(len, rows)).most_common(1)
    return [cells + [""] * (width - len(cells)) for cells in rows if len(cells) >= usual]


def _name(cell: str, what: str, required: bool) -> str:
    """A label or a group. One that `numpy.savetxt` wrote as 3.000000000000000000e+00 is `3`."""
    name = label_text(float(cell) if _SAVED_AS_FLOAT.fullmatch(cell.strip()) else cell)
    if required and not name:
        raise InputError(f"the {what} is missing")
    if "\ufffd" in name:
        raise InputError(f'the {what} is not UTF-8 or UTF-16 text: save the file as "CSV UTF-8"')
    return name


def _aspect(cell: str, notation: Notation) -> str:
    degrees = notation.value(cell.strip() or "nan")
    if abs(degrees) == np.inf:
        raise InputError("the aspect is infinite")
    return repr(degrees)
