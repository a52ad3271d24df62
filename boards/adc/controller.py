"""Reads one channel of the MAX11125 at a steady rate."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.build import Platform
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from rcaam.boards.adc.max11125 import COMMAND, CONVERT, FRAME_BITS, RESET, RESULT, Frame
from rcaam.boards.adc.registers import CHANNEL_BITS, RATE_BITS
from rcaam.hdl.layouts import struct
from rcaam.hdl.parts.registers import delay, register

SPI = wiring.Signature(
    {
        "cs_n": Out(1, init=1),  # low during a frame
        "sclk": Out(1, init=1),  # high between frames
        "mosi": Out(1),  # to the ADC's DIN
        "miso": In(1),  # from its DOUT
    }
)
_PREAMBLE = 2
"""Frames before the first sample: one resets the ADC, and the next chooses the channel."""


class Controller(wiring.Component):
    """Each sample is taken within a clock of its due time, so the mean rate is exact."""

    def __init__(self, clock_hz: float) -> None:
        self.frame = Frame(clock_hz)
        super().__init__(
            {
                "spi": Out(SPI),  # the ADC's pins
                "run": In(1),  # take samples; each rise resets the ADC
                "rate": In(RATE_BITS),  # samples a second, up to `Frame.top_rate`; steady while running
                "channel": In(CHANNEL_BITS),  # the ADC's input; steady while running
                "nudge": In(1),  # take a sample now, whatever the rate, if none is under way
                "sample": Out(signed(16)),  # the code less half of full scale, in the top 12 bits
                "valid": Out(1),  # one clock for each sample
                "wrong": Out(1),  # with `valid`: the result named another channel
                "busy": Out(1),  # a frame is under way
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        spi, frame = self.spi, self.frame
        phase, bit = Signal(range(frame.period)), Signal(range(FRAME_BITS + 1))
        shifter, miso = register(FRAME_BITS), delay(m, spi.miso)
        begun = Signal(range(_PREAMBLE + 1))  # frames since `run` rose, up to the preamble's
        due, counts = Signal(), Signal()
        sampling = begun == _PREAMBLE

        with m.If(~self.busy):
            convert = Signal(struct(COMMAND))
            m.d.comb += [convert.eq(CONVERT), convert.channel.eq(self.channel)]
            m.d.sync += [phase.eq(0), bit.eq(0), shifter.eq(Mux(begun == 0, RESET, convert.as_value()))]
            with m.If(self.run & (due | self.nudge | ~sampling)):
                m.d.sync += [self.busy.eq(1), spi.cs_n.eq(0), due.eq(0)]
                m.d.sync += [counts.eq(sampling), begun.eq(begun + ~sampling)]
        with m.Elif(bit[-1]):  # all 16 bits are in
            m.d.sync += [phase.eq(phase + 1), spi.cs_n.eq(1), self.busy.eq(phase != frame.low - 1)]
        with m.Else():
            m.d.sync += phase.eq(phase + 1)
            with m.If(phase == 0):
                m.d.sync += [spi.sclk.eq(0), spi.mosi.eq(shifter[-1])]
            with m.If(phase == frame.low):
                m.d.sync += spi.sclk.eq(1)
            with m.If(phase == frame.period - 1):
                m.d.sync += [phase.eq(0), bit.eq(bit + 1), shifter.eq(Cat(miso, shifter))]

        result = struct(RESULT)(shifter)
        m.d.sync += [
            self.valid.eq(self.run & counts & bit[-1] & ~spi.cs_n),
            self.sample.eq(Cat(result.code[:-1], ~result.code[-1]) << 4),
            self.wrong.eq(result.channel != self.channel),
        ]
        with m.If(self._tick(m, sampling & (counts | ~self.busy))):
            m.d.sync += due.eq(1)
        with m.If(~self.run):
            m.d.sync += [begun.eq(0), counts.eq(0), due.eq(0)]
        return m

    def _tick(self, m: Module, running: Value) -> Value:
        """High in `rate` of each second's clocks, evenly spread, and at once when `running` rises."""
        clock_hz = round(self.frame.clock_hz)
        credit = Signal(range(-clock_hz, 2**RATE_BITS))
        tick = ~credit[-1]
        cost = register(credit.shape())
        m.d.sync += [
            cost.eq(self.rate - clock_hz),
            credit.eq(Mux(running, credit + Mux(tick, cost, self.rate), 0)),
        ]
        return running & tick
