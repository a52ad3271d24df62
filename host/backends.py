"""The four places where a recall can run, behind one interface. The hardware ones are imported on demand."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from rcaam.golden.encoders import AnalogRows, Floats, Front
from rcaam.golden.errors import InputError
from rcaam.golden.layout.client import Client
from rcaam.golden.layout.feed import Queries
from rcaam.golden.recall import Memory, Recall, exact, quick
from rcaam.golden.recall.learning import Shelf

BACKENDS = ("fixed", "exact", "rtl", "board")
_network = lru_cache(maxsize=4)(quick.Network)
"""Building one takes as long as a thousand recalls, and `predict` opens its model at every call."""


class Program(NamedTuple):
    """As much of a model as a backend runs."""

    memory: Memory
    front: Front
    real_rows: AnalogRows | None
    """For the `ad` network: the rows that `exact` correlates with."""


class Software:
    """`fixed` or `exact`. Queries are rows of features."""

    def __init__(self, program: Program, is_exact: bool, state: bool) -> None:
        self._is_exact, self._state = is_exact, state
        self.load(program)

    def load(self, program: Program) -> None:
        self._program = program
        self.shelf = Shelf.of(program.memory)

    def recall(self, features: Floats) -> Recall:
        memory, (_, front, real_rows) = self.shelf.memory, self._program
        if self._is_exact and real_rows:
            return exact.recall_analog(memory, real_rows.correlations(features))
        queries = front.encode(features)
        if self._is_exact:
            return self.shelf.numbered(exact.recall(memory, queries.astype(bool, copy=False)))
        return self.shelf.numbered(_network(memory).run(queries, self._state))

    def store(self, features: Floats, label: int) -> int:
        self.shelf, row = self.shelf.store(self._program.front.encode(features[None])[0], label)
        return row

    def retire(self, row: int) -> None:
        self.shelf = self.shelf.retire(row)

    def read_back(self) -> Shelf:
        return self.shelf

    def close(self) -> None:
        pass


class Hardware:
    """`rtl` or `board`: the same calls, on a core."""

    def __init__(self, program: Program, connect: Callable[..., Client], grows: bool) -> None:
        """If it `grows`, a model that the core cannot hold gets a new core."""
        self._connect, self._grows = connect, grows
        self.core = connect(program.memory, front=program.front)

    @property
    def shelf(self) -> Shelf:
        return self.core.feed.shelf

    def load(self, program: Program) -> None:
        if self._grows and not self.core.geometry.holds(program.memory):
            smaller, self.core = self.core, self._connect(program.memory, front=program.front)
            smaller.close()
        else:
            self.core.load(program.memory, program.front)

    def recall(self, features: Floats) -> Recall:
        return self.core.recall(self._quantise(features))

    def store(self, features: Floats, label: int) -> int:
        return self.core.store(self._quantise(features[None])[0], label)

    def retire(self, row: int) -> None:
        self.core.retire(row)

    def read_back(self) -> Shelf:
        shelf = self.shelf
        return Shelf(
            Memory(*self.core.fetch(shelf.places), shelf.memory.settings, shelf.memory.gi), shelf.places
        )

    def close(self) -> None:
        self.core.close()

    def _quantise(self, features: Floats) -> Queries:
        assert self.core.feed.front
        return self.core.feed.front.sampler.quantise(features)


def open_backend(program: Program, name: str, port: str | None, state: bool) -> Software | Hardware:
    """`state` asks for each final state, which takes time."""
    if name not in BACKENDS:
        raise InputError(f"backend must be one of {', '.join(BACKENDS)}, not {name!r}")
    if port and name != "board":
        raise InputError(f"a port goes with the board backend, not with {name}")
    if name == "rtl":
        from rcaam.sim.rtl import RtlCore

        return Hardware(program, partial(RtlCore, state=state), grows=True)
    if name == "board":
        from rcaam.boards.driver import Board

        return Hardware(program, partial(Board, port=port, state=state), grows=False)
    return Software(program, name == "exact", state)
