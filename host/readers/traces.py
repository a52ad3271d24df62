"""Signatures that run downward, a sample on each line, as spectrometers and oscilloscopes save them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.golden.errors import InputError
from rcaam.readers import axes, names
from rcaam.readers.grid import Grid
from rcaam.readers.schema import Schema
from rcaam.readers.table import Hints, Table, left_out

MAX_CHANNELS = 16
"""A file with more columns than this, and no axis, holds rows unless the user says otherwise."""
SPECTRAL = re.compile(r"wave|freq|shift|energy|theta|angle|\bnm\b|hz\b|cm\b|m/z|ev\b", re.IGNORECASE)
_TIME = re.compile(r"time|^t\b|\bsec(ond)?s?\b|\b[mnuµ]?s\b|millis|micros|elapsed", re.IGNORECASE)
_COPY = re.compile(r"(.+?)(?:[\s_.#-]+\(?\d+\)?|(?<=[^\W\d]{3})\d+)")
_IQ_NAMES = (("i", "q"), ("re", "im"), ("real", "imag"), ("real", "imaginary"))


def stems(titles: Sequence[str]) -> list[str]:
    """The names less any number that tells copies apart: oak for oak_1, oak.2, oak (3) or oak4."""
    return [copy[1] if (copy := _COPY.fullmatch(title)) else title for title in titles]


def are_copies(titles: Sequence[str]) -> bool:
    """Whether the names are those of several labels, each of them numbered."""
    counts = Counter(stems(titles))
    return len(set(titles)) == len(titles) and len(counts) > 1 and min(counts.values()) > 1


def signatures(grid: Grid, hints: Hints, one: bool) -> Table:
    """The grid's columns, less its axis. They are the channels of `one` signature, or else each is one."""
    places, axis = _columns(grid, hints)
    titles, rows = [grid.titles[i] for i in places], np.ascontiguousarray(grid.values[:, places].T)
    schema = _schema(grid, axis, hints.model)
    if hints.model:
        table = _for_model(rows, titles, schema, hints.model, hints)
        return replace(table, notes=(*grid.notes, *table.notes))
    spare = [repr(title or i + 1) for i, title in enumerate(grid.titles) if i != axis and i not in places]
    notes = (*grid.notes, *left_out("column", spare))
    if one:
        iq = tuple(map(str.casefold, titles)) in _IQ_NAMES
        named = all(titles) and len(set(titles)) == len(titles) > 1
        schema = replace(schema, channels=1 if iq else len(rows), iq=iq, channel_names=tuple(titles) * named)
        return Table(rows.reshape(1, -1), schema=schema, notes=notes)
    if hints.labelled and not all(titles):
        raise InputError("signatures in columns need a header with a label above each")
    labels = stems(titles) if are_copies(titles) else titles
    notes = ("a signature in each column, labelled by the header", *notes)
    return Table(rows, labels, schema=schema, notes=notes)


def _columns(grid: Grid, hints: Hints) -> tuple[list[int], int | None]:
    """The columns of samples, and that of the axis. A column that only counts the lines is neither."""
    model, values = hints.model, grid.values.T
    ignored = {names.locate(grid.titles, name) for name in hints.ignore}
    kept = {names.locate(grid.titles, name) for name in hints.keep}
    places = [i for i in range(len(values)) if i not in ignored]

    def is_ordered(i: int) -> bool:
        steps = np.diff(values[i])
        moves = i not in kept and len(steps) > 1 and 2 * np.count_nonzero(steps) > len(steps)
        return bool(moves and (steps.min() >= 0 or steps.max() <= 0))

    def is_known(i: int) -> bool:
        named = _TIME.search(grid.titles[i]) or SPECTRAL.search(grid.titles[i])
        return bool(named or (model and model.axis and np.array_equal(values[i], model.axis)))

    def counts(i: int) -> bool:
        return values[i, 0] in (0, 1) and bool((np.diff(values[i]) == 1).all())

    # A signal may rise all the way too. So an axis has a telling name, or comes first, or after the count.
    spare = max(0, len(places) - (model.planes if model else 1))
    first = places[: min(spare, 2 if spare and counts(places[0]) else 1)]
    ordered = [i for i in places[:3] + places[3:][-1:] if (i in first or is_known(i)) and is_ordered(i)]
    axis = max((i for i in ordered if not counts(i)), key=lambda i: (is_known(i), i), default=None)
    # Some instruments write the axis again beside each spectrum.
    places = [i for i in places if i not in ordered and (axis is None or (values[i] != values[axis]).any())]
    if not places:
        raise InputError("there is an axis but no column of samples")
    return places, axis


def _schema(grid: Grid, column: int | None, model: Schema | None) -> Schema:
    """The schema of one channel. Time may start anywhere, so of such an axis only the step is kept."""
    schema = Schema(len(grid.values), downward=True)
    if column is None:
        return schema
    axis, said = grid.values[:, column], grid.titles[column] if column else grid.units
    timed = _TIME.search(said) or axis.min() <= 0 or np.ptp(axis) < 1e-4 * axis.min()
    if not timed or SPECTRAL.search(said) or (model and model.axis):
        return replace(schema, axis=tuple(axis.tolist()))
    steps = np.diff(axis)
    return replace(schema, step=float(np.median(steps) if steps.all() else steps.mean()))


def _for_model(rows: Floats, titles: list[str], own: Schema, model: Schema, hints: Hints) -> Table:
    """The channels in the model's order, on the model's axis, with the labels if the header has them."""
    notes: tuple[str, ...] = ()
    if own.axis and model.axis and own.axis != model.axis:
        rows = _interpolate(rows, own.axis, model.axis)
        notes = () if sorted(own.axis) == sorted(model.axis) else ("interpolated spectra onto the one axis",)
    length = rows.shape[1]
    if not model.ragged and length != model.length:
        found = "columns have" if own.axis or own.step else f"rows have {len(rows)} and columns"
        raise InputError(f"{found} {length} samples, but the model takes {model.length}")
    if own.step and model.step and not 0.9 < own.step / model.step < 1.1:
        raise InputError(
            f"the samples are {own.step:.4g} apart, but the model takes them {model.step:.4g} apart"
        )
    spelt, wanted = (list(map(names.plain, some)) for some in (titles, model.channel_names))
    if wanted and set(wanted) <= set(spelt):
        rows = rows[[spelt.index(name) for name in wanted]]
    elif any(name in wanted and name != there for name, there in zip(spelt, wanted, strict=False)):
        names.check_names(titles, model.channel_names)  # taking them in order would mix channels up
    labels = [t if t in hints.known_labels else stem for t, stem in zip(titles, stems(titles), strict=True)]
    labelled = model.planes == 1 and not set(labels).isdisjoint(hints.known_labels)
    # A table of rows may happen to have as many lines as the model has samples.
    several = hints.signatures or labelled or (model.planes == 1 and own.axis and model.axis)
    if len(rows) != model.planes and (len(rows) % model.planes or not several):
        if model.rate:
            raise InputError("the model takes sound files, and this is a table")
        raise InputError(
            f"there are {len(rows)} columns of samples, but the model takes {model.planes}: "
            "leave some out with --ignore, or give --signatures columns if each is a signature"
        )
    samples, schema = rows.reshape(-1, model.planes * length), Schema(length, model.channels, model.iq)
    return Table(samples, labels if labelled else None, schema=schema, notes=notes)


def _interpolate(rows: Floats, found: Sequence[float], wanted: Sequence[float]) -> Floats:
    """Each calibration moves a spectrometer's axis a little. It must cover the model's, about as finely."""
    order = np.argsort(found, kind="stable")
    have, low, high = np.asarray(found)[order], min(wanted), max(wanted)
    slack = max(0.01, 0.25 / (len(wanted) - 1)) * (high - low)
    inside = np.count_nonzero((have >= low - slack) & (have <= high + slack))
    if have[0] > low + slack or have[-1] < high - slack or 2 * inside <= len(wanted):
        raise axes.mismatch(found, wanted)
    return np.array([np.interp(wanted, have, row[order]) for row in rows])
