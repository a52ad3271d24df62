"""The model file: a ZIP archive of one JSON document and plain NPY arrays. Nothing in it is executed.

Every released version must go on opening, so `_upgrade` brings an older document up to date.
"""

import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar

import numpy as np

from rcaam import frontends
from rcaam.golden import encoders
from rcaam.golden.encoders.base import Arrays
from rcaam.golden.errors import InputError
from rcaam.golden.events import Listening
from rcaam.golden.grnn import Smoothing
from rcaam.golden.recall import Memory, Settings
from rcaam.output import atomic_write
from rcaam.readers import Schema

VERSION = 2
DOCUMENT = "rcaam-model.json"
MAX_BYTES = 2**30

Fields = Mapping[str, Any]
"""A model's fields or a document's entries by name, each of its own type."""
T = TypeVar("T")

_PLAIN: dict[str, type | UnionType] = {
    "labels": list,
    "groups": list | None,
    "flat_is_unknown": bool,
    "centred": bool | None,
    "label_dtype": str | None,
    "flags": dict,
    "report": dict,
}
"""The fields that JSON holds as they are, with their types there. Each list holds text."""


def is_model(path: Path) -> bool:
    """Whether the file begins as a model does, with the document's name."""
    with path.open("rb") as file:
        return DOCUMENT.encode() in file.read(64)


def save(path: Path, model: Fields) -> None:
    """The same model always gives the same bytes."""
    encoder, memory, front_end = model["encoder"], model["memory"], model["front_end"]
    document = {
        "version": VERSION,
        "settings": asdict(memory.settings),
        "encoder": encoder.name,
        "normalisation": encoder.sampler.normalisation,
        "front_end": front_end and front_end.name,
        "schema": model["schema"].to_json(),
        "smoothing": model["smoothing"],
        "listening": model["listening"] and asdict(model["listening"]),
        **{name: model[name] for name in _PLAIN},
    }
    arrays = {
        "rows": memory.rows,
        "labels": memory.labels,
        "gi": memory.gi,
        "features": model["features"],
        "aspects": model["aspects"],
        **encoder.arrays(),
        **{f"front_end/{name}": array for name, array in (front_end.arrays() if front_end else {}).items()},
    }
    with atomic_write(path, "wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), json.dumps(document, indent=1, default=np.generic.item))
        for name, array in arrays.items():
            if array is not None:
                entry = zipfile.ZipInfo(f"{name}.npy")
                entry.compress_type = zipfile.ZIP_DEFLATED
                with archive.open(entry, "w") as member:
                    np.lib.format.write_array(member, np.asarray(array, order="C"), allow_pickle=False)


def load(path: Path, make: Callable[..., T]) -> T:
    """`make` takes the fields by name, and checks that they agree."""
    if path.is_dir() or not is_model(path):
        raise InputError(f"{path}: not an rcaam model")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"it unpacks to more than {MAX_BYTES >> 20} MB")
            document = json.loads(archive.read(DOCUMENT))
            if document["version"] <= VERSION:
                return make(**_fields(_upgrade(document), _arrays(archive)))
    except ModuleNotFoundError:
        raise
    except Exception as error:  # ZIP, JSON, NPY and our own checks each fail in their own way
        cause = str(error) if isinstance(error, InputError) else repr(error)[:100]
        raise InputError(f"{path}: the model is truncated or damaged: {cause}") from None
    raise InputError(f"{path}: a newer rcaam wrote this model (format {document['version']}, not {VERSION})")


def _upgrade(document: Fields) -> Fields:
    if document["version"] == 1:
        schema = Schema.of(document["length"], _typed(document, "columns", list))
        flags = dict(_typed(document, "flags", dict))
        if (flags.get("network"), flags.get("normalisation")) == ("ad", "none"):  # it had no effect
            del flags["normalisation"]
        new = {"schema": schema.to_json(), "flags": flags, "groups": None, "centred": None, "listening": None}
        return {**document, **new}
    return document


def _arrays(archive: zipfile.ZipFile) -> Arrays:
    arrays = {}
    for name in archive.namelist():
        if name.endswith(".npy"):
            with archive.open(name) as member:
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # the checksum is compared only at the end
                    raise InputError(f"{name!r} is longer than its shape")
    return arrays


def _typed(document: Fields, key: str, kind: type | UnionType) -> Any:
    value = document[key]
    texts = not isinstance(value, list) or all(isinstance(item, str) for item in value)
    if not (isinstance(value, kind) and texts):
        raise InputError(f"{key} cannot be {repr(value)[:40]}")
    return tuple(value) if isinstance(value, list) else value


def _fields(document: Fields, arrays: Fields) -> Fields:
    for name in ("features", "aspects"):
        if name in arrays and arrays[name].dtype != np.float64:
            raise InputError(f"{name} cannot be {arrays[name].dtype}")
    plain = {name: _typed(document, name, kind) for name, kind in _PLAIN.items()}
    if not all(isinstance(value, int | float) for value in plain["report"].values()):
        raise InputError("the report holds more than numbers")
    front_end, listening = (
        _typed(document, "front_end", str | None),
        _typed(document, "listening", dict | None),
    )
    own = {key.removeprefix("front_end/"): arrays[key] for key in arrays if key.startswith("front_end/")}
    return plain | {
        "encoder": encoders.restore(document["encoder"], document["normalisation"], dict(arrays)),
        "memory": Memory(
            arrays["rows"], arrays["labels"], Settings(**document["settings"]), arrays.get("gi")
        ),
        "features": arrays["features"],
        "aspects": arrays.get("aspects"),
        "smoothing": document["smoothing"] and Smoothing(*document["smoothing"]),
        "front_end": None if front_end is None else frontends.restore(front_end, own),
        "schema": Schema.from_json(document["schema"]),
        "listening": None if listening is None else Listening.from_json(listening),
    }
