"""Checks every weight of every pass inside a `ProbedCore` against the fixed-point model."""

import itertools
from collections import Counter, deque

from amaranth.lib import data

from rcaam.golden.recall import fixed
from rcaam.hdl.layouts import Ending, Layouts, Task
from rcaam.sim.benches.designs import EVENTS, probe_signature
from rcaam.sim.benches.ports import Dut
from rcaam.sim.cases import Case


class WeightWatcher:
    """Call it on every clock. The core must be idle at first."""

    def __init__(self, dut: Dut, layouts: Layouts, case: Case) -> None:
        self.geometry, self.members = layouts.geometry, probe_signature(layouts).members
        self.probes = [
            {name: getattr(dut, f"probes__{engine}__{name}") for name in self.members}
            for engine in range(self.geometry.engines)
        ]
        self.traces = [fixed.trace(case.memory, query) for query in case.queries]
        self.numbers = itertools.count()
        self.admitted: list[deque[int]] = [deque() for _ in self.probes]
        self.occupant: dict[tuple[int, int], int] = {}
        self.swept: Counter[int] = Counter()
        self.weighed: Counter[int] = Counter()

    def __call__(self) -> None:
        for engine, probe in enumerate(self.probes):
            if bits := int(probe["events"].value):
                events = EVENTS.from_bits(bits)
                if events.admit:
                    self.admitted[engine].append(next(self.numbers))
                if events.sweep:
                    self._costs(engine, self._read(engine, "step"), self._read(engine, "updates"))
                if events.push:
                    self._weights(engine, self._read(engine, "terms"))

    def finish(self) -> None:
        """With the savings off, every pass of the model must have been seen."""
        for query, trace in enumerate(self.traces):
            assert self.weighed[query] == len(trace), f"query {query}: {self.weighed[query]} passes were run"

    def _read(self, engine: int, name: str) -> data.Const:
        return self.members[name].shape.from_bits(int(self.probes[engine][name].value))

    def _costs(self, engine: int, step: data.Const, updates: data.Const) -> None:
        if step.opens and step.task == Task.FIRST:
            self.occupant[engine, step.slot] = self.admitted[engine].popleft()
        query = self.occupant[engine, step.slot]
        self.swept[query] += step.opens
        zero = 2**self.geometry.cost_bits - 1
        costs = [min(update.cost, zero) for update in updates]
        self._compare(query, self.swept[query], step.address, "cost", costs, zero)

    def _weights(self, engine: int, terms: data.Const) -> None:
        query = self.occupant[engine, terms.slot]
        self._compare(query, self.swept[query], terms.group, "weights", list(terms.weights), None)
        self.weighed[query] += terms.ending != Ending.NONE

    def _compare(
        self, query: int, count: int, group: int, name: str, found: list[int], cap: int | None
    ) -> None:
        assert count <= len(self.traces[query]), f"query {query}: pass {count} should not have run"
        first = group * self.geometry.lanes
        expected = getattr(self.traces[query][count - 1], name)[first:].clip(max=cap)
        for row, (ours, theirs) in enumerate(zip(found, expected, strict=False), first):
            assert ours == theirs, f"query {query}, pass {count}, row {row}: {name} {ours}, not {theirs}"
