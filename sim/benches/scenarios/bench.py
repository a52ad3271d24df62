"""What the scenarios share."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from rcaam.golden.layout import transactions
from rcaam.golden.layout.feed import Feed, Queries
from rcaam.golden.layout.geometry import Geometry
from rcaam.golden.layout.image import Words
from rcaam.golden.layout.packets import CoreOptions
from rcaam.golden.layout.registers import COMMAND
from rcaam.golden.layout.transactions import (
    SETTLE,
    status,
    write,
)
from rcaam.hdl.shell.gate import PAUSE_CLOCKS
from rcaam.sim import cases
from rcaam.sim.cases import Case
from rcaam.sim.drivers.steps import Drain, Drop, Expected, Pause, Reset, Stall, Step, Traffic, Wait

Steps = Iterator[Step]
STALLS = (Stall(), Stall(0.7, 0), Stall(0, 0.9), Stall(0.5, 0.5))


@dataclass
class Bench:
    """What a scenario draws its cases from, and the steps that scenarios share."""

    rng: Generator
    geometry: Geometry
    thorough: bool
    """The core is quick to simulate, so it takes the bulk of the random cases."""
    options: CoreOptions = field(default_factory=CoreOptions)
    """Those last chosen."""
    watched: Case | None = None
    """While a script is being drawn from: the case whose every weight a bench may check."""

    def rounds(self, thorough: int, otherwise: int = 1) -> range:
        return range(thorough if self.thorough else otherwise)

    def modest(self, queries: int, rows: int = 9, **given: object) -> Case:
        """A few rows, of more than one beat if the core is that wide."""
        g = self.geometry
        library = cases.clustered(
            self.rng, min(rows, g.rows), int(self.rng.integers(min(g.bits, 65), g.bits + 1))
        )
        return cases.random_case(self.rng, g, queries, library, **given)

    def feed(self, case: Case) -> Feed:
        return Feed(case.memory, self.geometry)

    def choose(self, state: bool = True, savings: bool = True, ranking: bool = True) -> Steps:
        self.options = CoreOptions(
            state=state, no_savings=not savings, ranking=ranking and self.geometry.ranking
        )
        yield from transactions.choose(self.options)

    def load(self, feed: Feed, **options: bool) -> Steps:
        """Over the model before, with no flush between them."""
        yield from transactions.load(feed.image)
        yield from self.choose(**options)

    def traffic(self, feed: Feed, queries: Queries, later: Feed | None = None) -> Traffic:
        """Checked against `feed`, and from some query on against `later`."""
        ask = feed.ask(queries, self.options)
        packets = ask.packets if feed.on_chip else cases.with_junk(self.rng, feed.memory, ask.packets)
        results = [each.results(queries, self.options) for each in (feed, later) if each]
        patience = ask.clocks + (4 * len(later.image) + 2000 if later else 0)
        return Traffic(packets, ask.result_beats, patience, Expected.exactly(*results))

    def agree(self, feed: Feed, queries: Queries) -> Steps:
        yield from (self.traffic(feed, queries), Drain())

    def agree_every_way(self, case: Case) -> Steps:
        """With the savings off and every weight watched, then with them on, with long results and short."""
        feed = self.feed(case)
        yield from self.load(feed, savings=False, ranking=bool(self.rng.integers(2)))
        self.watched = case
        yield from self.agree(feed, case.queries)
        self.watched = None
        for state, ranking in ((True, True), (False, bool(self.rng.integers(2)))):
            yield from self.choose(state, ranking=ranking)
            yield from self.agree(feed, case.queries)


def steady(*flags: str, why: str) -> Steps:
    """STATUS has just these flags, once any write has taken effect."""
    yield from (Wait(SETTLE), status(*flags, otherwise=why))


def interrupt(b: Bench, feed: Feed, queries: Queries, how: str) -> Steps:
    """Break off some traffic with a reset or a flush, and leave the core ready again."""
    yield from (b.traffic(feed, queries), Wait(int(b.rng.integers(1, 300))), Drop())
    if how == "flush":
        yield write(COMMAND, flush=1)
        yield from steady("ready", "idle", why="a flush")
    else:
        yield Reset()
        yield from refuses_queries(b, feed, queries, why="a reset")
        yield from feed.install(b.options)


def refuses_queries(b: Bench, feed: Feed, queries: Queries, *flags: str, why: str) -> Steps:
    yield replace(b.traffic(feed, queries[:1]), clocks=0)
    yield from steady(*flags, "idle", why=why)
    yield Drop()


def load_past_a_pause(b: Bench, feed: Feed, queries: Queries) -> Steps:
    """The second packet stops short of its end. A load waits out a brief pause, and cuts a long one."""
    beats = feed.pack(queries).shape[1]
    for pause in (PAUSE_CLOCKS - 16, None) if beats > 1 else ():
        traffic = b.traffic(feed, queries)
        assert traffic.expected
        if not pause:
            traffic.expected.spoil(1)
        yield from (Stall(), Pause(beats + int(b.rng.integers(1, beats))))
        yield from (
            replace(traffic, clocks=traffic.clocks + 2 * PAUSE_CLOCKS),
            Wait(4 * beats + (200 if feed.on_chip else 20)),
        )
        start, *rest = transactions.load(feed.image)
        yield start
        if pause:
            yield from (Wait(pause), Pause())
        yield from (*rest, Pause(), Drain())


def wrong_lengths(b: Bench, feed: Feed, queries: Queries, share: float) -> Steps:
    """That share of the packets is too short or too long."""
    traffic = b.traffic(feed, queries)
    assert traffic.expected
    right = len(traffic.packets[0])
    wrong = b.rng.choice([1, max(right - 1, 1), right + 1, 2 * right, right + 16], len(queries))
    lengths = np.where(b.rng.random(len(queries)) < share, wrong, right)
    traffic.expected.spoil(lengths != right)
    packets = [np.resize(beats, length) for beats, length in zip(traffic.packets, lengths, strict=True)]
    yield from (replace(traffic, packets=packets), Drain())


def refused_image(b: Bench, words: Words, flag: str, why: str) -> Steps:
    yield from transactions.offer(words)
    yield from steady(flag, "idle", why=why)
