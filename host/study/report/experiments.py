"""Which networks the report runs, on what, and everything that it measures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rcaam import frontends
from rcaam.fitting import Options, fit
from rcaam.golden.networks import (
    Answers,
    Backpropagation,
    Bam,
    CorrelationMemory,
    GeneralizedInverse,
    Hopfield,
    MatchedFilter,
    NearestNeighbour,
    Network,
    Patterns,
    Synergetic,
)
from rcaam.golden.recall import UNKNOWN, Settings
from rcaam.golden.recall.arithmetic import HARDWARE, Arithmetic
from rcaam.readers import Table
from rcaam.study.report.correlations import Form, forms
from rcaam.study.runner import (
    AD12,
    DI22,
    ECAM,
    FI12,
    HCAMS,
    NEAREST,
    Key,
    Schedule,
    measure,
    memories,
    memory_name,
)
from rcaam.study.scores import Rate, Score
from rcaam.study.workload import Domain, Workload

RCAAMS = (DI22, FI12, AD12)

SWEEP_LEVELS = (40, 14, 0)
ORDERS = (0, 1, 2, 3, 4, 6)
STABILITIES = (1, 2, 3, 5, 10)
GAINS = ("rectified", "offset", "matches")
MOMENTUM = 0.5
LEARNING_STEPS = (10, 100, 1000)
ATTENTIONS = (0.8, 0.9, 1, 1.1, 1.25)
ARITHMETICS = (
    *(Arithmetic(bits, bits) for bits in (2, 3, 4, 6)),
    HARDWARE,
    Arithmetic(8, 10),
    Arithmetic(10, 12),
)

MATCHED, DEFAULT = "matched filter", "default model"
SYNERGETIC_DIRECT, SYNERGETIC_CODED = "synergetic, direct", "synergetic, direct on bits"


def gradient_name(steps: int) -> str:
    return f"synergetic, {steps} gradient steps"


SYNERGETIC = gradient_name(LEARNING_STEPS[0])


class DefaultModel:
    """What `rcaam fit` makes of the stored rows when it is given no choices."""

    def __init__(self, domain: Domain) -> None:
        workload = domain.workload
        labels = [workload.names[label] for label in workload.stored.labels]
        options = Options(front_end=domain.front_end.name) if domain.front_end else Options()
        self.model = fit(Table(workload.stored.signals, labels, schema=workload.schema), options)
        self.numbers = np.array([*map(workload.names.index, self.model.labels), UNKNOWN])

    def answer(self, queries: Patterns) -> Answers:
        recall = self.model.classify(queries.measured).recall
        return Answers(self.numbers[recall.label], recall.iterations, settled=recall.settled)

    def describe(self) -> str:
        settings, encoder = self.model.memory.settings, self.model.encoder
        through = f"the {self.model.front_end.name} front end, " if self.model.front_end else ""
        return (
            f"{through}{encoder.width} {encoder.name} bits, {settings.network} of order {settings.order}, "
            f"{settings.gain} gain, {settings.decoder} decoder"
        )


def lineup(domain: Domain, default: DefaultModel) -> dict[str, Network]:
    """The networks of tables 6.7 to 6.9, and those that the dissertation lacks."""
    library = domain.library
    return {
        "Hopfield": Hopfield(library),
        "BAM": Bam(library),
        "ML/BP": Backpropagation(library),
        "ML/BP 25 hidden": Backpropagation(library, hidden=25),
        "GI": GeneralizedInverse(library),
        **memories(domain, *HCAMS, ECAM, *RCAAMS),
        SYNERGETIC_DIRECT: Synergetic(library),
        SYNERGETIC: Synergetic(library, learning_steps=LEARNING_STEPS[0]),
        NEAREST: NearestNeighbour(library),
        MATCHED: MatchedFilter(library),
        DEFAULT: default,
    }


def variants(domain: Domain) -> dict[str, Network]:
    """Chapter 7's gains and momentum, and the rest of the synergetic computers."""
    library = domain.library
    return {
        **memories(domain, *(replace(base, gain=gain) for base in (DI22, FI12) for gain in GAINS)),
        **{
            f"{memory_name(base)} momentum": CorrelationMemory(
                library, replace(base, decoder="stored"), momentum=MOMENTUM
            )
            for base in (DI22, FI12)
        },
        **{gradient_name(steps): Synergetic(library, learning_steps=steps) for steps in LEARNING_STEPS[1:]},
        SYNERGETIC_CODED: Synergetic(library, coded=True),
    }


def varied(base: Settings, name: str) -> dict[int, Settings]:
    """`base` with each `order` that is tried, or each `stability`."""
    if name == "order":
        return {order: replace(base, order=order) for order in ORDERS}
    return {stability: replace(base, stability=stability) for stability in STABILITIES}


def other_settings(domain: Domain) -> Mapping[str, Network]:
    """Each RCAAM with another order, or another stability."""
    tried = (
        each for name in ("order", "stability") for base in RCAAMS for each in varied(base, name).values()
    )
    return memories(domain, *(each for each in tried if each not in RCAAMS))


@dataclass(frozen=True)
class Agreement:
    """How often a fixed-point recall ends as the exact one does."""

    network: str
    arithmetic: Arithmetic
    label: Rate
    state: Rate


def _sample(domain: Domain, schedule: Schedule, levels: Sequence[float], most: int) -> Patterns:
    """One batch, with up to `most` queries from each split at each level.

    It goes through many variants of a network, so it gets a quarter of the schedule's own limit at most.
    """
    blocks = [
        split.sample(level, min(most, schedule.count(split), schedule.most // 4), schedule.seed)
        for split in domain.workload.splits
        for level in levels
    ]
    return domain.patterns(np.concatenate(blocks))


def agreements(domain: Domain, settings: Settings, schedule: Schedule) -> list[Agreement]:
    queries = _sample(domain, schedule, schedule.levels, 250)
    exact = CorrelationMemory(domain.library, settings, arithmetic=None).recall(queries)
    found = []
    for arithmetic in ARITHMETICS:
        fixed = CorrelationMemory(domain.library, settings, arithmetic=arithmetic).recall(queries)
        same = (fixed.label == exact.label, (fixed.state == exact.state).all(axis=1))
        label, state = (Rate(int(each.sum()), len(queries)) for each in same)
        found.append(Agreement(f"{memory_name(settings)}-GI", arithmetic, label, state))
    return found


@dataclass(frozen=True)
class Synergy:
    """What the synergetic computer has that the other networks lack."""

    forms_agree: Rate | None
    """Same label after the same number of steps, on bits. None if the state form cannot hold the rows."""
    rank: int
    """Directions of the real rows that are at least a thousandth as strong as the first."""
    favoured: dict[float, Rate]
    """The answers that name the first label at 0 dB, by the attention that its rows get."""


def synergy(domain: Domain, schedule: Schedule) -> Synergy:
    library, forms_agree = domain.library, None
    by_order = Synergetic(library, coded=True)
    if by_order.biorthogonal:
        queries = _sample(domain, schedule, schedule.levels, 100)
        one, other = by_order.answer(queries), Synergetic(library, form="state", coded=True).answer(queries)
        same = (one.label == other.label) & (one.iterations == other.iterations)
        forms_agree = Rate(int(same.sum()), len(queries))
    queries = _sample(domain, schedule, (0,), 1000)
    favoured = {}
    for attention in ATTENTIONS:
        network = Synergetic(
            library, learning_steps=LEARNING_STEPS[0], attention=np.where(library.labels == 0, attention, 1.0)
        )
        favoured[attention] = Rate(int(np.sum(network.answer(queries).label == 0)), len(queries))
    return Synergy(forms_agree, int(np.linalg.matrix_rank(network.rows, rtol=1e-3)), favoured)


@dataclass(frozen=True, eq=False)
class Findings:
    schedule: Schedule
    domains: Sequence[Domain]
    defaults: dict[str, str]
    """What `rcaam fit` chose, for time patterns and for spectra."""
    scores: dict[Key, Score]
    forms: list[Form]
    agreements: list[Agreement]
    synergy: Synergy

    @property
    def workload(self) -> Workload:
        return self.domains[0].workload

    @property
    def splits(self) -> list[str]:
        return [split.name for split in self.workload.splits]

    @property
    def lineup(self) -> list[str]:
        """The names in the main tables. They come first, and end with the default model."""
        names = list(dict.fromkeys(key.network for key in self.scores))
        return names[: names.index(DEFAULT) + 1]

    def at(self, network: str, snr_db: float, rows: str = "stored", domain: str = "time") -> Score:
        return self.scores[Key(domain, network, rows, snr_db)]

    def curve(self, network: str, rows: str = "stored", domain: str = "time") -> dict[float, Score]:
        return {level: self.at(network, level, rows, domain) for level in self.schedule.levels}

    def overall(self, network: str, rows: str = "stored", domain: str = "time") -> Score:
        """All noise levels together."""
        return Score.total(self.curve(network, rows, domain).values())

    def lowest_level(self, network: str, rows: str = "stored", domain: str = "time") -> float | None:
        """The lowest level that is 95 % correct, as is every level above it."""
        lowest = None
        for level, score in sorted(self.curve(network, rows, domain).items(), reverse=True):
            if score.correct.percent < 95:
                break
            lowest = level
        return lowest


def spectrum_domains(workload: Workload) -> list[Domain]:
    return [
        Domain.fit(f"spectrum {code}", workload, code, front_end=frontends.create("spectrum"))
        for code in ("johnson5", "gray7")
    ]


def run(time: Domain, spectra: Sequence[Domain], schedule: Schedule) -> Findings:
    domains = [time, *spectra]
    defaults = {domain.kind: DefaultModel(domain) for domain in domains[:2]}
    groups = [
        *((domain, lineup(domain, defaults[domain.kind]), schedule.levels) for domain in domains),
        (time, variants(time), schedule.levels),
        (time, other_settings(time), SWEEP_LEVELS),
    ]
    checking = [partial(agreements, time, settings, schedule) for settings in (DI22, FI12, *HCAMS, ECAM)]
    scoring = [
        partial(measure, domain, networks, split, level, schedule)
        for domain, networks, levels in groups
        for split in domain.workload.splits
        for level in levels
    ]
    return Findings(
        schedule,
        domains,
        {kind: model.describe() for kind, model in defaults.items()},
        {key: score for scores in schedule.run(scoring, "networks") for key, score in scores.items()},
        forms(domains),
        [agreement for found in schedule.run(checking, "widths") for agreement in found],
        synergy(time, schedule),
    )
