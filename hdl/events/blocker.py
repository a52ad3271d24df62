"""`golden.events.DcBlocker`, at a sample a clock."""

from functools import reduce
from operator import or_

from amaranth import Cat, Const, Module, Mux, Signal, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rcaam.golden.events import DC_FRACTION_BITS
from rcaam.hdl.encoder.layouts import SAMPLE, VALUE, element
from rcaam.hdl.parts.registers import delay, register


class DcBlocker(wiring.Component):
    """The level starts at the first sample. Here that sample is taken from all, and the level starts at 0."""

    delay = 3

    def __init__(self) -> None:
        super().__init__(
            {
                "shift": In(range(DC_FRACTION_BITS + 1)),  # 0 lets the samples through as they are
                "samples": In(element(SAMPLE)),  # as they come
                "values": Out(element(SAMPLE)),  # less the level, `delay` clocks later
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        samples, first, started = self.samples, Signal(SAMPLE), Signal()
        chosen = delay(m, (1 << self.shift)[: DC_FRACTION_BITS + 1])
        anchors = samples.valid & ~started & ~chosen[0]
        with m.If(anchors):
            m.d.sync += [first.eq(samples.value), started.eq(1)]
        moved = delay(m, Mux(anchors, 0, samples.value - first))

        # The level has `shift` fraction bits. Its loop must close in one clock, so the shifter is one-hot and
        # works beside the first addition. The added bit keeps synthesis from merging the two additions.
        level = Signal(signed(VALUE.width + DC_FRACTION_BITS))
        shifts = range(1, len(chosen))
        whole = reduce(or_, (level[k:][: VALUE.width] & chosen[k].replicate(VALUE.width) for k in shifts))
        raised = (Cat(Const(0), level).as_signed() + (moved << 1))[1:]
        with m.If(delay(m, samples.valid, reset=True, name="moving")):
            m.d.sync += level.eq(raised - whole.as_signed())

        out, clipped = delay(m, moved - whole.as_signed()), register(SAMPLE)
        top = out[SAMPLE.width - 1 :]
        rail = Cat((~out[-1]).replicate(SAMPLE.width - 1), out[-1])
        m.d.sync += clipped.eq(Mux(top.all() | ~top.any(), out, rail))
        m.d.comb += [
            self.values.valid.eq(delay(m, samples.valid, self.delay, reset=True, name="blocked")),
            self.values.value.eq(clipped),
        ]
        return m
