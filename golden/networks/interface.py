"""What every network in a study shares: it is built from a `Library` and answers `Patterns`."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.encoders import Floats
from rcaam.golden.recall import UNKNOWN, Bits, Ints, Memory, Settings, decode, gi


@dataclass(frozen=True, eq=False)
class Patterns:
    """Signatures in three forms, one a row. A network reads the form that it works on."""

    measured: Floats
    """As they came, for a model that has its own encoder."""
    samples: Floats
    """The analog form: each row at unit energy."""
    bits: Bits

    def __len__(self) -> int:
        return len(self.bits)


@dataclass(frozen=True, eq=False)
class Library:
    """The patterns that a network stores or is trained on."""

    patterns: Patterns
    labels: Ints
    """Each pattern's label, counted from 0."""
    _memories: dict[Settings, Memory] = field(default_factory=dict, init=False, repr=False)

    @property
    def label_count(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def gi(self) -> Ints:
        """The weights of the GI network, trained once for every memory that ends in it."""
        return gi.train(self.patterns.bits, self.labels)

    def memory(self, settings: Settings) -> Memory:
        """Each is made once, because a memory keeps what it works out about its rows."""
        if settings not in self._memories:
            weights = self.gi if settings.decoder == "gi" else None
            self._memories[settings] = Memory(self.patterns.bits, self.labels, settings, weights)
        return self._memories[settings]

    def decode(self, states: Bits, decoder: str) -> Ints:
        """The labels of final states, by the `stored` decoder or the `gi` one."""
        return decode.decode(self.memory(Settings(decoder=decoder)), states, np.full(len(states), UNKNOWN))


@dataclass(frozen=True, eq=False)
class Answers:
    """One entry a query."""

    label: Ints
    """A label number, or UNKNOWN."""
    iterations: Ints | None = None
    """None from a network that does not iterate."""
    state: Bits | None = None
    """The final states of an auto-associative memory, which a GI network can decode further."""
    settled: NDArray[np.bool_] | None = None


class Network(Protocol):
    def answer(self, queries: Patterns) -> Answers: ...
