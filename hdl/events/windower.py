"""Keeps the latest samples, and sends any window of them as a packet."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.build import Platform
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from rcaam.golden.layout.geometry import index_bits
from rcaam.golden.layout.packets import SAMPLES_A_BEAT
from rcaam.hdl.encoder.buffers import DeepQueue, burst, countdown
from rcaam.hdl.encoder.layouts import SAMPLE, STEP, element
from rcaam.hdl.layouts import BEAT
from rcaam.hdl.parts.ram import BlockRam
from rcaam.hdl.parts.registers import build, delay, register

_COPY_DELAY = 8
"""More clocks than a window's last pair takes from `start`'s countdown to the queue's level."""


class Windower(wiring.Component):
    """It keeps twice the longest window, in one memory for the even samples and one for the odd.

    A window is copied to an empty queue, at two samples a clock and with no pause. So the copy stays ahead of
    the samples that overwrite it, however long the packet then waits.
    """

    delay = 3
    """Clocks from `start` until the window's first samples are read."""

    def __init__(self, longest: int) -> None:
        self.longest = longest
        super().__init__(
            {
                "last_sample": In(index_bits(longest)),  # samples in a window, less 1
                "samples": In(element(SAMPLE)),  # the stream
                "free": Out(1),  # a window may start
                "start": In(1),  # send the window that opens with sample number `first`
                "first": In(range(2 * longest)),  # modulo twice the longest window
                "windows": Out(stream.Signature(BEAT)),  # a packet each
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.queue = queue = DeepQueue(BEAT, self.longest // SAMPLES_A_BEAT)
        wiring.connect(m, queue.o, wiring.flipped(self.windows))
        last_pair = self.last_sample[1:] | 1  # whole beats
        copied = countdown(m, self.start, delay(m, last_pair + _COPY_DELAY, name="copy_time"), "copying")
        m.d.comb += self.free.eq(copied & delay(m, queue.level == 0, name="empty"))

        go = delay(m, self.start, self.delay - 1, reset=True)
        first = delay(m, self.first, self.delay - 1)
        running, ending = burst(m, go, last_pair, "reading")
        arriving, odd, halves = Signal.like(self.first), register(), []
        m.d.sync += arriving.eq(arriving + self.samples.valid)
        with m.If(go):
            m.d.sync += odd.eq(first[0])
        for parity, name in enumerate(("even", "odd")):
            m.submodules[name] = ram = BlockRam(SAMPLE, self.longest)
            leaving = register(len(ram.r_address), f"leaving_{name}")
            m.d.sync += leaving.eq(Mux(go, first + 1 - parity >> 1, leaving + 1))
            m.d.comb += [
                ram.w_enable.eq(self.samples.valid & (arriving[0] == parity)),
                ram.w_address.eq(arriving[1:]),
                ram.w_data.eq(self.samples.value),
                ram.r_address.eq(leaving),
            ]
            halves.append(ram.r_data[0])

        upper = delay(m, Mux(odd, Cat(reversed(halves)), Cat(halves)))
        step = delay(m, build(m, STEP, "read", valid=running, last=ending), BlockRam.delay + 1)
        second = Signal()
        m.d.sync += second.eq(step.valid & ~second)
        m.d.comb += [
            queue.i.valid.eq(second),
            queue.i.payload.data.eq(Cat(delay(m, upper, name="lower"), upper)),
            queue.i.payload.last.eq(step.last),
        ]
        return m
