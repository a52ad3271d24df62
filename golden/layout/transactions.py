"""What a host does to a core, as lists of steps that any driver can execute.

A *script* is a list of steps with no branch in it, so a link can send it in one batch, and a ROM, a tape or a
testbench can hold it.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from rcaam.golden.layout.image import Words
from rcaam.golden.layout.packets import Beats, CoreOptions
from rcaam.golden.layout.registers import (
    CHECKSUM,
    COMMAND,
    DESCRIPTION,
    FETCHED,
    IMAGE,
    LESSON,
    OPTIONS,
    STATUS,
    Action,
    Register,
)
from rcaam.golden.recall import UNKNOWN

WRITE_DELAY = 2
"""A read sees a write that is this many clocks older."""
SETTLE = 12
"""Clocks after which an idle core's registers show the effect of any write, except the end of a lesson."""
LESSON_CLOCKS = 200
"""The most that a lesson takes in an idle core."""


@dataclass(frozen=True, eq=False)
class Write:
    """Write the words to a register, one after another."""

    register: Register
    words: Words


@dataclass(frozen=True)
class Read:
    """Read a register. The driver gives back its value."""

    register: Register


@dataclass(frozen=True)
class Expect:
    """Read a register until it has this value, and fail with `otherwise` if it never does.

    In an idle core that takes at most `clocks` from the step before, so a driver that cannot poll may wait so
    long and read once. A core with queries inside must deliver their results first. The first read must come
    at least `WRITE_DELAY` clocks after a write.
    """

    register: Register
    value: int
    otherwise: str
    clocks: int = SETTLE


@dataclass(frozen=True, eq=False)
class Exchange:
    """Send the packets, one a row, and take a result of `result_beats` for each. The driver gives those back.

    No result takes more than `clocks` after the one before.
    """

    packets: Beats
    result_beats: int
    clocks: int


Step = Write | Read | Expect | Exchange
Script = Sequence[Step]
Reply = int | Beats
"""What a `Read` or an `Exchange` gives. The other steps give nothing."""


def write(register: Register, **fields: int) -> Write:
    return Write(register, np.array([register.word.pack(**fields)], np.uint32))


def status(*flags: str, otherwise: str, clocks: int = SETTLE) -> Expect:
    """STATUS has these flags and no other."""
    return Expect(STATUS, STATUS.word.mask(*flags), otherwise, clocks)


def identify() -> list[Step]:
    """Its replies are what `registers.identify` takes."""
    return [Read(register) for register in DESCRIPTION]


def choose(options: CoreOptions) -> list[Step]:
    """The options hold from when the core is next idle."""
    write_options = write(OPTIONS, **asdict(options))
    return [write_options, Expect(OPTIONS, int(write_options.words[0]), "the core did not keep its options")]


def flush() -> list[Step]:
    """Turn every option off, and drop whatever is inside the core except its model."""
    return [write(OPTIONS), write(COMMAND, flush=1)]


def holds(image: Words) -> list[Step]:
    """Check that the core is idle, and has this image with no row changed."""
    return [
        status("ready", "idle", otherwise="the core refused the model"),
        Expect(CHECKSUM, int(image[-1]), "the core holds another model"),
    ]


def offer(image: Words) -> list[Step]:
    """Drop the model and send these words, whatever comes of them. The `listen` option must be off."""
    return [
        write(COMMAND, load=1),
        status("loading", "idle", otherwise="the core did not ask for the image"),
        Write(IMAGE, image),
    ]


def load(image: Words) -> list[Step]:
    """Replace the model."""
    return [*offer(image), *holds(image)]


def store(row: int, label: int) -> list[Step]:
    """Make the last query that the core took this row. A label of UNKNOWN makes it background."""
    if label == UNKNOWN:
        return _lesson(Action.BACKGROUND, row)
    return _lesson(Action.STORE, row, label)


def retire(row: int) -> list[Step]:
    return _lesson(Action.RETIRE, row)


def fetch(row: int, words: int) -> list[Step]:
    """Its replies are the first so many words of the row's entry, as in an image."""
    return [step for word in range(words) for step in (*_lesson(Action.FETCH, row, word), Read(FETCHED))]


def _lesson(action: Action, row: int, label: int = 0) -> list[Step]:
    refusal = f"the core refused to {action.name.lower()} row {row}"
    return [
        write(LESSON, action=action, row=row, label=label),
        status("ready", "idle", otherwise=refusal, clocks=LESSON_CLOCKS),
    ]
