"""Runs networks on noisy queries, on every core."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from joblib import Parallel, delayed

from rcaam.golden.encoders import Floats
from rcaam.golden.networks import Answers, CorrelationMemory, Network
from rcaam.golden.recall import Ints, Settings
from rcaam.output import progress
from rcaam.study.scores import Score
from rcaam.study.workload import Domain, Split

T = TypeVar("T")
DI22, FI12, AD12, ECAM = Settings("di", 2), Settings("fi", 1), Settings("ad", 1), Settings("ecam")
HCAMS = tuple(Settings("hcam", order) for order in (3, 5, 7))
NEAREST = "nearest neighbour"
CASCADE = "-GI"
"""It ends the name of a memory whose final state goes on to the GI network."""
TRIALS = 10
ENOUGH_QUERIES = 1500
"""A larger table gets fewer trials, so that a level has no more queries than this, or one trial."""


@dataclass(frozen=True)
class Schedule:
    """Which queries a study asks. Its results do not depend on the number of jobs."""

    levels: tuple[float, ...]
    """Signal-to-noise ratios, in decibels."""
    trials: int | None = None
    """Noisy copies of each row at each level. None leaves it to `count`."""
    seed: int = 0
    jobs: int = -1
    """Processes; -1 is one a core."""
    most: int = sys.maxsize
    """The most queries at each level, unless `trials` is given."""

    def count(self, split: Split) -> int:
        """The queries at each level: whole trials if there is room for one, or else some of the rows."""
        if self.trials:
            return self.trials * len(split)
        trials = min(ENOUGH_QUERIES, self.most) // len(split)
        return min(trials, TRIALS) * len(split) or min(len(split), self.most)

    def queries(self, split: Split, snr_db: float) -> Iterator[tuple[Floats, Ints]]:
        """Blocks of noisy rows, with their labels."""
        if (count := self.count(split)) < len(split):
            split = split.draw(count, self.seed)
        return split.noisy(snr_db, count // len(split), self.seed)

    def run(self, tasks: Sequence[Callable[[], T]], what: str) -> list[T]:
        """Each task's result, in order. `what` names them in the progress bar."""
        results = Parallel(self.jobs, return_as="generator")(delayed(task)() for task in tasks)
        return list(progress(results, what, len(tasks)))


class Key(NamedTuple):
    """What a score is of."""

    domain: str
    network: str
    rows: str
    """The name of the split."""
    snr_db: float


def memory_name(settings: Settings) -> str:
    """As in the dissertation: `di22` is order 2 and stability 2, and X stands for a stability of 10."""
    if settings.accumulates:
        name = f"{settings.network}{settings.order}{'X' if settings.stability == 10 else settings.stability}"
    else:
        name = "ECAM" if settings.network == "ecam" else f"HCAM{settings.order}"
    return name if settings.gain == "plain" else f"{name} {settings.gain}"


def memories(domain: Domain, *settings: Settings) -> dict[str, CorrelationMemory]:
    """Each under its name and without GI, which `with_gi` adds."""
    return {
        memory_name(each): CorrelationMemory(
            domain.library, replace(each, decoder="stored"), correlation_offset=domain.analog.offset
        )
        for each in settings
    }


def with_gi(domain: Domain, name: str, answers: Answers) -> dict[str, Answers]:
    """A network's answers and, if it has final states, what GI makes of those. One recall gives both."""
    if answers.state is None:
        return {name: answers}
    return {name: answers, name + CASCADE: replace(answers, label=domain.library.decode(answers.state, "gi"))}


def measure(
    domain: Domain, networks: Mapping[str, Network], split: Split, snr_db: float, schedule: Schedule
) -> dict[Key, Score]:
    """Each network at one noise level."""
    scores = defaultdict(list)
    for signals, truth in schedule.queries(split, snr_db):
        queries = domain.patterns(signals)
        for base, network in networks.items():
            for name, answers in with_gi(domain, base, network.answer(queries)).items():
                scores[name].append(Score.of(answers, truth))
    return {Key(domain.name, name, split.name, snr_db): Score.total(parts) for name, parts in scores.items()}
