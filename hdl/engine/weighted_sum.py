"""The weighted sum of the rows, and its sign."""

from functools import reduce
from operator import or_

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from rcaam.hdl.layouts import Ending, Layouts
from rcaam.hdl.parts.ram import BlockRam
from rcaam.hdl.parts.registers import build, delay, local_copy, register

_SHARE = 30
"""Accumulators that one copy of the weight drives."""


def at_most_one(bits: Value) -> Value:
    return ~Cat(bits[k] & bits[:k].any() for k in range(len(bits))).any()


class WeightedSum(wiring.Component):
    """Adds one row a clock into an accumulator for each bit, and takes one more clock for the signs.

    An accumulator adds a weight only where the row's bit is set, so it is a bare carry chain with a clock
    enable. If it ends as A and all the weights add up to T, the bipolar sum is 2A - T. The last clock adds
    floor((-T - 1) / 2), and the old state's bit as a carry when T is even: the result is not negative just
    when the sum is positive, or is zero and the bit was set. That clock also clears the accumulators.
    """

    state_delay = BlockRam.delay
    """Clocks from `finish` until `state` is read."""
    delay = state_delay + 1
    """Clocks from `finish` to `signs`."""

    def __init__(self, layouts: Layouts) -> None:
        self.layouts = layouts
        bits = layouts.geometry.bits
        super().__init__(
            {
                "w_enable": In(1),  # write a row
                "w_group": In(layouts.group),  # in this group
                "w_lane": In(layouts.lane),  # and lane
                "w_entry": In(layouts.entry),  # the row
                "fetch": In(1),  # read that row instead, while there is nothing to add
                "fetched": Out(layouts.entry),  # it, four clocks later
                "terms": In(stream.Signature(layouts.terms)),  # from the worklist
                "finish": Out(layouts.finish),  # a sum is done
                "state": In(bits),  # the old state, which breaks ties
                "signs": Out(bits),  # the new state
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        layouts = self.layouts
        g = layouts.geometry
        m.submodules.rows = rows = BlockRam(layouts.entry if g.learning else g.bits, g.groups << layouts.lane)
        picked, weight, ends = self._pick(m)
        place = Cat(self.w_lane, self.w_group)
        m.d.comb += [
            rows.w_enable.eq(self.w_enable),
            rows.w_address.eq(place),
            rows.w_data.eq(self.w_entry),
            rows.r_address.eq(delay(m, Mux(self.fetch, place, picked), name="address")),
        ]
        row = rows.r_data.as_value()
        if g.learning:
            m.d.comb += self.fetched.eq(delay(m, row, name="read_back"))

        term = delay(m, weight)
        clear = Signal(init=1)
        total = register(signed(layouts.sum + 1))
        m.d.sync += [
            clear.eq(ends),
            total.eq(Mux(clear, 0, total + term)),
        ]
        addend = Signal.like(total)  # its lowest bit lets the carry in
        m.d.comb += addend.eq(Mux(clear, ~total, term << 1))

        below = []
        for start in range(0, g.bits, _SHARE):
            local_addend = local_copy(m, addend, f"addend{start}")
            local_clear = local_copy(m, clear, f"clear{start}")
            for bit in range(start, min(start + _SHARE, g.bits)):
                accumulator = register(layouts.sum, f"sum{bit}")
                added = (Cat(self.state[bit], accumulator) + local_addend.as_unsigned())[1:-1]
                with m.If(local_clear):
                    m.d.sync += accumulator.eq(0)
                with m.Elif(row[bit]):
                    m.d.sync += accumulator.eq(added)
                below.append(added[-1])
        m.d.comb += self.signs.eq(~delay(m, Cat(below), name="below"))
        return m

    def _pick(self, m: Module) -> tuple[Value, Value, Value]:
        """Take the head of the list apart: a clock for each of its rows, then one for its ending.

        Gives the row's address, and a clock later its weight and whether it was the ending.
        """
        layouts, terms = self.layouts, self.terms.payload
        wanted = Cat(terms.lanes, terms.ending != Ending.NONE)
        taken = Signal.like(wanted)
        left = wanted & ~taken
        chosen = Cat(self.terms.valid & left[k] & ~left[:k].any() for k in range(len(left)))
        # `ready` enables the whole head of the list, so it is only a choice between two registers.
        started = Signal()
        nearly_done = delay(m, at_most_one(left & ~chosen))
        last = Mux(started, nearly_done, terms.single)
        m.d.comb += self.terms.ready.eq(last)
        m.d.sync += [taken.eq(Mux(last, 0, taken | chosen)), started.eq(self.terms.valid & ~last)]

        lanes = range(layouts.geometry.lanes)
        lane = reduce(or_, (Mux(chosen[k], Const(k, layouts.lane), 0) for k in lanes))[: layouts.lane]
        weight = reduce(or_, (Mux(chosen[k], terms.weights[k], 0) for k in lanes))
        valid = chosen[-1] & (terms.ending != Ending.DISCARD)
        finish = build(m, layouts.finish, valid=valid, slot=terms.slot, ending=terms.ending)
        m.d.comb += self.finish.eq(delay(m, finish, name="finishing"))
        picked = Signal(layouts.linear)  # reset, so that no stray weight follows the clearing
        m.d.sync += picked.eq(weight)
        return Cat(lane, terms.group), picked, delay(m, chosen[-1], name="ends")
