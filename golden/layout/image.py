"""The model image: 32-bit words that any large enough core loads, whatever its lanes and engines.

An image is `CORE_ID`, then sections, then the CRC-32 of all before it, as little-endian bytes. A *section* is
a `SECTION` word, which gives its kind and length, and then its words. Those of the optional parts come first,
and then the memory's in the order of `Kind`. The last is an `END` section, whose one word is the CRC.

An *entry* is an `ENTRY` word and then a row of bits, lowest first, in whole words.
"""

import zlib
from collections.abc import Mapping
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.layout.fields import Field, Word
from rcaam.golden.layout.geometry import MAX_COST_BITS, Geometry, cost_bits_needed, gi_labels_needed
from rcaam.golden.layout.packets import pack_bits
from rcaam.golden.layout.registers import CORE_ID
from rcaam.golden.recall import UNKNOWN, Bits, Ints, Memory, gi, quick
from rcaam.golden.recall.arithmetic import HARDWARE, score_correlations, tables
from rcaam.golden.recall.learning import Shelf
from rcaam.golden.recall.memory import GI_PLANES

Words = NDArray[np.uint32]
WORD_BITS = 32


class Kind(IntEnum):
    """What a section holds. `rcaam.golden.encoders.sections` defines the words of the `STAGE_KINDS`."""

    END = 0
    """The CRC."""
    HEADER = 1
    """The `HEADER` words."""
    GAINS = 2
    """A `GAIN` word for each score."""
    MASK = 3
    """An entry of ones, which marks the bits in use."""
    ROWS = 4
    """An entry for each row."""
    PLANES = 5
    """For the `gi` decoder, an entry for each plane of each label, from the most significant."""
    ENCODER = 8
    """The encoder's `SETTINGS` words. It comes before the next four."""
    BIASES = 9
    """A signed word for each row of the first matrix, or for each threshold of a level code."""
    FIRST = 10
    """Row after row, a pair of 16-bit coefficients a word."""
    SECOND = 11
    """For each 16 rows, a word for each pair of columns. Row r has bits 2r and 2r + 1; 1 means -1."""
    FEATURES = 12
    """The `FEATURE` words of each count."""
    LISTENING = 13
    """The event detector's settings."""


STAGE_KINDS = range(Kind.ENCODER, Kind.LISTENING)

SECTION = Word(
    Field("last_word", 24, "words in the section after this one, less 1"), Field("kind", 4, "what they hold")
)
HEADER = (
    Word(Field("last_bit", 16, "bits in a row, less 1"), Field("last_row", 16, "rows, less 1")),
    Word(
        Field("last_label", 16, "the highest label number"),
        Field("gi_labels", 16, "labels that have planes"),
    ),
    Word(
        Field("accepted", 16, "a query is rejected unless its best first score is below this"),
        Field("reach", 16, "a row joins a sum if its cost is less than this behind the best"),
    ),
    Word(
        Field("limit", 8, "the most passes"),
        Field("stability", 4, "unchanged passes that settle a recall"),
        Field("cost_bits", 5, "the accumulator width that the model needs"),
        Field("accumulate", 1, "later passes multiply the weights by the `later` gain"),
        Field("feed_back", 1, "later passes score the state, not the query"),
        Field("analog", 1, "queries are scores, not bits"),
        Field("may_exit", 1, "a dominant row can only pull further ahead"),
        Field("gi", 1, "decode a state that is not stored with the planes"),
        Field("winner", 1, "decode a state that is not stored as the best positive row"),
        Field("gaps", 1, "some rows are retired, which needs a core with `learning`"),
    ),
)
ENTRY = Word(
    Field("label", 12, "the entry's label"),
    Field("known", 1, "0 if the row decodes as unknown"),
    Field("background", 1, "the row has no label"),
    Field("retired", 1, "the row takes no part in a recall"),
)
GAIN = Word(
    Field("first_cost", MAX_COST_BITS, "the cost of the first pass's weight; all ones for a weight of zero"),
    Field("first_negative", 1, "its sign"),
    Field("later_cost", 11, "the cost of a later pass's factor; all ones for zero"),
    Field("later_negative", 1, "its sign"),
)


def build(library: Memory | Shelf, parts: Mapping[int, Words] | None = None) -> Words:
    """`parts` has the words of each section for the optional parts, by kind."""
    shelf = library if isinstance(library, Shelf) else Shelf.of(library)
    sections = {**(parts or {}), **_sections(shelf)}
    pieces = [np.array([CORE_ID], np.uint32)]
    for kind, words in sections.items():
        pieces += [np.array([SECTION.pack(kind=kind, last_word=len(words) - 1)], np.uint32), words]
    return sealed(np.concatenate([*pieces, [SECTION.pack(kind=Kind.END)]]))


def sealed(words: NDArray[np.integer]) -> Words:
    """The words with their CRC after them."""
    words = words.astype("<u4")
    return np.append(words, np.uint32(zlib.crc32(words.tobytes())))


def section_starts(words: Words) -> dict[int, int]:
    """Where the words of each of an image's sections start, by kind."""
    starts, at = {}, 1
    while at < len(words):
        section = SECTION.unpack(int(words[at]))
        starts[section["kind"]] = at + 1
        at += section["last_word"] + 2
    return starts


def header(shelf: Shelf) -> dict[str, int]:
    """The fields of `HEADER`."""
    memory = shelf.memory
    settings = memory.settings
    correlations = score_correlations(memory)
    return {
        "last_bit": memory.width - 1,
        "last_row": shelf.length - 1,
        "last_label": memory.label_count - 1,
        "gi_labels": gi_labels_needed(memory),
        "accepted": int(np.count_nonzero(correlations / memory.width >= settings.reject)),
        "reach": HARDWARE.reach(memory),
        "limit": settings.limit,
        "stability": settings.stability,
        "cost_bits": cost_bits_needed(memory),
        "accumulate": settings.accumulates,
        "feed_back": settings.feeds_back,
        "analog": settings.analog,
        "may_exit": quick.may_exit(memory),
        "gi": settings.decoder == "gi",
        "winner": settings.decoder == "winner",
        "gaps": shelf.length > len(memory.rows),
    }


def row_entries(shelf: Shelf) -> Words:
    """The entry at each place, one a row."""
    memory = shelf.memory
    stored = _entries(memory.rows, memory.labels, memory.row_answers != UNKNOWN)
    entries = np.zeros((shelf.length, stored.shape[1]), np.uint32)
    entries[:, 0] = ENTRY.pack(retired=1)
    entries[shelf.places] = stored
    return entries


def _sections(shelf: Shelf) -> dict[int, Words]:
    memory = shelf.memory
    Geometry().grown_for(memory).check(memory)
    first, later = tables(memory)
    values = header(shelf)
    sections: dict[int, Words] = {
        Kind.HEADER: np.array([word.pick(values) for word in HEADER]),
        Kind.GAINS: GAIN.pack(
            first_cost=first.cost.clip(max=GAIN.limit("first_cost")),
            first_negative=first.negative,
            later_cost=later.cost.clip(max=GAIN.limit("later_cost")),
            later_negative=later.negative,
        ),
        Kind.MASK: _entries(np.ones((1, memory.width), bool), np.array([UNKNOWN]), False),
        Kind.ROWS: row_entries(shelf),
    }
    if memory.settings.decoder == "gi":
        assert memory.gi is not None
        planes = gi.planes(memory.gi[memory.used_labels]).reshape(-1, memory.width)
        sections[Kind.PLANES] = _entries(planes, memory.used_labels.repeat(GI_PLANES), True)
    return {kind: words.astype(np.uint32).ravel() for kind, words in sections.items()}


def _entries(rows: Bits, labels: Ints, known: Bits | bool) -> Words:
    heads = ENTRY.pack(label=labels.clip(min=0), known=known, background=labels == UNKNOWN)
    return np.column_stack([heads, pack_bits(rows, WORD_BITS)]).astype(np.uint32)
