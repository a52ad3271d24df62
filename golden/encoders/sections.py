"""What the encoders put in an image, and how much of it a chip holds.

The chip works on *pairs*: two neighbouring values of a vector, the last padded with a zero if need be.
"""

from enum import IntEnum

import numpy as np

from rcaam.golden.layout.fields import Field, Word
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.image import Kind, Words
from rcaam.golden.recall import Ints

Sections = dict[int, Words]
"""Each kind of section's words, in the order of the image."""

MAX_DIRECTIONS = 128
"""The most rows in a projection's first matrix."""
MAX_FEATURES = 256
"""The most counts in a convolution."""
MATRIX_CELLS = 2**15
"""The most rows x columns in the first matrix, with the columns rounded up to a power of two."""
MAX_COLUMNS = 1024
"""Of the first matrix. Only a convolution takes longer rows."""
SIGN_ROWS = 16
"""Rows of the second matrix that share a word."""
CODE_BITS = 3
"""What a level code makes of a sample."""
STEPS = 7
"""The most steps in a level code."""


class Mode(IntEnum):
    SCORES = 0
    PROJECTION = 1
    LEVELS = 2
    CONVOLUTION = 3


SETTINGS = (
    Word(
        Field("last_sample", 16, "samples in a query, less 1"),
        Field("last_bit", 16, "bits in the code, less 1"),
    ),
    Word(
        Field("last_row", 16, "biases, and so rows of the first matrix, less 1"),
        Field("last_column", 16, "columns of the first matrix, less 1: samples, or a convolution's counts"),
    ),
    Word(
        Field("last_time", 16, "samples in one channel of a convolution, less 1"),
        Field("count_shift", 4, "the zeros that go below each count"),
        Field("shift", 6, "the bits dropped after the first matrix"),
        Field("mode", 2, "0 for `ad`, 1 for a projection, 2 for a level code, 3 for a convolution"),
        Field("centre", 1, "subtract a query's mean"),
        Field("measure", 1, "measure a query's level, rather than take it as 65536"),
    ),
    Word(Field("code", CODE_BITS * STEPS, "a level code's bits for each step, lowest first")),
)
FEATURE = (
    Word(
        Field("threshold", 18, "in two's complement"),
        Field("taps", 12, "the kernel's three taps of weight 2, four bits each"),
        Field("padded", 1, "count at the ends of the channel too"),
        Field("closes", 1, "no later feature has this channel and dilation"),
    ),
    Word(
        Field("start", 16, "samples in the row before this channel"),
        Field("dilation", 16, "samples from one tap to the next, and at most the channel's length"),
    ),
)


def pack_settings(**values: int) -> Words:
    """Fields that are left out are zero."""
    words = [word.pack(**{f.name: values.get(f.name, 0) for f in word.fields}) for word in SETTINGS]
    return np.array(words, np.uint32)


def pack_first(matrix: Ints, bias: Ints) -> Sections:
    pairs = np.ascontiguousarray(np.pad(matrix, ((0, 0), (0, matrix.shape[1] % 2))), "<i2")
    return {Kind.BIASES: bias.astype(np.uint32), Kind.FIRST: pairs.view("<u4").ravel()}


def largest_matrices(geometry: Geometry) -> list[tuple[int, int]]:
    """The (rows, columns) that the first matrix holds, whatever the number of multipliers. Rows fall."""
    most = max(geometry.rows, MAX_DIRECTIONS)
    widest = max(min(geometry.samples, MAX_COLUMNS), MAX_FEATURES if geometry.counters else 0)
    widths = (2**bits for bits in range(1, widest.bit_length()))
    return list({min(MATRIX_CELLS // width, most): width for width in widths}.items())


def matrix_obstacle(geometry: Geometry, matrix: Ints, rows_are: str) -> str | None:
    """Why the first matrix cannot hold this, or None if it can."""
    rows, columns = matrix.shape
    if columns > MAX_COLUMNS:
        return f"the chip's first matrix takes {MAX_COLUMNS} samples a query, not {columns}"
    most = max(held for held, width in largest_matrices(geometry) if columns <= width)
    return f"the chip holds {most} {rows_are} of {columns} samples, not {rows}" if rows > most else None
