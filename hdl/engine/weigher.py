"""From costs to small linear weights, and whether one row outweighs all the others."""

from functools import reduce
from operator import or_

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import data, wiring
from amaranth.lib.data import ArrayLayout, StructLayout
from amaranth.lib.wiring import In, Out

from rcaam.golden.recall.arithmetic import HARDWARE
from rcaam.hdl.engine.accumulators import Accumulators, is_zero
from rcaam.hdl.layouts import Ending, Layouts
from rcaam.hdl.parts.queue import Queue
from rcaam.hdl.parts.registers import build, delay, lookup, register

# Clocks after a group's weights are `scanned`, at which each step's result is ready.
_JOINED = 2
_WEIGHED = _JOINED + 2
_HALVED = _WEIGHED + 1
_TOTALLED = _HALVED + 1


class Weigher(wiring.Component):
    """Reads a pass's weights back, a group a clock, and scales them so that the heaviest is 255.

    Groups with no weight left are not passed on. The last group always is, with the verdict as its ending.
    """

    lead = 3
    """`start` comes no more than this many clocks before the same pass's `standing`."""
    delay = Accumulators.scan_delay + _TOTALLED
    """Clocks from a group's scan to its `terms`."""
    in_flight = delay + 1
    """Groups that may still come out once `room` has fallen."""

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        super().__init__(
            {
                "settings": In(layouts.settings),  # of the model
                "start": In(layouts.event),  # a pass's weights are ready
                "standing": In(layouts.standing),  # the judge's findings on it
                "scan_slot": Out(layouts.slot),  # read this slot's weights
                "scan_group": Out(layouts.group),  # of this group
                "scanned": In(ArrayLayout(layouts.weight, layouts.geometry.lanes)),  # those weights
                "room": In(1),  # the worklist has room for all that is in flight
                "push": Out(1),  # `terms` is valid
                "terms": Out(layouts.terms),  # for the worklist
                "needed": Out(1),  # no verdict can now discard this pass's terms
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        layouts, settings = self.layouts, self.settings
        scan = self._scan(m)
        asking = delay(m, scan, Accumulators.scan_delay - 1)
        write = (self.standing.valid, self.standing.slot, self.standing)
        standing = lookup(m, "standings", layouts.geometry.slots, write=write, read=asking.slot)
        weightless = delay(m, is_zero(standing.best))
        joins, magnitudes = zip(
            *(self._magnitude(m, w.cost, standing.best, weightless) for w in self.scanned), strict=True
        )

        # One row dominates when all the magnitudes together are less than twice its own. The total
        # starts from the value that makes that limit a carry.
        halves = [delay(m, sum(magnitudes[k::2], Const(0)), name="half") for k in range(2)]
        summing = delay(m, asking, 1 + _HALVED)
        width = HARDWARE.weight_bits + 1
        total = register(range(2**width + len(magnitudes) * HARDWARE.top_weight))
        crowded = register()
        carried = total[width:].any()
        crowding = (crowded | carried) & ~summing.opens
        with m.If(summing.valid):
            start = Mux(summing.opens, 2**width - 2 * HARDWARE.top_weight, total[:width])
            m.d.sync += [total.eq(start + halves[0] + halves[1]), crowded.eq(crowding)]
        tag = delay(m, summing)
        leading = delay(m, delay(m, standing.may_exit, name="leads") & ~weightless, _HALVED - 1)
        may_exit = delay(m, leading)
        may_end = delay(m, standing.may_end, _TOTALLED)
        # The verdict steers the worklist's write, so all of it but the last carry is ready a clock before.
        dominated = delay(m, summing.closes & leading & ~crowding, name="unbeaten") & ~carried

        # Even a pass whose weights are all zero adds a row. Two sums then never end in neighbouring clocks,
        # which the states could not take.
        forced = settings.no_savings.replicate(len(joins)) | delay(m, weightless, name="empty")
        lanes = delay(m, Cat(joins) | forced, _HALVED - _JOINED)
        m.d.sync += self.push.eq(summing.valid & (lanes.any() | summing.closes))
        m.d.comb += [
            self.needed.eq(crowded | ~may_exit & tag.valid),
            self.terms.lanes.eq(delay(m, lanes, name="lanes_out")),
            self.terms.slot.eq(tag.slot),
            self.terms.group.eq(tag.group),
        ]
        for lane, (scanned, magnitude) in enumerate(zip(self.scanned, magnitudes, strict=True)):
            weight = register(layouts.linear, f"weight{lane}")
            negative = delay(m, scanned.negative, _WEIGHED, name="negative")
            m.d.sync += weight.eq(Mux(negative, -magnitude, magnitude))
            m.d.comb += self.terms.weights[lane].eq(delay(m, weight, _TOTALLED - _HALVED, name="weighed"))
        with m.If(dominated):
            m.d.comb += self.terms.ending.eq(Mux(settings.state, Ending.RETIRE, Ending.DISCARD))
        with m.Elif(tag.closes):
            m.d.comb += self.terms.ending.eq(Mux(may_end, Ending.REVIEW, Ending.CONTINUE))
        return m

    def _scan(self, m: Module) -> data.View:
        layouts = self.layouts
        m.submodules.queue = queue = Queue(layouts.slot, layouts.geometry.slots)
        m.d.comb += [queue.i.valid.eq(self.start.valid), queue.i.payload.eq(self.start.slot)]
        left = Signal(signed(layouts.group + 1), init=-1)  # negative on a pass's last group
        groups_left = delay(m, self.settings.last_group - 1)
        valid = Signal()
        opens = register()
        slot = register(layouts.slot)
        group = register(layouts.group)
        m.d.sync += [valid.eq(self.room & (~left[-1] | queue.o.valid)), opens.eq(left[-1])]
        with m.If(self.room & ~left[-1]):
            m.d.sync += [left.eq(left - 1), group.eq(group + 1)]
        with m.Elif(self.room & queue.o.valid):
            m.d.comb += queue.o.ready.eq(1)
            m.d.sync += [left.eq(groups_left), group.eq(0), slot.eq(queue.o.payload)]
        m.d.comb += [self.scan_slot.eq(slot), self.scan_group.eq(group)]
        layout = StructLayout(
            {"valid": 1, "slot": layouts.slot, "group": layouts.group, "opens": 1, "closes": 1}
        )
        return build(m, layout, "scan", valid=valid, slot=slot, group=group, opens=opens, closes=left[-1])

    def _magnitude(self, m: Module, cost: Value, best: Value, weightless: Value) -> tuple[Value, Value]:
        """Whether a row joins the sum, `_JOINED` clocks later, and its magnitude, `_WEIGHED` later."""
        point, span = HARDWARE.fraction_bits, len(self.settings.reach)
        behind = register(len(cost))
        m.d.sync += behind.eq(cost - best)
        joins = delay(m, ~weightless & (behind[span:] == 0) & (behind[:span] < self.settings.reach))
        # A table of all the fractions is too deep for one clock, so each of its quarters is looked up first.
        quarters = register(ArrayLayout(HARDWARE.weight_bits + 1, 4), "mantissas")
        for quarter, table in zip(quarters, np.split(HARDWARE.mantissas, 4), strict=True):
            for bit in range(len(quarter)):
                column = sum((int(value) >> bit & 1) << k for k, value in enumerate(table))
                m.d.sync += quarter[bit].eq(Const(column, len(table)).bit_select(behind[: point - 2], 1))
        which = delay(m, behind[point - 2 : point])
        # The shift is spread over two clocks too: by one octave, and then by pairs.
        octaves = delay(m, behind[point:span])
        shifted = delay(m, quarters[which] >> octaves[0])
        pairs = range(-(-len(shifted) // 2))
        chosen = delay(m, Cat(joins & (octaves[1:] == k) for k in pairs))
        doubled = reduce(or_, (Mux(chosen[k], shifted[2 * k :], 0) for k in pairs))
        magnitude = register(HARDWARE.weight_bits)
        m.d.sync += magnitude.eq(doubled + 1 >> 1)
        return joins, magnitude
