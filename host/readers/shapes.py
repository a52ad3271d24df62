"""Arrays of any shape as rows, rows joined into one table, and a table made to fit a model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcaam.golden.errors import InputError
from rcaam.readers import names
from rcaam.readers.schema import Schema
from rcaam.readers.table import NoRows, Table, as_samples, check_size

MAX_PADDED = 100_000_000
"""Values in a table of recordings, once they are padded to the longest."""


def as_table(values: ArrayLike, schema: Schema | None = None, bits: bool = False) -> Table:
    """An array, a DataFrame or a list of recordings as checked rows. A query must fit the model's `schema`.

    A 3-D array is rows x channels x samples, and complex samples are I and Q.
    """
    if isinstance(values, list | tuple) and len({np.shape(row) for row in values}) > 1:
        return conform(from_signals([np.asarray(row) for row in values]), schema, bits)
    plain = type(values) is np.ndarray and values.ndim == 2 and values.dtype.kind == "f"
    if plain and schema and np.shape(values)[1] == schema.width and not (bits or schema.ragged):
        return Table(as_samples(values), schema=schema)  # the usual query, where each microsecond counts
    header, array = list(map(str, getattr(values, "columns", ()))), np.asarray(values)
    if header == list(map(str, range(len(header)))):  # what pandas has for no names
        header = []
    if header and schema and schema.width and not (schema.ragged or schema.iq):
        if places := names.match(header, schema.columns, schema.axis, schema.width):
            array = array[:, places]
        elif len(header) == schema.width:
            names.check_names(header, schema.columns)
    if array.dtype == object:  # a DataFrame of several types
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"samples must be numbers: {error}") from None
    table = from_array(array)
    if header and not (schema and schema.width) and not table.schema.iq:
        table = replace(table, schema=Schema.of(len(header), header))
    if schema and schema.ragged and table.schema.planes == 1 and not array.shape[-1] % schema.planes:
        flat = Schema(array.shape[-1] // schema.planes, schema.channels, schema.iq)  # as in `Table.samples`
        table = replace(table, schema=flat)
    return conform(table, schema, bits)


def from_array(array: NDArray[np.generic], start: int = 0) -> Table:
    """The table of an array of rows x samples, or rows x channels x samples. `start` rows came before it."""
    if array.ndim not in (2, 3) or array.dtype.kind not in "biufc" or 0 in array.shape[1:]:
        raise InputError(
            "samples must be rows x columns, or rows x channels x samples, of numbers, "
            f"not {array.dtype} {array.shape}"
        )
    array = array[:, :, 0] if array.shape[2:] == (1,) else array  # as Keras has one channel
    channels, iq = array.shape[1] if array.ndim == 3 else 1, array.dtype.kind == "c"
    rows = array.reshape(len(array), channels * array.shape[-1])
    samples = as_samples(np.hstack([rows.real, rows.imag]) if iq else rows, start=start)
    return Table(samples, schema=Schema(array.shape[-1], channels, iq))


def from_signals(signals: Sequence[NDArray[np.generic]]) -> Table:
    """The table of signatures that may differ in length. Each is samples, or channels x samples."""
    return join([from_array(signal[np.newaxis], row) for row, signal in enumerate(signals)])


def join(tables: Iterable[Table]) -> Table:
    """One table after another. Where their lengths differ, each channel is padded with zeros."""
    parts = list(tables)
    if not parts:
        raise NoRows
    first, rows = parts[0], sum(map(len, parts))
    if len(parts) == 1:
        return first
    planes, length = first.schema.planes, max(part.schema.length or 0 for part in parts)
    if odd := next((part for part in parts if part.schema.planes != planes), None):
        raise InputError(f"one signature has {_channels(first.schema)} and another {_channels(odd.schema)}")
    ragged = first.schema.ragged or any(part.schema.length != length for part in parts)
    check_size(rows * planes * length, MAX_PADDED)
    samples, lengths = np.zeros((rows, planes, length), first.samples.dtype), np.empty(rows, np.int64)
    at = 0
    for part in parts:
        own = part.schema.length or 0
        samples[at : at + len(part), :, :own] = part.samples.reshape(len(part), planes, own)
        lengths[at : at + len(part)] = own if part.lengths is None else part.lengths
        at += len(part)

    def texts(name: str) -> list[str] | None:
        given = [getattr(part, name) for part in parts]
        filled = (cells or [""] * len(part) for cells, part in zip(given, parts, strict=True))
        return list(chain.from_iterable(filled)) if any(given) else None

    aspects = [np.full(len(part), np.nan) if part.aspects is None else part.aspects for part in parts]
    padded = replace(first.schema, length=length, ragged=True, columns=(), axis=()) if ragged else None
    return Table(
        samples.reshape(rows, -1),
        texts("labels"),
        np.concatenate(aspects) if any(part.aspects is not None for part in parts) else None,
        files=texts("files"),
        schema=padded or first.schema,
        groups=texts("groups"),
        lengths=lengths if ragged else None,
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def conform(table: Table, model: Schema | None, bits: bool) -> Table:
    """The table as the model's rows. With no model, its schema learns whether it holds bits."""
    samples, own = table.samples, table.schema
    if bits:
        as_samples(samples, bits)  # which refuses any other value
    if model is None or model.length is None:
        low = -1 if samples.min(initial=0) == -1 else 0
        binary = all(((rows == 1) | (rows == low)).all() for rows in (samples[:1], samples))
        return replace(table, schema=replace(own, low=low)) if binary else table
    # A plain table may hold all the model's channels in each row, one after another.
    flat = own.planes == 1 and own.width == model.width and not own.ragged
    if own.planes != model.planes and not flat:
        if own.planes == 1 and not (own.ragged or model.ragged):
            shape = f"{model.width}: {_channels(model)} of {model.length}"
            raise InputError(f"rows have {own.width} samples, but the model takes {shape}")
        raise InputError(f"a signature has {_channels(own)}, but the model takes {_channels(model)}")
    if bits and model.low is not None and not (samples == model.low).any():
        table = replace(table, samples=np.where(samples == 1, 1.0, float(model.low)))
    if model.ragged:
        length = samples.shape[1] // model.planes
        lengths = np.full(len(table), length) if table.lengths is None else table.lengths
        return replace(table, schema=replace(model, length=length), lengths=lengths)
    shortest = own.length if table.lengths is None else int(table.lengths.min())
    if not flat and not own.length == shortest == model.length:
        found = shortest if own.length == model.length else own.length
        raise InputError(f"rows have {found} samples, but the model takes {model.length}")
    return replace(table, schema=model, lengths=None)


def _channels(schema: Schema) -> str:
    return f"{schema.channels} {'complex ' * schema.iq}channel{'s' * (schema.channels > 1)}"


def describe(table: Table) -> str:
    """The table's shape, for the user."""
    schema, lengths = table.schema, table.lengths
    length = f"{schema.length:,}"
    if lengths is not None and lengths.min() < lengths.max():
        length = f"{lengths.min():,} to {length}"
    parts = [f"{len(table):,} row{'s' * (len(table) > 1)} of {length} samples"]
    parts += [f"in {_channels(schema)}"] * (schema.planes > 1)
    parts += [f"at {schema.rate} Hz"] * bool(schema.rate)
    parts += [f"on an axis from {schema.axis[0]:.8g} to {schema.axis[-1]:.8g}"] if schema.axis else []
    return " ".join(parts)
