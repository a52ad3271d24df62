"""Which of a file's arrays hold the samples, the labels, the aspects and the groups."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.golden.errors import InputError
from rcaam.readers import axes, variables
from rcaam.readers.roles import assign
from rcaam.readers.shapes import from_array, from_signals
from rcaam.readers.table import (
    BATCH_VALUES,
    LABEL_NAMES,
    Hints,
    NoRows,
    Table,
    as_samples,
    check_size,
    check_width,
    label_text,
    left_out,
)
from rcaam.readers.traces import MAX_CHANNELS
from rcaam.readers.variables import FileArray

SAMPLE_NAMES = ("x", "samples", "data", "features", "signals", "signal")
ASPECT_NAMES = ("aspect", "aspects")
_SURVEY_VALUES = 2**16
_MOST_EXTRAS = 8
"""A matrix may have so many columns more than the model takes, for labels, ids and the like."""

ByName = dict[str, FileArray]


def batches(path: Path, suffix: str, hints: Hints, whole: bool, member: bool) -> Iterator[Table]:
    """A `member` is one of a folder's files, and holds one signature."""
    arrays, objects = variables.load(path, suffix)
    try:
        yield from _batches(arrays, hints, whole, member, first_class=int(suffix == ".mat"))
    except InputError:
        if not objects:
            raise
        name, kind = next(iter(objects.items()))
        remedy = f"{'table2struct' if kind == 'table' else 'cellstr'}({name})"
        raise InputError(
            f"{name} is a MATLAB {kind} object, which only MATLAB reads: save {remedy}"
        ) from None


def _batches(arrays: ByName, hints: Hints, whole: bool, member: bool, first_class: int) -> Iterator[Table]:
    """Each array is taken out of `arrays` as its use is found. A flag that names no array names a column."""
    ignore, keep = ([name for name in flag if name not in arrays] for flag in (hints.ignore, hints.keep))
    arrays = {name: array for name, array in arrays.items() if name not in hints.ignore}
    chosen = _choose_samples(arrays, hints)
    samples = arrays.pop(chosen)
    values = samples.size * max(len(samples.dtype.names or ()), 1 + (samples.dtype.kind == "c"))
    if not values:
        raise NoRows("there are no rows")
    check_size(values if whole else 0)
    if samples.ndim == 1 and samples.dtype.kind not in "OV":
        samples = np.asarray(samples)[np.newaxis]
    labels, turned, notes = None, False, []
    if named := _choose_labels(arrays, samples, hints):
        labels = _labels(named, arrays.pop(named), samples, first_class)
        sideways = len(samples) != len(labels) == samples.shape[-1]  # as is usual in MATLAB
        turned = samples.ndim == 2 and (hints.signatures == "columns" if hints.signatures else sideways)
        samples = np.asarray(samples.T) if turned else samples
        notes = [f"samples from {chosen!r}{', a signature in each column' * turned}, labels from {named!r}"]
    elif samples.ndim == 2:
        samples = _upright(samples, hints, member)
    groups = arrays.pop(hints.group).ravel() if hints.group in arrays else None
    called = [name for name in arrays if name.casefold() in ASPECT_NAMES]
    aspects = arrays.pop(called[0]).ravel() if called else None
    for what, vector in (("labels", labels), ("aspects", aspects), ("groups", groups)):
        if vector is not None and len(vector) != len(samples):
            order = ": a 3-D array must be rows x channels x samples" * (samples.ndim == 3)
            raise InputError(f"there are {len(vector)} {what} for {len(samples)} rows{order}")
    hints = replace(hints, ignore=ignore, keep=keep, group=hints.group if groups is None else None)
    read = _reader(samples, hints, whole, has_labels=labels is not None)
    notes += left_out("array", list(map(repr, arrays)))
    step = len(samples) if whole else max(1, BATCH_VALUES * len(samples) // values)
    for start in range(0, len(samples), step):
        part = slice(start, start + step)
        table = read(part)
        table = replace(
            table,
            labels=table.labels if labels is None else _texts(labels[part]),
            aspects=table.aspects if aspects is None else _degrees(aspects[part]),
            groups=table.groups if groups is None else _texts(groups[part]),
            schema=replace(table.schema, downward=turned),
            notes=(*table.notes, *(() if hints.schema else notes)),
        )
        if hints.labelled and table.labels and "" in table.labels:
            raise InputError(f"row {start + table.labels.index('') + 1}: the label is missing")
        yield table


def _reader(samples: FileArray, hints: Hints, whole: bool, has_labels: bool) -> Callable[[slice], Table]:
    """What reads some rows of the samples. `has_labels` says that another array holds the labels."""
    if not has_labels and _has_other_columns(samples, hints):
        return _with_roles(samples, hints, whole)
    if not has_labels and hints.labelled:
        raise InputError("no array holds labels: save them as y, or choose with --label NAME")
    if hints.group and (has_labels or samples.ndim > 2):
        raise InputError(f"there is no array {hints.group!r} for --group")
    if has_labels and _has_spare_columns(samples, hints):
        unlabelled = Hints(labelled=False, schema=hints.schema, ignore=hints.ignore, keep=hints.keep)
        return _with_roles(samples, unlabelled, whole)
    return partial(_all_samples, samples)


def _one(found: list[str], usual: Sequence[str], what: str, flag: str) -> str | None:
    """The only candidate, or the only one with a usual name."""
    found = [name for name in found if name.casefold() in usual] or found
    if len(found) > 1:
        one, other, *_ = found
        raise InputError(f"the {what} are ambiguous: they could be {one!r} or {other!r}; choose with {flag}")
    return found[0] if found else None


def _is_vector(array: FileArray) -> bool:
    return array.size == max(array.shape, default=1) and array.dtype.kind not in "OV"


def _choose_samples(arrays: ByName, hints: Hints) -> str:
    """The matrix; or else one signature, which may come with a sample rate and its axis, as in x and y."""
    taken = (hints.label, hints.group)
    numeric = [name for name, array in arrays.items() if array.dtype.kind in "biufcOV" and name not in taken]
    free = [name for name in numeric if name.casefold() not in LABEL_NAMES + ASPECT_NAMES]
    vectors = [name for name in numeric if arrays[name].size > 1 and (name in free or name == "y")]
    found = (
        [name for name in hints.keep if name in arrays]
        or [name for name in free if not _is_vector(arrays[name])]
        or [name for name in vectors if not axes.is_monotonic(arrays[name].ravel().real)]
        or vectors
        or free
    )
    if chosen := _one(found, SAMPLE_NAMES, "samples", "--keep NAME"):
        return chosen
    raise InputError("there is no array of samples")


def _choose_labels(arrays: ByName, samples: FileArray, hints: Hints) -> str | None:
    if hints.label:
        return hints.label if hints.label in arrays else None

    def could_be_labels(name: str) -> bool:
        array, text = arrays[name], arrays[name].dtype.kind in "US"
        if name.casefold() in LABEL_NAMES:
            return True
        fits = array.size == len(samples) or (text and array.size == samples.shape[-1])
        if name == hints.group or name.casefold() in ASPECT_NAMES or not (fits and _is_vector(array)):
            return False
        classes = set(_texts(array.ravel()))
        if hints.schema:
            return not classes.isdisjoint(hints.known_labels) and (text or array.size > 1)
        integers = array.dtype.kind == "b" or all(label.lstrip("-").isdigit() for label in classes)
        return text or (integers and 1 < len(classes) < max(3, array.size))

    return _one(list(filter(could_be_labels, arrays)), LABEL_NAMES, "labels", "--label NAME")


def _labels(name: str, array: FileArray, samples: FileArray, first_class: int) -> FileArray:
    """A vector as it is, or for a one-hot matrix the number of the column that holds each row's 1."""
    if _is_vector(array):
        return array.ravel()
    if array.ndim == 2 and array.dtype.kind in "biuf" and np.isin(array, (0, 1)).all():
        for marks in (array, array.T):
            if len(marks) in samples.shape[:2] and (marks.sum(axis=1) == 1).all():
                return marks.argmax(axis=1) + first_class
    raise InputError(f"{name!r} has the shape {array.shape}: labels must be a vector, or one-hot")


def _upright(samples: FileArray, hints: Hints, member: bool) -> FileArray:
    """A matrix with no labels, turned if it is one signature or if its signatures are its columns."""
    model, (lines, columns) = hints.model, samples.shape
    if hints.signatures == "rows" or samples.dtype.names:
        return samples
    if hints.signatures == "columns" and not member:
        return np.asarray(samples.T)
    if model and not model.ragged:
        downward = lines == model.length and (columns != model.width or model.downward)
        if downward and model.planes == 1 and columns > 2:
            if model.downward:
                return np.asarray(samples.T)
            if not 0 < columns - lines <= _MOST_EXTRAS:
                raise InputError(
                    f"rows have {columns} samples, but the model takes {lines}: see --signatures"
                )
        one = (downward and columns <= model.channels + 1) or samples.shape == (model.channels, model.length)
    elif model and not member:
        one = model.channels in (lines, columns)
    else:
        one = member and min(lines, columns) <= MAX_CHANNELS
    if not one:
        return samples
    length = hints.fixed.length if hints.fixed else max(lines, columns)
    channels = np.asarray(samples if columns == length else samples.T)
    axis = len(channels) > (model.channels if model else 1) and axes.is_monotonic(channels[0].real)
    return channels[np.newaxis, int(axis) :]


def _has_other_columns(samples: FileArray, hints: Hints) -> bool:
    """Whether a label, an id or the like may stand among the samples."""
    if samples.ndim != 2 or samples.dtype.kind not in "biuf":
        return bool(samples.dtype.names)
    wider = hints.fixed is not None and 0 < samples.shape[1] - (hints.fixed.width or 0) <= _MOST_EXTRAS
    return wider or hints.labelled or bool(hints.label)


def _has_spare_columns(samples: FileArray, hints: Hints) -> bool:
    """Whether a matrix has columns to leave out: by a flag, as in training, or a count at either end."""
    if samples.ndim != 2 or samples.dtype.kind not in "biuf":
        return False
    if hints.ignore or hints.keep:
        return bool(hints.ignore)
    if hints.model:
        return bool(hints.model.extras) and samples.shape[1] > (hints.model.width or 0)
    ends = np.diff(samples[:, [0, -1]].astype(np.float64), axis=0)
    return len(samples) > 5 and bool((ends == 1).all(axis=0).any())


def _rows(samples: FileArray, part: slice) -> FileArray:
    """Mapping the file afresh for each batch lets go of the pages already read."""
    if isinstance(samples, np.memmap) and samples.filename:
        return np.array(np.load(samples.filename, mmap_mode="r").reshape(samples.shape)[part])
    return samples[part]


def _all_samples(samples: FileArray, part: slice) -> Table:
    if samples.dtype == object:
        return from_signals([np.asarray(signal) for signal in samples[part]])
    return from_array(_rows(samples, part), part.start)


def _with_roles(samples: FileArray, hints: Hints, whole: bool) -> Callable[[slice], Table]:
    """What reads a matrix or records whose columns are not all samples."""
    fields = samples.dtype.names or ()
    check_width(len(fields) or samples.shape[1], spare=64)
    header = fields or [""] * samples.shape[1]

    def column(rows: FileArray, i: int) -> FileArray:
        return rows[fields[i]] if fields else rows[:, i]

    count = max(50, _SURVEY_VALUES // len(header))
    survey = _rows(samples, slice(count))
    if whole and len(samples) > count:
        survey = np.concatenate([survey, _rows(samples, slice(count, None, len(samples) // count))])
    nominal = [name for name in fields if samples.dtype[name].kind in "US" and name != hints.group]
    if len(nominal) == 1 and not (hints.label or hints.schema) and "label" not in fields:
        hints = replace(hints, label=nominal[0])
    roles = assign(header, lambda i: _texts(column(survey, i)), hints)
    if fields and any(samples.dtype[i].kind not in "biuf" for i in roles.samples):
        raise InputError("a field of text stands among the samples: leave it out with --ignore NAME")

    def read(part: slice) -> Table:
        rows = _rows(samples, part)
        given = {role: column(rows, place) for role, place in roles.places.items()}
        values = np.stack([column(rows, i) for i in roles.samples], 1) if fields else rows[:, roles.samples]
        return Table(
            as_samples(values, start=part.start),
            _texts(given["label"]) if "label" in given else None,
            _degrees(given["aspect"]) if "aspect" in given else None,
            schema=roles.schema,
            groups=_texts(given["group"]) if "group" in given else None,
            notes=roles.notes,
        )

    return read


def _texts(vector: FileArray) -> list[str]:
    values, places = np.unique(vector, return_inverse=True)
    texts = ["" if value == b"?" else label_text(value) for value in values.tolist()]  # ARFF's missing value
    return list(map(texts.__getitem__, places.tolist()))


def _degrees(vector: FileArray) -> Floats:
    if vector.dtype.kind not in "iuf" or np.isinf(vector).any():
        raise InputError("the aspects must be finite numbers")
    return vector.astype(np.float64)
