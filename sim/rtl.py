"""The core's RTL as a backend: Verilated once for each geometry, then called in this process."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rcaam.golden.encoders import Front
from rcaam.golden.errors import InputError
from rcaam.golden.events import Listening
from rcaam.golden.layout import transactions
from rcaam.golden.layout.client import Client
from rcaam.golden.layout.feed import Queries
from rcaam.golden.layout.geometry import PROFILES, Geometry
from rcaam.golden.layout.packets import CoreOptions
from rcaam.golden.layout.timing import Timing, check_results
from rcaam.golden.layout.transactions import SETTLE, Reply, Script
from rcaam.golden.recall import Memory
from rcaam.sim.drivers import steps
from rcaam.sim.drivers.verilator import Player, build_core

_LATENCY_QUERIES = 2000


class RtlCore(Client):
    """A simulated core with a model loaded. Queries are what `Feed` takes.

    With no geometry it is the default profile's, or the analog profile's if the model listens, grown if the
    model needs more.
    """

    def __init__(
        self,
        memory: Memory,
        geometry: Geometry | None = None,
        savings: bool = True,
        state: bool = True,
        front: Front | None = None,
        listening: Listening | None = None,
    ) -> None:
        self.geometry = geometry or PROFILES["analog" if listening else "default"].grown_for(memory)
        self.geometry.check(memory)
        self.options = CoreOptions(state=state, no_savings=not savings, ranking=self.geometry.ranking)
        self._listening = False
        self._player = Player(build_core(self.geometry))
        try:
            self.load(memory, front, listening)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._player.close()

    def run(self, script: Script) -> list[Reply]:
        """This ends any listening."""
        if self._listening:
            self._listening = False
            self._player.run(
                [*transactions.flush(), steps.Wait(2 * SETTLE), *transactions.choose(self.options)]
            )
        return self._player.run(script)

    def listen(self, samples: NDArray[np.int16]) -> list[int]:
        """The `EVENT` words that these next samples complete. Each waits for room, so none overruns."""
        if not self.feed.listening:
            raise InputError("the model was loaded with no way to listen")
        clocks = self.feed.worst_latency
        heard = transactions.status(
            "ready", "idle", "listening", otherwise="the core is deaf", clocks=32 * clocks
        )
        script: list[steps.Step] = (
            [] if self._listening else [*transactions.choose(CoreOptions(listen=True)), heard]
        )
        self._listening = True
        script += [steps.Hear(samples, clocks), steps.Wait(SETTLE), heard, steps.Events()]
        return np.asarray(self._player.run(script)[-1]).tolist()

    def bench(self, queries: Queries) -> Timing:
        """Count clocks at the ports with results of one beat, and check every result against `fixed`."""
        sample = queries[:: -(-len(queries) // _LATENCY_QUERIES)]
        return Timing(self.cycles_per_query(queries), self.cycles_per_query(sample, window=1))

    def cycles_per_query(self, queries: Queries, window: int | None = None) -> float:
        """One of those figures: with at most `window` queries unanswered, or as many as the core takes."""
        options = replace(self.options, state=False, ranking=False)
        ask = self.feed.ask(queries, options)
        self.run(transactions.choose(options))
        start = self._player.clocks
        [results] = self._player.run(
            [
                steps.Traffic(ask.packets, ask.result_beats, ask.clocks, window=window or len(queries)),
                steps.Drain(),
            ]
        )
        clocks = self._player.clocks - start
        self.run(transactions.choose(self.options))
        check_results(self.feed.read(queries, np.asarray(results), options), self.feed.recall(queries))
        return clocks / len(queries)
