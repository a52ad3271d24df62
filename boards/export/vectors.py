"""A trial of an exported core: steps for a testbench, with what the golden model says must come back."""

from dataclasses import dataclass, replace

import numpy as np

from rcaam.boards.export.design import Firmware
from rcaam.golden import events
from rcaam.golden.encoders import Floats, Projection
from rcaam.golden.errors import InputError
from rcaam.golden.layout import registers, transactions
from rcaam.golden.layout.feed import Feed, Queries
from rcaam.golden.layout.geometry import BEAT_BITS, Geometry
from rcaam.golden.layout.packets import RESULT, CoreOptions
from rcaam.golden.layout.transactions import Expect, Write
from rcaam.golden.recall import UNKNOWN, Ints, Memory, Settings

_ALL = 2**BEAT_BITS - 1
_SAMPLES = 12
"""The length of a row of the random model."""


@dataclass(frozen=True)
class Vector:
    """One query's packet, and its result's."""

    query: list[int]
    result: list[int]
    care: list[int]
    """The bits of each result beat that are foreseen."""


@dataclass(frozen=True)
class Batch:
    """Send the queries, and check their results."""

    vectors: list[Vector]


@dataclass(frozen=True)
class Playback:
    """Offer each sample when there is room, and check the events."""

    samples: list[int]
    events: list[int]


Trial = list[Write | Expect | Batch | Playback]


def random_firmware(geometry: Geometry, rng: np.random.Generator) -> Firmware:
    """A small random model that fits, for a core that is exported without one. A row is left for learning."""
    pool = rng.normal(size=(24, _SAMPLES))
    front, examples = Projection.fit(pool, geometry.bits), pool[: max(geometry.rows - 1, 1)]
    labels = np.arange(len(examples)) % min(geometry.labels, 4)
    memory = Memory(front.encode(examples), labels, Settings(decoder="winner", limit=8))
    if not geometry.holds(memory):
        memory = replace(memory, settings=Settings(network="hcam", order=0, decoder="winner", limit=8))
    listening = events.Listening(_SAMPLES, hop=2, hold_off=6, threshold=0.8)
    return Firmware(memory, front, tuple(map(str, memory.used_labels)), examples, listening=listening)


def _noisy(examples: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Random examples, of which the first is clean and the last is lost in noise."""
    rows = examples[rng.integers(len(examples), size=count)]
    return rows + rng.normal(size=rows.shape) * examples.std(axis=0) * np.linspace(0, 4, count)[:, None]


def well_formed(feed: Feed, queries: Queries, options: CoreOptions) -> list[Vector]:
    care = [_ALL ^ RESULT.mask("cycles")] + [_ALL] * (options.result_beats(feed.memory) - 1)
    packets = feed.pack(queries).tolist(), feed.results(queries, options).tolist()
    return [Vector(query, result, care) for query, result in zip(*packets, strict=True)]


def _mixture(feed: Feed, queries: Queries, options: CoreOptions, rng: np.random.Generator) -> Batch:
    """The queries, with a packet of each kind of wrong length somewhere before the last.

    Such a packet gets a result of the usual length, of which only the verdict counts.
    """
    vectors = well_formed(feed, queries, options)
    right, rest = len(vectors[0].query), [0] * (len(vectors[0].result) - 1)
    verdict = [RESULT.pack(malformed=1), *rest], [RESULT.mask("malformed", "known", "label"), *rest]
    for beats in sorted({1, right - 1, right + 1, 2 * right, 4 * right + 1} - {0, right}):
        query = rng.integers(_ALL, size=beats, dtype=np.uint64).tolist()
        vectors.insert(rng.integers(len(vectors)), Vector(query, *verdict))
    return Batch(vectors)


def checked(script: transactions.Script) -> Trial:
    """The steps of a script that need no golden model to check them."""
    return [step for step in script if isinstance(step, Write | Expect)]


def trial(model: Firmware, geometry: Geometry, count: int, rng: np.random.Generator) -> Trial:
    """Load, answer `count` queries, and then listen and learn if the core and the model can."""
    feed, options = model.feed(geometry), CoreOptions(state=True, ranking=geometry.ranking)
    identity = [(registers.ID, registers.CORE_ID)]
    identity += zip(registers.DESCRIPTION, registers.describe(geometry), strict=True)
    queries = model.front.sampler.quantise(_noisy(model.examples, count, rng))
    return [
        *(Expect(register, value, f"{register.name.upper()} is wrong") for register, value in identity),
        *checked(feed.install(options)),
        _mixture(feed, queries, options, rng),
        *_listening(model, feed, options),
        *_lessons(feed, queries[-1], options),
    ]


def playback(model: Firmware, feed: Feed, count: int = 2) -> Playback:
    """Some stored examples one after another, and then silence until the last hold-off is over."""
    listening = feed.listening
    assert listening is not None
    named = np.flatnonzero(model.memory.labels != UNKNOWN)
    chosen = named[np.linspace(0, len(named) - 1, count, dtype=int)]
    examples = model.front.sampler.quantise(model.examples[chosen])
    to_next_hop = -listening.window % listening.hop
    samples = np.pad(np.pad(examples, ((0, 0), (0, to_next_hop))).ravel(), (0, listening.hold_off))

    def judge(windows: events.Samples) -> tuple[Ints, Ints]:
        recall = feed.recall(windows)
        return recall.label, recall.score

    found = events.listen(listening, feed.memory, judge, [samples])
    return Playback(samples.view(np.uint16).tolist(), [event.pack() for event in found])


def _listening(model: Firmware, feed: Feed, options: CoreOptions) -> Trial:
    if not feed.listening:
        return []
    return [
        *checked(transactions.choose(replace(options, listen=True))),
        transactions.status("ready", "idle", "listening", otherwise="the core does not listen"),
        playback(model, feed),
        transactions.status("ready", "idle", "listening", otherwise="windows or events are left over"),
        Expect(registers.OVERRUNS, 0, "the core counted an overrun"),
        *checked([*transactions.flush(), *transactions.choose(options)]),
    ]


def _lessons(feed: Feed, query: Queries, options: CoreOptions) -> Trial:
    """Retire the first row and store a query in its place, asking that query before and after."""
    try:
        without, retire = feed.retire(0)
        taught, _, store = without.store(query, int(feed.memory.used_labels[0]), options)
    except InputError:  # the core or the model cannot learn
        return []
    before, after = (Batch(well_formed(each, query[None], options)) for each in (without, taught))
    return [*checked(retire), before, *checked(store), after]
