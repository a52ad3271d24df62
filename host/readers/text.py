"""Lines of text, a megabyte or so at a time, from a file, a gzip file or a pipe."""

import codecs
import gzip
import io
import os
import re
import select
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, tee
from pathlib import Path
from typing import BinaryIO, Self, cast

from rcaam.golden.errors import InputError
from rcaam.readers.cells import SplitLine, find_separator, split
from rcaam.readers.table import MAX_VALUES, check_size

CHUNK_BYTES = 2**21
MAX_LINE_LENGTH = 2**20
"""This allows 64 characters for each sample of the longest row."""
MAX_TEXT_BYTES = 26 * MAX_VALUES
"""A text that is read whole may hold the most values allowed, written at full precision."""
MAX_LINES = 5_000_000
PROBE_LINES = 200
"""Title and header must end within this many lines that are not blank."""
_SURVEY_CHARACTERS = 2**17
_QUOTED = re.compile(r'(?<![^,;\t|\n])"(?:[^"]|""){0,1000}"(?![^,;\t|\n])')
"""A cell in quotes, in which a spreadsheet may have put line breaks."""


@dataclass
class Text:
    """A source of lines. What has been looked at is kept, so a pipe can be read from its start too."""

    open: Callable[[], Iterator[list[str]]]
    live: bool = False
    """It is a pipe: it opens only once, and later lines may not have been written yet."""
    size: int = 0
    """The text's bytes, by which a huge one is refused before it is read."""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._rest = self.open()
        self.head: list[str] = []
        """The lines that the layout is told from."""
        self.more()

    @classmethod
    def of(cls, path: Path) -> Self:
        live = str(path) == "-" or not path.is_file()
        size = 0 if live else path.stat().st_size
        if path.suffix.lower() == ".gz" and size > 4:
            with path.open("rb") as file:
                file.seek(-4, os.SEEK_END)  # the size unpacked, modulo 4 GB
                size = int.from_bytes(file.read(), "little")
        return cls(lambda: read_lines(path), live, size)

    def more(self) -> bool:
        """Wait for more lines and add them to `head`. False at the end of the text."""
        lines = next(self._rest, None)
        self.head += lines or ()
        for stale in ("filled", "separator"):
            vars(self).pop(stale, None)
        return lines is not None

    @cached_property
    def filled(self) -> list[int]:
        """The places in `head` of the lines that are not blank."""
        return [i for i, line in enumerate(self.head) if line.strip(' \t,;|"')]

    @cached_property
    def separator(self) -> str:
        spread = self.filled[:: len(self.filled) // 40 + 1]
        return find_separator([self.head[i] for i in spread])

    def cells(self, places: list[int]) -> Iterator[SplitLine]:
        """The lines at those places in `head`, split into cells."""
        return ((i + 1, cells) for i in places if (cells := split(self.head[i], self.separator)))

    def chunks(self, start: int = 1) -> Iterator[tuple[int, list[str]]]:
        """All the lines from line number `start`, in runs, each with the number of its first. Use it once."""
        for lines in filter(None, chain([self.head[start - 1 :]], self._rest)):
            yield start, lines
            start += len(lines)

    def survey(self, count: Callable[[list[str]], int]) -> list[str]:
        """Lines from all over a text that is to be read whole. It is refused if it has too many values.

        `count` gives the values in a run of lines.
        """
        kept: list[str] = []
        size = lines_seen = values = 0
        stride = 1  # it doubles whenever too many lines have been kept
        if self.live:  # a pipe cannot be opened again, so its lines are held for `chunks`
            self._rest, ahead = tee(self._rest)
        for lines in chain([self.head], ahead) if self.live else self.open():
            size, lines_seen = size + sum(map(len, lines)), lines_seen + len(lines)
            if max(size, self.size) > MAX_TEXT_BYTES or lines_seen > MAX_LINES:
                limit = f"{MAX_LINES:,} lines" if lines_seen > MAX_LINES else f"{MAX_TEXT_BYTES // 10**6} MB"
                raise InputError(f"over the limit of {limit} for a table that is read whole")
            values += count(lines)
            check_size(values)
            kept += lines[(len(lines) - lines_seen) % stride :: stride]
            while sum(map(len, kept)) + len(kept) > _SURVEY_CHARACTERS and len(kept) > 40:
                kept, stride = kept[::2], 2 * stride
        return kept


def read_lines(path: Path) -> Iterator[list[str]]:
    """The lines of a file, or of standard input, in runs."""
    blocks = _blocks(path)
    first = next(blocks, b"")
    wide = first[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    if not wide and b"\0" in first[:1024]:
        raise InputError('not a text file, nor a known format: export it as "CSV UTF-8", NPY or WAV')
    # Instruments write units in all sorts of encodings. Only a label that is spoilt matters.
    characters = codecs.getincrementaldecoder("utf-16" if wide else "utf-8-sig")("replace")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    pending, seen = "", 0
    for data in chain([first], blocks, [b""]):
        pending += decoder.decode(data, final=not data)
        *lines, rest = pending.split("\n")
        if '"' in pending and any(line.count('"') % 2 for line in lines):
            *lines, rest = _QUOTED.sub(lambda cell: cell[0].replace("\n", " "), pending).split("\n")
        pending = rest
        if len(pending) > MAX_LINE_LENGTH:
            raise InputError(
                f"line {seen + len(lines) + 1}: over the limit of {MAX_LINE_LENGTH:,} characters"
            )
        if not data and pending.strip("\x1a"):  # old instruments end a file with Ctrl-Z
            lines.append(pending)
        if lines:
            seen += len(lines)
            yield lines


def _blocks(path: Path) -> Iterator[bytes]:
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        if path.suffix.lower() == ".gz":
            try:
                with gzip.open(file) as unpacked:
                    yield from iter(lambda: unpacked.read(CHUNK_BYTES), b"")
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise InputError(f"not a readable gzip file: {error}") from None
        else:
            yield from iter(lambda: file.read(CHUNK_BYTES) if file.seekable() else _arrived(file), b"")


def _arrived(pipe: BinaryIO) -> bytes:
    """What a pipe holds now. A fast writer gets 20 ms to add to it, since large batches cost less a row."""
    read = cast(io.BufferedReader, pipe).read1
    data = bytearray(read(CHUNK_BYTES))
    deadline = time.monotonic() + 0.02
    while os.name == "posix" and 2**12 <= len(data) < CHUNK_BYTES and time.monotonic() < deadline:
        if not select.select([pipe], [], [], 0.002)[0] or not (more := read(CHUNK_BYTES)):
            break
        data += more
    return bytes(data)
