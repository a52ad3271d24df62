"""Which of a table's columns hold the samples, the label, the aspect and the group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.readers import axes, names
from rcaam.readers.cells import number
from rcaam.readers.columns import MANY, FileColumn, likely_ids, sure_ids
from rcaam.readers.schema import Extra, Role, Schema
from rcaam.readers.table import Hints, check_width, left_out

_CHOOSE = "choose with --label NAME, first, last or a column number"

ColumnList = list[FileColumn]
ColumnSet = set[FileColumn]
Claims = dict[FileColumn, Role]
"""The columns that are known to hold something other than samples."""


@dataclass(frozen=True)
class Roles:
    """What each column is for."""

    samples: list[int]
    """Their places, in the order of a row."""
    schema: Schema
    """The layout of this table, not the model's. Its `extras` are the other columns."""
    notes: tuple[str, ...]

    @property
    def places(self) -> dict[Role, int]:
        """The columns of the label, the aspect and the group, where there are any."""
        return {extra.role: extra.place for extra in self.schema.extras if extra.role != "left out"}


def assign(header: Sequence[str], fetch: Callable[[int], Sequence[str]], hints: Hints) -> Roles:
    """`header` has each column's name, or "". `fetch` gives a column's cells in the surveyed rows."""
    check_width(len(header), spare=64)
    columns = [FileColumn(i, name, fetch) for i, name in enumerate(header)]
    claims = _given(header, columns, hints)
    kept = {columns[names.locate(header, name)] for name in hints.keep}
    if hints.fixed:
        samples = _for_model(columns, claims, kept, hints.fixed, hints.known_labels)
    else:
        samples = _for_training(columns, claims, kept, hints.labelled)
    taken = set(samples)
    others = {column: claims.get(column, "left out") for column in columns if column not in taken}
    if hints.labelled and "label" not in others.values():
        raise _no_labels(columns[0], columns[0] in taken)
    check_width(len(samples))
    titles = [column.name for column in samples]
    extras = tuple(Extra(column.place, column.name, role) for column, role in others.items())
    schema = replace(Schema.of(len(samples), titles if all(titles) else ()), extras=extras)
    return Roles([column.place for column in samples], schema, _notes(samples, others, hints.schema))


def _ends(columns: ColumnList) -> ColumnList:
    return columns[:1] + columns[-1:]


def _given(header: Sequence[str], columns: ColumnList, hints: Hints) -> Claims:
    """The roles that flags give, then those that names give: the model's, and the standard ones."""
    flags: list[tuple[str | None, Role]] = [(hints.label, "label"), (hints.group, "group")]
    claims: Claims = {}
    for request, role in (*flags, *((name, "left out") for name in hints.ignore)):
        if request and claims.setdefault(columns[names.locate(header, request)], role) != role:
            raise InputError(f"column {request!r} is given two roles")
    remembered = hints.schema.extras if hints.schema else ()
    named: list[tuple[str, Role]] = [(extra.name, extra.role) for extra in remembered if extra.name]
    for name, role in (*named, ("label", "label"), ("aspect", "aspect")):
        found = [c for c in columns if c.name.casefold() == name.casefold() and c not in claims]
        spare = role == "left out" or role in claims.values()
        if len(found) > 1 and not spare:
            raise InputError(f"the header has {len(found)} columns called {name}")
        claims |= dict.fromkeys(found, "left out" if spare else role)
    return claims


def _for_training(columns: ColumnList, claims: Claims, kept: ColumnSet, labelled: bool) -> ColumnList:
    """The samples, by the table's own evidence. The label, if it is found, joins `claims`.

    `sure` columns are samples for certain. `alike` ones are named as a set, like f0, f1, ..., so none
    of them is an id, though one may be the label.
    """
    free = [column for column in columns if column not in claims]
    prefix, numbers = names.family([column.name for column in free])
    family = {free[i]: value for i, value in numbers.items()}
    numbered = 3 * len(family) >= 2 * len(free) and len(family) > 2
    axis = numbered and not prefix and not axes.is_count(list(family.values()))
    sure = kept.union(family if prefix == "x" or axis else ())
    alike = sure.union(family if numbered and prefix else ())
    ids = [column for column in sure_ids(free, sure) if not column.is_called_label]
    whole_ends = [c for c in _ends(free) if c.is_distinct and c.is_whole and not c.is_called_id]
    free = [column for column in free if column not in ids]
    if "label" not in claims.values() and (label := _find_label(free, sure, labelled, alike)):
        # Among bits or small integers, what looks like a row number may be labels with one row each.
        inner = free[len(free) // 2]
        if inner.is_whole and not (inner.is_distinct or label.words or label.is_called_label):
            _only([label, *whole_ends])
        claims[label] = "label"
    free = [column for column in free if column in sure or not (column in claims or column.is_text)]
    if (axis and len(family) >= MANY) or (prefix == "x" and 10 * len(family) >= 9 * len(free)):
        free = [column for column in free if column in sure]
    ids = likely_ids(free, alike, numbered)
    if ids and len(free) - len(ids) < MANY:
        raise InputError(
            f"column {ids[0]} could be a sample, or an id or time stamp: "
            f"choose with --keep {ids[0]} or --ignore {ids[0]}"
        )
    free = [column for column in free if column not in ids]
    return sorted(free, key=family.__getitem__) if prefix == "x" and family.keys() >= set(free) else free


def _find_label(free: ColumnList, sure: ColumnSet, labelled: bool, alike: ColumnSet) -> FileColumn | None:
    """The label column is sought by its name, then as text, then as whole numbers."""
    others, ends = [column for column in free if column not in sure], _ends(free)
    has_x = any(column.name.casefold() == "x" for column in free)
    has_text = any(column.is_text for column in others)

    def is_coordinate(c: FileColumn) -> bool:
        varied = has_text and 2 * c.kinds > len(c.cells)
        return c.name.casefold() == "y" and (has_x or varied or not c.is_whole)

    called = [column for column in others if column.is_called_label]
    if label := _only([column for column in called if not is_coordinate(column)]):
        return label
    worded = [c for c in others if (c in ends or number(c.cells[0]) is None) and not c.is_called_remark]
    mixed = [c for c in worded if c in ends and c.words and c.is_whole]  # such as 1, 2, 3 and "none"
    worded = [column for column in worded if column.is_mostly_text] or mixed
    repeated = [column for column in worded if not column.is_distinct]
    if label := _only([column for column in repeated if not column.is_called_count] or repeated):
        return label
    numeric = [column for column in free if column not in worded and not column.is_text]
    if not labelled or len(numeric) < 2:
        return _only(worded)
    # Names that never repeat may be labels with one row each, or ids beside numeric labels.
    fractions = not all(numeric[len(numeric) * k // 4].is_whole for k in (1, 2, 3))
    found = _numeric_labels(numeric, sure, fractions) if fractions or not worded else []
    return _only(worded + ([column for column in found if column not in alike] or found))


def _numeric_labels(numeric: ColumnList, sure: ColumnSet, fractions: bool) -> ColumnList:
    """The outer columns of whole numbers that vary and repeat. `fractions` says the samples are not whole."""
    ids = [c for c in likely_ids(numeric, sure, numbered=False) if c.is_distinct or c.is_clock]
    numeric = [column for column in numeric if column not in ids] or numeric

    def has_classes(column: FileColumn) -> bool:
        rows = len(column.cells)
        repeats = 2 * column.kinds <= rows or (fractions and not column.is_distinct) or rows < 3
        return column not in sure and column.is_whole and column.kinds > 1 and repeats

    found = []
    for end in (numeric, numeric[::-1])[: len(numeric)]:
        run = list(takewhile(has_classes, end[: 64 if fractions else 1]))
        # The next column is as good a candidate if this one counts the repeats, or is one of a one-hot set.
        found += run[: 2 if run and (run[0].steps_by_one or _is_one_hot(run)) else 1]
    return found


def _is_one_hot(run: ColumnList) -> bool:
    """Whether the first few columns together mark each row's class with a 1."""
    flags = list(takewhile(lambda c: set(c.values) == {0, 1} and len(c.values) == len(c.cells), run))
    return bool(flags) and bool((np.cumsum([c.values for c in flags], axis=0) == 1).all(axis=1).any())


def _only(found: Sequence[FileColumn]) -> FileColumn | None:
    """The label column, if there is a candidate. Two are refused."""
    if len(found) > 1:
        one, other, *_ = found
        raise InputError(f"the label column is ambiguous: it could be column {one} or {other}; {_CHOOSE}")
    return found[0] if found else None


def _for_model(
    columns: ColumnList, claims: Claims, kept: ColumnSet, model: Schema, labels: Sequence[str]
) -> ColumnList:
    """The samples by name if the names say; or else in order, less the columns that cannot be samples."""
    width, free = model.width or 0, [column for column in columns if column not in claims]
    places = names.match([column.name for column in free], model.columns, model.axis, width)
    samples = [free[i] for i in places or ()]
    sure = kept.union(samples)
    spare = len(free) > width or any(column.is_text for column in _ends(free))
    if spare and "label" not in claims.values():
        others = [column for column in free if column not in sure]
        if label := _query_label(others, len(columns), model, labels):
            claims[label] = "label"
    if samples:
        return samples
    free = [c for c in free if c in sure or not (c in claims or c.is_called_id or c.is_text)]
    if len(free) > width:
        claims |= _as_in_training(columns, claims, model)
        free = [column for column in free if column not in claims]
    if len(free) > width and len(free) - len(ids := sure_ids(free, sure)) >= width:
        free = [column for column in free if column not in ids]
    if len(free) == width + 1 and "label" not in claims.values():
        ends = [column for column in _ends(free) if column.is_whole and column not in sure]
        if len(ends) == 1:  # labels that the model does not have
            claims[ends[0]] = "label"
            free.remove(ends[0])
    if len(free) != width:
        raise InputError(f"rows have {len(free)} samples, but the model takes {width}")
    names.check_names([column.name for column in free], model.columns)
    return free


def _as_in_training(columns: ColumnList, claims: Claims, model: Schema) -> Claims:
    """The training table's other columns, if the count says that all are here, or all but the label."""
    count = len(columns) - (model.width or 0)
    extras = list(model.extras)
    label = next((extra for extra in extras if extra.role == "label"), None)
    if label and count == len(extras) - 1:
        extras = [e._replace(place=e.place - (e.place > label.place)) for e in extras if e != label]
    if count != len(extras):
        return {}
    alike = {columns[extra.place]: extra.role for extra in extras if extra.place < len(columns)}
    agree = claims.keys() <= alike.keys() and all(c.is_whole for c in alike if alike[c] == "label")
    return alike | claims if agree else {}


def _query_label(others: ColumnList, count: int, model: Schema, labels: Sequence[str]) -> FileColumn | None:
    """In a query, labels only score the answers. Where they are in doubt there are none."""
    known = {*labels, *map(number, labels)} - {None}
    as_trained = count == (model.width or 0) + len(model.extras)
    place = next((extra.place for extra in model.extras if extra.role == "label" and as_trained), None)
    outer = [c for c in others if c in _ends(others) or c.place == place or number(c.cells[0]) is None]

    def is_known(column: FileColumn) -> bool:
        hits = [cell in known or number(cell) in known for cell in set(column.cells)]
        return any(hits) if column.words else all(hits) and not column.is_called_id

    # The strongest evidence comes first, and the first test that picks out one column decides.
    tests: tuple[Callable[[FileColumn], object], ...] = (
        lambda c: c.is_called_label and c.name.casefold() != "y",
        lambda c: c.words and is_known(c),
        lambda c: c.place == place and (c.words or is_known(c)),
        lambda c: is_known(c) and not c.is_id,
        lambda c: c.is_mostly_text and not ((c.name and model.extras) or c.is_called_remark or c.is_id),
    )
    return next((found[0] for test in tests if len(found := list(filter(test, outer))) == 1), None)


def _no_labels(first: FileColumn, is_sample: bool) -> InputError:
    if is_sample or not first.is_id:
        return InputError(f"no column holds labels: name one `label`, or {_CHOOSE}")
    return InputError(
        f"no column holds labels, since column {first} only counts the rows. If it names them, give --label "
        "first. If each column is a signature, give --signatures columns. If the file is one capture with a "
        "sample on each line, put each capture in a folder named after its label"
    )


def _notes(samples: ColumnList, others: Claims, model: Schema | None) -> tuple[str, ...]:
    """What each column was taken for. A query's notes tell only what the model does not account for."""
    usual = {extra.name for extra in model.extras} if model else set()
    notes = left_out("column", [str(c) for c in others if others[c] == "left out" and c.name not in usual])
    if model:
        return notes
    span = f"columns {samples[0]} to {samples[-1]}" if len(samples) > 1 else f"column {samples[0]}"
    parts = [f"{role}s from column {column}" for column, role in others.items() if role != "left out"]
    return (", ".join([f"samples from {span}", *parts]), *notes)
