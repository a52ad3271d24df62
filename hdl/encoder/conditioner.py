"""Makes a query's mean and gain irrelevant: `Sampler.condition`, and for `ad` the scaling to unit length."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.data import View
from amaranth.lib.wiring import In, Out

from rcaam.golden.encoders.correlator import GAIN_SHIFT, RECIPROCAL_BITS
from rcaam.golden.encoders.sampler import LEVEL_BITS
from rcaam.golden.encoders.sections import Mode
from rcaam.hdl.encoder.arithmetic import MULTIPLY_DELAY, Divider, SquareRoot, multiply
from rcaam.hdl.encoder.buffers import burst, ring
from rcaam.hdl.encoder.framing import pair_of
from rcaam.hdl.encoder.layouts import MODEL, SAMPLE, STEP, VALUE, Sizes, element, pair
from rcaam.hdl.parts.ram import BlockRam
from rcaam.hdl.parts.registers import build, delay, register

_REPLAY_DELAY = 1 + BlockRam.delay


class Conditioner(wiring.Component):
    """Keeps a vector while it finds the mean, and again while it finds the level, then sends it on.

    Each of those steps starts a fixed time after the vector's last pair, and works on the next vector while
    this one leaves. So vectors may follow each other with no gap, if their ends are `period` clocks apart.
    """

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self.mean = Divider(SAMPLE.width, sizes.sample_bits + 1)
        self.root = SquareRoot(sizes.level_bits)
        self.reciprocal = Divider(RECIPROCAL_BITS, sizes.level_bits)
        self.level_lead = self.reciprocal.delay + _REPLAY_DELAY + MULTIPLY_DELAY
        """Clocks from a vector's level to its first pair."""
        self.period = self.level_lead
        super().__init__(
            {
                "model": In(MODEL),  # the encoder's settings
                "samples": In(pair(SAMPLE)),  # each query's vector
                "values": Out(pair(VALUE)),  # less the mean, and for `ad` at unit length
                "levels": Out(element(sizes.level_bits)),  # one for each vector
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.mean, m.submodules.root, m.submodules.reciprocal = self.mean, self.root, self.reciprocal
        values = self._centre(m)
        self._measure(m, values)
        m.d.comb += self.values.eq(self._scale(m, values))
        return m

    def _centre(self, m: Module) -> View:
        samples, mean, model = self.samples, self.mean, self.model
        count = delay(m, model.last_sample[: self.sizes.sample_bits] + 1)
        # With half of full scale added to each sample the sum is never negative, so the division is unsigned.
        lift = delay(m, (count << SAMPLE.width - 1) + (count >> 1))
        both = delay(m, samples.value[0] + samples.value[1])
        total, summed = _accumulate(m, delay(m, samples, name="added"), both, lift, len(mean.dividend))
        m.d.comb += [mean.start.eq(summed), mean.dividend.eq(total), mean.divisor.eq(count)]

        found = Cat(mean.quotient[:-1], ~mean.quotient[-1]).as_signed()
        again, offset = self._replay(m, "samples", samples, mean.done, found)
        chosen = View(pair(SAMPLE), Mux(model.centre, again, samples))
        offset = Mux(model.centre, offset, 0)
        return pair_of(m, chosen, [value - offset for value in chosen.value], ~model.last_sample[0])

    def _measure(self, m: Module, values: View) -> None:
        root, reciprocal, levels = self.root, self.reciprocal, self.levels
        factors = [delay(m, value, name="factor") for value in values.value]
        first, second = (delay(m, factor * factor, name="square").as_unsigned() for factor in factors)
        both = delay(m, first + second)
        energy, summed = _accumulate(m, delay(m, values, 3, name="squared"), both, 0, self.sizes.energy_bits)
        m.d.sync += levels.valid.eq(root.done)
        with m.If(root.done):
            m.d.sync += levels.value.eq(Mux(self.model.measure, root.root, 2**LEVEL_BITS))
        m.d.comb += [
            root.start.eq(summed),
            root.square.eq(energy),
            reciprocal.start.eq(root.done),
            reciprocal.dividend.eq(2**RECIPROCAL_BITS - 1),
            reciprocal.divisor.eq(levels.value),
        ]

    def _scale(self, m: Module, values: View) -> View:
        scoring = delay(m, self.model.mode == Mode.SCORES)
        found = Mux(scoring, self.reciprocal.quotient, 2**GAIN_SHIFT)
        again, gain = self._replay(m, "values", values, self.reciprocal.done, found)
        halves = [multiply(m, value, gain)[GAIN_SHIFT - 1 :] for value in again.value]
        rounded = [(half + 1 >> 1)[: VALUE.width].as_signed() for half in halves]
        return pair_of(m, delay(m, again, MULTIPLY_DELAY, name="scaled"), rounded, 0)

    def _replay(self, m: Module, name: str, vectors: View, start: Value, found: Value) -> tuple[View, Value]:
        """The oldest vector again, from `start`, and beside it what was `found` about it."""
        running, ending = burst(m, start, self.model.last_sample[1 : self.sizes.sample_bits], f"{name}_leave")
        leaving, held = Signal(range(self.sizes.room)), register(found.shape(), f"{name}_found")
        m.d.sync += leaving.eq(leaving + running)
        with m.If(delay(m, start, _REPLAY_DELAY - 1, reset=True, name="due")):
            m.d.sync += held.eq(found)
        step = delay(m, build(m, STEP, "read", valid=running, last=ending), BlockRam.delay)
        value = ring(m, f"kept_{name}", vectors, self.sizes.room, leaving)
        return build(m, vectors.shape(), "again", valid=step.valid, last=step.last, value=value), held


def _accumulate(m: Module, step: View, term: Value, first: Value | int, width: int) -> tuple[Value, Value]:
    """`first` plus a vector's terms, and a pulse in the one clock in which that sum is whole."""
    total, opens = register(width), Signal(init=1)
    with m.If(step.valid):
        m.d.sync += [total.eq(Mux(opens, first, total) + term), opens.eq(step.last)]
    return total, delay(m, step.valid & step.last, reset=True, name="summed")
