"""XNOR-popcount correlation of one state with several stored rows a clock."""

from amaranth import Cat, Module
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import In, Out

from rcaam.hdl.layouts import Layouts
from rcaam.hdl.parts.popcount import Popcount
from rcaam.hdl.parts.registers import delay


class XnorCorrelator(wiring.Component):
    """Gives the Hamming distance d of each row in a group; the correlation is N - 2d.

    Counting differences, not matches, lets a narrower model leave its spare bits at zero.
    About 2.7 LUT4 for each bit of each lane.
    """

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        g = layouts.geometry
        self.counters = [Popcount(g.bits) for _ in range(g.lanes)]
        self.delay = self.counters[0].delay
        """Clocks from `rows` and `state` to `distances` and `labels`."""
        super().__init__(
            {
                "rows": In(ArrayLayout(layouts.entry, g.lanes)),  # a group
                "state": In(g.bits),  # what to correlate it with
                "distances": Out(ArrayLayout(layouts.distance, g.lanes)),  # of each lane's row from the state
                "labels": Out(ArrayLayout(layouts.label, g.lanes)),  # of those rows
                "backgrounds": Out(g.lanes),  # with `labels`: the lanes whose rows have none
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        for lane, (row, counter) in enumerate(zip(self.rows, self.counters, strict=True)):
            m.submodules[f"popcount{lane}"] = counter
            m.d.comb += [
                counter.bits.eq(row.bits ^ self.state),
                self.distances[lane].eq(counter.count),
                self.labels[lane].eq(delay(m, row.label, self.delay, name=f"label{lane}")),
            ]
        backgrounds = Cat(row.background for row in self.rows)
        m.d.comb += self.backgrounds.eq(delay(m, backgrounds, self.delay, name="background"))
        return m
