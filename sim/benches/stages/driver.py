"""Drives one of `design.front_units` under cocotb."""

from typing import Self, cast

from cocotb.handle import HierarchyObject, LogicArrayObject, LogicObject
from cocotb.triggers import ClockCycles, RisingEdge

from rcaam.golden.encoders.sections import Sections
from rcaam.hdl.layouts import SECTION
from rcaam.sim.benches.ports import generator, power_up

_INPUTS = (
    "stages__load stages__open stages__hold stages__queries__valid stages__queries__payload "
    "stages__coded__ready detector__load detector__last_sample detector__samples__valid "
    "detector__samples__payload detector__windows__ready detector__result detector__events__ready"
)
_SETTLING_CLOCKS = 12


class Unit:
    """Its ports as plain integers, by path: `unit["queries__valid"]`. That is quick enough for each clock."""

    def __init__(self, dut: HierarchyObject, name: str) -> None:
        self.dut, self.name, self.rng, self.clock = dut, name, generator(), cast(LogicObject, dut.clk)
        self.edge = RisingEdge(self.clock)
        self._handles: dict[str, LogicArrayObject] = {}

    async def start(self) -> Self:
        for port in _INPUTS.split():
            self._handle(port).value = 0
        await power_up(self.dut)
        return self

    def _handle(self, path: str) -> LogicArrayObject:
        if path not in self._handles:
            self._handles[path] = cast(LogicArrayObject, self.dut[path])
        return self._handles[path]

    def __getitem__(self, port: str) -> int:
        return int(self._handle(f"{self.name}__{port}").value)

    def __setitem__(self, port: str, value: int) -> None:
        self._handle(f"{self.name}__{port}").value = int(value)

    async def wait(self, clocks: int) -> None:
        await ClockCycles(self.clock, clocks)

    async def reset(self) -> None:
        """As a flush does, for one clock."""
        self._handle("rst").value = 1
        await self.edge
        self._handle("rst").value = 0

    async def load(self, sections: Sections) -> None:
        """A word a clock, with a clock for each section's own header."""
        clocks = [{"start": 1}]
        for kind, words in sections.items():
            clocks += [{}, *({"strobe": 1, "kind": int(kind), "word": word} for word in words.tolist())]
        for fields in [*clocks, {}]:
            self["load"] = sum(value << SECTION[name].offset for name, value in fields.items())
            await self.edge
        await self.wait(_SETTLING_CLOCKS)
