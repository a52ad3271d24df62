"""Adding rows to a model and removing them. Every label keeps its number.

An encoder learned from the old rows may be blind to what sets a new label apart, so an edited library is
fitted afresh with the model's own flags. The exception is an encoder that learned from more rows than were
stored: it is kept, unless a new label arrives. So is that of a model which listens.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from rcaam.fitting.examples import Examples, number_labels
from rcaam.fitting.options import Options
from rcaam.fitting.search import search
from rcaam.golden.errors import InputError
from rcaam.golden.recall import UNKNOWN
from rcaam.model.model import Model, is_flat
from rcaam.readers import Table, label_text
from rcaam.threads import one_thread


def add(model: Model, table: Table, keep_encoder: bool = False) -> Model:
    """A model with the table's raw rows after its own. No row is dropped to make room."""
    if table.labels is None or len(table.labels) != len(table):
        raise InputError("each new row needs a label")
    features = model.to_features(table.samples)
    names, labels = number_labels(table.labels, len(table), model.labels)
    if model.flat_is_unknown and (flat := is_flat(features)).any():
        raise InputError(f"row {flat.argmax() + 1} is empty or constant, and so would always be unknown")
    joined = _stored(model).joined(Examples.numbered(replace(table, samples=features), labels, names))
    if np.isin(labels, model.memory.used_labels).all():
        return _rebuild(model, joined, keep_encoder or _thinned(model))
    return _rebuild(replace(model, label_dtype=None), joined, keep_encoder)


def remove(
    model: Model, labels: Collection[str] = (), rows: Collection[int] = (), keep_encoder: bool = False
) -> Model:
    """A model without those labels and those rows, counted from 0."""
    gone = {label_text(label) for label in labels}
    if missing := sorted(gone - set(model.stored_labels)):
        raise InputError(f"there is no label {missing[0]!r}")
    if missing_rows := [row for row in rows if not 0 <= row < len(model.features)]:
        raise InputError(f"there is no row {missing_rows[0]}: they run from 0 to {len(model.features) - 1}")
    keep = ~np.isin(model.memory.labels, [model.labels.index(name) for name in gone])
    keep[list(rows)] = False
    if not np.any(keep & (model.memory.labels != UNKNOWN)):
        raise InputError("that would leave no rows")
    return _rebuild(model, _stored(model).subset(np.flatnonzero(keep)), keep_encoder or _thinned(model))


def _stored(model: Model) -> Examples:
    table = Table(model.features, aspects=model.aspects, schema=model.schema, groups=model.groups)
    return replace(Examples.numbered(table, model.memory.labels, model.labels), front_end=model.front_end)


def _thinned(model: Model) -> bool:
    """Whether it learned from more rows than it stores."""
    return model.report.get("unstored_rows", 0) > 0


def _rebuild(model: Model, rows: Examples, keep_encoder: bool) -> Model:
    if keep_encoder or model.listening:
        return model.with_rows(rows.samples, rows.labels, rows.names, rows.known_aspects, rows.known_groups)
    options = replace(Options.from_flags(model.flags), rows="all")
    with one_thread():
        fresh = search(rows, options, fair=not _thinned(model))
    report = fresh.report | {"unstored_rows": model.report.get("unstored_rows", 0)}
    return replace(fresh, label_dtype=model.label_dtype, flags=model.flags, report=report)
