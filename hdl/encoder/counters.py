"""The lanes of the convolution, each of which counts one feature in a pass over a channel."""

from collections.abc import Sequence

from amaranth import Cat, Module, Mux, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.data import ArrayLayout, StructLayout, View
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from rcaam.golden.encoders.counts import SIDE, TAPS
from rcaam.golden.encoders.sampler import LEVEL_BITS
from rcaam.hdl.encoder.arithmetic import add_up
from rcaam.hdl.encoder.buffers import burst
from rcaam.hdl.encoder.layouts import OPERAND, STEP, VALUE, Sizes, element
from rcaam.hdl.parts.registers import ROLE, build, delay, local_copy, register

TAP_BITS = 4
_CLUSTER = 4
"""Lanes that share a copy of the signals that all need."""
_COUNT_DELAY = 7
"""Clocks from a sample at the middle tap until it is being counted."""
_TRIPLE = signed(VALUE.width + 2)
WALKED = StructLayout(
    {
        "valid": 1,  # there is a sample in this clock
        "last": 1,  # it ends the pass
        "opens": 1,  # it is not one dilation after the sample before
        "value": VALUE,
    }
)


def feature(sizes: Sizes) -> StructLayout:
    """What a lane counts."""
    return StructLayout(
        {
            **STEP.members,  # whether the lane has a feature, and whether that is the query's last
            "taps": ArrayLayout(TAP_BITS, 3),  # those of weight 2
            "padded": 1,  # count even where a tap lies outside the channel
            "offset": signed(OPERAND.width + sizes.level_bits - LEVEL_BITS),  # the scaled threshold, negated
        }
    )


class Counters(wiring.Component):
    """Samples come in the order that makes each one's taps its neighbours, so one shift register holds them.

    A lane needs only three of the nine taps and the sum of all. It reads those three from a small memory of
    its own, which is far smaller than three multiplexers.

    Features shift in, and counts shift out, through registers that never stop. So the lanes must *commit* to
    their features just as the first lane's reaches it, which is `lanes` clocks after it was on the port.
    """

    commit_delay = SIDE + 1
    """Clocks from a pass's first sample to its commit."""
    gap = _COUNT_DELAY - 1
    """The least idle clocks between passes. A lane needs its feature until its count has been captured."""

    def __init__(self, sizes: Sizes) -> None:
        self.lanes = sizes.geometry.counters
        super().__init__(
            {
                "features": In(feature(sizes)),  # one for each lane in turn
                "committing": In(1),  # commit in the next clock
                "samples": In(WALKED),  # a channel, one dilation at a time
                "counts": Out(element(sizes.sample_bits + 1)),  # one for each feature, in order
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        taps = [self.samples]  # the newest comes first here, and last in a kernel
        for age in range(1, TAPS):
            taps.append(delay(m, taps[-1], name=f"age{age}"))
        # A tap is inside the channel unless a run of samples opens between it and the middle one.
        breaks = Cat(tap.opens | ~tap.valid for tap in taps)
        inside = [~breaks[min(age, SIDE) : max(age, SIDE)].any() for age in reversed(range(TAPS))]
        masked = [
            delay(m, Mux(present, tap.value, 0), name="masked")
            for present, tap in zip(inside, reversed(taps), strict=True)
        ]
        middle, newest, place = taps[SIDE], taps[0].value, register(TAP_BITS)
        m.d.sync += place.eq(place + 1)
        triple = (newest + (newest << 1))[: _TRIPLE.width].as_signed()
        capture = delay(m, middle.valid & middle.last, _COUNT_DELAY, reset=True)
        shared = {
            "triple": delay(m, triple),
            "inside": delay(m, Cat(inside)),
            "place": place,
            "deficit": ~add_up(m, masked),  # -1 less the sum of all, so that no lane has to subtract
            "counted": delay(m, Cat(middle.valid & Cat(inside).all(), middle.valid), _COUNT_DELAY - 2),
            "capture": capture,
            "idle": delay(m, ~middle.valid, _COUNT_DELAY - 1),
            "commit": self.committing,
        }
        layout = StructLayout({name: value.shape() for name, value in shared.items()})
        bundle = build(m, layout, "shared", **shared)

        coming = [register(self.features.shape(), f"coming{lane}") for lane in range(self.lanes)]
        finished = [register(self.counts.shape(), f"finished{lane}") for lane in range(self.lanes)]
        m.d.sync += Cat(coming).eq(Cat(*coming[1:], self.features))
        behind = [*finished[1:], 0]
        for start in range(0, self.lanes, _CLUSTER):
            m.submodules[f"cluster{start // _CLUSTER}"] = cluster = Module()
            own = local_copy(cluster, bundle, "shared")
            for lane in range(start, start + _CLUSTER):
                count = self._lane(cluster, lane, coming[lane], own)
                cluster.d.sync += finished[lane].eq(Mux(own.capture, count, behind[lane]))
        # A reset reaches neither the copies nor the shift register, so it is this that drops their counts.
        leaving, _ = burst(m, delay(m, capture, reset=True, name="captured"), self.lanes - 1, "leaving")
        m.d.comb += [self.counts.eq(finished[0]), self.counts.valid.eq(finished[0].valid & leaving)]
        return m

    def _lane(self, m: Module, lane: int, coming: View, shared: View) -> Value:
        """The count so far, as an element."""
        own, count = register(coming.shape(), f"feature{lane}"), register(len(self.counts.value))
        with m.If(shared.commit):
            m.d.sync += own.eq(coming)
        first, second, third = _read_taps(m, lane, shared, list(own.taps))
        chosen = delay(m, delay(m, first + second, name="two") + delay(m, third + own.offset, name="rest"))
        short = delay(m, (chosen + shared.deficit)[-1])
        counted = delay(m, shared.counted.bit_select(own.padded, 1))
        m.d.sync += count.eq(Mux(shared.idle, 0, count + (counted & ~short)))
        return Cat(own.valid, own.last, count)


def _read_taps(m: Module, lane: int, shared: View, taps: Sequence[Value]) -> list[Value]:
    """Three times what each tap reads, two clocks later."""
    m.submodules[f"recent{lane}"] = recent = Memory(
        shape=_TRIPLE, depth=2**TAP_BITS, init=[], attrs={ROLE: "table"}
    )
    writer, values = recent.write_port(), []
    m.d.comb += [writer.en.eq(1), writer.addr.eq(shared.place), writer.data.eq(shared.triple)]
    for tap in taps:
        reader = recent.read_port(domain="comb")
        m.d.comb += reader.addr.eq(delay(m, (shared.place + tap - (TAPS - 1))[:TAP_BITS], name="address"))
        present = delay(m, shared.inside.bit_select(tap, 1))
        values.append(delay(m, Mux(present, reader.data, 0), name="tap"))
    return values
