"""Finds the files of one kind under a path, and their labels: one folder a label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from rcaam.golden.encoders import Floats
from rcaam.golden.errors import InputError
from rcaam.readers import table

FileKind = re.Pattern[str]
"""The suffixes of one kind of file."""

SWEEPS = re.compile(r"\.(s\d+p|ts)", re.IGNORECASE)
IMAGES = re.compile(r"\.(png|jpe?g|bmp|gif|tiff?|p[bgp]m|webp)", re.IGNORECASE)
SOUNDS = re.compile(r"\.(wave?|flac|ogg|opus|mp3|aiff?|au|caf|w64|rf64)", re.IGNORECASE)
TABLES = re.compile(r"\.(csv|tsv|txt|dat|asc|prn|xy|dpt|tab|gz|npy|npz|mat|xls[xmb]?|ods)", re.IGNORECASE)
_SPLITS = re.compile(r"train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval", re.IGNORECASE)
_ANY = re.compile(".*")


def _natural(path: Path) -> list[str | int]:
    """Puts look2 before look10, which matters to a track."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", path.as_posix()))]


def find(path: Path, kind: FileKind, skip: Collection[Path] = ()) -> list[Path]:
    """The file itself, or those of its kind in the folder, less hidden ones and those in `skip`."""
    if not path.is_dir():
        return [path]
    # `rglob` alone would not enter a label's folder that is a link.
    found = (file for entry in path.iterdir() for file in (entry.rglob("*") if entry.is_dir() else [entry]))

    def is_wanted(file: Path) -> bool:
        hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
        return not (hidden or file.is_dir() or (skip and file.resolve() in skip))

    return sorted((file for file in found if kind.fullmatch(file.suffix) and is_wanted(file)), key=_natural)


def kind(path: Path, skip: Collection[Path] = ()) -> FileKind:
    """What the file is, or what the folder is a folder of. An unknown suffix is a kind of its own."""
    if path.suffix.lower() == ".ts" and path.is_file():
        with path.open("rb") as file:
            if re.search(rb"^[ \t]*@", file.read(2**16), re.MULTILINE):  # time series, not Touchstone
                return TABLES
    # Sweeps and recordings are seldom there by chance. Notes, photographs and settings often are.
    weights = {SWEEPS: 9, SOUNDS: 9, IMAGES: 3, TABLES: 3}
    votes = Counter(dict.fromkeys(weights, 0))
    for suffix, count in Counter(file.suffix for file in find(path, _ANY, skip)).items():
        own = next((k for k in weights if k.fullmatch(suffix)), None) or re.compile(re.escape(suffix))
        votes[own] += count * weights.get(own, 1)
    return max(votes, key=votes.__getitem__) if votes.total() else TABLES


def labels(path: Path, files: list[Path]) -> list[str] | None:
    """The name of the folder under `path` that holds each file, or None if a file has no such folder."""
    if any(path in (file, file.parent) for file in files):
        return None
    return [unicodedata.normalize("NFC", file.relative_to(path).parts[0]) for file in files]


def check_labelled(path: Path, files: list[Path]) -> None:
    if loose := next((file for file in files if path in (file, file.parent)), None):
        raise InputError(f"{loose}: has no label; training needs a folder of folders, one for each label")
    places = [file.relative_to(path).parts for file in files]
    if all(len(parts) > 2 and _SPLITS.fullmatch(parts[0]) for parts in places):
        splits = sorted({parts[0] for parts in places})
        inner = path / next((name for name in splits if name.lower().startswith("train")), splits[0])
        raise InputError(f"its folders are parts of a data set, not labels: give {inner}")


def left_out(path: Path, files: Collection[Path]) -> tuple[str, ...]:
    """A note that names the files under `path` that were not read, if there are any."""
    read = set(files)
    rest = [file.relative_to(path).as_posix() for file in find(path, _ANY) if file not in read]
    return table.left_out("file", list(map(repr, rest)))


def table_of(path: Path, files: list[Path], rows: Floats) -> table.Table:
    """The table of a folder whose files gave one row each."""
    return table.Table(rows, labels(path, files), files=list(map(str, files)), notes=left_out(path, files))
