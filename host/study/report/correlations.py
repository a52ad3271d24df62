"""How alike the stored rows are, in each of their forms (sections 5.6 and 6.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rcaam.golden.encoders import Floats
from rcaam.golden.recall import Ints
from rcaam.golden.recall.memory import bipolar
from rcaam.study.workload import Domain

THRESHOLDS = {"time": (0.3, 0.2, 0.1), "spectrum": (0.6, 0.5, 0.4)}


@dataclass(frozen=True, eq=False)
class Form:
    """Every row's correlation with every row, itself included, from -1 to 1."""

    kind: str
    """`time` or `spectrum`."""
    code: str
    correlations: Floats
    labels: Ints

    @property
    def name(self) -> str:
        return f"{self.kind}, {self.code}"

    @property
    def thresholds(self) -> tuple[float, ...]:
        return THRESHOLDS[self.kind]

    def active(self, threshold: float) -> float:
        """The percentage of pairs above the threshold."""
        return 100 * float(np.mean(self.correlations > threshold))

    @cached_property
    def target_gains(self) -> dict[float, Floats]:
        """By threshold: the correlation above it that each label draws from each, as a share of its own."""
        members, gains = np.eye(self.labels.max() + 1)[self.labels], {}
        for threshold in self.thresholds:
            sums = members.T @ (self.correlations * (self.correlations > threshold)) @ members
            own = sums.diagonal()[:, None]
            gains[threshold] = np.divide(sums, own, out=np.zeros_like(sums), where=own > 0)
        return gains

    def cross_gain(self, threshold: float) -> float:
        """The mean gain between different labels."""
        gains = self.target_gains[threshold]
        return float(gains[~np.eye(len(gains), dtype=bool)].mean())


def forms(domains: Sequence[Domain]) -> list[Form]:
    """Domains of one kind share their analog forms, which are given once."""
    found = {}
    for domain in domains:
        kind, rows = domain.kind, domain.library.patterns
        analog, signs = rows.samples @ rows.samples.T, bipolar(rows.bits).astype(np.float64)
        found[kind, "analog"] = analog
        if domain.analog.centred:
            offset = domain.analog.offset  # thresholds are shares of the largest gain, 1 - offset
            found[kind, "offset analog"] = (analog - offset) / (1 - offset)
        found[kind, domain.encoder.name] = signs @ signs.T / signs.shape[1]
    return [Form(kind, code, table, domains[0].library.labels) for (kind, code), table in found.items()]
