"""Every network on the same queries: accuracy from the golden model, cycles from the RTL."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from rcaam.golden.encoders import Correlator
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import PROFILES, Geometry
from rcaam.golden.networks import CorrelationMemory, NearestNeighbour, Patterns
from rcaam.golden.recall import Memory, Settings
from rcaam.study.compare import cost
from rcaam.study.runner import CASCADE, DI22, ECAM, FI12, HCAMS, NEAREST, Schedule, memories, with_gi
from rcaam.study.scores import Score
from rcaam.study.workload import Domain, Split

CONTESTANTS = (DI22, FI12, *HCAMS, ECAM)
ONE_PASS = "ECAM, one pass"
"""It names the row with the largest weight and stops: what the core makes of nearest neighbour."""
COSTS = ("cycles", "cycles_without_savings", "latency", "multiplications", "word_bits")
"""Means for a query, except `word_bits`, which is for the longest recall."""


@dataclass(frozen=True)
class Entry:
    """One network on some queries."""

    score: Score
    costs: dict[str, float] = field(default_factory=dict)
    """Those of `COSTS` that were measured."""

    @classmethod
    def total(cls, entries: Sequence[Self]) -> Self:
        counts, costs = [entry.score.queries for entry in entries], {}
        for name in entries[0].costs:
            values = [entry.costs[name] for entry in entries]
            costs[name] = max(values) if name == "word_bits" else float(np.average(values, weights=counts))
        return cls(Score.total(entry.score for entry in entries), costs)


Standings = dict[str, dict[float, Entry]]
"""By network, then by noise level."""


def _score(
    domain: Domain, networks: dict[str, CorrelationMemory], split: Split, level: float, schedule: Schedule
) -> dict[str, Entry]:
    nearest, blocks = NearestNeighbour(domain.library), defaultdict(list)
    for signals, truth in schedule.queries(split, level):
        queries = domain.patterns(signals)
        for base, network in networks.items():
            memory, found = network.memory, network.answer(queries)
            assert found.iterations is not None
            costs = {"multiplications": cost.multiplications(memory, queries.bits, found.iterations).mean()}
            if not memory.settings.analog:  # its weights are not integers
                costs["word_bits"] = cost.word_bits(memory, int(found.iterations.max()))
            named = {base: found} if base == ONE_PASS else with_gi(domain, base, found)
            for name, answers in named.items():
                blocks[name].append(Entry(Score.of(answers, truth), costs))
        blocks[NEAREST].append(Entry(Score.of(nearest.answer(queries), truth)))
    return {name: Entry.total(entries) for name, entries in blocks.items()}


def _geometry(memory: Memory) -> Geometry:
    """The core for `ad` takes samples, so that the cycles of correlating them count too."""
    return PROFILES["analog" if memory.settings.analog else "default"].grown_for(memory)


def _count_cycles(domain: Domain, memory: Memory, batches: Sequence[Patterns]) -> list[dict[str, float]]:
    from rcaam.sim.rtl import RtlCore

    front = Correlator.of(domain.analog) if memory.settings.analog else None
    asked = [front.sampler.quantise(queries.samples) if front else queries.bits for queries in batches]
    core = partial(RtlCore, memory, _geometry(memory), front=front)
    with core(savings=True) as saving, core(savings=False) as plain:
        timings = [(saving.bench(queries), plain.cycles_per_query(queries)) for queries in asked]
    return [
        {"cycles": on.cycles_per_query, "cycles_without_savings": off, "latency": on.latency_cycles}
        for on, off in timings
    ]


def run(
    domain: Domain, split: Split, extra: Sequence[Settings], schedule: Schedule, simulated: int
) -> Standings:
    """The `CONTESTANTS` and any `extra`. At each level, `simulated` queries go through the RTL."""
    library, networks = domain.library, memories(domain, *CONTESTANTS, *extra)
    cores = {
        name + suffix: library.memory(replace(network.memory.settings, decoder=decoder))
        for name, network in networks.items()
        for suffix, decoder in (("", "stored"), (CASCADE, "gi"))
    }
    networks[ONE_PASS] = CorrelationMemory(library, replace(ECAM, limit=1, decoder="winner"))
    cores[ONE_PASS] = networks[ONE_PASS].memory
    for name, memory in cores.items():
        if simulated and not _geometry(memory).holds(memory):
            raise InputError(f"no core holds {name} with these rows; --simulate 0 leaves the RTL out")

    standings: Standings = defaultdict(dict)
    scoring = [partial(_score, domain, networks, split, level, schedule) for level in schedule.levels]
    for level, entries in zip(schedule.levels, schedule.run(scoring, "accuracy"), strict=True):
        for name, entry in entries.items():
            standings[name][level] = entry
    if simulated:
        batches = [
            domain.patterns(split.sample(level, simulated, schedule.seed)) for level in schedule.levels
        ]
        counting = [partial(_count_cycles, domain, memory, batches) for memory in cores.values()]
        for name, counts in zip(cores, schedule.run(counting, "simulating the RTL"), strict=True):
            for entry, cycles in zip(standings[name].values(), counts, strict=True):
                entry.costs.update(cycles)
    return standings
