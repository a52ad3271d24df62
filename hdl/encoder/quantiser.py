"""The dissertation's level codes, `gray7` and `johnson5`."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.data import View
from amaranth.lib.wiring import In, Out

from rcaam.golden.encoders.sampler import LEVEL_BITS
from rcaam.golden.encoders.sections import CODE_BITS, STEPS
from rcaam.hdl.encoder.buffers import burst
from rcaam.hdl.encoder.finishing import Scaler
from rcaam.hdl.encoder.framing import FIELD_BITS
from rcaam.hdl.encoder.layouts import MODEL, OPERAND, STEP, VALUE, element, pair
from rcaam.hdl.parts.registers import delay, register


class Quantiser(wiring.Component):
    """A pair of values a clock in, and their codes out, regrouped into fields.

    An *edge* is a threshold times the level. A Scaler makes the next vector's edges while this one passes.
    """

    lead = STEPS + Scaler.delay + 1
    """The least clocks from `start` to the vector's first pair."""

    def __init__(self, level_bits: int) -> None:
        super().__init__(
            {
                "model": In(MODEL),  # the encoder's settings
                "start": In(1),  # the Scaler is being given a vector's level
                "steps": Out(STEP),  # to the Scaler
                "products": In(element(signed(OPERAND.width + level_bits))),  # from it
                "values": In(pair(VALUE)),  # from the conditioner
                "fields": Out(element(FIELD_BITS)),  # their codes
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        values, edge = self.values, self.products.value[LEVEL_BITS:].as_signed()
        m.d.comb += self.steps.eq(Cat(burst(m, self.start, STEPS - 2, "asking")))
        coming, edges = (
            [register(edge.shape(), name) for _ in range(STEPS - 1)] for name in ("coming", "edge")
        )
        with m.If(self.products.valid):
            m.d.sync += Cat(coming).eq(Cat(*coming[1:], edge))
        between = Signal(init=1)
        with m.If(values.valid):
            m.d.sync += between.eq(values.last)
        with m.If(Mux(values.valid, values.last, between)):
            m.d.sync += Cat(edges).eq(Cat(coming))

        codes = []
        for value in values.value:
            exceeded = [delay(m, value > edge, name="exceeded") for edge in edges]
            step = delay(m, sum(exceeded[1:], exceeded[0])[: STEPS.bit_length()])
            codes.append(delay(m, self.model.code.word_select(step, CODE_BITS), name="code"))
        self._regroup(m, delay(m, values, 3, name="coded"), Cat(codes))
        return m

    def _regroup(self, m: Module, step: View, codes: Value) -> None:
        """A vector's last codes may spill into one more field, which leaves in the clock after."""
        fields, held, count = self.fields, Signal(FIELD_BITS), Signal(range(FIELD_BITS))
        joined = held | codes << count
        total = count + Mux(step.last & ~self.model.last_sample[0], CODE_BITS, len(codes))
        full, spills = total >= FIELD_BITS, total > FIELD_BITS
        spilt = delay(m, step.valid & step.last & spills, reset=True)
        tail = delay(m, joined[FIELD_BITS:][: len(codes)])
        m.d.sync += [
            fields.valid.eq(spilt | step.valid & (full | step.last)),
            fields.last.eq(spilt | step.last & ~spills),
            fields.value.eq(Mux(spilt, tail, joined)),
        ]
        with m.If(step.valid & step.last):
            m.d.sync += [held.eq(0), count.eq(0)]
        with m.Elif(step.valid):
            m.d.sync += [held.eq(Mux(full, joined[FIELD_BITS:], joined)), count.eq(total)]
