"""The named arrays in a NumPy, MATLAB or ARFF file."""

import io
import math
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.errors import InputError
from rcaam.readers.table import MAX_VALUES, check_size, label_text
from rcaam.readers.text import Text

MAX_ARRAY_BYTES = 16 * MAX_VALUES
"""An NPZ or MAT file is unpacked into memory, so its size is checked first."""

FileArray = NDArray[Any]
"""An array of whatever type its file has: numbers, text, records, or arrays of unequal length."""


def load(path: Path, suffix: str) -> tuple[dict[str, FileArray], dict[str, str]]:
    """The arrays, and the kind of each MATLAB object, which cannot be read."""
    objects: dict[str, str] = {}
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            if suffix == ".npy":
                return _fields(np.lib.format.open_memmap(path, "r")), objects
            if suffix == ".arff":
                return _arff(path), objects
            return _flatten(_matlab(file), objects) if suffix == ".mat" else _zipped(file), objects
        except InputError:
            raise
        except Exception as error:  # these parsers fail on damaged files in many ways
            if "object" in str(error).lower() and isinstance(error, ValueError):
                raise InputError("holds pickled objects: save labels as strings, with astype(str)") from None
            raise InputError(f"not a readable {suffix[1:].upper()} file ({str(error)[:80]!r})") from None


def _fields(array: FileArray) -> dict[str, FileArray]:
    """Records with a whole signature in one field are so many arrays. Other records are a table's rows."""
    fields = array.dtype.names or ()
    if any(array.dtype[field].shape for field in fields):
        return {field: np.array(array[field]) for field in fields}
    return {"samples": array}


def _check_unpacked(size: int) -> None:
    if size > MAX_ARRAY_BYTES:
        raise InputError(f"unpacks to over {MAX_ARRAY_BYTES // 10**6} MB: save it as NPY, or in parts")


def _zipped(file: BinaryIO) -> dict[str, FileArray]:
    _check_unpacked(sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()))
    file.seek(0)
    return {name: np.atleast_1d(array) for name, array in np.load(file, allow_pickle=False).items()}


def _matlab(file: BinaryIO) -> dict[str, object]:
    from scipy.io import loadmat
    from scipy.io.matlab import matfile_version

    version = matfile_version(file)[0]
    if version == 2:
        raise InputError("MATLAB v7.3 files are not read: save it again with save(..., '-v7')")
    # Each variable starts with its type and its size. A compressed one (type 15) has both again inside.
    file.seek(126)
    tag, unpacked = struct.Struct("<II" if file.read(2) == b"IM" else ">II"), 0
    while version == 1 and len(head := file.read(8)) == 8:
        (kind, size), start = tag.unpack(head), file.tell()
        inner = tag.unpack(zlib.decompressobj().decompress(file.read(1024), 8))[1] if kind == 15 else size
        unpacked += inner
        if inner > size or start + size <= file.seek(0, io.SEEK_END):  # or else the file is cut short
            _check_unpacked(unpacked)
        file.seek(start + size)
    file.seek(0)
    return loadmat(file, simplify_cells=True)


def _flatten(found: Mapping[str, object], objects: dict[str, str]) -> dict[str, FileArray]:
    """Arrays by name, with the fields of structs brought out and cell arrays stacked."""
    from scipy.io.matlab import MatlabOpaque
    from scipy.sparse import sparray, spmatrix

    arrays: dict[str, FileArray] = {}
    for name, value in found.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            value = {field: [item[field] for item in value] for field in value[0]}
        if isinstance(value, MatlabOpaque):
            words = list(map(label_text, value.ravel()[0].item()[:3]))  # its name, "MCOS" and its class
            objects[words[0] or name if name == "None" else name] = words[words.index("MCOS") + 1]
        elif isinstance(value, dict):
            inner = _flatten(value, objects)
            arrays |= {f"{name}.{k}" if k in found or k in arrays else k: v for k, v in inner.items()}
        elif isinstance(value, sparray | spmatrix):
            check_size(math.prod(value.shape))
            arrays[name] = value.toarray()
        elif not name.startswith("__"):
            arrays[name] = _stack(value)
    return arrays


def _stack(value: object) -> FileArray:
    if not isinstance(value, list) and not (isinstance(value, np.ndarray) and value.dtype == object):
        return np.atleast_1d(np.asarray(value))
    cells = [np.asarray(cell) for cell in (value if isinstance(value, list) else value.ravel())]
    if any(cell.dtype.kind == "U" for cell in cells):
        return np.array([str(cell) if cell.size else "" for cell in cells])
    # A cell with several channels may have them either way round. The longer side is time.
    if all(cell.ndim == 2 for cell in cells) and sum(len(cell) - cell.shape[1] for cell in cells) > 0:
        cells = [cell.T for cell in cells]
    return np.array(cells) if len({cell.shape for cell in cells}) <= 1 else np.fromiter(cells, object)


def _arff(path: Path) -> dict[str, FileArray]:
    from scipy.io.arff import loadarff

    text = Text.of(path)
    text.survey(lambda lines: sum(line.count(",") for line in lines))
    lines = [re.sub(r"\s*,\s+", ",", line.strip()) for _, run in text.chunks() for line in run]
    if any(line.startswith("{") for line in lines):
        raise InputError("sparse ARFF is not read: save it as CSV")
    try:
        records, meta = loadarff(io.StringIO("\n".join(filter(None, lines))))
    except (NotImplementedError, UnicodeError):
        raise InputError("ARFF with strings, or letters beyond ASCII, is not read: save it as CSV") from None
    kinds = dict(zip(meta.names(), meta.types(), strict=True))
    if "relational" not in kinds.values():
        return {"samples": records}
    # The archives write a multi-channel series as a relation, with a channel in each of its rows.
    return {
        name: np.array([rows.tolist() for rows in records[name]]) if kind == "relational" else records[name]
        for name, kind in kinds.items()
    }
