"""A folder of recordings, spectra or arrays: a signature in each file, and a folder for each label."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rcaam.golden.errors import InputError
from rcaam.output import progress
from rcaam.readers import folders, formats, sound
from rcaam.readers.schema import Schema
from rcaam.readers.shapes import MAX_PADDED, conform, join
from rcaam.readers.table import BATCH_VALUES, Hints, NoRows, Table, blame, check_size

_REMARKS = re.compile(r"(read_?me|licen[cs]e|notes?|meta_?data|labels|info)(\.\w+)?", re.IGNORECASE)
_NOTHING = "the folder holds no recordings, tables of numbers, Touchstone sweeps or images"


def batches(path: Path, hints: Hints, whole: bool) -> Iterator[Table]:
    """A file with no numbers in it is left out, with a note. Any other fault stops the reading."""
    if hints.label or hints.group not in (None, "folder", "name"):
        raise InputError("a folder has no columns: its folders are the labels, and --group is folder or name")
    kind = folders.kind(path)
    formats.check_kind(kind)
    files, recordings = _files(path, kind, hints.labelled), kind is folders.SOUNDS
    each, reference = replace(hints, labelled=False, group=None), None
    if recordings and whole:
        each = replace(each, schema=sound.shared_schema(files, hints.model))
    elif not hints.model:
        reference, schema = _reference(files, each)
        each = replace(each, schema=schema)
    read: list[Path] = []
    parts: list[Table] = []
    rows = widest = 0
    for file in progress(files, "reading"):
        try:
            table = _read(file, each, whole, reference)
        except NoRows:
            continue
        if not whole and parts and (rows + len(table)) * max(widest, table.samples.shape[1]) > BATCH_VALUES:
            yield join(parts)
            parts, rows, widest = [], 0, 0
        rows, widest = rows + len(table), max(widest, table.samples.shape[1])
        check_size(rows * widest, MAX_PADDED if recordings else None)
        parts.append(_named(table, path, file, hints.group))
        read.append(file)
    if not parts:
        raise InputError(_NOTHING)
    table = join(parts)
    # A reference file allowed for series of any length, but they may all have turned out the same.
    if reference and table.lengths is not None and table.lengths.min() == table.lengths.max():
        table = replace(table, schema=replace(table.schema, ragged=False), lengths=None)
    nested = any(file.parent.parent != path for file in read)
    origin = () if hints.schema else (f"each file is labelled by its {'outermost ' * nested}folder",)
    yield replace(table, notes=(*origin, *table.notes, *folders.left_out(path, read)))


def _files(path: Path, kind: folders.FileKind, labelled: bool) -> list[Path]:
    files = [f for f in folders.find(path, kind) if kind is folders.SOUNDS or not _REMARKS.fullmatch(f.name)]
    if not files:
        raise InputError(_NOTHING)
    if labelled:
        files = [file for file in files if file.parent != path] or files
        folders.check_labelled(path, files)
    return files


def _read(file: Path, hints: Hints, whole: bool, reference: Path | None = None) -> Table:
    """In training, the schema that the file must fit comes from the `reference` file, not from a model."""
    with blame(file):
        try:
            table = join(formats.batches(file, hints, whole, member=True))
            return conform(table, hints.schema, hints.bits)
        except InputError as error:
            if reference:
                error.args = (str(error).replace("the model takes", f"{reference} has"),)
            raise


def _reference(files: list[Path], hints: Hints) -> tuple[Path, Schema]:
    """A file of middling size, and its layout, which all the training files must share."""
    by_size = sorted(files, key=lambda file: file.stat().st_size)
    for file in by_size[len(files) // 2 :] + by_size[: len(files) // 2]:
        try:
            schema = _read(file, hints, whole=True).schema
        except NoRows:
            continue
        # Along an axis of wavelengths all must agree. A series in time may be of any length.
        return file, replace(schema, ragged=not (schema.axis or schema.columns or schema.extras), low=None)
    raise InputError(_NOTHING)


def _named(table: Table, path: Path, file: Path, group: str | None) -> Table:
    """The table with the label and group that its path gives. The group of ann_3.wav, by name, is ann."""
    label = folders.labels(path, [file])
    own = file.parent.name if group == "folder" else re.split(r"[\s_.-]", file.name)[0]
    labels, groups = label * len(table) if label else table.labels, [own] * len(table) if group else None
    return replace(table, labels=labels, files=[str(file)] * len(table), groups=groups)
