"""Lessons, for a core with `learning`."""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from rcaam.golden.layout import image, transactions
from rcaam.golden.layout.feed import Feed, Queries
from rcaam.golden.layout.registers import CHECKSUM, COMMAND, LESSON, Action
from rcaam.golden.layout.transactions import (
    LESSON_CLOCKS,
    Exchange,
    Expect,
    Read,
    status,
    write,
)
from rcaam.golden.recall import UNKNOWN, Memory, Settings
from rcaam.sim import cases
from rcaam.sim.benches.scenarios.bench import STALLS, Bench, Steps
from rcaam.sim.drivers.steps import Drain, Step, Wait


def teach(b: Bench, feed: Feed, queries: Queries, lessons: int) -> Generator[Step, None, Feed]:
    """Store and retire rows at random, and give the feed that results."""
    rng, g = b.rng, b.geometry
    for _ in range(lessons):
        shelf, labels = feed.shelf, feed.memory.labels
        named = feed.memory.rows[labels != UNKNOWN]
        varied = bool((named != named[0]).any())  # or no label would be left
        if varied and (len(labels) == g.rows or rng.random() < 0.3):
            feed, script = feed.retire(int(rng.choice(shelf.places)))
        elif len(labels) < g.rows:
            label = UNKNOWN if varied and rng.random() < 0.2 else int(rng.integers(g.labels))
            query = queries[rng.integers(len(queries))]
            before, (feed, _, (_, *script)) = feed, feed.store(query, label, b.options)
            yield from b.agree(before, query[None])
        else:
            continue
        yield from script
    return feed


def read_back(feed: Feed, rows: list[int]) -> Steps:
    """Those rows are as an image would have them."""
    entries = image.row_entries(feed.shelf)
    for row in rows:
        words = iter(entries[row].tolist())
        for step in transactions.fetch(row, entries.shape[1] if row in feed.shelf.places else 1):
            yield Expect(step.register, next(words), f"row {row}") if isinstance(step, Read) else step


def learning(b: Bench) -> Steps:
    """Libraries grow from a few rows and shrink again, and always answer as `fixed` says."""
    for round_ in b.rounds(6):
        yield STALLS[round_ % len(STALLS)]
        case = b.modest(16, rows=1 + 4 * round_ if b.thorough else 9, decoder="winner", limit=3)
        queries = np.vstack([case.queries, case.memory.rows[:2], cases.coins(b.rng, 12, case.memory.width)])
        feed = first = b.feed(case)
        yield from b.load(feed)
        for _ in b.rounds(30, 8):
            feed = yield from teach(b, feed, queries, 1)
            yield from b.agree(feed, b.rng.permutation(queries)[:3])
        yield Expect(CHECKSUM, int(first.image[-1]) ^ 1, "a taught core")
        yield from read_back(feed, list(range(feed.shelf.length))[-b.rounds(99, 3).stop :])
        yield from b.agree(feed, queries)
        yield from b.load(feed)  # with its gaps
        yield from b.agree(feed, queries)


def learning_at_every_width(b: Bench) -> Steps:
    """A taught row has every bit of its query, and none of the junk that follows those."""
    g = b.geometry
    for spare in b.rounds(min(g.bits, image.WORD_BITS)):
        ones = np.ones((1, g.bits - spare), bool)
        feed = Feed(Memory(~ones, np.zeros(1, int), Settings(limit=1, decoder="winner")), g)
        later, row, _ = feed.store(ones[0], 0, b.options)
        yield from b.load(feed)
        yield from (*b.agree(feed, ones), *transactions.store(row, 0), *read_back(later, [row]))


def learning_under_traffic(b: Bench) -> Steps:
    """Each query is answered wholly before a lesson or wholly after it, and none is lost."""
    for _ in b.rounds(4):
        case = b.modest(0, decoder="winner", limit=3, reject=-1.0)
        rows = np.unique(cases.coins(b.rng, *case.memory.rows.shape), axis=0)
        feed = Feed(
            replace(case.memory, rows=rows, labels=np.arange(len(rows)) % b.geometry.labels), b.geometry
        )
        later, script = feed.retire(0)
        queries = np.vstack([cases.noisy(b.rng, rows, 60), rows[:1]])
        yield from b.load(feed)
        yield from (b.traffic(feed, queries, later), Wait(int(b.rng.integers(20, 60))), *script)
        yield from (*read_back(later, [1]), Drain())


def refused_lessons(b: Bench) -> Steps:
    """Each leaves the model as it was."""
    g = b.geometry
    case = b.modest(3, rows=g.rows if g.rows < 64 else 9, decoder="winner", limit=3)
    feed, count = b.feed(case), len(case.memory.rows)

    def refused(why: str, action: Action, row: int = 0, label: int = 0) -> Steps:
        yield write(LESSON, action=action, row=row, label=label)
        yield status(*flags, "idle", "refused", otherwise=why, clocks=LESSON_CLOCKS)

    flags: list[str] = []
    yield from refused("no model", Action.RETIRE)
    flags = ["ready"]
    yield from b.load(feed)
    yield from refused("no query since the load", Action.STORE)
    yield from b.agree(feed, case.queries)
    powers = [2**bit for bit in b.rounds(16, 0)]
    for row in (count + (count < g.rows), *(power for power in powers if power > count)):
        yield from refused(f"storing row {row}", Action(int(b.rng.integers(2))), row)
    for label in (g.labels, *(power for power in powers[:12] if power >= g.labels)):
        yield from refused(f"label {label}", Action.STORE, label=label)
    yield from refused("retiring past the end", Action.RETIRE, count)
    yield from refused("fetching past the end", Action.FETCH, count)
    yield from refused("fetching past a row's end", Action.FETCH, label=-(-g.bits // image.WORD_BITS) + 1)
    yield write(LESSON, action=Action.FETCH)
    yield from refused("a lesson during another", Action.RETIRE)
    yield from (write(COMMAND, flush=1), *transactions.holds(feed.image))
    yield from refused("no query since the flush", Action.BACKGROUND)
    yield Exchange(
        np.zeros((1, g.beats + 1), np.uint64), b.options.result_beats(case.memory), feed.worst_latency
    )
    yield from refused("a malformed query", Action.STORE)
    yield from b.agree(feed, case.queries)
    others = [b.modest(1, decoder="gi"), b.modest(1, decoder="stored")]
    for other in others:
        yield from b.load(b.feed(other))
        yield from b.agree(b.feed(other), other.queries)
        yield from refused("another decoder", Action.STORE)
        yield from refused("another decoder", Action.RETIRE)
        yield from read_back(b.feed(other), [1])
    if g.analog:
        yield from b.load(b.feed(b.modest(0, network="ad", decoder="winner")))
        yield from refused("the ad network", Action.RETIRE)
