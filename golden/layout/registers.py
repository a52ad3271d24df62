"""The address map of the control port. Registers are 32 bits wide, and an address counts words."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from enum import IntEnum

from rcaam.golden.layout.fields import Field, Packable, Word
from rcaam.golden.layout.geometry import MIN_COST_BITS, Geometry

ADDRESS_BITS = 4
CORE_ID = 0x52434102
"""The letters RCA, then the version of this map, the image and the packets."""


@dataclass(frozen=True)
class Register:
    name: str
    address: int
    access: str
    word: Word


class Action(IntEnum):
    """What a write to LESSON asks for."""

    STORE = 0
    BACKGROUND = 1
    RETIRE = 2
    FETCH = 3


ID = Register("id", 0, "r", Word(Field("id", 32, f"always {CORE_ID:#010x}")))
CAPACITY = Register(
    "capacity",
    1,
    "r",
    Word(Field("bits", 13, "the most bits in a row"), Field("rows", 17, "the most rows")),
)
FEATURES = Register(
    "features",
    2,
    "r",
    Word(
        Field("labels", 12, "the most labels"),
        Field("lanes", 5, "rows an engine correlates in one clock"),
        Field("engines", 4, "engines"),
        Field("slots", 6, "queries in flight in an engine"),
        Field("cost_bits", 3, f"the width of a row's accumulator, less {MIN_COST_BITS}"),
        Field("analog", 1, "the core runs the `ad` network"),
    ),
)
STATUS = Register(
    "status",
    3,
    "r",
    Word(
        Field("ready", 1, "a whole, checked model is loaded"),
        Field("loading", 1, "the core is taking an image"),
        Field("idle", 1, "no query is inside the core, no window is due and no event is waiting"),
        Field("corrupt", 1, "the last image was foreign, failed its checksum or came before `loading`"),
        Field("too_big", 1, "the last image did not fit this core, or needs a part that it lacks"),
        Field(
            "stray", 1, "a write to IMAGE was ignored, as no load was under way; `load` or `flush` clears it"
        ),
        Field("learning", 1, "a lesson is under way"),
        Field("refused", 1, "the last lesson was refused, and changed nothing; `load` or `flush` clears it"),
        Field("listening", 1, "the core is taking samples, and no queries"),
    ),
)
COMMAND = Register(
    "command",
    4,
    "w",
    Word(
        Field("load", 1, "stop taking queries, deliver the results that are due, then take an image"),
        Field("flush", 1, "drop every query, result and half packet, and listen afresh; keep the model"),
    ),
)
OPTIONS = Register(
    "options",
    5,
    "rw",
    Word(
        Field("state", 1, "end each result with the final state"),
        Field("no_savings", 1, "add every row and run every pass; the results are the same"),
        Field("ranking", 1, "follow each result beat with the ranking beat, if the core has `ranking`"),
        Field("listen", 1, "listen, if the core has `events` and the model says how"),
    ),
)
IMAGE = Register("image", 6, "w", Word(Field("word", 32, "the next word of the model image")))
CHECKSUM = Register(
    "checksum",
    7,
    "r",
    Word(Field("crc", 32, "the loaded image's last word; bit 0 is inverted once a row has changed")),
)
PARTS = Register(
    "parts",
    8,
    "r",
    Word(
        Field("gi_labels", 12, "the most labels of a model with the `gi` decoder"),
        Field("tag_bits", 6, "the width of a query's tag"),
        Field("ranking", 1, "the core can send the ranking beat"),
        Field("learning", 1, "the core takes lessons"),
        Field("events", 1, "the core can listen"),
        Field("adders", 10, "rows of the sample stages' sign matrix that are summed at once"),
    ),
)
STAGES = Register(
    "stages",
    9,
    "r",
    Word(
        Field("samples", 15, "the longest window; 0 if the core has no sample stages"),
        Field("multipliers", 9, "multipliers of the first matrix"),
        Field("counters", 7, "convolution features that are counted at once"),
    ),
)
LESSON = Register(
    "lesson",
    10,
    "w",
    Word(
        Field("row", 16, "the row; storing at ROWS adds one, and storing below that replaces one"),
        Field("label", 12, "the label to store; or the word to fetch: 0 for the entry word, then the bits"),
        Field("action", 2, "0 stores the last query, 1 stores it as background, 2 retires, 3 fetches a word"),
    ),
)
ROWS = Register(
    "rows", 11, "r", Word(Field("rows", 17, "rows in a core with `learning`, the retired ones included"))
)
FETCHED = Register("fetched", 12, "r", Word(Field("word", 32, "what the last lesson fetched")))
OVERRUNS = Register(
    "overruns",
    13,
    "r",
    Word(Field("overruns", 32, "windows skipped and events dropped since listening began")),
)

REGISTERS = (
    *(ID, CAPACITY, FEATURES, STATUS, COMMAND, OPTIONS, IMAGE, CHECKSUM),
    *(PARTS, STAGES, LESSON, ROWS, FETCHED, OVERRUNS),
)
DESCRIPTION = (CAPACITY, FEATURES, PARTS, STAGES)
"""The registers that together give a core's geometry."""


def describe(geometry: Geometry) -> tuple[int, ...]:
    """What the registers of `DESCRIPTION` read."""
    values = asdict(geometry) | {"cost_bits": geometry.cost_bits - MIN_COST_BITS}
    return tuple(register.word.pick(values) for register in DESCRIPTION)


def identify(words: Sequence[int]) -> Geometry:
    """The geometry of the core whose `DESCRIPTION` reads so, but for `sharing`, which no host needs."""
    values: dict[str, Packable] = {}
    for register, word in zip(DESCRIPTION, words, strict=True):
        values |= register.word.unpack(int(word))
    values["cost_bits"] += MIN_COST_BITS
    flags = {field.name: bool(values[field.name]) for field in fields(Geometry) if field.type is bool}
    return Geometry(**values | flags)
