"""Every network on the same queries: accuracy from the golden model, cycles from the RTL."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rcaam.golden.analog import Correlator
from rcaam.golden.errors import InputError
from rcaam.golden.layout.geometry import PROFILES
from rcaam.golden.networks import CorrelationMemory, NearestNeighbour, Patterns
from rcaam.golden.recall import Memory, Settings
from rcaam.study.compare import cost
from rcaam.study.runner import CASCADE, Plan, memory_name
from rcaam.study.scores import Score
from rcaam.study.workload import Domain, Split

CONTESTANTS = (
    Settings("di", 2),
    Settings("fi", 1),
    *(Settings("hcam", order) for order in (3, 5, 7)),
    Settings("ecam"),
)
ONE_PASS = "ECAM, one pass"
"""It names the row with the largest weight and stops: what the core makes of nearest neighbour."""
NEAREST = "nearest neighbour"


@dataclass(frozen=True)
class Entry:
    """One network at one noise level, or at all together. Costs are means for a query."""

    score: Score
    multiplications: float | None = None
    word_bits: int | None = None
    """For the longest recall. None for `ad`, whose weights are not integers."""
    cycles: float | None = None
    cycles_without_savings: float | None = None
    latency: float | None = None
    """In cycles, with the savings and one query at a time."""

    @classmethod
    def total(cls, entries: Sequence["Entry"]) -> "Entry":
        def combine(name: str, how: Callable) -> float | None:
            values = [getattr(entry, name) for entry in entries]
            return None if None in values else how(values).item()

        return cls(
            Score.total(entry.score for entry in entries),
            combine("multiplications", np.mean),
            combine("word_bits", np.max),  # type: ignore[arg-type]
            combine("cycles", np.mean),
            combine("cycles_without_savings", np.mean),
            combine("latency", np.mean),
        )


Standings = dict[str, dict[float, Entry]]
"""By network, then by noise level."""


def field(extra: Sequence[Settings]) -> dict[str, Settings]:
    """Each network without GI and with it, under its name."""
    named = {
        memory_name(settings) + suffix: replace(settings, decoder=decoder)
        for settings in (*CONTESTANTS, *extra)
        for suffix, decoder in (("", "stored"), (CASCADE, "gi"))
    }
    return named | {ONE_PASS: Settings("ecam", limit=1, decoder="winner")}


def _score(
    domain: Domain, networks: dict[str, Settings], split: Split, level: float, plan: Plan
) -> dict[str, Entry]:
    nearest = NearestNeighbour(domain.library)
    blocks: dict[str, list[tuple[Score, int, int]]] = {name: [] for name in networks}
    yardstick = []
    for signals, truth in split.noisy(level, split.trials(plan.trials), plan.seed):
        queries = domain.patterns(signals)
        yardstick.append(Score.of(nearest.answer(queries), truth))
        for name, settings in networks.items():
            network = CorrelationMemory(domain.library, settings, correlation_offset=domain.analog.offset)
            answers = network.answer(queries)
            assert answers.iterations is not None
            products = cost.multiplications(network.memory, queries.bits, answers.iterations).sum()
            width = cost.word_bits(network.memory, int(answers.iterations.max()))
            blocks[name].append((Score.of(answers, truth), int(products), width))
    entries = {}
    for name, parts in blocks.items():
        scores, totals, widths = zip(*parts, strict=True)
        score = Score.total(scores)
        widest = None if networks[name].network == "ad" else max(widths)
        entries[name] = Entry(score, sum(totals) / score.queries, widest)
    return entries | {NEAREST: Entry(Score.total(yardstick))}


def _count_cycles(domain: Domain, memory: Memory, batches: Sequence[Patterns]) -> list[dict[str, float]]:
    from rcaam.sim.rtl import RtlCore

    front = Correlator.of(domain.analog) if memory.settings.network == "ad" else None
    asked = [front.sampler.quantise(queries.samples) if front else queries.bits for queries in batches]
    with RtlCore(memory, front=front) as saving, RtlCore(memory, savings=False, front=front) as plain:
        timings = [(saving.bench(queries), plain.cycles_per_query(queries)) for queries in asked]
    return [
        {
            "cycles": on.cycles_per_query,
            "cycles_without_savings": off,
            "latency": on.latency_cycles,
        }
        for on, off in timings
    ]


def run(domain: Domain, split: Split, networks: dict[str, Settings], plan: Plan, simulated: int) -> Standings:
    """`simulated` queries at each level go through the RTL, with and without its savings."""
    memories = {name: domain.library.memory(settings) for name, settings in networks.items()}
    for name, memory in memories.items():
        if simulated and not PROFILES["default"].grown_for(memory).holds(memory):
            raise InputError(f"no core holds {name} with these rows; --simulate 0 leaves the RTL out")
    scoring = [partial(_score, domain, networks, split, level, plan) for level in plan.levels]
    by_level = dict(zip(plan.levels, plan.run(scoring, "accuracy"), strict=True))
    standings = {
        name: {level: by_level[level][name] for level in plan.levels} for name in (*networks, NEAREST)
    }
    if simulated:
        batches = [domain.patterns(split.sample(level, simulated, plan.seed)) for level in plan.levels]
        counting = [partial(_count_cycles, domain, memory, batches) for memory in memories.values()]
        for name, counts in zip(memories, plan.run(counting, "simulating the RTL"), strict=True):
            for level, cycles in zip(plan.levels, counts, strict=True):
                standings[name][level] = replace(standings[name][level], **cycles)  # type: ignore[arg-type]
    return standings
