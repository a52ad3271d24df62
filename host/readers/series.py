"""The `.ts` files of the time series archives: channels between colons, and then the label."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rcaam.golden.errors import InputError
from rcaam.readers.cells import Notation
from rcaam.readers.shapes import from_array, join
from rcaam.readers.table import Hints, Table, label_text
from rcaam.readers.text import Text


def batches(text: Text, hints: Hints, whole: bool) -> Iterator[Table]:
    if whole:
        text.survey(lambda lines: sum(line.count(",") for line in lines))
    settings: dict[str, bool] = {}
    for start, lines in text.chunks():
        rows = []
        for at, line in enumerate(map(str.strip, lines), start):
            if not line or line[0] in "#%":
                continue
            if "@data" not in settings:
                if line[0] != "@":
                    raise InputError(f"line {at}: expected a setting such as @classLabel, or @data")
                key, *values = line.casefold().split()
                settings[key] = values[:1] == ["true"]
                continue
            try:
                rows.append(_row(line, settings, hints))
            except InputError as error:
                raise InputError(f"line {at}: {str(error).removeprefix('row 1, ')}") from None
        if rows:
            yield join(rows)


def _row(line: str, settings: dict[str, bool], hints: Hints) -> Table:
    if settings.get("@timestamps"):
        raise InputError("series with time stamps are not read: save the values with @timeStamps false")
    channels = line.split(":")
    labelled = settings.get("@classlabel", False)
    label = label_text(channels.pop()) if labelled or settings.get("@targetlabel") else ""
    if not channels or (hints.labelled and not (labelled and label)):
        raise InputError("the label is missing: it follows the last colon, where @classLabel is true")
    cells = [channel.split(",") for channel in channels]
    if len(set(map(len, cells))) > 1:
        raise InputError("the channels differ in length")
    try:
        values = np.array([cells], np.float64)
    except ValueError:  # cell by cell, to name the one that is no number
        values = np.array([[[Notation().value(cell.strip()) for cell in channel] for channel in cells]])
    table = from_array(values)
    schema = replace(table.schema, ragged=settings.get("@equallength") is False)
    lengths = np.array([schema.length]) if schema.ragged else None
    return Table(table.samples, [label] if labelled else None, schema=schema, lengths=lengths)
