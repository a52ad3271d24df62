"""What follows the first matrix: the bias and the shift, and for `ad` the score."""

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.data import View
from amaranth.lib.wiring import In, Out

from rcaam.golden.layout.geometry import index_bits
from rcaam.golden.recall.arithmetic import ANALOG_SCORES, GAP_BITS, SCORE_MANTISSA_BITS
from rcaam.hdl.encoder.arithmetic import MULTIPLY_DELAY, multiply
from rcaam.hdl.encoder.layouts import IN_FLIGHT, OPERAND, STEP, element
from rcaam.hdl.encoder.tables import TABLE
from rcaam.hdl.parts.ram import BlockRam
from rcaam.hdl.parts.registers import build, delay, lookup, register

_FINE_SHIFT_BITS = 3


class Scaler(wiring.Component):
    """A table of biases or thresholds, each times the level of the query in turn."""

    delay = BlockRam.delay + MULTIPLY_DELAY
    """Clocks from a step to its product."""

    def __init__(self, entries: int, level_bits: int) -> None:
        self.entries = entries
        super().__init__(
            {
                "load": In(TABLE),  # the entries
                "levels": In(element(level_bits)),  # each query's, before its first step
                "steps": In(STEP),  # each asks for the next entry, and the last moves on to the next query
                "products": Out(element(signed(OPERAND.width + level_bits))),  # an entry times the level
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        load, levels, steps = self.load, self.levels, self.steps
        m.submodules.entries = entries = BlockRam(OPERAND, self.entries)
        loaded, entry = register(range(self.entries)), Signal(range(self.entries))
        m.d.sync += loaded.eq(Mux(load.restart, 0, loaded + load.strobe))
        m.d.comb += [
            entries.w_enable.eq(load.strobe),
            entries.w_address.eq(loaded),
            entries.w_data.eq(load.word),
            entries.r_address.eq(entry),
        ]
        queued, oldest = Signal(range(IN_FLIGHT)), Signal(range(IN_FLIGHT))
        m.d.sync += queued.eq(queued + levels.valid)
        with m.If(steps.valid):
            m.d.sync += [entry.eq(Mux(steps.last, 0, entry + 1)), oldest.eq(oldest + steps.last)]
        level = lookup(m, "levels", IN_FLIGHT, write=(levels.valid, queued, levels.value), read=oldest)
        product = multiply(m, entries.r_data[0], delay(m, level, BlockRam.delay - 1, name="level"))
        m.d.comb += self.products.eq(Cat(delay(m, steps, self.delay, name="due"), product))
        return m


def middle_values(m: Module, sums: View, offsets: View, shift: Value) -> View:
    """`(sum - offset) >> shift`, where the offsets are what a Scaler makes with the sums as its steps."""
    aligned = delay(m, sums, Scaler.delay)
    difference = delay(m, aligned.value - offsets.value)
    coarse = delay(m, difference >> Cat(Const(0, _FINE_SHIFT_BITS), shift[_FINE_SHIFT_BITS:]))
    step = delay(m, aligned, 2)
    middle = build(
        m, element(OPERAND), valid=step.valid, last=step.last, value=coarse >> shift[:_FINE_SHIFT_BITS]
    )
    return delay(m, middle, name="middles")


def scores(m: Module, gaps: View) -> View:
    """Each gap, clipped, as the floating-point number that `score_gaps` defines."""
    wide, gap, score = gaps.value, register(GAP_BITS + 1), register(index_bits(ANALOG_SCORES))
    m.d.sync += gap.eq(Mux(wide[-1], 0, Mux(wide[len(gap) :].any(), -1, wide)))
    m.d.sync += score.eq(gap)
    for dropped in range(1, len(gap) - SCORE_MANTISSA_BITS):
        with m.If(gap[SCORE_MANTISSA_BITS + dropped]):
            m.d.sync += score.eq(Cat(gap[dropped:][:SCORE_MANTISSA_BITS], Const(dropped + 1)))
    step = delay(m, gaps, 2)
    return build(m, element(len(score)), "scores", valid=step.valid, last=step.last, value=score)
