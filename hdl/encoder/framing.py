"""From beats to pairs of samples, from single values to pairs, and from bits and scores to beats."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.data import ArrayLayout, View
from amaranth.lib.wiring import In, Out

from rcaam.golden.layout.geometry import BEAT_BITS, SCORES_A_BEAT
from rcaam.hdl.encoder.buffers import countdown
from rcaam.hdl.encoder.layouts import MODEL, SAMPLE, Sizes, element, pair
from rcaam.hdl.layouts import BEAT
from rcaam.hdl.parts.registers import build, delay, register

FIELD_BITS = BEAT_BITS // SCORES_A_BEAT
"""A *field* is a score, or this many bits of a code."""


def pair_of(m: Module, step: View, values: Sequence[Value], odd: Value) -> View:
    """Two values as a pair, a clock later. If the vector's length is `odd`, its very last becomes zero."""
    first, second = values
    both = Cat(first, Mux(step.last & odd, 0, second)[: len(first)])
    return delay(m, build(m, pair(first.shape()), "paired", valid=step.valid, last=step.last, value=both))


def pair_up(m: Module, singles: View) -> View:
    """A vector of single values as one of pairs."""
    second, earlier = Signal(), register(singles.value.shape())
    with m.If(singles.valid):
        m.d.sync += [second.eq(~second & ~singles.last), earlier.eq(singles.value)]
    whole = Signal.like(singles)
    m.d.comb += [whole.eq(singles), whole.valid.eq(singles.valid & (second | singles.last))]
    return pair_of(m, whole, (Mux(second, earlier, singles.value), singles.value), ~second)


class Unpacker(wiring.Component):
    """Takes a beat every other clock, and gives each packet as exactly one vector.

    A short packet is filled out and a long one loses beats, so that its flagged result keeps its place in
    line. No vector ends before its packet does, or less than `period` clocks after the vector before.
    """

    def __init__(self, sizes: Sizes, period: int) -> None:
        self.sizes, self.period = sizes, period
        super().__init__(
            {
                "model": In(MODEL),  # the encoder's settings
                "allowed": In(1),  # a beat may be taken in the next clock
                "open": In(1),  # and it may be a packet's first
                "inside": In(1),  # a packet has started and has not ended
                "queries": In(stream.Signature(BEAT)),  # packets of samples
                "samples": Out(pair(SAMPLE)),  # the same as vectors
                "malformed": Out(1),  # in the clock after a packet's last beat: its length was wrong
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        queries, last_sample = self.queries, self.model.last_sample[: self.sizes.sample_bits]
        odd, whole_beats, last_beat = ~last_sample[0], last_sample[1], last_sample[2:]
        taken, last = queries.valid & queries.ready, queries.payload.last

        # A step turns one beat into its two pairs.
        count, filling, overrun, stepped = Signal(len(last_beat)), Signal(), Signal(), Signal()
        final = delay(m, count == last_beat)
        step = taken & (last | ~final) | filling & ~stepped
        m.d.sync += [stepped.eq(step), self.malformed.eq(overrun | ~final)]
        with m.If(taken):
            m.d.sync += overrun.eq(final & ~last)
        with m.If(step):
            m.d.sync += [count.eq(Mux(final, 0, count + 1)), filling.eq(~final & (filling | last))]

        spare = delay(m, (self.period - 1) // 2 - last_beat)
        rest = delay(m, Mux(spare[-1], 0, spare << 1)[: self.period.bit_length()])
        rested = countdown(m, step & final, rest, "resting")
        m.d.sync += queries.ready.eq(self.allowed & ~taken & ~filling & (self.inside | self.open & rested))

        halves = View(ArrayLayout(ArrayLayout(SAMPLE, 2), 2), delay(m, queries.payload.data, name="beat"))
        ends, upper = delay(m, final, name="ends"), delay(m, halves[1])
        lower_is_last = ends & ~whole_beats
        half = build(
            m,
            pair(SAMPLE),
            valid=stepped | delay(m, stepped & ~lower_is_last, reset=True, name="upper_due"),
            last=Mux(stepped, lower_is_last, delay(m, ends, name="upper_is_last")),
            value=Mux(stepped, halves[0], upper),
        )
        m.d.comb += self.samples.eq(pair_of(m, half, list(half.value), odd))
        return m


class Packer(wiring.Component):
    """Gathers fields into beats, lowest first, padded with zeros."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(
            {
                "scoring": In(1),  # the fields are scores, of which a beat takes only `lanes`
                "fields": In(element(FIELD_BITS)),  # a query's code or scores
                "beats": Out(stream.Signature(BEAT, always_ready=True)),  # its packet
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        fields, turn = self.fields, Signal(SCORES_A_BEAT, init=1)
        places = [register(FIELD_BITS, f"place{index}") for index in range(SCORES_A_BEAT)]
        full = fields.last | Mux(self.scoring, turn[self.lanes - 1], turn[-1])
        with m.If(fields.valid):
            m.d.sync += turn.eq(Mux(full, 1, turn << 1))
        for place, mine in zip(places, turn, strict=True):
            with m.If(mine | turn[0]):
                m.d.sync += place.eq(Mux(mine, fields.value, 0))
        m.d.sync += self.beats.valid.eq(fields.valid & full)
        m.d.comb += [
            self.beats.payload.data.eq(Cat(places)),
            self.beats.payload.last.eq(delay(m, fields.last, name="closing")),
        ]
        return m
