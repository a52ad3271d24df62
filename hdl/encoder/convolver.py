"""`Counts.count`: turns each vector of values into a vector of counts."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.data import View
from amaranth.lib.wiring import In, Out

from rcaam.golden.encoders.sampler import LEVEL_BITS
from rcaam.golden.encoders.sections import FEATURE, MAX_FEATURES
from rcaam.golden.layout.image import WORD_BITS
from rcaam.hdl.encoder.buffers import burst, countdown, ring, waiting
from rcaam.hdl.encoder.counters import WALKED, Counters
from rcaam.hdl.encoder.finishing import Scaler
from rcaam.hdl.encoder.framing import pair_up
from rcaam.hdl.encoder.layouts import MODEL, STEP, VALUE, Sizes, element, pair
from rcaam.hdl.encoder.tables import TABLE, joined
from rcaam.hdl.parts.ram import BlockRam
from rcaam.hdl.parts.registers import build, delay, register

_LIST_DELAY = 1 + BlockRam.delay + 1
"""Clocks from a pass's beginning until its first feature is in a register."""
_OFFER_DELAY = 2
_PLAN_DELAY = _LIST_DELAY + Scaler.delay + _OFFER_DELAY
"""And until that feature is offered to the counters."""
_WALK_DELAY = 2 + BlockRam.delay + 1
"""Clocks from the start of a walk to its first sample."""


class Convolver(wiring.Component):
    """A *pass* counts as many features of one channel and dilation as there are counters.

    It *walks* the channel in steps of the dilation: from sample 0, then from sample 1, and so on, at a sample
    a clock. Meanwhile the next pass's features are read from the list, and the last pass's counts leave.
    """

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self.counters = Counters(sizes)
        super().__init__(
            {
                "model": In(MODEL),  # the encoder's settings
                "load": In(TABLE),  # the features
                "levels": In(element(sizes.level_bits)),  # each vector's, before its values
                "values": In(pair(VALUE)),  # from the conditioner
                "counts": Out(pair(VALUE)),  # shifted left by `count_shift`
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.counters = counters = self.counters
        m.submodules.scaler = scaler = Scaler(MAX_FEATURES, self.sizes.level_bits)
        lanes, last_time = counters.lanes, self.model.last_time[: self.sizes.sample_bits]

        begin, fresh = Signal(), Signal(init=1)  # `fresh`: the next pass is a vector's first
        walk, plan = delay(m, last_time + counters.gap, name="walk"), lanes + _LIST_DELAY + 1
        due = countdown(m, begin, delay(m, Mux(walk > plan, walk, plan), name="period"), "passing")
        m.d.comb += begin.eq(due & (waiting(m, self.values, begin & fresh) | ~fresh))
        step, listed = self._list(m, begin, scaler)
        with m.If(step.valid):
            m.d.sync += fresh.eq(step.last)

        scaled, late = scaler.products, delay(m, listed, Scaler.delay, name="late")
        offered = build(
            m,
            counters.features.shape(),
            valid=scaled.valid,
            last=scaled.last,
            taps=late.taps,
            padded=late.padded,
            offset=-scaled.value[LEVEL_BITS:].as_signed(),
        )
        to_commit = _PLAN_DELAY + lanes
        to_walk = to_commit - counters.commit_delay - _WALK_DELAY
        assert to_walk > _LIST_DELAY, "a walk needs its first feature's channel and dilation"
        start = delay(m, begin, to_walk, reset=True)
        m.d.comb += [
            scaler.levels.eq(self.levels),
            scaler.steps.eq(step),
            counters.features.eq(delay(m, offered, _OFFER_DELAY, name="offered")),
            counters.committing.eq(delay(m, start, to_commit - to_walk - 1, reset=True, name="committing")),
            counters.samples.eq(self._walk(m, start, step, listed)),
        ]

        counts = counters.counts
        shifted = build(m, element(VALUE), valid=counts.valid, last=counts.last)
        m.d.comb += shifted.value.eq(counts.value << self.model.count_shift)
        m.d.comb += self.counts.eq(pair_up(m, delay(m, shifted, name="count")))
        return m

    def _list(self, m: Module, begin: Value, scaler: Scaler) -> tuple[View, View]:
        """A step for each of a pass's features, with its fields."""
        load, loaded = self.load, register(range(len(FEATURE) * MAX_FEATURES))
        m.submodules.features = features = BlockRam(WORD_BITS, MAX_FEATURES, len(FEATURE))
        m.d.sync += loaded.eq(Mux(load.restart, 0, loaded + load.strobe))
        m.d.comb += [
            features.w_enable.eq(load.strobe << loaded[0]),
            features.w_address.eq(loaded[1:]),
            features.w_data.eq(load.word.replicate(len(FEATURE))),
            scaler.load.eq(load),
            scaler.load.strobe.eq(features.w_enable[0]),  # the threshold is at the bottom of the first word
        ]

        # The list is read ahead, and what follows the end of the group is ignored.
        index, address, wanted = Signal(range(MAX_FEATURES)), register(range(MAX_FEATURES)), Signal()
        reading, _ = burst(m, begin, self.counters.lanes - 1, "reading")
        listed = View(joined(FEATURE), Cat(features.r_data))
        valid = delay(m, reading, BlockRam.delay, reset=True, name="arriving") & wanted
        last = index == self.model.last_column[: len(index)]
        m.d.sync += address.eq(Mux(begin, index, address + 1))
        m.d.comb += features.r_address.eq(address)
        with m.If(valid):
            m.d.sync += [index.eq(Mux(last, 0, index + 1)), wanted.eq(~listed.closes & ~last)]
        with m.If(begin):
            m.d.sync += wanted.eq(1)
        return delay(m, build(m, STEP, valid=valid, last=last), name="step"), delay(m, listed, name="listed")

    def _walk(self, m: Module, start: Value, step: View, listed: View) -> View:
        """The samples of the pass whose features were the latest steps."""
        bits, room = self.sizes.sample_bits, self.sizes.room
        last_time, last_pair = self.model.last_time[:bits], self.model.last_sample[1:bits]
        base, channel, next_dilation = Signal(range(room)), register(range(2 * room)), register(bits + 1)
        most = register(signed(bits + 2))
        with m.If(step.valid):
            m.d.sync += [channel.eq((base << 1) + listed.start), next_dilation.eq(listed.dilation)]
            m.d.sync += most.eq(last_time - listed.dilation)
        with m.If(step.valid & step.last):
            m.d.sync += base.eq(base + last_pair + 1)

        # `slack` is how many samples of the channel lie beyond the next step. Once it is negative the walk
        # starts again, one sample later than the time before.
        slack, restart = register(signed(bits + 2)), register(signed(bits + 2))
        end, dilation, opens = register(len(channel)), register(len(next_dilation)), register()
        running, ending = burst(m, start, last_time, "walking")
        wraps = slack[-1]
        m.d.sync += [
            slack.eq(Mux(wraps, restart, slack - dilation)),
            restart.eq(restart - wraps),
            opens.eq(wraps),
        ]
        with m.If(start):
            m.d.sync += [slack.eq(most), restart.eq(most - 1), opens.eq(1)]
            m.d.sync += [end.eq(channel + most), dilation.eq(next_dilation)]

        address = delay(m, (end - slack)[: len(end)])
        values = ring(m, "values", self.values, room, address[1:])
        upper = delay(m, address[0], BlockRam.delay)
        marks = delay(m, build(m, WALKED, valid=running, last=ending, opens=opens), 1 + BlockRam.delay)
        sample = Signal(WALKED)
        m.d.comb += [sample.eq(marks), sample.value.eq(Mux(upper, values[1], values[0]))]
        return delay(m, sample, name="walked")
